//! When the records begin. Before that, no rows means unknown rather than idle.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::base::queries;
use crate::store::Store;

/// When each kind of source begins, over all time and all projects.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct FirstRecords {
    pub(crate) yakos: Option<DateTime<Utc>>,
    pub(crate) transcripts: Option<DateTime<Utc>>,
}

impl FirstRecords {
    pub(super) fn of(store: &Store) -> Result<Self> {
        store.row(queries::text("first_records.sql"), &[])
    }
}
