//! Finds and reads the brain files of a project.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::audits::anchors::Ignores;
use crate::audits::memory::sets::{self, MemorySet};
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::rules::Input;
use crate::settings::Places;
use crate::settings::audits::BrainConfig;

/// One of the bookkeeping files.
pub(super) struct BrainFile {
    pub(super) path: PathBuf,
    /// Its text, or why a check that needs it cannot run.
    pub(super) text: Result<String, Input>,
}

impl BrainFile {
    fn read(root: &Path, name: &str, bounds: &Bounds) -> Self {
        let path = files::normalize(&root.join(name));
        let text = match bounds.read_text(&path) {
            Ok(text) => text.ok_or_else(|| Input::Absent(format!("{name} is absent"))),
            Err(error) => Err(Input::Failed(format!("{error:#}"))),
        };
        Self { path, text }
    }

    pub(super) fn text(&self) -> Result<&str, Input> {
        self.text.as_deref().map_err(Input::clone)
    }

    pub(super) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The state of a check that read this file and found nothing in it to examine.
    pub(super) fn lacks(&self, what: &str) -> Input {
        Input::Absent(format!("{} has no {what}", self.name()))
    }
}

/// A project's brain files as they are now.
pub(super) struct Layer {
    pub(super) root: PathBuf,
    pub(super) readme: BrainFile,
    pub(super) plan: BrainFile,
    pub(super) pending: BrainFile,
    pub(super) history: BrainFile,
    /// Either may have no notes, or not exist.
    pub(super) memory: MemorySet,
    pub(super) mirror: MemorySet,
    pub(super) ignores: Ignores,
    pub(super) problems: Vec<String>,
}

/// A row of the report's inventory.
#[derive(Serialize)]
pub(super) struct Item {
    position: usize,
    name: String,
    path: String,
    is_folder: bool,
    /// Bytes for a file, Markdown files for a folder; `None` when it is absent.
    size: Option<u64>,
    modified_at: Option<DateTime<Utc>>,
}

impl Layer {
    pub(super) fn read(project: &Path, config: &BrainConfig, places: &Places) -> Self {
        let under = |folder: &Path, path: &str| files::normalize(&folder.join(places.expand(path)));
        let root = under(project, &config.project_root);
        let (ignores, bounds, mut problems) = (Ignores::new(&root), places.bounds(project), Vec::new());
        let folders = [root.join("memory"), root.join(".claude/memory")];
        let canonical = folders.iter().find(|folder| sets::is_memory(folder)).unwrap_or(&folders[0]);
        let mut read = |folder: &Path, is_there: bool| match is_there {
            true => MemorySet::read(folder, &ignores, &bounds, &mut problems),
            false => MemorySet::empty(folder),
        };
        let memory = read(canonical, sets::is_memory(canonical));
        let secondary = under(&root, &config.secondary_memory_path);
        let mirror = read(&secondary, secondary.is_dir());
        Self {
            readme: BrainFile::read(&root, "AGENT_README.md", &bounds),
            plan: BrainFile::read(&root, &config.plan_file, &bounds),
            pending: BrainFile::read(&root, "CHANGES_PENDING.md", &bounds),
            history: BrainFile::read(&root, "VERSION_HISTORY.md", &bounds),
            root,
            memory,
            mirror,
            ignores,
            problems,
        }
    }

    fn files(&self) -> [&BrainFile; 4] {
        [&self.readme, &self.plan, &self.pending, &self.history]
    }

    /// The path and text of each file that is there.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&Path, &str)> {
        let files = self.files().into_iter().filter_map(|file| Some((file.path.as_path(), file.text().ok()?)));
        let notes = self.memory.notes.iter().chain(&self.mirror.notes);
        files.chain(notes.map(|note| (note.path.as_path(), note.text.as_str())))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.texts().next().is_none() && self.files().iter().all(|file| matches!(file.text, Err(Input::Absent(_))))
    }

    /// Changes when any brain file is edited, added, renamed or deleted.
    pub(super) fn digest(&self) -> String {
        let mut digest = Xxh3::new();
        for (path, text) in self.texts() {
            [path.as_os_str().as_encoded_bytes(), b"\0", text.as_bytes(), b"\0"]
                .iter()
                .for_each(|part| digest.update(part));
        }
        format!("{:x}", digest.digest())
    }

    pub(super) fn inventory(&self) -> Vec<Item> {
        let index = self.memory.folder.join(sets::INDEX);
        let paths = self.files().into_iter().map(|file| &file.path).chain([&index]);
        let files = paths.map(|path| (path, false, path.metadata().ok().map(|facts| facts.len())));
        let folders = [&self.memory, &self.mirror]
            .map(|set| (&set.folder, true, set.folder.is_dir().then_some(set.notes.len() as u64)));
        let item = |(position, (path, is_folder, size)): (usize, (&PathBuf, bool, Option<u64>))| Item {
            position,
            name: files::path_text(path.strip_prefix(&self.root).unwrap_or(path)),
            path: files::path_text(path),
            is_folder,
            size,
            modified_at: modified_at(path),
        };
        files.chain(folders).enumerate().map(item).collect()
    }
}

pub(super) fn modified_at(path: &Path) -> Option<DateTime<Utc>> {
    Some(path.metadata().ok()?.modified().ok()?.into())
}
