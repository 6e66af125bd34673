//! Finds what an older parser made of a file that cannot be resumed, such as a compressed or a moved one.
//!
//! Its lines may have been read under an earlier name, or before it was compressed.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::positions::{Job, file_hash};
use super::reader::{self, Position};
use crate::base::{files, queries};
use crate::store::Store;

/// A read by another version of a parser.
#[derive(Deserialize)]
struct EarlierRead {
    source_id: u64,
    file_hash: u64,
    size_bytes: u64,
    read_bytes: u64,
    head_hash: u64,
    tail_hash: u64,
}

impl EarlierRead {
    fn position(&self, bytes: u64) -> Position {
        Position { bytes, lines: 0, head_hash: self.head_hash, tail_hash: self.tail_hash }
    }

    /// Whether it was of these very bytes, or of a start of them.
    fn was_of_whole(&self, job: &Job) -> bool {
        // Earlier releases kept no hashes of such a file.
        if (self.head_hash, self.tail_hash) == (0, 0) {
            return self.size_bytes == job.file.size && self.file_hash == file_hash(&job.file.path);
        }
        let whole = self.position(self.size_bytes);
        (self.size_bytes == job.file.size || self.file_hash == file_hash(&job.file.path))
            && files::open_regular(&job.file.path).is_ok_and(|file| whole.holds_for(&file))
    }
}

/// The ids of the reads by other versions whose lines these jobs will all read again.
pub(super) fn reads_of(store: &Store, jobs: &[&Job]) -> Result<Vec<u64>> {
    let (mut by_source, mut outdated) = (HashMap::<&str, Vec<EarlierRead>>::new(), Vec::new());
    for job in jobs {
        let source = job.source;
        if !by_source.contains_key(source.name) {
            let params = [source.name.into(), source.parser_version.into()];
            by_source.insert(source.name, store.rows(queries::text("ingest/earlier_reads.sql"), &params)?);
        }
        let (whole, plain): (Vec<_>, Vec<_>) = by_source[source.name].iter().partition(|read| read.read_bytes == 0);
        outdated.extend(whole.iter().filter(|read| read.was_of_whole(job)).map(|read| read.source_id));

        let positions: Vec<Position> = plain.iter().map(|read| read.position(read.read_bytes)).collect();
        let holding = reader::holding_once_decoded(&job.file.path, &positions);
        outdated.extend(holding.into_iter().map(|at| plain[at].source_id));
    }
    Ok(outdated)
}
