//! Keeps the table that says which project each logged path belongs to.

pub(crate) mod own_view;
mod paths;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use globset::{Glob, GlobSet, GlobSetBuilder};

use self::paths::Paths;
use crate::base::files;
use crate::settings::projects::Resolver;
use crate::settings::{Places, Settings};
use crate::store::Store;

/// Resolves paths, and knows which projects the config excludes.
pub(super) struct Placement {
    resolver: Resolver,
    excluded: GlobSet,
    pub(super) places: Places,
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
        Ok(Self {
            resolver: Resolver::new(&settings.places, &settings.config.aliases),
            excluded: excluded.build()?,
            places: settings.places.clone(),
        })
    }

    pub(super) fn project(&self, path: &str) -> String {
        self.resolver.project_of_folder(Path::new(path))
    }

    pub(super) fn excludes(&self, path: &str) -> bool {
        let is_under_excluded = |path: &str| Path::new(path).ancestors().any(|folder| self.excluded.is_match(folder));
        !self.excluded.is_empty() && (is_under_excluded(path) || is_under_excluded(&self.project(path)))
    }

    /// Adds the paths just seen, and resolves all of them again, since aliases and roots may be new.
    ///
    /// Tells whether that changed anything.
    pub(super) fn save(&self, store: &Store, seen: &SeenPaths) -> Result<bool> {
        let kept = seen.0.iter().filter(|(_, is_kept)| **is_kept).map(|(path, _)| path.as_str());
        self.place(store, Paths::load(store, kept)?, |path| seen.0.contains_key(path))?.save(store)
    }

    /// Whether a new alias or root has moved a stored path.
    pub(super) fn is_outdated(&self, store: &Store) -> Result<bool> {
        Ok(self.place(store, Paths::load(store, [].into_iter())?, |_| false)?.has_changed())
    }

    /// Looks into every stored path as if its lines had just been read.
    pub(super) fn save_afresh(&self, store: &Store) -> Result<()> {
        self.place(store, Paths::load(store, [].into_iter())?, |_| true)?.save(store).map(drop)
    }

    fn place(&self, store: &Store, mut paths: Paths, is_active: impl Fn(&str) -> bool) -> Result<Paths> {
        paths.consult_disk(&self.resolver, &self.places, &is_active);
        paths.consult_logs(store, &self.resolver, &is_active)?;
        paths.place(&self.resolver, &self.places);
        Ok(paths)
    }

    /// An alias with a slip in it would do nothing, and nobody would know why.
    pub(super) fn idle_aliases(&self, store: &Store, settings: &Settings) -> Result<Vec<String>> {
        if settings.config.aliases.is_empty() {
            return Ok(Vec::new());
        }
        let (paths, config) = (Paths::load(store, [].into_iter())?, settings.users_config_path().display());
        let warning = |old| format!("{config}: the alias for {old} matches no logged path; correct or remove it");
        // An alias between two names that are no paths is for a team folder.
        let is_path = |text: &String| text.starts_with(['/', '~', '*']) || text.contains([':', '\\']);
        let is_for_logs = |old: &String| is_path(old) || settings.config.aliases.get(old).is_some_and(is_path);
        Ok(self.resolver.idle_aliases(&paths.logged()).into_iter().filter(is_for_logs).map(warning).collect())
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

    pub(super) fn has_excluded(&self) -> bool {
        self.0.values().any(|is_kept| !*is_kept)
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.0.retain(|path, _| is_wanted(path));
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
