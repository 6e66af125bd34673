//! Reads one file with its source's reader: line by line, whole, or as a database.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rusqlite::ErrorCode;
use serde::{Deserialize, Serialize};

use super::facts::{Facts, key};
use super::{OpenParser, Parser, Sink};
use crate::base::files;
use crate::ingest::json::{self, Reason};
use crate::ingest::positions::{Job, Progress};
use crate::ingest::reader::{Chunk, Database, Document, Position, Record};
use crate::ingest::rejects::Rejects;
use crate::ingest::{Context, Reader};

/// A reader of one very large file hands over its facts at this size.
const FACTS_PER_BATCH: usize = 10_000;

thread_local! {
    /// Each thread reads all its files into one buffer.
    static CHUNK: Cell<Chunk> = Cell::default();
}

/// How a source's documents are parsed. A document is read whole whenever it has changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DocumentFormat {
    pub(crate) read: fn(&Document, &mut Sink),
    /// The other files and folders whose change calls for reading it again.
    pub(crate) depends_on: fn(&Path) -> Vec<PathBuf>,
}

/// How a source's SQLite databases are parsed. Only the sessions that changed are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DatabaseFormat {
    pub(crate) recognises: fn(&Database) -> bool,
    /// Each session's id, with a number that changes whenever one of its rows does.
    pub(crate) sessions: fn(&Database) -> rusqlite::Result<BTreeMap<String, u64>>,
    pub(crate) read: fn(&Database, &str, &mut Sink) -> rusqlite::Result<SessionRead>,
}

/// How reading one session of a database went.
#[derive(Debug, Default)]
pub(crate) struct SessionRead {
    pub(crate) rows: u64,
    /// Each names its row.
    pub(crate) faults: Vec<Reason>,
}

/// By the hash of each session's id.
type SessionsRead = BTreeMap<u64, KnownSession>;

#[derive(Serialize, Deserialize)]
struct KnownSession {
    digest: u64,
    rows: u64,
    passed_over: i64,
}

pub(super) struct Reading<'a> {
    pub(super) job: &'a Job,
    pub(super) context: &'a Context,
    pub(super) sink: Sink<'a>,
    pub(super) rejects: Rejects,
    pub(super) records: u64,
    /// False once nobody takes facts any more.
    pub(super) send_ahead: &'a dyn Fn(Facts) -> bool,
}

/// Gives a parser one record, or what can be salvaged of a damaged one. The rest goes to `reject`, with a time near it.
pub(super) fn parse(
    parser: &mut dyn Parser,
    record: Record,
    sink: &mut Sink,
    mut reject: impl FnMut(&[u8], Reason, Option<DateTime<Utc>>),
) {
    match record.bytes {
        Ok(bytes) if parser.line(bytes, record.line, sink).is_ok() => {}
        Ok(bytes) => {
            for piece in json::salvage(bytes) {
                if let Err(reason) = parser.line(&piece, record.line, sink) {
                    reject(&piece, reason, sink.last_ts);
                }
            }
        }
        Err(fault) => reject(&[], fault.to_string(), sink.last_ts),
    }
}

