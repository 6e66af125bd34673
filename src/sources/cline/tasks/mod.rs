//! Reads a task of the editor extensions from the entries that its panel shows.

mod entries;
mod results;
mod tools;
mod verdicts;

use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};

use self::entries::{
    CALLS, RESUMPTIONS, is_answer, is_api_error, is_compaction, is_draft, of_same_answer, written_bytes,
};
use self::results::{History, Sent};
use self::tools::Tools;
use super::wire::{HistoryItem, Record, Request, Setting, TaskMetadata, ToolEntry};
use super::{EXTENSIONS, SOURCE, TASK_HISTORY, TASK_ITEM, TASK_METADATA};
use crate::ingest::discover::file_name;
use crate::ingest::json::{Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, Disturbance, EventKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::{Compaction, Place, Sink, ThreadState, Tokens};

/// Cline passes on the input of these providers as they count it, with the cached tokens. Roo and Kilo do so for all.
const CACHE_IN_INPUT: &str =
    "openai openai-codex baseten doubao fireworks hicap huawei-cloud-maas litellm lmstudio oca qwen requesty xai zai";

struct Task {
    id: String,
    state: ThreadState,
    tools: Tools,
    is_roo: bool,
    model: Option<String>,
    provider: Option<String>,
    /// The hash of the id of the latest call for subagents.
    launch: Option<u64>,
    last_place: Option<Place>,
    /// Where the latest request's answer ended, unless it was cut short or the task has been closed since.
    answered: Option<Place>,
    /// The time of the latest compaction that was read ahead of its entry.
    compacted_at: Option<DateTime<Utc>>,
}

pub(super) fn read(document: &Document, mut entries: Vec<(u64, Record)>, sink: &mut Sink) {
    entries::put_in_order(&mut entries);
    let path = &document.path;
    let id = path.parent().map(file_name).unwrap_or_default();
    let [item, history, metadata] =
        [TASK_ITEM, TASK_HISTORY, TASK_METADATA].map(|name| document.companion(&path.with_file_name(name)));
    let is_roo = item.is_some() || path.ancestors().any(|folder| EXTENSIONS[1..].contains(&file_name(folder)));
    let item: HistoryItem = item.as_ref().map(Document::first).unwrap_or_default();
    let metadata: TaskMetadata = metadata.as_ref().map(Document::first).unwrap_or_default();
    let messages: Vec<(u64, Record)> = history.as_ref().map(Document::records).unwrap_or_default();
    let history = History::of(&messages);
    let requests = entries.iter().map(|(_, entry)| entry).filter(|entry| entry.say.is("api_req_started"));
    let sent: Vec<Sent> = requests.enumerate().map(|(number, entry)| history.sent_with(entry, number)).collect();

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
    let (state, tools, provider, launch, last_place, answered, compacted_at) = Default::default();
    let (id, model) = (id.to_owned(), item.model_id.string());
    let mut task = Task { id, state, tools, is_roo, model, provider, launch, last_place, answered, compacted_at };
    let mut sent = sent.into_iter();
    for (at, (line, entry)) in entries.iter().enumerate() {
        let sent = entry.say.is("api_req_started").then(|| sent.next()).flatten().unwrap_or_default();
        let taken = entry.ts.time("ts").and_then(|ts| {
            let (chosen, client) = (as_of(&metadata.model_usage, ts), as_of(&metadata.environment_history, ts));
            let model = entry.model_info.model_id.or(chosen.map(|chosen| chosen.model_id).unwrap_or_default());
            let provider = entry.model_info.provider_id.or(chosen.map(|it| it.model_provider_id).unwrap_or_default());
            task.model = model.string().or(sent.model.clone()).or(task.model.take());
            task.provider = provider.string().or(task.provider.take());
            sink.written_by(client.and_then(|client| client.cline_version.text()).as_deref());
            let place = sink.visit(&thread, ts, *line);
            let taken = task.take(entry, sent, &entries[at + 1..], place, sink);
            task.last_place = Some(place);
            taken
        });
        document.check(*line, taken);
    }
    if let Some(place) = task.last_place {
        task.tools.close(&mut task.state, place, sink);
    }
}

/// The setting that held at a time. The first is noted only after the task has begun.
fn as_of<'s, 'a>(settings: &'s [Setting<'a>], ts: DateTime<Utc>) -> Option<&'s Setting<'a>> {
    settings.iter().rfind(|setting| setting.ts.time("ts").is_ok_and(|since| since <= ts)).or(settings.first())
}

/// The folder that Cline's list of all tasks gives.
fn listed_folder(path: &Path, id: &str) -> Option<String> {
    let list = Document::read(&path.ancestors().nth(3)?.join("state/taskHistory.json")).ok()?;
    let items: Vec<(u64, HistoryItem)> = list.records();
    items.iter().find(|(_, item)| item.id.text().as_deref() == Some(id))?.1.cwd_on_task_initialization.string()
}

impl Task {
    fn id_at(&self, place: Place) -> String {
        format!("cline {} {}", self.id, place.ts.timestamp_millis())
    }

