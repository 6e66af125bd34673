//! Turns Codex's cumulative token counts into one row per model call.

use serde::{Deserialize, Serialize};

use super::Place;
use super::wire::{Payload, Tokens};
use crate::logs::json::Reason;
use crate::logs::transcripts::Sink;
use crate::logs::transcripts::facts::{Response, key};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Counts {
    /// Includes the two kinds of cached input.
    input: i64,
    cached: i64,
    written: i64,
    output: i64,
}

impl Counts {
    fn read(tokens: &Tokens) -> Result<Self, Reason> {
        Ok(Self {
            input: tokens.input_tokens.count("input_tokens")?.unwrap_or(0),
            cached: tokens.cached_input_tokens.count("cached_input_tokens")?.unwrap_or(0),
            written: tokens.cache_write_input_tokens.count("cache_write_input_tokens")?.unwrap_or(0),
            output: tokens.output_tokens.count("output_tokens")?.unwrap_or(0),
        })
    }

    fn since(self, earlier: Self) -> Self {
        // A total that fell was reset, so all of it is new.
        let earlier = if self.input < earlier.input { Self::default() } else { earlier };
        let more = |now: i64, then: i64| (now - then).max(0);
        Self {
            input: more(self.input, earlier.input),
            cached: more(self.cached, earlier.cached),
            written: more(self.written, earlier.written),
            output: more(self.output, earlier.output),
        }
    }
}

/// The running total of one rollout.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Counter {
    total: Counts,
    /// The last call, if only one of the two kinds of line has told of it so far.
    unconfirmed: Option<(Teller, Counts)>,
}

/// Newer builds tell of each call twice, in either order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Teller {
    Total,
    Record,
}

/// One model call.
pub(super) struct Call {
    key: u64,
    counts: Counts,
}

impl Counter {
    /// The call that a line tells of, unless it is known. `history` is an id that a replay repeats.
    pub(super) fn advance(&mut self, payload: &Payload, history: &str) -> Result<Option<Call>, Reason> {
        let (teller, counts) = if let Some(info) = payload.info.object() {
            let total = info.total_token_usage.object().map(Counts::read).transpose()?;
            let last = info.last_token_usage.object().map(Counts::read).transpose()?;
            if total == Some(self.total) {
                return Ok(None);
            }
            let counts = last.or(total.map(|total| total.since(self.total))).unwrap_or_default();
            self.total = total.unwrap_or(self.total);
            (Teller::Total, counts)
        } else if let Some(usage) = payload.usage.object() {
            (Teller::Record, Counts::read(usage)?)
        } else {
            return Ok(None);
        };
        if self.unconfirmed.take().is_some_and(|(first, told)| first != teller && told == counts)
            || counts == Counts::default()
        {
            return Ok(None);
        }
        self.unconfirmed = Some((teller, counts));
        let counted = format!("{} {} {}", counts.input, counts.cached, counts.output);
        let id = payload
            .response_id
            .string()
            .unwrap_or_else(|| format!("{history} {counted} {}", self.total.input + self.total.output));
        Ok(Some(Call { key: key(&["codex", &id]), counts }))
    }
}

impl Call {
    pub(super) fn record(self, model: Option<&str>, place: &Place, sink: &mut Sink) {
        let Counts { input, cached, written, output } = self.counts;
        let (model, price_model) = sink.model_names(model);
        sink.facts.respond(Response {
            key: self.key,
            thread_key: place.thread_key,
            in_child: place.in_child,
            ts: place.ts,
            path: sink.path.clone(),
            model,
            price_model,
            speed: "standard",
            price_factor: 1.0,
            input_tokens: (input - cached - written).max(0),
            output_tokens: output,
            cache_read_tokens: cached,
            cache_write_5m_tokens: written,
            cache_write_1h_tokens: 0,
            output_is_final: true,
            file_born_at: sink.job.file.born_at,
            source_id: sink.job.source_id,
            line: place.line,
        });
    }
}
