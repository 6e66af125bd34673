//! An audit run as Markdown. An audit that implements a published procedure prints its report.

use std::fmt::Write;

use anyhow::Result;

use super::causes::by_cause;
use super::{place, saving, sentence, status_line};
use crate::audits::Page;
use crate::base::text::markdown;
use crate::rules::{Audit, AuditResult, Status};
use crate::settings::Settings;

pub(crate) fn write(out: &mut String, pages: &[Page], result: &AuditResult, settings: &Settings) -> Result<()> {
    writeln!(out, "# Audit of {}", markdown(&settings.describe()))?;
    let mut idle = Vec::new();
    for page in pages {
        if let Page::Rules(audit) = page
            && let Some(reason) = result.why_not_applicable(*audit).filter(|_| pages.len() > 1)
        {
            idle.push(format!("{audit} ({})", markdown(&settings.places.abbreviate(reason))));
        }
    }
    if !idle.is_empty() {
        writeln!(out, "\nn/a: {}.", idle.join("; "))?;
    }
    let is_shown = |page: &&Page| {
        idle.is_empty() || !matches!(page, Page::Rules(audit) if result.why_not_applicable(*audit).is_some())
    };
    for page in pages.iter().filter(is_shown) {
        writeln!(out)?;
        match page {
            Page::Rules(audit) => match result.why_not_applicable(*audit) {
                Some(reason) => writeln!(out, "## {audit}\n\nn/a: {}", markdown(&settings.places.abbreviate(reason)))?,
                None => write_by_rule(out, result, *audit, settings)?,
            },
            Page::Receipts(projects) => super::install::write_receipts(out, projects, result, settings)?,
            Page::Install(installations) => super::install::write(out, installations, result, settings)?,
            Page::Memory => super::memory::write(out, result, settings)?,
            Page::Brain(inventories) => super::brain::write(out, inventories, result, settings)?,
            Page::Tools(rows) => super::tools::write(out, rows, result, settings)?,
        }
    }
    Ok(())
}

/// A section per rule, with a bullet and a fix per finding or cause.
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
        for (at, same) in by_cause(findings).iter().enumerate() {
            let finding = same.first();
            let project = finding.project.as_deref().filter(|_| result.project.is_none());
            let project =
                project.map(|project| format!(" in {}", plain(settings.names.of(project)))).unwrap_or_default();
            let gap = if at == 0 { "\n" } else { "" };
            if let Some(cause) = same.cause() {
                writeln!(out, "{gap}- **{}**{project} ({})", plain(cause), finding.severity)?;
                for finding in &same.findings {
                    let place = place(finding, settings).map(|place| format!(" ({})", plain(&place)));
                    writeln!(out, "  - {}{}", plain(&sentence(finding)), place.unwrap_or_default())?;
                }
            } else {
                let (subject, message) = (plain(&finding.subject), plain(&finding.message));
                writeln!(out, "{gap}- **{subject}**{project} ({}): {message}", finding.severity)?;
                if let Some(place) = place(finding, settings) {
                    writeln!(out, "  - Where: {}", plain(&place))?;
                }
                if let Some(saving) = saving(finding) {
                    writeln!(out, "  - Saving: {}", plain(&saving))?;
                }
            }
            writeln!(out, "  - Fix: {}", plain(&finding.fix))?;
        }
    }
    for note in result.notes.iter().filter(|note| note.audit == audit) {
        writeln!(out, "\n{}", plain(&note.text))?;
    }
    Ok(())
}
