//! Turns Codex's cumulative token counts into one row per model call.

use serde::{Deserialize, Serialize};

use super::SOURCE;
use super::turn::Turn;
use super::wire::{Payload, Tokens};
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{Response, is_unique, key};
use crate::ingest::transcripts::{Place, Sink};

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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) key: u64,
    /// The key that format 6 gave it.
    pub(super) former_key: u64,
    /// The hash of the response's id, where that is logged.
    pub(super) id_hash: Option<u64>,
    pub(super) model: Option<String>,
    counts: Counts,
}

impl Counter {
    /// The call that a line tells of, unless it is known. An inherited total is where the counting starts.
    pub(super) fn advance(
        &mut self,
        payload: &Payload,
        turn: &Turn,
        is_inherited: bool,
    ) -> Result<Option<Call>, Reason> {
        let (teller, counts) = if let Some(info) = payload.info.object() {
            let total = info.total_token_usage.object().map(Counts::read).transpose()?;
            let last = info.last_token_usage.object().map(Counts::read).transpose()?;
            let before = self.total;
            self.total = total.unwrap_or(before);
            if total == Some(before) || is_inherited && before == Counts::default() {
                return Ok(None);
            }
            (Teller::Total, last.or(total.map(|total| total.since(before))).unwrap_or_default())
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
        let in_turn = |id: &Option<String>| {
            let (turn, total) = (id.as_ref().unwrap_or(&turn.history_id), self.total.input + self.total.output);
            key(&[SOURCE.name, &format!("{turn} {counted} {total}")])
        };
        let id = payload.response_id.text();
        let (own_key, former_key) = match id.as_deref().map(|id| (id, key(&[SOURCE.name, id]))) {
            Some((id, by_id)) if is_unique(id) => (by_id, by_id),
            Some((id, by_id)) => (key(&[SOURCE.name, id, &turn.id_of(&counted)]), by_id),
            None => (in_turn(&turn.id), in_turn(&turn.logged_id)),
        };
        Ok(Some(Call {
            key: own_key,
            former_key,
            id_hash: id.map(|id| key(&[&id])),
            model: payload.model.string(),
            counts,
        }))
    }
}

impl Call {
    pub(super) fn response(&self, place: Place, sink: &mut Sink) -> Response {
        let Counts { input, cached, written, output } = self.counts;
        Response {
            input_tokens: (input - cached - written).max(0),
            output_tokens: output,
            cache_read_tokens: cached,
            cache_write_5m_tokens: written,
            ..sink.response(self.key, self.model.as_deref(), place)
        }
    }
}
