//! Sorts a report's charts and tables under their headings, with whatever carries the work first.

use serde::Serialize;

use super::charts::DrawnChart;
use super::tables::{self, ShownTable};
use crate::analysis::report::Report;
use crate::settings::window::Clock;

/// The sections that come before the findings.
const OF_SESSIONS: [&str; 3] = ["Where the time went", "Where the money went", "The team"];
const OF_FLEETS: [&str; 4] = ["Who did the work", "Where the money went", "Where the time went", "The team"];

/// The charts and tables under one heading.
#[derive(Debug, Serialize)]
pub(super) struct Section<'a> {
    pub(super) title: &'static str,
    is_before_findings: bool,
    charts: Vec<&'a DrawnChart>,
    pub(super) tables: Vec<ShownTable>,
}

pub(super) fn of<'a>(report: &Report, charts: &'a [DrawnChart], clock: Clock) -> Vec<Section<'a>> {
    let leading: &[&str] = if report.coverage.is_fleet() { &OF_FLEETS } else { &OF_SESSIONS };
    let mut titles = leading.to_vec();
    let others = report.tables.iter().map(|table| table.section).chain(["Who did the work", "Tools"]);
    others.for_each(|title| titles.extend((!titles.contains(&title)).then_some(title)));
    let section = |title| Section {
        title,
        is_before_findings: leading.contains(&title),
        charts: charts.iter().filter(|chart| chart.section == Some(title)).collect(),
        tables: report
            .tables
            .iter()
            .filter(|table| table.section == title)
            .map(|table| tables::draw(table, clock))
            .collect(),
    };
    titles.into_iter().map(section).filter(|section| !section.charts.is_empty() || !section.tables.is_empty()).collect()
}
