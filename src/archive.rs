//! A store together with the settings that it was opened for, and brought up to date.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::inspect::agents;
use crate::logs::{self, Intake};
use crate::projects::{self, Project};
use crate::settings::Settings;
use crate::store::{Access, Location, Store};
use crate::text;

/// What every command that reads data starts from.
pub(crate) struct Archive {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    /// What the last ingest did.
    pub(crate) intake: Intake,
    /// Inputs that could not be read.
    pub(crate) problems: Vec<String>,
}

impl Archive {
    /// Opens the store as it is.
    pub(crate) fn open_untouched(settings: Settings, access: Access) -> Result<Self> {
        let store = Store::open(&settings.store, access, settings.clock.tz)?;
        Ok(Self { store, settings, intake: Intake::default(), problems: Vec::new() })
    }

    /// Opens the store and, unless `--no-ingest` was given, takes in new lines.
    pub(crate) fn open(settings: Settings, access: Access) -> Result<Self> {
        // A file that was opened to read cannot take in lines, so it is opened twice.
        let reopens = access == Access::ReadOnly && settings.ingest && settings.store != Location::Memory;
        let mut archive = Self::open_untouched(settings, if reopens { Access::Sealed } else { access })?;
        if archive.settings.ingest {
            archive.ingest(&[])?;
        }
        archive.resolve_project()?;
        if reopens {
            let Self { store, settings, intake, problems } = archive;
            drop(store);
            return Ok(Self { intake, problems, ..Self::open_untouched(settings, access)? });
        }
        Ok(archive)
    }

    /// The same store and settings on a second connection.
    pub(crate) fn twin(&self) -> Result<Self> {
        let (store, settings) = (self.store.twin()?, self.settings.clone());
        Ok(Self { store, settings, intake: Intake::default(), problems: Vec::new() })
    }

    /// Takes in new lines from these files and folders, or from the usual places if there are none.
    pub(crate) fn ingest(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.intake = logs::ingest(&self.store, &self.settings, paths)?;
        self.problems = self.intake.problems.clone();
        let projects = logs::without_excluded(self.projects_on_disk()?, &self.settings)?;
        let problems = agents::refresh(&self.store, &self.settings.places, &projects)?;
        self.problems.extend(problems);
        Ok(())
    }

    fn known_projects(&self) -> Result<Vec<String>> {
        self.store.column("select distinct project from raw.paths order by project", &[])
    }

    /// Our own project and every other one that the logs name, if their folders still exist.
    fn projects_on_disk(&self) -> Result<Vec<Project>> {
        let own = &self.settings.project;
        let others =
            self.known_projects()?.into_iter().filter(|name| *name != own.name && Path::new(name).is_absolute());
        let others = others.map(|name| Project { root: PathBuf::from(&name), name });
        Ok([own.clone()].into_iter().chain(others).filter(|project| project.root.is_dir()).collect())
    }

    /// The projects whose files are audited.
    pub(crate) fn inspected_projects(&self) -> Result<Vec<Project>> {
        if !self.settings.all_projects {
            return Ok(vec![self.settings.project.clone()]);
        }
        // The folder that cron happens to start in is no project.
        let known = self.known_projects()?;
        let mut projects = self.projects_on_disk()?;
        projects.retain(|project| known.contains(&project.name) || project.root.join(".git").exists());
        Ok(projects)
    }

    /// Settles a `--project` value that is neither a folder nor a yakOS name.
    pub(crate) fn resolve_project(&mut self) -> Result<()> {
        let Some(name) = self.settings.unresolved_project.clone() else {
            return Ok(());
        };
        let known = self.known_projects()?;
        let matches: Vec<_> = known.iter().filter(|project| Path::new(project).ends_with(&name)).cloned().collect();
        match &matches[..] {
            [project] => self.settings.choose_project(project.clone()),
            [] => {
                let yakos_names = self.settings.places.yakos_projects().into_keys().collect::<Vec<_>>();
                let names = known.iter().map(|project| projects::short_name(project));
                let hint = text::did_you_mean(&name, names.chain(yakos_names.iter().map(String::as_str)));
                bail!("--project {name}: no such folder or project{hint}; `retrolog cost --by project` lists them")
            }
            _ => bail!("--project {name} could be any of {}; give the whole path", matches.join(", ")),
        }
    }
}
