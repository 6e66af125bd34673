//! Reads a file whole, for formats that are rewritten in place or whose records explain each other.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Chunk, LineReader, Position};
use crate::base::files;
use crate::ingest::discover::log_stem;
use crate::ingest::json::{self, Reason};

/// The records of a file: its one object, the items of its array, or its lines.
pub(crate) struct Document {
    pub(crate) path: PathBuf,
    chunks: Vec<Chunk>,
    /// For each record that did not parse as it stands, what could be salvaged.
    salvaged: Vec<OnceCell<Vec<Vec<u8>>>>,
    faults: RefCell<Vec<(u64, Reason)>>,
    pub(in crate::ingest) lines: u64,
}

impl Document {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let mut reader = LineReader::new(files::open_regular(path)?, Position::default())?;
        reader.framer.allow_documents();
        let chunks: Vec<Chunk> = std::iter::from_fn(|| reader.next_chunk().transpose()).collect::<io::Result<_>>()?;
        let (lines, mut faults) = (reader.framer.lines(), Vec::new());
        // A file of lines may be in the middle of one, but a document is written at once.
        if reader.framer.is_unfinished() && log_stem(path).is_none() {
            faults.push((lines + 1, "the file is cut short, so the JSON that starts here does not end".into()));
        }
        let salvaged = chunks.iter().flat_map(Chunk::records).map(|_| OnceCell::new()).collect();
        Ok(Self { path: path.to_owned(), chunks, salvaged, faults: faults.into(), lines })
    }

    /// Each record that is a JSON object, with the line that it starts on. The others are rejected.
    pub(crate) fn records<'a, T: Deserialize<'a>>(&'a self) -> Vec<(u64, T)> {
        let mut parsed = Vec::new();
        for (record, salvaged) in self.chunks.iter().flat_map(Chunk::records).zip(&self.salvaged) {
            let mut keep = |result| match result {
                Ok(value) => parsed.push((record.line, value)),
                Err(reason) => self.reject(record.line, reason),
            };
            match record.bytes.map(|bytes| (json::parse(bytes), bytes)) {
                Ok((Err(_), bytes)) => {
                    salvaged.get_or_init(|| json::salvage(bytes)).iter().for_each(|piece| keep(json::parse(piece)));
                }
                Ok((whole, _)) => keep(whole),
                Err(fault) => keep(Err(fault.to_string())),
            }
        }
        parsed
    }

    /// The first record, or an empty one.
    pub(crate) fn first<'a, T: Deserialize<'a> + Default>(&'a self) -> T {
        self.records().into_iter().next().map(|(_, record)| record).unwrap_or_default()
    }

    pub(crate) fn reject(&self, line: u64, reason: Reason) {
        self.faults.borrow_mut().push((line, reason));
    }

    /// Rejects a line if reading it failed.
    pub(crate) fn check(&self, line: u64, read: Result<(), Reason>) {
        read.unwrap_or_else(|reason| self.reject(line, reason));
    }

    /// What was rejected, by line.
    pub(crate) fn take_faults(&self) -> Vec<(u64, Reason)> {
        self.faults.take()
    }

    pub(in crate::ingest) fn record_count(&self) -> u64 {
        self.salvaged.len() as u64
    }
}
