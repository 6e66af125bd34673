//! Keeps what `forget` removed from coming back by a side door: a thread, a path or a file's name.
//!
//! The readers skip forgotten keys by themselves. Nothing here costs a store that has forgotten nothing.

use std::collections::HashSet;

use anyhow::Result;

use super::ReadSoFar;
use crate::base::queries;
use crate::store::{Row, Store, StoredTable};

fn has_forgotten(store: &Store) -> Result<bool> {
    Ok(store.column::<bool>("select exists (from raw.forgotten)", &[])? == [true])
}

/// Lets a forgotten conversation that has gone on have its thread again. Its facts must be stored.
pub(super) fn resume_threads(store: &Store, threads: &[impl Row]) -> Result<()> {
    if threads.is_empty() || !has_forgotten(store)? {
        return Ok(());
    }
    store.script("create or replace temp table rivals as from raw.threads limit 0")?;
    store.append("rivals", threads)?;
    store.script(queries::text("ingest/resume_threads.sql"))?;
    store.script(&format!("insert into raw.threads by name {}", queries::text("ingest/best_threads.sql")))
}

/// Leaves out the paths and the names of files that the store does not hold and no row needs.
pub(super) fn withhold_names(store: &Store, so_far: &mut ReadSoFar) -> Result<()> {
    if !has_forgotten(store)? {
        return Ok(());
    }
    let mut tables = store.tables()?;
    tables.retain(|table| table.has("source_id") && table.name != "raw.sources");
    let values_of = |column: &str| {
        let select = |table: &StoredTable| format!("select {column} from {} where {column} is not null", table.name);
        tables.iter().filter(|table| table.has(column)).map(select).collect::<Vec<_>>().join(" union ")
    };
    let paths: HashSet<String> = store.column(&values_of("path"), &[])?.into_iter().collect();
    so_far.paths.retain(|path| paths.contains(path));

    let mut named = HashSet::new();
    let sql = format!(
        "{} union select unnest([source_id, file_hash]) from raw.sources where file is not null",
        values_of("source_id")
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
