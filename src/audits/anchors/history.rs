//! What the commits behind HEAD once held. Git is run ten times at most, however many anchors there are.
//!
//! No diff is ever made: one log gives the paths and the ids of replaced files, and those are read as
//! they are. So no diff driver can run, and a file that a partial clone lacks stops nothing.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, TimeDelta, Utc};

use super::sources;
use super::tree::{MAX_SOURCE_BYTES, PathSet, Tree};
use crate::base::files;
use crate::base::git::{Git, Reading};
use crate::base::text::{counted, grouped};
use crate::settings::projects;

/// Old files are read newest first, until this much has been read.
const MAX_HISTORY_BYTES: u64 = 4 << 30;

/// How the id of the empty file starts, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69de29bb2d1d643", "473a0f4c3be8a936"];

const SUBMODULE_MODE: &str = "160000";

#[derive(Debug)]
pub(super) struct Commit {
    pub(super) id: String,
    pub(super) at: Option<DateTime<Utc>>,
}

/// What a commit did to a file. A side without the file has no blob.
struct Change {
    commit: usize,
    path: String,
    old_blob: Option<String>,
    new_blob: Option<String>,
}

/// The blobs of a file before and after a commit that changed or deleted it.
pub(super) struct Edit<'a> {
    pub(super) commit: Removal,
    pub(super) old: &'a str,
    pub(super) new: Option<&'a str>,
}

/// The changes to one file, the newest first.
#[derive(Default)]
pub(super) struct Past<'a>(Vec<&'a Change>);

/// The blobs of a file around one commit.
pub(super) struct Around<'a> {
    /// `None` if there was no such file yet.
    pub(super) before: Option<&'a str>,
    /// What the commit made of it, if the commit touched it.
    pub(super) edited: Option<&'a str>,
}

impl<'a> Past<'a> {
    /// Whether the file was made anew, with other content, after it had been deleted.
    pub(super) fn was_remade(&self) -> bool {
        let is_remaking = |pair: &[&Change]| {
            pair[0].old_blob.is_none() && pair[1].new_blob.is_none() && pair[0].new_blob != pair[1].old_blob
        };
        self.0.windows(2).any(is_remaking)
    }

    /// The commit that first added the file, if the history that was read goes back so far.
    pub(super) fn birth(&self) -> Option<Removal> {
        self.0.last().filter(|first| first.old_blob.is_none()).map(|first| Removal::Commit(first.commit))
    }

    pub(super) fn around(&self, removal: Removal) -> Option<Around<'a>> {
        let Removal::Commit(commit) = removal else { return None };
        Some(match self.0.iter().find(|change| change.commit >= commit) {
            Some(it) if it.commit == commit => {
                Around { before: it.old_blob.as_deref(), edited: it.new_blob.as_deref() }
            }
            Some(older) => Around { before: older.new_blob.as_deref(), edited: None },
            // The file is older than the history that was read, if its first change found it there.
            None => Around { before: self.0.last().and_then(|first| first.old_blob.as_deref()), edited: None },
        })
    }
}

/// When something went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Removal {
    /// HEAD still has it.
    Uncommitted,
    /// In this commit, counted from the newest.
    Commit(usize),
    /// In the resolution of a merge, which the log does not show.
    Merge,
}

pub(super) struct History {
    git: Git,
    /// The newest first.
    commits: Vec<Commit>,
    changes: Vec<Change>,
    /// The path and blob of each file at HEAD.
    pub(super) head: Vec<(String, String)>,
    /// The submodules that are not checked out, and the files that a sparse checkout leaves out.
    left_out: PathSet,
    /// Every path that any commit held.
    pub(super) paths: PathSet,
    removals: HashMap<String, Removal>,
    pub(super) branches: HashSet<String>,
    /// Why the history is not whole, if it is not.
    pub(super) gap: Option<String>,
}

