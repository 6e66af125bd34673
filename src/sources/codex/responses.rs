//! Puts a model call together from its lines.
//!
//! Codex logs what the model wrote and what that used on separate lines. The usage comes before the output in the
//! oldest builds, straight after it in most, and in some only once the tools have returned.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::Rollout;
use super::tier::Tier;
use super::usage::{Call, Counter};
use super::wire::Payload;
use crate::ingest::json::Entries;
use crate::ingest::transcripts::facts::{Disturbance, EventKind, Response, key};
use crate::ingest::transcripts::{Compaction, Conversation, Place, Sink};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Responses {
    pub(super) conversation: Conversation,
    pub(super) counter: Counter,
    pub(super) model: Option<String>,
    tier: Tier,
    draft: Option<Draft>,
    last: Option<Counted>,
    /// True while the model's logged output is more recent than the latest prompt.
    is_answered: bool,
    /// A compaction that nothing has followed yet.
    compacted: Option<Compacted>,
    /// The hash of the latest text that was sent as the user's, and whether an event told of it.
    pub(super) last_said: Option<(u64, bool)>,
}

/// A compaction and its line, for the later lines that tell more of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Compacted {
    ts: DateTime<Utc>,
    line: i64,
    compaction: Compaction,
    revision: i64,
}

/// The length and hash of a text.
type TextMark = (usize, u64);

/// Output whose usage has not been logged yet.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Draft {
    bytes: usize,
    written_at: DateTime<Utc>,
    #[serde(default)]
    line: i64,
    last_text: Option<TextMark>,
    /// How many responses it spans. More than one means that usage went missing.
    responses: i64,
    /// What has entered the context since, and when. It is the next call's input.
    heard: Option<(usize, DateTime<Utc>)>,
    /// What has happened since that may cost the next call its cache.
    #[serde(default)]
    disturbance: Option<Disturbance>,
}

/// The latest call, which later lines may tell more of.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Counted {
    call: Call,
    ts: DateTime<Utc>,
    line: i64,
    output: Option<Draft>,
    is_unprompted: bool,
    /// The conversation as it was before, in case the call turns out to be no part of it.
    before: Conversation,
}

impl Responses {
    /// The settings hold until they are logged again, which a resume does not do.
    pub(super) fn apply(&mut self, settings: &Entries) {
        self.model = self.model.take().or_else(|| settings.get("model").string());
        self.tier = Tier::of(settings);
    }

    pub(super) fn has_begun(&self) -> bool {
        self.draft.is_some() || self.is_answered
    }

    pub(super) fn awaits_usage(&self) -> bool {
        self.draft.is_some()
    }

    pub(super) fn begin_turn(&mut self, ts: DateTime<Utc>) {
        self.compacted = None;
        self.hear(0, ts);
    }

    pub(super) fn note_prompt(&mut self) {
        self.is_answered = false;
    }

    /// Notes a part of the model's output.
    pub(super) fn write(&mut self, bytes: usize, text: Option<&str>, place: Place) {
        let draft = self.draft.get_or_insert(Draft { responses: 1, ..Draft::default() });
        if let Some((heard, heard_at)) = draft.heard.take() {
            draft.responses += 1;
            self.conversation.hear(heard, heard_at);
        }
        (draft.bytes, draft.written_at, draft.line) = (draft.bytes + bytes, place.ts, place.line);
        draft.last_text = text.map(|text| (text.len(), key(&[text])));
    }

    /// Text or, with no bytes, a tool's result has entered the context.
    pub(super) fn hear(&mut self, bytes: usize, ts: DateTime<Utc>) {
        match &mut self.draft {
            Some(draft) => draft.heard = Some((bytes + draft.heard.map_or(0, |(earlier, _)| earlier), ts)),
            None => self.conversation.hear(bytes, ts),
        }
    }

    pub(super) fn disturb(&mut self, disturbance: Disturbance) {
        match &mut self.draft {
            Some(draft) => draft.disturbance = draft.disturbance.max(Some(disturbance)),
            None => self.conversation.disturb(disturbance),
        }
    }

    fn hear_what_followed(&mut self, draft: Option<Draft>) {
        if let Some(disturbance) = draft.and_then(|draft| draft.disturbance) {
            self.conversation.disturb(disturbance);
        }
        if let Some((bytes, ts)) = draft.and_then(|draft| draft.heard) {
            self.conversation.hear(bytes, ts);
        }
    }
}

impl Counted {
    fn finished_at(&self) -> DateTime<Utc> {
        self.output.map_or(self.ts, |output| output.written_at.min(self.ts))
    }

    /// Whether this call wrote the summary. The newest builds name it. In older ones, the summary is its answer,
    /// or it is a call that nobody asked for and that logged no output.
    fn made(&self, compacted: &Payload) -> bool {
        if let Some((named, own)) = compacted.compaction_response_id.text().zip(self.call.id_hash) {
            return key(&[&named]) == own;
        }
        let Some(output) = self.output else { return self.is_unprompted };
        output.last_text.zip(compacted.message.text()).is_some_and(|((length, hash), summary)| {
            summary.len().checked_sub(length).and_then(|at| summary.get(at..)).is_some_and(|end| key(&[end]) == hash)
        })
    }
}

impl Rollout {
    fn response(&self, counted: &Counted, sink: &mut Sink) -> Response {
        Response {
            finished_at: Some(counted.finished_at()),
            output_bytes: counted.output.map_or(0, |output| output.bytes as i64),
            speed: self.responses.tier.sent(counted.call.model.as_deref(), self.header.version.as_deref()).name(),
            ..counted.call.response(self.header.at(counted.ts, counted.line), sink)
        }
    }

