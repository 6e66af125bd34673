//! Compares the sessions that began before a moment with those that began after it.

pub(crate) mod candidates;
mod resample;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use polars::prelude::{DataFrame, IntoLazy, col, lit};
use serde::Serialize;

use self::candidates::Candidate;
use self::resample::Sides;
use super::shortfall::{LEAST_PRICED_TO_COMPARE, Shortfall};
use super::trends::numbers;
use crate::base::queries;
use crate::base::units::Unit;
use crate::store::Archive;

pub(crate) const DEFAULT_DAYS: u32 = 14;

/// The chance of any verdict when nothing has changed. It is under one in twenty by a margin.
const FALSE_ALARMS: f64 = 0.03;

/// A ratio of two sums over sessions. For each of them, less is better.
#[derive(Clone, Copy, Debug)]
struct Definition {
    name: &'static str,
    label: &'static str,
    unit: Unit,
}

const METRICS: [Definition; 6] = [
    Definition { name: "start_tokens", label: "tokens at the start", unit: Unit::Plain },
    Definition { name: "usd_per_turn", label: "cost per prompt", unit: Unit::Dollars },
    Definition { name: "seconds_per_turn", label: "time per prompt", unit: Unit::Seconds },
    Definition { name: "tool_error_rate", label: "failed tool calls", unit: Unit::Percent },
    Definition { name: "rebuild_share", label: "money for cache rebuilds", unit: Unit::Percent },
    Definition { name: "dispatch_failure_rate", label: "failed dispatches", unit: Unit::Percent },
];

/// The metrics that get no verdict where too few responses are priced.
const OF_MONEY: [&str; 2] = ["usd_per_turn", "rebuild_share"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Better,
    Worse,
    Unclear,
}

/// One metric, before and after. A rate is a fraction.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metric {
    pub(crate) name: &'static str,
    #[serde(skip)]
    pub(crate) label: &'static str,
    #[serde(skip)]
    pub(crate) unit: Unit,
    pub(crate) before: Option<f64>,
    pub(crate) after: Option<f64>,
    /// Bounds of `after` minus `before`; `None` with too few sessions.
    pub(crate) low: Option<f64>,
    pub(crate) high: Option<f64>,
    pub(crate) verdict: Verdict,
}

/// Its JSON form is that of `compare --format json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub(crate) at: DateTime<Utc>,
    /// What happened then, if that is known.
    pub(crate) change: Option<String>,
    pub(crate) days: u32,
    pub(crate) sessions_before: usize,
    pub(crate) sessions_after: usize,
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
    /// Compares all six metrics. The store must have been narrowed.
    pub(crate) fn around(
        archive: &Archive,
        at: DateTime<Utc>,
        change: Option<String>,
        days: u32,
        agent: Option<&str>,
    ) -> Result<Self> {
        let (from, to) = (at - TimeDelta::days(days.into()), at + TimeDelta::days(days.into()));
        let [sessions, ledgers] = ["compare/sessions.sql", "compare/with_ledgers.sql"].map(queries::text);
        let sql = format!("with units as (\n{sessions}),\n{ledgers}");
        let sessions = archive.store.frame(&sql, &[from.into(), to.into(), agent.into(), at.into()])?;
        let mut comparison = Self::of(&split(&sessions, at, days)?, &METRICS, at, days, FALSE_ALARMS)?;
        let (same, others) =
            candidates::between(archive, from, to)?.into_iter().partition(|candidate| candidate.at == at);
        let same: Vec<Candidate> = same;
        (comparison.change, comparison.also_changed) =
            (same.into_iter().next().map(|candidate| candidate.change).or(change), others);
        Ok(comparison)
    }

    fn of(sides: &Sides, metrics: &[Definition], at: DateTime<Utc>, days: u32, false_alarms: f64) -> Result<Self> {
        let sessions = |side: &DataFrame| anyhow::Ok(side.column("is_session")?.bool()?.num_trues());
        let (shortfall_before, shortfall_after) = (shortfall(&sides.before)?, shortfall(&sides.after)?);
        let is_priced = |side: Shortfall| {
            (side.responses - side.unpriced_responses) as f64 >= LEAST_PRICED_TO_COMPARE * side.responses as f64
        };
        let mut metrics = sides.judge(metrics, false_alarms)?;
        if !is_priced(shortfall_before) || !is_priced(shortfall_after) {
            let of_money = metrics.iter_mut().filter(|metric| OF_MONEY.contains(&metric.name));
            of_money.for_each(|metric| metric.verdict = Verdict::Unclear);
        }
        Ok(Self {
            at,
            change: None,
            days,
            sessions_before: sessions(&sides.before)?,
            sessions_after: sessions(&sides.after)?,
            shortfall_before,
            shortfall_after,
            metrics,
            also_changed: Vec::new(),
        })
    }
}

