//! Says whose setup a change is for, and whose differs from that of the rest of a team.

use std::collections::{BTreeMap, BTreeSet};

use super::client::{Client, median};
use super::scenario::Scenario;
use crate::base::text::{grouped, listed};
use crate::base::units::Unit;
use crate::profile::lever::{Lever, Lifetime, Role};

/// A start that exceeds the others' by less than this many tokens, or by less than a fifth, is like theirs.
const LEAST_EXCESS_TOKENS: i64 = 5000;

/// A person's start is known from this many sessions on.
const LEAST_SESSIONS: usize = 3;

/// A change is for a person in a project if at least this share of the largest such saving is theirs.
const LEAST_GAIN: f64 = 0.02;

/// The people of a team who gain from a lever, and the projects in which they do.
pub(super) fn gaining_from<'a>(
    client: &'a Client,
    before: &[Lever],
    lever: &Lever,
) -> (BTreeSet<&'a str>, BTreeSet<&'a str>) {
    let history = &client.history;
    let mut gains: BTreeMap<(&str, Option<&str>), f64> = BTreeMap::new();
    let mut add = |(person, project, gain): (Option<&'a str>, _, f64)| {
        person.into_iter().for_each(|person| *gains.entry((person, project)).or_default() += gain);
    };
    if lever.widens_permissions() {
        client.approvals.spared_by(lever).for_each(add);
    } else {
        for (thread, usd) in history.threads.iter().zip(client.saved_by_thread(before, lever)) {
            add((thread.person.as_deref(), history.books[thread.book].project.as_deref(), usd));
        }
    }
    let least = LEAST_GAIN * gains.values().copied().fold(0.0, f64::max);
    gains.retain(|_, gain| *gain > least);
    (gains.keys().map(|(person, _)| *person).collect(), gains.keys().filter_map(|(_, project)| *project).collect())
}

/// Whole sentences. There are none without a team.
pub(super) fn differences(client: &Client) -> Vec<String> {
    [larger_starts(client), other_lifetimes(client)].into_iter().flatten().collect()
}

/// A first prompt can be a whole plan, so a person's setup shows in their smaller starts.
fn larger_starts(client: &Client) -> Option<String> {
    let mut starts: BTreeMap<&str, Vec<i64>> = BTreeMap::new();
    for thread in client.history.threads.iter().filter(|thread| thread.role == Role::Lead) {
        thread
            .person
            .as_deref()
            .zip(thread.start_tokens)
            .into_iter()
            .for_each(|(person, it)| starts.entry(person).or_default().push(it));
    }
    starts.retain(|_, own| own.len() >= LEAST_SESSIONS);
    starts.values_mut().for_each(|own| own.sort_unstable());
    let mut usual = Vec::from_iter(starts.into_iter().map(|(person, own)| (own[own.len() / 4], person)));
    usual.sort_unstable();
    let typical = usual.get(usual.len().checked_sub(1)? / 2)?.0;
    usual.retain(|(tokens, _)| tokens - typical >= LEAST_EXCESS_TOKENS.max(typical / 5));
    let excess = median(usual.iter().map(|(tokens, _)| tokens - typical).collect())?;

    let trims = Vec::from_iter(usual.iter().map(|(tokens, person)| (person.to_string(), tokens - typical)));
    let usd = client.run(|_| Scenario::default()).usd
        - client.run(|_| Scenario { trims_by_person: trims.clone(), ..Scenario::default() }).usd;
    let people = Vec::from_iter(usual.iter().map(|(_, person)| *person));
    Some(format!(
        "The {} sessions of {} start about {} tokens above the others', which cost {}. Look for the difference in their \
         own MCP servers, plugins and instruction files.",
        client.source.title,
        listed(&people, "and"),
        grouped((excess + 500) / 1000 * 1000),
        Unit::Dollars.value(usd)
    ))
}

fn other_lifetimes(client: &Client) -> Option<String> {
    let mut latest: BTreeMap<&str, Lifetime> = BTreeMap::new();
    let mut calls =
        Vec::from_iter(client.history.calls().filter(|(call, _, it)| call.role == Role::Lead && it.person.is_some()));
    calls.sort_by_key(|(call, ..)| call.at);
    for (call, entry, thread) in calls {
        latest.extend(thread.person.as_deref().zip(client.written_lifetime(call, entry)));
    }
    let with = |lifetime| Vec::from_iter(latest.iter().filter(|(_, own)| **own == lifetime).map(|(person, _)| *person));
    let (short, long) = (with(Lifetime::FiveMinutes), with(Lifetime::Hour));
    (!short.is_empty() && !long.is_empty()).then(|| {
        let (short, long, title) = (listed(&short, "and"), listed(&long, "and"), client.source.title);
        format!("The latest {title} calls of {short} are cached for five minutes, and those of {long} for an hour.")
    })
}
