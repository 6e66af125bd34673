//! Makes one response of its copies: the parts that it was logged in, and what forks, replays and later reads repeat.

use std::cmp::Reverse;

use anyhow::Result;
use serde_json::Value as Json;

use super::facts::Response;
use crate::base::rows::Record;
use crate::ingest::prices::Speed;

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
        let speed = Speed::named(row.get("speed").and_then(Json::as_str).unwrap_or_default()).name();
        Ok(Self { response: Response { speed, ..serde_json::from_value(Json::Object(row))? }, is_old })
    }

    pub(super) fn telling(&self) -> Telling<'_> {
        Telling { response: &self.response, is_old: self.is_old }
    }
}

/// A response counts once, at its largest, and is credited to the earliest transcript. A copy with counts wins
/// over one without, and then a lead's over a child's, which is a replay. `None` if there is no copy.
///
/// A team folder holds whole rows, so there the `weight` of `queries/team/tables/model_calls.sql` picks the same copy.
pub(super) fn merged(copies: &[Telling]) -> Option<Response> {
    let all = || copies.iter().map(|copy| copy.response);
    let in_thread = |thread_key| all().filter(move |copy| copy.thread_key == thread_key);
    // The parts of a response in one file date from the first of them, even if the clock went back meanwhile.
    let logged_at = |copy: &Response| {
        let is_part = |it: &&Response| (it.source_id, it.file_born_at) == (copy.source_id, copy.file_born_at);
        in_thread(copy.thread_key).filter(is_part).map(|part| (part.line, part.ts)).min().map(|(_, ts)| ts)
    };
    let credited = first(copies, |copy, is_old| {
        let thread_born_at = in_thread(copy.thread_key).map(|copy| copy.file_born_at).min();
        (copy.in_child, logged_at(copy), thread_born_at, copy.thread_key, is_old, copy.file_born_at, copy.line, copy.ts)
    })?;
    // That a call was a compaction's may only show in a later read.
    let described = first(copies, |copy, is_old| {
        (is_old, copy.in_child, logged_at(copy), !copy.stands_alone, copy.file_born_at, copy.thread_key, copy.line)
    })?;
    let by_size = |copy: &Response, is_old: bool| {
        let size = Reverse((copy.output_tokens, copy.input_tokens.is_some()));
        (!copy.has_counts(), copy.in_child, size, is_old, !copy.overlaps_calls, copy.ts, copy.file_born_at)
    };
    let largest = first(copies, by_size)?;
    // A count that the largest copy lacks comes from the next one that has it.
    let count = |of: fn(&Response) -> Option<i64>| {
        of(largest).or_else(|| of(first(copies, |copy, is_old| (of(copy).is_none(), by_size(copy, is_old)))?))
    };
    let ended = first(copies, |copy, is_old| (copy.output_tokens.is_none(), is_old, !copy.output_is_final))?;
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
        // Cline keeps only its latest compaction, so a later read may not know of an earlier one.
        follows_compaction: in_thread(described.thread_key).any(|copy| copy.follows_compaction),
        disturbance: described.disturbance.clone(),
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
        borrowed_output_tokens: largest.borrowed_output_tokens,
        is_restated: largest.is_restated,
        input_tokens: count(|copy| copy.input_tokens),
        output_tokens: count(|copy| copy.output_tokens),
        cache_read_tokens: count(|copy| copy.cache_read_tokens),
        cache_write_5m_tokens: count(|copy| copy.cache_write_5m_tokens),
        cache_write_1h_tokens: count(|copy| copy.cache_write_1h_tokens),

        output_is_final: ended.output_is_final,
        output_bytes: all().map(|copy| copy.output_bytes).max()?,
        fees_usd: all().filter_map(|copy| copy.fees_usd).reduce(f64::max),
        request_key: all().filter_map(|copy| copy.request_key).max(),
        enclosing_key: all().filter_map(|copy| copy.enclosing_key).max(),
        cache_miss_reason: all().filter_map(|copy| copy.cache_miss_reason.as_ref()).max().cloned(),
    })
}

/// The copy that comes first in an order, which is told whether a copy is old.
fn first<'a, O: Ord>(copies: &[Telling<'a>], order: impl Fn(&Response, bool) -> O) -> Option<&'a Response> {
    copies.iter().min_by_key(|copy| order(copy.response, copy.is_old)).map(|copy| copy.response)
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, TimeDelta};

    use super::*;
    use crate::base::queries;
    use crate::settings::Location;
    use crate::store::{Access, Store};

    /// Each line gives its copy an input of its own, which shows whose counts were taken.
    fn copy(line: i64, in_child: bool, output_tokens: Option<i64>) -> Response {
        let at = DateTime::UNIX_EPOCH + TimeDelta::seconds(line);
        let plain = Response { ts: at, file_born_at: at, speed: "standard", ..Response::default() };
        let input_tokens = output_tokens.and(Some(line));
        Response { line, in_child, input_tokens, output_tokens, thread_key: line as u64, ..plain }
    }

    fn merge(one: &Response, other: &Response) -> Response {
        merged(&[one.into(), other.into()]).unwrap()
    }

    #[test]
    fn a_response_dates_from_its_first_part_and_counts_as_its_largest() {
        let first = copy(1, false, Some(5));
        let earlier_by_the_clock = first.ts - TimeDelta::seconds(1);
        let second = Response { line: 2, ts: earlier_by_the_clock, output_tokens: Some(9), ..first.clone() };
        for whole in [merge(&first, &second), merge(&second, &first)] {
            assert_eq!((whole.line, whole.ts, whole.output_tokens), (1, first.ts, Some(9)));
        }
    }

    #[test]
    fn each_count_comes_from_a_copy_that_has_it() {
        let (empty, replay) = (Response { output_is_final: true, ..copy(1, false, None) }, copy(2, true, Some(5)));
        let whole = merge(&empty, &replay);
        assert_eq!((whole.line, whole.input_tokens, whole.output_tokens), (1, Some(2), Some(5)));
        assert!(!whole.output_is_final);
        let end = Response { input_tokens: None, ..copy(3, false, Some(9)) };
        let whole = merge(&copy(1, false, Some(5)), &end);
        assert_eq!((whole.input_tokens, whole.output_tokens), (Some(1), Some(9)));
    }

    #[test]
    fn a_team_folder_counts_the_same_copy() {
        let store = Store::open(&Location::Memory, Access::Sealed, chrono_tz::UTC).unwrap();
        let kinds = [(false, Some(5)), (false, Some(9)), (false, None), (true, Some(5)), (true, Some(9)), (true, None)];
        let pairs = kinds.iter().flat_map(|one| kinds.iter().map(move |other| (one, other)));
        let mut expected = Vec::new();
        for (key, (one, other)) in (0..).zip(pairs) {
            let both = [copy(1, one.0, one.1), copy(2, other.0, other.1)].map(|copy| Response { key, ..copy });
            expected.push(merge(&both[0], &both[1]).input_tokens.unwrap_or(-1));
            store.append("raw.responses", &both).unwrap();
        }
        let sql = format!(
            "with shared_paths as (select null::varchar as logged, 'shop' as project, true as is_named)
             select coalesce(first(input_tokens order by weight desc, born_at), -1) from ({}) group by key order by key",
            queries::text("team/tables/model_calls.sql")
        );
        assert_eq!(store.column::<i64>(&sql, &[]).unwrap(), expected);
    }
}
