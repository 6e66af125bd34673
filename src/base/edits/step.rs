//! Makes one change to one text, and takes it back from a text that others may have changed since.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::change::{Change, Edit};
use super::lines;
use super::splice::{self, Splice};
use super::syntax::{Syntax, kind};

/// An edit that changed a text. Of that text it holds only a hash and what was replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) edit: Edit,
    /// The hash of the text just after the edit. While it matches, `inverse` restores every byte.
    hash: String,
    inverse: Vec<Splice>,
    /// How many parts of the key were there before.
    depth: usize,
}

fn hash(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

impl Step {
    /// The new text and the step to it; `None` if the text has the change already.
    pub(super) fn make(edit: &Edit, text: &str) -> Result<Option<(String, Self)>> {
        let (splices, depth) = match &edit.change {
            Change::Set { key, value } => set(Syntax::of(&edit.file)?, text, key, value)?,
            Change::Append { key, item } => append(Syntax::of(&edit.file)?, text, key, item)?,
            Change::AddLine(line) => (add_line(&edit.file, text, line)?, 0),
        };
        let (edited, inverse) = splice::apply(text, &splices).context("the edit does not fit the text")?;
        let step = Self { edit: edit.clone(), hash: hash(&edited), inverse, depth };
        Ok((edited != text).then_some((edited, step)))
    }

    /// The text without this step; `None` if someone has changed the very value that it set.
    pub(super) fn undo(&self, text: &str) -> Result<Option<String>> {
        if hash(text) == self.hash {
            return Ok(Some(splice::apply(text, &self.inverse).context("the record of the edit is damaged")?.0));
        }
        match &self.edit.change {
            Change::Set { key, value } => self.unset(text, key, value),
            Change::Append { key, item } => self.remove_item(text, key, item).map(Some),
            Change::AddLine(line) => {
                let found = lines::of(text).filter(|(_, other)| other.trim() == line.trim()).last();
                Ok(Some(lines::remove(text, found.map(|(range, _)| range).as_slice())))
            }
        }
    }

    fn unset(&self, text: &str, key: &[String], value: &Value) -> Result<Option<String>> {
        let syntax = Syntax::of(&self.edit.file)?;
        let (values, layout) = (read(syntax, text, key)?, syntax.layout(text)?);
        let is_ours = get(&values, key) == Some(value);
        if self.depth < key.len() {
            return match is_ours {
                true => self
                    .without_new_parents(syntax, checked(syntax, &values, key, layout.remove(key))?.0, key)
                    .map(Some),
                false => Ok(get(&values, key).is_none().then(|| text.to_owned())),
            };
        }
        let (Some(range), [previous]) = (layout.span(key), &self.inverse[..]) else { return Ok(None) };
        if !is_ours {
            return Ok((text[range] == previous.text).then(|| text.to_owned()));
        }
        let restored = spliced(text, &[Splice { range, text: previous.text.clone() }]);
        Ok(Some(checked(syntax, &values, key, restored)?.0))
    }

    fn remove_item(&self, text: &str, key: &[String], item: &Value) -> Result<String> {
        let syntax = Syntax::of(&self.edit.file)?;
        let values = read(syntax, text, key)?;
        let items = get(&values, key).and_then(Value::as_array);
        let Some(index) = items.and_then(|items| items.iter().rposition(|other| other == item)) else {
            return Ok(text.to_owned());
        };
        let (text, _) = checked(syntax, &values, key, syntax.layout(text)?.remove_item(key, index))?;
        self.without_new_parents(syntax, text, key)
    }

    /// Removes the lists and objects that this step made, unless someone has put something into them.
    fn without_new_parents(&self, syntax: Syntax, mut text: String, key: &[String]) -> Result<String> {
        for key in (self.depth..key.len()).rev().map(|last| &key[..=last]) {
            let (values, layout) = (syntax.values(&text)?, syntax.layout(&text)?);
            let is_empty = match get(&values, key) {
                Some(Value::Array(items)) => items.is_empty(),
                Some(Value::Object(entries)) => entries.is_empty(),
                _ => false,
            };
            let has_comment = layout.span(key).is_some_and(|span| text[span].contains(['/', '#']));
            let removed = (is_empty && !has_comment).then(|| layout.remove(key));
            drop(layout);
            if let Some(removed) = removed {
                text = checked(syntax, &values, key, removed)?.0;
            }
        }
        Ok(text)
    }
}

fn set(syntax: Syntax, text: &str, key: &[String], value: &Value) -> Result<(Vec<Splice>, usize)> {
    let (values, layout) = (read(syntax, text, key)?, syntax.layout(text)?);
    let depth = existing_depth(&values, key)?;
    let holds_others = |value: &Value| value.is_array() || value.is_object();
    let splices = match get(&values, key) {
        Some(old) if old == value => Some(Vec::new()),
        Some(old) if !old.is_null() && kind(old) != kind(value) && (holds_others(old) || holds_others(value)) => {
            bail!(wrong_type(key, old, kind(value)))
        }
        Some(_) => layout.span(key).map(|range| vec![Splice { range, text: layout.spell(key, value) }]),
        None => layout.insert(key, value),
    };
    Ok((giving(syntax, text, key, splices, value)?, depth))
}

fn append(syntax: Syntax, text: &str, key: &[String], item: &Value) -> Result<(Vec<Splice>, usize)> {
    let values = read(syntax, text, key)?;
    let depth = existing_depth(&values, key)?;
    let mut items = match get(&values, key) {
        Some(Value::Array(items)) if items.contains(item) => return Ok((Vec::new(), depth)),
        Some(Value::Array(items)) => items.clone(),
        Some(other) => bail!(wrong_type(key, other, "a list")),
        None => Vec::new(),
    };
    items.push(item.clone());
    Ok((giving(syntax, text, key, syntax.layout(text)?.push(key, item), &items.into())?, depth))
}

fn add_line(file: &Path, text: &str, line: &str) -> Result<Vec<Splice>> {
    ensure!(!matches!(Syntax::of(file), Ok(Syntax::Json | Syntax::Toml)), "it holds keys, and no lines of text");
    ensure!(
        !line.contains(['\n', '\r', '\0']) && !line.trim().is_empty(),
        "what is to be added is not one line of text"
    );
    let is_there = text.lines().any(|other| other.trim() == line.trim());
    Ok(Vec::from_iter((!is_there).then(|| lines::insert(text, text.len(), line))))
}

/// The values of a text in which a key has one meaning.
fn read(syntax: Syntax, text: &str, key: &[String]) -> Result<Value> {
    ensure!(!key.is_empty(), "the edit names no key");
    let values = syntax.values(text)?;
    ensure!(!syntax.layout(text)?.is_repeated(key), "`{}` or a key above it is there twice; remove one", key.join("."));
    Ok(values)
}

fn get<'v>(values: &'v Value, key: &[String]) -> Option<&'v Value> {
    key.iter().try_fold(values, |value, name| value.get(name))
}

