//! Reads the calls in `session-store.db`. The database also holds prompts and answers, which are never queried.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use rusqlite::types::ValueRef;
use rusqlite::{Result, Row};

use super::{SOURCE, thread};
use crate::ingest::json::{Raw, Reason};
use crate::ingest::reader::Database;
use crate::ingest::transcripts::facts::{Response, key};
use crate::ingest::transcripts::{DatabaseFormat, SessionRead, Sink, Tokens};

pub(super) const FORMAT: DatabaseFormat = DatabaseFormat {
    recognises: |database| database.has_tables(&["sessions"]) || database.has_tables(&[USAGE]),
    sessions,
    read,
};

/// Early builds have the database, but not this table.
const USAGE: &str = "assistant_usage_events";

/// Rows are only ever added.
fn sessions(database: &Database) -> Result<BTreeMap<String, u64>> {
    if !database.has_tables(&[USAGE]) {
        return Ok(BTreeMap::new());
    }
    let sql = format!(
        "select session_id, count(*) || ' ' || max(rowid) from {USAGE} where session_id is not null group by session_id"
    );
    let digests = database.rows(&sql, [], |row| Ok((row.get(0)?, key(&[&row.get::<_, String>(1)?]))))?;
    Ok(digests.into_iter().collect())
}

fn read(database: &Database, session_id: &str, sink: &mut Sink) -> Result<SessionRead> {
    let mut cwd = None;
    if database.has_tables(&["sessions"]) {
        cwd = database.rows("select cwd from sessions where id = ?", [session_id], |row| Ok(row.get(0).ok()))?.pop();
    }
    if !sink.begin(cwd.flatten().filter(|cwd: &String| !cwd.is_empty()).as_deref(), None) {
        return Ok(SessionRead::default());
    }
    // Builds differ in their columns.
    let sql = format!("select rowid as row_number, * from {USAGE} where session_id = ? order by rowid");
    let taken = database.rows(&sql, [session_id], |row| {
        let number = row.get(0)?;
        Ok(take(row, number, session_id, sink).map_err(|reason| format!("the row {number} of {USAGE}: {reason}")))
    })?;
    Ok(SessionRead { rows: taken.len() as u64, faults: taken.into_iter().filter_map(|taken| taken.err()).collect() })
}

/// A column's value as JSON, which is null if the table lacks the column.
fn json(row: &Row, column: &str) -> String {
    match row.get_ref(column) {
        Ok(ValueRef::Integer(number)) => number.to_string(),
        Ok(ValueRef::Real(number)) => number.to_string(),
        Ok(ValueRef::Text(text)) => serde_json::Value::from(String::from_utf8_lossy(text)).to_string(),
        _ => "null".into(),
    }
}

/// A row has no id that the events have too, so the store matches the two by time and counts.
fn take(row: &Row, number: i64, session_id: &str, sink: &mut Sink) -> std::result::Result<(), Reason> {
    let text = |column| Raw::of(&json(row, column)).string();
    let counts = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"].map(|it| json(row, it));
    let [input, output, read, written] = counts.each_ref().map(|count| Raw::of(count));
    let tokens = Tokens::read(input, output, read, written)?.without_cache_in_input();
    let ts = Raw::of(&json(row, "created_at")).time("created_at")?;
    let duration_ms = Raw::of(&json(row, "duration_ms")).count("duration_ms")?;

    let child_id = text("agent_id").or_else(|| text("parent_tool_call_id"));
    let place = sink.visit(&thread(session_id, child_id.as_deref()), ts, 1);
    let own_key = key(&[SOURCE.name, session_id, &format!("{number} {}", ts.timestamp_micros())]);
    let response = sink.response(own_key, text("model").as_deref(), place).with(tokens);
    let started_at = duration_ms.map(|ms| ts - TimeDelta::milliseconds(ms));
    sink.facts.respond(Response { is_restated: true, stands_alone: true, started_at, ..response });
    Ok(())
}
