//! A report in the words and order in which the templates show it.

use serde::Serialize;

use super::charts::DrawnChart;
use super::findings::{self, Group, Item};
use super::headline::{self, Tile};
use super::sections::{self, Section};
use crate::analysis::drill;
use crate::analysis::plan::Plan;
use crate::analysis::report::Report;
use crate::base::queries;
use crate::base::text::{counted, shell_word};
use crate::render::audit::{status_line, summary};
use crate::rules::{Audit, State, Status};
use crate::settings::Settings;

/// One audit's line in the report.
#[derive(Debug, Serialize)]
pub(super) struct AuditLine {
    name: Audit,
    status: Status,
    line: String,
    /// The checks that did not run, and the inspector's remarks.
    details: Vec<String>,
}

/// What the templates see. Users write their own, so these names stay.
#[derive(Debug, Serialize)]
pub(super) struct Page<'a> {
    pub(super) title: String,
    pub(super) window: String,
    compared_with: String,
    generated: String,
    is_redacted: bool,
    pub(super) tiles: Vec<Tile>,
    /// What the whole plan would have saved.
    pub(super) plan: Option<String>,
    pub(super) actions: Vec<Item>,
    /// Whose setup differs from the others'.
    differences: &'a [String],
    /// What each earlier change gave.
    pub(super) proof: Vec<String>,
    changes: Vec<String>,
    pub(super) findings_summary: String,
    groups: Vec<Group>,
    resolved: Vec<Item>,
    audits: Vec<AuditLine>,
    audits_note: Option<String>,
    charts: &'a [DrawnChart],
    sections: Vec<Section<'a>>,
    pub(super) remarks: Vec<String>,
    caveats: Vec<String>,
    /// The caveats that the summary in the terminal repeats.
    pub(super) shortfall: Vec<String>,
    problems: &'a [String],
    /// Whose work a team's totals lack.
    pub(super) team_gap: Option<String>,
    /// Says that the page lacks the single calls of some sessions.
    drill_limit: Option<String>,
    /// The lines of `digest.md`.
    digest: Vec<String>,
    headline_sql: String,
    changes_sql: String,
    /// The command that gives pasted SQL this report's scope and window.
    sql_command: String,
}

impl<'a> Page<'a> {
    pub(super) fn of(report: &'a Report, charts: &'a [DrawnChart], settings: &Settings) -> Self {
        let (window, clock) = (settings.window, settings.clock);
        let scope = settings.scope.project().map_or("All projects", |project| settings.names.of(project));
        let scope = &if settings.team.is_some() { format!("{scope}, whole team") } else { scope.to_owned() };
        let scope = &settings.with_source(scope);
        let is_running =
            window.since.zip(window.until).is_some_and(|(since, until)| (since..until).contains(&clock.now));
        let period = match window.whole_days() {
            Some(1) => "day".into(),
            Some(7) => "week".into(),
            Some(days) => format!("{days} days"),
            None => "period".into(),
        };
        let count = |state| report.audit.findings.iter().filter(|finding| finding.state == Some(state)).count();
        let (new, ongoing) = (count(State::New), count(State::Ongoing));
        let states = (new + ongoing > 0).then(|| format!(" ({new} new, {ongoing} ongoing)"));
        let mut findings_summary = summary(&report.audit);
        findings_summary
            .insert_str(findings_summary.find(';').unwrap_or(findings_summary.len()), &states.unwrap_or_default());
        let audits_files = report
            .audit
            .audits
            .iter()
            .any(|audit| audit.inspects_files && report.audit.why_not_applicable(*audit).is_none());

        let page = Self {
            title: window.iso_week().map_or_else(|| scope.to_owned(), |week| format!("{scope}, {week}")),
            window: window.to_string(),
            compared_with: format!("{}the {period} before", if is_running { "the same part of " } else { "" }),
            generated: clock.now.with_timezone(&clock.tz).format("%-d %b %Y %H:%M").to_string(),
            is_redacted: report.is_redacted,
            tiles: headline::tiles(report, clock),
            plan: plan_line(&report.plan),
            actions: report.actions.iter().map(|action| Item::of_action(*action, report, settings)).collect(),
            differences: &report.plan.remarks,
            proof: report
                .proof
                .changes
                .iter()
                .map(|proved| crate::render::proof::paragraph_of(proved, clock))
                .collect(),
            changes: super::changes::sentences(report, clock),
            findings_summary,
            groups: findings::groups(report, settings),
            resolved: report.audit.resolved.iter().map(|finding| Item::of(finding, settings)).collect(),
            audits: report.audit.audits.iter().map(|audit| audit_line(report, *audit)).collect(),
            audits_note: audits_files.then(|| {
                format!(
                    "Audits of files describe them as they were on {}, whatever the window.",
                    clock.today().format("%-d %b %Y")
                )
            }),
            charts,
            sections: sections::of(report, charts, clock),
            remarks: report.remarks.clone(),
            caveats: headline::caveats(report),
            shortfall: headline::shortfall(report),
            problems: &report.audit.problems,
            team_gap: report.team.as_ref().and_then(|team| team.gap(clock)),
            headline_sql: queries::body(queries::text("report/headline.sql")),
            changes_sql: queries::body(queries::text("report/agent_days.sql")),
            sql_command: sql_command(settings, report.is_redacted),
            drill_limit: drill_limit(report),
            digest: Vec::new(),
        };
        Self { digest: super::digest::lines(&page, report, clock), ..page }
    }
}

