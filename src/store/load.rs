//! Puts rows into tables: log rows in Arrow batches, and inspectors' few rows as one JSON value.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use duckdb::arrow::array::{
    ArrayRef, BooleanBuilder, Float64Builder, Int64Builder, RecordBatch, StringBuilder, TimestampMicrosecondBuilder,
    UInt64Array, UInt64Builder,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::query::plain;
use super::{Param, Store};

/// A value that can fill one Arrow column.
pub(crate) trait Cell {
    type Builder: Default + Finish;

    fn append(value: Option<&Self>, column: &mut Self::Builder);
}

/// A column under construction.
pub(crate) trait Finish {
    fn finish_column(&mut self) -> Column;
}

/// A finished column.
pub(crate) struct Column(ArrayRef);

macro_rules! finish {
    ($($builder:ty),*) => {$(
        impl Finish for $builder {
            fn finish_column(&mut self) -> Column {
                Column(Arc::new(self.finish()))
            }
        }
    )*};
}

finish!(BooleanBuilder, Float64Builder, Int64Builder, StringBuilder, UInt64Builder);

impl Finish for TimestampMicrosecondBuilder {
    fn finish_column(&mut self) -> Column {
        Column(Arc::new(self.finish().with_timezone("UTC")))
    }
}

macro_rules! cells {
    ($($cell:ty => $builder:ty, |$value:ident| $convert:expr;)*) => {$(
        impl Cell for $cell {
            type Builder = $builder;

            fn append(value: Option<&Self>, column: &mut $builder) {
                column.append_option(value.map(|$value| $convert));
            }
        }
    )*};
}

cells! {
    bool => BooleanBuilder, |value| *value;
    i64 => Int64Builder, |value| *value;
    u64 => UInt64Builder, |value| *value;
    f64 => Float64Builder, |value| *value;
    DateTime<Utc> => TimestampMicrosecondBuilder, |value| value.timestamp_micros();
    &str => StringBuilder, |value| value;
    String => StringBuilder, |value| value;
    Arc<str> => StringBuilder, |value| value;
    Cow<'_, str> => StringBuilder, |value| value;
}

impl<T: Cell> Cell for Option<T> {
    type Builder = T::Builder;

    fn append(value: Option<&Self>, column: &mut T::Builder) {
        T::append(value.and_then(Option::as_ref), column);
    }
}

/// A struct whose fields are a table's columns, in order. [`table_row!`] implements it.
pub(crate) trait Row: Sized {
    const NAMES: &[&str];

    fn columns<'r>(rows: impl Iterator<Item = &'r Self>) -> Vec<Column>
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

            fn columns<'r>(rows: impl Iterator<Item = &'r Self>) -> Vec<$crate::store::Column>
            where
                Self: 'r,
            {
                $(let mut $field = <$type as $crate::store::Cell>::Builder::default();)*
                for row in rows {
                    $(<$type as $crate::store::Cell>::append(Some(&row.$field), &mut $field);)*
                }
                vec![$($crate::store::Finish::finish_column(&mut $field)),*]
            }
        }
    };
}
pub(crate) use table_row;

/// Rows in columnar form. Building one needs no connection, so any thread can do it.
pub(crate) struct Batch(RecordBatch);

impl Batch {
    pub(crate) fn of<'r, R: Row + 'r>(rows: impl IntoIterator<Item = &'r R>) -> Result<Self> {
        let columns = R::NAMES.iter().zip(R::columns(rows.into_iter())).map(|(name, column)| (name, column.0, true));
        Ok(Self(RecordBatch::try_from_iter_with_nullable(columns)?))
    }
}

/// Streams batches into one table. The rows are visible to queries after [`Self::finish`].
pub(crate) struct Loader<'a>(duckdb::Appender<'a>);

impl Loader<'_> {
    pub(crate) fn add(&mut self, batch: Batch) -> Result<()> {
        self.0.append_record_batch(batch.0).map_err(plain)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.0.flush().map_err(plain)
    }
}

#[derive(Deserialize)]
struct ColumnType {
    column_name: String,
    column_type: String,
}

