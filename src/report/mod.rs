//! Gathers everything that a retrospective says.

mod folder;
mod redact;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Serialize;

pub(crate) use self::folder::write;
use crate::activity::Activity;
use crate::archive::Archive;
use crate::charts::{self, DrawnChart};
use crate::queries::{self, QueryFile};
use crate::rules::{self, AuditResult, Finding, Request, Severity, State};
use crate::store::Record;
use crate::trends::changes::{Change, Measure, Outlier};
use crate::trends::headline::{Coverage, Figure, Headline};

const MAX_ACTIONS: usize = 3;

/// What stops work or costs money, the most urgent first.
const URGENT_RULES: [&str; 3] = ["dispatch/repeated-failures", "tools/unreachable", "dispatch/budget-violation"];

/// The rows of one query in `queries/report/tables`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Table {
    pub(crate) name: &'static str,
    pub(crate) section: &'static str,
    pub(crate) title: &'static str,
    pub(crate) about: &'static str,
    pub(crate) sql: String,
    pub(crate) rows: Vec<Record>,
}

/// A retrospective. Its JSON form is `report.json`.
#[derive(Debug, Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub(crate) audit: AuditResult,
    pub(crate) generated_at: DateTime<Utc>,
    pub(crate) is_redacted: bool,
    pub(crate) headline: Vec<Figure>,
    pub(crate) coverage: Coverage,
    pub(crate) changes: Vec<Change>,
    pub(crate) outliers: Vec<Outlier>,
    pub(crate) tables: Vec<Table>,
    pub(crate) unpriced_models: Vec<String>,
    /// What the report leaves out, and where to look if it is empty.
    pub(crate) remarks: Vec<String>,
    #[serde(skip)]
    pub(crate) charts: Vec<DrawnChart>,
}

impl Report {
    /// Runs every audit that applies, and measures the window.
    pub(crate) fn gather(archive: &Archive, request: &Request) -> Result<Self> {
        let gather = || Self::gather_on_two_connections(archive, request);
        if archive.store.is_small()? { archive.store.on_one_thread(gather) } else { gather() }
    }

    fn gather_on_two_connections(archive: &Archive, request: &Request) -> Result<Self> {
        // Planning queries is most of the work, and one connection plans on one core.
        let aside = archive.twin()?;
        let (of_logs, of_audits) =
            queries::folder("report/tables").into_iter().partition(|file| queries::reads_only_logs(file.sql));
        let (audited, wait) = mpsc::channel::<()>();
        let (first, second) = thread::scope(|scope| {
            let second = scope.spawn(move || {
                aside.store.narrow(&aside.settings, &aside.inspected_projects()?)?;
                aside.store.copy_window()?;
                let trends = Trends::measure(&aside)?;
                let remarks = Activity::measure(&aside)?.remarks(&aside);
                let tables = tables(&aside, of_logs)?;
                anyhow::Ok((trends, remarks, tables, charts::named(&aside, || wait.recv().unwrap_or_default())?))
            });
            let audit = rules::run(archive, request);
            drop(audited);
            (audit.and_then(|audit| Ok((audit, tables(archive, of_audits)?))), second.join())
        });
        let (audit, mut tables) = first?;
        let (trends, remarks, more, charts) = second.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        tables.extend(more);
        let Trends { headline, changes, outliers, unpriced_models } = trends;
        Ok(Self {
            audit,
            generated_at: archive.settings.clock.now,
            is_redacted: false,
            headline: headline.figures,
            coverage: headline.coverage,
            changes,
            outliers,
            tables: tables.into_values().collect(),
            unpriced_models,
            remarks,
            charts,
        })
    }

    /// The findings to act on first, one per rule: the most severe, and news before old news.
    pub(crate) fn actions(&self) -> Vec<&Finding> {
        let mut ranked: Vec<&Finding> = self.audit.findings.iter().collect();
        ranked.sort_by_key(|finding| {
            let urgency = URGENT_RULES.iter().position(|rule| *rule == finding.rule);
            // A warning that stops work or costs money ranks with the errors.
            let is_raised = urgency.is_some() && finding.severity == Severity::Warn;
            let rank = if is_raised { Severity::Err } else { finding.severity };
            (Reverse(rank), finding.state != State::New, is_raised, urgency.unwrap_or(URGENT_RULES.len()))
        });
        let mut rules = HashSet::new();
        ranked.into_iter().filter(|finding| rules.insert(&finding.rule)).take(MAX_ACTIONS).collect()
    }
}

/// What the logs alone say about the window.
struct Trends {
    headline: Headline,
    changes: Vec<Change>,
    outliers: Vec<Outlier>,
    unpriced_models: Vec<String>,
}

impl Trends {
    fn measure(Archive { store, .. }: &Archive) -> Result<Self> {
        let first_records = store.row(queries::text("report/first_records.sql"), &[])?;
        let headline = Headline::of(&store.frame(queries::text("report/headline.sql"), &[])?, first_records)?;

        let agent_days = store.frame(queries::text("report/agent_days.sql"), &[])?;
        let mut changes = Vec::new();
        for measure in Measure::ALL {
            // A period that was only partly recorded would make everything look like growth.
            let figure = headline.figure(if measure == Measure::Failures { "success_pct" } else { measure.column() });
            if figure.is_some_and(|figure| figure.before.is_some() && figure.records_begin.is_none()) {
                changes.extend(Change::of(&agent_days, measure)?);
            }
        }
        let unpriced_models = store.column(queries::text("report/unpriced_models.sql"), &[])?;
        Ok(Self { headline, changes, outliers: Outlier::all(&agent_days)?, unpriced_models })
    }
}

/// The tables that have rows, by the name of their file and without the columns that have no value.
fn tables(archive: &Archive, files: Vec<QueryFile>) -> Result<BTreeMap<&'static str, Table>> {
    let mut tables = BTreeMap::new();
    for file in files {
        let mut rows =
            archive.store.records(file.sql, &[]).with_context(|| format!("cannot make the table {}", file.name))?;
        let Some(first) = rows.first() else { continue };
        let is_blank = |name: &&String| rows.iter().all(|row| row[*name].is_null());
        let blank: Vec<String> = first.keys().filter(is_blank).cloned().collect();
        rows.iter_mut().for_each(|row| row.retain(|name, _| !blank.contains(name)));
        let field = |key| queries::header(file.sql).find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim();
        let table = Table {
            name: file.name.split_once('_').map_or(file.name, |(_, name)| name),
            section: field("section:"),
            title: field("title:"),
            about: field("about:"),
            sql: queries::body(file.sql),
            rows,
        };
        tables.insert(file.name, table);
    }
    Ok(tables)
}
