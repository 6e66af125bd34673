//! Finds the folders in which a set of agents, skills or commands keeps its own working files.
//!
//! One command makes the plan that the others read. When the folder is deleted, the next run makes it again.

use std::collections::HashSet;

use super::history::History;
use super::shapes::Subject;
use super::suppositions::MADE;
use super::tree::Tree;
use super::verdict::{Outcome, Verdict};
use super::{Anchor, Genre, Text, sources};

/// Skips what procedures name in a top folder that is gone, that held no code, and in which one of them makes a file.
pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let top_folder = |anchor: &Anchor| match &anchor.subject {
        Subject::Path(path) if texts[anchor.text].genre == Genre::Procedure => {
            Some(anchor.outcome.held().unwrap_or(path).split('/').next()?.to_owned())
        }
        _ => None,
    };
    let made = anchors.iter().filter(|anchor| anchor.outcome.reason.starts_with(MADE));
    let mut folders: HashSet<String> = made.filter_map(top_folder).collect();
    folders.retain(|folder| {
        history.paths.is_folder(folder)
            && !tree.paths.contains(folder)
            && !history.removed_with(folder).any(sources::is_program)
    });
    for anchor in anchors.iter_mut().filter(|anchor| anchor.outcome.verdict == Verdict::Stale) {
        if let Some(folder) = top_folder(anchor).filter(|folder| folders.contains(folder)) {
            anchor.outcome = Outcome::skipped(format!("{MADE} (agents keep their working files in {folder}/)"));
        }
    }
}
