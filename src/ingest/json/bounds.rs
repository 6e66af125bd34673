//! Finds where a record ends and how deep it goes, without parsing it.

use memchr::{memchr_iter, memchr3};

const MAX_DEPTH: usize = 128;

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

/// Whether a record nests deeper than the limit. Only one with that many brackets is walked.
pub(crate) fn is_too_deep(bytes: &[u8]) -> bool {
    if bytes.len() <= 2 * MAX_DEPTH || memchr_iter(b'{', bytes).count() + memchr_iter(b'[', bytes).count() <= MAX_DEPTH
    {
        return false;
    }
    let is_escaped = |at: usize| bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let mut quotes = memchr_iter(b'"', bytes).filter(|at| !is_escaped(*at));
    let (mut outside, mut depth) = (Some(0), 0usize);
    while let Some(start) = outside {
        for byte in &bytes[start..quotes.next().unwrap_or(bytes.len())] {
            match byte {
                b'{' | b'[' if depth == MAX_DEPTH => return true,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        outside = quotes.next().map(|closing| closing + 1);
    }
    false
}
