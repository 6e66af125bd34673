//! Reads a task of the editor extensions from the entries that its panel shows.

use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};

use super::results::{self, Sent};
use super::wire::{HistoryItem, Record, Request, ToolEntry};
use super::{EXTENSIONS, SOURCE, TASK_HISTORY, TASK_ITEM, TOOLS};
use crate::ingest::discover::file_name;
use crate::ingest::json::{Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{Compaction, Place, Returned, Sink, ThreadState, Tokens, ToolCall};

/// A request's message enters the history about when the request's entry is made.
const SAME_REQUEST: TimeDelta = TimeDelta::seconds(30);

/// The entries that the model's answer gives rise to as it arrives.
const ANSWERS: &[&str] =
    &["text", "reasoning", "tool", "command", "use_mcp_server", "completion_result", "followup", "plan_mode_respond"];

/// A tool call that waits for the next request, which has its result.
struct Waiting {
    id: String,
    /// Its file or command.
    target: String,
    /// What later entries showed of it.
    shown: Option<(Outcome, String)>,
}

struct Task {
    id: String,
    thread: Thread,
    state: ThreadState,
    /// Roo and Kilo count cached tokens into the input, and Cline does not.
    is_roo: bool,
    model: Option<String>,
    last_call: Option<u64>,
    waiting: Vec<Waiting>,
    /// The hash of the id of the latest call for subagents.
    launch: Option<u64>,
    last_ts: Option<DateTime<Utc>>,
}

fn kind_of<'a>(entry: &Record<'a>) -> std::borrow::Cow<'a, str> {
    entry.say.or(entry.ask).text().unwrap_or_default()
}

pub(super) fn read(document: &Document, entries: &[(u64, Record)], sink: &mut Sink) {
    let path = &document.path;
    let id = path.parent().map(file_name).unwrap_or_default();
    let (item, history) =
        (document.companion(&path.with_file_name(TASK_ITEM)), document.companion(&path.with_file_name(TASK_HISTORY)));
    let is_roo = item.is_some() || path.ancestors().any(|folder| EXTENSIONS[1..].contains(&file_name(folder)));
    let item: HistoryItem = item.as_ref().map(Document::first).unwrap_or_default();
    let mut messages: Vec<(u64, Record)> = history.as_ref().map(Document::records).unwrap_or_default();
    messages.retain(|(_, message)| message.role.is("user"));
    let requests = entries.iter().map(|(_, entry)| entry).filter(|entry| entry.say.is("api_req_started"));
    let sent: Vec<Sent> = requests.enumerate().map(|(number, entry)| sent_with(entry, number, &messages)).collect();

    let folder = item
        .workspace
        .string()
        .or_else(|| sent.iter().find_map(|sent| sent.folder.clone()))
        .or_else(|| listed_folder(path, id));
    if !sink.begin(folder.as_deref(), None) {
        return;
    }
    let thread = match item.parent_task_id.text() {
        Some(parent) => Thread {
            kind: Some(ChildKind::Spawned.name()),
            agent: item.mode.string(),
            ..Thread::below(SOURCE.name, &parent, id)
        },
        None => Thread::lead(SOURCE.name, id),
    };
    let (state, waiting, model) = (ThreadState::default(), Vec::new(), item.model_id.string());
    let mut task =
        Task { id: id.to_owned(), thread, state, is_roo, model, last_call: None, waiting, launch: None, last_ts: None };
    let mut sent = sent.into_iter();
    for (at, (line, entry)) in entries.iter().enumerate() {
        let sent = entry.say.is("api_req_started").then(|| sent.next()).flatten().unwrap_or_default();
        let taken = entry.ts.time("ts").and_then(|ts| {
            let place = sink.visit(&task.thread, ts, *line);
            let taken = task.take(entry, sent, &entries[at + 1..], place, sink);
            task.last_ts = Some(ts);
            taken
        });
        document.check(*line, taken);
    }
}

/// Cline keeps a request's text in its entry. Roo has it only in the history, whose old messages have no time.
fn sent_with(entry: &Record, number: usize, messages: &[(u64, Record)]) -> Sent {
    let text = entry.text.text().unwrap_or_default();
    let own =
        Raw::of(&text).parse::<Request>().and_then(|request| request.request.text()).map(|text| Sent::in_text(&text));
    let in_history = || {
        let ts = entry.ts.time("ts").ok()?;
        let gap = |message: &Record| {
            message.ts.exists().then(|| message.ts.time("ts").ok()).flatten().map(|own| (own - ts).abs())
        };
        let by_number = messages.get(number).map(|(_, message)| message).filter(|message| !message.ts.exists());
        // Messages are in order of time, so the nearest is next to the first that is not earlier.
        let at = messages.partition_point(|(_, message)| message.ts.time("ts").map_or(true, |own| own < ts));
        let near = messages
            .iter()
            .skip(at.saturating_sub(1))
            .take(2)
            .filter_map(|(_, message)| Some((gap(message)?, message)));
        let nearest = near.filter(|(gap, _)| *gap < SAME_REQUEST).min_by_key(|(gap, _)| *gap);
        nearest.map(|(_, message)| message).or(by_number).map(Sent::in_message)
    };
    own.filter(|own| own.environment_bytes > 0 || !own.results.is_empty()).or_else(in_history).unwrap_or_default()
}

