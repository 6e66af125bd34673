//! Corrects what earlier releases have stored, once, when their store is first opened.

mod quotes;
mod text;

use std::io::{self, Write};

use anyhow::{Context, Result};
use chrono_tz::Tz;

use super::ingest::reopen;
use crate::base::files;
use crate::base::text::{counted, listed, printable};
use crate::ingest;
use crate::settings::{Location, Settings};
use crate::store::{Access, Archive, Store};

/// Opens the store without taking in new lines. One that an earlier release left is first masked by
/// today's rules, and gets its projects, prices and derived tables anew if they are wrong.
pub(crate) fn open(settings: Settings, access: Access) -> Result<Archive> {
    let mut archive = Archive::open_untouched(settings, access)?;
    if !archive.store.is_masked()? {
        let Archive { store, settings, .. } = archive;
        drop(store);
        mask(&settings.store, settings.clock.tz)?;
        archive = Archive::open_untouched(settings, access)?;
    }
    // The copy of a team folder has no projects to place.
    let is_unsettled = archive.settings.team.is_none() && ingest::is_unsettled(&archive.store)?;
    if !is_unsettled && archive.store.is_profiled()? {
        return Ok(archive);
    }
    if access == Access::ReadOnly {
        archive = reopen(archive, Access::Sealed)?;
    }
    if is_unsettled {
        ingest::settle(&archive.store, &archive.settings)?;
    } else {
        ingest::profiles::save_all(&archive.store)?;
    }
    if access == Access::ReadOnly { reopen(archive, access) } else { Ok(archive) }
}

/// Masks a store, and removes every other copy of the old text.
fn mask(location: &Location, tz: Tz) -> Result<()> {
    let store = Store::open(location, Access::Sealed, tz)?;
    // Another process may have been quicker.
    if store.is_masked()? {
        return Ok(());
    }
    let leftovers = store.leftovers()?;
    // Only a fresh file is free of the old bytes, including those of rows that were replaced long ago.
    let changed = store.rewrite(|draft| {
        ingest::forgotten::drop_restored_rows(draft)?;
        // Its findings may quote what was withdrawn long ago.
        if ingest::team::is_copy(draft)? {
            ingest::team::drop_history(draft)?;
        }
        let changed = text::mask_all(draft)?;
        // The stored seconds name tasks.
        ingest::profiles::save_all(draft)?;
        // They go before the store counts as masked, so that a kill cannot leave them behind.
        leftovers.iter().try_for_each(|path| files::remove(path))?;
        draft.note_masked().map(|()| changed)
    });
    let changed = changed.context("cannot mask the text that an earlier release stored")?;
    let removed: Vec<_> = leftovers.iter().map(|path| files::path_text(path)).collect();
    writeln!(io::stderr(), "{}", printable(&notice(changed, &removed))).ok();
    Ok(())
}

fn notice(changed: usize, removed: &[String]) -> String {
    let done = format!("Upgraded the store, and masked or shortened {} in it.", counted(changed, "value"));
    match removed {
        [] => done,
        _ => format!("{done} No copy with the old text is left: removed {}.", listed(removed, "and")),
    }
}
