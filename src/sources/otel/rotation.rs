//! Finds the files that hold the rest of a trace which a rotation has split.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use regex::bytes::Regex;

use super::spans::Span;
use crate::ingest::discover::neighbours;
use crate::ingest::reader::Document;

/// The files before and after this one, as far as they mention one of its traces that may be split.
pub(super) fn continuations(document: &Document, spans: &[Span]) -> Vec<Document> {
    let known: HashSet<(&str, &str)> = spans.iter().map(|span| (&*span.trace_id, &*span.id)).collect();
    let lacks_parent = |span: &Span| span.parent_id.as_ref().is_some_and(|id| !known.contains(&(&span.trace_id, id)));
    // A span is written when it ends, so one that began before the first of this file ended may have earlier children.
    let first_end = spans.iter().map(|span| span.ended_at).min();
    let cut = spans.iter().filter(|span| lacks_parent(span) || Some(span.started_at) <= first_end);
    let ids: BTreeSet<&str> = cut.filter_map(|span| span.sent.item.trace_id.json()).collect();
    let pattern = ids.into_iter().map(regex::escape).collect::<Vec<_>>().join("|");
    let Some(pattern) = Regex::new(&pattern).ok().filter(|_| !pattern.is_empty()) else { return Vec::new() };

    let mentioning = |path: &PathBuf| Document::read(path).ok().filter(|other| other.mentions(&pattern));
    let all = neighbours(&document.path);
    let Some(at) = all.iter().position(|path| *path == document.path) else { return Vec::new() };
    all[..at].iter().rev().map_while(mentioning).chain(all[at + 1..].iter().map_while(mentioning)).collect()
}
