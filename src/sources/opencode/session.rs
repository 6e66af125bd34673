//! Reads one session, whichever generation stored it.
//!
//! A fork copies messages under new ids, so facts are keyed on times, models, counts and the ids of tool calls.

use chrono::{DateTime, TimeDelta, Utc};

use super::answers::{Answer, Origin};
use super::servers::Servers;
use super::wire::{Message, Part, time};
use super::{SOURCE, notices};
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, NameKind, Outcome, Thread, key};
use crate::ingest::transcripts::{Compaction, IMAGE_BYTES, Place, Sink, ThreadState};

/// From this version on, the output leaves out reasoning.
const FIRST_TO_SPLIT_REASONING: [u32; 3] = [1, 3, 16];

/// What the client puts before a command that the person ran.
const USERS_COMMAND: &str = "The following tool was executed by the user";

/// What 2.x puts before the prompt of a subagent.
const CHILDS_GREETING: &str = "You are a subagent spawned by another session.";

/// Types of message that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &["agent-switched", "model-switched", "location-switched", "shell"];

/// A row that changed later than this after its compaction began was changed by something else, such as a migration.
const LONGEST_COMPACTION: TimeDelta = TimeDelta::minutes(30);

pub(super) struct Header {
    pub(super) id: String,
    pub(super) parent_id: Option<String>,
    pub(super) directory: Option<String>,
    pub(super) version: Option<String>,
    pub(super) title: Option<String>,
    pub(super) created_at: Option<DateTime<Utc>>,
    pub(super) is_headless: bool,
}

/// A message as it is stored.
pub(super) struct Entry<'m, 'a> {
    /// Its role or, in 2.x, its type.
    pub(super) kind: &'m str,
    pub(super) message: &'m Message<'a>,
    pub(super) parts: &'m [Part<'a>],
    pub(super) updated_at: Option<DateTime<Utc>>,
    pub(super) is_last: bool,
}

pub(super) struct Session {
    pub(super) thread: Thread,
    pub(super) state: ThreadState,
    pub(super) servers: Servers,
    pub(super) has_reasoning_in_output: bool,
    /// The model of the latest answer.
    pub(super) model: Option<String>,
    /// True once a refusal or an interruption has shown why the latest answer stopped. 2.x goes on to say it again.
    pub(super) is_stop_told: bool,
    expected: Expected,
    created_at: Option<DateTime<Utc>>,
    has_messages: bool,
}

/// What a message of 1.x has said of the next one, which does not say it itself.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expected {
    #[default]
    Nothing,
    /// It only records a command that the person ran.
    UsersCommand,
    /// So many messages each start a subagent for a slash command.
    Subtasks(usize),
    Summary {
        is_manual: Option<bool>,
        follows_overflow: bool,
    },
    /// The API found the last request too long, so after the summary the client repeats the person's prompt.
    RepeatedPrompt,
}

pub(super) fn child_key(session_id: &str) -> u64 {
    Thread::lead(SOURCE.name, session_id).key
}

impl Expected {
    fn after(parts: &[Part]) -> Self {
        let subtasks = parts.iter().filter(|part| part.kind.is("subtask")).count();
        if let Some(request) = parts.iter().find(|part| part.kind.is("compaction")) {
            let is_manual = request.auto.exists().then(|| !request.auto.is_true());
            Self::Summary { is_manual, follows_overflow: request.overflow.is_true() }
        } else if parts.iter().any(|part| part.synthetic.is_true() && part.text.is(USERS_COMMAND)) {
            Self::UsersCommand
        } else if subtasks > 0 {
            Self::Subtasks(subtasks)
        } else {
            Self::Nothing
        }
    }
}

impl Session {
    /// `None` for a session of an excluded project.
    pub(super) fn begin(header: &Header, sink: &mut Sink) -> Option<Self> {
        if !sink.begin(header.directory.as_deref(), header.created_at) {
            return None;
        }
        sink.written_by(header.version.as_deref());
        let thread = match &header.parent_id {
            Some(parent) => Thread::below(SOURCE.name, parent, &header.id),
            None => Thread::lead(SOURCE.name, &header.id),
        };
        let thread = Thread { trusts_last_word: true, headless: header.is_headless, ..thread };
        let place = header.created_at.map(|ts| sink.visit(&thread, ts, 1));
        if let (Some(place), Some(title), None) = (place, &header.title, &header.parent_id) {
            sink.name(&header.id, NameKind::Title, title, place);
        }
        let version = header.version.as_deref().unwrap_or_default();
        let version: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        // A build from source calls itself 0.0.0.
        let has_reasoning_in_output = version[..] > [0, 0, 0][..] && version[..] < FIRST_TO_SPLIT_REASONING[..];
        let (state, servers, model, is_stop_told, expected, has_messages) = Default::default();
        let created_at = header.created_at;
        Some(Self {
            thread,
            state,
            servers,
            has_reasoning_in_output,
            model,
            is_stop_told,
            expected,
            created_at,
            has_messages,
        })
    }

