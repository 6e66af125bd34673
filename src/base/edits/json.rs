//! Reads JSON with comments, and spells new values in the style of the file.

use std::ops::Range;

use anyhow::{Result, anyhow};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Value, json};

use super::brackets::{self, Member, Node};
use super::lines;
use super::splice::{self, Splice};
use super::syntax::Layout;
use crate::base::text;

/// JSON, with comments and trailing commas only.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const USUAL_INDENT: &str = "  ";

fn parse(text: &str) -> Result<Option<ast::Value<'_>>> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS);
    Ok(parsed.map_err(|error| anyhow!("line {} is not valid JSON: {}", error.line_display(), error.kind()))?.value)
}

pub(super) fn values(text: &str) -> Result<Option<Value>> {
    Ok(parse(text)?.map(Value::from))
}

/// A value on one line without spaces. A string spelled so is also valid in TOML and YAML.
pub(super) fn compact(value: &Value) -> String {
    text::printable_json(value.to_string())
}

/// A value on one line.
pub(super) fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            format!("{{ {} }}", Vec::from_iter(entries.iter().map(|(name, value)| pair(name, value))).join(", "))
        }
        _ => compact(value),
    }
}

pub(super) fn pair(name: &str, value: &Value) -> String {
    format!("{}: {}", compact(&name.into()), inline(value))
}

/// A value over several lines.
fn indented(value: &Value, unit: &str) -> String {
    let pretty = text::printable_json(format!("{value:#}"));
    let lines = pretty.lines().map(|line| {
        let rest = line.trim_start_matches(' ');
        unit.repeat((line.len() - rest.len()) / USUAL_INDENT.len()) + rest
    });
    Vec::from_iter(lines).join("\n")
}

fn nested(key: &[String], value: &Value) -> Value {
    key.iter().rev().fold(value.clone(), |value, name| json!({ name: value }))
}

fn node(text: &str, value: &ast::Value) -> Node {
    let members = match value {
        ast::Value::Array(list) => list.elements.iter().map(|item| (Vec::new(), node(text, item))).collect(),
        ast::Value::Object(object) => {
            let entries = object.properties.iter();
            entries.map(|entry| (vec![entry.name.as_str().to_owned()], node(text, &entry.value))).collect()
        }
        _ => Vec::new(),
    };
    Node::new(text, value.start()..value.end(), members)
}

pub(super) struct Document<'t> {
    text: &'t str,
    /// `None` in a file that is empty or has only comments.
    root: Option<Node>,
}

impl<'t> Document<'t> {
    pub(super) fn parse(text: &'t str) -> Result<Self> {
        Ok(Self { text, root: parse(text)?.map(|value| node(text, &value)) })
    }

    fn member(&self, key: &[String]) -> Option<&Member> {
        let (member, rest) = brackets::descend(&self.root.as_ref()?.members, key)?;
        rest.is_empty().then_some(member)
    }

    fn node(&self, key: &[String]) -> Option<&Node> {
        if key.is_empty() { self.root.as_ref() } else { self.member(key).map(|member| &member.value) }
    }

    fn indent_unit(&self) -> &str {
        self.root.as_ref().and_then(|root| root.member_indent(self.text)).unwrap_or(USUAL_INDENT)
    }

    fn is_minified(&self) -> bool {
        let first = self.root.as_ref().and_then(|root| root.members.first());
        first.is_some_and(|first| self.text[..first.value.span.start].ends_with(':'))
    }

    /// Adds a member to the list or object at a key, laid out like the members that it has.
    fn add(&self, key: &[String], name: Option<&str>, value: &Value) -> Option<Vec<Splice>> {
        let (node, unit) = (self.node(key)?, self.indent_unit());
        let label = |colon| name.map(|name| compact(&name.into()) + colon).unwrap_or_default();
        let opens_line = self.member(key).is_none_or(|member| lines::is_first(self.text, member.start));
        let indent = match node.members.is_empty() && opens_line {
            true => Some(format!("{}{unit}", lines::indent(self.text, node.span.start))),
            false => node.member_indent(self.text).map(String::from),
        };
        Some(match indent {
            Some(indent) => node.push_below(self.text, &indent, &(label(": ") + &indented(value, unit))),
            None if self.is_minified() => node.push_inline(",", &(label(":") + &compact(value))),
            None => node.push_inline(", ", &(label(": ") + &inline(value))),
        })
    }
}

impl Layout for Document<'_> {
    fn is_repeated(&self, key: &[String]) -> bool {
        (0..key.len()).any(|depth| {
            let members = self.node(&key[..depth]).into_iter().flat_map(|node| &node.members);
            members.filter(|member| member.key == key[depth..=depth]).count() > 1
        })
    }

    fn span(&self, key: &[String]) -> Option<Range<usize>> {
        Some(self.node(key)?.span.clone())
    }

    fn spell(&self, key: &[String], value: &Value) -> String {
        match self.span(key).filter(|span| self.text[span.clone()].contains('\n')) {
            Some(span) => {
                let (ending, indent) = (lines::ending(self.text, span.end), lines::indent(self.text, span.start));
                indented(value, self.indent_unit()).replace('\n', &format!("{ending}{indent}"))
            }
            None if self.is_minified() => compact(value),
            None => inline(value),
        }
    }

    fn insert(&self, key: &[String], value: &Value) -> Option<Vec<Splice>> {
        match (0..key.len()).rfind(|&depth| self.node(&key[..depth]).is_some()) {
            Some(depth) => self.add(&key[..depth], Some(&key[depth]), &nested(&key[depth + 1..], value)),
            None => Some(vec![lines::insert(self.text, self.text.len(), &indented(&nested(key, value), USUAL_INDENT))]),
        }
    }

    fn push(&self, key: &[String], item: &Value) -> Option<Vec<Splice>> {
        self.add(key, None, item).or_else(|| self.insert(key, &json!([item])))
    }

    fn remove(&self, key: &[String]) -> Option<String> {
        let (parent, name) = key.split_at(key.len().checked_sub(1)?);
        self.remove_item(parent, self.node(parent)?.members.iter().position(|member| member.key == name)?)
    }

    fn remove_item(&self, key: &[String], index: usize) -> Option<String> {
        Some(splice::apply(self.text, &self.node(key)?.remove(self.text, index)?)?.0)
    }
}
