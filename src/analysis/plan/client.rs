//! One client's real calls, and what they come to under any levers.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::approvals::{Approvals, Tally};
use super::habits::{End, Habits};
use super::history::{Book, Entry, History, Thread};
use super::scenario::{self, ModelSwap, Scenario};
use crate::ingest::Source;
use crate::ingest::prices::{Billing, Speed, Tariffs};
use crate::profile::Micros;
use crate::profile::lever::{Lever, Lifetime, Role};
use crate::profile::price::Tariff;
use crate::profile::replay::{Call, HitRates, Outcome, Replay, Terms};

/// Some of a client's calls.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    pub(super) times: Range<Micros>,
    /// With it, only those that this project's settings govern.
    pub(super) project: Option<String>,
    /// The people whose calls are left out. Without a team, the one person has no name.
    pub(super) except: Vec<Option<Arc<str>>>,
}

impl Selection {
    pub(super) fn holds(&self, book: &Book, thread: &Thread, call: &Call) -> bool {
        self.times.contains(&call.at)
            && !self.except.contains(&thread.person)
            && self.project.as_deref().zip(book.project.as_deref()).is_none_or(|(one, other)| one == other)
    }
}

/// What one lever adds to those before it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Effect {
    pub(super) usd: f64,
    pub(super) low_usd: f64,
    pub(super) high_usd: f64,
    /// Below 0 if it adds time.
    pub(super) seconds: f64,
    pub(super) added_compactions: i64,
    pub(super) dropped_calls: i64,
    pub(super) spared_waits: i64,
}

pub(super) struct Client<'a> {
    pub(super) source: &'static Source,
    pub(super) history: History,
    pub(super) habits: Habits,
    pub(super) approvals: Approvals,
    pub(super) prices: &'a Tariffs,
    /// What the calls really cost at API rates.
    pub(super) actual_usd: f64,
    /// For each of the history's billings, the model's name in the price list, and its rates.
    pub(super) models: Vec<String>,
    pub(super) tariffs: Vec<Option<Tariff>>,
    /// For each of the history's books, the levers that every replay begins with.
    given: Vec<Vec<Lever>>,
    /// The size that a file has the client compact at.
    pub(super) set_threshold: Option<i64>,
    /// How many tokens the instruction files have gained.
    pub(super) instruction_growth: i64,
    /// The other calls are replayed, but add nothing to an outcome.
    counted: Selection,
    hit_rates: HitRates,
    replayed: Mutex<HashMap<(String, End), Outcome>>,
}

impl<'a> Client<'a> {
    pub(super) fn new(source: &'static Source, history: History, habits: Habits, prices: &'a Tariffs) -> Self {
        let mut client = Self {
            source,
            actual_usd: 0.0,
            models: history.billings.iter().map(|billing| prices.listed_name(&billing.model)).collect(),
            counted: Selection { times: Micros::MIN..Micros::MAX, project: None, except: Vec::new() },
            habits,
            approvals: Approvals::default(),
            prices,
            tariffs: history.billings.iter().map(|billing| prices.of(billing)).collect(),
            given: vec![Vec::new(); history.books.len()],
            set_threshold: None,
            instruction_growth: 0,
            hit_rates: HitRates::of(history.calls().map(|(call, ..)| call)),
            replayed: Mutex::default(),
            history,
        };
        let priced = client.history.billed.iter().zip(&client.tariffs).filter(|(_, tariff)| tariff.is_some());
        client.actual_usd = priced.map(|((_, fees_usd), _)| fees_usd).sum::<f64>() + client.under(&[], End::Middle).usd;
        client
    }

    pub(super) fn count_only(&mut self, counted: Selection) {
        (self.counted, self.replayed) = (counted, Mutex::default());
    }

    /// Has every later replay begin with these levers, so that what is set already is not saved twice.
    pub(super) fn begin_with(&mut self, given: Vec<Vec<Lever>>) {
        (self.given, self.replayed) = (given, Mutex::default());
    }

    pub(super) fn given(&self) -> impl Iterator<Item = &Lever> {
        self.given.iter().flatten()
    }

