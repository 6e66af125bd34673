//! Reads append-only logs into the store.

use std::path::PathBuf;

use anyhow::Result;

use crate::settings::Settings;
use crate::store::Store;

#[derive(Clone, Debug, Default)]
pub(crate) struct Intake {
    pub(crate) problems: Vec<String>,
}

pub(crate) fn ingest(_store: &Store, _settings: &Settings, _paths: &[PathBuf]) -> Result<Intake> {
    Ok(Intake::default())
}
