//! Reads one session, whichever generation stored it.
//!
//! A fork copies messages under new ids, so facts are keyed on times, models and counts.

use chrono::{DateTime, Utc};

use super::SOURCE;
use super::wire::{Counts, Error, Message, Part, time};
use crate::ingest::agent_name;
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, NameKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{
    Compaction, IMAGE_BYTES, Place, Returned, Sink, ThreadState, Tokens, ToolCall, Toolset,
};

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read"]),
        (ToolKind::Edit, &["edit", "multiedit", "write", "patch", "apply_patch"]),
        (ToolKind::Shell, &["bash", "shell"]),
        (ToolKind::Search, &["grep", "glob", "list", "lsp", "codebase_search"]),
        (ToolKind::Web, &["webfetch", "websearch", "codesearch"]),
        (ToolKind::Dispatch, &["task", "subagent"]),
        (ToolKind::Skill, &["skill"]),
        (ToolKind::Plan, &["todowrite", "todoread", "plan_enter", "plan_exit"]),
    ],
    stops: &[
        ("The user rejected permission", Outcome::Refused),
        ("The user dismissed this question", Outcome::Refused),
        ("The user has specified a rule", Outcome::Blocked),
        ("Tool execution aborted", Outcome::Killed),
        ("Tool execution interrupted", Outcome::Killed),
    ],
};

/// From this version on, the output leaves out reasoning.
const FIRST_TO_SPLIT_REASONING: [u32; 3] = [1, 3, 16];

/// What the client puts before a command that the person ran.
const USERS_COMMAND: &str = "The following tool was executed by the user";

/// Types of message that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &["agent-switched", "model-switched", "location-switched", "idle", "shell"];

pub(super) struct Header {
    pub(super) id: String,
    pub(super) parent_id: Option<String>,
    pub(super) directory: Option<String>,
    pub(super) version: Option<String>,
    pub(super) title: Option<String>,
    pub(super) created_at: Option<DateTime<Utc>>,
}

pub(super) struct Session {
    thread: Thread,
    state: ThreadState,
    has_reasoning_in_output: bool,
    /// True when the next message only records a command that the person ran.
    is_users_command: bool,
    /// Whether a person asked for the compaction that the next summary answers.
    is_compaction_manual: Option<bool>,
}

impl Session {
    /// `None` for a session of an excluded project.
    pub(super) fn begin(header: &Header, sink: &mut Sink) -> Option<Self> {
        if !sink.begin(header.directory.as_deref(), header.created_at) {
            return None;
        }
        sink.written_by(header.version.as_deref());
        let thread = match &header.parent_id {
            Some(parent) => {
                Thread { kind: Some(ChildKind::Spawned.name()), ..Thread::below(SOURCE.name, parent, &header.id) }
            }
            None => Thread::lead(SOURCE.name, &header.id),
        };
        let thread = Thread { trusts_last_word: true, ..thread };
        let place = header.created_at.map(|ts| sink.visit(&thread, ts, 1));
        if let (Some(place), Some(title), None) = (place, &header.title, &header.parent_id) {
            sink.name(&header.id, NameKind::Title, title, place);
        }
        let version = header.version.as_deref().unwrap_or_default();
        let version: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        // A build from source calls itself 0.0.0.
        let has_reasoning_in_output = version[..] > [0, 0, 0][..] && version[..] < FIRST_TO_SPLIT_REASONING[..];
        Some(Self {
            thread,
            state: ThreadState::default(),
            has_reasoning_in_output,
            is_users_command: false,
            is_compaction_manual: None,
        })
    }

    /// Takes the next message. `kind` is its role or, in 2.x, its type.
    pub(super) fn take(
        &mut self,
        kind: &str,
        message: &Message,
        parts: &[Part],
        is_last: bool,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        if !["user", "assistant", "compaction", "synthetic", "system", "skill"].contains(&kind) {
            sink.passed_over += i64::from(!IRRELEVANT_TYPES.contains(&kind));
            return Ok(());
        }
        if !sink.enter(message.path.cwd.text().as_deref()) {
            return Ok(());
        }
        let place = sink.visit(&self.thread, message.time.created.time("time.created")?, 1);
        let is_users_command = std::mem::take(&mut self.is_users_command);
        match kind {
            "user" => self.hear(message, parts, place, sink),
            "assistant" if is_users_command => {
                self.state.conversation.hear(parts.iter().map(|part| part.state.output.size()).sum(), place.ts);
            }
            "assistant" => self.answer(message, parts, message.summary.is_true(), is_last, place, sink)?,
            "compaction" if message.status.is("completed") => {
                self.answer(message, parts, true, is_last, place, sink)?
            }
            _ => self.state.conversation.hear(message.text.size(), place.ts),
        }
        Ok(())
    }

