//! Learns from a project's git history which pull request each logged branch was merged by.
//!
//! Git is started only for a checkout whose refs or logged branches have changed. Rows are only ever added, so they
//! outlast the checkout.

mod history;
mod matching;
mod messages;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rayon::prelude::*;
use serde::Deserialize;
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use self::history::History;
use super::transcripts::facts::key;
use crate::base::git::Git;
use crate::base::{files, queries};
use crate::settings::projects::GitFolder;
use crate::settings::{Location, Settings};
use crate::store::{Store, table_row};

/// The entry in `raw.meta` with a digest of all refs as they were last seen. New rows and moved paths remove it.
const REFS_SEEN: &str = "refs seen";
/// The entry with a digest for each history that has been read, of its refs and its logged branches.
const HISTORIES_READ: &str = "histories read";

/// The history is read from so long before the first logged work, to find the first commits of its branches.
const LEAD_S: i64 = 30 * 24 * 3600;

table_row! {
    /// A row of `raw.merged_branches`.
    struct MergedBranch {
        key: u64,
        ts: DateTime<Utc>,
        path: String,
        branch: String,
        number: i64,
        first_commit_at: DateTime<Utc>,
    }
}

/// A project that the logs name, once for each checkout that it was seen in.
#[derive(Deserialize)]
pub(super) struct LoggedProject {
    pub(super) project: String,
    root: Option<String>,
    /// It is read along with the projects, so that an ingest with nothing new needs no further query.
    refs_seen: Option<String>,
}

impl LoggedProject {
    pub(super) fn all(store: &Store) -> Result<Vec<Self>> {
        store.rows(query("projects"), &[REFS_SEEN.into()])
    }

    fn folders(&self) -> impl Iterator<Item = (&str, &str)> {
        self.root.iter().chain([&self.project]).map(|folder| (folder.as_str(), self.project.as_str()))
    }
}

#[derive(Deserialize)]
struct LoggedBranch {
    project: String,
    branch: String,
    /// One of the folders that it was logged in.
    path: String,
    first_work_s: i64,
}

struct Checkout {
    project: String,
    git_folder: GitFolder,
    /// It changes whenever a ref does.
    stamp: u64,
}

/// Notes that there may be new branches. It belongs in the transaction that brings them.
pub(super) fn expect_news(store: &Store) -> Result<()> {
    store.execute("delete from raw.meta where name = ?", &[REFS_SEEN.into()]).map(drop)
}

pub(super) fn update(store: &Store, settings: &Settings, projects: &[LoggedProject]) -> Result<()> {
    let folders: BTreeSet<_> = projects.iter().flat_map(LoggedProject::folders).collect();
    let checkouts: Vec<Checkout> = folders.into_iter().filter_map(Checkout::at).collect();
    let refs = checkouts.iter().fold(0, |all, checkout| all ^ checkout.stamp).to_string();
    // A commit must not make a store unusable that can only be read.
    let is_read_only = || matches!(store.location(), Location::File(path) if !files::is_writable(path));
    if checkouts.is_empty() || projects[0].refs_seen.as_ref() == Some(&refs) || is_read_only() {
        return Ok(());
    }
    store.require_writing()?;

    let logged: Vec<LoggedBranch> = store.rows(query("logged_branches"), &[])?;
    let read_before = store.meta(HISTORIES_READ)?.unwrap_or_default();
    let learn = |checkout: &Checkout| {
        let branches: Vec<_> = logged.iter().filter(|branch| branch.project == checkout.project).collect();
        let digest = checkout.digest(&branches);
        let is_known = read_before.split(' ').any(|known| known == digest);
        // A history that git cannot read is tried again after the next change. The audits of files say what is wrong.
        let rows = if is_known { Vec::new() } else { checkout.merged(&branches, &settings.places.home).ok()? };
        Some((digest, rows))
    };
    let (digests, rows): (Vec<_>, Vec<_>) = checkouts.par_iter().filter_map(learn).unzip();
    store.transaction(|| {
        if rows.iter().any(|rows| !rows.is_empty()) {
            store.script("create or replace temp table found_merges as from raw.merged_branches limit 0")?;
            store.append("found_merges", &rows.into_iter().flatten().collect::<Vec<_>>())?;
            store.script(query("save"))?;
        }
        store.set_meta(HISTORIES_READ, &digests.join(" "))?;
        store.set_meta(REFS_SEEN, &refs)
    })
}

impl Checkout {
    fn at((folder, project): (&str, &str)) -> Option<Self> {
        let git_folder = Some(Path::new(folder)).filter(|folder| folder.is_absolute()).and_then(GitFolder::of)?;
        // Git changes a ref by renaming a file, which changes the time of its folder.
        let places = ["config", "shallow", "packed-refs", "reftable", "refs"].map(|name| git_folder.path().join(name));
        let entries = places.iter().flat_map(|place| WalkDir::new(place).follow_root_links(false).sort_by_file_name());
        let entries = entries.flatten().filter(|entry| entry.depth() == 0 || entry.file_type().is_dir());
        let times: Vec<_> = entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).collect();
        let stamp = xxh3_64(format!("{folder} {project} {times:?}").as_bytes());
        Some(Self { project: project.to_owned(), git_folder, stamp })
    }

    fn digest(&self, branches: &[&LoggedBranch]) -> String {
        let branches: Vec<_> = branches.iter().map(|logged| (&logged.branch, logged.first_work_s)).collect();
        xxh3_64(format!("{} {branches:?}", self.stamp).as_bytes()).to_string()
    }

    /// The merges of these branches since work on each began.
    fn merged(&self, branches: &[&LoggedBranch], home: &Path) -> Result<Vec<MergedBranch>> {
        let Some(first_work_s) = branches.iter().map(|logged| logged.first_work_s).min() else { return Ok(Vec::new()) };
        let history = History::read(&Git::new(self.git_folder.path(), Some(home)), first_work_s - LEAD_S)?;
        let remotes = self.git_folder.remotes();
        let owners: BTreeSet<&str> = remotes.iter().filter_map(|(_, name)| name.split('/').nth(1)).collect();
        let logged: BTreeMap<&str, _> = branches.iter().map(|logged| (logged.branch.as_str(), logged)).collect();
        let row = |link: matching::Link| {
            let logged = logged.get(link.branch).filter(|logged| logged.first_work_s <= link.merged_s)?;
            Some(MergedBranch {
                key: key(&["merged branch", &self.project, link.branch, &link.number.to_string()]),
                ts: DateTime::from_timestamp(link.merged_s, 0)?,
                path: logged.path.clone(),
                branch: logged.branch.clone(),
                number: link.number.into(),
                first_commit_at: DateTime::from_timestamp(link.first_commit_s, 0)?,
            })
        };
        Ok(matching::links(&history, &owners).into_iter().filter_map(row).collect())
    }
}

fn query(name: &str) -> &'static str {
    queries::text(&format!("ingest/pull_requests/{name}.sql"))
}