    /// The lifetime that a call wrote to the cache with, where it had the choice.
    pub(super) fn written_lifetime(&self, call: &Call, entry: Entry) -> Option<Lifetime> {
        let can_choose = self.tariffs[entry.billing].as_ref().is_some_and(Tariff::prices_both_lifetimes);
        let lifetime = if call.usage.cache_write_1h > 0 { Lifetime::Hour } else { Lifetime::FiveMinutes };
        (can_choose && call.step.is_some() && call.usage.cache_write() > 0).then_some(lifetime)
    }

    /// How many calls are replayed, and how many lack a price or their token counts.
    pub(super) fn call_counts(&self) -> (u64, u64) {
        let count = |is_priced: bool| -> u64 {
            let billed = self.history.billed.iter().zip(&self.tariffs);
            billed.filter(|(_, tariff)| tariff.is_some() == is_priced).map(|((calls, _), _)| calls).sum()
        };
        (count(true), count(false) + self.history.calls_without_counts)
    }

    pub(super) fn pull(&self, scenario: &mut Scenario, lever: &Lever, end: End) {
        let replay = &mut scenario.replay;
        match lever {
            Lever::Cache(Role::Lead, lifetime) => replay.lead_cache = Some(*lifetime),
            Lever::Cache(Role::Subagent, lifetime) => replay.subagent_cache = Some(*lifetime),
            Lever::TrimStart(tokens) => scenario.lead_trim = *tokens,
            Lever::Off(names) => scenario.off.extend(names.iter().cloned()),
            Lever::Instructions(_) => scenario.instruction_trim = -self.instruction_growth,
            Lever::CompactAt(tokens) => {
                let lifts_a_setting = self.set_threshold.is_some_and(|set| set < *tokens);
                replay.compaction = Some(self.habits.compaction(*tokens, lifts_a_setting, end));
            }
            Lever::DropWaits => replay.longest_wait_s = Some(self.source.controls.longest_wait_s),
            Lever::DropPlans => replay.drops_plans = true,
            Lever::Allow(_) | Lever::AcceptEdits => {}
            Lever::Model { agent, model } => {
                let agent = agent.as_deref().unwrap_or("lead").into();
                scenario.models.push(ModelSwap { agent, from: None, to: model.clone() });
            }
        }
    }

    /// Replays each book under the scenario that its place gives.
    pub(super) fn run(&self, scenario_of: impl Fn(usize) -> Scenario) -> Outcome {
        let mut total = Outcome::default();
        self.replay(scenario_of, |_, outcome| total = [total, outcome].into_iter().sum());
        total
    }

    /// Gives `take` the outcome of each call that counts, with the place of its thread.
    fn replay(&self, scenario_of: impl Fn(usize) -> Scenario, mut take: impl FnMut(usize, Outcome)) {
        let History { books, threads, .. } = &self.history;
        let scenarios = Vec::from_iter((0..books.len()).map(scenario_of));
        let mut other_cards: HashMap<&ModelSwap, Vec<Option<Tariff>>> = HashMap::new();
        for swap in scenarios.iter().flat_map(|scenario| &scenario.models) {
            other_cards.entry(swap).or_insert_with(|| self.tariffs_after(swap));
        }
        let cards = Vec::from_iter(threads.iter().map(|thread| {
            let swap = scenarios[thread.book].models.iter().rfind(|swap| *swap.agent == *thread.agent);
            swap.map_or(&self.tariffs, |swap| &other_cards[swap])
        }));
        let trimmed = scenario::trimmed_tokens(&scenarios, &self.history);
        for (book, scenario) in books.iter().zip(&scenarios) {
            let terms = |at: usize| {
                let Entry { thread, billing } = book.entries[at];
                Terms { tariff: cards[thread][billing].as_ref(), trimmed_tokens: trimmed[thread] }
            };
            let outcomes = Replay { hit_rates: self.hit_rates, ..scenario.replay }
                .run(&book.calls, terms)
                .zip(book.calls.iter().zip(&book.entries));
            outcomes
                .filter(|(_, (call, entry))| self.counted.holds(book, &threads[entry.thread], call))
                .for_each(|(outcome, (_, entry))| take(entry.thread, outcome));
        }
    }

