//! Corrects what earlier releases have stored, once, when their store is first opened.

use std::io::{self, Write};

use anyhow::{Context, Result};

use super::ingest::reopen;
use crate::base::{files, secrets, text};
use crate::ingest;
use crate::ingest::json::Extra;
use crate::ingest::shell::Command;
use crate::settings::Settings;
use crate::store::{Access, Archive, Store, is_masked_column, mask_row};

/// The columns of free text that format 6 had in the schema `raw`. Its other columns hold ids, names and places.
#[rustfmt::skip]
const FREE_TEXT: &[&str] = &[
    "command", "programs", "error", "task_preview", "stderr_tail", "extra", "flags", "reason", "subject", "message",
    "fix", "ignored_because", "evidence", "target", "detail", "tried", "remedy",
];

/// Opens the store without taking in new lines. One that an earlier release left is first masked by
/// today's rules, and gets its projects and prices anew.
pub(crate) fn open(settings: Settings, access: Access) -> Result<Archive> {
    let mut archive = open_masked(settings, access)?;
    if !ingest::is_unsettled(&archive.store)? {
        return Ok(archive);
    }
    if access == Access::ReadOnly {
        archive = reopen(archive, Access::Sealed)?;
    }
    ingest::settle(&archive.store, &archive.settings)?;
    if access == Access::ReadOnly { reopen(archive, access) } else { Ok(archive) }
}

fn open_masked(settings: Settings, access: Access) -> Result<Archive> {
    let archive = Archive::open_untouched(settings, access)?;
    if archive.store.is_masked()? {
        return Ok(archive);
    }
    let Archive { store, settings, .. } = archive;
    drop(store);
    let store = Store::open(&settings.store, Access::Sealed, settings.clock.tz)?;
    // Another process may have been quicker.
    if store.is_masked()? {
        drop(store);
    } else {
        let copies: Vec<_> = store.leftovers()?.iter().map(|path| files::path_text(path)).collect();
        // Only a fresh file is free of the old bytes, including those of rows that were replaced long ago.
        let changed = store.rewrite(mask_all).context("cannot mask the text that an earlier release stored")?;
        writeln!(io::stderr(), "{}", text::printable(&notice(changed, &copies))).ok();
    }
    Archive::open_untouched(settings, access)
}

fn notice(changed: usize, copies: &[String]) -> String {
    let done = format!("Upgraded the store, and masked or shortened {} in it.", text::counted(changed, "value"));
    let (has, it) = if copies.len() == 1 { ("has", "it") } else { ("have", "them") };
    match copies {
        [] => done,
        _ => format!(
            "{done} {} still {has} the old text, with any secrets in it; delete {it} once you no longer need a way back.",
            text::listed(copies, "and")
        ),
    }
}

fn mask_all(store: &Store) -> Result<usize> {
    let mut changed = 0;
    for table in store.tables()? {
        let is_inspected = table.name.starts_with("inspected.");
        let is_text = |column: &&str| FREE_TEXT.contains(column) || is_inspected && is_masked_column(column);
        if table.has("command") && table.has("programs") {
            changed += store.change_texts(&table.name, ("command", "programs"), programs_without_bodies)?;
        }
        for column in table.columns_of(&["VARCHAR"]).filter(is_text) {
            changed += store.change_texts(&table.name, (column, column), |old| {
                let new = masked(column, old);
                (new.as_deref() != Some(old)).then_some(new)
            })?;
        }
        for column in table.columns_of(&["JSON", "VARCHAR[]"]).filter(is_text) {
            changed += store.change_json(&table.name, column, |value| match value.as_object_mut() {
                Some(evidence) => mask_row(evidence),
                None => secrets::mask_strings(value),
            })?;
        }
    }
    store.note_masked()?;
    Ok(changed)
}

fn masked(column: &str, old: &str) -> Option<String> {
    match column {
        "command" => Command::of_stored(old).text,
        "extra" => Extra::of_stored(old).or_else(|| Some(secrets::mask_json_text(old).into_owned())),
        "flags" => Some(secrets::mask_json_text(old).into_owned()),
        _ => Some(secrets::mask(old).into_owned()),
    }
}

/// The lines of a body that was not recognised were taken for commands, so their first words are among the programs.
fn programs_without_bodies(old: &str) -> Option<Option<String>> {
    let command = Command::of_stored(old);
    (command.text.as_deref() != Some(&secrets::mask(old))).then_some(command.programs)
}
