//! Parses a pi session. A fork copies entries, and old files get new ids, so facts are keyed on times and sizes.

mod children;
mod start;
mod tools;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};

use self::tools::Asking;
use self::wire::{Entry, Message, Usage};
use crate::base::text::pattern;
use crate::ingest::controls::Controls;
use crate::ingest::discover::log_stem;
use crate::ingest::json::{self, Reason};
use crate::ingest::transcripts::facts::{EventKind, NameKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::start::PartKind;
use crate::ingest::transcripts::{Compaction, Conversation, Parser, Place, Sink, ThreadState, Tokens};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "pi",
    title: "pi",
    noun: "session",
    parser_version: 4,
    logs_work: true,
    usual_places,
    find: |places, search| usual_places(places).iter().for_each(|folder| search.folder(folder, usize::MAX, is_session)),
    find_in_project: None,
    variables: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &[
        "the branch",
        "the client's version",
        "how long a compaction took, and who asked for it",
        "whether a person was asked to allow a call",
        "money spent",
    ],
    advice: Advice { instruction_file: Some("AGENTS.md"), ..Advice::NONE },
    controls: Controls::NONE,
    resembles: None,
    recognises: |line| line.get("type").is("session") && line.has("id") && line.has("cwd"),
    reader: Reader::Transcript(|path, state| Box::new(Session::new(path, state))),
};

const READ_TYPES: &[&str] =
    &["session", "message", "model_change", "usage", "compaction", "branch_summary", "custom_message", "session_info"];

/// Types of entry that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &["thinking_level_change", "custom", "label", "context_edit"];

