//! Reads each track's status and owner from `tracks.md`, when the project is in multi-user mode.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use pulldown_cmark::{Event, Tag};
use regex::Regex;
use serde::Serialize;

use crate::audits::documents::markdown::Document;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::base::frontmatter::Frontmatter;
use crate::rules::Inspection;

pub(super) const FILE: &str = "docs/context/tracks.md";

static HEADING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)^\W*track\s+([^\s:—–]+)").expect("valid"));

/// Unindented only, since the Exit Record has an indented Status of its own.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^ ?(?:[-*+][ \t]+)?\*\*(?i:(status|owner))(?::\*\*|\*\*:)(.*)$").expect("valid"));

/// A row of `inspected.install_tracks`.
#[derive(Debug, Serialize)]
pub(super) struct Track {
    track: String,
    status: Option<String>,
    owner: Option<String>,
    file: String,
    pub(super) line: usize,
}

/// Reports the inputs `multi_user` and `tracks`.
pub(super) fn observe(root: &Path, bounds: &Bounds, seen: &mut Inspection) -> Vec<Track> {
    let setup: Result<_> = bounds.read_text(&root.join("agent-setup.yml"));
    let Some(setup) = seen.ready_if("multi_user", setup) else {
        return Vec::new();
    };
    if !setup.is_some_and(|setup| is_multi_user(&setup)) {
        seen.skip("multi_user", "single-user mode");
        return Vec::new();
    }
    let path = root.join(FILE);
    let text = seen.ready_if("tracks", bounds.read_text(&path)).flatten();
    parse(&text.unwrap_or_default(), &files::path_text(&path))
}

pub(super) fn is_multi_user(setup: &str) -> bool {
    Frontmatter::of_block(setup).text("mode").as_deref() == Some("multi-user")
}

pub(super) fn parse(text: &str, file: &str) -> Vec<Track> {
    let document = Document::new(text);
    let is_example = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock));
    let examples: Vec<Range<usize>> =
        document.events().filter(|(event, _)| is_example(event)).map(|(_, bytes)| bytes).collect();
    let headings = document.headings();
    let tracks: Vec<_> =
        headings.iter().filter_map(|heading| Some((heading, HEADING.captures(&heading.text)?.get(1)?))).collect();

    let mut rows = Vec::new();
    for (at, (heading, id)) in tracks.iter().enumerate() {
        // A heading such as "Track overview" must not take the fields of the tracks under it.
        let start = heading.section.start;
        let end = tracks.get(at + 1).map_or(text.len(), |(next, _)| next.section.start).min(heading.section.end);
        let field = |name: &str| {
            let found = FIELD.captures_iter(&text[start..end]).find(|found| {
                let offset = start + found.get_match().start();
                found[1].eq_ignore_ascii_case(name) && !examples.iter().any(|example| example.contains(&offset))
            })?;
            let value = found[2].split("<!--").next().unwrap_or_default();
            Some(value.trim_matches(|c: char| c.is_whitespace() || "`*\"'".contains(c)).to_owned())
        };
        rows.push(Track {
            track: id.as_str().to_owned(),
            status: field("status").and_then(|status| first_word(&status)),
            owner: field("owner").filter(|owner| !owner.is_empty()),
            file: file.to_owned(),
            line: heading.line,
        });
    }
    rows
}

/// A status is its first word, but people also write IN_PROGRESS as two.
fn first_word(status: &str) -> Option<String> {
    let status = status.to_uppercase().replace("IN PROGRESS", "IN_PROGRESS").replace("IN-PROGRESS", "IN_PROGRESS");
    let words = status.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | '-')));
    words.map(|word| word.trim_matches(['_', '-'])).find(|word| !word.is_empty()).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_has_its_first_unindented_status() {
        let text = "# Track overview\n\
            ## Track T4.1: Fares\n- **Owner:** `null` <!-- a handle -->\n- **Exit Record:**\n  - **Status:** DONE\n\
            - **Status:** OPEN\n- **Status:** DONE\n\n\
            ## Track 0 — Adoption\n```\n**Owner:** example\n```\n**Status:** DONE — adopted in May\n\n\
            ### Track T5: Maps\n* **Status**: 🚧 In progress\n* **Owner**: @kai\n";
        let tracks = parse(text, "tracks.md");
        let found: Vec<_> =
            tracks.iter().map(|row| (row.track.as_str(), row.status.as_deref(), row.owner.as_deref())).collect();
        let expected = [
            ("overview", None, None),
            ("T4.1", Some("OPEN"), Some("null")),
            ("0", Some("DONE"), None),
            ("T5", Some("IN_PROGRESS"), Some("@kai")),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn only_a_top_level_multi_user_counts() {
        for setup in ["mode: multi-user", "---\nmode: \"multi-user\"  # two of us\n", "a: b: c\nmode:  multi-user # x"]
        {
            assert!(is_multi_user(setup), "{setup}");
        }
        for setup in ["", "mode:", "mode: single-user", "mode: team", "# mode: multi-user", "a:\n  mode: multi-user"] {
            assert!(!is_multi_user(setup), "{setup}");
        }
    }
}
