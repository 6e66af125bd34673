//! The headline numbers and what changed, in words.

use chrono::NaiveDate;
use serde::Serialize;

use crate::render::chart::Unit;
use crate::report::Report;
use crate::settings::window::{Clock, day_of};
use crate::text::{counted, grouped};
use crate::trends::changes::{Change, Measure, Outlier, Totals};
use crate::trends::headline::{Coverage, Figure, Verdict};

const SPARK_WIDTH: f64 = 100.0;
const SPARK_HEIGHT: f64 = 24.0;

/// One headline number.
#[derive(Debug, Serialize)]
pub(super) struct Tile {
    pub(super) label: &'static str,
    pub(super) value: String,
    /// "▲ 12% from 140", or why there is no comparison.
    pub(super) comparison: String,
    verdict: Verdict,
    /// What the number is made of.
    note: Option<String>,
    spark: Spark,
}

/// Eight weeks in a thumbnail.
#[derive(Debug, Serialize)]
struct Spark {
    /// An SVG path in a box of 100 by 24, broken at gaps.
    path: String,
    /// The latest point, as a path of no length.
    last: String,
    /// The same as block characters, with a dot for a gap.
    blocks: String,
    description: String,
}

pub(super) fn tiles(report: &Report, clock: Clock) -> Vec<Tile> {
    let tile = |figure: &Figure| {
        let is_lower_bound = figure.name == "equivalent_usd" && report.coverage.placeholders > 0;
        Tile {
            label: figure.label,
            value: format!("{}{}", if is_lower_bound { "≥ " } else { "" }, figure.unit.value(figure.value)),
            comparison: comparison(figure, clock),
            verdict: figure.verdict,
            note: note(figure, report.coverage),
            spark: spark(figure),
        }
    };
    report.headline.iter().map(tile).collect()
}

fn comparison(figure: &Figure, clock: Clock) -> String {
    let Some(before) = figure.before.map(|before| figure.unit.value(before)) else {
        return "no earlier figure".into();
    };
    let arrow = |change: f64| if change > 0.0 { '▲' } else { '▼' };
    let compared = match figure.change {
        _ if before == figure.unit.value(figure.value) => "unchanged".into(),
        Some(change) if figure.unit == Unit::Percent && change.abs() >= 0.95 => {
            format!("{} {:.0} pt from {before}", arrow(change), change.abs())
        }
        Some(change) if figure.unit != Unit::Percent && change.abs() >= 0.5 => {
            format!("{} {:.0}% from {before}", arrow(change), change.abs())
        }
        Some(_) => format!("≈ {before} before"),
        None => format!("up from {before}"),
    };
    match figure.records_begin {
        Some(begin) => format!("{compared} (records begin {})", clock.short_day(day_of(begin, clock.tz))),
        None => compared,
    }
}

fn note(figure: &Figure, coverage: Coverage) -> Option<String> {
    let of = |part: u64, whole: u64, noun| format!("{} of {}", grouped(part), counted(whole, noun));
    let runs = (coverage.equivalent_runs > 0).then(|| of(coverage.equivalent_runs, coverage.yakos_runs, "run"));
    let responses = (coverage.responses > 0).then(|| of(coverage.priced_responses, coverage.responses, "response"));
    Some(match figure.name {
        "success_pct" => format!("of {} that ended ok or failed", grouped(coverage.judged)),
        "spend_usd" => format!("{} priced", of(coverage.billed_runs, coverage.yakos_runs, "run")),
        "equivalent_usd" => format!("{} priced", runs.into_iter().chain(responses).collect::<Vec<_>>().join(", ")),
        "dispatches" => "tasks handed to an agent".into(),
        "p50_s" => "half of the dispatches took less".into(),
        "p95_s" => "one in twenty took longer".into(),
        "sessions" => "conversations with a lead".into(),
        "lead_share_pct" => "of the sessions' cost; subagents had the rest".into(),
        "cache_hit_pct" => "of input came from the prompt cache".into(),
        _ => return None,
    })
}

