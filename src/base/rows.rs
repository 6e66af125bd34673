//! The results of queries as plain values, which the store makes and other layers read.

use anyhow::Result;
use serde_json::Value as Json;

/// A result row whose columns are not known in advance, in the order of the query.
pub(crate) type Record = serde_json::Map<String, Json>;

/// What a column's text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Number,
    Boolean,
    /// `2026-12-21 10:00:00`, with the zone's offset if it has one.
    Timestamp,
    /// A date, a time of day, an interval or a UUID, none of which can hold text from a log.
    Plain,
    Json,
    /// A list, struct, map, union or variant.
    Nested,
    Text,
}

/// One column of a result.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// True for a number whose last digits may be noise.
    pub(crate) is_float: bool,
}

/// Takes a result as it arrives.
pub(crate) trait Sink {
    /// Whether nested values should come as JSON, rather than as DuckDB prints them.
    fn nests_json(&self) -> bool;
    fn start(&mut self, fields: Vec<Field>) -> Result<()>;
    fn row(&mut self, cells: &[Option<&str>]) -> Result<()>;
}
