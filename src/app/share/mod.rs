//! Writes this machine's part of a team folder, or takes it back.
//!
//! New files get new names, the manifest is replaced last, and only then are the old files removed.
//! So a reader has one whole state or the other, whenever this is killed.

mod projects;
mod tables;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use self::projects::{Giveaways, Selection};
use self::tables::{Month, Tables};
use crate::base::files;
use crate::ingest::team::layout::{self, MANIFEST, Manifest, Newer, SharedFile};
use crate::settings::Location;
use crate::settings::team::values_of;
use crate::store::Archive;

/// No reader or lake engine looks into a folder whose name starts with a dot.
const STAGING: &str = ".staging";

pub(crate) struct Request<'a> {
    pub(crate) folder: &'a Path,
    /// Needed unless something is taken back.
    pub(crate) person: Option<&'a str>,
    /// In place of the store's own id.
    pub(crate) machine: Option<&'a str>,
    pub(crate) withdraws: bool,
    pub(crate) is_dry_run: bool,
}

/// What the part holds now, or would.
#[derive(Default)]
pub(crate) struct Outcome {
    /// `None` when nothing of this machine is left in the folder.
    pub(crate) part: Option<PathBuf>,
    pub(crate) projects: Vec<String>,
    /// The projects that it held before, and no longer does.
    pub(crate) taken_back: Vec<String>,
    pub(crate) removed_parts: Vec<PathBuf>,
    pub(crate) tables: BTreeMap<String, SharedTable>,
}

#[derive(Default)]
pub(crate) struct SharedTable {
    pub(crate) rows: u64,
    pub(crate) months: usize,
    pub(crate) changed_months: usize,
    /// Only filled in for a dry run.
    pub(crate) columns_of_text: Vec<String>,
}

/// A name becomes a folder on every system that syncs it.
pub(crate) fn check_name(name: &str) -> Result<String> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " ._-@+'".contains(c));
    let has_edges = name.starts_with(char::is_alphanumeric) && !name.ends_with([' ', '.']);
    ensure!(
        is_plain && has_edges && name.len() <= 64,
        "use up to 64 letters, digits, spaces and . _ - @, starting with a letter or digit"
    );
    Ok(name.to_owned())
}

/// The store must be unsealed.
pub(crate) fn run(archive: &Archive, request: &Request) -> Result<Outcome> {
    if !request.is_dry_run && !request.withdraws {
        files::create_folder(request.folder)?;
    }
    let team = match request.folder.canonicalize() {
        Err(_) if request.is_dry_run => std::path::absolute(request.folder)?,
        found => found.with_context(|| format!("cannot open the folder {}", request.folder.display()))?,
    };
    let machine = request.machine.map_or_else(|| machine_id(archive), |id| Ok(id.to_owned()))?;
    // The store may have been shared under another name before.
    let mut names = values_of("person", &team).unwrap_or_default();
    names.retain(|name| layout::part_folder(&team, name, &machine).exists());
    let giveaways = Giveaways::of(archive)?;
    let selection = Selection::of(archive, &team, &giveaways, request.withdraws)?;

    let person = request.person.filter(|_| !request.withdraws).or(names.first().map(String::as_str));
    let Some(person) = person else { bail!("this machine has shared nothing into {}", team.display()) };
    let part = layout::part_folder(&team, person, &machine);
    let mut outcome = match selection.paths.is_empty() {
        true if request.withdraws => Outcome::default(),
        true if names.is_empty() => bail!(
            "the store holds nothing for {}; `retrolog cost --by project` lists its projects",
            archive.settings.describe()
        ),
        _ => write_part(archive, &part, &selection, &giveaways, request.is_dry_run)?,
    };
    outcome.removed_parts = names.iter().map(|name| layout::part_folder(&team, name, &machine)).collect();
    outcome.removed_parts.retain(|other| Some(other) != outcome.part.as_ref());
    if !request.is_dry_run {
        outcome.removed_parts.iter().try_for_each(|part| remove_part(part))?;
        selection.remember(archive)?;
    }
    Ok(outcome)
}

