//! Reads many rows into typed values, straight from DuckDB's columns.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use duckdb::arrow::array::{
    Array, AsArray, BooleanArray, Float64Array, Int64Array, StringArray, TimestampMicrosecondArray, UInt64Array,
};
use duckdb::arrow::datatypes::{DataType, TimeUnit};

use super::Store;
use super::query::plain;

enum Values<'a> {
    Flags(&'a BooleanArray),
    Numbers(&'a Int64Array),
    Fractions(&'a Float64Array),
    Keys(&'a UInt64Array),
    Times(&'a TimestampMicrosecondArray),
    /// With the latest value, which the next row usually repeats and then shares.
    Texts(&'a StringArray, Option<Arc<str>>),
}

/// One column of a query's result.
pub(crate) struct Source<'a> {
    name: &'a str,
    values: Values<'a>,
}

/// What a cell can be read as. A time is read as its microseconds since 1970.
pub(crate) trait FromCell: Sized {
    /// `None` if the cell holds something else.
    fn read(column: &mut Source, row: usize) -> Option<Self>;
}

macro_rules! from_cell {
    ($($type:ty: |$row:ident| { $($values:pat => $array:ident, $value:expr;)* })*) => {$(
        impl FromCell for Option<$type> {
            #[inline]
            fn read(column: &mut Source, $row: usize) -> Option<Self> {
                match &mut column.values {
                    $($values => Some($array.is_valid($row).then(|| $value)),)*
                    _ => None,
                }
            }
        }

        impl FromCell for $type {
            #[inline]
            fn read(column: &mut Source, row: usize) -> Option<Self> {
                Option::<$type>::read(column, row).flatten()
            }
        }
    )*};
}

from_cell! {
    bool: |row| { Values::Flags(flags) => flags, flags.value(row); }
    f64: |row| { Values::Fractions(fractions) => fractions, fractions.value(row); }
    u64: |row| { Values::Keys(keys) => keys, keys.value(row); }
    i64: |row| {
        Values::Numbers(numbers) => numbers, numbers.value(row);
        Values::Times(times) => times, times.value(row);
    }
    Arc<str>: |row| {
        Values::Texts(texts, latest) => texts, match latest {
            Some(text) if **text == *texts.value(row) => Arc::clone(text),
            _ => Arc::clone(latest.insert(texts.value(row).into())),
        };
    }
}

/// One row of a query's result.
pub(crate) struct Cells<'a> {
    columns: Vec<Source<'a>>,
    row: usize,
    next_column: usize,
}

impl Cells<'_> {
    /// The next cell, whose column must have this name.
    #[inline]
    pub(crate) fn take<T: FromCell>(&mut self, name: &str) -> Result<T> {
        let column = self.columns.get_mut(self.next_column).filter(|column| column.name == name);
        self.next_column += 1;
        let value = column.and_then(|column| T::read(column, self.row));
        value.with_context(|| format!("cannot read the column {name} as {}", std::any::type_name::<T>()))
    }
}

impl Store {
    /// Calls `visit` with each row of a query. It suits many rows, where [`Self::rows`] suits few.
    pub(crate) fn each_row(&self, sql: &str, mut visit: impl FnMut(&mut Cells) -> Result<()>) -> Result<()> {
        self.provide(sql)?;
        let mut statement = self.connection.prepare(sql).map_err(plain)?;
        // The stream's own iterator would hide an error that comes after the first rows.
        drop(statement.stream_arrow([]).map_err(plain)?);
        while let Some(batch) = statement.step().map_err(plain)? {
            let mut cells = Cells { columns: Vec::new(), row: 0, next_column: 0 };
            for (field, array) in batch.fields().iter().zip(batch.columns()) {
                let values = match array.data_type() {
                    DataType::Boolean => Values::Flags(array.as_boolean()),
                    DataType::Int64 => Values::Numbers(array.as_primitive()),
                    DataType::Float64 => Values::Fractions(array.as_primitive()),
                    DataType::UInt64 => Values::Keys(array.as_primitive()),
                    DataType::Timestamp(TimeUnit::Microsecond, _) => Values::Times(array.as_primitive()),
                    DataType::Utf8 => Values::Texts(array.as_string(), None),
                    other => bail!("cannot read the column {} of the type {other}", field.name()),
                };
                cells.columns.push(Source { name: field.name(), values });
            }
            for row in 0..batch.len() {
                (cells.row, cells.next_column) = (row, 0);
                visit(&mut cells)?;
            }
        }
        Ok(())
    }
}
