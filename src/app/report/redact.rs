//! Makes a report that may leave the team. It keeps the figures, our own words, and the names of projects, agents,
//! models and tools. Files, tasks, branches, commands and errors become numbers, and all other text is left out.

use std::path::Path;

use anyhow::Result;
use polars::prelude::{DataFrame, DataType, IntoColumn, NamedFrom, Series};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::analysis::actions::Action;
use crate::analysis::plan::proof::Proved;
use crate::analysis::report::Report;
use crate::analysis::trends::shifts::NO_BRANCH;
use crate::analysis::{activity, chart};
use crate::base::privacy::Class;
use crate::base::redaction::{Marked, Numbering, Thing};
use crate::base::{queries, secrets};
use crate::rules::{Audit, AuditResult, Cause, Check, Finding, Status, Wording};
use crate::settings::projects::{ShortNames, last_part};
use crate::store::Archive;

const LEFT_OUT: &str = "(left out)";

/// Numbers the projects whose names have a branch in them, as a second checkout's often does, or someone's home.
/// Call this before gathering.
pub(crate) fn number_private_folders(archive: &mut Archive) -> Result<()> {
    #[derive(Deserialize)]
    struct Worked {
        project: String,
        branches: Vec<String>,
    }
    let mut worked: Vec<Worked> = archive.store.rows(queries::text("report/branches.sql"), &[])?;
    worked.retain(|Worked { project, branches }| {
        let is_branch =
            |folder| branches.iter().any(|branch| last_part(branch) == folder || branch.replace('/', "-") == folder);
        let names = &archive.settings.names;
        archive.settings.covers(Path::new(project))
            && (names.reaches_a_home(project) || names.of(project).split(['/', '\\']).any(is_branch))
    });
    for (Worked { project, .. }, number) in worked.iter().zip(1..) {
        archive.settings.names.rename(project, format!("project {number}"));
    }
    Ok(())
}

impl Report {
    /// The report must have been gathered to be redacted, from this archive. This also draws its charts.
    pub(crate) fn redact(&mut self, archive: &Archive) -> Result<()> {
        self.is_redacted = true;
        let mut redactor = Redactor { names: &archive.settings.names, numbering: Numbering::default() };
        // What the reader is to act on gets the lowest numbers.
        for action in &self.actions {
            match *action {
                Action::Mend { finding } => drop(redactor.finding(&self.audit.findings[finding], &self.audit)),
                Action::Change { lever, .. } => drop(redactor.words(&Marked::read(&self.plan.levers[lever].advice()))),
            }
        }
        self.plan.reword(|text| redactor.words(&Marked::read(text)));
        for Proved { lever, change, .. } in &mut self.proof.changes {
            [lever, change].into_iter().for_each(|text| *text = redactor.words(&Marked::read(text)));
        }
        for table in &mut self.tables {
            for (column, value) in table.rows.iter_mut().flatten() {
                redactor.cell(table.name, column, value);
            }
        }
        for branch in self.shift.iter_mut().flat_map(|shift| &mut shift.branches).filter(|one| one.name != NO_BRANCH) {
            branch.name = redactor.numbering.label(Thing::Branch, &branch.name);
        }
        for comparison in &mut self.comparisons {
            let others = comparison.also_changed.iter_mut().map(|other| &mut other.change);
            for change in comparison.change.iter_mut().chain(others) {
                *change = redactor.words(&Marked::read(change));
            }
        }
        redactor.audit(&mut self.audit);
        // A chart's label cannot be left out, since it tells marks apart.
        self.charts = chart::named(archive, |_| true, |name, frame| redactor.frame(name, frame, Some(Thing::Detail)))?;
        for table in &mut self.drill {
            table.rows = redactor.frame("drill", std::mem::take(&mut table.rows), None)?;
        }

        let where_we_looked = activity::no_logs(&archive.settings.places);
        for remark in self.remarks.iter_mut().filter(|remark| **remark == where_we_looked) {
            *remark = "No logs found.".into();
        }
        Ok(())
    }
}

struct Redactor<'a> {
    names: &'a ShortNames,
    numbering: Numbering,
}

