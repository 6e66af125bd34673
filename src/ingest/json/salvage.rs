//! Recovers what it can from a line that did not parse.

use serde::de::IgnoredAny;

use super::{Extent, extent};

/// Splits a record that did not parse into pieces that may, and mends their encoding.
///
/// A writer that dies mid-line leaves no line end, so the next record is glued to the stump; joining
/// files does the same to whole records. Every byte ends up in exactly one piece.
pub(crate) fn salvage(bytes: &[u8]) -> Vec<Vec<u8>> {
    /// A stump holds few objects, and each one tried costs a scan of the line.
    const MAX_TRIES: usize = 64;
    let mended = without_lone_surrogates(&String::from_utf8_lossy(bytes)).into_bytes();
    let is_whole = |bytes: &[u8]| bytes.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(bytes).is_ok();
    let mut pieces = Vec::new();
    let mut rest = mended.as_slice();
    while let Extent::Closed(length) = extent(rest)
        && is_whole(&rest[..length])
    {
        pieces.push(rest[..length].to_vec());
        let after = rest[length..].trim_ascii_start();
        rest = after
            .strip_prefix(b",")
            .or_else(|| after.strip_prefix(b"\xef\xbb\xbf"))
            .unwrap_or(after)
            .trim_ascii_start();
    }
    // Only an object with a time is taken for a record, and not for a part of the stump.
    let has_time =
        |bytes: &[u8]| [&b"\"ts\""[..], b"\"timestamp\""].iter().any(|key| memchr::memmem::find(bytes, key).is_some());
    let mut starts = memchr::memmem::find_iter(rest, b"{\"").filter(|at| *at > 0).take(MAX_TRIES);
    let glued = starts.find(|at| is_whole(&rest[*at..]) && has_time(&rest[*at..])).unwrap_or(rest.len());
    pieces.extend([&rest[..glued], &rest[glued..]].into_iter().filter(|piece| !piece.is_empty()).map(<[u8]>::to_vec));
    pieces
}

/// Replaces each `\uXXXX` escape that is half of a surrogate pair on its own.
pub(crate) fn without_lone_surrogates(json: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let (mut copied, mut at) = (0, 0);
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.extend([&json[copied..at], "\\ufffd"]);
                copied = at + 6;
                6
            }
            _ => 2,
        };
    }
    mended + &json[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glued_records_come_apart() {
        let pieces = |line: &str| {
            salvage(line.as_bytes()).into_iter().map(|piece| String::from_utf8(piece).unwrap()).collect::<Vec<_>>()
        };
        assert_eq!(pieces(r#"{"a":1}{"b":2}"#), [r#"{"a":1}"#, r#"{"b":2}"#]);
        assert_eq!(pieces(r#"{"u":{"x":"to{"ts":2}"#), [r#"{"u":{"x":"to"#, r#"{"ts":2}"#]);
        assert_eq!(pieces(r#"{"u":{"x":1}"#), [r#"{"u":{"x":1}"#]);
        assert_eq!(pieces(r#"{"a":"\udcb2 \ud83d\ude00 \\udcb2"}"#), [r#"{"a":"\ufffd \ud83d\ude00 \\udcb2"}"#]);
    }
}
