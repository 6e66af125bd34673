//! Holds edited files in memory, and writes all of them or none.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::change::Edit;
use super::receipt::{Entry, Receipt};
use super::step::Step;
use super::syntax::Syntax;
use crate::base::bounds::{Bounds, real_path};
use crate::base::{diff, files};

/// Edits worked out in memory; nothing is written yet.
#[derive(Clone)]
pub(crate) struct Draft {
    bounds: Bounds,
    /// By where they really are, so that a link stays a link and two names for one file share their edits.
    files: BTreeMap<PathBuf, File>,
}

#[derive(Clone)]
struct File {
    /// What is on the disk; `None` if there is no such file.
    original: Option<Original>,
    /// The byte order mark, if the file has one.
    mark: &'static str,
    /// The edited text after that mark; `None` if there is to be no such file.
    text: Option<String>,
    /// How many of the folders above it go with it, if they are then empty.
    new_folders: usize,
}

#[derive(Clone)]
struct Original {
    bytes: Vec<u8>,
    text: String,
    permissions: Permissions,
}

impl Draft {
    pub(crate) fn new(bounds: Bounds) -> Self {
        Self { bounds, files: BTreeMap::new() }
    }

    /// Makes the edits on top of the earlier ones; all of them or, on an error, none. Returns what undoes them.
    pub(crate) fn edit(&mut self, edits: &[Edit]) -> Result<Receipt> {
        let (mut draft, mut entries) = (self.clone(), Vec::new());
        for edit in edits {
            entries.extend(draft.edit_one(edit).with_context(|| format!("cannot edit {}", edit.file.display()))?);
        }
        *self = draft;
        Ok(Receipt { entries })
    }

    /// Takes back what [`Self::edit`] did, perhaps in an earlier run, and leaves later changes.
    ///
    /// Returns the edits that were left because someone has changed that very value since.
    pub(crate) fn undo(&mut self, receipt: &Receipt) -> Result<Vec<Edit>> {
        let (mut draft, mut left) = (self.clone(), Vec::new());
        for entry in receipt.entries.iter().rev() {
            let edit = &entry.step.edit;
            if !draft.undo_one(entry).with_context(|| format!("cannot undo the edit of {}", edit.file.display()))? {
                left.insert(0, edit.clone());
            }
        }
        *self = draft;
        Ok(left)
    }

    /// A settings file's values, with the edits so far.
    pub(crate) fn values(&mut self, file: &Path) -> Result<Value> {
        let values =
            self.open(file).and_then(|(_, read)| Syntax::of(file)?.values(read.text.as_deref().unwrap_or_default()));
        values.with_context(|| format!("cannot read {}", file.display()))
    }

    /// A unified diff for `git apply`, run in `root`. A file outside `root` is named by its absolute path.
    pub(crate) fn diff(&self, root: &Path, context_lines: usize) -> String {
        let root = real_path(root);
        let diffs = self.changed().map(|(path, file)| {
            let name = path.strip_prefix(&root).unwrap_or(path);
            diff::unified(name, file.original_text(), file.marked_text().as_deref(), context_lines)
        });
        diffs.collect()
    }

