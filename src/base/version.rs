//! Version numbers as changelogs write them, which is not semver: `-9` is a count, and only words are prereleases.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::text::pattern;

static VERSION: LazyLock<Regex> = pattern!(
    r"(?-u:\b)((?i:version|release) +[vV]?|[vV])?([0-9]{1,9}(?:\.[0-9]{1,9})*)(?:-([0-9]{1,3})(?-u:\b)|-?((?i:alpha|beta|rc|pre|dev)[0-9A-Za-z.]*)|-([A-Za-z][0-9A-Za-z.]*))?(?-u:\b)"
);

/// A gap is spelled out to no more versions than this.
const MAX_SKIPPED: u64 = 50;

#[derive(Clone, Debug)]
pub(crate) struct Version {
    /// Without any `v`.
    written: String,
    parts: Vec<u64>,
    suffix: Suffix,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Suffix {
    /// Its letters and its number, so that `rc10` follows `rc9`.
    Prerelease(String, u64),
    None,
    Count(u64),
}

/// The versions that a heading covers: one, or both ends of a range.
#[derive(Clone, Debug)]
pub(crate) struct Covered {
    pub(crate) low: Version,
    pub(crate) high: Version,
}

/// A version that a gap lacks.
#[derive(Clone, Debug)]
pub(crate) enum Skipped {
    Version(Version),
    /// Where the dotted part has risen too, only the count of the missing release is known.
    Count(u64),
}

impl Version {
    /// Every version in a text. A bare number is one only if it has a dot.
    pub(crate) fn all_in(text: &str) -> Vec<(Range<usize>, Self)> {
        let (mut versions, mut from) = (Vec::new(), 0);
        while let Some(found) = VERSION.captures_at(text, from) {
            let (whole, Some(dotted)) = (found.get_match(), found.get(2)) else { break };
            // In `1.2-1.4` the hyphen opens a range, and in `1.2-v1.4` too.
            let rest = &text[dotted.end()..];
            let is_range = Self::starts(rest.strip_prefix('-').unwrap_or_default());
            let word = found.get(4).or(found.get(5)).map(|word| word.as_str().to_lowercase());
            let suffix = match (found.get(3).and_then(|count| count.as_str().parse().ok()), word) {
                _ if is_range => Suffix::None,
                (Some(count), _) => Suffix::Count(count),
                (None, Some(word)) => {
                    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
                    Suffix::Prerelease(letters.trim_end_matches('.').into(), word[letters.len()..].parse().unwrap_or(0))
                }
                (None, None) => Suffix::None,
            };
            from = if is_range { dotted.end() } else { whole.end() };
            if found.get(1).is_some() || dotted.as_str().contains('.') {
                let parts = dotted.as_str().split('.').filter_map(|part| part.parse().ok()).collect();
                versions
                    .push((whole.start()..from, Self { written: text[dotted.start()..from].into(), parts, suffix }));
            }
        }
        versions
    }

    fn starts(text: &str) -> bool {
        let digits = text.trim_start_matches(['v', 'V']);
        let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let has_dot = rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        rest.len() < digits.len() && (has_dot || digits.len() < text.len())
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = format!("v{}", text.trim().trim_start_matches(['v', 'V']));
        Self::all_in(&text).pop().filter(|(bytes, _)| *bytes == (0..text.len())).map(|(_, version)| version)
    }

    /// A version that is a date has no next one.
    fn is_date(&self) -> bool {
        self.parts.iter().any(|part| (1990..2200).contains(part)) && self.parts.len() > 1
    }

    fn part(&self, at: usize) -> u64 {
        self.parts.get(at).copied().unwrap_or(0)
    }

