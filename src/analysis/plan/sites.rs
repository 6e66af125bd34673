//! The settings that govern one client's calls, project by project, and the edits that would change them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::history::History;
use crate::base::edits::Edit;
use crate::base::{files, queries};
use crate::ingest::Source;
use crate::ingest::controls::{AgentFile, InForce, Setup, Site};
use crate::profile::lever::Lever;
use crate::settings::Settings;
use crate::store::Store;

/// A row of `plan/agent_files.sql`.
#[derive(Deserialize)]
pub(super) struct DefinedAgent {
    project: Option<String>,
    #[serde(flatten)]
    defined: AgentFile,
}

impl DefinedAgent {
    pub(super) fn all(store: &Store) -> Result<Vec<Self>> {
        store.rows(queries::text("plan/agent_files.sql"), &[])
    }
}

/// One project of a client's calls.
struct Place {
    root: PathBuf,
    agents: Vec<AgentFile>,
}

/// What a client's settings are read from.
pub(super) struct Sites<'a> {
    source: &'static Source,
    settings: &'a Settings,
    /// For each book.
    places: Vec<Place>,
    pub(super) skills: BTreeSet<String>,
    pub(super) servers: BTreeSet<String>,
}

impl<'a> Sites<'a> {
    pub(super) fn of(
        source: &'static Source,
        history: &History,
        agents: &[DefinedAgent],
        settings: &'a Settings,
    ) -> Self {
        let place = |(number, project): (usize, Option<&str>)| {
            let own = &settings.project;
            let (name, root) = match project {
                Some(name) if name == own.name => (name, own.root.clone()),
                None if settings.scope.project().is_some() => (own.name.as_str(), own.root.clone()),
                // What other people call a project is never a folder of ours, and neither is a relative path.
                Some(name) if settings.team.is_none() && Path::new(name).is_absolute() => (name, name.into()),
                _ => ("", settings.places.data_folder().join(format!("(no checkout {number})"))),
            };
            let serves =
                |agent: &&DefinedAgent| agent.project.as_deref().map_or(settings.team.is_none(), |it| it == name);
            Place { root, agents: agents.iter().filter(serves).map(|agent| agent.defined.clone()).collect() }
        };
        let names = |kind: &str| {
            let items = history.threads.iter().flat_map(|thread| &thread.items);
            let names: BTreeSet<&str> = items.filter(|item| *item.kind == *kind).map(|item| &*item.name).collect();
            names.into_iter().map(String::from).collect()
        };
        let places = history.books.iter().map(|book| book.project.as_deref()).enumerate().map(place).collect();
        Self { source, settings, places, skills: names("skill"), servers: names("mcp") }
    }

    /// The settings as they are now.
    pub(super) fn read(&self) -> Setups<'_> {
        let Settings { places, team, .. } = self.settings;
        let setups = self.places.iter().map(|Place { root, agents }| {
            let bounds = places.bounds(root);
            let read = Box::new(move |file: &Path| {
                bounds.check(file).map_err(Into::into).and_then(|()| files::read_bytes(file))
            });
            let (skills, servers) = (&self.skills, &self.servers);
            let site = Site { root, places, is_personal: team.is_none(), read, agents, skills, servers };
            Setup::read(&self.source.controls, site)
        });
        let setups: Vec<Setup> = setups.collect();
        Setups { source: self.source, in_force: setups.iter().map(self.source.controls.in_force).collect(), setups }
    }
}

/// How to pull a lever in the projects that lack it.
#[derive(Clone, Debug, Default)]
pub(super) struct Fix {
    /// Each with its project's folder.
    pub(super) edits: Vec<(PathBuf, Edit)>,
    pub(super) note: Option<String>,
}

/// A client's settings in each book's project.
pub(super) struct Setups<'a> {
    source: &'static Source,
    setups: Vec<Setup<'a>>,
    pub(super) in_force: Vec<Vec<InForce>>,
}

impl Setups<'_> {
    pub(super) fn roots(&self) -> impl Iterator<Item = &Path> {
        self.setups.iter().map(|setup| setup.site.root)
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = &String> {
        self.setups.iter().flat_map(|setup| &setup.problems)
    }

    /// The first project's setting that `is_it` picks, if every project has one, with that project's folder.
    pub(super) fn everywhere(&self, is_it: impl Fn(&Lever) -> bool) -> Option<(&InForce, &Path)> {
        let found = self.in_force.iter().map(|set| set.iter().find(|set| is_it(&set.lever)));
        found.collect::<Option<Vec<_>>>()?.into_iter().zip(self.roots()).next()
    }

    /// Whether no project sets anything like this lever any more.
    pub(super) fn all_lack(&self, lever: &Lever) -> bool {
        let is_alike = |set: &InForce| match lever {
            Lever::Off(_) | Lever::Allow(_) | Lever::Model { .. } => set.lever.name() == lever.name(),
            _ => set.lever.competes_with(lever),
        };
        let is_readable = self.problems().next().is_none() && self.roots().all(Path::is_dir);
        // Not every client's agent files are read.
        let is_seen = !matches!(lever, Lever::Model { agent: Some(_), .. });
        is_readable && is_seen && !self.in_force.iter().flatten().any(is_alike)
    }

    /// The size at which every project has the client compact, or the largest of those.
    pub(super) fn threshold(&self) -> Option<i64> {
        highest_threshold(self.in_force.iter().map(|in_force| in_force.iter().map(|set| &set.lever)))
    }

    /// The error is a sentence that says why no project can have it.
    pub(super) fn fix(&self, lever: &Lever) -> Result<Fix, String> {
        let (mut fix, mut refusal, mut projects) = (Fix::default(), None, 0);
        let lacking =
            self.setups.iter().zip(&self.in_force).filter(|(_, set)| !set.iter().any(|it| it.lever == *lever));
        for (setup, _) in lacking {
            match (self.source.controls.remedy)(lever, setup) {
                Ok(remedy) => {
                    fix.edits.extend(remedy.edits.into_iter().map(|edit| (setup.site.root.to_owned(), edit)));
                    (fix.note, projects) = (fix.note.or(remedy.note), projects + 1);
                }
                Err(reason) => refusal = Some(reason),
            }
            // Edits are only ever made in one project, so it is enough to know that there is a second.
            if projects == 2 {
                break;
            }
        }
        refusal.filter(|_| projects == 0).map_or(Ok(fix), Err)
    }
}

/// Of each project's last threshold for compaction, the highest. It is `None` unless every project has one.
pub(super) fn highest_threshold<'a>(projects: impl Iterator<Item = impl Iterator<Item = &'a Lever>>) -> Option<i64> {
    let tokens = |lever: &Lever| if let Lever::CompactAt(tokens) = lever { Some(*tokens) } else { None };
    projects.map(|levers| levers.filter_map(tokens).last()).collect::<Option<Vec<_>>>()?.into_iter().max()
}

/// A name from a log goes into a file only if it looks like one.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "_-.:@".contains(c);
    (1..=100).contains(&name.len()) && name.chars().all(is_plain) && !name.contains("..")
}
