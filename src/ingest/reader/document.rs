//! Reads a file whole, for formats that are rewritten in place or whose records explain each other.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::{Path, PathBuf};

use regex::bytes::Regex;
use serde::Deserialize;

use super::framing::MAX_DOCUMENT_BYTES;
use super::{Chunk, Fault, LineReader, Position, is_longer_than};
use crate::base::files;
use crate::ingest::discover::{file_name, log_stem};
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
    /// A document over the limit is refused before it is held in memory.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        if is_one_document_over(path, MAX_DOCUMENT_BYTES as u64)? {
            return Err(io::Error::other(Fault::TooLarge));
        }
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

    /// Reads another file that belongs to this one, if it is there. One that cannot be read is a fault of this one.
    pub(crate) fn companion(&self, path: &Path) -> Option<Self> {
        let read = Self::read(path);
        if let Some(error) = read.as_ref().err().filter(|error| !files::is_absent(error)) {
            self.reject(1, format!("its file {}: {error}", file_name(path)));
        }
        read.ok()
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

    /// Whether any record's text matches, which is quicker to tell than parsing them.
    pub(crate) fn mentions(&self, pattern: &Regex) -> bool {
        self.chunks
            .iter()
            .flat_map(Chunk::records)
            .any(|record| record.bytes.is_ok_and(|bytes| pattern.is_match(bytes)))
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

/// Whether a file is over `limit`, and is one object or one array. In a file of lines, each line is a document.
fn is_one_document_over(path: &Path, limit: u64) -> io::Result<bool> {
    if !is_longer_than(files::open_regular(path)?, limit)? {
        return Ok(false);
    }
    let mut reader = LineReader::new(files::open_regular(path)?, Position::default())?;
    let mut objects = 0;
    while let Some(chunk) = reader.next_chunk()? {
        for record in chunk.records() {
            objects += 1;
            if reader.framer.is_in_array() || record.bytes.is_err() {
                return Ok(true);
            } else if objects == 2 {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn one_object_or_array_counts_by_its_decoded_size_and_lines_do_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let items = "{\"a\": 1},\n ".repeat(200_000);
        for (text, is_one) in [
            (format!("{{\"all\": [\n {items}{{}}]}}\n"), true),
            (format!("[\n {items}{{}}]\n"), true),
            ("{\"a\": 1}\n".repeat(200_000), false),
        ] {
            let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzipped.write_all(text.as_bytes()).unwrap();
            for saved in
                [text.clone().into_bytes(), gzipped.finish().unwrap(), zstd::encode_all(text.as_bytes(), 1).unwrap()]
            {
                std::fs::write(&path, saved).unwrap();
                let is_over = |limit: usize| is_one_document_over(&path, limit as u64).unwrap();
                assert_eq!((is_over(text.len()), is_over(text.len() - 1)), (false, is_one));
            }
        }
    }
}
