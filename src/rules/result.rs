//! What an audit run returns: a check per rule, and the findings.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{Affected, Audit, Input, Private, Rule, Wording};
use crate::base::rows::Record;
use crate::base::secrets;
use crate::settings::window::Window;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Worth fixing.
    Warn,
    /// Broken, or costing money.
    Err,
}

impl Severity {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        [Self::Info, Self::Warn, Self::Err].into_iter().find(|severity| severity.to_string() == name)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Err => "err",
        })
    }
}

/// How a rule fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// It had something to examine and found nothing wrong.
    Pass,
    /// It has findings.
    Flagged,
    /// It had nothing to examine.
    #[serde(rename = "n/a")]
    NotApplicable,
    /// It could not run.
    Error,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Pass => "pass",
            Self::Flagged => "flagged",
            Self::NotApplicable => "n/a",
            Self::Error => "error",
        })
    }
}

/// One rule in one run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The rule's id, such as `dispatch/repeated-failures`.
    pub rule: String,
    /// How it fared.
    pub status: Status,
    /// Why it had nothing to examine, or why it could not run.
    pub reason: Option<String>,
    pub(crate) title: String,
    /// `None` for a custom rule whose file is broken.
    #[serde(skip)]
    pub(crate) header: Option<Arc<Rule>>,
    /// The projects that it examined; `None` for all.
    #[serde(skip)]
    pub(crate) projects: Option<Vec<String>>,
    /// The projects whose files it could not examine, and why.
    #[serde(skip)]
    pub(crate) passed_over: Vec<(String, Input)>,
    /// True when it found nothing, but could examine only a small part of its input. Its audit then cannot pass.
    #[serde(skip)]
    pub(crate) saw_too_little: bool,
}

impl Check {
    /// Whether it examined one project's files, whatever became of the other projects.
    pub(crate) fn input_for(&self, project: &str) -> Input {
        let is_down_to_a_project = self.passed_over.iter().any(|(_, input)| matches!(input, Input::Failed(_)));
        match self.passed_over.iter().find(|(name, _)| name == project) {
            Some((_, input)) => input.clone(),
            None if self.status == Status::Error && !is_down_to_a_project => {
                Input::Failed(self.reason.clone().unwrap_or_default())
            }
            None => Input::Ready,
        }
    }

    /// The part of its audit's page that shows it.
    pub(crate) fn section(&self) -> Option<&str> {
        self.header.as_ref()?.section.as_deref()
    }

    pub(crate) fn ran(&self) -> bool {
        matches!(self.status, Status::Pass | Status::Flagged)
    }
}

/// How a finding relates to the period before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    New,
    Ongoing,
    Resolved,
}

/// Something that a rule found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// The project that it is about.
    pub project: Option<String>,
    /// The agent, file, skill or tool that it is about.
    pub subject: String,
    /// What happened.
    pub message: String,
    /// What to do.
    pub fix: String,
    /// Where to look.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// What the thing cost in the window, at API rates. It is no saving.
    #[serde(default)]
    pub at_stake_usd: Option<f64>,
    /// The time that it took in the window.
    #[serde(default)]
    pub at_stake_s: Option<f64>,
    /// What its fix would have saved in the window, at API rates, where a replay tells.
    #[serde(default)]
    pub saving_usd: Option<f64>,
    /// The time that its fix would have saved.
    #[serde(default)]
    pub saving_s: Option<f64>,
    /// The same for the same finding in another run or checkout.
    pub fingerprint: String,
    /// `None` where no earlier run covered its rule and project.
    pub(crate) state: Option<State>,
    pub(crate) first_seen: NaiveDate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ignored_because: Option<String>,
    #[serde(default)]
    pub(crate) evidence: Record,
    /// Like the fingerprint, but never depends on the project.
    #[serde(skip_serializing)]
    pub(crate) identity: String,
    /// Only for showing findings together, so it is neither stored nor written as JSON.
    #[serde(skip)]
    pub(crate) cause: Option<Cause>,
    /// What its message and fix end with, in a team.
    #[serde(skip)]
    pub(crate) affected: Affected,
    /// Only in a run for a redacted report.
    #[serde(skip)]
    pub(crate) wording: Option<Wording>,
}

/// What a finding has in common with others of its rule.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    /// The rule's `common_cause`: words that can be followed by a colon and a list.
    pub(crate) words: String,
    /// The rule's `in_short`, which stands for the finding in that list in place of its subject.
    pub(crate) in_short: Option<String>,
}

/// A remark of an inspector.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Note {
    pub(crate) audit: Audit,
    pub(crate) project: String,
    pub(crate) text: String,
}

