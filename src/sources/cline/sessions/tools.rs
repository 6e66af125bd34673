//! The tool calls of a session, and their results.

use serde_json::json;

use super::super::wire::{Block, Item};
use crate::ingest::agent_name;
use crate::ingest::json::{Entries, List, Raw, content_hash};
use crate::ingest::transcripts::facts::{EventKind, Outcome, ToolKind};
use crate::ingest::transcripts::{IMAGE_BYTES, Place, Returned, Sink, ThreadState, ToolCall, Toolset};

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read_files", "read_file"]),
        (ToolKind::Edit, &["editor", "apply_patch", "replace_in_file", "write_to_file"]),
        (ToolKind::Shell, &["run_commands", "execute_command"]),
        (ToolKind::Search, &["search_codebase", "search_files", "list_files"]),
        (ToolKind::Web, &["fetch_web_content"]),
        (ToolKind::Dispatch, &["spawn_agent", "team_run_task"]),
        (ToolKind::Skill, &["skills"]),
        (ToolKind::Plan, &["team_task", "switch_to_act_mode"]),
    ],
    stops: &[
        ("\" requires approval ", Outcome::Blocked),
        ("disabled by policy", Outcome::Blocked),
        ("was blocked by a runtime hook", Outcome::Blocked),
        ("file modifications are blocked in plan mode", Outcome::Blocked),
        ("Tool approval request timed out", Outcome::Killed),
        ("The user denied this operation", Outcome::Refused),
        ("\" was denied by user", Outcome::Refused),
        ("was rejected by the user", Outcome::Refused),
        (ABORTED, Outcome::Killed),
        ("Tool execution was interrupted", Outcome::Killed),
        ("Skipping tool", Outcome::Killed),
    ],
};

/// The client adds this to the reason for which a call was not allowed. That reason may be the person's own words.
const NOT_APPROVED: &str = " -- NOT a tool or system failure.";
const ABORTED: &str = "Command was aborted";
const STILL_RUNNING: &str = "[Command is still running.";
/// Each agent that has a file of its own is a tool, named with this prefix.
const OWN_AGENT: &str = "subagent_";

pub(super) fn call(
    block: &Block,
    scope: u64,
    response_key: Option<u64>,
    state: &mut ThreadState,
    place: Place,
    sink: &mut Sink,
) {
    let (id, name) = (block.id.text().unwrap_or_default(), block.name.text().unwrap_or_default());
    // This is how the model gives its answer when nobody watches.
    if name == "submit_and_exit" {
        return;
    }
    // An MCP tool is named `SERVER__TOOL`.
    let tool = if name.contains("__") && !name.starts_with("mcp__") { format!("mcp__{name}").into() } else { name };
    let own_agent = tool.strip_prefix(OWN_AGENT);
    let kind = if own_agent.is_some() { ToolKind::Dispatch } else { TOOLS.kind_of(&tool) };
    let whole = block.input.json().unwrap_or_default();
    let usual = match kind {
        ToolKind::Shell => {
            commands(block.input).into_iter().reduce(|a, b| a + "\n" + &b).map(|all| json!({ "command": all }))
        }
        // The hash stands for the other files and the ranges of lines.
        ToolKind::Read => Some(json!({ "path": first_file(block.input), "all": content_hash(whole.as_bytes()) })),
        _ => None,
    };
    let usual = usual.map(|input| input.to_string());
    let input = usual.as_deref().map_or(block.input, Raw::of);
    let used = state.call(&ToolCall { id: &id, tool: &tool, kind, input, scope, response_key }, place, sink);
    used.is_wait = tool == "team_await_runs";
    if kind == ToolKind::Dispatch {
        let teammate = Entries::of(block.input).and_then(|input| input.get("agentId").text());
        used.launched_agent = Some(agent_name(own_agent.or(teammate.as_deref()).unwrap_or(&tool)));
    }
}

/// The client takes a command as text or as a program with arguments, alone or in a list, under a key or bare.
fn commands(input: Raw) -> Vec<String> {
    if let Some(list) = input.parse::<Vec<Raw>>() {
        return list.into_iter().flat_map(commands).collect();
    }
    let Some(entries) = Entries::of(input) else { return input.string().into_iter().collect() };
    match (entries.get("command").string(), entries.get("args").parse::<Vec<String>>()) {
        (Some(program), Some(arguments)) => {
            let quoted = |word: String| if word.contains([' ', '"', '\n']) { json!(word).to_string() } else { word };
            vec![[program].into_iter().chain(arguments.into_iter().map(quoted)).collect::<Vec<_>>().join(" ")]
        }
        _ => commands(entries.get("commands").or(entries.get("command")).or(entries.get("cmd"))),
    }
}

/// It takes the files to read as freely.
fn first_file(input: Raw) -> Option<String> {
    if let Some(list) = input.parse::<Vec<Raw>>() {
        return first_file(*list.first()?);
    }
    let Some(entries) = Entries::of(input) else { return input.string() };
    ["files", "path", "file_path", "filePath", "file_paths", "paths"]
        .iter()
        .find_map(|key| first_file(entries.get(key)))
}

