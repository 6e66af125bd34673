//! Reads tool calls and their results.

use chrono::TimeDelta;

use super::state::{CallNotes, Role, State, ThreadState};
use super::wire::{self, Block, Line, ToolInput, ToolUseResult};
use super::{SessionPlace, assistant, child_key};
use crate::ingest::agent_name;
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Outcome, ToolKind, ToolResult, is_unique, key};
use crate::ingest::transcripts::outcome::{self, Failure};
use crate::ingest::transcripts::{OpenCall, Place, Sink, changed_lines};

/// A command that has run this long has logged its progress.
const PROGRESS_AFTER: TimeDelta = TimeDelta::seconds(4);

fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "Read" | "NotebookRead" => ToolKind::Read,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => ToolKind::Edit,
        "Bash" | "PowerShell" => ToolKind::Shell,
        "Grep" | "Glob" | "LS" | "LSP" | "ToolSearch" => ToolKind::Search,
        "WebFetch" | "WebSearch" => ToolKind::Web,
        "Task" | "Agent" | "Workflow" => ToolKind::Dispatch,
        "Skill" | "SlashCommand" => ToolKind::Skill,
        "EnterPlanMode" | "ExitPlanMode" | "TodoWrite" | "TodoRead" | "TaskCreate" | "TaskUpdate" | "TaskList"
        | "TaskGet" => ToolKind::Plan,
        _ if tool.starts_with("mcp__") => ToolKind::Mcp,
        _ => ToolKind::Other,
    }
}

/// Adds a call. `response` is the key of the response that made it or, if that has no usage, of its line.
pub(super) fn call(
    block: &Block,
    response: Result<u64, u64>,
    skill: Option<&str>,
    place: Place,
    thread: &mut ThreadState,
    sink: &mut Sink,
) {
    let (Some(id), Some(tool)) = (block.id.text(), block.name.string()) else { return };
    let kind = kind_of(&tool);
    let mut tool_use = sink.tool_use(&id, tool, kind, block.input.json().unwrap_or_default(), place);
    (tool_use.response_key, tool_use.skill) = (response.ok(), skill.map(String::from));
    if !is_unique(&id) {
        tool_use.key = key(&[&id, &response.unwrap_or_else(|line| line).to_string()]);
        sink.rekey(tool_use.id_hash, tool_use.key, place);
    }
    let (mut role, mut lines) = (Role::Plain, None);
    let input = || block.input.parse::<ToolInput>().unwrap_or_default();
    match (kind, tool_use.tool.as_str()) {
        (ToolKind::Shell, _) => tool_use.run(input().command.text().as_deref()),
        (ToolKind::Read | ToolKind::Edit, _) => {
            let input = input();
            tool_use.file_path = input.file_path.string().or_else(|| input.notebook_path.string());
            lines = input.old_string.json().map(|_| {
                changed_lines(
                    &input.old_string.text().unwrap_or_default(),
                    &input.new_string.text().unwrap_or_default(),
                )
            });
        }
        (ToolKind::Skill, _) => {
            let input = input();
            let name = input.skill.text().or_else(|| input.command.text());
            // A command's name may be followed by its arguments.
            tool_use.skill =
                name.and_then(|name| Some(name.trim_start_matches('/').split_whitespace().next()?.to_owned()));
            thread.skill.clone_from(&tool_use.skill);
            role = Role::LoadsSkill;
        }
        (_, "Task" | "Agent") => {
            let input = input();
            tool_use.launched_agent = Some(agent_name(&input.subagent_type.text().unwrap_or("general-purpose".into())));
            tool_use.requested_model = input.model.string();
            tool_use.prompt_hash = input.prompt.text().map(|prompt| key(&[prompt.trim()]));
        }
        (_, "AskUserQuestion" | "ExitPlanMode" | "EnterPlanMode") => role = Role::Asks,
        (_, "StructuredOutput") => role = Role::HandsIn,
        _ => {}
    }
    let mut open = OpenCall::of(&tool_use, kind == ToolKind::Shell, CallNotes { role, began_at: None });
    open.lines = lines;
    thread.open_calls.insert(tool_use.id_hash, open);
    thread.conversation.use_tool(tool_use, sink);
}

