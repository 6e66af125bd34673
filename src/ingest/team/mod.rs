//! Copies the rows of a team folder into a store of their own, behind the same public tables as any logs.

pub(crate) mod layout;
mod parts;

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use self::layout::Manifest;
use self::parts::Part;
use super::prices;
use super::transcripts::merge;
use crate::base::{files, queries};
use crate::settings::Settings;
use crate::settings::projects::ShortNames;
use crate::settings::team::Team;
use crate::store::Store;

/// DuckDB would take most of the machine's memory before it used the disk.
const LEAST_MEMORY_BYTES: u64 = 1_450_000_000;
const MEMORY_BYTES_PER_ROW: u64 = 120;

/// A row of `shares`.
#[derive(Deserialize, Serialize)]
struct Share {
    person: String,
    machine: String,
    shared_at: Option<DateTime<Utc>>,
    problem: Option<String>,
}

/// Brings the copy up to date, and returns what had to be left out. The store must be unsealed.
pub(crate) fn refresh(store: &Store, settings: &Settings, team: &Team) -> Result<Vec<String>> {
    let mut parts = parts::find(team);
    limit_memory(store, &parts)?;
    prices::save(store, settings)?;
    let stamp = stamp(&parts, team);
    let is_current = store.meta("team")?.as_ref() == Some(&stamp);
    if !is_current {
        parts.par_iter_mut().for_each(Part::verify);
        let load_all = |parts: &[Part]| store.transaction(|| load(store, settings, team, parts));
        if load_all(&parts).is_err() {
            leave_out_unreadable(store, settings, team, &mut parts)?;
            load_all(&parts)?;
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
    store.transaction(|| {
        store.script("delete from raw.shares")?;
        store.insert("raw.shares", &shares)?;
        store.set_meta("team", &stamp)
    })?;

    let folder = team.folder.display();
    let named = |share: Share| {
        Some(format!("{folder}/person={}/machine={} is left out: {}", share.person, share.machine, share.problem?))
    };
    let mut problems: Vec<String> = shares.into_iter().filter_map(named).collect();
    if parts.is_empty() {
        problems.push(format!("nobody has shared into {folder}; each person runs `retrolog share {folder} --as NAME`"));
    }
    Ok(problems)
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

/// A file can be whole and still hold something else than its table. Only loading each part alone shows which.
fn leave_out_unreadable(store: &Store, settings: &Settings, team: &Team, parts: &mut [Part]) -> Result<()> {
    // If that fails, the fault is not in any part.
    store.rehearse(|| load(store, settings, team, &[]))?;
    for part in parts {
        part.verify();
        if let Err(error) = store.rehearse(|| load(store, settings, team, std::slice::from_ref(part))) {
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            part.manifest = Err(anyhow::anyhow!("its rows cannot be read: {cause}"));
        }
    }
    Ok(())
}

fn load(store: &Store, settings: &Settings, team: &Team, parts: &[Part]) -> Result<()> {
    #[derive(Serialize)]
    struct Source {
        source_id: u64,
        person: String,
    }
    #[derive(Serialize)]
    struct PartFile {
        part_file: usize,
        source_id: u64,
        person: String,
    }

    store.script(queries::text("team/clear.sql"))?;
    let source = |(source_id, part, _): (u64, &Part, _)| Source { source_id, person: team.person(&part.person) };
    store.insert("raw.sources", &usable(parts).map(source).collect::<Vec<_>>())?;
    save_projects(store, settings, team, parts)?;
    store.set_variable("hidden_names", "varchar", team.hidden_names.as_ref().map(|names| names.as_str()).into())?;
    let once = |text: &str| format!(r"regexp_replace({text}, getvariable('hidden_names'), '\1someone\2', 'g')");
    let unnamed = if team.hidden_names.is_some() { once(&once("text")) } else { "text".into() };
    store.script(&format!("create or replace temp macro unnamed(text) as {unnamed}"))?;

    // A table that a later release adds to this layout has no query here, and is passed over.
    for table in queries::folder("team/load") {
        let (mut paths, mut listed) = (Vec::new(), Vec::new());
        for (source_id, part, manifest) in usable(parts) {
            for file in manifest.files.iter().filter(|file| file.table() == table.name) {
                listed.push(PartFile { part_file: paths.len(), source_id, person: team.person(&part.person) });
                paths.push(without_wildcards(&files::path_text(&part.folder.join(&file.path))));
            }
        }
        if paths.is_empty() {
            continue;
        }
        store.set_variable("files", "json::varchar[]", serde_json::to_string(&paths)?.into())?;
        store
            .script("create or replace temp table part_files (part_file ubigint, source_id ubigint, person varchar)")?;
        store.insert("part_files", &listed)?;
        store.script(queries::text("team/incoming.sql"))?;
        store.script(table.sql)?;
        store.script("drop view incoming; drop view copies; drop table contested; drop table part_files")?;
    }
    merge::settle(store, false)?;
    prices::look_up_models(store)
}

/// DuckDB reads a file's name as a glob.
fn without_wildcards(path: &str) -> String {
    path.chars().map(|c| if "*?[".contains(c) { format!("[{c}]") } else { c.into() }).collect()
}

/// A shared project's name stands where a logged path does in a store of logs.
fn save_projects(store: &Store, settings: &Settings, team: &Team, parts: &[Part]) -> Result<()> {
    #[derive(Serialize)]
    struct Placed<'a> {
        path: &'a str,
        project: &'a str,
        name: &'a str,
        repository: Option<&'a str>,
    }
    let mut shared: BTreeMap<&str, (String, bool)> = BTreeMap::new();
    for project in usable(parts).flat_map(|(.., manifest)| &manifest.projects) {
        shared.entry(&project.name).or_insert_with(|| (team.project(&project.name), false)).1 |= project.is_repository;
    }
    let names = ShortNames::new(shared.values().map(|(project, _)| project.as_str()), &settings.places);
    let is_repository =
        |name: &String| shared.values().any(|(project, is_repository)| project == name && *is_repository);
    let rows = shared.iter().map(|(path, (project, _))| Placed {
        path,
        project,
        name: names.of(project),
        repository: is_repository(project).then_some(project),
    });
    store.insert("raw.logged_paths", &rows.collect::<Vec<_>>())
}
