//! Searches source text for all the names that a project's texts mention, in one pass.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use regex::bytes::{Regex as BytesRegex, RegexBuilder};

use super::literals::Literal;
use super::manifests::Runner;
use super::place::Place;
use super::sources;
use crate::base::files;

/// Something to look for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Needle {
    Word(String),
    /// A word that only a class or another type of that name defines.
    Type(String),
    /// Without its dashes.
    Flag(String),
    /// Each place that assigns to this name. To read it from the environment is a `Use`, of no known value.
    Assignment(String),
    Script(Runner, String),
}

impl Needle {
    /// The name that is gone once no file has it; `None` for a value, whose name stays.
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Word(name) | Self::Type(name) | Self::Flag(name) | Self::Script(_, name) => Some(name),
            Self::Assignment(_) => None,
        }
    }
}

/// How much a sighting proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    Comment,
    Use,
    /// It is a key or a quoted word: the project's own, or some other program's.
    Key,
    /// It is a variable inside a function, and has namesakes by chance.
    Local,
    /// It is a field of one of the project's types, which may mirror another program's data.
    Field,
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
        let decoded = encoding_rs::Encoding::for_bom(bytes).map(|_| files::decode(bytes));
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
                        let assigned = place.reads_environment().then(|| sighting(Strength::Use, None)).or(assigned);
                        sightings.extend(assigned.map(|sighting| (needle.clone(), sighting)));
                        continue;
                    }
                    Needle::Flag(_) => place.as_flag(),
                    Needle::Type(_) => Some(place.as_type()),
                    _ => Some(place.as_word(self.enough)),
                };
                if let Some(strength) = strength.filter(|strength| Some(strength) > strongest.get(needle)) {
                    strongest.insert(needle, strength);
                    sightings.push((needle.clone(), sighting(strength, None)));
                    // The search for the real definition goes on past an echo of it.
                    if strength >= self.enough && (self.enough == Strength::Use || !sources::is_echo(file)) {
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
        Needle::Word(name) | Needle::Type(name) | Needle::Assignment(name) => [name.clone()].into(),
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
