//! One run of the audits, from choosing them to recording what they found.

use std::borrow::Cow;
use std::collections::HashSet;

use anyhow::{Result, bail};
use serde_json::Value as Json;

use super::dispatch::agents;
use super::{ALL, Definition, InspectFlags, inspection, tools};
use crate::ingest;
use crate::rules::{Audit, AuditResult, Catalog, Check, Checker, Finding, history};
use crate::settings::projects::Project;
use crate::store::Archive;

/// Which audits to run, and how.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// Empty for all that apply.
    pub(crate) audits: Vec<Audit>,
    pub(crate) flags: InspectFlags,
}

impl Request {
    fn covers(&self, audit: Audit, has_custom_rules: bool) -> bool {
        match self.audits[..] {
            [] => audit != Audit::CUSTOM || has_custom_rules,
            _ => {
                let mut named = ALL.iter().filter(|known| self.audits.contains(&known.audit));
                named.any(|known| known.audit == audit || known.includes == Some(audit))
            }
        }
    }

    /// The rules of the waste audit read the table `savings`, and a user's own may.
    pub(crate) fn may_read_savings(&self) -> bool {
        self.covers(super::waste::DEFINITION.audit, true) || self.covers(Audit::CUSTOM, true)
    }

    /// Refuses a flag whose audit would not run.
    pub(crate) fn check_flags(&self) -> Result<()> {
        for Definition { audit, given_flag, .. } in ALL.iter().filter(|known| !self.covers(known.audit, true)) {
            if let Some(flag) = given_flag(&self.flags) {
                bail!("{flag} belongs to the {audit} audit; run `retrolog audit {audit} {flag}`");
            }
        }
        Ok(())
    }

    /// Whether the run may need an answer from the user.
    pub(crate) fn has_questions(&self) -> bool {
        self.covers(tools::AUDIT, true) && self.flags.tools.may_ask()
    }

    /// Asks all that the run needs to know. The run itself asks nothing, since others wait for it.
    pub(crate) fn ask(&mut self, archive: &Archive) -> Result<()> {
        for project in audited_projects(archive)? {
            // The run reports a config that cannot be read.
            if let Ok(config) = archive.settings.config_for(&project) {
                tools::ask_consent(&archive.settings, &project, &config, &mut self.flags.tools)?;
            }
        }
        Ok(())
    }
}

/// An excluded project is audited only by a run that is started in it or names it.
fn audited_projects(archive: &Archive) -> Result<Vec<Project>> {
    let mut projects = archive.inspected_projects()?;
    let kept = ingest::without_excluded(projects.clone(), &archive.settings)?;
    projects.retain(|project| *project == archive.settings.project || kept.contains(project));
    Ok(projects)
}

