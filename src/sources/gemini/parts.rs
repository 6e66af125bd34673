//! The parts of a message in Google's API, and the results of Gemini CLI's tools. Qwen Code has kept both.

use std::borrow::Cow;

use crate::ingest::json::{Object, wire};
use crate::ingest::transcripts::facts::Outcome;
use crate::ingest::transcripts::{IMAGE_BYTES, Returned};

/// A shell result ends with a few labelled lines, and the exit code is among them.
const MAX_TRAILING_LINES: usize = 6;
const TRAILING_LABELS: &[&str] = &["Error: ", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];

wire! {
    "camelCase";
    struct Part { text, inline_data, function_call: Object<FunctionCall<'a>>, function_response: Object<FunctionResponse<'a>> }
    struct FunctionCall { id, name, args }
    struct FunctionResponse { id, name, response: Object<Reply<'a>> }
    struct Reply { output, error }
}

impl Part<'_> {
    /// How much of the context it fills, apart from a tool's result.
    pub(crate) fn size(&self) -> usize {
        self.text.size() + self.function_call.args.size() + if self.inline_data.exists() { IMAGE_BYTES } else { 0 }
    }
}

/// The text of a tool's result, and its size.
pub(crate) fn reply<'a>(parts: &[Part<'a>]) -> (Cow<'a, str>, usize) {
    let replies =
        || parts.iter().map(|part| part.function_response.response.error.or(part.function_response.response.output));
    let bytes = replies().map(|reply| reply.size()).chain(parts.iter().map(Part::size)).sum();
    (replies().find_map(|reply| reply.text()).unwrap_or_default(), bytes)
}

/// A result with this status; `None` while the tool has not ended.
pub(crate) fn returned<'a>(status: &str, text: &'a str, bytes: usize) -> Option<Returned<'a>> {
    let outcome = match status {
        "success" => Outcome::Ok,
        "error" => Outcome::Failed,
        "cancelled" => Outcome::Killed,
        _ => return None,
    };
    let mut trailing = text.lines().rev().take(MAX_TRAILING_LINES);
    let exit_code = trailing.find_map(|line| line.strip_prefix("Exit Code: ")?.trim().parse().ok());
    let outcome = if text.starts_with("Command was cancelled by user") { Outcome::Killed } else { outcome };
    Some(Returned { outcome, text: without_labels(text), bytes, exit_code })
}

/// What a command itself printed. Any other text stays as it is.
fn without_labels(text: &str) -> &str {
    let mut text = text.trim_end();
    while let Some((before, last)) = text.rsplit_once('\n')
        && TRAILING_LABELS.iter().any(|label| last.starts_with(label))
        && (!last.starts_with("Error: ") || last == "Error: (none)")
    {
        text = before;
    }
    let after_command = || text.split_once("\nOutput: ").filter(|_| text.starts_with("Command: "));
    let output = text.strip_prefix("Output: ").or_else(|| Some(after_command()?.1)).unwrap_or(text);
    if output == "(empty)" { "" } else { output }
}
