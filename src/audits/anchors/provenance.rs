//! Asks, of the anchors that could be no claim, whether the text described the thing while it was there.
//!
//! A long history has held a `goTo` and an `interfaces/` at some time, so such a name may mean a namesake. A sentence
//! that was written only after a thing went often tells of its removal or forbids it, in more ways and languages than
//! any list of words can know. And one that was written before the thing came cannot have been about it.
//!
//! A whole path in a plain list or in memory needs little of this proof.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::history::{History, Past, Removal};
use super::shapes::Subject;
use super::tree::Tree;
use super::{Anchor, Genre, Text, lineage, sources};
use crate::base::files;

/// How late a note may be committed, and how late a whole memory folder that was kept outside the project until then.
const COMMIT_DELAY_DAYS: i64 = 7;
const IMPORT_DELAY_DAYS: i64 = 180;

/// How many bytes of its line on each side of a name are its wording.
const WORDING_REACH: usize = 60;

const NAMESAKE: &str = "the text did not say this then, so it may mean a namesake";
const STORY: &str = "the text did not say this then, so it may tell of that";
const FORETOLD: &str = "the text is older than that file, so it may mean a namesake, or a file that a run makes";

/// One thing to ask of the earlier states of a text.
struct Question<'a> {
    anchor: usize,
    /// The part of the anchor that any wording of it would have.
    name: &'a str,
    /// The words around the name today, of which the earlier text must have most.
    wording: Vec<&'a str>,
    blobs: Vec<&'a str>,
    /// The answer that leaves the anchor stale.
    expects_it: bool,
    doubt: &'static str,
}

/// Takes back the stale verdicts that lack this proof. A file that was never committed has no known past.
pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let stale = || anchors.iter().enumerate().filter(|(_, anchor)| anchor.is_stale());
    let lineages = lineage::of(texts, stale().map(|(_, anchor)| anchor.text).collect(), tree, history);
    let gone = stale().filter_map(|(_, anchor)| anchor.outcome.held());
    let pasts = history.pasts(&lineages.values().flatten().map(String::as_str).chain(gone).collect());
    let mut questions = Vec::new();
    for (at, anchor) in stale() {
        let asker = Asker {
            at,
            anchor,
            text: &texts[anchor.text],
            lineage: &lineages[&anchor.text],
            pasts: &pasts,
            tree,
            history,
        };
        questions.extend([asker.said_before_removal(), asker.said_before_birth()].into_iter().flatten());
    }

    let mut by_blob: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, question) in questions.iter().enumerate() {
        question.blobs.iter().for_each(|blob| by_blob.entry(blob).or_default().push(at));
    }
    let (blobs, asked): (Vec<&str>, Vec<_>) = by_blob.into_iter().unzip();
    let mut affirmed = HashSet::new();
    history.each_blob(&blobs, |blob, source| {
        let text = files::decode(source);
        // A clone may lack the old file.
        let is_so = |question: &Question| if text.is_empty() { question.expects_it } else { question.is_in(&text) };
        affirmed.extend(asked[blob].iter().copied().filter(|at| is_so(&questions[*at])));
    });
    let failed = questions.iter().enumerate().filter(|(at, question)| affirmed.contains(at) != question.expects_it);
    let mut doubts: BTreeMap<usize, &str> = failed.map(|(_, question)| (question.anchor, question.doubt)).collect();
    // A note is about one matter, so what a later line of it knows holds for the earlier ones.
    let key = |at: usize| (anchors[at].text, anchors[at].anchor.as_str());
    let known: HashSet<_> =
        doubts.keys().map(|at| key(*at)).filter(|(text, _)| texts[*text].genre == Genre::Memory).collect();
    for (at, _) in stale().filter(|(at, _)| known.contains(&key(*at))) {
        doubts.entry(at).or_insert("the note has named it again since, and may tell of that");
    }
    doubts.into_iter().for_each(|(at, doubt)| anchors[at].take_back(doubt));
}

impl Question<'_> {
    fn is_in(&self, old: &str) -> bool {
        old.match_indices(self.name).any(|(at, _)| {
            // The lines may have been wrapped anew.
            let near: HashSet<&str> = words(around(old, at, self.name.len(), 2 * WORDING_REACH)).collect();
            self.wording.iter().filter(|word| near.contains(*word)).count() * 2 >= self.wording.len()
        })
    }
}

