//! Keeps what an audit writes in memory, for a run of which the store's file must hold nothing.
//!
//! The connection moves to a database in memory with the same tables and views. Those that an audit writes are
//! copies. All others are views of the store's, so a write to one of them fails instead of reaching the file.

use anyhow::{Context, Result};

use super::Store;
use super::statements::identifier;

/// The store's own database is named after its file, whose name cannot have a slash.
const DATABASE: &str = "\"retrolog/aside\"";

/// What an audit writes, besides the schema `inspected`.
const AUDITS_TABLES: [&str; 5] = ["raw.runs", "raw.checks", "raw.findings", "raw.probes", "raw.fetched_manifests"];

impl Store {
    /// Keeps the writes of this connection and of its later twins from the file, until [`Self::drop_aside`].
    pub(crate) fn write_aside(&self) -> Result<()> {
        self.drop_aside()?;
        let own: String = self.column("select current_database()", &[])?.pop().context("the store has no name")?;
        let own = identifier(&own);
        let mut script = format!(
            "attach ':memory:' as {DATABASE}; copy from database {own} to {DATABASE} (schema); use {DATABASE};"
        );
        for name in self.tables()?.into_iter().map(|table| table.name) {
            script += &if name.starts_with("inspected.") || AUDITS_TABLES.contains(&name.as_str()) {
                format!("insert into {DATABASE}.{name} from {own}.{name};")
            } else {
                format!("drop table {DATABASE}.{name}; create view {DATABASE}.{name} as from {own}.{name};")
            };
        }
        self.own_database.replace(Some(own));
        self.script(&script)
    }

    /// Forgets what was written aside, if anything, and returns to the store's own tables.
    pub(crate) fn drop_aside(&self) -> Result<()> {
        let Some(own) = self.own_database.take() else { return Ok(()) };
        self.digests.take();
        self.script(&format!("use {own}; detach database if exists {DATABASE}"))
    }

    pub(crate) fn writes_aside(&self) -> bool {
        self.own_database.borrow().is_some()
    }

    /// Has a new twin write where `other` does.
    pub(super) fn writing_like(self, other: &Self) -> Result<Self> {
        if other.writes_aside() {
            self.script(&format!("use {DATABASE}"))?;
        }
        Ok(self)
    }
}
