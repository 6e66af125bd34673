//! Keeps a session's state between two reads. It is a cache, so one that cannot be trusted counts as none.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::SessionState;
use crate::base::files;
use crate::ingest::{Source, positions};
use crate::profile;
use crate::settings::Places;

/// Raise it when a type in the state changes, since the file holds no names of fields.
const LAYOUT: u32 = 1;

/// A state that has not changed for this long is removed.
const LONGEST_REST: Duration = Duration::from_secs(7 * 86_400);

fn folder(places: &Places) -> PathBuf {
    places.live_folder().join("sessions")
}

pub(crate) fn remove_all(places: &Places) -> Result<()> {
    files::remove_folder(&folder(places))
}

/// The file opens with a checksum of the rest, which only the program that wrote it gets again.
pub(super) struct StateFile {
    folder: PathBuf,
    path: PathBuf,
    seed: u64,
}

impl StateFile {
    pub(super) fn of(source: &Source, transcript: &Path, places: &Places) -> Self {
        let versions = (env!("CARGO_PKG_VERSION"), LAYOUT, source.name, source.parser_version, profile::VERSION);
        let (folder, name) = (folder(places), format!("{:016x}", positions::file_hash(transcript)));
        Self { path: folder.join(name), folder, seed: xxh3_64(format!("{versions:?}").as_bytes()) }
    }

    pub(super) fn read(&self) -> Option<SessionState> {
        let bytes = files::read_bytes(&self.path).ok()??;
        let (_, state) = bytes.split_first_chunk().filter(|(sum, state)| **sum == self.checksum(state))?;
        postcard::from_bytes(state).ok()
    }

    pub(super) fn exists(&self) -> bool {
        self.path.exists()
    }

    pub(super) fn write(&self, state: &SessionState) -> Result<()> {
        if !self.exists() {
            files::create_private_folder(&self.folder)?;
            self.remove_old_ones();
        }
        let state = postcard::to_stdvec(state)?;
        files::write_atomically(&self.path, &[&self.checksum(&state)[..], &state].concat())
    }

    fn checksum(&self, state: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(state, self.seed).to_le_bytes()
    }

    fn remove_old_ones(&self) {
        let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        entries.filter(|entry| age(entry) > Some(LONGEST_REST)).for_each(|entry| drop(fs::remove_file(entry.path())));
    }
}
