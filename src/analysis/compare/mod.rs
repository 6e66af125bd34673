//! Compares the sessions that began before a moment with those like them that began after it.

pub(crate) mod candidates;
mod estimate;
mod metrics;
mod own_effect;
mod resample;
mod search;
mod sides;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use self::candidates::Candidate;
use self::metrics::METRICS;
pub(crate) use self::metrics::{Fact, Metric, Verdict, Withheld};
use self::resample::Sample;
pub(super) use self::search::with_a_verdict;
use self::sides::{Sessions, Sides, Split};
use super::shortfall::Shortfall;
use crate::base::queries;
use crate::store::Archive;

pub(crate) const DEFAULT_DAYS: u32 = 14;

/// The chance of any verdict when nothing has changed. It is under one in twenty by a margin.
const FALSE_ALARMS: f64 = 0.03;

/// Its JSON form is that of `compare --format json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub(crate) at: DateTime<Utc>,
    /// What happened then, if that is known.
    pub(crate) change: Option<String>,
    pub(crate) days: u32,
    pub(crate) sessions_before: usize,
    pub(crate) sessions_after: usize,
    /// Those of them whose person, project, client and model are on both sides.
    pub(crate) compared_before: usize,
    pub(crate) compared_after: usize,
    /// Which of those four differ among the sessions, and were held fixed.
    pub(crate) held_fixed: Vec<&'static str>,
    /// What the dollars of each side lack.
    #[serde(serialize_with = "Shortfall::counts_of_responses")]
    pub(crate) shortfall_before: Shortfall,
    #[serde(serialize_with = "Shortfall::counts_of_responses")]
    pub(crate) shortfall_after: Shortfall,
    pub(crate) metrics: Vec<Metric>,
    /// What else changed in the days compared.
    pub(crate) also_changed: Vec<Candidate>,
}

impl Comparison {
    /// Compares all metrics around a moment. A change that happened exactly then is the one compared, and `change`
    /// gives the words if none did. The store must have been narrowed.
    pub(crate) fn around(
        archive: &Archive,
        at: DateTime<Utc>,
        change: Option<String>,
        days: u32,
        agent: Option<&str>,
    ) -> Result<Self> {
        let mut nearby = candidates::near(archive, at, days)?;
        let known = nearby.iter().position(|candidate| candidate.at == at).map(|place| nearby.remove(place));
        let comparison = Self::in_full(archive, at, known.as_ref(), nearby, days, agent)?;
        Ok(Self { change: known.map(|known| known.change).or(change), ..comparison })
    }

    /// The same around a change that need not be among the candidates, such as a commit on another branch.
    pub(crate) fn around_change(archive: &Archive, change: Candidate, days: u32, agent: Option<&str>) -> Result<Self> {
        let mut nearby = candidates::near(archive, change.at, days)?;
        let listed = nearby.iter().position(|candidate| candidate.is_same_as(&change));
        let change = listed.map_or(change, |place| nearby.remove(place));
        let comparison = Self::in_full(archive, change.at, Some(&change), nearby, days, agent)?;
        Ok(Self { change: Some(change.change), ..comparison })
    }

    fn in_full(
        archive: &Archive,
        at: DateTime<Utc>,
        change: Option<&Candidate>,
        also_changed: Vec<Candidate>,
        days: u32,
        agent: Option<&str>,
    ) -> Result<Self> {
        let (from, to) = (at - TimeDelta::days(days.into()), at + TimeDelta::days(days.into()));
        let [sessions, ledgers] = ["compare/sessions.sql", "compare/with_ledgers.sql"].map(queries::text);
        let sql = format!("with units as (\n{sessions}),\n{ledgers}");
        let sessions = Sessions::of(archive.store.frame(&sql, &[from.into(), to.into(), agent.into(), at.into()])?)?;
        let new_model_of = change.and_then(|change| change.new_model_of.as_deref());
        let split = Split { at, days, project: None, new_model_of };
        let sides = sessions.split(split);
        let mut metrics = judged(&sides)?;
        if let Some(change) = change {
            own_effect::withhold_opposed(&mut metrics, change, &sides, &archive.settings);
        }
        Ok(Self::of(split, &sides, None, metrics, also_changed))
    }

    fn of(
        split: Split,
        sides: &Sides,
        change: Option<String>,
        metrics: Vec<Metric>,
        also_changed: Vec<Candidate>,
    ) -> Self {
        let [sessions_before, sessions_after] = sides.sessions();
        let [compared_before, compared_after] = sides.compared_sessions();
        let [shortfall_before, shortfall_after] = sides.shortfalls();
        Self {
            at: split.at,
            change,
            days: split.days,
            sessions_before,
            sessions_after,
            compared_before,
            compared_after,
            held_fixed: sides.held_fixed(),
            shortfall_before,
            shortfall_after,
            metrics,
            also_changed,
        }
    }
}

/// All metrics. Those that can be tested share the false alarms.
fn judged(sides: &Sides) -> Result<Vec<Metric>> {
    let mut metrics = METRICS.map(|metric| sides.measure(metric));
    let testable = METRICS.iter().zip(&metrics).filter(|(_, metric)| metric.withheld.is_none());
    let tested: Vec<_> = testable.map(|(definition, _)| *definition).collect();
    if !tested.is_empty() {
        let (sample, level) = (Sample::of(sides, &tested)?, FALSE_ALARMS / tested.len() as f64);
        sample.judge(&mut metrics, &sample.defies_chance(level)?, level)?;
    }
    Ok(metrics.into())
}
