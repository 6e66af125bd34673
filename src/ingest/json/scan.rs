//! Splits a plainly written object into its entries, faster than serde_json does.
//!
//! It only ever says yes to valid JSON. Whatever it declines goes to serde_json, which also words
//! the errors.

use std::borrow::Cow;

use super::{Entries, Raw};

/// Deeper values are rare, and are left to the parser that knows the real limit.
const MAX_DEPTH: usize = 8;

pub(crate) fn entries(text: &str) -> Option<Entries<'_>> {
    let bytes = text.as_bytes();
    let mut entries = Vec::with_capacity(24);
    let end = object(bytes, 0, 0, |key, value| {
        entries.push((Cow::Borrowed(text.get(key.0..key.1)?), Raw::of(text.get(value.0..value.1)?)));
        Some(())
    })?;
    (end == bytes.len()).then_some(Entries(entries))
}

type Span = (usize, usize);

// Each function below takes the offset where its part starts, and returns the offset after it.

fn object(bytes: &[u8], at: usize, depth: usize, mut visit: impl FnMut(Span, Span) -> Option<()>) -> Option<usize> {
    items(bytes, after(bytes, at, b'{')?, b'}', |at| {
        let key_start = after(bytes, at, b'"')?;
        let key_end = plain_text(bytes, key_start)?;
        let start = spaces(bytes, after(bytes, after(bytes, key_end, b'"')?, b':')?);
        let end = value(bytes, start, depth + 1)?;
        visit((key_start, key_end), (start, end)).map(|()| end)
    })
}

fn items(bytes: &[u8], mut at: usize, closer: u8, mut item: impl FnMut(usize) -> Option<usize>) -> Option<usize> {
    if let Some(end) = after(bytes, at, closer) {
        return Some(end);
    }
    loop {
        at = item(at)?;
        match after(bytes, at, b',') {
            Some(next) => at = spaces(bytes, next),
            None => return after(bytes, at, closer),
        }
    }
}

#[inline(always)]
fn value(bytes: &[u8], at: usize, depth: usize) -> Option<usize> {
    match bytes.get(at)? {
        b'"' => string(bytes, at),
        b'-' | b'0'..=b'9' => number(bytes, at),
        _ => other_value(bytes, at, depth),
    }
}

fn other_value(bytes: &[u8], at: usize, depth: usize) -> Option<usize> {
    match bytes.get(at..)? {
        [b'{', ..] if depth < MAX_DEPTH => object(bytes, at, depth, |_, _| Some(())),
        [b'[', ..] if depth < MAX_DEPTH => items(bytes, at + 1, b']', |at| value(bytes, at, depth + 1)),
        [b't', b'r', b'u', b'e', ..] | [b'n', b'u', b'l', b'l', ..] => Some(at + 4),
        [b'f', b'a', b'l', b's', b'e', ..] => Some(at + 5),
        _ => None,
    }
}

#[inline]
fn string(bytes: &[u8], mut at: usize) -> Option<usize> {
    at += 1;
    loop {
        at = plain_text(bytes, at)?;
        at += match bytes.get(at..)? {
            [b'"', ..] => return Some(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', code @ ..] if code.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
    }
}

/// Up to the next quote, backslash or control character, eight bytes at a time.
#[inline]
fn plain_text(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    while let Some(word) = bytes.get(at..)?.first_chunk() {
        let word = u64::from_le_bytes(*word);
        match equal(word, b'"') | equal(word, b'\\') | below(word, b' ') {
            0 => at += 8,
            stops => return Some(at + stops.trailing_zeros() as usize / 8),
        }
    }
    Some(at + bytes[at..].iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?)
}

#[inline]
fn number(bytes: &[u8], at: usize) -> Option<usize> {
    let digits = |at: usize| match bytes.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count() {
        0 => None,
        count => Some(at + count),
    };
    let mut at = after(bytes, at, b'-').unwrap_or(at);
    at = after(bytes, at, b'0').or_else(|| digits(at))?;
    if let Some(fraction) = after(bytes, at, b'.') {
        at = digits(fraction)?;
    }
    match bytes.get(at..)? {
        [b'e' | b'E', b'+' | b'-', ..] => digits(at + 2),
        [b'e' | b'E', ..] => digits(at + 1),
        _ => Some(at),
    }
}

#[inline]
fn after(bytes: &[u8], at: usize, byte: u8) -> Option<usize> {
    (bytes.get(at) == Some(&byte)).then_some(at + 1)
}

/// Python writes one space after a colon or a comma.
#[inline]
fn spaces(bytes: &[u8], at: usize) -> usize {
    after(bytes, at, b' ').unwrap_or(at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LINE: &str =
        r#"{"type":"a \"b\"\n\u00e9 é, long enough","n":-0.5e+3, "u": {"k":[10,true,null,{}],"f":false},"":[]}"#;

    #[test]
    fn a_usual_line_is_scanned() {
        assert_eq!(entries(LINE), Some(serde_json::from_str(LINE).unwrap()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, ..crate::ingest::seeded() })]
        #[test]
        fn whatever_it_accepts_serde_json_reads_alike(
            edits in prop::collection::vec((0..LINE.len(), 0..3usize, r#"[\]\[{}",:\\ \t\x1fu0-9eE.+é-]{0,2}"#), 1..3),
        ) {
            let mut line: Vec<char> = LINE.chars().collect();
            for (at, removed, added) in edits {
                line.splice(at.min(line.len())..(at + removed).min(line.len()), added.chars());
            }
            let line = String::from_iter(line);
            if let Some(scanned) = entries(&line) {
                prop_assert_eq!(Some(scanned), serde_json::from_str(&line).ok());
            }
        }
    }
}
