//! Reads what is said to a model: prompts, tool results, and the client's own words.

use super::state::State;
use super::wire::Line;
use super::{SessionPlace, notices, tools};
use crate::ingest::transcripts::facts::{Disturbance, EventKind};
use crate::ingest::transcripts::outcome::{self, tagged};
use crate::ingest::transcripts::start::PartKind;
use crate::ingest::transcripts::{Place, Sink};

/// How the texts open that no person sent to the model: local commands, their output, and word from other agents.
const NOT_PROMPTS: &[&str] = &[
    "<command-name>",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<teammate-message",
    "<system-reminder>",
    "Caveat: The messages below",
];

pub(super) fn read(line: &Line, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    let Some(message) = line.message.object() else { return };
    let texts: Vec<_> = message
        .content
        .items()
        .filter_map(|block| block.text.text())
        .chain(message.content.text().map(Into::into))
        .collect();
    texts.iter().for_each(|text| notices::read_notifications(text, at, state, sink));
    let mut has_result = false;
    for block in message.content.items().filter(|block| block.tool_use_id.json().is_some()) {
        tools::result(line, block, at, state, sink);
        has_result = true;
    }
    // Older leads asked for a background child's result instead of being told.
    if let Some(task) = line.tool_use_result.object().and_then(|details| details.task.object())
        && let (Some(id), Some(outcome)) =
            (task.task_id.text(), task.status.text().and_then(|status| outcome::of_status(&status)))
    {
        notices::ending(at.session_id, &id, outcome, Some(at.place.ts), sink);
    }

    let (thread, place, bytes) = (state.thread(at), at.place, message.size());
    if let Some(last) = &mut thread.last_response {
        last.is_answered = true;
    }
    let is_clients = has_result || line.is_meta.is_true() || line.is_compact_summary.is_true();
    // An editor puts what is open before the prompt, so the last text is the person's.
    let text = texts.last().map_or("", |text| text.trim_start());
    if text.starts_with("<command-") {
        thread.conversation.disturb(Disturbance::SlashCommand);
    }
    if let Some(mut start) = thread.conversation.start(place, sink) {
        start.add(PartKind::Prompt, None, bytes);
    }
    if let Some((skill_call, ts)) = thread.loading_skill.take_if(|_| line.source_tool_use_id.json().is_some()) {
        let result = sink.tool_result(skill_call, bytes, Place { ts, ..place });
        sink.facts.tool_results.push(result);
        thread.conversation.hear(0, place.ts);
    } else if text.starts_with("[Request interrupted by user") {
        thread.conversation.event(EventKind::Interruption, &at.id_of(line), place, sink);
        thread.conversation.hear(bytes, place.ts);
    } else if is_clients || place.in_child || NOT_PROMPTS.iter().any(|start| text.starts_with(start)) {
        thread.conversation.hear(bytes, place.ts);
    } else {
        if thread.skill.is_some() {
            thread.conversation.disturb(Disturbance::Skill);
        }
        thread.skill = tagged(text, "command-name").map(|name| name.trim_start_matches('/').to_owned());
        if let Some(last) = &mut thread.last_response {
            last.is_followed_by_prompt = true;
        }
        thread.conversation.prompt(&at.id_of(line), bytes, place, sink).starts_plan =
            text.starts_with("Implement the following plan");
    }
}

/// A teammate gets its task inside a tag.
pub(super) fn without_teammate_tag(text: &str) -> &str {
    let inner = text.trim().strip_prefix("<teammate-message").and_then(|rest| rest.split_once('>'));
    inner.and_then(|(_, rest)| rest.rsplit_once("</teammate-message>")).map_or(text, |(message, _)| message)
}
