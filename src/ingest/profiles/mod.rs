//! Follows the sessions that have changed, and stores what `profile` makes of them.

mod facts;
mod rows;

use anyhow::Result;

use crate::base::queries;
use crate::store::Store;

/// About how many calls are in memory at once, unless one session and its forks have more.
const CALLS_PER_BATCH: i64 = 150_000;

/// Replaces the rows of the sessions in the temporary table `changed_sessions`, and of their forks.
pub(super) fn save(store: &Store) -> Result<()> {
    save_in_batches(store, CALLS_PER_BATCH)
}

fn save_in_batches(store: &Store, calls: i64) -> Result<()> {
    let has_others = "select count(*) > (select count(thread_key) from profiled_threads) from raw.thread_owners";
    let has_old_rows = store.holds("select exists (from raw.steps) or exists (from raw.spent_time)", &[])?;
    store.script("create or replace temp table sessions_left as select distinct session_id from changed_sessions")?;
    while store.holds("select count(session_id) > 0 from sessions_left", &[])? {
        store.execute(queries::text("profile/threads.sql"), &[calls.into()])?;
        while store.holds(has_others, &[])? && store.execute(queries::text("profile/add_forks.sql"), &[])? > 0 {}
        if has_old_rows {
            store.script(queries::text("profile/clear.sql"))?;
        }
        rows::append(store, facts::read(store)?)?;
        store.script("delete from sessions_left where session_id in (select session_id from profiled_threads)")?;
    }
    Ok(())
}

/// Follows every session again.
pub(crate) fn save_all(store: &Store) -> Result<()> {
    store.transaction(|| {
        store.script(
            "delete from raw.steps; delete from raw.carried_results; delete from raw.spent_time; delete from raw.start_items;
             create or replace temp table changed_sessions as select distinct session_id from raw.thread_owners",
        )?;
        save(store)?;
        store.note_profiled()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Location;
    use crate::store::Access;

    /// Twelve sessions of three calls. In each group of four, a session goes on from the one after it.
    const SESSIONS: &str = "
        insert into raw.thread_owners by name select range as thread_key, 's' || range as session_id from range(12);
        insert into raw.responses by name
        select
            range as key, range // 3 as thread_key, make_timestamptz(range * 1000000) as ts, ts as finished_at,
            ts - interval 1 second as started_at, 5000 - range as input_tokens,
            0 as cache_read_tokens, 0 as cache_write_5m_tokens, 0 as cache_write_1h_tokens,
            case when range % 3 > 0 then range - 1 when range % 12 < 9 then range + 5 end as previous_key
        from range(36)";

    #[test]
    fn small_batches_keep_forks_together_and_give_the_same_rows() {
        let store = Store::open(&Location::Memory, Access::Sealed, chrono_tz::UTC).unwrap();
        store.script(SESSIONS).unwrap();
        let rows_after = |calls| {
            store
                .script("create or replace temp table changed_sessions as select session_id from raw.thread_owners")
                .unwrap();
            save_in_batches(&store, calls).unwrap();
            let sql = "select steps::varchar from raw.steps union all select spent_time::varchar from raw.spent_time order by 1";
            store.column::<String>(sql, &[]).unwrap()
        };
        let whole = rows_after(CALLS_PER_BATCH);
        assert_eq!((whole.len(), rows_after(1)), (72, whole));
        assert_eq!(store.column::<i64>("select max(step) from raw.steps", &[]).unwrap(), [12]);
    }
}
