//! Searches the levers that are worth pulling with one client, and notes why the others are not.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use polars::prelude::{IntoLazy, col, df, lit};
use rayon::prelude::*;

use super::client::{Client, Effect};
use super::habits::End;
use super::history::Thread;
use super::sites::{Setups, is_plain_name};
use crate::ingest::controls::Permit;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::profile::purpose::Purpose;

const LEAST_USD: f64 = 5.0;
const LEAST_SHARE: f64 = 0.02;
const LEAST_S: f64 = 1800.0;

/// The two floors are taken to be worth the same, which gives added time a price.
pub(super) const USD_PER_S: f64 = LEAST_USD / LEAST_S;

/// A gentler value is taken if it keeps this much of the best saving.
const GOOD_ENOUGH: f64 = 0.8;

/// A value that is set stays if it keeps this much, so that a plan does not follow each month's chance.
const GOOD_ENOUGH_TO_STAY: f64 = 0.7;

/// A lower threshold than this many times the context after a compaction would compact again and again.
const LEAST_ROOM: f64 = 1.5;

/// So many sessions must have left a thing unused.
const LEAST_SESSIONS: usize = 3;

/// Why a lever is not proposed.
#[derive(Clone, Debug)]
pub(super) enum Why {
    /// A file has it. The second path is its project's folder.
    Set(PathBuf, PathBuf),
    /// The latest calls show it.
    Seen,
    TooLittle(Effect),
    /// No context grew beyond this size, which is under the lowest threshold that makes sense.
    ShortContexts(i64),
    NoSafeRule,
    /// It would help, but cannot be set, for the reason in this sentence.
    Impossible(Effect, String),
}

/// What the search finds for one client.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub(super) levers: Vec<Lever>,
    pub(super) rejected: Vec<(Lever, Why)>,
    /// What each threshold of compaction adds to the levers before it.
    pub(super) sweep: Vec<(i64, Effect)>,
}

/// What people did, whatever their client.
#[derive(Debug, Default)]
pub(super) struct Conduct {
    pub(super) used_names: BTreeSet<String>,
    pub(super) refused_commands: BTreeSet<String>,
}

pub(super) fn is_worth_it(effect: Effect, actual_usd: f64) -> bool {
    effect.low_usd + effect.seconds.min(0.0) * USD_PER_S >= LEAST_USD.max(LEAST_SHARE * actual_usd)
        || effect.seconds >= LEAST_S && effect.low_usd >= 0.0
}

pub(super) struct Search<'a> {
    client: &'a Client<'a>,
    setups: &'a Setups<'a>,
    conduct: &'a Conduct,
    found: Found,
}

impl<'a> Search<'a> {
    /// The levers that give up least come first, so that a compaction is only credited with what is left.
    pub(super) fn run(client: &'a Client, setups: &'a Setups, conduct: &'a Conduct) -> Result<Found> {
        let mut search = Self { client, setups, conduct, found: Found::default() };
        [Role::Lead, Role::Subagent].into_iter().for_each(|role| search.lifetimes(role));
        search.pooled(search.unused_names(), Lever::Off);
        if client.history.calls().any(|(call, ..)| call.purpose == Purpose::Wait) {
            search.weigh(Lever::DropWaits);
        }
        search.compaction()?;
        search.permissions();
        Ok(search.found)
    }

    fn weigh(&mut self, lever: Lever) {
        let effect = self.client.effect(&self.found.levers, &lever);
        let why = match self.setups.everywhere(|set| *set == lever) {
            Some((set, root)) => Why::Set(set.file.clone(), root.to_owned()),
            None if !is_worth_it(effect, self.client.actual_usd) => Why::TooLittle(effect),
            None => match self.setups.fix(&lever) {
                Err(reason) => Why::Impossible(effect, reason),
                // Nobody can choose a lifetime by hand.
                Ok(fix) if fix.edits.is_empty() && matches!(lever, Lever::Cache(..)) => Why::Impossible(
                    effect,
                    format!("retrolog knows no setting for it in {}.", self.client.source.title),
                ),
                Ok(_) => return self.found.levers.push(lever),
            },
        };
        self.found.rejected.push((lever, why));
    }