impl Reading<'_> {
    pub(super) fn run(&mut self) -> io::Result<Progress> {
        let (position, state) = match self.job.reader {
            Reader::Transcript(open) => self.lines(open)?,
            Reader::Document(format) => self.document(format)?,
            Reader::Database(format) => self.database(format)?,
            Reader::Log(_) | Reader::ByName(_) => return Err(io::ErrorKind::Unsupported.into()),
        };
        // A database holds every project's sessions, so its name tells of none.
        let is_nameless = self.sink.paths.are_all_excluded() && !matches!(self.job.reader, Reader::Database(_));
        // Without its state, a file can only be read from the start.
        let (position, state) = if is_nameless { Default::default() } else { (position, state) };
        Ok(Progress { position, state, health: self.sink.health(), is_nameless, is_unsettled: self.sink.is_unsettled })
    }

    fn hand_over(&mut self) -> io::Result<()> {
        let is_full = self.sink.facts.len() >= FACTS_PER_BATCH;
        if is_full && !(self.send_ahead)(std::mem::take(&mut self.sink.facts)) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        Ok(())
    }

    fn reject(&mut self, line: u64, reason: Reason) {
        self.rejects.add(line, &[], reason, self.sink.last_ts);
    }

    fn lines(&mut self, open: OpenParser) -> io::Result<(Position, Option<String>)> {
        let (mut reader, from) = self.job.open()?;
        let mut parser = open(&self.job.file.path, self.job.state.as_deref().filter(|_| from.bytes > 0));
        let mut chunk = CHUNK.take();
        while reader.refill(&mut chunk)? {
            for record in chunk.records() {
                self.records += 1;
                let reject = |piece: &[u8], reason, near_ts| self.rejects.add(record.line, piece, reason, near_ts);
                parse(&mut *parser, record, &mut self.sink, reject);
            }
            self.context.progress.inc(chunk.length);
            self.hand_over()?;
        }
        chunk.shrink();
        CHUNK.set(chunk);
        Ok((reader.position()?, parser.state()))
    }

    fn document(&mut self, format: DocumentFormat) -> io::Result<(Position, Option<String>)> {
        let document = Document::read(&self.job.file.path)?;
        (format.read)(&document, &mut self.sink);
        document.take_faults().into_iter().for_each(|(line, reason)| self.reject(line, reason));
        self.records = document.record_count();
        self.context.progress.inc(self.job.file.size);
        Ok((Position { lines: document.lines, ..Position::default() }, None))
    }

    fn database(&mut self, format: DatabaseFormat) -> io::Result<(Position, Option<String>)> {
        // SQLite does not say why it cannot open a file.
        files::open_regular(&self.job.file.path)?;
        let mut known: SessionsRead =
            self.job.state.as_deref().and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
        let mut other_rows = 0;
        if let Err(error) = self.sessions(format, &mut known, &mut other_rows) {
            match error.sqlite_error_code() {
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                    self.reject(1, format!("the database is damaged or of an unknown version: {error}"));
                }
                // It may be busy, so it is tried again.
                Some(_) => return Err(io::Error::other(error)),
            }
        }
        self.sink.passed_over = known.values().map(|session| session.passed_over).sum();
        self.context.progress.inc(self.job.file.size);
        let lines = known.values().map(|session| session.rows).sum::<u64>() + other_rows;
        Ok((Position { lines, ..Position::default() }, serde_json::to_string(&known).ok()))
    }

    /// `other_rows` counts the rows of the sessions that are excluded or damaged, and so are looked at in every read.
    fn sessions(
        &mut self,
        format: DatabaseFormat,
        known: &mut SessionsRead,
        other_rows: &mut u64,
    ) -> rusqlite::Result<()> {
        let database = Database::open(&self.job.file.path)?;
        if !(format.recognises)(&database) {
            if !database.is_empty() {
                self.reject(1, format!("the database has no tables of {}'s sessions", self.job.source.title));
            }
            return Ok(());
        }
        for (id, digest) in (format.sessions)(&database)? {
            if known.get(&key(&[&id])).is_some_and(|session| session.digest == digest) {
                continue;
            }
            // A transaction for each session sees it whole, and holds up no checkpoint for long.
            let snapshot = database.connection.unchecked_transaction()?;
            let read = (format.read)(&database, &id, &mut self.sink)?;
            drop(snapshot);
            self.records += read.rows;
            let passed_over = std::mem::take(&mut self.sink.passed_over);
            if read.faults.is_empty() && !self.sink.is_excluded {
                known.insert(key(&[&id]), KnownSession { digest, rows: read.rows, passed_over });
            } else {
                known.remove(&key(&[&id]));
                *other_rows += read.rows.max(1);
            }
            read.faults.into_iter().for_each(|reason| self.reject(1, reason));
            if self.hand_over().is_err() {
                break;
            }
        }
        Ok(())
    }
}
