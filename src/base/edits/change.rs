//! What to change in which file, and how to say it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::syntax::Syntax;
use super::{json, markdown, toml};
use crate::base::text;

/// One change to one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    /// An absolute path. The file need not exist.
    pub(crate) file: PathBuf,
    pub(crate) change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// JSON or TOML by the file's extension; for `.md`, one key of the YAML front matter. Missing parents are made.
    Set { key: Vec<String>, value: Value },
    /// Adds an item to the list at this key unless it is there. In TOML an object goes into an array of tables.
    Append { key: Vec<String>, item: Value },
    /// Adds a line at the end of a text file unless it is there.
    AddLine(String),
}

impl Change {
    /// The change as the start of a sentence, in the file's own syntax.
    pub(crate) fn in_words(&self, file: &Path) -> String {
        let words = match (self, Syntax::of(file).unwrap_or(Syntax::Json)) {
            (Self::Set { key, value }, Syntax::Toml) => format!("Set `{}`", toml::pair(key, value)),
            (Self::Set { key, value }, Syntax::Markdown) => format!("Set `{}`", markdown::pair(&key.join("."), value)),
            (Self::Set { key, value }, Syntax::Json) => match key.split_last() {
                Some((name, [])) => format!("Set `{}`", json::pair(name, value)),
                Some((name, parents)) => format!("Set `{}` in `{}`", json::pair(name, value), parents.join(".")),
                None => format!("Set `{}`", json::inline(value)),
            },
            (Self::Append { key, item: Value::String(item) }, _) => format!("Add `{item}` to `{}`", key.join(".")),
            (Self::Append { key, item }, Syntax::Toml) => {
                format!("Add `{}` to `{}`", toml::inline(item), key.join("."))
            }
            (Self::Append { key, item }, _) => format!("Add `{}` to `{}`", json::inline(item), key.join(".")),
            (Self::AddLine(line), _) => format!("Add the line \"{line}\""),
        };
        text::printable(&words).into_owned()
    }
}