    fn lifetimes(&mut self, role: Role) {
        let client = self.client;
        let can_choose = client
            .history
            .calls()
            .any(|(call, entry, _)| call.role == role && client.written_lifetime(call, entry).is_some());
        for lever in Lifetime::ALL.map(|lifetime| Lever::Cache(role, lifetime)).into_iter().filter(|_| can_choose) {
            let is_filed = self.setups.in_force.iter().flatten().any(|set| set.lever.competes_with(&lever));
            if !is_filed && client.given().any(|given| *given == lever) {
                self.found.rejected.push((lever, Why::Seen));
            } else if !self.found.levers.iter().any(|chosen| chosen.competes_with(&lever)) {
                self.weigh(lever);
            }
        }
    }

    /// The skills and servers that are still on offer, that nobody used, and that can be turned off, the largest first.
    fn unused_names(&self) -> Vec<String> {
        let threads = &self.client.history.threads;
        let leads = || threads.iter().filter(|thread| thread.role == Role::Lead && !thread.items.is_empty());
        let latest: BTreeMap<_, &Thread> = leads().map(|thread| (&thread.person, thread)).collect();
        let mut offered: BTreeMap<&str, (usize, i64)> = BTreeMap::new();
        for item in latest.values().flat_map(|thread| &thread.items).filter(|item| item.can_be_off()) {
            offered.insert(&item.name, (0, 0));
        }
        for item in leads().flat_map(|thread| &thread.items) {
            offered
                .entry(&item.name)
                .and_modify(|(starts, tokens)| (*starts, *tokens) = (*starts + 1, *tokens + item.tokens));
        }
        // A plugin's skill is listed with the plugin's name, and may be used without it.
        let own_part = |name: &'_ str| name.rsplit(':').next().unwrap_or(name).to_lowercase();
        let used: BTreeSet<String> = self.conduct.used_names.iter().map(|name| own_part(name)).collect();
        let is_off = |name: &str| {
            self.setups.everywhere(|set| matches!(set, Lever::Off(off) if off.iter().any(|it| it == name))).is_some()
        };
        let mut unused = Vec::from_iter(offered);
        unused.retain(|&(name, (starts, tokens))| {
            let is_unused = starts >= LEAST_SESSIONS && tokens > 0 && !used.contains(&own_part(name));
            is_unused && is_plain_name(name) && !is_off(name) && self.setups.fix(&Lever::Off(vec![name.into()])).is_ok()
        });
        unused.sort_by_key(|(_, (_, tokens))| std::cmp::Reverse(*tokens));
        unused.into_iter().map(|(name, _)| name.to_owned()).collect()
    }

    /// Each of the first items that is worth a change by itself is a lever of its own. The rest are weighed as one.
    fn pooled(&mut self, mut items: Vec<String>, lever: fn(Vec<String>) -> Lever) {
        while let Some(first) = items.first().map(|first| lever(vec![first.clone()]))
            && is_worth_it(self.client.effect(&self.found.levers, &first), self.client.actual_usd)
        {
            items.remove(0);
            self.weigh(first);
        }
        if !items.is_empty() {
            self.weigh(lever(items));
        }
    }

    fn permissions(&mut self) {
        let Client { approvals, source, .. } = self.client;
        if approvals.admitted([Lever::AcceptEdits].iter()).seconds > 0.0 {
            self.weigh(Lever::AcceptEdits);
        }
        let mut rules: Vec<String> = approvals
            .commands_to_allow(&self.conduct.refused_commands)
            .into_iter()
            .map(source.controls.command_rule)
            .collect();
        if rules.is_empty() && approvals.has_waiting_commands() {
            self.found.rejected.push((Lever::Allow(Vec::new()), Why::NoSafeRule));
        }
        let has = |set: &Lever, rule: &str| match (set, Permit::of(rule)) {
            (Lever::Allow(given), Permit::Command(words)) => {
                given.iter().any(|it| Permit::of(it).admits_command(words))
            }
            _ => false,
        };
        rules.retain(|rule| {
            let lever = Lever::Allow(vec![rule.clone()]);
            let set = self.setups.everywhere(|set| has(set, rule));
            self.found.rejected.extend(set.map(|(set, root)| (lever.clone(), Why::Set(set.file.clone(), root.into()))));
            set.is_none() && self.setups.fix(&lever).is_ok()
        });
        self.pooled(rules, Lever::Allow);
    }

