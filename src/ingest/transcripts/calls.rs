//! Turns a client's tool calls and results into facts, for the clients whose tools take the usual arguments.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::facts::{Outcome, ToolKind, ToolResult, ToolUse, key};
use super::outcome::Failure;
use super::{Conversation, OpenCall, OpenCalls, Place, RunState, RunningCalls, Sink, skills, start};
use crate::base::text::pattern;
use crate::ingest::agent_name;
use crate::ingest::json::{Entries, Raw};

/// A picture costs about as many tokens as this much text, whatever the size of its file.
pub(crate) const IMAGE_BYTES: usize = 6000;

// How clients spell the arguments that we read.
const FILE: &[&str] = &["file_path", "filePath", "absolute_path", "path"];
const OLD_TEXT: &[&str] = &["old_string", "oldString", "old_text", "oldText", "old_str"];
const NEW_TEXT: &[&str] = &["new_string", "newString", "new_text", "newText", "new_str", "content", "file_text"];
const AGENT: &[&str] = &["subagent_type", "agent_type", "agent_name", "agent", "mode"];
const PROMPT: &[&str] = &["prompt", "task", "content"];
const RUNNING_ID: &[&str] = &["shellId", "sessionId", "pid"];
const SKILL: &[&str] = &["skill", "skill_name", "name", "id", "path"];

static PATCHED_FILE: LazyLock<Regex> = pattern!(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$");

/// What a client calls its tools, and how it words the errors that are no fault of the tool.
pub(crate) struct Toolset {
    pub(crate) kinds: &'static [(ToolKind, &'static [&'static str])],
    /// Looked for in an error's first and last line only, because a tool's output may quote them.
    pub(crate) stops: &'static [(&'static str, Outcome)],
}

/// A call as a client logs it.
pub(crate) struct ToolCall<'a> {
    pub(crate) id: &'a str,
    pub(crate) tool: &'a str,
    pub(crate) kind: ToolKind,
    pub(crate) input: Raw<'a>,
    /// Tells the call from others with its id, and is the same in every copy. The key of its message will do.
    pub(crate) scope: u64,
    pub(crate) response_key: Option<u64>,
}

/// A result as a client logs it.
pub(crate) struct Returned<'a> {
    /// As the client has it. An exit code or the text may say otherwise.
    pub(crate) outcome: Outcome,
    /// The output, or the error.
    pub(crate) text: &'a str,
    pub(crate) bytes: usize,
    /// It counts only for a shell call, since any other tool may be quoting a file.
    pub(crate) exit_code: Option<i64>,
}

/// A conversation with its calls that have no result yet. It holds no text, so it can be part of a parser's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadState {
    pub(crate) conversation: Conversation,
    open_calls: OpenCalls<CallNotes>,
    running: RunningCalls,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct CallNotes {
    is_wait: bool,
    loads_skill: bool,
    /// The key of the call that started what it waits for.
    awaited: Option<u64>,
}

impl Toolset {
    pub(crate) fn kind_of(&self, tool: &str) -> ToolKind {
        let listed = self.kinds.iter().find(|(_, names)| names.contains(&tool)).map(|(kind, _)| *kind);
        listed.unwrap_or(if tool.starts_with("mcp__") { ToolKind::Mcp } else { ToolKind::Other })
    }

    fn failure(&self, returned: &Returned, is_shell: bool) -> Option<Failure> {
        let mut lines = returned.text.trim().lines();
        let (first, last) = (lines.next().unwrap_or_default(), lines.next_back().unwrap_or_default());
        let stop = self.stops.iter().find(|(words, _)| first.contains(words) || last.starts_with(words));
        match (returned.outcome, returned.exit_code.filter(|code| is_shell && *code != 0), stop) {
            (Outcome::Ok | Outcome::Failed, Some(code), _) => Some(Failure::exited(code)),
            (Outcome::Ok, ..) => None,
            (_, _, Some((_, Outcome::Blocked))) | (Outcome::Blocked, ..) => {
                Some(Failure::of(Outcome::Blocked, Some("denied by a permission rule")))
            }
            (_, _, Some((_, outcome))) => Some(Failure::of(*outcome, None)),
            (Outcome::Failed, ..) if is_shell => Some(Failure::read(returned.text).without_output()),
            (Outcome::Failed, ..) => Some(Failure::read(returned.text)),
            (outcome, ..) => Some(Failure::of(outcome, None)),
        }
    }
}

