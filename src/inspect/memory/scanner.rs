//! Searches source text for all the names that a project's memory mentions, in one pass.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use regex::bytes::{Regex as BytesRegex, RegexBuilder};

use super::literals::Literal;
use super::manifests::Runner;
use super::sources;
use crate::files;

/// What stands before a name that is being defined, in the common languages.
static DEFINER: LazyLock<Regex> = super::pattern!(
    r"(?:(?-u:\b)(?i:fn|def|defp|defmodule|class|struct|enum|union|type|typedef|interface|trait|protocol|mod|module|const|static|let|var|val|let mut|static mut|fun|func|function\*?|record|object|namespace|macro_rules!|define|table|view|index|exists|column|alias) +|^func \(.*\) |def self\.|^ *(?:scope|attr_[a-z]+|has_many|has_one|belongs_to) :)$"
);
/// Modifiers and types, which may stand before a field or method that has no keyword.
static MODIFIERS: LazyLock<Regex> =
    super::pattern!(r"^[ \t]*(?:[A-Za-z_][A-Za-z0-9_<>\[\]():,*&?]* +)*(?:self\.|this\.|[@#*&])?$");
static DECLARATOR: LazyLock<Regex> =
    super::pattern!(r"^(?:\??:[^:]| *:?=[^=>]|\(.*(?:\{|->)\s*$| +[\[\]*A-Za-z.0-9]+(?: +`.*)?$)");
static VARIANT: LazyLock<Regex> = super::pattern!(r"^(?:\(.*\)| \{.*\})?,\s*$| \{\s*$");
static ASSIGNED: LazyLock<Regex> = super::pattern!(
    r#"^(?: *:[^=]+?)? *:?= *([^=>].*?)(?: as const|\.freeze)?(?:[;,]?(?:\s+(?://|#|/\*|--).*)?|;.*|"[,)].*)\s*$"#
);

/// How much of a line is looked at on each side of a name.
const REACH: usize = 300;

/// Something to look for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Needle {
    Word(String),
    /// Without its dashes.
    Flag(String),
    /// Each place that assigns to this name.
    Assignment(String),
    Script(Runner, String),
}

/// How much a sighting proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Comment,
    Use,
    /// The name is the project's own.
    Definition,
}

#[derive(Clone, Debug)]
pub(super) struct Sighting {
    pub(super) strength: Strength,
    pub(super) file: String,
    /// What an assignment gives; `None` for an expression.
    pub(super) value: Option<Literal>,
}

/// The needles that are still being looked for.
pub(super) struct Scanner {
    open: BTreeSet<Needle>,
    /// A sighting this strong ends the search for a word or a flag.
    enough: Strength,
    /// From each spelling to the needles that it may be a sighting of.
    spellings: HashMap<Vec<u8>, Vec<Needle>>,
    pattern: Option<BytesRegex>,
    compiled_for: usize,
}

impl Scanner {
    pub(super) fn new(needles: BTreeSet<Needle>, enough: Strength) -> Result<Self> {
        let mut scanner = Self { open: needles, enough, spellings: HashMap::new(), pattern: None, compiled_for: 0 };
        scanner.compile()?;
        Ok(scanner)
    }

    pub(super) fn is_done(&self) -> bool {
        self.open.is_empty()
    }

    fn compile(&mut self) -> Result<()> {
        self.spellings.clear();
        for needle in &self.open {
            for spelling in spellings(needle) {
                self.spellings.entry(spelling.into_bytes()).or_default().push(needle.clone());
            }
        }
        // The longest first, so that `dry-run` is not taken for `dry`.
        let mut words: Vec<_> =
            self.spellings.keys().map(|word| regex::escape(&String::from_utf8_lossy(word))).collect();
        words.sort_by(|a, b| b.cmp(a));
        let mut pattern = RegexBuilder::new(&format!(r"\b(?:{})\b", words.join("|")));
        pattern.unicode(false).size_limit(1 << 30).dfa_size_limit(1 << 27);
        self.pattern = (!words.is_empty()).then(|| pattern.build()).transpose()?;
        self.compiled_for = self.open.len();
        Ok(())
    }

    /// The sightings in one file: each that is stronger than those before it, and every assignment.
    pub(super) fn scan(&mut self, file: &str, bytes: &[u8]) -> Result<Vec<(Needle, Sighting)>> {
        // Common words are settled early, and would otherwise be matched a million times more.
        if self.open.len() * 3 < self.compiled_for * 2 {
            self.compile()?;
        }
        let decoded = files::utf16_encoding(bytes).map(|_| files::decode(bytes));
        let bytes = decoded.as_ref().map_or(bytes, String::as_bytes);
        if memchr::memchr(0, &bytes[..bytes.len().min(512)]).is_some() {
            return Ok(Vec::new());
        }
        let sighting = |strength, value| Sighting { strength, file: file.to_owned(), value };
        let mut sightings = Vec::new();
        let is_open_script = |needle: &Needle| matches!(needle, Needle::Script(..));
        if let Some(runner) = Runner::of_file(file).filter(|_| self.open.last().is_some_and(is_open_script)) {
            let scripts = runner.scripts(&files::decode(bytes)).into_iter().map(|name| Needle::Script(runner, name));
            let wanted = scripts.filter(|script| self.open.remove(script));
            sightings.extend(wanted.map(|script| (script, sighting(Strength::Definition, None))));
        }
        let mut strongest: HashMap<&Needle, Strength> = HashMap::new();
        for found in self.pattern.iter().flat_map(|pattern| pattern.find_iter(bytes)) {
            for needle in &self.spellings[found.as_bytes()] {
                if !self.open.contains(needle) {
                    continue;
                }
                let place = Place::new(file, bytes, found.range());
                let strength = match needle {
                    Needle::Assignment(_) => {
                        let assigned = place.assigned().map(|value| sighting(Strength::Definition, value));
                        sightings.extend(assigned.map(|sighting| (needle.clone(), sighting)));
                        continue;
                    }
                    Needle::Flag(_) => place.as_flag(),
                    _ => Some(place.as_word(self.enough)),
                };
                if let Some(strength) = strength.filter(|strength| Some(strength) > strongest.get(needle)) {
                    strongest.insert(needle, strength);
                    sightings.push((needle.clone(), sighting(strength, None)));
                    if strength >= self.enough {
                        self.open.remove(needle);
                    }
                }
            }
        }
        Ok(sightings)
    }
}

