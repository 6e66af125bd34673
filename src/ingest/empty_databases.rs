//! Names the databases that gave no rows. A client that moves its sessions to new tables may leave the old ones, empty.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Reader, Source};
use crate::base::queries;
use crate::store::Store;

/// What to say of a file that gave no rows and no error, if it is a database.
pub(super) fn message(file: &Path, source: &Source) -> Option<String> {
    let (name, client) = (file.display(), source.title);
    matches!(source.reader_for(file), Reader::Database(_)).then(|| {
        format!("{name}: the database gave no rows; either {client} has not been used, or this version's tables are unknown to retrolog")
    })
}

/// A message for each that is still there.
pub(super) fn of_source(store: &Store, source: &Source) -> Result<Vec<String>> {
    let empty: Vec<PathBuf> = store.column(queries::text("ingest/empty_files.sql"), &[source.name.into()])?;
    Ok(empty.iter().filter(|file| file.exists()).filter_map(|file| message(file, source)).collect())
}
