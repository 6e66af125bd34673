//! Opens the store for one request, so that a slow one keeps no other waiting.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::requests::Scope;
use crate::app;
use crate::settings::{Defaults, GlobalFlags, Settings};
use crate::store::{Access, Archive};

pub(super) struct Opener {
    /// The flags that the server was started with.
    flags: GlobalFlags,
    /// DuckDB's lock does not keep a process's own threads apart, so they take turns to open the store and to write it.
    turn: Mutex<()>,
}

/// The store, open for writing. No other request can open it until this is dropped.
pub(super) struct Writer<'a> {
    pub(super) archive: Archive,
    _turn: MutexGuard<'a, ()>,
}

impl Opener {
    pub(super) fn new(flags: GlobalFlags) -> Self {
        Self { flags, turn: Mutex::default() }
    }

    pub(super) fn has_team(&self) -> bool {
        self.flags.team.is_some()
    }

    /// The store with the new lines taken in, sealed and open only to read.
    pub(super) fn reader(&self, scope: Scope, defaults: Defaults) -> Result<Archive> {
        let (archive, _turn) = self.open(scope, defaults, Access::ReadOnly)?;
        archive.store.seal()?;
        Ok(archive)
    }

    pub(super) fn writer(&self, scope: Scope, defaults: Defaults) -> Result<Writer<'_>> {
        self.open(scope, defaults, Access::Sealed).map(|(archive, _turn)| Writer { archive, _turn })
    }

    fn open(&self, scope: Scope, defaults: Defaults, access: Access) -> Result<(Archive, MutexGuard<'_, ()>)> {
        let settings = Settings::resolve(&scope.over(&self.flags)?, defaults)?;
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        Ok((app::ingest::open(settings, access)?, turn))
    }
}
