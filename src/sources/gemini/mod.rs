//! Parses a Gemini CLI session: one document that is rewritten, or lines that restate each other.

mod controls;
mod folder;
mod history;
pub(super) mod parts;
mod wire;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::history::{History, Step};
use self::wire::{Call, Record};
use crate::ingest::discover::{file_name, is_document, log_stem};
use crate::ingest::json::{Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, NameKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{
    Compaction, Conversation, DocumentFormat, Place, Sink, ThreadState, Tokens, ToolCall, Toolset,
};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "gemini",
    title: "Gemini CLI",
    noun: "session",
    parser_version: 3,
    logs_work: true,
    usual_places: |places| vec![sessions_folder(places)],
    find: |places, search| search.folder(&sessions_folder(places), 4, is_session),
    find_in_project: None,
    variables: &["GEMINI_CLI_HOME"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &["the branch", "the client's version", "the calls that compact a conversation", "money spent"],
    advice: Advice { instruction_file: Some("GEMINI.md"), ..Advice::NONE },
    controls: controls::CONTROLS,
    resembles: None,
    recognises: |record| record.has("sessionId") && record.has("projectHash"),
    reader: Reader::Document(DocumentFormat { read, depends_on: |_| Vec::new() }),
};

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Edit, &["replace", "write_file"]),
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Search, &["grep_search", "search_file_content", "glob", "list_directory"]),
        (ToolKind::Web, &["web_fetch", "google_web_search"]),
        (ToolKind::Dispatch, &["invoke_agent", "delegate_to_agent", "codebase_investigator", "cli_help", "generalist"]),
        (ToolKind::Skill, &["activate_skill"]),
        (ToolKind::Plan, &["write_todos", "enter_plan_mode", "exit_plan_mode", "update_topic"]),
    ],
    stops: &[
        ("User denied execution", Outcome::Refused),
        ("User did not allow tool call", Outcome::Refused),
        ("denied by policy", Outcome::Blocked),
    ],
};

/// How the texts open that the client sends in the person's name.
const NOT_PROMPTS: &[&str] =
    &["<session_context>", "I ran the following shell command:", "System: ", "Please continue."];

fn sessions_folder(places: &Places) -> PathBuf {
    places.moved_by("GEMINI_CLI_HOME", "").join(".gemini/tmp")
}

fn is_session(path: &Path) -> bool {
    let is_in_chats = path.ancestors().skip(1).take(2).any(|folder| folder.ends_with("chats"));
    (is_in_chats || file_name(path).starts_with("session-")) && (is_document(path) || log_stem(path).is_some())
}

fn read(document: &Document, sink: &mut Sink) {
    let mut history = History::default();
    document.records().into_iter().for_each(|(line, record)| history.add(line, record));
    let header = &history.header;
    if !sink.begin(folder::of(&document.path, &history).as_deref(), header.start_time.time("startTime").ok()) {
        return;
    }
    sink.passed_over += history.passed_over;
    let id = header.session_id.text().unwrap_or(file_name(&document.path).split('.').next().unwrap_or_default().into());
    // A child's file lies in a folder that is named after its parent.
    let thread =
        match document.path.parent().map(file_name).filter(|name| header.kind.is("subagent") && *name != "chats") {
            Some(parent) => Thread { kind: Some(ChildKind::Spawned.name()), ..Thread::below(SOURCE.name, parent, &id) },
            None => Thread::lead(SOURCE.name, &id),
        };
    let mut session = Session { thread, state: ThreadState::default(), before_prompts: HashMap::new() };
    for (line, step) in &history.steps {
        document.check(*line, session.take(step, *line, sink));
    }
    if let (Some(title), Some(ts), None) = (header.summary.text(), sink.last_ts, &session.thread.child_id) {
        let place = sink.visit(&session.thread, ts, 1);
        sink.name(&id, NameKind::Title, &title, place);
    }
}

struct Session {
    thread: Thread,
    state: ThreadState,
    /// By the prompt's id, for a rewind.
    before_prompts: HashMap<String, Conversation>,
}

