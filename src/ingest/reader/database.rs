//! Opens another program's SQLite database so that it is neither changed nor blocked.

use std::collections::HashSet;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Params, Row};
use url::Url;

use crate::base::files;

/// A writer excludes readers only while it recovers or removes its log.
const PATIENCE: Duration = Duration::from_secs(2);

/// A database that is open to read.
pub(crate) struct Database {
    pub(in crate::ingest) connection: Connection,
    tables: HashSet<String>,
}

/// SQLite keeps its other files beside the database itself, and not beside a link to it.
fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

impl Database {
    pub(in crate::ingest) fn is_at(path: &Path) -> bool {
        let mut head = [0; 16];
        files::open_regular(path).and_then(|file| file.read_exact_at(&mut head, 0)).is_ok()
            && head == *b"SQLite format 3\0"
    }

    /// The write-ahead log, which may be the only place of the latest rows.
    pub(in crate::ingest) fn log_of(path: &Path) -> PathBuf {
        beside(path, "-wal")
    }

    /// Even a read-only connection would create the log and its index, or write to the index, so each state of those
    /// files has its own way in.
    pub(in crate::ingest) fn open(path: &Path) -> rusqlite::Result<Self> {
        let (has_log, has_index) = (Self::log_of(path).exists(), beside(path, "-shm").exists());
        let mut uri = Url::from_file_path(path).map_err(|()| rusqlite::Error::InvalidPath(path.to_owned()))?;
        uri.set_query(Some(match (has_log, has_index) {
            // No program has it open. If one starts now, the file's stamp changes, and it is read again.
            (false, _) => "immutable=1",
            (true, true) => "readonly_shm=1",
            // It is a copy. Without locks and in exclusive mode, the index is built in our own memory.
            (true, false) => "vfs=unix-none",
        }));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(uri.as_str(), flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        if has_log && !has_index {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        let mut database = Self { connection, tables: HashSet::new() };
        let tables = database.rows("select name from sqlite_schema where type = 'table'", [], |row| row.get(0))?;
        database.tables.extend(tables);
        Ok(database)
    }

    pub(crate) fn has_tables(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.tables.contains(*name))
    }

    pub(in crate::ingest) fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.connection.prepare(sql)?.query_map(params, read)?.collect()
    }
}
