//! Adds this store's rows to a machine's part of a team folder, or takes rows back.
//!
//! A part is an archive like the store. It may hold rows that the store has never seen, so every share merges.

mod identity;
mod names;
mod part;
mod projects;
mod record;
mod rows;
pub(crate) mod withdraw;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::identity::Identity;
use self::part::{Contents, Part};
use self::projects::{LocalPath, LocalProjects};
use self::record::Record;
use self::rows::{Choice, NewRows};
use crate::base::files;
use crate::ingest::team::layout;
use crate::store::Archive;

/// What sharing and withdrawing have in common.
pub(crate) struct Target<'a> {
    pub(crate) folder: &'a Path,
    /// In place of the store's own id.
    pub(crate) machine: Option<&'a str>,
    pub(crate) is_dry_run: bool,
    /// Whether a share also brings up to date the projects that were named for the part before.
    pub(crate) adds_earlier_projects: bool,
}

/// What the part holds now, or would.
pub(crate) struct Shared {
    pub(crate) part: PathBuf,
    /// The projects that got this store's rows.
    pub(crate) projects: Vec<String>,
    /// The part's other projects.
    pub(crate) kept: Vec<String>,
    /// The projects below the named folder that are projects of their own.
    pub(crate) nested: Vec<String>,
    /// How many rows left the part because of a `forget`.
    pub(crate) forgotten_rows: u64,
    /// The parts that this store had under earlier names, whose rows have moved.
    pub(crate) moved_parts: Vec<PathBuf>,
    /// The other people who have a part with this machine's id.
    pub(crate) namesakes: Vec<String>,
    pub(crate) tables: BTreeMap<String, SharedTable>,
    /// Every distinct text of an error in the part.
    pub(crate) errors: Vec<String>,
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

impl Target<'_> {
    fn existing_folder(&self) -> Result<PathBuf> {
        self.folder.canonicalize().with_context(|| format!("cannot open the folder {}", self.folder.display()))
    }
}

/// Shares the projects in scope. The store must be unsealed.
pub(crate) fn run(archive: &Archive, target: &Target, person: &str, with_errors: bool) -> Result<Shared> {
    let Archive { store, settings, .. } = archive;
    let team = target.existing_folder().or_else(|_| std::path::absolute(target.folder))?;
    let identity = Identity::of(archive, target.machine)?;
    let folder = layout::part_folder(&team, person, &identity.machine);
    let former_folders = identity.former_parts(&team, person);
    if !folder.exists() {
        ensure!(
            settings.scope.project().is_none()
                || !LocalProjects::of(archive, &[])?.in_scope(settings).covered.is_empty(),
            "the store holds nothing for {}; `retrolog cost --by project` lists its projects",
            settings.describe()
        );
        if !target.is_dry_run {
            files::create_folder(&folder)?;
        }
    }
    let part = Part::open(folder)?;
    let former: Vec<Part> = former_folders.into_iter().map(Part::open).collect::<Result<_>>()?;
    let contents: Vec<Contents> = [&part].into_iter().chain(&former).map(Part::contents).collect::<Result<_>>()?;
    let local = LocalProjects::of(archive, &contents)?;
    let scope = local.in_scope(settings);
    let earlier = contents.iter().find_map(|contents| contents.manifest.as_ref());
    let mut record = Record::of(store, &team, earlier, &local)?;

    let in_part: BTreeSet<&str> = contents.iter().flat_map(Contents::projects).map(|it| it.name.as_str()).collect();
    let was_named = |path: &LocalPath| record.names(&path.project) && in_part.contains(path.shared_name.as_str());
    let mut named = local.select(|path| target.adds_earlier_projects && was_named(path));
    named.extend(&scope.covered);
    let takes_unplaced = settings.scope.project().is_none();
    if !takes_unplaced {
        record.name(&scope.covered);
    }
    let choice = Choice { named, takes_unplaced, withdrawn: BTreeSet::new(), with_errors };
    let rows = NewRows::merge(archive, &local, &contents, &choice)?;
    contents.iter().try_for_each(|contents| contents.check_mendable(rows.months(), &record))?;

    let (updated, kept): (Vec<_>, Vec<_>) = (rows.project_names().into_iter())
        .partition(|name| local.paths().any(|path| path.shared_name == *name && choice.named.contains(&*path.project)));
    let shared = Shared {
        part: part.folder.clone(),
        projects: updated,
        kept,
        nested: scope.nested.iter().map(|project| settings.places.abbreviate(project)).collect(),
        forgotten_rows: rows.forgotten,
        moved_parts: former.iter().map(|part| part.folder.clone()).collect(),
        namesakes: identity.namesakes(&team, person),
        tables: rows.summary(&contents[0], target.is_dry_run)?,
        errors: rows.errors()?,
    };
    if !target.is_dry_run {
        identity.note_name(store, person)?;
        let id = earlier.and_then(|manifest| manifest.id.clone());
        part.replace(&rows, &contents[0], id, settings.clock.now, record)?;
        former.into_iter().try_for_each(Part::remove)?;
    }
    Ok(shared)
}