    /// The sizes that the client accepts and that leave room after a compaction, rising.
    fn thresholds(&self) -> impl Iterator<Item = i64> {
        let Client { habits, source, .. } = self.client;
        let after_compaction = self.client.start_tokens() + habits.summary_tokens + habits.reread_tokens[1];
        let sizes = (10..200).step_by(10).chain((200..400).step_by(25)).chain((400..=1000).step_by(50));
        let fits = move |tokens: &i64| {
            *tokens as f64 >= LEAST_ROOM * after_compaction as f64 && source.controls.compacts_at.contains(tokens)
        };
        sizes.map(|thousands| thousands * 1000).filter(fits)
    }

    fn compaction(&mut self) -> Result<()> {
        let (client, before) = (self.client, &self.found.levers);
        let effect = |tokens: i64| (tokens, client.effect(before, &Lever::CompactAt(tokens)));
        let highest = client.largest_tokens().min(client.set_threshold.unwrap_or(i64::MAX));
        let lowest = self.thresholds().next();
        self.found.sweep = Vec::from_iter(self.thresholds().take_while(|tokens| *tokens < highest))
            .into_par_iter()
            .map(effect)
            .collect();
        let net_usd = |effect: &Effect| effect.usd + effect.seconds * USD_PER_S;
        let best = self.found.sweep.iter().max_by(|a, b| net_usd(&a.1).total_cmp(&net_usd(&b.1))).copied();

        // What the present setting saves is part of the best saving.
        let set = client.set_threshold.map(Lever::CompactAt);
        let unset = Lever::CompactAt(client.habits.unset_tokens);
        let saved_usd = set.as_ref().map_or(0.0, |_| -net_usd(&client.effect(before, &unset)).min(0.0));
        let best_usd = saved_usd + best.map_or(0.0, |(_, effect)| net_usd(&effect));
        let sweep = &self.found.sweep;
        let points = df!(
            "tokens" => Vec::from_iter(sweep.iter().map(|(tokens, _)| *tokens)),
            "net_usd" => Vec::from_iter(sweep.iter().map(|(_, effect)| saved_usd + net_usd(effect))),
            "is_worth_it" => Vec::from_iter(sweep.iter().map(|(_, effect)| is_worth_it(*effect, self.client.actual_usd))),
        )?;
        let is_good = col("is_worth_it").and(col("net_usd").gt_eq(lit(GOOD_ENOUGH * best_usd)));
        let gentlest =
            points.lazy().filter(is_good).select([col("tokens").max()]).collect()?.column("tokens")?.i64()?.get(0);

        match (gentlest, set, best) {
            (Some(tokens), ..) if saved_usd < GOOD_ENOUGH_TO_STAY * best_usd => {
                self.weigh(Lever::CompactAt(tokens));
                self.drop_outdone();
            }
            (_, Some(set), _) => {
                let filed = self
                    .setups
                    .everywhere(|filed| filed.competes_with(&set))
                    .filter(|_| self.setups.threshold() == client.set_threshold);
                self.found
                    .rejected
                    .push((set, filed.map_or(Why::Seen, |(filed, root)| Why::Set(filed.file.clone(), root.into()))));
            }
            (.., Some((tokens, effect))) => {
                self.found.rejected.push((Lever::CompactAt(tokens), Why::TooLittle(effect)))
            }
            _ => {
                let lowest = lowest.filter(|_| highest > 0);
                self.found
                    .rejected
                    .extend(lowest.map(|tokens| (Lever::CompactAt(tokens), Why::ShortContexts(highest))));
            }
        }
        Ok(())
    }

    /// Smaller contexts are cheaper to rebuild and are written more often, so a longer lifetime may no longer pay.
    fn drop_outdone(&mut self) {
        let levers = self.found.levers.clone();
        for lever in levers.iter().filter(|lever| matches!(lever, Lever::Cache(..))) {
            let others: Vec<Lever> = self.found.levers.iter().filter(|other| *other != lever).cloned().collect();
            if self.client.under(&others, End::Middle).usd < self.client.under(&self.found.levers, End::Middle).usd {
                self.found.rejected.push((lever.clone(), Why::TooLittle(self.client.effect(&others, lever))));
                self.found.levers = others;
            }
        }
    }
}
