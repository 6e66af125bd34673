//! Works out the Tier 1 fixes, which only ever add lines: index entries and version stubs.

use std::path::PathBuf;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag};
use regex::Regex;
use serde::Serialize;

use super::layer::Layer;
use super::releases::{self, Release};
use crate::audits::documents::markdown::Document;
use crate::audits::documents::passages;
use crate::audits::memory::index::{Entry, KINDS};
use crate::audits::memory::sets::{MemorySet, Note};
use crate::base::files;
use crate::base::frontmatter;
use crate::base::text::{self, pattern};
use crate::base::version::Version;
use crate::settings::audits::BrainConfig;

/// At the top level or under `metadata`.
static TYPE: LazyLock<Regex> = pattern!(r#"(?m)^\s*type: *["']?([a-z]+)"#);

const MAX_ENTRY_CHARS: usize = 200;
const MAX_TITLE_CHARS: usize = 60;

/// Lines to add to one file.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Fix {
    /// The subject and file of the finding that it settles.
    pub(super) subject: String,
    pub(super) file: String,
    /// What it does, as an order.
    pub(super) action: String,
    #[serde(skip)]
    pub(super) target: PathBuf,
    /// How many of the target's lines come before the new ones.
    #[serde(skip)]
    pub(super) after_line: usize,
    #[serde(skip)]
    pub(super) lines: Vec<String>,
}

pub(super) fn plan(layer: &Layer, entries: &[Entry], config: &BrainConfig) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for set in [&layer.memory, &layer.mirror] {
        fixes.extend(index_entries(set, entries).unwrap_or_default());
    }
    fixes.extend(stubs(layer, config).unwrap_or_default());
    fixes
}

fn index_entries(set: &MemorySet, entries: &[Entry]) -> Option<Vec<Fix>> {
    let index = set.index()?;
    let line_of =
        |note: &Note| entries.iter().find(|it| it.file == Some(files::path_text(&note.path))).map(|it| it.line);
    let orphans: Vec<&Note> = set.topics().filter(|note| note.is_readable && line_of(note) == Some(None)).collect();
    if orphans.is_empty() {
        return None;
    }
    let lines: Vec<&str> = index.text.lines().collect();
    let bullet = |line: &str| ["- ", "* ", "+ "].into_iter().find(|bullet| line.starts_with(bullet));
    let own_entries = entries.iter().filter(|entry| entry.index_file == files::path_text(&index.path));
    let mut listed: Vec<(usize, Option<String>)> = own_entries
        .filter_map(|entry| {
            let line = entry.line.filter(|line| lines.get(line - 1).is_some_and(|line| bullet(line).is_some()))?;
            Some((line, set.topics().find(|note| note.name == entry.name).and_then(kind)))
        })
        .collect();
    listed.sort();
    let headings = Document::new(&index.text).headings();
    let end_of_text =
        |up_to: usize| lines[..up_to].iter().rposition(|line| !line.trim().is_empty()).map_or(0, |at| at + 1);
    // An entry ends with its wrapped lines and its own sub-items.
    let end_of_entry = |line: usize| {
        let goes_on =
            |next: &&&str| !next.trim().is_empty() && bullet(next).is_none() && !next.starts_with(['#', '`', '<', '>']);
        line + lines[line..].iter().take_while(goes_on).count()
    };

    let fix = |note: &Note| {
        let kind = kind(note);
        let sibling = listed.iter().rev().find(|(_, other)| kind.is_some() && *other == kind);
        let section = headings
            .iter()
            .position(|it| it.level > 1 && kind.as_ref().is_some_and(|kind| it.text.to_lowercase().contains(kind)));
        let after_line = match (sibling, section, listed.last()) {
            (Some((line, _)), ..) | (None, None, Some((line, _))) => end_of_entry(*line),
            (None, Some(at), _) => end_of_text(headings.get(at + 1).map_or(lines.len(), |next| next.line - 1)),
            (None, None, None) => end_of_text(lines.len()),
        };
        let marker = sibling.or(listed.last()).and_then(|(line, _)| bullet(lines[line - 1])).unwrap_or("- ");
        let entry = entry(marker, note)?;
        // In an open fence or comment the entry would list nothing, and be added again on every run.
        let fixed = [&lines[..after_line], &[entry.as_str()], &lines[after_line..]].concat().join("\n");
        has_link_on(&fixed, after_line + 1).then(|| Fix {
            subject: note.name.clone(),
            file: files::path_text(&note.path),
            action: format!("Add to {}: {entry}", index.name),
            target: index.path.clone(),
            after_line,
            lines: vec![entry],
        })
    };
    Some(orphans.into_iter().filter_map(fix).collect())
}

