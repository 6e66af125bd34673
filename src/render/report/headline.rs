//! The headline numbers and their caveats, in words.

use serde::Serialize;

use crate::analysis::report::Report;
use crate::analysis::shortfall::Shortfall;
use crate::analysis::trends::headline::{Coverage, Figure, Verdict};
use crate::base::text::{counted, grouped};
use crate::base::units::Unit;
use crate::render::address::Address;
use crate::render::spark;
use crate::settings::window::{Clock, day_of};

/// The page leads with whatever carries the work. The other figures are only in `report.json`.
const SESSION_TILES: &[&str] =
    &["equivalent_usd", "spend_usd", "sessions", "turns", "usd_per_turn", "dispatches", "lead_share_pct"];
const FLEET_TILES: &[&str] =
    &["dispatches", "success_pct", "spend_usd", "equivalent_usd", "p50_s", "p95_s", "sessions"];

/// With a larger share than this, the subagents' work is not worth a figure.
const MOST_LEAD_SHARE_PCT: f64 = 95.0;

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
    /// What the digest says beside the value.
    #[serde(skip)]
    pub(super) in_short: Vec<String>,
    /// The list of what it counts.
    link: Option<Address>,
    /// Whether there is an earlier figure, and more than one week for the sparkline.
    has_earlier: bool,
    has_weeks: bool,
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
        // What is missing is a subagent's work, some tokens or a price, so only the lead's share can be too high.
        let bound = if !figure.is_incomplete {
            ""
        } else if figure.unit == Unit::Percent {
            "≤ "
        } else {
            "≥ "
        };
        let (comparison, note) = (comparison(figure, clock), note(figure, report.coverage, report.shortfall));
        let has_failures = figure.name == "dispatches" && report.coverage.failed_dispatches > 0;
        let is_comparable = figure.before.is_some() && figure.records_begin.is_none();
        let in_short = [note.clone().filter(|_| has_failures), is_comparable.then(|| comparison.clone())];
        Tile {
            in_short: in_short.into_iter().flatten().collect(),
            label: figure.label,
            value: format!("{bound}{}", figure.unit.value(figure.value)),
            comparison,
            verdict: figure.verdict,
            note,
            link: listed_by(figure, report.coverage).map(Address::of_list),
            has_earlier: figure.before.is_some(),
            has_weeks: figure.weeks.iter().flatten().count() > 1,
            spark: spark(figure),
        }
    };
    let is_of_fleet = report.coverage.is_fleet() || report.coverage.sessions == 0;
    let names = if is_of_fleet { FLEET_TILES } else { SESSION_TILES };
    let has_news = |figure: &&Figure| match figure.name {
        "p50_s" | "p95_s" => report.coverage.dispatches > 1,
        "dispatches" => is_of_fleet || figure.value > 0.0,
        "lead_share_pct" => figure.value < MOST_LEAD_SHARE_PCT,
        _ => true,
    };
    names
        .iter()
        .filter_map(|name| report.headline.iter().find(|figure| figure.name == *name))
        .filter(has_news)
        .map(tile)
        .collect()
}

/// The term of the page's addresses by which a figure is best split.
fn listed_by(figure: &Figure, coverage: Coverage) -> Option<&'static str> {
    match figure.name {
        "dispatches" | "success_pct" | "p50_s" | "p95_s" => Some("dispatch").filter(|_| coverage.dispatches > 0),
        "spend_usd" | "lead_share_pct" => Some("agent"),
        "equivalent_usd" => Some("day"),
        "sessions" => Some("session"),
        _ => Some("prompt"),
    }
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

