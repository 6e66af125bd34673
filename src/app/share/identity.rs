//! Tells which parts of a team folder are this store's. A machine's id alone does not, since a store can be
//! cloned and two people can choose one `--machine`.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use crate::ingest;
use crate::ingest::team::layout;
use crate::settings::Location;
use crate::settings::team::values_of;
use crate::store::{Archive, Store};

const NAMES: &str = "shared as";

pub(super) struct Identity {
    pub(super) machine: String,
    /// The host, the home and the store's file, of which a clone has at least one of its own.
    place: String,
    /// A hash of each name that the store has shared under, with the machine and the place.
    names: BTreeSet<u64>,
}

pub(super) fn random_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

impl Identity {
    pub(super) fn of(Archive { store, settings, .. }: &Archive, machine: Option<&str>) -> Result<Self> {
        Ok(Self {
            machine: machine.map_or_else(|| own_id(store), |id| Ok(id.to_owned()))?,
            place: format!("{} {} {:?}", ingest::host_name(), settings.places.home.display(), store.location()),
            names: store.meta(NAMES)?.map(|list| serde_json::from_str(&list)).transpose()?.unwrap_or_default(),
        })
    }

    fn hash(&self, person: &str) -> u64 {
        xxh3_64([person, &self.machine, &self.place].join("\0").as_bytes())
    }

    /// Whether this very store has shared under a name.
    pub(super) fn has_used(&self, person: &str) -> bool {
        self.names.contains(&self.hash(person))
    }

    pub(super) fn has_shared(&self) -> bool {
        !self.names.is_empty()
    }

    /// Everyone who has a part with this machine's id.
    pub(super) fn people_in(&self, team: &Path) -> Vec<String> {
        let mut people = values_of("person", team).unwrap_or_default();
        people.retain(|person| layout::part_folder(team, person, &self.machine).exists());
        people
    }

    /// The parts that this store wrote under other names than `person`.
    pub(super) fn former_parts(&self, team: &Path, person: &str) -> Vec<PathBuf> {
        // Where the file system ignores case, two spellings are one folder.
        let is_same = |other: &Path| same_folder(other, &layout::part_folder(team, person, &self.machine));
        let names = self.people_in(team).into_iter().filter(|name| self.has_used(name));
        names.map(|name| layout::part_folder(team, &name, &self.machine)).filter(|part| !is_same(part)).collect()
    }

    pub(super) fn note_name(&self, store: &Store, person: &str) -> Result<()> {
        if self.has_used(person) {
            return Ok(());
        }
        let names: Vec<u64> = self.names.iter().copied().chain([self.hash(person)]).collect();
        store.transaction(|| store.set_meta(NAMES, &serde_json::to_string(&names)?))
    }
}

fn same_folder(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |folder: &Path| folder.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one) == identity(other)
}

fn own_id(store: &Store) -> Result<String> {
    if let Some(id) = store.meta("machine")? {
        return Ok(id);
    }
    if *store.location() == Location::Memory {
        bail!("a store in memory has no lasting id, so each share would add a part; give one with --machine");
    }
    let id = random_id();
    store.transaction(|| store.set_meta("machine", &id))?;
    Ok(id)
}
