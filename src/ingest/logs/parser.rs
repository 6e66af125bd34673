//! Parses a chunk of a log.

use xxhash_rust::xxh3::xxh3_64;

use super::Log;
use crate::ingest::json::{self, Entries, Reason};
use crate::ingest::placement::Placement;
use crate::ingest::positions::Job;
use crate::ingest::reader::{Chunk, Record};
use crate::settings::projects::last_part;

/// Parses the lines of one file.
pub(super) struct Parser<L: Log> {
    pub(super) origin: L::Origin,
    salt: u64,
}

pub(super) struct Parsed<'a, L: Log> {
    pub(super) number: u64,
    pub(super) bytes: &'a [u8],
    pub(super) hash: u64,
    pub(super) line: Result<L::Line<'a>, Reason>,
}

impl<L: Log> Parser<L> {
    pub(super) fn of(job: &Job, placement: &Placement) -> Self {
        let origin = L::origin(&job.file.path);
        let folder = L::folder(&origin).filter(|_| L::IS_KEYED_BY_PROJECT);
        let salt = folder.map_or(0, |folder| xxh3_64(last_part(&placement.project(folder)).as_bytes()));
        Self { origin, salt }
    }

    fn parse<'a>(&'a self, number: u64, bytes: &'a [u8]) -> Parsed<'a, L> {
        let line = Entries::parse(bytes).and_then(|entries| L::parse(&entries, &self.origin));
        Parsed { number, bytes, hash: json::content_hash(bytes) ^ self.salt, line }
    }

    /// Parses a chunk. `salvaged` holds the pieces of the records that did not parse as they stood.
    pub(super) fn parse_chunk<'a>(
        &'a self,
        chunk: &'a Chunk,
        salvaged: &'a mut Vec<Vec<Vec<u8>>>,
    ) -> Vec<Parsed<'a, L>> {
        let parse_record = |record: Record<'a>| match record.bytes {
            Ok(bytes) => self.parse(record.line, bytes),
            Err(fault) => Parsed { number: record.line, bytes: &[], hash: 0, line: Err(fault.to_string()) },
        };
        let parsed: Vec<_> = chunk.records().map(parse_record).collect();
        let needs_salvage = |parsed: &Parsed<L>| parsed.line.is_err() && !parsed.bytes.is_empty();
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
