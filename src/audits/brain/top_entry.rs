//! Finds terms from before a change inside the newest entry of the pending changes.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::layer::Layer;
use super::ordinals;
use crate::audits::documents::markdown::{Document, Heading};
use crate::audits::documents::passages::{self, Passage, SpanKind};
use crate::base::files;
use crate::base::text::pattern;
use crate::base::version::{Covered, Version};
use crate::rules::Input;
use crate::settings::audits::BrainConfig;

static DATE: LazyLock<Regex> = pattern!(
    r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? (?:[0-9]{1,2},? )?[0-9]{4}"
);
static CLAUSE_END: LazyLock<Regex> = pattern!(r"[.;!?](?: |$)| \| |, (?:and|but) ");
static LOOKS_BACK: LazyLock<Regex> = pattern!(
    r"→|->|=>|(?i-u:\b(?:from|since|was|were|previous(?:ly)?|former(?:ly)?|prior|supersedes?|superseded|fix(?:es|ed)|reverts?|reverted|replace[sd]|renamed|removed|unlike|introduced|no longer|used to|instead of)\b)"
);
static ASSIGNS: LazyLock<Regex> = pattern!(r#"(?:(?i:version)\w*["']? *=|VERSION\w*["']? *:) *["']?$"#);
static UNIT: LazyLock<Regex> = pattern!(r"^ ?(?:%|(?:m?s|sec|seconds|x|[KkMG]B)(?-u:\b))");
static SETTLED: LazyLock<Regex> = pattern!(r"→|->|=>|(?i-u:\b(?:resolved|cleared|was|were|removed)\b)");
static NONE_OF: LazyLock<Regex> = pattern!(r"(?i)(?-u:\b)(?:zero|no|0) +(?:more +|remaining +|open +)?$");

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    OldVersion,
    OldAssignment,
    Marker,
    Renamed,
    Retired,
}

/// A term that the entry should no longer hold.
#[derive(Debug, Serialize)]
pub(super) struct Leftover {
    file: String,
    line: usize,
    kind: Kind,
    term: String,
    replacement: Option<String>,
    /// The line that it is at odds with.
    other_line: Option<usize>,
}

struct Clause<'a> {
    passage: &'a Passage,
    bytes: Range<usize>,
}

impl Clause<'_> {
    fn text(&self) -> &str {
        &self.passage.text[self.bytes.clone()]
    }

    /// The line of a byte of the clause, unless that is struck through.
    fn line_at(&self, at: usize) -> Option<usize> {
        let at = self.bytes.start + at;
        (!self.passage.is_struck(at)).then(|| self.passage.line_at(at))
    }

    /// The offset and line of each place where a term stands as a whole word.
    fn find(&self, term: &str) -> Vec<(usize, usize)> {
        let (text, is_in_word) = (self.text(), |c: char| c.is_ascii_alphanumeric() || c == '_');
        let places = text.match_indices(term).map(|(at, _)| at).filter(|_| !term.is_empty());
        let whole =
            places.filter(|&at| !text[..at].ends_with(is_in_word) && !text[at + term.len()..].starts_with(is_in_word));
        whole.filter_map(|at| Some((at, self.line_at(at)?))).collect()
    }
}

/// The versions in a heading that are marked as such or open it, and so are not a dependency's.
pub(super) fn versions_in(heading: &Heading) -> Vec<Version> {
    let marked = Version::all_in(&heading.text).into_iter();
    let marked = marked.filter(|(bytes, _)| heading.text[bytes.start..].starts_with(char::is_alphabetic));
    let opening = Covered::by_heading(&heading.text).map(|covered| covered.high);
    opening.into_iter().chain(marked.map(|(_, version)| version)).collect()
}

/// The first heading with a version, a date or an ordinal. A title over other entries is none.
pub(super) fn heading(headings: &[Heading], config: &BrainConfig) -> Option<usize> {
    let is_entry = |heading: &Heading| {
        !versions_in(heading).is_empty()
            || DATE.is_match(&heading.text)
            || ordinals::first_in(&heading.text, &config.sequence_nouns).is_some()
    };
    let has_title = headings.iter().filter(|heading| heading.level == 1).count() == 1 && headings[0].level == 1;
    let mut entries = (0..headings.len()).filter(|at| is_entry(&headings[*at]));
    let first = entries.next()?;
    Some(if first == 0 && has_title { entries.next().unwrap_or(first) } else { first })
}

