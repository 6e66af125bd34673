//! Finds the parts of a team folder. They are other people's input, so each may turn out to be unusable.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xxhash_rust::xxh3::Xxh3;

use super::layout::{self, MANIFEST, Manifest};
use crate::settings::team::Team;

/// What one machine has shared.
pub(super) struct Part {
    pub(super) person: String,
    pub(super) machine: String,
    pub(super) folder: PathBuf,
    /// Or why it is left out.
    pub(super) manifest: Result<Manifest>,
}

pub(super) fn find(team: &Team) -> Vec<Part> {
    let mut parts = Vec::new();
    for person in &team.people {
        let part = |machine: &str| {
            let folder = layout::part_folder(&team.folder, person, machine);
            let manifest = read_manifest(&folder);
            Part { person: person.clone(), machine: machine.into(), folder, manifest }
        };
        match layout::machines_of(&team.folder, person) {
            Ok(machines) => parts.extend(machines.iter().map(|machine| part(machine))),
            Err(error) => parts.push(Part { manifest: Err(error).context("its folder cannot be read"), ..part("*") }),
        }
    }
    parts
}

fn read_manifest(folder: &std::path::Path) -> Result<Manifest> {
    Manifest::read(folder)?.with_context(|| format!("it has no {MANIFEST}, so it is not fully shared or synced yet"))
}

impl Part {
    /// Adds all that would differ if the part had changed.
    pub(super) fn stamp(&self, digest: &mut Xxh3) {
        digest.update(format!("{} {}", self.person, self.machine).as_bytes());
        match &self.manifest {
            Err(error) => digest.update(format!("{error:#}").as_bytes()),
            Ok(manifest) => {
                digest.update(format!("{:?}", manifest.projects).as_bytes());
                for file in &manifest.files {
                    let found = self.folder.join(&file.path).metadata().ok();
                    let found = found.map(|found| (found.size(), found.ctime(), found.ctime_nsec()));
                    digest.update(format!("{} {} {found:?}", file.path, file.sha256).as_bytes());
                }
            }
        }
    }

    /// Leaves the part out unless every file is whole. Its owner may have shared again since the manifest was read.
    pub(super) fn verify(&mut self) {
        let check = |manifest: Manifest| {
            for file in &manifest.files {
                file.check(&self.folder)?;
                let real = self.folder.join(&file.path).canonicalize()?;
                ensure!(real == self.folder.join(&file.path), "{} is reached through a link", file.path);
            }
            Ok(manifest)
        };
        let first = std::mem::replace(&mut self.manifest, Err(anyhow::anyhow!("unchecked")));
        self.manifest = first.and_then(|manifest| check(manifest).or_else(|_| check(read_manifest(&self.folder)?)));
    }
}
