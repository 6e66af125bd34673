//! The store's projects: what each is called in a team folder, and which of them a scope covers.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::names::Homes;
use super::part::{Contents, KnownAs};
use crate::base::{files, queries};
use crate::settings::Settings;
use crate::settings::projects::{GitFolder, Resolver};
use crate::store::Archive;

/// A logged path.
#[derive(Deserialize)]
pub(super) struct LocalPath {
    pub(super) path: String,
    pub(super) project: String,
    root: Option<String>,
    pub(super) repository: Option<String>,
    /// What the team calls its project.
    #[serde(skip)]
    pub(super) shared_name: String,
    /// True when its project is a home, or a folder of homes, whose files are not a project's.
    #[serde(skip)]
    pub(super) is_home: bool,
}

impl LocalPath {
    fn is_in_repository(&self) -> bool {
        self.root.is_some() || self.repository.is_some()
    }
}

pub(super) struct LocalProjects {
    paths: Vec<LocalPath>,
    pub(super) homes: Homes,
}

/// The projects at and below the folder that was named.
#[derive(Default)]
pub(super) struct InScope<'a> {
    pub(super) covered: BTreeSet<&'a str>,
    /// Those that are projects of their own.
    pub(super) nested: BTreeSet<&'a str>,
}

/// A file that lies in another repository than the session that named it.
#[derive(Serialize)]
pub(super) struct ForeignFile {
    file_path: String,
    path: String,
    is_foreign: bool,
}

impl LocalProjects {
    /// A store that does not know a project's repository, as when its folder is gone, learns it from the `parts`.
    pub(super) fn of(Archive { store, settings, .. }: &Archive, parts: &[Contents]) -> Result<Self> {
        let homes = Homes::of(&settings.places.home)?;
        let mut paths: Vec<LocalPath> =
            store.rows("select path, project, root, repository from raw.logged_paths order by path", &[])?;
        let mut learnt: HashMap<String, String> = HashMap::new();
        for part in parts {
            let is_repository = |name: &String| part.projects().any(|it| it.is_repository && it.name == *name);
            for KnownAs { path, name } in part.common_ground(store)? {
                let known = paths.iter().find(|known| Some(&known.path) == path.as_ref());
                if let Some((known, name)) = known.zip(name.filter(is_repository)) {
                    learnt.entry(known.project.clone()).or_insert(name);
                }
            }
        }
        for path in &mut paths {
            path.repository = path.repository.take().or_else(|| learnt.get(&path.project).cloned());
            path.is_home = homes.holds_one(&path.project);
            path.shared_name = homes.project_name(&path.project, path.repository.as_deref());
        }
        Ok(Self { paths, homes })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &LocalPath> {
        self.paths.iter()
    }

    /// The projects that have such a path.
    pub(super) fn select(&self, is_wanted: impl Fn(&LocalPath) -> bool) -> BTreeSet<&str> {
        self.paths().filter(|path| is_wanted(path)).map(|path| path.project.as_str()).collect()
    }

    /// A project covers its subfolders but no other repository, and a home covers only itself. A folder that is
    /// neither can only have been named for the projects in it.
    pub(super) fn in_scope(&self, settings: &Settings) -> InScope<'_> {
        let Some(scope) = settings.scope.project() else {
            return InScope { covered: self.select(|_| true), ..InScope::default() };
        };
        let is_home = self.homes.holds_one(scope);
        let is_project = self.paths().any(|path| path.project == scope) || GitFolder::of(Path::new(scope)).is_some();
        let below = self.select(|path| Path::new(&path.project).starts_with(scope));
        let repositories = self.select(LocalPath::is_in_repository);
        let is_covered =
            |project: &&str| *project == scope || !(is_home || is_project && repositories.contains(project));
        let (covered, nested) = below.into_iter().partition(is_covered);
        InScope { covered, nested }
    }

    /// Goes by the disk, and by the logs for repositories that are gone.
    pub(super) fn foreign_files(&self, Archive { store, settings, .. }: &Archive) -> Result<Vec<ForeignFile>> {
        #[derive(Deserialize)]
        struct Named {
            file_path: String,
            path: String,
            root: Option<String>,
            project: String,
        }
        let resolver = Resolver::new(&settings.places, &settings.config.aliases);
        let repositories = self.select(LocalPath::is_in_repository);
        let mut roots: HashMap<PathBuf, Option<String>> = HashMap::new();
        let mut foreign = Vec::new();
        for Named { file_path, path, root, project } in store.rows(queries::text("team/logged_files.sql"), &[])? {
            let file = files::normalize(&Path::new(&path).join(&file_path));
            let folder = file.parent().unwrap_or(&file);
            let on_disk =
                roots.entry(folder.to_owned()).or_insert_with(|| resolver.root_on_disk(&files::path_text(folder)));
            let mut inside_project = folder.ancestors().take_while(|around| !Path::new(&project).starts_with(around));
            let is_foreign = on_disk.as_ref().is_some_and(|found| Some(found) != root.as_ref() && *found != project)
                || folder.starts_with(&project)
                    && inside_project.any(|around| around.to_str().is_some_and(|around| repositories.contains(around)));
            if is_foreign {
                foreign.push(ForeignFile { file_path, path, is_foreign });
            }
        }
        Ok(foreign)
    }
}
