//! Reads how much of a plan's windows has been used.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::SOURCE;
use super::wire::{entries, whole};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::RateLimit;
use crate::ingest::transcripts::{Place, Sink};

/// The key of the latest level of each window. Every call repeats both.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Levels([Option<u64>; 2]);

impl Levels {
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
            let level =
                RateLimit { ts: place.ts, name: name.clone(), window_s, used_pct, resets_at, ..RateLimit::default() };
            let level = level.keyed(SOURCE.name, slot);
            if latest.replace(level.key) != Some(level.key) {
                let (path, plan) = (sink.path.clone(), limits.get("plan_type").string());
                let (thread_key, source_id) = (place.thread_key, sink.source_id);
                sink.facts.rate_limits.push(RateLimit { thread_key, path, plan, source_id, ..level });
            }
        }
    }
}
