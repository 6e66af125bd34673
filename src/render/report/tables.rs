//! A report's tables. A column's name gives its heading, and the end of the name its format.

use chrono::DateTime;
use serde::Serialize;
use serde_json::Value as Json;

use crate::analysis::tables::ReportTable;
use crate::base::rows::Record;
use crate::base::text::grouped;
use crate::base::units::Unit;
use crate::render::address::Address;
use crate::render::spark;
use crate::settings::window::Clock;

/// More rows than this are only in `report.json`.
const MAX_ROWS: usize = 200;

/// A column of this name is not shown. Where it is true, the row's dollars get the mark of a lower bound.
const LOWER_BOUND: &str = "is_lower_bound";

const MONEY: [&str; 2] = ["api_equivalent_usd", "spend_usd"];

#[derive(Debug, Serialize)]
pub(crate) struct ShownTable {
    pub(crate) title: &'static str,
    about: &'static str,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<Cell>>,
    pub(crate) left_out: usize,
    pub(crate) sql: String,
    /// The view that lists all rows of its kind.
    all: Option<Address>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Column {
    pub(crate) label: String,
    pub(crate) is_numeric: bool,
    /// True for the one that stays beside the name, however narrow the page.
    is_figure: bool,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Cell {
    pub(crate) text: String,
    /// What to sort by, where the text would sort wrongly.
    order: Option<f64>,
    /// For a list of numbers, an SVG path in a box of 100 by 24. The text has it as block characters.
    curve: Option<String>,
    /// The view that its row opens. Only a row's first cell has one.
    link: Option<Address>,
}

pub(crate) fn draw(table: &ReportTable, clock: Clock) -> ShownTable {
    // A column that redaction has emptied is left out.
    let has_value = |name: &&String| {
        *name != LOWER_BOUND
            && !table.only_in_json.contains(&name.as_str())
            && table.rows.iter().any(|row| !row[*name].is_null())
    };
    let most_rows = table.shown.unwrap_or(MAX_ROWS);
    let names: Vec<&String> = table.rows.first().into_iter().flat_map(|row| row.keys()).filter(has_value).collect();
    let names = names.into_iter();
    let is_numeric = |name: &String| table.rows.iter().any(|row| row.get(name).is_some_and(Json::is_number));
    let cells = |row: &Record| {
        let bounded = lower_bound_in(row);
        let marked = |name: &String| {
            let cell = cell(name, row.get(name).unwrap_or(&Json::Null), clock);
            if bounded == Some(name.as_str()) { Cell { text: format!("≥ {}", cell.text), ..cell } } else { cell }
        };
        let mut cells = Vec::from_iter(names.clone().map(marked));
        if let Some((first, terms)) = cells.first_mut().zip(table.opens) {
            first.link = Address::default().with_terms(terms, |column| row.get(column).cloned());
        }
        cells
    };
    let total = |name: &&str| table.rows.iter().filter_map(|row| row.get(*name)?.as_f64()).reduce(|a, b| a + b);
    let money = MONEY.into_iter().filter_map(|name| Some((name, total(&name)?))).max_by(|a, b| a.1.total_cmp(&b.1));
    let figure = table.figure.or(money.map(|(name, _)| name));
    let column = |name: &String| Column {
        label: label(name),
        is_numeric: is_numeric(name),
        is_figure: figure == Some(name.as_str()),
    };
    ShownTable {
        title: table.title,
        about: table.about,
        columns: names.clone().map(column).collect(),
        rows: table.rows.iter().take(most_rows).map(cells).collect(),
        left_out: table.rows.len().saturating_sub(most_rows),
        sql: table.sql.clone(),
        all: table.all.and_then(Address::of_terms),
    }
}

/// The column that gets the mark. What was billed is exact, so it goes to the other figure if there is one.
fn lower_bound_in(row: &Record) -> Option<&'static str> {
    let usd = |name: &str| row.get(name).and_then(Json::as_f64);
    let name = MONEY.into_iter().find(|name| usd(name).is_some())?;
    (row.get(LOWER_BOUND) == Some(&Json::Bool(true)) && usd(name) >= Some(0.005)).then_some(name)
}

fn label(name: &str) -> String {
    let stem = ["_in_words", "_curve", "_usd", "_s", "_ms", "_pct", "_at"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(name);
    let words = stem.replace("api_", "API_").replace("_tokens", "").replace("_bytes", "").replace('_', " ");
    // A name such as p50 or start-sprint keeps its spelling.
    if words.contains(|c: char| c == '-' || c.is_ascii_digit()) {
        return words;
    }
    words.chars().take(1).flat_map(char::to_uppercase).chain(words.chars().skip(1)).collect()
}

fn cell(name: &str, value: &Json, clock: Clock) -> Cell {
    let text = match value {
        Json::Null => "–".into(),
        Json::Bool(is_so) => if *is_so { "yes" } else { "no" }.into(),
        Json::Number(number) => number_text(name, number.as_f64().unwrap_or_default()),
        Json::String(text) => match DateTime::parse_from_rfc3339(text) {
            Ok(time) if name.ends_with("_at") => {
                let local = time.with_timezone(&clock.tz);
                let text = format!("{} {}", clock.short_day(local.date_naive()), local.format("%H:%M"));
                return Cell { text, order: Some(time.timestamp() as f64), ..Cell::default() };
            }
            _ => text.clone(),
        },
        Json::Array(items) if name.ends_with("_curve") => {
            let values: Vec<_> = items.iter().map(Json::as_f64).collect();
            let peak = values.iter().flatten().copied().fold(0.0, f64::max);
            let text = format!("{} {}", spark::blocks(&spark::thinned(&values, 12), 0.0), Unit::Plain.value(peak));
            return Cell { text, order: Some(peak), curve: Some(spark::path(&values, 0.0).0), link: None };
        }
        Json::Array(items) => items.iter().map(|item| cell("", item, clock).text).collect::<Vec<_>>().join(", "),
        Json::Object(_) => value.to_string(),
    };
    Cell { text, order: value.as_f64(), ..Cell::default() }
}

fn number_text(name: &str, number: f64) -> String {
    match name.rsplit('_').next() {
        // Cents line up in a column.
        Some("usd") if number >= 0.005 => {
            let cents = (number * 100.0).round() as i128;
            format!("${}.{:02}", grouped(cents / 100), cents % 100)
        }
        Some("usd") if number > 0.0 => "<$0.01".into(),
        Some("usd") => Unit::Dollars.value(number),
        Some("s") => Unit::Seconds.value(number),
        Some("ms") => Unit::Milliseconds.value(number),
        // Rounding must not hide the one failure in a thousand.
        Some("pct") if number > 99.0 && number < 100.0 => format!("{:.1}%", number.min(99.9)),
        Some("pct") if number > 0.0 && number < 1.0 => "<1%".into(),
        Some("pct") => format!("{number:.0}%"),
        Some("bytes") if number >= 1e3 => format!("{} KB", grouped((number / 1e3).round() as i128)),
        Some("line") => number.to_string(),
        Some("tokens") => Unit::Plain.value(number),
        _ if number.fract() == 0.0 => grouped(number as i128),
        _ => Unit::Plain.value(number),
    }
}
