//! Decides whether a rule has something to examine, runs it, and turns its rows into findings.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use serde_json::Value as Json;

use super::{
    Affected, Audit, AuditResult, Catalog, Cause, Check, Finding, Input, Inspection, Note, Rule, Severity, Status,
    Wording,
};
use crate::base::rows::Record;
use crate::base::{queries, text};
use crate::settings::Settings;
use crate::settings::config::{Config, Ignore};
use crate::settings::projects::Project;
use crate::store::{Archive, Store, mask_row, statements};

const MAX_FINDINGS_PER_RULE: usize = 100_000;

/// Runs SQL from a rule's file, which may come from a clone.
pub(super) fn run_confined(store: &Store, settings: &Settings, rule: &Rule, sql: &str) -> Result<Vec<Record>> {
    let is_narrowed = rule.is_projects && settings.scope.project().is_some();
    let sql = if is_narrowed { super::own_rows::narrowed(store, sql)? } else { sql.to_owned() };
    // What a project's rule may read is a part of what any custom rule may.
    if rule.audit == Audit::CUSTOM && !is_narrowed {
        store.refuse_files(&sql)?;
    }
    store.untrusted_records(&sql, settings.config.rule_time_limit(), MAX_FINDINGS_PER_RULE)
}

pub(crate) struct Checker<'a> {
    archive: &'a Archive,
    catalog: &'a Catalog,
    configs: &'a [(Project, Config)],
    inspections: Vec<(Audit, String, Inspection)>,
    /// The answers of the queries in `queries/needs`, each asked once.
    needs: HashMap<String, Answer>,
}

/// What a query in `queries/needs` says.
#[derive(Clone)]
struct Answer {
    input: Input,
    /// Why only a small part of the input can be examined. The rule then runs, but cannot pass.
    gap: Option<String>,
}

impl Answer {
    /// A row's first column is the reason, and `is_partial` says that there is still something to examine.
    fn of(row: Option<Record>) -> Self {
        let reason = row.as_ref().and_then(|row| row.values().next()?.as_str()).map(String::from);
        match row.as_ref().and_then(|row| row.get("is_partial")) {
            Some(Json::Bool(true)) => Self { input: Input::Ready, gap: reason },
            _ => Self { input: reason.map_or(Input::Ready, Input::Absent), gap: None },
        }
    }

    fn failed(reason: String) -> Self {
        Self { input: Input::Failed(reason), gap: None }
    }
}

impl<'a> Checker<'a> {
    pub(crate) fn start(archive: &'a Archive, catalog: &'a Catalog, configs: &'a [(Project, Config)]) -> Result<Self> {
        let projects: Vec<Project> = configs.iter().map(|(project, _)| project.clone()).collect();
        archive.store.narrow(&archive.settings, &projects)?;
        archive.store.expect_many_queries();
        archive.store.set_settings(&catalog.settings)?;
        Ok(Self { archive, catalog, configs, inspections: Vec::new(), needs: HashMap::new() })
    }

