//! Where a parser puts what it finds, and what it starts each fact from.

use std::sync::Arc;

use chrono::{DateTime, Months, Utc};

use super::facts::{
    Ending, EventKind, Facts, NameKind, Outcome, Rekeyed, Response, SessionEvent, SessionName, Thread, ToolKind,
    ToolResult, ToolUse, key,
};
use crate::base::{secrets, text};
use crate::ingest::placement::{Placement, SeenPaths};
use crate::ingest::positions::{Health, Job};
use crate::ingest::{Context, prices};
use crate::settings::Places;

pub(super) const MAX_NAME_CHARS: usize = 200;

/// The tools that do nothing but wait for something that is running, whatever their input and client.
const WAITING_TOOLS: &[&str] = &[
    "TaskOutput",
    "BashOutput",
    "AgentOutputTool",
    "wait",
    "wait_agent",
    "read_bash",
    "read_powershell",
    "read_agent",
    "read_background_output",
    "list_background_processes",
];

/// Where a record belongs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) thread_key: u64,
    pub(crate) in_child: bool,
    pub(crate) ts: DateTime<Utc>,
    pub(crate) line: i64,
    /// True when another file repeats a part of this thread. The thread's own file then has the say.
    pub(crate) is_relayed: bool,
}

/// Collects the facts of one file.
pub(crate) struct Sink<'a> {
    placement: &'a Placement,
    /// True for a reader that stores nothing, and so may see the projects that the config excludes.
    takes_excluded: bool,
    keeps_titles: bool,
    now: DateTime<Utc>,
    /// The id of the file that is being read.
    pub(crate) source_id: u64,
    file_born_at: DateTime<Utc>,
    pub(crate) facts: Facts,
    pub(super) paths: SeenPaths,
    /// The working folder of the latest line that named one.
    pub(crate) path: Option<Arc<str>>,
    pub(super) is_excluded: bool,
    branch: Option<Arc<str>>,
    client_version: Option<Arc<str>>,
    /// The latest model, and its name in the price list.
    model: Option<(Arc<str>, Arc<str>)>,
    pub(crate) last_ts: Option<DateTime<Utc>>,
    /// Records of a type that the parser does not know.
    pub(crate) passed_over: i64,
    /// Records of a model's response that have no token counts.
    pub(crate) without_usage: i64,
    /// True when some records were left for a later run, which must read the file even if it has not changed.
    pub(crate) is_unsettled: bool,
}

fn follow(known: &mut Option<Arc<str>>, logged: Option<&str>) {
    if logged != known.as_deref() {
        *known = logged.map(Arc::from);
    }
}

impl<'a> Sink<'a> {
    pub(super) fn new(job: &Job, context: &'a Context) -> Self {
        Self {
            takes_excluded: false,
            keeps_titles: context.keeps_titles,
            source_id: job.source_id,
            file_born_at: job.file.born_at,
            ..Self::of_everything(&context.placement, context.now)
        }
    }

    /// For facts that are not to be stored.
    pub(super) fn of_everything(placement: &'a Placement, now: DateTime<Utc>) -> Self {
        Self {
            placement,
            takes_excluded: true,
            keeps_titles: false,
            now,
            source_id: 0,
            file_born_at: DateTime::UNIX_EPOCH,
            facts: Facts::default(),
            paths: SeenPaths::default(),
            path: None,
            is_excluded: false,
            branch: None,
            client_version: None,
            model: None,
            last_ts: None,
            passed_over: 0,
            without_usage: 0,
            is_unsettled: false,
        }
    }

    pub(super) fn health(&self) -> Health {
        Health {
            passed_over: self.passed_over,
            without_usage: Some(self.without_usage),
            client_version: self.client_version.as_deref().map(String::from),
            last_at: self.last_ts,
        }
    }

    /// Notes a line's working folder, if it has one, and tells whether its facts are wanted.
    pub(crate) fn enter(&mut self, path: Option<&str>) -> bool {
        if path.is_some() && path != self.path.as_deref() {
            self.is_excluded = !self.paths.admits(path, self.placement) && !self.takes_excluded;
            self.path = path.map(Arc::from);
        }
        !self.is_excluded
    }

    /// Starts on a session of a file that holds several or copies, and tells whether its facts are wanted. Of equal
    /// copies of a fact, the session that began first is credited.
    pub(crate) fn begin(&mut self, path: Option<&str>, began_at: Option<DateTime<Utc>>) -> bool {
        (self.path, self.is_excluded) = (None, false);
        self.file_born_at = began_at.unwrap_or(self.file_born_at);
        self.enter(path)
    }

    /// Notes that a thread was active, and gives the place for the facts of that record.
    pub(crate) fn visit(&mut self, thread: &Thread, ts: DateTime<Utc>, line: u64) -> Place {
        self.facts.thread(thread.key, ts, &self.path, || Thread { source_id: self.source_id, ..thread.clone() });
        self.last_ts = self.last_ts.max(Some(ts));
        Place { thread_key: thread.key, in_child: thread.child_id.is_some(), ts, line: line as i64, is_relayed: false }
    }

    /// The thread that was visited at a place.
    pub(crate) fn thread_at(&mut self, place: Place) -> &mut Thread {
        self.facts.thread(place.thread_key, place.ts, &None, Thread::default)
    }

