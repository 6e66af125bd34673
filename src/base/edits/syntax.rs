//! The three syntaxes of settings files, and what each must be able to do.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use super::splice::Splice;
use super::{json, markdown, toml};
use crate::base::files;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Json,
    Toml,
    Markdown,
}

/// Where the values of a parsed text stand. Its caller has checked the key against those values.
///
/// `None` means that the text spells the value in a way that cannot be changed in place.
pub(super) trait Layout {
    /// Whether the key, or one of its parents, is written more than once.
    fn is_repeated(&self, _key: &[String]) -> bool {
        false
    }

    /// The bytes that spell a key's value.
    fn span(&self, key: &[String]) -> Option<Range<usize>>;

    /// How a new value is spelled in the place of a key's present one.
    fn spell(&self, key: &[String], value: &Value) -> String;

    /// Adds a key that is not there, with its missing parents.
    fn insert(&self, key: &[String], value: &Value) -> Option<Vec<Splice>>;

    /// Adds an item to a list, which is made if it is not there.
    fn push(&self, key: &[String], item: &Value) -> Option<Vec<Splice>>;

    /// The text without a key.
    fn remove(&self, key: &[String]) -> Option<String>;

    /// The text without one item of a list.
    fn remove_item(&self, key: &[String], index: usize) -> Option<String>;
}

impl Syntax {
    pub(super) fn of(file: &Path) -> Result<Self> {
        Ok(match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("json" | "jsonc") => Self::Json,
            Some("toml") => Self::Toml,
            Some("md") => Self::Markdown,
            _ => bail!("only .json, .toml and .md files have keys"),
        })
    }

    pub(super) fn values(self, text: &str) -> Result<Value> {
        let values = match self {
            Self::Json => json::values(text)?,
            Self::Toml => Some(toml::values(text)?),
            Self::Markdown => markdown::values(text)?,
        };
        match values.unwrap_or_else(|| Map::new().into()) {
            values @ Value::Object(_) => Ok(values),
            other => bail!("it holds {} where keys with values are expected", kind(&other)),
        }
    }

    pub(super) fn layout(self, text: &str) -> Result<Box<dyn Layout + '_>> {
        Ok(match self {
            Self::Json => Box::new(json::Document::parse(text)?),
            Self::Toml => Box::new(toml::Document::parse(text)?),
            Self::Markdown => Box::new(markdown::Document::parse(text)?),
        })
    }
}

/// A settings file's values: JSON with comments, TOML, or a Markdown file's front matter. An empty file has none.
pub(crate) fn values(file: &Path, bytes: &[u8]) -> Result<Value> {
    let values = Syntax::of(file).and_then(|syntax| syntax.values(&files::decode(bytes)));
    values.with_context(|| format!("cannot read {}", file.display()))
}

/// A value's type for an error, which must not show the value since it may be a secret.
pub(super) fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
