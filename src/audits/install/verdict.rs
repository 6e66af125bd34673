//! Sums up the install audit's checks and findings as its OVERALL line.

use std::fmt;

use super::AUDIT;
use crate::rules::{AuditResult, Input, Severity, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Pass,
    Fail {
        issues: usize,
    },
    /// Nothing failed, but there was no manifest, or a file could not be read.
    Incomplete,
}

impl Verdict {
    pub(crate) fn of_project(result: &AuditResult, project: &str) -> Self {
        let failures = result.findings_of(AUDIT).filter(|finding| finding.severity == Severity::Err);
        let issues = failures.filter(|finding| finding.project.as_deref() == Some(project)).count();
        let has_failed = result.checks_of(AUDIT).any(|check| matches!(check.input_for(project), Input::Failed(_)));
        let has_gap = has_failed || result.lacks_required_check(AUDIT, project);
        Self::new(issues, has_gap)
    }

    /// Over every project of the run.
    pub(crate) fn of_run(result: &AuditResult) -> Self {
        let verdicts =
            Vec::from_iter(result.examined_projects(AUDIT).into_iter().map(|name| Self::of_project(result, name)));
        let issues = result.findings_of(AUDIT).filter(|finding| finding.severity == Severity::Err).count();
        let has_error = result.checks_of(AUDIT).any(|check| check.status == Status::Error);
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
