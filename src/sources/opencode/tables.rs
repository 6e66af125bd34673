//! Reads sessions from the tables of 1.x and of 2.x. The database also holds credentials, so only the tables of sessions are touched.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use rusqlite::{Result, Row};

use super::session::{Entry, Header, Session};
use super::start::Section;
use super::wire::{Message, Part, is_headless};
use crate::ingest::json::{self, Raw, Reason};
use crate::ingest::reader::Database;
use crate::ingest::transcripts::facts::key;
use crate::ingest::transcripts::{DatabaseFormat, SessionRead, Sink};

pub(super) const FORMAT: DatabaseFormat =
    DatabaseFormat { recognises: |database| database.has_tables(FIRST) || database.has_tables(SECOND), sessions, read };

/// The tables of each generation, the sessions first.
const FIRST: &[&str] = &["session", "message", "part"];
const SECOND: &[&str] = &["session_v2", "session_message"];

/// 2.x keeps the parts of a message here until that message is complete.
const OPEN_PARTS: &str = "session_part";

/// Rows change in place, and a session's own time does not follow them.
fn sessions(database: &Database) -> Result<BTreeMap<String, u64>> {
    let mut digests = BTreeMap::<String, u64>::new();
    for table in [FIRST, SECOND, &[OPEN_PARTS]].into_iter().filter(|tables| database.has_tables(tables)).flatten() {
        let (session, stamp) = match *table {
            "session" | "session_v2" => ("id", "id, 0"),
            OPEN_PARTS => ("session_id", "message_id, ordinal, octet_length(data)"),
            _ => ("session_id", "id, octet_length(data)"),
        };
        database.rows(&format!("select {session}, concat_ws(' ', time_updated, {stamp}) from {table}"), [], |row| {
            let digest = digests.entry(row.get(0)?).or_default();
            *digest = digest.wrapping_add(key(&[table, &row.get::<_, String>(1)?]));
            Ok(())
        })?;
    }
    Ok(digests)
}

fn header(database: &Database, tables: &[&str], id: &str) -> Result<Option<Header>> {
    if !database.has_tables(tables) {
        return Ok(None);
    }
    // The columns differ between versions, so they are taken by name.
    let sql = format!("select * from {} where id = ?", tables[0]);
    let header = |row: &Row| {
        let text = |column| row.get::<_, Option<String>>(column).ok().flatten().filter(|text| !text.is_empty());
        Ok(Header {
            id: id.to_owned(),
            parent_id: text("parent_id"),
            directory: text("directory"),
            version: text("version"),
            title: text("title"),
            created_at: row.get("time_created").ok().and_then(DateTime::from_timestamp_millis),
            is_headless: text("permission").is_some_and(|rules| is_headless(Raw::of(&rules))),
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
    updated_at: Option<DateTime<Utc>>,
}

impl Stored {
    fn all(database: &Database, sql: &str, session_id: &str) -> Result<Vec<Self>> {
        database.rows(sql, [session_id], |row| {
            let bytes = row.get_ref(2)?.as_bytes().unwrap_or_default().trim_ascii();
            let needs_mending =
                memchr::memmem::find(bytes, b"\\ud").is_some() || simdutf8::basic::from_utf8(bytes).is_err();
            let data = if needs_mending { json::salvage(bytes).concat() } else { bytes.to_vec() };
            let updated_at = row.get(3).ok().and_then(DateTime::from_timestamp_millis);
            Ok(Self { id: row.get(0)?, label: row.get(1)?, data, updated_at })
        })
    }

    fn fault(&self, reason: &Reason) -> Reason {
        format!("the row {}: {}", self.id, reason.replacen("the line", "its data", 1))
    }
}

/// A session that was migrated is in both generations, and the newer one counts.
fn read(database: &Database, id: &str, sink: &mut Sink) -> Result<SessionRead> {
    let (mut found, mut messages, mut parts) = (header(database, SECOND, id)?, Vec::new(), Vec::new());
    let mut sections = Vec::new();
    if found.is_some() {
        let sql = "select id, type, data, time_updated from session_message where session_id = ? order by seq";
        (messages, sections) = (Stored::all(database, sql, id)?, Section::all(database, id)?);
        if database.has_tables(&[OPEN_PARTS]) {
            let sql =
                "select message_id, message_id, data, null from session_part where session_id = ? order by ordinal";
            parts = Stored::all(database, sql, id)?;
        }
    }
    let has_answers = messages.iter().any(|message| message.label == "assistant");
    if !has_answers && let Some(older) = header(database, FIRST, id)? {
        let sql = "select id, '', data, null from message where session_id = ? order by time_created, id";
        let older_messages = Stored::all(database, sql, id)?;
        if found.is_none() || !older_messages.is_empty() {
            (found, messages) = (Some(older), older_messages);
            let sql = "select id, message_id, data, null from part where session_id = ? order by id";
            parts = Stored::all(database, sql, id)?;
        }
    }
    let mut read = SessionRead { rows: (messages.len() + parts.len()) as u64, faults: Vec::new() };
    let Some(header) = found else { return Ok(read) };
    let Some(mut session) = Session::begin(&header, sink) else { return Ok(read) };
    if let Some(ts) = header.created_at {
        session.open_with(&sections, sink.visit(&session.thread, ts, 1), sink);
    }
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
            let (updated_at, is_last) = (stored.updated_at, at + 1 == messages.len());
            session.take(&Entry { kind: &kind, message: &message, parts, updated_at, is_last }, sink)
        });
        read.faults.extend(taken.err().map(|reason| stored.fault(&reason)));
    }
    read.faults.append(&mut session.servers.faults);
    Ok(read)
}
