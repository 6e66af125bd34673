//! Pulls the anchors out of one text.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::{self, Kind, Subject};
use super::{Genre, Text, fences, framing, negation, prose, suppositions};
use crate::audits::documents::passages::{self, Passage, SpanKind};
use crate::base::text::pattern;

static VERSION: LazyLock<Regex> = pattern!(r"^ \(?(v?([0-9]+(?:\.[0-9]+)+))(?:[^0-9A-Za-z+]|$)");
/// Written as a shell would have it, so it may be a value for the reader to set.
static SHELL_SETTING: LazyLock<Regex> = pattern!(r"^(?:export )?[A-Z][A-Z0-9_]*=\S");
static IGNORE: LazyLock<Regex> = pattern!(r"<!--\s*retrolog: ?ignore(-file)?(?:\s[^>]*)?-->");

/// Longer code is a quotation, not a name.
pub(super) const MAX_ANCHOR_BYTES: usize = 300;

/// One anchor in a text.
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
    pub(super) is_in_log: bool,
    /// False in a drawing, a command or a short entry of a list, which have no room for a story.
    pub(super) is_in_prose: bool,
}

/// An anchor in its passage.
pub(super) struct Found {
    pub(super) bytes: Range<usize>,
    pub(super) anchor: String,
    pub(super) subject: Subject,
    pub(super) is_guess: bool,
}

/// What reading a text needs to know.
pub(super) struct Reader<'a> {
    /// The user's own words for "it is gone".
    pub(super) own_cues: &'a [String],
    /// Whether the tree or any commit has a path that ends so.
    pub(super) is_known: &'a dyn Fn(&str) -> bool,
}

