//! The brain audit's report: inventory, six checks, verdict and three tiers.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::place;
use crate::audits::brain::AUDIT;
use crate::audits::brain::page::{Fix, Inventory, Item};
use crate::base::text::{counted, markdown};
use crate::rules::{AuditResult, Check, Finding, Severity, Status};
use crate::settings::Settings;

/// The section that a rule names in its header, and the title of that check.
const CHECKS: [(&str, &str); 6] = [
    ("versions", "VERSION_HISTORY monotonicity"),
    ("top entry", "CHANGES_PENDING top entry body"),
    ("index parity", "MEMORY.md index parity"),
    ("mirror", "Memory dual-path parity (canonical vs secondary)"),
    ("plan", "PLAN section references"),
    ("sequence", "Sequence-number monotonicity"),
];

pub(super) fn write(
    out: &mut String,
    inventories: &[Inventory],
    result: &AuditResult,
    settings: &Settings,
) -> Result<()> {
    if inventories.is_empty() {
        return super::markdown::write_by_rule(out, result, AUDIT, settings);
    }
    for (at, inventory) in inventories.iter().enumerate() {
        out.push_str(if at > 0 { "\n" } else { "" });
        Report { result, settings, project: &inventory.project }.write(out, inventory)?;
    }
    Ok(())
}

/// The report on one project.
struct Report<'a> {
    result: &'a AuditResult,
    settings: &'a Settings,
    project: &'a str,
}

impl Report<'_> {
    fn plain(&self, text: &str) -> String {
        markdown(&self.settings.places.abbreviate(text))
    }

    fn located(&self, finding: &Finding) -> String {
        let place = place(finding, self.settings).unwrap_or_default();
        format!("{} ({})", self.plain(&finding.message), self.plain(&place))
    }

    fn write(&self, out: &mut String, Inventory { items, fixes, .. }: &Inventory) -> Result<()> {
        let settings = self.settings;
        let time = |at: DateTime<Utc>| at.with_timezone(&settings.clock.tz).format("%Y-%m-%d %H:%M %Z").to_string();
        writeln!(out, "## BRAIN CONSISTENCY REPORT — {}\n", time(settings.clock.now))?;
        if settings.all_projects {
            writeln!(out, "Project: {}\n", self.plain(settings.names.of(self.project)))?;
        }
        writeln!(out, "| Brain file | Size | Modified |\n|---|---|---|")?;
        for item in items {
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
        for ((section, title), number) in CHECKS.into_iter().zip(1..) {
            let Some(check) = self.result.check_in(section) else { continue };
            let findings = self.findings(check, items);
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

        self.write_tiers(out, &all, fixes)?;
        for note in self.result.notes.iter().filter(|note| note.audit == AUDIT && note.project == self.project) {
            writeln!(out, "\n{}", self.plain(&note.text))?;
        }
        Ok(())
    }

    /// When the memory audit ran too, it holds the index faults that both saw.
    fn findings(&self, check: &Check, items: &[Item]) -> Vec<&Finding> {
        let is_borrowed = |finding: &Finding| {
            let file = Path::new(finding.file.as_deref().unwrap_or_default());
            check.header.as_ref().is_some_and(|rule| rule.gives_way_to.contains(&finding.rule))
                && items.iter().any(|item| item.is_folder && file.starts_with(&item.path))
        };
        let ours = self.result.findings.iter().filter(|finding| finding.project.as_deref() == Some(self.project));
        ours.filter(|finding| finding.rule == check.rule || is_borrowed(finding)).collect()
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