/// The folder that Cline's list of all tasks gives.
fn listed_folder(path: &Path, id: &str) -> Option<String> {
    let list = Document::read(&path.ancestors().nth(3)?.join("state/taskHistory.json")).ok()?;
    let items: Vec<(u64, HistoryItem)> = list.records();
    items.iter().find(|(_, item)| item.id.text().as_deref() == Some(id))?.1.cwd_on_task_initialization.string()
}

impl Task {
    fn take(
        &mut self,
        entry: &Record,
        sent: Sent,
        later: &[(u64, Record)],
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let (kind, text) = (kind_of(entry), entry.text.text().unwrap_or_default());
        let id = format!("cline {} {}", self.id, place.ts.timestamp_millis());
        self.model = entry.model_info.model_id.string().or(sent.model.clone()).or(self.model.take());
        let conversation = &mut self.state.conversation;
        match &*kind {
            "api_req_started" => {
                self.finish_tools(&sent, place, sink);
                self.state.conversation.hear(sent.environment_bytes, place.ts);
                self.request(&text, &id, later, place, sink)?;
            }
            "task" | "text" if self.last_ts.is_none() && place.in_child => {
                sink.thread_at(place).prompt_hash = Some(key(&[text.trim()]));
                conversation.hear(text.len(), place.ts);
            }
            "task" | "text" if self.last_ts.is_none() => {
                conversation.prompt(&id, text.len(), place, sink);
            }
            "user_feedback" if place.in_child => conversation.hear(text.len(), place.ts),
            "user_feedback" => {
                conversation.prompt(&id, text.len(), place, sink);
            }
            "tool" | "command" | "use_mcp_server" | "use_subagents" | "browser_action_launch"
                if !entry.partial.is_true() || !later.is_empty() =>
            {
                self.use_tool(&kind, &text, id, place, sink);
            }
            "command_output" | "mcp_server_response" | "subtask_result" => self.show(Outcome::Ok, &text),
            "error" => self.show(Outcome::Failed, &text),
            // The text of these is a file's name or content.
            "diff_error" => self.show(Outcome::Failed, "the edit does not match the file"),
            "clineignore_error" | "rooignore_error" | "command_permission_denied" => self.show(Outcome::Blocked, ""),
            "completion_result" if place.in_child => sink.end_child(place.thread_key, Outcome::Ok, true, place.ts),
            "api_req_failed" => conversation.note(EventKind::ApiError, &id, place, sink),
            "condense_context" if !entry.partial.is_true() => {
                conversation.compact(&id, Compaction::default(), place, sink)
            }
            // Restoring a checkpoint replaces the calls since then by their sum.
            "deleted_api_reqs" | "api_req_deleted" => {
                let total = self.response(&text, 0, &id, place, sink)?;
                let total = total.map(|total| Response {
                    is_total: true,
                    overlaps_calls: true,
                    started_at: self.last_ts.map(|ts| ts + TimeDelta::milliseconds(1)),
                    ..total
                });
                total.into_iter().for_each(|total| self.state.conversation.respond_aside(total, sink));
            }
            "subagent_usage" => {
                let children = Thread {
                    launch_key: self.launch,
                    agent: Some("subagents".into()),
                    ..Thread::child(SOURCE.name, &self.id, &id)
                };
                let place = sink.visit(&children, place.ts, place.line as u64);
                let total = self.response(&text, 0, &id, place, sink)?;
                total.into_iter().for_each(|total| {
                    self.state.conversation.respond_aside(Response { is_total: true, ..total }, sink)
                });
            }
            "" => sink.passed_over += 1,
            _ => {}
        }
        Ok(())
    }

    /// The counts in an entry's text, if it has any or the model wrote anything.
    fn response(
        &mut self,
        text: &str,
        output_bytes: usize,
        id: &str,
        place: Place,
        sink: &mut Sink,
    ) -> Result<Option<Response>, Reason> {
        let request: Request = Raw::of(text).parse().unwrap_or_default();
        self.is_roo |= request.api_protocol.exists();
        let tokens = Tokens::read(request.tokens_in, request.tokens_out, request.cache_reads, request.cache_writes)?;
        let tokens = if self.is_roo { tokens.without_cache_in_input() } else { tokens };
        if let Some(reason) = request.cancel_reason.text() {
            let kind = if reason == "user_cancelled" { EventKind::Interruption } else { EventKind::ApiError };
            self.state.conversation.note(kind, id, place, sink);
        }
        let response = sink.response(key(&[id]), self.model.as_deref(), place).with(tokens);
        Ok(tokens.show_a_call(output_bytes).then_some(Response { output_bytes: output_bytes as i64, ..response }))
    }

