//! Judges anchors that name things inside files: symbols, flags, scripts and values.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::history::{Edit, History, Removal};
use super::ignores::Ignores;
use super::literals::Literal;
use super::scanner::{Needle, Scanner, Sighting, Strength};
use super::shapes::{Subject, is_distinctive};
use super::tree::Tree;
use super::verdict::{Outcome, Suspicion, Verdict, never_seen};
use super::{Genre, Text, sources, successor};

/// How many of a file's edits are read to learn which of them removed a name.
const MAX_EDITS: usize = 300;

/// The last that history saw of a name.
struct Trace {
    removal: Removal,
    /// The file that had it until then.
    last_file: String,
    /// The file that shows the most of it.
    file: String,
    /// The most that any commit shows of it: a definition, or only a use of another project's name.
    strength: Strength,
    /// When the definition itself went, which may be before its last use did.
    undefined_in: Removal,
    /// The names that may have replaced it, the likeliest first.
    successors: Vec<String>,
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
        Subject::TypeName(name) => vec![Needle::Type(name.clone())],
        Subject::Flag(name) => vec![Needle::Flag(name.clone())],
        Subject::Script(runner, name) => vec![Needle::Script(*runner, name.clone())],
        Subject::Value { name, .. } => vec![Needle::Word(name.clone()), Needle::Assignment(name.clone())],
        _ => Vec::new(),
    }
}

/// `lead_suit` for `leadSuit`. A serialiser often writes the one as the other.
fn in_snake_case(needle: &Needle) -> Option<Needle> {
    let Needle::Word(name) = needle else { return None };
    let words = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    let snake: String = words.collect();
    (name.starts_with(char::is_lowercase) && snake != *name).then_some(Needle::Word(snake))
}

/// Whether it is named like a variable that a vendor's library takes from the environment, such as `OPENAI_API_KEY`.
fn is_vendors_variable(name: &str) -> bool {
    let (vendor, kind) = (name.split('_').next().unwrap_or(name), name.rsplit('_').next().unwrap_or(name));
    sources::is_among(vendor, "ANTHROPIC CLAUDE OPENAI GEMINI GOOGLE AWS AZURE GITHUB GH HF")
        && sources::is_among(kind, "KEY TOKEN CREDENTIALS PROFILE REGION")
}

