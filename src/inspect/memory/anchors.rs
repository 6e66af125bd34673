//! Gives every anchor in a project's memory its verdict.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::MemoryConfig;
use super::claims::{self, Claim};
use super::history::History;
use super::ignores::Ignores;
use super::index::{self, Entry};
use super::names::{Evidence, NameJudge};
use super::paths::PathJudge;
use super::scanner::Needle;
use super::sets::{MemorySet, Note};
use super::shapes::{Kind, Subject};
use super::tree::Tree;
use super::verdict::{Outcome, Verdict};
use crate::{files, secrets};

/// A row of `anchors`.
#[derive(Debug, Serialize)]
pub(super) struct Anchor {
    memory_file: String,
    file: String,
    pub(super) line: usize,
    pub(super) anchor: String,
    kind: Kind,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    /// The index check reports these, so the anchor rules do not.
    pub(super) is_dangling: bool,
}

impl Anchor {
    pub(super) fn is_reported_stale(&self) -> bool {
        self.outcome.verdict == Verdict::Stale && !self.is_dangling
    }
}

/// What the anchors are judged against.
pub(super) struct Survey<'a> {
    pub(super) root: &'a Path,
    pub(super) home: &'a Path,
    pub(super) config: &'a MemoryConfig,
    pub(super) ignores: &'a Ignores,
    pub(super) sets: &'a [MemorySet],
    pub(super) entries: &'a [Entry],
}

impl Survey<'_> {
    /// The anchors, and what was wrong with the history if anything was.
    pub(super) fn anchors(&self) -> Result<(Vec<Anchor>, Option<String>)> {
        let notes = self.sets.iter().flat_map(|set| set.notes.iter().map(move |note| (set, note)));
        // A folder given by hand may lie inside another.
        let mut seen = HashSet::new();
        let claims: Vec<(&MemorySet, &Note, Vec<Claim>)> = notes
            .filter(|(_, note)| seen.insert(&note.path))
            .map(|(set, note)| (set, note, claims::extract(&note.text, &self.config.negation_cues)))
            .collect();
        let subjects: Vec<&Subject> =
            claims.iter().flat_map(|(.., claims)| claims).map(|claim| &claim.subject).collect();
        if subjects.is_empty() {
            return Ok((Vec::new(), None));
        }

        let mut tree = Tree::read(self.root, self.ignores, self.sets.iter().map(|set| set.folder.clone()).collect());
        let mut history = History::read(self.root, self.home, self.config.history_commits.get());
        // A file can be tracked although an ignore rule covers it.
        for (path, _) in history.iter().flat_map(|history| &history.head) {
            let file = self.root.join(path);
            if !tree.paths.contains(path) && file.is_file() && self.ignores.covers(&file, false) {
                tree.add_file(path);
            }
        }
        let evidence = Evidence::gather(&subjects, &tree, history.as_mut().ok())?;
        let paths = PathJudge { tree: &tree, history: history.as_ref().ok(), ignores: self.ignores };
        let names = NameJudge { evidence: &evidence, tree: &tree, history: paths.history };

        let mut anchors = Vec::new();
        for (set, note, claims) in &claims {
            for claim in claims {
                let outcome = match &claim.subject {
                    Subject::Path(path) => Some(paths.path(path, note)),
                    Subject::Link(link) => Some(paths.link(link, note, set)),
                    Subject::WikiLink(link) => Some(paths.wiki_link(link, set, self.sets)),
                    Subject::Symbol { parts, is_call } => Some(names.symbol(&claim.anchor, parts, *is_call)),
                    Subject::Flag(name) => Some(names.needle(&Needle::Flag(name.clone()), "")),
                    Subject::Script(runner, name) => Some(names.needle(&Needle::Script(*runner, name.clone()), "")),
                    Subject::Value { name, value } => Some(names.value(name, value, claim.is_guess)),
                    Subject::Version { package, version } => names.version(package, version),
                    Subject::NoClaim(_, reason) => Some(Outcome::skipped(*reason)),
                };
                anchors.extend(outcome.and_then(|outcome| self.anchor(set, note, claim, outcome)));
            }
        }
        let gap = match history {
            Ok(history) => history.gap.map(|gap| format!("the git history is incomplete: {gap}")),
            Err(error) => Some(format!("there is no git history: {error:#}")),
        };
        Ok((anchors, gap))
    }

    /// `None` for a guess that nothing bears out, such as "Node.js".
    fn anchor(&self, set: &MemorySet, note: &Note, claim: &Claim, mut outcome: Outcome) -> Option<Anchor> {
        let is_dangling = self.is_dangling(set, note, claim);
        let kind = claim.subject.kind();
        if is_dangling && outcome.verdict != Verdict::Stale {
            outcome = Outcome::stale("the index lists it, but there is no such file");
        } else if claim.is_guess && kind == Kind::Path && outcome.is_unfounded() {
            return None;
        } else if let Some(excuse) =
            claim.excuse.as_ref().filter(|_| outcome.verdict > Verdict::Skipped && !is_dangling)
        {
            outcome = Outcome::skipped(excuse);
        }
        let mut anchor = claim.anchor.clone();
        if let Subject::Value { name, value } = &claim.subject {
            // Reports get shared, and a constant may be a key.
            let is_secret = |value: &str| {
                let assignment = format!("{name}={value}");
                value.len() > 8 && secrets::mask(&assignment) != assignment
            };
            if value.as_number().is_none() && is_secret(&value.to_string()) {
                anchor = format!("{name} = ***");
            }
            if let Some(present) = outcome.successor.take_if(|present| is_secret(present)) {
                outcome.reason = outcome.reason.replace(&present, "***");
            }
        } else if kind == Kind::Command || anchor.contains(['=', '(']) {
            anchor = secrets::mask(&anchor).into();
        }
        Some(Anchor {
            memory_file: files::path_text(note.path.strip_prefix(self.root).unwrap_or(&note.path)),
            file: files::path_text(&note.path),
            line: claim.line,
            anchor,
            kind,
            outcome,
            is_dangling,
        })
    }

    fn is_dangling(&self, set: &MemorySet, note: &Note, claim: &Claim) -> bool {
        let is_it = |entry: &Entry| match &claim.subject {
            Subject::Link(link) => {
                *link == entry.name || index::link_target(link, note.folder()) == Some(set.folder.join(&entry.name))
            }
            Subject::Path(name) | Subject::WikiLink(name) => *name == entry.name,
            _ => false,
        };
        let is_here = |entry: &&Entry| entry.line == Some(claim.line) && note.path == Path::new(&entry.index_file);
        note.is_index() && self.entries.iter().filter(|entry| entry.file.is_none()).filter(is_here).any(is_it)
    }
}
