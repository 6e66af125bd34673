//! Creates and opens the store, waiting for its lock and refusing files that are not ours.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use chrono_tz::Tz;
use duckdb::{AccessMode, Config, Connection};

use super::lock::{self, FolderLock};
use super::query::plain;
use super::{Access, Store};
use crate::base::files;
use crate::settings::Location;

const DRAFT_PREFIX: &str = ".retrolog-new-store-";

/// Small blocks suit the many tiny tables. With smaller ones than this DuckDB cannot bit-pack
/// integers, and a large store doubles.
const BLOCK_SIZE: &str = "65536";

/// The oldest DuckDB that can open a store. It is pinned so that an upgrade does not move it.
const STORAGE_VERSION: &str = "v2.0.0";

/// A commit of more than this goes straight into the store's file, as a checkpoint. Through the WAL its rows would be
/// written and synced twice, since the store is closed soon after. Until a checkpoint ends, the file is as it was.
const MOST_THROUGH_WAL: &str = "256KiB";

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
            store.seal()?;
        }
        Ok(store)
    }

    /// Keeps the connection from other files and locks its configuration, for good.
    pub(crate) fn seal(&self) -> Result<()> {
        self.script(
            "set enable_external_access = false; set allowed_configs = ['threads', 'external_threads']; set lock_configuration = true",
        )
    }

    pub(super) fn over(connection: Connection, location: &Location) -> Self {
        let (in_transaction, provided, digests, replacements, shared_window, view_variables, own_database) =
            Default::default();
        Self {
            connection,
            hold: None,
            location: location.clone(),
            in_transaction,
            provided,
            digests,
            replacements,
            shared_window,
            view_variables,
            own_database,
        }
    }

    pub(crate) fn has_wal(&self) -> bool {
        matches!(&self.location, Location::File(path) if with_suffix(path, ".wal").exists())
    }

    /// A second connection, for another thread. It has variables and temporary views of its own.
    pub(crate) fn twin(&self) -> Result<Self> {
        let twin = Self::over(self.connection.try_clone().map_err(plain)?, &self.location);
        Self { hold: self.hold.clone(), ..twin }.with_view_of(self)?.writing_like(self)
    }
}

pub(super) fn base_config() -> Result<Config> {
    Ok(Config::default()
        .enable_autoload_extension(false)?
        .with("allow_community_extensions", "false")?
        .with("allow_persistent_secrets", "false")?
        // In DuckDB 2.0.0 this rewrite of `qualify row_number() = 1` can build a plan that fails.
        .with("disabled_optimizers", "top_n_window_elimination")?
        // Each full row group is compressed at once, while the next lines are being parsed.
        .with("write_buffer_row_group_count", "1")?
        .with("checkpoint_threshold", MOST_THROUGH_WAL)?
        .with("default_block_size", BLOCK_SIZE)?
        .with("storage_compatibility_version", STORAGE_VERSION)?)
}

fn open_file(path: &Path, access: Access) -> Result<Store> {
    // A rename must replace the file that a link leads to, and never the link.
    let target =
        path.is_symlink().then(|| path.canonicalize()).transpose().context("it is a link that leads nowhere")?;
    let path = target.as_deref().unwrap_or(path);
    let wal = with_suffix(path, ".wal");
    if wal.metadata().is_ok_and(|wal| !wal.is_file()) {
        bail!("{} is not a regular file; move it away", wal.display());
    }
    if !holds_a_database(path)? {
        create(path)?;
    }
    super::cut_short::refuse(path)?;
    // Opening to write would fold a leftover WAL into a store that we may have to refuse.
    if access == Access::ReadOnly || wal.exists() {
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
    // A run that was killed while it copied the store has left that copy. One that cannot be removed harms no write.
    files::remove_folder(&super::detour::workshop(path)).ok();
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
    files::create_private_folder(folder).context("cannot create its folder")?;
    // Of several processes that start at once, the first to hold this lock makes the store.
    let guard = FolderLock::exclusive(path);
    if holds_a_database(path)? {
        return Ok(());
    }
    if guard.is_held() {
        let is_draft = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX);
        let of_killed_runs = folder.read_dir().into_iter().flatten().flatten().filter(is_draft);
        of_killed_runs.for_each(|draft| drop(fs::remove_dir_all(draft.path())));
    }
    let scratch =
        tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(folder).context("cannot write to its folder")?;
    let draft = scratch.path().join("draft.duckdb");
    super::empty::write(&draft)?;
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o600))?;

    // Where the folder cannot be locked, another process may have been quicker.
    if !holds_a_database(path)? {
        // A WAL whose store was deleted would otherwise be replayed into the new one.
        let leftover = with_suffix(path, ".wal");
        if leftover.exists() {
            fs::rename(&leftover, with_suffix(path, ".wal.orphaned"))?;
        }
        fs::rename(&draft, path)?;
    }
    drop(scratch);
    guard.sync();
    Ok(())
}

pub(super) fn connect(path: &Path, mode: AccessMode) -> Result<Store> {
    let open = |config: Config| Ok(Connection::open_with_flags(path, config.access_mode(mode.clone())?)?);
    let (connection, hold) = match mode {
        AccessMode::ReadOnly => lock::to_read(path, || open(readers_config(path)?))?,
        _ => lock::to_write(path, || open(base_config()?))?,
    };
    Ok(Store { hold: Some(Arc::new(hold)), ..Store::over(connection, &Location::File(path.to_owned())) })
}

/// Readers work side by side with each other and with a writer, so each spills into a folder of its own.
pub(super) fn readers_config(store: &Path) -> Result<Config> {
    let number = RandomState::new().hash_one(std::process::id()) as u32;
    Ok(base_config()?.with("temp_directory", files::path_text(&with_suffix(store, &format!(".{number}.tmp"))))?)
}

/// `store.duckdb` and `.wal` give `store.duckdb.wal`.
pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
