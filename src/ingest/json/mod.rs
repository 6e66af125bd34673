//! Reads JSON as logs really hold it: torn, glued together, or with values of the wrong type.

mod bounds;
mod entries;
mod extra;
mod loose;
mod raw;
mod salvage;
mod scan;
mod wire;

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::bounds::{Extent, extent};
use self::bounds::{is_too_deep, string_end};
pub(crate) use self::entries::Entries;
pub(crate) use self::extra::Extra;
pub(crate) use self::loose::Loose;
pub(crate) use self::raw::Raw;
pub(crate) use self::salvage::salvage;
pub(crate) use self::wire::{List, Object, wire};

/// Why a line was not understood.
pub(crate) type Reason = String;

/// A hash of a record that does not depend on how it was indented.
pub(crate) fn content_hash(bytes: &[u8]) -> u64 {
    static SPACED: LazyLock<Finder> = LazyLock::new(|| Finder::new("\": "));
    if SPACED.find(bytes).is_none() {
        return xxh3_64(bytes);
    }
    let mut compact = Vec::with_capacity(bytes.len());
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let end = if byte == b'"' { string_end(bytes, at).and_then(Result::ok).unwrap_or(bytes.len()) } else { at + 1 };
        if !byte.is_ascii_whitespace() {
            compact.extend(&bytes[at..end]);
        }
        at = end;
    }
    xxh3_64(&compact)
}

/// Parses one record, which must be valid UTF-8 and a JSON object of bounded depth.
pub(crate) fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Reason> {
    if bytes.first() != Some(&b'{') {
        return Err("the line is not a JSON object".into());
    }
    if is_too_deep(bytes) {
        return Err("the line nests deeper than the limit of 128 levels".into());
    }
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| "the line is not UTF-8")?;
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let cause =
            if error.is_eof() { "it is cut short" } else { message.split(" at line ").next().unwrap_or_default() };
        format!("the line is not valid JSON: {cause} at column {}", error.column())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_read_up_to_its_limit() {
        let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(Entries::parse(nested(128).as_bytes()).is_ok());
        assert!(Entries::parse(nested(1_000_000).as_bytes()).unwrap_err().contains("128 levels"));
    }

    #[test]
    fn indentation_does_not_change_a_record() {
        assert_eq!(content_hash(b"{\n  \"a\": \"b c\"\n}"), content_hash(br#"{"a":"b c"}"#));
        assert_ne!(content_hash(br#"{"a": "b c"}"#), content_hash(br#"{"a": "bc"}"#));
    }

    proptest::proptest! {
        #![proptest_config(crate::ingest::seeded())]
        #[test]
        fn any_bytes_can_be_hashed_salvaged_and_read(
            line in proptest::string::bytes_regex(
                r#"\{("ts":|"a": |\\ud83d|\\ude00|\\u|1e999|2026-12-15|é|(?-u:[\xff\xc3])|[\[\]{}",:\\\n 1-]){0,24}"#,
            ).unwrap(),
        ) {
            content_hash(&line);
            for piece in salvage(&line) {
                assert!(!piece.is_empty() && std::str::from_utf8(&piece).is_ok());
                let value = std::str::from_utf8(&piece[1..]).map(Raw::of).unwrap_or_default();
                drop((Entries::parse(&piece), value.text(), value.time("ts"), value.count("n"), value.storable_json()));
            }
        }
    }
}
