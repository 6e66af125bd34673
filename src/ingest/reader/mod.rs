//! The readers: any log, however it was saved, as a stream of JSON records; a whole document; and a database.

mod database;
mod document;
mod framing;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::database::Database;
pub(crate) use self::document::Document;
use self::framing::Framer;
pub(crate) use self::framing::{Chunk, Fault, Record};
use crate::base::files;

/// How many bytes at the start of a file, and before a position, identify what was read.
pub(super) const MARK_BYTES: u64 = 1024;

/// How far a file has been read, with enough of a fingerprint to tell that it is still that file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Position {
    /// Zero for a file that must be read from its start each time, such as a compressed one. The hashes are then
    /// those of the whole file.
    pub(crate) bytes: u64,
    /// The line ends before that byte.
    pub(crate) lines: u64,
    pub(crate) head_hash: u64,
    pub(crate) tail_hash: u64,
}

impl Position {
    fn at(file: &File, bytes: u64, lines: u64) -> io::Result<Self> {
        let mut mark = vec![0; bytes.min(MARK_BYTES) as usize];
        file.read_exact_at(&mut mark, 0)?;
        let head_hash = xxh3_64(&mark);
        let tail_start = bytes - mark.len() as u64;
        file.read_exact_at(&mut mark, tail_start)?;
        Ok(Self { bytes, lines, head_hash, tail_hash: xxh3_64(&mark) })
    }

    /// Whether the file still starts with the bytes that were read.
    pub(crate) fn holds_for(&self, file: &File) -> bool {
        self.bytes > 0 && Self::at(file, self.bytes, self.lines).is_ok_and(|now| now == *self)
    }
}

/// A stretch of an open file. It reads by offset, so several can share one descriptor.
struct Stretch {
    file: Arc<File>,
    range: Range<u64>,
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let room = self.range.end.saturating_sub(self.range.start).min(buffer.len() as u64);
        if room == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..room as usize], self.range.start)?;
        self.range.start += count as u64;
        Ok(count)
    }
}

/// Reads a file in chunks of whole records.
pub(crate) struct LineReader {
    file: Arc<File>,
    framer: Framer,
    /// Where in the file the framer started; `None` if its bytes are not the file's own.
    start: Option<u64>,
    /// The end of the file when it was opened. Appending leaves it true, and rewriting does not.
    opened_as: Option<Position>,
}

impl LineReader {
    /// Reads from `from`, which must hold for the file, to where the file ends now.
    pub(crate) fn new(file: File, from: Position) -> io::Result<Self> {
        let size = file.metadata()?.len();
        Self::between(Arc::new(file), from, size)
    }

    /// Reads the same open file from its start up to a position.
    pub(crate) fn before(&self, until: Position) -> io::Result<Self> {
        Self::between(Arc::clone(&self.file), Position::default(), until.bytes)
    }

    fn between(file: Arc<File>, from: Position, end: u64) -> io::Result<Self> {
        let mut head = [0; 4];
        let length = file.read_at(&mut head, 0)?;
        let stretch = |start| Stretch { file: Arc::clone(&file), range: start..end };
        let (framer, start) = match decoder(&head[..length], stretch(0))? {
            Some(decoded) => (Framer::new(decoded, 0, None), None),
            None => {
                let length = end.saturating_sub(from.bytes);
                (Framer::new(Box::new(stretch(from.bytes)), from.lines, Some(length)), Some(from.bytes))
            }
        };
        Ok(Self { opened_as: Position::at(&file, end, 0).ok(), file, framer, start })
    }

    /// In a file that nothing writes to any more, a last line without its end is a bad line.
    pub(crate) fn closed(mut self, is_closed: bool) -> Self {
        self.framer.is_closed = is_closed;
        self
    }

    /// The next records, or `None` at the end. A last line that is still being written is left.
    pub(crate) fn next_chunk(&mut self) -> io::Result<Option<Chunk>> {
        match self.framer.next_chunk() {
            Err(error) if self.is_damage(&error) => Ok(Some(self.framer.give_up())),
            chunk => chunk,
        }
    }

    /// Like [`Self::next_chunk`], into the memory of a chunk whose records are done with. False at the end.
    pub(crate) fn refill(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        match self.framer.refill(chunk) {
            Err(error) if self.is_damage(&error) => {
                *chunk = self.framer.give_up();
                Ok(true)
            }
            has_more => has_more,
        }
    }

    /// A decoder's complaint is about the file's content, so it is a bad line like any other.
    fn is_damage(&self, error: &io::Error) -> bool {
        self.start.is_none() && error.raw_os_error().is_none()
    }

