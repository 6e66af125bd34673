//! Collects the lines that were not understood.

use std::collections::HashMap;

use anyhow::Result;
use chrono::{DateTime, Utc};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::json::Reason;
use super::positions::Job;
use crate::base::queries;
use crate::store::{Store, table_row};

/// A file that is no log at all would otherwise fill the store with its line numbers.
const MAX_PER_READ: usize = 10_000;

table_row! {
    #[derive(Debug)]
    pub(super) struct Reject {
        key: u64,
        source_id: u64,
        line: i64,
        reason: String,
        near_ts: Option<DateTime<Utc>>,
        seen_at: DateTime<Utc>,
    }
}

/// The bad lines of one read of one file.
#[derive(Debug)]
pub(super) struct Rejects {
    rows: Vec<Reject>,
    source_id: u64,
    file_size: u64,
    now: DateTime<Utc>,
    occurrences: HashMap<u64, u64>,
    count: usize,
}

impl Rejects {
    pub(super) fn of(job: &Job, now: DateTime<Utc>) -> Self {
        let (source_id, file_size) = (job.source_id, job.file.size);
        Self { rows: Vec::new(), source_id, file_size, now, occurrences: HashMap::new(), count: 0 }
    }

    pub(super) fn add(&mut self, line: u64, bytes: &[u8], reason: Reason, near_ts: Option<DateTime<Utc>>) {
        self.count += 1;
        if self.count > MAX_PER_READ {
            return;
        }
        // The line number is part of the key, so a copy of the file adds nothing but a twin does.
        // Where there are no bytes to show, the file's size tells one damaged file from another.
        let size = self.file_size.to_le_bytes();
        let hash = xxh3_64_with_seed(if bytes.is_empty() { &size } else { bytes }, line);
        let occurrence = self.occurrences.entry(hash).and_modify(|count| *count += 1).or_default();
        let key = xxh3_64(&[hash, *occurrence].map(u64::to_le_bytes).concat());
        self.rows.push(Reject {
            key,
            source_id: self.source_id,
            line: line as i64,
            reason,
            near_ts,
            seen_at: self.now,
        });
    }

    pub(super) fn finish(mut self) -> Vec<Reject> {
        if let Some(last) = self.rows.last_mut().filter(|_| self.count > MAX_PER_READ) {
            last.reason += &format!("; {} more bad lines after it are not listed", self.count - MAX_PER_READ);
        }
        self.rows
    }
}

/// Stores the rejects that are not there yet, and returns how many those were.
pub(super) fn save(store: &Store, rejects: &[Reject]) -> Result<usize> {
    if rejects.is_empty() {
        return Ok(0);
    }
    store.script("create or replace temp table new_rejects as from raw.rejects limit 0")?;
    store.append("new_rejects", rejects)?;
    store.execute(queries::text("ingest/save_rejects.sql"), &[])
}
