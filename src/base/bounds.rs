//! Keeps what a project supplies inside that project, wherever its links and its `..` lead.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files;

/// As many links as Linux follows before it gives up.
const MAX_LINKS: usize = 40;

/// A path that a project supplied leads out of that project.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{} leads out of the project, so retrolog does not follow it; put the real thing inside the project", .0.display())]
pub(crate) struct Outside(pub(crate) PathBuf);

/// The folder that a project's files must stay in. The default bounds nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bounds(Option<Folder>);

#[derive(Clone, Debug)]
struct Folder {
    as_named: PathBuf,
    real: PathBuf,
}

impl Bounds {
    pub(crate) fn around(folder: &Path) -> Self {
        Self(Some(Folder { as_named: folder.to_owned(), real: real_path(folder) }))
    }

    /// Refuses a path that starts in the project and ends outside it. The path need not exist.
    ///
    /// One that starts elsewhere, such as a file in the home, is the user's own and passes.
    pub(crate) fn check(&self, path: &Path) -> Result<(), Outside> {
        let starts_inside = |folder: &Folder| path.starts_with(&folder.as_named) || path.starts_with(&folder.real);
        if self.0.as_ref().is_some_and(starts_inside) { self.require(path) } else { Ok(()) }
    }

    /// Like [`Self::check`], for a path that the project spelled out, and that may start anywhere.
    pub(crate) fn require(&self, path: &Path) -> Result<(), Outside> {
        let Some(folder) = &self.0 else { return Ok(()) };
        // Git's own folder is not part of what was cloned, and its config can hold credentials.
        let is_the_projects = |inner: &Path| !inner.iter().any(|part| part.eq_ignore_ascii_case(".git"));
        match real_path(path).strip_prefix(&folder.real) {
            Ok(inner) if is_the_projects(inner) => Ok(()),
            _ => Err(Outside(path.to_owned())),
        }
    }

    /// [`files::read_text`], after [`Self::check`].
    pub(crate) fn read_text(&self, path: &Path) -> Result<Option<String>> {
        self.check(path)?;
        files::read_text(path)
    }

    /// [`files::read_named_text`], after [`Self::check`].
    pub(crate) fn read_named_text(&self, path: &Path) -> Result<String> {
        self.check(path)?;
        files::read_named_text(path)
    }
}

/// Where a path leads, or would lead once its missing parts were made.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    follow(path, MAX_LINKS)
}

fn follow(path: &Path, links_left: usize) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else { return path.to_owned() };
        let folder = follow(parent, links_left);
        let path = files::normalize(&folder.join(last));
        match path.read_link() {
            Ok(target) if links_left > 0 && !is_loop(&path) => follow(&folder.join(target), links_left - 1),
            _ => path,
        }
    })
}

/// A loop of links leads nowhere, and following it part by part could take very long.
fn is_loop(link: &Path) -> bool {
    rustix::fs::stat(link).is_err_and(|error| error == rustix::io::Errno::LOOP)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_may_lead_anywhere_inside_and_nowhere_outside() {
        let scratch = tempfile::tempdir().unwrap();
        let (project, own) = (scratch.path().join("shop"), scratch.path().join("shop-notes.md"));
        for file in [&own, &project.join("docs/a.md"), &project.join(".git/config")] {
            files::write_atomically(file, b"text").unwrap();
        }
        let links =
            [("in", "docs"), ("out", ".."), ("git", ".git"), ("later", "../new"), ("soon", "docs/b"), ("o", "o/o/o")];
        links.iter().for_each(|(link, target)| symlink(target, project.join(link)).unwrap());
        let bounds = Bounds::around(&project);

        for inside in ["in/a.md", "out/shop/docs/a.md", "docs/../new/deep", "soon", "o"] {
            assert!(bounds.check(&project.join(inside)).is_ok(), "{inside}");
        }
        for outside in ["out/shop-notes.md", "../shop-notes.md", "git/config", "later", "later/x", "no/../out/x"] {
            assert!(bounds.check(&project.join(outside)).is_err(), "{outside}");
        }
        assert_eq!(bounds.read_text(&own).unwrap(), fs::read_to_string(&own).ok());
        assert!(bounds.require(&own).is_err());
        assert!(bounds.read_text(&project.join("out/shop-notes.md")).unwrap_err().is::<Outside>());
    }
}
