//! Loads log rows in Arrow batches, and reads their keys back in bulk.

use anyhow::{Context, Result};
use duckdb::arrow::array::{RecordBatch, UInt64Array, new_null_array};
use duckdb::arrow::datatypes::{FieldRef, Schema};

use super::query::plain;
use super::{Batch, Param, Row, Store, table_row};

/// The appender copies its rows and later reads them back, which is quick while they are in the processor's cache.
/// Each flush is a query, though, so it must not come too often.
const ROWS_PER_FLUSH: usize = 16_384;

/// Streams batches into one table. The rows are visible to queries after [`Self::finish`].
///
/// The appender pays for each NULL that it is handed, so it is only given the columns that have had
/// a value.
pub(crate) struct Loader<'a> {
    store: &'a Store,
    table: &'a str,
    columns: Vec<FieldRef>,
    appender: Option<duckdb::Appender<'a>>,
    unflushed_rows: usize,
}

impl Loader<'_> {
    pub(crate) fn add(&mut self, Batch(batch): Batch) -> Result<()> {
        let new: Vec<_> =
            batch.schema().fields().iter().filter(|field| !self.columns.contains(field)).cloned().collect();
        if !new.is_empty() {
            self.flush()?;
            self.columns.extend(new);
            self.reopen()?;
        }
        let column = |field: &FieldRef| match batch.column_by_name(field.name()) {
            Some(column) => column.clone(),
            None => new_null_array(field.data_type(), batch.num_rows()),
        };
        let columns = self.columns.iter().map(column).collect();
        let batch = RecordBatch::try_new(Schema::new(self.columns.clone()).into(), columns)?;
        self.unflushed_rows += batch.num_rows();
        self.appender.as_mut().context("the rows have no values")?.append_record_batch(batch).map_err(plain)?;
        if self.unflushed_rows < ROWS_PER_FLUSH { Ok(()) } else { self.flush() }
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        self.unflushed_rows = 0;
        self.appender.as_mut().map_or(Ok(()), |appender| appender.flush().map_err(plain))
    }

    fn reopen(&mut self) -> Result<()> {
        let connection = &self.store.connection;
        let appender = match self.table.split_once('.') {
            Some((schema, table)) => connection.appender_to_db(table, schema),
            None => connection.appender_to_catalog_and_db(self.table, "temp", "main"),
        };
        let appender = self.appender.insert(appender.map_err(plain)?);
        self.columns.iter().try_for_each(|column| appender.add_column(column.name()).map_err(plain))
    }
}

impl Store {
    /// Starts a load into `schema.table`, or into a temporary table if there is no schema.
    pub(crate) fn loader<'a>(&'a self, table: &'a str) -> Loader<'a> {
        Loader { store: self, table, columns: Vec::new(), appender: None, unflushed_rows: 0 }
    }

    /// Appends rows that are all at hand. They are copied twice on their way, so they go in portions.
    pub(crate) fn append<'r, R: Row + 'r>(
        &self,
        table: &str,
        rows: impl IntoIterator<Item = &'r R, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let (mut rows, mut loader) = (rows.into_iter(), self.loader(table));
        while let Some(batch) = Batch::of(rows.by_ref().take(ROWS_PER_FLUSH))? {
            loader.add(batch)?;
        }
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

    /// The hashes in a query's only column.
    pub(crate) fn keys(&self, sql: &str) -> Result<Vec<u64>> {
        let mut keys = Vec::new();
        self.each_key(sql, &[], |key| keys.push(key))?;
        Ok(keys)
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
}
