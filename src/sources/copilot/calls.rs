//! Reads a session's model calls. Newer builds log each as a record of usage and a message, and older ones as a message.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::totals::Counters;
use super::wire::{Data, Metrics, Usage};
use super::{SOURCE, Session};
use crate::ingest::json::{Entries, Raw, Reason};
use crate::ingest::transcripts::facts::{Response, key};
use crate::ingest::transcripts::{Compaction, Place, Sink, Tokens};

/// A local provider's ids are shorter than this, and recur.
const LEAST_UNIQUE_ID_LENGTH: usize = 20;

/// The first version that is known to log a record of usage for every call.
const RECORDS_SINCE: [u64; 3] = [1, 0, 102];

const HOUR_S: i64 = 3600;

/// The `interactionType` of a conversation's own calls.
const OWN_INTERACTIONS: &[&str] = &["conversation-agent", "conversation-subagent", "conversation-user"];

/// A thread's latest call, of which further lines may tell.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LastCall {
    key: u64,
    /// The hash of the provider's id for it.
    id_hash: Option<u64>,
    tokens: Tokens,
    caches_for_an_hour: bool,
    has_record: bool,
    has_message: bool,
}

impl LastCall {
    fn new(call_id: Option<&str>, line_id: &str) -> Self {
        let own_id = call_id.filter(|id| id.len() >= LEAST_UNIQUE_ID_LENGTH).unwrap_or(line_id);
        Self { key: key(&[SOURCE.name, own_id]), id_hash: call_id.map(|id| key(&[id])), ..Self::default() }
    }

    fn response(&self, call_id: Option<&str>, model: Option<&str>, place: Place, sink: &mut Sink) -> Response {
        let for_an_hour = if self.caches_for_an_hour { self.tokens.cache_write } else { 0 };
        Response {
            request_key: self.id_hash.filter(|_| call_id.is_some_and(|id| id.len() >= LEAST_UNIQUE_ID_LENGTH)),
            is_output_only: !self.has_record,
            lacks_input: !self.has_record,
            ..sink.response(self.key, model, place).with(self.tokens).with_hour_writes(for_an_hour)
        }
    }
}

impl Session {
    pub(super) fn record(&mut self, usage: &Usage, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let (tokens, duration_ms) = (usage.tokens()?, usage.duration.count("duration")?);
        let caches_for_an_hour = usage.cache_ttl_seconds.count("cacheTtlSeconds")? >= Some(HOUR_S);
        let (call_id, model) = (usage.api_call_id.text(), usage.model.string().or_else(|| self.model.clone()));
        let mut new = LastCall::new(call_id.as_deref(), id);
        // A relay may give all calls one id.
        let is_other = |last: &LastCall| last.has_record && last.has_message && last.id_hash == new.id_hash;
        if self.last_calls.get(&place.thread_key).is_some_and(|last| is_other(last) && last.tokens != tokens) {
            new.key = key(&[SOURCE.name, id]);
        }
        let is_compaction = usage.initiator.is("compaction") || usage.interaction_type.is("conversation-compaction");
        let is_aside = is_compaction
            || usage.initiator.is("mcp-sampling")
            || usage.interaction_type.text().is_some_and(|kind| !OWN_INTERACTIONS.contains(&&*kind));
        let is_same = |last: &LastCall| last.key == new.key || !last.has_record && last.id_hash == new.id_hash;
        let earlier = self.last_calls.get(&place.thread_key).copied().filter(|last| !is_aside && is_same(last));
        let call = LastCall { tokens, caches_for_an_hour, has_record: true, ..earlier.unwrap_or(new) };
        self.totals.see(model.as_deref(), earlier.map(|earlier| earlier.tokens), tokens);
        if earlier.is_some_and(|earlier| !earlier.has_record) {
            self.unrecorded_calls -= 1;
        }

        let response = Response {
            started_at: duration_ms.map(|ms| place.ts - TimeDelta::milliseconds(ms)),
            ..call.response(call_id.as_deref(), model.as_deref(), place, sink)
        };
        sink.without_usage += i64::from(tokens.sum() == 0);
        let conversation = &mut self.threads.entry(place.thread_key).or_default().conversation;
        if is_aside {
            self.has_compaction_record |= is_compaction;
            conversation.respond_aside(response, sink);
        } else {
            self.last_calls.insert(place.thread_key, call);
            conversation.respond(response, sink);
        }
        Ok(())
    }

