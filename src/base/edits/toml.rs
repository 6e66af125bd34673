//! Reads TOML, and puts a new key where its table is written: under a header, among dotted keys or in braces.

use std::ops::Range;

use anyhow::{Error, Result, anyhow};
use serde_json::{Value, json};
use toml_edit::{Item, Key, Table};

use super::brackets::{self, Member, Node};
use super::splice::{self, Splice};
use super::syntax::Layout;
use super::{json, lines};

fn invalid(text: &str, span: Option<Range<usize>>, cause: &str) -> Error {
    let line = text.bytes().take(span.map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
    anyhow!("line {line} is not valid TOML: {cause}")
}

pub(super) fn values(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| invalid(text, error.span(), error.message()))
}

fn dotted(key: &[String]) -> String {
    Vec::from_iter(key.iter().map(|name| Key::new(name).to_string())).join(".")
}

pub(super) fn pair(key: &[String], value: &Value) -> String {
    format!("{} = {}", dotted(key), inline(value))
}

fn pairs(entries: &serde_json::Map<String, Value>) -> Vec<String> {
    entries.iter().map(|(name, value)| pair(std::slice::from_ref(name), value)).collect()
}

/// A value on one line.
pub(super) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(entries) if !entries.is_empty() => format!("{{ {} }}", pairs(entries).join(", ")),
        _ => json::compact(value),
    }
}

fn names(key: &[&Key]) -> Vec<String> {
    key.iter().map(|name| name.get().to_owned()).collect()
}

fn node(text: &str, value: &toml_edit::Value) -> Node {
    let members = match value {
        toml_edit::Value::Array(items) => items.iter().map(|item| (Vec::new(), node(text, item))).collect(),
        toml_edit::Value::InlineTable(table) => {
            table.get_values().iter().map(|(key, value)| (names(key), node(text, value))).collect()
        }
        _ => Vec::new(),
    };
    Node::new(text, value.span().unwrap_or_default(), members)
}

/// A header with the keys below it, or the keys before the first header.
struct Section {
    key: Vec<String>,
    /// The header's whole line.
    header: Range<usize>,
    pairs: Vec<Member>,
}

impl Section {
    fn collect(text: &str, table: &Table, key: &[String], sections: &mut Vec<Self>) {
        if key.is_empty() || !(table.is_implicit() || table.is_dotted()) {
            let pairs = table.get_values().into_iter().map(|(key, value)| {
                let value = node(text, value);
                let start = lines::start(text, value.span.start);
                Member { key: names(&key), start, value, comma: None }
            });
            let mut pairs = Vec::from_iter(pairs);
            pairs.sort_by_key(|pair| pair.start);
            let start = table.span().filter(|_| !key.is_empty()).map(|span| span.start);
            let header = start.map_or(0..0, |start| lines::around(text, &(start..start)));
            sections.push(Self { key: key.to_vec(), header, pairs });
        }
        for (name, item) in table {
            let key = [key, &[name.to_owned()]].concat();
            match item {
                Item::Table(table) => Self::collect(text, table, &key, sections),
                Item::ArrayOfTables(list) => list.iter().for_each(|table| Self::collect(text, table, &key, sections)),
                Item::None | Item::Value(_) => {}
            }
        }
    }

    fn end(&self, text: &str) -> usize {
        self.pairs.last().map_or(self.header.end, |last| lines::next(text, last.value.span.end))
    }

    /// Its lines, without the comments between them.
    fn lines(&self, text: &str) -> Vec<Range<usize>> {
        let pairs = self.pairs.iter().map(|pair| lines::around(text, &pair.span()));
        [self.header.clone()].into_iter().chain(pairs).collect()
    }
}

pub(super) struct Document<'t> {
    text: &'t str,
    /// In the file's order. The first has no header.
    sections: Vec<Section>,
}

impl<'t> Document<'t> {
    pub(super) fn parse(text: &'t str) -> Result<Self> {
        let parsed = toml_edit::Document::parse(text).map_err(|error| invalid(text, error.span(), error.message()))?;
        let mut sections = Vec::new();
        Section::collect(text, parsed.as_table(), &[], &mut sections);
        sections.sort_by_key(|section| section.header.end);
        Ok(Self { text, sections })
    }

