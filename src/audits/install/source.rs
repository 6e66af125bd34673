//! Chooses the manifest to check against: a named file, the registry, the last one fetched, the project's.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use url::Url;

use super::MANIFEST;
use super::manifest::Manifest;
use crate::audits::Context;
use crate::base::{files, http, secrets};
use crate::rules::Inspection;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_MIB: u64 = 1;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Named,
    Registry,
    Cached,
    Local,
}

/// A manifest that lists skills.
pub(super) struct Chosen {
    pub(super) manifest: Manifest,
    pub(super) kind: Kind,
    /// Its path or URL.
    pub(super) origin: String,
}

pub(super) struct Sources {
    /// The project's own file, which is usually a stub.
    pub(super) local: Result<Option<Manifest>>,
    pub(super) chosen: Option<Chosen>,
}

/// A row of `raw.fetched_manifests`.
#[derive(Serialize, Deserialize)]
struct Fetched {
    url: String,
    fetched_at: DateTime<Utc>,
    body: String,
}

/// Finds the manifest, and reports the input `manifest`.
pub(super) fn resolve(context: &Context, seen: &mut Inspection) -> Result<Sources> {
    let local = Manifest::read(&context.project.root.join(MANIFEST), &context.bounds());
    let configured = context.config.install.manifest.as_ref().map(|path| context.settings.places.expand(path));
    // A flag outranks the config, so `--online` sets a configured file aside.
    let named = context.flags.install.manifest.clone().or(configured.filter(|_| !context.flags.install.online));
    let chosen = match (named, &local) {
        (Some(path), _) => read_named(&path).map(Some),
        (None, Ok(local)) => Ok(through_project(context, local.as_ref(), seen)?),
        (None, Err(error)) => Err(anyhow!("{error:#}")),
    };
    let chosen = seen.ready_if("manifest", chosen);
    if let Some(None) = chosen {
        let lack = if matches!(local, Ok(None)) { "there is no" } else { "no skills are listed in" };
        let remedy = if context.flags.install.online {
            "--online brought none either, so give --manifest FILE"
        } else {
            "give --manifest FILE, or --online to fetch it from that file's canonical-registry"
        };
        let reason = format!("no manifest to check against: {lack} {MANIFEST}; {remedy}");
        if context.is_named {
            seen.problems.push(format!("{}: {reason}", context.project.root.display()));
        }
        seen.skip("manifest", reason);
    }
    Ok(Sources { local, chosen: chosen.flatten() })
}

fn read_named(path: &Path) -> Result<Chosen> {
    let origin = files::path_text(&files::normalize(&std::path::absolute(path)?));
    let manifest = parse_full(&files::read_named_text(path)?, &origin)?;
    Ok(Chosen { manifest, kind: Kind::Named, origin })
}

fn parse_full(text: &str, origin: &str) -> Result<Manifest> {
    let manifest = Manifest::parse(text, origin)?;
    ensure!(!manifest.skills.is_empty(), "{origin} lists no skills, so it is a stub and not the full manifest");
    Ok(manifest)
}

/// The registry that the project names, else its last answer, else the project's own list.
fn through_project(context: &Context, local: Option<&Manifest>, seen: &mut Inspection) -> Result<Option<Chosen>> {
    let is_online = context.flags.install.online && !context.flags.is_demo;
    let own = local.filter(|local| !local.skills.is_empty()).map(|local| Chosen {
        manifest: local.clone(),
        kind: Kind::Local,
        origin: files::path_text(&context.project.root.join(MANIFEST)),
    });
    let Some(registry) = local.and_then(|local| local.registry.as_deref()) else {
        if is_online {
            seen.note_phase("1", "Nothing was fetched: the project names no canonical-registry.");
        }
        return Ok(own);
    };

    let url = without_credentials(registry);
    let origin = secrets::mask(url.as_ref().map_or(registry, Url::as_str)).into_owned();
    let mut why = "The registry was not asked, for want of --online".to_owned();
    if is_online {
        let answer = url
            .and_then(|url| http::fetch(&url, TIME_LIMIT, MAX_MIB))
            .with_context(|| format!("cannot fetch {origin}"));
        match answer.and_then(|body| Ok((parse_full(&body, &origin)?, body))) {
            Ok((manifest, body)) => {
                remember(context, Fetched { url: origin.clone(), fetched_at: context.settings.clock.now, body })?;
                return Ok(Some(Chosen { manifest, kind: Kind::Registry, origin }));
            }
            Err(error) => why = format!("The registry failed ({})", secrets::mask(&format!("{error:#}"))),
        }
    }

    let last: Option<Fetched> =
        context.store.rows("from raw.fetched_manifests where url = ?", &[origin.as_str().into()])?.pop();
    if let Some((manifest, at)) = last.and_then(|last| Some((parse_full(&last.body, &origin).ok()?, last.fetched_at))) {
        let day = at.with_timezone(&context.settings.clock.tz).date_naive();
        seen.note_phase("1", format!("{why}, so the fallback was used: the copy fetched on {day}."));
        return Ok(Some(Chosen { manifest, kind: Kind::Cached, origin }));
    }
    if own.is_some() {
        seen.note_phase("1", format!("{why}, so the fallback was used: the project's {MANIFEST}."));
    } else if is_online {
        seen.note_phase("1", format!("{why}, and there is no fallback."));
    }
    Ok(own)
}

/// The copy lives in the store, so that a fetch writes nothing else.
fn remember(context: &Context, fetched: Fetched) -> Result<()> {
    context.store.transaction(|| {
        context.store.execute("delete from raw.fetched_manifests where url = ?", &[fetched.url.as_str().into()])?;
        context.store.insert("raw.fetched_manifests", &[fetched])
    })
}

/// A user name or password in a URL would be sent as an `Authorization` header.
fn without_credentials(registry: &str) -> Result<Url> {
    let mut url = Url::parse(registry).context("it is not a URL")?;
    let is_bare = url.set_username("").and_then(|()| url.set_password(None)).is_ok();
    ensure!(is_bare && matches!(url.scheme(), "http" | "https"), "only http and https are fetched");
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_web_addresses_are_fetched() {
        assert_eq!(without_credentials("https://ann:pw@a.invalid/m").unwrap().as_str(), "https://a.invalid/m");
        assert!(["file:///m.json", "ftp://a.invalid/m", "m.json"].iter().all(|url| without_credentials(url).is_err()));
    }
}