/// The command `/skill:NAME` puts the skill's text before the prompt.
static TYPED_SKILL: LazyLock<Regex> = pattern!(r#"^<skill name="([\w.:-]{1,128})""#);

fn usual_places(places: &Places) -> Vec<PathBuf> {
    let usual = places.moved_by("PI_CODING_AGENT_DIR", ".pi/agent").join("sessions");
    [Some(usual), places.path_variable("PI_CODING_AGENT_SESSION_DIR")].into_iter().flatten().collect()
}

/// Extensions keep copies of their children's sessions among their artifacts.
fn is_session(path: &Path) -> bool {
    log_stem(path).is_some() && !path.ancestors().any(|folder| folder.ends_with("subagent-artifacts"))
}

struct Session {
    /// For a child, which an extension puts under a folder that is named like its lead's file.
    child: Option<Thread>,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// For a child, its lead's id.
    session_id: String,
    cwd: Option<String>,
    began_at: Option<DateTime<Utc>>,
    is_fork: bool,
    model: Option<String>,
    calls: ThreadState,
    asking: Asking,
    /// The hashes of the ids of the open calls that start one child.
    open_launches: BTreeSet<u64>,
    /// The key of the call that started each background run, by the hash of the run's id.
    launches: BTreeMap<u64, u64>,
    /// The hash of the latest entry's id.
    leaf: u64,
    /// The conversation before each prompt, by the hash of the id of the prompt's parent. A rewind leads there.
    before_prompts: BTreeMap<u64, Conversation>,
}

impl Session {
    fn new(path: &Path, state: Option<&str>) -> Self {
        let (stem, child) = (log_stem(path).unwrap_or_default(), children::in_file(path));
        let own_id = stem.split_once("Z_").map_or(stem, |(_, id)| id);
        let session_id = child.as_ref().map_or(own_id, |child| &child.session_id).to_owned();
        let saved = state.and_then(|state| serde_json::from_str(state).ok());
        Self { child, state: saved.unwrap_or_else(|| State { session_id, ..State::default() }) }
    }
}

/// A call, if it used any token or the model wrote anything.
fn response(
    usage: &Usage,
    model: Option<&str>,
    output_bytes: usize,
    id: &str,
    place: Place,
    sink: &mut Sink,
) -> Result<Option<Response>, Reason> {
    let tokens = usage.tokens()?;
    let for_1h = Tokens::count(usage.cache_write_1h)?;
    let own_key = key(&[SOURCE.name, id, &format!("{} {} {}", tokens.input, tokens.output, tokens.cache_read)]);
    let response = sink.response(own_key, model, place).with(tokens).with_hour_writes(for_1h);
    let enclosing_key = place.in_child.then(|| children::total_key(place.thread_key));
    let response = Response { output_bytes: output_bytes as i64, enclosing_key, ..response };
    Ok(tokens.show_a_call(output_bytes).then_some(response))
}

impl State {
    fn message(&mut self, message: &Message, parent: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let own_time = message.timestamp.time("timestamp").ok();
        let id = format!("pi {} {}", own_time.unwrap_or(place.ts).timestamp_millis(), message.size());
        let conversation = &mut self.calls.conversation;
        match message.role.text().as_deref() {
            Some("system") => start::read(message, &self.session_id, conversation, place, sink),
            Some("user") => self.prompt(message, &id, parent, place, sink),
            Some("assistant") => self.answer(message, own_time, place, sink)?,
            Some("toolResult") => self.result(message, &id, place, sink)?,
            Some("bashExecution") if message.exclude_from_context.is_true() => {}
            Some("bashExecution" | "custom" | "hookMessage") => {
                conversation.hear(message.size() + message.command.size() + message.output.size(), place.ts);
            }
            _ => sink.passed_over += 1,
        }
        Ok(())
    }

    fn prompt(&mut self, message: &Message, id: &str, parent: u64, place: Place, sink: &mut Sink) {
        let (conversation, text) = (&mut self.calls.conversation, message.text());
        if let Some(mut start) = conversation.start(place, sink) {
            start.add(PartKind::Prompt, None, message.size());
        }
        if place.in_child {
            sink.thread_at(place).prompt_hash.get_or_insert(children::task_hash(&text));
            return conversation.hear(message.size(), place.ts);
        }
        self.before_prompts.insert(parent, conversation.clone());
        conversation.prompt(id, message.size(), place, sink);
        conversation.follow_skill(TYPED_SKILL.captures(&text).map(|skill| skill[1].to_owned()));
    }

    fn answer(
        &mut self,
        message: &Message,
        asked_at: Option<DateTime<Utc>>,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        self.model = message.model.string().or(self.model.take());
        let model = self.model.as_deref();
        let id = format!("pi {} {}", asked_at.unwrap_or(place.ts).timestamp_millis(), model.unwrap_or_default());
        let response = response(&message.usage, model, message.size(), &id, place, sink)?;
        let response_key = response.as_ref().map(|response| response.key);
        sink.without_usage += i64::from(!message.usage.input.exists());
        if let Some(response) = response {
            let request_key = message.response_id.text().map(|id| key(&[&id]));
            let started_at = asked_at.map(|asked_at| asked_at.min(place.ts));
            self.calls.conversation.respond(Response { started_at, request_key, ..response }, sink);
        }
        let (event, last_word) = match message.stop_reason.text().as_deref() {
            Some("aborted") => (Some(EventKind::Interruption), Some(Outcome::Killed)),
            Some("error") => (Some(EventKind::ApiError), Some(Outcome::Failed)),
            Some("stop") => (None, Some(Outcome::Ok)),
            _ => (None, None),
        };
        event.into_iter().for_each(|event| self.calls.conversation.note(event, &id, place, sink));
        if let Some(outcome) = last_word.filter(|_| place.in_child) {
            sink.end_child(place.thread_key, outcome, true, place.ts);
        }
        let calls = || message.content.items().filter(|block| block.kind.is("toolCall"));
        let (scope, has_durations) = (response_key.unwrap_or(key(&[&id])), message.duration_ms.exists());
        self.asking = Asking { scope, response_key, calls: calls().count(), has_durations };
        calls().for_each(|block| self.call(block, place, sink));
        Ok(())
    }

    /// A call outside the conversation: one that writes a summary, or only keeps the cache warm.
    fn call_aside(&self, entry: &Entry, place: Place, sink: &mut Sink) -> Result<String, Reason> {
        let id = format!("pi {} {}", place.ts.timestamp_millis(), entry.summary.size());
        let model = entry.model.text();
        if let Some(response) = response(&entry.usage, model.as_deref().or(self.model.as_deref()), 0, &id, place, sink)?
        {
            self.calls.conversation.respond_aside(response, sink);
        }
        Ok(id)
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let (entry, state): (Entry, _) = (json::parse(bytes)?, &mut self.state);
        let kind = entry.kind.text().unwrap_or_default();
        if kind == "session" {
            let session_id = entry.id.string().filter(|_| self.child.is_none()).unwrap_or(state.session_id.clone());
            let began_at = entry.timestamp.time("timestamp").ok();
            *state = State {
                session_id,
                cwd: entry.cwd.string(),
                began_at,
                is_fork: entry.parent_session.exists(),
                ..State::default()
            };
        }
        if (kind == "session" || sink.path.is_none()) && !sink.begin(state.cwd.as_deref(), state.began_at)
            || !sink.enter(None)
        {
            return Ok(());
        }
        let parent = key(&[&entry.parent_id.text().unwrap_or_default()]);
        if let Some(earlier) = state.before_prompts.get(&parent).filter(|_| entry.id.exists() && parent != state.leaf) {
            state.calls.conversation.rewind_to(earlier);
        }
        state.leaf = key(&[&entry.id.text().unwrap_or_default()]);
        if !READ_TYPES.contains(&&*kind) {
            sink.passed_over += i64::from(!IRRELEVANT_TYPES.contains(&&*kind));
            return Ok(());
        }
        let ts = entry.timestamp.or(entry.message.timestamp).time("timestamp")?;
        let place = match &self.child {
            // A child may open with a copy of its parent's history.
            Some(_) if Some(ts) < state.began_at => return Ok(()),
            Some(child) => sink.visit(child, ts, number),
            None => sink.visit(
                &Thread { trusts_last_word: true, ..Thread::lead(SOURCE.name, &state.session_id) },
                ts,
                number,
            ),
        };
        match &*kind {
            "message" => state.message(&entry.message, parent, place, sink)?,
            "model_change" => state.model = entry.model_id.string(),
            "custom_message" => {
                state.calls.conversation.hear(entry.content.size(), place.ts);
                if entry.custom_type.is("subagent-notify") {
                    state.hear_notice(&entry.details, place, sink);
                }
            }
            "usage" => drop(state.call_aside(&entry, place, sink)?),
            "compaction" => {
                let id = state.call_aside(&entry, place, sink)?;
                state.calls.conversation.compact(&id, Compaction::default(), place, sink);
            }
            "branch_summary" => {
                state.call_aside(&entry, place, sink)?;
                state.calls.conversation.hear(entry.summary.size(), place.ts);
            }
            "session_info" if let Some(title) = entry.name.text() => match place.in_child {
                true => sink.thread_at(place).agent = children::agent_in_title(&title),
                false => sink.name(&state.session_id, NameKind::Title, &title, place),
            },
            _ => {}
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(&self.state).ok()
    }
}