/// What a tool gave back, without the client's wrapping.
#[derive(Default)]
struct Output {
    /// `None` if it succeeded.
    failure: Option<Outcome>,
    text: String,
    bytes: usize,
    exit_code: Option<i64>,
    in_background: bool,
}

impl Output {
    fn text(text: &str) -> Self {
        Self { text: text.to_owned(), bytes: text.len(), ..Self::default() }
    }

    /// A result has an item for each file or command, as a list, as one object, or as either inside a string.
    fn of(content: Raw) -> Self {
        let quoted = content.text();
        let items: List<Item> = quoted.as_deref().map_or(content, Raw::of).parse().unwrap_or_default();
        let parts: Option<Vec<Self>> = items.iter().map(Self::of_item).collect();
        match parts.and_then(|parts| parts.into_iter().reduce(Self::and)) {
            Some(output) => output,
            None => Self { bytes: content.size(), ..Self::text(quoted.as_deref().unwrap_or_default()) },
        }
    }

    /// `None` for an object that is the tool's own data.
    fn of_item(item: &Item) -> Option<Self> {
        let said = || Self::text(&item.text.text().unwrap_or_default());
        if item.success.exists() {
            Some(Self::of_operation(item))
        } else if let Some(reason) = item.finish_reason.text() {
            // Its text is the child's answer, so an error is named by the reason alone.
            let failure = match &*reason {
                "completed" => None,
                "aborted" => Some(Outcome::Killed),
                _ => Some(Outcome::Failed),
            };
            Some(Self { failure, text: format!("the subagent ended with {reason}"), ..said() })
        } else if item.mode.is("async") {
            Some(Self { in_background: true, ..said() })
        } else if item.kind.is("image") {
            Some(Self { bytes: IMAGE_BYTES, ..Self::default() })
        } else if item.kind.is("text") {
            Some(said())
        } else if item.content.json().is_some_and(|content| content.starts_with('[')) {
            Some(Self { failure: item.is_error.is_true().then_some(Outcome::Failed), ..Self::of(item.content) })
        } else {
            None
        }
    }

    /// One command, file, search or page.
    fn of_operation(item: &Item) -> Self {
        let error = item.error.text().unwrap_or_default();
        let output = item.result.text().map_or_else(|| Self::of(item.result), |text| Self::text(&text));
        if item.success.is_true() {
            return output;
        }
        let exit_code = error.strip_prefix("Command exited with code ").and_then(|code| code.parse().ok());
        let own = output.text.strip_prefix(&format!("[{error}]")).unwrap_or(&output.text).trim_start_matches('\n');
        let text = if exit_code.is_some() { own.to_owned() } else { format!("{error}\n{own}") };
        Self { failure: Some(Outcome::Failed), exit_code, ..Self::text(&text) }
    }

    /// The first part that failed speaks for all.
    fn and(self, next: Self) -> Self {
        let bytes = self.bytes + next.bytes;
        match (self.failure, next.failure) {
            (Some(_), _) => Self { bytes, ..self },
            (None, Some(_)) => Self { bytes, ..next },
            (None, None) => Self { bytes, text: format!("{}\n{}", self.text, next.text), ..self },
        }
    }

    /// A call that was not run, or that threw, has only an error.
    fn of_error(content: Raw) -> Self {
        let quoted = content.text();
        let item: Item = quoted.as_deref().map_or(content, Raw::of).parse().unwrap_or_default();
        let error = item.error.text().filter(|_| !item.success.exists());
        let output = error.map_or_else(|| Self::of(content), |error| Self::text(&error));
        let outcome = if output.text.contains(NOT_APPROVED) { Outcome::Refused } else { Outcome::Failed };
        Self { failure: Some(outcome), ..output }
    }
}

pub(super) fn finish(block: &Block, message_id: &str, state: &mut ThreadState, place: Place, sink: &mut Sink) {
    let id = block.tool_use_id.text().unwrap_or_default();
    let output = if block.is_error.is_true() { Output::of_error(block.content) } else { Output::of(block.content) };
    if output.failure.is_none() && output.text.lines().any(|line| line.starts_with(STILL_RUNNING)) {
        state.leave_running(&id, &id, &output.text, place, sink);
        return;
    }
    if output.failure.is_some() && output.text.lines().next().is_some_and(|line| line.ends_with(ABORTED)) {
        state.conversation.note(EventKind::Interruption, message_id, place, sink);
    }
    // A command that succeeds has no exit code in the log, but any other code is logged as a failure.
    let (outcome, exit_code) = output.failure.map_or((Outcome::Ok, Some(0)), |failure| (failure, output.exit_code));
    let returned = Returned { outcome, text: &output.text, bytes: output.bytes, exit_code };
    if let Some(result) = state.finish(&id, &returned, &TOOLS, place, sink) {
        result.in_background = output.in_background;
        if block.name.is("ask_question") {
            (result.began_at, result.was_asked) = (Some(place.ts), Some(true));
        }
    }
}