fn drill_limit(report: &Report) -> Option<String> {
    let (whole, listed) = drill::session_counts(&report.drill)?;
    (whole < listed).then(|| {
        format!(
            "To stay small, this page has every call of only the {} that cost most. The others count in every figure, and `retrolog show SESSION --out FILE` has their calls.",
            counted(whole, "session")
        )
    })
}

fn plan_line(plan: &Plan) -> Option<String> {
    let subject = match plan.levers.len() {
        1 => "The change that `retrolog tune` proposes".into(),
        changes => format!("The {changes} changes that `retrolog tune` proposes"),
    };
    (!plan.levers.is_empty()).then(|| plan.in_one_line(&subject))
}

fn audit_line(report: &Report, audit: Audit) -> AuditLine {
    let (status, line) = status_line(&report.audit, audit);
    let unexamined = report.audit.checks_of(audit).filter(|check| status != Status::NotApplicable && !check.ran());
    let reasons = unexamined
        .map(|check| format!("{} ({}): {}", check.rule, check.status, check.reason.as_deref().unwrap_or_default()));
    let notes = report.audit.notes.iter().filter(|note| note.audit == audit).map(|note| note.text.clone());
    AuditLine { name: audit, status, line, details: reasons.chain(notes).collect() }
}

fn sql_command(settings: &Settings, is_redacted: bool) -> String {
    let window = settings.window;
    let scope = match settings.scope.project() {
        Some(project) if is_redacted => format!("--project {}", shell_word(settings.names.of(project))),
        Some(project) => format!("--project {}", shell_word(&settings.places.abbreviate(project))),
        None => "--all-projects".into(),
    };
    let bounds = match (window.whole_days(), window.first_day().zip(window.last_day()), window.since.zip(window.until))
    {
        (Some(_), Some((first, last)), _) => format!("--since {first} --until {last}"),
        (_, _, Some((since, until))) => format!("--since {} --until {}", since.to_rfc3339(), until.to_rfc3339()),
        _ => String::new(),
    };
    let team = match &settings.team {
        Some(_) if is_redacted => " --team DIR".into(),
        Some(team) => format!(" --team {}", shell_word(&settings.places.abbreviate(&team.folder.to_string_lossy()))),
        None => String::new(),
    };
    let source = settings.source.map_or(String::new(), |source| format!(" --source {}", source.name));
    format!("retrolog sql{team} {scope}{source} {bounds} --tz {}", window.tz)
}
