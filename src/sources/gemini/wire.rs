//! The parts of a Gemini CLI session that we read.

use super::parts::Part;
use crate::ingest::json::{List, Loose, Object, Raw, wire};

wire! {
    "camelCase";
    /// A whole session, its header, a change to it, or one message.
    struct Record {
        session_id, project_hash, start_time, kind, summary,
        messages: List<Record<'a>>,
        #[serde(rename = "$set")] set: Option<Box<Record<'a>>>,
        #[serde(rename = "$rewindTo")] rewind_to,
        id, timestamp, model,
        #[serde(rename = "type")] role,
        content: Loose<'a, Part<'a>>,
        thoughts: List<Thought<'a>>,
        tokens: Object<Counts<'a>>,
        tool_calls: List<Call<'a>>,
    }
    struct Thought { subject, description }
    struct Counts { input, output, cached, thoughts, tool }
    struct Call { id, name, display_name, args, timestamp, status, agent_id, result: List<Part<'a>> }
}

impl Record<'_> {
    fn parts(&self) -> impl Iterator<Item = &Part<'_>> {
        self.content.items().chain(self.content.object())
    }

    /// Its first text.
    pub(super) fn text(&self) -> std::borrow::Cow<'_, str> {
        let in_parts = || self.parts().map(|part| part.text).find_map(Raw::text);
        self.content.text().map(Into::into).or_else(in_parts).unwrap_or_default()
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
