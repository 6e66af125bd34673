//! The four counts of a call.

use serde::{Deserialize, Serialize};

use super::facts::Response;
use crate::ingest::json::{Raw, Reason};
use crate::profile::Usage;

/// Token counts. In the store, `input` excludes both cache counts, and `output` includes reasoning.
///
/// A count that is unknown is 0 here, so that the others can be added up, and NULL in a response.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tokens {
    pub(crate) input: i64,
    pub(crate) output: i64,
    pub(crate) cache_read: i64,
    pub(crate) cache_write: i64,
    pub(crate) unknown: Unknown,
}

/// Which counts the log does not give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unknown {
    input: bool,
    output: bool,
    cache_read: bool,
    cache_write: bool,
}

impl Tokens {
    /// A call of which no count is known.
    pub(crate) const UNKNOWN: Self = Self {
        input: 0,
        output: 0,
        cache_read: 0,
        cache_write: 0,
        unknown: Unknown { input: true, output: true, cache_read: true, cache_write: true },
    };

    /// A further count, such as that of reasoning, which is 0 where a client leaves it out.
    pub(crate) fn count(value: Raw) -> Result<i64, Reason> {
        Ok(value.count("a token count")?.unwrap_or(0))
    }

    /// A count that is missing or negative is unknown, and so are all four if they are zero, since no call is free.
    /// A client that logs the input leaves out a cache count when there is none, so that one is a real 0.
    pub(crate) fn read(input: Raw, output: Raw, cache_read: Raw, cache_write: Raw) -> Result<Self, Reason> {
        let count = |value: Raw| value.count("a token count");
        let (input, output) = (count(input)?, count(output)?);
        let cached = |value: Raw| if value.exists() { count(value) } else { Ok(input.and(Some(0))) };
        Ok(Self::of([input, output, cached(cache_read)?, cached(cache_write)?]))
    }

    /// From the input, the output, the cache reads and the cache writes.
    pub(crate) fn of(counts: [Option<i64>; 4]) -> Self {
        let unknown = {
            let [input, output, cache_read, cache_write] = counts.map(|count| count.is_none());
            Unknown { input, output, cache_read, cache_write }
        };
        match counts.map(Option::unwrap_or_default) {
            [0, 0, 0, 0] => Self::UNKNOWN,
            [input, output, cache_read, cache_write] => Self { input, output, cache_read, cache_write, unknown },
        }
    }

    /// The counts in the order of `of`.
    pub(crate) fn known(self) -> [Option<i64>; 4] {
        let Self { input, output, cache_read, cache_write, unknown } = self;
        [
            (!unknown.input).then_some(input),
            (!unknown.output).then_some(output),
            (!unknown.cache_read).then_some(cache_read),
            (!unknown.cache_write).then_some(cache_write),
        ]
    }

    /// Takes the cache counts out of an input that includes them. One that is smaller than they are cannot.
    pub(crate) fn without_cache_in_input(self) -> Self {
        let uncached = self.input - self.cache_read - self.cache_write;
        Self { input: if uncached < 0 { self.input } else { uncached }, ..self }
    }

    /// The sum of the counts that are known.
    pub(crate) fn sum(self) -> i64 {
        self.input + self.output + self.cache_read + self.cache_write
    }

    /// Whether a record with these counts, and with so many bytes from the model, tells of a call. One with neither
    /// is a request that failed or has not been answered yet.
    pub(crate) fn show_a_call(self, output_bytes: usize) -> bool {
        self.sum() > 0 || output_bytes > 0
    }

    /// What has been added since `earlier`; `None` if any count fell.
    pub(crate) fn since(self, earlier: Self) -> Option<Self> {
        let added = |now: i64, before: i64| (now >= before).then_some(now - before);
        Some(Self {
            input: added(self.input, earlier.input)?,
            output: added(self.output, earlier.output)?,
            cache_read: added(self.cache_read, earlier.cache_read)?,
            cache_write: added(self.cache_write, earlier.cache_write)?,
            unknown: self.unknown,
        })
    }
}

impl Response {
    /// With these counts, of which all cache writes live five minutes.
    pub(crate) fn with(self, tokens: Tokens) -> Self {
        let [input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens] = tokens.known();
        let cache_write_1h_tokens = cache_write_5m_tokens.and(Some(0));
        Self { input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, ..self }
    }

    /// Says that so many of its cache writes live an hour.
    pub(crate) fn with_hour_writes(self, for_1h: i64) -> Self {
        let written = self.cache_write_5m_tokens;
        Self {
            cache_write_5m_tokens: written.map(|written| written - for_1h.min(written)),
            cache_write_1h_tokens: written.map(|written| for_1h.min(written)),
            ..self
        }
    }

    /// The counts that are known.
    pub(super) fn usage(&self) -> Usage {
        Usage {
            input: self.input_tokens.unwrap_or(0),
            output: self.output_tokens.unwrap_or(0),
            cache_read: self.cache_read_tokens.unwrap_or(0),
            cache_write_5m: self.cache_write_5m_tokens.unwrap_or(0),
            cache_write_1h: self.cache_write_1h_tokens.unwrap_or(0),
        }
    }

    pub(super) fn knows_context(&self) -> bool {
        self.input_tokens.and(self.cache_read_tokens).and(self.cache_write_5m_tokens).is_some()
    }

    pub(crate) fn has_counts(&self) -> bool {
        self.input_tokens.or(self.output_tokens).or(self.cache_read_tokens).or(self.cache_write_5m_tokens).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_cache_count_beside_a_known_input_may_be_left_out() {
        let read = |counts: [&str; 4]| {
            let [input, output, read, written] =
                counts.map(|it| if it.is_empty() { Raw::default() } else { Raw::of(it) });
            Tokens::read(input, output, read, written).unwrap().known()
        };
        assert_eq!(read(["7", "0", "", ""]), [Some(7), Some(0), Some(0), Some(0)]);
        assert_eq!(read(["7", "", "-1", "2"]), [Some(7), None, None, Some(2)]);
        assert_eq!(read(["-7", "3", "5", ""]), [None, Some(3), Some(5), None]);
        assert_eq!(read(["0", "0", "", "0"]), [None; 4]);
    }
}
