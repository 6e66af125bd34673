//! Itemises the system prompt with which a thread starts. The descriptions of the tools are not logged.

use crate::ingest::transcripts::facts::NameKind;
use crate::ingest::transcripts::outcome::tagged;
use crate::ingest::transcripts::start::{PartKind, tagged_skills};
use crate::ingest::transcripts::{Conversation, Place, Sink};

const INSTRUCTIONS: &str = "custom_instruction";

pub(super) fn read(prompt: &str, session_id: &str, conversation: &Conversation, place: Place, sink: &mut Sink) {
    let skills = tagged(prompt, "available_skills").unwrap_or_default();
    tagged_skills(skills).for_each(|(name, _)| sink.name(session_id, NameKind::OfferedSkill, name, place));
    let Some(mut start) = conversation.start(place, sink) else { return };
    tagged_skills(skills).for_each(|(name, bytes)| start.add(PartKind::Skill, Some(name), bytes));
    // The client does not say which file each of these comes from.
    let closing = format!("</{INSTRUCTIONS}>");
    let files = prompt.split_inclusive(&closing).filter_map(|piece| tagged(piece, INSTRUCTIONS));
    start.add(PartKind::Instructions, None, files.map(str::len).sum());
    start.add_rest(PartKind::System, None, prompt.len());
}
