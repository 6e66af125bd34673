//! Compares and reshapes results with Polars.

pub(crate) mod changes;
pub(crate) mod headline;
pub(crate) mod pivot;

use anyhow::Result;
use polars::prelude::{DataFrame, DataType};

fn numbers(frame: &DataFrame, column: &str) -> Result<Vec<Option<f64>>> {
    Ok(frame.column(column)?.cast(&DataType::Float64)?.f64()?.iter().collect())
}

fn texts(frame: &DataFrame, column: &str) -> Result<Vec<String>> {
    Ok(frame.column(column)?.str()?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
}
