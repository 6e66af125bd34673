//! Gathers everything that a retrospective says.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::thread;

use anyhow::Result;
use chrono::{DateTime, Utc};
use polars::prelude::DataFrame;
use serde::Serialize;

use super::actions::{self, Action, Totals};
use super::activity::Activity;
use super::chart::Spec;
use super::chart::{self, NamedChart};
use super::compare::{self, Comparison};
use super::drill::{self, DrillTable, Moment};
use super::first_records::FirstRecords;
use super::plan::proof::Proof;
use super::plan::{self, Plan};
use super::shortfall::Shortfall;
use super::tables::ReportTable;
use super::team::TeamStatus;
use super::trends::changes::{Change, Measure, Outlier};
use super::trends::headline::{Coverage, Figure, Headline};
use super::trends::shifts::Shift;
use crate::audits::{self, Request};
use crate::base::queries;
use crate::rules::AuditResult;
use crate::store::Archive;

/// A retrospective. Its JSON form is `report.json`.
#[derive(Debug, Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub(crate) audit: AuditResult,
    pub(crate) generated_at: DateTime<Utc>,
    pub(crate) is_redacted: bool,
    pub(crate) headline: Vec<Figure>,
    pub(crate) coverage: Coverage,
    pub(crate) shortfall: Shortfall,
    pub(crate) changes: Vec<Change>,
    pub(crate) outliers: Vec<Outlier>,
    /// What the ledger says of the change in money.
    pub(crate) shift: Option<Shift>,
    /// The changes to the setup after which a metric moved.
    pub(crate) comparisons: Vec<Comparison>,
    pub(crate) tables: Vec<ReportTable>,
    pub(crate) unpriced_models: Vec<String>,
    /// The part of the API equivalent that came while a plan's limit was used up.
    pub(crate) past_limit_usd: Option<f64>,
    /// What the report leaves out, and where to look if it is empty.
    pub(crate) remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) team: Option<TeamStatus>,
    /// What `retrolog tune` gives for the window.
    pub(crate) plan: Plan,
    /// What earlier changes gave.
    pub(crate) proof: Proof,
    #[serde(skip)]
    pub(crate) actions: Vec<Action>,
    #[serde(skip)]
    pub(crate) charts: Vec<NamedChart>,
    #[serde(skip)]
    pub(crate) drill: Vec<DrillTable>,
    /// By a finding's fingerprint.
    #[serde(skip)]
    pub(crate) moments: HashMap<String, Moment>,
}

/// The parts of a page that one connection has made.
struct Parts {
    tables: Vec<ReportTable>,
    charts: Vec<NamedChart>,
    drill: Vec<DrillTable>,
}

