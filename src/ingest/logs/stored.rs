//! What the store held of a source's lines before this ingest.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::base::queries;
use crate::store::Store;

/// The first and the last time of some lines.
pub(super) type Span = (DateTime<Utc>, DateTime<Utc>);

#[derive(Default)]
pub(super) struct Stored {
    pub(super) span: Option<Span>,
    /// The last place in the reading order, which all sources share.
    pub(super) last_order: i64,
    /// The keys that no span of time would find: those of lines without a time, and of forgotten ones.
    pub(super) timeless_keys: Vec<u64>,
}

#[derive(Deserialize)]
struct Extent {
    first_ts: Option<DateTime<Utc>>,
    last_ts: Option<DateTime<Utc>>,
    last_order: Option<i64>,
    has_timeless: bool,
}

impl Stored {
    pub(super) fn in_tables<'t>(store: &Store, own: &[&str], all: impl Iterator<Item = &'t str>) -> Result<Self> {
        let mut stored = Self::default();
        store.each_key("from raw.forgotten", &[], |key| stored.timeless_keys.push(key))?;
        for table in all {
            let extent: Extent = store.row(queries::text("ingest/stored_lines.sql"), &[table.into()])?;
            stored.last_order = stored.last_order.max(extent.last_order.unwrap_or(0));
            if !own.contains(&table) {
                continue;
            }
            stored.span = stored.span.into_iter().chain(extent.first_ts.zip(extent.last_ts)).reduce(joined);
            if extent.has_timeless {
                let sql = "select key from query_table(?) where ts is null";
                store.each_key(sql, &[table.into()], |key| stored.timeless_keys.push(key))?;
            }
        }
        Ok(stored)
    }
}

/// The shortest span that covers both.
pub(super) fn joined(one: Span, other: Span) -> Span {
    (one.0.min(other.0), one.1.max(other.1))
}

pub(super) fn keys_within(store: &Store, tables: &[&str], (first, last): Span) -> Result<Vec<u64>> {
    let mut keys = Vec::new();
    for &table in tables {
        let params = [table.into(), first.into(), last.into()];
        store.each_key(queries::text("ingest/stored_keys.sql"), &params, |key| keys.push(key))?;
    }
    Ok(keys)
}
