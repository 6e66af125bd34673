//! Reads how much of a plan's windows has been used.

use chrono::{DateTime, TimeDelta};
use serde::{Deserialize, Serialize};

use super::SOURCE;
use super::wire::{entries, whole};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{RateLimit, key};
use crate::ingest::transcripts::{Place, Sink};

/// The end of a window is logged a second earlier or later from call to call, so windows are told apart by this step.
const RESET_STEP_S: i64 = 600;

const DAY_S: i64 = 86_400;

/// The key of the latest level of each window. Every call repeats both.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Levels([Option<u64>; 2]);

impl Levels {
    /// The use is the whole account's, so a level has one key in all sessions.
    pub(super) fn read(&mut self, limits: Raw, place: Place, sink: &mut Sink) {
        let limits = entries(limits);
        let name = limits.get("limit_id").string();
        for (slot, latest) in ["primary", "secondary"].into_iter().zip(&mut self.0) {
            let window = entries(limits.get(slot));
            let Some(used_pct) = window.get("used_percent").parse::<f64>() else { continue };
            let window_s =
                window.get("window_minutes").count("window_minutes").ok().flatten().map(|minutes| minutes * 60);
            let from_now =
                || place.ts.checked_add_signed(TimeDelta::try_seconds(whole(window.get("resets_in_seconds"))?)?);
            let resets_at = window.get("resets_at").time("resets_at").ok().or_else(from_now);
            let period = resets_at.as_ref().map(DateTime::timestamp).map_or_else(
                || place.ts.timestamp() / DAY_S,
                |resets_at| (resets_at + RESET_STEP_S / 2) / RESET_STEP_S,
            );
            let level = key(&[SOURCE.name, &format!("{name:?} {slot} {window_s:?} {period} {used_pct}")]);
            if latest.replace(level) != Some(level) {
                sink.facts.rate_limits.push(RateLimit {
                    key: level,
                    thread_key: place.thread_key,
                    ts: place.ts,
                    path: sink.path.clone(),
                    name: name.clone(),
                    plan: limits.get("plan_type").string(),
                    window_s,
                    used_pct,
                    resets_at,
                    source_id: sink.source_id,
                });
            }
        }
    }
}
