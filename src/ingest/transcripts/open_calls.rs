//! Remembers a tool call until its result comes, and makes that result's fact. Every source does it this way.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::facts::{NameKind, Outcome, ToolResult, ToolUse};
use super::outcome::Failure;
use super::{Place, Sink};
use crate::base::text::pattern;
use crate::ingest::shell::Exit;

static PULL_REQUEST: LazyLock<Regex> = pattern!(r"https://[^\s/]+/[^\s/]+/[^\s/]+/pull/([0-9]+)");

/// By the hash of their id.
pub(crate) type OpenCalls<Notes = ()> = BTreeMap<u64, OpenCall<Notes>>;

/// A tool use that later lines will tell more of. It holds no text, so it can be part of a parser's state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct OpenCall<Notes = ()> {
    pub(crate) key: u64,
    /// Its error text is a command's output, which is not kept.
    pub(crate) is_shell: bool,
    opens_pull_request: bool,
    #[serde(default)]
    pub(crate) exit: Exit,
    /// Lines added and removed, as far as an edit's input tells.
    pub(crate) lines: Option<(i64, i64)>,
    /// What only its own source has to know of it.
    #[serde(flatten)]
    pub(crate) notes: Notes,
}

impl<Notes> OpenCall<Notes> {
    pub(crate) fn new(key: u64, is_shell: bool, notes: Notes) -> Self {
        Self { key, is_shell, opens_pull_request: false, exit: Exit::default(), lines: None, notes }
    }

    /// The call of a tool use whose command, if it has one, has been read.
    pub(crate) fn of(tool_use: &ToolUse, is_shell: bool, notes: Notes) -> Self {
        let programs = tool_use.programs.as_deref().unwrap_or_default();
        let opens_pull_request = is_shell && programs.lines().any(|line| line.starts_with("gh pr create"));
        Self { opens_pull_request, ..Self::new(tool_use.key, is_shell, notes) }
    }

    /// The same call without what only its source knows.
    pub(crate) fn without_notes(&self) -> OpenCall {
        let Self { key, is_shell, opens_pull_request, exit, lines, .. } = *self;
        OpenCall { key, is_shell, opens_pull_request, exit, lines, notes: () }
    }

    /// Its result, as yet without a signature. Only an edit that succeeded has changed lines.
    pub(crate) fn result(&self, bytes: usize, failure: Option<Failure>, place: Place, sink: &Sink) -> ToolResult {
        let mut result = sink.tool_result(self.key, bytes, place);
        match failure {
            Some(Failure { exit_code: Some(code), .. }) if self.exit.is_answer(code) => result.exit_code = Some(code),
            Some(failure) => result.fail(failure),
            None if self.exit.is_of_a_start => {
                (result.outcome, result.left_at) = (Outcome::Running.name(), Some(place.ts))
            }
            None => (result.lines_added, result.lines_removed) = self.lines.unzip(),
        }
        // All the time before a refusal was spent waiting for the person.
        if result.outcome == Outcome::Refused.name() {
            (result.began_at, result.was_asked) = (Some(place.ts), Some(true));
        }
        result
    }

    /// Gives a session the number of the pull request that this call has opened, if it has.
    pub(crate) fn note_pull_request(&self, output: &str, session_id: &str, place: Place, sink: &mut Sink) {
        if let Some(found) = self.opens_pull_request.then(|| PULL_REQUEST.captures(output)).flatten() {
            sink.name(session_id, NameKind::PullRequest, &found[1], place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_a_released_store_holds_is_saved_with_only_its_exit_added() {
        let saved = r#"{"7":{"key":18446744073709551615,"is_shell":true,"opens_pull_request":false,"lines":[2,1]}}"#;
        let calls: OpenCalls = serde_json::from_str(saved).unwrap();
        assert_eq!((calls[&7].key, calls[&7].is_shell, calls[&7].lines), (u64::MAX, true, Some((2, 1))));
        let with_exit = format!(r#""exit":{},"lines""#, serde_json::to_string(&Exit::default()).unwrap());
        assert_eq!(serde_json::to_string(&calls).unwrap(), saved.replace(r#""lines""#, &with_exit));
    }
}
