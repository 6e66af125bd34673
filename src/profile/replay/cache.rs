//! Tells what a replayed call reads from the prompt cache, and what it writes there.

use super::{Call, Dropped, Miss, Step, in_proportion};
use crate::profile::Usage;
use crate::profile::lever::Lifetime;

/// The ends of the ranges of gaps for which a hit rate is kept. The last range has no end.
const GAP_ENDS_S: [f64; 5] = [60.0, 300.0, 600.0, 1800.0, 3600.0];

/// The share of its kept tokens that a call reads, by the gap before it. It serves providers that state no lifetime.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HitRates([Option<f64>; GAP_ENDS_S.len() + 1]);

impl HitRates {
    /// Misses that had a known cause say nothing about gaps.
    pub(crate) fn of<'a>(calls: impl Iterator<Item = &'a Call>) -> Self {
        let mut sums = [(0.0, 0.0); GAP_ENDS_S.len() + 1];
        for (step, usage) in calls.filter_map(|call| Some((call.step?, call.usage))) {
            if step.miss != Some(Miss::Caused) && step.reset.is_none() {
                let (read, kept) = &mut sums[Self::range_of(step.gap_s)];
                *read += usage.cache_read.min(step.kept_tokens) as f64;
                *kept += step.kept_tokens as f64;
            }
        }
        Self(sums.map(|(read, kept)| (kept > 0.0).then(|| read / kept)))
    }

    fn range_of(gap_s: f64) -> usize {
        GAP_ENDS_S.partition_point(|end| *end < gap_s)
    }

    /// Where no such gap was seen, a longer one stands in. If there is none either, the cache lives five minutes.
    fn after(&self, gap_s: f64) -> f64 {
        let is_short = gap_s <= Lifetime::FiveMinutes.seconds();
        let ranges = &self.0[Self::range_of(gap_s)..];
        let seen = if is_short { ranges[0] } else { ranges.iter().find_map(|rate| *rate) };
        seen.unwrap_or(f64::from(is_short))
    }
}

/// One replayed call, as the cache sees it.
pub(super) struct Lookup<'a> {
    pub(super) call: &'a Call,
    pub(super) step: &'a Step,
    pub(super) start: i64,
    pub(super) kept: i64,
    pub(super) gap_s: f64,
    /// The lifetime that a setting gives it.
    pub(super) lifetime: Option<Lifetime>,
    pub(super) states_lifetime: bool,
    /// Whether its conversation pays for writes.
    pub(super) writes: bool,
    pub(super) dropped: Option<Dropped>,
    /// True when the real call came after a compaction that the replay does without.
    pub(super) is_never_compacted: bool,
}

impl Lookup<'_> {
    pub(super) fn read_tokens(&self, hit_rates: &HitRates) -> i64 {
        let (step, as_logged) = (self.step, self.as_logged());
        let expired = self.call.lasting_tokens.min(self.kept);
        let lifetime = self.lifetime.unwrap_or(step.lifetime);
        let is_alive = self.gap_s <= lifetime.seconds();
        let has_other_gap = self.dropped.is_some() || self.is_never_compacted;
        match step.miss {
            _ if step.kept_tokens == 0 => as_logged,
            _ if self.dropped.is_some_and(|dropped| dropped.has_lost_cache) => as_logged.min(expired),
            Some(Miss::Caused) if !self.is_never_compacted => as_logged,
            _ if has_other_gap && !self.states_lifetime => (self.kept as f64 * hit_rates.after(self.gap_s)) as i64,
            _ if self.is_never_compacted && is_alive => self.kept,
            Some(Miss::Idle) if is_alive && step.gap_s > step.lifetime.seconds() => self.kept,
            _ if !is_alive && (has_other_gap || lifetime.seconds() < step.lifetime.seconds()) => as_logged.min(expired),
            _ => as_logged,
        }
    }

    /// What the real call read, carried over to the replayed context.
    fn as_logged(&self) -> i64 {
        let (Step { start_tokens, kept_tokens, miss, .. }, read) = (*self.step, self.call.usage.cache_read);
        match miss {
            _ if kept_tokens == 0 => read,
            None | Some(Miss::Granularity) => (self.kept + read - kept_tokens).max(0),
            _ if read <= start_tokens => read.min(self.start),
            _ => self.start + in_proportion(self.kept - self.start, read - start_tokens, kept_tokens - start_tokens),
        }
    }

    /// The real call with this context. What it does not read is sent as the real call sent its own.
    pub(super) fn usage(&self, tokens: i64, read: i64) -> Usage {
        let (real, cache_read) = (self.call.usage, read.min(tokens));
        let input = if self.writes { real.input.min(tokens - cache_read) } else { tokens - cache_read };
        let written = tokens - cache_read - input;
        let cache_write_1h = match self.lifetime {
            None if real.cache_write() > 0 => in_proportion(written, real.cache_write_1h, real.cache_write()),
            lifetime if lifetime.unwrap_or(self.step.lifetime) == Lifetime::Hour => written,
            _ => 0,
        };
        Usage { input, output: real.output, cache_read, cache_write_5m: written - cache_write_1h, cache_write_1h }
    }
}
