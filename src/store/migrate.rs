//! Brings a store up to this version: numbered migrations for tables, and fresh views over them.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::mem::ManuallyDrop;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::Store;
use super::open::with_suffix;
use crate::base::queries::{self, QueryFile};
use crate::profile;
use crate::settings::Location;

/// A store's format is the number of migrations that it has had.
fn migrations() -> Vec<QueryFile> {
    queries::folder("schema")
}

/// The views, and the macros that some of them are made of, in the order of their files' names.
fn views() -> Vec<QueryFile> {
    let mut files = [queries::folder("views"), queries::folder("macros")].concat();
    files.sort_by_key(|file| file.name);
    files
}

/// Views hold no data, so they are simply made again whenever their text has changed.
fn views_digest() -> String {
    queries::digest(&views())
}

impl Store {
    /// Fails for a database that is not ours, or is from a newer version.
    pub(super) fn is_up_to_date(&self) -> Result<bool> {
        let format = match self.meta("format") {
            Err(error) if error.to_string().contains("Catalog Error") => None,
            format => format?,
        };
        let Some(format) = format.and_then(|format| format.parse::<usize>().ok()) else {
            bail!("it is a DuckDB file, but not a retrolog store; name another file with --db");
        };
        let known = migrations().len();
        if format > known {
            bail!(
                "a newer version of retrolog wrote it (format {format}; this version knows up to {known}), \
                 so it was left untouched; upgrade retrolog"
            );
        }
        Ok(format == known && self.meta("views")? == Some(views_digest()))
    }

    /// Expects an empty database, or one that [`Self::is_up_to_date`] accepted.
    pub(super) fn migrate(&self) -> Result<()> {
        let migrations = migrations();
        let applied = self.meta("format").ok().flatten().and_then(|format| format.parse().ok()).unwrap_or(0);
        if let Location::File(path) = &self.location
            && (1..migrations.len()).contains(&applied)
        {
            self.script("checkpoint")?;
            let backup = with_suffix(path, &format!(".format-{applied}.bak"));
            copy_keeping_lock(path, &backup)
                .with_context(|| format!("cannot copy it to {} before migrating it", backup.display()))?;
        }
        self.transaction(|| {
            for migration in migrations.iter().skip(applied) {
                self.script(migration.sql).with_context(|| format!("migration {} failed", migration.name))?;
            }
            // The optimizer has nothing to improve in hundreds of comments, but would try.
            self.script("set enable_optimizer = false")?;
            for view in views() {
                self.script(&create_view(view)).with_context(|| format!("cannot create the view {}", view.name))?;
            }
            self.script("reset enable_optimizer")?;
            if applied == 0 {
                self.note_masked()?;
                self.note_profiled()?;
            }
            self.set_meta("format", &migrations.len().to_string())?;
            self.set_meta("views", &views_digest())
        })
    }

    /// Whether the stored steps and seconds are what this release makes of the calls.
    pub(crate) fn is_profiled(&self) -> Result<bool> {
        Ok(self.meta("profiled")? == Some(profile::VERSION.to_string()))
    }

    pub(crate) fn note_profiled(&self) -> Result<()> {
        self.set_meta("profiled", &profile::VERSION.to_string())
    }

    pub(crate) fn meta(&self, name: &str) -> Result<Option<String>> {
        Ok(self.column("select value from raw.meta where name = ?", &[name.into()])?.pop())
    }

    pub(crate) fn set_meta(&self, name: &str, value: &str) -> Result<()> {
        self.execute("delete from raw.meta where name = ?", &[name.into()])?;
        self.execute("insert into raw.meta values (?, ?)", &[name.into(), value.into()])?;
        Ok(())
    }
}

/// Closing any descriptor of a file drops the process's POSIX locks on it, DuckDB's included. So
/// the one opened here stays open; a process migrates and rewrites at most once.
pub(super) fn copy_keeping_lock(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = ManuallyDrop::new(File::open(from)?);
    // A fixed name lets the next try, or `forget`, find what a killed run left.
    let part = with_suffix(to, ".part");
    let mut copy = File::options().write(true).create(true).truncate(true).mode(0o600).open(&part)?;
    let copied = io::copy(&mut *source, &mut copy).and_then(|_| copy.sync_all()).and_then(|()| fs::rename(&part, to));
    copied.inspect_err(|_| drop(fs::remove_file(&part)))
}

/// `20_dispatches.sql` becomes the view `dispatches`. The first line of its header describes the
/// view, and each `name: text` line a column.
fn create_view(file: QueryFile) -> String {
    if queries::body(file.sql).starts_with("create or replace macro") {
        return file.sql.to_owned();
    }
    let name = file.name.split_once('_').map_or(file.name, |(_, name)| name);
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let mut header = queries::header(file.sql);
    let mut sql = format!("create or replace view {name} as\n{};\n", file.sql);
    if let Some(description) = header.next() {
        writeln!(sql, "comment on view {name} is {};", quoted(description)).ok();
    }
    for (column, comment) in header.filter_map(|line| line.split_once(": ")) {
        writeln!(sql, "comment on column {name}.\"{column}\" is {};", quoted(comment)).ok();
    }
    sql
}
