//! Gathers all that `show` says about one session.

use anyhow::{Result, bail};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::chart::{self, NamedChart};
use super::drill::DrillTable;
use super::shortfall::Shortfall;
use super::status::Status;
use super::tables::ReportTable;
use crate::base::queries;
use crate::base::rows::Record;
use crate::base::text::listed;
use crate::ingest::transcripts::live::SessionCost;
use crate::settings::Scope;
use crate::sources;
use crate::store::Archive;

/// The named chart that stands for the timeline where scripts are off.
const CHART: &str = "context-by-call";

/// A session counts as still going for this long after its last line, since a break often lasts overnight.
const STILL_GOING: TimeDelta = TimeDelta::days(1);

/// One session, explained.
#[derive(Debug)]
pub(crate) struct Session {
    /// Its row of `sessions`, and `working_s`.
    pub(crate) row: Record,
    pub(crate) totals: Totals,
    /// What the status line would say, for a session that is still going.
    pub(crate) status: Option<Status>,
    pub(crate) shortfall: Shortfall,
    pub(crate) context: Vec<Call>,
    pub(crate) tables: Vec<ReportTable>,
    /// These two are only for a page.
    pub(crate) charts: Vec<NamedChart>,
    pub(crate) drill: Vec<DrillTable>,
}

/// What a page says of that row.
#[derive(Debug, Deserialize)]
pub(crate) struct Totals {
    pub(crate) session_id: String,
    pub(crate) label: String,
    pub(crate) source: String,
    pub(crate) project: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) api_equivalent_usd: Option<f64>,
    pub(crate) is_lower_bound: bool,
    pub(crate) working_s: Option<f64>,
    pub(crate) turns: Option<u64>,
    pub(crate) model_calls: u64,
    pub(crate) tool_calls: u64,
    pub(crate) tool_errors: u64,
    pub(crate) dispatches: u64,
}

/// One of the lead's calls.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Call {
    call: u64,
    ts: DateTime<Utc>,
    turn: Option<u64>,
    pub(crate) context_tokens: u64,
    input_usd: Option<f64>,
    pub(crate) is_compacted: bool,
    /// The reason, if the cache was rebuilt.
    pub(crate) rebuild: Option<String>,
    rebuild_usd: Option<f64>,
}

#[derive(Deserialize)]
struct Match {
    session_id: String,
    started_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
}

impl Session {
    /// `wanted` is the start of an id, or `last`. The archive is left narrowed to that session.
    pub(crate) fn gather(archive: &mut Archive, wanted: &str, is_for_page: bool) -> Result<Self> {
        let Match { session_id, started_at, last_at, .. } = find(archive, wanted)?;
        let settings = &mut archive.settings;
        // The scope and the window only choose the session, which is then shown whole.
        settings.scope = Scope::All;
        (settings.window.since, settings.window.until) = (Some(started_at), Some(last_at + TimeDelta::seconds(1)));
        let store = &archive.store;
        store.narrow(&archive.settings, &[])?;
        store.expect_many_queries();
        store.set_variable("view.only_session", "varchar", session_id.into())?;

        let row: Record = store.row(queries::text("show/totals.sql"), &[])?;
        let totals = Totals::deserialize(&row)?;
        let cost = SessionCost { usd: totals.api_equivalent_usd, is_lower_bound: totals.is_lower_bound };
        let source = sources::ALL.iter().find(|source| source.name == totals.source);
        let source =
            source.filter(|_| (archive.settings.clock.now - last_at).abs() < STILL_GOING && totals.model_calls > 0);
        let status = source.map(|source| Status::of_stored(archive, cost, &source.controls)).transpose()?;
        let tables = queries::folder("show/tables").into_iter().map(|file| ReportTable::of(store, file));
        let mut charts = chart::named(archive, |spec| is_for_page && spec.name == CHART, |_, rows| Ok(rows))?;
        charts.iter_mut().for_each(|named| named.chart.subtitle.truncate(1));
        let drill = DrillTable::queries().into_iter().filter(|_| is_for_page).map(|file| DrillTable::of(store, file));
        Ok(Self {
            drill: drill.collect::<Result<_>>()?,
            totals,
            status,
            shortfall: Shortfall::of_window(store)?.of_responses(),
            row,
            context: store.rows(queries::text("show/context.sql"), &[])?,
            tables: tables.collect::<Result<_>>()?,
            charts,
        })
    }
}

fn find(Archive { store, settings, .. }: &Archive, wanted: &str) -> Result<Match> {
    store.narrow(settings, &[])?;
    let mut found: Vec<Match> = store.rows(queries::text("show/find.sql"), &[wanted.into()])?;
    match &found[..] {
        [] if wanted == "last" => {
            bail!("there is no session in {}; `retrolog sources` says where logs are looked for", settings.describe())
        }
        [] => bail!(
            "no session's id starts with {wanted} in {}; `retrolog cost --by session` lists them",
            settings.describe()
        ),
        [first, _, ..] if first.session_id != wanted => {
            let named = |Match { session_id, .. }: &Match| {
                let label: Vec<String> =
                    store.column(queries::text("show/label.sql"), &[session_id.as_str().into()])?;
                Ok(format!("{session_id} ({})", label.concat()))
            };
            let names = found.iter().take(5).map(named).collect::<Result<Vec<_>>>()?;
            bail!(
                "{wanted} could be {}{}; give more of the id",
                listed(&names, "or"),
                if found.len() > 5 { ", among others" } else { "" }
            )
        }
        _ => Ok(found.swap_remove(0)),
    }
}
