//! Finds the lines whose author probably knew that what they name was gone.
//!
//! A line that the removing commit rewrote tells of the past or of a rejected alternative, in whatever words. A line
//! that was first committed with the removal or after it shows less, since notes are committed late and a squashed
//! branch may add a line and then remove what it names. It also needs a word of doubt, though anywhere in the line
//! or in its file's name, or the name of what came in the thing's place.
//! An older line counts too, if a word of change has been added to it since, and so does any text that cites the commit.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::history::History;
use super::shapes::Kind;
use super::sources::{extension, file_name};
use super::tree::Tree;
use super::{Anchor, Genre, Text};
use crate::audits::memory::sets::INDEX;
use crate::base::files;
use crate::base::text::pattern;

static DENIAL_OR_PAST: LazyLock<Regex> = pattern!(
    r"(?i)\b(?:not|non|old|former|legacy|gone|previous|was|were|had|absent|out of|extracted)\b|原|曾|之前|此前|以前|早期|误|誤|従来|이전|기존|예전"
);
/// In the languages that notes are most often written in.
static CHANGE: LazyLock<Regex> = pattern!(
    r"(?i)\b(?:(?:remov|delet|dropp|renam|replac|correct|migrat|mov|archiv)ed|(?:remov|mov|exclu|substitu)[ií]d[oa]s?|(?:delet|elimin|borr|renome|renombr|reemplaz)ad[oa]s?|antig[ou]\w*|(?:supprim|renomm|remplac|déplac)é\w*|ancien\w*|entfernt|gelöscht|umbenannt|ersetzt|verschoben|(?:удал|убра|переимен|замен|перенес|архив)\w+)\b|删|刪|舊|遷移|移除|重命名|改名|迁移|旧|削除|廃止|リネーム|移動|삭제|제거|변경|이동"
);
/// The name of a note that is about taking something away.
static ABOUT_REMOVAL: LazyLock<Regex> =
    pattern!(r"(?i)(?:^|[^a-z])(?:remov(?:al|ed?)|delet(?:ion|ed)|renamed?|clean-?up|retire(?:d|ment)?)(?:$|[^a-z])");

/// As git shortens the id of a commit.
const SHORT_ID_LENGTH: usize = 7;

const LATER: &str = "this line is no older, and may tell of that";

/// A line of a text. It is searched once, however many anchors it has.
struct Line<'a> {
    text: &'a str,
    words: OnceCell<Words<'a>>,
    /// The extensions of its words that some file has had for its name.
    known_extensions: OnceCell<HashSet<&'a str>>,
}

struct Words<'a> {
    /// Where it has a word of denial, of the past or of change.
    doubts: Vec<Range<usize>>,
    changes: Vec<Range<usize>>,
    /// All that could be the name of a file or a symbol.
    names: HashSet<&'a str>,
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, words: OnceCell::new(), known_extensions: OnceCell::new() }
    }

    fn words(&self) -> &Words<'a> {
        self.words.get_or_init(|| {
            let changes: Vec<_> = CHANGE.find_iter(self.text).map(|word| word.range()).collect();
            let doubts = DENIAL_OR_PAST.find_iter(self.text).map(|word| word.range()).chain(changes.clone()).collect();
            let names = self.text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).collect();
            Words { doubts, changes, names }
        })
    }

    /// The words at these places, but for those that are part of the anchor.
    fn beside(&self, anchor: &str, places: &[Range<usize>]) -> impl Iterator<Item = &'a str> {
        let is_in_anchor = move |word: &Range<usize>| {
            let start = self.text.ceil_char_boundary((word.start + 1).saturating_sub(anchor.len()));
            self.text[start..self.text.floor_char_boundary(word.end + anchor.len().saturating_sub(1))].contains(anchor)
        };
        places.iter().filter(move |word| !is_in_anchor(word)).map(|word| &self.text[word.clone()])
    }
}

