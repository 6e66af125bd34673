//! Applies today's masking to the text that an earlier release stored.

use std::cell::RefCell;

use anyhow::Result;

use super::quotes::Changes;
use crate::base::secrets;
use crate::base::text::change_strings;
use crate::ingest::json::Extra;
use crate::ingest::shell::Command;
use crate::ingest::signature;
use crate::store::{Store, StoredTable, is_masked_column, mask_row};

/// The columns of free text in the schema `raw`. Its other columns hold ids, names and places.
#[rustfmt::skip]
const FREE_TEXT: &[&str] = &[
    "command", "programs", "error", "error_signature", "task_preview", "stderr_tail", "extra", "flags", "reason", "subject",
    "message", "fix", "ignored_because", "evidence", "target", "detail", "tried", "remedy",
];

/// The columns that a rule may quote in a finding.
const QUOTED: [&str; 4] = ["command", "error", "error_signature", "stderr_tail"];

/// Returns how many values changed.
pub(super) fn mask_all(store: &Store) -> Result<usize> {
    let (findings, others): (Vec<_>, Vec<_>) =
        store.tables()?.into_iter().partition(|table| table.name == "raw.findings");
    let (changes, mut changed) = (RefCell::new(Changes::default()), 0);
    for table in &others {
        changed += rename_programs(store, table)?;
        changed += mask_table(store, table, |column, old| {
            let new = masked(column, old);
            if QUOTED.contains(&column) {
                changes.borrow_mut().note(old, new.as_deref().unwrap_or_default());
            }
            new
        })?;
    }
    let changes = changes.into_inner();
    for table in &findings {
        changed += store.change_json(&table.name, "evidence", |evidence| {
            change_strings(evidence, &|text| *text = changes.requote(text))
        })?;
        changed += mask_table(store, table, |column, old| masked(column, &changes.requote(old)))?;
    }
    Ok(changed)
}

fn mask_table(store: &Store, table: &StoredTable, mask: impl Fn(&str, &str) -> Option<String>) -> Result<usize> {
    let is_inspected = table.name.starts_with("inspected.");
    let is_text = |column: &&str| FREE_TEXT.contains(column) || is_inspected && is_masked_column(column);
    let mut changed = 0;
    for column in table.columns_of(&["VARCHAR"]).filter(is_text) {
        changed += store.change_texts(&table.name, (column, column), |old| {
            let new = mask(column, old);
            (new.as_deref() != Some(old)).then_some(new)
        })?;
    }
    for column in table.columns_of(&["JSON", "VARCHAR[]"]).filter(is_text) {
        changed += store.change_json(&table.name, column, |value| match value.as_object_mut() {
            Some(evidence) => mask_row(evidence),
            None => secrets::mask_strings(value),
        })?;
    }
    Ok(changed)
}

fn masked(column: &str, old: &str) -> Option<String> {
    match column {
        "command" => Command::of_stored(old).text,
        "error" | "stderr_tail" => Some(signature::stored_error(old)),
        "error_signature" => signature::of_stored(old),
        "extra" => Extra::of_stored(old).or_else(|| Some(secrets::mask_json_text(old).into_owned())),
        "flags" => Some(secrets::mask_json_text(old).into_owned()),
        _ => Some(secrets::mask(old).into_owned()),
    }
}

/// Words of what is now dropped from a command may have been taken for its programs or its task. Where the stored
/// command is only the start of a long one, those say more than it does, and stay unless they may be lines of a body.
fn rename_programs(store: &Store, table: &StoredTable) -> Result<usize> {
    let (may_have_bodies, mut changed) = (!store.was_ever_masked()?, 0);
    for column in ["programs", "task"].into_iter().filter(|column| table.has("command") && table.has(column)) {
        changed += store.change_texts(&table.name, ("command", column), |old| {
            let Command { text, programs, task, .. } = Command::of_stored(old);
            let is_outdated = text.as_deref() != Some(&secrets::mask(old)) && (may_have_bodies || !old.ends_with('…'));
            is_outdated.then_some(if column == "task" { task } else { programs })
        })?;
    }
    Ok(changed)
}
