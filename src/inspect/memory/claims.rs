//! Pulls the anchors out of one memory file.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::{self, Kind, Subject};
use super::{negation, sources};
use crate::inspect::passages::{self, MASK, Passage, SpanKind};

static PROSE_PATH: LazyLock<Regex> = super::pattern!(
    r"[A-Za-z0-9_.~/@{<$*-][A-Za-z0-9_./@{}<>$*:-]*(?:\.[a-z][a-z0-9]*(?::[0-9]+(?:-[0-9]+)?)?(?-u:\b)|/)"
);
static PROSE_VALUE: LazyLock<Regex> = super::pattern!(
    r#"(?-u:\b)[A-Za-z][A-Za-z0-9]*_[A-Za-z0-9_]+ ?= ?(?:-?[0-9]+(?:[_,.][0-9]+)*(?-u:\b)|"[^"]*"|'[^']*'|\{[^{}]*\})"#
);
static VERSION: LazyLock<Regex> = super::pattern!(r"^ \(?(v?([0-9]+(?:\.[0-9]+)+))(?:[^0-9A-Za-z+]|$)");
static IGNORE: LazyLock<Regex> = super::pattern!(r"<!--\s*retrolog: ?ignore(-file)?(?:\s[^>]*)?-->");

/// Longer code is a quotation, not a name.
const MAX_ANCHOR_BYTES: usize = 300;

/// One anchor in a memory file.
#[derive(Debug)]
pub(super) struct Claim {
    pub(super) line: usize,
    /// As written.
    pub(super) anchor: String,
    pub(super) subject: Subject,
    /// Picked out of prose or a command line, so it may be no anchor at all.
    pub(super) is_guess: bool,
    /// Why it is no fault if the thing is missing.
    pub(super) excuse: Option<String>,
}

struct Found {
    bytes: Range<usize>,
    anchor: String,
    subject: Subject,
    is_guess: bool,
}

pub(super) fn extract(text: &str, own_cues: &[String]) -> Vec<Claim> {
    let (ignored_lines, is_ignored_file) = ignored_lines(text);
    let mut claims = Vec::new();
    for passage in passages::of(text) {
        let mut found = in_spans(&passage);
        let mut masked = passage.masked.clone();
        for guess in in_prose(&passage) {
            masked.replace_range(guess.bytes.clone(), &MASK.to_string().repeat(guess.bytes.len()));
            found.push(guess);
        }
        found.sort_by_key(|found| found.bytes.start);
        // What a passage has called gone, it goes on to speak of as gone.
        let mut excuses: HashMap<String, String> = HashMap::new();
        for Found { bytes, anchor, subject, is_guess } in found {
            let line = passage.line_at(bytes.start);
            let excuse = if is_ignored_file || ignored_lines.contains(&line) {
                Some("an ignore comment covers it".into())
            } else {
                let excuse = negation::cue(&passage, &masked, &bytes, own_cues);
                excuses.extend(excuse.map(|excuse| (anchor.clone(), excuse)));
                excuses.get(&anchor).cloned()
            };
            let is_guess =
                is_guess || (matches!(subject, Subject::Value { .. }) && is_supposed(&masked[..bytes.start]));
            claims.push(Claim { line, anchor, subject, is_guess, excuse });
        }
    }
    let mut seen = HashSet::new();
    claims.retain(|claim| seen.insert((claim.line, claim.anchor.clone(), claim.excuse.is_some())));
    claims
}

/// A comment covers its own line, or the next if it stands alone.
fn ignored_lines(text: &str) -> (HashSet<usize>, bool) {
    let (mut lines, mut is_whole_file) = (HashSet::new(), false);
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| line.contains("retrolog:")) {
        if let Some(comment) = IGNORE.captures(line) {
            is_whole_file |= comment.get(1).is_some();
            lines.insert(if line.trim() == &comment[0] { number + 1 } else { number });
        }
    }
    (lines, is_whole_file)
}

/// "Set `DEBUG=true`" and "if `DEBUG = True`" do not say what the code's value is.
fn is_supposed(before: &str) -> bool {
    let last_word = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    super::sources::is_among(&last_word, "set setting export pass try use with if when unless")
}

fn in_spans(passage: &Passage) -> Vec<Found> {
    let mut found = Vec::new();
    for span in passage.spans.iter().filter(|span| span.bytes.len() <= MAX_ANCHOR_BYTES) {
        let mut add = |anchor: &str, subject, is_guess| {
            found.push(Found { bytes: span.bytes.clone(), anchor: anchor.to_owned(), subject, is_guess });
        };
        let code = passage.text[span.bytes.clone()].trim();
        match &span.kind {
            SpanKind::Link(link) if link.is_empty() || link.starts_with('#') || url::Url::parse(link).is_ok() => {}
            SpanKind::Link(link) => add(link, Subject::Link(link.clone()), false),
            SpanKind::WikiLink(link) => add(&format!("[[{link}]]"), Subject::WikiLink(link.clone()), false),
            SpanKind::Code => {
                for (anchor, subject) in shapes::of_code(code) {
                    let is_guess = anchor != code && subject.kind() == Kind::Path;
                    add(anchor, subject, is_guess);
                }
                if let Some(version) = VERSION.captures(&passage.masked[span.bytes.end..]) {
                    add(
                        &version[1],
                        Subject::Version { package: code.to_owned(), version: version[2].to_owned() },
                        true,
                    );
                }
            }
        }
    }
    found
}

/// File names and values that were written without backticks.
fn in_prose(passage: &Passage) -> Vec<Found> {
    let guess = |found: regex::Match, subject| Found {
        bytes: found.range(),
        anchor: found.as_str().to_owned(),
        subject,
        is_guess: true,
    };
    let is_whole = |found: &regex::Match| {
        let goes_on =
            passage.masked[found.end()..].starts_with(|c: char| c.is_ascii_alphanumeric() || "_(".contains(c));
        let goes_on = goes_on
            || (found.as_str().ends_with('/') && passage.masked[found.end()..].starts_with(char::is_alphabetic));
        !goes_on && found.len() <= MAX_ANCHOR_BYTES
    };
    let paths = PROSE_PATH.find_iter(&passage.masked).filter(is_whole).filter(|found| {
        let path = shapes::without_position(found.as_str());
        sources::is_known_extension(sources::extension(path)) || (path.ends_with('/') && path.matches('/').count() > 1)
    });
    // The name may be in backticks while its value is not.
    let values = PROSE_VALUE.find_iter(&passage.text).filter(|found| !passage.masked[..found.end()].ends_with(MASK));
    let paths = paths.filter_map(|found| Some(guess(found, shapes::path(found.as_str())?)));
    paths.chain(values.filter_map(|found| Some(guess(found, shapes::value(found.as_str())?)))).collect()
}
