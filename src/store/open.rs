//! Creates and opens the store, waiting for its lock and refusing files that are not ours.

use std::fs::{self, DirBuilder};
use std::io::Read;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use chrono_tz::Tz;
use duckdb::{AccessMode, Config, Connection};

use super::{Access, Location, Store};
use crate::files;

const LOCK_WAIT: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(50);

/// Most of the store's tables are tiny, and each takes at least one block per column.
const BLOCK_SIZE: &str = "16384";

/// The oldest DuckDB that can open a store. It is pinned so that an upgrade does not move it.
const STORAGE_VERSION: &str = "v2.0.0";

impl Store {
    /// Opens the store, first creating or migrating it if need be.
    pub(crate) fn open(location: &Location, access: Access, tz: Tz) -> Result<Self> {
        let store = match location {
            Location::Memory => {
                // Nothing is kept, so nothing may spill into the current folder either.
                let config = base_config()?.with("temp_directory", "")?;
                let store = Self::over(Connection::open_in_memory_with_flags(config)?, location);
                store.migrate()?;
                store
            }
            Location::File(path) => {
                open_file(path, access).with_context(|| format!("cannot open the store {}", path.display()))?
            }
        };
        store.execute("set global TimeZone = ?", &[tz.name().into()])?;
        if access == Access::Sealed {
            store.script("set enable_external_access = false; set lock_configuration = true")?;
        }
        Ok(store)
    }

    pub(super) fn over(connection: Connection, location: &Location) -> Self {
        Self { connection, location: location.clone(), in_transaction: false.into() }
    }
}

pub(super) fn base_config() -> Result<Config> {
    Ok(Config::default()
        .enable_autoload_extension(false)?
        .with("allow_community_extensions", "false")?
        .with("allow_persistent_secrets", "false")?
        // In DuckDB 2.0.0 this rewrite of `qualify row_number() = 1` can build a plan that fails.
        .with("disabled_optimizers", "top_n_window_elimination")?
        .with("default_block_size", BLOCK_SIZE)?
        .with("storage_compatibility_version", STORAGE_VERSION)?)
}

fn open_file(path: &Path, access: Access) -> Result<Store> {
    if !holds_a_database(path)? {
        create(path)?;
    }
    // Opening to write would fold a leftover WAL into a store that we may have to refuse.
    if access == Access::ReadOnly || with_suffix(path, ".wal").exists() {
        let store = connect(path, AccessMode::ReadOnly)?;
        if store.is_up_to_date()? && access == Access::ReadOnly {
            return Ok(store);
        }
    }
    let store = connect(path, AccessMode::ReadWrite)?;
    if !store.is_up_to_date()? {
        store.migrate()?;
    }
    if access == Access::ReadOnly {
        drop(store);
        return connect(path, AccessMode::ReadOnly);
    }
    Ok(store)
}

/// False for a missing or empty file. DuckDB would open a CSV or SQLite file too, so we look first.
fn holds_a_database(path: &Path) -> Result<bool> {
    let mut head = Vec::new();
    match files::open_regular(path) {
        Err(error) if files::is_absent(&error) => return Ok(false),
        opened => opened?.take(12).read_to_end(&mut head)?,
    };
    if !head.is_empty() && head.get(8..) != Some(b"DUCK") {
        bail!("it is not a DuckDB file, or it is damaged; restore a backup or name another store with --db");
    }
    Ok(!head.is_empty())
}

/// Builds the store under a temporary name, so that no process ever sees half of one.
fn create(path: &Path) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder).context("cannot create its folder")?;
    let scratch =
        tempfile::Builder::new().prefix(".retrolog-").tempdir_in(folder).context("cannot write to its folder")?;
    let draft = scratch.path().join("draft.duckdb");
    let store = connect(&draft, AccessMode::ReadWrite)?;
    store.migrate()?;
    store.script("checkpoint")?;
    drop(store);
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o600))?;

    // Of several processes that start at once, the first to hold this lock places its draft.
    let guard = fs::File::open(folder)?;
    guard.lock().ok();
    if !holds_a_database(path)? {
        // A WAL whose store was deleted would otherwise be replayed into the new one.
        let leftover = with_suffix(path, ".wal");
        if leftover.exists() {
            fs::rename(&leftover, with_suffix(path, ".wal.orphaned"))?;
        }
        fs::rename(&draft, path)?;
    }
    Ok(())
}

fn connect(path: &Path, mode: AccessMode) -> Result<Store> {
    let connection =
        waiting_for_lock(|| Ok(Connection::open_with_flags(path, base_config()?.access_mode(mode.clone())?)?))?;
    Ok(Store::over(connection, &Location::File(path.to_owned())))
}

/// Repeats an attempt to open the store for as long as another process holds it.
pub(super) fn waiting_for_lock<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    let mut told = false;
    loop {
        let message = match attempt() {
            Ok(opened) => return Ok(opened),
            Err(error) => error.to_string(),
        };
        if !message.contains("Could not set lock") {
            return Err(explain(&message));
        }
        let holder = lock_holder(&message);
        if started.elapsed() > LOCK_WAIT {
            bail!("{holder} still has it open after {} s; end that process or try again", LOCK_WAIT.as_secs());
        }
        if !told && started.elapsed() > Duration::from_secs(1) {
            eprintln!("Waiting for the store: {holder} has it open");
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

fn explain(message: &str) -> anyhow::Error {
    let next_step = if message.contains("Permission denied") || message.contains("Read-only") {
        "make it and its folder writable, or name another store with --db"
    } else if message.contains("newer version") {
        "it was left untouched; upgrade retrolog"
    } else {
        "it may be damaged and was left untouched; restore a backup or name another store with --db"
    };
    anyhow!("{}; {next_step}", message.lines().next().unwrap_or_default().trim_end_matches('.'))
}

/// `store.duckdb` and `.wal` give `store.duckdb.wal`.
pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