fn spark(figure: &Figure) -> Spark {
    let known = || figure.weeks.iter().flatten().copied();
    let high = known().fold(0.0, f64::max);
    // A count is drawn from zero. A rate would look flat that way, so it gets at least ten points of room.
    let low = if figure.unit == Unit::Percent { known().fold(high - 10.0, f64::min) } else { 0.0 };
    let height = |value: f64| if high > low { (value - low) / (high - low) } else { 0.0 };
    let step = SPARK_WIDTH / (figure.weeks.len().max(2) - 1) as f64;

    let (mut path, mut last, mut is_drawing) = (String::new(), String::new(), false);
    for (week, value) in figure.weeks.iter().enumerate() {
        last = value
            .map(|value| format!("{:.1} {:.1}", week as f64 * step, SPARK_HEIGHT * (1.0 - height(value))))
            .unwrap_or_default();
        if value.is_some() {
            path += &if is_drawing { format!("L{last}") } else { format!("M{last}h0") };
        }
        is_drawing = value.is_some();
    }
    let block = |value: f64| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(height(value) * 7.0).round() as usize];
    let words: Vec<String> =
        figure.weeks.iter().map(|value| value.map_or("none".into(), |value| figure.unit.value(value))).collect();
    Spark {
        path,
        last: if last.is_empty() { last } else { format!("M{last}h0") },
        blocks: figure.weeks.iter().map(|value| value.map_or('·', block)).collect(),
        description: format!("Last eight weeks: {}", words.join(", ")),
    }
}

pub(super) fn changes(report: &Report, clock: Clock) -> Vec<String> {
    report.changes.iter().map(change).chain(report.outliers.iter().map(|found| outlier(found, clock))).collect()
}

fn unit(measure: Measure) -> Unit {
    if measure == Measure::Failures { Unit::Plain } else { Unit::Dollars }
}

fn change(change: &Change) -> String {
    let Change { measure, totals, drivers } = change;
    let amount = |value: f64| unit(*measure).value(value);
    let name = match measure {
        Measure::SpendUsd => "Spend",
        Measure::EquivalentUsd => "The API equivalent",
        Measure::Failures => "Failures",
    };
    let direction = if totals.change() > 0.0 { "rose" } else { "fell" };
    let mut sentence = format!("{name} {direction} from {} to {}", amount(totals.before), amount(totals.now));
    if *measure != Measure::Failures {
        sentence += &format!(", mostly from {}", cause(totals));
    }
    let drivers: Vec<String> = (drivers.iter())
        .map(|driver| {
            let Totals { now, before, runs_now, runs_before, .. } = driver.totals;
            let sign = if now > before { "+" } else { "" };
            let detail = match measure {
                Measure::Failures => format!("{before} to {now}"),
                _ if driver.totals.is_mostly_from_runs() || runs_now == 0.0 => {
                    format!("{runs_before} to {}", counted(runs_now as i64, "run"))
                }
                _ => format!("{} to {} a run", amount(before / runs_before), amount(now / runs_now)),
            };
            format!("{} {sign}{} ({detail})", driver.agent, amount(now - before))
        })
        .collect();
    if drivers.is_empty() {
        sentence + ", spread over many agents."
    } else {
        format!("{sentence}: {}.", drivers.join(", "))
    }
}

fn cause(totals: &Totals) -> &'static str {
    match (totals.is_mostly_from_runs(), totals.change() > 0.0) {
        (true, true) => "more runs",
        (true, false) => "fewer runs",
        (false, true) => "dearer runs",
        (false, false) => "cheaper runs",
    }
}

fn outlier(outlier: &Outlier, clock: Clock) -> String {
    let day = outlier.day.parse().map_or_else(
        |_| outlier.day.clone(),
        |day: NaiveDate| format!("{} {}", day.format("%A"), clock.short_day(day)),
    );
    let [value, median] = [outlier.value, outlier.median].map(|amount| unit(outlier.measure).value(amount));
    let who = outlier.agent.as_deref().unwrap_or("all agents together");
    let what = match outlier.measure {
        Measure::SpendUsd => format!("spent {value}"),
        Measure::EquivalentUsd => format!("came to {value} at API rates"),
        Measure::Failures => format!("failed {value} times"),
    };
    format!("On {day}, {who} {what}, against a median day of {median}.")
}

/// What a reader must know to trust the money.
pub(super) fn caveats(report: &Report) -> Vec<String> {
    let has = |name| report.headline.iter().any(|figure| figure.name == name);
    let coverage = report.coverage;
    let mut caveats = Vec::new();
    if has("equivalent_usd") {
        let apart =
            if has("spend_usd") { " Spend is money that a runtime reported; the two are never added." } else { "" };
        caveats.push(format!("The API equivalent is what the work would cost at the vendors' list prices. On a subscription, it is not what you pay.{apart}"));
    } else if !has("spend_usd") && coverage.yakos_runs > 0 {
        caveats.push(format!("The cost is unknown: 0 of {} priced.", counted(coverage.yakos_runs, "run")));
    }
    if coverage.placeholders > 0 {
        let responses = counted(coverage.placeholders, "subagent response");
        caveats.push(format!(
            "Output tokens and the API equivalent are a lower bound: {responses} never got a final output count."
        ));
    }
    if !report.unpriced_models.is_empty() {
        caveats.push(format!(
            "No price is known for {}, so that use is in no dollar figure; the config's [prices] can add one.",
            report.unpriced_models.join(", ")
        ));
    }
    caveats
}