    /// Where the next read of this file may start. One that was rewritten meanwhile starts over.
    pub(crate) fn position(&self) -> io::Result<Position> {
        let lines = self.framer.lines();
        let from_the_start = Position { lines, ..Position::default() };
        let Some(start) = self.start.filter(|_| self.framer.can_resume()) else {
            return Ok(self.opened_as.map_or(from_the_start, |opened| Position { bytes: 0, lines, ..opened }));
        };
        let end = start + self.framer.consumed();
        let position = match self.opened_as {
            Some(opened) if opened.bytes == end => Ok(Position { lines, ..opened }),
            _ => Position::at(&self.file, end, lines),
        };
        match position {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error),
            Ok(position) if self.opened_as.is_some_and(|opened| opened.holds_for(&self.file)) => Ok(position),
            _ => Ok(from_the_start),
        }
    }
}

/// Frames a text that is known to be whole, so that its last line waits for nothing.
pub(crate) fn chunks_of(text: &str) -> io::Result<Vec<Chunk>> {
    let mut framer = Framer::new(Box::new(io::Cursor::new(format!("{text}\n"))), 0, None);
    std::iter::from_fn(|| framer.next_chunk().transpose()).collect()
}

/// The indexes of those positions in plain files that hold for this file once any compression is undone.
pub(super) fn holding_once_decoded(path: &Path, positions: &[Position]) -> Vec<usize> {
    // The hash of the decoded bytes in a range, if the file has them all.
    let hash = |range: Range<u64>| {
        let (file, mut mark) = (files::open_regular(path).ok()?, vec![0; (range.end - range.start) as usize]);
        match decompressed(file.try_clone().ok()?).ok()? {
            Some(mut decoded) => {
                io::copy(&mut decoded.by_ref().take(range.start), &mut io::sink()).ok()?;
                decoded.read_exact(&mut mark).ok()?;
            }
            None => file.read_exact_at(&mut mark, range.start).ok()?,
        }
        Some(xxh3_64(&mark))
    };
    let mut heads = HashMap::new();
    let mut holds = |position: &Position| {
        let length = position.bytes.min(MARK_BYTES);
        *heads.entry(length).or_insert_with(|| hash(0..length)) == Some(position.head_hash)
            && hash(position.bytes - length..position.bytes) == Some(position.tail_hash)
    };
    (0..positions.len()).filter(|at| holds(&positions[*at])).collect()
}

/// A whole file's bytes without their compression; `None` if it has none.
fn decompressed(file: File) -> io::Result<Option<Box<dyn Read + Send>>> {
    let (size, mut head) = (file.metadata()?.len(), [0; 4]);
    let length = file.read_at(&mut head, 0)?;
    Ok(decompressor(&head[..length], Stretch { file: Arc::new(file), range: 0..size })?.ok())
}

/// Whether a file holds more than `limit` bytes once it is decoded. None of them is kept.
fn is_longer_than(file: File, limit: u64) -> io::Result<bool> {
    let (size, mut head) = (file.metadata()?.len(), [0; 4]);
    let length = file.read_at(&mut head, 0)?;
    let Some(decoded) = decoder(&head[..length], Stretch { file: Arc::new(file), range: 0..size })? else {
        return Ok(size > limit);
    };
    // Damage is for the reader of the records to report.
    Ok(io::copy(&mut decoded.take(limit + 1), &mut io::sink()).is_ok_and(|decoded| decoded > limit))
}

/// Undoes compression and UTF-16; `None` for a file that needs neither.
fn decoder(head: &[u8], raw: Stretch) -> io::Result<Option<Box<dyn Read + Send>>> {
    let mut text = DecodeReaderBytesBuilder::new();
    text.utf8_passthru(true).strip_bom(true);
    Ok(match (decompressor(head, raw)?, head) {
        (Ok(decompressed), _) => Some(Box::new(text.build(decompressed))),
        (Err(raw), [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => Some(Box::new(text.build(raw))),
        (Err(_), _) => None,
    })
}

/// Undoes compression, or gives back a file that has none.
fn decompressor(head: &[u8], raw: Stretch) -> io::Result<Result<Box<dyn Read + Send>, Stretch>> {
    Ok(match head {
        [0x1f, 0x8b, ..] => Ok(Box::new(flate2::read::MultiGzDecoder::new(raw))),
        [0x28, 0xb5, 0x2f, 0xfd] => Ok(Box::new(zstd::Decoder::new(raw)?)),
        _ => Err(raw),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_rewritten_during_the_read_is_read_again_from_its_start() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let resumes_at = |meanwhile: &str| {
            std::fs::write(&path, "{\"a\":1}\n").unwrap();
            let mut reader = LineReader::new(File::open(&path).unwrap(), Position::default()).unwrap();
            while reader.next_chunk().unwrap().is_some() {}
            std::fs::write(&path, meanwhile).unwrap();
            reader.position().unwrap().bytes
        };
        assert_eq!(["{\"a\":1}\n{}\n", "{}\n", "{\"b\":1}\n{}\n"].map(resumes_at), [8, 0, 0]);
    }
}
