//! Keeps DuckDB's own threads out of the way.

use anyhow::Result;

use super::Store;

impl Store {
    /// Runs `work` without DuckDB's own threads. While one of those has a query's only task, the
    /// calling thread spins, and takes a core from whatever else we are doing.
    pub(crate) fn on_one_thread<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("set threads = 1")?;
        let result = work();
        let restored = self.script("reset threads");
        result.and_then(|value| restored.map(|()| value))
    }
}