fn around(text: &str, at: usize, length: usize, reach: usize) -> &str {
    &text[text.floor_char_boundary(at.saturating_sub(reach))..text.floor_char_boundary(at + length + reach)]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// A stale anchor, and the past of its text.
struct Asker<'a, 'b> {
    at: usize,
    anchor: &'a Anchor,
    text: &'a Text<'a>,
    lineage: &'b [String],
    pasts: &'b HashMap<&'a str, Past<'a>>,
    tree: &'b Tree,
    history: &'b History,
}

impl<'a> Asker<'a, '_> {
    fn own_past(&self) -> Option<&Past<'a>> {
        self.pasts.get(self.lineage.first()?.as_str())
    }

    fn said_before_removal(&self) -> Option<Question<'a>> {
        let (name, removal) = (last_name(self.anchor)?, self.anchor.outcome.removal?);
        self.own_past()?.around(removal)?;
        let is_path = matches!(self.anchor.subject, Subject::Path(_));
        let is_name = !is_path && !matches!(self.anchor.subject, Subject::Script(..));
        let is_note = self.text.genre == Genre::Memory;
        let doubt = match is_name || self.is_partial() || self.is_usual() {
            true => NAMESAKE,
            false if self.anchor.is_in_prose && !(is_note && is_path) => STORY,
            false => return None,
        };
        let mut blobs = self.states_before(removal);
        if is_note && (is_path || blobs.is_empty()) {
            let import = if blobs.is_empty() { self.import_after(removal) } else { None };
            blobs.extend(self.states_before(self.history.first_after(import.unwrap_or(removal), COMMIT_DELAY_DAYS)?));
        }
        Some(Question { anchor: self.at, name, wording: self.wording(name), blobs, expects_it: true, doubt })
    }

    /// The first commit of a memory folder that may have been kept outside the project at the time of a removal.
    fn import_after(&self, removal: Removal) -> Option<Removal> {
        let first = self.lineage.iter().filter_map(|path| self.pasts.get(path.as_str())?.birth()).max()?;
        // Commits are counted from the newest.
        self.history.first_after(removal, IMPORT_DELAY_DAYS).is_none_or(|too_late| first > too_late).then_some(first)
    }

    fn states_before(&self, commit: Removal) -> Vec<&'a str> {
        self.lineage.iter().filter_map(|path| self.pasts.get(path.as_str())?.around(commit)?.before).collect()
    }

    /// Git knows no empty folder, so only a file has a known birth. Instructions may plan a file by its path.
    fn said_before_birth(&self) -> Option<Question<'a>> {
        let (name, held) = (last_name(self.anchor)?, self.anchor.outcome.held()?);
        let is_planned = self.text.genre == Genre::Instructions
            && sources::extension(held) != "md"
            && self.anchor.anchor.contains('/');
        if self.text.genre == Genre::Memory || is_planned || name != sources::file_name(held) {
            return None;
        }
        let birth: Removal = self.pasts.get(held)?.birth()?;
        let blobs = vec![self.own_past()?.around(birth)?.before?];
        Some(Question { anchor: self.at, name, wording: self.wording(name), blobs, expects_it: false, doubt: FORETOLD })
    }

    /// The words near the name, apart from the anchor's own: those of its line, or else of the lines around it.
    fn wording(&self, name: &str) -> Vec<&'a str> {
        let text = self.text.text;
        let start: usize = text.split_inclusive('\n').take(self.anchor.line - 1).map(str::len).sum();
        let line = text[start..].lines().next().unwrap_or_default();
        let Some(at) = line.find(name) else { return Vec::new() };
        let near = |text: &'a str, at: usize| -> Vec<&'a str> {
            let whole: HashSet<&str> = words(around(text, at, name.len(), 2 * WORDING_REACH)).collect();
            let is_other = |word: &&str| whole.contains(word) && !words(&self.anchor.anchor).any(|own| own == *word);
            words(around(text, at, name.len(), WORDING_REACH)).filter(is_other).collect()
        };
        Some(near(line, at)).filter(|words| !words.is_empty()).unwrap_or_else(|| near(text, start + at))
    }

    /// Whether a path gives only the end of the old one, from the top and from the text's own folder alike.
    fn is_partial(&self) -> bool {
        let (Subject::Path(path), Some(held)) = (&self.anchor.subject, self.anchor.outcome.held()) else {
            return false;
        };
        let depth = |path: &Path| path.components().count();
        let (old, written) = (self.tree.root.join(held), depth(Path::new(path.trim_start_matches("./"))));
        let folder = if self.text.genre == Genre::Memory { &self.tree.root } else { self.text.home };
        // A `**` stands for any number of folders.
        !path.contains("**") && depth(&old) > depth(folder) + written
    }

    /// Whether unrelated things often have this path, or match this pattern.
    fn is_usual(&self) -> bool {
        let Subject::Path(path) = &self.anchor.subject else { return false };
        let bare = path.trim_end_matches(['/', '*']);
        let is_folder = bare != path;
        // Agents and skills are often written for another project, which has the usual folders and files too.
        let is_procedure = self.text.genre == Genre::Procedure;
        match bare.split('/').collect::<Vec<_>>()[..] {
            _ if bare.contains('*') => true,
            [_] => is_folder || (is_procedure && !sources::is_program(path)),
            [top, _] => is_procedure && (is_folder || sources::is_among(top, "src lib")),
            _ => false,
        }
    }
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
