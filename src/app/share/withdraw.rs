//! Takes a machine's part out of a team folder, or one project out of the part.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::Target;
use super::identity::Identity;
use super::names::Homes;
use super::part::{Contents, Part};
use super::projects::LocalProjects;
use super::record::Record;
use super::rows::{Choice, NewRows};
use crate::base::text::listed;
use crate::ingest::team::layout::{self, Manifest};
use crate::settings::projects::GitFolder;
use crate::store::Archive;

/// What was taken back, or would be.
#[derive(Default)]
pub(crate) struct Withdrawn {
    pub(crate) projects: Vec<String>,
    pub(crate) removed_parts: Vec<PathBuf>,
    /// The projects that this machine still shares.
    pub(crate) kept: Vec<String>,
    /// The same person's parts from other machines that still hold such rows.
    pub(crate) other_parts: Vec<OtherPart>,
    /// The other people who have a part with this machine's id.
    pub(crate) namesakes: Vec<String>,
}

pub(crate) struct OtherPart {
    pub(crate) person: String,
    pub(crate) machine: String,
}

/// The store must be unsealed. `project_name` is a `--project` that is no folder.
pub(crate) fn run(
    archive: &mut Archive,
    target: &Target,
    person: Option<&str>,
    project_name: Option<&str>,
) -> Result<Withdrawn> {
    archive.settings.unresolved_project = project_name.map(String::from);
    // The part may hold a project that the store does not know, or knows in several clones.
    let unknown_project = project_name.filter(|_| archive.resolve_project().is_err());
    let archive = &*archive;
    let team = target.existing_folder()?;
    let identity = Identity::of(archive, target.machine)?;
    let people = own_names(archive, &identity, &team, person, target.machine.is_some())?;
    let (mut withdrawn, mut names) = (Withdrawn::default(), None);
    for person in &people {
        let part = Part::open(layout::part_folder(&team, person, &identity.machine))?;
        if archive.settings.scope.project().is_none() && unknown_project.is_none() {
            withdrawn.removed_parts.push(part.folder.clone());
            if !target.is_dry_run {
                part.remove()?;
            }
            continue;
        }
        let contents = [part.contents()?];
        let local = LocalProjects::of(archive, &contents)?;
        let names = names.insert(match unknown_project {
            Some(name) => names_like(name, &contents[0], &local)?,
            None => names_in_scope(archive, &contents[0], &local)?,
        });
        take_out(archive, target, &team, &local, (part, contents), names, &mut withdrawn)?;
    }
    let homes = Homes::of(&archive.settings.places.home)?;
    withdrawn.other_parts = other_parts(&team, &people, &identity.machine, names.as_ref(), &homes);
    withdrawn.namesakes = identity.namesakes(&team, &people[0]);
    Ok(withdrawn)
}

/// The names, at least one, under which this machine's rows lie in the folder.
fn own_names(
    archive: &Archive,
    identity: &Identity,
    team: &Path,
    person: Option<&str>,
    is_id_chosen: bool,
) -> Result<Vec<String>> {
    let (people, folder) = (identity.people_in(team), team.display());
    if let Some(person) = person {
        let machines = layout::machines_of(team, person).unwrap_or_default();
        ensure!(!machines.is_empty(), "{person} has shared nothing into {folder}");
        ensure!(
            machines.contains(&identity.machine),
            "this machine has shared nothing into {folder}; take back {person}'s other parts with --machine {}",
            listed(&machines, "or")
        );
        return Ok(vec![person.to_owned()]);
    }
    ensure!(
        !people.is_empty(),
        "this machine has shared nothing into {folder}; with --as NAME, your other parts are listed"
    );
    let written: Vec<String> = people.iter().filter(|name| identity.has_written(team, name)).cloned().collect();
    if !written.is_empty() {
        return Ok(written);
    }
    // Anyone can choose an id, so a store with sessions of its own must have one of the part's.
    let may_be_own = |person: &str| {
        let has_threads = archive.store.holds("select exists (from raw.threads)", &[])?;
        let part = || Part::open(layout::part_folder(team, person, &identity.machine))?.contents();
        anyhow::Ok(!is_id_chosen || !has_threads || !part()?.common_ground(&archive.store)?.is_empty())
    };
    ensure!(
        people.len() == 1 && !identity.has_shared() && may_be_own(&people[0])?,
        "this store cannot tell whether the part of {} with the id {} is yours; if it is, name it with --as",
        listed(&people, "or"),
        identity.machine
    );
    Ok(people)
}

