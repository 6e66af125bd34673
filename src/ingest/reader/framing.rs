//! Cuts a byte stream into records: one a line, or spread over lines, or the items of an array.

use std::io::{self, Read};
use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use crate::ingest::json::{self, Extent};

pub(crate) const MAX_RECORD_BYTES: usize = 64 << 20;
pub(super) const MAX_DOCUMENT_BYTES: usize = 1 << 30;
/// Enough records to share among threads.
const CHUNK_BYTES: usize = 1 << 20;
/// Few enough bytes to stay in a core's cache between being read and being parsed.
const REFILL_BYTES: usize = 1 << 17;

/// Why a piece of a file is not a record.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the line is over the limit of 64 MiB")]
    TooLong,
    #[error("the document is over the limit of 1 GiB")]
    TooLarge,
    #[error("the compressed or encoded data is damaged or cut short from here on")]
    Undecodable,
    #[error("the file ends in the middle of this line")]
    CutLine,
    #[error("the file ends here, before its JSON array does")]
    CutArray,
}

/// What may be one JSON object, and the line that it starts on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub(crate) line: u64,
    pub(crate) bytes: Result<&'a [u8], Fault>,
}

/// Some whole records, in order.
#[derive(Debug, Default)]
pub(crate) struct Chunk {
    /// Its end may be left over from earlier records, so that it need not be zeroed again.
    bytes: Vec<u8>,
    spans: Vec<(u64, Result<Range<usize>, Fault>)>,
    /// How many bytes of the stream this chunk used up.
    pub(crate) length: u64,
}

impl Chunk {
    /// Gives back the memory that a very long record has taken.
    pub(crate) fn shrink(&mut self) {
        if self.bytes.len() > CHUNK_BYTES {
            *self = Self::default();
        }
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.spans.iter().map(|(line, span)| Record { line: *line, bytes: span.clone().map(|span| &self.bytes[span]) })
    }
}

/// What the bytes at the front of the buffer are.
enum Piece {
    /// This many bytes of white space or array punctuation.
    Filler(usize),
    /// A line of this length, without its line end.
    Line(usize),
    /// A record of this length that may hold line ends.
    Spread(usize),
    /// More bytes are needed to tell.
    Incomplete,
}

/// A record over the limit, whose rest is being passed over.
#[derive(Clone, Copy, PartialEq)]
enum Skipped {
    Line,
    /// An object of many lines. It ends where a brace in the first column opens the next one.
    Spread,
}

pub(crate) struct Framer {
    stream: Box<dyn Read + Send>,
    /// Bytes that were read but belong to no whole record yet.
    pending: Vec<u8>,
    expected_bytes: Option<u64>,
    consumed: u64,
    lines: u64,
    in_array: bool,
    /// The items since the array's last comma. More than one means lines after a stray `[`.
    unparted_items: u64,
    skipped: Option<Skipped>,
    is_drained: bool,
    /// Set when no more bytes will ever come.
    pub(super) is_closed: bool,
    failure: Option<io::Error>,
    /// The size of the largest record, and the fault of a larger one.
    limit: (usize, Fault),
}

impl Framer {
    pub(crate) fn new(stream: Box<dyn Read + Send>, lines: u64, expected_bytes: Option<u64>) -> Self {
        let (in_array, is_drained, is_closed) = (false, false, false);
        let pending = Vec::new();
        Self {
            stream,
            pending,
            expected_bytes,
            consumed: 0,
            lines,
            in_array,
            unparted_items: 0,
            skipped: None,
            is_drained,
            is_closed,
            failure: None,
            limit: (MAX_RECORD_BYTES, Fault::TooLong),
        }
    }

    /// Lets one record be a whole file.
    pub(crate) fn allow_documents(&mut self) {
        self.limit = (MAX_DOCUMENT_BYTES, Fault::TooLarge);
    }

    /// Whether the stream ended inside a record that is no item of an array.
    pub(crate) fn is_unfinished(&self) -> bool {
        !self.in_array && !self.pending.is_empty()
    }

    pub(super) fn is_in_array(&self) -> bool {
        self.in_array
    }

    pub(crate) fn consumed(&self) -> u64 {
        self.consumed
    }