fn note(figure: &Figure, coverage: Coverage, shortfall: Shortfall) -> Option<String> {
    let of = |part: u64, whole: u64, noun| format!("{} of {}", grouped(part), counted(whole, noun));
    let runs = (coverage.equivalent_runs + shortfall.unpriced_runs > 0)
        .then(|| of(coverage.equivalent_runs, coverage.yakos_runs, "run"));
    let responses = (coverage.responses > 0).then(|| of(coverage.priced_responses, coverage.responses, "response"));
    Some(match figure.name {
        "success_pct" => format!("of {} that ended ok or failed", grouped(coverage.judged)),
        "spend_usd" => format!("{} priced", of(coverage.billed_runs, coverage.yakos_runs, "run")),
        "equivalent_usd" => {
            let responses = responses.filter(|_| coverage.priced_responses < coverage.responses);
            let priced = match runs.into_iter().chain(responses).collect::<Vec<_>>().join(", ") {
                all if all.is_empty() => "at list prices".into(),
                some => format!("{some} priced"),
            };
            let estimate = shortfall.notable_estimate().map(|usd| format!("estimate: {}; ", Unit::Dollars.value(usd)));
            format!("{}{priced}", estimate.unwrap_or_default())
        }
        "dispatches" if coverage.failed_dispatches > 0 => format!("{} failed", grouped(coverage.failed_dispatches)),
        "dispatches" => "tasks handed to an agent".into(),
        "p50_s" => "half of the dispatches took less".into(),
        "p95_s" => "one in twenty took longer".into(),
        "sessions" => "conversations with an agent".into(),
        "turns" if coverage.top_tenth_pct > 0 => format!("a tenth of them cost {}%", coverage.top_tenth_pct),
        "turns" => "sent by people".into(),
        "usd_per_turn" if shortfall.unpriced_responses > 0 => format!("{} priced", responses?),
        "usd_per_turn" => "at API rates, subagents included".into(),
        "lead_share_pct" if figure.is_incomplete => {
            format!("incomplete: {} missing", counted(coverage.missing_children, "subagent transcript"))
        }
        "lead_share_pct" => "of the cost; subagents had the rest".into(),
        _ => return None,
    })
}

fn spark(figure: &Figure) -> Spark {
    let known = || figure.weeks.iter().flatten().copied();
    let high = known().fold(0.0, f64::max);
    // A count is drawn from zero. A rate would look flat that way, so it gets at least ten points of room.
    let low = if figure.unit == Unit::Percent { known().fold(high - 10.0, f64::min) } else { 0.0 };
    let (path, last) = spark::path(&figure.weeks, low);
    let words: Vec<String> =
        figure.weeks.iter().map(|value| value.map_or("none".into(), |value| figure.unit.value(value))).collect();
    Spark {
        path,
        last,
        blocks: spark::blocks(&figure.weeks, low),
        description: format!("Last eight weeks: {}", words.join(", ")),
    }
}

/// What the window's dollars lack, and the estimate.
pub(super) fn shortfall(report: &Report) -> Vec<String> {
    let Report { headline, shortfall, .. } = report;
    if headline.iter().any(|figure| figure.unit == Unit::Dollars) {
        return shortfall.warning().into_iter().chain(shortfall.estimate()).collect();
    }
    let unknown = || format!("The cost is unknown: 0 of {} priced.", counted(shortfall.responses, "response"));
    Vec::from_iter((shortfall.responses > 0).then(unknown))
}

/// What a reader must know to trust the money.
pub(super) fn caveats(report: &Report) -> Vec<String> {
    let has = |name| report.headline.iter().any(|figure| figure.name == name);
    let coverage = report.coverage;
    let mut caveats = Vec::new();
    if has("equivalent_usd") {
        let apart =
            if has("spend_usd") { " Spend is money that a runtime reported; the two are never added." } else { "" };
        let exception = crate::render::cost::past_limit(report.past_limit_usd);
        caveats.push(format!("The API equivalent is what the work would cost at the vendors' list prices. On a subscription, it is not what you pay{exception}.{apart}"));
    } else if !has("spend_usd") && coverage.yakos_runs > 0 {
        caveats.push(format!("The cost is unknown: 0 of {} priced.", counted(coverage.yakos_runs, "run")));
    }
    caveats.extend(shortfall(report));
    if coverage.missing_children > 0 {
        caveats.push(format!(
            "The totals and the lead's share are incomplete: the transcript of {} is missing, so that work is in no figure.",
            counted(coverage.missing_children, "subagent")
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
