//! Reads the tool calls of an answer, which hold their own results.

use std::sync::LazyLock;

use regex::Regex;

use super::reply::Reply;
use super::wire::{Call, Record};
use super::{SOURCE, Session, parts};
use crate::base::text::pattern;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Thread, ToolKind};
use crate::ingest::transcripts::{Conversation, Place, Sink, ToolCall, Toolset, mcp_name};

const LIST_OF_COMMANDS: &str = "list_background_processes";

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Edit, &["replace", "write_file"]),
        (ToolKind::Shell, &["run_shell_command", "read_background_output", LIST_OF_COMMANDS]),
        (ToolKind::Search, &["grep_search", "search_file_content", "glob", "list_directory"]),
        (ToolKind::Web, &["web_fetch", "google_web_search"]),
        (ToolKind::Dispatch, &["invoke_agent", "delegate_to_agent", "codebase_investigator", "cli_help", "generalist"]),
        (ToolKind::Skill, &["activate_skill"]),
        (ToolKind::Plan, &["write_todos", "enter_plan_mode", "exit_plan_mode", "update_topic"]),
        (ToolKind::Plan, &["tracker_create_task", "tracker_update_task", "tracker_add_dependency"]),
        (ToolKind::Plan, &["tracker_get_task", "tracker_list_tasks", "tracker_visualize"]),
    ],
    stops: &[
        ("User denied execution", Outcome::Refused),
        ("User did not allow tool call", Outcome::Refused),
        ("denied by policy", Outcome::Blocked),
    ],
};

/// An entry in the list of commands in the background, with its process id and its exit code.
static EXITED: LazyLock<Regex> =
    pattern!(r"(?ms)^- \[PID ([0-9]+)\] EXITED: `.*?`(?: \(Exit Code: (-?[0-9]+)\))?(?: \(Signal: \w+\))?$");

/// The result of a subagent that the API's answer has stopped.
static API_ERROR: LazyLock<Regex> = pattern!(r#"\ASubagent '[^']*' failed\. Error: [^\n{]*\{[^\n]*"error"\s*:"#);

impl Session {
    pub(super) fn use_tools(
        &mut self,
        message: &Record,
        scope: u64,
        response_key: Option<u64>,
        place: Place,
        sink: &mut Sink,
    ) {
        for (number, call) in message.tool_calls.iter().enumerate() {
            let (id, tool) = (call.id.string().unwrap_or_else(|| number.to_string()), tool_name(call));
            let kind = if call.agent_id.exists() { ToolKind::Dispatch } else { TOOLS.kind_of(&tool) };
            let asked = ToolCall { id: &id, tool: &tool, kind, input: call.args, scope, response_key };
            self.state.call(&asked, place, sink);
            self.finish(call, &asked, place, sink);
        }
    }

    fn finish(&mut self, call: &Call, asked: &ToolCall, place: Place, sink: &mut Sink) {
        // After a resume, each of several parallel calls holds the results of all of them.
        let own = parts::results(&call.result).find(|it| call.id.exists() && it[0].function_response.id == call.id);
        let logged = Reply::logged(own.unwrap_or(&call.result));
        let Some(mut reply) = Reply::read(&call.status.text().unwrap_or_default(), asked.kind, logged) else { return };
        // A call that has ended has the time of its end.
        let ended = sink.visit(&self.thread, call.timestamp.time("timestamp").unwrap_or(place.ts), place.line as u64);
        let child_key = call.agent_id.text().map(|child| Thread::lead(SOURCE.name, &child).key);
        if asked.kind == ToolKind::Dispatch {
            if let Some(thread_key) = child_key.filter(|_| API_ERROR.is_match(&reply.text)) {
                let in_child = Place { thread_key, in_child: true, ..ended };
                Conversation::default().note(EventKind::ApiError, &thread_key.to_string(), in_child, sink);
            }
            judge_child(&mut reply);
        }
        if let Some(result) = reply.close(asked.id, &mut self.state, &TOOLS, ended, sink) {
            result.child_key = child_key;
        }
        if asked.tool == LIST_OF_COMMANDS {
            for found in EXITED.captures_iter(&reply.text) {
                let exit_code = found.get(2).and_then(|code| code.as_str().parse().ok());
                self.state.end_running(&found[1], exit_code, ended, sink);
            }
        } else if place.in_child && asked.tool == "complete_task" && reply.outcome == Outcome::Ok {
            sink.end_child(place.thread_key, Outcome::Ok, true, ended.ts);
        }
    }
}

/// The client calls a dispatch a success however its subagent has ended, and says how in the first lines.
fn judge_child(reply: &mut Reply) {
    let mut lines = reply.text.lines();
    let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let (outcome, reason) = match second.strip_prefix("Termination Reason: ") {
        Some("GOAL") => return,
        Some("ABORTED") => (Outcome::Killed, second.to_owned()),
        Some(_) => (Outcome::Failed, second.to_owned()),
        None if first.starts_with("Subagent '") && first.contains("' failed. ") => (Outcome::Failed, first.to_owned()),
        None => return,
    };
    reply.overrule(outcome, &reason);
}

/// The name for people, `TOOL (SERVER MCP Server)`, also shows where a server's name with underscores ends.
fn tool_name(call: &Call) -> String {
    let (name, shown) = (call.name.string().unwrap_or_default(), call.display_name.text().unwrap_or_default());
    let from_shown = shown.strip_suffix(" MCP Server)").and_then(|shown| shown.rsplit_once(" ("));
    let from_name = || name.strip_prefix("mcp_")?.trim_start_matches('_').split_once('_');
    match from_shown.map(|(tool, server)| (server, tool)).or_else(from_name) {
        Some((server, tool)) => mcp_name(server, tool.trim_start_matches('_')),
        None => name,
    }
}
