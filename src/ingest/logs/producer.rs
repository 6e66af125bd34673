//! The reading thread: takes each file's new lines, drops those already stored, and makes batches.

use std::io;
use std::sync::mpsc::{self, SyncSender};

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};

use super::pairing::Pairing;
use super::parser::{Parsed, Parser};
use super::rows::{Event, HookEvent, Line, Receipt, STARTED, VIOLATION};
use super::seen::Seen;
use super::{LogFormat, RowGroup, Span, StoreRequest, Stored};
use crate::ingest::placement::SeenPaths;
use crate::ingest::positions::{Job, Progress};
use crate::ingest::reader::LineReader;
use crate::ingest::rejects::Rejects;
use crate::ingest::{Context, ReadSoFar};
use crate::store::{Batch, Row};

pub(super) struct Producer<'a> {
    context: &'a Context,
    pairing: &'a mut Pairing,
    requests: SyncSender<StoreRequest>,
    seen: Seen,
    stored: Stored,
    /// The span of time whose stored keys are in `seen`.
    fetched: Option<Span>,
}

impl<'a> Producer<'a> {
    pub(super) fn new(
        context: &'a Context,
        pairing: &'a mut Pairing,
        stored: Stored,
        keys: Vec<u64>,
        requests: SyncSender<StoreRequest>,
    ) -> Self {
        let mut seen = Seen::default();
        seen.add_stored(keys);
        Self { context, pairing, requests, seen, stored, fetched: None }
    }

    pub(super) fn read_all(mut self, jobs: &[(Job, LogFormat)], so_far: &mut ReadSoFar) -> Result<()> {
        for (job, format) in jobs {
            let ended = match self.read(job, *format, so_far) {
                Ok(progress) => Ok(progress),
                Err(error) => Err(error.downcast::<io::Error>()?),
            };
            so_far.note(job, ended, self.context);
        }
        Ok(())
    }

    fn read(&mut self, job: &Job, format: LogFormat, so_far: &mut ReadSoFar) -> Result<Progress> {
        let parser = Parser::of(job, format, &self.context.placement);
        let (mut reader, from) = job.open()?;
        let mut rejects = Rejects::of(job, self.context.now);
        let mut paths = SeenPaths::default();
        let mut near_ts = None;
        let mut has_counted_start = from.bytes == 0;
        self.seen.start_file();

        let read = (|| {
            while let Some(chunk) = reader.next_chunk()? {
                let mut salvaged = Vec::new();
                let mut parsed = parser.parse_chunk(&chunk, &mut salvaged);
                self.fetch_keys(parsed.iter().filter_map(|parsed| parsed.line.as_ref().ok()?.ts()))?;
                let mut good = parsed.iter().filter(|parsed| parsed.line.is_ok()).map(|parsed| parsed.hash);
                if !has_counted_start && good.any(|hash| self.seen.is_known_elsewhere(hash)) {
                    self.count_start(reader.before(from)?, &parser)?;
                    has_counted_start = true;
                }

                let mut rows = Rows::default();
                for Parsed { number, bytes, hash, line } in &mut parsed {
                    so_far.lines_read += 1;
                    match line {
                        Ok(line) => {
                            near_ts = line.ts().or(near_ts);
                            match self.seen.count(*hash) {
                                Some(key) => {
                                    self.keep(line, (key, job.source_id, *number as i64), &mut paths, &mut rows)
                                }
                                None => so_far.lines_known += 1,
                            }
                        }
                        Err(reason) => rejects.add(*number, bytes, std::mem::take(reason), near_ts),
                    }
                }
                self.send(RowGroup::Starts, rows.starts)?;
                self.send(RowGroup::Violations, rows.violations)?;
                self.send(RowGroup::OtherEvents, rows.other_events)?;
                self.send(RowGroup::Hooks, rows.hooks)?;
                self.send(RowGroup::Receipts, rows.receipts)?;
                self.context.progress.inc(chunk.length);
            }
            anyhow::Ok(reader.position()?)
        })();
        let is_nameless = parser.origin.folder.is_some() && paths.are_all_excluded();
        so_far.paths.absorb(paths);
        so_far.rejects.extend(rejects.finish());
        Ok(Progress { position: read?, is_nameless, ..Progress::default() })
    }

