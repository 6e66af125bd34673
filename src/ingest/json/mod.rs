//! Reads JSON as logs really hold it: torn, glued together, or with values of the wrong type.

mod bounds;
mod deserializer;
mod entries;
mod extra;
mod loose;
mod masks;
mod raw;
mod salvage;
mod scanner;
mod strings;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::IgnoredAny;
use xxhash_rust::xxh3::xxh3_64;

use self::bounds::string_end;
pub(crate) use self::bounds::{Extent, extent};
pub(crate) use self::entries::Entries;
pub(crate) use self::extra::Extra;
pub(crate) use self::loose::Loose;
pub(crate) use self::raw::Raw;
pub(crate) use self::salvage::salvage;
use self::scanner::{Error, Scanner};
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
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| "the line is not UTF-8")?;
    let mut scanner = Scanner::new(text);
    scanner.read().map_err(|error| reason(text, &error, scanner.offset()))
}

/// The scanner only knows that a line breaks the grammar. serde_json says how and where.
#[cold]
fn reason(line: &str, error: &Error, offset: usize) -> Reason {
    let (cause, column) = match error {
        Error::TooDeep => return format!("the line {error}"),
        Error::Invalid if let Err(error) = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(line) => {
            let message = error.to_string();
            let cause =
                if error.is_eof() { "it is cut short" } else { message.split(" at line ").next().unwrap_or_default() };
            (cause.to_owned(), error.column())
        }
        _ => (error.to_string(), line.as_bytes()[..offset].iter().rev().take_while(|byte| **byte != b'\n').count()),
    };
    format!("the line is not valid JSON: {cause} at column {column}")
}
