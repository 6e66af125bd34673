//! Tells from an error's text how a tool use ended, and what of that text may be kept.

use super::facts::Outcome;
use crate::base::secrets;
use crate::ingest::signature;

const MAX_ERROR_CHARS: usize = 200;

/// Matched at the start only, because a tool's output may quote them.
const REFUSALS: &[&str] =
    &["The user doesn't want to", "User rejected", "exec command rejected by user", "patch rejected by user"];
const INTERRUPTIONS: &[&str] = &[
    "[Request interrupted by user",
    "Interrupted by user",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "aborted",
];

/// Matched in the first line, with the words that stand for them in the store.
const BLOCKS: &[(&str, &str)] = &[
    ("hook error", "blocked by a hook"),
    ("blocked by hook", "blocked by a hook"),
    ("Hook PreToolUse", "blocked by a hook"),
    ("Tool execution blocked: ", "blocked by a hook"),
    ("execution stopped by hook", "blocked by a hook"),
    ("Permission to use", "denied by a permission rule"),
    ("denied by your permission settings", "denied by a permission rule"),
    ("Permission for this action", "denied by a permission rule"),
    ("was blocked. For security", "outside the allowed folders"),
    ("requires approval", "needs approval"),
    ("require approval", "needs approval"),
    ("requires user confirmation", "needs approval"),
    ("but you haven't granted it", "needs approval"),
    ("needs approval", "needs approval"),
    ("can't be checked before it runs", "needs approval"),
    ("approval policy is", "needs approval"),
];

/// How a tool use that reported an error ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub(crate) outcome: Outcome,
    pub(crate) error: Option<String>,
    pub(crate) exit_code: Option<i64>,
}

impl Failure {
    pub(crate) fn of(outcome: Outcome, error: Option<&str>) -> Self {
        Self { outcome, error: error.map(String::from), exit_code: None }
    }

    pub(crate) fn exited(code: i64) -> Self {
        Self { outcome: Outcome::Failed, error: Some(format!("exit code {code}")), exit_code: Some(code) }
    }

    /// Keeps at most the first line of the error.
    pub(crate) fn read(text: &str) -> Self {
        let text = text.trim_start().trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
        let first_line = text.lines().next().unwrap_or_default().trim_end_matches("</tool_use_error>");
        if let Some(code) = first_line.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok()) {
            Self::exited(code)
        } else if REFUSALS.iter().any(|start| text.starts_with(start)) {
            Self::of(Outcome::Refused, None)
        } else if INTERRUPTIONS.iter().any(|start| text.starts_with(start)) {
            Self::of(Outcome::Killed, None)
        } else if let Some((_, words)) = BLOCKS.iter().find(|(sign, _)| first_line.contains(sign)) {
            Self::of(Outcome::Blocked, Some(words))
        } else {
            let error = (!first_line.is_empty())
                .then(|| secrets::mask_and_cap(&signature::without_arguments(first_line), MAX_ERROR_CHARS));
            Self { outcome: Outcome::Failed, error, exit_code: None }
        }
    }

    /// Drops error text that is a shell command's own output.
    pub(crate) fn without_output(mut self) -> Self {
        if self.outcome == Outcome::Failed && self.exit_code.is_none() {
            self.error = None;
        }
        self
    }
}

/// The outcome that a notification's status stands for; `None` while the child still runs.
pub(crate) fn of_status(status: &str) -> Option<Outcome> {
    match status {
        "completed" => Some(Outcome::Ok),
        "failed" | "errored" | "error" => Some(Outcome::Failed),
        "killed" | "stopped" | "interrupted" => Some(Outcome::Killed),
        _ => None,
    }
}

/// The text between `<name>` and `</name>`.
pub(crate) fn tagged<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}
