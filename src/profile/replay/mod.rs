//! Replays calls under other settings.
//!
//! It does not find out again what a call kept or why it missed the cache: it takes the steps of [`super::context`],
//! which the ledger also prices. So a call that no setting touches has the tokens, and the price, that it really had.

mod cache;
#[cfg(test)]
mod tests;

pub(crate) use self::cache::HitRates;
use super::calls::SECOND;
use super::lever::{Lifetime, Role};
use super::price::Tariff;
use super::purpose::Purpose;
use super::{Micros, Usage};

/// About so much does a model write to poll, or to tick off a to-do item.
const ERRAND_OUTPUT_TOKENS: i64 = 100;

/// A longer gap after a wait is a break, and no wait.
pub(crate) const LONGEST_POLL_S: f64 = 600.0;

/// Why a call did not read all that it kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Miss {
    /// The cache only lacked the last few tokens.
    Granularity,
    /// The gap outlasted the cache, and nothing else had changed.
    Idle,
    /// The log gives no reason.
    Unexplained,
    /// Something happened that no lifetime would have survived.
    Caused,
}

impl Miss {
    /// From the name of a [`super::context::Rebuild`].
    pub(crate) fn named(reason: &str) -> Self {
        match reason {
            "granularity" => Self::Granularity,
            "idle" => Self::Idle,
            "unknown" => Self::Unexplained,
            _ => Self::Caused,
        }
    }
}

/// Why a real context fell back to its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reset {
    /// The client compacted it because of its size.
    Automatic,
    /// A person asked for it, or the log does not tell.
    Other,
}

/// What really became of the context at one call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) start_tokens: i64,
    /// It is 0 for a conversation's first call.
    pub(crate) kept_tokens: i64,
    /// The part of what entered that was a prompt.
    pub(crate) prompt_tokens: i64,
    pub(crate) miss: Option<Miss>,
    pub(crate) reset: Option<Reset>,
    pub(crate) gap_s: f64,
    pub(crate) lifetime: Lifetime,
}

/// One real call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    /// The place of the call that it follows, if that is among the earlier ones.
    pub(crate) previous: Option<usize>,
    pub(crate) at: Micros,
    pub(crate) duration_s: f64,
    pub(crate) role: Role,
    pub(crate) purpose: Purpose,
    pub(crate) usage: Usage,
    /// `None` for a total, and for a call whose input is not known.
    pub(crate) step: Option<Step>,
    /// What this person's calls still read from the cache after it has expired.
    pub(crate) lasting_tokens: i64,
}

/// What the settings make of one call, apart from the calls before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms<'a> {
    /// `None` for a model without a price.
    pub(crate) tariff: Option<&'a Tariff>,
    /// The tokens that leave its conversation's start. Below 0, they join it.
    pub(crate) trimmed_tokens: i64,
}

/// When a context is compacted, and what that takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Compaction {
    pub(crate) at_tokens: i64,
    /// True when a setting made the real calls compact earlier than the model's window would have.
    pub(crate) lifts_a_setting: bool,
    pub(crate) summary_tokens: i64,
    /// What the agent reads again afterwards.
    pub(crate) reread_tokens: i64,
    /// What a call usually adds. The log does not show that for the call after a real compaction.
    pub(crate) usual_growth: i64,
    pub(crate) seconds: f64,
}

/// The settings of one replay. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Replay {
    pub(crate) lead_cache: Option<Lifetime>,
    pub(crate) subagent_cache: Option<Lifetime>,
    pub(crate) compaction: Option<Compaction>,
    /// Each wait lasts this long, and the polls in between go.
    pub(crate) longest_wait_s: Option<f64>,
    /// Each wait is cut into polls of this length. This takes back `longest_wait_s`.
    pub(crate) poll_s: Option<f64>,
    pub(crate) drops_plans: bool,
    /// So many calls that only keep a to-do list join each call. This takes back `drops_plans`.
    pub(crate) added_plans: f64,
    pub(crate) hit_rates: HitRates,
}

/// What some calls come to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) usd: f64,
    /// The time that they take beyond the real calls'.
    pub(crate) added_s: f64,
    pub(crate) added_compactions: i64,
    pub(crate) dropped_calls: i64,
}

