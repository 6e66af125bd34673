//! Works out a window's materialized views once for a run of many queries, even if it has two connections.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::Store;

/// The store's own database is named after its file, whose name cannot have a slash.
const SHARED_DATABASE: &str = "\"retrolog/window\"";

/// Whether each view's rows are there. The connection that is working them out holds that view's lock.
#[derive(Default)]
pub(super) struct SharedWindow(Mutex<HashMap<&'static str, Arc<Mutex<bool>>>>);

impl Store {
    /// Lets a twin use the rows that this connection works out, and the reverse, until the store is closed.
    /// Both must keep to one scope and window, and the logs must not change.
    pub(crate) fn share_window(&self, twin: &Self) -> Result<()> {
        self.script(&format!("attach ':memory:' as {SHARED_DATABASE}"))?;
        // Each connection's own thread works on its queries, so DuckDB needs that many fewer of its own.
        self.script("set external_threads = least(2, current_setting('threads'))")?;
        let shared = Arc::<SharedWindow>::default();
        twin.shared_window.replace(Some(Arc::clone(&shared)));
        self.shared_window.replace(Some(shared));
        Ok(())
    }

    /// Makes `name` a view of the rows that `query` gives now.
    pub(super) fn materialize(&self, name: &'static str, query: &str) -> Result<()> {
        let shared = self.shared_window.borrow().clone();
        let (kind, table) = match shared {
            Some(_) => ("table", format!("{SHARED_DATABASE}.main.{name}_rows")),
            None => ("temp table", format!("{name}_rows")),
        };
        let slot = |shared: Arc<SharedWindow>| {
            Arc::clone(shared.0.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default())
        };
        let slot = shared.map(slot).unwrap_or_default();
        let mut is_made = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_made {
            self.script(&format!("create or replace {kind} {table} as {query}"))?;
            *is_made = true;
        }
        drop(is_made);
        self.script(&format!("create or replace temp view {name} as from {table}"))
    }
}
