//! Remembers the programs and scripts that a script puts into variables, so that `"$tool" watch` has a name.

use super::invocation::{file_name, is_keyword};
use super::{paths, prose, tools};

const MAX_VARIABLES: usize = 64;
/// These assign the words that follow them.
const DECLARERS: &[&str] = &["export", "local", "readonly", "declare", "typeset"];

/// The variables that hold a path or a command of a common program. Any other value could be a secret.
#[derive(Default)]
pub(super) struct Variables(Vec<(String, String)>);

impl Variables {
    /// Takes note of a word that follows the words `before` in a command.
    pub(super) fn note(&mut self, word: &str, before: &[String]) {
        let declares = |word: &String| is_keyword(word) || DECLARERS.contains(&word.as_str()) || word.contains('=');
        let (name, value) = match (assignment(word), reference(word)) {
            (Some(assigned), _) if before.iter().all(declares) => assigned,
            (_, Some((name, Some(default)))) if self.value(name).is_none() => (name, default),
            _ => return,
        };
        self.0.retain(|(known, _)| known != name);
        if self.0.len() < MAX_VARIABLES && is_runnable(value) {
            self.0.push((name.to_owned(), value.to_owned()));
        }
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// Puts its value in the place of each word that is only a variable.
    pub(super) fn expand(&self, words: &mut Vec<String>) {
        for at in (0..words.len()).rev() {
            if let Some(value) = reference(&words[at]).and_then(|(name, _)| self.value(name)) {
                words.splice(at..=at, value.split_whitespace().map(str::to_owned));
            }
        }
    }
}

fn is_runnable(value: &str) -> bool {
    let first = value.split(' ').next().unwrap_or_default();
    let is_path = first == value && paths::is_bare(&value.replace(['$', '{', '}'], ""));
    value.len() <= 256 && (is_path || tools::is_known(file_name(first)) && !prose::has_grammar(value))
}

fn is_variable(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_alphabetic()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name and the value in `name=value`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_variable(name))
}

/// The name in `$name`, `${name}` or `${name[@]}`, and also the default in `${name:-default}`.
pub(super) fn reference(word: &str) -> Option<(&str, Option<&str>)> {
    let name = word.strip_prefix('$')?;
    let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
    let (name, default) = name.split_once(":-").map_or((name, None), |(name, default)| (name, Some(default)));
    let name = name.trim_end_matches("[@]");
    is_variable(name).then_some((name, default))
}

/// Whether a word holds the value of this variable.
pub(super) fn mentions(word: &str, name: &str) -> bool {
    word.split('$').skip(1).any(|rest| {
        let after = rest.trim_start_matches('{').strip_prefix(name);
        after.is_some_and(|after| !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_'))
    })
}
