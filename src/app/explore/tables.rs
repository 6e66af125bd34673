//! The public tables, as the store's catalog describes them.

use anyhow::Result;
use serde::Deserialize;

use crate::base::queries;
use crate::store::Store;

/// A public view, or a temporary view or table of this connection.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct PublicTable {
    pub(crate) name: String,
    pub(crate) about: Option<String>,
    pub(crate) is_temporary: bool,
    pub(crate) columns: Vec<Column>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) sql_type: String,
    pub(crate) about: Option<String>,
}

impl PublicTable {
    pub(crate) fn all(store: &Store) -> Result<Vec<Self>> {
        store.rows(queries::text("catalog/tables.sql"), &[])
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }
}
