//! Sorts sessions into the two sides of a moment and into strata, and tells which metrics can be compared fairly.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use polars::prelude::{DataFrame, DataType};

use super::estimate::{self, Sums};
use super::metrics::{Definition, Fact, Metric, Withheld};
use crate::analysis::shortfall::{LEAST_PRICED_TO_COMPARE, Shortfall};
use crate::analysis::trends::texts;

/// A metric needs this many sessions on each side, in strata that are on both.
pub(super) const MIN_SESSIONS: usize = 5;

/// One side must log a metric's fact at least this often, as a share of how often the other does.
const LEAST_EVEN_LOGGING: f64 = 0.8;

/// The rows of `sessions.sql`.
pub(super) struct Sessions {
    pub(super) frame: DataFrame,
    began_us: Vec<i64>,
    persons: Vec<String>,
    projects: Vec<String>,
    sources: Vec<String>,
    models: Vec<String>,
    numbers: HashMap<String, Vec<f64>>,
}

/// Which sessions are compared.
#[derive(Clone, Copy)]
pub(super) struct Split<'a> {
    pub(super) at: DateTime<Utc>,
    pub(super) days: u32,
    pub(super) project: Option<&'a str>,
    /// The source whose model is the change, and so cannot be held fixed.
    pub(super) new_model_of: Option<&'a str>,
}

/// The rows of one stratum, before and after.
pub(super) type Stratum = [Vec<usize>; 2];

pub(super) struct Sides<'a> {
    pub(super) sessions: &'a Sessions,
    /// By person, project, source and model.
    strata: BTreeMap<[&'a str; 4], Stratum>,
}

impl Sessions {
    pub(super) fn of(frame: DataFrame) -> Result<Self> {
        let mut numbers = HashMap::new();
        for column in frame.columns().iter().filter(|column| column.dtype() == &DataType::Float64) {
            numbers.insert(column.name().to_string(), column.f64()?.iter().map(Option::unwrap_or_default).collect());
        }
        Ok(Self {
            began_us: frame.column("began_us")?.i64()?.iter().map(Option::unwrap_or_default).collect(),
            persons: texts(&frame, "person")?,
            projects: texts(&frame, "project")?,
            sources: texts(&frame, "source")?,
            models: texts(&frame, "model")?,
            numbers,
            frame,
        })
    }

    pub(super) fn split(&self, Split { at, days, project, new_model_of }: Split) -> Sides<'_> {
        let span = TimeDelta::days(days.into());
        let [from, at, to] = [at - span, at, at + span].map(|time| time.timestamp_micros());
        let mut strata: BTreeMap<[&str; 4], Stratum> = BTreeMap::new();
        for (row, began) in self.began_us.iter().enumerate() {
            if (from..to).contains(began) && project.is_none_or(|project| project == self.projects[row]) {
                let source = self.sources[row].as_str();
                let model = if new_model_of == Some(source) { "" } else { &self.models[row] };
                let stratum = strata.entry([&self.persons[row], &self.projects[row], source, model]).or_default();
                stratum[usize::from(*began >= at)].push(row);
            }
        }
        Sides { sessions: self, strata }
    }

    /// Whether the query worked this metric out.
    pub(super) fn have(&self, metric: &Definition) -> bool {
        self.numbers.contains_key(&metric.columns()[0])
    }
}

impl Definition {
    pub(super) fn columns(&self) -> [String; 2] {
        ["top", "bottom"].map(|part| format!("{}_{part}", self.name))
    }
}

fn is_shared(stratum: &Stratum) -> bool {
    stratum.iter().all(|rows| !rows.is_empty())
}

/// Two columns of each stratum's sessions, before and after.
struct Ratios(Vec<[Vec<Sums>; 2]>);

impl Ratios {
    fn sums(&self) -> impl Iterator<Item = [Sums; 2]> {
        self.0.iter().map(|sides| sides.each_ref().map(|rows| estimate::total(rows.iter().copied())))
    }

    fn plain(&self) -> [Option<f64>; 2] {
        [0, 1].map(|side| estimate::ratio(estimate::total(self.sums().map(|sums| sums[side]))))
    }

    /// How many sessions of each stratum have a bottom.
    fn counts(&self) -> impl Iterator<Item = [usize; 2]> {
        self.0.iter().map(|sides| sides.each_ref().map(|rows| rows.iter().filter(|row| row.1 > 0.0).count()))
    }

    fn has_enough(&self) -> bool {
        [0, 1].iter().all(|&side| self.counts().map(|counts| counts[side]).sum::<usize>() >= MIN_SESSIONS)
    }

