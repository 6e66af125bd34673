//! Reads the messages of the model: its calls, and how each message ended.

use chrono::{DateTime, Utc};

use super::session::Session;
use super::wire::{Counts, Error, Message, Part, time};
use crate::ingest::agent_name;
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, is_unique, key};
use crate::ingest::transcripts::{Compaction, Place, Sink, Tokens};

/// A message that is logged as the model's.
pub(super) struct Answer<'m, 'a> {
    pub(super) message: &'m Message<'a>,
    pub(super) parts: &'m [Part<'a>],
    pub(super) origin: Origin,
    pub(super) completed_at: Option<DateTime<Utc>>,
    pub(super) is_last: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Conversation,
    /// The client asked for a summary, at a person's wish or by itself.
    Summary {
        is_manual: Option<bool>,
    },
    /// The client wrote it without asking the model, to start the subagent of a slash command.
    Client,
}

/// The parts that one call of the model wrote.
struct Step<'m, 'a> {
    parts: &'m [Part<'a>],
    counts: Option<&'m Counts<'a>>,
    /// The client logs the counts only once the step's tools have returned.
    has_ended: bool,
}

impl<'m, 'a> Answer<'m, 'a> {
    /// A message keeps only the counts of its last step, so the steps' own are taken where they have any.
    fn steps(&self) -> Vec<Step<'m, 'a>> {
        let is_end = |part: &Part| part.kind.is("step-finish");
        if !self.parts.iter().any(is_end) {
            let counts = Some(&*self.message.tokens);
            return vec![Step { parts: self.parts, counts, has_ended: self.completed_at.is_some() }];
        }
        let step = |parts: &'m [Part<'a>]| {
            let counts = parts.last().filter(|part| is_end(part)).map(|part| &*part.tokens);
            Step { parts, counts, has_ended: counts.is_some() }
        };
        self.parts.split_inclusive(is_end).map(step).collect()
    }

    /// Until the model has written its arguments, a call has no input, so it waits for a later read.
    fn is_settled(&self, tool: &Part) -> bool {
        tool.is_written() || !self.is_last || self.completed_at.is_some()
    }
}

impl Step<'_, '_> {
    fn tools(&self) -> impl Iterator<Item = &Part<'_>> {
        self.parts.iter().filter(|part| part.kind.is("tool"))
    }

    fn output_bytes(&self) -> usize {
        self.parts.iter().map(|part| part.text.size() + part.state.input.size()).sum()
    }

    /// The key of its call, in the message `id`. Before its end, it has one only if that key will not change.
    fn key(&self, id: &str, number: usize, tokens: Tokens) -> Option<u64> {
        let first_tool = self.tools().next().map(Part::call_id).filter(|call_id| is_unique(call_id));
        let mark = match first_tool {
            Some(call_id) if tokens.sum() > 0 || self.has_ended || self.tools().any(Part::is_written) => call_id.into(),
            _ if tokens.sum() > 0 => format!("{} {} {}", tokens.input, tokens.output, tokens.cache_read),
            _ if self.has_ended && self.output_bytes() > 0 => format!("step {number}"),
            _ => return None,
        };
        Some(key(&[id, &mark]))
    }
}

impl Session {
    pub(super) fn answer(&mut self, answer: &Answer, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let Answer { message, origin, completed_at, .. } = *answer;
        let is_summary = matches!(origin, Origin::Summary { .. });
        // A compaction that failed names no model, though it was paid for.
        let model =
            message.model_id.or(message.model.id).string().or_else(|| self.model.clone().filter(|_| is_summary));
        self.model.clone_from(&model);
        let id = format!("opencode {} {}", place.ts.timestamp_millis(), model.as_deref().unwrap_or_default());
        if let Some(agent) = message.agent.or(message.mode).text().filter(|_| place.in_child && !is_summary) {
            sink.thread_at(place).agent.get_or_insert_with(|| agent_name(&agent));
        }
        self.is_stop_told = false;
        let (mut started_at, mut response_key) = (place.ts, None);
        for (number, step) in answer.steps().into_iter().enumerate() {
            let tokens = step.counts.map(|counts| self.tokens(counts)).transpose()?.unwrap_or(Tokens::UNKNOWN);
            if let Some(own_key) = step.key(&id, number, tokens).filter(|_| origin != Origin::Client) {
                sink.without_usage += i64::from(tokens.sum() == 0 && step.has_ended && !message.error.exists());
                let written_at =
                    time(message.time.streamed).or_else(|| step.parts.iter().filter_map(Part::written_at).max());
                let finished_at = written_at.or(completed_at).unwrap_or(started_at).max(started_at);
                let response = Response {
                    started_at: Some(started_at),
                    finished_at: Some(finished_at),
                    output_bytes: step.output_bytes() as i64,
                    ..sink.response(own_key, model.as_deref(), Place { ts: started_at, ..place }).with(tokens)
                };
                if is_summary {
                    self.state.conversation.respond_aside(response, sink);
                } else {
                    self.state.conversation.respond(response, sink);
                }
                (started_at, response_key) = (finished_at, Some(own_key));
            }
            for part in step.tools().filter(|part| answer.is_settled(part)) {
                started_at = started_at.max(self.use_tool(part, key(&[&id]), response_key, place, sink));
            }
        }
        let ended = sink.visit(&self.thread, completed_at.unwrap_or(started_at), 1);
        self.conclude(answer, &id, (ended.ts - place.ts).as_seconds_f64(), ended, sink);
        Ok(())
    }

    fn conclude(&mut self, answer: &Answer, id: &str, duration_s: f64, ended: Place, sink: &mut Sink) {
        let (message, is_complete) = (answer.message, answer.completed_at.is_some());
        if message.error.exists() {
            self.stop(&message.error.parse().unwrap_or_default(), id, ended, sink);
        } else if let Origin::Summary { is_manual } = answer.origin {
            if is_complete || message.status.exists() {
                let compaction = Compaction { duration_s: is_complete.then_some(duration_s), is_manual };
                self.state.conversation.compact(id, compaction, ended, sink);
            }
        } else if message.finish.is("stop") && is_complete && ended.in_child {
            sink.end_child(ended.thread_key, Outcome::Ok, true, ended.ts);
        }
    }

    fn stop(&mut self, error: &Error, id: &str, place: Place, sink: &mut Sink) {
        if error.name.is("MessageAbortedError") || error.kind.is("aborted") {
            return self.interrupt(id, place, sink);
        }
        // The API did answer when the client turns down a summary.
        if !error.kind.is("compaction.failed") {
            self.state.conversation.note(EventKind::ApiError, id, place, sink);
        }
        if place.in_child {
            sink.end_child(place.thread_key, Outcome::Failed, true, place.ts);
        }
    }

    /// The five counts are disjoint now, but were not always. Where there is a total, it shows which.
    fn tokens(&self, counts: &Counts) -> Result<Tokens, Reason> {
        let logged = Tokens::read(counts.input, counts.output, counts.cache.read, counts.cache.write)?;
        let reasoning = Tokens::count(counts.reasoning)?;
        let with_reasoning = Tokens { output: logged.output + reasoning, ..logged };
        let readings =
            [with_reasoning, logged, with_reasoning.without_cache_in_input(), logged.without_cache_in_input()];
        let total = Tokens::count(counts.total)?;
        let usual = if self.has_reasoning_in_output && logged.output >= reasoning { logged } else { with_reasoning };
        Ok(readings.into_iter().find(|tokens| total > 0 && tokens.sum() == total).unwrap_or(usual))
    }
}
