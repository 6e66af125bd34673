//! Finds the calls inside the tool `execute`, which runs a script. The client lists them, and says which of them failed.

use chrono::TimeDelta;

use super::results::{DENIED, Ending};
use super::tools::{Attempt, TOOLS};
use super::wire::InnerCall;
use crate::ingest::transcripts::facts::{Outcome, ToolKind};
use crate::ingest::transcripts::mcp_name;

pub(super) const SCRIPT: &str = "execute";

/// The groups of tools that the client has of its own. Any other group is taken for an MCP server.
const OWN_GROUPS: &[&str] = &["opencode", "browser"];

/// What a script has printed follows its result after this line.
const PRINTED: &str = "\n\nLogs:\n";

/// A person who refuses a call can say why, and the script then fails with those words. Typing them takes this long.
const LEAST_TYPING_TIME: TimeDelta = TimeDelta::seconds(3);

/// The server and the tool in a name such as `ledger.post`.
pub(super) fn on_server(path: &str) -> Option<(&str, &str)> {
    path.split_once('.').filter(|(group, _)| !OWN_GROUPS.contains(group))
}

fn named(path: &str) -> (String, ToolKind) {
    match (on_server(path), path) {
        (Some((server, tool)), _) => (mcp_name(server, tool), ToolKind::Mcp),
        (None, "fetch") => (path.to_owned(), ToolKind::Web),
        (None, "search") => (path.to_owned(), ToolKind::Search),
        (None, _) => (path.to_owned(), TOOLS.kind_of(path)),
    }
}

/// The calls of a script, which share the bytes that it returned. The script has a row of its own only if it made no
/// call, or failed though none of them did.
pub(super) fn calls_of<'a>(mut script: Attempt<'a>, calls: &[InnerCall<'a>], took: TimeDelta) -> Vec<Attempt<'a>> {
    if let Some(ending) = &mut script.ending
        && let Some(at) = ending.text.find(PRINTED)
    {
        ending.text.to_mut().truncate(at);
    }
    let error = script.ending.as_ref().filter(|ending| ending.outcome != Outcome::Ok);
    // A script may catch an error and go on, so its own is that of the last call that did not succeed.
    let culprit = error.and_then(|_| calls.iter().rposition(|call| !call.status.is("completed")));
    let attempt = |(at, call): (usize, &InnerCall<'a>)| {
        let path = call.tool.text().unwrap_or_default();
        let silent = |outcome| Ending { outcome, text: "".into(), bytes: 0, exit_code: None };
        let ending = match (error, call.status.text().as_deref()) {
            (Some(error), _) if culprit == Some(at) => {
                let is_denied = error.text.strip_prefix(DENIED) == Some(&path.replace('.', "_"));
                let may_be_typed =
                    took >= LEAST_TYPING_TIME && !TOOLS.stops.iter().any(|(words, _)| error.text.contains(words));
                Some(match (is_denied, may_be_typed) {
                    (true, _) => silent(Outcome::Blocked),
                    (false, true) => silent(error.outcome),
                    (false, false) => error.clone(),
                })
            }
            _ if script.ending.is_none() => None,
            (_, Some("completed")) => Some(silent(Outcome::Ok)),
            (_, Some("error")) => Some(silent(Outcome::Failed)),
            // The client stops what a script has not waited for.
            _ => Some(silent(Outcome::Killed)),
        };
        let (tool, kind) = named(&path);
        Attempt { tool, kind, input: call.input, ending }
    };
    let mut attempts: Vec<Attempt> = calls.iter().enumerate().map(attempt).collect();
    let bytes = script.ending.as_ref().map_or(0, |ending| ending.bytes);
    if attempts.is_empty() || error.is_some() && culprit.is_none() {
        attempts.push(script);
    }
    let count = attempts.len();
    for (at, ending) in attempts.iter_mut().filter_map(|attempt| attempt.ending.as_mut()).enumerate() {
        ending.bytes = bytes / count + usize::from(at < bytes % count);
    }
    attempts
}
