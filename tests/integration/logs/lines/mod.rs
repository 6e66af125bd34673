//! Builders of log lines. Times are seconds since Tuesday 2026-12-15, 10:00 UTC.

pub mod claude;
pub mod codex;
pub mod yakos;

use chrono::{DateTime, SecondsFormat};
use serde_json::Value;

pub const ORIGIN: i64 = 1_797_328_800;

pub fn at(second: i64) -> String {
    DateTime::from_timestamp(ORIGIN + second, 0).unwrap().to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub fn jsonl<'a>(lines: impl IntoIterator<Item = &'a Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

/// Changes a line.
pub trait Edit {
    /// Adds or replaces keys; objects are merged.
    fn with(self, keys: Value) -> Self;
    fn without(self, key: &str) -> Self;
}

impl Edit for Value {
    fn with(mut self, keys: Value) -> Self {
        let (Value::Object(_), Value::Object(new)) = (&self, &keys) else { return keys };
        for (key, value) in new {
            self[key] = self[key].take().with(value.clone());
        }
        self
    }

    fn without(mut self, key: &str) -> Self {
        self.as_object_mut().unwrap().shift_remove(key);
        self
    }
}
