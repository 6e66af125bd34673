//! Loads the demo's invented history of probes, since the demo itself probes nothing.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::entry::key;
use super::health::{self, Auth, Cause, Health, Outcome, Status};
use crate::store::Store;

#[derive(Deserialize)]
struct Row {
    ts: DateTime<Utc>,
    tool: String,
    status: Status,
    auth: Auth,
    latency_ms: Option<f64>,
    cause: Option<Cause>,
    detail: String,
}

/// Replaces a project's stored probes with the rows of a CSV text.
pub(crate) fn load_sample_probes(store: &Store, project: &str, text: &str) -> Result<()> {
    let mut rows = Vec::new();
    for row in csv::Reader::from_reader(text.as_bytes()).deserialize() {
        let Row { ts, tool, status, auth, latency_ms, cause, detail } =
            row.context("cannot read the sample's probes")?;
        let outcome = Outcome { status, auth, latency_ms, cause, detail, ..Outcome::default() };
        let key = key(&tool);
        rows.push(Health {
            ts: Some(ts),
            tool,
            key,
            client: None,
            transport: None,
            target: None,
            file: None,
            line: None,
            outcome,
        });
    }
    store.transaction(|| {
        store.execute("delete from raw.probes where project = ?", &[project.into()])?;
        health::record(store, project, &rows)
    })
}