impl<'a> Returned<'a> {
    pub(crate) fn new(has_failed: bool, text: &'a str) -> Self {
        let outcome = if has_failed { Outcome::Failed } else { Outcome::Ok };
        Self { outcome, text, bytes: text.len(), exit_code: None }
    }
}

impl ThreadState {
    pub(crate) fn is_open(&self, id: &str) -> bool {
        self.open_calls.contains_key(&key(&[id]))
    }

    pub(crate) fn call<'s>(&mut self, call: &ToolCall, place: Place, sink: &'s mut Sink) -> &'s mut ToolUse {
        let mut tool_use =
            sink.tool_use(call.id, call.tool.to_owned(), call.kind, call.input.json().unwrap_or_default(), place);
        (tool_use.key, tool_use.response_key) = (key(&[call.id, &call.scope.to_string()]), call.response_key);
        // The same arguments may be indented or not.
        tool_use.input_hash = crate::ingest::json::content_hash(call.input.json().unwrap_or_default().as_bytes());
        let input = Entries::of(call.input).unwrap_or_default();
        let exit =
            if call.kind == ToolKind::Shell { tool_use.run(script(&input).as_deref()) } else { Default::default() };
        let polled = tool_use.is_wait.then(|| text(&input, RUNNING_ID)).flatten();
        tool_use.awaited_key = polled.and_then(|id| self.running.key_of(key(&[&id])));
        let lines = describe(&mut tool_use, call, input);
        let loads_skill = tool_use.skill.is_some() || skills::read_by(&tool_use).is_some();
        if tool_use.skill.is_some() {
            self.conversation.follow_skill(tool_use.skill.clone());
        }
        let notes = CallNotes { is_wait: tool_use.is_wait, loads_skill, awaited: tool_use.awaited_key };
        let mut open = OpenCall::of(&tool_use, call.kind == ToolKind::Shell && !notes.is_wait, notes);
        (open.lines, open.exit) = (lines, exit);
        self.open_calls.insert(tool_use.id_hash, open);
        self.conversation.use_tool(tool_use, sink)
    }

    /// Adds the result of an open call.
    pub(crate) fn finish<'s>(
        &mut self,
        id: &str,
        returned: &Returned,
        tools: &Toolset,
        place: Place,
        sink: &'s mut Sink,
    ) -> Option<&'s mut ToolResult> {
        let open = self.open_calls.remove(&key(&[id]))?;
        if let Some(exit_code) = returned.exit_code.filter(|_| open.notes.is_wait) {
            self.tell(open.notes.awaited, exited(exit_code), returned.text, place, sink);
        }
        let mut result = open.result(returned.bytes, tools.failure(returned, open.is_shell), place, sink);
        if result.outcome == Outcome::Ok.name() {
            result.exit_code = returned.exit_code.filter(|_| open.is_shell);
        } else if open.notes.loads_skill {
            self.conversation.follow_skill(None);
        }
        result.sign(returned.text, open.is_shell, sink.path.as_deref());
        open.note_pull_request(returned.text, &place.thread_key.to_string(), place, sink);
        self.conversation.hear_result(place.ts);
        Some(sink.facts.tool_results.push_mut(result))
    }

    /// Adds the result of an open call that started or polled a command which is still running as `running_id`.
    pub(crate) fn leave_running<'s>(
        &mut self,
        id: &str,
        running_id: &str,
        output: &str,
        place: Place,
        sink: &'s mut Sink,
    ) -> Option<&'s mut ToolResult> {
        let open = self.open_calls.remove(&key(&[id]))?;
        self.tell(open.notes.awaited, RunState::Running, output, place, sink);
        if open.is_shell {
            self.running.add(open.without_notes(), vec![key(&[running_id])], place.ts);
        }
        let state = if open.is_shell { RunState::Running } else { RunState::Ended(None) };
        let result = state.result(&open, output.len(), place, sink);
        self.conversation.hear_result(place.ts);
        Some(sink.facts.tool_results.push_mut(result))
    }

    /// The client says by itself that a command which was left running has ended.
    pub(crate) fn end_running(&mut self, running_id: &str, exit_code: Option<i64>, place: Place, sink: &mut Sink) {
        self.tell_of_running(running_id, exit_code.map_or(RunState::Unknown, exited), "", place, sink);
    }

    /// Like [`Self::end_running`], for a notice that has the command's output, or another end than an exit code.
    pub(crate) fn tell_of_running(
        &mut self,
        running_id: &str,
        state: RunState,
        output: &str,
        place: Place,
        sink: &mut Sink,
    ) {
        self.tell(self.running.key_of(key(&[running_id])), state, output, place, sink);
    }

    fn tell(&mut self, call: Option<u64>, state: RunState, output: &str, place: Place, sink: &mut Sink) {
        if let Some(running) = call.and_then(|call| self.running.get(call)) {
            running.tell(state, output, &place.thread_key.to_string(), place, sink);
        }
    }
}

