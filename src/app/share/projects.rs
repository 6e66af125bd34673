//! Decides which projects are shared, and under which names.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::files;
use crate::ingest;
use crate::ingest::team::layout::SharedProject;
use crate::settings::projects::last_part;
use crate::store::Archive;

/// A shorter host name is too likely to be an ordinary word.
const MIN_HOST_CHARS: usize = 3;

/// What tells this machine from others, as patterns whose groups are the characters around a match.
pub(super) struct Giveaways {
    pub(super) home: Regex,
    pub(super) host: Regex,
}

impl Giveaways {
    pub(super) fn of(Archive { store, settings, .. }: &Archive) -> Result<Self> {
        let home = files::path_text(&settings.places.home);
        // Claude Code names a project's folder after its path.
        let slug = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let own = [&home, &slug].map(|text| if text.len() > 1 { regex::escape(text) } else { r"\z.".into() }).join("|");
        let anyones = r#"(?:[A-Za-z]:|/mnt/[a-z]|/var)?[/\\](?:Users|home)[/\\][^/\\ '"`:,)]+|/root"#;
        let mut hosts: Vec<String> =
            store.column("select distinct host from raw.sources where host is not null", &[])?;
        hosts.push(ingest::host_name());
        let names = hosts.iter().flat_map(|host| [host.as_str(), host.split('.').next().unwrap_or_default()]);
        let names: BTreeSet<&str> = names.filter(|name| name.len() >= MIN_HOST_CHARS && *name != "localhost").collect();
        let names: Vec<String> = names.into_iter().rev().map(regex::escape).chain([r"\z.".into()]).collect();
        Ok(Self {
            home: Regex::new(&format!(r"(^|[^\w.])(?:{own}|{anyones})\b"))?,
            host: Regex::new(&format!(r"(?i)(^|[^a-z0-9])(?:{})($|[^a-z0-9])", names.join("|")))?,
        })
    }
}

/// A logged path whose rows are shared.
#[derive(Serialize)]
pub(super) struct SharedPath {
    /// `None` stands for the rows that have no path.
    logged: Option<String>,
    /// Its project on this machine.
    folder: Option<String>,
    project: Option<String>,
    is_home: bool,
    #[serde(skip)]
    is_repository: bool,
}

/// The projects that go into one team folder.
pub(super) struct Selection {
    pub(super) paths: Vec<SharedPath>,
    /// Hashes of the projects that were ever named for this folder, so that sharing one does not take back another.
    named: BTreeSet<u64>,
    meta_name: String,
}

#[derive(Deserialize)]
struct Logged {
    path: String,
    project: String,
    repository: Option<String>,
}

impl Selection {
    /// The projects that were named before, with those in scope or, with `withdraws`, without them.
    pub(super) fn of(archive: &Archive, team: &Path, giveaways: &Giveaways, withdraws: bool) -> Result<Self> {
        let Archive { store, settings, .. } = archive;
        let meta_name = format!("shared {:x}", xxh3_64(files::path_text(team).as_bytes()));
        let mut named: BTreeSet<u64> =
            store.meta(&meta_name)?.map(|list| serde_json::from_str(&list)).transpose()?.unwrap_or_default();
        let mut logged: Vec<Logged> =
            store.rows("select path, project, repository from raw.logged_paths order by path", &[])?;
        let hash = |row: &Logged| xxh3_64(row.project.as_bytes());
        let scope = settings.scope.project();
        let is_in_scope = |row: &&Logged| scope.is_none_or(|scope| Path::new(&row.project).starts_with(scope));
        let in_scope: BTreeSet<u64> = logged.iter().filter(is_in_scope).map(hash).collect();
        let took_all = named.remove(&EVERY_PROJECT);
        match (scope, withdraws) {
            (None, true) => named.clear(),
            (None, false) => named = [EVERY_PROJECT].into(),
            (Some(_), true) if took_all => named = &logged.iter().map(hash).collect::<BTreeSet<_>>() - &in_scope,
            (Some(_), true) => named = &named - &in_scope,
            (Some(_), false) => named.extend(in_scope),
        }
        let takes_all = named.contains(&EVERY_PROJECT);
        logged.retain(|row| takes_all || named.contains(&hash(row)));

        let shared = |Logged { path, project, repository }| {
            let is_home = giveaways
                .home
                .find(&project)
                .is_some_and(|home| home.len() >= project.trim_end_matches(['/', '\\']).len());
            let name = repository.as_deref().unwrap_or(if is_home { "(home)" } else { last_part(&project) });
            let name =
                giveaways.host.replace_all(&giveaways.home.replace_all(name, "${1}~"), "${1}<host>${2}").into_owned();
            SharedPath {
                logged: Some(path),
                project: Some(name),
                is_home,
                is_repository: repository.is_some(),
                folder: Some(project),
            }
        };
        let unplaced = SharedPath { logged: None, folder: None, project: None, is_home: true, is_repository: false };
        Ok(Self {
            paths: logged.into_iter().map(shared).chain(takes_all.then_some(unplaced)).collect(),
            named,
            meta_name,
        })
    }

    pub(super) fn projects(&self) -> Vec<SharedProject> {
        let project =
            |path: &SharedPath| Some(SharedProject { name: path.project.clone()?, is_repository: path.is_repository });
        self.paths.iter().filter_map(project).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn remember(&self, archive: &Archive) -> Result<()> {
        let named = serde_json::to_string(&self.named)?;
        if archive.store.meta(&self.meta_name)?.as_ref() == Some(&named) {
            return Ok(());
        }
        archive.store.transaction(|| archive.store.set_meta(&self.meta_name, &named))
    }
}

/// Stands for `--all-projects`, which the next share of a single project ends.
const EVERY_PROJECT: u64 = 0;
