//! Compares and reshapes results with Polars.

pub(crate) mod pivot;