/// Argument parsers derive `--dry-run` from `dry_run` or `dryRun`, and `--no-cache` from `cache`.
fn spellings(needle: &Needle) -> BTreeSet<String> {
    match needle {
        Needle::Word(name) | Needle::Assignment(name) => [name.clone()].into(),
        Needle::Script(..) => BTreeSet::new(),
        Needle::Flag(name) => {
            let mut parts = name.split('-');
            let first = parts.next().unwrap_or_default().to_owned();
            let camel = parts.fold(first, |name, part| name + &part[..1].to_uppercase() + &part[1..]);
            let positive = name.strip_prefix("no-").unwrap_or(name);
            [name.clone(), name.replace('-', "_"), camel, positive.to_owned(), positive.replace('-', "_")].into()
        }
    }
}

/// A name in its line.
struct Place {
    before: String,
    name: String,
    after: String,
    is_comment: bool,
}

impl Place {
    fn new(file: &str, bytes: &[u8], name: std::ops::Range<usize>) -> Self {
        let before = &bytes[name.start.saturating_sub(REACH)..name.start];
        let after = &bytes[name.end..bytes.len().min(name.end + REACH)];
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let before = text(&before[memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..]);
        let after = text(after[..memchr::memchr(b'\n', after).unwrap_or(after.len())].trim_ascii_end());
        let marks = sources::comment_marks(file);
        let opens_comment = |mark: &&str| {
            before.match_indices(mark).any(|(at, _)| {
                let (code, comment) = before.split_at(at);
                let is_in_text = code.matches('"').count() % 2 == 1;
                let is_closed = comment.contains("*/") || comment.contains("-->") || comment.starts_with("#{");
                (code.is_empty() || code.ends_with([' ', '\t'])) && !is_in_text && !is_closed
            })
        };
        let goes_on_block = marks.contains(&"/*") && before.trim_start().starts_with("* ");
        let is_comment = goes_on_block || marks.iter().any(opens_comment);
        Self { before, name: text(&bytes[name]), after, is_comment }
    }

    fn is_quoted(&self, prefix: &str) -> bool {
        let before = self.before.strip_suffix(prefix).unwrap_or_default();
        before.ends_with(['"', '\'']) && self.after.starts_with(['"', '\''])
    }

    fn as_word(&self, enough: Strength) -> Strength {
        match self.is_comment {
            true => Strength::Comment,
            false if enough == Strength::Definition && self.is_definition() => Strength::Definition,
            false => Strength::Use,
        }
    }

    /// Keys and environment variables have no definition but their use.
    fn is_definition(&self) -> bool {
        let is_key = self.is_quoted("") || !self.name.contains(char::is_lowercase);
        let is_variant = self.before.trim().is_empty() && self.name.starts_with(char::is_uppercase);
        let is_statement = self.before.split_whitespace().any(|word| {
            sources::is_among(word, "return if while for match switch new await else import use from impl in")
        });
        is_key
            || DEFINER.is_match(&self.before)
            || (is_variant && VARIANT.find(&self.after).is_some_and(|found| found.start() == 0))
            || (!is_statement && MODIFIERS.is_match(&self.before) && DECLARATOR.is_match(&self.after))
    }

    fn as_flag(&self) -> Option<Strength> {
        if let Some(before) = self.before.strip_suffix("--").filter(|_| !self.after.starts_with('-')) {
            let call = before.to_lowercase();
            let is_parser =
                ["argument(", "option(", "flag(", ".on(", "== ", "case "].iter().any(|it| call.contains(it));
            let is_arm = before.trim_matches([' ', '\t', '"', '\'']).len() <= 3
                && self.after.trim_start_matches(['"', '\'', ' ']).starts_with([')', ':', '=', '|']);
            return Some(match self.is_comment {
                true => Strength::Comment,
                false if is_parser || is_arm => Strength::Definition,
                false => Strength::Use,
            });
        }
        let is_field = self.after.starts_with(": ") && MODIFIERS.is_match(&self.before);
        (!self.is_comment && (is_field || self.is_quoted(""))).then_some(Strength::Use)
    }

    /// `Some(None)` for an assignment of something other than a literal.
    fn assigned(&self) -> Option<Option<Literal>> {
        if self.before.trim_start().starts_with("#define") {
            return Some(Literal::parse(self.after.split("//").next()?.split("/*").next()?));
        }
        let value = ASSIGNED.captures(&self.after).filter(|_| !self.is_comment)?;
        let is_statement = MODIFIERS.is_match(&self.before) || self.before.ends_with("PRAGMA ");
        is_statement.then(|| Literal::parse(&value[1]))
    }
}
