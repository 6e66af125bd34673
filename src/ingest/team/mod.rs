//! Copies the rows of a team folder into a store of their own, behind the same public tables as any logs.

mod bounds;
pub(crate) mod errors;
pub(crate) mod layout;
mod loading;
mod parts;

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use self::errors::OwnErrors;
use self::layout::Manifest;
use self::loading::Loading;
use self::parts::Part;
use super::prices;
use crate::base::queries;
use crate::settings::Settings;
use crate::settings::team::Team;
use crate::store::Store;

/// DuckDB would take most of the machine's memory before it used the disk.
const LEAST_MEMORY_BYTES: u64 = 1_450_000_000;
const MEMORY_BYTES_PER_ROW: u64 = 120;

/// The entry in `raw.meta` of a copy whose file still has the bytes of text that has left the folder.
const HAS_REMOVED_TEXT: &str = "has removed text";

/// A row of `shares`.
#[derive(PartialEq, Deserialize, Serialize)]
struct Share {
    person: String,
    machine: String,
    shared_at: Option<DateTime<Utc>>,
    problem: Option<String>,
}

/// What bringing a copy up to date has shown.
pub(crate) struct Refreshed {
    /// What had to be left out.
    pub(crate) problems: Vec<String>,
    pub(crate) has_changed: bool,
}

/// Brings the copy up to date. The store must be unsealed.
pub(crate) fn refresh(store: &Store, settings: &Settings, team: &Team, own_errors: &OwnErrors) -> Result<Refreshed> {
    let mut parts = parts::find(team);
    limit_memory(store, &parts)?;
    prices::save(store, settings)?;
    let of_parts = stamp(&parts, team);
    let stamp = || anyhow::Ok(format!("{of_parts} {:x}", xxh3_64(&serde_json::to_vec(&own_errors.known_in(store)?)?)));
    let has_changed = store.meta("team")? != Some(stamp()?);
    if has_changed {
        store.require_writing()?;
        parts.par_iter_mut().for_each(Part::verify);
        let loading = Loading { store, settings, team, own_errors };
        if loading.replace_rows(&parts).is_err() {
            loading.leave_out_unreadable(&mut parts)?;
            loading.replace_rows(&parts)?;
        }
    }
    let stored = || store.rows::<Share>("from raw.shares", &[]);
    let earlier_problems: BTreeMap<_, _> =
        stored()?.into_iter().filter_map(|share| Some(((share.person, share.machine), share.problem?))).collect();
    let share = |part: &Part| {
        let key = (team.person(&part.person), part.machine.clone());
        let problem = part.manifest.as_ref().err().map(|error| format!("{error:#}"));
        let problem = problem.or_else(|| earlier_problems.get(&key).cloned());
        Share { person: key.0, machine: key.1, shared_at: part.manifest.as_ref().ok().map(|it| it.shared_at), problem }
    };
    let shares: Vec<Share> = parts.iter().map(share).collect();
    if has_changed || shares != stored()? {
        store.transaction(|| {
            store.script("delete from raw.shares")?;
            store.insert("raw.shares", &shares)?;
            store.set_meta("team", &stamp()?)
        })?;
    }

    let folder = team.folder.display();
    let named = |share: Share| {
        Some(format!("{folder}/person={}/machine={} is left out: {}", share.person, share.machine, share.problem?))
    };
    let mut problems: Vec<String> = shares.into_iter().filter_map(named).collect();
    if parts.is_empty() {
        problems.push(format!("nobody has shared into {folder}; each person runs `retrolog share {folder} --as NAME`"));
    }
    Ok(Refreshed { problems, has_changed })
}

/// Whether a store is the copy of a team folder.
pub(crate) fn is_copy(store: &Store) -> Result<bool> {
    Ok(store.meta("team")?.is_some())
}

/// Whether the copy must be written to a fresh file, with [`note_fresh_file`], to lose what has left the folder.
pub(crate) fn needs_fresh_file(store: &Store) -> Result<bool> {
    Ok(store.meta(HAS_REMOVED_TEXT)?.is_some())
}

pub(crate) fn note_fresh_file(store: &Store) -> Result<()> {
    store.execute("delete from raw.meta where name = ?", &[HAS_REMOVED_TEXT.into()]).map(drop)
}

/// Removes the audit runs that were made on a copy.
pub(crate) fn drop_history(store: &Store) -> Result<()> {
    store.script(queries::text("team/drop_history.sql"))
}

fn usable(parts: &[Part]) -> impl Iterator<Item = (u64, &Part, &Manifest)> {
    (0..).zip(parts).filter_map(|(id, part)| Some((id, part, part.manifest.as_ref().ok()?)))
}

fn limit_memory(store: &Store, parts: &[Part]) -> Result<()> {
    if *store.location() == crate::settings::Location::Memory {
        return Ok(());
    }
    let rows = usable(parts).flat_map(|(.., manifest)| &manifest.files).map(|file| file.rows.min(1 << 32)).sum::<u64>();
    store.script(&format!("set memory_limit = '{}B'", LEAST_MEMORY_BYTES.max(rows.min(1 << 32) * MEMORY_BYTES_PER_ROW)))
}

/// Equal while the parts, what they are called and the way that they are loaded stay the same.
fn stamp(parts: &[Part], team: &Team) -> String {
    let mut digest = Xxh3::new();
    parts.iter().for_each(|part| part.stamp(&mut digest));
    for project in usable(parts).flat_map(|(.., manifest)| &manifest.projects) {
        digest.update(team.project(&project.name).as_bytes());
    }
    queries::folder("team/load").iter().for_each(|query| digest.update(query.sql.as_bytes()));
    format!("{:x}", digest.digest())
}
