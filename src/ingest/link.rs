//! Derives dispatches from transcripts and hook logs, and joins them up with the dispatch log.
//!
//! Only the sessions that changed are linked again, together with those that a call or a child ties to them. The
//! scripts are in `queries/ingest/link`.

use anyhow::Result;

use super::changes::Changes;
use crate::base::queries;
use crate::store::Store;

/// The entry in `raw.meta` that says which scripts made the stored links.
const LINKED_BY: &str = "linked";

/// Brings the links up to date, and leaves every session that changed in the temporary table `changed_sessions`.
pub(super) fn update(store: &Store, changes: &Changes) -> Result<()> {
    let run = |name: &str| store.script(script(name));
    let alters_links = || store.holds("select exists (from touched where alters_links)", &[]);

    let digest = queries::digest(&queries::folder("ingest/link"));
    let is_outdated = store.meta(LINKED_BY)?.as_ref() != Some(&digest);
    if is_outdated {
        store.set_meta(LINKED_BY, &digest)?;
    }
    let is_everything = changes.is_everything || is_outdated;
    changes.stage(store)?;
    if !is_everything {
        store.execute(script("touched_threads"), &[changes.last_hook.into()])?;
    }
    run("touched_sessions")?;

    let mut has_work = is_everything || alters_links()?;
    if (has_work || changes.alters_runs) && store.holds(script("has_runs"), &[])? {
        run("runs")?;
        has_work = has_work || alters_links()?;
    }
    if !has_work {
        return Ok(());
    }
    run(if is_everything { "all_keys" } else { "tied_keys" })?;
    run("linked_sessions")?;
    run("threads")?;
    if store.holds(script("has_dispatches"), &[])? {
        run("dispatches")?;
    }
    run("owners")?;
    run("linked_sessions")
}

fn script(name: &str) -> &'static str {
    queries::text(&format!("ingest/link/{name}.sql"))
}