impl Report {
    /// Runs every audit that applies, and measures the window. The store is left with this window, and should then be closed.
    ///
    /// A report that `is_to_be_redacted` has its private words marked, and has no charts until it has been redacted.
    ///
    /// Planning queries is most of the work, and one connection plans on one core. The first runs the plan and the audits, and
    /// the second the ledgers and the trends. Whichever is free then takes the next table or chart that it can make.
    pub(crate) fn gather(archive: &Archive, request: &Request, is_to_be_redacted: bool) -> Result<Self> {
        if is_to_be_redacted {
            archive.store.start_marking()?;
        }
        drill::limit(&archive.store)?;
        let taken = Mutex::new(HashSet::new());
        let shown = |archive: &Archive, of_logs: bool| {
            let takes = |sql: &'static str| {
                queries::reads_only_logs(sql) == of_logs && taken.lock().is_ok_and(|mut taken| taken.insert(sql))
            };
            let files = queries::folder("report/tables").into_iter().filter(|file| takes(file.sql));
            let tables = files.map(|file| ReportTable::of(&archive.store, file)).collect::<Result<Vec<_>>>()?;
            let charts = chart::named(archive, |spec| !is_to_be_redacted && takes(spec.sql), |_, rows| Ok(rows))?;
            let files = DrillTable::queries().into_iter().filter(|file| takes(file.sql));
            let drill = files.map(|file| DrillTable::of(&archive.store, file)).collect::<Result<_>>()?;
            anyhow::Ok(Parts { tables, charts, drill })
        };
        let aside = archive.twin()?;
        archive.store.share_window(&aside.store)?;
        let (first, second) = thread::scope(|scope| {
            let second = scope.spawn(move || {
                aside.store.narrow(&aside.settings, &aside.inspected_projects()?)?;
                aside.store.expect_many_queries();
                aside.store.provide("from window_tool_calls")?;
                let totals: Totals = aside.store.row(queries::text("report/ledger_totals.sql"), &[])?;
                let ledger = aside.store.frame(queries::text("report/ledger_now.sql"), &[])?;
                let (trends, proof) = (Trends::measure(&aside)?, Proof::gather(&aside)?);
                anyhow::Ok((totals, ledger, trends, proof, Activity::measure(&aside)?, shown(&aside, true)?))
            });
            let first = || {
                archive.store.narrow(&archive.settings, &[])?;
                let (plan, audit) = (plan::provide(archive)?, audits::run(archive, request)?);
                // A table of what an audit inspected is empty if the audit had nothing to examine.
                let idle = audit.audits.iter().filter(|one| audit.why_not_applicable(**one).is_some());
                let idle: Vec<&str> = idle.map(|one| one.name).collect();
                let is_empty = |sql: &&str| queries::field(sql, "audit").is_some_and(|name| idle.contains(&name));
                if let Ok(mut taken) = taken.lock() {
                    taken.extend(queries::folder("report/tables").iter().map(|file| file.sql).filter(is_empty));
                }
                anyhow::Ok((plan, audit, [shown(archive, false)?, shown(archive, true)?]))
            };
            (first(), second.join())
        });
        let (plan, mut audit, shown_by_first) = first?;
        let (totals, ledger, trends, proof, activity, Parts { mut tables, mut charts, mut drill }) =
            second.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        audit.problems.extend(proof.problem.clone());
        for more in shown_by_first {
            tables.extend(more.tables);
            charts.extend(more.charts);
            drill.extend(more.drill);
        }
        drill.sort_by_key(|table| table.name);
        tables.sort_by_key(|table| table.place);
        let order: Vec<_> = Spec::named().into_iter().map(|spec| spec.name).collect();
        charts.sort_by_key(|chart| order.iter().position(|name| *name == chart.name));
        let Trends { mut headline, shortfall, changes, outliers, unpriced_models, ledger_before, comparisons } = trends;
        if activity.team.as_ref().is_some_and(|team| team.is_incomplete) {
            headline.mark_totals_incomplete();
        }
        Ok(Self {
            moments: drill::moments(&drill, &audit.findings)?,
            drill,
            actions: actions::choose(&audit, &plan, totals),
            plan,
            proof,
            audit,
            generated_at: archive.settings.clock.now,
            is_redacted: false,
            headline: headline.figures,
            coverage: headline.coverage,
            shortfall,
            changes,
            outliers,
            shift: ledger_before.map(|before| Shift::of(&ledger.vstack(&before)?)).transpose()?.flatten(),
            comparisons,
            tables: tables.into_iter().filter_map(ReportTable::trimmed).collect(),
            unpriced_models,
            past_limit_usd: super::past_limit::usd(&archive.store, None)?,
            remarks: activity.remarks(archive),
            team: activity.team,
            charts,
        })
    }
}

/// What the logs alone say about the window.
struct Trends {
    headline: Headline,
    shortfall: Shortfall,
    changes: Vec<Change>,
    outliers: Vec<Outlier>,
    unpriced_models: Vec<String>,
    /// `None` unless both periods have transcripts, and the earlier one was recorded whole.
    ledger_before: Option<DataFrame>,
    comparisons: Vec<Comparison>,
}

impl Trends {
    fn measure(archive: &Archive) -> Result<Self> {
        let store = &archive.store;
        let first_records = FirstRecords::of(store)?;
        let shortfall = Shortfall::of_window(store)?;
        let headline =
            Headline::of(&store.frame(queries::text("report/headline.sql"), &[])?, first_records, shortfall)?;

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
        let is_comparable = headline
            .figure("sessions")
            .is_some_and(|figure| figure.before > Some(0.0) && figure.records_begin.is_none());
        let ledger_before =
            is_comparable.then(|| store.frame(queries::text("report/ledger_before.sql"), &[])).transpose()?;
        let comparisons = if headline.figures.is_empty() { Vec::new() } else { compare::with_a_verdict(archive)? };
        Ok(Self {
            headline,
            shortfall,
            changes,
            outliers: Outlier::all(&agent_days)?,
            unpriced_models,
            ledger_before,
            comparisons,
        })
    }
}
