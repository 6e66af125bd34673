//! Compares a memory index with the files on disk. The memory and brain audits share this.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::sets::{MemorySet, Note, folded};
use crate::audits::anchors::{Ignores, link_target};
use crate::audits::documents::passages::{self, Passage, SpanKind};
use crate::base::files;
use crate::base::text::pattern;

static FILE_NAME: LazyLock<Regex> = pattern!(r"[\p{Latin}0-9_./-]*[\p{Latin}0-9_]\.md(?-u:\b)");

static OTHER_INDEX: LazyLock<Regex> =
    pattern!(r"(?i)^(?:(?:.*[-_])?(?:readme|index(?:[-_].*)?)|memory[-_]archive)\.md$");

const MAX_NAME_CHARS: usize = 120;

/// The kinds of memory that Claude Code puts at the start of a file's name.
pub(crate) const KINDS: [&str; 4] = ["user", "feedback", "project", "reference"];

/// A topic file, an entry of the index, or both.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Entry {
    pub(crate) index_file: String,
    /// The path from the memory folder, or the link as written if it leads nowhere.
    pub(crate) name: String,
    /// `None` when there is no such file.
    pub(crate) file: Option<String>,
    /// The first line of the index that lists it.
    pub(crate) line: Option<usize>,
    /// For a file that is not listed, a topic file that links to it.
    linked_from: Option<String>,
}

/// A mention of a file in a note.
struct Mention {
    written: String,
    line: usize,
    /// The note that it names, if any.
    note: Option<PathBuf>,
    /// True if it promises a file that is not there.
    is_broken: bool,
}

/// One project's surroundings, for resolving links.
pub(crate) struct Comparer<'a> {
    pub(crate) root: &'a Path,
    pub(crate) ignores: &'a Ignores,
}

