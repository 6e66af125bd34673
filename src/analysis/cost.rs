//! The figures of `retrolog cost`. Their JSON is grouped and ordered as that of `yakos cost`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize, Serializer};

use super::shortfall::Shortfall;
use crate::base::queries;
use crate::store::Store;

/// What the rows are grouped by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grouping {
    Runtime,
    Agent,
    Day,
    Week,
    Project,
    Model,
    Branch,
    PullRequest,
    Session,
    Skill,
    Purpose,
    Person,
}

impl Grouping {
    pub(crate) const ALL: [Self; 12] = [
        Self::Runtime,
        Self::Agent,
        Self::Day,
        Self::Week,
        Self::Project,
        Self::Model,
        Self::Branch,
        Self::PullRequest,
        Self::Session,
        Self::Skill,
        Self::Purpose,
        Self::Person,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Runtime => "runtime",
            Self::Agent => "agent",
            Self::Day => "day",
            Self::Week => "week",
            Self::Project => "project",
            Self::Model => "model",
            Self::Branch => "branch",
            Self::PullRequest => "pr",
            Self::Session => "session",
            Self::Skill => "skill",
            Self::Purpose => "purpose",
            Self::Person => "person",
        }
    }

    fn can_stand_in(self) -> bool {
        matches!(self, Self::Runtime | Self::Agent | Self::Day | Self::Project | Self::Model)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Tokens {
    pub(crate) input: i64,
    pub(crate) output: i64,
    pub(crate) cache_read: i64,
    pub(crate) cache_creation: i64,
    pub(crate) total: i64,
}

/// One group. Its JSON form is `yakos cost --json`'s.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Row {
    pub(crate) key: String,
    /// What a person recognises a session or a purpose by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) label: Option<String>,
    pub(crate) count: i64,
    pub(crate) ok: i64,
    pub(crate) fail: i64,
    #[serde(serialize_with = "plain_number")]
    pub(crate) total_duration_s: f64,
    pub(crate) total_in_tokens: i64,
    pub(crate) total_out_tokens: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tokens: Option<Tokens>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "plain_dollars")]
    pub(crate) usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "plain_dollars")]
    pub(crate) api_equivalent_usd: Option<f64>,
    #[serde(skip_serializing)]
    has_billing: bool,
    #[serde(skip_serializing)]
    has_transcripts: bool,
    /// `None` for a row of nothing but dispatches.
    #[serde(skip_serializing)]
    shortfall: Option<Shortfall>,
    #[serde(skip_serializing)]
    missing_transcripts: i64,
    #[serde(skip_serializing)]
    unpriced_models: Vec<String>,
    /// Set where the row lacks something, unless the JSON stands in for that of `yakos cost`.
    #[serde(flatten, skip_deserializing)]
    partial: Option<Partial>,
}

/// What the JSON form adds to a row that lacks something.
#[derive(Clone, Copy, Debug, Serialize)]
struct Partial {
    is_lower_bound: bool,
    shortfall: Shortfall,
    missing_transcripts: i64,
}

impl Row {
    pub(crate) fn shortfall(&self) -> Shortfall {
        self.shortfall.unwrap_or_default()
    }

    /// Whether its dollars lack something.
    pub(crate) fn is_lower_bound(&self) -> bool {
        self.missing_transcripts > 0 || self.shortfall().lacks_dollars()
    }
}

/// Go writes a whole float without `.0`, and some JSON readers tell the two apart.
fn plain_number<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 { serializer.serialize_i64(*number as i64) } else { serializer.serialize_f64(*number) }
}

fn plain_dollars<S: Serializer>(dollars: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    plain_number(&dollars.unwrap_or_default(), serializer)
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Cost {
    /// The number of finished dispatches.
    pub(crate) events: i64,
    pub(crate) rows: Vec<Row>,
    /// Spend that the rows do not show, because `yakos cost` shows none for logs without `billing`.
    #[serde(skip)]
    pub(crate) legacy_usd: Option<f64>,
    #[serde(skip)]
    pub(crate) by: Grouping,
    /// True when all rows are yakOS's, in a grouping whose table scripts may know from `yakos cost`.
    #[serde(skip)]
    pub(crate) stands_in: bool,
    /// Whether tokens and dollars are shown.
    #[serde(skip)]
    pub(crate) has_ledger: bool,
    /// Subagents that ran, but whose tokens are in no figure.
    #[serde(skip)]
    pub(crate) missing_transcripts: i64,
    /// The part of the API equivalent that came while a plan's limit was used up.
    #[serde(skip)]
    pub(crate) past_limit_usd: Option<f64>,
}

impl Cost {
    /// The store must have been narrowed.
    pub(crate) fn measure(store: &Store, by: Grouping, source: Option<&str>) -> Result<Self> {
        let mut rows: Vec<Row> = store.rows(queries::text("cost/rows.sql"), &[by.name().into(), source.into()])?;
        let missing_transcripts = rows.iter().map(|row| row.missing_transcripts).sum();
        // A subagent that neither ended nor left a transcript has nothing to show in a row.
        rows.retain(|row| row.count > 0 || row.shortfall.is_some());
        let stands_in = by.can_stand_in() && !rows.iter().any(|row| row.has_transcripts);
        let has_ledger = !stands_in || rows.iter().any(|row| row.has_billing);
        let mut legacy_usd = None;
        if !has_ledger {
            legacy_usd = rows.iter().filter_map(|row| row.usd).reduce(|sum, usd| sum + usd);
            rows.iter_mut().for_each(|row| (row.tokens, row.usd, row.api_equivalent_usd) = (None, None, None));
        }
        for row in rows.iter_mut().filter(|_| !stands_in) {
            let (shortfall, missing_transcripts) = (row.shortfall(), row.missing_transcripts);
            let lacks_some = row.is_lower_bound() || shortfall.uncounted_runs > 0;
            row.partial = lacks_some.then_some(Partial { is_lower_bound: true, shortfall, missing_transcripts });
        }
        let size = |row: &Row| row.tokens.map_or(row.total_in_tokens + row.total_out_tokens, |tokens| tokens.total);
        rows.sort_by_cached_key(|row| Reverse((size(row), row.key.clone())));
        // People are not ranked.
        if by == Grouping::Person {
            rows.sort_by(|one, other| one.key.cmp(&other.key));
        }
        let events = rows.iter().map(|row| row.count).sum();
        let past_limit_usd = super::past_limit::usd(store, source)?;
        Ok(Self { events, rows, legacy_usd, by, stands_in, has_ledger, missing_transcripts, past_limit_usd })
    }

    pub(crate) fn shortfall(&self) -> Shortfall {
        self.rows.iter().map(Row::shortfall).sum()
    }

    pub(crate) fn unpriced_models(&self) -> BTreeSet<&str> {
        self.rows.iter().flat_map(|row| &row.unpriced_models).map(String::as_str).collect()
    }
}