    /// Runs the rules whose id is wanted. One whose file is broken is a check that failed.
    pub(crate) fn check_all(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<(Check, Vec<Finding>)> {
        let Catalog { rules, broken, .. } = self.catalog;
        let failed = broken.iter().filter(|broken| is_wanted(&broken.id)).map(|broken| Check {
            rule: broken.id.clone(),
            status: Status::Error,
            reason: Some(broken.reason.clone()),
            title: broken.id.clone(),
            header: None,
            projects: None,
            passed_over: Vec::new(),
            saw_too_little: false,
        });
        let checked = rules.iter().filter(|rule| is_wanted(&rule.id)).map(|rule| self.check(rule));
        checked.chain(failed.map(|check| (check, Vec::new()))).collect()
    }

    /// Takes note of what an audit's inspector found to examine in a project.
    pub(crate) fn add_inspection(&mut self, audit: Audit, project: &Project, inspection: Inspection) {
        self.inspections.push((audit, project.name.clone(), inspection));
    }

    /// Whether an inspector put its work off, as a scheduled audit may.
    pub(crate) fn is_postponed(&self, audit: Audit) -> bool {
        self.inspections.iter().any(|(of, _, seen)| *of == audit && seen.is_postponed)
    }

    fn check(&mut self, rule: &Arc<Rule>) -> (Check, Vec<Finding>) {
        let mut passed_over = Vec::new();
        let (input, projects) = self.availability(rule, &mut passed_over);
        let has_ready_project = projects.as_ref().is_some_and(|projects| !projects.is_empty());
        let found = if input == Input::Ready || has_ready_project { self.findings(rule) } else { Ok(Vec::new()) };
        let (input, mut findings) = match found {
            Ok(findings) => (input, findings),
            Err(error) => (Input::Failed(format!("{error:#}")), Vec::new()),
        };
        if let (true, Some(ready)) = (rule.audit.inspects_files, &projects) {
            findings.retain(|finding| finding.project.as_ref().is_none_or(|project| ready.contains(project)));
        }
        let gap = rule.needs.iter().find_map(|need| self.needs.get(need)?.gap.clone());
        let saw_too_little = input == Input::Ready && findings.is_empty() && gap.is_some();
        let (status, reason) = match input {
            Input::Ready if saw_too_little => (Status::NotApplicable, gap),
            Input::Ready if findings.is_empty() => (Status::Pass, None),
            Input::Ready => (Status::Flagged, None),
            Input::Absent(reason) => (Status::NotApplicable, Some(reason)),
            Input::Failed(reason) => (Status::Error, Some(reason)),
        };
        let (title, header) = (rule.title.clone(), Some(Arc::clone(rule)));
        (
            Check { rule: rule.id.clone(), status, reason, title, header, projects, passed_over, saw_too_little },
            findings,
        )
    }

    /// Whether the rule can run, and for which projects; `None` stands for all of them.
    fn availability(&mut self, rule: &Rule, passed_over: &mut Vec<(String, Input)>) -> (Input, Option<Vec<String>>) {
        if !rule.audit.inspects_files {
            let missing = rule.needs.iter().map(|need| self.ask(need)).find(|input| *input != Input::Ready);
            return match missing {
                Some(input) => (input, Some(Vec::new())),
                None => (Input::Ready, self.archive.settings.scope.project().map(|project| vec![project.to_owned()])),
            };
        }
        let reported: Vec<(String, Vec<Option<Input>>)> = (self.inspections.iter())
            .filter(|(audit, ..)| *audit == rule.audit)
            .map(|(_, project, seen)| {
                (project.clone(), rule.needs.iter().map(|need| seen.input(need).cloned()).collect())
            })
            .collect();
        let mut ready = Vec::new();
        for (project, inputs) in reported {
            let mut inputs =
                inputs.into_iter().zip(&rule.needs).map(|(input, need)| input.unwrap_or_else(|| self.ask(need)));
            match inputs.find(|input| *input != Input::Ready) {
                None => ready.push(project),
                Some(input) => passed_over.push((project, input)),
            }
        }
        let reasons = || passed_over.iter().map(|(_, input)| input.clone());
        let (absent, failed) = (reasons().next(), reasons().find(|input| matches!(input, Input::Failed(_))));
        let nothing = || absent.unwrap_or(Input::Absent("no known project is on disk".into()));
        (failed.unwrap_or_else(|| if ready.is_empty() { nothing() } else { Input::Ready }), Some(ready))
    }

    /// A need's queries are asked in turn. Each returns a reason when there is nothing to examine, and else no row.
    fn ask(&mut self, need: &str) -> Input {
        let reason = |query| self.archive.store.records(query, &[]).map(|mut rows| rows.pop()).transpose();
        let first_reason = |sql| statements::split(sql).into_iter().find_map(reason).transpose();
        let answer = || match queries::find(&format!("needs/{need}.sql")).map(first_reason) {
            Some(Ok(row)) => Answer::of(row),
            Some(Err(error)) => Answer::failed(format!("{error:#}")),
            None => {
                let known: Vec<_> = queries::folder("needs").iter().map(|file| file.name).collect();
                Answer::failed(format!("it needs {need}, which is not one of: {}", known.join(", ")))
            }
        };
        self.needs.entry(need.to_owned()).or_insert_with(answer).input.clone()
    }

    fn findings(&self, rule: &Rule) -> Result<Vec<Finding>> {
        let Archive { store, settings, .. } = self.archive;
        self.catalog.check_variables(&rule.sql)?;
        if let Some(condition) = &rule.only_if {
            let query = format!("select true where ({condition}\n)");
            self.catalog.check_variables(&query)?;
            if run_confined(store, settings, rule, &query).context("its only_if failed")?.is_empty() {
                return Ok(Vec::new());
            }
        }
        let records = run_confined(store, settings, rule, &rule.sql)?;
        records.into_iter().map(|record| self.finding(rule, record)).collect()
    }

    /// The columns with a fixed meaning are taken out of the row; the rest is evidence.
    fn finding(&self, rule: &Rule, mut row: Record) -> Result<Finding> {
        let settings = &self.archive.settings;
        let wording = self.archive.store.is_marking().then(|| Wording::take(rule, &mut row));
        // A rule may quote anything that it can read, and findings are stored, printed and shared.
        mask_row(&mut row);
        let affected = match settings.team {
            Some(_) => Affected::in_row(&row, settings),
            None => Affected::default(),
        };
        if settings.team.is_none() && rule.audit != Audit::CUSTOM {
            row.retain(|column, _| !Affected::COLUMNS.contains(&column.as_str()));
        }
        let names_project = row.contains_key("project");
        if let Some(missing) = ["subject", "message"].into_iter().find(|column| !row.contains_key(*column)) {
            return Err(anyhow!("it must return a column named {missing}"));
        }
        let mut take = |column: &str| match row.shift_remove(column)? {
            Json::Null => None,
            Json::String(text) => Some(text),
            other => Some(other.to_string()),
        };
        let severity = take("severity").map(|name| {
            Severity::parse(&name).with_context(|| format!("it returned the severity {name}; use info, warn or err"))
        });
        let in_short = take("in_short");
        let cause = take("common_cause").map(|words| Cause { words, in_short });
        let scope = settings.scope.project().map(String::from);
        let project = match take("project") {
            Some(project) if rule.is_projects && !settings.covers(Path::new(&project)) => scope,
            named => named.or(scope.filter(|_| !names_project)),
        };
        Ok(Finding {
            rule: rule.id.clone(),
            severity: severity.transpose()?.unwrap_or(rule.severity),
            project,
            subject: take("subject").unwrap_or_else(|| "(unknown)".into()),
            message: affected.after_message(take("message").unwrap_or_else(|| rule.title.clone())),
            fix: affected.after_fix(take("fix").unwrap_or_else(|| rule.fix.clone())),
            file: take("file"),
            line: take("line").and_then(|line| line.parse().ok()),
            at_stake_usd: take("at_stake_usd").and_then(|usd| usd.parse().ok()),
            at_stake_s: take("at_stake_s").and_then(|seconds| seconds.parse().ok()),
            saving_usd: take("saving_usd").and_then(|usd| usd.parse().ok()),
            saving_s: take("saving_s").and_then(|seconds| seconds.parse().ok()),
            identity: take("identity").unwrap_or_default(),
            cause,
            affected,
            wording,
            fingerprint: String::new(),
            state: None,
            first_seen: settings.window.last_day().unwrap_or(settings.clock.today()).min(settings.clock.today()),
            ignored_because: None,
            evidence: row,
        })
    }

    /// An ignore whose rule is misspelt would silence nothing, and nobody would know why.
    pub(crate) fn idle_ignores(&self, result: &AuditResult) -> Vec<Note> {
        let settings = &self.archive.settings;
        let ids = || {
            self.catalog.rules.iter().map(|rule| rule.id.as_str()).chain(result.checks.iter().map(|check| &*check.rule))
        };
        let idle = settings.config.ignore.iter().filter(|ignore| !ids().any(|id| ignore.covers(id)));
        let note = |ignore: &Ignore| {
            let (rule, origin) = (ignore.rule(), settings.config_origin());
            let text =
                format!("{origin}: [[ignore]] names {rule}, which is no rule{}", text::did_you_mean(rule, ids()));
            Some(Note { audit: *result.audits.first()?, project: settings.project.name.clone(), text })
        };
        idle.filter_map(note).collect()
    }

    pub(crate) fn apply_ignores(&self, findings: &mut [Finding]) -> Result<()> {
        let settings = &self.archive.settings;
        let users = settings.users_config()?;
        for finding in findings {
            let own_config = self.configs.iter().find(|(project, _)| finding.project.as_ref() == Some(&project.name));
            // A project's file has no say about another project's findings.
            let is_ours =
                finding.project.as_ref().is_none_or(|project| Path::new(project).starts_with(&settings.project.name));
            let ignores =
                &own_config.map_or(if is_ours { &settings.config } else { &users }, |(_, config)| config).ignore;
            let subjects = [finding.subject.clone(), settings.places.abbreviate(&finding.subject)];
            let silencer = ignores.iter().find(|ignore| {
                subjects.iter().any(|subject| ignore.silences(&finding.rule, subject, settings.clock.today()))
            });
            finding.ignored_because = silencer.map(|ignore| ignore.why.clone());
        }
        Ok(())
    }
}
