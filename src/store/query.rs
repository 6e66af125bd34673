//! Runs SQL with parameters, and turns result rows into typed values.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};
use duckdb::Statement;
use duckdb::types::{ToSql, ToSqlOutput, Value as Sql};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Store, statements};
use crate::base::rows::Record;

/// A value for a `?` or `$1` in a query. A time arrives as text, so cast it: `?::timestamptz`.
#[derive(Clone, Debug)]
pub(crate) struct Param(Sql);

macro_rules! param_from {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl From<$source> for Param {
            fn from(value: $source) -> Self {
                Self($convert(value))
            }
        }
    )*};
}

param_from! {
    bool => Sql::Boolean,
    i64 => Sql::BigInt,
    u64 => Sql::UBigInt,
    f64 => Sql::Double,
    String => Sql::Text,
    &str => |text: &str| Sql::Text(text.to_owned()),
    DateTime<Utc> => |time: DateTime<Utc>| Sql::Text(time.to_rfc3339_opts(SecondsFormat::Micros, true)),
}

impl<T: Into<Param>> From<Option<T>> for Param {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self(Sql::Null), Into::into)
    }
}

impl ToSql for Param {
    fn to_sql(&self) -> duckdb::Result<ToSqlOutput<'_>> {
        self.0.to_sql()
    }
}

/// DuckDB's message says it all; the crate's chain of causes only adds "Unknown error code".
pub(super) fn plain(error: duckdb::Error) -> anyhow::Error {
    super::faults::explain(error.to_string())
}

impl Store {
    /// Runs statements that take no parameters and return nothing.
    pub(crate) fn script(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(plain)
    }

    /// Runs one statement and returns how many rows it changed.
    pub(crate) fn execute(&self, sql: &str, params: &[Param]) -> Result<usize> {
        self.connection.execute(sql, duckdb::params_from_iter(params)).map_err(plain)
    }

    /// DuckDB binds a query when it is prepared, and again when it runs. Binding is a fifth of a run of
    /// many queries, so there the text goes in as a parameter, which cannot be looked into before it runs.
    pub(super) fn with_query<T>(
        &self,
        sql: &str,
        params: &[Param],
        run: impl FnOnce(&mut Statement, &[Param]) -> Result<T>,
    ) -> Result<T> {
        self.provide(sql)?;
        if params.is_empty() && self.runs_many_queries() {
            run(&mut *self.connection.prepare_cached("from query(?)").map_err(plain)?, &[sql.into()])
        } else {
            run(&mut self.connection.prepare(sql).map_err(plain)?, params)
        }
    }

    /// Runs a query and returns its rows with the columns that it chose.
    pub(crate) fn records(&self, sql: &str, params: &[Param]) -> Result<Vec<Record>> {
        self.with_query(sql, params, |statement, params| {
            let mut rows = statement.query(duckdb::params_from_iter(params)).map_err(plain)?;
            let names = rows.as_ref().map(Statement::column_names).unwrap_or_default();
            let mut records = Vec::new();
            while let Some(row) = rows.next().map_err(plain)? {
                let cells = names.iter().enumerate().map(|(at, name)| Ok((name.clone(), to_json(row.get(at)?))));
                records.push(cells.collect::<duckdb::Result<_>>().map_err(plain)?);
            }
            Ok(records)
        })
    }

    /// Runs a query and fills one `T` per row, matching fields to columns by name.
    pub(crate) fn rows<T: DeserializeOwned>(&self, sql: &str, params: &[Param]) -> Result<Vec<T>> {
        self.records(sql, params)?.into_iter().map(|record| typed(Json::Object(record))).collect()
    }

    /// Like [`Self::rows`], for a query that always returns one row.
    pub(crate) fn row<T: DeserializeOwned>(&self, sql: &str, params: &[Param]) -> Result<T> {
        self.rows(sql, params)?.pop().context("a query returned no row")
    }

    /// Runs a query and returns its first column.
    pub(crate) fn column<T: DeserializeOwned>(&self, sql: &str, params: &[Param]) -> Result<Vec<T>> {
        let records = self.records(sql, params)?;
        records.into_iter().filter_map(|record| record.into_values().next()).map(typed).collect()
    }

