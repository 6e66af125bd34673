//! Finds the agents and skills that were written for some other project, or for any.
//!
//! Most of their paths never were in this project, and one that was is a coincidence.

use super::hindsight::take_back;
use super::history::History;
use super::shapes::Subject;
use super::verdict::Verdict;
use super::{Anchor, Genre, Text};

/// Fewer unknown paths than this say nothing about a text.
const MIN_UNKNOWN: usize = 3;

pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], history: &History) {
    for anchors in anchors.chunk_by_mut(|a, b| a.text == b.text) {
        let (text, is_stale) = (&texts[anchors[0].text], |anchor: &Anchor| anchor.outcome.verdict == Verdict::Stale);
        if text.genre != Genre::Procedure || !anchors.iter().any(is_stale) {
            continue;
        }
        let judged = anchors.iter().filter(|anchor| anchor.outcome.verdict != Verdict::Skipped);
        let mut paths: Vec<(&str, bool)> = (judged.filter_map(|anchor| match &anchor.subject {
            Subject::Path(path) => Some((path.as_str(), anchor.outcome.verdict == Verdict::Live || is_stale(anchor))),
            _ => None,
        }))
        .collect();
        paths.sort_unstable();
        paths.dedup();
        let was_here = |path: &str| !history.paths.ending_with(path.trim_end_matches('/')).is_empty();
        let unknown = paths.iter().filter(|(path, is_known)| !is_known && !was_here(path)).count();
        if unknown >= MIN_UNKNOWN && unknown * 2 > paths.len() {
            for anchor in
                anchors.iter_mut().filter(|anchor| is_stale(anchor) && matches!(anchor.subject, Subject::Path(_)))
            {
                take_back(anchor, "most paths of this text never were in the project, so it may be about another");
            }
        }
    }
}
