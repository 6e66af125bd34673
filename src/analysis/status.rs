//! Says where a session that is still going stands: from its transcript for the status line, and from the store for `show`.

use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::plan::USUAL_REREAD_TOKENS;
use crate::base::queries;
use crate::ingest::controls::Controls;
use crate::ingest::prices::{Billing, Speed, Tariffs};
use crate::ingest::transcripts::live::{SessionCost, SessionState};
use crate::profile::ongoing::{Item, Ongoing, Standing, UsedTool};
use crate::profile::outlook::{CacheReading, Outlook, Renewal};
use crate::profile::price::Tariff;
use crate::profile::{ModelCall, Usage};
use crate::settings::Settings;
use crate::settings::projects::last_part;
use crate::store::{Archive, Store};

/// What the status line says. Whatever is not known is `None`.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Status {
    pub(crate) session_usd: Option<f64>,
    pub(crate) is_lower_bound: bool,
    pub(crate) context_tokens: Option<i64>,
    /// True from a compaction until the next call, which is the first to show the new size.
    pub(crate) is_compacted: bool,
    pub(crate) next_call_usd: Option<f64>,
    pub(crate) next_call_cold_usd: Option<f64>,
    pub(crate) cache_expires_at: Option<DateTime<Utc>>,
    pub(crate) is_cache_cold: Option<bool>,
    pub(crate) compact_pays_after_calls: Option<i64>,
    pub(crate) largest: Option<Largest>,
    pub(crate) limits: Vec<Limit>,
    #[serde(skip)]
    pub(crate) has_advice: bool,
}

/// The file or task whose results hold most of the context.
#[derive(Debug, Serialize)]
pub(crate) struct Largest {
    pub(crate) name: String,
    pub(crate) tokens: i64,
    pub(crate) share_pct: f64,
}

/// How much of a plan's window is used.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Limit {
    pub(crate) window_s: Option<i64>,
    pub(crate) used_pct: f64,
    pub(crate) resets_at: Option<DateTime<Utc>>,
}

/// A lead's conversation as it stands, however that was found out.
struct Lead<'a> {
    ongoing: &'a Ongoing,
    standing: Standing,
    tariff: Option<Tariff>,
    compacted_at: Option<DateTime<Utc>>,
}

impl Status {
    pub(crate) fn of_transcript(
        state: &SessionState,
        session_id: Option<&str>,
        cache: CacheReading,
        controls: &Controls,
        settings: &Settings,
    ) -> Result<Self> {
        let prices = Tariffs::load(settings)?;
        let lead = state.lead.standing().map(|standing| Lead {
            tariff: standing.call.and_then(|call| state.tally.tariff_of(call, &prices)),
            ongoing: &state.lead,
            compacted_at: state.compacted_at,
            standing,
        });
        Ok(Self::of(state.tally.cost(session_id, &prices), lead, cache, controls, settings.clock.now))
    }

    /// The store must have been narrowed to the session.
    pub(super) fn of_stored(archive: &Archive, cost: SessionCost, controls: &Controls) -> Result<Self> {
        let (store, now) = (&archive.store, archive.settings.clock.now);
        let ongoing = follow_stored_lead(store)?;
        let mut status = Self::of(cost, stored_lead(&ongoing, archive)?, CacheReading::default(), controls, now);
        status.limits = store.rows(queries::text("show/live/limits.sql"), &[])?;
        Ok(status)
    }