    /// A new line equals a stored one. Whether it is a twin or a copy depends on how often the part
    /// of the file before it holds that line, so only now is that part looked at again.
    fn count_start(&mut self, mut start: LineReader, parser: &Parser) -> Result<()> {
        while let Some(chunk) = start.next_chunk()? {
            for parsed in parser.parse_chunk(&chunk, &mut Vec::new()).iter().filter(|parsed| parsed.line.is_ok()) {
                self.seen.count(parsed.hash);
            }
        }
        Ok(())
    }

    fn keep<'r, 'l>(
        &mut self,
        line: &'r mut Line<'l>,
        origin: (u64, u64, i64),
        paths: &mut SeenPaths,
        rows: &mut Rows<'r, 'l>,
    ) {
        self.stored.last_order += 1;
        let order = self.stored.last_order;
        let placement = &self.context.placement;
        match line {
            Line::Event(event) => {
                ((event.key, event.source_id, event.line), event.log_order) = (origin, order);
                self.pairing.see(event);
                if paths.admits(event.path.as_deref(), placement) {
                    match event.r#type.as_ref() {
                        STARTED => rows.starts.push(event),
                        VIOLATION => rows.violations.push(event),
                        _ => rows.other_events.push(event),
                    }
                } else {
                    self.pairing.exclude(event);
                }
            }
            Line::Hook(event) if paths.admits(event.path, placement) => {
                ((event.key, event.source_id, event.line), event.log_order) = (origin, order);
                rows.hooks.push(event);
            }
            Line::Receipt(receipt) if paths.admits(receipt.path, placement) => {
                ((receipt.key, receipt.source_id, receipt.line), receipt.log_order) = (origin, order);
                rows.receipts.push(receipt);
            }
            Line::Hook(_) | Line::Receipt(_) => {}
        }
    }

    /// Identical lines have identical times, so only stored keys from these times can matter.
    fn fetch_keys(&mut self, times: impl Iterator<Item = DateTime<Utc>> + Clone) -> Result<()> {
        // The store keeps microseconds, so a finer time would seem to lie after its own stored line.
        let as_stored = |time: Option<DateTime<Utc>>| DateTime::from_timestamp_micros(time?.timestamp_micros());
        let new = as_stored(times.clone().min()).zip(as_stored(times.max()));
        let wanted = new.zip(self.stored.first_ts.zip(self.stored.last_ts));
        let Some((first, last)) = wanted.map(|(new, stored)| (new.0.max(stored.0), new.1.min(stored.1))) else {
            return Ok(());
        };
        if first > last {
            return Ok(());
        }
        let gaps = match self.fetched {
            Some((from, to)) => vec![(first < from).then_some((first, from)), (last > to).then_some((to, last))],
            None => vec![Some((first, last))],
        };
        for span in gaps.into_iter().flatten() {
            let (reply, keys) = mpsc::sync_channel(1);
            self.ask(StoreRequest::FetchKeys { span, reply })?;
            self.seen.add_stored(keys.recv()?);
        }
        self.fetched = Some(self.fetched.map_or((first, last), |(from, to)| (from.min(first), to.max(last))));
        Ok(())
    }

    fn send<R: Row>(&self, group: RowGroup, rows: Vec<&R>) -> Result<()> {
        Batch::of(rows.into_iter())?.map_or(Ok(()), |batch| self.ask(StoreRequest::Load { group, batch }))
    }

    fn ask(&self, request: StoreRequest) -> Result<()> {
        self.requests.send(request).map_err(|_| anyhow!("loading has stopped"))
    }
}

/// The new rows of one chunk.
#[derive(Default)]
struct Rows<'r, 'l> {
    starts: Vec<&'r Event<'l>>,
    violations: Vec<&'r Event<'l>>,
    other_events: Vec<&'r Event<'l>>,
    hooks: Vec<&'r HookEvent<'l>>,
    receipts: Vec<&'r Receipt<'l>>,
}
