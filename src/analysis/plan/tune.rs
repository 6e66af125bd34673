//! Puts the plan together from each client's search, and adds trades until a goal is reached.

use anyhow::Result;

use super::client::Client;
use super::history::Span;
use super::search::{Conduct, Search};
use super::sites::{Setups, highest_threshold};
use super::wording::Words;
use super::{Goal, Plan, Threshold, people, signs, survey, trades};
use crate::base::queries;
use crate::ingest::prices::Tariffs;
use crate::profile::lever::Lever;
use crate::store::Archive;

/// One client's levers: those of the plan, and the trades that are left.
struct Chosen {
    levers: Vec<Lever>,
    trades: Vec<Lever>,
}

impl Plan {
    /// The best plan for the window. `goal` is a share of the bill. The store must have been narrowed.
    pub(crate) fn search(archive: &Archive, goal: Option<f64>) -> Result<Self> {
        let (prices, words) = (Tariffs::load(&archive.settings)?, Words::of(archive));
        let (mut clients, sites): (Vec<_>, Vec<_>) =
            survey::clients(archive, &prices, Span::of_window(archive))?.into_iter().unzip();
        let setups: Vec<Setups> = sites.iter().map(|sites| sites.read()).collect();
        let mut conduct = Conduct::default();
        if sites.iter().any(|sites| !sites.skills.is_empty() || !sites.servers.is_empty()) {
            conduct.used_names.extend(archive.store.column::<String>(queries::text("plan/used_names.sql"), &[])?);
        }
        conduct.refused_commands.extend(clients.iter().flat_map(|it| it.approvals.refused_parts()).map(String::from));

        let (mut chosen, mut rejected, mut sweep) = (Vec::new(), Vec::new(), Vec::new());
        for (client, setups) in clients.iter_mut().zip(&setups) {
            begin_with_what_is_set(client, setups);
            let (found, source) = (Search::run(client, setups, &conduct)?, client.source.name);
            rejected.extend(found.rejected.iter().map(|(lever, why)| words.rejected(client, lever, why)));
            sweep.extend(found.sweep.into_iter().map(|(threshold_tokens, effect)| Threshold {
                source,
                threshold_tokens,
                saving_usd: effect.usd,
                low_usd: effect.low_usd,
                high_usd: effect.high_usd,
            }));
            chosen.push(Chosen { trades: trades::find(client, setups, &found.levers), levers: found.levers });
        }
        let goal = goal.map(|share| reach(share, &clients, &setups, &mut chosen));

        let (mut levers, mut trades) = (Vec::new(), Vec::new());
        for ((client, setups), chosen) in clients.iter().zip(&setups).zip(&chosen) {
            let all = [&chosen.levers[..], &chosen.trades].concat();
            for (at, lever) in all.iter().enumerate() {
                let list = if at < chosen.levers.len() { &mut levers } else { &mut trades };
                list.push(words.saving(client, setups, &all[..at], lever));
            }
        }
        let mut plan = Self::of(archive, clients.iter(), levers);
        (plan.trades, plan.rejected, plan.goal, plan.sweep) = (Some(trades), Some(rejected), goal, sweep);
        plan.remarks.extend(clients.iter().flat_map(people::differences));
        plan.problems.extend(setups.iter().flat_map(Setups::problems).cloned());
        Ok(plan)
    }
}

/// What the files or the latest calls have already is no saving to come. A model's name there may be an alias.
fn begin_with_what_is_set(client: &mut Client, setups: &Setups) {
    let seen = signs::levers(client);
    let given = setups.in_force.iter().map(|in_force| {
        let filed = in_force.iter().map(|set| &set.lever).filter(|it| !matches!(it, Lever::Model { .. }));
        let is_overruled = |seen: &Lever, filed: &Lever| match (seen, filed) {
            (Lever::CompactAt(seen), Lever::CompactAt(filed)) => *filed as f64 <= signs::CLEARLY_LARGER * *seen as f64,
            _ => seen.competes_with(filed),
        };
        let seen = seen.iter().filter(|seen| !filed.clone().any(|filed| is_overruled(seen, filed)));
        filed.clone().chain(seen).cloned().collect()
    });
    let given: Vec<Vec<Lever>> = given.collect();
    client.set_threshold = highest_threshold(given.iter().map(|levers| levers.iter()));
    client.begin_with(given);
}

/// Moves trades into the plan, the mildest first, until the goal is reached. If it cannot be, none is moved.
fn reach(share: f64, clients: &[Client], setups: &[Setups], chosen: &mut [Chosen]) -> Goal {
    let actual_usd: f64 = clients.iter().map(|client| client.actual_usd).sum();
    let share_of = |levers: &dyn Fn(usize) -> Vec<Lever>| {
        let saved = clients.iter().zip(setups).enumerate().map(|(at, (client, setups))| {
            let models = setups.in_force.iter().flatten().filter_map(|set| trades::as_listed(client, &set.lever));
            client.saved_usd(&Vec::from_iter(models.chain(levers(at))))
        });
        saved.sum::<f64>() / actual_usd.max(f64::MIN_POSITIVE)
    };
    let saved_share = |taken: &[(usize, Lever)]| {
        share_of(&|at| {
            let own = taken.iter().filter(|(of, _)| *of == at).map(|(_, trade)| trade);
            chosen[at].levers.iter().chain(own).cloned().collect()
        })
    };
    let set_share = share_of(&|_| Vec::new());
    let mut taken: Vec<(usize, Lever)> = chosen
        .iter()
        .enumerate()
        .flat_map(|(at, one)| one.trades.iter().map(move |trade| (at, trade.clone())))
        .collect();
    taken.sort_by_key(|(_, trade)| matches!(trade, Lever::Model { agent: None, .. }));
    let most_share = saved_share(&taken);
    let is_reached = most_share >= share;
    // The harshest trade is the first to be done without.
    for at in (0..taken.len()).rev() {
        let trade = taken.remove(at);
        if is_reached && saved_share(&taken) < share {
            taken.insert(at, trade);
        }
    }
    for (at, trade) in taken {
        chosen[at].trades.retain(|other| *other != trade);
        chosen[at].levers.push(trade);
    }
    Goal { share, is_reached, set_share, most_share }
}
