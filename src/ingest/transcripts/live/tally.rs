//! Counts each response of a session once, and prices them.
//!
//! A copy may come long after its response, so a few dozen bytes are kept of each. Prices are not, and so can change.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::super::copies;
use super::super::facts::{Response, Thread};
use crate::ingest::prices::{Billing, Speed, Tariffs};
use crate::profile::Micros;
use crate::profile::price::Tariff;

/// What decides a response's price, and which of its copies counts.
#[derive(Debug, Deserialize, Serialize)]
struct Counted {
    key: u64,
    at: Micros,
    /// Places in the tally's lists.
    thread: usize,
    billing: usize,
    in_child: bool,
    counts: [Option<i64>; 5],
    output_is_final: bool,
    output_bytes: i64,
    fees_usd: Option<f64>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Tally {
    /// Each thread's key and its session. A resumed session's file may open with copies of another's lines.
    threads: Vec<(u64, Option<String>)>,
    /// The keys of the children that have been started, whose transcripts may be missing.
    children: BTreeSet<u64>,
    /// The keys of the responses that another session has paid for.
    copied: BTreeSet<u64>,
    billings: Vec<Billing>,
    responses: Vec<Counted>,
    /// Where each response is, by its key. It is filled when the first new one comes.
    #[serde(skip)]
    places: HashMap<u64, usize>,
}

/// A session's priced responses at API rates.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SessionCost {
    pub(crate) usd: Option<f64>,
    pub(crate) is_lower_bound: bool,
}

impl Tally {
    pub(super) fn add_thread(&mut self, thread: &Thread) {
        let at = self.thread(thread.key);
        self.threads[at].1.get_or_insert_with(|| thread.session_id.clone());
    }

    pub(super) fn expect_child(&mut self, thread_key: u64) {
        self.children.insert(thread_key);
    }

    /// Says that a response is the copy of another session's. So are the children that were started before it.
    pub(super) fn leave_out(&mut self, key: u64) {
        self.copied.insert(key);
        self.children.clear();
    }

    /// Returns what all copies of the response come to, and whether this is its first.
    pub(super) fn add(&mut self, copy: &Response) -> (Response, bool) {
        if self.places.is_empty() {
            self.places = self.responses.iter().enumerate().map(|(at, known)| (known.key, at)).collect();
        }
        let at = *self.places.entry(copy.key).or_insert(self.responses.len());
        let known = self.responses.get(at).map(|known| self.restored(known));
        let whole = known.as_ref().and_then(|known| copies::merged(&[known.into(), copy.into()]));
        let whole = whole.unwrap_or_else(|| copy.clone());
        let counted = self.counted(&whole);
        match self.responses.get_mut(at) {
            Some(known) => *known = counted,
            None => self.responses.push(counted),
        }
        (whole, known.is_none())
    }

    /// The cost of the session with this id or, if no line names it, of the latest one.
    pub(crate) fn cost(&self, session_id: Option<&str>, prices: &Tariffs) -> SessionCost {
        let sessions = Vec::from_iter(self.threads.iter().map(|(_, session)| session.as_deref()));
        let latest = || sessions[self.responses.last()?.thread];
        let session = session_id.filter(|_| sessions.contains(&session_id)).or_else(latest);
        let tariffs = Vec::from_iter(self.billings.iter().map(|billing| prices.of(billing)));
        let with_responses = BTreeSet::from_iter(self.responses.iter().map(|counted| self.threads[counted.thread].0));
        let mut cost = SessionCost { usd: None, is_lower_bound: !self.children.is_subset(&with_responses) };
        let is_own = |counted: &&Counted| sessions[counted.thread] == session && !self.copied.contains(&counted.key);
        for counted in self.responses.iter().filter(is_own) {
            let response = counted.counts();
            let tariff = tariffs[counted.billing].as_ref().filter(|_| response.has_counts());
            let usd = tariff.map(|tariff| tariff.usd(&response.usage()) + counted.fees_usd.unwrap_or(0.0));
            cost.usd = usd.map(|usd| usd + cost.usd.unwrap_or(0.0)).or(cost.usd);
            cost.is_lower_bound |= usd.is_none() || lacks_tokens(&response);
        }
        cost
    }

    /// The rates of one response.
    pub(crate) fn tariff_of(&self, key: u64, prices: &Tariffs) -> Option<Tariff> {
        prices.of(&self.billings[self.responses.iter().rfind(|counted| counted.key == key)?.billing])
    }

    fn thread(&mut self, key: u64) -> usize {
        self.threads.iter().rposition(|(known, _)| *known == key).unwrap_or_else(|| {
            self.threads.push((key, None));
            self.threads.len() - 1
        })
    }

    fn counted(&mut self, response: &Response) -> Counted {
        let billing = Billing {
            model: response.model.clone().unwrap_or_default(),
            speed: Speed::named(response.speed),
            price_factor: response.price_factor,
            day: response.ts.date_naive(),
            is_total: response.is_total,
            is_projects: true,
        };
        let billing = self.billings.iter().rposition(|known| *known == billing).unwrap_or_else(|| {
            self.billings.push(billing);
            self.billings.len() - 1
        });
        let Response { input_tokens, output_tokens, cache_read_tokens, .. } = *response;
        let Response { cache_write_5m_tokens, cache_write_1h_tokens, .. } = *response;
        Counted {
            key: response.key,
            at: response.ts.timestamp_micros(),
            thread: self.thread(response.thread_key),
            billing,
            in_child: response.in_child,
            counts: [input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens],
            output_is_final: response.output_is_final,
            output_bytes: response.output_bytes,
            fees_usd: response.fees_usd.filter(|usd| *usd > 0.0),
        }
    }

    fn restored(&self, counted: &Counted) -> Response {
        let billing = &self.billings[counted.billing];
        Response {
            key: counted.key,
            ts: DateTime::<Utc>::from_timestamp_micros(counted.at).unwrap_or_default(),
            thread_key: self.threads[counted.thread].0,
            model: Some(billing.model.clone()),
            speed: billing.speed.name(),
            price_factor: billing.price_factor,
            is_total: billing.is_total,
            fees_usd: counted.fees_usd,
            ..counted.counts()
        }
    }
}

impl Counted {
    fn counts(&self) -> Response {
        let Self { in_child, output_is_final, output_bytes, .. } = *self;
        let [input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens] =
            self.counts;
        Response {
            in_child,
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_write_5m_tokens,
            cache_write_1h_tokens,
            output_is_final,
            output_bytes,
            ..Response::default()
        }
    }
}

/// Whether a count is unknown or a placeholder. The view `raw.priced_responses` tells the same of a stored response,
/// and a test holds the two equal.
fn lacks_tokens(response: &Response) -> bool {
    let Some(output) = response.output_tokens.filter(|_| response.knows_context()) else { return true };
    match response.output_is_final {
        true => response.output_bytes > output.saturating_mul(20).saturating_add(1000),
        false => response.in_child || response.output_bytes > output.saturating_mul(5),
    }
}