    /// Runs a query of one value, such as `select exists (...)`, and tells whether that is true.
    pub(crate) fn holds(&self, sql: &str, params: &[Param]) -> Result<bool> {
        Ok(self.column::<bool>(sql, params)? == [true])
    }

    /// Runs a query that may come from a cloned repository, on a sealed store.
    ///
    /// It must be a single SELECT, cannot change anything, and is stopped at the time limit. Unless the query
    /// is our own, call [`Self::refuse_files`] first.
    pub(crate) fn untrusted_records(&self, sql: &str, time_limit: Duration, max_rows: usize) -> Result<Vec<Record>> {
        let records = self.first_untrusted_records(sql, time_limit, max_rows + 1)?;
        if records.len() > max_rows {
            bail!("it returns more than {max_rows} rows; group them");
        }
        Ok(records)
    }

    /// Like [`Self::untrusted_records`], but stops after so many rows.
    pub(crate) fn first_untrusted_records(&self, sql: &str, time_limit: Duration, rows: usize) -> Result<Vec<Record>> {
        let query = statements::only_query(sql)?;
        self.provide(query)?;
        let interrupter = self.connection.interrupt_handle();
        let (finished, wait) = mpsc::channel::<()>();
        self.script("begin transaction read only")?;
        let (records, timed_out) = thread::scope(|scope| {
            let timer = scope.spawn(move || {
                let mut timed_out = false;
                let mut patience = time_limit;
                // An interrupt that lands between planning and running is lost, so it is repeated.
                while wait.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                    interrupter.interrupt();
                    (timed_out, patience) = (true, Duration::from_millis(20));
                }
                timed_out
            });
            let records = self.records(&format!("select * from ({query}\n) limit {rows}"), &[]);
            drop(finished);
            (records, timer.join().unwrap_or(true))
        });
        self.script("rollback")?;
        match records {
            Err(_) if timed_out => bail!("it was stopped at the time limit of {} s", time_limit.as_secs_f64()),
            records => records,
        }
    }
}

fn typed<T: DeserializeOwned>(value: Json) -> Result<T> {
    serde_json::from_value(value).with_context(|| format!("cannot read a row as {}", std::any::type_name::<T>()))
}

fn to_json(value: Sql) -> Json {
    let wide = |number: i128| i64::try_from(number).map_or_else(|_| Json::from(number as f64), Json::from);
    match value {
        Sql::Null => Json::Null,
        Sql::Boolean(value) => value.into(),
        Sql::TinyInt(value) => value.into(),
        Sql::SmallInt(value) => value.into(),
        Sql::Int(value) => value.into(),
        Sql::BigInt(value) => value.into(),
        Sql::HugeInt(value) => wide(value),
        Sql::UTinyInt(value) => value.into(),
        Sql::USmallInt(value) => value.into(),
        Sql::UInt(value) => value.into(),
        Sql::UBigInt(value) => value.into(),
        Sql::Float(value) => value.into(),
        Sql::Double(value) => value.into(),
        Sql::Decimal(value) => value.to_string().parse::<f64>().ok().into(),
        Sql::Text(text) | Sql::Enum(text) => text.into(),
        Sql::Timestamp(unit, count) => DateTime::from_timestamp_micros(unit.to_micros(count))
            .map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
            .into(),
        Sql::Date32(days) => NaiveDate::from_epoch_days(days).map(|day| day.to_string()).into(),
        Sql::Time64(unit, count) => {
            (NaiveTime::MIN + TimeDelta::microseconds(unit.to_micros(count))).to_string().into()
        }
        Sql::Interval { months, days, nanos } => format!("P{months}M{days}DT{}S", nanos as f64 / 1e9).into(),
        Sql::List(items) | Sql::Array(items) => items.into_iter().map(to_json).collect(),
        Sql::Struct(fields) => fields.iter().map(|(name, value)| (name.clone(), to_json(value.clone()))).collect(),
        Sql::Map(entries) => entries
            .iter()
            .map(|(key, value)| match to_json(key.clone()) {
                Json::String(key) => (key, to_json(value.clone())),
                key => (key.to_string(), to_json(value.clone())),
            })
            .collect(),
        Sql::Union(value) => to_json(*value),
        other => format!("{other:?}").into(),
    }
}
