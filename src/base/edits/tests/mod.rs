//! Edits files in scratch folders, and reads what came of it.

mod disk;
mod layouts;
mod properties;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

use super::{Change, Draft, Edit, Receipt};
use crate::base::bounds::Bounds;
use crate::base::files;

fn key(dotted: &str) -> Vec<String> {
    dotted.split('.').map(String::from).collect()
}

fn set(dotted: &str, value: impl Into<Value>) -> Change {
    Change::Set { key: key(dotted), value: value.into() }
}

fn append(dotted: &str, item: impl Into<Value>) -> Change {
    Change::Append { key: key(dotted), item: item.into() }
}

struct Project(TempDir);

impl Project {
    fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.save(name, contents);
        project
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        files::write_atomically(&self.path(name), contents.as_ref()).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn edit(&self, name: &str, change: Change) -> Edit {
        Edit { file: self.path(name), change }
    }

    fn draft(&self) -> Draft {
        Draft::new(Bounds::around(self.root()))
    }

    /// The receipt goes through JSON, as it does between two runs.
    fn apply(&self, edits: &[Edit]) -> Result<Receipt> {
        let mut draft = self.draft();
        let receipt = serde_json::to_string(&draft.edit(edits)?)?;
        draft.write()?;
        Ok(serde_json::from_str(&receipt)?)
    }

    fn undo(&self, receipt: &Receipt) -> Vec<Edit> {
        let mut draft = self.draft();
        let left = draft.undo(receipt).unwrap();
        draft.write().unwrap();
        left
    }
}
