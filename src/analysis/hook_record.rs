//! How the work that the hook last started has ended. It lies beside the store, which may be what has failed.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::settings::Places;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct HookRecord {
    pub(crate) ran_at: Option<DateTime<Utc>>,
    pub(crate) ingest_failure: Option<String>,
    pub(crate) shared_at: Option<DateTime<Utc>>,
    pub(crate) share_failure: Option<String>,
}

fn file(places: &Places) -> PathBuf {
    places.live_folder().join("hook.json")
}

impl HookRecord {
    /// `None` if the hook has never run.
    pub(crate) fn read(places: &Places) -> Option<Self> {
        files::read_record(&file(places)).ok().flatten()
    }

    pub(crate) fn write(&self, places: &Places) -> Result<()> {
        files::write_record(&file(places), self)
    }

    /// Each failure as a sentence without its full stop.
    pub(crate) fn failures(&self) -> impl Iterator<Item = String> {
        let failures = [("ingest", &self.ingest_failure), ("share", &self.share_failure)];
        failures.into_iter().filter_map(|(work, why)| Some(format!("the hook's last {work} failed: {}", why.as_ref()?)))
    }
}