fn shortfall(sessions: &DataFrame) -> Result<Shortfall> {
    let count = |name| anyhow::Ok(numbers(sessions, name)?.into_iter().flatten().sum::<f64>() as u64);
    Ok(Shortfall {
        responses: count("responses")?,
        unpriced_responses: count("unpriced_responses")?,
        uncounted_responses: count("uncounted_responses")?,
        ..Shortfall::default()
    })
}

fn split(sessions: &DataFrame, at: DateTime<Utc>, days: u32) -> Result<Sides> {
    let (at, span) = (at.timestamp_micros(), i64::from(days) * 86_400_000_000);
    let between = |from: i64, to: i64| {
        sessions.clone().lazy().filter(col("began_us").gt_eq(lit(from)).and(col("began_us").lt(lit(to)))).collect()
    };
    Ok(Sides { before: between(at - span, at)?, after: between(at, at + span)? })
}

/// The changes of the two weeks up to the window's end after which a metric moved, each with only those metrics.
///
/// It leaves out the two metrics that need weeks of ledger, and allows for the number of changes that it tries.
pub(super) fn with_a_verdict(archive: &Archive) -> Result<Vec<Comparison>> {
    let (settings, span) = (&archive.settings, TimeDelta::days(DEFAULT_DAYS.into()));
    let until = settings.window.until.map_or(settings.clock.now, |until| until.min(settings.clock.now));
    let since = settings.window.since.map_or(until - span, |since| since.min(until - span));
    let nearby = candidates::between(archive, since - span, until)?;
    let tried: Vec<&Candidate> = nearby.iter().filter(|candidate| candidate.at >= since).collect();
    if tried.is_empty() {
        return Ok(Vec::new());
    }
    let params = [(since - span).into(), until.into(), None::<&str>.into(), until.into()];
    let sessions = archive.store.frame(queries::text("compare/sessions.sql"), &params)?;
    let mut found = Vec::new();
    for candidate in &tried {
        let mut sessions = sessions.clone().lazy();
        if let Some(project) = &candidate.project {
            sessions = sessions.filter(col("project").eq(lit(project.as_str())));
        }
        let sides = split(&sessions.collect()?, candidate.at, DEFAULT_DAYS)?;
        let (metrics, share) = sides.promising(&METRICS)?;
        let false_alarms = FALSE_ALARMS * share / tried.len() as f64;
        if metrics.is_empty() || !sides.defies_chance(&metrics, false_alarms)? {
            continue;
        }
        let mut comparison = Comparison::of(&sides, &metrics, candidate.at, DEFAULT_DAYS, false_alarms)?;
        comparison.metrics.retain(|metric| metric.verdict != Verdict::Unclear);
        comparison.change = Some(candidate.change.clone());
        let is_beside = |other: &&Candidate| {
            let is_elsewhere =
                other.project.is_some() && candidate.project.is_some() && other.project != candidate.project;
            *other != *candidate && !is_elsewhere && (other.at - candidate.at).abs() < span
        };
        comparison.also_changed = nearby.iter().filter(is_beside).cloned().collect();
        found.push(comparison);
    }
    Ok(clearest(found))
}

/// Changes that lie close together all see the same move. It is told once, with the change that shows it most clearly.
fn clearest(mut comparisons: Vec<Comparison>) -> Vec<Comparison> {
    let clarity = |metric: &Metric| {
        let (low, high) = (metric.low.unwrap_or(0.0), metric.high.unwrap_or(0.0));
        (low + high).abs() / (high - low).max(f64::MIN_POSITIVE)
    };
    for Definition { name, .. } in METRICS {
        let of = |comparison: &Comparison| comparison.metrics.iter().find(|metric| metric.name == name).map(clarity);
        let best = (0..comparisons.len())
            .filter_map(|at| Some((at, of(&comparisons[at])?)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        for (at, comparison) in comparisons.iter_mut().enumerate() {
            comparison.metrics.retain(|metric| metric.name != name || best.is_some_and(|(best, _)| best == at));
        }
    }
    comparisons.retain(|comparison| !comparison.metrics.is_empty());
    comparisons
}
