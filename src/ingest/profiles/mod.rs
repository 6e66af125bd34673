//! Follows the sessions that have changed, and stores what `profile` makes of them.

mod facts;
mod rows;

use anyhow::Result;

use self::facts::Facts;
use crate::base::queries;
use crate::store::Store;

/// How many calls are in memory at once, unless one session and its forks have more.
const CALLS_PER_BATCH: i64 = 300_000;

/// Replaces the rows of the sessions in the temporary table `changed_sessions`, and of their forks. It empties that table.
pub(super) fn save(store: &Store) -> Result<()> {
    while store.column::<bool>("select exists (from changed_sessions)", &[])? == [true] {
        store.execute(queries::text("profile/threads.sql"), &[CALLS_PER_BATCH.into()])?;
        while store.execute(queries::text("profile/add_forks.sql"), &[])? > 0 {}
        store.script(queries::text("profile/clear.sql"))?;
        rows::append(store, &Facts::read(store)?)?;
        store.script("delete from changed_sessions where exists (from profiled_threads where profiled_threads.session_id is not distinct from changed_sessions.session_id)")?;
    }
    Ok(())
}

/// Follows every session again.
pub(crate) fn save_all(store: &Store) -> Result<()> {
    store.transaction(|| {
        store.script(
            "delete from raw.steps; delete from raw.carried_results; delete from raw.spent_time;
             create or replace temp table changed_sessions as select distinct session_id from raw.thread_owners",
        )?;
        save(store)?;
        store.note_profiled()
    })
}
