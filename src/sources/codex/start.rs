//! Reads the sizes of what the client sends before a thread's first call.

use super::Rollout;
use super::wire::{Content, Payload, entries};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::outcome::tagged;
use crate::ingest::transcripts::start::{self, PartKind, Start};
use crate::ingest::transcripts::{Place, Sink};

pub(super) const SKILL_LIST: &str = "### Available skills";

/// What stands between the user's own instructions and the project's.
const PROJECT_DOC: &str = "--- project-doc ---";

/// The names and sizes in the list of skills that a text holds.
pub(super) fn skills(text: &str) -> Vec<(&str, usize)> {
    let list = text.split_once(SKILL_LIST).map_or("", |(_, list)| list);
    start::entries(list.lines().skip(1).take_while(|line| !line.starts_with(['#', '<'])))
}

impl Rollout {
    fn start<'s, 'a>(&self, place: Place, sink: &'s mut Sink<'a>) -> Option<Start<'s, 'a>> {
        self.responses.conversation.start(place, sink).filter(|_| !self.responses.awaits_usage())
    }

    pub(super) fn start_with_header(&self, header: &Payload, place: Place, sink: &mut Sink) {
        if let Some(mut start) = self.start(place, sink) {
            start.add(PartKind::System, None, entries(header.base_instructions).get("text").size());
        }
    }

    pub(super) fn start_with_tools(&self, item: &Payload, place: Place, sink: &mut Sink) {
        // A fork starts with a history that its own file does not hold, and that must not pass for the client's part.
        let Some(mut start) = self.start(place, sink).filter(|_| !self.header.continues_another_file) else { return };
        let named = |tool: Raw| Some((entries(tool).get("name").string()?, tool.size()));
        let tools: Vec<_> = item.tools.parse::<Vec<Raw>>().unwrap_or_default().into_iter().filter_map(named).collect();
        start.add_mcp_tools(tools.iter().map(|(name, bytes)| (name.as_str(), *bytes)));
        start.add_rest(PartKind::Tools, None, item.tools.size());
    }

    /// Current builds label each text of a message. In older ones, its first words tell.
    pub(super) fn start_with_message(&self, message: &Payload, content: &Content, place: Place, sink: &mut Sink) {
        if self.start(place, sink).is_none() {
            return;
        }
        let labels = entries(message.labels).get("content_item_kinds").parse::<Vec<String>>().unwrap_or_default();
        for (at, text) in content.texts().enumerate() {
            let Some(mut start) = self.start(place, sink) else { return };
            let label = labels.get(at).map_or("", String::as_str);
            let is_instructions = text.starts_with("# AGENTS.md") || text.starts_with("<user_instructions>");
            match label {
                "model.base_instructions" => start.add(PartKind::System, None, text.len()),
                "hooks.additional_context" => start.add(PartKind::Hook, None, text.len()),
                "tools.deferred_namespaces" => start.add_mcp_tools(start::entries(text.lines()).into_iter()),
                _ if is_instructions || label == "agents_md.instructions" => add_instructions(&text, &mut start),
                _ if !message.role.is("developer") && !text.starts_with('<') => {
                    start.add(PartKind::Prompt, None, text.len())
                }
                _ if message.role.is("developer") => add_skills(&text, &mut start),
                _ => {}
            }
            start.add_rest(PartKind::Notes, None, text.len());
        }
    }
}

fn add_skills(text: &str, start: &mut Start) {
    skills(text).into_iter().for_each(|(name, bytes)| start.add(PartKind::Skill, Some(name), bytes));
}

/// The client joins the files of a project's folders without naming them. Older builds put the skills after them.
fn add_instructions(text: &str, start: &mut Start) {
    add_skills(text, start);
    let files = tagged(text, "INSTRUCTIONS").unwrap_or(text);
    let files = files
        .rsplit_once("\n## Skills\n")
        .filter(|(_, rest)| rest.contains(SKILL_LIST))
        .map_or(files, |(files, _)| files);
    let (users, projects) = files.split_once(PROJECT_DOC).unwrap_or(("", files));
    start.add_instructions("~/.codex/AGENTS.md", users.len());
    start.add(PartKind::Instructions, Some("AGENTS.md"), projects.len());
}
