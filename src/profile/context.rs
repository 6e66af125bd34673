//! Follows one conversation's context: what each call kept, what entered and from what, and what was rebuilt and why.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Micros, ModelCall};

/// A context that falls below this share of the one before was compacted, whether or not the log says so.
const COMPACTED_BELOW_PCT: i128 = 70;

/// A cache holds a context in blocks and up to a marked point, so it may lack this much of the end and still be whole.
const GRANULARITY_TOKENS: i64 = 5000;

const SHORT_LIFETIME_S: i64 = 300;
const LONG_LIFETIME_S: i64 = 3600;

/// Tokens beyond the start, by what brought them in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct ByCause {
    pub(crate) prompt: f64,
    pub(crate) tool_result: f64,
    pub(crate) own_output: f64,
    pub(crate) summary: f64,
    /// Growth of which no size was logged.
    pub(crate) unsplit: f64,
}

impl ByCause {
    fn times(self, factor: f64) -> Self {
        Self::default().plus(self, factor)
    }

    fn plus(self, other: Self, factor: f64) -> Self {
        Self {
            prompt: self.prompt + other.prompt * factor,
            tool_result: self.tool_result + other.tool_result * factor,
            own_output: self.own_output + other.own_output * factor,
            summary: self.summary + other.summary * factor,
            unsplit: self.unsplit + other.unsplit * factor,
        }
    }
}

/// Why kept tokens were sent again instead of being read from the cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rebuild<'a> {
    /// No call so far has used a cache.
    NoCache,
    ModelSwitch,
    /// The cache was read, and only lacked the last few tokens.
    Granularity,
    /// The gap outlasted the cache.
    Idle,
    ClientUpgrade,
    /// The conversation goes on in another session.
    Resume,
    /// What the log shows to have happened since the previous call, or the reason that the provider gave.
    Logged(&'a str),
    /// What a compaction keeps was put together anew.
    Compaction,
    /// The client has taken something out of the earlier messages.
    Trimmed,
    Unknown,
}

impl<'a> Rebuild<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::NoCache => "no-cache",
            Self::ModelSwitch => "model-switch",
            Self::Granularity => "granularity",
            Self::Idle => "idle",
            Self::ClientUpgrade => "client-upgrade",
            Self::Resume => "resume",
            Self::Compaction => "compaction",
            Self::Trimmed => "trimmed",
            Self::Logged(reason) => reason,
            Self::Unknown => "unknown",
        }
    }
}

/// What became of the context at one call. The start, `carried` and `entered` add up to its context.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step<'a> {
    /// Counts the conversation's calls from 1, with those that a fork has copied.
    pub(crate) number: i64,
    /// The smallest context so far, which is what every call has to send.
    pub(crate) start_tokens: i64,
    /// The tokens that the previous call had too, the start included.
    pub(crate) kept_tokens: i64,
    /// The kept tokens that were not read from the cache.
    pub(crate) rebuilt_tokens: i64,
    pub(crate) rebuild: Option<Rebuild<'a>>,
    pub(crate) is_compacted: bool,
    /// The time since the previous call.
    pub(crate) gap_s: Option<f64>,
    /// How long the cache that this call found was meant to live.
    pub(crate) lifetime_s: i64,
    /// The share of what the previous call held beyond the start that is still there.
    pub(crate) surviving: f64,
    pub(crate) carried: ByCause,
    pub(crate) entered: ByCause,
}

/// What a step needs to know of the call before it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
struct Previous {
    at: Micros,
    session: u64,
    model_hash: Option<u64>,
    version_hash: Option<u64>,
    context_tokens: i64,
    output_bytes: Option<i64>,
}

/// A conversation after some calls. It is small and holds no text, so it can be saved, or copied for a fork.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Context {
    steps: i64,
    previous: Option<Previous>,
    start_tokens: i64,
    held: ByCause,
    has_used_cache: bool,
    lives_an_hour: bool,
}