    fn has_enough_in_common(&self) -> bool {
        let shared = || self.counts().filter(|counts| !counts.contains(&0));
        [0, 1].iter().all(|&side| shared().map(|counts| counts[side]).sum::<usize>() >= MIN_SESSIONS)
    }
}

impl Sides<'_> {
    /// The strata that are on both sides.
    pub(super) fn shared(&self) -> impl Iterator<Item = &Stratum> {
        self.strata.values().filter(|stratum| is_shared(stratum))
    }

    /// The sources of those strata.
    pub(super) fn shared_sources(&self) -> impl Iterator<Item = &str> {
        self.strata.iter().filter(|(_, stratum)| is_shared(stratum)).map(|([_, _, source, _], _)| *source)
    }

    fn ratios(&self, columns: [impl AsRef<str>; 2]) -> Ratios {
        let [tops, bottoms] = columns.map(|name| &self.sessions.numbers[name.as_ref()]);
        let pairs = |rows: &Vec<usize>| rows.iter().map(|&row| (tops[row], bottoms[row])).collect();
        Ratios(self.strata.values().map(|stratum| stratum.each_ref().map(pairs)).collect())
    }

    fn sum<'s>(&self, strata: impl Iterator<Item = &'s Stratum>, side: usize, column: &str) -> f64 {
        let values = &self.sessions.numbers[column];
        strata.flat_map(|stratum| &stratum[side]).map(|&row| values[row]).sum()
    }

    pub(super) fn sessions(&self) -> [usize; 2] {
        [0, 1].map(|side| self.sum(self.strata.values(), side, "sessions") as usize)
    }

    pub(super) fn compared_sessions(&self) -> [usize; 2] {
        [0, 1].map(|side| self.sum(self.shared(), side, "sessions") as usize)
    }

    pub(super) fn shortfalls(&self) -> [Shortfall; 2] {
        [0, 1].map(|side| {
            let count = |column| self.sum(self.strata.values(), side, column) as u64;
            Shortfall {
                responses: count("responses"),
                unpriced_responses: count("responses") - count("priced_responses"),
                uncounted_responses: count("uncounted_responses"),
                ..Shortfall::default()
            }
        })
    }

    /// What differs among the sessions, and was held fixed.
    pub(super) fn held_fixed(&self) -> Vec<&'static str> {
        let is_of_sessions =
            |stratum: &Stratum| [0, 1].iter().any(|&side| self.sum([stratum].into_iter(), side, "sessions") > 0.0);
        let keys: Vec<_> =
            self.strata.iter().filter(|(_, stratum)| is_of_sessions(stratum)).map(|(key, _)| key).collect();
        let differs = |at: &usize| {
            let values = || keys.iter().map(|key| key[*at]).filter(|value| !value.is_empty());
            values().min() != values().max()
        };
        (0..4).filter(differs).map(|at| ["person", "project", "client", "model"][at]).collect()
    }

    /// The metric's figures, and what stands in the way of a verdict.
    pub(super) fn measure(&self, metric: Definition) -> Metric {
        let ratios = self.ratios(metric.columns());
        let levels = estimate::levels(ratios.sums()).filter(|_| ratios.has_enough_in_common());
        let too_few = levels.is_none().then_some(Withheld::TooFewSessions);
        let figures = levels.map_or_else(|| ratios.plain(), |levels| levels.map(Some));
        Metric::unjudged(metric, figures, self.obstacle(metric.needs).or(too_few))
    }

    fn obstacle(&self, fact: Fact) -> Option<Withheld> {
        let logged = self.ratios(fact.columns());
        if !logged.has_enough_in_common() {
            return Some(if logged.has_enough() { Withheld::DifferentWork } else { Withheld::TooFewSessions });
        }
        let [before, after] = estimate::levels(logged.sums())?;
        if before.min(after) < LEAST_EVEN_LOGGING * before.max(after) {
            return Some(Withheld::LoggedUnevenly { fact, before, after });
        }
        let is_unpriced = |share: &Option<f64>| share.is_some_and(|share| share < LEAST_PRICED_TO_COMPARE);
        let is_of_money = matches!(fact, Fact::Price | Fact::PriceAndTurn);
        (is_of_money && self.ratios(Fact::Price.columns()).plain().iter().any(is_unpriced))
            .then_some(Withheld::Unpriced)
    }

    /// Whether the metric moved by more than so many standard errors, which takes no resampling to tell.
    pub(super) fn has_moved(&self, metric: &Definition, errors: f64) -> bool {
        let ratios = self.ratios(metric.columns());
        estimate::change(ratios.sums())
            .is_some_and(|change| change.abs() > errors * estimate::standard_error(&ratios.0))
    }
}
