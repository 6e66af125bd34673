//! What the disk says about a folder's repository.

use std::path::{Path, PathBuf};

use super::repository_name;
use crate::base::files;
use crate::base::git::Git;

/// The top of the checkout that holds `folder`, which may be a linked worktree.
pub(crate) fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.is_absolute() && ancestor.join(".git").exists())
}

/// The top of the main checkout of the repository that holds `folder`, or the bare repository.
pub(super) fn root_of(folder: &Path) -> Option<PathBuf> {
    let checkout = checkout_of(folder)?;
    let top = main_of_worktree(checkout).unwrap_or_else(|| checkout.to_owned());
    Some(top.canonicalize().unwrap_or(top))
}

/// A linked worktree's `.git` is a file that names `<git folder>/worktrees/<name>`.
fn main_of_worktree(checkout: &Path) -> Option<PathBuf> {
    let own_part = pointed_to(checkout)?;
    let git_folder = own_part.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    // An unpacked archive can hold any `.git` file, so a repository that is there must know the worktree.
    if git_folder.join("HEAD").exists() && !own_part.exists() {
        return None;
    }
    match git_folder.file_name()?.to_str()? {
        ".git" | ".bare" => git_folder.parent().map(Path::to_owned),
        // A submodule's git folder lies inside another's, and is no place of work.
        _ if git_folder.iter().any(|part| part == ".git") => None,
        _ => Some(git_folder.to_owned()),
    }
}

fn pointed_to(checkout: &Path) -> Option<PathBuf> {
    let pointer = files::read_text(&checkout.join(".git")).ok()??;
    Some(files::normalize(&checkout.join(pointer.strip_prefix("gitdir:")?.trim())))
}

/// The folder in which git keeps a project's history.
pub(crate) struct GitFolder(PathBuf);

impl GitFolder {
    pub(crate) fn of(root: &Path) -> Option<Self> {
        let places = [root.join(".git"), root.join(".bare")].into_iter().chain(pointed_to(root));
        places.chain([root.to_owned()]).find(|folder| folder.join("HEAD").is_file()).map(Self)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// The name of the remote `origin`, else of `upstream`, else of the first.
    pub(crate) fn remote(&self) -> Option<String> {
        let best = self.remotes().into_iter().min_by_key(|(remote, _)| (remote != "origin", remote != "upstream"));
        best.map(|(_, name)| name)
    }

    /// Each remote, with the name of its repository.
    ///
    /// Every ingest asks this of every project, so the config is read without starting git.
    pub(crate) fn remotes(&self) -> Vec<(String, String)> {
        let config = files::read_text(&self.0.join("config")).ok().flatten().unwrap_or_default();
        let (mut remote, mut found) = (None, Vec::new());
        for line in config.lines().map(str::trim) {
            if let Some(section) = line.strip_prefix('[') {
                remote = section.strip_prefix("remote").and_then(|rest| rest.split('"').nth(1));
            } else if let (Some(remote), Some((key, value))) = (remote, line.split_once('='))
                && key.trim().eq_ignore_ascii_case("url")
            {
                let url = value.split_whitespace().next().unwrap_or_default().trim_matches('"');
                found.extend(repository_name(url).map(|name| (remote.to_owned(), name)));
            }
        }
        found
    }

    /// What a team knows the repository by: its remote, else its first commit.
    pub(crate) fn repository(&self, home: &Path) -> Option<String> {
        self.remote().or_else(|| self.root_commit(home))
    }

    /// The first commit of the current branch. This starts git, which walks the whole history.
    pub(crate) fn root_commit(&self, home: &Path) -> Option<String> {
        // A shallow clone takes its oldest commit for the first.
        if self.0.join("shallow").exists() || !self.0.join("objects").is_dir() {
            return None;
        }
        let args = ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"];
        let listed = Git::new(&self.0, Some(home)).output(&args, &[]).ok()?;
        String::from_utf8_lossy(&listed).lines().next().map(String::from)
    }
}
