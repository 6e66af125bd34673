//! The Agent OS check as its published procedure prints it: a section a phase, then the OVERALL line.

mod agents;
mod page;
mod receipts;

use std::fmt::{self, Write};

use anyhow::Result;
use serde::Deserialize;

use self::page::Page;
use super::place;
use crate::archive::Archive;
use crate::inspect::Input;
use crate::inspect::install::{MANIFEST_RULE, Verdict, examined_projects};
use crate::queries;
use crate::rules::{Audit, AuditResult};

#[derive(Deserialize)]
struct Overview {
    manifest_origin: Option<String>,
    manifest_release: Option<String>,
    claude_version: Option<String>,
    min_claude_version: String,
    skills_compared: usize,
}

/// Phases 1 to 10 for each project. The last line sums up all of them.
pub(super) fn write(out: &mut String, result: &AuditResult, archive: &Archive) -> Result<()> {
    let projects = examined_projects(result);
    if projects.is_empty() {
        super::markdown::write_by_rule(out, result, Audit::Install, &archive.settings)?;
        writeln!(out)?;
    }
    for &project in &projects {
        let page = Page { result, archive, project };
        writeln!(out, "{}", page.title(Audit::Install))?;
        write_phases(out, &page)?;
        if projects.len() > 1 {
            writeln!(out, "\nThis project: {}", Verdict::of_project(result, project))?;
        }
        writeln!(out)?;
    }
    Ok(writeln!(out, "OVERALL: {}", Verdict::of_run(result))?)
}

/// Phase 8b by itself.
pub(super) fn write_receipts(out: &mut String, result: &AuditResult, archive: &Archive) -> Result<()> {
    let projects = result.checks_of(Audit::Receipts).flat_map(|check| check.projects.iter().flatten());
    let projects: std::collections::BTreeSet<&String> = projects.collect();
    if projects.is_empty() {
        return super::markdown::write_by_rule(out, result, Audit::Receipts, &archive.settings);
    }
    for (at, project) in projects.into_iter().enumerate() {
        let page = Page { result, archive, project };
        writeln!(out, "{}{}", if at == 0 { "" } else { "\n" }, page.title(Audit::Receipts))?;
        receipts::write(out, &page)?;
    }
    Ok(())
}

fn write_phases(out: &mut String, page: &Page) -> Result<()> {
    let overview: Overview =
        page.archive.store.row(queries::text("audit/install_overview.sql"), &[page.project.into()])?;
    page.phase(out, "### Phase 1: Skill Install Check", MANIFEST_RULE, None)?;
    if let Some(origin) = &overview.manifest_origin {
        let release = overview.manifest_release.as_ref().map(|release| format!(" ({release})")).unwrap_or_default();
        writeln!(out, "\nManifest: {}", page.plain(&format!("{origin}{release}")))?;
    }
    page.notes(out, "1")?;
    write_drift(out, page, overview.skills_compared)?;
    write_sweep(out, page)?;
    page.phase(out, "### Phase 2: Orchestrator Skill Check", "install/orchestrator", None)?;
    page.phase(out, "### Phase 3: CLAUDE.md Bootstrap Check", "install/claude-md", None)?;
    agents::write(out, page)?;
    writeln!(out, "\n### Phase 5: Retirement Verification")?;
    for (heading, subject) in [
        ("#### 5a: AGENTIC.md Does NOT Exist", "AGENTIC.md"),
        ("#### 5b: report-track-status Does NOT Exist", "claude/skills/report-track-status/"),
    ] {
        page.phase(out, heading, "install/retired-file", Some(subject))?;
    }
    page.phase(out, "### Phase 6: Required docs/context/ Check", "install/context-file", None)?;
    write_owners(out, page)?;
    write_version(out, page, &overview)?;
    receipts::write(out, page)?;
    for (phase, title) in [("9", "Timestamp on Success"), ("10", "Execution Receipt")] {
        if page.has_notes(phase) {
            writeln!(out, "\n### Phase {phase}: {title}")?;
            page.notes(out, phase)?;
        }
    }
    Ok(())
}