    fn hear(&mut self, message: &Message, parts: &[Part], place: Place, sink: &mut Sink) {
        let is_image = |part: &Part| part.mime.text().is_some_and(|mime| mime.starts_with("image/"));
        let size = |part: &Part| if is_image(part) { IMAGE_BYTES } else { part.text.size() };
        let bytes = message.text.size() + parts.iter().filter(|part| !part.ignored.is_true()).map(size).sum::<usize>();
        let is_persons =
            |part: &&Part| !part.synthetic.is_true() && !part.ignored.is_true() && !part.kind.is("compaction");
        let said =
            parts.iter().find(is_persons).map(|part| part.text).or(message.text.exists().then_some(message.text));
        self.is_users_command = parts.iter().any(|part| part.synthetic.is_true() && part.text.is(USERS_COMMAND));
        let request = parts.iter().find(|part| part.kind.is("compaction") && part.auto.exists());
        self.is_compaction_manual = request.map(|part| !part.auto.is_true());
        match said {
            Some(_) if !place.in_child => {
                self.state.conversation.prompt(
                    &format!("opencode {}", place.ts.timestamp_millis()),
                    bytes,
                    place,
                    sink,
                );
                return;
            }
            Some(text) => {
                sink.thread_at(place).prompt_hash.get_or_insert(key(&[text.text().unwrap_or_default().trim()]));
            }
            None => {}
        }
        self.state.conversation.hear(bytes, place.ts);
    }

    /// The five counts are disjoint now, but were not always. Where there is a total, it shows which.
    fn tokens(&self, counts: &Counts) -> Result<Tokens, Reason> {
        let logged = Tokens::read(counts.input, counts.output, counts.cache.read, counts.cache.write)?;
        let reasoning = Tokens::count(counts.reasoning)?;
        let with_reasoning = Tokens { output: logged.output + reasoning, ..logged };
        let readings =
            [with_reasoning, logged, with_reasoning.without_cache_in_input(), logged.without_cache_in_input()];
        let total = Tokens::count(counts.total)?;
        let usual = if self.has_reasoning_in_output && logged.output >= reasoning { logged } else { with_reasoning };
        Ok(readings.into_iter().find(|tokens| total > 0 && tokens.sum() == total).unwrap_or(usual))
    }

