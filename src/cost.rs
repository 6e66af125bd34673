//! The figures of `retrolog cost`, grouped and ordered as `yakos cost` does.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize, Serializer};

use crate::queries;
use crate::store::Store;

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
    has_ledger: bool,
    #[serde(skip_serializing)]
    is_lower_bound: bool,
    #[serde(skip_serializing)]
    unpriced_runs: i64,
    #[serde(skip_serializing)]
    unpriced_models: Vec<String>,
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
}

impl Cost {
    /// The store must have been narrowed.
    pub(crate) fn measure(store: &Store, by: &str, source: Option<&str>) -> Result<Self> {
        let mut rows: Vec<Row> = store.rows(queries::text("cost/rows.sql"), &[by.into(), source.into()])?;
        let mut legacy_usd = None;
        if !rows.iter().any(|row| row.has_ledger) {
            legacy_usd = rows.iter().filter_map(|row| row.usd).reduce(|sum, usd| sum + usd);
            rows.iter_mut().for_each(|row| (row.tokens, row.usd, row.api_equivalent_usd) = (None, None, None));
        }
        let size = |row: &Row| row.tokens.map_or(row.total_in_tokens + row.total_out_tokens, |tokens| tokens.total);
        rows.sort_by_cached_key(|row| Reverse((size(row), row.key.clone())));
        Ok(Self { events: rows.iter().map(|row| row.count).sum(), rows, legacy_usd })
    }

    /// Whether tokens and dollars are shown.
    pub(crate) fn has_ledger(&self) -> bool {
        self.rows.iter().any(|row| row.has_ledger)
    }

    pub(crate) fn is_lower_bound(&self) -> bool {
        self.rows.iter().any(|row| row.is_lower_bound)
    }

    /// yakOS runs that logged no dollar figure.
    pub(crate) fn unpriced_runs(&self) -> i64 {
        self.rows.iter().map(|row| row.unpriced_runs).sum()
    }

    pub(crate) fn unpriced_models(&self) -> BTreeSet<&str> {
        self.rows.iter().flat_map(|row| &row.unpriced_models).map(String::as_str).collect()
    }
}
