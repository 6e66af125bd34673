//! Takes a tool's own output from the wrappers and labels that Gemini CLI and Qwen Code put around it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::parts::Part;
use crate::base::text::pattern;
use crate::ingest::json::{self, List, Object, wire};
use crate::ingest::transcripts::facts::{Outcome, ToolKind, ToolResult};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, Toolset};

/// The tags around what a command, a web page or an MCP server has said.
static WRAPPER: LazyLock<Regex> = pattern!(r"(?m)^<untrusted_context[^>\n]*>\n|\n</untrusted_context>$");

static OUTPUT_LABEL: LazyLock<Regex> = pattern!(r"\nOutput(?: \([a-z ]+\))?: ");

/// The labelled lines after a command's output, in their order.
const TRAILING_LABELS: &[&str] =
    &["Error: (none)", "Execution Error: (none)", "Exit Code: ", "Signal: ", "Background PIDs: "];

/// Notes for the model may follow this line.
const LAST_LABEL: &str = "Process Group PGID: ";

/// How the result of a command opens that did not run to its end, though the client may call it a success.
const CUT_SHORT: &[(&str, Outcome)] = &[
    ("Command was cancelled by user", Outcome::Killed),
    ("Command was automatically cancelled", Outcome::Killed),
    ("Command timed out after", Outcome::Killed),
    ("Command injection detected", Outcome::Blocked),
];

/// The ways to say that a command goes on running. Each captures its id.
static LEFT_RUNNING: LazyLock<Regex> = pattern!(
    r#"(?x)\A(?:
        Command\ (?:moved\ to|is\ running\ in)\ background\W+PID:\ ([0-9]+)
        | Background\ shell\ started\.\nid:\ (\w+)
        | Foreground\ command\ "(?s:.*?)"\ promoted\ to\ background\ as\ (\w+)
    )"#
);

wire! {
    "camelCase";
    /// An MCP server's error, as the clients quote it.
    struct McpPart { function_response: Object<McpResponse<'a>> }
    struct McpResponse { response: Object<McpResult<'a>> }
    struct McpResult { content: List<Part<'a>> }
}

/// What a tool returned.
pub(crate) struct Reply<'a> {
    pub(crate) outcome: Outcome,
    pub(crate) text: Cow<'a, str>,
    pub(crate) bytes: usize,
    exit_code: Option<i64>,
    running_id: Option<String>,
}

impl<'a> Reply<'a> {
    /// The text of a result as it was logged, and its size.
    pub(crate) fn logged(parts: &[Part<'a>]) -> (Cow<'a, str>, usize) {
        let payloads = || parts.iter().map(|part| &part.function_response.response).map(|it| it.error.or(it.output));
        let bytes = payloads().map(|payload| payload.size()).chain(parts.iter().map(Part::size)).sum();
        (payloads().find_map(|payload| payload.text()).unwrap_or_default(), bytes)
    }

    /// `None` while the tool has not ended.
    pub(crate) fn read(status: &str, kind: ToolKind, (text, bytes): (Cow<'a, str>, usize)) -> Option<Self> {
        let outcome = match status {
            "success" => Outcome::Ok,
            "error" => Outcome::Failed,
            "cancelled" => Outcome::Killed,
            _ => return None,
        };
        let mut reply = Self { outcome, text, bytes, exit_code: None, running_id: None };
        if let Cow::Owned(inside) = WRAPPER.replace_all(&reply.text, "") {
            (reply.bytes, reply.text) = (bytes.saturating_sub(reply.text.len() - inside.len()), inside.into());
        }
        if outcome == Outcome::Failed && reply.text.starts_with("MCP tool '") {
            reply.read_mcp_error();
        } else if matches!(kind, ToolKind::Shell | ToolKind::Other) {
            reply.read_command();
        }
        Some(reply)
    }

    /// The client repeats the call's arguments before the server's words, and those must not be stored.
    fn read_mcp_error(&mut self) {
        let Some((_, call)) = self.text.split_once(" for function call: ") else { return };
        let quoted = call.split_once("} with response: [").and_then(|(_, list)| list.trim_end().strip_suffix(']'));
        let part = quoted.and_then(|quoted| json::parse::<McpPart>(quoted.as_bytes()).ok());
        let said = part.and_then(|part| part.function_response.response.content.iter().find_map(|it| it.text.string()));
        self.text = said.unwrap_or_default().into();
    }

    fn read_command(&mut self) {
        if let Some((_, outcome)) = CUT_SHORT.iter().find(|(words, _)| self.text.starts_with(words)) {
            self.outcome = *outcome;
            return;
        }
        if let Some(found) = LEFT_RUNNING.captures(&self.text) {
            self.running_id = found.iter().skip(1).flatten().next().map(|id| id.as_str().to_owned());
            return;
        }
        let last_label = self.text.rfind(&format!("\n{LAST_LABEL}"));
        let mut text = self.text[..last_label.unwrap_or(self.text.len())].trim_end();
        let (mut exit_code, mut is_signalled) = (None, false);
        // Each label comes at most once and in its order, so a command's own last lines are not taken for labels.
        for label in TRAILING_LABELS.iter().rev() {
            let Some((before, last)) = text.rsplit_once('\n') else { break };
            let Some(value) = last.strip_prefix(label) else { continue };
            match *label {
                "Exit Code: " => exit_code = value.trim().parse().ok(),
                "Signal: " => is_signalled = !["(none)", "0"].contains(&value.trim()),
                _ => {}
            }
            text = before;
        }
        let is_labelled = ["Command: ", "Directory: "].iter().any(|label| text.starts_with(label));
        let after_command = || Some(&text[OUTPUT_LABEL.find(text).filter(|_| is_labelled)?.end()..]);
        let output = text.strip_prefix("Output: ").or_else(after_command);
        if is_signalled && exit_code.is_none() {
            self.outcome = Outcome::Killed;
        }
        // Gemini CLI names the exit code only if it is not 0.
        let has_passed = self.outcome == Outcome::Ok && (output.is_some() || last_label.is_some());
        self.exit_code = exit_code.or(has_passed.then_some(0));
        self.text = Some(output.unwrap_or(text)).filter(|it| *it != "(empty)").unwrap_or_default().to_owned().into();
    }

    /// Puts the client's reason in place of the text, which for a subagent is its answer.
    pub(crate) fn overrule(&mut self, outcome: Outcome, reason: &str) {
        (self.outcome, self.text) = (outcome, reason.to_owned().into());
    }

    /// Adds it as the result of the open call with this id.
    pub(crate) fn close<'s>(
        &self,
        id: &str,
        thread: &mut ThreadState,
        tools: &Toolset,
        place: Place,
        sink: &'s mut Sink,
    ) -> Option<&'s mut ToolResult> {
        let Self { outcome, ref text, bytes, exit_code, .. } = *self;
        match &self.running_id {
            Some(running_id) => thread.leave_running(id, running_id, text, place, sink),
            None => thread.finish(id, &Returned { outcome, text, bytes, exit_code }, tools, place, sink),
        }
    }
}