    fn answer(
        &mut self,
        message: &Message,
        parts: &[Part],
        is_summary: bool,
        is_last: bool,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let model = message.model_id.or(message.model.id).text();
        let id = format!("opencode {} {}", place.ts.timestamp_millis(), model.as_deref().unwrap_or_default());
        let completed_at = time(message.time.completed);
        if let Some(agent) = message.agent.or(message.mode).text().filter(|_| place.in_child && !is_summary) {
            sink.thread_at(place).agent.get_or_insert_with(|| agent_name(&agent));
        }
        // A message keeps only the counts of its last step, and each step is a call.
        let is_end = |part: &Part| part.kind.is("step-finish");
        let has_steps = parts.iter().any(is_end);
        let steps: Vec<&[Part]> = if has_steps { parts.split_inclusive(is_end).collect() } else { vec![parts] };
        let (mut started_at, mut response_key) = (place.ts, None);
        for (number, step) in steps.into_iter().enumerate() {
            let counts = if has_steps {
                step.last().filter(|part| is_end(part)).map(|part| &part.tokens)
            } else {
                Some(&message.tokens)
            };
            let tokens = counts.map(|counts| self.tokens(counts)).transpose()?.unwrap_or_default();
            let output_bytes: usize = step.iter().map(|part| part.text.size() + part.state.input.size()).sum();
            // A step has zeros until it ends, and its key would change with them.
            let has_ended = if has_steps { counts.is_some() } else { completed_at.is_some() };
            if tokens.show_a_call(if has_ended { output_bytes } else { 0 }) {
                sink.without_usage += i64::from(tokens.sum() == 0 && !message.error.exists());
                let own_key = match tokens.sum() {
                    0 => key(&[&id, &format!("step {number}")]),
                    _ => key(&[&id, &format!("{} {} {}", tokens.input, tokens.output, tokens.cache_read)]),
                };
                let written_at = time(message.time.streamed).or_else(|| step.iter().filter_map(Part::written_at).max());
                let finished_at = written_at.or(completed_at).unwrap_or(started_at).max(started_at);
                let response = sink.response(own_key, model.as_deref(), Place { ts: started_at, ..place }).with(tokens);
                let output_bytes = output_bytes as i64;
                let response =
                    Response { started_at: Some(started_at), finished_at: Some(finished_at), output_bytes, ..response };
                if is_summary {
                    self.state.conversation.respond_aside(response, sink);
                } else {
                    self.state.conversation.respond(response, sink);
                }
                (started_at, response_key) = (finished_at, Some(own_key));
            }
            for part in step.iter().filter(|part| part.kind.is("tool")) {
                // Until the model has written the arguments, a call's input is empty.
                let is_written = !part.state.status.is("pending") && !part.state.status.is("streaming");
                if is_written || !is_last || completed_at.is_some() {
                    started_at = started_at.max(self.use_tool(part, key(&[&id]), response_key, place, sink));
                }
            }
        }

        let ended = sink.visit(&self.thread, completed_at.unwrap_or(started_at), 1);
        let error: Error = message.error.parse().unwrap_or_default();
        let is_aborted = error.name.is("MessageAbortedError") || error.kind.is("aborted");
        let outcome = if message.error.exists() {
            let kind = if is_aborted { EventKind::Interruption } else { EventKind::ApiError };
            self.state.conversation.note(kind, &id, ended, sink);
            Some(if is_aborted { Outcome::Killed } else { Outcome::Failed })
        } else if is_summary && (completed_at.is_some() || message.status.exists()) {
            let duration_s = completed_at.map(|ts| (ts - place.ts).as_seconds_f64());
            // In 2.x the summary gives the reason, and before that the message that asked for it.
            let mut compaction = Compaction::triggered_by(message.reason, duration_s);
            compaction.is_manual = compaction.is_manual.or(self.is_compaction_manual.take());
            self.state.conversation.compact(&id, compaction, ended, sink);
            None
        } else {
            (message.finish.is("stop") && completed_at.is_some()).then_some(Outcome::Ok)
        };
        if let Some(outcome) = outcome.filter(|_| place.in_child) {
            sink.end_child(place.thread_key, outcome, true, ended.ts);
        }
        Ok(())
    }

    /// Adds a call with its result, and returns the time of the later one.
    fn use_tool(
        &mut self,
        part: &Part,
        scope: u64,
        response_key: Option<u64>,
        place: Place,
        sink: &mut Sink,
    ) -> DateTime<Utc> {
        let (id, tool) =
            (part.call_id.or(part.id).text().unwrap_or_default(), part.tool.or(part.name).text().unwrap_or_default());
        let (state, asked_at) = (&part.state, part.written_at().unwrap_or(place.ts));
        let call =
            ToolCall { id: &id, tool: &tool, kind: TOOLS.kind_of(&tool), input: state.input, scope, response_key };
        self.state.call(&call, Place { ts: asked_at, ..place }, sink);
        if !state.status.is("completed") && !state.status.is("error") {
            return asked_at;
        }
        let error = state.error.text().map(Into::into).or_else(|| state.error.object()?.message.text());
        let output = || state.output.text().or_else(|| state.content.iter().find_map(|content| content.text.text()));
        let text = error.or_else(output).unwrap_or_default();
        // The tool `invalid` stands for a call that the client could not make.
        let mut returned = Returned::new(state.status.is("error") || tool == "invalid", &text);
        returned.bytes += IMAGE_BYTES * state.attachments.len()
            + state.content.iter().skip(1).map(|more| more.text.size()).sum::<usize>();
        returned.exit_code = state.metadata.exit.parse();
        if call.kind == ToolKind::Shell && returned.exit_code.is_none() && text.contains("User aborted the command") {
            returned.outcome = Outcome::Killed;
        }
        let ended = sink.visit(&self.thread, time(state.time.end.or(part.time.completed)).unwrap_or(asked_at), 1);
        if let Some(result) =
            self.state.finish(&id, &returned, &TOOLS, ended, sink).filter(|_| call.kind == ToolKind::Dispatch)
        {
            let child = state.metadata.session_id.or(state.metadata.session_id_2).text();
            result.child_key = child.map(|child| Thread::lead(SOURCE.name, &child).key);
            result.in_background = state.metadata.background.is_true() && returned.outcome == Outcome::Ok;
        }
        ended.ts
    }
}
