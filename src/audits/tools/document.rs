//! Reads JSON, TOML and YAML into one kind of tree, in which every value knows its line.
//!
//! No error from here quotes the file, since any line of it may hold a secret.

use std::fmt;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use toml::de::{DeTable, DeValue};

use crate::base::frontmatter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    /// With comments and trailing commas, as editors allow.
    Json,
    /// Without them, as Claude Code reads its servers.
    StrictJson,
    Toml,
    Yaml,
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Json | Self::StrictJson => "JSON",
            Self::Toml => "TOML",
            Self::Yaml => "YAML",
        })
    }
}

/// A value, and the line of its key or else its own.
#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) line: u64,
    pub(super) value: Value,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Text(String),
    /// A number or a boolean in JSON or TOML. Some clients take it for text, and some refuse it.
    Unquoted(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    /// The value of a key, unless it is null. Of repeated keys the last counts, as in JavaScript.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().rev().find(|(name, _)| name == key).map(|(_, node)| node).filter(|node| !node.is_null())
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub(super) fn entries(&self) -> Option<&[(String, Self)]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    pub(super) fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Value::Text(text) | Value::Unquoted(text) = &self.value { Some(text) } else { None }
    }

    /// The text of a value that was written as a string.
    pub(super) fn string(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// This table laid over another key by key, at every depth. What it inherits is placed on its own line.
    pub(super) fn over(&self, base: &Self) -> Self {
        let (Some(own), Some(inherited)) = (self.entries(), base.entries()) else { return self.clone() };
        let kept = inherited.iter().filter(|(key, _)| self.get(key).is_none());
        let kept = kept.map(|(key, node)| (key.clone(), Self { line: self.line, value: node.value.clone() }));
        let set = own
            .iter()
            .map(|(key, node)| (key.clone(), base.get(key).map_or_else(|| node.clone(), |base| node.over(base))));
        Self { line: self.line, value: Value::Map(kept.chain(set).collect()) }
    }

    /// The items of a list that holds only plain values.
    pub(super) fn texts(&self) -> Option<Vec<&str>> {
        self.items()?.iter().map(Self::text).collect()
    }

    pub(super) fn boolean(&self) -> Option<bool> {
        match self.text()?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct SyntaxError {
    pub(super) line: u64,
    pub(super) column: u64,
    pub(super) cause: String,
}

/// An empty file gives a null.
pub(super) fn parse(text: &str, format: Format) -> Result<Node, SyntaxError> {
    let lines = Lines(memchr::memchr_iter(b'\n', text.as_bytes()).collect());
    let value = match format {
        Format::Json | Format::StrictJson => parse_json(text, &lines, format == Format::Json)?,
        Format::Toml => parse_toml(text, &lines)?,
        Format::Yaml => parse_yaml(text)?,
    };
    Ok(Node { line: 1, value })
}

/// The offsets of a text's line breaks.
struct Lines(Vec<usize>);

impl Lines {
    fn at(&self, offset: usize) -> u64 {
        self.0.partition_point(|&end| end < offset) as u64 + 1
    }
}

fn parse_json(text: &str, lines: &Lines, is_lenient: bool) -> Result<Value, SyntaxError> {
    let options = ParseOptions {
        allow_comments: is_lenient,
        allow_trailing_commas: is_lenient,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        let (line, column) = (error.line_display() as u64, error.column_display() as u64);
        SyntaxError { line, column, cause: error.kind().to_string() }
    })?;
    Ok(parsed.value.map(|value| from_json(value, lines)).unwrap_or_default())
}

fn from_json(value: ast::Value, lines: &Lines) -> Value {
    let node = |start, value| Node { line: lines.at(start), value: from_json(value, lines) };
    match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::NumberLit(number) => Value::Unquoted(number.value.to_owned()),
        ast::Value::BooleanLit(flag) => Value::Unquoted(flag.value.to_string()),
        ast::Value::Array(list) => {
            Value::List(list.elements.into_iter().map(|item| node(item.start(), item)).collect())
        }
        ast::Value::Object(object) => Value::Map(
            (object.properties.into_iter())
                .map(|entry| (entry.name.into_string(), node(entry.range.start, entry.value)))
                .collect(),
        ),
    }
}

