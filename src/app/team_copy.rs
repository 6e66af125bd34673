//! Keeps the reader's copies of a team folder up to date, and free of what has left the folder.

use anyhow::{Context, Result};

use super::ingest::updated;
use super::upgrade;
use crate::audits::dispatch::agents;
use crate::ingest;
use crate::ingest::team::errors::OwnErrors;
use crate::ingest::team::{self, Refreshed};
use crate::settings::team::Team;
use crate::settings::{Location, Settings};
use crate::store::{Access, Archive, Store};

/// Opens the copy. If the folder has changed, the copy for redacted reports follows, and the reverse.
pub(super) fn open(settings: Settings, team: &Team, access: Access) -> Result<Archive> {
    // A team can be read without these, and the commands that need the own store say what is wrong with it.
    let own_errors = own_errors(&settings, team).unwrap_or_default();
    let (archive, has_changed) = refreshed(settings.clone(), team, &own_errors, access)?;
    if has_changed
        && let other = team.counterpart()?
        && other.copy() != team.copy()
        && exists(&other.copy())
    {
        // Two readers could each hold one copy and wait for the other.
        drop(archive);
        refreshed(settings.reading(Some(other.clone())), &other, &own_errors, Access::Unsealed)?;
        return Ok(refreshed(settings, team, &own_errors, access)?.0);
    }
    Ok(archive)
}

fn exists(store: &Location) -> bool {
    matches!(store, Location::File(path) if path.metadata().is_ok_and(|file| file.len() > 0))
}

fn own_errors(settings: &Settings, team: &Team) -> Result<OwnErrors> {
    if !exists(&team.own_store) {
        return Ok(OwnErrors::default());
    }
    OwnErrors::of(&upgrade::open(settings.reading(None), Access::ReadOnly)?.store)
}

/// Also tells whether the folder had changed.
fn refreshed(settings: Settings, team: &Team, own_errors: &OwnErrors, access: Access) -> Result<(Archive, bool)> {
    let update = |archive: &mut Archive| {
        let Refreshed { problems, has_changed } = team::refresh(&archive.store, &archive.settings, team, own_errors)?;
        let projects = ingest::without_excluded(archive.projects_on_disk()?, &archive.settings)?;
        let agents = agents::refresh(&archive.store, &archive.settings.places, &projects)?;
        archive.problems = [problems, agents.problems].concat();
        Ok(has_changed)
    };
    let (archive, has_changed) = updated(settings.clone(), access, update)?;
    if settings.store == Location::Memory || !team::needs_fresh_file(&archive.store)? {
        return Ok((archive, has_changed));
    }
    drop(archive);
    let copy = Store::open(&settings.store, Access::Sealed, settings.clock.tz)?;
    copy.rewrite(team::note_fresh_file).context("cannot clear the copy of what has left the team folder")?;
    Ok((updated(settings, access, update)?.0, has_changed))
}
