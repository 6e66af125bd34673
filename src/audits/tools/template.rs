//! A config value with its variables left unexpanded, read by each client's own syntax.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::redact;
use crate::base::secrets::{MASK, is_secret_name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Syntax {
    /// No variables: Codex and the policy name theirs in fields of their own.
    Literal,
    /// `${NAME}` and `${NAME:-default}`.
    Claude,
    /// `${env:NAME}`, `${workspaceFolder}` and the like, in Cursor and VS Code.
    Editor,
    /// `$NAME` as well as Claude Code's forms.
    Gemini,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Part {
    Text(String),
    Variable {
        name: String,
        default: Option<String>,
    },
    ProjectFolder,
    ProjectName,
    Home,
    /// Something that only the editor can fill in, such as `input:token`.
    EditorOnly(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct Template(pub(super) Vec<Part>);

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]*)\}|\$([A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is valid"));

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Template {
    pub(super) fn parse(text: &str, syntax: Syntax) -> Self {
        let mut parts = Vec::new();
        let mut copied = 0;
        for found in REFERENCE.captures_iter(text) {
            let part = match (syntax, found.get(1), found.get(2)) {
                (Syntax::Claude | Syntax::Gemini, Some(inner), _) | (Syntax::Gemini, _, Some(inner)) => {
                    shell_part(inner.as_str())
                }
                (Syntax::Editor, Some(inner), _) => editor_part(inner.as_str()),
                _ => None,
            };
            if let (Some(part), Some(whole)) = (part, found.get(0)) {
                parts.extend([Part::Text(text[copied..whole.start()].to_owned()), part]);
                copied = whole.end();
            }
        }
        parts.push(Part::Text(text[copied..].to_owned()));
        parts.retain(|part| *part != Part::Text(String::new()));
        Self(parts)
    }

    /// A prefix such as `Bearer `, and then a variable's value.
    pub(super) fn variable(prefix: &str, name: &str) -> Self {
        Self(vec![Part::Text(prefix.to_owned()), Part::Variable { name: name.to_owned(), default: None }])
    }

    /// The text, if it has no variable of any kind.
    pub(super) fn literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The environment variables that it reads, each with whether it has a default.
    pub(super) fn variables(&self) -> impl Iterator<Item = (&str, bool)> {
        self.0.iter().filter_map(|part| match part {
            Part::Variable { name, default } => Some((name.as_str(), default.is_some())),
            _ => None,
        })
    }
}

fn shell_part(inner: &str) -> Option<Part> {
    let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
    match name {
        "CLAUDE_PROJECT_DIR" => Some(Part::ProjectFolder),
        // Claude Code asks for a plugin's options, and keeps the answers to itself.
        name if name.starts_with("user_config.") => Some(Part::EditorOnly(name.into())),
        name => {
            is_variable_name(name).then(|| Part::Variable { name: name.into(), default: default.map(String::from) })
        }
    }
}

fn editor_part(inner: &str) -> Option<Part> {
    match (inner, inner.split_once(':')) {
        ("workspaceFolder" | "workspaceRoot", _) => Some(Part::ProjectFolder),
        ("workspaceFolderBasename", _) => Some(Part::ProjectName),
        ("userHome", _) => Some(Part::Home),
        ("pathSeparator" | "/", _) => Some(Part::Text("/".into())),
        (_, Some(("env", name))) if !name.is_empty() => Some(Part::Variable { name: name.into(), default: None }),
        (_, Some(("input" | "config" | "command" | "workspaceFolder", _))) => Some(Part::EditorOnly(inner.into())),
        _ => None,
    }
}

/// One spelling for all clients. A default that stands in for a secret is masked.
impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => out.write_str(text),
            Part::Variable { name, default: None } | Part::EditorOnly(name) => write!(out, "${{{name}}}"),
            Part::Variable { name, default: Some(default) } => {
                let is_secret = is_secret_name(name) && redact::is_inert(default);
                write!(out, "${{{name}:-{}}}", if is_secret { MASK } else { default })
            }
            Part::ProjectFolder => out.write_str("${workspaceFolder}"),
            Part::ProjectName => out.write_str("${workspaceFolderBasename}"),
            Part::Home => out.write_str("${userHome}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_expands_only_its_own_syntax() {
        let text = "${A} ${B:-b} $C ${env:D} ${input:e} ${not a name}";
        let names = |syntax| Template::parse(text, syntax).variables().map(|(name, _)| name).collect::<String>();
        assert_eq!(names(Syntax::Literal), "");
        assert_eq!(names(Syntax::Claude), "AB");
        assert_eq!(names(Syntax::Gemini), "ABC");
        assert_eq!(names(Syntax::Editor), "D");
        assert!(Template::parse(text, Syntax::Editor).0.contains(&Part::EditorOnly("input:e".into())));
        assert_eq!(Template::parse(text, Syntax::Claude).to_string(), text);
        assert_eq!(Template::parse("${API_KEY:-hunter2}", Syntax::Claude).to_string(), "${API_KEY:-***}");
    }
}
