//! Loads the logs whose lines have no id of their own, and which may be rotated.
//!
//! Other threads read and parse; the calling thread, which owns the connection, loads.

mod in_turn;
mod parser;
mod reading;
mod seen;
mod sequence;
mod stored;

use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};

use self::sequence::Sequence;
use self::stored::{Span, Stored};
use super::json::{Entries, Reason};
use super::positions::Job;
use super::{Context, ReadSoFar, Reader, Sources};
use crate::store::{Batch, Store};

/// Enough chunks to keep parsing while DuckDB compresses a row group.
const QUEUE_LENGTH: usize = 64;

/// What a source makes of its lines. A value lasts for one ingest, and sees the new lines in the order of the logs.
pub(crate) trait Log: Send + Sized {
    /// What a file's place says about its lines.
    type Origin: Sync;
    type Line<'a>;

    /// The tables that hold its lines. Each has the columns of a [`Stamp`], and `ts`.
    const TABLES: &[&str];
    /// The table for each of [`Self::batches`]. Rows with other columns than the rest load faster by themselves,
    /// so a table may be named twice.
    const DESTINATIONS: &[&str] = Self::TABLES;
    /// True when a line does not name its project, so that equal lines of two projects need different keys.
    const IS_KEYED_BY_PROJECT: bool;
    /// Deletes what it made of the files in the temporary table `outdated_sources`.
    const DROP_OUTDATED: &str;

    fn origin(file: &Path) -> Self::Origin;

    /// The project folder that a file lies in.
    fn folder(origin: &Self::Origin) -> Option<&str>;

    fn parse<'a>(line: &Entries<'a>, origin: &'a Self::Origin) -> Result<Self::Line<'a>, Reason>;

    fn time(line: &Self::Line<'_>) -> Option<DateTime<Utc>>;

    fn begin(store: &Store) -> Result<Self>;

    /// Completes a new line, and tells whether to store it. `admits` is false for the path of an excluded project.
    fn take(&mut self, line: &mut Self::Line<'_>, stamp: Stamp, admits: impl FnOnce(Option<&str>) -> bool) -> bool;

    fn batches(lines: &[&Self::Line<'_>]) -> Result<Batches>;

    /// Runs once all rows are in their destinations.
    fn finish(self, _store: &Store) -> Result<()> {
        Ok(())
    }
}

/// The rows of one chunk for each of [`Log::DESTINATIONS`].
pub(crate) type Batches = Vec<Option<Batch>>;

/// What the reader knows of a new line.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) key: u64,
    /// Rises in the order of reading, across all sources.
    pub(crate) log_order: i64,
    pub(crate) source_id: u64,
    pub(crate) line: i64,
}

/// A [`Log`] as a value, for a source to hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogFormat {
    tables: &'static [&'static str],
    drop_outdated: &'static str,
    load: fn(&Store, &[&Job], &Context, &mut ReadSoFar) -> Result<()>,
}

impl LogFormat {
    pub(crate) const fn of<L: Log>() -> Self {
        Self { tables: L::TABLES, drop_outdated: L::DROP_OUTDATED, load: load_as::<L> }
    }
}

/// What the reading threads ask of the store, in the order of the logs.
enum Request {
    /// Load these rows, once they have been made.
    Load(Receiver<Batches>),
    /// Send back the keys of the stored lines from this span of time.
    FetchKeys { span: Span, reply: SyncSender<Vec<u64>> },
}

/// The sources that write such logs, by name.
fn formats(sources: Sources) -> impl Iterator<Item = (&'static str, LogFormat)> {
    sources.iter().filter_map(|source| match source.reader {
        Reader::Log(format) => Some((source.name, format)),
        _ => None,
    })
}

/// Drops the rows of the files in the temporary table `outdated_sources`, so that they are read again.
pub(super) fn drop_outdated(store: &Store, sources: Sources) -> Result<()> {
    formats(sources).try_for_each(|(_, format)| store.script(format.drop_outdated))
}

pub(super) fn load(store: &Store, jobs: &[Job], context: &Context, so_far: &mut ReadSoFar) -> Result<()> {
    for (name, format) in formats(context.sources) {
        let own: Vec<&Job> = jobs.iter().filter(|job| job.source.name == name).collect();
        if !own.is_empty() {
            (format.load)(store, &own, context, so_far)?;
        }
    }
    Ok(())
}

fn load_as<L: Log>(store: &Store, jobs: &[&Job], context: &Context, so_far: &mut ReadSoFar) -> Result<()> {
    let all_tables = formats(context.sources).flat_map(|(_, format)| format.tables.iter().copied());
    let stored = Stored::in_tables(store, L::TABLES, all_tables)?;
    let mut log = L::begin(store)?;

    let readers = rayon::ThreadPoolBuilder::new().start_handler(|_| give_way()).build()?;
    let (requests, inbox) = mpsc::sync_channel(QUEUE_LENGTH);
    thread::scope(|scope| {
        let sequence = Sequence::new(&mut log, stored, &context.placement, requests);
        let reading = scope.spawn(|| readers.install(|| reading::read_all(sequence, jobs, context, so_far)));
        // If loading fails, the inbox is dropped, and that ends the reading threads.
        let loaded = serve::<L>(store, inbox);
        let read = reading.join().map_err(|_| anyhow!("the reading thread panicked"))?;
        loaded.and(read)
    })?;
    log.finish(store)
}

/// Loading cannot be shared out, so parsing takes only the time that it leaves. Elsewhere than on
/// Linux, `nice` would apply to the whole process.
fn give_way() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(10).ok();
    }
}

fn serve<L: Log>(store: &Store, inbox: Receiver<Request>) -> Result<()> {
    let mut loaders: Vec<_> = L::DESTINATIONS.iter().map(|table| store.loader(table)).collect();
    for request in inbox {
        match request {
            Request::Load(batches) => {
                // A thread that could not make them reports why.
                for (loader, batch) in loaders.iter_mut().zip(batches.recv().unwrap_or_default()) {
                    batch.map_or(Ok(()), |batch| loader.add(batch))?;
                }
            }
            Request::FetchKeys { span, reply } => drop(reply.send(stored::keys_within(store, L::TABLES, span)?)),
        }
    }
    loaders.into_iter().try_for_each(|loader| loader.finish())
}
