//! Checks what a text for agents says against the project's tree and its history.
//!
//! An anchor is something that the text says exists. The memory and instructions audits share this engine.

mod claims;
mod departures;
mod fences;
mod foreign;
mod framing;
mod hindsight;
mod history;
mod ignores;
mod lineage;
mod literals;
mod manifests;
mod names;
mod negation;
mod paths;
mod place;
mod prose;
mod provenance;
mod scanner;
pub(super) mod shapes;
pub(super) mod sources;
mod successor;
mod suppositions;
#[cfg(test)]
mod tests;
mod tree;
mod verdict;
mod versions;
mod workspaces;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use self::claims::{Claim, Reader};
use self::history::History;
pub(crate) use self::ignores::Ignores;
use self::names::{Evidence, NameJudge};
use self::negation::Retractions;
use self::paths::PathJudge;
pub(super) use self::paths::link_target;
use self::scanner::Needle;
use self::shapes::{Kind, Subject};
pub(super) use self::suppositions::quotations;
use self::tree::Tree;
pub(super) use self::tree::is_worktree;
pub(super) use self::verdict::{Outcome, Suspicion, Verdict};
use crate::base::secrets;
use crate::base::text::grouped;
use crate::settings::audits::MemoryConfig;

/// What a text is for, which decides how literally it is taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Genre {
    /// An agent's notes on the project.
    Memory,
    /// Standing instructions, which also hold examples and say what to make.
    Instructions,
    /// An agent's or a skill's definition. It may be written for any project, so only its paths count.
    Procedure,
}

/// One file to check.
pub(super) struct Text<'a> {
    pub(super) path: &'a Path,
    pub(super) text: &'a str,
    pub(super) genre: Genre,
    /// A note's memory folder, or the part of the project that instructions are for.
    pub(super) home: &'a Path,
    /// The files that it imports.
    pub(super) imports: &'a [Import],
}

/// A file that a text has loaded along with it.
#[derive(Clone, Debug)]
pub(super) struct Import {
    pub(super) line: usize,
    pub(super) written: String,
    pub(super) target: PathBuf,
}

/// A claim and its verdict.
#[derive(Debug, Serialize)]
pub(super) struct Anchor {
    /// Which of the texts holds it.
    #[serde(skip)]
    pub(super) text: usize,
    #[serde(skip)]
    pub(super) subject: Subject,
    pub(super) line: usize,
    pub(super) anchor: String,
    pub(super) kind: Kind,
    #[serde(flatten)]
    pub(super) outcome: Outcome,
    /// True in a dated record of past work, which nobody would correct.
    is_in_log: bool,
    #[serde(skip)]
    is_in_prose: bool,
}

impl Anchor {
    fn is_stale(&self) -> bool {
        self.outcome.verdict == Verdict::Stale
    }

    /// Makes a stale anchor unverified, and adds the doubt to its reason.
    fn take_back(&mut self, why: &str) {
        self.outcome = Outcome::unverified(Suspicion::Some, format!("{}, but {why}", self.outcome.reason));
    }
}

fn stale(anchors: &mut [Anchor]) -> impl Iterator<Item = &mut Anchor> {
    anchors.iter_mut().filter(|anchor| anchor.is_stale())
}

/// What the anchors are judged against.
pub(super) struct Survey<'a> {
    pub(super) root: &'a Path,
    pub(super) home: &'a Path,
    pub(super) config: &'a MemoryConfig,
    pub(super) ignores: &'a Ignores,
    /// Looks a wiki link of one of the texts up among the notes of today.
    pub(super) wiki_link: &'a dyn Fn(usize, &str) -> Outcome,
}

