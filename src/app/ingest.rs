//! Opens the store and brings it up to date.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::export;
use crate::audits::dispatch::agents;
use crate::base::{files, queries};
use crate::ingest::placement::own_view;
use crate::ingest::team::layout;
use crate::ingest::{self, Intake, Listing};
use crate::settings::team::Team;
use crate::settings::{Location, Settings};
use crate::sources;
use crate::store::{Access, Archive};

/// Opens the store and, unless `--no-ingest` was given, takes in new lines.
///
/// The warnings of the archive's settings are then those that only the store and the user's prices could give.
pub(crate) fn open(mut settings: Settings, access: Access) -> Result<Archive> {
    settings.warnings = ingest::prices::warnings(&settings)?;
    if let Some(team) = settings.team.clone() {
        return open_team(settings, &team, access);
    }
    let mut archive = if settings.ingest {
        let (mut archive, intake) = ingested(settings, access, &[])?;
        archive.settings.warnings.extend(intake.warnings);
        with_access(archive, access)?
    } else {
        super::upgrade::open(settings, access)?
    };
    focus(&mut archive)?;
    Ok(archive)
}

/// Opens the store, and takes in new lines from these files and folders, or from the usual places if there are none.
///
/// If there was something to write, the store is left open to write.
pub(crate) fn ingested(settings: Settings, access: Access, paths: &[PathBuf]) -> Result<(Archive, Intake)> {
    let listing = Listing::of(&settings, sources::ALL, paths);
    // A log that has changed since the store was written is as good as certain to need a writer.
    let has_news = written_at(&settings.store).is_none_or(|written_at| listing.has_changed_since(written_at));
    let is_read_only = matches!(&settings.store, Location::File(path) if path.exists() && !files::is_writable(path));
    let tries_reading = access == Access::ReadOnly && (!has_news || is_read_only);
    apply(settings, access, tries_reading, |archive| take_in(archive, &listing))
}

fn written_at(store: &Location) -> Option<DateTime<Utc>> {
    let Location::File(path) = store else { return None };
    path.metadata().and_then(|file| file.modified()).ok().map(DateTime::from)
}

/// Opens the store with `access`, once `update` has brought it up to date.
pub(crate) fn updated<T>(
    settings: Settings,
    access: Access,
    update: impl Fn(&mut Archive) -> Result<T>,
) -> Result<(Archive, T)> {
    let tries_reading = access == Access::ReadOnly && written_at(&settings.store).is_some();
    let (archive, value) = apply(settings, access, tries_reading, update)?;
    Ok((with_access(archive, access)?, value))
}

/// A reader becomes a writer only if there is something to write. An update that finds nothing new writes nothing,
/// and one that does fails at its first transaction, so it can first be tried on the store as a reader has it.
fn apply<T>(
    settings: Settings,
    access: Access,
    tries_reading: bool,
    update: impl Fn(&mut Archive) -> Result<T>,
) -> Result<(Archive, T)> {
    if tries_reading {
        let mut archive = super::upgrade::open(settings.clone(), Access::ReadOnly)?;
        // Only a writer folds in the commits that a killed run has left beside the store.
        if !archive.store.has_wal()
            && let Ok(value) = update(&mut archive)
        {
            return Ok((archive, value));
        }
    }
    let mut archive = super::upgrade::open(settings, Access::Unsealed)?;
    let value = update(&mut archive)?;
    if access == Access::Sealed {
        archive.store.seal()?;
    }
    Ok((archive, value))
}

/// Opens the store again if a command that only reads has it open to write.
fn with_access(archive: Archive, access: Access) -> Result<Archive> {
    if access == Access::ReadOnly && archive.store.writes_file() { reopen(archive, access) } else { Ok(archive) }
}

