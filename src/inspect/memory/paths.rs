//! Judges anchors that name files: paths, Markdown links and wiki links.

use std::path::Path;

use super::history::History;
use super::ignores::Ignores;
use super::sets::{MemorySet, Note, folded};
use super::sources::{self, is_among};
use super::tree::Tree;
use super::verdict::{Outcome, Suspicion, Verdict, never_seen};
use super::{index, successor};
use crate::files;

const BRANCH_PREFIXES: &str = "feat feature fix bugfix hotfix chore release refactor origin upstream refs";

/// A set such as `{a,b}/{c,d}` is expanded to no more paths than this.
const MAX_EXPANSIONS: usize = 64;

pub(super) struct PathJudge<'a> {
    pub(super) tree: &'a Tree,
    pub(super) history: Option<&'a History>,
    pub(super) ignores: &'a Ignores,
}

impl PathJudge<'_> {
    pub(super) fn path(&self, written: &str, note: &Note) -> Outcome {
        let outcomes = expand(written).into_iter().map(|path| self.single(&path, note));
        outcomes.max_by_key(|outcome| outcome.verdict).unwrap_or_else(|| Outcome::skipped("it is a placeholder"))
    }

    fn single(&self, written: &str, note: &Note) -> Outcome {
        let is_folder = written.ends_with('/');
        let normal = files::normalize(Path::new(written));
        let under_root = normal.strip_prefix(&self.tree.root).ok();
        if normal.is_absolute() && under_root.is_none() {
            return match self.tree.paths.contains(written.trim_matches('/')) {
                true => Outcome::live("it exists"),
                false => Outcome::skipped("it is a route, or lies outside the project"),
            };
        }
        let text = files::path_text(under_root.unwrap_or(&normal));
        let path = text.trim_start_matches("../");
        let beside = files::normalize(&note.folder().join(&normal));
        let is_near = beside.starts_with(&self.tree.root) || beside.starts_with(note.folder());
        if let Some(found) = self.on_disk(path, is_folder) {
            return Outcome::live(if found == path { "it exists".into() } else { format!("it exists as {found}") });
        } else if path.is_empty() || (is_near && beside.exists()) {
            return Outcome::live("it exists beside the note");
        } else if path != text {
            return Outcome::skipped("it is relative to an unknown folder");
        }
        let first = path.split('/').next().unwrap_or(path);
        let is_plain = !is_folder && !sources::is_known_extension(sources::extension(path));
        if is_plain && self.is_branch(path, first) {
            Outcome::skipped("it names a branch")
        } else if !is_folder && self.is_dependency(path, first) {
            Outcome::skipped("it names a package")
        } else if let Some(outcome) = self.absent(path, is_folder) {
            outcome
        } else if path.contains('[') {
            Outcome::skipped("it is a placeholder")
        } else if self.is_ignored_somewhere(path, is_folder) {
            Outcome::skipped("git ignores it")
        } else if is_plain && !self.tree.paths.is_folder(first) {
            Outcome::skipped("nothing shows that it is a path")
        } else {
            let is_there = |folder: &str| !self.tree.paths.ending_with(folder).is_empty();
            let suspicion = match path.contains('/') {
                true if is_there(sources::parent(path)) => Suspicion::High,
                true if is_there(first) => Suspicion::Some,
                _ => Suspicion::Low,
            };
            Outcome::unverified(suspicion, never_seen(self.history))
        }
    }

    /// Where the tree has it: from the root, by its whole last segments, or as an import without extension.
    fn on_disk(&self, path: &str, is_folder: bool) -> Option<String> {
        let paths = &self.tree.paths;
        if let Some(found) = paths.ending_with(path).into_iter().find(|found| !is_folder || paths.is_folder(found)) {
            return Some(found.to_owned());
        }
        // The listing has nothing that is ignored or behind a link, but it alone knows a name's true case.
        let is_unlisted = !path.starts_with("..") && self.tree.root.join(path).exists();
        if is_unlisted && !paths.iter().any(|listed| listed.eq_ignore_ascii_case(path)) {
            return Some(path.to_owned());
        }
        let is_import = !is_folder && path.contains('/') && sources::extension(path).is_empty();
        is_import.then(|| paths.ending_with(&format!("{path}.*")).first().map(|found| (*found).to_owned()))?
    }

    /// The verdict on a missing path, if ignore files or history give one. Ignoring beats history.
    fn absent(&self, path: &str, is_folder: bool) -> Option<Outcome> {
        let is_ignored = |path: &str, is_folder| self.ignores.covers(&self.tree.root.join(path), is_folder);
        if is_ignored(path, is_folder || sources::extension(path).is_empty()) {
            return Some(Outcome::skipped("git ignores it"));
        }
        let history = self.history?;
        let held = history.paths.ending_with(path).into_iter().filter(|old| !is_folder || history.paths.is_folder(old));
        let old = held.min_by_key(|old| (*old != path, history.removal(old)))?;
        if is_ignored(old, history.paths.is_folder(old)) {
            return Some(Outcome::skipped("git ignores it"));
        }
        let reason = if old == path { "removed".into() } else { format!("{old} was removed") };
        let outcome = Outcome::stale(reason).dated(history, history.removal(old));
        Some(outcome.succeeded_by("likely now", successor::of_path(old, self.tree, history)))
    }

    /// A sub-project's own output folder, named from inside it. A rule that ignores everything proves nothing.
    fn is_ignored_somewhere(&self, path: &str, is_folder: bool) -> bool {
        self.tree.ignoring_folders.iter().map(|folder| self.tree.root.join(folder)).any(|folder| {
            self.ignores.covers(&folder.join(path), is_folder) && !self.ignores.covers(&folder.join("any-name"), true)
        })
    }

    fn is_branch(&self, path: &str, first: &str) -> bool {
        (is_among(first, BRANCH_PREFIXES) && !self.tree.paths.is_folder(first))
            || self.history.is_some_and(|history| history.branches.contains(path))
    }

    fn is_dependency(&self, path: &str, first: &str) -> bool {
        !self.tree.paths.is_folder(first)
            && self.tree.dependencies.iter().any(|dependency| dependency.name == first || dependency.name == path)
    }

    pub(super) fn link(&self, link: &str, note: &Note, set: &MemorySet) -> Outcome {
        let Some(target) = index::link_target(link, note.folder()) else {
            return Outcome::skipped("it lies outside the project");
        };
        let in_project = target.strip_prefix(&self.tree.root).ok().map(files::path_text);
        let is_folder = link.ends_with('/');
        if in_project.is_none() && !target.starts_with(&set.folder) {
            // Memory in the home reaches the project by a path that only its last part can show.
            return self.single(super::shapes::without_position(link), note);
        } else if target.exists() {
            return Outcome::live("it exists");
        } else if self.ignores.singles_out(&target, is_folder, &set.folder) {
            return Outcome::skipped("git ignores it");
        }
        let from_root = self.single(super::shapes::without_position(link), note);
        let was_beside = in_project.and_then(|path| self.absent(&path, is_folder));
        match (was_beside.filter(|outcome| outcome.verdict == Verdict::Stale), from_root.verdict) {
            (Some(stale), _) => stale,
            (None, Verdict::Unverified) => Outcome::unverified(Suspicion::High, never_seen(self.history)),
            (None, _) => from_root,
        }
    }

    /// A link to a note that nobody has written yet is allowed, so only history makes one stale.
    pub(super) fn wiki_link(&self, link: &str, set: &MemorySet, all_sets: &[MemorySet]) -> Outcome {
        if let Some(note) = set.wiki_target(link).or_else(|| all_sets.iter().find_map(|set| set.wiki_target(link))) {
            return Outcome::live(format!("it is {}", note.name));
        }
        let wanted = folded(link);
        let folder = set.folder.strip_prefix(&self.tree.root).ok();
        let spellings = [link.to_owned(), wanted.replace('-', "_"), wanted.clone()];
        let once_there = spellings.iter().find_map(|stem| {
            let outcome = self.absent(&files::path_text(&folder?.join(format!("{stem}.md"))), false)?;
            (outcome.verdict == Verdict::Stale).then_some(outcome)
        });
        once_there.unwrap_or_else(|| {
            let likeness = |note: &Note| match folded(note.file_name()) {
                name if name.ends_with(&format!("-{wanted}")) => 1.0,
                name => strsim::normalized_levenshtein(&name, &wanted),
            };
            let nearest = set.topics().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            let near = nearest.filter(|note| likeness(note) > 0.7).map(|note| note.name.clone());
            let suspicion = if near.is_some() { Suspicion::High } else { Suspicion::Low };
            Outcome::unverified(suspicion, "no memory has this name").succeeded_by("it may mean", near)
        })
    }
}

/// The paths that a pattern with `{a,b}` sets stands for; none if its braces make no sense.
fn expand(pattern: &str) -> Vec<String> {
    let (mut open, mut paths) = (vec![pattern.to_owned()], Vec::new());
    while let Some(pattern) = open.pop().filter(|_| paths.len() < MAX_EXPANSIONS) {
        let Some((head, rest)) = pattern.split_once('{') else {
            paths.push(pattern);
            continue;
        };
        let Some((choices, tail)) = rest.split_once('}').filter(|(choices, _)| !choices.contains('{')) else {
            return Vec::new();
        };
        open.extend(choices.split(',').map(|choice| format!("{head}{choice}{tail}")));
    }
    paths
}
