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

/// What a call's tokens cost at API rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Price {
    pub(crate) input_usd: f64,
    pub(crate) output_usd: f64,
}

impl Rates {
    /// `factor` is what the call's region or tier of service makes of the rates.
    pub(crate) fn price(&self, usage: &Usage, factor: f64) -> Price {
        let usd = |tokens: i64, rate: f64| tokens as f64 * rate * factor / 1e6;
        Price {
            input_usd: usd(usage.input, self.input)
                + usd(usage.cache_read, self.cache_read)
                + usd(usage.cache_write_5m, self.cache_write_5m)
                + usd(usage.cache_write_1h, self.cache_write_1h),
            output_usd: usd(usage.output, self.output),
        }
    }
}
