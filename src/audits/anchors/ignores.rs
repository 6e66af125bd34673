//! Tells whether the project's ignore files cover a path, which need not exist.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::audits::memory::sets::INDEX;
use crate::base::files;
use crate::settings::projects;

/// The `.gitignore` files of one checkout, each read when it is first needed.
///
/// The user's global ignore file is left out, so that every machine gives the same verdicts.
pub(crate) struct Ignores {
    top: PathBuf,
    by_folder: RefCell<HashMap<PathBuf, Gitignore>>,
}

impl Ignores {
    pub(crate) fn new(root: &Path) -> Self {
        Self { top: projects::checkout_of(root).unwrap_or(root).to_owned(), by_folder: RefCell::default() }
    }

    /// Whether an absolute path, or any folder on the way to it, is ignored.
    pub(crate) fn covers(&self, path: &Path, is_folder: bool) -> bool {
        path.ancestors().any(|step| self.names(step, is_folder || step != path))
    }

    /// Whether a memory file is left out on purpose. A folder that is ignored as a whole is simply private.
    pub(crate) fn singles_out(&self, path: &Path, is_folder: bool, memory_folder: &Path) -> bool {
        let is_private = path.starts_with(memory_folder) && self.covers(&memory_folder.join(INDEX), false);
        !is_private && self.covers(path, is_folder)
    }

    /// Whether the nearest rule about this very path ignores it.
    pub(crate) fn names(&self, path: &Path, is_folder: bool) -> bool {
        let mut by_folder = self.by_folder.borrow_mut();
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.top)) {
            if !by_folder.contains_key(folder) {
                by_folder.insert(folder.to_owned(), self.read(folder));
            }
            match by_folder[folder].matched(path, is_folder) {
                Match::None => {}
                decided => return decided.is_ignore(),
            }
        }
        false
    }

    fn read(&self, folder: &Path) -> Gitignore {
        let mut rules = GitignoreBuilder::new(folder);
        let excludes = (folder == self.top).then(|| folder.join(".git/info/exclude"));
        for file in excludes.into_iter().chain([folder.join(".gitignore")]).filter(|file| !file.is_symlink()) {
            // Git, too, passes over a link, a file that it cannot read and a pattern that it cannot parse.
            for line in files::read_text(&file).ok().flatten().unwrap_or_default().lines() {
                rules.add_line(None, line).ok();
            }
        }
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    }
}