impl History {
    pub(super) fn read(root: &Path, home: &Path, max_commits: usize) -> Result<Self> {
        let checkout = projects::checkout_of(root).context("it is not a git repository")?;
        let git = Git::new(checkout, Some(home));
        let prefix = files::path_text(root.strip_prefix(checkout)?);
        let is_shallow = match git.output(&["rev-parse", "--is-shallow-repository", "--verify", "HEAD"], b"") {
            Err(error) if error.to_string().contains("not a git repository") => bail!("it is not a git repository"),
            Err(error) if error.to_string().contains("single revision") => bail!("the repository has no commits"),
            answer => answer?.starts_with(b"true"),
        };
        let mut history = Self {
            git,
            commits: Vec::new(),
            changes: Vec::new(),
            head: Vec::new(),
            left_out: PathSet::default(),
            paths: PathSet::default(),
            removals: HashMap::new(),
            branches: HashSet::new(),
            gap: is_shallow.then(|| "this is a shallow clone (`git fetch --unshallow` completes it)".into()),
        };
        history.read_head(root, &prefix)?;
        history.read_log(&prefix, max_commits)?;
        let refs = history.git.output(&["for-each-ref", "--format=%(refname:lstrip=2)"], b"")?;
        for name in String::from_utf8_lossy(&refs).lines() {
            history.branches.extend([name, name.trim_start_matches("origin/")].map(String::from));
        }
        Ok(history)
    }

    fn read_head(&mut self, root: &Path, prefix: &str) -> Result<()> {
        let listing = self.git.output(&["ls-tree", "-r", "-z", "--full-tree", "HEAD"], b"")?;
        for entry in String::from_utf8_lossy(&listing).split('\0') {
            if let Some((facts, path)) = entry.split_once('\t')
                && let (Some((_, blob)), Some(path)) = (facts.rsplit_once(' '), ours(path, prefix))
            {
                self.paths.insert(path, false);
                self.head.push((path.to_owned(), blob.to_owned()));
                note_removal(&mut self.removals, path, Removal::Uncommitted);
                if facts.starts_with(SUBMODULE_MODE) && !root.join(path).join(".git").exists() {
                    self.left_out.insert(path, false);
                }
            }
        }
        let index = self.git.output(&["ls-files", "-t", "-z"], b"")?;
        let index = String::from_utf8_lossy(&index);
        let skipped = index.split('\0').filter_map(|entry| ours(entry.strip_prefix("S ")?, prefix));
        skipped.filter(|path| !root.join(path).exists()).for_each(|path| self.left_out.insert(path, false));
        Ok(())
    }

    /// Whether a path that is not on disk may be there in a whole checkout.
    pub(super) fn is_left_out(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        self.left_out.contains(path)
            || folders.any(|folder| self.left_out.contains(folder) && !self.left_out.is_folder(folder))
    }

    /// Something that is not checked out and that a removal also changed, so that what went may have moved there.
    pub(super) fn left_out_by(&self, removal: Removal) -> Option<&str> {
        self.changes_in(removal).iter().map(|change| change.path.as_str()).find(|path| self.left_out.contains(path))
    }

