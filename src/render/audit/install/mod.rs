//! The Agent OS check as its published procedure prints it: a section a phase, then the OVERALL line.

mod agents;
mod page;
mod receipts;

use std::fmt::{self, Write};

use anyhow::Result;

use self::page::Page;
use super::place;
use crate::audits;
use crate::audits::install::page::{Installation, Overview};
use crate::audits::install::{self, Verdict};
use crate::audits::receipts::ProjectReceipts;
use crate::rules::{AuditResult, Input};
use crate::settings::Settings;

/// Phases 1 to 10 for each project. The last line sums up all of them.
pub(super) fn write(
    out: &mut String,
    installations: &[Installation],
    result: &AuditResult,
    settings: &Settings,
) -> Result<()> {
    if installations.is_empty() {
        super::markdown::write_by_rule(out, result, install::AUDIT, settings)?;
        writeln!(out)?;
    }
    for installation in installations {
        let page = Page { result, settings, project: &installation.receipts.project };
        writeln!(out, "{}", page.title(install::AUDIT))?;
        write_phases(out, &page, installation)?;
        if installations.len() > 1 {
            writeln!(out, "\nThis project: {}", Verdict::of_project(result, page.project))?;
        }
        writeln!(out)?;
    }
    Ok(writeln!(out, "OVERALL: {}", Verdict::of_run(result))?)
}

/// Phase 8b by itself.
pub(super) fn write_receipts(
    out: &mut String,
    projects: &[ProjectReceipts],
    result: &AuditResult,
    settings: &Settings,
) -> Result<()> {
    if projects.is_empty() {
        return super::markdown::write_by_rule(out, result, audits::receipts::AUDIT, settings);
    }
    for (at, ProjectReceipts { project, receipts }) in projects.iter().enumerate() {
        let page = Page { result, settings, project };
        writeln!(out, "{}{}", if at == 0 { "" } else { "\n" }, page.title(audits::receipts::AUDIT))?;
        receipts::write(out, &page, receipts)?;
    }
    Ok(())
}

fn write_phases(
    out: &mut String,
    page: &Page,
    Installation { overview, agents, receipts }: &Installation,
) -> Result<()> {
    page.phase(out, "### Phase 1: Skill Install Check", "skills", None)?;
    if let Some(origin) = &overview.manifest_origin {
        let release = overview.manifest_release.as_ref().map(|release| format!(" ({release})")).unwrap_or_default();
        writeln!(out, "\nManifest: {}", page.plain(&format!("{origin}{release}")))?;
    }
    page.notes(out, "1")?;
    write_drift(out, page, overview.skills_compared)?;
    write_sweep(out, page)?;
    page.phase(out, "### Phase 2: Orchestrator Skill Check", "orchestrator", None)?;
    page.phase(out, "### Phase 3: CLAUDE.md Bootstrap Check", "bootstrap", None)?;
    agents::write(out, page, agents)?;
    writeln!(out, "\n### Phase 5: Retirement Verification")?;
    for (heading, subject) in [
        ("#### 5a: AGENTIC.md Does NOT Exist", "AGENTIC.md"),
        ("#### 5b: report-track-status Does NOT Exist", "claude/skills/report-track-status/"),
    ] {
        page.phase(out, heading, "retirement", Some(subject))?;
    }
    page.phase(out, "### Phase 6: Required docs/context/ Check", "context", None)?;
    write_owners(out, page)?;
    write_version(out, page, overview)?;
    receipts::write(out, page, &receipts.receipts)?;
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
    const SECTION: &str = "drift";
    let drifted = page.findings(SECTION);
    let summary = match page.input(SECTION) {
        Input::Failed(_) => return page.heading(out, HEADING, SECTION, &drifted).map(drop),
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
    const SECTION: &str = "sweep";
    let stale = page.findings(SECTION);
    match page.input(SECTION) {
        Input::Failed(_) => page.heading(out, HEADING, SECTION, &stale).map(drop),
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
                let place = place(finding, page.settings).unwrap_or_default();
                writeln!(out, "- {}: {}", page.plain(&format!("{} at {place}", finding.subject)), page.hint(finding))
            })
        }
    }
}

fn write_owners(out: &mut String, page: &Page) -> fmt::Result {
    const HEADING: &str = "### Phase 6b: Multi-User Owner Enforcement";
    const SECTION: &str = "owners";
    let unowned = page.findings(SECTION);
    match page.input(SECTION) {
        Input::Failed(_) => page.heading(out, HEADING, SECTION, &unowned).map(drop),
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
    const SECTION: &str = "client version";
    let notice = match (page.input(SECTION), page.findings(SECTION).first(), &overview.claude_version) {
        (Input::Failed(_), ..) => return page.heading(out, HEADING, SECTION, &[]).map(drop),
        (_, Some(too_old), _) => too_old.message.clone(),
        (_, None, Some(version)) => format!("Claude Code version OK (v{version})"),
        (_, None, None) => format!(
            "Claude Code v{}+ recommended for autonomous mode (could not detect installed version)",
            overview.min_claude_version
        ),
    };
    writeln!(out, "\n{HEADING}\n\n{}", page.plain(&notice))
}