fn write_drift(out: &mut String, page: &Page, compared: usize) -> fmt::Result {
    const HEADING: &str = "### Phase 1b: Canonical ↔ Installed Drift Detection";
    const RULE: &str = "install/skill-drift";
    let drifted = page.findings(RULE);
    let summary = match page.input(RULE) {
        Input::Failed(_) => return page.heading(out, HEADING, RULE, &drifted).map(drop),
        Input::Absent(reason) => {
            writeln!(out, "\n{HEADING} — skipped")?;
            page.plain(&reason)
        }
        Input::Ready if drifted.is_empty() => {
            writeln!(out, "\n{HEADING} — all {compared} skills match")?;
            format!("canonical ↔ installed — all {compared} skills match")
        }
        Input::Ready => {
            let outcome = if drifted.iter().any(|finding| page::fails(finding)) { "FAILED" } else { "drift detected" };
            writeln!(out, "\n{HEADING} — {outcome}")?;
            let rows = drifted.iter().map(|finding| {
                let lines = |copy: &str| finding.evidence.get(copy).and_then(serde_json::Value::as_u64);
                let [canonical, installed] = ["canonical_lines", "installed_lines"]
                    .map(|copy| lines(copy).map_or("MISSING".into(), |count| format!("{count} lines")));
                format!("DRIFT  {}  canonical: {canonical}  installed: {installed}", finding.subject)
            });
            page.block(out, rows)?;
            page.rows(out, &drifted)?;
            page.notes(out, "1b")?;
            format!("{} of {compared} skills have drift.", drifted.len())
        }
    };
    writeln!(out, "\n[check-agent-os] Phase 1b: {summary}")
}

/// Silent unless the sweep was asked for or is on offer.
fn write_sweep(out: &mut String, page: &Page) -> fmt::Result {
    const HEADING: &str = "### Phase 1c: Stale Content Sweep";
    const RULE: &str = "install/stale-term";
    let stale = page.findings(RULE);
    match page.input(RULE) {
        Input::Failed(_) => page.heading(out, HEADING, RULE, &stale).map(drop),
        Input::Absent(_) => {
            page.notes_of("1c").try_for_each(|note| writeln!(out, "\n{HEADING}\n\n[check-agent-os] {note}"))
        }
        Input::Ready if stale.is_empty() => {
            writeln!(out, "\n{HEADING}\n\n[check-agent-os] Stale content sweep: no stale references found.")
        }
        Input::Ready => {
            writeln!(out, "\n{HEADING}")?;
            let rows = stale.iter().map(|finding| {
                let file = finding.file.as_deref().unwrap_or_default();
                format!("{}: {}", file.rsplit_once("/memory/").map_or(file, |(_, name)| name), finding.message)
            });
            page.block(out, rows)?;
            writeln!(out)?;
            stale.iter().try_for_each(|finding| {
                let place = place(finding, &page.archive.settings).unwrap_or_default();
                writeln!(out, "- {}: {}", page.plain(&format!("{} at {place}", finding.subject)), page.hint(finding))
            })
        }
    }
}

fn write_owners(out: &mut String, page: &Page) -> fmt::Result {
    const HEADING: &str = "### Phase 6b: Multi-User Owner Enforcement";
    const RULE: &str = "install/track-owner";
    let unowned = page.findings(RULE);
    match page.input(RULE) {
        Input::Failed(_) => page.heading(out, HEADING, RULE, &unowned).map(drop),
        Input::Absent(reason) => writeln!(out, "\n{HEADING} — N/A ({})", page.plain(&reason)),
        Input::Ready if unowned.is_empty() => writeln!(out, "\n{HEADING} — PASS (all in-flight tracks owned)"),
        Input::Ready => {
            writeln!(out, "\n{HEADING} — advisory")?;
            unowned.iter().try_for_each(|finding| {
                writeln!(out, "\n⚠ {}. {} (Non-blocking.)", page.plain(&finding.message), page.hint(finding))
            })
        }
    }
}

fn write_version(out: &mut String, page: &Page, overview: &Overview) -> fmt::Result {
    const HEADING: &str = "### Phase 7: Claude Code Version Notice (informational)";
    const RULE: &str = "install/claude-version";
    let notice = match (page.input(RULE), page.findings(RULE).first(), &overview.claude_version) {
        (Input::Failed(_), ..) => return page.heading(out, HEADING, RULE, &[]).map(drop),
        (_, Some(too_old), _) => too_old.message.clone(),
        (_, None, Some(version)) => format!("Claude Code version OK (v{version})"),
        (_, None, None) => format!(
            "Claude Code v{}+ recommended for autonomous mode (could not detect installed version)",
            overview.min_claude_version
        ),
    };
    writeln!(out, "\n{HEADING}\n\n{}", page.plain(&notice))
}
