//! Takes out of a report what should not leave the team: commands, error text and paths.

use serde_json::Value as Json;

use super::Report;
use crate::projects::short_name;
use crate::rules::{Audit, Finding, Status};

const LEFT_OUT: &str = "(left out)";

/// A table's column with one of these in its name holds text from a log or a server.
const PRIVATE_COLUMNS: [&str; 5] = ["error", "command", "detail", "message", "reason"];

impl Report {
    /// Keeps the numbers, and the names of projects, agents, models and tools.
    pub(crate) fn redact(&mut self) {
        self.is_redacted = true;
        let audit = &mut self.audit;
        for finding in audit.findings.iter_mut().chain(&mut audit.ignored).chain(&mut audit.resolved) {
            let title =
                audit.checks.iter().find(|check| check.rule == finding.rule).map_or(LEFT_OUT, |check| &check.title);
            redact_finding(finding, title);
        }
        for check in audit.checks.iter_mut().filter(|check| check.status == Status::Error) {
            check.reason = Some(LEFT_OUT.into());
        }
        audit.problems.iter_mut().for_each(|problem| *problem = format!("An input could not be read {LEFT_OUT}"));
        audit.notes.clear();
        for row in self.tables.iter_mut().flat_map(|table| &mut table.rows) {
            row.retain(|name, value| {
                value.is_number() || !PRIVATE_COLUMNS.iter().any(|private| name.contains(private))
            });
            if let Some(Json::String(project)) = row.get_mut("project") {
                *project = short_name(project).to_owned();
            }
        }
    }
}

fn redact_finding(finding: &mut Finding, title: &str) {
    let names_a_command = finding.rule == "dispatch/permission-blocks" && finding.subject.contains('(');
    if Audit::Dispatch.owns(&finding.rule) && !names_a_command && finding.file.as_ref() != Some(&finding.subject) {
        // These rules put commands and error text in backticks, at the end of the message.
        if let Some((start, _)) = finding.message.split_once('`') {
            finding.message = format!("{} {LEFT_OUT}", start.trim_end_matches(['(', ' ']));
        }
    } else {
        // Any other rule's words may quote a file, a config, a server or a log.
        finding.message = title.to_owned();
        finding.fix = format!("See `retrolog audit {}`.", finding.rule.split('/').next().unwrap_or_default());
    }
    if names_a_command || Audit::Custom.owns(&finding.rule) || Audit::Memory.owns(&finding.rule) {
        finding.subject = LEFT_OUT.into();
    } else if finding.subject.starts_with(['/', '~']) {
        finding.subject = short_name(&finding.subject).to_owned();
    }
    finding.project = finding.project.as_deref().map(|project| short_name(project).to_owned());
    finding.ignored_because = finding.ignored_because.take().map(|_| LEFT_OUT.into());
    (finding.file, finding.line) = (None, None);
    finding.evidence.retain(|_, value| value.is_number() || value.is_boolean());
}
