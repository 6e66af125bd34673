//! The brain audit's report: inventory, six checks, verdict and three tiers. Also the diff of a dry run.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::place;
use crate::archive::Archive;
use crate::projects::short_name;
use crate::rules::{Audit, AuditResult, Check, Finding, Severity, Status};
use crate::text::{self, counted, markdown};

const CHECKS: [(&str, &str); 6] = [
    ("brain/version-order", "VERSION_HISTORY monotonicity"),
    ("brain/top-entry", "CHANGES_PENDING top entry body"),
    ("brain/index-parity", "MEMORY.md index parity"),
    ("brain/mirror-drift", "Memory dual-path parity (canonical vs secondary)"),
    ("brain/plan-reference", "PLAN section references"),
    ("brain/sequence", "Sequence-number monotonicity"),
];

#[derive(Deserialize)]
struct Item {
    name: String,
    path: String,
    is_folder: bool,
    size: Option<u64>,
    modified_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct Fix {
    subject: String,
    file: String,
    action: String,
}

/// The projects in which any brain check ran.
fn projects(result: &AuditResult) -> Vec<&str> {
    let mut projects: Vec<&str> =
        result.checks_of(Audit::Brain).flat_map(|check| check.projects.iter().flatten()).map(String::as_str).collect();
    projects.sort_unstable();
    projects.dedup();
    projects
}

/// What `--fix` would change, as unified diffs.
pub(crate) fn diff(result: &AuditResult, archive: &Archive) -> Result<String> {
    let mut diffs: Vec<String> = Vec::new();
    for project in projects(result) {
        let sql = "select diff from inspected.brain_diffs where project = ? order by diff";
        diffs.extend(archive.store.column(sql, &[project.into()])?);
    }
    Ok(text::printable_lines(&diffs.concat()))
}

pub(super) fn write(out: &mut String, result: &AuditResult, archive: &Archive) -> Result<()> {
    let projects = projects(result);
    if projects.is_empty() {
        return super::markdown::write_by_rule(out, result, Audit::Brain, &archive.settings);
    }
    for (at, project) in projects.into_iter().enumerate() {
        out.push_str(if at > 0 { "\n" } else { "" });
        Report { result, archive, project }.write(out)?;
    }
    Ok(())
}

/// The report on one project.
struct Report<'a> {
    result: &'a AuditResult,
    archive: &'a Archive,
    project: &'a str,
}

