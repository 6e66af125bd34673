//! Works out what one change gave, and how many calls show it.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{Change, FORECAST_FROM, Proved};
use crate::analysis::plan::approvals::{Approvals, Tally};
use crate::analysis::plan::client::{Client, Selection};
use crate::analysis::plan::grounds;
use crate::analysis::plan::habits::End;
use crate::analysis::plan::history::{Entry, Span, Thread};
use crate::analysis::plan::scenario::{ModelSwap, Scenario};
use crate::analysis::plan::wording::Words;
use crate::profile::Micros;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::profile::purpose::Purpose;
use crate::profile::replay::{Call, LONGEST_POLL_S};
use crate::store::Archive;

/// A client passes its threshold by about one large result before it compacts.
const THRESHOLD_SLACK: f64 = 1.1;

/// The calls on both sides of a change.
struct Sides<'a> {
    client: &'a Client<'a>,
    before: Selection,
    after: Selection,
}

/// `together` are the changes of one moment. Like their forecasts, each is credited with what it adds to the earlier ones.
pub(super) fn change(
    archive: &Archive,
    words: &Words,
    client: &mut Client,
    together: &[&Change],
    at: usize,
    until: Option<DateTime<Utc>>,
) -> Result<Proved> {
    let change = together[at];
    let began = change.since - FORECAST_FROM;
    let [before, after] = [(began, Some(change.since)), (change.since, until)].map(|(since, until)| Selection {
        times: since.timestamp_micros()..until.map_or(Micros::MAX, |until| until.timestamp_micros()),
        project: change.project.clone(),
    });
    client.instruction_growth = change.growth_tokens;

    client.count_only(before.clone());
    let sides = Sides { client, before: before.clone(), after: after.clone() };
    let levers = Vec::from_iter(together.iter().map(|change| sides.with_real_model(&change.lever)));
    let before_usd = client.run(|_| Scenario::default()).usd;
    let replayed_share = || (before_usd > 0.0).then(|| client.effect(&levers[..at], &levers[at]).usd / before_usd);
    let forecast_share = change.forecast_share.or_else(replayed_share);

    client.count_only(after.clone());
    let sides = Sides { client, before, after };
    let [without_any, without_this, with_this] = [0, at, at + 1].map(|from| {
        let mut scenario = Scenario::default();
        together[from..].iter().for_each(|change| sides.take_back(change, &mut scenario));
        client.run(|_| scenario.clone())
    });
    let (mut adopted_share, lacking) = sides.adoption(&levers[at]);
    let is_for = |(call, _, thread): &(&Call, Entry, &Thread)| match &change.lever {
        Lever::Cache(role, _) => call.role == *role,
        Lever::Model { agent, .. } => *thread.agent == *agent.as_deref().unwrap_or("lead"),
        _ => true,
    };
    let calls = sides.within(&sides.after).filter(is_for).count() as u64;
    let mut realised_s = without_this.added_s - with_this.added_s;
    if change.lever.widens_permissions() {
        let mut tally = |since, until| {
            let all = Approvals::read_all(&archive.store, Span { since: Some(since), until }, true)?;
            client.approvals = all.into_iter().find(|(source, _)| **source == *change.source).unwrap_or_default().1;
            anyhow::Ok(client.approvals.admitted([&change.lever].into_iter()))
        };
        let (now, then): (Tally, Tally) = (tally(change.since, until)?, tally(began, Some(change.since))?);
        adopted_share = (now.calls > 0).then(|| 1.0 - now.waiting_calls as f64 / now.calls as f64);
        realised_s =
            if then.calls > 0 { now.calls as f64 * then.seconds / then.calls as f64 - now.seconds } else { 0.0 };
    }
    Ok(Proved {
        lever: words.lever(&change.lever),
        source: client.source.name,
        basis: grounds::basis(client, &change.lever),
        since: change.since,
        origin: change.origin.clone(),
        change: words.change(client, &change.lever),
        calls,
        adopted_share,
        lacking,
        forecast_usd: forecast_share.map(|share| share * without_any.usd),
        realised_usd: without_this.usd - with_this.usd,
        realised_s,
        compared: None,
        guards: Vec::new(),
        setting: change.lever.clone(),
    })
}

