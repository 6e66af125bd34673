//! The four counts of a call.

use serde::{Deserialize, Serialize};

use super::facts::Response;
use crate::ingest::json::{Raw, Reason};

/// Token counts. In the store, `input` excludes both cache counts, and `output` includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tokens {
    pub(crate) input: i64,
    pub(crate) output: i64,
    pub(crate) cache_read: i64,
    pub(crate) cache_write: i64,
}

impl Tokens {
    /// One count, which is 0 where a client leaves it out.
    pub(crate) fn count(value: Raw) -> Result<i64, Reason> {
        Ok(value.count("a token count")?.unwrap_or(0))
    }

    pub(crate) fn read(input: Raw, output: Raw, cache_read: Raw, cache_write: Raw) -> Result<Self, Reason> {
        Ok(Self {
            input: Self::count(input)?,
            output: Self::count(output)?,
            cache_read: Self::count(cache_read)?,
            cache_write: Self::count(cache_write)?,
        })
    }

    /// Takes the cache counts out of an input that includes them. One that is smaller than they are cannot.
    pub(crate) fn without_cache_in_input(self) -> Self {
        let uncached = self.input - self.cache_read - self.cache_write;
        Self { input: if uncached < 0 { self.input } else { uncached }, ..self }
    }

    pub(crate) fn sum(self) -> i64 {
        self.input + self.output + self.cache_read + self.cache_write
    }

    /// What has been added since `earlier`; `None` if any count fell.
    pub(crate) fn since(self, earlier: Self) -> Option<Self> {
        let added = |now: i64, before: i64| (now >= before).then_some(now - before);
        Some(Self {
            input: added(self.input, earlier.input)?,
            output: added(self.output, earlier.output)?,
            cache_read: added(self.cache_read, earlier.cache_read)?,
            cache_write: added(self.cache_write, earlier.cache_write)?,
        })
    }
}

impl Response {
    pub(crate) fn with(self, tokens: Tokens) -> Self {
        Self {
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_read_tokens: tokens.cache_read,
            cache_write_5m_tokens: tokens.cache_write,
            ..self
        }
    }
}
