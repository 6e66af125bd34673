//! Reads tool calls and their results.

use chrono::TimeDelta;

use super::state::{CallNotes, Role, State};
use super::wire::{self, Block, Line, ToolInput, ToolUseResult};
use super::{SessionPlace, assistant, child_key};
use crate::ingest::agent_name;
use crate::ingest::json::Raw;
use crate::ingest::shell::Exit;
use crate::ingest::transcripts::facts::{Disturbance, Outcome, ToolKind, ToolResult, is_unique, key};
use crate::ingest::transcripts::outcome::{self, Failure, tagged};
use crate::ingest::transcripts::{OpenCall, RunState, Sink, changed_lines};

/// A command that has run this long has logged its progress.
const PROGRESS_AFTER: TimeDelta = TimeDelta::seconds(4);

/// How long the client waits for a command whose call names no timeout.
const USUAL_TIMEOUT_MS: i64 = 120_000;

const TIMED_OUT: &str = "Command timed out";
const IN_BACKGROUND: &str = "Command running in background with ID: ";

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
    at: &SessionPlace,
    state: &mut State,
    sink: &mut Sink,
) {
    let (Some(id), Some(tool)) = (block.id.text(), block.name.string()) else { return };
    let (kind, place) = (kind_of(&tool), at.place);
    let mut tool_use = sink.tool_use(&id, tool, kind, block.input.json().unwrap_or_default(), place);
    (tool_use.response_key, tool_use.skill) = (response.ok(), skill.map(String::from));
    if !is_unique(&id) {
        tool_use.key = key(&[&id, &response.unwrap_or_else(|line| line).to_string()]);
        sink.rekey(tool_use.id_hash, tool_use.key, place);
    }
    let (mut notes, mut lines, mut exit) = (CallNotes::default(), None, Exit::default());
    let input = || block.input.parse::<ToolInput>().unwrap_or_default();
    match (kind, tool_use.tool.as_str()) {
        (ToolKind::Shell, _) => {
            let input = input();
            exit = tool_use.run(input.command.text().as_deref());
            // A model may write a number as text, and the client takes it.
            let asked_ms = input.timeout.json().and_then(|json| json.trim_matches('"').parse::<u32>().ok());
            let is_background = input.run_in_background.is_true();
            let waits_ms = asked_ms.filter(|ms| *ms > 0).map_or(USUAL_TIMEOUT_MS, i64::from);
            notes.timeout_ms = Some(if is_background { 0 } else { waits_ms });
            tool_use.timeout_s = Some(waits_ms as f64 / 1e3).filter(|_| !is_background);
        }
        _ if tool_use.is_wait => {
            let input = input();
            let id = input.task_id.text().or_else(|| input.bash_id.text());
            tool_use.awaited_key = id.and_then(|id| state.running.key_of(key(&[&id])));
            notes.role = tool_use.awaited_key.map_or(Role::Plain, Role::Polls);
        }
        (_, "ToolSearch") => state.thread(at).conversation.disturb(Disturbance::ToolSearch),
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
            let thread = state.thread(at);
            thread.skill.clone_from(&tool_use.skill);
            thread.conversation.disturb(Disturbance::Skill);
            notes.role = Role::LoadsSkill;
        }
        (_, "Task" | "Agent") => {
            let input = input();
            tool_use.launched_agent = Some(agent_name(&input.subagent_type.text().unwrap_or("general-purpose".into())));
            tool_use.requested_model = input.model.string();
            tool_use.prompt_hash = input.prompt.text().map(|prompt| key(&[prompt.trim()]));
        }
        (_, "AskUserQuestion" | "ExitPlanMode" | "EnterPlanMode") => notes.role = Role::Asks,
        (_, "StructuredOutput") => notes.role = Role::HandsIn,
        _ => {}
    }
    let mut open = OpenCall::of(&tool_use, kind == ToolKind::Shell, notes);
    (open.lines, open.exit) = (lines, exit);
    let thread = state.thread(at);
    thread.open_calls.insert(tool_use.id_hash, open);
    thread.conversation.use_tool(tool_use, sink);
}

