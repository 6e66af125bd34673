//! Keeps the readings of a plan's limits, which Claude Code gives to its status line and writes to no transcript.
//!
//! They go to a log of retrolog's own, which holds no text but a session's id. The folder comes from that session's thread.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use xxhash_rust::xxh3::xxh3_64;

use super::SOURCE;
use crate::base::files;
use crate::ingest::discover::file_name;
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{RateLimit, Thread};
use crate::ingest::transcripts::{Parser, Sink};
use crate::settings::Places;

const FILE: &str = "claude-limits.jsonl";

/// The client's name for each limit, and the length of its window.
const LIMITS: [(&str, Option<i64>); 3] =
    [("five_hour", Some(18_000)), ("seven_day", Some(604_800)), ("spend_limit", None)];

/// How much of one limit is used.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Reading {
    limit: String,
    pub(crate) window_s: Option<i64>,
    pub(crate) used_pct: f64,
    pub(crate) resets_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Readings(pub(crate) Vec<Reading>);

#[derive(Deserialize, Serialize)]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "sessionId")]
    session_id: String,
    timestamp: DateTime<Utc>,
    readings: Vec<Reading>,
}

pub(crate) fn file(places: &Places) -> PathBuf {
    places.live_folder().join(FILE)
}

pub(super) fn is_their_file(path: &Path) -> bool {
    file_name(path).starts_with(FILE)
}

impl Readings {
    pub(super) fn of(limits: &Json) -> Self {
        let reading = |(limit, window_s): (&str, _)| {
            let used_pct = limits[limit]["used_percentage"].as_f64().filter(|pct| (0.0..=1000.0).contains(pct))?;
            let resets_at = limits[limit]["resets_at"].as_f64().and_then(|at| DateTime::from_timestamp(at as i64, 0));
            Some(Reading { limit: limit.into(), window_s, used_pct, resets_at })
        };
        Self(LIMITS.into_iter().filter_map(reading).collect())
    }

    /// Equal for equal readings.
    pub(crate) fn hash(&self) -> u64 {
        xxh3_64(format!("{self:?}").as_bytes())
    }

    /// Adds a line to their log. It is one write at the file's end, so the lines of several sessions never mix.
    pub(crate) fn keep(&self, session_id: &str, now: DateTime<Utc>, places: &Places) -> io::Result<()> {
        let line =
            Line { kind: "limits".into(), session_id: session_id.into(), timestamp: now, readings: self.0.clone() };
        files::create_private_folder(&places.live_folder())?;
        let mut log = File::options().create(true).append(true).open(file(places))?;
        log.write_all((serde_json::to_string(&line)? + "\n").as_bytes())
    }
}

/// Parses their log.
pub(super) struct ReadingsParser;

impl Parser for ReadingsParser {
    fn line(&mut self, bytes: &[u8], _number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = serde_json::from_slice(bytes).map_err(|_| "it is no reading of a plan's limits")?;
        // A reading is no activity, so the thread gets no time from it.
        let thread = Thread { source_id: sink.source_id, ..Thread::lead(SOURCE.name, &line.session_id) };
        for Reading { limit, window_s, used_pct, resets_at } in line.readings {
            let (thread_key, ts, source_id) = (thread.key, line.timestamp, sink.source_id);
            let name = window_s.is_none().then(|| limit.clone());
            let level =
                RateLimit { thread_key, ts, name, window_s, used_pct, resets_at, source_id, ..Default::default() };
            sink.facts.rate_limits.push(level.keyed(SOURCE.name, &limit));
        }
        if sink.facts.threads.iter().rev().all(|known| known.key != thread.key) {
            sink.facts.threads.push(thread);
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        None
    }
}
