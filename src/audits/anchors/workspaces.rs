//! Finds the files that agents make for themselves, and the folders in which they keep them.
//!
//! One command makes the plan that the others read. When it is deleted, the next run makes it again.

use std::collections::HashSet;

use super::history::History;
use super::shapes::Subject;
use super::suppositions::MADE;
use super::tree::Tree;
use super::verdict::Outcome;
use super::{Anchor, Genre, Text, sources, stale};

pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    excuse_documents(anchors);
    excuse_top_folders(anchors, texts, tree, history);
}

fn is_made(anchor: &&Anchor) -> bool {
    anchor.outcome.reason.starts_with(MADE)
}

/// Skips the documents that some line says to write. A lone name speaks only for its own text.
fn excuse_documents(anchors: &mut [Anchor]) {
    let scoped =
        |path: &str, text: usize| (path.trim_start_matches("./").to_owned(), (!path.contains('/')).then_some(text));
    let documents = anchors.iter().filter(is_made).filter(|anchor| anchor.anchor.ends_with(".md"));
    let made: HashSet<_> = documents.map(|anchor| scoped(&anchor.anchor, anchor.text)).collect();
    for anchor in stale(anchors) {
        let is_made = |path: &str| made.contains(&scoped(path, anchor.text));
        if is_made(&anchor.anchor) || anchor.outcome.held().is_some_and(is_made) {
            anchor.outcome = Outcome::skipped(format!("{MADE} (another line says to write it)"));
        }
    }
}

/// Skips what procedures name in a top folder that is gone, that held no code, and in which one of them makes a file.
fn excuse_top_folders(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let top_folder = |anchor: &Anchor| match &anchor.subject {
        Subject::Path(path) if texts[anchor.text].genre == Genre::Procedure => {
            Some(anchor.outcome.held().unwrap_or(path).split('/').next()?.to_owned())
        }
        _ => None,
    };
    let mut folders: HashSet<String> = anchors.iter().filter(is_made).filter_map(top_folder).collect();
    folders.retain(|folder| {
        history.paths.is_folder(folder)
            && !tree.paths.contains(folder)
            && !history.removed_with(folder).any(sources::is_program)
    });
    for anchor in stale(anchors) {
        if let Some(folder) = top_folder(anchor).filter(|folder| folders.contains(folder)) {
            anchor.outcome = Outcome::skipped(format!("{MADE} (agents keep their working files in {folder}/)"));
        }
    }
}