impl Report<'_> {
    fn plain(&self, text: &str) -> String {
        markdown(&self.archive.settings.places.abbreviate(text))
    }

    fn located(&self, finding: &Finding) -> String {
        let place = place(finding, &self.archive.settings).unwrap_or_default();
        format!("{} ({})", self.plain(&finding.message), self.plain(&place))
    }

    fn write(&self, out: &mut String) -> Result<()> {
        let Archive { store, settings, .. } = self.archive;
        let time = |at: DateTime<Utc>| at.with_timezone(&settings.clock.tz).format("%Y-%m-%d %H:%M %Z").to_string();
        writeln!(out, "## BRAIN CONSISTENCY REPORT — {}\n", time(settings.clock.now))?;
        if settings.all_projects {
            writeln!(out, "Project: {}\n", self.plain(short_name(self.project)))?;
        }
        let ours = [self.project.into()];
        let items: Vec<Item> = store.rows("from inspected.brain_files where project = ? order by position", &ours)?;
        writeln!(out, "| Brain file | Size | Modified |\n|---|---|---|")?;
        for item in &items {
            let (slash, unit) = if item.is_folder { ("/", "Markdown file") } else { ("", "byte") };
            let size = item.size.map_or("absent".into(), |size| counted(size, unit));
            writeln!(
                out,
                "| {}{slash} | {size} | {} |",
                self.plain(&item.name),
                item.modified_at.map(time).unwrap_or_default()
            )?;
        }

        let (mut verdicts, mut all) = (Vec::new(), Vec::new());
        for ((rule, title), number) in CHECKS.into_iter().zip(1..) {
            let Some(check) = self.result.checks.iter().find(|check| check.rule == rule) else { continue };
            let findings = self.findings(rule, &items);
            let verdict = self.verdict(check, &findings);
            writeln!(out, "\n### Check {number} — {title}: {verdict}")?;
            if matches!(verdict, "N/A" | "ERROR") {
                writeln!(out, "\n{}", self.plain(check.reason.as_deref().unwrap_or("there is nothing to examine")))?;
            } else if !findings.is_empty() {
                writeln!(out)?;
            }
            for finding in &findings {
                writeln!(out, "- {}: {}", word(finding.severity), self.located(finding))?;
            }
            verdicts.push(verdict);
            all.extend(findings);
        }
        let count = |word: &str| verdicts.iter().filter(|verdict| **verdict == word).count();
        let (pass, warn, fail) = (count("PASS") + count("INFO"), count("WARN"), count("FAIL"));
        write!(out, "\n**Overall verdict:** {pass} PASS / {warn} WARN / {fail} FAIL out of 6 checks.")?;
        for word in ["N/A", "ERROR"].into_iter().filter(|word| count(word) > 0) {
            write!(out, " {} {word}.", count(word))?;
        }
        writeln!(out)?;

        self.write_tiers(out, &all, &store.rows("from inspected.brain_fixes where project = ?", &ours)?)?;
        for note in self.result.notes.iter().filter(|note| note.audit == Audit::Brain && note.project == self.project) {
            writeln!(out, "\n{}", self.plain(&note.text))?;
        }
        Ok(())
    }

    /// When the memory audit ran too, it holds the index faults that both saw.
    fn findings(&self, rule: &str, items: &[Item]) -> Vec<&Finding> {
        let is_borrowed = |finding: &Finding| {
            let file = Path::new(finding.file.as_deref().unwrap_or_default());
            rule == "brain/index-parity"
                && ["memory/orphan", "memory/dangling"].contains(&finding.rule.as_str())
                && items.iter().any(|item| item.is_folder && file.starts_with(&item.path))
        };
        let ours = self.result.findings.iter().filter(|finding| finding.project.as_deref() == Some(self.project));
        ours.filter(|finding| finding.rule == rule || is_borrowed(finding)).collect()
    }

    fn verdict(&self, check: &Check, findings: &[&Finding]) -> &'static str {
        let has_run = check.projects.iter().flatten().any(|project| project == self.project);
        match findings.iter().map(|finding| finding.severity).max() {
            Some(worst) => word(worst),
            None if check.status == Status::Error => "ERROR",
            None if has_run => "PASS",
            None => "N/A",
        }
    }

    fn write_tiers(&self, out: &mut String, findings: &[&Finding], fixes: &[Fix]) -> Result<()> {
        let fix_of = |finding: &Finding| {
            fixes.iter().find(|fix| fix.subject == finding.subject && finding.file.as_ref() == Some(&fix.file))
        };
        let tier_of = |finding: &Finding| match finding.evidence.get("tier").and_then(|tier| tier.as_u64()) {
            Some(tier) => tier,
            None if fix_of(finding).is_some() => 1,
            None => 2,
        };
        let mut number = 0;
        for (title, tier) in ["Auto-fixable", "Owner-approval-needed", "Surface-only"].into_iter().zip(1..) {
            let findings: Vec<_> = findings.iter().filter(|finding| tier_of(finding) == tier).collect();
            let lead = match tier {
                _ if findings.is_empty() => "none.",
                1 => "`retrolog audit brain --fix` applies these.\n",
                _ => "for you to decide.\n",
            };
            writeln!(out, "\n**{title} (Tier {tier}):** {lead}")?;
            for finding in findings {
                if let Some(fix) = fix_of(finding).filter(|_| tier == 1) {
                    writeln!(out, "- {}", self.plain(&fix.action))?;
                    continue;
                }
                number += 1;
                let label = format!("{number}. ");
                writeln!(out, "{label}{}. What should happen?", self.located(finding))?;
                let options =
                    finding.evidence.get("options").and_then(|options| Vec::<String>::deserialize(options).ok());
                let options = options.unwrap_or_else(|| vec![finding.fix.clone(), "Leave it as it is.".into()]);
                for (option, letter) in options.iter().zip('a'..) {
                    writeln!(out, "{:indent$}- ({letter}) {}", "", self.plain(option), indent = label.len())?;
                }
            }
        }
        Ok(())
    }
}

fn word(severity: Severity) -> &'static str {
    match severity {
        Severity::Err => "FAIL",
        Severity::Warn => "WARN",
        Severity::Info => "INFO",
    }
}
