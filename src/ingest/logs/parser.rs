//! Parses a chunk of a log, in parallel.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::rows::Line;
use super::{LogFormat, Origin};
use crate::ingest::json::{self, Entries, Reason};
use crate::ingest::placement::Placement;
use crate::ingest::positions::Job;
use crate::ingest::reader::{Chunk, Record};
use crate::settings::projects::last_part;

/// Parses the lines of one file.
pub(super) struct Parser {
    format: LogFormat,
    pub(super) origin: Origin,
    salt: u64,
}

pub(super) struct Parsed<'a> {
    pub(super) number: u64,
    pub(super) bytes: &'a [u8],
    pub(super) hash: u64,
    pub(super) line: Result<Line<'a>, Reason>,
}

impl Parser {
    pub(super) fn of(job: &Job, format: LogFormat, placement: &Placement) -> Self {
        let origin = (format.origin)(&job.file.path);
        let folder = origin.folder.as_deref().filter(|_| format.is_keyed_by_project);
        let salt = folder.map_or(0, |folder| xxh3_64(last_part(&placement.project(folder)).as_bytes()));
        Self { format, origin, salt }
    }

    fn parse<'a>(&'a self, number: u64, bytes: &'a [u8]) -> Parsed<'a> {
        let line = Entries::parse(bytes).and_then(|entries| (self.format.parse)(&entries, &self.origin));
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
