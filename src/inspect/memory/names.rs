//! Judges anchors that name things inside files: symbols, flags, scripts and values.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::history::{History, Removal};
use super::literals::Literal;
use super::scanner::{Needle, Scanner, Sighting, Strength};
use super::shapes::{Subject, is_distinctive};
use super::tree::Tree;
use super::verdict::{Outcome, Suspicion, Verdict, never_seen};
use super::{sources, successor};

/// The last that history saw of a name.
struct Trace {
    removal: Removal,
    file: String,
    /// Whether any commit defined it, rather than only using another project's.
    is_own: bool,
    successor: Option<String>,
}

/// What one search of the tree and one of the history found.
#[derive(Default)]
pub(super) struct Evidence {
    today: HashMap<Needle, Vec<Sighting>>,
    /// A module has no name but that of its file or folder.
    modules: HashSet<String>,
    traces: HashMap<Needle, Trace>,
    /// Each name's earlier values, newest first, and when each was replaced.
    old_values: HashMap<Needle, Vec<(Literal, Removal)>>,
}

fn needles(subject: &Subject) -> Vec<Needle> {
    match subject {
        Subject::Symbol { parts, .. } => parts.iter().cloned().map(Needle::Word).collect(),
        Subject::Flag(name) => vec![Needle::Flag(name.clone())],
        Subject::Script(runner, name) => vec![Needle::Script(*runner, name.clone())],
        Subject::Value { name, .. } => vec![Needle::Word(name.clone()), Needle::Assignment(name.clone())],
        _ => Vec::new(),
    }
}

impl Evidence {
    pub(super) fn gather(subjects: &[&Subject], tree: &Tree, history: Option<&mut History>) -> Result<Self> {
        let stems = tree.paths.iter().filter(|path| tree.paths.is_folder(path) || sources::is_code(path));
        let modules = stems.map(|path| sources::without_extension(sources::file_name(path)).to_owned()).collect();
        let mut evidence = Self { modules, ..Self::default() };
        let mut scanner = Scanner::new(subjects.iter().flat_map(|subject| needles(subject)).collect(), Strength::Use)?;
        for file in &tree.code {
            if scanner.is_done() {
                break;
            }
            for (needle, sighting) in scanner.scan(file, &tree.source(file).unwrap_or_default())? {
                evidence.today.entry(needle).or_default().push(sighting);
            }
        }
        let missing: BTreeSet<Needle> = subjects.iter().flat_map(|subject| evidence.missing(subject)).collect();
        if let Some(history) = history.filter(|_| !missing.is_empty()) {
            evidence.search_history(missing, tree, history)?;
        }
        Ok(evidence)
    }

    /// What history must be asked about. An ordinary word in an old file would prove nothing.
    fn missing(&self, subject: &Subject) -> Vec<Needle> {
        let mut needles = needles(subject);
        needles.retain(|needle| match (needle, subject) {
            (Needle::Assignment(_), Subject::Value { value, .. }) => {
                self.present_value(needle).is_some_and(|(present, _)| present != value)
            }
            (Needle::Word(word), Subject::Symbol { parts, is_call }) => {
                let is_called = *is_call && parts.last() == Some(word);
                self.in_code(needle).is_none() && !self.modules.contains(word) && (is_called || is_distinctive(word))
            }
            _ => self.in_code(needle).is_none(),
        });
        needles
    }

    fn search_history(&mut self, missing: BTreeSet<Needle>, tree: &Tree, history: &mut History) -> Result<()> {
        let mut scanner = Scanner::new(missing, Strength::Definition)?;
        history.each_old_source(tree, |file, source, removal| {
            for (needle, sighting) in scanner.scan(file, source)? {
                if matches!(needle, Needle::Assignment(_)) {
                    self.old_values.entry(needle).or_default().extend(sighting.value.map(|value| (value, removal)));
                } else if sighting.strength > Strength::Comment {
                    let is_own = sighting.strength == Strength::Definition;
                    let successor = match &needle {
                        Needle::Word(name) if is_own => {
                            tree.source(file).and_then(|today| successor::of_name(name, source, &today))
                        }
                        _ => None,
                    };
                    let trace = Trace { removal, file: sighting.file, is_own, successor };
                    match self.traces.get_mut(&needle) {
                        Some(newer) if is_own => *newer = Trace { removal: newer.removal, ..trace },
                        Some(_) => {}
                        None => drop(self.traces.insert(needle, trace)),
                    }
                }
            }
            Ok(!scanner.is_done())
        })
    }

    fn sightings(&self, needle: &Needle) -> &[Sighting] {
        self.today.get(needle).map_or(&[], Vec::as_slice)
    }

    fn in_code(&self, needle: &Needle) -> Option<&Sighting> {
        self.sightings(needle).iter().find(|sighting| sighting.strength > Strength::Comment)
    }

    /// The one value that the code gives a name. Of a rising row of schema versions, that is the last.
    fn present_value(&self, needle: &Needle) -> Option<(&Literal, &str)> {
        let is_firm =
            |sighting: &&Sighting| !sources::is_test(&sighting.file) && !sources::sets_environment(&sighting.file);
        let firm = self.sightings(needle).iter().filter(is_firm);
        let values: Vec<_> =
            firm.map(|found| Some((found.value.as_ref()?, found.file.as_str()))).collect::<Option<_>>()?;
        let is_version = matches!(needle, Needle::Assignment(name) if name.ends_with("_version"));
        if is_version && values.iter().all(|(value, _)| value.as_number().is_some_and(|number| number.fract() == 0.0)) {
            return values.into_iter().max_by_key(|(value, _)| value.as_number().map(|number| number as i64));
        }
        values.first().copied().filter(|(first, _)| values.iter().all(|(value, _)| value == first))
    }
}

