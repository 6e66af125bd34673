//! What a chart shows: read from the header of a named chart, or inferred from a result's column names.

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use super::pivot::Combine;
use crate::base::units::Unit;
use crate::base::{queries, text};

/// Words in a column's name that mark values whose sum means nothing.
const NOT_ADDITIVE: &str =
    "avg average mean median quantile p50 p90 p95 p99 min max longest slowest rate ratio pct percent per";

const SUFFIXES: [(&str, Unit); 4] =
    [("_usd", Unit::Dollars), ("_s", Unit::Seconds), ("_ms", Unit::Milliseconds), ("_pct", Unit::Percent)];

/// The kinds of chart.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Kind {
    /// A bar for each value
    Bar,
    /// A line for each series
    Line,
    /// A bar for each x, made of its series
    Stacked,
    /// A dot for each row
    Scatter,
    /// A cell for each x and series; it needs three columns
    Heatmap,
    /// One total, split by the first column and then by a middle one
    Flame,
}

/// Which time a chart's rows come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Window {
    /// The command's window.
    Same,
    /// Successive windows, up to the end of the command's.
    History,
    /// The query does not use the command's scope and window.
    Unknown,
}

/// How to chart a query's rows.
#[derive(Clone, Debug)]
pub(crate) struct Spec {
    /// Empty for the user's own query.
    pub(crate) name: &'static str,
    pub(crate) sql: &'static str,
    pub(crate) about: &'static str,
    /// In this and in `units`, `{period}` stands for day, week or month, and `{money}` for the kind shown.
    pub(crate) title: String,
    pub(crate) units: String,
    pub(crate) unit: Unit,
    pub(crate) kind: Kind,
    pub(crate) combine: Combine,
    pub(crate) window: Window,
    pub(crate) when_empty: String,
}

impl Spec {
    /// The named charts, in the order of a report.
    pub(crate) fn named() -> Vec<Self> {
        queries::folder("charts").into_iter().map(Self::parse).collect()
    }

    pub(crate) fn find(name: &str) -> Result<Self> {
        let named = Self::named();
        let hint = text::did_you_mean(name, named.iter().map(|spec| spec.name));
        let found = named.into_iter().find(|spec| spec.name == name);
        found.ok_or_else(|| anyhow!("there is no chart named {name}{hint}; `retrolog chart --list` lists them"))
    }

    /// A file's name is its place in the order, then the chart's name: `10_outcomes-by-day.sql`.
    fn parse(file: queries::QueryFile) -> Self {
        let optional = |key: &str| queries::field(file.sql, key);
        let field = |key: &str| optional(key).unwrap_or_else(|| panic!("the chart {} has no {key}", file.name));
        let units = field("units");
        let words = [("US dollars", Unit::Dollars), ("Duration", Unit::Seconds), ("Latency", Unit::Milliseconds)];
        Self {
            name: file.name.split_once('_').map_or(file.name, |(_, name)| name),
            sql: file.sql,
            about: field("about"),
            title: field("title").to_owned(),
            units: units.to_owned(),
            unit: words.into_iter().find(|(word, _)| units.starts_with(word)).map_or(Unit::Plain, |(_, unit)| unit),
            kind: Kind::from_str(field("kind"), false).unwrap_or_else(|error| panic!("{}: {error}", file.name)),
            combine: if optional("combine") == Some("highest") { Combine::Highest } else { Combine::Sum },
            window: if optional("window") == Some("history") { Window::History } else { Window::Same },
            when_empty: field("empty").to_owned(),
        }
    }

    /// For the user's query, which returned these columns.
    pub(crate) fn infer(kind: Kind, columns: &[&str], window: Window) -> Self {
        let (value, keys) = columns.split_last().unwrap_or((&"", &[]));
        let unit = unit_of(value);
        let measure = in_words(value);
        let keys: Vec<_> = keys.iter().map(|key| in_words(key)).collect();
        let mut letters = measure.chars();
        let capitalised: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let lower = value.to_lowercase();
        let mut words = lower.split(|c: char| !c.is_alphanumeric());
        let is_additive = !words.any(|word| NOT_ADDITIVE.split(' ').any(|mark| mark == word));
        let units = match unit {
            Unit::Plain => capitalised.as_str(),
            Unit::Dollars => "US dollars",
            Unit::Seconds | Unit::Milliseconds => "Duration",
            Unit::Percent => "Percent",
        };
        Self {
            name: "",
            sql: "",
            about: "",
            title: format!("{capitalised} by {}", keys.join(" and ")),
            units: units.to_owned(),
            unit,
            kind,
            combine: if is_additive { Combine::Sum } else { Combine::Highest },
            window,
            when_empty: "The query returned no values".into(),
        }
    }

    pub(crate) fn is_named(&self) -> bool {
        !self.name.is_empty()
    }
}

/// The unit that a column's name ends in. An unnamed `sum(cost_usd)` has one too, but not a count.
pub(super) fn unit_of(column: &str) -> Unit {
    let name = format!("_{}", column.trim_end_matches(')'));
    let found = SUFFIXES.into_iter().find(|(suffix, _)| name.ends_with(suffix) && !column.starts_with("count("));
    found.filter(|_| column != "s").map_or(Unit::Plain, |(_, unit)| unit)
}

fn in_words(column: &str) -> String {
    match column {
        "count_star()" => "count".into(),
        expression if expression.contains('(') => expression.to_owned(),
        name => SUFFIXES.iter().find_map(|(suffix, _)| name.strip_suffix(suffix)).unwrap_or(name).replace('_', " "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_names_give_the_title_the_unit_and_the_fold() {
        let spec = Spec::infer(Kind::Bar, &["agent", "model", "median_duration_s"], Window::Same);
        assert_eq!(spec.title, "Median duration by agent and model");
        assert_eq!((spec.unit, spec.combine), (Unit::Seconds, Combine::Highest));
        let spec = Spec::infer(Kind::Bar, &["day", "sum(cost_usd)"], Window::Same);
        assert_eq!((spec.unit, spec.combine), (Unit::Dollars, Combine::Sum));
        assert_eq!(unit_of("count(cost_usd)"), Unit::Plain);
    }
}
