//! Decides which project a folder belongs to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::files;
use crate::settings::Places;

const WORKTREES: &str = "/.claude/worktrees/";

/// A project whose files can be inspected.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Project {
    /// The value of the `project` column.
    pub(crate) name: String,
    /// The folder to inspect. It differs from `name` in a worktree or a part of a larger repository.
    pub(crate) root: PathBuf,
}

/// The top of the checkout that holds `folder`, which may be a linked worktree.
pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.is_absolute() && ancestor.join(".git").exists())
}

/// The top of the main checkout of the repository that holds `folder`.
fn repository_of(folder: &Path) -> Option<PathBuf> {
    let checkout = checkout_of(folder)?;
    // A linked worktree's `.git` is a file that names `<main>/.git/worktrees/<name>`.
    let main = files::read_text(&checkout.join(".git")).ok().flatten().and_then(|pointer| {
        let git_folder = files::normalize(&checkout.join(pointer.strip_prefix("gitdir:")?.trim()));
        let (main, _) = git_folder.to_str()?.rsplit_once("/.git/worktrees/")?;
        Some(PathBuf::from(main))
    });
    let top = main.unwrap_or_else(|| checkout.to_owned());
    Some(top.canonicalize().unwrap_or(top))
}

/// Turns paths as logged into projects.
pub(crate) struct Resolver {
    /// Longest first, so that the most specific alias wins.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// From each yakOS control folder to its repository.
    control_folders: Vec<(PathBuf, PathBuf)>,
    home: PathBuf,
}

impl Resolver {
    pub(crate) fn new(places: &Places, aliases: &BTreeMap<String, String>) -> Self {
        let mut aliases: Vec<_> = aliases
            .iter()
            .map(|(old, new)| (files::normalize(&places.expand(old)), files::normalize(&places.expand(new))))
            .collect();
        aliases.sort_by_key(|(old, _)| std::cmp::Reverse(old.components().count()));
        let control_folders = places
            .yakos_projects()
            .into_iter()
            .map(|(name, repository)| (places.yakos_control_folder().join(name), repository))
            .collect();
        Self { aliases, control_folders, home: places.home.clone() }
    }

    /// What the disk says today, to be remembered for when the folder is gone.
    pub(crate) fn root_on_disk(&self, path: &str) -> Option<String> {
        let path = files::normalize(Path::new(path));
        let root = match self.control_folders.iter().find(|(control, _)| path.starts_with(control)) {
            Some((_, repository)) => repository_of(repository).unwrap_or_else(|| repository.clone()),
            // A home kept in git would otherwise swallow every folder that is no repository.
            None => repository_of(&path).filter(|root| *root != self.home || path == self.home)?,
        };
        Some(files::path_text(&root))
    }

    /// The project of a logged path, given its remembered root and the roots of all other paths.
    pub(crate) fn project(&self, path: &str, root: Option<&str>, known_roots: &BTreeSet<String>) -> String {
        let path = files::normalize(Path::new(path));
        let alias_of = |path: &Path| self.aliases.iter().find(|(old, _)| path.starts_with(old));
        if let Some((_, new)) = alias_of(&path).or_else(|| alias_of(Path::new(root?))) {
            return files::path_text(new);
        }
        let text = files::path_text(&path);
        let enclosing_root = || {
            let mut ancestors = path.ancestors().filter(|ancestor| *ancestor != self.home);
            ancestors.find_map(|ancestor| known_roots.get(ancestor.to_str()?)).map(String::as_str)
        };
        let project = root.or_else(|| before_worktrees(&text)).or_else(enclosing_root).unwrap_or(&text);
        before_worktrees(project).unwrap_or(project).to_owned()
    }

    /// The project of a folder that the user named.
    pub(crate) fn project_of_folder(&self, folder: &Path) -> String {
        let path = files::path_text(folder);
        self.project(&path, self.root_on_disk(&path).as_deref(), &BTreeSet::new())
    }
}

/// The repository that a path under Claude Code's worktrees belongs to.
pub(crate) fn before_worktrees(path: &str) -> Option<&str> {
    path.split_once(WORKTREES).map(|(repository, _)| repository)
}

/// The last part of a project's path, which is how reports name it.
pub(crate) fn short_name(project: &str) -> &str {
    project.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(project)
}