impl Context {
    /// Takes in the next call, which read `result_bytes` of tool results. A call whose input is not known is no step.
    pub(crate) fn follow<'a>(&mut self, call: &'a ModelCall, result_bytes: i64) -> Option<Step<'a>> {
        let (usage, context_tokens) = (call.usage, call.usage.context());
        if context_tokens <= 0 {
            return None;
        }
        let hash = |text: &Option<Arc<str>>| text.as_ref().map(|text| xxh3_64(text.as_bytes()));
        let this = Previous {
            at: call.at,
            session: call.place.session,
            model_hash: hash(&call.model),
            version_hash: hash(&call.client_version),
            context_tokens,
            output_bytes: call.output_bytes,
        };
        self.has_used_cache |= usage.cache_read > 0 || usage.cache_write() > 0;
        self.steps += 1;
        let mut step = Step {
            number: self.steps,
            start_tokens: context_tokens,
            kept_tokens: 0,
            rebuilt_tokens: 0,
            rebuild: None,
            is_compacted: false,
            gap_s: None,
            lifetime_s: self.lifetime_s(),
            surviving: 0.0,
            carried: ByCause::default(),
            entered: ByCause::default(),
        };
        if let Some(previous) = self.previous {
            let before = previous.context_tokens;
            let has_fallen = 100 * i128::from(context_tokens) < COMPACTED_BELOW_PCT * i128::from(before);
            step.is_compacted = call.follows_compaction || has_fallen;
            step.start_tokens = self.start_tokens.min(context_tokens);
            step.kept_tokens = if step.is_compacted { step.start_tokens } else { before.min(context_tokens) };
            if step.kept_tokens > step.start_tokens {
                step.surviving = (step.kept_tokens - step.start_tokens) as f64 / (before - step.start_tokens) as f64;
            }
            step.carried = self.held.times(step.surviving);

            let shares = if step.is_compacted {
                ByCause { summary: 1.0, ..ByCause::default() }
            } else {
                shares_of_growth(previous.output_bytes, call.prompt_bytes.unwrap_or(0), result_bytes)
            };
            step.entered = shares.times((context_tokens - step.kept_tokens) as f64);

            step.gap_s = Some(call.at.saturating_sub(previous.at) as f64 / 1e6);
            step.rebuilt_tokens = step.kept_tokens.saturating_sub(usage.cache_read).max(0);
            step.rebuild = (step.rebuilt_tokens > 0).then(|| self.why_rebuilt(call, &step, &this, &previous));
        }
        if usage.cache_write() > 0 {
            self.lives_an_hour = usage.cache_write_1h > 0;
        }
        (self.previous, self.start_tokens) = (Some(this), step.start_tokens);
        self.held = step.carried.plus(step.entered, 1.0);
        Some(step)
    }

    /// How long the cache that the next call finds is meant to live.
    pub(super) fn lifetime_s(&self) -> i64 {
        if self.lives_an_hour { LONG_LIFETIME_S } else { SHORT_LIFETIME_S }
    }

    pub(super) fn has_used_cache(&self) -> bool {
        self.has_used_cache
    }

    /// The first reason that holds. What a person did says more than the provider's word for its effect.
    fn why_rebuilt<'a>(&self, call: &'a ModelCall, step: &Step, this: &Previous, previous: &Previous) -> Rebuild<'a> {
        let is_idle = step.gap_s.is_some_and(|gap_s| gap_s > step.lifetime_s as f64);
        // Other sessions keep the start warm, so after a break only a read beyond it shows that the cache has lasted.
        let has_lasted = call.usage.cache_read > if is_idle { step.start_tokens } else { step.rebuilt_tokens };
        let is_upgraded = this.version_hash.zip(previous.version_hash).is_some_and(|(now, before)| now != before);
        match call.disturbance.as_deref().or(call.miss_reason.as_deref()) {
            _ if !self.has_used_cache => Rebuild::NoCache,
            _ if this.model_hash != previous.model_hash => Rebuild::ModelSwitch,
            _ if has_lasted && step.rebuilt_tokens <= GRANULARITY_TOKENS => Rebuild::Granularity,
            _ if is_idle => Rebuild::Idle,
            _ if is_upgraded => Rebuild::ClientUpgrade,
            _ if this.session != previous.session => Rebuild::Resume,
            _ if step.is_compacted && call.miss_reason.is_none() => Rebuild::Compaction,
            Some(reason) => Rebuild::Logged(reason),
            None if this.context_tokens < previous.context_tokens => Rebuild::Trimmed,
            None => Rebuild::Unknown,
        }
    }
}

