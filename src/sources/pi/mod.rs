//! Parses a pi session. A fork copies entries, and old files get new ids, so facts are keyed on times and sizes.

mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use self::wire::{Entry, Message, Usage};
use crate::ingest::controls::Controls;
use crate::ingest::discover::{file_name, log_stem};
use crate::ingest::json::{self, Reason};
use crate::ingest::transcripts::facts::{EventKind, NameKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{
    Compaction, Conversation, Parser, Place, Returned, Sink, ThreadState, Tokens, ToolCall, Toolset,
};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "pi",
    title: "pi",
    noun: "session",
    parser_version: 3,
    logs_work: true,
    usual_places,
    find: |places, search| usual_places(places).iter().for_each(|folder| search.folder(folder, usize::MAX, is_session)),
    find_in_project: None,
    variables: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &["the branch", "the client's version", "refusals", "money spent"],
    advice: Advice { instruction_file: Some("AGENTS.md"), ..Advice::NONE },
    controls: Controls::NONE,
    resembles: None,
    recognises: |line| line.get("type").is("session") && line.has("id") && line.has("cwd"),
    reader: Reader::Transcript(|path, state| Box::new(Session::new(path, state))),
};

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read"]),
        (ToolKind::Edit, &["edit", "write"]),
        (ToolKind::Shell, &["bash"]),
        (ToolKind::Search, &["grep", "find", "ls"]),
        (ToolKind::Web, &["web_search", "web_fetch", "fetch_content"]),
        (ToolKind::Dispatch, &["subagent"]),
    ],
    stops: &[
        ("Command aborted", Outcome::Killed),
        ("Operation aborted", Outcome::Killed),
        ("Skipped due to queued user message", Outcome::Killed),
        ("Tool execution was blocked", Outcome::Blocked),
    ],
};

/// Types of entry that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &["thinking_level_change", "custom", "label"];

fn usual_places(places: &Places) -> Vec<PathBuf> {
    let usual = places.moved_by("PI_CODING_AGENT_DIR", ".pi/agent").join("sessions");
    [Some(usual), places.path_variable("PI_CODING_AGENT_SESSION_DIR")].into_iter().flatten().collect()
}

/// Extensions keep copies of their children's sessions among their artifacts.
fn is_session(path: &Path) -> bool {
    log_stem(path).is_some() && !path.ancestors().any(|folder| folder.ends_with("subagent-artifacts"))
}

/// The id in a name such as `2026-05-25T00-11-56-261Z_ID`.
fn id_in(name: &str) -> Option<&str> {
    name.split_once("Z_").filter(|(time, _)| time.starts_with("20") && time.contains('T')).map(|(_, id)| id)
}

struct Session {
    /// For a child, which an extension puts under a folder that is named like its parent's file.
    parent_id: Option<String>,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    id: String,
    cwd: Option<String>,
    began_at: Option<DateTime<Utc>>,
    model: Option<String>,
    thread: ThreadState,
    /// The hash of the latest entry's id.
    leaf: u64,
    /// The conversation before each prompt, by the hash of the id of the prompt's parent. A rewind leads there.
    before_prompts: BTreeMap<u64, Conversation>,
}

impl Session {
    fn new(path: &Path, state: Option<&str>) -> Self {
        let stem = log_stem(path).unwrap_or_default();
        let named = || State { id: id_in(stem).unwrap_or(stem).to_owned(), ..State::default() };
        let parent_id = path.ancestors().skip(1).find_map(|folder| id_in(file_name(folder))).map(String::from);
        Self { parent_id, state: state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_else(named) }
    }
}

impl State {
    /// A call, if it used any token or the model wrote anything.
    fn response(
        &self,
        usage: &Usage,
        output_bytes: usize,
        id: &str,
        place: Place,
        sink: &mut Sink,
    ) -> Result<Option<Response>, Reason> {
        let tokens = usage.tokens()?;
        let for_1h = Tokens::count(usage.cache_write_1h)?;
        let own_key = key(&[SOURCE.name, id, &format!("{} {} {}", tokens.input, tokens.output, tokens.cache_read)]);
        let response = sink.response(own_key, self.model.as_deref(), place).with(tokens).with_hour_writes(for_1h);
        Ok(tokens.show_a_call(output_bytes).then_some(Response { output_bytes: output_bytes as i64, ..response }))
    }