pub(super) fn result(line: &Line, block: &Block, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    let (Some(id), place) = (block.tool_use_id.text(), at.place) else { return };
    let id_hash = key(&[&id]);
    let (logs_progress, logged_beginning) =
        (state.logs_progress && !place.is_relayed, state.beginnings.remove(&id_hash));
    let mut open = match state.thread(at).open_calls.remove(&id_hash) {
        Some(open) => open,
        None if is_unique(&id) => OpenCall::new(id_hash, true, CallNotes::default()),
        None => return,
    };
    let (is_shell, CallNotes { role, began_at, timeout_ms }) = (open.is_shell, open.notes);
    let details = line.tool_use_result.object();
    let is_error = block.is_error.is_true();
    let output =
        (is_error || is_shell || matches!(role, Role::Polls(_))).then(|| wire::text_of(block.content)).flatten();
    let output = output.as_deref().or(line.tool_use_result.text()).unwrap_or_default();
    let failure = is_error.then(|| failure(line, output));
    let failure = failure.map(|failure| if is_shell { failure.without_output() } else { failure });
    let task = background_task(details, output).filter(|_| is_shell && !is_error);
    open.lines = details.and_then(patched_lines).or(open.lines);
    let is_left = task.is_some() || timeout_ms == Some(0) && !is_error;
    let run = if is_left { RunState::Running } else { RunState::Ended(failure) };
    let mut result = run.result(&open, wire::size_of(block.content), place, sink);
    if let Some(details) = details.filter(|_| !is_error) {
        add_child_details(&mut result, details, at.session_id);
    }
    result.sign(output, is_shell, sink.path.as_deref());

    // A command that the client gave up waiting for had run for as long as it waits.
    let has_timed_out = is_left || is_error && output.lines().take(2).any(|line| line.starts_with(TIMED_OUT));
    let by_timeout = timeout_ms.filter(|_| has_timed_out).map(|ms| place.ts - TimeDelta::milliseconds(ms));
    let by_progress = (is_shell && logs_progress).then(|| place.ts - PROGRESS_AFTER);
    let own_ms = details.and_then(|details| details.duration_ms.parse::<u32>());
    let by_duration = own_ms.map(|ms| place.ts - TimeDelta::milliseconds(ms.into()));
    result.began_at = logged_beginning.or(began_at).or(result.began_at).or(by_duration).or(by_timeout).or(by_progress);
    result.was_asked = result.was_asked.or(line.permission_decision.object().map(|decision| decision.is_a_persons()));
    open.note_pull_request(output, at.session_id, place, sink);
    match role {
        Role::Asks => (result.began_at, result.was_asked) = (Some(place.ts), Some(true)),
        Role::LoadsSkill if is_error || result.child_key.is_some() => state.thread(at).skill = None,
        Role::LoadsSkill => state.thread(at).loading_skill = Some((open.key, place.ts)),
        Role::HandsIn if place.in_child && !is_error => assistant::own_ending(open.key, Outcome::Ok, place, sink),
        Role::Polls(call) if let (Some(running), Some(run)) = (state.running.get(call), polled(details, output)) => {
            running.tell(run, output, at.session_id, place, sink);
        }
        _ => {}
    }
    if result.in_background {
        let teammate = details.and_then(|details| details.name.text()).map(|name| key(&["teammate", &name]));
        state.launches.insert(teammate.unwrap_or(id_hash), open.key);
    }
    let child =
        details.filter(|_| result.in_background).and_then(|details| details.agent_id.or(details.task_id).string());
    if let Some(id) = task.or(child) {
        state.running.add(open.without_notes(), vec![key(&[&id])], place.ts);
    }
    sink.facts.tool_results.push(result);
}

/// The id of a command that goes on in the background. A child's results have no details, and say it only in words.
fn background_task(details: Option<&ToolUseResult>, output: &str) -> Option<String> {
    let in_words = || {
        output.strip_prefix(IN_BACKGROUND)?.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next()
    };
    details.and_then(|details| details.background_task_id.string()).or_else(|| in_words().map(String::from))
}

/// What a poll says of its command. The command's own output follows, and may quote any tag.
fn polled(details: Option<&ToolUseResult>, output: &str) -> Option<RunState> {
    let head =
        ["<output>", "<stdout>", "<stderr>"].iter().fold(output, |head, tag| head.split(tag).next().unwrap_or(head));
    let task = details.and_then(|details| details.task.object());
    let status = task.and_then(|task| task.status.text()).or(tagged(head, "status").map(Into::into))?;
    let exit_code = task.and_then(|task| task.exit_code.json()).or(tagged(head, "exit_code"));
    let exit_code = exit_code.and_then(|code| code.parse().ok());
    Some(outcome::of_status(&status).map_or(RunState::Running, |outcome| RunState::ended(outcome, exit_code)))
}

fn failure(line: &Line, text: &str) -> Failure {
    let read = Failure::read(text);
    let is_a_persons = line.permission_decision.object().map(|decision| decision.is_a_persons());
    let by_settings = |words| {
        if read.outcome == Outcome::Blocked { Failure::read(text) } else { Failure::of(Outcome::Blocked, Some(words)) }
    };
    match line.tool_denial_kind.text().as_deref() {
        // Without a person to ask, the settings say no, and the client still calls that the user's rejection.
        Some("user-rejected") if is_a_persons == Some(false) => by_settings("needs approval"),
        Some("user-rejected") if is_a_persons.is_none() && read.outcome == Outcome::Blocked => read,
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