impl Reader<'_> {
    pub(super) fn claims(&self, text: &Text) -> Vec<Claim> {
        // The frontmatter of an agent holds made-up conversations.
        let head = if text.genre == Genre::Procedure { Vec::new() } else { passages::of_frontmatter(text.text) };
        let body = passages::of(text.text);
        let mut claims: Vec<Claim> = head.iter().flat_map(|passage| self.in_passage(passage, &body, text)).collect();
        claims
            .extend(body.iter().enumerate().flat_map(|(at, passage)| self.in_passage(passage, &body[at + 1..], text)));
        if text.genre != Genre::Memory {
            claims.extend(fences::claims(text, &body, self.is_known));
        }
        let imports = text.imports.iter().map(|import| (import.line, import.written.as_str())).collect();
        claims.retain(|claim| is_checked(claim, text.genre, &imports));

        let (ignored_lines, is_ignored_file) = ignored_lines(text.text);
        let banner = framing::banner(&head, &body).or_else(|| suppositions::of_file(&body));
        for claim in &mut claims {
            claim.excuse = claim.excuse.take().or_else(|| banner.clone());
        }
        claims.extend(text.imports.iter().map(|import| Claim {
            line: import.line,
            anchor: import.written.clone(),
            subject: Subject::Import(import.target.clone()),
            is_guess: false,
            excuse: None,
            is_in_log: false,
            is_in_prose: false,
        }));
        for claim in claims.iter_mut().filter(|claim| is_ignored_file || ignored_lines.contains(&claim.line)) {
            claim.excuse = Some("an ignore comment covers it".into());
        }
        let mut seen = HashSet::new();
        claims.retain(|claim| seen.insert((claim.line, claim.anchor.clone(), claim.excuse.is_some())));
        claims
    }

    fn in_passage(&self, passage: &Passage, later: &[Passage], text: &Text) -> Vec<Claim> {
        let mut found = self.in_spans(passage);
        let guesses = prose::guesses(passage);
        let masked = prose::masked(passage, &guesses);
        found.extend(guesses);
        if found.is_empty() {
            return Vec::new();
        }
        found.sort_by_key(|found| found.bytes.start);
        let is_in_log = framing::is_in_log(text.path, passage)
            || (text.genre == Genre::Memory && framing::is_in_round(text.path, passage));
        let is_in_prose = framing::is_prose(passage, &masked);
        let is_record = is_in_log && text.genre != Genre::Memory;
        let afterword = framing::afterword(passage, later).or(is_record.then(|| "it stands in a dated record".into()));
        let afterword = afterword.or_else(|| framing::resolution(later));
        let names_local_file = passage.text.split([' ', '(']).any(|word| word.starts_with(".env"));
        // What a passage has called gone, it goes on to speak of as gone.
        let mut excuses: HashMap<String, String> = HashMap::new();
        let claim = |Found { bytes, anchor, subject, is_guess }: Found| {
            let excuse = negation::cue(passage, &masked, &bytes, self.own_cues).or_else(|| afterword.clone());
            let excuse = excuse.or_else(|| framing::other_repository(passage, &bytes));
            let excuse = excuse.or_else(|| framing::story(passage, &masked, &bytes));
            let is_variable = subject.kind() == Kind::Symbol && !anchor.contains(char::is_lowercase);
            let is_local = is_variable && names_local_file;
            let excuse = excuse.or(is_local.then(|| "it may be set in a local .env file".into()));
            let is_made = ["touch ", "mkdir "].iter().any(|verb| passage.text[bytes.clone()].starts_with(verb));
            let excuse = excuse.or(is_made.then(|| format!("{} (the command makes it)", suppositions::MADE)));
            let excuse = excuse.or_else(|| match text.genre {
                Genre::Memory => suppositions::in_note(passage, &masked, &bytes),
                genre => suppositions::cue(passage, &masked, &bytes, &subject, genre),
            });
            excuses.extend(excuse.map(|excuse| (anchor.clone(), excuse)));
            let is_setting = || is_supposed(&masked[..bytes.start]) || SHELL_SETTING.is_match(&anchor);
            let is_guess = is_guess || (matches!(subject, Subject::Value { .. }) && is_setting());
            let (line, excuse) = (passage.line_at(bytes.start), excuses.get(&anchor).cloned());
            Claim { line, anchor, subject, is_guess, excuse, is_in_log, is_in_prose }
        };
        found.into_iter().map(claim).collect()
    }

    fn in_spans(&self, passage: &Passage) -> Vec<Found> {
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
                // Only the project can tell a path with spaces from a command.
                SpanKind::Code if let Some(path) = shapes::spaced_path(code).filter(|path| (self.is_known)(path)) => {
                    add(code, Subject::Path(path.to_owned()), false);
                }
                SpanKind::Code => {
                    for (anchor, subject) in shapes::of_code(code) {
                        let is_guess = anchor != code && subject.kind() == Kind::Path;
                        add(anchor, subject, is_guess);
                    }
                    // "In `x` 1.3" tells how that version behaves, and "`x` 1.3 → 1.4" which one the project had.
                    if let Some(version) = VERSION.captures(&passage.masked[span.bytes.end..])
                        && !ends_with_one_of(&passage.masked[..span.bytes.start], "in since before until from")
                        && !passage.masked[span.bytes.end + version[0].len()..].starts_with(['→', '-'])
                    {
                        let subject = Subject::Version { package: code.to_owned(), version: version[2].to_owned() };
                        add(&version[1], subject, true);
                    }
                }
            }
        }
        found
    }
}

/// Whether a text of this genre is held to such a claim.
fn is_checked(claim: &Claim, genre: Genre, imports: &BTreeSet<(usize, &str)>) -> bool {
    // The imports are sorted, so those of a line that begin with the anchor follow each other.
    let is_import = || {
        let mut from_here = imports.range((claim.line, claim.anchor.as_str())..);
        from_here.next().is_some_and(|(line, written)| *line == claim.line && written.starts_with(&claim.anchor))
    };
    match (&claim.subject, genre) {
        (Subject::Program(_), Genre::Memory) => false,
        (_, Genre::Memory) => true,
        (Subject::WikiLink(_), _) => false,
        (subject, Genre::Procedure) => matches!(subject.kind(), Kind::Path | Kind::Link),
        (_, Genre::Instructions) => !is_import(),
    }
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
    ends_with_one_of(before, "set setting export pass try use with if when unless")
}

fn ends_with_one_of(text: &str, words: &str) -> bool {
    // No listed word is this long, and a paragraph of code may have no space to stop at.
    let text = text.trim_end();
    let text = &text[text.floor_char_boundary(text.len().saturating_sub(32))..];
    super::sources::is_among(&text.split_whitespace().next_back().unwrap_or_default().to_lowercase(), words)
}