    fn message(&mut self, message: &Message, parent: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let own_time = message.timestamp.time("timestamp").ok();
        let id = format!("pi {} {}", own_time.unwrap_or(place.ts).timestamp_millis(), message.size());
        match message.role.text().as_deref() {
            Some("user") if place.in_child => {
                let task = key(&[message.text().trim_start_matches("Task: ").trim()]);
                sink.thread_at(place).prompt_hash.get_or_insert(task);
                self.thread.conversation.hear(message.size(), place.ts);
            }
            Some("user") => {
                self.before_prompts.insert(parent, self.thread.conversation.clone());
                self.thread.conversation.prompt(&id, message.size(), place, sink);
            }
            Some("assistant") => self.answer(message, own_time, place, sink)?,
            Some("toolResult") => {
                // A tool may call a model itself. A child's calls are in its own file.
                if let Some(used) =
                    self.response(&message.usage, 0, &id, place, sink)?.filter(|_| !message.tool_name.is("subagent"))
                {
                    let total = Response { is_total: true, model: None, price_model: None, ..used };
                    self.thread.conversation.respond_aside(total, sink);
                }
                let (text, has_failed) = (message.text(), message.is_error.is_true());
                let exited = text.rsplit_once("Command exited with code ").filter(|_| has_failed);
                let exited = exited.and_then(|(output, code)| Some((output.trim_end(), code.trim().parse().ok()?)));
                let (output, exit_code) = exited.unzip();
                let returned =
                    Returned { bytes: message.size(), exit_code, ..Returned::new(has_failed, output.unwrap_or(&text)) };
                self.thread.finish(&message.tool_call_id.text().unwrap_or_default(), &returned, &TOOLS, place, sink);
            }
            Some("bashExecution") if message.exclude_from_context.is_true() => {}
            Some("bashExecution" | "custom" | "hookMessage") => {
                self.thread
                    .conversation
                    .hear(message.size() + message.command.size() + message.output.size(), place.ts);
            }
            _ => sink.passed_over += 1,
        }
        Ok(())
    }

    fn answer(
        &mut self,
        message: &Message,
        asked_at: Option<DateTime<Utc>>,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        self.model = message.model.string().or(self.model.take());
        let id = format!(
            "pi {} {}",
            asked_at.unwrap_or(place.ts).timestamp_millis(),
            self.model.as_deref().unwrap_or_default()
        );
        let response = self.response(&message.usage, message.size(), &id, place, sink)?;
        let response_key = response.as_ref().map(|response| response.key);
        sink.without_usage += i64::from(!message.usage.input.exists());
        if let Some(response) = response {
            let request_key = message.response_id.text().map(|id| key(&[&id]));
            let started_at = asked_at.map(|asked_at| asked_at.min(place.ts));
            self.thread.conversation.respond(Response { started_at, request_key, ..response }, sink);
        }
        match message.stop_reason.text().as_deref() {
            Some("aborted") => self.thread.conversation.note(EventKind::Interruption, &id, place, sink),
            Some("error") => self.thread.conversation.note(EventKind::ApiError, &id, place, sink),
            _ => {}
        }
        for block in message.content.items().filter(|block| block.kind.is("toolCall")) {
            let (call_id, tool) = (block.id.text().unwrap_or_default(), block.name.text().unwrap_or_default());
            let (kind, scope) = (TOOLS.kind_of(&tool), response_key.unwrap_or(key(&[&id])));
            self.thread.call(
                &ToolCall { id: &call_id, tool: &tool, kind, input: block.arguments, scope, response_key },
                place,
                sink,
            );
        }
        Ok(())
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let (entry, state): (Entry, _) = (json::parse(bytes)?, &mut self.state);
        let kind = entry.kind.text().unwrap_or_default();
        if kind == "session" {
            let (id, began_at) =
                (entry.id.string().unwrap_or_else(|| state.id.clone()), entry.timestamp.time("timestamp").ok());
            *state = State { id, cwd: entry.cwd.string(), began_at, ..State::default() };
        }
        if (kind == "session" || sink.path.is_none()) && !sink.begin(state.cwd.as_deref(), state.began_at)
            || !sink.enter(None)
        {
            return Ok(());
        }
        let parent = key(&[&entry.parent_id.text().unwrap_or_default()]);
        if let Some(earlier) = state.before_prompts.get(&parent).filter(|_| entry.id.exists() && parent != state.leaf) {
            state.thread.conversation.rewind_to(earlier);
        }
        state.leaf = key(&[&entry.id.text().unwrap_or_default()]);
        if !["session", "message", "model_change", "compaction", "branch_summary", "custom_message", "session_info"]
            .contains(&&*kind)
        {
            sink.passed_over += i64::from(!IRRELEVANT_TYPES.contains(&&*kind));
            return Ok(());
        }
        let thread = match &self.parent_id {
            Some(parent_id) => Thread::below(SOURCE.name, parent_id, &state.id),
            None => Thread::lead(SOURCE.name, &state.id),
        };
        let place = sink.visit(&thread, entry.timestamp.or(entry.message.timestamp).time("timestamp")?, number);
        match &*kind {
            "message" => state.message(&entry.message, parent, place, sink)?,
            "model_change" => state.model = entry.model_id.string(),
            "custom_message" => state.thread.conversation.hear(entry.content.size(), place.ts),
            "compaction" | "branch_summary" => {
                let id = format!("pi {} {}", place.ts.timestamp_millis(), entry.summary.size());
                if let Some(response) = state.response(&entry.usage, 0, &id, place, sink)? {
                    state.thread.conversation.respond_aside(response, sink);
                }
                if kind == "compaction" {
                    state.thread.conversation.compact(&id, Compaction::default(), place, sink);
                } else {
                    state.thread.conversation.hear(entry.summary.size(), place.ts);
                }
            }
            "session_info" if let Some(title) = entry.name.text() => {
                sink.name(&state.id, NameKind::Title, &title, place)
            }
            _ => {}
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(&self.state).ok()
    }
}
