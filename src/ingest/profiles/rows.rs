//! Runs the loops of `profile` over some sessions, and appends their rows.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, Utc};
use rayon::prelude::*;

use crate::profile::chains::{self, CarriedResult, Chains, Followed};
use crate::profile::context::{Rebuild, Step};
use crate::profile::purpose::Purpose;
use crate::profile::start::{self, StartItem};
use crate::profile::time::Spent;
use crate::profile::{Micros, ModelCall, Session};
use crate::store::{Batch, Store, table_row};

table_row! {
    struct StepRow<'a> {
        session_key: u64,
        key: u64,
        ts: Option<DateTime<Utc>>,
        step: i64,
        stretch: u64,
        scale: f64,
        start_tokens: i64,
        kept_tokens: i64,
        rebuilt_tokens: i64,
        rebuild_reason: Option<&'a str>,
        is_compacted: bool,
        gap_s: Option<f64>,
        lifetime_s: i64,
        purpose: Option<&'static str>,
        carried_prompt: f64,
        carried_tool_result: f64,
        carried_own_output: f64,
        carried_summary: f64,
        carried_unsplit: f64,
        entered_prompt: f64,
        entered_tool_result: f64,
        entered_own_output: f64,
        entered_summary: f64,
        entered_unsplit: f64,
    }
}

table_row! {
    struct ResultRow {
        session_key: u64,
        stretch: u64,
        step: i64,
        tool_key: u64,
        size: f64,
    }
}

table_row! {
    struct TimeRow<'a> {
        session_key: u64,
        ts: Option<DateTime<Utc>>,
        thread_key: u64,
        path: Option<&'a str>,
        branch: Option<&'a str>,
        turn: Option<i64>,
        call_key: Option<u64>,
        activity: &'static str,
        item: Option<&'a str>,
        micros: Micros,
    }
}

table_row! {
    /// A call whose input is not known is no step, and has only its purpose.
    struct PurposeRow {
        session_key: u64,
        key: u64,
        ts: Option<DateTime<Utc>>,
        purpose: &'static str,
    }
}

table_row! {
    struct StartRow<'a> {
        session_key: u64,
        thread_key: u64,
        ts: Option<DateTime<Utc>>,
        path: Option<&'a str>,
        kind: &'a str,
        name: Option<&'a str>,
        bytes: Option<i64>,
        tokens: i64,
        start_tokens: i64,
    }
}

const TABLES: [&str; 5] = ["raw.steps", "raw.steps", "raw.carried_results", "raw.spent_time", "raw.start_items"];

/// So many sessions are followed at a time, so that their rows stay in the processor's cache.
const SESSIONS_PER_TASK: usize = 8;

pub(super) fn append(store: &Store, mut sessions: Vec<Session>) -> Result<()> {
    sessions.par_iter_mut().for_each(Session::sort);
    sessions.sort_by_key(|session| session.calls.first().map(|call| call.at));
    let mut are_forked = chains::are_forked(&sessions).into_iter();
    let (forked, others): (Vec<_>, Vec<_>) = sessions.into_iter().partition(|_| are_forked.next() == Some(true));
    let tasks = rayon::iter::once(forked).chain(others.into_par_iter().chunks(SESSIONS_PER_TASK));
    let mut batches = tasks.map(|sessions| rows_of(&sessions)).collect::<Result<Vec<_>>>()?;
    for (at, table) in TABLES.into_iter().enumerate() {
        let mut loader = store.loader(table);
        batches.iter_mut().filter_map(|of_task| of_task[at].take()).try_for_each(|batch| loader.add(batch))?;
        loader.finish()?;
    }
    Ok(())
}

