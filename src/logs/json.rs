//! Reads JSON as logs really hold it: torn, glued together, or with values of the wrong type.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Utc};
use memchr::memmem::Finder;
use memchr::{memchr_iter, memchr3};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::text;

const MAX_DEPTH: usize = 128;

/// yakOS's own bounds; a larger count or amount is a fault of the writer.
const MAX_COUNT: f64 = (1u64 << 40) as f64;
const MAX_DOLLARS: f64 = 1e12;
const MAX_SECONDS: f64 = 366.0 * 86_400.0;

/// Why a line was not understood.
pub(super) type Reason = String;

/// How far the object at the front of some bytes reaches.
pub(super) enum Extent {
    /// Its brackets close after this many bytes.
    Closed(usize),
    /// It is torn, and something else starts after this many bytes.
    Broken(usize),
    /// It runs past the end.
    Open,
}

/// The offset just after the string whose opening quote is at `start`, or of the line end that tears it.
fn string_end(bytes: &[u8], start: usize) -> Option<Result<usize, usize>> {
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

pub(super) fn extent(bytes: &[u8]) -> Extent {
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
fn is_too_deep(bytes: &[u8]) -> bool {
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

/// A hash of a record that does not depend on how it was indented.
pub(super) fn content_hash(bytes: &[u8]) -> u64 {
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
pub(super) fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Reason> {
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

/// Splits a record that did not parse into pieces that may, and mends their encoding.
///
/// A writer that dies mid-line leaves no line end, so the next record is glued to the stump; joining
/// files does the same to whole records. Every byte ends up in exactly one piece.
pub(super) fn salvage(bytes: &[u8]) -> Vec<Vec<u8>> {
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
fn without_lone_surrogates(json: &str) -> String {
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

/// A value that has not been decoded, so that skipping it copies nothing. It may be missing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Raw<'a>(Option<&'a str>);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        Ok(Self((json != "null").then_some(json)))
    }
}

impl<'a> Raw<'a> {
    /// The value as JSON text; `None` for null.
    pub(super) fn json(self) -> Option<&'a str> {
        self.0
    }

    /// Like [`Self::json`], without the half surrogate pairs that DuckDB refuses.
    pub(super) fn storable_json(self) -> Option<Cow<'a, str>> {
        self.0.map(|json| if json.contains("\\u") { without_lone_surrogates(json).into() } else { json.into() })
    }

    pub(super) fn is_true(self) -> bool {
        matches!(self.0, Some("true" | "\"true\""))
    }

    /// A string that is not empty, or a number as written.
    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        let json = self.0?;
        let Some(inner) = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return json.starts_with(|c: char| c.is_ascii_digit()).then_some(Cow::Borrowed(json));
        };
        if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
            return (!inner.is_empty()).then_some(Cow::Borrowed(inner));
        }
        serde_json::from_str(json)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
            .ok()
            .map(Cow::Owned)
    }

    pub(super) fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// Decodes the value, if it has the shape of a `T`.
    pub(super) fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?).ok()
    }

    /// A number, in quotes or not. `key` names it in the error.
    pub(super) fn number(self, key: &str) -> Result<Option<f64>, Reason> {
        let Some(json) = self.0 else { return Ok(None) };
        if let Ok(whole) = json.parse::<u32>() {
            return Ok(Some(whole.into()));
        }
        match json.trim_matches('"').trim() {
            "" => Ok(None),
            bare => {
                bare.parse().map(Some).map_err(|_| format!("{key} is {}, which is not a plain number", self.shown()))
            }
        }
    }

    fn bounded(self, key: &str, most: f64) -> Result<Option<f64>, Reason> {
        Ok(self.number(key)?.filter(|number| (0.0..=most).contains(number)))
    }

    /// A count. An absurd one is unknown, so that it spoils no total.
    pub(super) fn count(self, key: &str) -> Result<Option<i64>, Reason> {
        Ok(self.bounded(key, MAX_COUNT)?.map(|count| count as i64))
    }

    pub(super) fn dollars(self, key: &str) -> Result<Option<f64>, Reason> {
        self.bounded(key, MAX_DOLLARS)
    }

    pub(super) fn seconds(self, key: &str) -> Result<Option<f64>, Reason> {
        self.bounded(key, MAX_SECONDS)
    }

    /// A time from this century or the next.
    pub(super) fn time(self, key: &str) -> Result<DateTime<Utc>, Reason> {
        let text = self.text().ok_or_else(|| format!("the line has no {key}"))?;
        parse_time(text.trim()).filter(|time| (2000..2200).contains(&time.year())).ok_or_else(|| {
            format!("{key} is {}, which is not an ISO 8601 or epoch time between 2000 and 2199", self.shown())
        })
    }

    fn shown(self) -> String {
        text::cap(&crate::secrets::mask(self.0.unwrap_or("null")), 40).into_owned()
    }
}

/// A time without an offset is UTC, which is what every writer of these logs means.
fn parse_time(text: &str) -> Option<DateTime<Utc>> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(time.to_utc());
    }
    if let Ok(epoch) = text.parse::<f64>() {
        // Within two centuries, seconds, milliseconds, microseconds and nanoseconds do not overlap.
        let micros = [1e6, 1e3, 1.0, 1e-3].into_iter().map(|scale| epoch * scale).find(|micros| *micros < 1e16)?;
        return DateTime::from_timestamp_micros(micros.round() as i64);
    }
    let text = text.trim_end_matches(" UTC").replacen(' ', "T", 1).replace(' ', "");
    let with_offset = |format| DateTime::parse_from_str(&text, format).ok().map(|time| time.to_utc());
    let without = |format| NaiveDateTime::parse_from_str(&text, format).ok().map(|time| time.and_utc());
    ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M%#z", "%Y%m%dT%H%M%S%#z"]
        .into_iter()
        .find_map(with_offset)
        .or_else(|| ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"].into_iter().find_map(without))
        .or_else(|| Some(NaiveDate::parse_from_str(&text, "%Y-%m-%d").ok()?.and_hms_opt(0, 0, 0)?.and_utc()))
}

