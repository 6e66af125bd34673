//! A connection for the shell, which outlives its hold on the store, and whose queries can be cancelled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono_tz::Tz;
use duckdb::Connection;

use super::open::readers_config;
use super::{Store, lock};
use crate::base::files;
use crate::settings::Location;

impl Store {
    /// Lets go of the file, which from now on can be read only inside [`Self::attached`].
    ///
    /// Temporary tables, macros and variables belong to the connection, so they last in between.
    pub(crate) fn detached(self, tz: Tz) -> Result<Self> {
        let Location::File(path) = &self.location else {
            return Ok(self);
        };
        let connection = Connection::open_in_memory_with_flags(readers_config(path)?)?;
        let store = Self::over(connection, &self.location);
        store.execute("set global TimeZone = ?", &[tz.name().into()])?;
        store.with_view_of(&self)
    }

    /// Holds a [`Self::detached`] store, to read only, for as long as `work` takes.
    pub(crate) fn attached<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Location::File(path) = &self.location else {
            return work();
        };
        let attach = format!("attach '{}' as store (read_only)", files::path_text(path).replace('\'', "''"));
        let ((), _hold) = lock::to_read(path, || self.script(&attach))
            .with_context(|| format!("cannot open the store {}", path.display()))?;
        let result = self.script("use store").and_then(|()| work());
        self.script("use memory; detach store")?;
        result
    }

    /// Runs `work`, and stops its queries once `cancel` is set.
    pub(crate) fn cancellable(&self, cancel: &AtomicBool, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let interrupter = self.connection.interrupt_handle();
        let (finished, wait) = mpsc::channel::<()>();
        let result = thread::scope(|scope| {
            scope.spawn(move || {
                while wait.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
                    if cancel.load(Ordering::Relaxed) {
                        interrupter.interrupt();
                    }
                }
            });
            let _ends_the_watcher = finished;
            work()
        });
        if cancel.load(Ordering::Relaxed) {
            // The interrupt may have hit the rollback itself.
            self.script("rollback").ok();
            bail!("cancelled");
        }
        result
    }
}