/// The name that an MCP server's tool has in the store, whatever its client calls it.
pub(crate) fn mcp_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

fn exited(code: i64) -> RunState {
    RunState::ended(Outcome::Ok, Some(code))
}

fn text(entries: &Entries, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| entries.get(name).string())
}

fn script(input: &Entries) -> Option<String> {
    text(input, &["command", "commands"]).or_else(|| Some(input.get("commands").parse::<Vec<String>>()?.join("\n")))
}

/// Fills in what the arguments of any other call than a shell's tell. For an edit, it returns the lines added and removed.
fn describe(tool_use: &mut ToolUse, call: &ToolCall, input: Entries) -> Option<(i64, i64)> {
    match call.kind {
        ToolKind::Read => {
            let first = || text(input.get("files").parse::<Vec<Entries>>()?.first()?, FILE);
            tool_use.file_path = text(&input, FILE).or_else(first);
        }
        ToolKind::Edit => {
            if let Some(patch) = text(&input, &["patchText", "patch", "input"]).or_else(|| call.input.string()) {
                tool_use.file_path = PATCHED_FILE.captures(&patch).map(|found| found[1].trim().to_owned());
                let count = |mark: char| patch.lines().filter(|line| line.starts_with(mark)).count() as i64;
                return Some((count('+'), count('-')));
            }
            tool_use.file_path = text(&input, FILE);
            let edits = input.get("edits").parse::<Vec<Entries>>().unwrap_or_else(|| vec![input]);
            let changes = edits.iter().filter_map(|edit| match (text(edit, OLD_TEXT), text(edit, NEW_TEXT)) {
                (None, None) => None,
                (old, new) => Some(changed_lines(&old.unwrap_or_default(), &new.unwrap_or_default())),
            });
            return changes.reduce(|sum, lines| (sum.0 + lines.0, sum.1 + lines.1));
        }
        ToolKind::Dispatch => {
            tool_use.launched_agent = Some(agent_name(text(&input, AGENT).as_deref().unwrap_or(call.tool)));
            tool_use.requested_model = text(&input, &["model"]);
            tool_use.prompt_hash = text(&input, PROMPT).map(|prompt| key(&[prompt.trim()]));
        }
        ToolKind::Skill => tool_use.skill = text(&input, SKILL).filter(|name| start::is_name(name)),
        _ => {}
    }
    None
}

/// The lines of a replacement that differ: added, and removed.
pub(crate) fn changed_lines(old: &str, new: &str) -> (i64, i64) {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let head = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(old, new)| old == new).count();
    ((new.len() - head - tail) as i64, (old.len() - head - tail) as i64)
}
