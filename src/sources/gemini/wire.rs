//! The parts of a Gemini CLI session that we read.

use std::borrow::Cow;

use super::parts::Part;
use crate::ingest::json::{List, Loose, Object, wire};

wire! {
    "camelCase";
    /// A whole session, its header, a change to it, or one message.
    struct Record {
        session_id, project_hash, start_time, kind, summary, directories,
        messages: List<Record<'a>>,
        #[serde(rename = "$set")] set: Option<Box<Record<'a>>>,
        #[serde(rename = "$patch")] patch: Option<Patch<'a>>,
        #[serde(rename = "$rewindTo")] rewind_to,
        id, timestamp, model,
        #[serde(rename = "type")] role,
        content: Loose<'a, Part<'a>>,
        thoughts: List<Thought<'a>>,
        tokens: Object<Counts<'a>>,
        tool_calls: List<Call<'a>>,
    }
    /// It may also shorten or reorder messages, which changes nothing of what has happened.
    struct Patch { remove_ids }
    struct Thought { subject, description }
    struct Counts { input, output, cached, thoughts, tool }
    struct Call { id, name, display_name, args, timestamp, status, agent_id, result: List<Part<'a>> }
}

impl Record<'_> {
    fn parts(&self) -> impl Iterator<Item = &Part<'_>> {
        self.content.items().chain(self.content.object())
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.content.text().map(Into::into).into_iter().chain(self.parts().filter_map(|part| part.text.text()))
    }

    /// Its first text.
    pub(super) fn text(&self) -> Cow<'_, str> {
        self.texts().next().unwrap_or_default()
    }

    /// Whether it is an answer that the client has copied or made up, which no model has just given.
    pub(super) fn is_made_up_answer(&self) -> bool {
        let is_given = self.model.exists() || self.tokens.input.exists() || !self.tool_calls.is_empty();
        self.role.is("gemini") && !is_given && matches!(self.content, Loose::List(_))
    }

    pub(super) fn has_snapshot(&self) -> bool {
        self.role.is("user") && self.text().contains("<state_snapshot>")
    }

    pub(super) fn is_tool_result(&self) -> bool {
        self.parts().any(|part| part.function_response.name.exists())
    }

    pub(super) fn has_text(&self) -> bool {
        self.content.text().is_some_and(|text| !text.is_empty()) || self.parts().any(|part| part.text.size() > 0)
    }

    pub(super) fn size(&self) -> usize {
        let thoughts = self.thoughts.iter().map(|thought| thought.subject.size() + thought.description.size());
        let sizes =
            self.parts().map(Part::size).chain(thoughts).chain(self.tool_calls.iter().map(|call| call.args.size()));
        self.content.text().map_or(0, str::len) + sizes.sum::<usize>()
    }
}
