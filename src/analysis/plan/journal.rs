//! The record of the edits that `tune --apply` has made, from which they are undone and proved.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::base::edits::Receipt;
use crate::base::files;
use crate::profile::lever::Lever;
use crate::settings::Places;

/// One lever that was pulled with one client.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Applied {
    /// The levers of one run have the same number.
    pub(crate) run: u64,
    pub(crate) at: DateTime<Utc>,
    pub(crate) project: String,
    /// The folder that was edited, which may be a worktree of the project.
    pub(crate) root: PathBuf,
    pub(crate) source: String,
    pub(crate) lever: Lever,
    /// The value that the files had before.
    pub(crate) replaces: Option<Lever>,
    /// The saving that was forecast, as a share of what the client's calls cost.
    pub(crate) forecast_share: f64,
    pub(crate) receipt: Receipt,
}

fn file(places: &Places) -> PathBuf {
    places.data_folder().join("applied.json")
}

/// The oldest first.
pub(crate) fn read(places: &Places) -> Result<Vec<Applied>> {
    Ok(files::read_record(&file(places))?.unwrap_or_default())
}

pub(crate) fn write(places: &Places, applied: &[Applied]) -> Result<()> {
    files::write_record(&file(places), applied)
}