    /// Says how a child ended, as its parent was told or by its own last word.
    pub(crate) fn end_child(&mut self, thread_key: u64, outcome: Outcome, is_own_word: bool, ts: DateTime<Utc>) {
        self.facts.endings.push(Ending {
            key: key(&["ending", &format!("{thread_key} {is_own_word} {ts}")]),
            ts: Some(ts),
            thread_key: Some(thread_key),
            outcome: outcome.name(),
            is_own_word,
            source_id: self.source_id,
            ..Ending::default()
        });
    }

    /// Where the user's files are, for a parser that needs its client's config to understand a log.
    pub(crate) fn places(&self) -> &'a Places {
        &self.placement.places
    }

    /// The time that this run goes by.
    pub(crate) fn now(&self) -> DateTime<Utc> {
        self.now
    }

    /// Sets the branch of the facts that follow.
    pub(crate) fn on_branch(&mut self, branch: Option<&str>) {
        follow(&mut self.branch, branch);
    }

    /// Sets the client's version for the facts that follow, if the record names one.
    pub(crate) fn written_by(&mut self, version: Option<&str>) {
        if version.is_some() {
            follow(&mut self.client_version, version);
        }
    }

    /// Of equal copies, the store credits the one from the oldest file.
    fn born_at(&self, place: Place) -> DateTime<Utc> {
        if place.is_relayed { self.file_born_at + Months::new(1200) } else { self.file_born_at }
    }

    /// A response without tokens, at the standard price.
    pub(crate) fn response(&mut self, key: u64, model: Option<&str>, place: Place) -> Response {
        if model != self.model.as_ref().map(|(name, _)| &**name) {
            self.model = model.map(|model| (model.into(), prices::price_name(model).into()));
        }
        let (model, price_model) = self.model.clone().unzip();
        Response {
            key,
            thread_key: place.thread_key,
            in_child: place.in_child,
            ts: place.ts,
            finished_at: Some(place.ts),
            path: self.path.clone(),
            branch: self.branch.clone(),
            client_version: self.client_version.clone(),
            model,
            price_model,
            speed: "standard",
            price_factor: 1.0,
            output_is_final: true,
            file_born_at: self.born_at(place),
            source_id: self.source_id,
            line: place.line,
            ..Response::default()
        }
    }

    /// A tool use that is keyed on its id. If that id can recur, give it a better key.
    pub(crate) fn tool_use(&self, id: &str, tool: String, kind: ToolKind, input: &str, place: Place) -> ToolUse {
        let id_hash = key(&[id]);
        ToolUse {
            key: id_hash,
            id_hash,
            thread_key: place.thread_key,
            in_child: place.in_child,
            ts: place.ts,
            path: self.path.clone(),
            branch: self.branch.clone(),
            client_version: self.client_version.clone(),
            is_wait: WAITING_TOOLS.contains(&tool.as_str()),
            tool,
            kind: kind.name(),
            input_hash: key(&[input]),
            file_born_at: self.born_at(place),
            source_id: self.source_id,
            line: place.line,
            ..ToolUse::default()
        }
    }

    /// A good result of the tool use with this key.
    pub(crate) fn tool_result(&self, key: u64, bytes: usize, place: Place) -> ToolResult {
        let (outcome, result_bytes) = (Outcome::Ok.name(), bytes as i64);
        ToolResult { key, ts: place.ts, outcome, result_bytes, source_id: self.source_id, ..ToolResult::default() }
    }

    /// Says that a call which format 6 keyed on its bare id now has another key.
    pub(crate) fn rekey(&mut self, former_key: u64, key: u64, place: Place) {
        if key != former_key {
            self.facts.rekeyed.push(Rekeyed { key, former_key, ts: place.ts });
        }
    }

    /// Adds an event. `id` must be the same in every copy of its record.
    pub(super) fn event(&mut self, kind: EventKind, id: &str, turn: Option<i64>, place: Place) -> &mut SessionEvent {
        let event = SessionEvent {
            key: key(&[kind.name(), id]),
            thread_key: place.thread_key,
            ts: place.ts,
            path: self.path.clone(),
            in_child: place.in_child,
            branch: self.branch.clone(),
            kind: kind.name(),
            turn,
            file_born_at: self.born_at(place),
            source_id: self.source_id,
            line: place.line,
            ..SessionEvent::default()
        };
        self.facts.session_events.push_mut(event)
    }

    /// Adds a name to a session. A title is made from the conversation, so it is kept only if the user asked.
    pub(crate) fn name(&mut self, session_id: &str, kind: NameKind, name: &str, place: Place) {
        let is_title = kind == NameKind::Title;
        if is_title && !self.keeps_titles {
            return;
        }
        self.facts.session_names.push(SessionName {
            key: key(&[kind.name(), session_id, if is_title { "" } else { name }]),
            thread_key: place.thread_key,
            ts: place.ts,
            path: self.path.clone(),
            kind: kind.name(),
            name: if is_title {
                secrets::mask_and_cap(name, MAX_NAME_CHARS)
            } else {
                text::cap(name, MAX_NAME_CHARS).into()
            },
            source_id: self.source_id,
        });
    }
}