impl<'a> Sides<'a> {
    fn within(&self, span: &Selection) -> impl Iterator<Item = (&'a Call, Entry, &'a Thread)> + Clone + use<'a> {
        let (span, history) = (span.clone(), &self.client.history);
        history.calls().filter(move |(call, _, thread)| span.holds(&history.books[thread.book], call))
    }

    /// The listed model that an agent's calls used most, of those that `is_it` picks.
    fn usual_model(&self, span: &Selection, agent: Option<&str>, is_it: impl Fn(&str) -> bool) -> Option<String> {
        let mut calls: BTreeMap<&str, usize> = BTreeMap::new();
        for (_, entry, _) in self.within(span).filter(|(.., thread)| *thread.agent == *agent.unwrap_or("lead")) {
            *calls.entry(&self.client.models[entry.billing]).or_default() += 1;
        }
        calls
            .into_iter()
            .filter(|(model, _)| is_it(model))
            .max_by_key(|(_, calls)| *calls)
            .map(|(model, _)| model.into())
    }

    /// A setting may name a family, such as `sonnet`. The calls since then show which model that is.
    fn with_real_model(&self, lever: &Lever) -> Lever {
        let Lever::Model { agent, model } = lever else { return lever.clone() };
        let named = self.client.prices.listed_name(model);
        let is_named = |used: &str| used == named || used.split('-').any(|word| word == named);
        Lever::Model {
            agent: agent.clone(),
            model: self.usual_model(&self.after, agent.as_deref(), is_named).unwrap_or(named),
        }
    }

    fn take_back(&self, change: &Change, scenario: &mut Scenario) {
        let (client, replay) = (self.client, &mut scenario.replay);
        match (self.with_real_model(&change.lever), &change.replaces) {
            (Lever::Cache(role, lifetime), _) => {
                let other = if lifetime == Lifetime::Hour { Lifetime::FiveMinutes } else { Lifetime::Hour };
                // A file may spell out what was the default anyway.
                let written = self.within(&self.before).filter(|(call, ..)| call.role == role);
                let mut written =
                    written.filter_map(|(call, entry, _)| client.written_lifetime(call, entry)).peekable();
                if written.peek().is_none() || written.any(|written| written == other) {
                    client.pull(scenario, &Lever::Cache(role, other), End::Middle);
                }
            }
            (Lever::CompactAt(_), old) => {
                let old = if let Some(Lever::CompactAt(tokens)) = old { *tokens } else { client.habits.unset_tokens };
                replay.compaction = Some(client.habits.compaction(old, true, End::Middle));
            }
            (Lever::Off(names), _) => scenario.back_on.extend(names.into_iter().map(|name| {
                let sizes = [Role::Lead, Role::Subagent].map(|role| self.earlier_size(&name, role));
                (name, sizes)
            })),
            (Lever::Instructions(_), _) => scenario.instruction_trim += change.growth_tokens,
            (Lever::DropWaits, _) => replay.poll_s = self.earlier_poll_s(),
            (Lever::DropPlans, _) => {
                let share = |span| {
                    let calls = self.within(span);
                    calls.clone().filter(|(call, ..)| call.purpose == Purpose::Plan).count() as f64
                        / calls.count().max(1) as f64
                };
                replay.added_plans = (share(&self.before) - share(&self.after)).max(0.0);
            }
            (Lever::Model { agent, model }, _) => {
                let to = self.usual_model(&self.before, agent.as_deref(), |_| true);
                let agent = agent.unwrap_or_else(|| "lead".into());
                scenario.models.extend(to.map(|to| ModelSwap { agent, from: Some(model), to }));
            }
            (Lever::Allow(_) | Lever::AcceptEdits | Lever::TrimStart(_), _) => {}
        }
    }

    /// What a skill or a server took of the average call's start.
    fn earlier_size(&self, name: &str, role: Role) -> i64 {
        let calls = self.within(&self.before).filter(|(call, _, thread)| call.role == role && !thread.stands_alone);
        let items = calls.clone().flat_map(|(.., thread)| &thread.items);
        items.filter(|item| item.can_be_off() && *item.name == *name).map(|item| item.tokens).sum::<i64>()
            / calls.count().max(1) as i64
    }

    /// How long the average wait lasted.
    fn earlier_poll_s(&self) -> Option<f64> {
        let after_waits = self.client.history.books.iter().flat_map(|book| {
            let follows_wait =
                |call: &&Call| call.previous.is_some_and(|previous| book.calls[previous].purpose == Purpose::Wait);
            book.calls.iter().filter(follows_wait).filter(|call| self.before.holds(book, call))
        });
        let gaps = Vec::from_iter(after_waits.filter_map(|call| Some(call.step?.gap_s.min(LONGEST_POLL_S))));
        Some(gaps.iter().sum::<f64>() / gaps.len() as f64).filter(|mean| *mean > 0.0)
    }

    /// The share of the calls since the change that show it, and the people most of whose calls do not.
    fn adoption(&self, lever: &Lever) -> (Option<f64>, Vec<String>) {
        let (client, calls) = (self.client, self.within(&self.after));
        let breaks_it = |call: &Call| match lever {
            Lever::CompactAt(tokens) => {
                call.step.is_some() && call.usage.context() as f64 > THRESHOLD_SLACK * *tokens as f64
            }
            _ => *lever == Lever::DropPlans && call.purpose == Purpose::Plan,
        };
        let threads_without: HashSet<usize> =
            calls.clone().filter(|(call, ..)| breaks_it(call)).map(|it| it.1.thread).collect();
        let shows_it = |call: &Call, entry: Entry, thread: &Thread| match lever {
            Lever::Cache(role, lifetime) => {
                client.written_lifetime(call, entry).filter(|_| call.role == *role).map(|it| it == *lifetime)
            }
            Lever::CompactAt(_) | Lever::DropPlans => Some(!threads_without.contains(&entry.thread)),
            Lever::Off(names) => Some(!thread.items.iter().any(|item| names.iter().any(|name| **name == *item.name))),
            Lever::Model { agent, model } => {
                (*thread.agent == *agent.as_deref().unwrap_or("lead")).then(|| client.models[entry.billing] == *model)
            }
            // A wait that follows another one soon is a poll.
            Lever::DropWaits => call.step.filter(|_| call.purpose == Purpose::Wait).map(|step| {
                let previous = call.previous.map(|previous| &client.history.books[thread.book].calls[previous]);
                previous.is_none_or(|it| it.purpose != Purpose::Wait)
                    || step.gap_s >= client.source.controls.longest_wait_s / 2.0
            }),
            _ => None,
        };
        let mut tallies: BTreeMap<Option<&str>, (f64, f64)> = BTreeMap::new();
        for (person, shows) in
            calls.filter_map(|(call, entry, it)| Some((it.person.as_deref(), shows_it(call, entry, it)?)))
        {
            let (showing, all) = tallies.entry(person).or_default();
            (*showing, *all) = (*showing + f64::from(shows), *all + 1.0);
        }
        let (showing, all) = tallies.values().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        let lacking =
            tallies.into_iter().filter(|(_, (showing, all))| 2.0 * showing < *all).filter_map(|(person, _)| person);
        ((all > 0.0).then(|| showing / all), lacking.map(String::from).collect())
    }
}
