//! Runs a user's statement into text, which DuckDB itself writes for every type, or into a file or a frame.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use chrono::DateTime;
use chrono_tz::Tz;
use duckdb::arrow::array::{Array, ArrayRef, AsArray, StringArray};
use duckdb::arrow::datatypes::{DataType as Arrow, TimeUnit, TimestampMicrosecondType};
use duckdb::arrow::util::display::{ArrayFormatter, FormatOptions};
use polars::prelude::DataFrame;
use serde::Deserialize;

use super::Store;
use super::query::plain;
use super::statements::{self, Token};
use crate::base::rows::{Field, Kind, Sink};

impl Kind {
    fn of(sql_type: &str) -> Self {
        let name = sql_type.split(['(', ' ']).next().unwrap_or_default();
        match name {
            _ if sql_type.ends_with(']') => Self::Nested,
            "STRUCT" | "TUPLE" | "MAP" | "UNION" | "VARIANT" => Self::Nested,
            "FLOAT" | "DOUBLE" | "DECIMAL" | "INTEGER" | "UINTEGER" | "BIGNUM" => Self::Number,
            _ if name.ends_with("INT") => Self::Number,
            "BOOLEAN" => Self::Boolean,
            "JSON" => Self::Json,
            _ if name.starts_with("TIMESTAMP") => Self::Timestamp,
            "DATE" | "TIME" | "TIME_NS" | "INTERVAL" | "UUID" => Self::Plain,
            _ => Self::Text,
        }
    }
}

#[derive(Deserialize)]
struct Described {
    column_name: String,
    column_type: String,
}

impl Store {
    /// Runs one statement into `sink`, holding only a batch of rows at a time. A statement without
    /// a result never starts the sink.
    pub(crate) fn stream(&self, statement: &str, sink: &mut dyn Sink) -> Result<()> {
        let query = call_as_query(statement);
        // What cannot be described is no query, or has a mistake that DuckDB should show in place.
        let Ok(columns) = self.describe(&query) else {
            return self.guarded(statement, || self.stream_text(statement, None, sink));
        };
        let fields: Vec<_> = (columns.into_iter())
            .map(|column| Field {
                kind: Kind::of(&column.column_type),
                is_float: matches!(column.column_type.as_str(), "FLOAT" | "DOUBLE"),
                name: column.column_name,
            })
            .collect();
        let casts = (1..).zip(&fields).map(|(at, field)| match field.kind {
            Kind::Nested if sink.nests_json() => format!("to_json(#{at})::varchar"),
            _ => format!("#{at}::varchar"),
        });
        let as_text = format!("select {} from (\n{query}\n)", casts.collect::<Vec<_>>().join(", "));
        self.guarded(statement, || self.stream_text(&as_text, Some(fields), sink))
            .map_err(|error| shift_lines(error, -1))
    }

    /// Writes a query's rows as Parquet: one file, or with `partition` a folder for each value of
    /// that column. Returns how many rows there were.
    pub(crate) fn write_parquet(&self, query: &str, path: &Path, partition: Option<&str>) -> Result<usize> {
        // A sum of whole numbers is a HUGEINT, which Parquet would hold as a float.
        let columns = (1..).zip(self.describe_query(query)?).map(|(at, column)| {
            let cast = if column.column_type == "HUGEINT" { "::bigint" } else { "" };
            format!("#{at}{cast} as {}", statements::identifier(&column.column_name))
        });
        let copy = format!(
            "copy (select {} from (\n{query}\n)) to ? (format parquet, compression zstd{})",
            columns.collect::<Vec<_>>().join(", "),
            partition.map(|column| format!(", partition_by ({column})")).unwrap_or_default()
        );
        let path = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
        let counts: Vec<usize> =
            self.guarded(query, || self.column(&copy, &[path.into()])).map_err(|error| shift_lines(error, -1))?;
        Ok(counts.iter().sum())
    }

    /// The name and the type of each column of a query.
    pub(crate) fn columns_of(&self, query: &str) -> Result<Vec<(String, String)>> {
        Ok(self.describe_query(query)?.into_iter().map(|column| (column.column_name, column.column_type)).collect())
    }

    /// Like [`Self::frame`], for SQL that a user wrote. It must be one query.
    pub(crate) fn users_frame(&self, sql: &str) -> Result<DataFrame> {
        let [query] = statements::split(sql)[..] else {
            bail!("the SQL must hold exactly one query");
        };
        self.provide(query)?;
        self.describe_query(query)?;
        self.guarded(query, || self.frame(query, &[]))
    }

    fn describe(&self, query: &str) -> Result<Vec<Described>> {
        self.guarded(query, || self.rows(&format!("describe (\n{query}\n)"), &[]))
    }