    fn take(
        &mut self,
        entry: &Record,
        sent: Sent,
        later: &[(u64, Record)],
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let (kind, text, id) = (entry.entry_kind(), entry.text.text().unwrap_or_default(), self.id_at(place));
        let conversation = &mut self.state.conversation;
        match &*kind {
            "api_req_started" => {
                self.tools.finish(sent.results, self.answered, &mut self.state, place, sink);
                self.state.conversation.hear(sent.environment_bytes, place.ts);
                self.request(&text, later, place, sink)?;
            }
            "task" | "text" if self.last_place.is_none() && place.in_child => {
                sink.thread_at(place).prompt_hash = Some(key(&[text.trim()]));
                conversation.hear(text.len(), place.ts);
            }
            "task" | "text" if self.last_place.is_none() => {
                conversation.prompt(&id, text.len(), place, sink);
            }
            "user_feedback" if place.in_child => conversation.hear(text.len(), place.ts),
            "user_feedback" => {
                conversation.prompt(&id, text.len(), place, sink);
            }
            kind if CALLS.contains(&kind) && !is_draft(entry, later) => self.use_tool(entry, &id, place, sink),
            kind if RESUMPTIONS.contains(&kind) => {
                conversation.disturb(Disturbance::Resume);
                self.tools.pause(self.last_place.unwrap_or(place).ts, true);
                self.answered = None;
            }
            "completion_result" if place.in_child => sink.end_child(place.thread_key, Outcome::Ok, true, place.ts),
            "completion_result" | "auto_approval_max_req_reached" | "mistake_limit_reached" if entry.ask.exists() => {
                self.tools.pause(place.ts, false);
            }
            _ if is_api_error(entry) => conversation.note(EventKind::ApiError, &id, place, sink),
            _ if is_compaction(entry) && self.compacted_at != Some(place.ts) => {
                conversation.compact(&id, Compaction { is_manual: Some(true), duration_s: None }, place, sink)
            }
            // Restoring a checkpoint replaces the calls since then by their sum.
            "deleted_api_reqs" | "api_req_deleted" => {
                let total = self.response(&text, 0, &id, place, sink)?;
                let total = total.map(|total| Response {
                    is_total: true,
                    overlaps_calls: true,
                    started_at: self.last_place.map(|last| last.ts + TimeDelta::milliseconds(1)),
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
            kind => self.tools.follow(kind, &text, place.ts),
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
        let has_cache = self.is_roo || CACHE_IN_INPUT.split(' ').any(|name| self.provider.as_deref() == Some(name));
        let tokens = if has_cache { tokens.without_cache_in_input() } else { tokens };
        let response = sink.response(key(&[id]), self.model.as_deref(), place).with(tokens);
        Ok(tokens.show_a_call(output_bytes).then_some(Response { output_bytes: output_bytes as i64, ..response }))
    }

    /// A request's entry is made when it is sent, and the answer follows in entries of its own.
    fn request(&mut self, text: &str, later: &[(u64, Record)], place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let (id, own) = (self.id_at(place), of_same_answer(later));
        // Roo makes the entry first, then compacts if it must, and only then calls the model.
        let compaction = own.clone().take_while(|entry| !is_answer(entry)).find(|entry| is_compaction(entry));
        self.compacted_at = compaction.and_then(Record::time);
        let sent = Place { ts: self.compacted_at.unwrap_or(place.ts), ..place };
        if self.compacted_at.is_some() {
            let compaction =
                Compaction { duration_s: Some((sent.ts - place.ts).as_seconds_f64()), is_manual: Some(false) };
            self.state.conversation.compact(&self.id_at(sent), compaction, sent, sink);
        }

        let cancelled = Raw::of(text).parse::<Request>().and_then(|request| request.cancel_reason.text());
        match cancelled.as_deref() {
            Some("user_cancelled") => self.state.conversation.note(EventKind::Interruption, &id, sent, sink),
            Some(_) if !own.clone().any(is_api_error) => {
                self.state.conversation.note(EventKind::ApiError, &id, sent, sink)
            }
            _ => {}
        }
        let answers: Vec<&Record> = own.filter(|entry| is_answer(entry)).collect();
        let ended = Place { ts: answers.iter().filter_map(|entry| entry.time()).fold(sent.ts, DateTime::max), ..place };
        let response = self.response(text, answers.iter().map(|entry| written_bytes(entry)).sum(), &id, sent, sink)?;
        self.tools.response_key = response.as_ref().map(|response| response.key);
        self.answered = (response.is_some() && cancelled.is_none()).then_some(ended);
        if let Some(response) = response {
            let response = Response { started_at: Some(sent.ts), finished_at: Some(ended.ts), ..response };
            self.state.conversation.respond(response, sink);
        }
        Ok(())
    }

    fn use_tool(&mut self, entry: &Record, id: &str, place: Place, sink: &mut Sink) {
        let text = entry.text.text().unwrap_or_default();
        let tool = Raw::of(&text).parse::<ToolEntry>().unwrap_or_default().tool;
        if tool.is("summarizeTask") {
            let compaction = Compaction { is_manual: Some(false), duration_s: None };
            self.state.conversation.compact(id, compaction, place, sink);
        } else if !tool.is("finishTask") {
            self.tools.call(entry, id, &mut self.state, place, sink);
            if entry.entry_kind() == "use_subagents" {
                self.launch = Some(key(&[id]));
            }
            // Roo logs every call as a question, also one that it allows by itself.
            let was_asked = (!self.is_roo).then_some(entry.ask.exists());
            self.tools.waiting.last_mut().into_iter().for_each(|call| call.was_asked = was_asked);
        }
    }
}
