//! The columns of `retrolog cost` for people: rounded, with units, and the most expensive row first.

use super::Column;
use crate::analysis::cost::{Cost, Grouping, Row, Tokens};
use crate::analysis::shortfall::Shortfall;
use crate::base::text::{cap, grouped};
use crate::base::units::Unit;
use crate::settings::Places;

const MAX_LABEL_CHARS: usize = 70;

/// Stands for none and for unknown, which the lines under the table tell apart.
const BLANK: &str = "-";

fn dollars(usd: f64) -> String {
    match (usd * 100.0).round() as i64 {
        0 => "<$0.01".into(),
        cents => format!("${}.{:02}", grouped(cents / 100), cents % 100),
    }
}

fn tokens(count: i64) -> String {
    match count {
        0 => BLANK.into(),
        _ => Unit::Plain.value(count as f64),
    }
}

fn time(seconds: f64) -> String {
    match seconds {
        ..=0.0 => BLANK.into(),
        ..1.0 => "<1 s".into(),
        ..120.0 => format!("{seconds:.0} s"),
        ..3600.0 => format!("{:.0} min", seconds / 60.0),
        ..36_000.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{} h", grouped((seconds / 3600.0).round() as i64)),
    }
}

/// The start of a session's id, which is enough to name it to other commands. Some ids open with the time.
fn short_id(id: &str) -> String {
    let length = if id.get(13..15) == Some("-7") {
        13
    } else if id.contains('_') {
        16
    } else {
        8
    };
    id.chars().take(length).collect()
}

fn name(row: &Row, by: Grouping, places: &Places) -> String {
    match &row.label {
        Some(label) if by == Grouping::Purpose => label.clone(),
        Some(label) => format!("{}  {}", short_id(&row.key), cap(label, MAX_LABEL_CHARS)),
        None => places.abbreviate(&row.key),
    }
}

pub(super) fn columns(cost: &Cost, places: &Places) -> Vec<Column> {
    let mut rows: Vec<&Row> = cost.rows.iter().collect();
    if matches!(cost.by, Grouping::Day | Grouping::Week | Grouping::Person) {
        rows.sort_by_key(|row| &row.key);
    } else {
        // The two kinds of dollars are never added, so the larger decides.
        let weight = |row: &Row| row.usd.unwrap_or(0.0).max(row.api_equivalent_usd.unwrap_or(0.0));
        rows.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
    }
    // A column with nothing in it is left out.
    let column = |heading, value: &dyn Fn(&Row) -> f64, write: &dyn Fn(f64, bool) -> String| {
        let total: f64 = rows.iter().map(|row| value(row)).sum();
        let lacks_some = cost.missing_transcripts > 0 || rows.iter().any(|row| row.is_lower_bound());
        let cells = rows.iter().map(|row| write(value(row), row.is_lower_bound())).chain([write(total, lacks_some)]);
        (total > 0.0).then(|| Column(heading, cells.collect()))
    };
    let count = |count: f64, _| if count > 0.0 { grouped(count as i64) } else { BLANK.into() };
    let of_tokens = |heading, value: fn(Tokens) -> i64| {
        column(heading, &|row| row.tokens.map_or(0, value) as f64, &|count, _| tokens(count as i64))
    };
    let money = |usd: f64, is_lower_bound: bool| match usd {
        ..=0.0 => BLANK.into(),
        0.005.. if is_lower_bound => format!("≥ {}", dollars(usd)),
        _ => dollars(usd),
    };
    let has_equivalent = rows.iter().any(|row| row.api_equivalent_usd.is_some());
    let of_shortfall = |heading, write: &dyn Fn(Shortfall) -> String| {
        Column(heading, rows.iter().map(|row| row.shortfall()).chain([cost.shortfall()]).map(write).collect())
    };
    let priced = |part: Shortfall| match part.responses + part.runs {
        0 => BLANK.into(),
        all => format!("{} of {}", grouped(all - part.unpriced()), grouped(all)),
    };
    let estimate = |part: Shortfall| match part.est_usd() {
        usd @ 0.005.. if part.est_unlogged_usd > 0.0 => format!("~ {}", dollars(usd)),
        usd => money(usd, false),
    };
    let names = rows.iter().map(|row| name(row, cost.by, places)).chain(["TOTAL".into()]);
    [
        Some(Column(cost.by.name(), names.collect())),
        column("calls", &|row| row.shortfall().responses as f64, &count).filter(|_| cost.by == Grouping::Purpose),
        column("dispatches", &|row| row.count as f64, &count),
        column("failed", &|row| row.fail as f64, &count),
        column("their time", &|row| row.total_duration_s, &|seconds, _| time(seconds)),
        of_tokens("input", |tokens| tokens.input),
        of_tokens("output", |tokens| tokens.output),
        of_tokens("cache", |tokens| tokens.cache_read + tokens.cache_creation),
        of_tokens("tokens", |tokens| tokens.total),
        // What was billed is exact, so the mark goes to the other figure if there is one.
        column("spend", &|row| row.usd.unwrap_or(0.0), &|usd, lacks| money(usd, lacks && !has_equivalent)),
        column("API equivalent", &|row| row.api_equivalent_usd.unwrap_or(0.0), &money),
        cost.shortfall().notable_estimate().map(|_| of_shortfall("estimate", &estimate)),
        (cost.shortfall().unpriced() > 0).then(|| of_shortfall("priced", &priced)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_rounded_and_have_units() {
        assert_eq!([1327.834, 0.996, 0.004].map(dollars), ["$1,327.83", "$1.00", "<$0.01"]);
        assert_eq!([1_661_000_000, 12_345, 0].map(tokens), ["1.66B", "12,345", "-"]);
        assert_eq!([198_000.0, 5400.0, 600.0, 42.4].map(time), ["55 h", "1.5 h", "10 min", "42 s"]);
    }
}
