//! A report's findings, grouped so that hundreds stay readable.

use serde::Serialize;

use crate::analysis::actions::Action;
use crate::analysis::report::Report;
use crate::base::queries;
use crate::render::address::Address;
use crate::render::audit::causes;
use crate::render::audit::{place, stake};
use crate::rules::{Audit, Finding, Rule, Severity, State};
use crate::settings::Settings;

/// A group shows this many findings, and folds the rest away.
const SHOWN: usize = 5;

/// More than this are only in `report.json`.
const FOLDED: usize = 500;

/// One finding, in words.
#[derive(Debug, Serialize)]
pub(super) struct Item {
    rule: String,
    pub(super) severity: Severity,
    /// The message, led by the subject unless it names it anyway.
    pub(super) sentence: String,
    pub(super) fix: String,
    /// "cost $12.40", "took 3h 5m" or both.
    stake: Option<String>,
    /// For a change that the plan proposes: "saves $20", how sure that is, and what it gives up.
    pub(super) saving: Option<String>,
    pub(super) basis: Option<String>,
    pub(super) gives_up: Option<String>,
    /// Only in a report on several projects.
    project: Option<String>,
    place: Option<String>,
    is_new: bool,
    /// "new" or "ongoing since 6 Dec"; `None` without an earlier run to tell by.
    state: Option<String>,
    /// The views of the page with the sessions or dispatches behind it, and with the call or dispatch that it points to.
    behind: Option<Address>,
    moment: Option<Address>,
}

impl Item {
    pub(super) fn of(finding: &Finding, settings: &Settings) -> Self {
        Self {
            rule: finding.rule.clone(),
            severity: finding.severity,
            sentence: crate::render::audit::sentence(finding),
            fix: finding.fix.clone(),
            stake: stake(finding),
            saving: None,
            basis: None,
            gives_up: None,
            project: finding
                .project
                .as_deref()
                .filter(|_| settings.scope.project().is_none())
                .map(|project| settings.names.of(project).into()),
            place: place(finding, settings),
            is_new: finding.state == Some(State::New),
            state: finding.state.map(|state| match state {
                State::New => "new".into(),
                State::Ongoing => format!("ongoing since {}", settings.clock.short_day(finding.first_seen)),
                State::Resolved => "resolved".into(),
            }),
            behind: None,
            moment: None,
        }
    }

    /// A finding of this window, with its links.
    fn linked(finding: &Finding, report: &Report, settings: &Settings) -> Self {
        let moment = report.moments.get(&finding.fingerprint).map(Address::of_moment);
        Self { behind: behind(finding, report, settings), moment, ..Self::of(finding, settings) }
    }

    pub(super) fn of_action(action: Action, report: &Report, settings: &Settings) -> Self {
        let (saving, answered) = match action {
            Action::Mend { finding } => return Self::linked(&report.audit.findings[finding], report, settings),
            Action::Change { lever, finding } => (&report.plan.levers[lever], finding),
        };
        Self {
            rule: answered.map_or("findings".into(), |finding| report.audit.findings[finding].rule.clone()),
            severity: Severity::Warn,
            sentence: saving.change.clone(),
            fix: saving.edit.clone(),
            stake: None,
            saving: Some(saving.amount()),
            basis: Some(saving.certainty()),
            gives_up: Some(saving.gives_up.clone()),
            project: None,
            place: None,
            is_new: false,
            state: None,
            behind: answered.and_then(|finding| behind(&report.audit.findings[finding], report, settings)),
            moment: None,
        }
    }

    fn of_group(group: &causes::Group, report: &Report, settings: &Settings) -> Self {
        match group.cause() {
            Some(_) => Self { sentence: group.sentence(), stake: None, ..Self::of(group.first(), settings) },
            None => Self::linked(group.first(), report, settings),
        }
    }
}

fn behind(finding: &Finding, report: &Report, settings: &Settings) -> Option<Address> {
    let terms = shown_rule(report.audit.rule_of(finding), report)?.opens.as_ref()?;
    let project = finding.project.as_deref().filter(|_| settings.scope.project().is_none());
    let column = |name: &str| match name {
        "subject" => Some(finding.subject.as_str().into()),
        _ => finding.evidence.get(name).cloned(),
    };
    project.map(|project| Address::of("project", project)).unwrap_or_default().with_terms(terms, column)
}

/// A custom rule's file is the team's own, and may name anything.
fn shown_rule<'a>(rule: Option<&'a Rule>, report: &Report) -> Option<&'a Rule> {
    rule.filter(|rule| !(report.is_redacted && rule.audit == Audit::CUSTOM))
}

/// The findings of one rule.
#[derive(Debug, Serialize)]
pub(super) struct Group {
    rule: String,
    title: String,
    /// That of its worst finding.
    severity: Severity,
    count: usize,
    /// The fix, if all of its findings share it.
    fix: Option<String>,
    shown: Vec<Item>,
    folded: Vec<Item>,
    left_out: usize,
    sql: Option<String>,
}

/// The groups, the worst first.
pub(super) fn groups(report: &Report, settings: &Settings) -> Vec<Group> {
    let (result, mut groups) = (&report.audit, Vec::new());
    for check in &result.checks {
        let findings: Vec<&Finding> = result.findings.iter().filter(|finding| finding.rule == check.rule).collect();
        let Some(worst) = findings.first() else { continue };
        let by_cause = causes::by_cause(findings.iter().copied());
        let mut items = by_cause.iter().map(|group| Item::of_group(group, report, settings));
        let rule = shown_rule(check.header.as_deref(), report);
        groups.push(Group {
            rule: check.rule.clone(),
            title: check.title.clone(),
            severity: worst.severity,
            count: findings.len(),
            fix: findings.iter().all(|finding| finding.fix == worst.fix).then(|| worst.fix.clone()),
            shown: items.by_ref().take(SHOWN).collect(),
            folded: items.take(FOLDED).collect(),
            left_out: by_cause.iter().skip(SHOWN + FOLDED).map(|group| group.findings.len()).sum(),
            sql: rule.map(|rule| queries::body(&rule.sql)),
        });
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.severity));
    groups
}