    /// Fails with the statement's own mistake, or because it is no query.
    fn describe_query(&self, statement: &str) -> Result<Vec<Described>> {
        self.describe(statement).or_else(|_| {
            self.guarded(statement, || self.connection.prepare(statement).map(drop).map_err(plain))?;
            bail!("this must be a query, such as a SELECT, that changes nothing")
        })
    }

    fn stream_text(&self, sql: &str, fields: Option<Vec<Field>>, sink: &mut dyn Sink) -> Result<()> {
        let mut statement = self.connection.prepare(sql).map_err(plain)?;
        let mut batches = statement.stream_arrow([]).map_err(plain)?;
        let schema = batches.get_schema();
        // Most errors come with the first batch, and then not even a header should be written.
        let mut batches = batches.next().transpose().map_err(plain)?.map(Ok).into_iter().chain(batches);
        let names: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        let is_plan = fields.is_none() && names == ["explain_key", "explain_value"];
        sink.start(match fields {
            Some(fields) => fields,
            None if matches!(names[..], [] | ["Count" | "Success"]) => {
                return batches.try_for_each(|batch| batch.map(drop).map_err(plain));
            }
            None if is_plan => vec![Field { name: "plan".into(), kind: Kind::Text, is_float: false }],
            None => (schema.fields().iter())
                .map(|field| Field {
                    name: field.name().clone(),
                    kind: kind_of(field.data_type()),
                    is_float: field.data_type().is_floating(),
                })
                .collect(),
        })?;
        for batch in batches {
            let batch = batch.map_err(plain)?;
            let columns = batch.columns().iter().map(text_column).collect::<Result<Vec<_>>>()?;
            if is_plan {
                columns[1].iter().flatten().flat_map(str::lines).try_for_each(|line| sink.row(&[Some(line)]))?;
                continue;
            }
            let mut columns: Vec<_> = columns.iter().map(StringArray::iter).collect();
            let mut cells = Vec::with_capacity(columns.len());
            for _ in 0..batch.num_rows() {
                cells.clear();
                cells.extend(columns.iter_mut().map(|column| column.next().flatten()));
                sink.row(&cells)?;
            }
        }
        Ok(())
    }
}

/// `CALL f()` is `FROM f()`, which can stand in a subquery.
fn call_as_query(statement: &str) -> String {
    let mut query = statement.to_owned();
    if let Some(&(at, Token::Word(first))) = statements::tokens(statement).first()
        && first.eq_ignore_ascii_case("call")
    {
        query.replace_range(at..at + first.len(), "from");
    }
    query
}

fn kind_of(arrow: &Arrow) -> Kind {
    match arrow {
        Arrow::Boolean => Kind::Boolean,
        _ if arrow.is_numeric() => Kind::Number,
        _ => Kind::Text,
    }
}

/// Only a statement that could not be described, such as a PRAGMA, returns anything but text.
fn text_column(array: &ArrayRef) -> Result<StringArray> {
    match array.data_type() {
        Arrow::Utf8 => Ok(array.as_string().clone()),
        Arrow::Timestamp(TimeUnit::Microsecond, Some(zone)) => {
            let zone = zone.parse().unwrap_or(Tz::UTC);
            let local = |micros| Some(DateTime::from_timestamp_micros(micros?)?.with_timezone(&zone).to_rfc3339());
            Ok(array.as_primitive::<TimestampMicrosecondType>().iter().map(local).collect())
        }
        _ => Ok(display(array)?.into()),
    }
}

/// Each value as Arrow writes it.
pub(super) fn display(array: &ArrayRef) -> Result<Vec<Option<String>>> {
    let formatter = ArrayFormatter::try_new(array.as_ref(), &FormatOptions::default())?;
    let nulls = array.logical_nulls();
    let is_null = |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
    (0..array.len()).map(|row| Ok((!is_null(row)).then(|| formatter.value(row).try_to_string()).transpose()?)).collect()
}

/// Renumbers the line that DuckDB quotes in an error, and keeps the marks below it in place.
pub(crate) fn shift_lines(error: anyhow::Error, by: isize) -> anyhow::Error {
    let message = error.to_string();
    let shifted = message.rsplit_once("\nLINE ").and_then(|(before, rest)| {
        let (old, rest) = rest.split_once(": ")?;
        let (quoted, marks) = rest.split_once('\n')?;
        let new = old.parse::<usize>().ok()?.saturating_add_signed(by).max(1).to_string();
        let indent = " ".repeat(new.len());
        Some(anyhow!("{before}\nLINE {new}: {quoted}\n{indent}{}", marks.get(old.len()..)?))
    });
    shifted.unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marks_follow_a_longer_line_number() {
        let error = anyhow!("Binder Error\n\nLINE 1: select x\n               ^");
        assert_eq!(shift_lines(error, 11).to_string(), "Binder Error\n\nLINE 12: select x\n                ^");
    }
}
