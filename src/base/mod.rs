//! What every layer needs, and what knows nothing of agents or their logs.

pub(crate) mod bounds;
pub(crate) mod diff;
pub(crate) mod edits;
pub(crate) mod files;
pub(crate) mod frontmatter;
pub(crate) mod git;
pub(crate) mod http;
pub(crate) mod privacy;
pub(crate) mod queries;
pub(crate) mod redaction;
pub(crate) mod rows;
pub(crate) mod secrets;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod version;

/// The same cases on every run of a property test.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases: 2000, rng_seed, failure_persistence: None, ..Default::default() }
}
