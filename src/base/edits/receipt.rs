//! The record by which edits are taken back, perhaps in a later run.

use serde::{Deserialize, Serialize};

use super::change::Edit;
use super::step::Step;

/// What undoes some edits. It holds none of the files' other contents, since settings files hold secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) step: Step,
    pub(super) is_new_file: bool,
    /// How many of the folders above a new file were made for it.
    pub(super) new_folders: usize,
}

impl Receipt {
    /// The edits that changed something, in order. One that the file had already is not among them.
    pub(crate) fn edits(&self) -> Vec<&Edit> {
        self.entries.iter().map(|entry| &entry.step.edit).collect()
    }
}
