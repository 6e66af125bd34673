//! What is compared, and what can be said of it.

use serde::Serialize;

use crate::base::units::Unit;

/// A ratio of two sums over sessions. For each of them, less is better.
#[derive(Clone, Copy, Debug)]
pub(super) struct Definition {
    pub(super) name: &'static str,
    label: &'static str,
    unit: Unit,
    /// What a log must hold for it.
    pub(super) needs: Fact,
}

pub(super) const START_TOKENS: &str = "start_tokens";
pub(super) const USD_PER_TURN: &str = "usd_per_turn";

#[rustfmt::skip]
pub(super) const METRICS: [Definition; 9] = [
    Definition { name: START_TOKENS, label: "tokens at the start", unit: Unit::Plain, needs: Fact::Start },
    Definition { name: USD_PER_TURN, label: "cost per prompt", unit: Unit::Dollars, needs: Fact::PriceAndTurn },
    Definition { name: "seconds_per_turn", label: "time per prompt", unit: Unit::Seconds, needs: Fact::CallDuration },
    Definition { name: "tool_error_rate", label: "failed tool calls", unit: Unit::Percent, needs: Fact::ToolOutcome },
    Definition { name: "rebuild_share", label: "money for cache rebuilds", unit: Unit::Percent, needs: Fact::Price },
    Definition { name: "dispatch_failure_rate", label: "failed dispatches", unit: Unit::Percent, needs: Fact::DispatchOutcome },
    Definition { name: "approval_seconds_per_turn", label: "approval wait per prompt", unit: Unit::Seconds, needs: Fact::ToolDuration },
    Definition { name: "interruption_rate", label: "interruptions per prompt", unit: Unit::Plain, needs: Fact::Turn },
    Definition { name: "calls_per_turn", label: "model calls per prompt", unit: Unit::Plain, needs: Fact::Turn },
];

/// Something that logs hold for some of their records and not for others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    Start,
    Turn,
    Price,
    PriceAndTurn,
    CallDuration,
    ToolDuration,
    ToolOutcome,
    DispatchOutcome,
}

impl Fact {
    /// The columns of `sessions.sql` that count the records with it, and all that could have it.
    pub(super) fn columns(self) -> [&'static str; 2] {
        match self {
            Self::Start => ["has_start", "has_first_call"],
            Self::Turn => ["turn_responses", "responses"],
            Self::Price => ["priced_responses", "responses"],
            Self::PriceAndTurn => ["priced_turn_responses", "responses"],
            Self::CallDuration => ["timed_responses", "responses"],
            Self::ToolDuration => ["timed_tools", "tools"],
            Self::ToolOutcome => ["ended_tools", "tools"],
            Self::DispatchOutcome => ["ended_dispatches", "dispatches"],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Better,
    Worse,
    Unclear,
}

/// Why a metric gets no verdict, however far it moved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub(crate) enum Withheld {
    TooFewSessions,
    /// There are enough sessions, but too few whose person, project, client and model are on both sides.
    DifferentWork,
    /// `before` and `after` are the shares of the records that have the fact.
    LoggedUnevenly {
        fact: Fact,
        before: f64,
        after: f64,
    },
    Unpriced,
    /// The commit made the always-loaded instruction files longer by `bytes`, or shorter, and the start went the other way.
    AgainstCommit {
        bytes: i64,
    },
}

/// One metric, before and after. A rate is a fraction.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metric {
    pub(crate) name: &'static str,
    #[serde(skip)]
    pub(crate) label: &'static str,
    #[serde(skip)]
    pub(crate) unit: Unit,
    /// Both are for the same mix of work. Where the sides have too little in common, each is its side's plain figure.
    pub(crate) before: Option<f64>,
    pub(crate) after: Option<f64>,
    /// Bounds of `after` minus `before`; `None` if the sides cannot be compared.
    pub(crate) low: Option<f64>,
    pub(crate) high: Option<f64>,
    pub(crate) verdict: Verdict,
    pub(crate) withheld: Option<Withheld>,
}

impl Metric {
    pub(super) fn unjudged(
        definition: Definition,
        [before, after]: [Option<f64>; 2],
        withheld: Option<Withheld>,
    ) -> Self {
        let Definition { name, label, unit, .. } = definition;
        Self { name, label, unit, before, after, low: None, high: None, verdict: Verdict::Unclear, withheld }
    }

    pub(super) fn bound(&mut self, low: f64, high: f64) {
        (self.low, self.high) = (Some(low), Some(high));
        self.verdict = if high < 0.0 {
            Verdict::Better
        } else if low > 0.0 {
            Verdict::Worse
        } else {
            Verdict::Unclear
        };
    }
}
