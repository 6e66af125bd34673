//! The values behind the install audit's page.

use anyhow::Result;
use serde::Deserialize;

use super::AUDIT;
use crate::audits::Page;
use crate::audits::receipts::ProjectReceipts;
use crate::base::queries;
use crate::rules::AuditResult;
use crate::store::Archive;

/// One project's part of the page.
pub(crate) struct Installation {
    pub(crate) overview: Overview,
    pub(crate) agents: Vec<Agent>,
    pub(crate) receipts: ProjectReceipts,
}

#[derive(Deserialize)]
pub(crate) struct Overview {
    pub(crate) manifest_origin: Option<String>,
    pub(crate) manifest_release: Option<String>,
    pub(crate) claude_version: Option<String>,
    pub(crate) min_claude_version: String,
    pub(crate) skills_compared: usize,
}

#[derive(Deserialize)]
pub(crate) struct Agent {
    pub(crate) agent: String,
    pub(crate) in_roster: bool,
    pub(crate) is_present: bool,
    pub(crate) is_examined: bool,
    pub(crate) is_specialist: bool,
    pub(crate) model: Option<String>,
}

pub(super) fn gather(Archive { store, .. }: &Archive, result: &AuditResult) -> Result<Page> {
    let installation = |project: &str| {
        Ok(Installation {
            overview: store.row(queries::text("audit/install_overview.sql"), &[project.into()])?,
            agents: store.rows(queries::text("audit/install_agents.sql"), &[project.into()])?,
            receipts: ProjectReceipts::of(store, project)?,
        })
    };
    result.examined_projects(AUDIT).into_iter().map(installation).collect::<Result<_>>().map(Page::Install)
}
