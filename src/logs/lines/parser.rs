//! Parses a chunk of a yakOS log or a receipts file, in parallel.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::logs::Format;
use crate::logs::discover::{is_hook_log, log_stem};
use crate::logs::json::{self, Entries, Reason};
use crate::logs::placement::Placement;
use crate::logs::reader::{Chunk, Record};
use crate::logs::receipts::{self, Receipt};
use crate::logs::sources::Job;
use crate::logs::yakos::events::{self, Event};
use crate::logs::yakos::hooks::{self, HookEvent};
use crate::projects::short_name;

/// A line of any of the three kinds.
#[expect(clippy::large_enum_variant, reason = "nearly every line is the large variant")]
pub(super) enum Line<'a> {
    Event(Event<'a>),
    Hook(HookEvent<'a>),
    Receipt(Receipt<'a>),
}

impl Line<'_> {
    pub(super) fn ts(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::Event(event) => Some(event.ts),
            Self::Hook(event) => Some(event.ts),
            Self::Receipt(receipt) => receipt.ts,
        }
    }
}

/// What a file's place says about its lines.
pub(super) struct Parser<'a> {
    format: Format,
    /// The hook whose log this is, by the file's name.
    hook: Option<&'a str>,
    /// The project folder that the file lies in.
    pub(super) folder: Option<String>,
    /// A receipt does not name its project, so equal receipts of two projects need different keys.
    salt: u64,
}

pub(super) struct Parsed<'a> {
    pub(super) number: u64,
    pub(super) bytes: &'a [u8],
    pub(super) hash: u64,
    pub(super) line: Result<Line<'a>, Reason>,
}

impl<'p> Parser<'p> {
    pub(super) fn of(job: &'p Job, placement: &Placement) -> Self {
        let path = &job.file.path;
        let folder =
            if job.format == Format::Receipts { receipts::project_folder(path) } else { hooks::owner_folder(path) };
        let project =
            folder.as_deref().filter(|_| job.format == Format::Receipts).map(|folder| placement.project(folder));
        let salt = project.map_or(0, |project| xxh3_64(short_name(&project).as_bytes()));
        Self { format: job.format, hook: log_stem(path).filter(|_| is_hook_log(path)), folder, salt }
    }

    fn line<'a>(&'a self, bytes: &'a [u8]) -> Result<Line<'a>, Reason> {
        let entries = Entries::parse(bytes)?;
        let folder = self.folder.as_deref();
        if self.format == Format::Receipts {
            return receipts::parse(&entries, folder).map(Line::Receipt);
        }
        if let Some(kind) = entries.get("type").text().filter(|_| self.hook.is_none()) {
            return events::parse(&entries, kind).map(Line::Event);
        }
        let in_buffer = || entries.get("input").json().and(Some("supervisor-buffer"));
        let hook = self
            .hook
            .map(Cow::Borrowed)
            .or_else(|| entries.get("hook").text())
            .or_else(|| in_buffer().map(Cow::Borrowed));
        hooks::parse(&entries, hook.ok_or("the line has no type")?, folder).map(Line::Hook)
    }

    fn parse<'a>(&'a self, number: u64, bytes: &'a [u8]) -> Parsed<'a> {
        let line = self.line(bytes);
        Parsed { number, bytes, hash: json::content_hash(bytes) ^ self.salt, line }
    }

    /// Parses a chunk. `salvaged` holds the pieces of the records that did not parse as they stood.
    pub(super) fn parse_chunk<'a>(&'a self, chunk: &'a Chunk, salvaged: &'a mut Vec<Vec<Vec<u8>>>) -> Vec<Parsed<'a>> {
        let records: Vec<Record> = chunk.records().collect();
        let parse_record = |record: Record<'a>| match record.bytes {
            Ok(bytes) => self.parse(record.line, bytes),
            Err(fault) => Parsed { number: record.line, bytes: &[], hash: 0, line: Err(fault.to_string()) },
        };
        let parsed: Vec<Parsed> = records.into_par_iter().with_min_len(256).map(parse_record).collect();
        let needs_salvage = |parsed: &Parsed| parsed.line.is_err() && !parsed.bytes.is_empty();
        salvaged.extend(parsed.iter().filter(|parsed| needs_salvage(parsed)).map(|parsed| json::salvage(parsed.bytes)));
        if salvaged.is_empty() {
            return parsed;
        }
        let mut salvaged = salvaged.iter();
        let mut all = Vec::with_capacity(parsed.len());
        for parsed in parsed {
            match needs_salvage(&parsed).then(|| salvaged.next()).flatten() {
                Some(pieces) => all.extend(pieces.iter().map(|piece| self.parse(parsed.number, piece))),
                None => all.push(parsed),
            }
        }
        all
    }
}
