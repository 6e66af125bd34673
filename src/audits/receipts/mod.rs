//! Sees the receipts that a project's file holds now, and the sprint that they are validated against.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::documents::markdown::Document;
use super::{Context, Definition, Page, install};
use crate::base::bounds::Bounds;
use crate::base::{files, queries};
use crate::rules::{Audit, AuditResult, Input, Inspection};
pub(super) use crate::sources::receipts::FILE;
use crate::sources::receipts::receipt_lines;
use crate::store::{Archive, Store};

pub(crate) const AUDIT: Audit = Audit::of_files("receipts");

pub(super) const DEFINITION: Definition =
    Definition { inspect, page: Some(page), ..Definition::new(AUDIT, "Agent OS receipts") };

pub(crate) const NO_RECEIPTS: &str = "file absent — no lifecycle skills have run with receipt logging";
pub(super) const PLAN: &str = "docs/context/plan.md";

/// `queries/views/41_inspected.sprint_receipts.sql` reads a receipt's sprint by the same grammar.
static SPRINT_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(current|completed)\s+sprint:\s*(?:(?:s|sprint\s+)([0-9]{1,9})\b)?").expect("valid")
});

/// The numbers of the sprints that a plan names.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Sprints {
    pub(super) current: Option<u32>,
    /// The latest that is completed.
    completed: Option<u32>,
}

impl Sprints {
    pub(super) fn read(root: &Path, bounds: &Bounds) -> Result<Self> {
        Ok(Self::of_plan(&bounds.read_text(&root.join(PLAN))?.unwrap_or_default()))
    }

    /// Only the first Current Sprint heading counts, since a plan also holds archived ones.
    pub(super) fn of_plan(text: &str) -> Self {
        let headings = Document::new(text).headings();
        let numbers = |kind: &'static str| {
            let found = headings.iter().filter_map(|heading| SPRINT_HEADING.captures(&heading.text));
            let of_kind = found.filter(move |found| found[1].eq_ignore_ascii_case(kind));
            of_kind.map(|found| found.get(2).and_then(|number| number.as_str().parse::<u32>().ok()))
        };
        Self { current: numbers("current").next().flatten(), completed: numbers("completed").flatten().max() }
    }
}

/// A row of `inspected.receipt_files`.
#[derive(Serialize)]
struct ReceiptFile {
    file: String,
    current_sprint: Option<u32>,
    completed_sprint: Option<u32>,
}

/// Reports the inputs `receipts` and `sprint`.
fn inspect(context: &Context) -> Result<Inspection> {
    let root = &context.project.root;
    let path = root.join(FILE);
    let bounds = context.bounds();
    let text = bounds.read_text(&path)?.unwrap_or_default();
    context.replace("inspected.receipt_lines", &receipt_lines(&text)?)?;
    if text.trim().is_empty() {
        context.replace::<ReceiptFile>("inspected.receipt_files", &[])?;
        return Ok(Inspection::not_applicable(install::why_unused(root).unwrap_or(NO_RECEIPTS)));
    }
    let mut seen = Inspection::default();
    seen.set("receipts", Input::Ready);
    let sprints = Sprints::read(root, &bounds);
    let input = match &sprints {
        Ok(Sprints { current: None, completed: None }) => Input::Absent(format!("{PLAN} names no sprint")),
        Ok(_) => Input::Ready,
        Err(error) => Input::Failed(format!("{error:#}")),
    };
    seen.set("sprint", input);
    let Sprints { current, completed } = sprints.unwrap_or_default();
    let row = ReceiptFile { file: files::path_text(&path), current_sprint: current, completed_sprint: completed };
    context.replace("inspected.receipt_files", &[row])?;
    Ok(seen)
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Match {
    Current,
    Stale,
    Absent,
    Unknown,
}

#[derive(Deserialize)]
pub(crate) struct LastReceipt {
    pub(crate) skill: String,
    pub(crate) timestamp_text: Option<String>,
    pub(crate) sprint: Option<String>,
    pub(crate) verdict: Match,
}

/// One project's part of the page.
pub(crate) struct ProjectReceipts {
    pub(crate) project: String,
    /// The last of each lifecycle skill.
    pub(crate) receipts: Vec<LastReceipt>,
}

impl ProjectReceipts {
    pub(super) fn of(store: &Store, project: &str) -> Result<Self> {
        let receipts = store.rows(queries::text("audit/last_receipts.sql"), &[project.into()])?;
        Ok(Self { project: project.to_owned(), receipts })
    }
}

fn page(archive: &Archive, result: &AuditResult) -> Result<Page> {
    let projects = result.examined_projects(AUDIT).into_iter();
    projects.map(|project| ProjectReceipts::of(&archive.store, project)).collect::<Result<_>>().map(Page::Receipts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sprint_opens_the_first_current_heading() {
        for (plan, current, completed) in [
            ("## Current Sprint: S81 — fares\n## Current Sprint: S3", Some(81), None),
            ("## Current Sprint: Sprint 12 — Boards (OPEN 2026-05-20)", Some(12), None),
            ("## Current Sprint: **s07**\n## Completed Sprint: S5 ✓\n## Completed Sprint: S6 ✓", Some(7), Some(6)),
            ("## Current Sprint: None — Sprint 9 is archived\n## Current Sprint: S9", None, None),
            ("## Current\u{a0}Sprint:\u{a0}S4", Some(4), None),
            ("## Current Sprint: Initial Setup", None, None),
            ("```\n## Current Sprint: S1\n```\n## Current Sprint: S3rvices", None, None),
        ] {
            assert_eq!(Sprints::of_plan(plan), Sprints { current, completed }, "{plan}");
        }
    }
}
