//! Follows one thread, to tell each call what came before it. Every source's parser keeps one per thread.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::facts::{Disturbance, EventKind, Response, SessionEvent, ToolUse};
use super::{Place, Sink, skills};
use crate::ingest::json::Raw;
use crate::ingest::shell::Command;

const MAX_EVENT_CHARS: usize = 40;

/// What a thread's next call depends on. It holds no text but a skill's name, so it can be part of a parser's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    last_call: Option<LastCall>,
    turn: Option<i64>,
    /// The text other than tool results that has entered since the last call.
    prompt_bytes: i64,
    is_compacted: bool,
    disturbance: Option<Disturbance>,
    /// When the model could last have been asked.
    active_at: Option<DateTime<Utc>>,
    /// The skill that has been taken up since the latest prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
}

/// A response may be logged in parts, and each part must say the same of it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct LastCall {
    key: u64,
    previous_key: Option<u64>,
    started_at: Option<DateTime<Utc>>,
    prompt_bytes: i64,
    output_bytes: i64,
    follows_compaction: bool,
    #[serde(default)]
    disturbance: Option<Disturbance>,
}

/// What a log says of a compaction.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Compaction {
    pub(crate) duration_s: Option<f64>,
    /// True if a person asked for it, and false if the client did it by itself.
    pub(crate) is_manual: Option<bool>,
}

impl Compaction {
    /// Clients have many names for their own reasons to compact, and all call a person's `manual`.
    pub(crate) fn triggered_by(trigger: Raw, duration_s: Option<f64>) -> Self {
        Self { duration_s, is_manual: trigger.text().map(|trigger| trigger == "manual") }
    }
}

impl Conversation {
    /// Text or, with no bytes, a tool's result has entered the context.
    pub(crate) fn hear(&mut self, bytes: usize, ts: DateTime<Utc>) {
        self.prompt_bytes += bytes as i64;
        self.active_at = Some(ts);
    }

    pub(crate) fn has_calls(&self) -> bool {
        self.last_call.is_some()
    }

    /// Notes something that may cost the next call its cache.
    pub(crate) fn disturb(&mut self, disturbance: Disturbance) {
        self.disturbance = self.disturbance.max(Some(disturbance));
    }

    /// Credits the calls from here to the next prompt to a skill, or to none.
    pub(crate) fn follow_skill(&mut self, skill: Option<String>) {
        self.skill = skill;
    }

    /// A hook for some event has run until now.
    pub(crate) fn hook(
        &self,
        id: &str,
        event: &str,
        command: Option<&str>,
        seconds: f64,
        place: Place,
        sink: &mut Sink,
    ) {
        let hook = self.event(EventKind::Hook, id, place, sink);
        let name = event.chars().take_while(char::is_ascii_alphanumeric).take(MAX_EVENT_CHARS).collect();
        (hook.hook, hook.task, hook.duration_s) = (Some(name), Command::of(command).task, Some(seconds));
    }

    /// A tool has returned. Parallel calls may be logged in any order.
    pub(crate) fn hear_result(&mut self, ts: DateTime<Utc>) {
        self.active_at = self.active_at.max(Some(ts));
    }

    /// Goes back to an earlier point of the conversation. Its turns go on being counted.
    pub(crate) fn rewind_to(&mut self, earlier: &Self) {
        *self = Self { turn: self.turn, ..earlier.clone() };
    }

    /// A person's prompt, which begins a turn. What a parent tells a child is only heard.
    pub(crate) fn prompt<'s>(
        &mut self,
        id: &str,
        bytes: usize,
        place: Place,
        sink: &'s mut Sink,
    ) -> &'s mut SessionEvent {
        (self.turn, self.skill) = (Some(self.turn.unwrap_or(0) + 1), None);
        self.hear(bytes, place.ts);
        let event = self.event(EventKind::Prompt, id, place, sink);
        event.bytes = Some(bytes as i64);
        event
    }

    /// A compaction has just ended.
    pub(crate) fn compact(&mut self, id: &str, compaction: Compaction, place: Place, sink: &mut Sink) {
        (self.is_compacted, self.active_at) = (true, Some(place.ts));
        let event = self.event(EventKind::Compaction, id, place, sink);
        (event.duration_s, event.is_manual) = (compaction.duration_s, compaction.is_manual);
    }

    pub(crate) fn event<'s>(
        &self,
        kind: EventKind,
        id: &str,
        place: Place,
        sink: &'s mut Sink,
    ) -> &'s mut SessionEvent {
        sink.event(kind, id, self.turn, place)
    }

    /// Adds an event that has nothing more to it than its time.
    pub(crate) fn note(&self, kind: EventKind, id: &str, place: Place, sink: &mut Sink) {
        self.event(kind, id, place, sink);
    }

    /// Seconds since the thread was last active.
    pub(crate) fn idle_s(&self, ts: DateTime<Utc>) -> Option<f64> {
        self.active_at.map(|active_at| (ts - active_at).as_seconds_f64().max(0.0))
    }

    /// Adds a response, or a further part of the last one, as the next link of the chain.
    pub(crate) fn respond(&mut self, response: Response, sink: &mut Sink) {
        let mut call = self.last_call.filter(|last| last.key == response.key).unwrap_or_else(|| LastCall {
            key: response.key,
            previous_key: self.last_call.map(|last| last.key),
            started_at: response.started_at.or(self.active_at.map(|active_at| active_at.min(response.ts))),
            prompt_bytes: std::mem::take(&mut self.prompt_bytes),
            output_bytes: 0,
            follows_compaction: std::mem::take(&mut self.is_compacted),
            disturbance: self.disturbance.take(),
        });
        call.output_bytes += response.output_bytes;
        (self.last_call, self.active_at) = (Some(call), response.finished_at);
        sink.facts.respond(Response {
            previous_key: call.previous_key,
            turn: self.turn,
            skill: response.skill.or_else(|| self.skill.clone()),
            started_at: call.started_at,
            prompt_bytes: Some(call.prompt_bytes),
            output_bytes: call.output_bytes,
            follows_compaction: call.follows_compaction,
            disturbance: call.disturbance.map(|disturbance| disturbance.name().to_owned()),
            ..response
        });
    }

    /// Adds a response that is no link of the chain, such as an advisor's.
    pub(crate) fn respond_aside(&self, response: Response, sink: &mut Sink) {
        let skill = response.skill.or_else(|| self.skill.clone());
        sink.facts.respond(Response { turn: self.turn, skill, stands_alone: true, ..response });
    }

    /// Adds a tool use. Its `response_key` is for the parser to set.
    pub(crate) fn use_tool<'s>(&mut self, tool_use: ToolUse, sink: &'s mut Sink) -> &'s mut ToolUse {
        let read = skills::read_by(&tool_use);
        self.skill.take_if(|skill| skills::edited_by(&tool_use).as_ref() == Some(skill));
        self.skill = read.clone().or(self.skill.take());
        let skill = read.or(tool_use.skill).or_else(|| self.skill.clone());
        sink.facts.tool_uses.push_mut(ToolUse { turn: self.turn, skill, ..tool_use })
    }
}
