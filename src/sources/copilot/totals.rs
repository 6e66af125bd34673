//! Works out what a shutdown's counters add to what is known. In older builds, no other event has any input.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::ingest::transcripts::Tokens;

/// One of the four counts.
type Count = fn(&mut Tokens) -> &mut i64;

const COUNTS: [Count; 4] = [|it| &mut it.input, |it| &mut it.output, |it| &mut it.cache_read, |it| &mut it.cache_write];

fn value(count: Count, mut tokens: Tokens) -> i64 {
    *count(&mut tokens)
}

/// One model's counters.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Counters {
    pub(super) requests: i64,
    pub(super) tokens: Tokens,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Totals {
    /// By model, at the last shutdown.
    reported: BTreeMap<String, Counters>,
    /// By model, what the calls since then have logged.
    seen: BTreeMap<String, Counters>,
    /// From when on the next shutdown covers the calls.
    pub(super) since: Option<DateTime<Utc>>,
}

impl Totals {
    /// Notes a call's counts, and those that an earlier line has told of the same call.
    pub(super) fn see(&mut self, model: Option<&str>, earlier: Option<Tokens>, now: Tokens) {
        let seen = self.seen.entry(model.unwrap_or_default().to_owned()).or_default();
        seen.requests += i64::from(now.sum() > 0 && earlier.is_none_or(|earlier| earlier.sum() == 0));
        for count in COUNTS {
            *count(&mut seen.tokens) += value(count, now) - earlier.map_or(0, |earlier| value(count, earlier));
        }
    }

    /// A rewind sets the client's counters to zero.
    pub(super) fn reset(&mut self, ts: DateTime<Utc>) {
        *self = Self { since: Some(ts), ..Self::default() };
    }

    /// For each model, the tokens since the last shutdown that no call has logged.
    pub(super) fn shut_down(&mut self, now: BTreeMap<String, Counters>) -> Vec<(String, Tokens)> {
        let seen = std::mem::take(&mut self.seen);
        let seen_of = |model: &str| seen.get(model).copied().unwrap_or_default();
        // After a resume, newer builds count on and older ones start again.
        let added = |(model, now): (&String, &Counters)| {
            let (before, seen) = (self.reported.get(model).copied().unwrap_or_default(), seen_of(model));
            let is_only_new =
                seen.requests > 0 && (now.requests, now.tokens.output) == (seen.requests, seen.tokens.output);
            let difference =
                now.tokens.since(before.tokens).filter(|_| now.requests >= before.requests && !is_only_new);
            (model.clone(), difference.unwrap_or(now.tokens))
        };
        let mut added: Vec<(String, Tokens)> = now.iter().map(added).collect();
        // Old messages name no model, so the sum over all models bounds what is left.
        for count in COUNTS {
            let told: i64 = seen.values().map(|seen| value(count, seen.tokens)).sum();
            let mut untold = (added.iter().map(|(_, tokens)| value(count, *tokens)).sum::<i64>() - told).max(0);
            for (model, tokens) in &mut added {
                let left = count(tokens);
                *left = (*left - value(count, seen_of(model).tokens)).clamp(0, untold);
                untold -= *left;
            }
        }
        self.reported = now;
        added.retain(|(_, tokens)| tokens.sum() > 0);
        added
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The input and output that a shutdown adds, after messages with these outputs.
    fn added(totals: &mut Totals, outputs: &[i64], [requests, input, output]: [i64; 3]) -> Vec<(i64, i64)> {
        outputs.iter().for_each(|output| totals.see(Some("m"), None, Tokens { output: *output, ..Tokens::default() }));
        let counters = Counters { requests, tokens: Tokens { input, output, ..Tokens::default() } };
        totals
            .shut_down([("m".into(), counters)].into())
            .iter()
            .map(|(_, tokens)| (tokens.input, tokens.output))
            .collect()
    }

    #[test]
    fn counters_add_up_whether_they_go_on_or_start_again() {
        let totals = &mut Totals::default();
        assert_eq!(added(totals, &[5], [1, 100, 5]), [(100, 0)]);
        assert_eq!(added(totals, &[7], [2, 250, 12]), [(150, 0)]);
        assert_eq!(added(totals, &[], [2, 250, 12]), []);
        assert_eq!(added(totals, &[3], [1, 90, 3]), [(90, 0)]);
        assert_eq!(added(totals, &[4, 4], [2, 400, 8]), [(400, 0)], "it started again, though nothing fell");
        assert_eq!(added(totals, &[], [3, 450, 17]), [(50, 9)], "no message told of this output");
    }
}
