//! The parts of OpenCode's sessions, messages and parts that we read, in all its generations.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::ingest::json::{List, Loose, Object, Raw, wire};

wire! {
    "camelCase";
    /// A session's file in `storage/`.
    struct SessionFile { permission, id, #[serde(rename = "parentID")] parent_id, directory, version, title, time: Object<Times<'a>> }
    struct Message {
        role, agent, mode, summary, finish, error, text, status, reason, outcome,
        #[serde(rename = "modelID")] model_id,
        model: Object<Model<'a>>,
        path: Object<Folders<'a>>,
        time: Object<Times<'a>>,
        tokens: Object<Counts<'a>>,
        /// In 2.x, a message holds its parts.
        content: List<Part<'a>>,
        files: List<Part<'a>>,
        skills: List<Part<'a>>,
        metadata: Object<Metadata<'a>>,
    }
    struct Model { id }
    struct Folders { cwd }
    struct Times { created, streamed, ran, completed, start, end }
    struct Counts { total, input, output, reasoning, cache: Object<Cache<'a>> }
    struct Cache { read, write }
    struct Part {
        #[serde(rename = "type")] kind,
        #[serde(rename = "callID")] call_id,
        id, tool, name, text, synthetic, ignored, mime, auto, overflow,
        time: Object<Times<'a>>,
        tokens: Object<Counts<'a>>,
        state: Object<ToolState<'a>>,
    }
    struct ToolState {
        status, input, output,
        error: Loose<'a, Error<'a>>,
        content: List<Content<'a>>,
        attachments: List<Content<'a>>,
        time: Object<Times<'a>>,
        metadata: Object<Metadata<'a>>,
    }
    struct Content { text, mime }
    struct Error { name, message, #[serde(rename = "type")] kind }
    /// What the client knows of a tool's result, or of a notice.
    struct Metadata {
        exit, signal, timeout, error, background, status, state, session_id,
        #[serde(rename = "sessionID")] session_id_2,
        #[serde(rename = "childID")] child_id,
        #[serde(rename = "shellID")] shell_id,
        tool_calls: List<InnerCall<'a>>,
        approval: Object<Approval<'a>>,
    }
    struct Approval { source }
    /// A call that a script made.
    struct InnerCall { tool, status, input }
    /// The input of a command.
    struct Arguments { timeout, background }
    /// A permission rule of a session.
    struct Rule { permission, action }
    /// The tools that a script may call.
    struct Catalog { namespaces: List<Group<'a>> }
    struct Group { entries: List<Listed<'a>> }
    /// A file, a skill, a server or a tool in the system prompt.
    struct Listed { id, name, description, path, content, server, instructions, line }
}

pub(super) fn time(value: Raw) -> Option<DateTime<Utc>> {
    value.exists().then(|| value.time("time").ok()).flatten()
}

fn is_image(mime: Raw) -> bool {
    mime.text().is_some_and(|mime| mime.starts_with("image/"))
}

/// In 1.x, `opencode run` gives its session rules against the tools that need a person.
pub(super) fn is_headless(rules: Raw) -> bool {
    let rules: List<Rule> = rules.parse().unwrap_or_default();
    let denies = |tool: &&str| rules.iter().any(|rule| rule.permission.is(tool) && rule.action.is("deny"));
    ["question", "plan_enter"].iter().all(denies)
}

impl<'a> Metadata<'a> {
    /// The session of the subagent that a call has started.
    pub(super) fn child(&self) -> Option<Cow<'a, str>> {
        self.session_id.or(self.session_id_2).text()
    }
}

impl Content<'_> {
    pub(super) fn is_image(&self) -> bool {
        is_image(self.mime)
    }
}

impl<'a> Part<'a> {
    pub(super) fn is_image(&self) -> bool {
        is_image(self.mime)
    }

    pub(super) fn call_id(&self) -> Cow<'a, str> {
        self.call_id.or(self.id).text().unwrap_or_default()
    }

    /// Whether the model has written all of a tool's arguments.
    pub(super) fn is_written(&self) -> bool {
        !self.state.status.is("pending") && !self.state.status.is("streaming")
    }

    /// When the model had written it. A tool's time runs from there.
    pub(super) fn written_at(&self) -> Option<DateTime<Utc>> {
        if self.kind.is("tool") {
            time(self.state.time.start.or(self.time.ran).or(self.time.created))
        } else {
            time(self.time.end.or(self.time.completed))
        }
    }
}
