//! Says for each source where its files were looked for, and what came of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::hook_record::HookRecord;
use crate::base::{files, queries};
use crate::store::Archive;
use crate::{ingest, sources};

#[derive(Debug, Serialize)]
pub(crate) struct SourceStatus {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) enabled: bool,
    pub(crate) places: Vec<SearchedPlace>,
    /// True when each project's own folder is searched too.
    pub(crate) searches_projects: bool,
    /// The environment variables that move its places.
    pub(crate) variables: &'static [&'static str],
    /// The files that are in its places now.
    pub(crate) files_found: usize,
    pub(crate) problems: Vec<String>,
    #[serde(flatten)]
    pub(crate) held: Held,
    pub(crate) lacks: &'static [&'static str],
    /// For a client that can run the hook. All clients share its work, and so its record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hook: Option<HookRecord>,
}

#[derive(Debug, Serialize)]
pub(crate) struct SearchedPlace {
    pub(crate) path: String,
    /// `None` for a pattern whose folder exists.
    pub(crate) exists: Option<bool>,
    pub(crate) is_from_config: bool,
}

/// What the store holds of a source, also from files that are gone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Held {
    #[serde(skip_serializing)]
    source: String,
    pub(crate) files_read: u64,
    pub(crate) rejected: u64,
    pub(crate) passed_over: u64,
    pub(crate) without_usage: u64,
    pub(crate) sessions: u64,
    pub(crate) sessions_without_project: u64,
    pub(crate) model_calls: u64,
    pub(crate) tool_calls: u64,
    pub(crate) dispatches: u64,
    pub(crate) receipts: u64,
    /// The model calls and runs with a token count that is unknown or a placeholder.
    pub(crate) lower_bounds: u64,
    pub(crate) client_version: Option<String>,
    pub(crate) latest_at: Option<DateTime<Utc>>,
    pub(crate) latest_project: Option<String>,
}

impl SearchedPlace {
    fn at(path: &Path, is_from_config: bool) -> Self {
        let fixed: PathBuf = path.iter().take_while(|part| !part.to_string_lossy().contains('*')).collect();
        let exists = if fixed == *path { Some(path.exists()) } else { (!fixed.exists()).then_some(false) };
        Self { path: files::path_text(path), exists, is_from_config }
    }
}

pub(crate) fn statuses(archive: &Archive) -> Result<Vec<SourceStatus>> {
    let (store, settings) = (&archive.store, &archive.settings);
    let held: Vec<Held> = store.rows(queries::text("audit/source_overview.sql"), &[])?;
    let mut held: HashMap<String, Held> = held.into_iter().map(|held| (held.source.clone(), held)).collect();
    let hook = HookRecord::read(&settings.places).unwrap_or_default();
    let status = |source: &&'static ingest::Source| {
        let (usual, added) =
            ((source.usual_places)(&settings.places), settings.config.added_folders(source.name, &settings.places));
        let usual = usual.iter().map(|path| SearchedPlace::at(path, false));
        let (files_found, problems) = ingest::count_files(store, settings, source)?;
        Ok(SourceStatus {
            name: source.name,
            title: source.title,
            enabled: settings.config.reads(source.name),
            places: usual.chain(added.iter().map(|path| SearchedPlace::at(path, true))).collect(),
            searches_projects: source.find_in_project.is_some(),
            variables: source.variables,
            files_found,
            problems,
            held: held.remove(source.name).unwrap_or_default(),
            lacks: source.lacks,
            hook: source.controls.wiring.map(|_| hook.clone()),
        })
    };
    sources::ALL.iter().map(status).collect()
}
