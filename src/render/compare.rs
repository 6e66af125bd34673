//! A comparison, and the list of changes that could be compared.

use chrono::{DateTime, Utc};

use super::terminal::Terminal;
use crate::analysis::compare::candidates::Candidate;
use crate::analysis::compare::{Comparison, Metric, Verdict};
use crate::analysis::shortfall::Shortfall;
use crate::base::text::{counted, listed, printable};
use crate::base::units::Unit;
use crate::settings::window::{Clock, day_of};

/// A report's sentence names this many of the other changes.
const MOST_NAMED: usize = 2;

fn day(at: DateTime<Utc>, clock: Clock) -> String {
    clock.short_day(day_of(at, clock.tz))
}

fn amount(metric: &Metric, value: Option<f64>) -> String {
    value.map_or("–".into(), |value| {
        metric.unit.value(if metric.unit == Unit::Percent { value * 100.0 } else { value })
    })
}

/// With the mark of a lower bound on dollars that lack something.
fn bounded(metric: &Metric, value: Option<f64>, shortfall: Shortfall) -> String {
    let is_bound = metric.unit == Unit::Dollars && value.is_some() && shortfall.lacks_dollars();
    format!("{}{}", if is_bound { "≥ " } else { "" }, amount(metric, value))
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Better => "better",
        Verdict::Worse => "worse",
        Verdict::Unclear => "unclear",
    }
}

pub(crate) fn table(comparison: &Comparison, clock: Clock, terminal: Terminal) -> String {
    let Comparison { at, change, days, sessions_before, sessions_after, metrics, also_changed, .. } = comparison;
    let moment = at.with_timezone(&clock.tz).format("%-d %b %Y %H:%M").to_string();
    let title =
        change.as_ref().map_or_else(|| format!("After {moment}"), |change| format!("After {change} ({moment})"));
    let row = |metric: &Metric| {
        let signed = |bound: f64| format!("{}{}", if bound > 0.0 { "+" } else { "" }, amount(metric, Some(bound)));
        let bounds = metric
            .low
            .zip(metric.high)
            .map_or("too few sessions".into(), |(low, high)| format!("{} to {}", signed(low), signed(high)));
        vec![
            metric.label.into(),
            bounded(metric, metric.before, comparison.shortfall_before),
            bounded(metric, metric.after, comparison.shortfall_after),
            bounds,
            word(metric.verdict).into(),
        ]
    };
    let rows: Vec<_> = metrics.iter().map(row).collect();
    let mut out = format!(
        "{}\n{} began in the {} before, and {sessions_after} in those after.\n\n{}\n\n{}\n",
        terminal.bold(&printable(&title)),
        counted(*sessions_before, "session"),
        counted(*days, "day"),
        terminal.table(&["metric", "before", "after", "change", "verdict"], &rows, |column| (1..4).contains(&column)),
        terminal.wrap(
            "A verdict means that chance is an unlikely explanation. It does not show what caused the change.",
            0
        ),
    );
    for (side, shortfall) in [("before", comparison.shortfall_before), ("after", comparison.shortfall_after)] {
        if let Some(reasons) = shortfall.reasons() {
            out += &(terminal.wrap(&format!("The dollars {side} are a lower bound: {reasons}."), 0) + "\n");
        }
    }
    if !also_changed.is_empty() {
        out += "\nAlso changed in those days:\n";
        out.extend(
            also_changed.iter().map(|other| format!("  {:>6}  {}\n", day(other.at, clock), printable(&other.change))),
        );
    }
    out
}

/// "cost per prompt went from $1.20 to $0.90 (−$0.45 to −$0.10, better)". It is `None` without bounds.
pub(super) fn movement(metric: &Metric) -> Option<String> {
    let signed = |bound: f64| format!("{}{}", if bound > 0.0 { "+" } else { "" }, amount(metric, Some(bound)));
    let (before, after) = (amount(metric, metric.before), amount(metric, metric.after));
    let (low, high) = (signed(metric.low?), signed(metric.high?));
    Some(format!("{} went from {before} to {after} ({low} to {high}, {})", metric.label, word(metric.verdict)))
}

/// For a report, whose comparisons hold only the metrics that moved.
pub(super) fn sentence(comparison: &Comparison, clock: Clock) -> String {
    let moved = |metric: &Metric| {
        format!(
            "{} went from {} to {} ({})",
            metric.label,
            bounded(metric, metric.before, comparison.shortfall_before),
            bounded(metric, metric.after, comparison.shortfall_after),
            word(metric.verdict)
        )
    };
    let moves = listed(&comparison.metrics.iter().map(moved).collect::<Vec<_>>(), "and");
    let mut sentence = format!(
        "After {} on {}, {moves}.",
        comparison.change.as_deref().unwrap_or("a change"),
        day(comparison.at, clock)
    );
    let mut nearest: Vec<&Candidate> = comparison.also_changed.iter().collect();
    nearest.sort_by_key(|other| (other.at - comparison.at).abs());
    let mut others: Vec<String> =
        nearest.iter().take(MOST_NAMED).map(|other| format!("{} ({})", other.change, day(other.at, clock))).collect();
    others.extend(
        nearest.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| counted(more, "more change")),
    );
    if !others.is_empty() {
        sentence += &format!(" Also in those days: {}.", others.join("; "));
    }
    sentence
}

pub(crate) fn candidates(candidates: &[Candidate], clock: Clock, terminal: Terminal) -> String {
    let row = |candidate: &Candidate| {
        let time = candidate.at.with_timezone(&clock.tz);
        let at = candidate.commit.clone().unwrap_or_else(|| time.to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true));
        vec![day(candidate.at, clock), at, candidate.change.replace('`', "")]
    };
    terminal.table(&["day", "--at", "change"], &candidates.iter().map(row).collect::<Vec<_>>(), |_| false)
}
