//! Lists the stored tables from the catalog, for work that must not miss one.

use anyhow::Result;
use serde::Deserialize;

use super::Store;
use crate::base::queries;

/// A table of the schema `raw` or `inspected`.
#[derive(Debug, Deserialize)]
pub(crate) struct StoredTable {
    /// With its schema.
    pub(crate) name: String,
    columns: Vec<TableColumn>,
}

#[derive(Debug, Deserialize)]
struct TableColumn {
    name: String,
    sql_type: String,
}

impl StoredTable {
    pub(crate) fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|own| own.name == column)
    }

    /// The names of the columns whose type DuckDB spells in one of these ways.
    pub(crate) fn columns_of(&self, types: &[&str]) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| types.contains(&column.sql_type.as_str())).map(|column| &*column.name)
    }
}

impl Store {
    pub(crate) fn tables(&self) -> Result<Vec<StoredTable>> {
        self.rows(queries::text("catalog/stored_tables.sql"), &[])
    }
}
