//! A report as HTML, Markdown, JSON and a summary for the terminal.

mod changes;
pub(super) mod charts;
mod digest;
mod findings;
mod headline;
mod page;
mod sections;
pub(super) mod tables;
pub(super) mod templates;

use std::fmt::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value as Json;

use self::charts::DrawnChart;
use self::page::Page;
use super::terminal::Terminal;
use crate::analysis::report::Report;
use crate::base::text::printable;
use crate::base::text::printable_json;
use crate::settings::Settings;

/// A report, drawn.
pub(crate) struct Rendered {
    /// Each file's path inside the report's folder, and its text.
    pub(crate) files: Vec<(String, String)>,
    pub(crate) summary: String,
}

pub(crate) fn render(report: &Report, settings: &Settings, terminal: Terminal) -> Result<Rendered> {
    let charts = report
        .charts
        .par_iter()
        .map(|chart| DrawnChart::of(chart, &report.tables, report.coverage.is_fleet()))
        .collect::<Result<Vec<_>>>()?;
    let page = Page::of(report, &charts, settings);
    let summary = settings.places.abbreviate(&summary(&page, terminal)?);
    let (mut page, mut json) = (serde_json::to_value(&page)?, serde_json::to_value(report)?);
    for value in [&mut page, &mut json] {
        rewrite_text(value, &|text| settings.places.abbreviate(text));
    }
    page["drill"] = super::drill::pack(&report.drill, settings)?.into();
    let mut files = templates::render(&["report.html", "report.md", "report.sql", "digest.md"], &page, settings)?;
    files.push(("report.json".into(), printable_json(serde_json::to_string_pretty(&json)?) + "\n"));
    files.extend(charts.into_iter().map(|chart| (format!("charts/{}.svg", chart.name), chart.exported_svg)));
    Ok(Rendered { files, summary })
}

pub(super) fn rewrite_text(value: &mut Json, rewrite: &dyn Fn(&str) -> String) {
    match value {
        Json::String(text) => *text = rewrite(text),
        Json::Array(items) => items.iter_mut().for_each(|item| rewrite_text(item, rewrite)),
        Json::Object(fields) => fields.values_mut().for_each(|field| rewrite_text(field, rewrite)),
        _ => {}
    }
}

fn summary(page: &Page, terminal: Terminal) -> Result<String> {
    let mut out = terminal.bold(&printable(&format!("{}: {}", page.title, page.window))) + "\n";
    if !page.tiles.is_empty() {
        writeln!(out)?;
    }
    for tile in &page.tiles {
        writeln!(out, "  {:<16}{:>10}  {}", tile.label, tile.value, terminal.dim(&tile.comparison))?;
    }
    if !page.shortfall.is_empty() {
        writeln!(out, "\n{}", terminal.wrap(&page.shortfall.join(" "), 0))?;
    }
    writeln!(out, "\n{}", page.findings_summary)?;
    if let Some(plan) = &page.plan {
        writeln!(out, "{}", terminal.wrap(plan, 0))?;
    }
    for (action, number) in page.actions.iter().zip(1..) {
        let (label, sentence) = match action.saving.as_ref().zip(action.basis.as_ref()) {
            Some((saving, basis)) => (terminal.bold("tune "), format!("{}: {saving} ({basis})", action.sentence)),
            None => (terminal.in_severity(action.severity, &format!("{:5}", action.severity)), action.sentence.clone()),
        };
        let gives_up = action.gives_up.as_ref().map_or(String::new(), |what| format!(" Gives up: {what}"));
        writeln!(out, "  {number}. {label}{}", terminal.wrap(&printable(&sentence), 10))?;
        writeln!(out, "{:10}{}", "", terminal.dim(&terminal.wrap(&printable(&(action.fix.clone() + &gives_up)), 10)))?;
    }
    for proved in &page.proof {
        writeln!(out, "\n{}", terminal.wrap(&printable(proved), 0))?;
    }
    for remark in &page.remarks {
        writeln!(out, "\n{}", terminal.wrap(&printable(remark), 0))?;
    }
    Ok(out)
}
