//! Tells from the words of a task's result how its tool ended.

use std::sync::LazyLock;

use regex::Regex;

use super::super::wire::Status;
use crate::base::text::pattern;
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Outcome, ToolKind};
use crate::ingest::transcripts::outcome::tagged;

static EXIT_CODE: LazyLock<Regex> = pattern!(r"(?i)(?:exit code:?|exited with code) (-?[0-9]+)");
/// The line after which a command's own output begins.
static OUTPUT: LazyLock<Regex> =
    pattern!(r"(?m)^(?:Output|Preview|Output so far|Here's the output so far|Output captured before cancellation):\n?");
/// What the client says after that output.
static AFTER_OUTPUT: LazyLock<Regex> = pattern!(r"\n+(?:Full output saved to: |You will be updated on the terminal)");
/// Roo names the file before it says what became of reading it, in plain words or in tags.
static READ_STATUS: LazyLock<Regex> = pattern!(
    r"\A(?:File: .*\n(?:Status: (Denied by user)|Error: (.*))|(?:<files>\s*)?<file><path>.*</path>(?:<status>(Denied by user)|<error>([^<\n]*)))"
);
/// A rule of the user's, or the mode, has forbidden the call.
static FORBIDDEN: LazyLock<Regex> = pattern!(
    r"(?i)blocked by (?:the )?(?:\.(?:cline|roo|kilocode)ignore|CLINE_COMMAND_PERMISSIONS)|is not (?:allowed|available) in .* mode|can only edit files matching pattern"
);

/// How a result of any tool may open.
const OPENINGS: &[(&str, Outcome)] = &[
    ("The user denied this operation", Outcome::Refused),
    ("Changes were rejected by the user", Outcome::Refused),
    ("Delete operation was rejected by the user", Outcome::Refused),
    ("Skipping tool", Outcome::Killed),
    ("Skipping MCP tool", Outcome::Killed),
    ("Task was interrupted before this tool call", Outcome::Killed),
    ("Tool execution was interrupted", Outcome::Killed),
    ("Task error: It was stopped", Outcome::Killed),
    ("Task failure: It was stopped", Outcome::Killed),
];

/// What the client may say of a command that has no exit code.
const COMMAND_STATES: &[(&str, Outcome)] = &[
    ("Command is still running", Outcome::Running),
    ("Command timed out after", Outcome::Running),
    ("Command execution timed out after", Outcome::Running),
    ("Command was cancelled", Outcome::Killed),
    ("terminated by signal", Outcome::Failed),
    ("The command was terminated after", Outcome::Failed),
    ("Command failed", Outcome::Failed),
    ("Command executed", Outcome::Unknown),
];

const FAILED: &str = "The tool execution failed";

/// Stands for the error of an edit that found no match, because that error quotes the file.
pub(super) const MISMATCH: &str = "the edit does not match the file";

#[derive(Clone, Debug)]
pub(super) struct Verdict {
    pub(super) outcome: Outcome,
    /// The output, or the error.
    pub(super) text: String,
    pub(super) bytes: usize,
    pub(super) exit_code: Option<i64>,
}

impl Verdict {
    pub(super) fn new(outcome: Outcome, text: &str) -> Self {
        Self { outcome, text: text.to_owned(), bytes: text.len(), exit_code: None }
    }

    pub(super) fn of(result: &str, kind: ToolKind) -> Self {
        let with = |outcome, text: &str| Self { bytes: result.len(), ..Self::new(outcome, text) };
        let failed = |error: &str| {
            let is_forbidden = FORBIDDEN.is_match(error.lines().next().unwrap_or_default());
            with(if is_forbidden { Outcome::Blocked } else { Outcome::Failed }, error)
        };
        if let Some((_, outcome)) = OPENINGS.iter().find(|(opening, _)| result.starts_with(opening)) {
            return with(*outcome, "");
        }
        if result.starts_with(FAILED) {
            return failed(tagged(result, "error").unwrap_or_default());
        }
        let first_line = result.lines().next().unwrap_or_default();
        let said: Status = Raw::of(first_line).parse().unwrap_or_default();
        if said.status.is("denied") {
            return with(Outcome::Refused, "");
        } else if said.status.is("error") && (said.message.is(FAILED) || said.kind.exists()) {
            return failed(&said.error.or(said.message).text().unwrap_or_default());
        }
        match kind {
            ToolKind::Shell => Self::of_command(result),
            ToolKind::Mcp if let Some(error) = result.strip_prefix("Error:\n") => Self::new(Outcome::Failed, error),
            ToolKind::Read if let Some(found) = READ_STATUS.captures(result) => match found.get(2).or(found.get(4)) {
                Some(error) => failed(error.as_str()),
                None => with(Outcome::Refused, ""),
            },
            ToolKind::Edit if result.lines().take(3).any(|line| line == "<error_details>") => {
                with(Outcome::Failed, if first_line.starts_with("File ") { first_line } else { MISMATCH })
            }
            _ if first_line.starts_with("Access to ") && FORBIDDEN.is_match(first_line) => failed(first_line),
            _ => with(Outcome::Ok, result),
        }
    }

    /// The client says how a command ended before it gives the output.
    fn of_command(result: &str) -> Self {
        let (said, output) =
            OUTPUT.find(result).map_or((result, ""), |at| (&result[..at.start()], &result[at.end()..]));
        let said: Vec<&str> = said.lines().take(3).collect();
        let exit_code = said.iter().find_map(|line| EXIT_CODE.captures(line)?[1].parse().ok());
        let state = COMMAND_STATES.iter().find(|(words, _)| said.first().is_some_and(|line| line.contains(words)));
        let output = AFTER_OUTPUT.split(output).next().unwrap_or_default();
        match (exit_code, state) {
            (Some(_), _) => Self { exit_code, ..Self::new(Outcome::Ok, output) },
            (None, Some((_, outcome))) => Self::new(*outcome, output),
            (None, None) => Self::new(Outcome::Ok, result),
        }
    }
}
