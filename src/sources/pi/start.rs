//! Itemises the system message with which a session starts.

use std::sync::LazyLock;

use regex::Regex;

use super::wire::Message;
use crate::base::text::pattern;
use crate::ingest::json::{Entries, Raw};
use crate::ingest::transcripts::facts::NameKind;
use crate::ingest::transcripts::start::{PartKind, tagged_skills};
use crate::ingest::transcripts::{Conversation, Place, Sink};

static INSTRUCTIONS: LazyLock<Regex> =
    pattern!(r#"(?s)<project_instructions path="([^"\n]+)">.*?</project_instructions>"#);

/// A later message changes some sections or tools, and enters the context like any other text.
pub(super) fn read(
    message: &Message,
    session_id: &str,
    conversation: &mut Conversation,
    place: Place,
    sink: &mut Sink,
) {
    let sections = Entries::of(message.sections).unwrap_or_default();
    let section = |name: &str| sections.get(name).text().unwrap_or_default();
    let (context, skills) = (section("project_context"), section("skills"));
    let named = |tool: Raw| Some((Entries::of(tool)?.get("name").string()?, tool.size()));
    let tools: Vec<_> = message.tools_added.parse::<Vec<Raw>>().into_iter().flatten().filter_map(named).collect();
    let text_bytes = message.size() + sections.0.iter().map(|(_, text)| text.size()).sum::<usize>();
    let bytes = text_bytes + message.tools_added.size();

    tagged_skills(&skills).for_each(|(name, _)| sink.name(session_id, NameKind::OfferedSkill, name, place));
    for (name, _) in tools.iter().filter(|(name, _)| name.starts_with("mcp__")) {
        sink.name(session_id, NameKind::OfferedMcpTool, name, place);
    }
    let Some(mut start) = conversation.start(place, sink) else { return conversation.hear(bytes, place.ts) };
    INSTRUCTIONS.captures_iter(&context).for_each(|file| start.add_instructions(&file[1], file[0].len()));
    tagged_skills(&skills).for_each(|(name, bytes)| start.add(PartKind::Skill, Some(name), bytes));
    start.add_rest(PartKind::System, None, text_bytes);
    start.add_mcp_tools(tools.iter().map(|(name, bytes)| (name.as_str(), *bytes)));
    start.add_rest(PartKind::Tools, None, bytes);
}