impl Comparer<'_> {
    /// Every topic file and every broken entry; nothing for a folder without an index.
    fn entries(&self, set: &MemorySet) -> Vec<Entry> {
        let Some(index) = set.index() else { return Vec::new() };
        let mut entries = Vec::new();
        let mut listed: HashMap<PathBuf, Entry> = HashMap::new();
        // A subfolder's own index lists files too, but the main one has the first word.
        for note in
            [index].into_iter().chain(set.notes.iter().filter(|note| note.is_index() && note.name != index.name))
        {
            for mention in self.mentions(note, set) {
                let entry = Entry {
                    index_file: files::path_text(&note.path),
                    name: mention.written,
                    line: Some(mention.line),
                    ..Entry::default()
                };
                match mention.note {
                    Some(path) => drop(listed.entry(path).or_insert(entry)),
                    None if mention.is_broken => entries.push(entry),
                    None => {}
                }
            }
        }
        let mut linkers = None;
        for topic in set.topics() {
            let entry = listed.remove(&topic.path).unwrap_or_else(|| Entry {
                index_file: files::path_text(&index.path),
                linked_from: linkers.get_or_insert_with(|| self.linkers(set)).get(&topic.path).cloned(),
                ..Entry::default()
            });
            entries.push(Entry { name: topic.name.clone(), file: Some(files::path_text(&topic.path)), ..entry });
        }
        entries
    }

    /// The entries of every folder, without the unlisted files that nobody needs to hear of: those that are
    /// empty, a README, which is for people, and those that another index leads to.
    pub(crate) fn entries_of_all(&self, sets: &[MemorySet]) -> Vec<Entry> {
        let mut entries: Vec<Entry> = sets.iter().flat_map(|set| self.entries(set)).collect();
        if entries.iter().all(|entry| entry.line.is_some()) {
            return entries;
        }
        let (mut linked, mut listed) = (HashSet::new(), HashSet::new());
        for (set, index) in sets.iter().flat_map(|set| set.notes.iter().map(move |note| (set, note))) {
            if index.is_index() || OTHER_INDEX.is_match(index.file_name()) {
                for mention in self.mentions(index, set) {
                    let note = mention.note.as_deref().and_then(|path| set.ending_with(path));
                    // A stray copy of a folder's note is no loss, and neither is the note that a dangling entry means.
                    listed.extend(note.map(|note| (note.name.clone(), Some(note.text.as_str()))));
                    listed.extend(mention.is_broken.then(|| (mention.written.clone(), None)));
                    linked.extend(mention.note.or_else(|| link_target(&mention.written, index.folder())));
                }
            }
        }
        entries.retain(|entry| {
            let unlisted = entry.file.as_deref().filter(|_| entry.line.is_none());
            let note = unlisted.and_then(|file| sets.iter().find_map(|set| set.ending_with(Path::new(file))));
            !note.is_some_and(|note| {
                let is_listed = |text| listed.contains(&(note.name.clone(), text));
                linked.contains(&note.path)
                    || is_listed(None)
                    || is_listed(Some(&note.text))
                    || note.is_empty()
                    || note.file_name() == "README.md"
            })
        });
        entries
    }

    /// The files of a mirror that has no index, as the canonical index lists them under any spelling.
    pub(crate) fn entries_of_mirror(&self, mirror: &MemorySet, canonical: &MemorySet) -> Vec<Entry> {
        let Some(index) = canonical.index() else { return Vec::new() };
        let mut lines = HashMap::new();
        for mention in self.mentions(index, canonical) {
            let name = mention.note.as_deref().and_then(|path| path.strip_prefix(&canonical.folder).ok());
            lines.entry(folded(&name.map_or(mention.written, files::path_text))).or_insert(mention.line);
        }
        let entry = |topic: &Note| Entry {
            index_file: files::path_text(&index.path),
            name: topic.name.clone(),
            file: Some(files::path_text(&topic.path)),
            line: lines.get(&folded(&topic.name)).copied(),
            ..Entry::default()
        };
        mirror.topics().map(entry).collect()
    }

    /// From each note to a topic file that mentions it.
    fn linkers(&self, set: &MemorySet) -> HashMap<PathBuf, String> {
        let links = set.topics().flat_map(|topic| {
            let targets = self.mentions(topic, set).into_iter().filter_map(|mention| mention.note);
            targets.filter(|target| *target != topic.path).map(|target| (target, topic.name.clone()))
        });
        links.collect()
    }

    fn mentions(&self, note: &Note, set: &MemorySet) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for passage in passages::of(&note.text) {
            for span in passage.spans.iter().filter(|span| !passage.is_struck(span.bytes.start)) {
                let line = passage.line_at(span.bytes.start);
                match &span.kind {
                    SpanKind::Link(link) => mentions.extend(self.link(link, line, note, set)),
                    SpanKind::WikiLink(link) => {
                        let note = set.wiki_target(link).map(|note| note.path.clone());
                        let is_broken = passage.is_item && span.bytes.start == 0;
                        mentions.push(Mention { written: link.clone(), line, note, is_broken });
                    }
                    SpanKind::Code => {
                        let name = format!("{}.md", passage.text[span.bytes.clone()].trim());
                        let note = set.ending_with(Path::new(&name)).filter(|note| note.name == name);
                        let note = note.map(|note| Some(note.path.clone()));
                        mentions.extend(note.map(|note| Mention { written: name, line, note, is_broken: false }));
                    }
                }
            }
            mentions.extend(self.bare_names(&passage, set));
        }
        mentions.sort_by_key(|mention| mention.line);
        mentions
    }

    fn link(&self, link: &str, line: usize, note: &Note, set: &MemorySet) -> Option<Mention> {
        let beside = link_target(link, note.folder())?;
        let from_root = link_target(link.trim_start_matches('/'), self.root)?;
        let listed = [&beside, &from_root].into_iter().find(|path| set.ending_with(path).is_some());
        // What lies outside the project and the memory folder is not ours to probe.
        let is_ours = beside.starts_with(self.root) || beside.starts_with(&set.folder);
        let is_folder = link.ends_with('/') || beside.extension().is_none();
        // People also write links from the root of the project.
        let is_at_root = from_root.starts_with(self.root) && from_root.exists();
        let is_broken =
            is_ours && !beside.exists() && !is_at_root && !self.ignores.singles_out(&beside, is_folder, &set.folder);
        let written = beside.strip_prefix(&set.folder).map_or_else(|_| link.to_owned(), files::path_text);
        Some(Mention { written, line, note: listed.cloned(), is_broken })
    }

    /// Whole file names in the text. One that opens a list item and looks like a memory's is an entry.
    fn bare_names(&self, passage: &Passage, set: &MemorySet) -> Vec<Mention> {
        if !passage.text.contains(".md") {
            return Vec::new();
        }
        let is_prose = |at: usize| {
            !passage.is_struck(at)
                && !passage.spans.iter().any(|span| span.kind != SpanKind::Code && span.bytes.contains(&at))
        };
        let mut mentions = Vec::new();
        for found in FILE_NAME.find_iter(&passage.text).filter(|found| is_prose(found.start())) {
            let name = found.as_str().trim_start_matches("./");
            let note = set.ending_with(Path::new(name));
            let has_kind = name.split_once(['_', '-']).is_some_and(|(kind, _)| KINDS.contains(&kind));
            let is_absent = || {
                let path = set.folder.join(name);
                !self.root.join(name).exists() && !self.ignores.singles_out(&path, false, &set.folder)
            };
            mentions.push(Mention {
                written: name.to_owned(),
                line: passage.line_at(found.start()),
                note: note.map(|note| note.path.clone()),
                is_broken: passage.is_item && found.start() == 0 && has_kind && is_absent(),
            });
        }
        // Names with spaces or in other scripts have no edges that a pattern could find.
        for (end, _) in passage.text.match_indices(".md").filter(|(end, _)| is_prose(*end)) {
            let starts = passage.text[..end].char_indices().rev().take(MAX_NAME_CHARS).map(|(at, _)| at);
            let names = starts
                .map(|at| (at, &passage.text[at..end + 3]))
                .filter(|(_, name)| !name.is_ascii() || name.contains(' '));
            for (at, name) in names {
                mentions.extend(set.ending_with(Path::new(name)).filter(|note| note.name == name).map(|note| {
                    Mention {
                        written: note.name.clone(),
                        line: passage.line_at(at),
                        note: Some(note.path.clone()),
                        is_broken: false,
                    }
                }));
            }
        }
        mentions
    }
}

/// The length of the text up to the end of each line, as Claude Code measures it.
pub(crate) fn line_ends(text: &str) -> Vec<usize> {
    let ends = text.trim_end().lines().scan(0, |start, line| {
        let end = *start + line.encode_utf16().count();
        *start = end + 1;
        Some(end)
    });
    ends.collect()
}
