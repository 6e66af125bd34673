//! Turns Codex's cumulative token counts into one row per model call.

use serde::{Deserialize, Serialize};

use super::SOURCE;
use super::turn::Turn;
use super::wire::{self, Payload};
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{Response, is_unique, key};
use crate::ingest::transcripts::{Place, Sink, Tokens};

/// The input includes both cache counts.
fn read(logged: &wire::Tokens) -> Result<Tokens, Reason> {
    Tokens::read(logged.input_tokens, logged.output_tokens, logged.cached_input_tokens, logged.cache_write_input_tokens)
}

/// The running total after a line. A count that the line lacks stays where it was, and all zeros start it again.
fn moved(before: Tokens, logged: Tokens) -> Tokens {
    if logged.sum() == 0 {
        return Tokens::default();
    }
    let (before, logged) = (before.known(), logged.known());
    Tokens::of(std::array::from_fn(|at| logged[at].or(before[at])))
}

/// What a logged total adds. One that fell was reset, so all of it is new.
fn added(before: Tokens, logged: Tokens) -> Tokens {
    let before = if moved(before, logged).input < before.input { Tokens::default() } else { before };
    let (before, logged) = (before.known(), logged.known());
    Tokens::of(std::array::from_fn(|at| Some((logged[at]? - before[at]?).max(0))))
}

/// The running total of one rollout.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Counter {
    total: Tokens,
    /// The last call, if only one of the two kinds of line has told of it so far.
    unconfirmed: Option<(Teller, Tokens)>,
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
    counts: Tokens,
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
            let total = info.total_token_usage.object().map(read).transpose()?;
            let last = info.last_token_usage.object().map(read).transpose()?;
            let before = self.total;
            self.total = total.map_or(before, |total| moved(before, total));
            if total.is_some() && self.total == before || is_inherited && before.sum() == 0 {
                return Ok(None);
            }
            (Teller::Total, last.or(total.map(|total| added(before, total))).unwrap_or_default())
        } else if let Some(usage) = payload.usage.object() {
            (Teller::Record, read(usage)?)
        } else {
            return Ok(None);
        };
        if self.unconfirmed.take().is_some_and(|(first, told)| first != teller && told == counts) || counts.sum() == 0 {
            return Ok(None);
        }
        self.unconfirmed = Some((teller, counts));

        let counted = format!("{} {} {}", counts.input, counts.cache_read, counts.output);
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
    /// A call that only its output tells of. `mark` tells it from the others of its turn, also in a fork's copy.
    pub(super) fn uncounted(mark: &str, turn: &Turn, counter: &Counter) -> Self {
        let own_key = key(&[SOURCE.name, "uncounted", &turn.id_of(format_args!("{mark} {}", counter.total.sum()))]);
        Self { key: own_key, former_key: own_key, id_hash: None, model: None, counts: Tokens::UNKNOWN }
    }

    pub(super) fn response(&self, place: Place, sink: &mut Sink) -> Response {
        let Tokens { input, cache_read, cache_write, .. } = self.counts;
        let tokens = Tokens { input: (input - cache_read - cache_write).max(0), ..self.counts };
        sink.response(self.key, self.model.as_deref(), place).with(tokens)
    }
}
