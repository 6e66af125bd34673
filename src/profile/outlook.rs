//! Prices the next call of a conversation, and a compaction before it.

use super::calls::{MINUTE, SECOND};
use super::lever::Lifetime;
use super::ongoing::Standing;
use super::price::Tariff;
use super::{Micros, Usage};

/// Advice that saves less is not given.
const WORTH_TELLING_USD: f64 = 1.0;

/// On the public teams, a context above 120,000 tokens usually lasted about so many more calls.
const CALLS_AHEAD: i64 = 40;

/// A cache without a stated lifetime was gone after most breaks of this length.
const UNSTATED_LIFETIME: Micros = 30 * MINUTE;

/// Other sessions may keep the client's prefix warm through a break. Until a break has shown that they do, it counts
/// for no more of the context than this, which keeps the price within a tenth if it is gone.
const MOST_SHARED_PCT: i64 = 9;

/// What the client says of its cache.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CacheReading {
    pub(crate) expires_at: Option<Micros>,
    pub(crate) lifetime: Option<Lifetime>,
    pub(crate) is_gone: bool,
}

/// What a compaction leaves beyond the start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Renewal {
    pub(crate) summary_tokens: i64,
    /// What the agent reads again afterwards.
    pub(crate) reread_tokens: i64,
}

/// What it costs to carry a context into the next call. Whatever that call adds or writes comes on top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Outlook {
    pub(crate) warm_usd: f64,
    pub(crate) cold_usd: f64,
    /// `None` without a cache, and where the provider states no lifetime.
    pub(crate) expires_at: Option<Micros>,
    pub(crate) is_cold: bool,
    /// `None` unless compacting now is worth telling.
    pub(crate) compact_pays_after_calls: Option<i64>,
}

impl Outlook {
    pub(crate) fn of(standing: &Standing, tariff: &Tariff, cache: CacheReading, renewal: Renewal, now: Micros) -> Self {
        let (tokens, states_lifetime) = (standing.usage.context(), tariff.prices_both_lifetimes());
        let lifetime = cache.lifetime.unwrap_or(standing.lifetime());
        let usage = |tokens: i64, read: i64| {
            let cache_read = if standing.uses_cache() { read } else { 0 };
            let (unread, plain) = (tokens - cache_read, Usage { cache_read, ..Usage::default() });
            match lifetime {
                _ if !(standing.writes_to_cache || standing.uses_cache() && states_lifetime) => {
                    Usage { input: unread, ..plain }
                }
                Lifetime::Hour => Usage { cache_write_1h: unread, ..plain },
                Lifetime::FiveMinutes => Usage { cache_write_5m: unread, ..plain },
            }
        };
        let usd = |tokens, read| tariff.usd(&usage(tokens, read));

        let stated = standing.at.saturating_add(lifetime.seconds() as i64 * SECOND);
        let expires_at = cache.expires_at.or((states_lifetime && standing.uses_cache()).then_some(stated));
        let has_expired = now > expires_at.unwrap_or(standing.at.saturating_add(UNSTATED_LIFETIME));
        // A cache with lifetimes holds only what was written to it. Any other also holds the plain input.
        let cached = if states_lifetime { tokens - standing.usage.input } else { tokens };

        let lasting = match standing.lasting_tokens {
            0 => standing.shared_tokens.min(tokens / 100 * MOST_SHARED_PCT),
            seen => seen.min(tokens),
        };

        // The call that writes the summary carries the context as the next call would have, so that part cancels out.
        let Standing { start_tokens, .. } = *standing;
        let left = start_tokens.saturating_add(renewal.summary_tokens + renewal.reread_tokens);
        let summary = Usage { output: renewal.summary_tokens, ..usage(tokens, tokens) };
        let outlay = tariff.usd(&summary) - usd(tokens, tokens) + usd(left, start_tokens);
        let saved_per_call = usd(tokens, tokens) - usd(left, left);
        let is_worth_it = (CALLS_AHEAD - 1) as f64 * saved_per_call - outlay >= WORTH_TELLING_USD;
        Self {
            warm_usd: usd(tokens, cached),
            cold_usd: usd(tokens, lasting),
            expires_at,
            is_cold: standing.uses_cache() && (cache.is_gone || has_expired),
            compact_pays_after_calls: is_worth_it.then(|| 1 + (outlay / saved_per_call).ceil() as i64),
        }
    }

    pub(crate) fn next_call_usd(&self) -> f64 {
        if self.is_cold { self.cold_usd } else { self.warm_usd }
    }

