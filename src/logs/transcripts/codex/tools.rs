//! Reads Codex's tool calls and their results: shell, patches, MCP, and the spawning of agents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::wire::Payload;
use super::{Place, task_name_hash, thread_key};
use crate::logs::json::{Entries, Raw};
use crate::logs::transcripts::Sink;
use crate::logs::transcripts::facts::{Ending, Outcome, ToolResult, ToolUse, key};
use crate::logs::transcripts::outcome::{self, Failure, tagged};

/// The kinds of call whose result needs more than a glance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Call {
    Spawn,
    Wait,
}

/// Those calls, while they have no result.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct OpenCalls(BTreeMap<u64, Call>);

impl OpenCalls {
    pub(super) fn read(&mut self, event: &str, payload: &Payload, place: &Place, sink: &mut Sink) {
        let call = payload.call_id.text().or_else(|| payload.event_id.text()).map(|id| key(&[&id]));
        match (event, call) {
            ("function_call" | "custom_tool_call" | "local_shell_call", Some(call)) => {
                self.call(call, payload, place, sink)
            }
            ("function_call_output" | "custom_tool_call_output", Some(call)) => self.output(call, payload, place, sink),
            ("mcp_tool_call_end", Some(call)) => mcp_call(call, payload, place, sink),
            ("collab_agent_spawn_end" | "sub_agent_activity", Some(call)) => {
                spawned(call, payload.new_thread_id.string().or_else(|| payload.agent_thread_id.string()), place, sink);
            }
            ("item_completed", _) if contains(payload.item, "SubAgentActivity") => {
                let item: Entries = payload.item.parse().unwrap_or_default();
                if let Some(id) = item.get("id").text() {
                    spawned(key(&[&id]), item.get("agent_thread_id").string(), place, sink);
                }
            }
            ("message", _)
                if contains(payload.content, "<subagent_notification>")
                    && payload.role.text().as_deref() != Some("assistant") =>
            {
                let text = text_of(payload.content);
                let note: Json = tagged(&text, "subagent_notification")
                    .and_then(|json| serde_json::from_str(json).ok())
                    .unwrap_or_default();
                if let Some(child) = note["agent_id"].as_str().or(note["agent_path"].as_str()) {
                    ended(child, &note["status"], place, sink);
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, call: u64, payload: &Payload, place: &Place, sink: &mut Sink) {
        let name = payload.name.string().unwrap_or_else(|| "shell".into());
        let input = [payload.arguments, payload.input].into_iter().find_map(Raw::text);
        let input = input.or(payload.action.json().map(Into::into)).unwrap_or_default();
        let arguments = || serde_json::from_str::<Json>(&input).unwrap_or_default();
        let mut tool_use = tool_use(call, name, &input, place, sink);
        match tool_use.tool.as_str() {
            "exec_command" | "shell" | "shell_command" | "container.exec" => match script(&arguments()) {
                // Older builds edit through the shell tool, and such a command is a file's content.
                Some(patch) if patch.trim_start().starts_with("apply_patch") => {
                    (tool_use.tool, tool_use.file_path) =
                        ("apply_patch".into(), patched_file(&patch, sink.path.as_deref()))
                }
                script => tool_use.run(script.as_deref()),
            },
            "exec" => tool_use.run(scripts_in_code(&input).as_deref()),
            "apply_patch" => tool_use.file_path = patched_file(&input, sink.path.as_deref()),
            "spawn_agent" => {
                let arguments = arguments();
                tool_use.launched_agent = Some(arguments["agent_type"].as_str().unwrap_or("default").to_owned());
                tool_use.requested_model = arguments["model"].as_str().map(String::from);
                tool_use.prompt_hash = arguments["task_name"].as_str().map(task_name_hash);
                self.0.insert(call, Call::Spawn);
            }
            "wait" | "wait_agent" => drop(self.0.insert(call, Call::Wait)),
            _ => {}
        }
        if let Some(server) = payload.namespace.text().filter(|namespace| namespace.starts_with("mcp__")) {
            tool_use.tool = format!("{}__{}", server.trim_end_matches('_'), tool_use.tool);
        }
        sink.facts.tool_uses.push(tool_use);
    }

    fn output(&mut self, call: u64, payload: &Payload, place: &Place, sink: &mut Sink) {
        let text = text_of(payload.output);
        let mut result = result(call, place, sink);
        match self.0.remove(&call) {
            Some(Call::Spawn) => match serde_json::from_str::<Json>(&text) {
                Ok(answer) => {
                    (result.child_key, result.in_background) = (answer["agent_id"].as_str().map(thread_key), true)
                }
                Err(_) => result.fail(Failure::read(&text)),
            },
            Some(Call::Wait) => {
                let answer: Json = serde_json::from_str(&text).unwrap_or_default();
                for (child, status) in answer["status"].as_object().into_iter().flatten() {
                    ended(child, status, place, sink);
                }
            }
            None => failure(&text).into_iter().for_each(|failure| result.fail(failure)),
        }
        sink.facts.tool_results.push(result);
    }
}

fn contains(value: Raw, words: &str) -> bool {
    value.json().is_some_and(|json| json.contains(words))
}

/// The text of a value that is a string or a list of text blocks.
fn text_of(value: Raw) -> String {
    let joined = || {
        value.parse::<Vec<Entries>>().map(|blocks| blocks.iter().filter_map(|block| block.get("text").text()).collect())
    };
    value.string().or_else(joined).unwrap_or_default()
}

fn tool_use(call: u64, tool: String, input: &str, place: &Place, sink: &Sink) -> ToolUse {
    ToolUse {
        key: call,
        thread_key: place.thread_key,
        in_child: place.in_child,
        ts: place.ts,
        path: sink.path.clone(),
        tool,
        input_hash: key(&[input]),
        file_born_at: sink.job.file.born_at,
        source_id: sink.job.source_id,
        line: place.line,
        ..ToolUse::default()
    }
}

fn result(call: u64, place: &Place, sink: &Sink) -> ToolResult {
    ToolResult {
        key: call,
        ts: place.ts,
        outcome: Outcome::Ok.name(),
        source_id: sink.job.source_id,
        ..ToolResult::default()
    }
}

/// A command is a string, or the words of `bash -lc SCRIPT` or of a program.
fn script(arguments: &Json) -> Option<String> {
    match if arguments["cmd"].is_null() { &arguments["command"] } else { &arguments["cmd"] } {
        Json::String(script) => Some(script.clone()),
        Json::Array(words) => match words.iter().filter_map(Json::as_str).collect::<Vec<_>>()[..] {
            [_, "-lc" | "-c", script] => Some(script.to_owned()),
            ref words => Some(words.join(" ")),
        },
        _ => None,
    }
}

/// The commands that a piece of code passes to `exec_command`.
fn scripts_in_code(code: &str) -> Option<String> {
    let scripts: Vec<String> = (code.split("exec_command(").skip(1))
        .filter_map(|call| {
            let value = call.split_once("cmd")?.1.trim_start_matches(['"', ':', ' ']);
            let from_quote = call.get(call.len() - value.len() - 1..)?;
            serde_json::Deserializer::from_str(from_quote).into_iter().next()?.ok()
        })
        .collect();
    (!scripts.is_empty()).then(|| scripts.join("\n"))
}

/// The first file of a patch.
fn patched_file(patch: &str, cwd: Option<&str>) -> Option<String> {
    let file = patch.split_once(" File: ")?.1.lines().next()?.split("\\n").next()?.trim();
    Some(cwd.map_or_else(|| file.to_owned(), |cwd| crate::files::path_text(&std::path::Path::new(cwd).join(file))))
}

/// Codex flags no error, so the header that it puts above a tool's output has to tell.
fn failure(text: &str) -> Option<Failure> {
    let exit_code = if text.starts_with("{\"output\"") {
        serde_json::from_str::<Json>(text).ok().and_then(|output| output["metadata"]["exit_code"].as_i64())
    } else {
        let mut header = text.lines().take(6).take_while(|line| *line != "Output:");
        header.find_map(|line| {
            line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))?.parse().ok()
        })
    };
    if let Some(code) = exit_code {
        return (code != 0).then(|| Failure::exited(code));
    }
    if let Some(rest) = text.strip_prefix("Script failed") {
        return Some(Failure::read(rest.split_once("Script error:").map_or("", |(_, error)| error)).without_output());
    }
    let failure = Failure::read(text);
    let has_failed = text.lines().next().is_some_and(|line| {
        line.starts_with("apply_patch verification failed") || line.starts_with("exec_command failed")
    });
    (has_failed || failure.outcome != Outcome::Failed).then(|| failure.without_output())
}

fn mcp_call(call: u64, payload: &Payload, place: &Place, sink: &mut Sink) {
    let invocation: Entries = payload.invocation.parse().unwrap_or_default();
    let (Some(server), Some(tool)) = (invocation.get("server").text(), invocation.get("tool").text()) else { return };
    let input = invocation.get("arguments").json().unwrap_or_default();
    sink.facts.tool_uses.push(tool_use(call, format!("mcp__{server}__{tool}"), input, place, sink));

    let answer: Entries = payload.result.parse().unwrap_or_default();
    let reply: Entries = answer.get("Ok").parse().unwrap_or_default();
    let mut result = result(call, place, sink);
    if let Some(error) = answer.get("Err").text() {
        result.fail(Failure::read(&error));
    } else if reply.get("isError").is_true() || reply.get("is_error").is_true() {
        result.fail(Failure::read(&text_of(reply.get("content"))));
    }
    sink.facts.tool_results.push(result);
}

fn spawned(call: u64, child_id: Option<String>, place: &Place, sink: &mut Sink) {
    if let Some(child_id) = child_id {
        sink.facts.tool_results.push(ToolResult {
            child_key: Some(thread_key(&child_id)),
            in_background: true,
            ..result(call, place, sink)
        });
    }
}

/// A status is a word, or an object whose one key is that word.
fn ended(child_id: &str, status: &Json, place: &Place, sink: &mut Sink) {
    let word = status.as_str().or_else(|| status.as_object()?.keys().next().map(String::as_str));
    if let Some(outcome) = word.and_then(outcome::of_status) {
        sink.facts.endings.push(Ending {
            key: key(&["codex", child_id, outcome.name()]),
            ts: place.ts,
            thread_key: Some(thread_key(child_id)),
            outcome: outcome.name(),
            source_id: sink.job.source_id,
            ..Ending::default()
        });
    }
}
