//! Carries a query's result from DuckDB into a Polars frame, by way of Arrow.

use anyhow::Result;
use duckdb::arrow::array::{Array, ArrayRef, AsArray};
use duckdb::arrow::compute::{CastOptions, cast_with_options};
use duckdb::arrow::datatypes::{
    ArrowPrimitiveType, DataType as Arrow, Date32Type, Float64Type, Int64Type, TimeUnit as ArrowUnit,
    TimestampMicrosecondType, UInt64Type,
};
use polars::prelude::{DataFrame, DataType, IntoColumn, NamedFrom, Series, TimeUnit, TimeZone};

use super::query::plain;
use super::results::display;
use super::{Param, Store};

impl Store {
    /// Runs a query into a frame.
    ///
    /// Whole numbers become Int64 (UBIGINT stays UInt64), other numbers Float64, times Datetime in
    /// UTC, lists stay lists, and any other type becomes text.
    pub(crate) fn frame(&self, sql: &str, params: &[Param]) -> Result<DataFrame> {
        self.with_query(sql, params, |statement, params| {
            statement.execute(duckdb::params_from_iter(params)).map_err(plain)?;
            let schema = statement.schema();
            let empty = schema
                .fields()
                .iter()
                .map(|field| series(field.name(), &duckdb::arrow::array::new_empty_array(field.data_type())));
            let mut columns = empty.collect::<Result<Vec<_>>>()?;
            while let Some(batch) = statement.step().map_err(plain)? {
                for (column, array) in columns.iter_mut().zip(batch.columns()) {
                    column.append(&series(column.name(), array)?)?;
                }
            }
            Ok(DataFrame::new_infer_height(columns.into_iter().map(|column| column.rechunk().into_column()).collect())?)
        })
    }
}

fn series(name: &str, array: &ArrayRef) -> Result<Series> {
    let label = name.into();
    Ok(match array.data_type() {
        Arrow::Boolean => Series::new(label, array.as_boolean().iter().collect::<Vec<_>>()),
        Arrow::UInt64 => Series::new(label, values::<UInt64Type>(array, &Arrow::UInt64)?),
        // A sum of whole numbers arrives as a decimal without a fraction.
        kind if kind.is_integer() || matches!(kind, Arrow::Decimal128(_, 0)) => {
            Series::new(label, values::<Int64Type>(array, &Arrow::Int64)?)
        }
        kind if kind.is_numeric() => Series::new(label, values::<Float64Type>(array, &Arrow::Float64)?),
        Arrow::Date32 => Series::new(label, values::<Date32Type>(array, &Arrow::Date32)?).cast(&DataType::Date)?,
        Arrow::Timestamp(_, zone) => {
            let micros =
                values::<TimestampMicrosecondType>(array, &Arrow::Timestamp(ArrowUnit::Microsecond, zone.clone()))?;
            Series::new(label, micros).into_datetime(TimeUnit::Microseconds, zone.as_ref().map(|_| TimeZone::UTC))
        }
        Arrow::List(_) => {
            let lists = array.as_list::<i32>();
            let kind = DataType::List(Box::new(series("", &lists.values().slice(0, 0))?.dtype().clone()));
            let items = lists.iter().map(|items| items.map(|items| series("", &items)).transpose());
            Series::new(label, items.collect::<Result<Vec<_>>>()?).cast(&kind)?
        }
        _ => Series::new(label, display(array)?),
    })
}

/// A value that does not fit is an error, never a quiet NULL.
fn values<T: ArrowPrimitiveType>(array: &ArrayRef, kind: &Arrow) -> Result<Vec<Option<T::Native>>> {
    let cast = cast_with_options(array, kind, &CastOptions { safe: false, ..CastOptions::default() })?;
    Ok(cast.as_primitive::<T>().iter().collect())
}
