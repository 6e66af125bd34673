//! Replaces the store's file by a fresh one. DuckDB leaves deleted text in a file, even after VACUUM.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use duckdb::AccessMode;

use super::Store;
use super::lock::FolderLock;
use super::migrate::copy_keeping_lock;
use super::open::connect;
use crate::base::files;
use crate::settings::Location;

impl Store {
    /// Applies `change` to a copy, and puts what is left of that in the store's place.
    ///
    /// The store's own file is never changed, so a failure or a kill leaves it as it was.
    pub(crate) fn rewrite<T>(self, change: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let Location::File(path) = self.location.clone() else {
            bail!("--db :memory: keeps nothing, so there is nothing to remove");
        };
        // Only the holder of the store's lock uses this name, so what is there is from a killed run.
        let workshop = super::detour::workshop(&path);
        let draft = workshop.join("draft.duckdb");
        let drafted = self.draft(&path, &workshop, &draft, change);

        // No process may open the new file until the old connection, which owns the WAL's name, is gone.
        let guard = FolderLock::exclusive(&path);
        let placed = drafted.and_then(|changed| Ok(fs::rename(&draft, &path).map(|()| changed)?));
        let cleared = files::remove_folder(&workshop);
        guard.sync();
        drop(self);
        let changed =
            placed.with_context(|| format!("cannot rewrite the store {}, so it is as it was", path.display()))?;
        cleared.map(|()| changed)
    }

    fn draft<T>(
        &self,
        path: &Path,
        workshop: &Path,
        draft: &Path,
        change: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        self.script("checkpoint")?;
        files::remove_folder(workshop)?;
        DirBuilder::new().mode(0o700).create(workshop).context("cannot write to its folder")?;
        let copy_path = workshop.join("copied.duckdb");
        copy_keeping_lock(path, &copy_path).context("cannot copy it")?;
        let copy = connect(&copy_path, AccessMode::ReadWrite)?;
        let changed = copy.transaction(|| change(&copy))?;
        let quoted = files::path_text(draft).replace('\'', "''");
        copy.script(&format!("attach '{quoted}' as draft; copy from database copied to draft; detach draft"))?;
        drop(copy);

        // Copying drops the comments on the views' columns.
        let fresh = connect(draft, AccessMode::ReadWrite)?;
        fresh.migrate()?;
        fresh.script("checkpoint")?;
        drop(fresh);
        fs::set_permissions(draft, fs::Permissions::from_mode(0o600))?;
        File::open(draft)?.sync_all()?;
        Ok(changed)
    }

    /// What retrolog has left beside the store that may hold its rows: the copies from before migrations, the WAL
    /// of a deleted store, the spill files of killed runs, and the copies of team folders, which are made again.
    pub(crate) fn leftovers(&self) -> Result<Vec<PathBuf>> {
        let Location::File(path) = &self.location else { return Ok(Vec::new()) };
        let folder = path.parent().context("the store has no folder")?;
        let (own_name, stem) = (files::path_text(path), files::path_text(&path.with_extension("")));
        let is_leftover = |path: &PathBuf| {
            let text = files::path_text(path);
            text.strip_prefix(&own_name).is_some_and(is_of_earlier_run)
                || text.strip_prefix(&stem).is_some_and(is_of_team_copy)
        };
        let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
        let mut found: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_leftover).collect();
        found.sort();
        Ok(found)
    }
}

fn is_of_earlier_run(suffix: &str) -> bool {
    let between = |start, end| suffix.strip_prefix(start)?.strip_suffix(end)?.parse::<u32>().ok();
    matches!(suffix, ".wal.orphaned" | ".tmp")
        || [(".format-", ".bak"), (".format-", ".bak.part"), (".", ".tmp")]
            .into_iter()
            .any(|(start, end)| between(start, end).is_some())
}

/// Whether a suffix starts with `.team-ID.duckdb`.
fn is_of_team_copy(suffix: &str) -> bool {
    let id = suffix.strip_prefix(".team-").and_then(|rest| rest.split_once(".duckdb"));
    id.is_some_and(|(id, _)| id.len() == 16 && u64::from_str_radix(id, 16).is_ok())
}