/// A value whose type differs from line to line, read in one pass.
#[derive(Debug, Default)]
pub(super) enum Loose<'a, T> {
    Object(T),
    List(Vec<Loose<'a, T>>),
    Text(Cow<'a, str>),
    #[default]
    Other,
}

impl<T> Loose<'_, T> {
    pub(super) fn object(&self) -> Option<&T> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// The objects of a list.
    pub(super) fn items(&self) -> impl Iterator<Item = &T> {
        let items = if let Self::List(items) = self { items.as_slice() } else { &[] };
        items.iter().filter_map(Self::object)
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Loose<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LooseVisitor(PhantomData))
    }
}

struct LooseVisitor<'a, T>(PhantomData<Loose<'a, T>>);

macro_rules! visit_as_other {
    ($($method:ident($($value:ty)?)),*) => {$(
        fn $method<E: de::Error>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok(Loose::Other)
        }
    )*};
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for LooseVisitor<'a, T> {
    type Value = Loose<'a, T>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Loose::Object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Loose::List)
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Loose::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Loose::Text(Cow::Owned(text.to_owned())))
    }

    visit_as_other!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));
}

/// An object's keys and undecoded values, in order, for formats whose unknown keys are kept.
#[derive(Debug, Default)]
pub(super) struct Entries<'a>(pub(super) Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'a> Entries<'a> {
    /// The last value of a key.
    pub(super) fn get(&self, key: &str) -> Raw<'a> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value).unwrap_or_default()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
        struct EntriesVisitor;
        impl<'de> Visitor<'de> for EntriesVisitor {
            type Value = Entries<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a JSON object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut entries = Vec::with_capacity(32);
                while let Some((Key(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_map(EntriesVisitor)
    }
}

/// Collects the keys that have no column of their own into a JSON object.
#[derive(Debug, Default)]
pub(super) struct Extra(String);

impl Extra {
    /// Keeps a value as it was written.
    pub(super) fn keep(&mut self, key: &str, value: Raw) {
        if let Some(json) = value.storable_json() {
            self.keep_json(key, &json);
        }
    }

    pub(super) fn keep_json(&mut self, key: &str, json: &str) {
        if self.0.is_empty() {
            self.0.reserve(160);
        }
        self.0.push(if self.0.is_empty() { '{' } else { ',' });
        if key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            self.0.extend(["\"", key, "\":", json]);
        } else {
            self.0.extend([&serde_json::Value::from(key).to_string(), ":", json]);
        }
    }

    pub(super) fn finish(self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0 + "}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_the_same_instant() {
        let expected: DateTime<Utc> = "2026-12-14T09:30:00Z".parse().unwrap();
        for json in [
            r#""2026-12-14T09:30:00.000Z""#,
            r#""2026-12-14T14:30:00+05:00""#,
            r#""2026-12-14T14:30:00+0500""#,
            r#""2026-12-14 09:30:00""#,
            r#""2026-12-14 10:30:00 +01""#,
            "1797240600",
            "1797240600000",
            r#""1797240600.0""#,
        ] {
            assert_eq!(Raw(Some(json)).time("ts"), Ok(expected), "{json}");
        }
        for json in [r#""01/02/2026""#, r#""+99999-01-01T00:00:00Z""#, "-5", "1e400", "20261214"] {
            assert!(Raw(Some(json)).time("ts").is_err(), "{json}");
        }
    }

    #[test]
    fn absurd_numbers_are_unknown_and_ambiguous_ones_are_refused() {
        assert_eq!(Raw(Some("\" 12 \"")).count("n"), Ok(Some(12)));
        for json in ["-1", "1e400", "99999999999999999999", "\"NaN\""] {
            assert_eq!(Raw(Some(json)).count("n"), Ok(None), "{json}");
        }
        assert_eq!(Raw(Some("\"1,5\"")).count("n"), Err("n is \"1,5\", which is not a plain number".into()));
    }

    #[test]
    fn nesting_is_read_up_to_its_limit() {
        let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(parse::<Entries>(nested(128).as_bytes()).is_ok());
        assert!(parse::<Entries>(nested(1_000_000).as_bytes()).unwrap_err().contains("128 levels"));
    }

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

    proptest::proptest! {
        #![proptest_config(crate::logs::seeded())]
        #[test]
        fn any_bytes_can_be_hashed_salvaged_and_read(
            line in proptest::string::bytes_regex(
                r#"\{("ts":|"a": |\\ud83d|\\ude00|\\u|1e999|2026-12-15|é|(?-u:[\xff\xc3])|[\[\]{}",:\\\n 1-]){0,24}"#,
            ).unwrap(),
        ) {
            content_hash(&line);
            for piece in salvage(&line) {
                assert!(!piece.is_empty() && std::str::from_utf8(&piece).is_ok());
                let value = Raw(std::str::from_utf8(&piece[1..]).ok());
                drop((parse::<Entries>(&piece), value.text(), value.time("ts"), value.count("n"), value.storable_json()));
            }
        }
    }

    #[test]
    fn indentation_does_not_change_a_record() {
        assert_eq!(content_hash(b"{\n  \"a\": \"b c\"\n}"), content_hash(br#"{"a":"b c"}"#));
        assert_ne!(content_hash(br#"{"a": "b c"}"#), content_hash(br#"{"a": "bc"}"#));
    }
}
