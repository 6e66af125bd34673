//! How a source's client is configured: which levers it has, in which file and key, and since which version.

mod setup;
mod wiring;

use std::ops::RangeInclusive;
use std::path::PathBuf;

pub(crate) use self::setup::{AgentFile, Layer, Owner, Setup, Site};
pub(crate) use self::wiring::{Caller, Wiring};
use crate::base::edits::Edit;
use crate::profile::lever::Lever;

/// What a source says of its client's settings.
#[derive(Debug)]
pub(crate) struct Controls {
    /// The files that hold its settings. Each overrides those before it.
    pub(crate) files: fn(&Site) -> Vec<(Owner, PathBuf)>,
    /// The levers that those files have pulled.
    pub(crate) in_force: fn(&Setup) -> Vec<InForce>,
    /// How to pull a lever, or a sentence that says why it cannot be.
    pub(crate) remedy: fn(&Lever, &Setup) -> Result<Remedy, String>,
    /// The first version in which a lever's setting is known to work, unless all have it.
    pub(crate) known_since: fn(&Lever) -> Option<&'static str>,
    /// The permission rule that admits every command which begins with these words.
    pub(crate) command_rule: fn(&str) -> String,
    /// The sizes at which it can be told to compact.
    pub(crate) compacts_at: RangeInclusive<i64>,
    /// The size at which it compacts by itself, with its models of the smallest window.
    pub(crate) compacts_anyway_at: i64,
    /// How large its summaries were on the public teams, and how long they took.
    pub(crate) summary_tokens: i64,
    pub(crate) compaction_s: f64,
    /// The longest that one call can wait for something running.
    pub(crate) longest_wait_s: f64,
    /// How the names of its maker's models begin, if it runs no others.
    pub(crate) own_models: Option<&'static str>,
    /// How it is made to run retrolog, if `setup` can do that.
    pub(crate) wiring: Option<&'static Wiring>,
}

impl Controls {
    /// For a client of whose settings nothing is known.
    pub(crate) const NONE: Self = Self {
        files: |_| Vec::new(),
        in_force: |_| Vec::new(),
        remedy: |_, _| Ok(Remedy::default()),
        known_since: |_| None,
        command_rule: str::to_owned,
        compacts_at: 1..=i64::MAX,
        compacts_anyway_at: 160_000,
        summary_tokens: 11_000,
        compaction_s: 60.0,
        longest_wait_s: 300.0,
        own_models: None,
        wiring: None,
    };
}

/// A lever that a file has pulled.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InForce {
    pub(crate) lever: Lever,
    pub(crate) file: PathBuf,
}

/// How to pull a lever. Without edits, a person has to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remedy {
    pub(crate) edits: Vec<Edit>,
    /// Whole sentences: what else to do or to know.
    pub(crate) note: Option<String>,
}

impl Remedy {
    pub(crate) fn of(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { edits: edits.into_iter().collect(), note: None }
    }

    pub(crate) fn by_hand(note: String) -> Self {
        Self { edits: Vec::new(), note: Some(note) }
    }

    pub(crate) fn noting(self, note: Option<&str>) -> Self {
        let notes = [self.note.as_deref(), note].into_iter().flatten().map(String::from);
        Self { note: notes.reduce(|first, second| format!("{first} {second}")), ..self }
    }
}

/// What a permission rule admits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Permit<'a> {
    /// The commands that begin with these words.
    Command(&'a str),
    Tool(&'a str),
}

impl<'a> Permit<'a> {
    /// Reads `Bash(cargo test *)`, `Bash(cargo test:*)`, `cargo test`, `WebFetch` or `mcp__SERVER`.
    pub(crate) fn of(rule: &'a str) -> Self {
        match rule.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')')) {
            Some(words) => Self::Command(words.trim_end_matches('*').trim_end_matches([':', ' '])),
            None if rule == "Bash" => Self::Command(""),
            None if rule.starts_with(char::is_uppercase) || rule.starts_with("mcp__") => Self::Tool(rule),
            None => Self::Command(rule),
        }
    }

    /// Whether it admits one part of a command, as that was typed.
    pub(crate) fn admits_command(self, typed: &str) -> bool {
        let Self::Command(words) = self else { return false };
        words.is_empty() || typed.strip_prefix(words).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    }

    pub(crate) fn admits_tool(self, tool: &str) -> bool {
        let Self::Tool(name) = self else { return false };
        tool.strip_prefix(name.trim_end_matches("__*")).is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
    }
}
