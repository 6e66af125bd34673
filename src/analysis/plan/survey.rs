//! Gathers, for each client, all that a replay and its edits need.

use anyhow::Result;
use chrono::DateTime;

use super::approvals::Approvals;
use super::client::Client;
use super::habits::Habits;
use super::history::{History, Span};
use super::sites::{DefinedAgent, Sites};
use super::{Plan, Saving};
use crate::ingest::prices::Tariffs;
use crate::sources;
use crate::store::Archive;

/// The clients that have calls in a span, the most expensive first. The store must have been narrowed.
pub(super) fn clients<'a>(
    archive: &'a Archive,
    prices: &'a Tariffs,
    span: Span,
) -> Result<Vec<(Client<'a>, Sites<'a>)>> {
    let Archive { store, settings, .. } = archive;
    let histories = History::read_all(archive, prices, span)?;
    if histories.is_empty() {
        return Ok(Vec::new());
    }
    let has_steps = histories.values().any(|history| history.calls().any(|(call, ..)| call.step.is_some()));
    let (habits, agents) = (Habits::measure_all(store)?, DefinedAgent::all(store)?);
    let mut approvals = if has_steps { Approvals::read_all(store, span, false)? } else { Default::default() };
    let mut clients = Vec::new();
    for (name, history) in histories {
        let Some(source) = sources::ALL.iter().find(|source| *source.name == *name) else { continue };
        let sites = Sites::of(source, &history, &agents, settings);
        let mut client = Client::new(source, history, Habits::of(&habits, source.name, &source.controls)?, prices);
        client.approvals = approvals.remove(&name).unwrap_or_default();
        clients.push((client, sites));
    }
    clients.sort_by(|a, b| b.0.actual_usd.total_cmp(&a.0.actual_usd));
    Ok(clients)
}

impl Span {
    pub(super) fn of_window(archive: &Archive) -> Self {
        Self { since: archive.settings.window.since, until: archive.settings.window.until }
    }
}

impl Plan {
    /// The plan that has these levers, for these clients' calls.
    pub(super) fn of<'a>(
        archive: &Archive,
        clients: impl Iterator<Item = &'a Client<'a>>,
        levers: Vec<Saving>,
    ) -> Self {
        let (window, now) = (archive.settings.window, archive.settings.clock.now);
        let (mut plan, mut first_at) = (Self { levers, ..Self::default() }, None);
        for client in clients {
            let (replayed, left_out) = client.call_counts();
            (plan.calls, plan.calls_left_out) = (plan.calls + replayed, plan.calls_left_out + left_out);
            plan.has_billed_calls |= client.history.has_billed_calls && replayed > 0;
            plan.actual_usd += client.actual_usd;
            first_at = client.history.calls().map(|(call, ..)| call.at).chain(first_at).min();
        }
        let since = window.since.or(first_at.and_then(DateTime::from_timestamp_micros)).unwrap_or(now);
        plan.days = ((window.until.unwrap_or(now).min(now) - since).as_seconds_f64() / 86_400.0).max(1.0);
        plan.sum_up();
        plan
    }
}
