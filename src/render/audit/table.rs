//! An audit run for the terminal.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use super::causes::by_cause;
use super::{saving, status_line, summary};
use crate::base::text::{counted, listed, printable};
use crate::render::terminal::Terminal;
use crate::rules::{Audit, AuditResult, Check, Finding, State};
use crate::settings::Settings;

/// The width of the severity column, which the rest of a finding hangs from.
const INDENT: usize = 6;
/// The least width of the column of audits' names.
const NAME_WIDTH: usize = 9;
/// Of a rule that names causes, only so many are shown: those with the most findings.
const MAX_CAUSES: usize = 15;

pub(crate) fn write(out: &mut String, result: &AuditResult, settings: &Settings, terminal: Terminal) -> fmt::Result {
    let plain = |text: &str| printable(&settings.places.abbreviate(text)).into_owned();
    writeln!(out, "{}\n", terminal.bold(&format!("Audit of {}", settings.describe())))?;

    // Neighbours with the same rule and fix share one heading and one fix.
    let is_alike = |a: &Finding, b: &Finding| (&a.rule, a.severity, &a.fix) == (&b.rule, b.severity, &b.fix);
    for group in result.findings.chunk_by(is_alike) {
        let Finding { severity, rule, fix, .. } = &group[0];
        let label = terminal.in_severity(*severity, &format!("{severity:INDENT$}"));
        writeln!(out, "{label}{}", terminal.bold(&printable(rule)))?;
        let mut causes = by_cause(group);
        let mut left_out = Vec::new();
        if causes.len() > MAX_CAUSES + 1 && group.iter().any(|finding| finding.cause.is_some()) {
            causes.sort_by_key(|same| Reverse(same.findings.len()));
            left_out = causes.split_off(MAX_CAUSES);
        }
        for same in causes {
            writeln!(out, "{:INDENT$}{}", "", terminal.wrap(&plain(&same.sentence()), INDENT))?;
            let project = same
                .first()
                .project
                .as_deref()
                .filter(|_| result.project.is_none())
                .map(|project| settings.names.of(project));
            let ongoing = same.findings.iter().filter(|finding| finding.state == Some(State::Ongoing));
            let since = ongoing.map(|finding| finding.first_seen).min().map(|day| format!("ongoing since {day}"));
            let saving = saving(same.first()).filter(|_| same.cause().is_none());
            let details: Vec<String> =
                [saving, project.map(String::from), same.places(settings), since].into_iter().flatten().collect();
            if !details.is_empty() {
                writeln!(out, "{:INDENT$}  {}", "", terminal.dim(&plain(&details.join(" · "))))?;
            }
        }
        if !left_out.is_empty() {
            let findings = counted(left_out.iter().map(|same| same.findings.len()).sum::<usize>(), "more finding");
            let line = format!(
                "{findings} with {}; --format markdown lists them all.",
                counted(left_out.len(), "other cause")
            );
            writeln!(out, "{:INDENT$}{}", "", terminal.wrap(&line, INDENT))?;
        }
        writeln!(out, "{:INDENT$}{}\n", "", terminal.wrap(&format!("Fix: {}", plain(fix)), INDENT))?;
    }
    for finding in &result.resolved {
        writeln!(out, "resolved: {} {}", printable(&finding.rule), plain(&finding.subject))?;
    }
    if !result.resolved.is_empty() {
        writeln!(out)?;
    }

    // An audit that was asked for alone keeps its row, which says why it does not apply.
    let is_idle = |audit: &Audit| {
        result.audits.len() > 1
            && result.why_not_applicable(*audit).is_some()
            && !result.notes.iter().any(|note| note.audit == *audit)
    };
    let (idle, shown): (Vec<Audit>, Vec<Audit>) = result.audits.iter().copied().partition(is_idle);
    let width = shown.iter().map(|audit| audit.name.len() + 1).fold(NAME_WIDTH, usize::max);
    for audit in shown {
        let (status, line) = status_line(result, audit);
        writeln!(out, "{audit:width$}{status:8} {}", terminal.wrap(&plain(&line), width + 9))?;
        let applies = result.why_not_applicable(audit).is_none();
        let notes = result.notes.iter().filter(|note| note.audit == audit).map(|note| note.text.clone());
        for remark in unexamined(result.checks_of(audit).filter(|_| applies)).into_iter().chain(notes) {
            writeln!(out, "{:width$}{}", "", terminal.dim(&terminal.wrap(&plain(&remark), width + 2)))?;
        }
    }
    if !idle.is_empty() {
        let names: Vec<&str> = idle.iter().map(|audit| audit.name).collect();
        let line = format!("n/a: nothing to examine for {}; `retrolog audit NAME` says why.", listed(&names, "and"));
        writeln!(out, "{}", terminal.dim(&terminal.wrap(&line, 2)))?;
    }
    writeln!(out, "\n{}", terminal.bold(&summary(result)))
}

/// A line for each reason why checks did not run.
fn unexamined<'a>(checks: impl Iterator<Item = &'a Check>) -> Vec<String> {
    let mut reasons: Vec<(&Check, Vec<&str>)> = Vec::new();
    for check in checks.filter(|check| !check.ran()) {
        match reasons.iter_mut().find(|(first, _)| (first.status, &first.reason) == (check.status, &check.reason)) {
            Some((_, rules)) => rules.push(&check.rule),
            None => reasons.push((check, vec![&check.rule])),
        }
    }
    let line = |(first, rules): (&Check, Vec<&str>)| {
        format!("{} {}: {}", first.status, rules.join(", "), first.reason.as_deref().unwrap_or(""))
    };
    reasons.into_iter().map(line).collect()
}
