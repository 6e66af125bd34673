//! Decodes single values, leniently: numbers in quotes, and times in any usual spelling.

use std::borrow::Cow;
use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Utc};
use serde::de::{Deserialize, Deserializer, Visitor};

use super::Reason;
use super::deserializer::UNDECODED;
use super::salvage::without_lone_surrogates;
use super::scanner::Scanner;
use super::strings::{self, LoneSurrogate};
use crate::base::text;

/// yakOS's own bounds; a larger count or amount is a fault of the writer.
const MAX_COUNT: f64 = (1u64 << 40) as f64;
const MAX_DOLLARS: f64 = 1e12;
const MAX_SECONDS: f64 = 366.0 * 86_400.0;

/// A value that has not been decoded, so that skipping it copies nothing. It may be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Raw<'a>(Option<&'a str>);

/// Only the scanner can fill one.
impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct RawVisitor;
        impl<'de> Visitor<'de> for RawVisitor {
            type Value = Raw<'de>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(UNDECODED)
            }

            #[inline(always)]
            fn visit_borrowed_str<E>(self, json: &'de str) -> Result<Raw<'de>, E> {
                Ok(Raw::of(json))
            }
        }
        deserializer.deserialize_newtype_struct(UNDECODED, RawVisitor)
    }
}

impl<'a> Raw<'a> {
    #[inline]
    pub(crate) fn of(json: &'a str) -> Self {
        Self((json != "null").then_some(json))
    }

    /// The value as JSON text; `None` for null.
    pub(crate) fn json(self) -> Option<&'a str> {
        self.0
    }

    /// Like [`Self::json`], without the half surrogate pairs that DuckDB refuses.
    pub(crate) fn storable_json(self) -> Option<Cow<'a, str>> {
        self.0.map(|json| if json.contains("\\u") { without_lone_surrogates(json).into() } else { json.into() })
    }

    pub(crate) fn is_true(self) -> bool {
        matches!(self.0, Some("true" | "\"true\""))
    }

    /// Whether it is this string, which must need no escapes.
    #[inline]
    pub(crate) fn is(self, word: &str) -> bool {
        self.written() == Some(word)
    }

    /// What stands between the quotes, if it is a string.
    #[inline]
    fn written(self) -> Option<&'a str> {
        self.0?.strip_prefix('"')?.strip_suffix('"')
    }

    pub(crate) fn exists(self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// A string that is not empty, or a number as written.
    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        let json = self.0?;
        let Some(written) = self.written() else {
            return json.starts_with(|c: char| c.is_ascii_digit()).then_some(Cow::Borrowed(json));
        };
        if memchr::memchr(b'\\', written.as_bytes()).is_none() {
            return (!written.is_empty()).then_some(Cow::Borrowed(written));
        }
        strings::decoded(written, LoneSurrogate::Replace).map(Cow::Owned)
    }

    pub(crate) fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// The size of a string once it is decoded, or else of the JSON, without copying either.
    pub(crate) fn size(self) -> usize {
        self.written().map_or(self.0.map_or(0, str::len), strings::decoded_size)
    }

    /// Decodes the value, if it has the shape of a `T`.
    pub(crate) fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        Scanner::new(self.0?).read().ok()
    }

    /// A number, in quotes or not. `key` names it in the error.
    pub(crate) fn number(self, key: &str) -> Result<Option<f64>, Reason> {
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
    pub(crate) fn count(self, key: &str) -> Result<Option<i64>, Reason> {
        Ok(self.bounded(key, MAX_COUNT)?.map(|count| count as i64))
    }

    pub(crate) fn dollars(self, key: &str) -> Result<Option<f64>, Reason> {
        self.bounded(key, MAX_DOLLARS)
    }

    pub(crate) fn seconds(self, key: &str) -> Result<Option<f64>, Reason> {
        self.bounded(key, MAX_SECONDS)
    }

    /// A time from this century or the next.
    pub(crate) fn time(self, key: &str) -> Result<DateTime<Utc>, Reason> {
        let text = self.text().ok_or_else(|| format!("the line has no {key}"))?;
        parse_time(text.trim()).filter(|time| (2000..2200).contains(&time.year())).ok_or_else(|| {
            format!("{key} is {}, which is not an ISO 8601 or epoch time between 2000 and 2199", self.shown())
        })
    }

    fn shown(self) -> String {
        text::cap(&crate::base::secrets::mask(self.0.unwrap_or("null")), 40).into_owned()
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
}
