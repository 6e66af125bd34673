//! Merges new facts with those that the store holds under the same keys.

use std::collections::HashMap;

use anyhow::Result;

use super::facts::{
    Ending, EventKind, Facts, Outcome, RateLimit, Response, SessionEvent, SessionName, Thread, ToolResult, ToolUse,
};
use crate::base::queries;
use crate::ingest::forgotten;
use crate::store::{Row, Store};

pub(super) fn all(store: &Store, facts: &Facts) -> Result<()> {
    if !facts.rekeyed.is_empty() {
        store.script("create or replace temp table rekeyed (key ubigint, former_key ubigint, ts timestamptz)")?;
        store.append("rekeyed", &facts.rekeyed)?;
        store.script(queries::text("ingest/drop_rekeyed_rows.sql"))?;
    }
    forgotten::follow_threads(store, facts)?;
    merge(store, "threads", &facts.threads)?;
    merge(store, "responses", &facts.responses)?;
    merge(store, "tool_uses", &facts.tool_uses)?;
    merge(store, "session_events", &facts.session_events)?;
    forgotten::resume_threads(store, &facts.threads)?;
    merge(store, "tool_results", &facts.tool_results)?;
    merge(store, "endings", &facts.endings)?;
    merge(store, "session_names", &facts.session_names)?;
    merge(store, "rate_limits", &facts.rate_limits)?;
    // The two halves of an approval may lie in different files, and come in either order.
    let may_approve =
        facts.session_events.iter().any(|event| event.starts_plan || event.kind == EventKind::Interruption.name())
            || facts.tool_results.iter().any(|result| result.outcome == Outcome::Refused.name());
    if may_approve { store.script(queries::text("ingest/approve_plans.sql")) } else { Ok(()) }
}

/// Removes what two different kinds of record both tell. They may come in any order, and in different runs.
pub(in crate::ingest) fn settle(store: &Store, has_totals: bool) -> Result<()> {
    if store.column::<bool>("select exists (from raw.threads where is_secondhand)", &[])? == [true] {
        store.script(queries::text("ingest/drop_secondhand_rows.sql"))?;
    }
    if has_totals { store.script(queries::text("ingest/settle_totals.sql")) } else { Ok(()) }
}

/// A fact with a key.
trait Keyed: Row {
    fn key(&self) -> u64;
}

macro_rules! keyed {
    ($($fact:ty),*) => {$(
        impl Keyed for $fact {
            fn key(&self) -> u64 {
                self.key
            }
        }
    )*};
}

keyed!(Thread, Response, ToolUse, ToolResult, Ending, SessionEvent, SessionName, RateLimit);

/// Most facts are the only one with their key and go straight in. The rest are staged with their
/// stored rivals, and `queries/ingest/best_<table>.sql` makes one row of each group.
fn merge<F: Keyed>(store: &Store, table: &str, facts: &[F]) -> Result<()> {
    if facts.is_empty() {
        return Ok(());
    }
    let mut has_rival = HashMap::with_capacity(facts.len());
    for fact in facts {
        has_rival.entry(fact.key()).and_modify(|rival| *rival = true).or_insert(false);
    }
    store.fill_keys("incoming", has_rival.keys().copied())?;
    let stored = format!(
        "select key from (select key from raw.{table} union all from raw.forgotten) semi join incoming using (key)"
    );
    store.each_key(&stored, &[], |key| has_rival.extend([(key, true)]))?;

    let (contested, alone): (Vec<&F>, Vec<&F>) = facts.iter().partition(|fact| has_rival[&fact.key()]);
    store.append(&format!("raw.{table}"), alone)?;
    if contested.is_empty() {
        return Ok(());
    }
    store.script(&format!("create or replace temp table rivals as from raw.{table} limit 0"))?;
    store.append("rivals", contested)?;
    store.script(&format!(
        "delete from rivals where key in (from raw.forgotten);
         insert into rivals from raw.{table} semi join rivals using (key);
         delete from raw.{table} where key in (select key from rivals);
         insert into raw.{table} by name {}",
        queries::text(&format!("ingest/best_{table}.sql"))
    ))
}
