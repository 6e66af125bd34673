//! Looks at the files that Agent OS requires in a project, and at those that it has retired.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::{ORCHESTRATOR, tracks};
use crate::audits::documents::markdown::Document;
use crate::audits::receipts;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::rules::Inspection;

/// What only the old, long CLAUDE.md holds.
const LEGACY_MARKERS: [&str; 3] = ["## Initialization Loop", "AGENTIC.md", "Sprint Coordinator constraint"];

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Missing,
    /// It holds nothing but white space.
    Empty,
    Present,
}

/// A row of `inspected.install_files`.
#[derive(Debug, Serialize)]
pub(super) struct ProjectFile {
    path: &'static str,
    file: String,
    state: State,
    headings: Vec<String>,
    legacy_markers: Vec<&'static str>,
    legacy_line: Option<usize>,
}

impl ProjectFile {
    fn new(root: &Path, path: &'static str, state: State) -> Self {
        let file = files::path_text(&root.join(path));
        Self { path, file, state, headings: Vec::new(), legacy_markers: Vec::new(), legacy_line: None }
    }
}

/// Reports the inputs `orchestrator`, `claude_md`, `context_files` and `retired_files`.
pub(super) fn observe(root: &Path, bounds: &Bounds, seen: &mut Inspection) -> Vec<ProjectFile> {
    let state_of = |path| required(root, bounds, path).map(|(row, _)| row);
    let mut rows = Vec::from_iter(seen.ready_if("orchestrator", state_of(ORCHESTRATOR)));
    rows.extend(seen.ready_if("claude_md", claude_md(root, bounds)));
    let context_files: Result<Vec<_>> = [receipts::PLAN, tracks::FILE].into_iter().map(state_of).collect();
    rows.extend(seen.ready_if("context_files", context_files).into_iter().flatten());

    let retired = ["AGENTIC.md", "claude/skills/report-track-status/"].map(|path| {
        ProjectFile::new(root, path, if root.join(path).exists() { State::Present } else { State::Missing })
    });
    rows.extend(seen.ready_if("retired_files", Ok(retired)).into_iter().flatten());
    rows
}

fn required(root: &Path, bounds: &Bounds, path: &'static str) -> Result<(ProjectFile, String)> {
    let text = bounds.read_text(&root.join(path))?;
    let state = text.as_ref().map_or(State::Missing, |text| match text.trim() {
        "" => State::Empty,
        _ => State::Present,
    });
    Ok((ProjectFile::new(root, path, state), text.unwrap_or_default()))
}

fn claude_md(root: &Path, bounds: &Bounds) -> Result<ProjectFile> {
    let (mut row, text) = required(root, bounds, "CLAUDE.md")?;
    let document = Document::new(&text);
    let sections = document.headings().into_iter().filter(|heading| heading.level == 2);
    row.headings = sections.map(|heading| heading.text).collect();
    let found: Vec<_> = LEGACY_MARKERS.into_iter().filter_map(|marker| Some((marker, text.find(marker)?))).collect();
    row.legacy_line = found.iter().map(|(_, at)| document.line_of(*at)).min();
    row.legacy_markers = found.into_iter().map(|(marker, _)| marker).collect();
    Ok(row)
}
