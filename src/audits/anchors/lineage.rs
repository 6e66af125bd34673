//! Names the files that the lines of a text may have come from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::history::History;
use super::sources::{file_name, parent};
use super::tree::Tree;
use super::{Genre, Text};
use crate::audits::memory::sets::INDEX;

/// The files that instructions are renamed from, copied from or split out of.
const FORERUNNERS: [&str; 5] =
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];

/// How many of the documents that were edited along with a new text may be its source.
const MAX_SOURCES: usize = 8;

/// For each of the wanted texts, its own path and then those of its possible sources. One outside the project has none.
pub(super) fn of(
    texts: &[Text],
    wanted: BTreeSet<usize>,
    tree: &Tree,
    history: &History,
) -> HashMap<usize, Vec<String>> {
    let mut lineages: HashMap<_, _> = wanted.into_iter().map(|at| (at, by_convention(&texts[at], tree))).collect();
    let pasts = history.pasts(&lineages.values().filter_map(|paths| paths.first()).map(String::as_str).collect());
    let mut edited: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for lineage in lineages.values_mut() {
        let Some(birth) = lineage.first().and_then(|own| pasts.get(own.as_str())?.birth()) else { continue };
        // The commit that adds a text may have renamed it, or split it out of another.
        let mut sources = edited.entry(birth).or_insert_with(|| history.documents_edited_in(birth).collect()).clone();
        let (name, folder) = (file_name(&lineage[0]), file_name(parent(&lineage[0])));
        sources.sort_by_cached_key(|path| (file_name(parent(path)) != folder, file_name(path) != name));
        lineage.extend(sources.into_iter().take(MAX_SOURCES).map(String::from));
    }
    lineages
}

fn by_convention(text: &Text, tree: &Tree) -> Vec<String> {
    let forerunners: Vec<_> = match text.genre {
        Genre::Memory => vec![text.home.join(INDEX)],
        _ => [text.home, &tree.root].into_iter().flat_map(|folder| FORERUNNERS.map(|name| folder.join(name))).collect(),
    };
    let paths = [text.path.to_owned()].into_iter().chain(forerunners);
    paths.map_while(|path| tree.relative(&path)).collect()
}
