//! Prices one call. The view `raw.priced_responses` does the same for stored calls, and a test holds the two equal.

use super::Usage;

/// What a million tokens of each kind cost one call, in US dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rates {
    pub(crate) input: f64,
    pub(crate) output: f64,
    pub(crate) cache_read: f64,
    pub(crate) cache_write_5m: f64,
    pub(crate) cache_write_1h: f64,
}

/// One model's rates on one day, by the size of the context.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tariff {
    /// Each applies to a context above its size. The first has the size 0, and the sizes rise.
    pub(crate) tiers: Vec<(i64, Rates)>,
    /// What the call's region or tier of service makes of the rates.
    pub(crate) factor: f64,
}

impl Tariff {
    /// What a call's tokens cost at API rates.
    pub(crate) fn usd(&self, usage: &Usage) -> f64 {
        let context = usage.context();
        let Some((_, rates)) = self.tiers.iter().rfind(|(above, _)| *above == 0 || *above < context) else {
            return 0.0;
        };
        let priced = [
            (usage.input, rates.input),
            (usage.output, rates.output),
            (usage.cache_read, rates.cache_read),
            (usage.cache_write_5m, rates.cache_write_5m),
            (usage.cache_write_1h, rates.cache_write_1h),
        ];
        priced.into_iter().map(|(tokens, rate)| tokens as f64 * rate).sum::<f64>() * self.factor / 1e6
    }

    /// Only a provider that sells two lifetimes says how long its cache lives.
    pub(crate) fn prices_both_lifetimes(&self) -> bool {
        self.tiers.first().is_some_and(|(_, rates)| rates.cache_write_1h > rates.cache_write_5m)
    }
}
