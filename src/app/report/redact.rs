//! Takes out of a report what should not leave the team: commands, error text and the names of files.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use crate::analysis::report::Report;
use crate::base::privacy::Class;
use crate::base::text::pattern;
use crate::rules::{AuditResult, Finding, Status, people_in, with_people};
use crate::settings::projects::ShortNames;

const LEFT_OUT: &str = "(left out)";

/// A path that starts at the root or at the home.
static OWN_PATH: LazyLock<Regex> = pattern!(r"(^|[^\w.])~?/");

impl Report {
    /// Keeps the numbers, and the names of projects, agents, models and tools.
    pub(crate) fn redact(&mut self, names: &ShortNames) {
        self.is_redacted = true;
        let audit = &mut self.audit;
        [audit.findings, audit.ignored, audit.resolved] = [&audit.findings, &audit.ignored, &audit.resolved]
            .map(|findings| findings.iter().map(|finding| redacted(finding, audit, names)).collect());
        for check in &mut audit.checks {
            // Why a rule had nothing to examine is in our own words, but may say where we looked.
            if check.status == Status::Error || check.reason.as_ref().is_some_and(|reason| OWN_PATH.is_match(reason)) {
                check.reason = Some(LEFT_OUT.into());
            }
        }
        audit.project = audit.project.as_deref().map(|project| names.of(project).to_owned());
        audit.problems.iter_mut().for_each(|problem| *problem = format!("An input could not be read {LEFT_OUT}"));
        audit.notes.clear();
        self.remarks.retain(|remark| !OWN_PATH.is_match(remark));
        for comparison in &mut self.comparisons {
            let others = comparison.also_changed.iter_mut().map(|other| &mut other.change);
            comparison.change.iter_mut().chain(others).for_each(|change| *change = without_quotes(change));
        }
        for table in &mut self.tables {
            for (column, value) in table.rows.iter_mut().flatten() {
                redact_cell(table.name, column, value, names);
            }
        }
    }
}

/// What a report shows of a text of this class, if anything.
fn shown<'a>(class: Class, text: &'a str, names: &'a ShortNames) -> Option<&'a str> {
    match class {
        Class::Name => Some(text),
        Class::Project => Some(names.of(text)),
        Class::Path | Class::RelativePath | Class::Signature | Class::Text | Class::Prompt | Class::Machine => None,
    }
}

fn redact_cell(table: &str, column: &str, value: &mut Json, names: &ShortNames) {
    let class = Class::of(table, column);
    match value {
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
        Json::String(_) if column.ends_with("_at") => {}
        Json::String(text) => *value = shown(class, text, names).into(),
        Json::Array(items) if items.iter().all(Json::is_number) => {}
        Json::Array(_) | Json::Object(_) if class == Class::Name => {}
        Json::Array(_) | Json::Object(_) => *value = Json::Null,
    }
}

/// Words that are otherwise safe put commands, error text and files in backticks, at their end.
fn without_quotes(words: &str) -> String {
    match words.split_once('`') {
        Some((start, _)) => format!("{} {LEFT_OUT}", start.trim_end_matches(['(', ' '])),
        None => words.to_owned(),
    }
}

fn redacted(finding: &Finding, result: &AuditResult, names: &ShortNames) -> Finding {
    let (private, people) = (result.private_in(finding), people_in(&finding.evidence));
    let message = match shown(private.message, &finding.message, names) {
        Some(message) if !message.contains('`') => message.to_owned(),
        Some(message) => with_people(without_quotes(message), people),
        None => with_people(result.rule_of(finding).map_or(LEFT_OUT, |rule| &rule.title).to_owned(), people),
    };
    let see_audit = || format!("See `retrolog audit {}`.", finding.rule.split('/').next().unwrap_or_default());
    let mut evidence = finding.evidence.clone();
    evidence.retain(|_, value| value.is_number() || value.is_boolean());
    Finding {
        project: finding.project.as_deref().map(|project| names.of(project).to_owned()),
        subject: shown(private.subject, &finding.subject, names).unwrap_or(LEFT_OUT).to_owned(),
        message,
        fix: shown(private.fix, &finding.fix, names).map_or_else(see_audit, String::from),
        file: None,
        line: None,
        ignored_because: finding.ignored_because.as_ref().map(|_| LEFT_OUT.into()),
        evidence,
        cause: None,
        ..finding.clone()
    }
}
