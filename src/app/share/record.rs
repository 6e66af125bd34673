//! What a store remembers about a part that it has shared into. It holds only hashes.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::projects::LocalProjects;
use super::rows::Month;
use crate::base::files;
use crate::ingest::team::layout::{Manifest, SharedFile};
use crate::store::Store;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Record {
    /// The projects that were named for the part, which every later share brings up to date.
    projects: BTreeSet<u64>,
    /// The checksums of the files whose rows all came from this store.
    own_files: BTreeSet<String>,
}

fn hash(project: &str) -> u64 {
    xxh3_64(project.as_bytes())
}

impl Record {
    pub(super) fn of(store: &Store, team: &Path, manifest: Option<&Manifest>, local: &LocalProjects) -> Result<Self> {
        let Some(manifest) = manifest else { return Ok(Self::default()) };
        let Some(id) = &manifest.id else { return Self::of_layout_1(store, team, manifest, local) };
        Ok(store.meta(&format!("part {id}"))?.map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
    }

    /// Layout 1 was remembered by the folder's path, and counted every repository below a named one as named too.
    fn of_layout_1(store: &Store, team: &Path, manifest: &Manifest, local: &LocalProjects) -> Result<Self> {
        let Some(list) = store.meta(&format!("shared {:x}", hash(&files::path_text(team))))? else {
            return Ok(Self::default());
        };
        let hashes: BTreeSet<u64> = serde_json::from_str(&list)?;
        let listed = local.select(|path| hashes.contains(&hash(&path.project)));
        let is_nested = |inner: &&str| listed.iter().any(|outer| outer != inner && Path::new(inner).starts_with(outer));
        Ok(Self {
            projects: listed.iter().copied().filter(|project| !is_nested(project)).map(hash).collect(),
            own_files: manifest.files.iter().map(|file| file.sha256.clone()).collect(),
        })
    }

    pub(super) fn names(&self, project: &str) -> bool {
        self.projects.contains(&hash(project))
    }

    pub(super) fn name(&mut self, projects: &BTreeSet<&str>) {
        self.projects.extend(projects.iter().copied().map(hash));
    }

    pub(super) fn unname(&mut self, projects: &BTreeSet<&str>) {
        projects.iter().for_each(|project| _ = self.projects.remove(&hash(project)));
    }

    pub(super) fn has_rows_of(&self, file: &SharedFile) -> bool {
        self.own_files.contains(&file.sha256)
    }

    pub(super) fn save(mut self, store: &Store, manifest: &Manifest, months: &[Month]) -> Result<()> {
        let is_own = |file: &&SharedFile| months.iter().any(|month| month.is_own && month.digest == file.digest);
        self.own_files = manifest.files.iter().filter(is_own).map(|file| file.sha256.clone()).collect();
        let (name, json) =
            (format!("part {}", manifest.id.as_deref().unwrap_or_default()), serde_json::to_string(&self)?);
        if store.meta(&name)?.as_ref() == Some(&json) {
            return Ok(());
        }
        store.transaction(|| store.set_meta(&name, &json))
    }
}
