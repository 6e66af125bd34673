//! Tells a person's words from what the client sends in their name, and sizes the parts of a start.

use std::sync::LazyLock;

use regex::Regex;

use super::Session;
use super::wire::Record;
use crate::base::text::pattern;
use crate::ingest::transcripts::facts::key;
use crate::ingest::transcripts::start::{PartKind, Start};
use crate::ingest::transcripts::{Place, Sink};

/// How the texts open that hold the instruction files.
const CONTEXTS: &[&str] = &["<session_context>", "<loaded_context>"];

/// How the client's other texts open.
const NOTICES: &[&str] = &[
    "I ran the following shell command:\n```",
    "System: Potential loop detected",
    "System: Please continue.",
    "[System: ",
    "### [System Note: ",
    "- **Workspace Directories:**",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "Background execution update:",
    "User has manually exited Plan Mode.",
];

/// A person may say this too, but not as soon after an answer as the client does.
const NUDGE: &str = "Please continue.";
const LONGEST_NUDGE_S: f64 = 5.0;

static INSTRUCTIONS: LazyLock<Regex> =
    pattern!(r"(?s)--- Context from: ([^\n]+) ---\n.*?\n--- End of Context from: [^\n]+ ---");
static SERVER_INSTRUCTIONS: LazyLock<Regex> = pattern!(
    r"(?s)The following are instructions provided by the tool server '([^'\n]+)':.*?\[end of server instructions\]---"
);

/// Splits off what a hook has put before a text.
fn after_hook(text: &str) -> &str {
    let rest = text.strip_prefix("<hook_context>").and_then(|inside| inside.split_once("</hook_context>"));
    rest.map_or(text, |(_, rest)| rest.trim_start())
}

fn itemise(context: &str, mut start: Start) {
    for found in INSTRUCTIONS.captures_iter(context) {
        start.add_instructions(&found[1], found[0].len());
    }
    for found in SERVER_INSTRUCTIONS.captures_iter(context) {
        start.add(PartKind::Mcp, Some(&found[1]), found[0].len());
    }
}

impl Session {
    pub(super) fn hear(&mut self, message: &Record, id: &str, place: Place, sink: &mut Sink) {
        let conversation = &mut self.state.conversation;
        if message.is_tool_result() {
            return conversation.hear_result(place.ts);
        }
        let hook_reason = self.hook_reason.take();
        let is_at_once = conversation.idle_s(place.ts).is_some_and(|idle_s| idle_s <= LONGEST_NUDGE_S);
        let (mut said, mut has_clients_text) = (None, false);
        for whole in message.texts() {
            let (whole, text) = (whole.trim(), after_hook(whole.trim()));
            if let Some(mut start) = conversation.start(place, sink) {
                let event = if said.is_some() { "BeforeAgent" } else { "SessionStart" };
                start.add(PartKind::Hook, Some(event), whole.len() - text.len());
            }
            let opens_with = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
            if opens_with(CONTEXTS) {
                has_clients_text = true;
                conversation.start(place, sink).into_iter().for_each(|start| itemise(text, start));
            } else if opens_with(NOTICES) || text == NUDGE && is_at_once || hook_reason == Some(key(&[text])) {
                has_clients_text = true;
            } else if text.is_empty() {
                has_clients_text |= !whole.is_empty();
            } else {
                said.get_or_insert(key(&[text]));
            }
        }
        if place.in_child {
            let thread = sink.thread_at(place);
            thread.prompt_hash = thread.prompt_hash.or(said);
            conversation.hear(message.size(), place.ts);
        } else if has_clients_text && said.is_none() {
            conversation.hear(message.size(), place.ts);
        } else {
            self.before_prompts.insert(id.to_owned(), conversation.clone());
            conversation.prompt(id, message.size(), place, sink);
        }
    }
}