    /// Writes all files or none.
    pub(crate) fn write(self) -> Result<()> {
        let changed = Vec::from_iter(self.changed());
        for (path, file) in &changed {
            let is_as_read = real_path(path) == *path && files::read_bytes(path)?.as_deref() == file.original_bytes();
            ensure!(is_as_read, "{} changed meanwhile, so nothing was written; run this again", path.display());
            require_writable(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let new_folders = Vec::from_iter(changed.iter().map(|(path, _)| missing_folders(path)));
        for (failed, (path, file)) in changed.iter().enumerate() {
            let Err(mut error) = file.write(path) else { continue };
            for (path, file) in &changed[..failed] {
                if let Err(cause) = file.restore(path) {
                    error = error.context(format!("{} could not be put back ({cause:#})", path.display()));
                }
            }
            changed.iter().zip(new_folders).for_each(|((path, _), count)| remove_empty_folders(path, count));
            return Err(error);
        }
        let removed = changed.iter().filter(|(_, file)| file.text.is_none());
        removed.for_each(|(path, file)| remove_empty_folders(path, file.new_folders));
        Ok(())
    }

    fn changed(&self) -> impl Iterator<Item = (&Path, &File)> {
        let files = self.files.iter().map(|(path, file)| (path.as_path(), file));
        files.filter(|(_, file)| file.original_text() != file.marked_text().as_deref())
    }

    fn open(&mut self, named: &Path) -> Result<(PathBuf, &mut File)> {
        ensure!(named.is_absolute(), "its path is not absolute");
        self.bounds.check(named)?;
        let path = real_path(named);
        let file = self.files.remove(&path).map_or_else(|| File::read(&path), Ok)?;
        Ok((path.clone(), self.files.entry(path).or_insert(file)))
    }

    fn edit_one(&mut self, edit: &Edit) -> Result<Option<Entry>> {
        let (path, file) = self.open(&edit.file)?;
        let Some((text, step)) = Step::make(edit, file.text.as_deref().unwrap_or_default())? else { return Ok(None) };
        require_writable(&path)?;
        let is_new_file = file.text.replace(text).is_none();
        Ok(Some(Entry { step, is_new_file, new_folders: missing_folders(&path).max(file.new_folders) }))
    }

    /// False if the edit had to be left.
    fn undo_one(&mut self, entry: &Entry) -> Result<bool> {
        let (path, file) = self.open(&entry.step.edit.file)?;
        let Some(text) = &file.text else { return Ok(true) };
        let Some(undone) = entry.step.undo(text)? else { return Ok(false) };
        if undone != *text {
            require_writable(&path)?;
            let is_removed = entry.is_new_file && matches!(undone.trim(), "" | "{}");
            (file.text, file.new_folders) = if is_removed { (None, entry.new_folders) } else { (Some(undone), 0) };
        }
        Ok(true)
    }
}

impl File {
    fn read(path: &Path) -> Result<Self> {
        let Some(bytes) = files::read_bytes(path)? else {
            return Ok(Self { original: None, mark: "", text: None, new_folders: 0 });
        };
        let text = files::decode_exactly(&bytes)?;
        let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        let (unmarked, permissions) = (text[mark.len()..].to_owned(), path.metadata()?.permissions());
        Ok(Self { original: Some(Original { bytes, text, permissions }), mark, text: Some(unmarked), new_folders: 0 })
    }

    fn original_bytes(&self) -> Option<&[u8]> {
        self.original.as_ref().map(|original| original.bytes.as_slice())
    }

    fn original_text(&self) -> Option<&str> {
        self.original.as_ref().map(|original| original.text.as_str())
    }

    fn marked_text(&self) -> Option<String> {
        self.text.as_ref().map(|text| format!("{}{text}", self.mark))
    }

    fn write(&self, path: &Path) -> Result<()> {
        match self.marked_text() {
            Some(text) => {
                files::write_atomically(path, &files::encode_like(self.original_bytes().unwrap_or_default(), &text))
            }
            None => remove_file(path),
        }
    }

    fn restore(&self, path: &Path) -> Result<()> {
        let Some(original) = &self.original else { return remove_file(path) };
        files::write_atomically(path, &original.bytes)?;
        Ok(fs::set_permissions(path, original.permissions.clone())?)
    }
}

fn remove_file(path: &Path) -> Result<()> {
    fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
}

/// Renaming over a file asks only for its folder's permission, and root may write to any file, so both are checked.
fn require_writable(path: &Path) -> Result<()> {
    let is_read_only = path.metadata().is_ok_and(|found| found.permissions().readonly() || !files::is_writable(path));
    ensure!(!is_read_only, "it is read-only; make it writable, or change it by hand");
    Ok(())
}

fn missing_folders(file: &Path) -> usize {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).count()
}

fn remove_empty_folders(file: &Path, count: usize) {
    for folder in file.ancestors().skip(1).take(count) {
        // This fails on a folder that holds anything, which is then meant to stay.
        fs::remove_dir(folder).ok();
    }
}
