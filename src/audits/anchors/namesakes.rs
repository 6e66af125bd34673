//! Finds the names in instructions that only happen to match something in the history.
//!
//! A long history has held a `goTo` and an `interfaces/` at some time. Such a name means that old thing only if the
//! instructions had it while the thing was there. A longer path identifies its file by itself, and needs no such proof.

use std::collections::{BTreeMap, HashSet};

use super::hindsight::take_back;
use super::history::History;
use super::shapes::Subject;
use super::tree::Tree;
use super::verdict::Verdict;
use super::{Anchor, Genre, Text, sources};
use crate::base::files;

/// The files that others are renamed from, copied from or split out of.
const FORERUNNERS: [&str; 5] =
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];

/// Takes back the stale verdicts on such names. A file that was never committed has no known past.
pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let lineages: Vec<Vec<String>> = texts.iter().map(|text| lineage(text, tree)).collect();
    let pasts = history.pasts(&lineages.iter().flatten().map(String::as_str).collect());
    let mut doubted = Vec::new();
    let mut to_look_for: BTreeMap<&str, Vec<(usize, &str)>> = BTreeMap::new();
    for (at, anchor) in anchors.iter().enumerate().filter(|(_, anchor)| anchor.outcome.verdict == Verdict::Stale) {
        let lineage = &lineages[anchor.text];
        let own_past = lineage.first().and_then(|path| pasts.get(path.as_str()));
        let removal =
            anchor.outcome.removal.filter(|removal| own_past.and_then(|past| past.around(*removal)).is_some());
        let Some((removal, name)) = removal.zip(common_name(anchor, texts[anchor.text].genre)) else { continue };
        doubted.push(at);
        for blob in lineage.iter().filter_map(|path| pasts.get(path.as_str())?.around(removal)?.before) {
            to_look_for.entry(blob).or_default().push((at, name));
        }
    }

    let (blobs, names): (Vec<&str>, Vec<_>) = to_look_for.into_iter().unzip();
    let mut borne_out = HashSet::new();
    history.each_blob(&blobs, |blob, source| {
        let text = files::decode(source);
        // A clone may lack the old file.
        borne_out
            .extend(names[blob].iter().filter(|(_, name)| text.is_empty() || text.contains(name)).map(|(at, _)| *at));
    });
    for at in doubted.into_iter().filter(|at| !borne_out.contains(at)) {
        take_back(&mut anchors[at], "the instructions did not name it then, so they may mean a namesake");
    }
}

/// The path of a text, and then those of the files that its lines may have come from.
fn lineage(text: &Text, tree: &Tree) -> Vec<String> {
    let forerunners = [text.home, &tree.root].into_iter().flat_map(|folder| FORERUNNERS.map(|name| folder.join(name)));
    let paths = [text.path.to_owned()].into_iter().chain(forerunners).filter(|_| text.genre != Genre::Memory);
    paths.map_while(|path| path.strip_prefix(&tree.root).ok().map(files::path_text)).collect()
}

/// The part of an anchor to look for, if unrelated things are often called so.
fn common_name(anchor: &Anchor, genre: Genre) -> Option<&str> {
    match &anchor.subject {
        Subject::Symbol { parts, .. } => parts.last().map(String::as_str),
        Subject::TypeName(name) | Subject::Flag(name) => Some(name),
        Subject::Path(path) => {
            let bare = path.trim_end_matches(['/', '*']);
            let (is_folder, is_lone) = (bare != path, !bare.contains('/'));
            // Agents and skills are often written for another project, which has the usual folders and files too.
            let is_usual = match bare.split('/').collect::<Vec<_>>()[..] {
                [_] => !sources::is_program(path),
                [top, _] => is_folder || sources::is_among(top, "src lib"),
                _ => false,
            };
            let is_usual = is_usual && genre == Genre::Procedure;
            (is_usual || (is_folder && is_lone)).then_some(bare)
        }
        _ => None,
    }
}
