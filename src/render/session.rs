//! One session for the terminal, as JSON, or as a page.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value as Json;

use super::report::charts::DrawnChart;
use super::report::tables::{self, ShownTable};
use super::report::{rewrite_text, templates};
use super::spark;
use super::terminal::Terminal;
use crate::analysis::session::{Call, Session, Totals};
use crate::analysis::shortfall::Shortfall;
use crate::base::text::{counted, grouped, json_document, printable};
use crate::base::units::Unit;
use crate::settings::Settings;

/// What the template sees.
#[derive(Serialize)]
struct Page<'a> {
    label: &'a str,
    session_id: &'a str,
    about: String,
    /// The status line, and the time at which it holds.
    status: Option<String>,
    tiles: Vec<Tile>,
    caveat: Option<String>,
    charts: Vec<DrawnChart>,
    tables: Vec<ShownTable>,
}

#[derive(Serialize)]
struct Tile {
    label: &'static str,
    value: String,
    note: Option<String>,
}

impl<'a> Page<'a> {
    fn of(Session { totals, status, shortfall, tables, charts, .. }: &'a Session, settings: &Settings) -> Result<Self> {
        let Totals { session_id, source, project, file, .. } = totals;
        let bound = if totals.is_lower_bound { "≥ " } else { "" };
        let failed = (totals.tool_errors > 0).then(|| format!("{} failed", grouped(totals.tool_errors)));
        let tiles = [
            (
                "API equivalent",
                totals.api_equivalent_usd.map(|usd| format!("{bound}{}", Unit::Dollars.value(usd))),
                None,
            ),
            ("Working time", totals.working_s.map(|seconds| Unit::Seconds.value(seconds)), None),
            ("Prompts", totals.turns.map(grouped), None),
            ("Model calls", Some(grouped(totals.model_calls)), None),
            ("Tool calls", Some(grouped(totals.tool_calls)), failed),
            ("Dispatches", (totals.dispatches > 0).then(|| grouped(totals.dispatches)), None),
        ];
        let line = status.as_ref().map(|status| super::status::line(status, settings.clock, None));
        let about = [Some(session_id), Some(source), project.as_ref(), file.as_ref()].into_iter().flatten();
        Ok(Self {
            label: &totals.label,
            session_id,
            about: about.map(String::as_str).collect::<Vec<_>>().join(" · "),
            status: line.filter(|line| !line.is_empty()).map(|line| {
                let now = settings.clock.now.with_timezone(&settings.clock.tz).format("%H:%M");
                format!("Now, at {now}: {line}")
            }),
            tiles: tiles
                .into_iter()
                .filter_map(|(label, value, note)| Some(Tile { label, value: value?, note }))
                .collect(),
            caveat: caveat(totals, *shortfall),
            charts: charts.iter().map(|chart| DrawnChart::of(chart, &[], false)).collect::<Result<_>>()?,
            tables: tables
                .iter()
                .filter(|table| !table.rows.is_empty())
                .map(|table| tables::draw(table, settings.clock))
                .collect(),
        })
    }
}

/// What the session's money lacks.
fn caveat(totals: &Totals, shortfall: Shortfall) -> Option<String> {
    if totals.api_equivalent_usd.is_none() && totals.model_calls > 0 {
        return Some(String::from(if shortfall.uncounted_responses == shortfall.responses {
            "The money is unknown, since no response of this session has both token counts and a price."
        } else {
            "No price is known for this session's models; `retrolog prices` says how to add one."
        }));
    }
    let of_children = || "The dollars are a lower bound: a subagent's transcript is missing.".into();
    let warning = shortfall.warning().or_else(|| totals.is_lower_bound.then(of_children))?;
    Some([warning].into_iter().chain(shortfall.estimate()).collect::<Vec<_>>().join(" "))
}

pub(crate) fn json(session: &Session) -> Result<String> {
    let mut fields = session.row.clone();
    fields.insert("context".into(), serde_json::to_value(&session.context)?);
    fields.insert("status".into(), serde_json::to_value(&session.status)?);
    fields.insert("shortfall".into(), serde_json::to_value(session.shortfall)?);
    // The count of dispatches gives way to their list.
    fields.extend(
        session
            .tables
            .iter()
            .map(|table| (table.name.to_owned(), table.rows.iter().cloned().map(Json::Object).collect())),
    );
    Ok(json_document(&fields)?)
}

pub(crate) fn html(session: &Session, settings: &Settings) -> Result<String> {
    let mut page = serde_json::to_value(Page::of(session, settings)?)?;
    rewrite_text(&mut page, &|text| settings.places.abbreviate(text));
    page["drill"] = super::drill::pack(&session.drill, settings)?.into();
    Ok(templates::render(&["session.html"], &page, settings)?.into_iter().map(|(_, text)| text).collect())
}

pub(crate) fn text(session: &Session, settings: &Settings, terminal: Terminal) -> Result<String> {
    let page = Page::of(session, settings)?;
    let mut out = format!("{}\n{}\n\n", terminal.bold(&printable(page.label)), terminal.dim(&printable(&page.about)));
    if let Some(status) = &page.status {
        writeln!(out, "{}\n", terminal.wrap(status, 2))?;
    }
    for Tile { label, value, note } in &page.tiles {
        writeln!(out, "  {label:<16}{value}{}", note.as_ref().map_or(String::new(), |note| format!(", {note}")))?;
    }
    if let Some(caveat) = &page.caveat {
        writeln!(out, "\n{}", terminal.wrap(caveat, 0))?;
    }
    if !session.context.is_empty() {
        write_context(&mut out, &session.context, terminal)?;
    }
    for table in &page.tables {
        let header: Vec<&str> = table.columns.iter().map(|column| column.label.as_str()).collect();
        let rows: Vec<Vec<String>> = table
            .rows
            .iter()
            .map(|row| row.iter().map(|cell| settings.places.abbreviate(&cell.text)).collect())
            .collect();
        writeln!(
            out,
            "\n{}\n{}",
            terminal.bold(table.title),
            terminal.table(&header, &rows, |at| table.columns[at].is_numeric)
        )?;
        if table.left_out > 0 {
            writeln!(out, " {} more with --format json", grouped(table.left_out as u64))?;
        }
    }
    Ok(settings.places.abbreviate(&out))
}

/// The curve, and under it a mark for each rebuild and compaction.
fn write_context(out: &mut String, calls: &[Call], terminal: Terminal) -> std::fmt::Result {
    let width = terminal.width.unwrap_or(100).clamp(20, 100) - 4;
    let sizes: Vec<_> = calls.iter().map(|call| Some(call.context_tokens as f64)).collect();
    let mark = |run: &[Call]| match run {
        _ if run.iter().any(|call| call.is_compacted) => 'C',
        _ if run.iter().any(|call| call.rebuild.is_some()) => 'R',
        _ => ' ',
    };
    let marks: String = calls.chunks(calls.len().div_ceil(width)).map(mark).collect();
    let peak = calls.iter().map(|call| call.context_tokens).max().unwrap_or(0);
    let title = format!(
        "Context over {}, from {} tokens to at most {}",
        counted(calls.len(), "call"),
        grouped(calls[0].context_tokens),
        grouped(peak)
    );
    writeln!(out, "\n{}\n  {}", terminal.bold(&title), spark::blocks(&spark::thinned(&sizes, width), 0.0))?;
    if !marks.trim().is_empty() {
        writeln!(
            out,
            "  {}\n  {}",
            marks.trim_end(),
            terminal.dim("R: the cache was rebuilt. C: the context was compacted.")
        )?;
    }
    Ok(())
}
