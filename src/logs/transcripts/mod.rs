//! Loads Claude Code's and Codex's transcripts, many files at a time.

mod claude;
mod codex;
mod facts;
mod merge;
mod outcome;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rayon::prelude::*;

use self::facts::Facts;
use super::json::{self, Reason};
use super::placement::SeenPaths;
use super::rejects::{Reject, Rejects};
use super::sources::{Job, Progress};
use super::{Context, Format, Harvest, prices};
use crate::store::Store;

/// How many facts are gathered before they are merged into the store; this bounds the memory.
const FACTS_PER_MERGE: usize = 100_000;

/// A reader of one very large file hands over its facts at this size.
const FACTS_PER_PARCEL: usize = 10_000;

/// Handing over each small file by itself would cost more in waking threads than in parsing.
const MAX_FILES_PER_PARCEL: usize = 64;

const QUEUE_LENGTH: usize = 32;

/// A parser of one transcript.
trait Parser {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason>;

    /// What the next read needs to know to go on from here. It holds no text from the transcript.
    fn state(&self) -> Option<String>;
}

/// Where a parser puts what it finds.
struct Sink<'a> {
    job: &'a Job,
    context: &'a Context,
    facts: Facts,
    paths: SeenPaths,
    /// The working folder of the latest line that named one.
    path: Option<Arc<str>>,
    is_excluded: bool,
    /// The latest model, and its name in the price list.
    model: Option<(Arc<str>, Arc<str>)>,
    last_ts: Option<DateTime<Utc>>,
    passed_over: i64,
}

impl Sink<'_> {
    /// Notes a line's working folder, if it has one, and tells whether its facts are wanted.
    fn enter(&mut self, path: Option<&str>) -> bool {
        if path.is_some() && path != self.path.as_deref() {
            self.is_excluded = !self.paths.admits(path, &self.context.placement);
            self.path = path.map(Arc::from);
        }
        !self.is_excluded
    }

    fn model_names(&mut self, model: Option<&str>) -> (Option<Arc<str>>, Option<Arc<str>>) {
        if model != self.model.as_ref().map(|(name, _)| &**name) {
            self.model = model.map(|model| (model.into(), prices::price_name(model).into()));
        }
        self.model.clone().unzip()
    }
}

/// What a reading thread hands over: some facts, and the files that it has finished.
#[derive(Default)]
struct Parcel<'a> {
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

pub(super) fn load(store: &Store, jobs: &[Job], context: &Context, harvest: &mut Harvest) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let (outbox, inbox) = mpsc::sync_channel(QUEUE_LENGTH);
    let read_some = move |jobs| {
        let mut parcel = Parcel::default();
        <[Job]>::iter(jobs).for_each(|job| read(job, context, &mut parcel, &outbox));
        outbox.send(parcel).ok()
    };
    // Few files are shared out singly, since they may be huge.
    let files_per_parcel = (jobs.len() / 64).clamp(1, MAX_FILES_PER_PARCEL);
    thread::scope(|scope| {
        // Files are taken in order, so that rows of one time and project end up close together.
        scope.spawn(move || jobs.chunks(files_per_parcel).par_bridge().try_for_each(read_some));
        let mut gathered = Facts::default();
        for Parcel { facts, files } in inbox {
            gathered.absorb(facts);
            for FileRead { job, ended, lines, rejects, paths } in files {
                harvest.note(job, ended, context);
                harvest.lines_read += lines;
                harvest.rejects.extend(rejects);
                harvest.paths.absorb(paths);
            }
            if gathered.len() >= FACTS_PER_MERGE {
                merge::all(store, &std::mem::take(&mut gathered))?;
            }
        }
        merge::all(store, &gathered)
    })
}

/// Reads one file into a parcel. A very large file sends most of its facts ahead.
fn read<'a>(job: &'a Job, context: &Context, parcel: &mut Parcel<'a>, outbox: &SyncSender<Parcel<'a>>) {
    let (facts, paths) = Default::default();
    let mut sink =
        Sink { job, context, facts, paths, path: None, is_excluded: false, model: None, last_ts: None, passed_over: 0 };
    let mut rejects = Rejects::of(job, context.now);
    let mut lines = 0;
    let mut read_lines = || {
        let (mut reader, from) = job.open()?;
        let state = job.state.as_deref().filter(|_| from.bytes > 0);
        let mut parser: Box<dyn Parser> = match job.format {
            Format::Codex => Box::new(codex::Rollout::new(&job.file.path, state)),
            _ => Box::new(claude::Transcript::new(&job.file.path, state)),
        };
        while let Some(chunk) = reader.next_chunk()? {
            for record in chunk.records() {
                lines += 1;
                match record.bytes {
                    Ok(bytes) if parser.line(bytes, record.line, &mut sink).is_ok() => {}
                    Ok(bytes) => {
                        for piece in json::salvage(bytes) {
                            if let Err(reason) = parser.line(&piece, record.line, &mut sink) {
                                rejects.add(record.line, &piece, reason, sink.last_ts);
                            }
                        }
                    }
                    Err(fault) => rejects.add(record.line, &[], fault.to_string(), sink.last_ts),
                }
            }
            context.progress.inc(chunk.length);
            if sink.facts.len() >= FACTS_PER_PARCEL {
                let ahead = Parcel { facts: std::mem::take(&mut sink.facts), files: Vec::new() };
                outbox.send(ahead).map_err(|_| io::ErrorKind::Interrupted)?;
            }
        }
        let is_nameless = sink.paths.are_all_excluded();
        let state = parser.state().filter(|_| !is_nameless);
        // Without its state, a file can only be read from the start.
        let position = if is_nameless { Default::default() } else { reader.position()? };
        Ok(Progress { position, state, passed_over: sink.passed_over, is_nameless })
    };
    let ended = read_lines();
    if !sink.paths.are_all_excluded() {
        parcel.facts.absorb(sink.facts);
    }
    parcel.files.push(FileRead { job, ended, lines, rejects: rejects.finish(), paths: sink.paths });
}
