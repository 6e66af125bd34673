//! Tells which parts of a team folder are this store's. A machine's id alone does not, since a store can be
//! cloned and two people can choose one `--machine`.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::files;
use crate::ingest;
use crate::ingest::team::layout::{self, Manifest};
use crate::settings::Location;
use crate::settings::team::values_of;
use crate::store::{Archive, Store};

const NAMES: &str = "shared as";

/// This stands for any name among the hashes.
const ANYONE: &str = "";

pub(super) struct Identity {
    pub(super) machine: String,
    /// The host, the home and the store's file, of which a clone has at least one of its own.
    place: String,
    /// A hash of each name that the store has shared under, with the machine and the place.
    names: BTreeSet<u64>,
    /// No name was noted for layout 1. A store that has not shared since, nor been on another host, wrote such a part.
    owns_layout_1: bool,
}

pub(super) fn random_id() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}

impl Identity {
    pub(super) fn of(Archive { store, settings, .. }: &Archive, machine: Option<&str>) -> Result<Self> {
        let host = ingest::host_name();
        let has_moved = "select exists (from raw.sources where host <> ?)";
        let names: Option<_> = store.meta(NAMES)?.map(|list| serde_json::from_str(&list)).transpose()?;
        Ok(Self {
            machine: machine.map_or_else(|| own_id(store), |id| Ok(id.to_owned()))?,
            place: format!("{host} {} {:?}", settings.places.home.display(), store.location()),
            owns_layout_1: machine.is_none() && names.is_none() && !store.holds(has_moved, &[host.into()])?,
            names: names.unwrap_or_default(),
        })
    }

    fn hash(&self, person: &str) -> u64 {
        xxh3_64([person, &self.machine, &self.place].join("\0").as_bytes())
    }

    /// Whether this very store has written a person's part.
    pub(super) fn has_written(&self, team: &Path, person: &str) -> bool {
        let manifest = || Manifest::read(&layout::part_folder(team, person, &self.machine)).ok().flatten();
        self.names.contains(&self.hash(person)) || self.owns_layout_1 && manifest().is_some_and(|it| it.layout == 1)
    }

    /// Whether this very store has shared with this id, and so knows its names.
    pub(super) fn has_shared(&self) -> bool {
        self.names.contains(&self.hash(ANYONE))
    }

    /// Everyone who has a part with this machine's id.
    pub(super) fn people_in(&self, team: &Path) -> Vec<String> {
        let mut people = values_of("person", team).unwrap_or_default();
        people.retain(|person| layout::part_folder(team, person, &self.machine).exists());
        people
    }

    /// Those of them, other than `person`, whose part this store has not written.
    pub(super) fn namesakes(&self, team: &Path, person: &str) -> Vec<String> {
        self.people_in(team).into_iter().filter(|name| name != person && !self.has_written(team, name)).collect()
    }

    /// The parts that this store wrote under other names than `person`.
    pub(super) fn former_parts(&self, team: &Path, person: &str) -> Vec<PathBuf> {
        // Where the file system ignores case, two spellings are one folder.
        let is_same = |other: &Path| files::is_same(other, &layout::part_folder(team, person, &self.machine));
        let names = self.people_in(team).into_iter().filter(|name| self.has_written(team, name));
        names.map(|name| layout::part_folder(team, &name, &self.machine)).filter(|part| !is_same(part)).collect()
    }

    pub(super) fn note_name(&self, store: &Store, person: &str) -> Result<()> {
        if self.names.contains(&self.hash(person)) {
            return Ok(());
        }
        let names: Vec<u64> = self.names.iter().copied().chain([person, ANYONE].map(|name| self.hash(name))).collect();
        store.transaction(|| store.set_meta(NAMES, &serde_json::to_string(&names)?))
    }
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
