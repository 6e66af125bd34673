//! Keeps the reader's copies of a team folder up to date, and free of what has left the folder.

use anyhow::{Context, Result};

use super::upgrade;
use crate::ingest::team::errors::OwnErrors;
use crate::ingest::team::{self, Refreshed};
use crate::settings::team::Team;
use crate::settings::{Location, Settings};
use crate::store::{Access, Archive};

/// Opens the copy, unsealed.
pub(super) fn open(settings: Settings, team: &Team) -> Result<Archive> {
    // A team can be read without these, and the commands that need the own store say what is wrong with it.
    let own_errors = own_errors(&settings, team).unwrap_or_default();
    let (archive, has_changed) = refreshed(settings.clone(), team, &own_errors)?;
    let other = team.counterpart()?;
    if has_changed && other.copy() != team.copy() && exists(&other.copy()) {
        // Two readers could each hold one copy and wait for the other.
        drop(archive);
        refreshed(settings.reading(Some(other.clone())), &other, &own_errors)?;
        return Ok(refreshed(settings, team, &own_errors)?.0);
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
fn refreshed(settings: Settings, team: &Team, own_errors: &OwnErrors) -> Result<(Archive, bool)> {
    let Archive { store, settings, .. } = upgrade::open(settings, Access::Unsealed)?;
    let Refreshed { problems, has_changed } = team::refresh(&store, &settings, team, own_errors)?;
    if settings.store == Location::Memory || !team::needs_fresh_file(&store)? {
        return Ok((Archive { store, settings, problems }, has_changed));
    }
    store.rewrite(team::note_fresh_file).context("cannot clear the copy of what has left the team folder")?;
    Ok((Archive { problems, ..Archive::open_untouched(settings, Access::Unsealed)? }, has_changed))
}
