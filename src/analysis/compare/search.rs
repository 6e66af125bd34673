//! Tries every recent change, for the report.

use anyhow::Result;
use chrono::TimeDelta;

use super::candidates::{self, Candidate};
use super::metrics::{Definition, METRICS, Metric, Verdict};
use super::resample::Sample;
use super::sides::{Sessions, Split};
use super::{Comparison, DEFAULT_DAYS, FALSE_ALARMS, own_effect};
use crate::base::queries;
use crate::store::Archive;

/// A change of fewer standard errors than this has no chance of a verdict.
const LEAST_ERRORS: f64 = 2.4;

/// The changes of the two weeks up to the window's end after which a metric moved, each with only those metrics.
///
/// It leaves out the metrics that need weeks of ledger, and allows for the number of changes that it tries.
pub(in crate::analysis) fn with_a_verdict(archive: &Archive) -> Result<Vec<Comparison>> {
    let (settings, span) = (&archive.settings, TimeDelta::days(DEFAULT_DAYS.into()));
    let until = settings.window.until.map_or(settings.clock.now, |until| until.min(settings.clock.now));
    let since = settings.window.since.map_or(until - span, |since| since.min(until - span));
    let nearby = candidates::between(archive, since - span, until)?;
    let tried: Vec<&Candidate> = nearby.iter().filter(|candidate| candidate.at >= since).collect();
    if tried.is_empty() {
        return Ok(Vec::new());
    }
    let params = [(since - span).into(), until.into(), None::<&str>.into(), until.into()];
    let sessions = Sessions::of(archive.store.frame(queries::text("compare/sessions.sql"), &params)?)?;
    let mut found = Vec::new();
    for candidate in &tried {
        let (project, new_model_of) = (candidate.project.as_deref(), candidate.new_model_of.as_deref());
        let split = Split { at: candidate.at, days: DEFAULT_DAYS, project, new_model_of };
        let sides = sessions.split(split);
        let is_testable = |metric: &Definition| sessions.have(metric) && sides.measure(*metric).withheld.is_none();
        let mut tested: Vec<Definition> = METRICS.into_iter().filter(is_testable).collect();
        let level = FALSE_ALARMS / (tested.len() * tried.len()) as f64;
        tested.retain(|metric| sides.has_moved(metric, LEAST_ERRORS));
        if tested.is_empty() {
            continue;
        }
        let sample = Sample::of(&sides, &tested)?;
        let defies_chance = sample.defies_chance(level)?;
        if !defies_chance.contains(&true) {
            continue;
        }
        let mut metrics: Vec<Metric> = tested.iter().map(|metric| sides.measure(*metric)).collect();
        sample.judge(&mut metrics, &defies_chance, level)?;
        own_effect::withhold_opposed(&mut metrics, candidate, &sides, settings);
        metrics.retain(|metric| metric.verdict != Verdict::Unclear);
        let is_beside = |other: &&Candidate| {
            let is_elsewhere =
                other.project.is_some() && candidate.project.is_some() && other.project != candidate.project;
            *other != *candidate && !is_elsewhere && (other.at - candidate.at).abs() < span
        };
        let also_changed = nearby.iter().filter(is_beside).cloned().collect();
        found.push(Comparison::of(split, &sides, Some(candidate.change.clone()), metrics, also_changed));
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
