//! Works out what one change gave, and how many calls show it.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{Change, FORECAST_FROM, Proved};
use crate::analysis::plan::approvals::{Approvals, Tally};
use crate::analysis::plan::client::{Client, Selection};
use crate::analysis::plan::grounds;
use crate::analysis::plan::habits::End;
use crate::analysis::plan::history::{Entry, Span, Thread};
use crate::analysis::plan::scenario::{ModelSwap, Scenario};
use crate::analysis::plan::trades::size_of;
use crate::analysis::plan::wording::Words;
use crate::profile::Micros;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::profile::purpose::Purpose;
use crate::profile::replay::{Call, LONGEST_POLL_S};
use crate::store::Archive;

/// A thread whose peak is within these shares of a threshold was held to it. One that stayed below cannot tell.
const NEAR_THRESHOLD: RangeInclusive<f64> = 0.6..=1.1;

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
        except: Vec::new(),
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
        scenario
    });
    let work_usd = client.run(|_| without_any.clone()).usd;
    let (adoption, earlier) = (sides.adoption(&sides.after, &levers[at]), sides.adoption(&sides.before, &levers[at]));
    let (mut adopted_share, lacking) =
        (adoption.share(), adoption.people(false).into_iter().flatten().map(|it| it.to_string()).collect());
    // A file may spell out what some people had anyway, and they gain nothing by it.
    let had_it =
        if matches!(change.lever, Lever::Cache(..) | Lever::Model { .. }) { earlier.people(true) } else { Vec::new() };
    let is_for = |(call, _, thread): &(&Call, Entry, &Thread)| match &change.lever {
        Lever::Cache(role, _) => call.role == *role,
        Lever::Model { agent, .. } => *thread.agent == *agent.as_deref().unwrap_or("lead"),
        _ => true,
    };
    let calls = sides.within(&sides.after).filter(is_for).count() as u64;
    client.count_only(Selection { except: had_it, ..sides.after });
    let [without_this, with_this] = [without_this, with_this].map(|scenario| client.run(|_| scenario.clone()));
    let mut realised_s = without_this.added_s - with_this.added_s;
    if change.lever.widens_permissions() {
        let mut tally = |since, until| {
            let all = Approvals::read_all(&archive.store, Span { since: Some(since), until }, true)?;
            client.approvals = all.into_iter().find(|(source, _)| **source == *change.source).unwrap_or_default().1;
            anyhow::Ok(
                client.approvals.admitted(levers[..=at].iter()).without(client.approvals.admitted(levers[..at].iter())),
            )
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
        forecast_usd: forecast_share.map(|share| share * work_usd),
        realised_usd: without_this.usd - with_this.usd,
        realised_s,
        is_gone: false,
        shares_its_moment: together.len() > 1,
        compared: None,
        guards: Vec::new(),
        setting: change.lever.clone(),
    })
}

impl<'a> Sides<'a> {
    fn within(&self, span: &Selection) -> impl Iterator<Item = (&'a Call, Entry, &'a Thread)> + Clone + use<'a> {
        let (span, history) = (span.clone(), &self.client.history);
        history.calls().filter(move |(call, _, thread)| span.holds(&history.books[thread.book], thread, call))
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
        let usual = self.usual_model(&self.before, agent.as_deref(), |_| true);
        let is_of_its_tier = |used: &str| {
            size_of(used) == size_of(&named) && usual.as_deref().is_none_or(|it| size_of(it) != size_of(used))
        };
        let real = (self.usual_model(&self.after, agent.as_deref(), is_named))
            .or_else(|| self.usual_model(&self.after, agent.as_deref(), is_of_its_tier));
        Lever::Model { agent: agent.clone(), model: real.unwrap_or(named) }
    }

    fn follows_wait(&self, call: &Call, thread: &Thread) -> bool {
        call.previous
            .is_some_and(|previous| self.client.history.books[thread.book].calls[previous].purpose == Purpose::Wait)
    }

    fn take_back(&self, change: &Change, scenario: &mut Scenario) {
        let (client, replay) = (self.client, &mut scenario.replay);
        match (self.with_real_model(&change.lever), &change.replaces) {
            (Lever::Cache(role, lifetime), _) => {
                let other = if lifetime == Lifetime::Hour { Lifetime::FiveMinutes } else { Lifetime::Hour };
                client.pull(scenario, &Lever::Cache(role, other), End::Middle);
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
                let to = self.usual_model(&self.before, agent.as_deref(), |old| old != model);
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
        let follows_wait = |(call, _, thread): &(&Call, Entry, &Thread)| self.follows_wait(call, thread);
        let after_waits = self.within(&self.before).filter(follows_wait).map(|(call, ..)| call);
        let gaps = Vec::from_iter(after_waits.filter_map(|call| Some(call.step?.gap_s.min(LONGEST_POLL_S))));
        Some(gaps.iter().sum::<f64>() / gaps.len() as f64).filter(|mean| *mean > 0.0)
    }

    fn adoption(&self, span: &Selection, lever: &Lever) -> Adoption {
        let (client, calls) = (self.client, self.within(span));
        let mut threads: HashMap<usize, (f64, bool)> = HashMap::new();
        for (call, entry, _) in calls.clone().filter(|(call, ..)| call.step.is_some()) {
            let (peak_tokens, keeps_list) = threads.entry(entry.thread).or_default();
            *peak_tokens = peak_tokens.max(call.usage.context() as f64);
            *keeps_list |= call.purpose == Purpose::Plan;
        }
        let shows_it = |call: &Call, entry: Entry, thread: &Thread| match lever {
            Lever::Cache(role, lifetime) => {
                client.written_lifetime(call, entry).filter(|_| call.role == *role).map(|it| it == *lifetime)
            }
            Lever::CompactAt(tokens) => {
                let reach = threads.get(&entry.thread)?.0 / *tokens as f64;
                (reach >= *NEAR_THRESHOLD.start()).then(|| NEAR_THRESHOLD.contains(&reach))
            }
            Lever::DropPlans => Some(!threads.get(&entry.thread)?.1),
            Lever::Off(names) => Some(!thread.items.iter().any(|item| names.iter().any(|name| **name == *item.name))),
            Lever::Model { agent, model } => {
                (*thread.agent == *agent.as_deref().unwrap_or("lead")).then(|| client.models[entry.billing] == *model)
            }
            // A wait that follows another one soon is a poll.
            Lever::DropWaits => call.step.filter(|_| call.purpose == Purpose::Wait).map(|step| {
                !self.follows_wait(call, thread) || step.gap_s >= client.source.controls.longest_wait_s / 2.0
            }),
            _ => None,
        };
        let mut adoption = Adoption::default();
        for (thread, shows) in calls.filter_map(|(call, entry, it)| Some((it, shows_it(call, entry, it)?))) {
            let (showing, all) = adoption.0.entry(thread.person.clone()).or_default();
            (*showing, *all) = (*showing + f64::from(shows), *all + 1.0);
        }
        adoption
    }
}

/// For each person, how many calls show a setting, and how many could have.
#[derive(Default)]
struct Adoption(BTreeMap<Option<Arc<str>>, (f64, f64)>);

impl Adoption {
    fn share(&self) -> Option<f64> {
        let (showing, all) = self.0.values().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        (all > 0.0).then(|| showing / all)
    }

    /// Those most of whose calls have it, or lack it.
    fn people(&self, have_it: bool) -> Vec<Option<Arc<str>>> {
        self.0
            .iter()
            .filter(|(_, (showing, all))| (2.0 * showing > *all) == have_it)
            .map(|(person, _)| person.clone())
            .collect()
    }
}