    pub(super) fn answer(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let call_id = data.api_call_id.or(data.message_id).text();
        let new = LastCall::new(call_id.as_deref(), id);
        let is_further_chunk = data.chunk_index.parse::<u64>().is_some_and(|index| index > 0);
        let is_same = |last: &LastCall| {
            let has_same_id = last.id_hash == new.id_hash || last.id_hash.is_none() || !data.api_call_id.exists();
            last.key == new.key || is_further_chunk || !last.has_message && has_same_id
        };
        let earlier = self.last_calls.get(&place.thread_key).copied().filter(is_same);
        let mut call = LastCall { has_message: true, ..earlier.unwrap_or(new) };
        let model = data.model.string().or_else(|| self.model.clone());
        if !call.has_record {
            let logged = Tokens::read(Raw::default(), data.output_tokens, Raw::default(), Raw::default())?;
            if earlier.is_none() || logged.output > call.tokens.output {
                call.tokens = logged;
            }
            self.totals.see(model.as_deref(), earlier.map(|earlier| earlier.tokens), call.tokens);
            self.unrecorded_calls += i64::from(earlier.is_none());
            let is_whole = data.chunk_count.parse::<u64>().is_none_or(|count| count <= 1);
            sink.without_usage += i64::from(call.tokens.sum() == 0 && is_whole && self.should_log_usage());
        }
        self.last_calls.insert(place.thread_key, call);

        let inputs: usize = data.tool_requests.iter().map(|request| request.arguments.size()).sum();
        let response = Response {
            output_bytes: (data.content.size() + data.reasoning_text.size() + inputs) as i64,
            ..call.response(data.api_call_id.text().as_deref(), model.as_deref(), place, sink)
        };
        let thread = self.threads.entry(place.thread_key).or_default();
        thread.conversation.respond(response, sink);
        for request in data.tool_requests.iter() {
            self.pending.request(request, (call.key, Some(call.key)), thread, place, sink);
        }
        Ok(())
    }

    /// Some older builds leave all counts to the shutdown, so there a message without any is no sign of a new format.
    fn should_log_usage(&self) -> bool {
        let numbers = |version: &str| version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        self.version.as_deref().map(numbers).is_none_or(|numbers: Vec<u64>| numbers[..] >= RECORDS_SINCE[..])
    }

    /// A compaction's call is logged in full, and the shutdown's counters leave it out.
    pub(super) fn compact(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let used = &data.compaction_tokens_used;
        let (tokens, duration_ms) = (used.tokens()?, used.duration.count("duration")?);
        let conversation = &mut self.threads.entry(place.thread_key).or_default().conversation;
        if !std::mem::take(&mut self.has_compaction_record) && used.has_counts() {
            let model = used.model.string().or_else(|| self.model.clone());
            let response = sink.response(key(&[SOURCE.name, id]), model.as_deref(), place).with(tokens);
            let started_at = duration_ms.map(|ms| place.ts - TimeDelta::milliseconds(ms));
            conversation.respond_aside(Response { started_at, ..response }, sink);
        }
        if data.success.is_true() {
            let compaction = Compaction::triggered_by(data.trigger, duration_ms.map(|ms| ms as f64 / 1e3));
            conversation.compact(id, compaction, place, sink);
        }
        Ok(())
    }

    pub(super) fn shut_down(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let mut counters = BTreeMap::new();
        for (model, metrics) in Entries::of(data.model_metrics).unwrap_or_default().0 {
            let metrics: Metrics = metrics.parse().unwrap_or_default();
            let requests = metrics.requests.count.count("count")?.unwrap_or(0);
            counters.insert(model.into_owned(), Counters { requests, tokens: metrics.usage.tokens()? });
        }
        let (started_at, untold) = (self.totals.since.replace(place.ts), self.totals.shut_down(counters));
        // Such counters are the sum of the records, including those that a rewind has taken from the file.
        if std::mem::take(&mut self.unrecorded_calls) <= 0 && data.usage_accounting_watermarks.exists() {
            return Ok(());
        }
        for (model, tokens) in untold {
            let total = sink.response(key(&[SOURCE.name, id, &model]), Some(&model), place).with(tokens);
            sink.facts.respond(Response { is_total: true, lacks_input: true, stands_alone: true, started_at, ..total });
        }
        Ok(())
    }
}
