//! Reads what is said: prompts, the client's own words, and the model's answers. Only sizes and names of skills are kept.

use super::start::{self, SKILL_LIST};
use super::wire::{Content, Payload};
use super::{Rollout, children};
use crate::ingest::transcripts::facts::{NameKind, key};
use crate::ingest::transcripts::outcome::tagged;
use crate::ingest::transcripts::start::is_name;
use crate::ingest::transcripts::{Place, Sink};

impl Rollout {
    pub(super) fn answer(&mut self, message: &Payload, place: Place) {
        let content = Content::of(message.content);
        self.responses.write(content.size(), Some(&content.text()), place);
    }

    pub(super) fn reasoning(&mut self, item: &Payload, place: Place) {
        self.responses.write(Content::of(item.summary).size() + Content::of(item.content).size(), None, place);
    }

    /// A prompt is logged twice, as a message and as an event, in either order. Only the first fills the context.
    fn is_echo(&mut self, content: &Content, is_event: bool) -> bool {
        let hash = key(&[&content.texts().rfind(|text| *text != "</image>").unwrap_or_default()]);
        let is_echo = self.responses.last_said == Some((hash, !is_event));
        self.responses.last_said = (!is_echo).then_some((hash, is_event));
        is_echo
    }

    /// Reads a message to the model, from a person, the client or another agent.
    pub(super) fn message(&mut self, message: &Payload, place: Place, sink: &mut Sink) {
        let content = Content::of(message.content);
        let is_users = message.role.text().as_deref() == Some("user");
        let bytes = if is_users && self.is_echo(&content, false) { 0 } else { content.size() };
        self.responses.hear(bytes, place.ts);
        self.start_with_message(message, &content, place, sink);

        for text in content.texts_with("<subagent_notification>") {
            children::read_notification(&text, place, sink);
        }
        for text in content.texts_with("<skill>").filter(|text| text.starts_with("<skill>")) {
            self.responses
                .conversation
                .follow_skill(tagged(&text, "name").filter(|name| is_name(name)).map(String::from));
        }
        // Older builds put the list after the project's instructions. A person's own words are not searched.
        for text in content.texts_with(SKILL_LIST).filter(|text| !is_users || text.starts_with("# AGENTS.md")) {
            for (name, _) in start::skills(&text) {
                sink.name(self.header.session_id(), NameKind::OfferedSkill, name, place);
            }
        }
    }

    /// Reads the event that tells a person's prompt from the other messages in the user's name.
    pub(super) fn prompt(&mut self, item: &Payload, place: Place, sink: &mut Sink) {
        let content = Content::of(if item.message.json().is_some() { item.message } else { item.content });
        self.settle(true, sink);
        self.responses.note_prompt();
        self.turn.prompts += 1;
        let unheard = if self.is_echo(&content, true) { 0 } else { content.size() };
        if place.in_child {
            self.responses.conversation.follow_skill(None);
            self.responses.hear(unheard, place.ts);
        } else {
            // Two forks of a thread without turn ids would otherwise share their next prompt.
            let id = self.turn.id_of(format_args!("{} {}", self.turn.prompts, key(&[&content.text()])));
            self.responses.conversation.prompt(&id, unheard, place, sink).bytes = Some(content.size() as i64);
        }
    }
}
