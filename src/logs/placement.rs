//! Keeps the table that says which project each logged path belongs to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::files;
use crate::projects::{self, Resolver};
use crate::settings::Settings;
use crate::store::{Store, table_row};

table_row! {
    #[derive(Clone, Debug, PartialEq, Deserialize)]
    struct Placed {
        path: String,
        root: Option<String>,
        project: String,
    }
}

/// Resolves paths, and knows which projects the config excludes.
pub(super) struct Placement {
    resolver: Resolver,
    excluded: GlobSet,
}

impl Placement {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let mut excluded = GlobSetBuilder::new();
        for pattern in &settings.config.exclude_projects {
            let named = settings.places.yakos_projects().remove(pattern);
            let path = files::normalize(&named.unwrap_or_else(|| settings.places.expand(pattern)));
            // Joining leaves an absolute pattern as it is, and lets any other match at every depth.
            let path = files::path_text(&Path::new("**").join(path));
            excluded.add(Glob::new(&path).with_context(|| format!("{}: exclude_projects", settings.config_origin()))?);
        }
        Ok(Self { resolver: Resolver::new(&settings.places, &settings.config.aliases), excluded: excluded.build()? })
    }

    pub(super) fn project(&self, path: &str) -> String {
        self.resolver.project_of_folder(Path::new(path))
    }

    pub(super) fn excludes(&self, path: &str) -> bool {
        let is_under_excluded = |path: &str| Path::new(path).ancestors().any(|folder| self.excluded.is_match(folder));
        !self.excluded.is_empty() && (is_under_excluded(path) || is_under_excluded(&self.project(path)))
    }

    /// Adds the paths just seen, and resolves all of them again, since aliases and roots may be new.
    pub(super) fn save(&self, store: &Store, seen: &SeenPaths) -> Result<()> {
        let stored: Vec<Placed> = store.rows("from raw.paths order by path", &[])?;
        let mut roots: BTreeMap<String, Option<String>> =
            stored.iter().map(|row| (row.path.clone(), row.root.clone())).collect();
        for (path, _) in seen.0.iter().filter(|(_, is_kept)| **is_kept) {
            roots.entry(path.clone()).or_default();
        }
        for (path, root) in roots.iter_mut().filter(|(_, root)| root.is_none()) {
            *root = self.resolver.root_on_disk(path);
        }
        // Repositories that the logs show to be such, even if they were never on this disk.
        let known_roots: BTreeSet<String> = (roots.iter())
            .filter_map(|(path, root)| root.as_deref().or_else(|| projects::before_worktrees(path)).map(String::from))
            .collect();
        let placed: Vec<Placed> = (roots.into_iter())
            .map(|(path, root)| Placed {
                project: self.resolver.project(&path, root.as_deref(), &known_roots),
                path,
                root,
            })
            .collect();
        if placed == stored {
            return Ok(());
        }
        store.transaction(|| store.script("delete from raw.paths").and_then(|()| store.append("raw.paths", &placed)))
    }
}

/// The paths on the lines just read, and whether each one's rows are kept.
#[derive(Debug, Default)]
pub(super) struct SeenPaths(HashMap<String, bool>);

impl SeenPaths {
    /// Notes a path, and tells whether its rows are to be kept.
    pub(super) fn admits(&mut self, path: Option<&str>, placement: &Placement) -> bool {
        let Some(path) = path else { return true };
        match self.0.get(path) {
            Some(is_kept) => *is_kept,
            None => *self.0.entry(path.to_owned()).or_insert(!placement.excludes(path)),
        }
    }

    /// True when paths were seen and all of them are excluded.
    pub(super) fn are_all_excluded(&self) -> bool {
        !self.0.is_empty() && !self.0.values().any(|is_kept| *is_kept)
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.0.retain(|path, _| is_wanted(path));
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