fn has_link_on(text: &str, line: usize) -> bool {
    let document = Document::new(text);
    let mut events = document.events();
    events
        .any(|(event, bytes)| matches!(event, Event::Start(Tag::Link { .. })) && document.line_of(bytes.start) == line)
}

/// The kind of a memory: the prefix of its name, else its frontmatter's type.
fn kind(note: &Note) -> Option<String> {
    let prefix = note.file_name().split(['_', '-']).next().filter(|prefix| KINDS.contains(prefix));
    prefix.map(String::from).or_else(|| Some(TYPE.captures(frontmatter::split(&note.text).0?)?[1].to_owned()))
}

/// One line for the index; `None` if even the link alone is too long.
fn entry(marker: &str, note: &Note) -> Option<String> {
    let plain = |words: &str| {
        let words = text::printable(&crate::base::secrets::mask(words))
            .replace('[', "(")
            .replace(']', ")")
            .replace(['`', '\\', '<'], "");
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let headings = Document::new(&note.text).headings();
    let title = note.keys.text("name").or_else(|| Some(headings.first()?.text.clone()));
    let title = title.map(|title| plain(&title)).filter(|title| !title.is_empty());
    let title = title.unwrap_or_else(|| plain(note.file_name().trim_end_matches(".md")));
    let opening = || {
        let mut passages = passages::of(&note.text).into_iter();
        Some(passages.find(|passage| headings.iter().all(|heading| heading.line != passage.line_at(0)))?.text)
    };
    let about = plain(&note.keys.text("description").or_else(opening).unwrap_or_default());
    let escaped = |c: char| match c.is_ascii() && !c.is_ascii_alphanumeric() && !"._-/".contains(c) {
        true => format!("%{:02X}", u32::from(c)),
        false => c.into(),
    };
    let link: String = note.name.chars().map(escaped).collect();
    let room = MAX_ENTRY_CHARS.checked_sub(format!("{marker}[]({link})").chars().count()).filter(|room| *room > 0)?;
    let head = format!("{marker}[{}]({link})", text::cap(&title, room.min(MAX_TITLE_CHARS)));
    let has_room = !about.is_empty() && head.chars().count() + 10 < MAX_ENTRY_CHARS;
    Some(if has_room { text::cap(&format!("{head} — {about}"), MAX_ENTRY_CHARS).into_owned() } else { head })
}

/// A stub for each skipped version that exactly one heading of the pending changes is about.
fn stubs(layer: &Layer, config: &BrainConfig) -> Option<Vec<Fix>> {
    let history = layer.history.text().ok()?;
    let releases = releases::of(history);
    // In a file that is out of order, no place is the right one.
    if !releases.is_sorted_by(|newer, older| newer.versions.low > older.versions.high) {
        return None;
    }
    let headings = Document::new(layer.pending.text().ok()?).headings();
    let sources: Vec<_> =
        headings.iter().filter_map(|it| Some((super::top_entry::versions_in(it).into_iter().next()?, it))).collect();
    let mut fixes = Vec::new();
    for gap in releases::gaps(history, &releases, config) {
        let mut found = Vec::new();
        for skipped in &gap.skipped {
            let is_inside =
                |version: &Version| gap.lower.versions.high < *version && *version < gap.higher.versions.low;
            let mut matches = sources.iter().filter(|(version, _)| is_inside(version) && skipped.is(version));
            found.extend(
                matches.next().filter(|_| matches.next().is_none()).map(|source| (source, skipped.to_string())),
            );
        }
        found.sort_by(|a, b| b.0.0.cmp(&a.0.0));
        found.dedup_by_key(|((_, heading), _)| heading.line);
        for ((version, heading), subject) in found {
            fixes.push(stub(layer, gap.lower, version, subject, &heading.text));
        }
    }
    Some(fixes)
}

fn stub(layer: &Layer, below: &Release, version: &Version, subject: String, title: &str) -> Fix {
    let (file, title) = (layer.pending.name(), text::markdown(&crate::base::secrets::mask(title)));
    let heading = format!("{} {version} (stub)", "#".repeat(below.heading.level));
    Fix {
        subject,
        file: files::path_text(&layer.history.path),
        action: format!("Add a stub for {version} to {}, from its entry in {file}", layer.history.name()),
        target: layer.history.path.clone(),
        after_line: below.heading.line - 1,
        lines: vec![heading, String::new(), format!("Backfilled from the entry \"{title}\" in {file}."), String::new()],
    }
}