impl Store {
    /// Starts a load into `schema.table`, or into a temporary table if there is no schema.
    pub(crate) fn loader(&self, table: &str) -> Result<Loader<'_>> {
        let appender = match table.split_once('.') {
            Some((schema, table)) => self.connection.appender_to_db(table, schema),
            None => self.connection.appender_to_catalog_and_db(table, "temp", "main"),
        };
        Ok(Loader(appender.map_err(plain)?))
    }

    /// Appends rows that are all at hand.
    pub(crate) fn append<'r, R: Row + 'r>(&self, table: &str, rows: impl IntoIterator<Item = &'r R>) -> Result<()> {
        let batch = Batch::of(rows)?;
        if batch.0.num_rows() == 0 {
            return Ok(());
        }
        let mut loader = self.loader(table)?;
        loader.add(batch)?;
        loader.finish()
    }

    /// Makes a temporary table with one column, `key`, of these hashes.
    pub(crate) fn fill_keys(&self, table: &str, keys: impl IntoIterator<Item = u64>) -> Result<()> {
        table_row! {
            struct Key {
                key: u64,
            }
        }
        self.script(&format!("create or replace temp table {table} (key ubigint)"))?;
        self.append(table, &keys.into_iter().map(|key| Key { key }).collect::<Vec<_>>())
    }

    /// Calls `visit` with each hash in a query's only column, without holding them all.
    pub(crate) fn each_key(&self, sql: &str, params: &[Param], mut visit: impl FnMut(u64)) -> Result<()> {
        let mut statement = self.connection.prepare(sql).map_err(plain)?;
        statement.execute(duckdb::params_from_iter(params)).map_err(plain)?;
        while let Some(batch) = statement.step().map_err(plain)? {
            let keys: &UInt64Array = batch.column(0).as_any().downcast_ref().context("keys must be UBIGINT")?;
            keys.iter().flatten().for_each(&mut visit);
        }
        Ok(())
    }

    /// Inserts rows by field name, in one statement. A column without a field is NULL.
    pub(crate) fn insert<T: Serialize>(&self, table: &str, rows: &[T]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.insert_json(table, serde_json::to_string(rows)?)
    }

    fn insert_json(&self, table: &str, rows: String) -> Result<()> {
        let columns: Vec<ColumnType> = self.rows(&format!("describe {table}"), &[])?;
        let shape: serde_json::Map<_, _> =
            columns.into_iter().map(|column| (column.column_name, column.column_type.into())).collect();
        let sql = format!(
            "insert into {table} select entry.* from (select unnest(json_transform(?, '[{}]')) as entry)",
            serde_json::Value::Object(shape)
        );
        self.execute(&sql, &[rows.into()]).map(drop).with_context(|| format!("cannot fill {table}"))
    }

    /// Replaces one project's rows in a table with a `project` column, which this fills in.
    ///
    /// `None` stands for the rows that belong to no project. Unchanged rows are not written again.
    pub(crate) fn replace<T: Serialize>(&self, table: &str, project: Option<&str>, rows: &[T]) -> Result<()> {
        #[derive(Serialize)]
        struct InProject<'a, T> {
            project: Option<&'a str>,
            #[serde(flatten)]
            row: &'a T,
        }
        let json = serde_json::to_string(&rows.iter().map(|row| InProject { project, row }).collect::<Vec<_>>())?;
        let digest = (!rows.is_empty()).then(|| xxh3_64(json.as_bytes()));
        let entry = [Param::from(table), project.into()];
        let this_entry = "from inspected.digests where table_name = ? and project is not distinct from ?";
        if self.column(&format!("select digest {this_entry}"), &entry)?.pop() == digest {
            return Ok(());
        }
        self.transaction(|| {
            self.execute(&format!("delete {this_entry}"), &entry)?;
            self.execute(&format!("delete from {table} where project is not distinct from ?"), &[project.into()])?;
            if digest.is_some() {
                self.execute(
                    "insert into inspected.digests values (?, ?, ?)",
                    &[table.into(), project.into(), digest.into()],
                )?;
                self.insert_json(table, json)?;
            }
            Ok(())
        })
    }
}