    /// The innermost section that holds a key, and the rest of that key.
    fn section<'k>(&self, key: &'k [String]) -> Option<(&Section, &'k [String])> {
        let holders = self.sections.iter().filter(|it| key.len() > it.key.len() && key.starts_with(&it.key));
        holders.max_by_key(|section| section.key.len()).map(|section| (section, &key[section.key.len()..]))
    }

    /// The innermost value after an equals sign that is or holds a key, and the rest of that key.
    fn descend<'k>(&self, key: &'k [String]) -> Option<(&Node, &'k [String])> {
        let (section, rest) = self.section(key)?;
        brackets::descend(&section.pairs, rest).map(|(member, rest)| (&member.value, rest))
    }

    fn node(&self, key: &[String]) -> Option<&Node> {
        self.descend(key).filter(|(_, rest)| rest.is_empty()).map(|(node, _)| node)
    }

    fn under<'a>(&'a self, key: &'a [String]) -> impl Iterator<Item = &'a Section> {
        self.sections.iter().filter(|section| section.key.starts_with(key))
    }

    fn add_member(&self, node: &Node, member: &str) -> Vec<Splice> {
        match node.member_indent(self.text) {
            Some(indent) => node.push_below(self.text, indent, member),
            None => node.push_inline(", ", member),
        }
    }

    /// Adds a section, with a blank line above it.
    fn add_section(&self, at: usize, lines: &str) -> Splice {
        let gap = if self.is_blank_above(at) { "" } else { "\n" };
        lines::insert(self.text, at, &format!("{gap}{lines}"))
    }

    fn is_blank_above(&self, at: usize) -> bool {
        self.text[..at].lines().next_back().is_none_or(|line| line.trim().is_empty())
    }

    /// The first key of the top level goes above the first header and above the comments that belong to it.
    fn add_first_pair(&self, pair: &str) -> Splice {
        let Some(first) = self.sections.get(1) else { return lines::insert(self.text, self.text.len(), pair) };
        // Editors look for `#:schema` at the very top.
        let is_comment = |line: &&str| line.trim_start().starts_with('#') && !line.starts_with("#:");
        let comments = self.text[..first.header.start].split_inclusive('\n').rev().take_while(is_comment);
        lines::insert(self.text, first.header.start - comments.map(str::len).sum::<usize>(), &format!("{pair}\n"))
    }

    /// Removes whole lines, and the blank line that set them apart.
    fn without(&self, mut ranges: Vec<Range<usize>>) -> Option<String> {
        ranges.sort_by_key(|range| range.start);
        let (start, end) = (ranges.first()?.start, ranges.last()?.end);
        let below = end..lines::next(self.text, end);
        if self.is_blank_above(start) && self.text[below.clone()].trim().is_empty() {
            match lines::of(&self.text[..start]).last() {
                Some((above, _)) => ranges.insert(0, above),
                None => ranges.push(below),
            }
        }
        Some(lines::remove(self.text, &ranges))
    }
}

impl Layout for Document<'_> {
    fn span(&self, key: &[String]) -> Option<Range<usize>> {
        Some(self.node(key)?.span.clone())
    }

    fn spell(&self, _: &[String], value: &Value) -> String {
        inline(value)
    }

    fn insert(&self, key: &[String], value: &Value) -> Option<Vec<Splice>> {
        if let Some((table, rest)) = self.descend(key) {
            return Some(self.add_member(table, &pair(rest, value)));
        }
        let (section, rest) = self.section(key)?;
        let shared = |pair: &&Member| pair.key.iter().zip(rest).take_while(|(one, other)| one == other).count();
        let neighbour = section.pairs.iter().max_by_key(shared).filter(|pair| rest.len() == 1 || shared(pair) > 0);
        Some(vec![match neighbour {
            Some(above) => {
                let indent = lines::indent(self.text, above.value.span.start);
                let at = lines::next(self.text, above.value.span.end);
                lines::insert(self.text, at, &format!("{indent}{}", pair(rest, value)))
            }
            None if rest.len() > 1 => {
                let (table, name) = key.split_at(key.len() - 1);
                self.add_section(self.text.len(), &format!("[{}]\n{}", dotted(table), pair(name, value)))
            }
            None if section.key.is_empty() => self.add_first_pair(&pair(rest, value)),
            None => lines::insert(self.text, section.header.end, &pair(rest, value)),
        }])
    }

    fn push(&self, key: &[String], item: &Value) -> Option<Vec<Splice>> {
        match (self.descend(key), item) {
            (Some((list, [])), _) => Some(self.add_member(list, &inline(item))),
            (None, Value::Object(entries)) => {
                let at = self.under(key).last().map_or(self.text.len(), |last| last.end(self.text));
                let lines = [vec![format!("[[{}]]", dotted(key))], pairs(entries)].concat();
                Some(vec![self.add_section(at, &lines.join("\n"))])
            }
            _ => self.insert(key, &json!([item])),
        }
    }

    fn remove(&self, key: &[String]) -> Option<String> {
        if let Some((table, _)) = self.descend(key.split_last()?.1) {
            let target = self.span(key)?;
            let index = table.members.iter().position(|member| member.value.span == target)?;
            return Some(splice::apply(self.text, &table.remove(self.text, index)?)?.0);
        }
        let (section, rest) = self.section(key)?;
        let pairs = section.pairs.iter().filter(|pair| pair.key.starts_with(rest));
        let pairs = pairs.map(|pair| lines::around(self.text, &pair.span()));
        self.without(pairs.chain(self.under(key).flat_map(|section| section.lines(self.text))).collect())
    }

    fn remove_item(&self, key: &[String], index: usize) -> Option<String> {
        if let Some(list) = self.node(key) {
            return Some(splice::apply(self.text, &list.remove(self.text, index)?)?.0);
        }
        // Each header of the array opens an item, and the headers of that item's own tables follow it.
        let sections = Vec::from_iter(self.under(key));
        let item = sections.chunk_by(|_, next| next.key != key).nth(index)?;
        self.without(item.iter().flat_map(|section| section.lines(self.text)).collect())
    }
}
