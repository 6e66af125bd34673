//! Rows that are worked out once for two connections, which then both read a plain table.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::{Size, Store};

/// The public views that nearly every query reads, and that cost more to plan than a small store's rows cost to copy.
const BUSY_VIEWS: [&str; 5] = ["sessions", "tool_calls", "dispatches", "usage", "model_calls"];

/// Whether each copy has been made. Its lock is held by the connection that is making it.
#[derive(Default)]
pub(super) struct Copies(Mutex<HashMap<&'static str, Arc<Mutex<bool>>>>);

impl Store {
    /// Shares this connection's copies with any that joins it, until the store is closed. All must keep
    /// to one scope and window, and the logs must not change.
    pub(crate) fn share_copies(&self) -> Result<()> {
        self.script("attach ':memory:' as copies")?;
        self.copies.replace(Some(Arc::default()));
        Ok(())
    }

    /// Joins a connection that has called [`Self::share_copies`].
    pub(crate) fn join_copies_of(&self, first: &Self) {
        self.copies.replace(first.copies.borrow().clone());
    }

    /// Puts copies in place of the busiest public views. Those of [`Self::copy_contexts`] come last.
    pub(crate) fn copy_busy_views(&self, size: Size) -> Result<()> {
        // Sessions are few in any store, and take a pass over all calls to work out.
        let names: &[_] = if size == Size::Small { &BUSY_VIEWS } else { &["sessions"] };
        names.iter().try_for_each(|name| self.copy_view(name))
    }

    /// Takes a second connection's share of the copies, and follows the calls' contexts through the window.
    /// The store must be small and narrowed.
    pub(crate) fn copy_contexts(&self) -> Result<()> {
        self.copy_view("model_calls")?;
        self.provide("from window_context_steps")?;
        self.copy_view("usage")
    }

    fn copy_view(&self, name: &'static str) -> Result<()> {
        self.copy(name, &format!("as from {name}"))
    }

    /// Makes `name` a view of a copy of some rows. `definition` opens with `as`.
    pub(super) fn copy(&self, name: &'static str, definition: &str) -> Result<()> {
        let Some(copies) = self.copies.borrow().clone() else {
            self.script(&format!("create or replace temp table {name}_copy {definition}"))?;
            return self.script(&format!("create or replace temp view {name} as from {name}_copy"));
        };
        let slot = Arc::clone(copies.0.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default());
        let mut is_made = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_made {
            self.script(&format!("create table copies.main.{name}_copy {definition}"))?;
            *is_made = true;
        }
        drop(is_made);
        self.script(&format!("create or replace temp view {name} as from copies.main.{name}_copy"))
    }
}
