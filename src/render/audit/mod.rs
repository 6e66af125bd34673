//! An audit run, in each format.

mod brain;
pub(crate) mod causes;
mod install;
pub(crate) mod markdown;
mod memory;
pub(crate) mod sarif;
pub(crate) mod table;
mod tools;

use std::path::Path;

use crate::base::text::counted;
use crate::base::units::Unit;
use crate::rules::{Audit, AuditResult, Finding, Severity, Status};
use crate::settings::Settings;

/// Where to look: `file:line`, relative to the finding's project if it lies in it.
pub(crate) fn place(finding: &Finding, settings: &Settings) -> Option<String> {
    let file = Path::new(finding.file.as_deref()?);
    let is_ours = finding.project.as_ref() == Some(&settings.project.name);
    let root = if is_ours { Some(settings.project.root.as_path()) } else { finding.project.as_deref().map(Path::new) };
    let relative = root.and_then(|root| file.strip_prefix(root).ok()).filter(|rest| !rest.as_os_str().is_empty());
    let file = settings.places.abbreviate(&relative.unwrap_or(file).to_string_lossy());
    Some(finding.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}

/// A finding's message, led by its subject unless it names that anyway.
pub(crate) fn sentence(finding: &Finding) -> String {
    let Finding { subject, message, .. } = finding;
    // Rules shorten long ids, and `place` shows a subject that is a file.
    let is_named = message.contains(&subject[..subject.floor_char_boundary(8)])
        && (subject.len() > 30 || message.contains(subject));
    // A finding with a stake is a whole sentence, whose subject only tells it from the rule's others.
    let is_named =
        is_named || finding.at_stake_usd.or(finding.at_stake_s).is_some() && !finding.rule.starts_with("custom/");
    if is_named || finding.file.as_ref() == Some(subject) { message.clone() } else { format!("{subject}: {message}") }
}

/// "cost $12.40 and took 3h 5m", which says that it is no saving.
pub(crate) fn stake(finding: &Finding) -> Option<String> {
    let money = finding.at_stake_usd.map(|usd| format!("cost {}", Unit::Dollars.value(usd)));
    let time = finding.at_stake_s.map(|seconds| format!("took {}", Unit::Seconds.value(seconds)));
    money.into_iter().chain(time).reduce(|money, time| format!("{money} and {time}"))
}

/// "the fix would have saved $20.00", or `None` unless a replay gives a saving.
fn saving(finding: &Finding) -> Option<String> {
    let gains = [(finding.saving_usd, Unit::Dollars), (finding.saving_s, Unit::Seconds)];
    let gains = gains.into_iter().filter_map(|(gain, unit)| Some(unit.value(gain.filter(|gain| *gain > 0.0)?)));
    Some(format!("the fix would have saved {}", gains.reduce(|money, time| format!("{money} and {time}"))?))
}

/// "2 errors, 1 warning", or `None` for no findings.
pub(crate) fn tally<'a>(findings: impl Iterator<Item = &'a Finding>) -> Option<String> {
    let severities: Vec<Severity> = findings.map(|finding| finding.severity).collect();
    let parts: Vec<String> = [(Severity::Err, "error"), (Severity::Warn, "warning"), (Severity::Info, "note")]
        .into_iter()
        .map(|(severity, noun)| (severities.iter().filter(|other| **other == severity).count(), noun))
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// One audit's status, and a line about it.
pub(crate) fn status_line(result: &AuditResult, audit: Audit) -> (Status, String) {
    if let Some(reason) = result.why_not_applicable(audit) {
        return (Status::NotApplicable, reason.to_owned());
    }
    let count = |status| result.checks_of(audit).filter(|check| check.status == status).count();
    let findings = tally(result.findings_of(audit));
    let gap = result.checks_of(audit).find(|check| check.saw_too_little).and_then(|check| check.reason.as_deref());
    let status = match (count(Status::Error), count(Status::Flagged)) {
        (0, 0) if gap.is_some() => Status::NotApplicable,
        (0, 0) if result.examined_projects(audit).iter().any(|project| result.lacks_required_check(audit, project)) => {
            Status::NotApplicable
        }
        (0, 0) => Status::Pass,
        (0, _) => Status::Flagged,
        _ => Status::Error,
    };
    let mut line = format!("{} of {} passed", count(Status::Pass), counted(result.checks_of(audit).count(), "check"));
    for (status, words) in [(Status::NotApplicable, "n/a"), (Status::Error, "could not run")] {
        if count(status) > 0 {
            line += &format!(", {} {words}", count(status));
        }
    }
    line.extend(gap.map(|gap| format!("; {gap}")));
    (status, findings.map_or_else(|| line.clone(), |findings| format!("{findings}; {line}")))
}

/// The run in one line.
pub(crate) fn summary(result: &AuditResult) -> String {
    let mut line = tally(result.findings.iter()).unwrap_or_else(|| "No findings".into());
    for (findings, word) in [(&result.ignored, "ignored"), (&result.resolved, "resolved")] {
        if !findings.is_empty() {
            line += &format!("; {} {word}", findings.len());
        }
    }
    line
}
