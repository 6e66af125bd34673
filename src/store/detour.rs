//! Lets a writer past the store's readers: the name passes to a copy, and they go on with the file that they opened.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::fs::{FlockOperation, fcntl_lock};

use super::lock::FolderLock;
use super::open::with_suffix;
use crate::base::files;

/// Most readers are done within this time.
const BRIEF_READ: Duration = Duration::from_millis(250);

/// What a slow disk copies in a millisecond.
const BYTES_PER_MS: u64 = 500_000;

/// Beyond this, waiting would use up the time that a command has to get the store.
const MOST_PATIENCE: Duration = Duration::from_secs(10);

/// How long to wait for readers before copying: a brief read, and as long again as the copy may take.
pub(super) fn patience(store: &Path) -> Duration {
    let bytes = store.metadata().map_or(0, |file| file.len());
    (BRIEF_READ + Duration::from_millis(bytes / BYTES_PER_MS)).min(MOST_PATIENCE)
}

/// Where a file is made that is to take the store's place. Whoever may write the store may remove it.
pub(super) fn workshop(store: &Path) -> PathBuf {
    with_suffix(store, ".rewrite")
}

/// Puts a copy in the store's place, unless the store has a writer. `folder` must be held exclusively.
///
/// The copy has the same bytes, so the WAL of a killed writer belongs to it as well and stays where it is. The
/// readers took that WAL in when they opened the store.
pub(super) fn replace_by_copy(store: &Path, folder: &FolderLock) -> Result<()> {
    let cannot_copy = "it cannot be copied to let its readers go on";
    // A store that the user may not write must not become writable by being copied.
    let mut source = File::options().read(true).write(true).open(store).context(cannot_copy)?;
    // This is the lock that DuckDB takes to read, so it is granted only without a writer, and then keeps writers out.
    if fcntl_lock(&source, FlockOperation::NonBlockingLockShared).is_err() {
        return Ok(());
    }
    let workshop = workshop(store);
    files::remove_folder(&workshop)?;
    let draft = workshop.join("draft.duckdb");
    let mut place = || -> io::Result<()> {
        DirBuilder::new().mode(0o700).create(&workshop)?;
        let (mut copy, original) = (File::create_new(&draft)?, source.metadata()?);
        io::copy(&mut source, &mut copy)?;
        fchown(&copy, Some(original.uid()), Some(original.gid()))?;
        copy.set_permissions(original.permissions())?;
        copy.sync_all()?;
        fs::rename(&draft, store)
    };
    let placed = place().context(cannot_copy);
    let cleared = files::remove_folder(&workshop);
    folder.sync();
    placed.and(cleared)
}
