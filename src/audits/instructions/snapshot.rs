//! Copies chosen files of a commit, or of the working tree, into a temporary folder.
//!
//! The code that finds and loads instruction files then runs on that folder as it does on a project.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::base::bounds::{Bounds, real_path};
use crate::base::files;
use crate::base::git::{Git, Reading};

/// A path in the snapshot. With an ending it may be a folder, whose files with that ending are wanted.
pub(super) type Wanted = (PathBuf, Option<&'static str>);

/// Where a file's bytes are.
enum Origin {
    Blob { id: String, is_link: bool },
    WorkingTree,
}

pub(super) struct Snapshot<'a> {
    git: &'a Git,
    checkout: &'a Path,
    /// Stands for the top of the checkout.
    pub(super) top: PathBuf,
    /// The files that have not been copied yet, from the top.
    rest: BTreeMap<PathBuf, Origin>,
    _folder: TempDir,
}

impl<'a> Snapshot<'a> {
    /// Without a revision, the working tree's files that git tracks or would add.
    pub(super) fn of(git: &'a Git, checkout: &'a Path, revision: Option<&str>) -> Result<Self> {
        let rest = match revision {
            Some(revision) => committed_files(git, &commit_id(git, checkout, revision)?)?,
            None => working_files(git)?,
        };
        let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
        let top = folder.path().canonicalize()?;
        // This marks the top of a checkout, above which most clients load nothing.
        files::create_folder(&top.join(".git"))?;
        Ok(Self { git, checkout, top, rest, _folder: folder })
    }

    /// Copies the wanted files, the links on the way to them, and what those lead to. False if there were none left.
    pub(super) fn copy(&mut self, mut wanted: Vec<Wanted>) -> Result<bool> {
        let files_before = self.rest.len();
        loop {
            let (mut blobs, mut links) = (Vec::new(), Vec::new());
            let files_left = self.rest.len();
            for (path, ending) in &wanted {
                for (name, origin) in self.take(path, *ending) {
                    if self.is_link(&name, &origin) && !path.starts_with(self.top.join(&name)) {
                        links.push((self.top.join(&name), *ending));
                    }
                    match origin {
                        Origin::Blob { id, is_link } => blobs.push((name, id, is_link)),
                        Origin::WorkingTree => self.copy_working_file(&name)?,
                    }
                }
            }
            if self.rest.len() == files_left {
                return Ok(files_left < files_before);
            }
            self.copy_blobs(&blobs)?;
            wanted.extend(links);
        }
    }

    fn is_link(&self, name: &Path, origin: &Origin) -> bool {
        match origin {
            Origin::Blob { is_link, .. } => *is_link,
            Origin::WorkingTree => self.checkout.join(name).is_symlink(),
        }
    }

    /// Takes from the list what a wanted path needs, as far as the links that were copied say where it leads.
    fn take(&mut self, path: &Path, ending: Option<&str>) -> Vec<(PathBuf, Origin)> {
        let real = real_path(path);
        let Ok(real) = real.strip_prefix(&self.top) else { return Vec::new() };
        let mut names = Vec::from_iter(real.ancestors().map(Path::to_owned));
        if let Some(ending) = ending {
            let inside = self.rest.range(real.to_owned()..).take_while(|(name, _)| name.starts_with(real));
            let inside =
                inside.filter(|(name, origin)| name.to_string_lossy().ends_with(ending) || self.is_link(name, origin));
            names.extend(inside.map(|(name, _)| name.clone()));
        }
        names.iter().filter_map(|name| self.rest.remove_entry(name)).collect()
    }

    /// Where a file's copy goes. A crafted commit can name `..`, or a link and also a file below it; those get none.
    fn place_for(&self, name: &Path) -> Result<Option<PathBuf>> {
        let place = self.top.join(name);
        let is_plain = real_path(&place) == place && Bounds::around(&self.top).require(&place).is_ok();
        let Some(folder) = place.parent().filter(|_| is_plain && place.symlink_metadata().is_err()) else {
            return Ok(None);
        };
        files::create_folder(folder)?;
        Ok(Some(place))
    }

    fn copy_working_file(&self, name: &Path) -> Result<()> {
        let original = self.checkout.join(name);
        // Git still lists a file that was deleted, and one whose folder has become a link.
        let is_there = original.parent().is_some_and(|folder| real_path(folder) == folder)
            && (original.is_symlink() || original.is_file());
        if is_there && let Some(place) = self.place_for(name)? {
            match original.read_link() {
                Ok(target) => symlink(target, place),
                Err(_) => fs::copy(&original, place).map(drop),
            }
            .with_context(|| format!("cannot read {}", original.display()))?;
        }
        Ok(())
    }

    fn copy_blobs(&self, blobs: &[(PathBuf, String, bool)]) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let ids = String::from_iter(blobs.iter().map(|(_, id, _)| format!("{id}\n")));
        self.git.stream(&["cat-file", "--batch=%(objectsize)"], ids.as_bytes(), |output| {
            for (name, _, is_link) in blobs {
                let mut header = String::new();
                output.read_line(&mut header)?;
                let Ok(size) = header.trim().parse() else {
                    bail!("this partial clone lacks a version of {}; clone it without --filter", name.display());
                };
                let mut blob = (&mut *output).take(size);
                match self.place_for(name)? {
                    Some(place) if *is_link => symlink(io::read_to_string(blob)?, place)?,
                    Some(place) => drop(io::copy(&mut blob, &mut File::create_new(place)?)?),
                    None => drop(io::copy(&mut blob, &mut io::sink())?),
                }
                output.skip_until(b'\n')?;
            }
            Ok(Reading::Finished)
        })
    }
}

/// The revision goes to git's standard input, where it cannot be taken for an option.
fn commit_id(git: &Git, checkout: &Path, revision: &str) -> Result<String> {
    let answer =
        git.output(&["cat-file", "--batch-check=%(objectname)"], format!("{revision}^{{commit}}\n").as_bytes());
    let answer = answer.with_context(|| format!("cannot look up {revision} in {}", checkout.display()))?;
    match String::from_utf8_lossy(&answer).trim_end() {
        id if id.chars().all(|digit| digit.is_ascii_hexdigit()) => Ok(id.to_owned()),
        _ => bail!(
            "{} has no commit named `{revision}`; in a shallow clone, as CI makes, fetch it first \
             (`git fetch origin BRANCH`, or `fetch-depth: 0` for actions/checkout)",
            checkout.display()
        ),
    }
}

fn committed_files(git: &Git, commit: &str) -> Result<BTreeMap<PathBuf, Origin>> {
    let listing = git.output(&["ls-tree", "-r", "-z", commit], b"")?;
    let file = |entry: &[u8]| {
        let (facts, name) = entry.split_at(entry.iter().position(|byte| *byte == b'\t')?);
        let (mode, id) = str::from_utf8(facts).ok()?.split_once(" blob ")?;
        Some((OsStr::from_bytes(&name[1..]).into(), Origin::Blob { id: id.to_owned(), is_link: mode == "120000" }))
    };
    Ok(listing.split(|byte| *byte == 0).filter_map(file).collect())
}

fn working_files(git: &Git) -> Result<BTreeMap<PathBuf, Origin>> {
    let listing = git.output(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], b"")?;
    let names = listing.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Ok(names.map(|name| (OsStr::from_bytes(name).into(), Origin::WorkingTree)).collect())
}