impl Redactor<'_> {
    /// What a rule leaves unmarked may still hold a token, as it may in any report.
    fn words(&mut self, marked: &Marked) -> String {
        secrets::mask(&self.numbering.hide(marked)).into_owned()
    }

    /// What stands for a text of this class, if anything.
    fn shown(&mut self, class: Class, text: &str) -> Option<String> {
        let thing = match class {
            Class::Name => return Some(self.numbering.hide(&Marked::read(text))),
            Class::Project => return Some(self.names.of(text).to_owned()),
            Class::Text | Class::Prompt | Class::Machine => return None,
            Class::Path | Class::RelativePath => Thing::File,
            Class::Task => Thing::Task,
            Class::Branch => Thing::Branch,
            Class::Signature => Thing::Error,
        };
        Some(self.numbering.label(thing, text))
    }

    fn cell(&mut self, table: &str, column: &str, value: &mut Json) {
        let class = Class::of(table, column);
        match value {
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
            Json::String(_) if column.ends_with("_at") => {}
            Json::String(text) => *value = self.shown(class, text).into(),
            Json::Array(items) => items.iter_mut().for_each(|item| self.cell(table, column, item)),
            Json::Object(_) => *value = Json::Null,
        }
    }

    /// A frame's columns have classes as a table's do. Text that would be left out is numbered as `hidden_as`, if given.
    fn frame(&mut self, name: &str, frame: DataFrame, hidden_as: Option<Thing>) -> Result<DataFrame> {
        let mut columns = frame.columns().to_vec();
        for column in columns.iter_mut().filter(|column| *column.dtype() == DataType::String) {
            let class = Class::of(name, column.name());
            let mut label = |text| self.shown(class, text).or_else(|| Some(self.numbering.label(hidden_as?, text)));
            let labels: Vec<Option<String>> = column.str()?.iter().map(|text| text.and_then(&mut label)).collect();
            *column = Series::new(column.name().clone(), labels).into_column();
        }
        Ok(DataFrame::new_infer_height(columns)?)
    }

    fn audit(&mut self, audit: &mut AuditResult) {
        [audit.findings, audit.ignored, audit.resolved] = [&audit.findings, &audit.ignored, &audit.resolved]
            .map(|findings| findings.iter().map(|finding| self.finding(finding, audit)).collect());
        audit.checks.iter_mut().for_each(|check| check.reason = reason(check));
        audit.project = audit.project.as_deref().map(|project| self.names.of(project).to_owned());
        audit.problems.iter_mut().for_each(|problem| *problem = format!("An input could not be read {LEFT_OUT}"));
        audit.notes.clear();
    }

    /// A resolved finding comes from the store, which keeps no marks, so it has only its rule's title and its subject.
    fn finding(&mut self, finding: &Finding, result: &AuditResult) -> Finding {
        let Wording { subject, message, fix, common_cause, in_short } = finding.wording.clone().unwrap_or_default();
        // A custom rule may have marked its subject without saying so in its header.
        let may_have_been_marked = subject.is_none() && Audit::CUSTOM.owns(&finding.rule);
        let subject = subject.unwrap_or_else(|| Marked::read(&finding.subject));
        let subject = match result.private_in(finding).subject.or(may_have_been_marked.then_some(Thing::Detail)) {
            Some(thing) => self.words(&subject.all_private(thing)),
            None => self.words(&subject),
        };
        let mut shown = |part: Option<Marked>| part.map(|marked| self.words(&marked));
        let title = || result.rule_of(finding).map_or(LEFT_OUT, |rule| &rule.title).to_owned();
        let see_audit = || format!("See `retrolog audit {}`.", finding.rule.split('/').next().unwrap_or_default());
        let mut evidence = finding.evidence.clone();
        evidence.retain(|_, value| value.is_number() || value.is_boolean());
        Finding {
            rule: finding.rule.clone(),
            severity: finding.severity,
            subject,
            message: finding.affected.after_message(shown(message).unwrap_or_else(title)),
            fix: finding.affected.after_fix(shown(fix).unwrap_or_else(see_audit)),
            affected: finding.affected.clone(),
            cause: shown(common_cause).map(|words| Cause { words, in_short: shown(in_short) }),
            project: finding.project.as_deref().map(|project| self.names.of(project).to_owned()),
            file: None,
            line: None,
            at_stake_usd: finding.at_stake_usd,
            at_stake_s: finding.at_stake_s,
            saving_usd: finding.saving_usd,
            saving_s: finding.saving_s,
            fingerprint: finding.fingerprint.clone(),
            identity: finding.identity.clone(),
            state: finding.state,
            first_seen: finding.first_seen,
            ignored_because: finding.ignored_because.as_ref().map(|_| LEFT_OUT.into()),
            evidence,
            wording: None,
        }
    }
}

/// A rule about logs has its reason from `queries/needs`. An inspector's reason may say where it looked.
fn reason(check: &Check) -> Option<String> {
    let reason = check.reason.clone()?;
    Some(match &check.header {
        Some(rule) if check.status == Status::NotApplicable && rule.audit.inspects_files => "nothing to examine".into(),
        Some(_) if check.status == Status::NotApplicable => reason,
        _ => LEFT_OUT.into(),
    })
}
