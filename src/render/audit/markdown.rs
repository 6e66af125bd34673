//! An audit run as Markdown. An audit that implements a published procedure prints its report.

use std::fmt::Write;

use anyhow::Result;

use super::{place, status_line};
use crate::archive::Archive;
use crate::projects::short_name;
use crate::rules::{Audit, AuditResult, Status};
use crate::settings::Settings;
use crate::text::markdown;

pub(crate) fn write(out: &mut String, result: &AuditResult, archive: &Archive) -> Result<()> {
    let settings = &archive.settings;
    writeln!(out, "# Audit of {}", markdown(&settings.describe()))?;
    let mut audits = result.audits.clone();
    if audits.contains(&Audit::Install) && result.why_not_applicable(Audit::Install).is_none() {
        // The install report holds the receipts, and its OVERALL line must be the last.
        audits.retain(|audit| !matches!(audit, Audit::Install | Audit::Receipts));
        audits.push(Audit::Install);
    }
    for audit in audits {
        writeln!(out)?;
        if let Some(reason) = result.why_not_applicable(audit) {
            writeln!(out, "## {audit}\n\nn/a: {}", markdown(&settings.places.abbreviate(reason)))?;
            continue;
        }
        match audit {
            Audit::Install => super::install::write(out, result, archive)?,
            Audit::Receipts => super::install::write_receipts(out, result, archive)?,
            Audit::Tools => super::tools::write(out, result, archive)?,
            Audit::Memory => super::memory::write(out, result, settings)?,
            Audit::Brain => super::brain::write(out, result, archive)?,
            _ => write_by_rule(out, result, audit, settings)?,
        }
    }
    Ok(())
}

/// A section per rule, with a bullet and a fix per finding.
pub(crate) fn write_by_rule(out: &mut String, result: &AuditResult, audit: Audit, settings: &Settings) -> Result<()> {
    let plain = |text: &str| markdown(&settings.places.abbreviate(text));
    writeln!(out, "## {audit}\n\n{}", plain(&status_line(result, audit).1))?;
    for check in result.checks_of(audit) {
        let findings: Vec<_> = result.findings.iter().filter(|finding| finding.rule == check.rule).collect();
        let verdict = findings.first().map_or(check.status.to_string(), |worst| worst.severity.to_string());
        writeln!(out, "\n### {verdict}: {} ({})", plain(&check.title), plain(&check.rule))?;
        match (&check.reason, check.status) {
            (Some(reason), _) => writeln!(out, "\n{}", plain(reason))?,
            (None, Status::Flagged) if findings.is_empty() => {
                writeln!(out, "\nEvery finding is ignored by the config.")?
            }
            _ => {}
        }
        for (at, finding) in findings.iter().enumerate() {
            let project = finding.project.as_deref().filter(|_| result.project.is_none());
            let project = project.map(|project| format!(" in {}", plain(short_name(project)))).unwrap_or_default();
            let gap = if at == 0 { "\n" } else { "" };
            let (subject, message) = (plain(&finding.subject), plain(&finding.message));
            writeln!(out, "{gap}- **{subject}**{project} ({}): {message}", finding.severity)?;
            if let Some(place) = place(finding, settings) {
                writeln!(out, "  - Where: {}", plain(&place))?;
            }
            writeln!(out, "  - Fix: {}", plain(&finding.fix))?;
        }
    }
    for note in result.notes.iter().filter(|note| note.audit == audit) {
        writeln!(out, "\n{}", plain(&note.text))?;
    }
    Ok(())
}