/// The rows for each of [`TABLES`].
fn rows_of(sessions: &[Session]) -> Result<[Option<Batch>; 5]> {
    let chains = Chains::follow(sessions);
    let mut purposes: HashMap<_, _> = sessions.iter().flat_map(Session::purposes).collect();
    let steps: Vec<_> = chains.steps.iter().map(|it| step_row(it, purposes.remove(&it.call.key))).collect();
    let calls = sessions.iter().flat_map(|session| &session.calls);
    let others: Vec<_> = calls.filter_map(|call| Some(purpose_row(call, *purposes.get(&call.key)?))).collect();
    let results: Vec<_> = chains.results.iter().map(result_row).collect();
    let time: Vec<_> = sessions.iter().flat_map(Session::share_time).map(time_row).collect();
    let starts = start_rows(sessions, &chains);
    Ok([
        Batch::of(steps.iter())?,
        Batch::of(others.iter())?,
        Batch::of(results.iter())?,
        Batch::of(time.iter())?,
        Batch::of(starts.iter())?,
    ])
}

/// The items of each thread's start, as of its first call.
fn start_rows<'a>(sessions: &'a [Session], chains: &Chains<'a>) -> Vec<StartRow<'a>> {
    let of_threads = sessions.iter().flat_map(|session| session.start_parts.chunk_by(|a, b| a.thread == b.thread));
    let parts: HashMap<_, _> = of_threads.map(|parts| (parts[0].thread, parts)).collect();
    let (mut rows, mut threads) = (Vec::new(), HashSet::new());
    let is_first = |it: &&Followed| !it.call.stands_alone && threads.insert(it.call.place.thread);
    for Followed { call, step, .. } in chains.steps.iter().filter(is_first) {
        let parts = parts.get(&call.place.thread).copied().unwrap_or_default();
        let row = |StartItem { kind, name, bytes, tokens }| StartRow {
            session_key: call.place.session,
            thread_key: call.place.thread,
            ts: DateTime::from_timestamp_micros(call.at),
            path: call.place.path.as_deref(),
            kind,
            name,
            bytes,
            tokens,
            start_tokens: step.start_tokens,
        };
        rows.extend(start::itemise(parts, step.start_tokens).into_iter().map(row));
    }
    rows
}

fn purpose_row(call: &ModelCall, purpose: Purpose) -> PurposeRow {
    let ts = DateTime::from_timestamp_micros(call.at);
    PurposeRow { session_key: call.place.session, key: call.key, ts, purpose: purpose.name() }
}

fn step_row<'a>(&Followed { call, step, stretch, scale }: &Followed<'a>, purpose: Option<Purpose>) -> StepRow<'a> {
    let Step { carried, entered, .. } = step;
    StepRow {
        session_key: call.place.session,
        key: call.key,
        ts: DateTime::from_timestamp_micros(call.at),
        step: step.number,
        stretch,
        scale,
        start_tokens: step.start_tokens,
        kept_tokens: step.kept_tokens,
        rebuilt_tokens: step.rebuilt_tokens,
        rebuild_reason: step.rebuild.map(Rebuild::name),
        is_compacted: step.is_compacted,
        gap_s: step.gap_s,
        lifetime_s: step.lifetime_s,
        purpose: purpose.map(Purpose::name),
        carried_prompt: carried.prompt,
        carried_tool_result: carried.tool_result,
        carried_own_output: carried.own_output,
        carried_summary: carried.summary,
        carried_unsplit: carried.unsplit,
        entered_prompt: entered.prompt,
        entered_tool_result: entered.tool_result,
        entered_own_output: entered.own_output,
        entered_summary: entered.summary,
        entered_unsplit: entered.unsplit,
    }
}

fn result_row(&CarriedResult { session, stretch, step, tool_call, size }: &CarriedResult) -> ResultRow {
    ResultRow { session_key: session, stretch, step, tool_key: tool_call, size }
}

fn time_row(Spent { work, at, micros }: Spent) -> TimeRow {
    TimeRow {
        session_key: work.place.session,
        ts: DateTime::from_timestamp_micros(at),
        thread_key: work.place.thread,
        path: work.place.path.as_deref(),
        branch: work.place.branch.as_deref(),
        turn: work.place.turn,
        call_key: work.call,
        activity: work.activity.name(),
        item: work.item,
        micros,
    }
}