/// Shares the growth by size. If nothing that entered has a size, it can only have been the model's own output.
fn shares_of_growth(output_bytes: Option<i64>, prompt_bytes: i64, result_bytes: i64) -> ByCause {
    let [own_output, prompt, tool_result] =
        [output_bytes.unwrap_or(0), prompt_bytes, result_bytes].map(|bytes| bytes.max(0) as f64);
    match own_output + prompt + tool_result {
        0.0 if output_bytes.is_none() => ByCause { unsplit: 1.0, ..ByCause::default() },
        0.0 => ByCause { own_output: 1.0, ..ByCause::default() },
        all => ByCause {
            own_output: own_output / all,
            prompt: prompt / all,
            tool_result: tool_result / all,
            ..ByCause::default()
        },
    }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::profile::{Place, Usage};

    /// A call at this second that wrote 100 bytes.
    pub(in crate::profile) fn call(second: i64, cache_read: i64, cache_write_5m: i64) -> ModelCall {
        let usage = Usage { cache_read, cache_write_5m, ..Usage::default() };
        ModelCall { key: second as u64, at: second * 1_000_000, usage, output_bytes: Some(100), ..ModelCall::default() }
    }

    #[test]
    fn growth_is_shared_by_size_and_a_fall_shrinks_all_but_the_start() {
        let mut context = Context::default();
        let calls = [call(0, 0, 1000), ModelCall { prompt_bytes: Some(100), ..call(1, 1000, 400) }, call(2, 1300, 0)];
        assert_eq!(context.follow(&calls[0], 0).map(|step| (step.start_tokens, step.kept_tokens)), Some((1000, 0)));
        let grown = ByCause { prompt: 100.0, own_output: 100.0, tool_result: 200.0, ..ByCause::default() };
        assert_eq!(context.follow(&calls[1], 200).unwrap().entered, grown);
        let fallen = context.follow(&calls[2], 500).unwrap();
        assert_eq!((fallen.carried, fallen.entered), (grown.times(0.75), ByCause::default()));
        assert!(!fallen.is_compacted && fallen.rebuild.is_none());
    }

    #[test]
    fn a_compaction_keeps_only_the_start() {
        for last in [call(2, 1000, 500), ModelCall { follows_compaction: true, ..call(2, 1000, 3500) }] {
            let mut context = Context::default();
            context.follow(&call(0, 0, 1000), 0);
            context.follow(&call(1, 1000, 4000), 900);
            let step = context.follow(&last, 900).unwrap();
            assert_eq!((step.is_compacted, step.kept_tokens, step.carried), (true, 1000, ByCause::default()));
            assert_eq!(step.entered, ByCause { summary: last.usage.cache_write() as f64, ..ByCause::default() });
        }
    }

    #[test]
    fn a_rebuild_gets_the_first_reason_that_holds() {
        let uncached = |second| ModelCall { usage: Usage { input: 1000, ..Usage::default() }, ..call(second, 0, 0) };
        let for_an_hour = ModelCall { usage: Usage { cache_write_1h: 1000, ..Usage::default() }, ..call(0, 0, 0) };
        let logged = |second| ModelCall { miss_reason: Some("tools_changed".into()), ..call(second, 0, 1000) };
        let of_version = |version: &str, call| ModelCall { client_version: Some(version.into()), ..call };
        for (first, second, reason) in [
            (uncached(0), uncached(900), "no-cache"),
            (call(0, 0, 1000), ModelCall { model: Some("other".into()), ..logged(900) }, "model-switch"),
            (call(0, 0, 1000), logged(301), "idle"),
            (call(0, 0, 1000), logged(300), "tools_changed"),
            (call(0, 0, 1000), ModelCall { disturbance: Some("tool-search".into()), ..logged(9) }, "tool-search"),
            (call(0, 0, 1000), ModelCall { disturbance: Some("resume".into()), ..logged(301) }, "idle"),
            (of_version("1", call(0, 0, 1000)), of_version("2", logged(9)), "client-upgrade"),
            (call(0, 0, 1000), ModelCall { place: Place { session: 2, ..Place::default() }, ..logged(9) }, "resume"),
            (call(0, 0, 1000), ModelCall { follows_compaction: true, ..call(9, 0, 1000) }, "compaction"),
            (call(0, 0, 1100), call(9, 0, 1000), "trimmed"),
            (call(0, 0, 9000), ModelCall { miss_reason: logged(9).miss_reason, ..call(9, 8000, 1000) }, "granularity"),
            (call(0, 0, 9000), call(301, 8000, 1000), "idle"),
            (for_an_hour.clone(), call(3600, 0, 1000), "unknown"),
            (for_an_hour, call(3601, 0, 1000), "idle"),
        ] {
            let mut context = Context::default();
            context.follow(&first, 0);
            let step = context.follow(&second, 0).unwrap();
            assert_eq!((step.rebuilt_tokens, step.rebuild.map(Rebuild::name)), (1000, Some(reason)));
        }
    }

    proptest! {
        #[test]
        fn every_token_has_one_cause_and_a_saved_context_goes_on_alike(
            sizes in prop::collection::vec((0..9000i64, 0..3000i64, 0..500i64, 0..500i64), 1..40),
        ) {
            let mut context = Context::default();
            for (second, (read, written, prompt_bytes, result_bytes)) in (0..).zip(sizes) {
                let call = ModelCall { prompt_bytes: Some(prompt_bytes), ..call(200 * second, read, written) };
                let mut saved: Context = serde_json::from_str(&serde_json::to_string(&context).unwrap()).unwrap();
                let step = context.follow(&call, result_bytes);
                prop_assert_eq!(saved.follow(&call, result_bytes), step);
                if let Some(Step { start_tokens, carried, entered, .. }) = step {
                    let ByCause { prompt, tool_result, own_output, summary, unsplit } = carried.plus(entered, 1.0);
                    let all = start_tokens as f64 + prompt + tool_result + own_output + summary + unsplit;
                    prop_assert!((all - (read + written) as f64).abs() < 1e-6);
                }
            }
        }
    }
}