    /// A call without a price stays without one, and one that is on that model already keeps its own card.
    fn tariffs_after(&self, ModelSwap { from, to, .. }: &ModelSwap) -> Vec<Option<Tariff>> {
        let listed = self.prices.listed_name(to);
        let moved = |((billing, own), model): ((&Billing, &Option<Tariff>), &String)| {
            let moves = own.is_some() && *model != listed && from.as_ref().is_none_or(|from| from == model);
            // A change of model leaves the setting of the speed alone, which holds wherever the new model has that speed.
            let at = |speed| self.prices.of(&Billing { model: to.as_str().into(), speed, ..billing.clone() });
            let other = || at(billing.speed).or_else(|| at(Speed::Standard));
            moves.then(other).flatten().or_else(|| own.clone())
        };
        self.history.billings.iter().zip(&self.tariffs).zip(&self.models).map(moved).collect()
    }

    /// What the given levers and these save together.
    pub(super) fn saved_usd(&self, levers: &[Lever]) -> f64 {
        self.run(|_| Scenario::default()).usd - self.under(levers, End::Middle).usd
    }

    /// The outcome under the given levers and then these.
    pub(super) fn under(&self, levers: &[Lever], end: End) -> Outcome {
        let levers: Vec<&Lever> = levers.iter().filter(|lever| !lever.widens_permissions()).collect();
        let compacts = self.given().chain(levers.iter().copied()).any(|lever| matches!(lever, Lever::CompactAt(_)));
        let key = (format!("{levers:?}"), if compacts { end } else { End::Middle });
        let known = || self.replayed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = known().get(&key) {
            return *outcome;
        }
        let outcome = self.run(|book| self.scenario(book, levers.iter().copied(), end));
        *known().entry(key).or_insert(outcome)
    }

    fn scenario<'l>(&'l self, book: usize, levers: impl Iterator<Item = &'l Lever>, end: End) -> Scenario {
        let mut scenario = Scenario::default();
        self.given[book].iter().chain(levers).for_each(|lever| self.pull(&mut scenario, lever, end));
        scenario
    }

    /// The dollars that a lever adds to those before it, for each of the history's threads.
    pub(super) fn saved_by_thread(&self, before: &[Lever], lever: &Lever) -> Vec<f64> {
        let mut saved = vec![0.0; self.history.threads.len()];
        self.replay(|book| self.scenario(book, before.iter(), End::Middle), |thread, it| saved[thread] += it.usd);
        let with = |book| self.scenario(book, before.iter().chain([lever]), End::Middle);
        self.replay(with, |thread, it| saved[thread] -= it.usd);
        saved
    }

    pub(super) fn effect(&self, before: &[Lever], lever: &Lever) -> Effect {
        let after = [before, std::slice::from_ref(lever)].concat();
        let [low, middle, high] =
            [End::Low, End::Middle, End::High].map(|end| (self.under(before, end), self.under(&after, end)));
        let [low_usd, usd, high_usd] = [low, middle, high].map(|(without, with)| without.usd - with.usd);
        // An agent that is asked for long waits may follow that only half of the time.
        let surest_usd = if *lever == Lever::DropWaits { usd / 2.0 } else { usd };
        let (without, with) = middle;
        let [asked, unasked] = [before, &after].map(|levers| match lever.widens_permissions() {
            true => self.approvals.admitted(self.given().chain(levers)),
            false => Tally::default(),
        });
        Effect {
            usd,
            low_usd: low_usd.min(high_usd).min(usd).min(surest_usd),
            high_usd: high_usd.max(low_usd).max(usd).max(surest_usd),
            seconds: without.added_s - with.added_s + unasked.seconds - asked.seconds,
            spared_waits: unasked.waiting_calls - asked.waiting_calls,
            added_compactions: with.added_compactions - without.added_compactions,
            dropped_calls: with.dropped_calls - without.dropped_calls,
        }
    }

    /// The usual size of a lead's start.
    pub(super) fn start_tokens(&self) -> i64 {
        let leads = self.history.calls().filter(|(call, ..)| call.role == Role::Lead);
        median(leads.filter_map(|(call, ..)| Some(call.step?.start_tokens)).collect()).unwrap_or(0)
    }

    pub(super) fn largest_tokens(&self) -> i64 {
        let steps = self.history.calls().filter(|(call, ..)| call.step.is_some());
        steps.map(|(call, ..)| call.usage.context()).max().unwrap_or(0)
    }
}

pub(super) fn median(mut values: Vec<i64>) -> Option<i64> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable(middle).1)
}
