//! Finds the place where a note says that a thing is gone, which then holds for the whole note.
//!
//! A note on a deletion says so once, and goes on to describe what was deleted.

use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;
use std::rc::Rc;

use super::cue_word;
use crate::audits::anchors::shapes::{Subject, is_distinctive};
use crate::audits::anchors::sources::{file_name, is_among, parent};
use crate::audits::anchors::{Genre, framing, prose};
use crate::audits::documents::passages::{self, Passage};

/// The cues that end a thing. A denial or a past tense holds for its own sentence only, and "remove" is as often
/// what a program does to its data.
const FINAL: &str = "removed deleted delete deleting deletion gone retired eliminated renamed rename renaming";

/// How many mentions of one name are read.
const MAX_MENTIONS: usize = 50;

/// One note, and what it has been found to say of each name.
pub(crate) struct Retractions {
    passages: Vec<Passage>,
    genre: Genre,
    known: HashMap<String, Option<String>>,
}

impl Retractions {
    pub(crate) fn of(text: &str, genre: Genre) -> Self {
        let mut passages = passages::of_frontmatter(text);
        passages.extend(passages::of(text));
        Self { passages, genre, known: HashMap::new() }
    }

    /// Why a missing thing is no fault, if any line of the note calls it gone, or another repository's.
    pub(crate) fn excuse(&mut self, subject: &Subject) -> Option<String> {
        let name = match subject {
            Subject::Path(path) => path.trim_start_matches("./").trim_end_matches('/').to_owned(),
            // A plain word, such as the last of `Gun::fire()`, also occurs in sentences about other things.
            Subject::Symbol { parts, .. } => parts.iter().rfind(|part| is_distinctive(part))?.clone(),
            Subject::TypeName(name) | Subject::Value { name, .. } => name.clone(),
            Subject::Flag(name) => format!("--{name}"),
            _ => return None,
        };
        // A file goes with its folder, unless that has an ordinary word for its name.
        let mut folders = successors(Some(name.as_str()), |path| {
            Some(parent(path)).filter(|folder| folder.contains(['/', '-', '_']))
        });
        folders.find_map(|name| {
            self.known.entry(name.to_owned()).or_insert_with(|| search(&self.passages, name, self.genre)).clone()
        })
    }
}

fn search(passages: &[Passage], name: &str, genre: Genre) -> Option<String> {
    let mentions = passages.iter().flat_map(|passage| mentions(passage, name).map(move |bytes| (passage, bytes)));
    mentions.take(MAX_MENTIONS).find_map(|(passage, bytes)| {
        let abroad = framing::other_repository(passage, &bytes);
        // Instructions are edited line by line, so one that knows of a removal does not speak for the others.
        if abroad.is_some() || genre != Genre::Memory {
            return abroad;
        }
        let masked: Rc<str> = passage.reading(|passage| prose::masked(passage, &prose::guesses(passage)).into());
        let cue = cue_word(passage, &masked, &bytes, &[])?;
        let line = passage.line_at(bytes.start);
        (is_among(&cue, FINAL) || cue == "does not exist")
            .then(|| format!("line {line} says that it is gone (\"{cue}\")"))
    })
}

/// Where a passage has the name, with or without backticks. A path may have more folders before it, or fewer.
fn mentions<'a>(passage: &'a Passage, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let text = &passage.text;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    // A folder's last name alone is an ordinary word.
    let last = Some(file_name(name)).filter(|last| last.contains('.')).unwrap_or(name);
    let found = text.match_indices(last).filter(move |_| !last.is_empty()).take(MAX_MENTIONS);
    found.filter_map(move |(at, _)| {
        let end = at + last.len();
        let start = text[..at].trim_end_matches(|c| is_in_name(c) || "./".contains(c)).len();
        let written = text[start..end].trim_start_matches("./");
        let goes_on = text[end..].trim_start_matches("::").trim_start_matches(['/', '.']).starts_with(is_in_name);
        let is_it = written == name || ends_with(written, name) || ends_with(name, written);
        let span = passage.spans.get(passage.spans.partition_point(|span| span.bytes.end <= at));
        let span = span.filter(|span| span.bytes.contains(&at));
        (is_it && !goes_on).then(|| span.map_or(start..end, |span| span.bytes.clone()))
    })
}
