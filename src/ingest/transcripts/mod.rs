//! Loads transcripts, many files at a time.

mod calls;
mod conversation;
mod copies;
pub(crate) mod facts;
mod kinds;
pub(crate) mod live;
pub(super) mod merge;
mod open_calls;
pub(crate) mod outcome;
mod reading;
mod response;
mod running;
mod sink;
mod skills;
pub(crate) mod start;
mod threads;
mod tokens;

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use anyhow::Result;
use rayon::prelude::*;

pub(crate) use self::calls::{IMAGE_BYTES, Returned, ThreadState, ToolCall, Toolset, changed_lines, mcp_name};
pub(crate) use self::conversation::{Compaction, Conversation};
use self::facts::Facts;
use self::merge::Merger;
pub(crate) use self::open_calls::{OpenCall, OpenCalls};
use self::reading::Reading;
pub(crate) use self::reading::{DatabaseFormat, DocumentFormat, SessionRead};
pub(crate) use self::running::{RunState, RunningCalls};
pub(crate) use self::sink::{Place, Sink};
pub(crate) use self::tokens::Tokens;
use super::changes::Held;
use super::json::Reason;
use super::placement::SeenPaths;
use super::positions::{Job, Progress};
use super::rejects::{Reject, Rejects};
use super::{Context, ReadSoFar, empty_databases};
use crate::store::Store;

/// Facts are stored while the next files are parsed, but fewer than this are not worth the statements.
const LEAST_FACTS_PER_MERGE: usize = 16_000;

/// How many facts are gathered if they come faster than they are stored; this bounds the memory.
const MOST_FACTS_PER_MERGE: usize = 100_000;

/// Handing over each small file by itself would cost more in waking threads than in parsing.
const MAX_FILES_PER_BATCH: usize = 64;

const QUEUE_LENGTH: usize = 32;

/// Makes the parser for a file, given what [`Parser::state`] returned after its last read.
pub(crate) type OpenParser = fn(&Path, Option<&str>) -> Box<dyn Parser>;

/// A parser of one transcript.
pub(crate) trait Parser {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason>;

    /// What the next read needs to know to go on from here. It holds no text from the transcript.
    fn state(&self) -> Option<String>;
}

/// What a reading thread hands over: some facts, and the files that it has finished.
#[derive(Default)]
struct FactBatch<'a> {
    facts: Facts,
    files: Vec<FileRead<'a>>,
}

struct FileRead<'a> {
    job: &'a Job,
    ended: io::Result<Progress>,
    lines: u64,
    rejects: Vec<Reject>,
    paths: SeenPaths,
}

pub(super) fn load(store: &Store, jobs: &[Job], held: Held, context: &Context, so_far: &mut ReadSoFar) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let (outbox, inbox) = mpsc::sync_channel(QUEUE_LENGTH);
    let read_some = move |jobs| {
        let mut batch = FactBatch::default();
        <[Job]>::iter(jobs).for_each(|job| read(job, context, &mut batch, &outbox));
        outbox.send(batch).ok()
    };
    // Few files are shared out singly, since they may be huge.
    let files_per_batch = (jobs.len() / 64).clamp(1, MAX_FILES_PER_BATCH);
    thread::scope(|scope| {
        // Files are taken in order, so that rows of one time and project end up close together.
        scope.spawn(move || jobs.chunks(files_per_batch).par_bridge().try_for_each(read_some));
        // If storing fails, the inbox is dropped, and that ends the reading threads.
        let inbox = inbox;
        let mut merger = Merger::new(store, held, &mut so_far.changes);
        let (mut gathered, mut read_files) = (Facts::default(), Vec::new());
        loop {
            let batch = match gathered.len() {
                ..LEAST_FACTS_PER_MERGE => inbox.recv().ok(),
                LEAST_FACTS_PER_MERGE..MOST_FACTS_PER_MERGE => inbox.try_recv().ok(),
                _ => None,
            };
            match batch {
                Some(FactBatch { facts, files }) => {
                    gathered.absorb(facts);
                    read_files.extend(files);
                }
                None if gathered.len() >= LEAST_FACTS_PER_MERGE => merger.add(std::mem::take(&mut gathered))?,
                None => break,
            }
        }
        merger.add(gathered)?;
        merger.finish()?;
        for FileRead { job, ended, lines, rejects, paths } in read_files {
            if rejects.is_empty() && ended.as_ref().is_ok_and(|progress| progress.position.lines == 0) {
                so_far.skipped.extend(empty_databases::message(&job.file.path, job.source));
            }
            so_far.note(job, ended, context);
            so_far.lines_read += lines;
            so_far.rejects.extend(rejects);
            so_far.paths.absorb(paths);
        }
        Ok(())
    })
}

/// Reads one file into a batch. A very large file sends most of its facts ahead.
fn read<'a>(job: &'a Job, context: &Context, batch: &mut FactBatch<'a>, outbox: &SyncSender<FactBatch<'a>>) {
    let send_ahead = |facts| outbox.send(FactBatch { facts, files: Vec::new() }).is_ok();
    let (sink, rejects) = (Sink::new(job, context), Rejects::of(job, context.now));
    let mut reading = Reading { job, context, sink, rejects, records: 0, send_ahead: &send_ahead };
    let ended = reading.run();
    let Reading { sink, rejects, records, .. } = reading;
    if !sink.paths.are_all_excluded() {
        batch.facts.absorb(sink.facts);
    }
    batch.files.push(FileRead { job, ended, lines: records, rejects: rejects.finish(), paths: sink.paths });
}
