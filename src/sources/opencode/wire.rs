//! The parts of OpenCode's sessions, messages and parts that we read, in all its generations.

use chrono::{DateTime, Utc};

use crate::ingest::json::{List, Loose, Object, Raw, wire};

wire! {
    "camelCase";
    /// A session's file in `storage/`.
    struct SessionFile { id, #[serde(rename = "parentID")] parent_id, directory, version, title, time: Object<Times<'a>> }
    struct Message {
        role, agent, mode, summary, finish, error, text, status, reason,
        #[serde(rename = "modelID")] model_id,
        model: Object<Model<'a>>,
        path: Object<Folders<'a>>,
        time: Object<Times<'a>>,
        tokens: Object<Counts<'a>>,
        /// In 2.x, a message holds its parts.
        content: List<Part<'a>>,
    }
    struct Model { id }
    struct Folders { cwd }
    struct Times { created, streamed, ran, completed, start, end }
    struct Counts { total, input, output, reasoning, cache: Object<Cache<'a>> }
    struct Cache { read, write }
    struct Part {
        #[serde(rename = "type")] kind,
        #[serde(rename = "callID")] call_id,
        id, tool, name, text, synthetic, ignored, mime, auto,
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
    struct Content { text }
    struct Error { name, message, #[serde(rename = "type")] kind }
    struct Metadata { exit, background, session_id, #[serde(rename = "sessionID")] session_id_2 }
}

pub(super) fn time(value: Raw) -> Option<DateTime<Utc>> {
    value.exists().then(|| value.time("time").ok()).flatten()
}

impl Part<'_> {
    /// When the model had written it. A tool's time runs from there.
    pub(super) fn written_at(&self) -> Option<DateTime<Utc>> {
        if self.kind.is("tool") {
            time(self.state.time.start.or(self.time.ran).or(self.time.created))
        } else {
            time(self.time.end.or(self.time.completed))
        }
    }
}
