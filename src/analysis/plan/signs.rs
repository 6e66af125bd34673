//! Tells from the latest calls what is set where no file here shows it, as in a shell or on another machine.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::client::Client;
use crate::profile::Micros;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::profile::replay::Reset;

/// So many threads must show a setting.
pub(super) const LEAST_THREADS: usize = 3;

/// An earlier context that was this many times a threshold shows that the threshold was not there.
pub(super) const CLEARLY_LARGER: f64 = 1.3;

/// How far one lead's context grew.
#[derive(Clone)]
pub(super) struct Peak {
    pub(super) began_at: Micros,
    pub(super) model: Option<Arc<str>>,
    pub(super) tokens: i64,
    /// Whether the client compacted it by itself.
    pub(super) was_compacted: bool,
}

/// The size at which the client now compacts, if the same model's sessions used to pass that by far, and since when.
pub(super) fn new_threshold(peaks: &[Peak]) -> Option<(Micros, Lever)> {
    let latest = peaks.iter().rfind(|peak| peak.was_compacted)?;
    let is_larger = |peak: &Peak| peak.tokens as f64 > CLEARLY_LARGER * latest.tokens as f64;
    let (before, after) = peaks.split_at(peaks.iter().rposition(is_larger)? + 1);
    let compacted = Vec::from_iter(after.iter().filter(|peak| peak.was_compacted).map(|peak| peak.tokens));
    let was_larger = before.iter().filter(|peak| is_larger(peak) && peak.model == latest.model).count();
    let tokens = (compacted.iter().max()? + 999) / 1000 * 1000;
    (compacted.len().min(was_larger) >= LEAST_THREADS).then_some((after.first()?.began_at, Lever::CompactAt(tokens)))
}

/// The levers that a client's latest calls show.
pub(super) fn levers(client: &Client) -> Vec<Lever> {
    let mut peaks: BTreeMap<usize, Peak> = BTreeMap::new();
    for (call, entry, _) in client.history.calls().filter(|(call, ..)| call.role == Role::Lead) {
        let model = Some(client.history.billings[entry.billing].model.clone());
        let peak =
            peaks.entry(entry.thread).or_insert(Peak { began_at: call.at, model, tokens: 0, was_compacted: false });
        if let Some(step) = call.step {
            peak.tokens = peak.tokens.max(call.usage.context());
            peak.was_compacted |= step.reset == Some(Reset::Automatic);
        }
    }
    let threshold = new_threshold(&Vec::from_iter(peaks.into_values())).map(|(_, lever)| lever);
    let lifetimes = [Role::Lead, Role::Subagent].map(|role| Some(Lever::Cache(role, latest_lifetime(client, role)?)));
    lifetimes.into_iter().chain([threshold]).flatten().collect()
}

/// The lifetime that each person's latest threads all wrote with.
fn latest_lifetime(client: &Client, role: Role) -> Option<Lifetime> {
    let mut by_thread = BTreeMap::new();
    for (call, entry, thread) in client.history.calls().filter(|(call, ..)| call.role == role) {
        by_thread.extend(client.written_lifetime(call, entry).map(|it| (entry.thread, (&thread.person, call.at, it))));
    }
    let mut latest = Vec::from_iter(by_thread.into_values());
    latest.sort_by_key(|&(person, at, _)| (person, Reverse(at)));
    let mut latest = latest.chunk_by(|a, b| a.0 == b.0).flat_map(|own| own.iter().take(LEAST_THREADS)).map(|it| it.2);
    latest.next().filter(|first| latest.all(|other| other == *first))
}

/// For each agent, the listed model on which each person's latest threads made most of their priced calls.
pub(super) fn latest_models<'a>(client: &'a Client) -> BTreeMap<&'a str, &'a str> {
    let priced = client.history.calls().filter(|(_, entry, _)| client.tariffs[entry.billing].is_some());
    let mut priced = Vec::from_iter(priced);
    priced.sort_by_key(|(call, ..)| Reverse(call.at));
    let (mut threads, mut calls) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<(&str, &str), usize>::new());
    for (call, entry, thread) in priced {
        // The runs of a fleet's agent share one thread, so each hour of them counts as one.
        let (unit, latest) = (
            (entry.thread, call.step.is_none().then_some(call.at)),
            threads.entry((&thread.agent, &thread.person)).or_default(),
        );
        if latest.len() < LEAST_THREADS && !latest.contains(&unit) {
            latest.push(unit);
        }
        *calls.entry((&thread.agent, &client.models[entry.billing])).or_default() +=
            usize::from(latest.contains(&unit));
    }
    let mut calls = Vec::from_iter(calls);
    calls.sort_by_key(|(_, calls)| *calls);
    calls.into_iter().map(|(agent_and_model, _)| agent_and_model).collect()
}