impl Survey<'_> {
    /// The anchors, and what was wrong with the history if anything was.
    pub(super) fn anchors(&self, texts: &[Text]) -> Result<(Vec<Anchor>, Option<String>)> {
        if texts.is_empty() {
            return Ok((Vec::new(), None));
        }
        let mut history = History::read(self.root, self.home, self.config.history_commits.get());
        let tree = self.tree(texts, history.as_ref().ok());
        let is_known = |path: &str| {
            let past = history.iter().map(|history| &history.paths);
            [&tree.paths].into_iter().chain(past).any(|paths| !paths.ending_with(path.trim_end_matches('/')).is_empty())
        };
        let reader = Reader { own_cues: &self.config.negation_cues, is_known: &is_known };
        let claims: Vec<Vec<Claim>> = texts.iter().map(|text| reader.claims(text)).collect();
        let subjects: Vec<&Subject> = claims.iter().flatten().map(|claim| &claim.subject).collect();
        let evidence = Evidence::gather(&subjects, &tree, history.as_mut().ok())?;
        let paths = PathJudge { tree: &tree, history: history.as_ref().ok(), ignores: self.ignores };

        let mut anchors = Vec::new();
        for (at, (text, claims)) in texts.iter().zip(claims).enumerate() {
            let names =
                NameJudge { evidence: &evidence, tree: &tree, history: paths.history, ignores: self.ignores, text };
            let first = anchors.len();
            for claim in claims {
                let outcome = match &claim.subject {
                    Subject::Path(path) => Some(paths.path(path, text)),
                    Subject::Link(link) => Some(paths.link(link, text)),
                    Subject::WikiLink(link) => Some(paths.wiki_link(link, text, (self.wiki_link)(at, link))),
                    Subject::Import(target) => Some(paths.import(target, &claim.anchor, text)),
                    Subject::Symbol { parts, is_call } => Some(names.symbol(&claim.anchor, parts, *is_call)),
                    Subject::TypeName(name) => names.type_name(name),
                    Subject::Flag(name) => Some(names.needle(&Needle::Flag(name.clone()), "")),
                    Subject::Script(runner, name) => Some(names.needle(&Needle::Script(*runner, name.clone()), "")),
                    Subject::Program(_) => Some(Outcome::skipped("only running it can tell")),
                    Subject::Value { name, value } => Some(names.value(name, value, claim.is_guess)),
                    Subject::Version { package, version } => versions::judge(package, version, &tree),
                    Subject::NoClaim(_, reason) => Some(Outcome::skipped(*reason)),
                };
                anchors.extend(outcome.and_then(|outcome| anchor(at, claim, outcome)));
            }
            excuse_retracted(&mut anchors[first..], text);
            if text.genre != Genre::Memory {
                excuse_spare_patterns(&mut anchors[first..]);
            }
        }
        let gap = match history {
            Ok(history) => {
                departures::explain(&mut anchors, &tree, &history)?;
                workspaces::excuse(&mut anchors, texts, &tree, &history);
                foreign::excuse(&mut anchors, texts, &history);
                hindsight::excuse(&mut anchors, texts, &tree, &history);
                provenance::excuse(&mut anchors, texts, &tree, &history);
                history.gap.map(|gap| format!("the git history is incomplete: {gap}"))
            }
            Err(error) => Some(format!("there is no git history: {error:#}")),
        };
        Ok((anchors, gap))
    }

    fn tree(&self, texts: &[Text], history: Option<&History>) -> Tree {
        let notes = texts.iter().filter(|text| text.genre == Genre::Memory);
        let mut memory_folders: Vec<PathBuf> = notes.map(|text| text.home.to_owned()).collect();
        memory_folders.dedup();
        let mut tree = Tree::read(self.root, self.ignores, memory_folders);
        // A file can be tracked although an ignore rule covers it.
        for (path, _) in history.iter().flat_map(|history| &history.head) {
            let file = self.root.join(path);
            if !tree.paths.contains(path) && is_regular(&file) && self.ignores.covers(&file, false) {
                tree.add_file(path);
            }
        }
        // What a name is found in first is what its verdict cites.
        tree.code.sort_by_cached_key(|file| sources::is_test(file));
        tree
    }
}

/// Skips the stale anchors of a text that says on some other line that they are gone, or elsewhere.
fn excuse_retracted(anchors: &mut [Anchor], note: &Text) {
    let mut retractions = None;
    for anchor in stale(anchors) {
        if let Some(excuse) =
            retractions.get_or_insert_with(|| Retractions::of(note.text, note.genre)).excuse(&anchor.subject)
        {
            anchor.outcome = Outcome::skipped(excuse);
        }
    }
}

/// Skips `app/**/*.js` beside an `app/**/*.ts` that matches: such a list says which files a rule is for, if there are any.
fn excuse_spare_patterns(anchors: &mut [Anchor]) {
    let folder = |anchor: &Anchor| match &anchor.subject {
        Subject::Path(path) if sources::file_name(path).starts_with("*.") => Some(sources::parent(path).to_owned()),
        _ => None,
    };
    let live: Vec<String> =
        anchors.iter().filter(|anchor| anchor.outcome.verdict == Verdict::Live).filter_map(folder).collect();
    for anchor in stale(anchors) {
        if folder(anchor).is_some_and(|folder| live.contains(&folder)) {
            anchor.outcome = Outcome::skipped("it is one of several patterns for its folder");
        }
    }
}

/// No part of the path may be a link, which could lead out of the project.
fn is_regular(file: &Path) -> bool {
    file.is_file() && file.canonicalize().is_ok_and(|real| real == file)
}

/// `None` for a guess that nothing bears out, such as "Node.js", and for a command that nobody is to run.
fn anchor(text: usize, claim: Claim, mut outcome: Outcome) -> Option<Anchor> {
    let Claim { line, mut anchor, subject, is_guess, excuse, is_in_log, is_in_prose } = claim;
    let kind = subject.kind();
    let is_disowned = excuse.is_some() && matches!(subject, Subject::Program(_));
    if is_disowned || (is_guess && kind == Kind::Path && outcome.is_unfounded()) {
        return None;
    } else if let Some(excuse) = excuse.filter(|_| outcome.verdict > Verdict::Skipped) {
        outcome = Outcome::skipped(excuse);
    }
    if let Subject::Value { name, value } = &subject {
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
    Some(Anchor { text, subject, line, anchor, kind, outcome, is_in_log, is_in_prose })
}

/// "3 stale, 2 unverified, 2 live, 0 skipped".
pub(super) fn tally<'a>(anchors: impl Iterator<Item = &'a Anchor>) -> String {
    let verdicts: Vec<Verdict> = anchors.map(|anchor| anchor.outcome.verdict).collect();
    let count = |verdict| grouped(verdicts.iter().filter(|other| **other == verdict).count() as u64);
    let [stale, unverified, live, skipped] =
        [Verdict::Stale, Verdict::Unverified, Verdict::Live, Verdict::Skipped].map(count);
    format!("{stale} stale, {unverified} unverified, {live} live, {skipped} skipped")
}
