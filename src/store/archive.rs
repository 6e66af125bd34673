//! A store together with the settings that it was opened for.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{Access, Store};
use crate::base::text;
use crate::settings::Settings;
use crate::settings::projects::{self, Project, ShortNames};

/// What every command that reads data starts from.
pub(crate) struct Archive {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    /// Inputs that could not be read.
    pub(crate) problems: Vec<String>,
}

impl Archive {
    /// Opens the store as it is.
    pub(crate) fn open_untouched(settings: Settings, access: Access) -> Result<Self> {
        let store = Store::open(&settings.store, access, settings.clock.tz)?;
        Ok(Self { store, settings, problems: Vec::new() })
    }

    /// The same store and settings on a second connection.
    pub(crate) fn twin(&self) -> Result<Self> {
        let (store, settings) = (self.store.twin()?, self.settings.clone());
        Ok(Self { store, settings, problems: Vec::new() })
    }

    fn known_projects(&self) -> Result<Vec<String>> {
        self.store.column("select distinct project from raw.paths order by project", &[])
    }

    /// Our own project and every other one that the logs name, if their folders still exist.
    pub(crate) fn projects_on_disk(&self) -> Result<Vec<Project>> {
        Ok(self.on_disk(&self.known_projects()?))
    }

    fn on_disk(&self, known: &[String]) -> Vec<Project> {
        let own = &self.settings.project;
        let others = known.iter().filter(|name| **name != own.name && Path::new(name).is_absolute());
        // What other people call a project is never a folder of ours.
        let others = others.filter(|_| self.settings.team.is_none());
        let others = others.map(|name| Project { root: PathBuf::from(name), name: name.clone() });
        [own.clone()].into_iter().chain(others).filter(|project| project.root.is_dir()).collect()
    }

    /// The projects whose files are audited.
    pub(crate) fn inspected_projects(&self) -> Result<Vec<Project>> {
        if !self.settings.all_projects {
            return Ok(vec![self.settings.project.clone()]);
        }
        // The folder that cron happens to start in is no project.
        let known = self.known_projects()?;
        let mut projects = self.on_disk(&known);
        projects.retain(|project| known.contains(&project.name) || project.root.join(".git").exists());
        Ok(projects)
    }

    /// Gives the projects in scope their short names.
    pub(crate) fn name_projects(&mut self) -> Result<()> {
        let (mut known, settings) = (self.known_projects()?, &self.settings);
        known.retain(|project| settings.covers(Path::new(project)));
        // Our own project may be in no log, and still have findings about its files.
        let own = Some(settings.project.name.as_str())
            .filter(|_| !settings.all_projects || settings.project.root.join(".git").exists());
        self.settings.names = ShortNames::new(known.iter().map(String::as_str).chain(own), &settings.places);
        Ok(())
    }

    /// Settles a `--project` value that is neither a folder nor a yakOS name.
    pub(crate) fn resolve_project(&mut self) -> Result<()> {
        let Some(name) = self.settings.unresolved_project.clone() else {
            return Ok(());
        };
        let name = self.settings.team.as_ref().map(|team| team.project(&name)).unwrap_or(name);
        let known = self.known_projects()?;
        let names = ShortNames::new(known.iter().map(String::as_str), &self.settings.places);
        let is_meant = |project: &&String| match names.project_named(&name) {
            Some(named) => *project == named,
            None => Path::new(&project.replace('\\', "/")).ends_with(&name) || projects::is_same_folder(project, &name),
        };
        let matches: Vec<_> = known.iter().filter(is_meant).cloned().collect();
        match &matches[..] {
            [project] => self.settings.choose_project(project.clone()),
            [] => {
                let yakos_names = self.settings.places.yakos_projects().into_keys().collect::<Vec<_>>();
                let names = known.iter().map(|project| names.of(project));
                let hint = text::did_you_mean(&name, names.chain(yakos_names.iter().map(String::as_str)));
                bail!("--project {name}: no such folder or project{hint}; `retrolog cost --by project` lists them")
            }
            _ => bail!("--project {name} could be any of {}; give the whole path", matches.join(", ")),
        }
    }
}
