//! Reads the stored facts of some sessions back as the values that `profile` takes.

use anyhow::Result;

use crate::base::queries;
use crate::profile::time::Session;
use crate::profile::{Compaction, Dispatch, Micros, ModelCall, Place, ToolCall, Usage, chains};
use crate::store::{Cells, Store};

/// Each list is sorted by session.
pub(super) struct Facts {
    pub(super) calls: Vec<ModelCall>,
    pub(super) tools: Vec<ToolCall>,
    compactions: Vec<Compaction>,
    dispatches: Vec<Dispatch>,
}

impl Facts {
    /// Those of the temporary table `profiled_threads`.
    pub(super) fn read(store: &Store) -> Result<Self> {
        let mut facts = Self {
            calls: store.map_rows(queries::text("profile/calls.sql"), model_call)?,
            tools: store.map_rows(queries::text("profile/tools.sql"), tool_call)?,
            compactions: store.map_rows(queries::text("profile/compactions.sql"), compaction)?,
            dispatches: store.map_rows(queries::text("profile/dispatches.sql"), dispatch)?,
        };
        facts.calls.sort_by_cached_key(chains::order);
        facts.tools.sort_by_cached_key(|tool| (tool.place.session, tool.at, tool.key));
        facts.compactions.sort_by_key(|it| (it.place.session, it.ends, it.place.thread));
        facts.dispatches.sort_by_key(|it| it.session);
        Ok(facts)
    }

    pub(super) fn sessions(&self) -> impl Iterator<Item = Session<'_>> {
        let places = self.calls.iter().map(|it| &it.place).chain(self.tools.iter().map(|it| &it.place));
        let mut keys: Vec<u64> =
            places.chain(self.compactions.iter().map(|it| &it.place)).map(|place| place.session).collect();
        keys.sort();
        keys.dedup();
        keys.into_iter().map(|key| Session {
            calls: of_session(&self.calls, key, |it| it.place.session),
            tools: of_session(&self.tools, key, |it| it.place.session),
            compactions: of_session(&self.compactions, key, |it| it.place.session),
            dispatches: of_session(&self.dispatches, key, |it| it.session),
        })
    }
}

fn of_session<T>(sorted: &[T], key: u64, session: fn(&T) -> u64) -> &[T] {
    &sorted[sorted.partition_point(|it| session(it) < key)..sorted.partition_point(|it| session(it) <= key)]
}

fn place(row: &mut Cells) -> Result<Place> {
    Ok(Place {
        session: row.take("session_key")?,
        thread: row.take("thread_key")?,
        in_child: flag(row, "in_child")?,
        turn: row.take("turn")?,
        path: row.take("path")?,
        branch: row.take("branch")?,
    })
}

/// A row that is older than a column has no value in it.
fn flag(row: &mut Cells, name: &str) -> Result<bool> {
    Ok(row.take::<Option<bool>>(name)? == Some(true))
}

fn count(row: &mut Cells, name: &str) -> Result<i64> {
    Ok(row.take::<Option<i64>>(name)?.unwrap_or(0))
}

fn usage(row: &mut Cells) -> Result<Usage> {
    let is_output_only = flag(row, "is_output_only")?;
    let usage = Usage {
        input: count(row, "input_tokens")?,
        output: count(row, "output_tokens")?,
        cache_read: count(row, "cache_read_tokens")?,
        cache_write_5m: count(row, "cache_write_5m_tokens")?,
        cache_write_1h: count(row, "cache_write_1h_tokens")?,
    };
    Ok(if is_output_only { Usage { output: usage.output, ..Usage::default() } } else { usage })
}

fn model_call(row: &mut Cells) -> Result<ModelCall> {
    Ok(ModelCall {
        key: row.take("key")?,
        place: place(row)?,
        at: row.take("ts")?,
        line: count(row, "line")?,
        previous: row.take("previous_key")?,
        stands_alone: flag(row, "stands_alone")?,
        model: row.take("model")?,
        usage: usage(row)?,
        output_bytes: row.take("output_bytes")?,
        prompt_bytes: row.take("prompt_bytes")?,
        follows_compaction: flag(row, "follows_compaction")?,
        miss_reason: row.take("cache_miss_reason")?,
        started_at: row.take("started_at")?,
        finished_at: row.take("finished_at")?,
    })
}

fn tool_call(row: &mut Cells) -> Result<ToolCall> {
    Ok(ToolCall {
        key: row.take("key")?,
        place: place(row)?,
        asked_by: row.take("response_key")?,
        at: row.take("ts")?,
        began_at: row.take("began_at")?,
        returned_at: row.take("returned_at")?,
        tool: row.take("tool")?,
        kind: row.take("kind")?,
        task: row.take("task")?,
        child: row.take("child")?,
        result_bytes: count(row, "result_bytes")?,
    })
}

fn compaction(row: &mut Cells) -> Result<Compaction> {
    Ok(Compaction { place: place(row)?, starts: row.take("starts")?, ends: row.take("ends")? })
}

fn dispatch(row: &mut Cells) -> Result<Dispatch> {
    Ok(Dispatch {
        session: row.take("session_key")?,
        agent: row.take("agent")?,
        starts: row.take::<Option<Micros>>("started_at")?.unwrap_or(Micros::MIN),
        ends: row.take("finished_at")?,
    })
}
