//! Compares results with Polars.

pub(crate) mod changes;
pub(crate) mod headline;
pub(crate) mod shifts;

use anyhow::Result;
use polars::prelude::{DataFrame, DataType};

pub(super) fn numbers(frame: &DataFrame, column: &str) -> Result<Vec<Option<f64>>> {
    Ok(frame.column(column)?.cast(&DataType::Float64)?.f64()?.iter().collect())
}

pub(super) fn texts(frame: &DataFrame, column: &str) -> Result<Vec<String>> {
    Ok(frame.column(column)?.str()?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
}
