//! The rows behind a page's figures, from which its script makes every list down to the single call.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use polars::prelude::DataFrame;

use crate::base::queries::{self, QueryFile};
use crate::rules::Finding;
use crate::store::Store;

/// A report has every model call and tool call of its most expensive sessions, up to this many in all.
const MOST_WHOLE_RECORDS: i64 = 40_000;

/// The rows of one query in `queries/drill`.
#[derive(Clone, Debug)]
pub(crate) struct DrillTable {
    pub(crate) name: &'static str,
    pub(crate) rows: DataFrame,
}

impl DrillTable {
    pub(super) fn queries() -> Vec<QueryFile> {
        queries::folder("drill")
    }

    pub(super) fn of(store: &Store, file: QueryFile) -> Result<Self> {
        let rows = store.frame(file.sql, &[]).with_context(|| format!("cannot list the {} for the page", file.name))?;
        Ok(Self { name: file.name, rows })
    }
}

/// Limits the sessions that a page has whole. It must come before the first query of `queries/drill`.
pub(super) fn limit(store: &Store) -> Result<()> {
    store.shape_view("view.most_whole_records", "bigint", MOST_WHOLE_RECORDS.to_string())
}

/// How many sessions a page has whole, and how many it has in all. Those that it does not list count as one.
pub(crate) fn session_counts(tables: &[DrillTable]) -> Option<(usize, usize)> {
    let column = |table, name| tables.iter().find(|known| known.name == table)?.rows.column(name).ok();
    let is_whole = column("sessions", "is_whole")?.bool().ok()?;
    Some((is_whole.num_trues(), is_whole.len() + usize::from(column("calls", "session_id")?.has_nulls())))
}

/// What a line of a log is on the page.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Moment {
    Call { session_id: String, turn: Option<i64>, call_id: String },
    Dispatch { agent: String, dispatch_id: String },
}

/// The moment that each finding points to, by its fingerprint.
pub(super) fn moments(tables: &[DrillTable], findings: &[Finding]) -> Result<HashMap<String, Moment>> {
    fn place_of(finding: &Finding) -> Option<(&str, i64)> {
        finding.file.as_deref().zip(finding.line.map(u64::cast_signed))
    }
    let wanted: HashSet<_> = findings.iter().filter_map(place_of).collect();
    let mut found = HashMap::new();
    // A line that hands work to a subagent is a call too, and the page shows the dispatch with it.
    for name in ["dispatches", "tools", "calls"] {
        let Some(DrillTable { rows, .. }) = tables.iter().find(|table| table.name == name) else { continue };
        let places = rows.column("file")?.str()?.iter().zip(rows.column("line")?.i64()?.iter());
        for (at, place) in places.map(|(file, line)| file.zip(line)).enumerate() {
            let Some(place) = place.filter(|place| wanted.contains(place)) else { continue };
            let text = |column| anyhow::Ok(rows.column(column)?.str()?.get(at).map(String::from));
            let moment = if name == "dispatches" {
                let ids = text("agent")?.zip(text("dispatch_id")?);
                ids.map(|(agent, dispatch_id)| Moment::Dispatch { agent, dispatch_id })
            } else {
                let (ids, turn) = (text("session_id")?.zip(text("call_id")?), rows.column("turn")?.i64()?.get(at));
                ids.map(|(session_id, call_id)| Moment::Call { session_id, turn, call_id })
            };
            found.extend(moment.map(|moment| (place, moment)));
        }
    }
    let with_moment = |finding: &Finding| Some((finding.fingerprint.clone(), found.get(&place_of(finding)?)?.clone()));
    Ok(findings.iter().filter_map(with_moment).collect())
}
