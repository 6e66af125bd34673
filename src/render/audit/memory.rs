//! The memory audit's report: the table of stale anchors, the index mismatches and a summary.

use std::fmt::{self, Write};

use super::place;
use crate::projects::short_name;
use crate::rules::{Audit, AuditResult, Finding};
use crate::settings::Settings;
use crate::text::markdown;

pub(super) fn write(out: &mut String, result: &AuditResult, settings: &Settings) -> fmt::Result {
    let plain = |text: &str| markdown(&settings.places.abbreviate(text));
    let of_rule = |rule: &'static str| result.findings.iter().filter(move |finding| finding.rule == rule);
    let in_project = |project: Option<&str>| {
        let project = project.filter(|_| settings.all_projects);
        project.map(|project| format!("{}: ", plain(short_name(project)))).unwrap_or_default()
    };
    let whereabouts = |finding: &Finding| {
        in_project(finding.project.as_deref()) + &plain(&place(finding, settings).unwrap_or_default())
    };
    let nothing = |rule: &str| {
        let check = result.checks.iter().find(|check| check.rule == rule && !check.ran());
        check.map_or("None.".into(), |check| {
            format!("{}: {}", check.status, plain(check.reason.as_deref().unwrap_or("")))
        })
    };

    writeln!(out, "## Memory audit\n\n### Stale anchors\n")?;
    if of_rule("memory/stale-anchor").next().is_none() {
        writeln!(out, "{}", nothing("memory/stale-anchor"))?;
    } else {
        writeln!(out, "| Memory | Anchor | Reason |\n|---|---|---|")?;
    }
    for finding in of_rule("memory/stale-anchor") {
        let reason = finding.evidence.get("reason").and_then(|reason| reason.as_str()).unwrap_or(&finding.message);
        writeln!(out, "| {} | {} | {} |", whereabouts(finding), plain(&finding.subject), plain(reason))?;
    }

    let index_rules = ["memory/dangling", "memory/orphan", "memory/index-overflow"];
    for (title, rules) in
        [("Index mismatches", &index_rules[..]), ("Unverified anchors", &["memory/unverified-anchor"])]
    {
        writeln!(out, "\n### {title}\n")?;
        let findings: Vec<&Finding> = rules.iter().flat_map(|rule| of_rule(rule)).collect();
        if findings.is_empty() {
            writeln!(out, "{}", nothing(rules[0]))?;
        }
        for finding in findings {
            writeln!(out, "- {} ({})", plain(&finding.message), whereabouts(finding))?;
        }
    }

    let mut advised: Vec<&Finding> = result.findings_of(Audit::Memory).collect();
    advised.dedup_by_key(|finding| &finding.rule);
    if !advised.is_empty() {
        writeln!(out, "\n### What to do\n")?;
    }
    for finding in advised {
        writeln!(out, "- {}: {}", finding.rule, plain(&finding.fix))?;
    }
    writeln!(out, "\n### Summary")?;
    for note in result.notes.iter().filter(|note| note.audit == Audit::Memory) {
        writeln!(out, "\n{}{}", in_project(Some(&note.project)), plain(&note.text))?;
    }
    Ok(())
}
