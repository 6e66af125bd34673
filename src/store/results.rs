//! Streams the result of a user's statement as text, which DuckDB itself writes for every type.

use anyhow::Result;
use duckdb::arrow::array::{ArrayRef, AsArray, StringArray};
use duckdb::arrow::compute::cast;
use duckdb::arrow::datatypes::DataType as Arrow;
use serde::Deserialize;

use super::Store;
use super::query::plain;

/// What a column's text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Number,
    Boolean,
    /// `2026-12-21 10:00:00`, with the zone's offset if it has one.
    Timestamp,
    /// A date, a time of day, an interval or a UUID, none of which can hold text from a log.
    Plain,
    Json,
    /// A list, struct, map, union or variant.
    Nested,
    Text,
}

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

/// One column of a result.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

/// Takes a result as it arrives.
pub(crate) trait Sink {
    /// Whether nested values should come as JSON, rather than as DuckDB prints them.
    fn nests_json(&self) -> bool;
    fn start(&mut self, fields: Vec<Field>) -> Result<()>;
    fn row(&mut self, cells: &[Option<&str>]) -> Result<()>;
}

#[derive(Deserialize)]
struct Described {
    column_name: String,
    column_type: String,
}

impl Store {
    /// Runs one statement into `sink`, holding only a batch of rows at a time.
    pub(crate) fn stream(&self, statement: &str, sink: &mut dyn Sink) -> Result<()> {
        // What cannot be described is no query, or has a mistake that DuckDB should show in place.
        let Ok(columns) = self.rows::<Described>(&format!("describe ({statement}\n)"), &[]) else {
            return self.stream_text(statement, None, sink);
        };
        let fields: Vec<_> = columns
            .into_iter()
            .map(|column| Field { kind: Kind::of(&column.column_type), name: column.column_name })
            .collect();
        let casts = (1..).zip(&fields).map(|(at, field)| match field.kind {
            Kind::Nested if sink.nests_json() => format!("to_json(#{at})::varchar"),
            _ => format!("#{at}::varchar"),
        });
        let as_text = format!("select {} from (\n{statement}\n)", casts.collect::<Vec<_>>().join(", "));
        self.stream_text(&as_text, Some(fields), sink)
    }

    fn stream_text(&self, sql: &str, fields: Option<Vec<Field>>, sink: &mut dyn Sink) -> Result<()> {
        let mut statement = self.connection.prepare(sql).map_err(plain)?;
        let batches = statement.stream_arrow([]).map_err(plain)?;
        sink.start(fields.unwrap_or_else(|| {
            let schema = batches.get_schema();
            schema
                .fields()
                .iter()
                .map(|field| Field { name: field.name().clone(), kind: kind_of(field.data_type()) })
                .collect()
        }))?;
        for batch in batches {
            let batch = batch.map_err(plain)?;
            let columns = batch.columns().iter().map(text_column).collect::<Result<Vec<_>>>()?;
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

fn kind_of(arrow: &Arrow) -> Kind {
    match arrow {
        Arrow::Boolean => Kind::Boolean,
        _ if arrow.is_numeric() => Kind::Number,
        _ => Kind::Text,
    }
}

fn text_column(array: &ArrayRef) -> Result<StringArray> {
    Ok(cast(array, &Arrow::Utf8)?.as_string::<i32>().clone())
}