impl std::iter::Sum for Outcome {
    fn sum<I: Iterator<Item = Self>>(outcomes: I) -> Self {
        outcomes.fold(Self::default(), |sum, one| Self {
            usd: sum.usd + one.usd,
            added_s: sum.added_s + one.added_s,
            added_compactions: sum.added_compactions + one.added_compactions,
            dropped_calls: sum.dropped_calls + one.dropped_calls,
        })
    }
}

/// Where a replayed conversation stands after a call.
#[derive(Clone, Copy, Debug)]
struct Position {
    trimmed_tokens: i64,
    real_tokens: i64,
    /// The context of the latest call that was sent, and when that was.
    tokens: i64,
    sent_at: Micros,
    writes_to_cache: bool,
    /// What the calls that were dropped since then leave to the next one.
    dropped: Option<Dropped>,
    /// What the agent really read again after a compaction that the replay does without.
    needless_tokens: i64,
    waits: Option<Waits>,
}

#[derive(Clone, Copy, Debug)]
struct Dropped {
    unsent_tokens: i64,
    has_lost_cache: bool,
}

/// Calls in a row that only wait.
#[derive(Clone, Copy, Debug)]
struct Waits {
    began_at: Micros,
    /// How many were sent after the first.
    sent_again: i64,
}

impl Position {
    /// For a call whose predecessor is not replayed, such as the first one in a window.
    fn before(call: &Call, step: &Step, trimmed_tokens: i64) -> Self {
        let trimmed_tokens = trimmed_tokens.min(step.start_tokens);
        Self {
            trimmed_tokens,
            real_tokens: step.kept_tokens,
            tokens: if step.kept_tokens == 0 { 0 } else { step.kept_tokens - trimmed_tokens },
            sent_at: call.at.saturating_sub((step.gap_s * SECOND as f64) as Micros),
            writes_to_cache: false,
            dropped: None,
            needless_tokens: 0,
            waits: None,
        }
    }
}

/// `amount * part / whole`, which is `part` itself where `amount` is `whole`.
fn in_proportion(amount: i64, part: i64, whole: i64) -> i64 {
    if whole <= 0 { 0 } else { (i128::from(amount) * i128::from(part) / i128::from(whole)) as i64 }
}

