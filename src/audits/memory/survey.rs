//! Gives every anchor in a project's memory its verdict.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::index::Entry;
use super::sets::{MemorySet, Note};
use crate::audits::anchors::shapes::Subject;
use crate::audits::anchors::{Anchor, Genre, Ignores, Outcome, Survey, Suspicion, Text, Verdict, link_target};
use crate::base::files;
use crate::settings::audits::MemoryConfig;

/// A row of `anchors`.
#[derive(Debug, Serialize)]
pub(in crate::audits) struct Row {
    memory_file: String,
    file: String,
    #[serde(flatten)]
    pub(in crate::audits) anchor: Anchor,
    /// The index check reports these, so the anchor rules do not.
    pub(super) is_dangling: bool,
}

impl Row {
    pub(super) fn is_reported_stale(&self) -> bool {
        self.anchor.outcome.verdict == Verdict::Stale && !self.is_dangling
    }
}

/// The rows, and what was wrong with the history if anything was.
pub(in crate::audits) fn rows(
    root: &Path,
    home: &Path,
    config: &MemoryConfig,
    ignores: &Ignores,
    sets: &[MemorySet],
    entries: &[Entry],
) -> Result<(Vec<Row>, Option<String>)> {
    // A folder given by hand may lie inside another.
    let mut seen = HashSet::new();
    let notes = sets.iter().flat_map(|set| set.notes.iter().map(move |note| (set, note)));
    let notes: Vec<(&MemorySet, &Note)> = notes.filter(|(_, note)| seen.insert(&note.path)).collect();
    let texts = notes.iter().map(|(set, note)| Text {
        path: &note.path,
        text: &note.text,
        genre: Genre::Memory,
        home: &set.folder,
        imports: &[],
    });
    let known = RefCell::new(HashMap::new());
    let wiki_link = |at: usize, link: &str| {
        let set = notes[at].0;
        known.borrow_mut().entry((&set.folder, link.to_owned())).or_insert_with(|| wiki_link(link, set, sets)).clone()
    };
    let survey = Survey { root, home, config, ignores, wiki_link: &wiki_link };
    let (anchors, gap) = survey.anchors(&texts.collect::<Vec<_>>())?;

    let mut dangling: HashMap<_, Vec<&str>> = HashMap::new();
    for entry in entries.iter().filter(|entry| entry.file.is_none()) {
        dangling.entry((Path::new(&entry.index_file), entry.line)).or_default().push(&entry.name);
    }
    let row = |mut anchor: Anchor| {
        let (set, note) = notes[anchor.text];
        let is_it = |name: &&str| match &anchor.subject {
            Subject::Link(link) => link == name || link_target(link, note.folder()) == Some(set.folder.join(name)),
            Subject::Path(path) | Subject::WikiLink(path) => path == name,
            _ => false,
        };
        let is_dangling =
            dangling.get(&(note.path.as_path(), Some(anchor.line))).is_some_and(|names| names.iter().any(is_it));
        if is_dangling && anchor.outcome.verdict != Verdict::Stale {
            anchor.outcome = Outcome::stale("the index lists it, but there is no such file");
        }
        let memory_file = files::path_text(note.path.strip_prefix(root).unwrap_or(&note.path));
        Row { memory_file, file: files::path_text(&note.path), anchor, is_dangling }
    };
    Ok((anchors.into_iter().map(row).collect(), gap))
}

fn wiki_link(link: &str, set: &MemorySet, all_sets: &[MemorySet]) -> Outcome {
    if let Some(note) = set.wiki_target(link).or_else(|| all_sets.iter().find_map(|set| set.wiki_target(link))) {
        return Outcome::live(format!("it is {}", note.name));
    }
    let near = set.nearest(link).map(|note| note.name.clone());
    let suspicion = if near.is_some() { Suspicion::High } else { Suspicion::Low };
    Outcome::unverified(suspicion, "no memory has this name").succeeded_by("it may mean", near)
}
