//! Takes in a newer price list, so that nobody has to wait for a release.

use std::time::Duration;

use anyhow::{Context, Result};
use url::Url;

use crate::base::{files, http, secrets};
use crate::ingest::prices::{self, Update};
use crate::settings::Settings;
use crate::store::Access;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_MIB: u64 = 64;

/// Reads LiteLLM's list from a file or a URL and, unless this is a dry run, makes it count.
pub(crate) fn update(source: &str, settings: &Settings, is_dry_run: bool) -> Result<Update> {
    let name = secrets::mask(source);
    let text = match Url::parse(source) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            http::fetch(&url, TIME_LIMIT, MAX_MIB).with_context(|| format!("cannot fetch {name}"))?
        }
        _ => files::read_named_text(&settings.places.expand(source))?,
    };
    let update =
        Update::of(&text, settings).with_context(|| format!("cannot take in {name} as LiteLLM's price list"))?;
    if !is_dry_run {
        // The store's lock makes two updates take turns.
        let archive = super::upgrade::open(settings.clone(), Access::Sealed)?;
        update.keep(settings)?;
        prices::save(&archive.store, settings)?;
    }
    Ok(update)
}