    fn read_log(&mut self, prefix: &str, max_commits: usize) -> Result<()> {
        let limit = format!("--max-count={}", max_commits.min(i32::MAX as usize));
        let mut args = vec!["log", &limit, "--format=%H %ct", "--raw", "-z", "--root", "--no-abbrev", "--date-order"];
        args.extend(["--no-renames", "--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-notes"]);
        args.extend(["--no-color", "--encoding=UTF-8", "-O/dev/null", "HEAD", "--"]);
        args.extend(Some(prefix).filter(|prefix| !prefix.is_empty()));
        let log = self.git.output(&args, b"")?;
        let log = String::from_utf8_lossy(&log);
        let mut fields = log.split('\0');
        while let Some(field) = fields.next() {
            match field.trim_start().split(' ').collect::<Vec<_>>()[..] {
                [id, time] => {
                    let at = time.parse().ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0));
                    self.commits.push(Commit { id: id.chars().take(10).collect(), at });
                }
                [_, _, old, new, status] => {
                    let Some(path) = fields.next().and_then(|path| ours(path, prefix)) else { continue };
                    let commit = self.commits.len().saturating_sub(1);
                    if status != "M" {
                        self.paths.insert(path, false);
                    }
                    if status == "D" {
                        note_removal(&mut self.removals, path, Removal::Commit(commit));
                    }
                    let (old_blob, new_blob) =
                        ((status != "A").then(|| old.into()), (status != "D").then(|| new.into()));
                    self.changes.push(Change { commit, path: path.to_owned(), old_blob, new_blob });
                }
                _ => {}
            }
        }
        if self.commits.len() >= max_commits {
            self.gap =
                Some(format!("only the last {} commits were read (history_commits)", grouped(max_commits as u64)));
        }
        Ok(())
    }

    pub(super) fn commit(&self, removal: Removal) -> Option<&Commit> {
        match removal {
            Removal::Commit(at) => self.commits.get(at),
            _ => None,
        }
    }

    /// The first commit that came more than so many days after this one.
    pub(super) fn first_after(&self, removal: Removal, days: i64) -> Option<Removal> {
        let Removal::Commit(at) = removal else { return None };
        let limit = self.commits[at].at?.checked_add_signed(TimeDelta::days(days))?;
        self.commits[..at].iter().rposition(|commit| commit.at > Some(limit)).map(Removal::Commit)
    }

    /// When a path that is not on disk went. A folder goes with its last file.
    pub(super) fn removal(&self, path: &str) -> Removal {
        self.removals.get(path).copied().unwrap_or(Removal::Merge)
    }

    /// What a commit did. Any other removal is not in the log.
    fn changes_in(&self, removal: Removal) -> &[Change] {
        let Removal::Commit(commit) = removal else { return &[] };
        let changes = &self.changes[self.changes.partition_point(|change| change.commit < commit)..];
        &changes[..changes.partition_point(|change| change.commit == commit)]
    }

    /// The Markdown files that a commit changed or deleted.
    pub(super) fn documents_edited_in(&self, commit: Removal) -> impl Iterator<Item = &str> {
        let edited = self.changes_in(commit).iter().filter(|change| change.old_blob.is_some());
        edited.map(|change| change.path.as_str()).filter(|path| sources::is_among(sources::extension(path), "md mdc"))
    }

    /// The blob that a removed file last had.
    pub(super) fn last_blob(&self, path: &str) -> Option<&str> {
        self.changes_in(self.removal(path)).iter().find(|change| change.path == path)?.old_blob.as_deref()
    }

    /// The blob that a file had once this was done to it.
    pub(super) fn blob_after(&self, path: &str, removal: Removal) -> Option<&str> {
        self.changes_in(removal).iter().find(|change| change.path == path)?.new_blob.as_deref()
    }

    /// What was done to each of these files that some commit changed.
    pub(super) fn pasts(&self, files: &HashSet<&str>) -> HashMap<&str, Past<'_>> {
        let mut pasts: HashMap<&str, Past> = HashMap::new();
        for change in self.changes.iter().filter(|change| files.contains(change.path.as_str())) {
            pasts.entry(&change.path).or_default().0.push(change);
        }
        pasts
    }

    /// Whether a folder has lost its last file more than once.
    pub(super) fn was_emptied_again(&self, folder: &str) -> bool {
        let is_inside = |change: &&Change| change.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        let changes: Vec<&Change> = self.changes.iter().rev().filter(is_inside).collect();
        let mut files = HashSet::new();
        let emptyings = changes.chunk_by(|a, b| a.commit == b.commit).filter(|commit| {
            let had_files = !files.is_empty();
            for change in *commit {
                match change.new_blob {
                    Some(_) => files.insert(&change.path),
                    None => files.remove(&change.path),
                };
            }
            had_files && files.is_empty()
        });
        emptyings.count() > 1
    }

    /// The files that were added in the commit that removed this one, and whether each has its very content.
    pub(super) fn added_with_removal(&self, path: &str) -> Vec<(&str, bool)> {
        // All empty files are alike, and none is another's copy.
        let content = self.last_blob(path).filter(|blob| !EMPTY_BLOBS.iter().any(|empty| blob.starts_with(empty)));
        let added = self.changes_in(self.removal(path)).iter().filter(|change| change.old_blob.is_none());
        added.map(|change| (change.path.as_str(), change.new_blob.as_deref() == content)).collect()
    }

    /// The edits of those of these files that two branches changed side by side, the newest first.
    pub(super) fn forked_edits(&self, files: &HashSet<&str>) -> HashMap<&str, Vec<Edit<'_>>> {
        let mut edits: HashMap<&str, Vec<Edit>> = HashMap::new();
        for change in self.changes.iter().filter(|change| files.contains(change.path.as_str())) {
            if let Some(old) = &change.old_blob {
                let edit = Edit { commit: Removal::Commit(change.commit), old, new: change.new_blob.as_deref() };
                edits.entry(&change.path).or_default().push(edit);
            }
        }
        edits.retain(|_, edits| edits.iter().map(|edit| edit.old).collect::<HashSet<_>>().len() < edits.len());
        edits
    }

    /// The files that went when a folder did.
    pub(super) fn removed_with<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> {
        let prefix = format!("{folder}/");
        let removed = self.changes_in(self.removal(folder)).iter().filter(|change| change.new_blob.is_none());
        removed.map(|change| change.path.as_str()).filter(move |path| path.starts_with(&prefix))
    }

    /// Shows `visit` each of these blobs by its place in the list. One that the clone lacks is empty.
    pub(super) fn each_blob(&self, blobs: &[&str], mut visit: impl FnMut(usize, &[u8])) {
        if blobs.is_empty() {
            return;
        }
        let request: String = blobs.iter().flat_map(|blob| [blob, "\n"]).collect();
        let read = self.git.stream(&["cat-file", "--batch", "--buffer"], request.as_bytes(), |output| {
            let mut source = Vec::new();
            for at in 0..blobs.len() {
                next_blob(output, &mut source)?;
                visit(at, &source);
            }
            Ok(Reading::Finished)
        });
        // These only bear out a guess, which is left as it is without them.
        read.ok();
    }

    /// Shows `visit` each earlier state of each code file, newest first, with what replaced it, until it
    /// returns false. So the first state that holds a missing name comes with the commit that removed it.
    pub(super) fn each_old_source(
        &mut self,
        tree: &Tree,
        mut visit: impl FnMut(&str, &[u8], Removal) -> Result<bool>,
    ) -> Result<()> {
        let at_head = self.head.iter().map(|(path, blob)| (path, blob, Removal::Uncommitted));
        let replaced = (self.changes.iter())
            .filter_map(|change| Some((&change.path, change.old_blob.as_ref()?, Removal::Commit(change.commit))));
        let (mut seen, mut is_code) = (HashSet::new(), HashMap::new());
        let wanted: Vec<_> = at_head
            .chain(replaced)
            .filter(|(path, _, _)| *is_code.entry(*path).or_insert_with(|| tree.is_code(path)))
            // A backup that went later does not stand for the file that it is a copy of.
            .filter(|(path, blob, _)| seen.insert((*blob, sources::is_backup(path))))
            .collect();
        let request: String = wanted.iter().flat_map(|(_, blob, _)| [blob.as_str(), "\n"]).collect();
        let (mut absent, mut bytes_read) = (0, 0);
        let read = self.git.stream(&["cat-file", "--batch", "--buffer"], request.as_bytes(), |output| {
            let mut source = Vec::new();
            for (path, _, removal) in &wanted {
                match next_blob(output, &mut source)? {
                    Some(size) => bytes_read += size,
                    None => absent += 1,
                }
                if !visit(path, &source, *removal)? || bytes_read > MAX_HISTORY_BYTES {
                    return Ok(Reading::Abandoned);
                }
            }
            Ok(Reading::Finished)
        });
        let gap = match read {
            Err(error) => Some(format!("old files could not be read ({error:#})")),
            Ok(()) if bytes_read > MAX_HISTORY_BYTES => Some("only the newest 4 GiB of old files were read".into()),
            Ok(()) => (absent > 0).then(|| format!("this clone lacks {}", counted(absent, "old file"))),
        };
        self.gap = self.gap.take().or(gap);
        Ok(())
    }
}

/// Reads one answer of `cat-file --batch` and returns its size. `source` stays empty if that is too large.
fn next_blob(output: &mut dyn BufRead, source: &mut Vec<u8>) -> Result<Option<u64>> {
    let mut header = String::new();
    source.clear();
    if output.read_line(&mut header)? == 0 {
        bail!("git ended early");
    }
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok()) else {
        return Ok(None);
    };
    let mut blob = output.take(size + 1);
    if size <= MAX_SOURCE_BYTES {
        source.reserve(size as usize + 1);
        blob.read_to_end(source)?;
    } else {
        io::copy(&mut blob, &mut io::sink())?;
    }
    Ok(Some(size))
}

/// A path of the repository as a path of the project, unless it lies elsewhere or was installed.
fn ours<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    let path = if prefix.is_empty() { path } else { path.strip_prefix(prefix)?.strip_prefix('/')? };
    (!sources::is_installed(path)).then_some(path)
}

/// Removals are noted newest first, so the first for a path or any of its folders stands.
fn note_removal(removals: &mut HashMap<String, Removal>, mut path: &str, removal: Removal) {
    while !path.is_empty() && !removals.contains_key(path) {
        removals.insert(path.to_owned(), removal);
        path = sources::parent(path);
    }
}
