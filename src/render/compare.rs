//! A comparison, and the list of changes that could be compared.

use chrono::{DateTime, Utc};

use super::terminal::Terminal;
use crate::analysis::compare::candidates::Candidate;
use crate::analysis::compare::{Comparison, Fact, Metric, Verdict, Withheld};
use crate::analysis::shortfall::Shortfall;
use crate::base::text::{counted, grouped, listed, printable};
use crate::base::units::Unit;
use crate::settings::window::{Clock, day_of};

/// A report's sentence names this many of the other changes.
const MOST_NAMED: usize = 2;

/// A note counts the metrics if there are more than this, since the table marks each.
const MOST_METRICS_NAMED: usize = 3;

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

/// What stands in the place of the bounds.
fn instead_of_bounds(withheld: Option<Withheld>) -> &'static str {
    match withheld {
        Some(Withheld::DifferentWork) => "different work",
        Some(Withheld::LoggedUnevenly { .. }) => "logged unevenly",
        Some(Withheld::Unpriced) => "too few prices",
        _ => "too few sessions",
    }
}

/// Words that follow "because"; `None` where the table says enough.
fn reason(withheld: Withheld, held_fixed: &[&str]) -> Option<String> {
    Some(match withheld {
        Withheld::TooFewSessions => return None,
        Withheld::DifferentWork => format!(
            "too few sessions before and after have the same {}. Each side's figure is for its own mix of work",
            if held_fixed.is_empty() { "agent and project".into() } else { listed(held_fixed, "and") }
        ),
        Withheld::LoggedUnevenly { fact, before, after } => {
            let (what, of) = match fact {
                Fact::Start => ("the start", "sessions"),
                Fact::Turn => ("the prompt", "model calls"),
                Fact::Price => ("the price", "model calls"),
                Fact::PriceAndTurn => ("the price and prompt", "model calls"),
                Fact::CallDuration => ("the duration and prompt", "model calls"),
                Fact::ToolDuration => ("the duration and prompt", "tool calls"),
                Fact::ToolOutcome => ("the outcome", "tool calls"),
                Fact::DispatchOutcome => ("the outcome", "dispatches"),
            };
            format!("the logs give {what} of {:.0}% of {of} before, and of {:.0}% after", 100.0 * before, 100.0 * after)
        }
        Withheld::Unpriced => "too many responses have no price".into(),
        Withheld::AgainstCommit { bytes } => format!(
            "the commit made the instruction files that every session loads {} bytes {}, so something else made the start {}",
            grouped(bytes.unsigned_abs()),
            if bytes > 0 { "longer" } else { "shorter" },
            if bytes > 0 { "smaller" } else { "larger" },
        ),
    })
}

/// The sentences under the table that say what was compared, and why a metric has no verdict.
fn notes(comparison: &Comparison) -> Vec<String> {
    let Comparison { compared_before, compared_after, held_fixed, metrics, .. } = comparison;
    let mut notes = Vec::new();
    if !held_fixed.is_empty() && metrics.iter().any(|metric| metric.low.is_some()) {
        notes.push(format!(
            "Sessions are compared only with those of the same {}, so both figures are for one mix of work. They rest on {} before and {compared_after} after.",
            listed(held_fixed, "and"),
            counted(*compared_before, "session"),
        ));
    }
    let mut reasons: Vec<(String, Vec<&str>)> = Vec::new();
    for metric in metrics {
        let Some(reason) = metric.withheld.and_then(|withheld| reason(withheld, held_fixed)) else { continue };
        match reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, labels)) => labels.push(metric.label),
            None => reasons.push((reason, vec![metric.label])),
        }
    }
    let sentence = |(reason, labels): (String, Vec<&str>)| {
        let subject =
            if labels.len() > MOST_METRICS_NAMED { counted(labels.len(), "metric") } else { listed(&labels, "or") };
        format!("There is no verdict on {subject}, because {reason}.")
    };
    notes.extend(reasons.into_iter().map(sentence));
    for (side, shortfall) in [("before", comparison.shortfall_before), ("after", comparison.shortfall_after)] {
        notes.extend(shortfall.reasons().map(|reasons| format!("The dollars {side} are a lower bound: {reasons}.")));
    }
    notes
}

pub(crate) fn table(comparison: &Comparison, clock: Clock, terminal: Terminal) -> String {
    let Comparison { at, change, days, sessions_before, sessions_after, metrics, also_changed, .. } = comparison;
    let moment = at.with_timezone(&clock.tz).format("%-d %b %Y %H:%M").to_string();
    let title =
        change.as_ref().map_or_else(|| format!("After {moment}"), |change| format!("After {change} ({moment})"));
    let row = |metric: &Metric| {
        let signed = |bound: f64| format!("{}{}", if bound > 0.0 { "+" } else { "" }, amount(metric, Some(bound)));
        let bounds = metric.low.zip(metric.high).map_or(instead_of_bounds(metric.withheld).into(), |(low, high)| {
            format!("{} to {}", signed(low), signed(high))
        });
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
    out.extend(notes(comparison).iter().map(|note| terminal.wrap(note, 0) + "\n"));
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
    let held = match &comparison.held_fixed[..] {
        [] => String::new(),
        held => format!(", for the same {}", listed(held, "and")),
    };
    let mut sentence = format!(
        "After {} on {}, {moves}{held}.",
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