impl Evidence {
    pub(super) fn gather(subjects: &[&Subject], tree: &Tree, history: Option<&mut History>) -> Result<Self> {
        let stems = tree.paths.iter().filter(|path| tree.paths.is_folder(path) || sources::is_code(path));
        let modules = stems.map(|path| sources::without_extension(sources::file_name(path)).to_owned()).collect();
        let mut evidence = Self { modules, ..Self::default() };
        let named = subjects.iter().flat_map(|subject| needles(subject));
        let spellings = named.flat_map(|needle| in_snake_case(&needle).into_iter().chain([needle]));
        let mut scanner = Scanner::new(spellings.collect(), Strength::Use)?;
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
            evidence.confirm_removals(history);
            evidence.confirm_successors(history);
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
            (Needle::Word(word), Subject::Value { .. }) => self.in_code(needle).is_none() && is_distinctive(word),
            // Prose has many such words, so one that anything still mentions is left alone.
            (Needle::Type(name), _) => self.sightings(needle).is_empty() && !self.modules.contains(name),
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
                    // An agent's own scripts often move to a plugin, and live on there.
                    let strength = if sources::is_agents_own(file) { Strength::Use } else { sighting.strength };
                    let is_own = strength > Strength::Use;
                    let is_better = |newer: &Trace| {
                        is_own && (strength, !sources::is_echo(file)) > (newer.strength, !sources::is_echo(&newer.file))
                    };
                    if !self.traces.get(&needle).is_none_or(is_better) {
                        continue;
                    }
                    let successors = match &needle {
                        Needle::Word(name) | Needle::Type(name) if is_own => {
                            successor::like_names(name, source, &tree.source(file).unwrap_or_default())
                        }
                        _ => Vec::new(),
                    };
                    let (file, undefined_in) = (sighting.file, removal);
                    let newer = self.traces.remove(&needle).map(|newer| (newer.removal, newer.last_file));
                    let (removal, last_file) = newer.unwrap_or_else(|| (removal, file.clone()));
                    self.traces.insert(needle, Trace { removal, last_file, file, strength, undefined_in, successors });
                }
            }
            Ok(!scanner.is_done())
        })
    }

    /// The newest commit to replace a file that had a name may have kept it, while another branch took it away.
    fn confirm_removals(&mut self, history: &History) {
        let mut removals: HashMap<&str, Vec<(&str, &mut Removal)>> = HashMap::new();
        for (needle, Trace { removal, last_file, file, undefined_in, .. }) in &mut self.traces {
            let Some(name) = needle.name() else { continue };
            removals.entry(last_file).or_default().push((name, removal));
            removals.entry(file).or_default().push((name, undefined_in));
        }
        let edits = history.forked_edits(&removals.keys().copied().collect());
        let states = edits.iter().flat_map(|(file, edits)| {
            let recent = edits.iter().take(MAX_EDITS);
            recent.flat_map(|edit| [Some(edit.old), edit.new]).flatten().map(|blob| (*file, blob))
        });
        let (files, blobs): (Vec<&str>, Vec<&str>) = states.collect::<BTreeSet<_>>().into_iter().unzip();
        let mut counts = HashMap::new();
        history.each_blob(&blobs, |at, source| {
            for (name, _) in &removals[files[at]] {
                counts.entry((blobs[at], *name)).or_insert_with(|| successor::count(source, name));
            }
        });
        for (file, edits) in &edits {
            for (name, removal) in removals.remove(file).into_iter().flatten() {
                let count = |blob: &str| counts.get(&(blob, name)).copied();
                let change = |edit: &Edit| Some((count(edit.old)?, edit.new.map_or(Some(0), count)?));
                let cited = edits.iter().find(|edit| edit.commit == *removal);
                if cited.and_then(change).is_some_and(|(before, after)| before > 0 && after >= before) {
                    let real = edits.iter().find(|edit| change(edit).is_some_and(|(before, after)| after < before));
                    *removal = real.map_or(Removal::Merge, |edit| edit.commit);
                }
            }
        }
    }

    /// A like name is related only if it came with the very change that took the old one away.
    fn confirm_successors(&mut self, history: &History) {
        let doubtful = (self.traces.values_mut())
            .filter(|trace| !trace.successors.is_empty() && trace.undefined_in != Removal::Uncommitted);
        let (mut guesses, mut blobs) = (Vec::new(), Vec::new());
        for trace in doubtful {
            let names = std::mem::take(&mut trace.successors);
            if let Some(blob) = history.blob_after(&trace.file, trace.undefined_in) {
                blobs.push(blob);
                guesses.push((trace, names));
            }
        }
        history.each_blob(&blobs, |at, source| {
            let (trace, names) = &mut guesses[at];
            let source = String::from_utf8_lossy(source);
            trace.successors.extend(names.drain(..).find(|name| successor::words(&source).any(|word| word == name)));
        });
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
    pub(super) ignores: &'a Ignores,
    pub(super) text: &'a Text<'a>,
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
            Verdict::Stale if parts.len() > 1 && self.was_dependency(&parts[0]) => {
                Outcome::unverified(Suspicion::Some, format!("{}, but another package may bring it", outcome.reason))
            }
            _ => outcome,
        }
    }

    fn was_dependency(&self, name: &str) -> bool {
        let trace = self.evidence.traces.get(&Needle::Word(name.to_owned()));
        trace.is_some_and(|trace| sources::is_among(sources::file_name(&trace.file), "Cargo.toml package.json"))
    }

    /// `None` unless history proves that the word was a type of the project.
    pub(super) fn type_name(&self, name: &str) -> Option<Outcome> {
        Some(self.needle(&Needle::Type(name.to_owned()), "")).filter(|outcome| outcome.verdict == Verdict::Stale)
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
            (Some((trace, _)), _) if self.is_unread(&trace.file) => {
                Outcome::unverified(Suspicion::Low, format!("{what}last seen in {}, which git now ignores", trace.file))
            }
            (Some((trace, history)), _) if history.is_left_out(&trace.last_file) => {
                let reason = format!("{what}last seen in {}, which is not checked out", trace.last_file);
                Outcome::unverified(Suspicion::Low, reason)
            }
            (Some((trace, history)), _) if let Some(place) = history.left_out_by(trace.removal) => {
                Outcome::perhaps_moved(&what, place)
            }
            // Old migrations are squashed, and what they made stays in the database.
            (Some((trace, _)), _) if sources::is_migration(&trace.file) && !self.tree.paths.contains(&trace.file) => {
                Outcome::unverified(Suspicion::Some, format!("{what}made by {}, so a database may have it", trace.file))
            }
            (Some(_), _) if let Some(twin) = in_snake_case(needle).and_then(|twin| self.evidence.in_code(&twin)) => {
                Outcome::unverified(Suspicion::Some, format!("{what}found only in snake case, in {}", twin.file))
            }
            // A workflow has no such key unless it hands it on.
            (Some((trace, _)), _)
                if needle.name().is_some_and(is_vendors_variable) && !sources::is_workflow(&trace.file) =>
            {
                let reason = format!("{what}last seen in {}, but its vendor's tools read it unasked", trace.last_file);
                Outcome::unverified(Suspicion::Low, reason)
            }
            (Some((trace, history)), _) if self.was_own(trace) => {
                let mut outcome =
                    Outcome::stale(format!("{what}removed from {}", trace.file)).dated(history, trace.undefined_in);
                // A text can be about a name for as long as any file has it.
                outcome.removal = Some(trace.removal);
                outcome.succeeded_by("likely now", trace.successors.first().cloned())
            }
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

    /// Whether history shows enough of a name to say that the text means it, and no namesake or other program's.
    fn was_own(&self, trace: &Trace) -> bool {
        let module = sources::without_extension(sources::file_name(&trace.file));
        match trace.strength {
            Strength::Definition => true,
            // Instructions name other programs' fields far more often than notes on the project do.
            _ if self.text.genre != Genre::Memory => false,
            Strength::Field => true,
            Strength::Local => !sources::is_among(module, "mod main lib index") && self.text.text.contains(module),
            Strength::Key | Strength::Use | Strength::Comment => false,
        }
    }

    /// Each checkout may have its own copy of such a file, with the name still in it.
    fn is_unread(&self, file: &str) -> bool {
        !self.tree.paths.contains(file) && self.ignores.covers(&self.tree.root.join(file), false)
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
                None if sightings.iter().any(|sighting| sighting.strength == Strength::Use) => {
                    Outcome::skipped("the code reads it from the environment, so it may have any value")
                }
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
}