fn parse_toml(text: &str, lines: &Lines) -> Result<Value, SyntaxError> {
    let table = DeTable::parse(text).map_err(|error| {
        let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let column = text[..offset].chars().rev().take_while(|c| *c != '\n').count() as u64 + 1;
        SyntaxError { line: lines.at(offset), column, cause: error.message().to_owned() }
    })?;
    Ok(from_toml(&DeValue::Table(table.into_inner()), lines))
}

fn from_toml(value: &DeValue, lines: &Lines) -> Value {
    let node = |start, value| Node { line: lines.at(start), value: from_toml(value, lines) };
    match value {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(number) => Value::Unquoted(number.to_string()),
        DeValue::Float(number) => Value::Unquoted(number.to_string()),
        DeValue::Boolean(flag) => Value::Unquoted(flag.to_string()),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::Array(list) => Value::List(list.iter().map(|item| node(item.span().start, item.get_ref())).collect()),
        DeValue::Table(table) => Value::Map(
            table
                .iter()
                .map(|(key, value)| (key.get_ref().to_string(), node(key.span().start, value.get_ref())))
                .collect(),
        ),
    }
}

fn parse_yaml(text: &str) -> Result<Value, SyntaxError> {
    serde_saphyr::from_str::<Option<Value>>(text).map(Option::unwrap_or_default).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |place| (place.line(), place.column()));
        SyntaxError { line, column, cause: frontmatter::cause(&error) }
    })
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlValue)
    }
}

struct YamlValue;

macro_rules! visit_as_text {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok(Value::Text(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for YamlValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("text, a list or a mapping")
    }

    visit_as_text!(visit_str: &str, visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element::<Spanned<Value>>()? {
            items.push(Node { line: item.referenced.line(), value: item.value });
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Value>()? {
            entries.push((key.value, Node { line: key.referenced.line(), value }));
        }
        Ok(Value::Map(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_gives_the_same_tree_with_lines() {
        for (format, text) in [
            (Format::Json, "{ // servers\n\"a\": {\n\"b\": [1, \"x\"], \"on\": true,}}"),
            (Format::Toml, "# servers\n[a]\nb = [1, 'x']\non = true"),
            (Format::Yaml, "# servers\na:\n  b: [1, x]\n  \"on\": yes"),
        ] {
            let root = parse(text, format).unwrap();
            let (a, b) = (root.get("a").unwrap(), root.get("a").unwrap().get("b").unwrap());
            assert_eq!((a.line, b.line, b.texts().unwrap()), (2, 3, vec!["1", "x"]), "{format}");
            assert_eq!(a.get("on").unwrap().boolean(), Some(true));
            assert!(parse("", format).unwrap().get("a").is_none());
        }
    }

    #[test]
    fn an_error_has_a_position_and_quotes_nothing() {
        for (format, text) in [
            (Format::Json, "{\n\"a\": \"hunter2\" \"b\": 1}"),
            (Format::Toml, "[a]\nb = hunter2"),
            (Format::Yaml, "a: 1\nb: hunter2: x"),
        ] {
            let error = parse(text, format).unwrap_err();
            assert!(error.line == 2 && error.column > 1 && !error.cause.contains("hunter2"), "{error:?}");
        }
    }

    #[test]
    fn endless_nesting_is_refused() {
        for format in [Format::Json, Format::Toml, Format::Yaml] {
            let prefix = if format == Format::Toml { "a = " } else { "" };
            assert!(parse(&format!("{prefix}{}{}", "[".repeat(50_000), "]".repeat(50_000)), format).is_err());
        }
    }
}
