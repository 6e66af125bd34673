//! Finds the agents and skills that were written for some other project, or for any.
//!
//! Most of their paths never were in this project, and one that was is a coincidence.

use std::collections::BTreeSet;

use super::history::History;
use super::shapes::Subject;
use super::verdict::Verdict;
use super::{Anchor, Genre, Text};

/// Fewer unknown paths than this say nothing about a text.
const MIN_UNKNOWN: usize = 3;

pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], history: &History) {
    let is_stale_path = |anchor: &Anchor| anchor.is_stale() && path_of(anchor).is_some();
    for anchors in anchors.chunk_by_mut(|a, b| a.text == b.text) {
        let is_open = texts[anchors[0].text].genre == Genre::Procedure && anchors.iter().any(is_stale_path);
        if is_open && is_mostly_unknown(anchors, history) {
            for anchor in anchors.iter_mut().filter(|anchor| is_stale_path(anchor)) {
                anchor.take_back("most paths of this text never were in the project, so it may be about another");
            }
        }
    }
}

fn is_mostly_unknown(anchors: &[Anchor], history: &History) -> bool {
    let paths = |is_it: fn(Verdict) -> bool| -> BTreeSet<&str> {
        anchors.iter().filter(|anchor| is_it(anchor.outcome.verdict)).filter_map(path_of).collect()
    };
    let mut unknown = paths(|verdict| verdict == Verdict::Unverified);
    unknown.retain(|path| history.paths.ending_with(path.trim_end_matches('/')).is_empty());
    unknown.len() >= MIN_UNKNOWN && unknown.len() * 2 > paths(|verdict| verdict != Verdict::Skipped).len()
}

fn path_of(anchor: &Anchor) -> Option<&str> {
    if let Subject::Path(path) = &anchor.subject { Some(path) } else { None }
}