    pub(crate) fn lines(&self) -> u64 {
        self.lines
    }

    /// A later reader would not know that it starts inside an array or an overlong line.
    pub(crate) fn can_resume(&self) -> bool {
        !self.in_array && self.skipped.is_none()
    }

    /// Ends the stream with a record that says that the rest is lost.
    pub(crate) fn give_up(&mut self) -> Chunk {
        Chunk { spans: vec![(self.lines + 1, Err(Fault::Undecodable))], ..Chunk::default() }
    }

    pub(crate) fn next_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let mut chunk = Chunk::default();
        Ok(self.frame(&mut chunk, CHUNK_BYTES)?.then_some(chunk))
    }

    /// Puts the next records in the place of a chunk's. False at the end.
    pub(crate) fn refill(&mut self, chunk: &mut Chunk) -> io::Result<bool> {
        self.frame(chunk, REFILL_BYTES)
    }

    fn frame(&mut self, chunk: &mut Chunk, usual_bytes: usize) -> io::Result<bool> {
        if self.is_drained {
            return self.failure.take().map_or(Ok(false), Err);
        }
        let (limit, too_long) = self.limit;
        // Doubling keeps the rescans of one long record linear.
        let filled = self.fill(&mut chunk.bytes, usual_bytes.max(self.pending.len().min(limit / 4)));
        let (bytes, spans) = (&chunk.bytes[..filled], &mut chunk.spans);
        spans.clear();
        let mut at = 0;
        while at < bytes.len() {
            let rest = &bytes[at..];
            let (length, is_record, line_ends) = match self.piece(rest) {
                Piece::Filler(length) => (length, false, memchr_iter(b'\n', &rest[..length]).count()),
                Piece::Line(length) => (length, true, 0),
                Piece::Spread(length) => (length, true, memchr_iter(b'\n', &rest[..length]).count()),
                Piece::Incomplete if rest.len() > limit + 1 => {
                    spans.push((self.lines + 1, Err(too_long)));
                    let is_spread = !self.in_array && memchr(b'\n', rest).is_some();
                    self.skipped = Some(if is_spread { Skipped::Spread } else { Skipped::Line });
                    continue;
                }
                Piece::Incomplete => break,
            };
            if is_record {
                self.unparted_items += 1;
                let trimmed = rest[..length].trim_ascii_end().len();
                spans.push((self.lines + 1, if trimmed > limit { Err(too_long) } else { Ok(at..at + trimmed) }));
            }
            at += length;
            self.lines += line_ends as u64;
        }
        if self.is_drained && self.failure.is_none() {
            // Nothing appends to an array, so there is no end to wait for.
            let cut = if self.in_array && self.unparted_items <= 1 {
                Some(Fault::CutArray)
            } else {
                (self.is_closed && at < bytes.len()).then_some(Fault::CutLine)
            };
            spans.extend(cut.map(|fault| (self.lines + 1, Err(fault))));
        }
        self.consumed += at as u64;
        chunk.length = at as u64;
        if at == 0 {
            chunk.bytes.truncate(filled);
            std::mem::swap(&mut self.pending, &mut chunk.bytes);
        } else {
            self.pending.extend(&bytes[at..]);
        }
        Ok(true)
    }

    /// Moves the pending bytes to a buffer's start, and adds `wanted` bytes of the stream or all that it has left.
    /// Returns how many bytes that makes.
    fn fill(&mut self, buffer: &mut Vec<u8>, wanted: usize) -> usize {
        let mut filled = self.pending.len();
        match buffer.get_mut(..filled) {
            Some(start) => start.copy_from_slice(&self.pending),
            None => std::mem::swap(buffer, &mut self.pending),
        }
        self.pending.clear();
        let left = self.expected_bytes.map(|all| all.saturating_sub(self.consumed + filled as u64));
        // Room for one byte more than is left shows the end without another pass.
        let end = filled + left.map_or(wanted, |left| wanted.min(left as usize + 1));
        if buffer.len() < end {
            buffer.reserve_exact(end - buffer.len());
            buffer.resize(end, 0);
        }
        while filled < end && !self.is_drained {
            match self.stream.read(&mut buffer[filled..end]) {
                Ok(count) => (filled, self.is_drained) = (filled + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // The records before the failure are still good.
                Err(error) => (self.is_drained, self.failure) = (true, Some(error)),
            }
        }
        filled
    }

    fn piece(&mut self, rest: &[u8]) -> Piece {
        if let Some(skipped) = self.skipped {
            let end = if skipped == Skipped::Line { memchr(b'\n', rest) } else { memmem::find(rest, b"\n{") };
            self.skipped = self.skipped.filter(|_| end.is_none());
            // A brace may be the first of the bytes that are still to come.
            let held_back = usize::from(rest.ends_with(b"\n") && !self.is_drained);
            return match end.unwrap_or(rest.len() - held_back) {
                0 if end.is_none() => Piece::Incomplete,
                length => Piece::Filler(length),
            };
        }
        match rest {
            // Zero bytes are what a crash, or a writer past a truncation, leaves in a file.
            [b'\n' | b'\r' | b' ' | b'\t' | 0 | 0x1a | 0x1e, ..] => Piece::Filler(1),
            // Joining files puts a byte order mark in the middle too.
            [0xef, 0xbb, 0xbf, ..] => Piece::Filler(3),
            [b',', ..] if self.in_array => {
                self.unparted_items = 0;
                Piece::Filler(1)
            }
            [b']', ..] if self.in_array => {
                self.in_array = false;
                Piece::Filler(1)
            }
            [b'[', after @ ..] if !self.in_array => match after.trim_ascii_start().first() {
                Some(b'{' | b']') => {
                    (self.in_array, self.unparted_items) = (true, 0);
                    Piece::Filler(1)
                }
                Some(_) => self.line(rest),
                None => Piece::Incomplete,
            },
            [b'{', ..] => self.object(rest),
            _ => self.line(rest),
        }
    }

    fn object(&self, rest: &[u8]) -> Piece {
        if !self.in_array {
            match memchr(b'\n', rest) {
                Some(end) if rest[..end].trim_ascii_end().ends_with(b"}") => return Piece::Line(end),
                // The line most likely ends in the next chunk, and waiting is cheaper than following its brackets.
                None if !self.is_drained && rest.len() <= self.limit.0.min(CHUNK_BYTES) => return Piece::Incomplete,
                _ => {}
            }
        }
        match json::extent(rest) {
            // An unterminated last line is whole if its brackets close, and so can be taken now.
            Extent::Closed(length) | Extent::Broken(length) => Piece::Spread(length),
            Extent::Open => match memchr(b'\n', rest) {
                // One torn line with nothing after it is not the start of a pretty-printed object.
                Some(end) if self.is_drained && end > 2 && rest[end..].trim_ascii().is_empty() => Piece::Line(end),
                _ => Piece::Incomplete,
            },
        }
    }

    fn line(&self, rest: &[u8]) -> Piece {
        memchr(b'\n', rest).map_or(Piece::Incomplete, Piece::Line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Framed = (u64, Result<String, Fault>);

    fn frame(input: impl Read + Send + 'static) -> (Vec<Framed>, u64) {
        let mut framer = Framer::new(Box::new(input), 0, None);
        let (mut found, mut chunk) = (Vec::new(), Chunk::default());
        while framer.refill(&mut chunk).unwrap() {
            let short = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(40)]).into_owned();
            found.extend(chunk.records().map(|record| (record.line, record.bytes.map(short))));
        }
        (found, framer.consumed())
    }

    fn texts(input: &'static str) -> Vec<(u64, String)> {
        frame(input.as_bytes()).0.into_iter().map(|(line, text)| (line, text.unwrap())).collect()
    }

    #[test]
    fn records_are_found_in_every_layout() {
        assert_eq!(texts("{\"a\":1}\r\n\r\n{\"b\":2}"), [(1, "{\"a\":1}".into()), (3, "{\"b\":2}".into())]);
        assert_eq!(texts("[{\"a\":\"]\"},\n{\"b\":2}]"), [(1, "{\"a\":\"]\"}".into()), (2, "{\"b\":2}".into())]);
        assert_eq!(texts("{\n \"a\": {\n }\n}\n{}\n"), [(1, "{\n \"a\": {\n }\n}".into()), (5, "{}".into())]);
    }

    #[test]
    fn a_torn_line_does_not_swallow_the_next() {
        for torn in ["{\"a\":\"x\n{\"b\":2}\n", "{\"a\":\n{\"b\":2}\n", "{\"a\":[1,\n{\"b\":2}\n"] {
            assert_eq!(texts(torn)[1..], [(2, "{\"b\":2}".into())], "{torn}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::ingest::seeded())]
        #[test]
        fn no_bad_line_costs_a_whole_one_after_it(bad in r#"("a"|é|[\[\]{}",:\\\n\r 1]){0,16}"#) {
            let input = format!("{bad}\n{{\"ts\":1}}\n{{\"ts\":2}}\n");
            let (found, consumed) = frame(io::Cursor::new(input.clone()));
            let texts: Vec<String> = found.into_iter().map(|(_, text)| text.unwrap()).collect();
            assert!(texts.ends_with(&["{\"ts\":1}".into(), "{\"ts\":2}".into()]), "{texts:?}");
            assert_eq!(consumed, input.len() as u64);
        }
    }

    #[test]
    fn a_line_that_is_still_being_written_waits() {
        assert_eq!(frame(&b"{}\n{\"a\":{\"b\":1}"[..]), (vec![(1, Ok("{}".into()))], 3));
    }

    #[test]
    fn an_array_that_is_cut_anywhere_says_so() {
        for cut in ["[{},\n", "[{},\n{\"a\":", "[{}\n"] {
            assert_eq!(frame(cut.as_bytes()).0, [(1, Ok("{}".into())), (2, Err(Fault::CutArray))], "{cut}");
        }
    }

    #[test]
    fn a_chunk_that_is_refilled_holds_nothing_of_its_earlier_records() {
        let line = |length: usize| format!("{{\"a\":\"{}\"}}", "x".repeat(length));
        let mut chunk = Chunk::default();
        for lengths in [&[REFILL_BYTES * 5, 3, REFILL_BYTES - 20, 70, CHUNK_BYTES * 2, 9][..], &[5], &[1000; 300]] {
            let lines: Vec<String> = lengths.iter().map(|length| line(*length)).collect();
            let mut framer = Framer::new(Box::new(io::Cursor::new(lines.join("\n"))), 0, None);
            let mut found = Vec::new();
            while framer.refill(&mut chunk).unwrap() {
                found.extend(chunk.records().map(|record| String::from_utf8(record.bytes.unwrap().into()).unwrap()));
            }
            assert!(found == lines);
        }
    }

    #[test]
    fn a_stream_is_never_held_whole() {
        let endless = b"{}\n".chain(io::repeat(b' '));
        let mut framer = Framer::new(Box::new(endless), 0, None);
        for records in [1, 0, 0] {
            let chunk = framer.next_chunk().unwrap().unwrap();
            assert_eq!((chunk.records().count(), chunk.bytes.len()), (records, CHUNK_BYTES));
        }
    }

    #[test]
    fn an_object_of_many_lines_over_the_limit_is_one_fault() {
        let items = CHUNK_BYTES / 2;
        let text = format!("{{\n \"a\": [\n{} {{}}]\n}}\n{{\"b\":2}}\n", " {},\n".repeat(items));
        let mut framer = Framer::new(Box::new(io::Cursor::new(text)), 0, None);
        framer.limit = (1000, Fault::TooLong);
        let chunks: Vec<Chunk> = std::iter::from_fn(|| framer.next_chunk().unwrap()).collect();
        let found: Vec<_> = chunks.iter().flat_map(Chunk::records).map(|record| (record.line, record.bytes)).collect();
        assert_eq!(found, [(1, Err(Fault::TooLong)), (items as u64 + 5, Ok(&b"{\"b\":2}"[..]))]);
    }

    #[test]
    fn a_line_is_read_up_to_its_limit() {
        let line = |length: usize| {
            let padding = io::repeat(b'x').take(length as u64 - 8);
            frame(b"{\"a\":\"".chain(padding).chain(&b"\"}\n{}\n"[..])).0
        };
        assert!(line(MAX_RECORD_BYTES)[0].1.is_ok());
        assert_eq!(line(MAX_RECORD_BYTES * 2), [(1, Err(Fault::TooLong)), (2, Ok("{}".into()))]);
    }
}
