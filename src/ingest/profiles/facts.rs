//! Reads the stored facts of some sessions back as the values that `profile` takes.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::base::queries;
use crate::profile::{Dispatch, Micros, ModelCall, Pause, Place, Session, StartPart, ToolCall, Usage};
use crate::store::{Cells, Store};

/// The sessions of the temporary table `profiled_threads`, not yet sorted.
pub(super) fn read(store: &Store) -> Result<Vec<Session>> {
    let mut sessions: BTreeMap<u64, Session> = BTreeMap::new();
    let mut add = |query: &str, add_row: fn(&mut Session, &mut Cells, u64) -> Result<()>| {
        store.each_row(queries::text(query), |row| {
            let key = row.take("session_key")?;
            add_row(sessions.entry(key).or_default(), row, key)
        })
    };
    add("profile/calls.sql", |session, row, key| model_call(row, key).map(|call| session.calls.push(call)))?;
    add("profile/tools.sql", |session, row, key| tool_call(row, key).map(|tool| session.tools.push(tool)))?;
    add("profile/pauses.sql", |session, row, key| pause(row, key).map(|it| session.pauses.push(it)))?;
    add("profile/start_parts.sql", |session, row, _| start_part(row).map(|it| session.start_parts.push(it)))?;
    add("profile/dispatches.sql", |session, row, _| dispatch(row).map(|it| session.dispatches.push(it)))?;
    Ok(sessions.into_values().collect())
}

fn place(row: &mut Cells, session: u64) -> Result<Place> {
    Ok(Place {
        session,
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

/// A call whose input is not wholly known is no step of the context.
fn usage(row: &mut Cells) -> Result<Usage> {
    let lacks_context = flag(row, "lacks_context")?;
    let usage = Usage {
        input: count(row, "input_tokens")?,
        output: count(row, "output_tokens")?,
        cache_read: count(row, "cache_read_tokens")?,
        cache_write_5m: count(row, "cache_write_5m_tokens")?,
        cache_write_1h: count(row, "cache_write_1h_tokens")?,
    };
    Ok(if lacks_context { Usage { output: usage.output, ..Usage::default() } } else { usage })
}

fn model_call(row: &mut Cells, session: u64) -> Result<ModelCall> {
    Ok(ModelCall {
        key: row.take("key")?,
        place: place(row, session)?,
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
        disturbance: row.take("disturbance")?,
        client_version: row.take("client_version")?,
        started_at: row.take("started_at")?,
        finished_at: row.take("finished_at")?,
    })
}

fn tool_call(row: &mut Cells, session: u64) -> Result<ToolCall> {
    Ok(ToolCall {
        key: row.take("key")?,
        place: place(row, session)?,
        asked_by: row.take("response_key")?,
        script: row.take("id_hash")?,
        at: row.take("ts")?,
        began_at: row.take("began_at")?,
        returned_at: row.take("returned_at")?,
        ended_at: row.take("ended_at")?,
        timeout: row.take("timeout")?,
        was_asked: row.take("was_asked")?,
        is_wait: flag(row, "is_wait")?,
        awaited: row.take("awaited_key")?,
        tool: row.take("tool")?,
        kind: row.take("kind")?,
        task: row.take("task")?,
        child: row.take("child")?,
        result_bytes: count(row, "result_bytes")?,
    })
}

fn pause(row: &mut Cells, session: u64) -> Result<Pause> {
    let place = place(row, session)?;
    Ok(Pause { place, hook: row.take("hook")?, starts: row.take("starts")?, ends: row.take("ends")? })
}

fn start_part(row: &mut Cells) -> Result<StartPart> {
    Ok(StartPart {
        thread: row.take("thread_key")?,
        kind: row.take::<Option<_>>("kind")?.unwrap_or_default(),
        name: row.take("name")?,
        bytes: count(row, "bytes")?.max(0),
    })
}

fn dispatch(row: &mut Cells) -> Result<Dispatch> {
    Ok(Dispatch {
        agent: row.take("agent")?,
        thread: row.take("thread_key")?,
        starts: row.take::<Option<Micros>>("started_at")?.unwrap_or(Micros::MIN),
        ends: row.take("finished_at")?,
    })
}