/// One audit run. Its JSON form is part of the public contract.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AuditResult {
    pub(crate) schema: u32,
    pub(crate) window: Window,
    /// `None` for all projects.
    pub(crate) project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<&'static str>,
    pub(crate) audits: Vec<Audit>,
    pub(crate) checks: Vec<Check>,
    /// The worst first.
    pub(crate) findings: Vec<Finding>,
    /// Findings that an `[[ignore]]` entry silences.
    pub(crate) ignored: Vec<Finding>,
    /// Findings of the period before that are gone.
    pub(crate) resolved: Vec<Finding>,
    pub(crate) notes: Vec<Note>,
    /// Inputs that could not be read, and audits that were named but had nothing to examine.
    pub(crate) problems: Vec<String>,
}

impl AuditResult {
    /// Adds a check and its findings. Custom rules of one name in several projects make one check.
    pub(crate) fn add(&mut self, (mut check, findings): (Check, Vec<Finding>)) {
        self.findings.extend(findings);
        let Some(known) = self.checks.iter_mut().find(|known| known.rule == check.rule) else {
            return self.checks.push(check);
        };
        let projects = known.projects.take().zip(check.projects.take()).map(|(one, other)| [one, other].concat());
        let rank = |status| [Status::Pass, Status::Flagged, Status::Error].iter().position(|known| *known == status);
        if rank(check.status) > rank(known.status) {
            *known = check;
        }
        known.projects = projects;
    }

    /// Masks the reasons, notes and problems, which may quote a file that could not be understood.
    pub(crate) fn mask_remarks(&mut self) {
        let reasons = self.checks.iter_mut().flat_map(|check| {
            let of_projects = check.passed_over.iter_mut().filter_map(|(_, input)| match input {
                Input::Absent(reason) | Input::Failed(reason) => Some(reason),
                Input::Ready => None,
            });
            check.reason.iter_mut().chain(of_projects)
        });
        let notes = self.notes.iter_mut().map(|note| &mut note.text);
        let whys = self.findings.iter_mut().filter_map(|finding| finding.ignored_because.as_mut());
        reasons.chain(notes).chain(whys).chain(&mut self.problems).for_each(secrets::mask_in_place);
    }

    pub(crate) fn checks_of(&self, audit: Audit) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| audit.owns(&check.rule))
    }

    pub(crate) fn findings_of(&self, audit: Audit) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| audit.owns(&finding.rule))
    }

    /// The rule that a finding is from.
    pub(crate) fn rule_of(&self, finding: &Finding) -> Option<&Rule> {
        self.checks.iter().find(|check| check.rule == finding.rule)?.header.as_deref()
    }

    pub(crate) fn private_in(&self, finding: &Finding) -> Private {
        self.rule_of(finding).map_or(Private::EVERYTHING, |rule| rule.private)
    }

    /// The check that a part of an audit's page shows.
    pub(crate) fn check_in(&self, section: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.section() == Some(section) && !Audit::CUSTOM.owns(&check.rule))
    }

    pub(crate) fn is_in(&self, finding: &Finding, section: &str) -> bool {
        self.rule_of(finding)
            .is_some_and(|rule| rule.section.as_deref() == Some(section) && rule.audit != Audit::CUSTOM)
    }

    /// The projects in which any check of an audit of files ran.
    pub(crate) fn examined_projects(&self, audit: Audit) -> BTreeSet<&str> {
        self.checks_of(audit).flat_map(|check| check.projects.iter().flatten()).map(String::as_str).collect()
    }

    /// Whether an audit examined a project without a rule that it cannot pass without.
    pub(crate) fn lacks_required_check(&self, audit: Audit, project: &str) -> bool {
        let mut required =
            self.checks_of(audit).filter(|check| check.header.as_ref().is_some_and(|rule| rule.is_required));
        required.any(|check| matches!(check.input_for(project), Input::Absent(_)))
    }

    /// Why an audit had nothing at all to examine, if so.
    pub(crate) fn why_not_applicable(&self, audit: Audit) -> Option<&str> {
        if self.checks_of(audit).any(|check| check.status != Status::NotApplicable) {
            return None;
        }
        let reasons: Vec<&str> = self.checks_of(audit).filter_map(|check| check.reason.as_deref()).collect();
        // A reason that the audit also remarks on, such as a shallow clone, is the one that the reader can act on.
        let is_noted = |reason: &str| self.notes.iter().any(|note| note.audit == audit && note.text.contains(reason));
        let count = |reason: &&str| reasons.iter().filter(|other| *other == reason).count();
        let best = reasons.iter().rev().max_by_key(|reason| (is_noted(reason), count(reason)));
        Some(best.copied().unwrap_or("there are no rules in .retrolog/rules"))
    }

    /// Whether something that was asked for could not be done.
    pub(crate) fn is_incomplete(&self) -> bool {
        !self.problems.is_empty() || self.checks.iter().any(|check| check.status == Status::Error)
    }
}