pub(super) fn result(line: &Line, block: &Block, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    let (Some(id), place) = (block.tool_use_id.text(), at.place) else { return };
    let id_hash = key(&[&id]);
    let logs_progress = state.logs_progress && !place.is_relayed;
    let thread = state.thread(at);
    let mut open = match thread.open_calls.remove(&id_hash) {
        Some(open) => open,
        None if is_unique(&id) => OpenCall::new(id_hash, true, CallNotes::default()),
        None => return,
    };
    let (is_shell, CallNotes { role, began_at }) = (open.is_shell, open.notes);
    let details = line.tool_use_result.object();
    let is_error = block.is_error.is_true();
    let output = (is_error || is_shell).then(|| wire::text_of(block.content)).flatten();
    let output = output.as_deref().or(line.tool_use_result.text()).unwrap_or_default();
    let failure = is_error.then(|| failure(line, output));
    let failure = failure.map(|failure| if is_shell { failure.without_output() } else { failure });
    open.lines = details.and_then(patched_lines).or(open.lines);
    let mut result = open.result(wire::size_of(block.content), failure, place, sink);
    if let Some(details) = details.filter(|_| !is_error) {
        add_child_details(&mut result, details, at.session_id);
    }
    result.sign(output, is_shell, sink.path.as_deref());
    result.began_at = match role {
        Role::Asks => Some(place.ts),
        _ if is_shell && logs_progress => began_at.or(result.began_at).or(Some(place.ts - PROGRESS_AFTER)),
        _ => result.began_at.filter(|_| began_at.is_none()),
    };
    open.note_pull_request(output, at.session_id, place, sink);
    match role {
        Role::LoadsSkill if is_error || result.child_key.is_some() => thread.skill = None,
        Role::LoadsSkill => thread.loading_skill = Some((open.key, place.ts)),
        Role::HandsIn if place.in_child && !is_error => assistant::own_ending(open.key, Outcome::Ok, place, sink),
        _ => {}
    }
    if result.in_background {
        let teammate = details.and_then(|details| details.name.text()).map(|name| key(&["teammate", &name]));
        state.launches.insert(teammate.unwrap_or(id_hash), open.key);
    }
    sink.facts.tool_results.push(result);
}

fn failure(line: &Line, text: &str) -> Failure {
    let read = Failure::read(text);
    let decider = line.permission_decision.object().and_then(|decision| decision.source.text());
    let by_settings = |words| {
        if read.outcome == Outcome::Blocked { Failure::read(text) } else { Failure::of(Outcome::Blocked, Some(words)) }
    };
    match line.tool_denial_kind.text().as_deref() {
        // Without a person to ask, the settings say no, and the client still calls that the user's rejection.
        Some("user-rejected") if decider.as_deref().is_some_and(|decider| !decider.starts_with("user")) => {
            by_settings("needs approval")
        }
        Some("user-rejected") if decider.is_none() && read.outcome == Outcome::Blocked => read,
        Some("user-rejected") => Failure::of(Outcome::Refused, None),
        Some("interrupted") => Failure::of(Outcome::Killed, None),
        Some("permission-rule") => by_settings("denied by a permission rule"),
        _ if line.tool_use_result.text() == Some("User rejected tool use") => Failure::of(Outcome::Refused, None),
        _ => read,
    }
}

/// Lines added and removed, from the patch that the client made. A new file has none, and all its lines count.
fn patched_lines(details: &ToolUseResult) -> Option<(i64, i64)> {
    if details.kind.text().as_deref() == Some("create") {
        return Some((details.content.text().unwrap_or_default().lines().count() as i64, 0));
    }
    let lines: Vec<Raw> =
        details.structured_patch.items().filter_map(|hunk| hunk.lines.parse::<Vec<Raw>>()).flatten().collect();
    let count =
        |mark: &str| lines.iter().filter(|line| line.json().is_some_and(|json| json.starts_with(mark))).count() as i64;
    (!lines.is_empty()).then(|| (count("\"+"), count("\"-")))
}

fn add_child_details(result: &mut ToolResult, details: &ToolUseResult, session_id: &str) {
    result.child_key = details.agent_id.text().map(|id| child_key(session_id, &id));
    result.model = details.resolved_model.string();
    result.duration_s = details.total_duration_ms.count("totalDurationMs").ok().flatten().map(|ms| ms as f64 / 1e3);
    let status = details.status.text().unwrap_or_default();
    result.in_background = status.ends_with("_launched") || status == "teammate_spawned";
    if let Some(outcome) = outcome::of_status(&status).filter(|_| result.child_key.is_some()) {
        result.outcome = outcome.name();
    }
}
