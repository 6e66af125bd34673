//! Finds the chain of files that Codex loads in a folder, and where it stops reading them.
//!
//! The chain has one file from each folder between the top of the repository and the session's folder, and all of them
//! share one limit. The user's own file comes before the chain and does not count.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::bounds::Bounds;
use crate::base::files;
use crate::settings::Places;

const DEFAULT_LIMIT_BYTES: usize = 32 << 10;

/// The keys of one `config.toml` that shape the chain.
#[derive(Clone, Default, Deserialize)]
struct Config {
    project_doc_max_bytes: Option<usize>,
    project_doc_fallback_filenames: Option<Vec<String>>,
    project_root_markers: Option<Vec<String>>,
}

impl Config {
    /// A config that cannot be read changes nothing here, and the tools audit reports it.
    fn read(folder: &Path, bounds: &Bounds) -> Self {
        let text = bounds.read_text(&folder.join("config.toml")).ok().flatten();
        text.and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
    }
}

/// A row of `inspected.instruction_cuts`.
#[derive(Serialize)]
pub(super) struct Cut {
    file: String,
    /// The same, from the project's folder.
    instruction_file: String,
    /// The highest folder in which a session loses this text, from the project's own.
    folder: String,
    /// The first line that is not read whole.
    line: usize,
    bytes: usize,
    lost_bytes: usize,
    chain_bytes: usize,
    limit_bytes: usize,
}

/// Codex as it is configured for a session in one folder.
struct Session<'a> {
    /// From the top down to the session's own.
    folders: Vec<&'a Path>,
    names: Vec<String>,
    limit_bytes: usize,
}

pub(super) struct Chains<'a> {
    users: Config,
    bounds: Bounds,
    root: &'a Path,
    /// No folder above this one is looked at.
    ceiling: &'a Path,
}

impl<'a> Chains<'a> {
    pub(super) fn new(places: &Places, root: &'a Path, looks_above: bool) -> Self {
        let users = Config::read(&places.codex_folder(), &Bounds::default());
        Self { users, bounds: places.bounds(root), root, ceiling: if looks_above { Path::new("/") } else { root } }
    }

    /// The names of which Codex loads the first that a folder has, for a session in this folder.
    pub(super) fn names(&self, folder: &Path) -> Vec<String> {
        self.session(folder).names
    }

    fn session<'f>(&self, folder: &'f Path) -> Session<'f> {
        let markers = self.users.project_root_markers.clone().unwrap_or_else(|| vec![".git".into()]);
        let mut folders: Vec<&Path> = folder.ancestors().take_while(|above| above.starts_with(self.ceiling)).collect();
        let top = folders.iter().position(|above| markers.iter().any(|marker| above.join(marker).exists()));
        folders.truncate(top.unwrap_or(0) + 1);
        let projects = folders.iter().map(|above| Config::read(&above.join(".codex"), &self.bounds));
        let nearest_first: Vec<Config> = projects.chain([self.users.clone()]).collect();
        let limit_bytes = nearest_first.iter().find_map(|config| config.project_doc_max_bytes);
        let others = nearest_first.into_iter().find_map(|config| config.project_doc_fallback_filenames);
        let others = others.into_iter().flatten().filter(|name| !name.contains('/'));
        let names = ["AGENTS.override.md".into(), "AGENTS.md".into()].into_iter().chain(others).collect();
        folders.reverse();
        Session { folders, names, limit_bytes: limit_bytes.unwrap_or(DEFAULT_LIMIT_BYTES) }
    }

    /// Each file that a session in one of these folders does not get whole, once. Higher folders must come first.
    pub(super) fn cuts(&self, folders: &[&Path]) -> Vec<Cut> {
        let mut seen = HashSet::new();
        folders.iter().flat_map(|folder| self.cuts_in(folder)).filter(|cut| seen.insert(cut.file.clone())).collect()
    }

    fn cuts_in(&self, folder: &Path) -> Vec<Cut> {
        let Session { folders, names, limit_bytes } = self.session(folder);
        let read = |folder: &&Path| {
            let file = names.iter().map(|name| folder.join(name)).find(|file| file.is_file())?;
            self.bounds.check(&file).ok()?;
            let bytes = files::read_bytes(&file).ok()??;
            (!bytes.trim_ascii().is_empty()).then_some((file, bytes))
        };
        // A limit of nothing is how a user switches these files off.
        let chain: Vec<(PathBuf, Vec<u8>)> = folders.iter().filter(|_| limit_bytes > 0).filter_map(read).collect();
        let chain_bytes = chain.iter().map(|(_, bytes)| bytes.len()).sum();
        let in_project = |path: &Path| files::path_text(path.strip_prefix(self.root).unwrap_or(path));
        let (mut cuts, mut room) = (Vec::new(), limit_bytes);
        for (file, bytes) in &chain {
            let lost = bytes.get(room..).unwrap_or_default();
            room = room.saturating_sub(bytes.len());
            let lost_text = lost.trim_ascii_start();
            if !lost_text.is_empty() {
                cuts.push(Cut {
                    file: files::path_text(file),
                    instruction_file: in_project(file),
                    folder: in_project(folder),
                    line: memchr::memchr_iter(b'\n', &bytes[..bytes.len() - lost_text.len()]).count() + 1,
                    bytes: bytes.len(),
                    lost_bytes: lost.len(),
                    chain_bytes,
                    limit_bytes,
                });
            }
        }
        cuts
    }
}
