//! The memory audit's report: the table of stale anchors, the index mismatches and a summary.

use std::fmt::{self, Write};

use super::causes::by_cause;
use super::place;
use crate::audits::memory::AUDIT;
use crate::base::text::markdown;
use crate::rules::{AuditResult, Finding};
use crate::settings::Settings;

pub(super) fn write(out: &mut String, result: &AuditResult, settings: &Settings) -> fmt::Result {
    let plain = |text: &str| markdown(&settings.places.abbreviate(text));
    let of_section =
        |section: &'static str| result.findings.iter().filter(move |finding| result.is_in(finding, section));
    let in_project = |project: Option<&str>| {
        let project = project.filter(|_| settings.all_projects);
        project.map(|project| format!("{}: ", plain(settings.names.of(project)))).unwrap_or_default()
    };
    let whereabouts = |finding: &Finding| {
        in_project(finding.project.as_deref()) + &plain(&place(finding, settings).unwrap_or_default())
    };
    let nothing = |section: &str| {
        let check = result.check_in(section).filter(|check| !check.ran());
        check.map_or("None.".into(), |check| {
            format!("{}: {}", check.status, plain(check.reason.as_deref().unwrap_or("")))
        })
    };

    writeln!(out, "## Memory audit\n\n### Stale anchors\n")?;
    if of_section("stale anchors").next().is_none() {
        writeln!(out, "{}", nothing("stale anchors"))?;
    }
    let (shared, single): (Vec<_>, Vec<_>) =
        by_cause(of_section("stale anchors")).into_iter().partition(|same| same.cause().is_some());
    let others = ((!shared.is_empty()).then_some("Other causes"), single.iter().map(|same| same.first()).collect());
    let tables = shared.into_iter().map(|same| (same.cause(), same.findings)).chain([others]);
    for (at, (cause, findings)) in tables.filter(|(_, findings)| !findings.is_empty()).enumerate() {
        if let Some(cause) = cause {
            writeln!(out, "{}#### {}\n", if at == 0 { "" } else { "\n" }, plain(cause))?;
        }
        writeln!(out, "| Memory | Anchor | Reason |\n|---|---|---|")?;
        for finding in findings {
            let reason = finding.evidence.get("reason").and_then(|reason| reason.as_str()).unwrap_or(&finding.message);
            writeln!(out, "| {} | {} | {} |", whereabouts(finding), plain(&finding.subject), plain(reason))?;
        }
    }

    let index_sections = ["missing notes", "unlisted notes", "index size"];
    for (title, sections) in
        [("Index mismatches", &index_sections[..]), ("Unverified anchors", &["unverified anchors"])]
    {
        writeln!(out, "\n### {title}\n")?;
        let findings: Vec<&Finding> = sections.iter().flat_map(|section| of_section(section)).collect();
        if findings.is_empty() {
            writeln!(out, "{}", nothing(sections[0]))?;
        }
        for finding in findings {
            writeln!(out, "- {} ({})", plain(&finding.message), whereabouts(finding))?;
        }
    }

    let mut advised: Vec<&Finding> = result.findings_of(AUDIT).collect();
    advised.dedup_by_key(|finding| &finding.rule);
    if !advised.is_empty() {
        writeln!(out, "\n### What to do\n")?;
    }
    for finding in advised {
        writeln!(out, "- {}: {}", finding.rule, plain(&finding.fix))?;
    }
    writeln!(out, "\n### Summary")?;
    for note in result.notes.iter().filter(|note| note.audit == AUDIT) {
        writeln!(out, "\n{}{}", in_project(Some(&note.project)), plain(&note.text))?;
    }
    Ok(())
}
