//! Gathers what an ingest has changed, so that only that is derived again.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use crate::base::queries;
use crate::store::{Store, table_row};

/// What the store held when an ingest began. Whatever it lacks need not be looked for.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Held {
    /// Whether it has any fact of a transcript.
    pub(super) has_facts: bool,
    pub(super) has_sources: bool,
    pub(super) has_rejects: bool,
    pub(super) has_forgotten: bool,
    /// Whether it has calls that format 6 stored, under keys of its own.
    pub(super) has_old_calls: bool,
    /// The `log_order` of the last line of a hook's log.
    pub(super) last_hook: i64,
}

impl Held {
    pub(super) fn by(store: &Store) -> Result<Self> {
        store.row(queries::text("ingest/held.sql"), &[])
    }
}

table_row! {
    /// A row of `touched`.
    struct Touched {
        key: u64,
        alters_links: bool,
    }
}

/// The threads and tool calls whose rows were added, changed or removed.
#[derive(Debug, Default)]
pub(super) struct Changes {
    /// True when every session counts as changed. No key is gathered then.
    pub(super) is_everything: bool,
    /// True while the rows of an older parser wait to be replaced or restored.
    pub(super) has_rows_aside: bool,
    /// True when yakOS's lines or the projects have changed, by which its runs are matched with sessions.
    pub(super) alters_runs: bool,
    /// The hooks' lines after this `log_order` are new.
    pub(super) last_hook: i64,
    /// By the key of a thread or a tool call, whether its change may alter what is linked to what.
    keys: HashMap<u64, bool>,
}

impl Changes {
    pub(super) fn since(held: Held) -> Self {
        Self { is_everything: !held.has_facts, last_hook: held.last_hook, ..Self::default() }
    }

    pub(super) fn everything() -> Self {
        Self { is_everything: true, ..Self::default() }
    }

    /// Notes threads or tool calls that changed. A call that starts an agent is linked again even so.
    pub(super) fn touch(&mut self, keys: impl IntoIterator<Item = u64>) {
        if !self.is_everything {
            keys.into_iter().for_each(|key| _ = self.keys.entry(key).or_default());
        }
    }

    /// Notes threads or tool calls whose sessions must be linked again.
    pub(super) fn relink(&mut self, keys: impl IntoIterator<Item = u64>) {
        if !self.is_everything {
            self.keys.extend(keys.into_iter().map(|key| (key, true)));
        }
    }

    /// Makes the temporary table `touched`.
    pub(super) fn stage(&self, store: &Store) -> Result<()> {
        let rows: Vec<_> = self.keys.iter().map(|(&key, &alters_links)| Touched { key, alters_links }).collect();
        store.script("create or replace temp table touched (key ubigint, alters_links boolean)")?;
        store.append("touched", &rows)
    }
}
