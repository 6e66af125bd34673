//! What a sum of dollars lacks, and the words in which every output says so.

use std::iter::Sum;

use anyhow::Result;
use serde::{Deserialize, Serialize, Serializer};

use crate::base::queries;
use crate::base::text::{counted, grouped};
use crate::base::units::Unit;
use crate::store::Store;

/// With a smaller share of its responses priced, a period's dollars are not judged against another's.
pub(super) const LEAST_PRICED_TO_COMPARE: f64 = 0.9;

/// An estimate that adds less than this share is not worth a figure of its own.
const LEAST_SHOWN_ESTIMATE: f64 = 0.01;

/// The rows of `usage` behind a sum, and how many of them fall short.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Shortfall {
    pub(crate) responses: u64,
    pub(crate) unpriced_responses: u64,
    /// Those with a token count that is unknown or a placeholder.
    pub(crate) uncounted_responses: u64,
    pub(crate) runs: u64,
    pub(crate) unpriced_runs: u64,
    /// Those with a token count that is unknown. Their dollars are logged, and do not depend on it.
    pub(crate) uncounted_runs: u64,
    #[serde(skip_serializing)]
    pub(crate) equivalent_usd: f64,
    /// The part of it that is of runs, and so in no ledger.
    #[serde(skip_serializing)]
    pub(crate) runs_usd: f64,
    /// The part that paid for output.
    #[serde(skip_serializing)]
    pub(crate) output_usd: f64,
    /// What the estimate of the output adds to the API equivalent, and to the tokens.
    pub(crate) est_unlogged_usd: f64,
    pub(crate) est_unlogged_tokens: i64,
}

impl Shortfall {
    /// The store must have been narrowed.
    pub(crate) fn of_window(store: &Store) -> Result<Self> {
        store.row(queries::text("shortfall.sql"), &[])
    }

    pub(crate) fn unpriced(self) -> u64 {
        self.unpriced_responses + self.unpriced_runs
    }

    pub(crate) fn lacks_dollars(self) -> bool {
        self.unpriced() + self.uncounted_responses > 0
    }

    /// The same without yakOS's runs, which the ledger leaves out.
    pub(crate) fn of_responses(self) -> Self {
        Self { runs: 0, unpriced_runs: 0, uncounted_runs: 0, ..self }
    }

    /// The JSON form of one for which nothing was estimated.
    pub(super) fn counts_of_responses<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([
            ("responses", self.responses),
            ("unpriced_responses", self.unpriced_responses),
            ("uncounted_responses", self.uncounted_responses),
        ])
    }

    /// The API equivalent with the estimated output.
    pub(crate) fn est_usd(self) -> f64 {
        self.equivalent_usd + self.est_unlogged_usd
    }

    /// That figure, if it differs enough from the lower bound to stand beside it.
    pub(crate) fn notable_estimate(self) -> Option<f64> {
        (self.est_unlogged_usd >= (LEAST_SHOWN_ESTIMATE * self.equivalent_usd).max(0.005)).then(|| self.est_usd())
    }

    /// Why the dollars are a lower bound, such as "13 of 311 responses priced"; `None` if they are whole.
    pub(crate) fn reasons(self) -> Option<String> {
        let of = |part: u64, whole: u64, noun| format!("{} of {}", grouped(part), counted(whole, noun));
        let priced = |unpriced: u64, whole: u64, noun| {
            (unpriced > 0).then(|| format!("{} priced", of(whole - unpriced, whole, noun)))
        };
        let reasons = [
            priced(self.unpriced_runs, self.runs, "run"),
            priced(self.unpriced_responses, self.responses, "response"),
            (self.uncounted_responses > 0).then(|| {
                format!("no final token counts for {}", of(self.uncounted_responses, self.responses, "response"))
            }),
        ];
        self.lacks_dollars().then(|| reasons.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }

    /// The sentence that stands with a sum that lacks something.
    pub(crate) fn warning(self) -> Option<String> {
        self.reasons().map(|reasons| format!("The dollars are a lower bound: {reasons}."))
    }

    /// The sentence that says why the API equivalent is not the ledger's total, if it is not.
    pub(crate) fn difference_from(self, ledger_usd: f64) -> Option<String> {
        let clause =
            |verb, usd: f64, what| (usd >= 0.005).then(|| format!("{verb} {} {what}", Unit::Dollars.value(usd)));
        let clauses = [
            clause("leaves out", ledger_usd + self.runs_usd - self.equivalent_usd, "of it that was billed"),
            clause("adds", self.runs_usd, "for dispatches without a transcript"),
        ];
        let clauses = Vec::from_iter(clauses.into_iter().flatten());
        (!clauses.is_empty())
            .then(|| format!("This is the sessions' cost. The API equivalent {}.", clauses.join(", and ")))
    }

    /// The sentence that gives a notable estimate.
    pub(crate) fn estimate(self) -> Option<String> {
        let usd = self.notable_estimate()?;
        let logged_share = if self.output_usd > 0.0 { self.output_usd / self.equivalent_usd } else { 0.0 };
        Some(format!(
            "Estimated from the size of the output, the API equivalent is about {}, and writing output is {:.0}% of it, not {:.0}%.",
            Unit::Dollars.value(usd),
            100.0 * (self.output_usd + self.est_unlogged_usd) / usd,
            100.0 * logged_share
        ))
    }
}

impl Sum for Shortfall {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            responses: sum.responses + part.responses,
            unpriced_responses: sum.unpriced_responses + part.unpriced_responses,
            uncounted_responses: sum.uncounted_responses + part.uncounted_responses,
            runs: sum.runs + part.runs,
            unpriced_runs: sum.unpriced_runs + part.unpriced_runs,
            uncounted_runs: sum.uncounted_runs + part.uncounted_runs,
            equivalent_usd: sum.equivalent_usd + part.equivalent_usd,
            runs_usd: sum.runs_usd + part.runs_usd,
            output_usd: sum.output_usd + part.output_usd,
            est_unlogged_usd: sum.est_unlogged_usd + part.est_unlogged_usd,
            est_unlogged_tokens: sum.est_unlogged_tokens + part.est_unlogged_tokens,
        })
    }
}
