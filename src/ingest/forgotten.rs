//! Keeps what `forget` removed from coming back by a side door: a thread, a path or a file's name.
//!
//! The readers skip forgotten keys by themselves. A store that has forgotten nothing needs none of this.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::ReadSoFar;
use super::transcripts::facts::{Ending, Facts, Thread};
use crate::base::queries;
use crate::store::{Store, StoredTable, table_row};

table_row! {
    /// A row of `staged_facts`.
    #[derive(Default)]
    struct Staged {
        key: u64,
        thread_key: u64,
        ts: Option<DateTime<Utc>>,
        path: Option<Arc<str>>,
        is_call: bool,
        started_at: Option<DateTime<Utc>>,
    }
}

/// Forgets those of these facts that come from forgotten lines, but have keys that no `forget` has seen.
pub(super) fn follow_threads(store: &Store, facts: &Facts) -> Result<()> {
    macro_rules! staged {
        ($fact:ident) => {
            Staged {
                key: $fact.key,
                thread_key: $fact.thread_key,
                ts: Some($fact.ts),
                path: $fact.path.clone(),
                ..Staged::default()
            }
        };
    }
    let mut staged: Vec<Staged> = facts
        .responses
        .iter()
        .map(|call| Staged { is_call: true, started_at: call.started_at, ..staged!(call) })
        .collect();
    staged.extend(facts.tool_uses.iter().map(|used| staged!(used)));
    staged.extend(facts.session_events.iter().map(|event| staged!(event)));
    staged.extend(facts.session_names.iter().map(|name| staged!(name)));
    staged.extend(facts.start_parts.iter().map(|part| staged!(part)));
    staged.extend(facts.rate_limits.iter().map(|limit| staged!(limit)));
    // Word of a child's end goes with the child, or with the call that started it.
    for Ending { key, ts, thread_key, launch_key, .. } in facts.endings.iter().cloned() {
        let of_owner = |thread_key| Staged { key, thread_key, ts, ..Staged::default() };
        staged.extend(thread_key.into_iter().chain(launch_key).map(of_owner));
    }
    store.script(queries::text("forget/stage_facts.sql"))?;
    store.append("staged_facts", &staged)?;
    store.script(queries::text("forget/follow_threads.sql"))
}

/// Like [`follow_threads`], for the facts that an earlier release has already read back in.
pub(crate) fn drop_restored_rows(store: &Store) -> Result<()> {
    for step in ["stage_facts", "stage_stored_facts", "follow_threads"] {
        store.script(queries::text(&format!("forget/{step}.sql")))?;
    }
    let tables = tables_of_facts(store)?;
    store.script(&format!("create or replace temp view used_paths as {}", values_of("path", &tables)))?;
    store.script(&format!("create or replace temp view used_sources as {}", values_of("source_id", &tables)))?;
    store.script(queries::text("forget/drop_staged_facts.sql"))
}

fn tables_of_facts(store: &Store) -> Result<Vec<StoredTable>> {
    let mut tables = store.tables()?;
    tables.retain(|table| table.has("source_id") && table.name != "raw.sources");
    Ok(tables)
}

/// A query for the distinct values that a column has in any of these tables.
fn values_of(column: &str, tables: &[StoredTable]) -> String {
    let select = |table: &StoredTable| format!("select {column} from {} where {column} is not null", table.name);
    tables.iter().filter(|table| table.has(column)).map(select).collect::<Vec<_>>().join(" union ")
}

/// Lets a forgotten conversation that has gone on have its thread again. Its facts must be stored.
///
/// Returns the keys of those of these forgotten threads that have gone on.
pub(super) fn resume_threads(store: &Store, threads: &[Thread]) -> Result<Vec<u64>> {
    if threads.is_empty() {
        return Ok(Vec::new());
    }
    store.script("create or replace temp table rivals as from raw.threads limit 0")?;
    store.append("rivals", threads)?;
    store.script(queries::text("ingest/resume_threads.sql"))?;
    store.script(&format!("insert into raw.threads by name {}", queries::text("ingest/best_threads.sql")))?;
    store.keys("select key from rivals")
}

/// Leaves out the paths and the names of files that the store does not hold and no row needs.
pub(super) fn withhold_names(store: &Store, so_far: &mut ReadSoFar) -> Result<()> {
    let tables = tables_of_facts(store)?;
    let paths: HashSet<String> = store.column(&values_of("path", &tables), &[])?.into_iter().collect();
    so_far.paths.retain(|path| paths.contains(path));

    let mut named = HashSet::new();
    let sql = format!(
        "{} union select unnest([source_id, file_hash]) from raw.sources where file is not null",
        values_of("source_id", &tables)
    );
    store.each_key(&sql, &[], |key| named.extend([key]))?;
    for source in &mut so_far.sources {
        if !named.contains(&source.source_id) && !named.contains(&source.file_hash) {
            source.file = None;
            // Without its state, a file can only be read from the start.
            if source.parser_state.take().is_some() {
                source.read_bytes = 0;
            }
        }
    }
    Ok(())
}
