//! Asks, of the anchors that could be no claim, whether the instructions had them while the thing was there.
//!
//! A long history has held a `goTo` and an `interfaces/` at some time, so such a name may mean a namesake. And prose
//! that names a thing only after it went often tells of its removal or forbids it, in more ways and languages than
//! any list of words can know. A whole path in a plain list needs no such proof.
//!
//! Memory is not asked. Notes are written along with the work and committed after it, so their dates show little.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::hindsight::take_back;
use super::history::History;
use super::shapes::Subject;
use super::tree::Tree;
use super::verdict::Verdict;
use super::{Anchor, Genre, Text, sources};
use crate::base::files;

/// The files that instructions are renamed from, copied from or split out of.
const FORERUNNERS: [&str; 5] =
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];

const NAMESAKE: &str = "the instructions did not name it then, so they may mean a namesake";
const STORY: &str = "the instructions did not name it then, so they may tell of that";

/// Takes back the stale verdicts that lack this proof. A file that was never committed has no known past.
pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let lineages: Vec<Vec<String>> = texts.iter().map(|text| lineage(text, tree)).collect();
    let pasts = history.pasts(&lineages.iter().flatten().map(String::as_str).collect());
    let mut doubted = Vec::new();
    let mut to_look_for: BTreeMap<&str, Vec<(usize, &str)>> = BTreeMap::new();
    for (at, anchor) in anchors.iter().enumerate().filter(|(_, anchor)| anchor.outcome.verdict == Verdict::Stale) {
        let (lineage, genre) = (&lineages[anchor.text], texts[anchor.text].genre);
        let own_past = lineage.first().and_then(|path| pasts.get(path.as_str()));
        let removal =
            anchor.outcome.removal.filter(|removal| own_past.and_then(|past| past.around(*removal)).is_some());
        let partial = last_name(anchor).filter(|_| is_partial(anchor, &texts[anchor.text], tree));
        let common = common_name(anchor, genre).or(partial).map(|name| (name, NAMESAKE));
        let doubt = common.or_else(|| Some((last_name(anchor).filter(|_| anchor.is_in_prose)?, STORY)));
        let Some((removal, (name, why))) = removal.zip(doubt) else { continue };
        doubted.push((at, why));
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
    for (at, why) in doubted.into_iter().filter(|(at, _)| !borne_out.contains(at)) {
        take_back(&mut anchors[at], why);
    }
}

/// The path of a text, and then those of the files that its lines may have come from.
fn lineage(text: &Text, tree: &Tree) -> Vec<String> {
    let forerunners = [text.home, &tree.root].into_iter().flat_map(|folder| FORERUNNERS.map(|name| folder.join(name)));
    let paths = [text.path.to_owned()].into_iter().chain(forerunners).filter(|_| text.genre != Genre::Memory);
    paths.map_while(|path| path.strip_prefix(&tree.root).ok().map(files::path_text)).collect()
}

/// Whether a path gives only the end of the old one, from the top and from the text's own folder alike.
fn is_partial(anchor: &Anchor, text: &Text, tree: &Tree) -> bool {
    let (Subject::Path(path), Some(held)) = (&anchor.subject, anchor.outcome.held()) else { return false };
    let depth = |path: &Path| path.components().count();
    let (old, written) = (tree.root.join(held), depth(Path::new(path.trim_start_matches("./"))));
    // A `**` stands for any number of folders.
    !path.contains("**") && depth(&old) > depth(text.home) + written
}

/// The part of an anchor that any wording of it would have. A link or a value is wrong whenever it was written.
fn last_name(anchor: &Anchor) -> Option<&str> {
    match &anchor.subject {
        Subject::Symbol { parts, .. } => parts.last().map(String::as_str),
        Subject::TypeName(name) | Subject::Flag(name) | Subject::Script(_, name) => Some(name),
        Subject::Path(path) => Some(sources::file_name(path.trim_end_matches(['/', '*']))),
        _ => None,
    }
}

/// The part of an anchor to look for, if unrelated things are often called so.
fn common_name(anchor: &Anchor, genre: Genre) -> Option<&str> {
    match &anchor.subject {
        Subject::Symbol { .. } | Subject::TypeName(_) | Subject::Flag(_) => last_name(anchor),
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
