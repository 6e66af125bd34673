//! Makes one response of its copies: the parts that it was logged in, and what forks, replays and later reads repeat.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::Value as Json;

use super::facts::Response;
use crate::base::rows::Record;

/// One telling of a response.
#[derive(Clone, Copy)]
pub(super) struct Telling<'a> {
    pub(super) response: &'a Response,
    /// True for a row of format 6, which has no sizes and gives way to a new read.
    pub(super) is_old: bool,
}

/// A row of `raw.responses`.
pub(super) struct StoredResponse {
    pub(super) response: Response,
    is_old: bool,
}

impl<'a> From<&'a Response> for Telling<'a> {
    fn from(response: &'a Response) -> Self {
        Self { response, is_old: false }
    }
}

impl StoredResponse {
    pub(super) fn of(mut row: Record) -> Result<Self> {
        row.retain(|_, value| !value.is_null());
        let is_old = !row.contains_key("output_bytes");
        let speed = if row.get("speed").is_some_and(|speed| speed == "fast") { "fast" } else { "standard" };
        Ok(Self { response: Response { speed, ..serde_json::from_value(Json::Object(row))? }, is_old })
    }

    pub(super) fn telling(&self) -> Telling<'_> {
        Telling { response: &self.response, is_old: self.is_old }
    }
}

/// A response counts once, at its largest, and is credited to the earliest transcript. A lead's copy wins over a
/// child's, which is a replay. `None` if there is no copy.
pub(super) fn merged(copies: &[Telling]) -> Option<Response> {
    let all = || copies.iter().map(|copy| copy.response);
    let in_thread = |thread_key| all().filter(move |copy| copy.thread_key == thread_key);
    let credited = first(copies, |copy, is_old| {
        let thread_born_at = in_thread(copy.thread_key).map(|copy| copy.file_born_at).min();
        (copy.in_child, copy.ts, thread_born_at, copy.thread_key, is_old, copy.file_born_at, copy.line)
    })?;
    // That a call was a compaction's may only show in a later read.
    let described = first(copies, |copy, is_old| {
        (is_old, copy.in_child, copy.ts, !copy.stands_alone, copy.file_born_at, copy.thread_key, copy.line)
    })?;
    let largest = first(copies, |copy, is_old| {
        (copy.in_child, Reverse(copy.output_tokens), is_old, !copy.overlaps_calls, copy.ts, copy.file_born_at)
    })?;
    Some(Response {
        key: credited.key,
        thread_key: credited.thread_key,
        in_child: credited.in_child,
        ts: credited.ts,
        path: credited.path.clone(),
        file_born_at: credited.file_born_at,
        source_id: credited.source_id,
        line: credited.line,
        // A replay has times of its own.
        finished_at: in_thread(credited.thread_key).filter_map(|copy| copy.finished_at).max(),

        previous_key: described.previous_key,
        branch: described.branch.clone(),
        turn: described.turn,
        skill: described.skill.clone(),
        client_version: described.client_version.clone(),
        started_at: described.started_at,
        prompt_bytes: described.prompt_bytes,
        follows_compaction: described.follows_compaction,
        stands_alone: described.stands_alone,
        is_total: described.is_total,

        model: largest.model.clone(),
        price_model: largest.price_model.clone(),
        speed: largest.speed,
        price_factor: largest.price_factor,
        cost_usd: largest.cost_usd,
        overlaps_calls: largest.overlaps_calls,
        is_output_only: largest.is_output_only,
        lacks_input: largest.lacks_input,
        input_tokens: largest.input_tokens,
        output_tokens: largest.output_tokens,
        cache_read_tokens: largest.cache_read_tokens,
        cache_write_5m_tokens: largest.cache_write_5m_tokens,
        cache_write_1h_tokens: largest.cache_write_1h_tokens,

        output_is_final: first(copies, |copy, is_old| (is_old, !copy.output_is_final))?.output_is_final,
        output_bytes: all().map(|copy| copy.output_bytes).max()?,
        fees_usd: all().filter_map(|copy| copy.fees_usd).reduce(f64::max),
        request_key: all().filter_map(|copy| copy.request_key).max(),
        cache_miss_reason: all().filter_map(|copy| copy.cache_miss_reason.as_ref()).max().cloned(),
    })
}

/// The copy that comes first in an order, which is told whether a copy is old.
fn first<'a, O: Ord>(copies: &[Telling<'a>], order: impl Fn(&Response, bool) -> O) -> Option<&'a Response> {
    copies.iter().min_by_key(|copy| order(copy.response, copy.is_old)).map(|copy| copy.response)
}