pub(super) struct NameJudge<'a> {
    pub(super) evidence: &'a Evidence,
    pub(super) tree: &'a Tree,
    pub(super) history: Option<&'a History>,
}

impl NameJudge<'_> {
    /// A qualified name is as dead as its deadest part.
    pub(super) fn symbol(&self, anchor: &str, parts: &[String], is_call: bool) -> Outcome {
        let outcomes = parts.iter().enumerate().map(|(at, part)| {
            let needle = Needle::Word(part.clone());
            let is_last = at + 1 == parts.len();
            if self.evidence.in_code(&needle).is_none() && self.evidence.modules.contains(part) {
                Outcome::live("a file or folder has this name")
            } else if self.evidence.in_code(&needle).is_some() || is_distinctive(part) || (is_call && is_last) {
                self.needle(&needle, if parts.len() > 1 { part } else { "" })
            } else {
                Outcome::skipped("it is too plain a word to look for")
            }
        });
        let outcome = outcomes.max_by_key(|outcome| outcome.verdict).unwrap_or_else(|| Outcome::skipped("it is empty"));
        match outcome.verdict {
            Verdict::Live => outcome,
            _ if self.history.is_some_and(|history| history.branches.contains(anchor)) => {
                Outcome::skipped("it names a branch")
            }
            _ if self.tree.dependencies.iter().any(|dependency| dependency.name.replace('-', "_") == parts[0]) => {
                Outcome::skipped("it belongs to a dependency")
            }
            _ => outcome,
        }
    }

    /// `part` says which piece of the anchor this is, if not the whole.
    pub(super) fn needle(&self, needle: &Needle, part: &str) -> Outcome {
        if let Some(sighting) = self.evidence.in_code(needle) {
            return Outcome::live(format!("found in {}", sighting.file));
        }
        let what = match needle {
            Needle::Script(runner, _) => format!("the {} was ", runner.noun()),
            _ if part.is_empty() => String::new(),
            _ => format!("{part} was "),
        };
        match (self.evidence.traces.get(needle).zip(self.history), self.evidence.sightings(needle).first()) {
            (Some((trace, history)), _) if trace.is_own => Outcome::stale(format!("{what}removed from {}", trace.file))
                .dated(history, trace.removal)
                .succeeded_by("likely now", trace.successor.clone()),
            (Some((trace, history)), _) => {
                let reason = format!("{what}never defined here, and its last use, in {}, went", trace.file);
                Outcome::unverified(Suspicion::Some, reason).dated(history, trace.removal)
            }
            (None, Some(comment)) => {
                Outcome::unverified(Suspicion::Low, format!("{what}found only in a comment, in {}", comment.file))
            }
            (None, None) => {
                let suspicion = if matches!(needle, Needle::Script(..)) { Suspicion::High } else { Suspicion::Low };
                Outcome::unverified(suspicion, format!("{what}{}", never_seen(self.history)))
            }
        }
    }

    /// In prose a number may be in another unit, so there only a value that the code once had is stale.
    pub(super) fn value(&self, name: &str, claimed: &Literal, is_guess: bool) -> Outcome {
        let needle = Needle::Assignment(name.to_owned());
        let Some((present, file)) = self.evidence.present_value(&needle) else {
            let sightings = self.evidence.sightings(&needle);
            let named = self.needle(&Needle::Word(name.to_owned()), name);
            return match sightings.iter().find(|sighting| sighting.value.as_ref() == Some(claimed)) {
                Some(same) => Outcome::live(format!("{} has this value", same.file)),
                None if named.verdict != Verdict::Live => named,
                None if sightings.is_empty() => Outcome::skipped("the name exists, but the code gives it no value"),
                None => Outcome::unverified(Suspicion::Some, "the name exists, but has no single literal value"),
            };
        };
        if present == claimed {
            return Outcome::live(format!("{file} has this value"));
        }
        let mut earlier = self.evidence.old_values.get(&needle).into_iter().flatten();
        let change = earlier.find(|(value, _)| value == claimed).map(|(_, removal)| *removal);
        let is_in_migration = self.evidence.sightings(&needle).iter().any(|it| it.value.as_ref() == Some(claimed));
        let outcome = match change.zip(self.history) {
            _ if is_in_migration => Outcome::stale(format!("{file} has another value")),
            Some((removal, history)) => Outcome::stale(format!("changed in {file}")).dated(history, removal),
            None if is_guess => Outcome::unverified(Suspicion::High, format!("{file} has another value")),
            None => Outcome::stale(format!("{file} has another value")),
        };
        outcome.succeeded_by("it is now", Some(present.to_string()))
    }

    /// `None` unless a manifest gives this package a version. A lock file may go higher, but never lower.
    pub(super) fn version(&self, package: &str, claimed: &str) -> Option<Outcome> {
        let numbers = |version: &str| version.split('.').filter_map(|part| part.parse().ok()).collect::<Vec<u64>>();
        let wanted =
            self.tree.dependencies.iter().filter(|wanted| wanted.name == package && !wanted.version.is_empty());
        let outcomes = wanted.map(|wanted| {
            let asks = format!("{} asks for {package} {}", wanted.manifest, wanted.version);
            match numbers(claimed).into_iter().zip(numbers(&wanted.version)).find(|(ours, theirs)| ours != theirs) {
                None => Outcome::live(asks),
                Some((ours, theirs)) if ours > theirs => Outcome::unverified(Suspicion::Low, asks),
                Some(_) => {
                    let mut outcome = Outcome::stale(asks);
                    outcome.successor = Some(wanted.version.clone());
                    outcome
                }
            }
        });
        outcomes.min_by_key(|outcome| outcome.verdict)
    }
}