/// Runs the audits, and records the run in the store.
///
/// A run that covers an excluded project is kept in memory, where the connection sees it until it is closed.
pub(crate) fn run(archive: &Archive, request: &Request) -> Result<AuditResult> {
    let Archive { store, settings, .. } = archive;
    let catalog = super::catalog(settings)?;
    let mut problems = archive.problems.clone();
    let (mut configs, mut rules_elsewhere) = (Vec::new(), Vec::new());
    let projects = audited_projects(archive)?;
    if ingest::without_excluded(projects.clone(), settings)?.len() < projects.len() {
        store.write_aside()?;
        // The store holds no agents of an excluded project, and some rules are about them.
        let unread = agents::refresh(store, &settings.places, std::slice::from_ref(&settings.project))?.problems;
        problems.extend(unread.into_iter().filter(|problem| !archive.problems.contains(problem)));
    }
    for project in projects {
        match settings.config_for(&project).and_then(|config| Ok((config, Catalog::own_ids(&project)?))) {
            Ok((config, ids)) => {
                if settings.all_projects && !ids.is_empty() {
                    rules_elsewhere.push((project.clone(), ids));
                }
                configs.push((project, config));
            }
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    let has_custom_rules = !rules_elsewhere.is_empty()
        || !catalog.broken.is_empty()
        || catalog.rules.iter().any(|rule| rule.audit == Audit::CUSTOM);
    let mut result = AuditResult {
        schema: 1,
        window: settings.window,
        project: settings.scope.project().map(String::from),
        source: settings.source.map(|source| source.name),
        audits: ALL.iter().map(|known| known.audit).filter(|audit| request.covers(*audit, has_custom_rules)).collect(),
        checks: Vec::new(),
        findings: Vec::new(),
        ignored: Vec::new(),
        resolved: Vec::new(),
        notes: Vec::new(),
        problems,
    };

    let mut checker = Checker::start(archive, &catalog, &configs)?;
    inspection::run(archive, request, &configs, &mut checker, &mut result)?;
    let mut checked = checker.check_all(|id| result.audits.iter().any(|audit| audit.owns(id)));
    for (project, ids) in rules_elsewhere.iter().filter(|_| result.audits.contains(&Audit::CUSTOM)) {
        match check_elsewhere(archive, project, ids) {
            Ok(more) => checked.extend(more),
            Err(error) => result.problems.push(format!("{error:#}")),
        }
    }
    checked.into_iter().for_each(|checked| result.add(checked));
    for &audit in request.audits.iter().filter(|audit| !checker.is_postponed(**audit)) {
        result.problems.extend(nothing_to_examine(&result, audit));
    }

    drop_repeats(&mut result.findings);
    result.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    history::identify(&mut result.findings, &result.checks, settings);
    checker.apply_ignores(&mut result.findings)?;
    result.notes.extend(checker.idle_ignores(&result));
    result.mask_remarks();
    // Against a run on all sources, the other sources' findings would seem to have come or gone.
    if settings.source.is_none() {
        history::compare(store, settings, &mut result)?;
        if !request.flags.only_looks {
            history::record(store, settings, &*without_excluded(&result, archive)?)?;
        }
    }
    result.ignored = result.findings.extract_if(.., |finding| finding.ignored_because.is_some()).collect();
    ALL.iter().try_for_each(|known| (known.finish)(archive, &request.flags, &mut result))?;
    Ok(result)
}

/// Rows from before a project was excluded stay until they are forgotten, but no new finding about them is kept.
fn without_excluded<'a>(result: &'a AuditResult, archive: &Archive) -> Result<Cow<'a, AuditResult>> {
    if archive.settings.config.exclude_projects.is_empty() || archive.store.writes_aside() {
        return Ok(Cow::Borrowed(result));
    }
    let names: HashSet<&String> = result.findings.iter().filter_map(|finding| finding.project.as_ref()).collect();
    let projects = names.into_iter().map(|name| Project { name: name.clone(), root: name.into() }).collect();
    let kept = ingest::without_excluded(projects, &archive.settings)?;
    let is_kept = |name: &String| kept.iter().any(|project| project.name == *name);
    let mut result = result.clone();
    result.findings.retain(|finding| finding.project.as_ref().is_none_or(is_kept));
    Ok(Cow::Owned(result))
}

/// The error for an audit that was asked for by name, if none of its checks applied.
fn nothing_to_examine(result: &AuditResult, audit: Audit) -> Option<String> {
    let mut reasons = vec![result.why_not_applicable(audit)?];
    // Each file has its own reason, and the one that exists has the most telling.
    for reason in result.checks_of(audit).filter_map(|check| check.reason.as_deref()) {
        if audit.inspects_files && !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    Some(format!("audit {audit} found nothing to examine: {}", reasons.join("; ")))
}

/// Under `--all-projects`, runs the rules in another project's folder on that project alone.
fn check_elsewhere(archive: &Archive, project: &Project, ids: &[String]) -> Result<Vec<(Check, Vec<Finding>)>> {
    let mut there = archive.twin()?;
    there.settings.choose_project(project.name.clone())?;
    let catalog = super::catalog(&there.settings)?;
    let configs = [(project.clone(), there.settings.config.clone())];
    let mut checker = Checker::start(&there, &catalog, &configs)?;
    Ok(checker.check_all(|id| ids.iter().any(|own| own == id)))
}

/// Two audits may see the same fault. A finding whose `same_as` column names another rule gives way
/// to that rule's finding about the same subject and file.
fn drop_repeats(findings: &mut Vec<Finding>) {
    let place = |finding: &Finding| (finding.project.clone(), finding.subject.clone(), finding.file.clone());
    let reported: HashSet<_> = findings.iter().map(|finding| (finding.rule.clone(), place(finding))).collect();
    findings.retain_mut(|finding| match finding.evidence.shift_remove("same_as") {
        Some(Json::String(rule)) => !reported.contains(&(rule, place(finding))),
        _ => true,
    });
}