    /// Takes the next message.
    pub(super) fn take(&mut self, entry: &Entry, sink: &mut Sink) -> Result<(), Reason> {
        let Entry { kind, message, parts, is_last, .. } = *entry;
        if !["user", "assistant", "compaction", "synthetic", "system", "skill", "idle"].contains(&kind) {
            sink.passed_over += i64::from(!IRRELEVANT_TYPES.contains(&kind));
            return Ok(());
        }
        if kind == "idle" && !message.outcome.is("interrupted") || !sink.enter(message.path.cwd.text().as_deref()) {
            return Ok(());
        }
        let place = sink.visit(&self.thread, message.time.created.time("time.created")?, 1);
        // Kilo's fork copies the children too. A copy opens with a message that is older than itself, and is no dispatch.
        let is_first = !std::mem::replace(&mut self.has_messages, true);
        if is_first && place.in_child && self.created_at <= Some(place.ts) {
            sink.thread_at(place).kind = Some(ChildKind::Spawned.name());
        }
        let completed_at = time(message.time.completed);
        let answer = |origin| Answer { message, parts, origin, completed_at, is_last };
        match (kind, std::mem::take(&mut self.expected)) {
            ("user", expected) => self.hear(message, parts, expected == Expected::RepeatedPrompt, place, sink),
            ("assistant", Expected::UsersCommand) => {
                self.state.conversation.hear(parts.iter().map(|part| part.state.output.size()).sum(), place.ts);
            }
            ("assistant", Expected::Subtasks(count @ 1..)) if !parts.iter().any(|part| part.kind.is("step-start")) => {
                self.expected = Expected::Subtasks(count - 1);
                self.answer(&answer(Origin::Client), place, sink)?;
            }
            ("assistant", Expected::Summary { is_manual, follows_overflow }) if message.summary.is_true() => {
                if follows_overflow && !message.error.exists() {
                    self.expected = Expected::RepeatedPrompt;
                }
                self.answer(&answer(Origin::Summary { is_manual }), place, sink)?;
            }
            ("assistant", _) => {
                let is_summary = message.summary.is_true();
                let origin = if is_summary { Origin::Summary { is_manual: None } } else { Origin::Conversation };
                self.answer(&answer(origin), place, sink)?;
            }
            // A compaction of 2.x does not say when it ended, but its row does.
            ("compaction", _) if message.status.is("completed") || message.status.is("failed") => {
                let written_at = entry.updated_at.filter(|at| place.ts < *at && *at < place.ts + LONGEST_COMPACTION);
                let origin = Origin::Summary { is_manual: Compaction::triggered_by(message.reason, None).is_manual };
                self.answer(&Answer { completed_at: completed_at.or(written_at), ..answer(origin) }, place, sink)?;
            }
            ("idle", _) => self.interrupt(&format!("opencode {}", place.ts.timestamp_millis()), place, sink),
            _ => {
                self.take_notice(message, place, sink);
                self.state.conversation.hear(message.text.size(), place.ts);
            }
        }
        Ok(())
    }

    pub(super) fn interrupt(&mut self, id: &str, place: Place, sink: &mut Sink) {
        if !std::mem::replace(&mut self.is_stop_told, true) {
            self.state.conversation.note(EventKind::Interruption, id, place, sink);
        }
        if place.in_child {
            sink.end_child(place.thread_key, Outcome::Killed, true, place.ts);
        }
    }

    fn hear(&mut self, message: &Message, parts: &[Part], is_repeated: bool, place: Place, sink: &mut Sink) {
        let size = |part: &Part| if part.is_image() { IMAGE_BYTES } else { part.text.size() };
        let sent = parts.iter().chain(message.files.iter()).chain(message.skills.iter());
        let bytes = message.text.size() + sent.filter(|part| !part.ignored.is_true()).map(size).sum::<usize>();
        let is_persons =
            |part: &&Part| !part.synthetic.is_true() && !part.ignored.is_true() && !part.kind.is("compaction");
        let said =
            parts.iter().find(is_persons).map(|part| part.text).or(message.text.exists().then_some(message.text));
        (self.expected, self.is_stop_told) = (Expected::after(parts), false);
        match said.filter(|_| !is_repeated) {
            Some(_) if !place.in_child => {
                let id = format!("opencode {}", place.ts.timestamp_millis());
                self.state.conversation.prompt(&id, bytes, place, sink);
                return;
            }
            Some(text) => {
                let text = text.text().unwrap_or_default();
                let prompt = text.strip_prefix(CHILDS_GREETING).unwrap_or(&text);
                sink.thread_at(place).prompt_hash.get_or_insert(key(&[prompt.trim()]));
            }
            None => parts.iter().for_each(|part| notices::take_tagged(part, place, sink)),
        }
        self.state.conversation.hear(bytes, place.ts);
    }
}
