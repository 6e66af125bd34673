//! Reads a Markdown file's front matter, and changes one key of its top level.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use regex::{Captures, Regex};
use serde_json::Value;

use super::splice::Splice;
use super::syntax::Layout;
use super::{json, lines};
use crate::base::frontmatter;
use crate::base::text::pattern;

static WORD: LazyLock<Regex> = pattern!(r"^[A-Za-z][A-Za-z0-9_./-]*$");
static KEY: LazyLock<Regex> = pattern!(r#"^("[^"]*"|'[^']*'|[^\s#-][^:]*?)[ \t]*:(?:\s|$)"#);
/// A value on its key's line, up to a comment.
static VALUE: LazyLock<Regex> =
    pattern!(r#"^(?:"(?:[^"\\]|\\.)*"|'[^']*'|\S#*|[ \t]+[^\s#"']|[ \t]+(?:"(?:[^"\\]|\\.)*"|'[^']*'))*"#);
/// Unquoted text with a colon in it, or with two hints in brackets. It is not YAML, but clients read it as text.
static LOOSE_TEXT: LazyLock<Regex> = pattern!(r"(?mR)^([\w-]+:[ \t]+)(\w.*:(?:[ \t].*)?|\[.*\][ \t]+[\[<].*)$");

/// The lines between the two lines of dashes.
fn block(text: &str) -> Result<Option<Range<usize>>> {
    let opening = text.len() - text.trim_start_matches('\n').len();
    match frontmatter::split(text).0 {
        Some(block) => Ok(Some(lines::next(text, opening)).map(|start| start..start + block.len())),
        None if text.trim_start().split(['\r', '\n']).next().is_some_and(|line| line.trim_end() == "---") => {
            bail!("its front matter must open on line 1 and close with another line of `---`")
        }
        None => Ok(None),
    }
}

pub(super) fn values(text: &str) -> Result<Option<Value>> {
    let Some(block) = block(text)? else { return Ok(None) };
    let quoted = |line: &Captures| format!("{}{}", &line[1], json::compact(&line[2].trim_end().into()));
    let yaml = &text[block.clone()];
    let parsed =
        serde_saphyr::from_str(yaml).or_else(|_| serde_saphyr::from_str(&LOOSE_TEXT.replace_all(yaml, quoted)));
    parsed.map_err(|error| {
        let line = text[..block.start].lines().count() as u64 + error.location().map_or(1, |place| place.line());
        anyhow!("line {line} is not valid YAML: {}", frontmatter::cause(&error))
    })
}

/// A value on one line, which is in quotes unless YAML reads the bare word as the same text.
fn inline(value: &Value) -> String {
    let is_bare = |word: &&str| WORD.is_match(word) && serde_saphyr::from_str(word).is_ok_and(|it: Value| it == *value);
    value.as_str().filter(is_bare).map_or_else(|| json::inline(value), String::from)
}

pub(super) fn pair(name: &str, value: &Value) -> String {
    format!("{}: {}", inline(&name.into()), inline(value))
}

/// A key of the top level.
struct Entry<'t> {
    name: &'t str,
    /// From the colon on, since a value may be empty or start on the next line.
    value: Range<usize>,
}

pub(super) struct Document<'t> {
    text: &'t str,
    block: Option<Range<usize>>,
    entries: Vec<Entry<'t>>,
}

impl<'t> Document<'t> {
    pub(super) fn parse(text: &'t str) -> Result<Self> {
        let (block, mut entries) = (block(text)?, Vec::<Entry>::new());
        let inside = block.clone().unwrap_or_default();
        for (range, line) in lines::of(&text[..inside.end]).filter(|(range, _)| range.start >= inside.start) {
            if let Some(name) = KEY.captures(line).and_then(|key| key.get(1)) {
                let colon = name.end() + line[name.end()..].find(':').map_or(0, |colon| colon + 1);
                let start = range.start + colon;
                let length = VALUE.find(&line[colon..]).map_or(0, |value| value.end());
                entries.push(Entry { name: name.as_str().trim_matches(['"', '\'']), value: start..start + length });
            } else if let Some(entry) = entries.last_mut()
                && line.trim_start().starts_with(|first| first != '#')
            {
                entry.value.end = range.start + line.trim_end().len();
            }
        }
        Ok(Self { text, block, entries })
    }
}

impl Layout for Document<'_> {
    fn span(&self, key: &[String]) -> Option<Range<usize>> {
        self.entries.iter().find(|entry| key == [entry.name]).map(|entry| entry.value.clone())
    }

    fn spell(&self, _: &[String], value: &Value) -> String {
        format!(" {}", inline(value))
    }

    fn insert(&self, key: &[String], value: &Value) -> Option<Vec<Splice>> {
        let [name] = key else { return None };
        Some(vec![match &self.block {
            Some(block) => lines::insert(self.text, block.end, &pair(name, value)),
            None => lines::insert(self.text, 0, &format!("---\n{}\n---", pair(name, value))),
        }])
    }

    fn push(&self, _: &[String], _: &Value) -> Option<Vec<Splice>> {
        None
    }

    fn remove(&self, key: &[String]) -> Option<String> {
        let entry = lines::around(self.text, &self.span(key)?);
        let is_only = self.block.as_ref() == Some(&entry);
        let removed = if is_only { lines::around(self.text, &(entry.start - 1..entry.end)) } else { entry };
        Some(lines::remove(self.text, &[removed]))
    }

    fn remove_item(&self, _: &[String], _: usize) -> Option<String> {
        None
    }
}
