//! Turns typed rows into Arrow columns.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};
use duckdb::arrow::array::{
    ArrayBuilder, ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, RecordBatch, StringBuilder,
    TimestampMicrosecondBuilder, UInt64Builder,
};

/// A value that can fill one Arrow column.
pub(crate) trait Cell {
    type Builder: ArrayBuilder;

    /// A column with room for `rows` values, which opens with `nulls` NULLs.
    fn builder(rows: usize, nulls: usize) -> Self::Builder;

    fn append(value: Option<&Self>, column: &mut Self::Builder);

    fn is_null(&self) -> bool {
        false
    }
}

macro_rules! cells {
    ($($cell:ty => $builder:ty, $create:expr, |$value:ident| $convert:expr;)*) => {$(
        impl Cell for $cell {
            type Builder = $builder;

            fn builder(rows: usize, nulls: usize) -> $builder {
                let mut column = $create(rows);
                column.append_nulls(nulls);
                column
            }

            #[inline]
            fn append(value: Option<&Self>, column: &mut $builder) {
                column.append_option(value.map(|$value| $convert));
            }
        }
    )*};
}

fn texts(rows: usize) -> StringBuilder {
    StringBuilder::with_capacity(rows, rows * 32)
}

fn times(rows: usize) -> TimestampMicrosecondBuilder {
    TimestampMicrosecondBuilder::with_capacity(rows).with_timezone("UTC")
}

cells! {
    bool => BooleanBuilder, BooleanBuilder::with_capacity, |value| *value;
    i64 => Int64Builder, Int64Builder::with_capacity, |value| *value;
    u64 => UInt64Builder, UInt64Builder::with_capacity, |value| *value;
    f64 => Float64Builder, Float64Builder::with_capacity, |value| *value;
    DateTime<Utc> => TimestampMicrosecondBuilder, times, |value| value.timestamp_micros();
    &str => StringBuilder, texts, |value| value;
    String => StringBuilder, texts, |value| value;
    Arc<str> => StringBuilder, texts, |value| value;
    Cow<'_, str> => StringBuilder, texts, |value| value;
}

impl<T: Cell> Cell for Option<T> {
    type Builder = T::Builder;

    fn builder(rows: usize, nulls: usize) -> T::Builder {
        T::builder(rows, nulls)
    }

    #[inline]
    fn append(value: Option<&Self>, column: &mut T::Builder) {
        T::append(value.and_then(Option::as_ref), column);
    }

    fn is_null(&self) -> bool {
        self.is_none()
    }
}

/// A column under construction. Until its first value it only counts.
pub(crate) struct Draft<T: Cell> {
    rows: usize,
    nulls: usize,
    builder: Option<T::Builder>,
}

impl<T: Cell> Draft<T> {
    pub(crate) fn new(rows: usize) -> Self {
        Self { rows, nulls: 0, builder: None }
    }

    #[inline]
    pub(crate) fn push(&mut self, value: &T) {
        match &mut self.builder {
            Some(builder) => T::append(Some(value), builder),
            None if value.is_null() => self.nulls += 1,
            None => T::append(Some(value), self.builder.insert(T::builder(self.rows, self.nulls))),
        }
    }

    pub(crate) fn finish(self) -> Option<Column> {
        self.builder.map(|mut builder| Column(builder.finish()))
    }
}

/// A finished column.
pub(crate) struct Column(ArrayRef);

/// A struct whose fields are a table's columns, by name. [`table_row!`] implements it.
pub(crate) trait Row: Sized {
    const NAMES: &[&str];

    /// `None` for a column that holds only NULLs.
    fn columns<'r>(rows: impl ExactSizeIterator<Item = &'r Self>) -> Vec<Option<Column>>
    where
        Self: 'r;
}

/// Declares a struct and makes it a [`Row`].
macro_rules! table_row {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$lifetime:lifetime>)? {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name $(<$lifetime>)? {
            $($(#[$field_attribute])* $visibility $field: $type,)*
        }

        impl $(<$lifetime>)? $crate::store::Row for $name $(<$lifetime>)? {
            const NAMES: &'static [&'static str] = &[$(stringify!($field)),*];

            fn columns<'r>(rows: impl ExactSizeIterator<Item = &'r Self>) -> Vec<Option<$crate::store::Column>>
            where
                Self: 'r,
            {
                $(let mut $field = $crate::store::Draft::<$type>::new(rows.len());)*
                for row in rows {
                    $($field.push(&row.$field);)*
                }
                vec![$($field.finish()),*]
            }
        }
    };
}
pub(crate) use table_row;

/// Rows in columnar form, without the columns that hold only NULLs. Building one needs no
/// connection, so any thread can do it.
pub(crate) struct Batch(pub(super) RecordBatch);

impl Batch {
    /// `None` when there are no rows.
    pub(crate) fn of<'r, R: Row + 'r>(rows: impl ExactSizeIterator<Item = &'r R>) -> Result<Option<Self>> {
        if rows.len() == 0 {
            return Ok(None);
        }
        let named = R::NAMES.iter().zip(R::columns(rows));
        let columns = named.filter_map(|(name, column)| Some((name.trim_start_matches("r#"), column?.0, true)));
        Ok(Some(Self(RecordBatch::try_from_iter_with_nullable(columns)?)))
    }
}
