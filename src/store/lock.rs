//! Says who may open the store when, and keeps a process from opening a file that is being replaced.
//!
//! DuckDB admits one writer or any number of readers. Everyone waits for a writer, which never waits for a person.
//! A reader may last for hours, so a writer that finds only readers soon [leaves the file to them](super::detour).

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::detour;
use super::faults::explain_opening;
use crate::base::files;

const LOCK_WAIT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// How DuckDB says that another process has the file.
const IS_LOCKED: &str = "Could not set lock";

/// How many files this process has open to write.
static WRITERS: AtomicUsize = AtomicUsize::new(0);

/// Whether other processes would have to wait for as long as this one does.
pub(crate) fn keeps_others_waiting() -> bool {
    WRITERS.load(Ordering::Relaxed) > 0
}

/// What goes with a connection to a file. It must be dropped after that connection.
pub(super) enum Hold {
    /// DuckDB's own lock is lost when the process closes any descriptor of the file, as a query that reads the file
    /// does. A `flock` is not, so a reader has one as well, and writers look for it.
    Reading {
        _flock: Option<File>,
    },
    Writing,
}

impl Drop for Hold {
    fn drop(&mut self) {
        if let Self::Writing = self {
            WRITERS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// A brief lock on the store's folder: shared to open the store for reading, exclusive to open it for writing or to
/// rename a file onto it.
///
/// DuckDB opens a file and then locks it, and between the two the name could pass to another file.
/// Where a file system has no such locks, the work goes on without.
pub(super) struct FolderLock(Option<File>);

impl FolderLock {
    pub(super) fn exclusive(store: &Path) -> Self {
        Self::take(store, File::lock)
    }

    fn take(store: &Path, lock: fn(&File) -> io::Result<()>) -> Self {
        Self(store.parent().and_then(|folder| File::open(folder).ok()).filter(|folder| lock(folder).is_ok()))
    }

    pub(super) fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// Makes a rename in the folder outlast a loss of power.
    pub(super) fn sync(&self) {
        self.0.as_ref().map(File::sync_all);
    }
}

/// Opens the store with `open`, which only reads, as soon as nobody writes it.
pub(super) fn to_read<T>(store: &Path, open: impl Fn() -> Result<T>) -> Result<(T, Hold)> {
    waiting(|_| {
        let _folder = FolderLock::take(store, File::lock_shared);
        let opened = open()?;
        // The descriptor is kept even if the lock is refused, since closing it would drop DuckDB's.
        let flock = files::open_regular(store).ok().inspect(|file| drop(file.try_lock_shared()));
        Ok((opened, Hold::Reading { _flock: flock }))
    })
}

/// Opens the store with `open`, which writes, as soon as nobody else writes it.
pub(super) fn to_write<T>(store: &Path, open: impl Fn() -> Result<T>) -> Result<(T, Hold)> {
    let attempt = || if has_readers(store) { Err(anyhow!(IS_LOCKED)) } else { open() };
    let (patience, mut copy_failure) = (detour::patience(store), None);
    let opened = waiting(|waited| {
        let folder = FolderLock::exclusive(store);
        match attempt() {
            Err(error) if is_locked(&error) && waited >= patience && folder.is_held() && copy_failure.is_none() => {
                copy_failure = detour::replace_by_copy(store, &folder).err();
                attempt()
            }
            opened => opened,
        }
    });
    let opened = opened.map_err(|error| match copy_failure {
        Some(failure) => anyhow!("{error:#}; {failure:#}"),
        None => error,
    })?;
    WRITERS.fetch_add(1, Ordering::Relaxed);
    Ok((opened, Hold::Writing))
}

fn has_readers(store: &Path) -> bool {
    files::open_regular(store).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn is_locked(error: &anyhow::Error) -> bool {
    error.to_string().contains(IS_LOCKED)
}

/// Repeats an attempt to open the store for as long as another process holds it. The attempt is told how long that has been.
fn waiting<T>(mut attempt: impl FnMut(Duration) -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let mut told = false;
    loop {
        let message = match attempt(started.elapsed()) {
            Ok(opened) => return Ok(opened),
            Err(error) if is_locked(&error) => error.to_string(),
            Err(error) => return Err(explain_opening(&error.to_string())),
        };
        let holder = lock_holder(&message);
        if started.elapsed() > LOCK_WAIT {
            bail!("{holder} still has it open after {} s; end that process or try again", LOCK_WAIT.as_secs());
        }
        if !told && started.elapsed() > Duration::from_secs(1) {
            writeln!(io::stderr(), "Waiting for the store: {holder} has it open").ok();
            told = true;
        }
        thread::sleep(LOCK_POLL);
    }
}

/// Picks "/usr/bin/duckdb (PID 7)" out of DuckDB's message.
fn lock_holder(message: &str) -> &str {
    let holder = message.split_once("is held in ").and_then(|(_, rest)| rest.split_inclusive(')').next());
    holder.unwrap_or("another process")
}