impl Session {
    fn take(&mut self, step: &Step, line: u64, sink: &mut Sink) -> Result<(), Reason> {
        let conversation = &mut self.state.conversation;
        let message = match step {
            Step::Message(message) | Step::Compaction(message) => message,
            Step::Rewind(id) => {
                self.before_prompts.get(id).into_iter().for_each(|earlier| conversation.rewind_to(earlier));
                return Ok(());
            }
        };
        let place = sink.visit(&self.thread, message.timestamp.time("timestamp")?, line);
        let (id, text) = (message.id.string().unwrap_or_default(), message.text());
        let event = match message.role.text().as_deref() {
            _ if matches!(step, Step::Compaction(_)) => {
                conversation.compact(&id, Compaction::default(), place, sink);
                return Ok(());
            }
            Some("gemini") => return self.answer(message, key(&[SOURCE.name, &id]), place, sink),
            Some("user") => {
                if message.is_tool_result() {
                    conversation.hear_result(place.ts);
                } else if NOT_PROMPTS.iter().any(|start| text.trim_start().starts_with(start)) {
                    conversation.hear(message.size(), place.ts);
                } else if place.in_child {
                    sink.thread_at(place).prompt_hash.get_or_insert(key(&[text.trim()]));
                    conversation.hear(message.size(), place.ts);
                } else {
                    self.before_prompts.insert(id.clone(), conversation.clone());
                    conversation.prompt(&id, message.size(), place, sink);
                }
                return Ok(());
            }
            Some("info") if text.starts_with("Request cancelled") => EventKind::Interruption,
            Some("error") if text.contains("API Error") => EventKind::ApiError,
            Some("warning") if text.starts_with("Hook(s) ") => EventKind::HookError,
            Some("info" | "error" | "warning") => return Ok(()),
            _ => {
                sink.passed_over += 1;
                return Ok(());
            }
        };
        conversation.note(event, &id, place, sink);
        Ok(())
    }

    fn answer(&mut self, message: &Record, own_key: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let counts = &message.tokens;
        let mut tokens =
            Tokens::read(counts.input, counts.output, counts.cached, Raw::default())?.without_cache_in_input();
        tokens.input += Tokens::count(counts.tool)?;
        tokens.output += Tokens::count(counts.thoughts)?;
        // A turn that a compaction restates names no model, and the client may log tool calls apart from their answer.
        let is_own_answer = message.model.exists() && (tokens.sum() > 0 || message.has_text());
        let response_key = tokens.show_a_call(if is_own_answer { message.size() } else { 0 }).then_some(own_key);
        if response_key.is_some() {
            let response = sink.response(own_key, message.model.text().as_deref(), place).with(tokens);
            self.state.conversation.respond(Response { output_bytes: message.size() as i64, ..response }, sink);
        }
        sink.without_usage += i64::from(is_own_answer && tokens.sum() == 0);
        for (number, call) in message.tool_calls.iter().enumerate() {
            let (id, tool) = (call.id.string().unwrap_or_else(|| number.to_string()), tool_name(call));
            let kind = if call.agent_id.exists() { ToolKind::Dispatch } else { TOOLS.kind_of(&tool) };
            let asked = ToolCall { id: &id, tool: &tool, kind, input: call.args, scope: own_key, response_key };
            self.state.call(&asked, place, sink);

            // A call is written when it ends, and has that time.
            let (text, bytes) = parts::reply(&call.result);
            let Some(returned) = parts::returned(&call.status.text().unwrap_or_default(), &text, bytes) else {
                continue;
            };
            let ended =
                sink.visit(&self.thread, call.timestamp.time("timestamp").unwrap_or(place.ts), place.line as u64);
            if let Some(result) = self.state.finish(&id, &returned, &TOOLS, ended, sink) {
                result.child_key = call.agent_id.text().map(|child| Thread::lead(SOURCE.name, &child).key);
            }
            if place.in_child && tool == "complete_task" && returned.outcome == Outcome::Ok {
                sink.end_child(place.thread_key, Outcome::Ok, true, ended.ts);
            }
        }
        Ok(())
    }
}

/// The name for people, `TOOL (SERVER MCP Server)`, also shows where a server's name with underscores ends.
fn tool_name(call: &Call) -> String {
    let (name, shown) = (call.name.string().unwrap_or_default(), call.display_name.text().unwrap_or_default());
    let from_shown = shown.strip_suffix(" MCP Server)").and_then(|shown| shown.rsplit_once(" ("));
    let from_name = || name.strip_prefix("mcp_")?.trim_start_matches('_').split_once('_');
    match from_shown.map(|(tool, server)| (server, tool)).or_else(from_name) {
        Some((server, tool)) => format!("mcp__{server}__{}", tool.trim_start_matches('_')),
        None => name,
    }
}
