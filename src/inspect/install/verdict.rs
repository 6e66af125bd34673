//! Sums up the install audit's checks and findings as its OVERALL line.

use std::collections::BTreeSet;
use std::fmt;

use crate::inspect::Input;
use crate::rules::{Audit, AuditResult, Severity, Status};

/// The rule without which nothing can pass.
pub(crate) const MANIFEST_RULE: &str = "install/skill-missing";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Pass,
    Fail {
        issues: usize,
    },
    /// Nothing failed, but there was no manifest, or a file could not be read.
    Incomplete,
}

/// The projects whose installation was looked at.
pub(crate) fn examined_projects(result: &AuditResult) -> BTreeSet<&str> {
    let projects = result.checks_of(Audit::Install).flat_map(|check| check.projects.iter().flatten());
    projects.map(String::as_str).collect()
}

impl Verdict {
    pub(crate) fn of_project(result: &AuditResult, project: &str) -> Self {
        let failures = result.findings_of(Audit::Install).filter(|finding| finding.severity == Severity::Err);
        let issues = failures.filter(|finding| finding.project.as_deref() == Some(project)).count();
        let has_gap = result.checks_of(Audit::Install).any(|check| match check.input_for(project) {
            Input::Ready => false,
            Input::Absent(_) => check.rule == MANIFEST_RULE,
            Input::Failed(_) => true,
        });
        Self::new(issues, has_gap)
    }

    /// Over every project of the run.
    pub(crate) fn of_run(result: &AuditResult) -> Self {
        let verdicts = Vec::from_iter(examined_projects(result).into_iter().map(|name| Self::of_project(result, name)));
        let issues = result.findings_of(Audit::Install).filter(|finding| finding.severity == Severity::Err).count();
        let has_error = result.checks_of(Audit::Install).any(|check| check.status == Status::Error);
        Self::new(issues, has_error || verdicts.is_empty() || verdicts.contains(&Self::Incomplete))
    }

    fn new(issues: usize, has_gap: bool) -> Self {
        match issues {
            0 if has_gap => Self::Incomplete,
            0 => Self::Pass,
            issues => Self::Fail { issues },
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pass => out.write_str("PASS"),
            // Scripts match this line, so one issue keeps the plural too.
            Self::Fail { issues } => write!(out, "FAIL ({issues} issues)"),
            Self::Incomplete => out.write_str("INCOMPLETE"),
        }
    }
}
