//! A report as HTML, Markdown, JSON and a summary for the terminal.

mod findings;
mod headline;
mod page;
mod tables;
mod templates;

use std::fmt::Write;

use anyhow::Result;
use serde_json::Value as Json;

use self::page::Page;
use super::terminal::Terminal;
use crate::report::Report;
use crate::rules::Catalog;
use crate::settings::Settings;
use crate::text::printable;

/// A report, drawn.
pub(crate) struct Rendered {
    /// Each file's path inside the report's folder, and its text.
    pub(crate) files: Vec<(String, String)>,
    pub(crate) summary: String,
}

pub(crate) fn render(report: &Report, settings: &Settings, terminal: Terminal) -> Result<Rendered> {
    let page = Page::of(report, settings, &Catalog::load(settings)?);
    let summary = settings.places.abbreviate(&summary(&page, terminal)?);
    let (mut page, mut json) = (serde_json::to_value(&page)?, serde_json::to_value(report)?);
    for value in [&mut page, &mut json] {
        rewrite_text(value, &|text| settings.places.abbreviate(text));
    }
    let mut files = templates::render(&page, settings)?;
    files.push(("report.json".into(), serde_json::to_string_pretty(&json)? + "\n"));
    files.extend(report.charts.iter().map(|chart| (format!("charts/{}.svg", chart.name), chart.svg.clone())));
    Ok(Rendered { files, summary })
}

fn rewrite_text(value: &mut Json, rewrite: &dyn Fn(&str) -> String) {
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
        writeln!(out, "  {:<15}{:>10}  {}", tile.label, tile.value, terminal.dim(&tile.comparison))?;
    }
    writeln!(out, "\n{}", page.findings_summary)?;
    for (action, number) in page.actions.iter().zip(1..) {
        let label = terminal.in_severity(action.severity, &format!("{:5}", action.severity));
        writeln!(out, "  {number}. {label}{}", terminal.wrap(&printable(&action.sentence), 10))?;
    }
    for remark in &page.remarks {
        writeln!(out, "\n{}", terminal.wrap(&printable(remark), 0))?;
    }
    Ok(out)
}