    /// What lies between this version and the next higher one that the history has.
    pub(crate) fn skipped_up_to(&self, higher: &Self) -> Vec<Skipped> {
        let last = self.parts.len().max(higher.parts.len()).saturating_sub(1);
        let between = |low: u64, high: u64| low + 1..high.min(low + 1 + MAX_SKIPPED);
        let is_same_line = (0..last).all(|at| self.part(at) == higher.part(at));
        // A project that writes `1.08` is shown `1.09`.
        let spelled = |last_part: u64| {
            let dotted = higher.written.split('-').next().unwrap_or_default();
            let (head, tail) = dotted.rsplit_once('.').map_or((String::new(), dotted), |(a, b)| (format!("{a}."), b));
            let is_padded = self
                .written
                .split('-')
                .next()
                .and_then(|own| own.rsplit('.').next())
                .is_some_and(|own| own.len() == tail.len());
            format!("{head}{last_part:0width$}", width = if is_padded { tail.len() } else { 1 })
        };
        let mut skipped = Vec::new();
        if is_same_line && !higher.is_date() {
            let versions = between(self.part(last), higher.part(last)).filter_map(|part| Self::parse(&spelled(part)));
            skipped.extend(versions.map(Skipped::Version));
        }
        if let (Suffix::Count(low), Suffix::Count(high)) = (&self.suffix, &higher.suffix) {
            let is_same_release = is_same_line && self.part(last) == higher.part(last);
            let dotted = higher.written.split('-').next().unwrap_or_default();
            skipped.extend(between(*low, *high).map(|count| {
                let version = Self::parse(&format!("{dotted}-{count}")).filter(|_| is_same_release);
                version.map_or(Skipped::Count(count), Skipped::Version)
            }));
        }
        skipped
    }
}

impl Skipped {
    /// Whether a version is this one. A skipped `1.4` is also met by `1.4-12`.
    pub(crate) fn is(&self, version: &Version) -> bool {
        match self {
            Self::Version(skipped) if skipped.suffix == Suffix::None => {
                *skipped == Version { suffix: Suffix::None, ..version.clone() }
            }
            Self::Version(skipped) => skipped == version,
            Self::Count(count) => version.suffix == Suffix::Count(*count),
        }
    }
}

impl Covered {
    /// What a heading covers, if it starts with a version once emoji and brackets are left out.
    pub(crate) fn by_heading(heading: &str) -> Option<Self> {
        let heading = heading.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut versions = Version::all_in(heading).into_iter();
        let (bytes, first) = versions.next().filter(|(bytes, _)| bytes.start == 0)?;
        let second = versions.next().filter(|(_, second)| second.is_date() == first.is_date());
        Some(match second.map(|(next, second)| (heading[bytes.end..next.start].trim(), second)) {
            Some(("-" | "–" | "—" | ".." | "..." | "…" | "to" | "through", second)) => {
                Self { low: first.clone().min(second.clone()), high: first.max(second) }
            }
            Some(("→" | "->", second)) => Self { low: second.clone(), high: second },
            _ => Self { low: first.clone(), high: first },
        })
    }

    pub(crate) fn contains(&self, version: &Version) -> bool {
        self.low <= *version && *version <= self.high
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let parts = |version: &Self| (0..self.parts.len().max(other.parts.len())).map(|at| version.part(at)).collect();
        Vec::<u64>::cmp(&parts(self), &parts(other)).then_with(|| self.suffix.cmp(&other.suffix))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "v{}", self.written)
    }
}

impl fmt::Display for Covered {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.low == self.high { self.low.fmt(out) } else { write!(out, "{}–{}", self.low, self.high) }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => version.fmt(out),
            Self::Count(count) => write!(out, "suffix -{count}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_read_as_people_write_them() {
        for (heading, expected) in [
            ("v1.02.3.4-12 — fix", "v1.02.3.4-12"),
            ("🚀 [1.4.0] - 2026-01-05", "v1.4.0"),
            ("Version 2 (2026.01.05)", "v2"),
            ("v1.2.3-v1.2.5", "v1.2.3–v1.2.5"),
            ("1.2.3-1.2.5", "v1.2.3–v1.2.5"),
            ("v1.4-3 – v1.6-3", "v1.4-3–v1.6-3"),
            ("v2.0.0-rc.1", "v2.0.0-rc.1"),
            ("Planned for v3.0", ""),
            ("2026-01-05", ""),
        ] {
            assert_eq!(Covered::by_heading(heading).map(|it| it.to_string()).unwrap_or_default(), expected);
        }
    }

    #[test]
    fn a_count_breaks_ties_and_a_word_comes_before_its_release() {
        let rising = ["1.9-12", "1.10-rc9", "1.10-rc10", "1.10.0", "1.10-1", "1.10-2", "1.10.0.1"];
        assert!(rising.map(|text| Version::parse(text).unwrap()).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_gap_is_in_the_last_part_or_in_a_rising_count() {
        for (low, high, expected) in [
            ("1.2.3", "1.2.6", "v1.2.4 v1.2.5"),
            ("1.08", "1.10", "v1.09"),
            ("1.8", "1.10", "v1.9"),
            ("4.1-8", "4.1-10", "v4.1-9"),
            ("4.1-10", "4.2-12", "suffix -11"),
            ("4.1-12", "4.2-1", ""),
            ("4.1-3", "4.2-3", ""),
            ("1.2.9", "1.4.0", ""),
            ("2026.1.5", "2026.1.9", ""),
        ] {
            let skipped = Version::parse(low).unwrap().skipped_up_to(&Version::parse(high).unwrap());
            assert_eq!(skipped.iter().map(Skipped::to_string).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
