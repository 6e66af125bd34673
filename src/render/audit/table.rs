//! An audit run for the terminal.

use std::fmt::{self, Write};

use super::{place, sentence, status_line, summary};
use crate::projects::short_name;
use crate::render::terminal::Terminal;
use crate::rules::{AuditResult, Finding, State};
use crate::settings::Settings;
use crate::text::printable;

/// The width of the severity column, which the rest of a finding hangs from.
const INDENT: usize = 6;

pub(crate) fn write(out: &mut String, result: &AuditResult, settings: &Settings, terminal: Terminal) -> fmt::Result {
    let plain = |text: &str| printable(&settings.places.abbreviate(text)).into_owned();
    writeln!(out, "{}\n", terminal.bold(&format!("Audit of {}", settings.describe())))?;

    // Neighbours with the same rule and fix share one heading and one fix.
    let is_alike = |a: &Finding, b: &Finding| (&a.rule, a.severity, &a.fix) == (&b.rule, b.severity, &b.fix);
    for group in result.findings.chunk_by(is_alike) {
        let Finding { severity, rule, fix, .. } = &group[0];
        let label = terminal.in_severity(*severity, &format!("{severity:INDENT$}"));
        writeln!(out, "{label}{}", terminal.bold(&printable(rule)))?;
        for finding in group {
            let message = sentence(finding);
            writeln!(out, "{:INDENT$}{}", "", terminal.wrap(&plain(&message), INDENT))?;
            let project = finding.project.as_deref().filter(|_| result.project.is_none()).map(short_name);
            let since = (finding.state == State::Ongoing).then(|| format!("ongoing since {}", finding.first_seen));
            let details: Vec<String> =
                [project.map(String::from), place(finding, settings), since].into_iter().flatten().collect();
            if !details.is_empty() {
                writeln!(out, "{:INDENT$}  {}", "", terminal.dim(&plain(&details.join(" · "))))?;
            }
        }
        writeln!(out, "{:INDENT$}{}\n", "", terminal.wrap(&format!("Fix: {}", plain(fix)), INDENT))?;
    }
    for finding in &result.resolved {
        writeln!(out, "resolved: {} {}", printable(&finding.rule), plain(&finding.subject))?;
    }
    if !result.resolved.is_empty() {
        writeln!(out)?;
    }

    for &audit in &result.audits {
        let (status, line) = status_line(result, audit);
        writeln!(out, "{audit:9}{status:8} {}", terminal.wrap(&plain(&line), 18))?;
        let applies = result.why_not_applicable(audit).is_none();
        let unexamined = result.checks_of(audit).filter(|check| applies && !check.ran());
        let reasons = unexamined
            .map(|check| format!("{} {}: {}", check.status, check.rule, check.reason.as_deref().unwrap_or("")));
        let notes = result.notes.iter().filter(|note| note.audit == audit).map(|note| note.text.clone());
        for remark in reasons.chain(notes) {
            writeln!(out, "{:9}{}", "", terminal.dim(&terminal.wrap(&plain(&remark), 11)))?;
        }
    }
    writeln!(out, "\n{}", terminal.bold(&summary(result)))
}
