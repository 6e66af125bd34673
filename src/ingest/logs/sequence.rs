//! The part of reading that must go in the order of the log: which lines are new, and what the source makes of them.

use std::sync::mpsc::{self, SyncSender};

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};

use super::parser::{Parsed, Parser};
use super::seen::Seen;
use super::stored::{self, Span, Stored};
use super::{Batches, Log, Request, Stamp};
use crate::ingest::placement::{Placement, SeenPaths};
use crate::ingest::positions::Job;
use crate::ingest::reader::LineReader;
use crate::ingest::rejects::Rejects;

pub(super) struct Sequence<'a, L> {
    log: &'a mut L,
    placement: &'a Placement,
    requests: SyncSender<Request>,
    seen: Seen,
    last_order: i64,
    /// The span of time that the stored lines cover.
    stored: Option<Span>,
    /// The span of time whose stored keys are in `seen`.
    fetched: Option<Span>,
}

/// What the chunks of one file have shown.
pub(super) struct FileSoFar<'a, L: Log> {
    source_id: u64,
    parser: &'a Parser<L>,
    /// The part of the file before the new lines, until its lines have been counted.
    start: Option<LineReader>,
    /// The time of the last good line.
    near_ts: Option<DateTime<Utc>>,
    pub(super) rejects: Rejects,
    pub(super) paths: SeenPaths,
    pub(super) lines_read: u64,
    pub(super) lines_known: u64,
}

impl<'a, L: Log> FileSoFar<'a, L> {
    pub(super) fn new(job: &Job, parser: &'a Parser<L>, start: Option<LineReader>, now: DateTime<Utc>) -> Self {
        let (rejects, paths) = (Rejects::of(job, now), SeenPaths::default());
        Self { source_id: job.source_id, parser, start, near_ts: None, rejects, paths, lines_read: 0, lines_known: 0 }
    }
}

impl<'a, L: Log> Sequence<'a, L> {
    pub(super) fn new(log: &'a mut L, stored: Stored, placement: &'a Placement, requests: SyncSender<Request>) -> Self {
        let mut seen = Seen::default();
        seen.add_stored(stored.timeless_keys);
        Self { log, placement, requests, seen, last_order: stored.last_order, stored: stored.span, fetched: None }
    }

    pub(super) fn start_file(&mut self) {
        self.seen.start_file();
    }

    /// The lines of a chunk that are to be stored.
    pub(super) fn new_lines<'p, 'l>(
        &mut self,
        parsed: &'p mut [Parsed<'l, L>],
        file: &mut FileSoFar<L>,
    ) -> Result<Vec<&'p L::Line<'l>>> {
        self.fetch_keys(parsed.iter().filter_map(|parsed| L::time(parsed.line.as_ref().ok()?)))?;
        let is_known = |parsed: &Parsed<L>| parsed.line.is_ok() && self.seen.is_known_elsewhere(parsed.hash);
        if let Some(start) = file.start.take_if(|_| parsed.iter().any(is_known)) {
            self.count_start(start, file.parser)?;
        }

        // Nearly every look into so large a set misses the cache, and in a loop of their own the misses overlap.
        let keys: Vec<_> =
            parsed.iter().map(|parsed| parsed.line.as_ref().ok().and_then(|_| self.seen.count(parsed.hash))).collect();
        let mut lines = Vec::with_capacity(parsed.len());
        for (Parsed { number, bytes, line, .. }, key) in parsed.iter_mut().zip(keys) {
            file.lines_read += 1;
            let line = match line {
                Ok(line) => line,
                Err(reason) => {
                    file.rejects.add(*number, bytes, std::mem::take(reason), file.near_ts);
                    continue;
                }
            };
            file.near_ts = L::time(line).or(file.near_ts);
            let Some(key) = key else {
                file.lines_known += 1;
                continue;
            };
            self.last_order += 1;
            let stamp = Stamp { key, log_order: self.last_order, source_id: file.source_id, line: *number as i64 };
            if self.log.take(line, stamp, |path| file.paths.admits(path, self.placement)) {
                lines.push(&*line);
            }
        }
        Ok(lines)
    }

    /// Takes the next place in the order of loading, for rows that are still to be made.
    pub(super) fn reserve(&self) -> Result<SyncSender<Batches>> {
        let (outbox, batches) = mpsc::sync_channel(1);
        self.ask(Request::Load(batches)).map(|()| outbox)
    }

    /// A new line equals a stored one. Whether it is a twin or a copy depends on how often the part
    /// of the file before it holds that line, so only now is that part looked at again.
    fn count_start(&mut self, mut start: LineReader, parser: &Parser<L>) -> Result<()> {
        while let Some(chunk) = start.next_chunk()? {
            for parsed in parser.parse_chunk(&chunk, &mut Vec::new()).iter().filter(|parsed| parsed.line.is_ok()) {
                self.seen.count(parsed.hash);
            }
        }
        Ok(())
    }

    /// Identical lines have identical times, so only stored keys from these times can matter.
    fn fetch_keys(&mut self, times: impl Iterator<Item = DateTime<Utc>>) -> Result<()> {
        let Some(stored) = self.stored else { return Ok(()) };
        // The store keeps microseconds, so a finer time would seem to lie after its own stored line.
        let as_stored = times.filter_map(|time| DateTime::from_timestamp_micros(time.timestamp_micros()));
        let Some(new) = as_stored.map(|time| (time, time)).reduce(stored::joined) else { return Ok(()) };
        let (first, last) = (new.0.max(stored.0), new.1.min(stored.1));
        if first > last {
            return Ok(());
        }
        let gaps = match self.fetched {
            Some((from, to)) => vec![(first < from).then_some((first, from)), (last > to).then_some((to, last))],
            None => vec![Some((first, last))],
        };
        for span in gaps.into_iter().flatten() {
            let (reply, keys) = mpsc::sync_channel(1);
            self.ask(Request::FetchKeys { span, reply })?;
            self.seen.add_stored(keys.recv()?);
        }
        self.fetched = self.fetched.into_iter().chain([(first, last)]).reduce(stored::joined);
        Ok(())
    }

    fn ask(&self, request: Request) -> Result<()> {
        self.requests.send(request).map_err(|_| anyhow!("loading has stopped"))
    }
}