    /// A request's entry is made when it is sent, and the answer follows in entries of its own.
    fn request(
        &mut self,
        text: &str,
        id: &str,
        later: &[(u64, Record)],
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let is_own = |entry: &&Record| !entry.say.is("api_req_started") && !entry.say.is("user_feedback");
        let own = later.iter().map(|(_, entry)| entry).take_while(is_own);
        let answers: Vec<&Record> = own.filter(|entry| ANSWERS.contains(&&*kind_of(entry))).collect();
        let finished_at = answers.iter().filter_map(|entry| entry.ts.time("ts").ok()).max().max(Some(place.ts));
        let response = self.response(text, answers.iter().map(|entry| written_bytes(entry)).sum(), id, place, sink)?;
        self.last_call = response.as_ref().map(|response| response.key);
        let Some(response) = response else { return Ok(()) };
        self.state.conversation.respond(Response { started_at: Some(place.ts), finished_at, ..response }, sink);
        Ok(())
    }

    fn use_tool(&mut self, kind: &str, text: &str, id: String, place: Place, sink: &mut Sink) {
        let entry: ToolEntry = Raw::of(text).parse().unwrap_or_default();
        let command = text.trim_end_matches("REQ_APP");
        let (tool, input) = match (kind, entry.server_name.text()) {
            ("command", _) => (kind.to_owned(), serde_json::json!({ "command": command }).to_string()),
            (_, Some(server)) => {
                (format!("mcp__{server}__{}", entry.tool_name.text().unwrap_or("resource".into())), text.to_owned())
            }
            ("tool", _) if entry.tool.is("editedExistingFile") || entry.tool.is("appliedDiff") => {
                // Its `content` is a diff in the client's own form, and not the new text.
                (
                    entry.tool.string().unwrap_or_default(),
                    serde_json::json!({ "path": entry.path.text(), "diff": key(&[text]) }).to_string(),
                )
            }
            _ => (entry.tool.string().unwrap_or_else(|| kind.to_owned()), text.to_owned()),
        };
        match tool.as_str() {
            "summarizeTask" => return self.state.conversation.compact(&id, Compaction::default(), place, sink),
            "finishTask" => return,
            "use_subagents" => self.launch = Some(key(&[&id])),
            _ => {}
        }
        let call = ToolCall {
            id: &id,
            tool: &tool,
            kind: TOOLS.kind_of(&tool),
            input: Raw::of(&input),
            scope: 0,
            response_key: self.last_call,
        };
        self.state.call(&call, place, sink);
        let target = if kind == "command" { command.to_owned() } else { entry.path.string().unwrap_or(tool) };
        self.waiting.push(Waiting { id, target, shown: None });
    }

    fn show(&mut self, outcome: Outcome, text: &str) {
        match self.waiting.last_mut().map(|call| &mut call.shown) {
            Some(Some((Outcome::Ok, output))) if outcome == Outcome::Ok => output.extend(["\n", text]),
            Some(shown @ (None | Some((Outcome::Ok, _)))) => *shown = Some((outcome, text.to_owned())),
            _ => {}
        }
    }

    fn finish_tools(&mut self, sent: &Sent, place: Place, sink: &mut Sink) {
        let waiting = std::mem::take(&mut self.waiting);
        for (at, call) in waiting.iter().enumerate() {
            let in_order = sent.results.get(at).filter(|_| sent.results.len() == waiting.len());
            let told = in_order.or_else(|| sent.results.iter().find(|(heading, _)| heading.contains(&call.target)));
            let told = told.map(|(_, text)| results::returned(text));
            let shown =
                call.shown.as_ref().map(|(outcome, text)| Returned { outcome: *outcome, ..Returned::new(false, text) });
            let returned = match (told, shown) {
                (Some(told), Some(shown))
                    if shown.outcome == Outcome::Blocked
                        || told.outcome == Outcome::Ok && told.exit_code.is_none() && shown.outcome != Outcome::Ok =>
                {
                    Returned { bytes: told.bytes, ..shown }
                }
                (told, shown) => told.or(shown).unwrap_or(Returned::new(false, "")),
            };
            self.state.finish(&call.id, &returned, &TOOLS, place, sink);
        }
    }
}

/// The entry of a tool that reads or searches also holds what the tool found, which the model did not write.
fn written_bytes(entry: &Record) -> usize {
    let text = entry.text.text().unwrap_or_default();
    match Raw::of(&text).parse::<ToolEntry>().and_then(|call| Some((call.tool.text()?, call.path.size()))) {
        Some((tool, path_bytes)) if TOOLS.kind_of(&tool) != ToolKind::Edit => path_bytes,
        _ => text.len(),
    }
}
