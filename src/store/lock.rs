//! Waits for DuckDB's lock on the store, and keeps a process from opening a file that is being replaced.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::faults::explain_opening;

const LOCK_WAIT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// A brief lock on the store's folder: shared to open the store, exclusive to rename a file onto it.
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

/// Repeats an attempt to open the store for as long as another process holds it.
pub(super) fn waiting_for_lock<T>(store: &Path, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let mut told = false;
    loop {
        let guard = FolderLock::take(store, File::lock_shared);
        let message = match attempt() {
            Ok(opened) => return Ok(opened),
            Err(error) => error.to_string(),
        };
        drop(guard);
        if !message.contains("Could not set lock") {
            return Err(explain_opening(&message));
        }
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
