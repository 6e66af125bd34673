//! A report's tables. A column's name gives its heading, and the end of the name its format.

use chrono::DateTime;
use serde::Serialize;
use serde_json::Value as Json;

use crate::render::chart::Unit;
use crate::report;
use crate::settings::window::Clock;
use crate::text::grouped;

/// More rows than this are only in `report.json`.
const MAX_ROWS: usize = 200;

/// The tables under one heading.
#[derive(Debug, Serialize)]
pub(super) struct Section {
    title: &'static str,
    tables: Vec<Table>,
}

#[derive(Debug, Serialize)]
struct Table {
    title: &'static str,
    about: &'static str,
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
    left_out: usize,
    sql: String,
}

#[derive(Debug, Serialize)]
struct Column {
    label: String,
    is_numeric: bool,
}

#[derive(Debug, Serialize)]
struct Cell {
    text: String,
    /// What to sort by, where the text would sort wrongly.
    order: Option<f64>,
}

pub(super) fn sections(tables: &[report::Table], clock: Clock) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for table in tables {
        match sections.iter_mut().find(|section| section.title == table.section) {
            Some(section) => section.tables.push(draw(table, clock)),
            None => sections.push(Section { title: table.section, tables: vec![draw(table, clock)] }),
        }
    }
    sections
}

fn draw(table: &report::Table, clock: Clock) -> Table {
    let names = table.rows.first().into_iter().flat_map(|row| row.keys());
    let is_numeric = |name: &String| table.rows.iter().any(|row| row.get(name).is_some_and(Json::is_number));
    let cells = |row: &crate::store::Record| {
        names.clone().map(|name| cell(name, row.get(name).unwrap_or(&Json::Null), clock)).collect()
    };
    Table {
        title: table.title,
        about: table.about,
        columns: names.clone().map(|name| Column { label: label(name), is_numeric: is_numeric(name) }).collect(),
        rows: table.rows.iter().take(MAX_ROWS).map(cells).collect(),
        left_out: table.rows.len().saturating_sub(MAX_ROWS),
        sql: table.sql.clone(),
    }
}

fn label(name: &str) -> String {
    let stem = ["_usd", "_s", "_ms", "_pct", "_at"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let words = stem.replace("api_", "API_").replace("_tokens", "").replace('_', " ");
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
                return Cell { text, order: Some(time.timestamp() as f64) };
            }
            _ => text.clone(),
        },
        Json::Array(items) => items.iter().map(|item| cell("", item, clock).text).collect::<Vec<_>>().join(", "),
        Json::Object(_) => value.to_string(),
    };
    Cell { text, order: value.as_f64() }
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
        Some("tokens") => Unit::Plain.value(number),
        _ if number.fract() == 0.0 => grouped(number as i128),
        _ => Unit::Plain.value(number),
    }
}