fn machine_id(Archive { store, .. }: &Archive) -> Result<String> {
    if let Some(id) = store.meta("machine")? {
        return Ok(id);
    }
    if *store.location() == Location::Memory {
        bail!("a store in memory has no lasting id, so each share would add a part; give one with --machine");
    }
    let id = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
    store.transaction(|| store.set_meta("machine", &id))?;
    Ok(id)
}

fn write_part(
    archive: &Archive,
    part: &Path,
    selection: &Selection,
    giveaways: &Giveaways,
    is_dry_run: bool,
) -> Result<Outcome> {
    let cannot_write = || format!("cannot write to {}", part.display());
    // Two stores may have been given one id.
    let _turn = match is_dry_run {
        true => None,
        false => {
            files::create_folder(part)?;
            Some(fs::File::open(part).inspect(|folder| drop(folder.lock())).with_context(cannot_write)?)
        }
    };
    let earlier = match Manifest::read(part) {
        Err(error) if error.is::<Newer>() => return Err(error.context(cannot_write())),
        // Whatever else is wrong with it, the part is written afresh.
        read => read.ok().flatten(),
    };
    let tables = Tables::prepare(&archive.store, selection, giveaways)?;
    let (months, projects) = (tables.months()?, selection.projects());
    let (mut kept, mut changed) = (Vec::new(), Vec::new());
    let mut outcome = Outcome { part: Some(part.to_owned()), ..Outcome::default() };
    for month in &months {
        let files: Vec<&SharedFile> =
            earlier.iter().flat_map(|it| &it.files).filter(|file| file.digest == month.digest).collect();
        let is_current = !files.is_empty() && files.iter().all(|file| file.check(part).is_ok());
        if is_current {
            kept.extend(files.into_iter().cloned())
        } else {
            changed.push(month)
        }
        let table = outcome.tables.entry(month.table().to_owned()).or_default();
        table.rows += month.rows;
        table.months += 1;
        table.changed_months += usize::from(!is_current);
    }
    outcome.projects = projects.iter().map(|project| project.name.clone()).collect();
    outcome.projects.dedup();
    let before = earlier.iter().flat_map(|manifest| &manifest.projects).map(|project| project.name.clone());
    outcome.taken_back = before.filter(|name| !outcome.projects.contains(name)).collect();
    if is_dry_run {
        for (name, table) in &mut outcome.tables {
            table.columns_of_text = tables.columns_of_text(name)?;
        }
        return Ok(outcome);
    }

    let staging = part.join(STAGING);
    files::remove_folder(&staging)?;
    files::create_folder(&staging)?;
    for of_table in changed.chunk_by(|one: &&Month, other| one.table() == other.table()) {
        kept.extend(tables.write(of_table, part, &staging).with_context(cannot_write)?);
    }
    kept.sort_by(|one, other| one.path.cmp(&other.path));
    let manifest = Manifest { layout: layout::VERSION, shared_at: archive.settings.clock.now, projects, files: kept };
    files::write_atomically(&part.join(MANIFEST), (serde_json::to_string_pretty(&manifest)? + "\n").as_bytes())?;
    files::remove_folder(&staging)?;
    remove_unlisted(part, &manifest).with_context(cannot_write)?;
    Ok(outcome)
}

/// Removes the files of earlier shares and of killed ones, and the folders that this leaves empty.
fn remove_unlisted(part: &Path, manifest: &Manifest) -> Result<()> {
    let listed: HashSet<PathBuf> = manifest.files.iter().map(|file| part.join(&file.path)).collect();
    for entry in WalkDir::new(part).min_depth(1).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            fs::remove_dir(entry.path()).ok();
        } else if entry.depth() > 1 && !listed.contains(entry.path()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Without its manifest, what is left of a part after a kill is named as incomplete, and withdrawing again removes it.
fn remove_part(part: &Path) -> Result<()> {
    fs::remove_file(part.join(MANIFEST)).ok();
    files::remove_folder(part)?;
    // The person may have other machines.
    part.parent().map(fs::remove_dir);
    Ok(())
}
