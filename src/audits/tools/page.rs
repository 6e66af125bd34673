//! The values behind the tool health report.

use anyhow::Result;
use serde::Deserialize;

use super::Status;
use crate::audits::Page;
use crate::base::queries;
use crate::rules::AuditResult;
use crate::store::Archive;

/// A row of `queries/audit/tool_health.sql`.
#[derive(Deserialize)]
pub(crate) struct HealthRow {
    pub(crate) project: String,
    pub(crate) tool: String,
    pub(crate) key: String,
    pub(crate) client: String,
    pub(crate) status: Status,
    pub(crate) auth: String,
    pub(crate) latency_ms: Option<f64>,
    pub(crate) startup_ms: Option<f64>,
    pub(crate) checked_at: Option<String>,
    pub(crate) detail: String,
    pub(crate) tried: Vec<String>,
    pub(crate) remedy: Option<String>,
    pub(crate) is_allowed: bool,
    pub(crate) is_mcp: Option<bool>,
    pub(crate) scopes: Vec<String>,
    pub(crate) granted_to: Vec<String>,
    pub(crate) clients: Vec<String>,
}

pub(super) fn gather(archive: &Archive, _: &AuditResult) -> Result<Page> {
    archive.store.rows(queries::text("audit/tool_health.sql"), &[]).map(Page::Tools)
}
