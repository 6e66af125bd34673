//! Parses a Gemini CLI session: one document that is rewritten, or lines that restate each other.

mod controls;
mod folder;
mod history;
pub(super) mod parts;
pub(super) mod reply;
mod tools;
mod user;
mod wire;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::history::{History, Step};
use self::wire::Record;
use crate::ingest::discover::{file_name, is_document, log_stem};
use crate::ingest::json::{Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, Disturbance, EventKind, NameKind, Response, Thread, key};
use crate::ingest::transcripts::{Conversation, DocumentFormat, Place, Sink, ThreadState, Tokens};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "gemini",
    title: "Gemini CLI",
    noun: "session",
    parser_version: 4,
    logs_work: true,
    usual_places: |places| vec![sessions_folder(places)],
    find: |places, search| search.folder(&sessions_folder(places), 4, is_session),
    find_in_project: None,
    variables: &["GEMINI_CLI_HOME"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &[
        "the branch",
        "the client's version",
        "the calls that compact a conversation, choose a model or write a title",
        "the time of compactions, hooks and approvals",
        "the lead's API errors without a terminal",
        "the skills and MCP tools on offer",
        "money spent",
    ],
    advice: Advice { instruction_file: Some("GEMINI.md"), ..Advice::NONE },
    controls: controls::CONTROLS,
    resembles: None,
    recognises: |record| record.has("sessionId") && record.has("projectHash"),
    reader: Reader::Document(DocumentFormat { read, depends_on: folder::registries }),
};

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
    let mut session = Session { thread, ..Session::default() };
    for (line, step) in &history.steps {
        document.check(*line, session.take(step, *line, sink));
    }
    if let (Some(title), Some(ts), None) = (header.summary.text(), sink.last_ts, &session.thread.child_id) {
        let place = sink.visit(&session.thread, ts, 1);
        sink.name(&id, NameKind::Title, &title, place);
    }
}

#[derive(Default)]
struct Session {
    thread: Thread,
    state: ThreadState,
    /// By the prompt's id, for a rewind.
    before_prompts: HashMap<String, Conversation>,
    /// The model of the latest answer that names one.
    model: Option<String>,
    /// The hash of the words with which a hook has just sent the model back to work.
    hook_reason: Option<u64>,
}

impl Session {
    fn take(&mut self, step: &Step, line: u64, sink: &mut Sink) -> Result<(), Reason> {
        let conversation = &mut self.state.conversation;
        match step {
            Step::Message(message) => return self.message(message, line, sink),
            Step::Compaction(summary, compaction) => {
                let place = sink.visit(&self.thread, summary.timestamp.time("timestamp")?, line);
                conversation.compact(&summary.id.text().unwrap_or_default(), *compaction, place, sink);
            }
            Step::Rewind(id) => self.before_prompts.get(id).into_iter().for_each(|it| conversation.rewind_to(it)),
            Step::Resume => conversation.disturb(Disturbance::Resume),
            Step::Restated => {}
        }
        Ok(())
    }

    fn message(&mut self, message: &Record, line: u64, sink: &mut Sink) -> Result<(), Reason> {
        let place = sink.visit(&self.thread, message.timestamp.time("timestamp")?, line);
        let (id, text) = (message.id.text().unwrap_or_default(), message.text());
        let note = |kind, sink: &mut Sink| self.state.conversation.note(kind, &id, place, sink);
        match message.role.text().as_deref() {
            Some("gemini") => self.answer(message, key(&[SOURCE.name, &id]), place, sink)?,
            Some("user") => self.hear(message, &id, place, sink),
            Some("info") if text.starts_with("Request cancelled") => note(EventKind::Interruption, sink),
            Some("error") if text.contains("API Error") => note(EventKind::ApiError, sink),
            Some("warning") if text.starts_with("Hook(s) ") => note(EventKind::HookError, sink),
            Some("warning") if let Some(reason) = text.strip_prefix("Agent execution blocked: ") => {
                self.hook_reason = Some(key(&[reason.trim()]));
            }
            Some("info" | "error" | "warning") => {}
            _ => sink.passed_over += 1,
        }
        Ok(())
    }

    fn answer(&mut self, message: &Record, own_key: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let counts = &message.tokens;
        let mut tokens =
            Tokens::read(counts.input, counts.output, counts.cached, Raw::default())?.without_cache_in_input();
        tokens.input += Tokens::count(counts.tool)?;
        tokens.output += Tokens::count(counts.thoughts)?;
        // An empty answer has its counts but names no model.
        self.model = message.model.string().or(self.model.take());
        // The client may log tool calls apart from their answer.
        let is_own_answer = message.model.exists() && (tokens.sum() > 0 || message.has_text());
        let response_key = tokens.show_a_call(if is_own_answer { message.size() } else { 0 }).then_some(own_key);
        if response_key.is_some() {
            let response = sink.response(own_key, self.model.as_deref(), place).with(tokens);
            self.state.conversation.respond(Response { output_bytes: message.size() as i64, ..response }, sink);
        }
        sink.without_usage += i64::from(is_own_answer && tokens.sum() == 0);
        self.use_tools(message, own_key, response_key, place, sink);
        Ok(())
    }
}
