//! Finds the results of a task's tools. They are only in the text that the next request sent to the model.

use std::sync::LazyLock;

use regex::Regex;

use super::wire::{Item, Record};
use crate::base::text::pattern;
use crate::ingest::json::List;
use crate::ingest::transcripts::Returned;
use crate::ingest::transcripts::facts::Outcome;
use crate::ingest::transcripts::outcome::tagged;

static HEADING: LazyLock<Regex> = pattern!(r"(?m)^\[([a-z_]+)(?s: (?:for|to|in) .*?)?\] Result:");
static EXIT_CODE: LazyLock<Regex> = pattern!(r"(?i)(?:exit code:?|exited with code) (-?[0-9]+)");
static FOLDER: LazyLock<Regex> = pattern!(r"# Current (?:Working|Workspace) Directory \(((?:/|[A-Za-z]:).*?)\) Files");

/// The tools that talk to the person, and that a task shows as no tool call.
const CONVERSATIONAL: &[&str] =
    &["attempt_completion", "ask_followup_question", "plan_mode_respond", "act_mode_respond", "focus_chain"];

/// What was sent with one request.
#[derive(Debug, Default)]
pub(super) struct Sent {
    /// Each result's heading, which names its file or command, and its text.
    pub(super) results: Vec<(String, String)>,
    /// The size of the state of the editor, which goes with every request.
    pub(super) environment_bytes: usize,
    pub(super) folder: Option<String>,
    pub(super) model: Option<String>,
}

impl Sent {
    pub(super) fn in_text(text: &str) -> Self {
        let (text, environment) = text.split_at(text.rfind("<environment_details>").unwrap_or(text.len()));
        let headings: Vec<_> = HEADING.captures_iter(text).collect();
        let ends = headings.iter().skip(1).map(|next| next.get_match().start()).chain([text.len()]);
        let results = headings.iter().zip(ends).filter(|(heading, _)| !CONVERSATIONAL.contains(&&heading[1]));
        let results = results
            .map(|(heading, end)| (heading[0].to_owned(), text[heading.get_match().end()..end].trim().to_owned()));
        Self {
            results: results.collect(),
            environment_bytes: environment.len(),
            folder: FOLDER.captures(environment).map(|found| found[1].to_owned()),
            model: tagged(environment, "model").map(String::from),
        }
    }

    /// With native tool calls, a result is a block of its own, and need have no heading.
    pub(super) fn in_message(message: &Record) -> Self {
        let mut texts: Vec<String> = message.content.text().map(String::from).into_iter().collect();
        for block in message.content.items() {
            let items = || {
                block
                    .content
                    .parse::<List<Item>>()
                    .unwrap_or_default()
                    .iter()
                    .filter_map(|item| item.text.text())
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            let text = block.text.or(block.content).string().unwrap_or_else(items);
            let is_bare = block.kind.is("tool_result") && !text.starts_with('[');
            texts.push(if is_bare { format!("[tool] Result:\n{text}") } else { text });
        }
        Self::in_text(&texts.join("\n"))
    }
}

/// The client says how a command ended before it gives the output.
pub(super) fn exit_code(text: &str) -> Option<i64> {
    let mut opening = text.lines().take(3).take_while(|line| !line.starts_with("Output:"));
    opening.find_map(|line| EXIT_CODE.captures(line)?[1].parse().ok())
}

/// What the text of a result says of how the tool ended.
pub(super) fn returned(text: &str) -> Returned<'_> {
    let opening: String = text.chars().take(80).filter(|c| *c != ' ').collect();
    let has_status = |status: &str| opening.starts_with(&format!("{{\"status\":\"{status}\""));
    let (outcome, cause) = if text.starts_with("The user denied this operation") || has_status("denied") {
        (Outcome::Refused, "")
    } else if text.starts_with("The tool execution failed") || has_status("error") {
        (
            Outcome::Failed,
            tagged(text, "error")
                .or_else(|| text.split_once("\"error\":\"")?.1.split(['"', '\\']).next())
                .unwrap_or_default(),
        )
    } else if text.starts_with("Skipping tool") {
        (Outcome::Killed, "")
    } else {
        (Outcome::Ok, text.split_once("\nOutput:\n").map_or(text, |(_, output)| output))
    };
    Returned { outcome, text: cause, bytes: text.len(), exit_code: exit_code(text) }
}
