//! Finds where a record ends, even one that is torn and so does not parse.

use memchr::memchr3;

/// How far the object at the front of some bytes reaches.
pub(crate) enum Extent {
    /// Its brackets close after this many bytes.
    Closed(usize),
    /// It is torn, and something else starts after this many bytes.
    Broken(usize),
    /// It runs past the end.
    Open,
}

/// The offset just after the string whose opening quote is at `start`, or of the line end that tears it.
pub(crate) fn string_end(bytes: &[u8], start: usize) -> Option<Result<usize, usize>> {
    let mut at = start + 1;
    loop {
        at += memchr3(b'"', b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'"' => return Some(Ok(at + 1)),
            b'\n' => return Some(Err(at)),
            _ => at += if bytes.get(at + 1) == Some(&b'\n') { 1 } else { 2 },
        }
    }
}

pub(crate) fn extent(bytes: &[u8]) -> Extent {
    let (mut at, mut depth) = (0, 0usize);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => match string_end(bytes, at) {
                Some(Ok(end)) => at = end - 1,
                Some(Err(line_end)) => return Extent::Broken(line_end),
                None => break,
            },
            // Pretty-printers indent what is nested, so a brace in the first column is a new record.
            b'\n' if bytes.get(at + 1) == Some(&b'{') => return Extent::Broken(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Extent::Closed(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Extent::Open
}