/// Takes back the stale verdicts on such lines. A file that was never committed has no known past.
pub(super) fn excuse(anchors: &mut [Anchor], texts: &[Text], tree: &Tree, history: &History) {
    let paths: Vec<_> = texts.iter().map(|text| tree.relative(text.path)).collect();
    let pasts = history.pasts(&paths.iter().flatten().map(String::as_str).collect());
    let lines: Vec<Vec<Line>> = texts.iter().map(|text| text.text.lines().map(Line::new).collect()).collect();
    let no_line = Line::new("");
    let line_of = |anchor: &Anchor| lines[anchor.text].get(anchor.line - 1).unwrap_or(&no_line);
    let is_doubtful = |anchor: &Anchor| {
        let (line, file) = (line_of(anchor), paths[anchor.text].as_deref().map_or("", file_name));
        ABOUT_REMOVAL.is_match(file)
            || line.beside(&anchor.anchor, &line.words().doubts).next().is_some()
            || names_heir(line, anchor, history)
    };
    for anchor in anchors.iter_mut().filter(|anchor| is_open_to_hindsight(anchor)) {
        // A note is about one matter, while an index and instructions are edited line by line.
        let text = &texts[anchor.text];
        let is_one_matter = text.genre == Genre::Memory && !text.path.ends_with(INDEX);
        let scope = if is_one_matter { text.text } else { line_of(anchor).text };
        let last = anchor.outcome.removal.and_then(|removal| history.commit(removal)).map(|commit| &commit.id);
        if last.into_iter().chain(&anchor.outcome.removed_in).any(|id| scope.contains(&id[..SHORT_ID_LENGTH])) {
            anchor.take_back("the text cites that commit, so it may tell of that");
        }
    }
    let mut by_state: BTreeMap<(&str, Option<&str>), Vec<&mut Anchor>> = BTreeMap::new();
    for anchor in anchors.iter_mut().filter(|anchor| is_open_to_hindsight(anchor)) {
        let past = paths[anchor.text].as_deref().and_then(|path| pasts.get(path));
        let Some(around) = past.zip(anchor.outcome.removal).and_then(|(past, removal)| past.around(removal)) else {
            continue;
        };
        // An agent rewrites its notes along with later work.
        let edited = around.edited.filter(|_| texts[anchor.text].genre != Genre::Memory);
        match around.before {
            Some(before) if edited.is_some() || is_doubtful(anchor) => {
                by_state.entry((before, edited)).or_default().push(anchor)
            }
            None if is_doubtful(anchor) => anchor.take_back(LATER),
            _ => {}
        }
    }

    let blobs: Vec<&str> = by_state.keys().flat_map(|(before, edited)| [*before, edited.unwrap_or(before)]).collect();
    let mut groups: Vec<_> = by_state.into_values().collect();
    let mut before = String::new();
    history.each_blob(&blobs, |at, source| {
        let text = files::decode(source);
        if at % 2 == 0 {
            before = text;
            return;
        }
        let old_lines: HashSet<&str> = before.lines().map(str::trim).collect();
        // A clone may lack the old file.
        for anchor in groups[at / 2].iter_mut().filter(|_| !before.is_empty()) {
            let mut naming = text.lines().filter(|line| line.contains(&anchor.anchor)).peekable();
            if !before.contains(&anchor.anchor) {
                if is_doubtful(anchor) {
                    anchor.take_back(LATER);
                }
            } else if naming.peek().is_some() && naming.all(|line| !old_lines.contains(line.trim())) {
                anchor.take_back("that commit also rewrote this line");
            } else if has_new_word_of_change(line_of(anchor), &anchor.anchor, &before) {
                anchor.take_back("this line has since been given a word that may tell of that");
            }
        }
    });
}

/// A link or an import is broken whatever its author knew.
fn is_open_to_hindsight(anchor: &Anchor) -> bool {
    anchor.is_stale() && !matches!(anchor.kind, Kind::Link | Kind::Import)
}

/// Whether the rest of a line names the successor, or a like file that the removing commit added.
fn names_heir(line: &Line, anchor: &Anchor, history: &History) -> bool {
    let names = &line.words().names;
    let is_named = |name: &str| names.contains(name) && !anchor.anchor.contains(name);
    let successor = anchor.outcome.successor.as_deref().filter(|_| anchor.kind != Kind::Value).map(file_name);
    let ending = extension(&anchor.anchor);
    // A commit may add thousands of files, so it is searched only for a name that some file has had.
    let known_extensions = || {
        names.iter().filter(|name| !history.paths.ending_with(name).is_empty()).map(|name| extension(name)).collect()
    };
    let names_added = |old| {
        history
            .added_with_removal(old)
            .iter()
            .any(|(new, _)| extension(file_name(new)) == ending && is_named(file_name(new)))
    };
    successor.is_some_and(is_named)
        || anchor.kind == Kind::Path
            && line.known_extensions.get_or_init(known_extensions).contains(ending)
            && anchor.outcome.held().is_some_and(names_added)
}

/// Whether a line speaks of a change in a word that no line with this anchor had in the older text.
fn has_new_word_of_change(line: &Line, anchor: &str, older: &str) -> bool {
    let words: HashSet<&str> = line.beside(anchor, &line.words().changes).collect();
    words.iter().any(|word| !older.lines().any(|old| old.contains(anchor) && old.contains(word)))
}