/// A team's folder is always looked at, since its copy is of no use without it.
fn open_team(settings: Settings, team: &Team, access: Access) -> Result<Archive> {
    if team.folder.join(export::MANIFEST).exists() {
        bail!(
            "--team {}: that is an export; a team folder is made with `retrolog share DIR --as NAME`",
            team.folder.display()
        );
    }
    let mut archive = super::team_copy::open(settings, team, access)?;
    focus(&mut archive)?;
    Ok(archive)
}

/// Says what to do instead with a folder that holds retrolog's own tables, and so no logs.
pub(crate) fn refuse_tables(path: &Path) -> Result<()> {
    let is_named = |entry: &walkdir::DirEntry, name| entry.file_name() == name;
    let marks = walkdir::WalkDir::new(path).max_depth(3).into_iter().flatten();
    for mark in marks.filter(|entry| is_named(entry, layout::MANIFEST) || is_named(entry, export::MANIFEST)) {
        let part = mark.path().parent().unwrap_or(path);
        let is_part = part.file_name().is_some_and(|name| name.to_string_lossy().starts_with("machine="));
        if is_named(&mark, export::MANIFEST) {
            bail!(
                "{} is an export, which holds no logs. Query it with `retrolog sql \"from '{0}/usage/**/*.parquet'\"`. For a \
                 team's report, each person runs `retrolog share DIR --as NAME`, and you run `retrolog report --team DIR`",
                part.display()
            );
        } else if let Some(team) = part.ancestors().nth(2).filter(|_| is_part) {
            bail!(
                "{} is a team folder, which holds no logs; read it with `retrolog report --team {0}`",
                team.display()
            );
        }
    }
    Ok(())
}

pub(super) fn reopen(Archive { store, settings, problems }: Archive, access: Access) -> Result<Archive> {
    drop(store);
    Ok(Archive { problems, ..Archive::open_untouched(settings, access)? })
}

/// Settles which project the run is about, what it sees of that project, and what projects are called.
pub(crate) fn focus(archive: &mut Archive) -> Result<()> {
    archive.resolve_project()?;
    own_view::apply(&archive.store, &archive.settings)?;
    sources::describe_to(&archive.store)?;
    archive.name_projects()
}

/// Takes in the new lines of the listed logs, and the agents' definitions.
pub(super) fn take_in(archive: &mut Archive, listing: &Listing) -> Result<Intake> {
    let mut intake = ingest::ingest(&archive.store, &archive.settings, listing)?;
    let projects = ingest::without_excluded(archive.projects_on_disk()?, &archive.settings)?;
    let agents = agents::refresh(&archive.store, &archive.settings.places, &projects)?;
    archive.problems = [intake.problems.clone(), agents.problems].concat();

    // What is odd in one project's files is no news in a run on another.
    let links = intake.outside.iter().map(|link| (link.0.clone(), link.to_string()));
    let remarks: BTreeSet<_> = links.chain(agents.warnings).collect();
    let is_news =
        |path: &Path| archive.settings.covers(path) || !projects.iter().any(|project| path.starts_with(&project.root));
    intake.warnings.extend(remarks.into_iter().filter(|(path, _)| is_news(path)).map(|(_, warning)| warning));
    Ok(intake)
}

#[derive(Deserialize)]
pub(crate) struct Holdings {
    pub(crate) dispatches: i64,
    pub(crate) model_calls: i64,
    pub(crate) tool_calls: i64,
    pub(crate) projects: i64,
    pub(crate) unplaced: i64,
}

#[derive(Deserialize)]
pub(crate) struct Reject {
    pub(crate) file: Option<String>,
    pub(crate) line: u64,
    pub(crate) reason: String,
}

pub(crate) fn holdings(archive: &Archive) -> Result<Holdings> {
    archive.store.row(queries::text("ingest/holdings.sql"), &[])
}

pub(crate) fn latest_rejects(archive: &Archive, most: usize) -> Result<Vec<Reject>> {
    archive.store.rows(queries::text("ingest/latest_rejects.sql"), &[(most as u64).into()])
}