fn existing_depth(values: &Value, key: &[String]) -> Result<usize> {
    let depth = (1..=key.len()).take_while(|&depth| get(values, &key[..depth]).is_some()).count();
    match get(values, &key[..depth]) {
        Some(parent) if depth < key.len() && !parent.is_object() => {
            bail!(wrong_type(&key[..depth], parent, "an object"))
        }
        _ => Ok(depth),
    }
}

fn wrong_type(key: &[String], found: &Value, expected: &str) -> String {
    format!("`{}` is {} where {expected} is expected", key.join("."), kind(found))
}

fn by_hand(key: &[String]) -> anyhow::Error {
    anyhow!("retrolog cannot change `{}` as this file spells it; change it by hand", key.join("."))
}

fn spliced(text: &str, splices: &[Splice]) -> Option<String> {
    Some(splice::apply(text, splices)?.0)
}

/// Passes splices that give a key the expected value and change no other.
fn giving(
    syntax: Syntax,
    text: &str,
    key: &[String],
    splices: Option<Vec<Splice>>,
    expected: &Value,
) -> Result<Vec<Splice>> {
    let splices = splices.ok_or_else(|| by_hand(key))?;
    let (_, values) = checked(syntax, &syntax.values(text)?, key, spliced(text, &splices))?;
    if get(&values, key) == Some(expected) { Ok(splices) } else { Err(by_hand(key)) }
}

/// Passes an edited text that parses and differs in no other key, with its values.
///
/// A YAML alias, for one, would carry a change to a second key.
fn checked(syntax: Syntax, before: &Value, key: &[String], edited: Option<String>) -> Result<(String, Value)> {
    let parsed = edited.and_then(|text| syntax.values(&text).ok().map(|values| (text, values)));
    parsed.filter(|(_, after)| others(before, key) == others(after, key)).ok_or_else(|| by_hand(key))
}

/// The values without a key and without the parents that hold nothing else; `None` if none are left.
fn others(values: &Value, key: &[String]) -> Option<Value> {
    let (name, rest) = key.split_first()?;
    let Value::Object(mut entries) = values.clone() else { return Some(values.clone()) };
    let inner = entries.remove(name).and_then(|inner| others(&inner, rest));
    entries.extend(inner.map(|inner| (name.clone(), inner)));
    (!entries.is_empty()).then(|| entries.into())
}
