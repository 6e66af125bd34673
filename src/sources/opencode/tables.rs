//! Reads sessions from the tables of 1.x and of 2.x. The database also holds credentials, so no other table is touched.

use std::collections::{BTreeMap, HashMap};

use chrono::DateTime;
use rusqlite::{Result, Row};

use super::session::{Header, Session};
use super::wire::{Message, Part};
use crate::ingest::json::{self, Reason};
use crate::ingest::reader::Database;
use crate::ingest::transcripts::facts::key;
use crate::ingest::transcripts::{DatabaseFormat, SessionRead, Sink};

pub(super) const FORMAT: DatabaseFormat =
    DatabaseFormat { recognises: |database| database.has_tables(FIRST) || database.has_tables(SECOND), sessions, read };

/// The tables of each generation, the sessions first.
const FIRST: &[&str] = &["session", "message", "part"];
const SECOND: &[&str] = &["session_v2", "session_message"];

/// Rows change in place, and a session's own time does not follow them.
fn sessions(database: &Database) -> Result<BTreeMap<String, u64>> {
    let mut digests = BTreeMap::<String, u64>::new();
    for tables in [FIRST, SECOND].into_iter().filter(|tables| database.has_tables(tables)) {
        for (at, table) in tables.iter().enumerate() {
            let (session, size) = if at == 0 { ("id", "0") } else { ("session_id", "octet_length(data)") };
            let sql = format!("select {session}, concat_ws(' ', id, time_updated, {size}) from {table}");
            database.rows(&sql, [], |row| {
                let digest = digests.entry(row.get(0)?).or_default();
                *digest = digest.wrapping_add(key(&[table, &row.get::<_, String>(1)?]));
                Ok(())
            })?;
        }
    }
    Ok(digests)
}

fn header(database: &Database, tables: &[&str], id: &str) -> Result<Option<Header>> {
    if !database.has_tables(tables) {
        return Ok(None);
    }
    let sql = format!("select parent_id, directory, version, title, time_created from {} where id = ?", tables[0]);
    let header = |row: &Row| {
        let text = |at| row.get::<_, Option<String>>(at).ok().flatten().filter(|text| !text.is_empty());
        let created_at = row.get(4).ok().and_then(DateTime::from_timestamp_millis);
        Ok(Header {
            id: id.to_owned(),
            parent_id: text(0),
            directory: text(1),
            version: text(2),
            title: text(3),
            created_at,
        })
    };
    Ok(database.rows(&sql, [id], header)?.pop())
}

/// A message or a part.
struct Stored {
    id: String,
    /// A message's type in 2.x, or the id of a part's message.
    label: String,
    data: Vec<u8>,
}

impl Stored {
    fn all(database: &Database, sql: &str, session_id: &str) -> Result<Vec<Self>> {
        database.rows(sql, [session_id], |row| {
            let bytes = row.get_ref(2)?.as_bytes().unwrap_or_default().trim_ascii();
            let needs_mending =
                memchr::memmem::find(bytes, b"\\ud").is_some() || simdutf8::basic::from_utf8(bytes).is_err();
            let data = if needs_mending { json::salvage(bytes).concat() } else { bytes.to_vec() };
            Ok(Self { id: row.get(0)?, label: row.get(1)?, data })
        })
    }

    fn fault(&self, reason: &Reason) -> Reason {
        format!("the row {}: {}", self.id, reason.replacen("the line", "its data", 1))
    }
}

/// A session that was migrated is in both generations, and the newer one counts.
fn read(database: &Database, id: &str, sink: &mut Sink) -> Result<SessionRead> {
    let (mut found, mut messages, mut parts) = (header(database, SECOND, id)?, Vec::new(), Vec::new());
    if found.is_some() {
        messages =
            Stored::all(database, "select id, type, data from session_message where session_id = ? order by seq", id)?;
    }
    let has_answers = messages.iter().any(|message| message.label == "assistant");
    if !has_answers && let Some(older) = header(database, FIRST, id)? {
        let sql = "select id, '', data from message where session_id = ? order by time_created, id";
        let older_messages = Stored::all(database, sql, id)?;
        if found.is_none() || !older_messages.is_empty() {
            (found, messages) = (Some(older), older_messages);
            parts =
                Stored::all(database, "select id, message_id, data from part where session_id = ? order by id", id)?;
        }
    }
    let mut read = SessionRead { rows: (messages.len() + parts.len()) as u64, faults: Vec::new() };
    let Some(mut session) = found.and_then(|header| Session::begin(&header, sink)) else { return Ok(read) };
    let mut parts_of = HashMap::<&str, Vec<Part>>::new();
    for part in &parts {
        match json::parse(&part.data) {
            Ok(parsed) => parts_of.entry(&part.label).or_default().push(parsed),
            Err(reason) => read.faults.push(part.fault(&reason)),
        }
    }
    for (at, stored) in messages.iter().enumerate() {
        let taken = json::parse(&stored.data).and_then(|message: Message| {
            let kind = if stored.label.is_empty() {
                message.role.text().unwrap_or_default()
            } else {
                stored.label.as_str().into()
            };
            let parts = parts_of.get(stored.id.as_str()).map_or(&*message.content, Vec::as_slice);
            session.take(&kind, &message, parts, at + 1 == messages.len(), sink)
        });
        read.faults.extend(taken.err().map(|reason| stored.fault(&reason)));
    }
    Ok(read)
}
