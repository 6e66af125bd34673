//! The DuckDB store. This is the only module that imports `duckdb`.

mod archive;
mod aside;
mod attached;
mod batch;
mod cells;
mod cut_short;
mod detour;
mod empty;
mod faults;
mod frame;
mod guard;
mod insert;
mod load;
mod lock;
mod masking;
mod materialized;
mod migrate;
mod open;
mod query;
mod reach;
mod results;
mod rewrite;
pub(crate) mod statements;
mod tables;
mod view_variables;
mod window;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use anyhow::{Result, ensure};
use duckdb::Connection;

pub(crate) use self::archive::Archive;
pub(crate) use self::batch::{Batch, Column, Draft, Row, table_row};
pub(crate) use self::cells::Cells;
pub(crate) use self::faults::Damaged;
pub(crate) use self::lock::keeps_others_waiting;
pub(crate) use self::masking::{is_masked_column, mask_row};
pub(crate) use self::query::Param;
pub(crate) use self::results::shift_lines;
pub(crate) use self::tables::StoredTable;
use crate::settings::Location;

/// What a connection may do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Access {
    /// Write the store, touch no other file, and change no configuration but the threads. Rules run here.
    Sealed,
    /// Read the store, and read and write other files. It keeps nobody waiting, so the user's own SQL runs here.
    ReadOnly,
    /// Write the store, and read and write other files. Only our own SQL runs here.
    Unsealed,
}

/// An open store. DuckDB's lock on the file lasts as long as this value.
pub(crate) struct Store {
    connection: Connection,
    /// `None` in memory. Fields are dropped in order, so this outlasts the connection.
    hold: Option<Arc<lock::Hold>>,
    location: Location,
    in_transaction: Cell<bool>,
    /// `None` until the connection is narrowed.
    provided: RefCell<Option<window::Provided>>,
    /// A copy of `inspected.digests`, once it has been read.
    digests: RefCell<Option<insert::Digests>>,
    /// `Some` while calls of `replace` are put off.
    replacements: RefCell<Option<Vec<insert::Replacement>>>,
    shared_window: RefCell<Option<Arc<materialized::SharedWindow>>>,
    view_variables: RefCell<Vec<view_variables::ViewVariable>>,
    /// The name of the store's own database, while the connection writes aside.
    own_database: RefCell<Option<String>>,
}

impl Store {
    pub(crate) fn location(&self) -> &Location {
        &self.location
    }

    /// Runs `work` so that all of its writes are kept, or none. A nested call joins the outer one.
    pub(crate) fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.require_writing()?;
        if self.in_transaction.replace(true) {
            return work();
        }
        let result = self.script("begin").and_then(|()| work()).and_then(|value| self.script("commit").map(|()| value));
        if result.is_err() {
            // A failed commit has already rolled back, and the first error is the one to report.
            self.roll_back().ok();
        }
        self.in_transaction.set(false);
        result
    }

    /// Runs `work` to see what it would do, and keeps none of its writes.
    pub(crate) fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.require_writing()?;
        self.script("begin")?;
        self.in_transaction.set(true);
        let result = work();
        self.in_transaction.set(false);
        let undone = self.roll_back();
        result.and_then(|value| undone.map(|()| value))
    }

    /// Runs `work` without DuckDB's own threads. While one of those has a query's only task, the calling thread
    /// spins, and takes a core from the parsers.
    pub(crate) fn on_one_thread<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("set threads = 1")?;
        let result = work();
        let restored = self.script("reset threads");
        result.and_then(|value| restored.map(|()| value))
    }

    /// Fails before any work is done for rows that could not be kept.
    pub(crate) fn require_writing(&self) -> Result<()> {
        ensure!(!matches!(self.hold.as_deref(), Some(lock::Hold::Reading { .. })), "the store is open only to read");
        Ok(())
    }

    /// Whether this connection has a file open to write, and so keeps other processes waiting.
    pub(crate) fn writes_file(&self) -> bool {
        matches!(self.hold.as_deref(), Some(lock::Hold::Writing))
    }

    fn roll_back(&self) -> Result<()> {
        self.digests.take();
        self.script("rollback")
    }
}