pub(super) fn observe(layer: &Layer, config: &BrainConfig) -> Result<Vec<Leftover>, Input> {
    let text = layer.pending.text()?;
    let document = Document::new(text);
    let headings = document.headings();
    let at =
        heading(&headings, config).ok_or_else(|| layer.pending.lacks("heading with a version, date or ordinal"))?;
    let top = &headings[at];
    let next = headings[at + 1..].iter().find(|next| next.level <= top.level);
    let lines = top.line..next.map_or(usize::MAX, |next| next.line);
    let mut passages = passages::of(text);
    passages.retain(|passage| !passage.is_quoted && lines.contains(&passage.line_at(0)));
    let clauses: Vec<Clause> = passages.iter().flat_map(clauses).collect();

    let mut leftovers = Vec::new();
    let mut add = |line, kind, term: &str, replacement: Option<&str>, other_line| {
        let (file, replacement) = (files::path_text(&layer.pending.path), replacement.map(String::from));
        leftovers.push(Leftover { file, line, kind, term: term.to_owned(), replacement, other_line });
    };

    let past = Document::new(layer.history.text().unwrap_or_default()).headings();
    let known: Vec<Version> = headings.iter().chain(&past).flat_map(versions_in).collect();
    let ranges: Vec<Covered> = past.iter().filter_map(|heading| Covered::by_heading(&heading.text)).collect();
    let is_known = |version: &Version| known.contains(version) || ranges.iter().any(|range| range.contains(version));
    if let Some(own) = versions_in(top).first() {
        for clause in &clauses {
            let (text, versions) = (clause.text(), Version::all_in(clause.text()));
            let is_bump = versions.iter().any(|(_, version)| version == own) && text.contains(" to ");
            for (bytes, _) in versions.iter().filter(|(_, version)| version < own && is_known(version)) {
                let is_section = text[..bytes.start].trim_end().ends_with('§');
                let line = clause.line_at(bytes.start).filter(|line| *line != top.line && !is_section);
                let is_assigned = ASSIGNS.is_match(&text[..bytes.start]);
                // An assignment ends with its line, even where the next line joins its paragraph.
                let looks_back =
                    LOOKS_BACK.find_iter(text).any(|cue| !is_assigned || clause.line_at(cue.start()) == line);
                let is_ours = is_assigned || !is_other_number(text, bytes);
                if let Some(line) = line.filter(|_| is_ours && !is_bump && !looks_back) {
                    let kind = if is_assigned { Kind::OldAssignment } else { Kind::OldVersion };
                    add(line, kind, &text[bytes.clone()], Some(&own.to_string()), Some(top.line));
                }
            }
        }
    }

    for marker in &config.markers {
        let uses: Vec<_> =
            clauses.iter().flat_map(|clause| clause.find(marker).into_iter().map(move |it| (clause, it))).collect();
        let is_denial = |clause: &Clause, at: usize| NONE_OF.is_match(&clause.text()[..at]);
        if let Some(&(_, (_, summary))) = uses.iter().find(|(clause, (at, _))| is_denial(clause, *at)) {
            for (clause, (at, line)) in uses {
                if line != summary && !is_denial(clause, at) && !SETTLED.is_match(clause.text()) {
                    add(line, Kind::Marker, marker, None, Some(summary));
                }
            }
        }
    }

    let stated = passages.iter().flat_map(renames).map(|(old, new, line)| (old, new, Kind::Renamed, Some(line)));
    let configured = config.renames.iter().map(|(old, new)| (old.as_str(), new.as_str(), Kind::Retired, None));
    for (old, new, kind, other_line) in stated.chain(configured) {
        for clause in clauses.iter().filter(|clause| clause.find(new).is_empty() && !LOOKS_BACK.is_match(clause.text()))
        {
            clause.find(old).into_iter().for_each(|(_, line)| add(line, kind, old, Some(new), other_line));
        }
    }
    Ok(leftovers)
}

/// "Node 1.0" and "1.0 s" only look like an earlier release.
fn is_other_number(text: &str, bytes: &Range<usize>) -> bool {
    let before: Vec<&str> = text[..bytes.start].split_whitespace().collect();
    let follows_name = matches!(before[..], [_, .., word] if word.starts_with(char::is_uppercase) && !word.eq_ignore_ascii_case("version"));
    let is_bare =
        text[bytes.clone()].starts_with(|c: char| c.is_ascii_digit()) && text[bytes.clone()].matches('.').count() == 1;
    is_bare && (follows_name || UNIT.is_match(&text[bytes.end..]))
}

fn clauses(passage: &Passage) -> Vec<Clause<'_>> {
    let ends = CLAUSE_END.find_iter(&passage.masked).map(|end| end.end()).chain([passage.text.len()]);
    ends.scan(0, |start, end| Some(Clause { passage, bytes: std::mem::replace(start, end)..end })).collect()
}

/// The old name, the new name and the line of each rename that a passage states between two code spans.
fn renames(passage: &Passage) -> Vec<(&str, &str, usize)> {
    let code: Vec<_> =
        passage.spans.iter().filter(|span| span.kind == SpanKind::Code).map(|span| &span.bytes).collect();
    let name = |bytes: &Range<usize>| passage.text[bytes.clone()].trim().trim_end_matches("()");
    let rename = |pair: &[&Range<usize>]| {
        let (first, second) = (name(pair[0]), name(pair[1]));
        let lead = CLAUSE_END.split(&passage.masked[..pair[0].start]).last().unwrap_or_default().to_lowercase();
        let between = passage.masked[pair[0].end..pair[1].start].to_lowercase();
        let words: Vec<&str> =
            between.split_whitespace().filter(|word| !["is", "was", "has", "been"].contains(word)).collect();
        let (old, new) = match words[..] {
            ["→" | "->" | "=>"] | ["renamed", "to"] | ["replaced", "by" | "with"] => (first, second),
            ["to"] if lead.contains("renam") => (first, second),
            ["with" | "by"] if lead.contains("replac") => (first, second),
            ["replaces" | "replaced"] | ["renamed", "from"] => (second, first),
            _ => return None,
        };
        // A bump or a changed number renames nothing.
        let is_name = old.contains(char::is_alphabetic) && Version::parse(old).is_none() && old != new;
        (is_name && !passage.is_struck(pair[0].start)).then(|| (old, new, passage.line_at(pair[0].start)))
    };
    code.windows(2).filter_map(rename).collect()
}