/// A team knows a project by its repository, so this covers every clone of it.
fn names_in_scope(archive: &Archive, contents: &Contents, local: &LocalProjects) -> Result<BTreeSet<String>> {
    let covered = local.in_scope(&archive.settings).covered;
    let logged = local.paths().filter(|path| covered.contains(path.project.as_str()));
    let mut names: BTreeSet<String> = logged.map(|path| path.shared_name.clone()).collect();
    // The part may hold rows of a folder whose logs are gone.
    if let Some(scope) = archive.settings.scope.project() {
        let repository = GitFolder::of(Path::new(scope)).and_then(|git| git.repository(&archive.settings.places.home));
        if repository.is_some() || names.is_empty() {
            names.insert(local.homes.project_name(scope, repository.as_deref()));
        }
    }
    // The project may have had another name when it was shared, unless that is now another project's.
    let is_meant = |path: &String| local.paths().any(|known| known.path == *path && names.contains(&known.shared_name));
    let known =
        contents.common_ground(&archive.store)?.into_iter().filter(|known| known.path.as_ref().is_some_and(is_meant));
    let earlier: Vec<String> = known.filter_map(|known| Some(local.homes.in_project_name(&known.name?))).collect();
    names.extend(earlier.into_iter().filter(|name| local.paths().all(|path| path.shared_name != *name)));
    Ok(names)
}

/// The part's one project that has this name, or whose name ends in it.
fn names_like(name: &str, contents: &Contents, local: &LocalProjects) -> Result<BTreeSet<String>> {
    let in_part: BTreeSet<String> =
        contents.projects().map(|project| local.homes.in_project_name(&project.name)).collect();
    let like: Vec<&String> = in_part
        .iter()
        .filter(|project| format!("/{project}").ends_with(&format!("/{}", name.to_lowercase())))
        .collect();
    match like[..] {
        [project] if !in_part.contains(name) => Ok([project.clone()].into()),
        [_, _, ..] if !in_part.contains(name) => {
            bail!("--project {name} could be {}; give the whole name", listed(&like, "or"))
        }
        _ => Ok([name.to_owned()].into()),
    }
}

fn take_out(
    archive: &Archive,
    target: &Target,
    team: &Path,
    local: &LocalProjects,
    (part, contents): (Part, [Contents; 1]),
    names: &BTreeSet<String>,
    withdrawn: &mut Withdrawn,
) -> Result<()> {
    let earlier = contents[0].manifest.as_ref().with_context(|| {
        format!(
            "{} lacks its manifest; let the folder sync, share again, or withdraw the whole part",
            part.folder.display()
        )
    })?;
    let mut record = Record::of(&archive.store, team, Some(earlier), local)?;
    let choice = Choice {
        named: BTreeSet::new(),
        takes_unplaced: false,
        withdrawn: names.clone(),
        with_errors: earlier.with_errors,
    };
    let rows = NewRows::merge(archive, local, &contents, &choice)?;
    contents[0].check_mendable(rows.months(), &record)?;
    let kept = rows.project_names();
    let before: Vec<String> =
        earlier.projects.iter().map(|project| local.homes.in_project_name(&project.name)).collect();
    let gone: Vec<String> = before.iter().filter(|name| names.contains(*name)).cloned().collect();
    ensure!(
        !gone.is_empty(),
        "{} holds nothing of {}; its projects are {}",
        part.folder.display(),
        listed(&Vec::from_iter(names), "or"),
        listed(&before, "and")
    );
    withdrawn.projects.extend(gone);
    withdrawn.kept.extend(kept);
    if rows.months().is_empty() {
        withdrawn.removed_parts.push(part.folder.clone());
        return if target.is_dry_run { Ok(()) } else { part.remove() };
    }
    if target.is_dry_run {
        return Ok(());
    }
    record.unname(&local.select(|path| names.contains(&path.shared_name)));
    part.replace(&rows, &contents[0], earlier.id.clone(), earlier.shared_at, record)
}

/// With `names`, only the parts that may hold one of those projects.
fn other_parts(
    team: &Path,
    people: &[String],
    own_machine: &str,
    names: Option<&BTreeSet<String>>,
    homes: &Homes,
) -> Vec<OtherPart> {
    let of_person = |person: &String| {
        let machines = layout::machines_of(team, person).unwrap_or_default();
        machines.into_iter().map(|machine| OtherPart { person: person.clone(), machine }).collect::<Vec<_>>()
    };
    let holds_any = |part: &OtherPart| {
        let manifest = Manifest::read(&layout::part_folder(team, &part.person, &part.machine)).ok().flatten();
        names.zip(manifest).is_none_or(|(names, manifest)| {
            manifest.projects.iter().any(|project| names.contains(&homes.in_project_name(&project.name)))
        })
    };
    people.iter().flat_map(of_person).filter(|part| part.machine != own_machine && holds_any(part)).collect()
}
