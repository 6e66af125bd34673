//! What changed against the period before, in words.

use chrono::NaiveDate;

use crate::analysis::report::Report;
use crate::analysis::trends::changes::{Change, Measure, Outlier, Totals};
use crate::analysis::trends::shifts::{Move, Shift};
use crate::base::text::{counted, grouped, listed};
use crate::base::units::Unit;
use crate::render::compare;
use crate::settings::window::Clock;

pub(super) fn sentences(report: &Report, clock: Clock) -> Vec<String> {
    // The ledger explains the sessions' money better than a list of agents, which is nearly all the lead.
    let by_agent = report.changes.iter().filter(|change| {
        change.measure != Measure::EquivalentUsd || report.coverage.is_fleet() || report.shift.is_none()
    });
    let mut sentences: Vec<String> = by_agent.map(change).collect();
    let at = if report.coverage.is_fleet() { sentences.len() } else { 0 };
    sentences.splice(at..at, report.shift.iter().flat_map(|found| shift(found, report)));
    sentences.extend(report.comparisons.iter().map(|comparison| compare::sentence(comparison, clock)));
    sentences.extend(report.outliers.iter().map(|found| outlier(found, clock)));
    sentences
}

fn from_to(before: String, now: String, change: f64) -> String {
    match change {
        _ if before == now => format!("stayed at {now}"),
        0.0.. => format!("rose from {before} to {now}"),
        _ => format!("fell from {before} to {now}"),
    }
}

fn shift(Shift { now, before, causes, branches, people }: &Shift, report: &Report) -> Vec<String> {
    let dollars = |usd: f64| Unit::Dollars.value(usd);
    let mut total =
        format!("The sessions' cost at API rates {}", from_to(dollars(*before), dollars(*now), now - before));
    let figure = |name| {
        report
            .headline
            .iter()
            .find(|figure| figure.name == name)
            .and_then(|figure| Some((figure.before?, figure.value)))
    };
    if let (Some(turns), Some(each)) = (figure("turns"), figure("usd_per_turn")) {
        let prompts = from_to(grouped(turns.0 as u64), grouped(turns.1 as u64), turns.1 - turns.0);
        total += &format!(
            ": prompts {prompts}, and the cost of one {}",
            from_to(dollars(each.0), dollars(each.1), each.1 - each.0)
        );
    }
    let moved = |title: &str, moves: &[Move]| {
        let words = |one: &Move| {
            format!("{} {}{}", one.name, if one.now > one.before { "+" } else { "" }, dollars(one.now - one.before))
        };
        (!moves.is_empty())
            .then(|| format!("{title}: {}.", listed(&moves.iter().map(words).collect::<Vec<_>>(), "and")))
    };
    [Some(total + "."), moved("By cause", causes), moved("By branch", branches), moved("By person", people)]
        .into_iter()
        .flatten()
        .collect()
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
                // The lead's runs are its sessions, each counted on every day that it was active.
                _ if driver.agent == "lead" => format!("{} to {}", amount(before), amount(now)),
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
        (false, true) => "costlier runs",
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
