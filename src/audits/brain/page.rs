//! The values behind the brain audit's page, and the diff of a dry run.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::AUDIT;
use crate::audits::Page;
use crate::base::text;
use crate::rules::AuditResult;
use crate::store::Archive;

/// One project's part of the page.
pub(crate) struct Inventory {
    pub(crate) project: String,
    pub(crate) items: Vec<Item>,
    pub(crate) fixes: Vec<Fix>,
}

#[derive(Deserialize)]
pub(crate) struct Item {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) is_folder: bool,
    pub(crate) size: Option<u64>,
    pub(crate) modified_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
pub(crate) struct Fix {
    pub(crate) subject: String,
    pub(crate) file: String,
    pub(crate) action: String,
}

pub(super) fn gather(Archive { store, .. }: &Archive, result: &AuditResult) -> Result<Page> {
    let inventory = |project: &str| {
        Ok(Inventory {
            project: project.to_owned(),
            items: store.rows("from inspected.brain_files where project = ? order by position", &[project.into()])?,
            fixes: store.rows("from inspected.brain_fixes where project = ?", &[project.into()])?,
        })
    };
    result.examined_projects(AUDIT).into_iter().map(inventory).collect::<Result<_>>().map(Page::Brain)
}

/// What `--fix` would change, as unified diffs.
pub(crate) fn diff(result: &AuditResult, archive: &Archive) -> Result<String> {
    let mut diffs: Vec<String> = Vec::new();
    for project in result.examined_projects(AUDIT) {
        let sql = "select diff from inspected.brain_diffs where project = ? order by diff";
        diffs.extend(archive.store.column(sql, &[project.into()])?);
    }
    Ok(text::printable_lines(&diffs.concat()))
}