    fn of(cost: SessionCost, lead: Option<Lead>, cache: CacheReading, controls: &Controls, now: DateTime<Utc>) -> Self {
        let is_lower_bound = cost.is_lower_bound && cost.usd.is_some();
        let status = Self { session_usd: cost.usd, is_lower_bound, ..Self::default() };
        let Some(Lead { ongoing, standing, tariff, compacted_at }) = lead else { return status };
        if compacted_at.is_some_and(|at| at.timestamp_micros() > standing.at) {
            return Self { is_compacted: true, ..status };
        }
        let context_tokens = standing.usage.context();
        let largest = ongoing.largest(&standing).map(|(item, tokens)| Largest {
            name: match item {
                Item::File(path) => last_part(path).to_owned(),
                Item::Task(task) => task.to_string(),
            },
            tokens: tokens.round() as i64,
            share_pct: (1000.0 * tokens / context_tokens as f64).round() / 10.0,
        });
        let renewal = Renewal { summary_tokens: controls.summary_tokens, reread_tokens: USUAL_REREAD_TOKENS };
        let outlook = tariff.map(|tariff| Outlook::of(&standing, &tariff, cache, renewal, now.timestamp_micros()));
        let expires_at = outlook.map_or(cache.expires_at, |outlook| outlook.expires_at);
        Self {
            context_tokens: Some(context_tokens),
            next_call_usd: outlook.map(|outlook| outlook.next_call_usd()),
            next_call_cold_usd: outlook.map(|outlook| outlook.cold_usd),
            cache_expires_at: expires_at.and_then(DateTime::from_timestamp_micros),
            is_cache_cold: outlook.map(|outlook| outlook.is_cold),
            compact_pays_after_calls: outlook.and_then(|outlook| outlook.compact_pays_after_calls),
            has_advice: outlook.is_some_and(|outlook| outlook.has_advice()),
            largest,
            ..status
        }
    }
}

#[derive(Deserialize)]
struct LatestCall {
    model: Option<Arc<str>>,
    speed: Speed,
    price_factor: f64,
    ts: DateTime<Utc>,
    is_projects: bool,
    start_tokens: i64,
    compacted_at: Option<DateTime<Utc>>,
}

fn follow_stored_lead(store: &Store) -> Result<Ongoing> {
    let mut lead = Ongoing::default();
    store.script(queries::text("show/live/lead.sql"))?;
    store.each_row(queries::text("show/live/tools.sql"), |row| {
        let (key, script, asked_by) = (row.take("key")?, row.take("id_hash")?, row.take("response_key")?);
        let awaited = row.take("awaited_key")?;
        let item = Item::of(row.take("file_path")?, row.take("task")?, row.take("tool")?);
        lead.use_tool(UsedTool { key, script, asked_by, awaited, item, revision: 0 });
        lead.hear_result(key, row.take("result_bytes")?);
        Ok(())
    })?;
    store.each_row(queries::text("show/live/calls.sql"), |row| {
        lead.follow(ModelCall {
            key: row.take("key")?,
            at: row.take("ts")?,
            model: row.take("model")?,
            usage: Usage {
                input: row.take("input_tokens")?,
                output: 0,
                cache_read: row.take("cache_read_tokens")?,
                cache_write_5m: row.take("cache_write_5m_tokens")?,
                cache_write_1h: row.take("cache_write_1h_tokens")?,
            },
            output_bytes: row.take("output_bytes")?,
            prompt_bytes: row.take("prompt_bytes")?,
            follows_compaction: row.take("is_compacted")?,
            ..ModelCall::default()
        });
        Ok(())
    })?;
    Ok(lead)
}

fn stored_lead<'a>(ongoing: &'a Ongoing, Archive { store, settings, .. }: &Archive) -> Result<Option<Lead<'a>>> {
    let Some(mut standing) = ongoing.standing() else { return Ok(None) };
    let latest: LatestCall = store.row(queries::text("show/live/latest_call.sql"), &[])?;
    // A fork's first calls are stored with the session that it copied.
    standing.start_tokens = latest.start_tokens;
    let LatestCall { speed, price_factor, is_projects, compacted_at, .. } = latest;
    let (model, day) = (latest.model.unwrap_or_default(), latest.ts.date_naive());
    let tariff =
        Tariffs::load(settings)?.of(&Billing { model, speed, price_factor, day, is_total: false, is_projects });
    Ok(Some(Lead { ongoing, standing, tariff, compacted_at }))
}