    /// Whether a break or a compaction changes the bill by enough to tell a person.
    pub(crate) fn has_advice(&self) -> bool {
        self.compact_pays_after_calls.is_some() || self.cold_usd - self.warm_usd >= WORTH_TELLING_USD
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::ModelCall;
    use crate::profile::context::tests::call;
    use crate::profile::lever::Role;
    use crate::profile::ongoing::Ongoing;
    use crate::profile::price::Rates;
    use crate::profile::purpose::Purpose;
    use crate::profile::replay::{Call, Compaction, Replay, Step, Terms};

    const RATES: Rates =
        Rates { input: 5.0, output: 25.0, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10.0 };
    const RENEWAL: Renewal = Renewal { summary_tokens: 11_000, reread_tokens: 10_000 };

    fn outlook(calls: impl IntoIterator<Item = ModelCall>, rates: Rates, now_s: i64) -> Outlook {
        let mut ongoing = Ongoing::default();
        calls.into_iter().for_each(|call| ongoing.follow(call));
        let tariff = Tariff { tiers: vec![(0, rates)], factor: 1.0 };
        Outlook::of(&ongoing.standing().unwrap(), &tariff, CacheReading::default(), RENEWAL, now_s * SECOND)
    }

    #[test]
    fn a_context_is_read_until_its_cache_expires_and_then_written() {
        let at = |now_s| outlook([call(0, 0, 20_000), call(10, 20_000, 80_000)], RATES, now_s);
        assert_eq!((at(310).next_call_usd(), at(310).expires_at), (0.05, Some(310 * SECOND)));
        assert_eq!((at(311).next_call_usd(), at(311).has_advice()), (0.625, false));
    }

    #[test]
    fn a_shared_prefix_is_counted_on_in_full_only_once_it_has_outlasted_a_break() {
        let cold =
            |prefix, tokens| outlook([call(0, prefix, 5000), call(1, 0, 0), call(9, tokens, 0)], RATES, 0).cold_usd;
        assert_eq!(cold(8000, 100_000), (8000.0 * 0.5 + 92_000.0 * 6.25) / 1e6);
        assert_eq!(cold(20_000, 100_000), (9000.0 * 0.5 + 91_000.0 * 6.25) / 1e6);
        assert_eq!(cold(90_000, 100_000), 0.625);
        let after_a_break = outlook([call(0, 0, 50_000), call(900, 20_000, 80_000)], RATES, 900);
        assert_eq!(after_a_break.cold_usd, (20_000.0 * 0.5 + 80_000.0 * 6.25) / 1e6);
    }

    #[test]
    fn a_cache_without_lifetimes_has_no_expiry_and_no_cache_is_never_cold() {
        let rates = Rates { cache_write_5m: 5.0, cache_write_1h: 5.0, ..RATES };
        let sent =
            |input, cache_read| ModelCall { usage: Usage { input, cache_read, ..Usage::default() }, ..call(0, 0, 0) };
        let summed_up = |it: Outlook| (it.next_call_usd(), it.expires_at, it.is_cold);
        assert_eq!(summed_up(outlook([sent(50_000, 50_000)], rates, 900)), (0.05, None, false));
        assert_eq!(summed_up(outlook([sent(50_000, 50_000)], rates, 3600)), (0.5, None, true));
        assert_eq!(summed_up(outlook([sent(100_000, 0)], RATES, 3600)), (0.5, None, false));
    }

    #[test]
    fn compacting_pays_from_the_call_at_which_the_replay_says_so() {
        let (start_tokens, tariff) = (20_000, Tariff { tiers: vec![(0, RATES)], factor: 1.0 });
        for tokens in [120_000, 143_000, 400_000] {
            let pays_after = outlook([call(0, 0, start_tokens), call(1, tokens, 0)], RATES, 2).compact_pays_after_calls;
            let lifetime = Lifetime::FiveMinutes;
            let step = Step {
                start_tokens,
                kept_tokens: tokens,
                prompt_tokens: 0,
                miss: None,
                reset: None,
                gap_s: 1.0,
                lifetime,
            };
            // The first call writes one token, by which the replay knows that this conversation pays for writes.
            let ahead = Vec::from_iter((0..CALLS_AHEAD as usize).map(|at| Call {
                previous: at.checked_sub(1),
                at: at as i64 * SECOND,
                duration_s: 0.0,
                role: Role::Lead,
                purpose: Purpose::Other,
                usage: Usage { cache_read: tokens, cache_write_5m: i64::from(at == 0), ..Usage::default() },
                step: Some(step),
                lasting_tokens: 0,
            }));
            let Renewal { summary_tokens, reread_tokens } = RENEWAL;
            let (at_tokens, lifts_a_setting, usual_growth, seconds) = (tokens - 1, false, 0, 0.0);
            let now = Compaction { at_tokens, lifts_a_setting, summary_tokens, reread_tokens, usual_growth, seconds };
            let usd = |compaction, calls: usize| -> f64 {
                let terms = |_| Terms { tariff: Some(&tariff), trimmed_tokens: 0 };
                Replay { compaction, ..Replay::default() }.run(&ahead[..calls], terms).map(|it| it.usd).sum()
            };
            let replayed = (1..ahead.len()).find(|&calls| usd(Some(now), calls) <= usd(None, calls));
            assert_eq!(pays_after, Some(replayed.unwrap() as i64), "{tokens}");
        }
    }
}