    fn respond(&mut self, counted: &Counted, sink: &mut Sink) {
        let response = self.response(counted, sink);
        self.responses.conversation.respond(response, sink);
        self.responses.hear_what_followed(counted.output);
        self.responses.is_answered = counted.output.is_some();
        self.credit_calls(Some(counted.call.key), self.header.at(counted.ts, counted.line), sink);
    }

    /// Adds the call that a line of usage tells of.
    pub(super) fn count(&mut self, mut call: Call, place: Place, sink: &mut Sink) {
        sink.rekey(call.former_key, call.key, place);
        if let Some(draft) = self.responses.draft {
            self.keep_uncounted(draft, draft.responses - 1, sink);
        }
        let responses = &mut self.responses;
        call.model = call.model.or_else(|| responses.model.clone());
        let output = responses.draft.take();
        let counted = Counted {
            call,
            // The time that its tools ran is no part of a call.
            ts: output
                .filter(|output| output.heard.is_some())
                .map_or(place.ts, |output| output.written_at.min(place.ts)),
            line: place.line,
            output,
            is_unprompted: responses.is_answered,
            before: responses.conversation.clone(),
        };
        self.respond(&counted, sink);
        (self.responses.last, self.responses.compacted) = (Some(counted), None);
    }

    /// Adds the first responses of a draft as calls whose counts are unknown, and returns the key of the last.
    /// The draft's output goes with its last response.
    fn keep_uncounted(&mut self, draft: Draft, responses: i64, sink: &mut Sink) -> Option<u64> {
        sink.without_usage += responses;
        let mut last_key = None;
        for number in 1..=responses {
            let mark = format!("{number} {} {:?}", draft.bytes, draft.last_text);
            let mut call = Call::uncounted(&mark, &self.turn, &self.responses.counter);
            call.model.clone_from(&self.responses.model);
            last_key = Some(call.key);
            let counted = Counted {
                call,
                ts: draft.written_at,
                line: draft.line,
                output: (number == draft.responses).then_some(draft),
                is_unprompted: false,
                before: Conversation::default(),
            };
            let response = self.response(&counted, sink);
            self.responses.conversation.respond(response, sink);
        }
        last_key
    }

    /// Gives up waiting for the usage of the latest output, which an interrupted response never gets.
    pub(super) fn settle(&mut self, expects_usage: bool, sink: &mut Sink) {
        let (draft, last) = (self.responses.draft.take(), self.responses.last.take());
        match (draft, last) {
            (Some(_), Some(last)) if last.output.is_none() => self.respond(&Counted { output: draft, ..last }, sink),
            (Some(unpaid), _) => {
                let call_key = self.keep_uncounted(unpaid, unpaid.responses - i64::from(!expects_usage), sink);
                self.responses.hear_what_followed(draft);
                self.credit_calls(call_key, self.header.at(unpaid.written_at, 0), sink);
            }
            (None, _) => {}
        }
    }

    /// Reads the line that holds the shortened history.
    pub(super) fn compact(&mut self, compacted: &Payload, place: Place, sink: &mut Sink) {
        let has_draft = self.responses.draft.is_some();
        if let Some(own) = self.responses.last.take_if(|last| !has_draft && last.made(compacted)) {
            // Its first copy made it a link of the chain. One that is already stored gives way to this.
            sink.facts.responses.pop_if(|response| (response.key, response.line) == (own.call.key, own.line));
            let took = own
                .before
                .idle_s(own.finished_at())
                .map(|seconds| TimeDelta::milliseconds((seconds * 1e3).round() as i64));
            let response =
                Response { started_at: took.map(|took| own.finished_at() - took), ..self.response(&own, sink) };
            self.responses.conversation = own.before;
            self.responses.conversation.respond_aside(response, sink);
        }
        self.settle(false, sink);
        self.turn.compactions += 1;
        let conversation = &mut self.responses.conversation;
        // Only the end of its turn shows that a person asked for it, so a log without turns does not tell.
        let is_manual = self.turn.id.is_some().then_some(false);
        let compaction = Compaction { duration_s: conversation.idle_s(place.ts), is_manual };
        conversation.compact(&self.turn.id_of(self.turn.compactions), compaction, place, sink);
        self.responses.compacted = Some(Compacted { ts: place.ts, line: place.line, compaction, revision: 0 });
    }

    /// Reads the event that follows that line, and that may say how long the compaction really took.
    pub(super) fn end_compaction(&mut self, event: &Payload, place: Place, sink: &mut Sink) {
        if self.responses.compacted.is_none() {
            self.compact(event, place, sink);
        }
        if let Some(took) = event.took() {
            self.revise_compaction(|compaction| compaction.duration_s = Some(took.as_seconds_f64()), sink);
        }
    }

    /// A compaction that a person asked for is a turn of its own. An automatic one may open a turn too, but work follows it.
    pub(super) fn end_compaction_turn(&mut self, sink: &mut Sink) {
        if self.turn.id.is_some() && self.turn.prompts == 0 && self.turn.calls == 0 {
            self.revise_compaction(|compaction| compaction.is_manual = Some(true), sink);
        }
    }

    fn revise_compaction(&mut self, revise: impl FnOnce(&mut Compaction), sink: &mut Sink) {
        let Some(compacted) = &mut self.responses.compacted else { return };
        revise(&mut compacted.compaction);
        compacted.revision += 1;
        let Compacted { ts, line, compaction, revision } = *compacted;
        let (id, place) = (self.turn.id_of(self.turn.compactions), self.header.at(ts, line));
        let event = self.responses.conversation.event(EventKind::Compaction, &id, place, sink);
        (event.duration_s, event.is_manual, event.revision) = (compaction.duration_s, compaction.is_manual, revision);
    }
}
