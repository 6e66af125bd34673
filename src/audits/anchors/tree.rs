//! The project's files as they are on disk, and sets of paths that can be searched by their endings.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::ignores::Ignores;
use super::manifests::{self, Dependency};
use super::sources;
use crate::base::files;

/// A larger file is data or a bundle, whatever its name says.
pub(super) const MAX_SOURCE_BYTES: u64 = 2 << 20;

/// Files and the folders that hold them, as paths from the project's root.
#[derive(Default)]
pub(super) struct PathSet {
    /// Whether each path is a folder.
    paths: HashMap<String, bool>,
    by_name: BTreeMap<String, BTreeSet<String>>,
    in_lower_case: HashSet<String>,
    /// What each glob has matched. Many notes repeat one, and each search reads every path.
    globs: RefCell<HashMap<String, Vec<String>>>,
}

impl PathSet {
    pub(super) fn insert(&mut self, path: &str, is_folder: bool) {
        let (mut path, mut is_folder) = (path, is_folder);
        while !path.is_empty() && !self.paths.contains_key(path) {
            self.paths.insert(path.to_owned(), is_folder);
            self.by_name.entry(sources::file_name(path).to_owned()).or_default().insert(path.to_owned());
            self.in_lower_case.insert(path.to_ascii_lowercase());
            self.globs.get_mut().clear();
            (path, is_folder) = (sources::parent(path), true);
        }
    }

    pub(super) fn contains(&self, path: &str) -> bool {
        self.paths.contains_key(path)
    }

    pub(super) fn is_folder(&self, path: &str) -> bool {
        self.paths.get(path) == Some(&true)
    }

    /// Whether it has this path in any mix of capitals.
    pub(super) fn contains_in_any_case(&self, path: &str) -> bool {
        self.in_lower_case.contains(&path.to_ascii_lowercase())
    }

    /// The files that end with these segments and then any extension, as an import names them.
    pub(super) fn importable_as(&self, ending: &str) -> Option<&str> {
        let stem = format!("{}.", sources::file_name(ending));
        let names = self.by_name.range(stem.clone()..).take_while(|(name, _)| name.starts_with(&stem));
        names.flat_map(|(name, _)| self.ending_with(&format!("{ending}{}", &name[stem.len() - 1..]))).min()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.paths.keys().map(String::as_str)
    }

    /// The paths that end with these whole segments, which may be a glob, the shortest first.
    pub(super) fn ending_with(&self, ending: &str) -> Vec<&str> {
        let same_name = self.by_name.get(sources::file_name(ending)).into_iter().flatten().map(String::as_str);
        let ends_so =
            |path: &&str| path.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        let mut found: Vec<&str> = same_name.filter(ends_so).collect();
        if found.is_empty() && ending.contains(['*', '?']) {
            let mut globs = self.globs.borrow_mut();
            let matches = globs.entry(ending.to_owned()).or_insert_with(|| self.matching(ending));
            found = matches.iter().filter_map(|path| Some(self.paths.get_key_value(path)?.0.as_str())).collect();
        }
        found.sort_by_key(|path| (path.len(), *path));
        found
    }

    fn matching(&self, ending: &str) -> Vec<String> {
        let Ok(glob) = GlobBuilder::new(&format!("**/{ending}")).literal_separator(true).build() else {
            return Vec::new();
        };
        let glob = glob.compile_matcher();
        self.iter().filter(|path| glob.is_match(path)).map(String::from).collect()
    }
}

/// What is on disk, tracked or not, apart from ignored files and nested worktrees.
pub(super) struct Tree {
    pub(super) root: PathBuf,
    pub(super) paths: PathSet,
    /// The files whose words count as the project's code.
    pub(super) code: Vec<String>,
    pub(super) dependencies: Vec<Dependency>,
    /// The folders that have an ignore file of their own.
    pub(super) ignoring_folders: Vec<String>,
    memory_folders: Vec<PathBuf>,
}

impl Tree {
    pub(super) fn read(root: &Path, ignores: &Ignores, memory_folders: Vec<PathBuf>) -> Self {
        let mut tree = Self {
            root: root.to_owned(),
            paths: PathSet::default(),
            code: Vec::new(),
            dependencies: Vec::new(),
            ignoring_folders: Vec::new(),
            memory_folders,
        };
        let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().filter_entry(|entry| {
            let is_folder = entry.file_type().is_dir();
            let is_apart = entry.file_name() == ".git" || entry.file_name() == "node_modules";
            !(is_apart || ignores.names(entry.path(), is_folder) || (is_folder && is_worktree(entry.path())))
        });
        for entry in walk.flatten() {
            let path = files::path_text(entry.path().strip_prefix(root).unwrap_or(entry.path()));
            if entry.file_type().is_file() {
                tree.add_file(&path);
            } else {
                tree.paths.insert(&path, entry.path().is_dir());
            }
        }
        tree
    }

    pub(super) fn add_file(&mut self, path: &str) {
        self.paths.insert(path, false);
        if self.is_code(path) {
            self.code.push(path.to_owned());
        }
        if sources::file_name(path) == ".gitignore" {
            self.ignoring_folders.push(sources::parent(path).to_owned());
        }
        if manifests::lists_dependencies(path) && !sources::is_vendored(path) && !sources::is_test(path) {
            let text = files::decode(&self.source(path).unwrap_or_default());
            self.dependencies.extend(manifests::dependencies(path, &text));
        }
    }

    /// Memory never vouches for itself, and neither does a report of ours that quotes it.
    pub(super) fn is_code(&self, path: &str) -> bool {
        sources::is_code(path) && !path.starts_with("retrolog-") && {
            let path = self.root.join(path);
            !self.memory_folders.iter().any(|folder| path.starts_with(folder))
        }
    }

    /// A path from the project's root, unless it lies outside.
    pub(super) fn relative(&self, path: &Path) -> Option<String> {
        path.strip_prefix(&self.root).ok().map(files::path_text)
    }

    /// A file's bytes, unless it is too large or unreadable.
    pub(super) fn source(&self, path: &str) -> Option<Vec<u8>> {
        let mut file = files::open_regular(&self.root.join(path)).ok()?;
        let mut bytes = Vec::new();
        (file.metadata().ok()?.len() <= MAX_SOURCE_BYTES && file.read_to_end(&mut bytes).is_ok()).then_some(bytes)
    }
}

/// Another checkout of the same project would keep every old name alive. A submodule is part of this one.
pub(crate) fn is_worktree(folder: &Path) -> bool {
    folder.ends_with(".claude/worktrees")
        || files::read_text(&folder.join(".git")).ok().flatten().is_some_and(|pointer| pointer.contains("/worktrees/"))
}
