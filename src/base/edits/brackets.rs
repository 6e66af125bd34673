//! Adds and removes members between brackets, which JSON and TOML's inline values lay out alike.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::lines;
use super::splice::Splice;
use crate::base::text::pattern;

/// Blanks and comments. The text has been parsed, so it holds only the comments of its own syntax.
static FILLER: LazyLock<Regex> = pattern!(r"^(?:\s|(?://|#)[^\r\n]*|(?s:/\*.*?\*/))*");
static REST_OF_LINE: LazyLock<Regex> =
    pattern!(r"^((?:[ \t]|/\*(?:[^*\n]|\*+[^*/\n])*\*+/)*(?:(?://|#)[^\r\n]*)?)\r?\n");

/// Where a value stands, and its members if it is a list or an object.
pub(super) struct Node {
    pub(super) span: Range<usize>,
    pub(super) members: Vec<Member>,
}

/// An item of a list, or a key with its value.
pub(super) struct Member {
    /// An item has no key, and a dotted key has several parts.
    pub(super) key: Vec<String>,
    pub(super) start: usize,
    pub(super) value: Node,
    pub(super) comma: Option<usize>,
}

impl Member {
    pub(super) fn span(&self) -> Range<usize> {
        self.start..self.value.span.end
    }
}

/// Follows a key as far as members lead. Gives the last member reached, and the parts of the key that are left.
pub(super) fn descend<'a, 'k>(members: &'a [Member], key: &'k [String]) -> Option<(&'a Member, &'k [String])> {
    let member = members.iter().find(|member| !member.key.is_empty() && key.starts_with(&member.key))?;
    let rest = &key[member.key.len()..];
    descend(&member.value.members, rest).or(Some((member, rest)))
}

fn after_filler(text: &str, at: usize) -> usize {
    at + FILLER.find(&text[at..]).map_or(0, |filler| filler.end())
}

impl Node {
    /// Takes the members in any order.
    pub(super) fn new(text: &str, span: Range<usize>, mut values: Vec<(Vec<String>, Node)>) -> Self {
        values.sort_by_key(|(_, value)| value.span.start);
        let mut from = span.start + 1;
        let members = values.into_iter().map(|(key, value)| {
            let (start, next) = (after_filler(text, from), after_filler(text, value.span.end));
            from = next + 1;
            Member { key, start, value, comma: text[next..].starts_with(',').then_some(next) }
        });
        Self { members: members.collect(), span }
    }

    fn inside(&self) -> Range<usize> {
        self.span.start + 1..self.span.end - 1
    }

    /// The indentation of the last member, if it has a line of its own.
    pub(super) fn member_indent<'t>(&self, text: &'t str) -> Option<&'t str> {
        let start = self.members.last()?.start;
        lines::is_first(text, start).then(|| lines::indent(text, start))
    }

    /// Adds a member on the line of the last one.
    pub(super) fn push_inline(&self, separator: &str, member: &str) -> Vec<Splice> {
        vec![match self.members.last() {
            Some(last) => Splice::insert(last.value.span.end, format!("{separator}{member}")),
            None => Splice::insert(self.inside().start, member),
        }]
    }

    /// Adds a member on lines of its own, which `\n` separates.
    pub(super) fn push_below(&self, text: &str, indent: &str, member: &str) -> Vec<Splice> {
        let ending = lines::ending(text, self.span.end);
        let member = format!("\n{member}").replace('\n', &format!("{ending}{indent}"));
        let Some(last) = self.members.last() else {
            let inside = self.inside();
            let start = inside.start + text[inside.clone()].trim_end().len();
            let outer = lines::indent(text, self.span.start);
            return vec![Splice { range: start..inside.end, text: format!("{member}{ending}{outer}") }];
        };
        let end = last.comma.map_or(last.value.span.end, |comma| comma + 1);
        // A comment beside the last member is about that member, and stays with it.
        let at = end + REST_OF_LINE.captures(&text[end..]).map_or(0, |rest| rest[1].len());
        match last.comma {
            Some(_) => vec![Splice::insert(at, member + ",")],
            None => vec![Splice::insert(end, ","), Splice::insert(at, member)],
        }
    }

    /// Removes a member and one comma, and no comment.
    pub(super) fn remove(&self, text: &str, index: usize) -> Option<Vec<Splice>> {
        let (member, is_last) = (self.members.get(index)?, index + 1 == self.members.len());
        let Range { mut start, mut end } = member.span();
        let mut comma = member.comma.or_else(|| self.members[..index].last()?.comma);
        if comma.is_some_and(|comma| comma >= end && text[end..comma].trim().is_empty()) {
            end = comma.take()? + 1;
        }
        let inside = self.inside();
        if text[inside.start..start].trim().is_empty() && text[end..inside.end].trim().is_empty() {
            return Some(vec![Splice::delete(inside)]);
        }
        let (is_first, next_line) = (lines::is_first(text, start), lines::next(text, end));
        if is_first && text[end..next_line].trim().is_empty() {
            (start, end) = (lines::start(text, start), next_line);
        } else if is_last && !is_first {
            start = text[..start].trim_end_matches([' ', '\t']).len();
        } else {
            end = text.len() - text[end..].trim_start_matches([' ', '\t']).len();
        }
        let mut splices = Vec::from_iter(comma.map(|comma| comma..comma + 1).into_iter().chain(Some(start..end)));
        splices.sort_by_key(|range| range.start);
        Some(splices.into_iter().map(Splice::delete).collect())
    }
}