impl Replay {
    /// What each call comes to, with the calls that the settings add before it. `terms` is given a call's place.
    pub(crate) fn run<'a>(self, calls: &[Call], terms: impl Fn(usize) -> Terms<'a>) -> impl Iterator<Item = Outcome> {
        let mut positions: Vec<Option<Position>> = Vec::with_capacity(calls.len());
        calls.iter().enumerate().map(move |(at, call)| {
            let Terms { tariff, trimmed_tokens } = terms(at);
            let mut position = call.previous.and_then(|previous| positions[previous]);
            let outcome = match &call.step {
                Some(step) => {
                    let position = position.get_or_insert_with(|| Position::before(call, step, trimmed_tokens));
                    self.follow(call, step, tariff, position)
                }
                None => Outcome { usd: tariff.map_or(0.0, |tariff| tariff.usd(&call.usage)), ..Outcome::default() },
            };
            positions.push(position);
            outcome
        })
    }

    fn follow(&self, call: &Call, step: &Step, tariff: Option<&Tariff>, position: &mut Position) -> Outcome {
        let usd = |usage: &Usage| tariff.map_or(0.0, |tariff| tariff.usd(usage));
        let (from, real_tokens) = (*position, call.usage.context());
        let start = (step.start_tokens - from.trimmed_tokens).max(0);
        let mut outcome = Outcome::default();

        let needless = self.compaction.filter(|compaction| {
            step.reset == Some(Reset::Automatic)
                && from.real_tokens > step.kept_tokens
                && (compaction.lifts_a_setting || compaction.at_tokens < from.real_tokens)
        });
        let (kept, mut entered) = match needless {
            _ if step.kept_tokens == 0 => (0, start),
            Some(compaction) => {
                let summary =
                    Usage { cache_read: from.real_tokens, output: compaction.summary_tokens, ..Usage::default() };
                outcome =
                    Outcome { usd: -usd(&summary), added_s: -compaction.seconds, added_compactions: -1, ..outcome };
                position.needless_tokens += compaction.reread_tokens;
                (from.tokens, compaction.usual_growth)
            }
            None if step.reset.is_some() => {
                position.needless_tokens = 0;
                (start, real_tokens - step.kept_tokens)
            }
            None => {
                // The output and the results of a dropped call enter with the call after it.
                let entered = if from.dropped.is_some() { step.prompt_tokens } else { real_tokens - step.kept_tokens };
                let not_read_again = entered.min(from.needless_tokens);
                position.needless_tokens -= not_read_again;
                let unsent = from.dropped.map_or(0, |dropped| dropped.unsent_tokens);
                (Self::surviving(&from, step, start), entered - not_read_again + unsent)
            }
        };
        position.real_tokens = real_tokens;
        position.writes_to_cache |= call.usage.cache_write() > 0;

        let is_needless_poll = self.is_needless_poll(call, position);
        let is_dropped = is_needless_poll || self.drops_plans && call.purpose == Purpose::Plan;
        if is_dropped && step.kept_tokens > 0 && step.reset.is_none() {
            let has_lost_cache = step.miss == Some(Miss::Caused) || from.dropped.is_some_and(|it| it.has_lost_cache);
            (position.tokens, position.dropped) = (kept, Some(Dropped { unsent_tokens: entered, has_lost_cache }));
            let added_s = if is_needless_poll { 0.0 } else { -call.duration_s };
            return Outcome { added_s, dropped_calls: 1, ..outcome };
        }

        let mut gap_s = call.at.saturating_sub(from.sent_at) as f64 / SECOND as f64;
        let mut added_calls = self.added_plans;
        // A wait that is shorter than a poll counts as a part of one, so waits that are as before come to nothing.
        if let Some(poll_s) = self.poll_s.filter(|_| from.waits.is_some()) {
            (added_calls, gap_s) = (added_calls + gap_s.min(LONGEST_POLL_S) / poll_s - 1.0, gap_s.min(poll_s));
        }
        if added_calls != 0.0 {
            let errand = Usage { cache_read: kept, output: ERRAND_OUTPUT_TOKENS, ..Usage::default() };
            outcome.usd += added_calls * usd(&errand);
        }

        let states_lifetime = tariff.is_some_and(Tariff::prices_both_lifetimes);
        let lifetime = if call.role == Role::Lead { self.lead_cache } else { self.subagent_cache };
        let cache = cache::Lookup {
            call,
            step,
            start,
            kept,
            gap_s,
            lifetime: lifetime.filter(|_| states_lifetime),
            states_lifetime,
            writes: position.writes_to_cache,
            dropped: from.dropped,
            is_never_compacted: needless.is_some(),
        };
        let mut read = cache.read_tokens(&self.hit_rates);

        let mut tokens = kept + entered;
        if let Some(compaction) = self.compaction.filter(|compaction| tokens > compaction.at_tokens) {
            let renewed = compaction.summary_tokens + compaction.reread_tokens;
            if kept > start + renewed {
                outcome.usd += usd(&Usage { output: compaction.summary_tokens, ..cache.usage(kept, read) });
                outcome.added_s += compaction.seconds;
                outcome.added_compactions += 1;
                entered += renewed;
                (tokens, read) = (start + entered, if position.writes_to_cache || read > 0 { start } else { 0 });
            }
        }
        (position.tokens, position.sent_at, position.dropped) = (tokens, call.at, None);
        outcome.usd += usd(&cache.usage(tokens, read));
        outcome
    }

    /// What is left of the replayed context. Where the real one shrank, all beyond the start shrinks alike.
    fn surviving(from: &Position, step: &Step, start: i64) -> i64 {
        if step.kept_tokens >= from.real_tokens {
            return from.tokens;
        }
        let (left, before) = (step.kept_tokens - step.start_tokens, from.real_tokens - step.start_tokens);
        start + in_proportion((from.tokens - start).max(0), left, before)
    }

    /// Of waits in a row, the first stays, and one more each time that the longest wait is over.
    fn is_needless_poll(&self, call: &Call, position: &mut Position) -> bool {
        let (Purpose::Wait, Some(waits)) = (call.purpose, &mut position.waits) else {
            position.waits = (call.purpose == Purpose::Wait).then_some(Waits { began_at: call.at, sent_again: 0 });
            return false;
        };
        let waited_s = call.at.saturating_sub(waits.began_at) as f64 / SECOND as f64;
        let is_needless =
            self.longest_wait_s.is_some_and(|longest_s| waited_s < longest_s * (waits.sent_again + 1) as f64);
        waits.sent_again += i64::from(!is_needless);
        is_needless
    }
}
