//! Puts the few rows of an inspector or a run into a table, as one JSON value.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Param, Store};

/// A hash of the rows that an inspector's table holds, by table and project.
pub(super) type Digests = HashMap<(String, Option<String>), Option<u64>>;

#[derive(Deserialize)]
struct ColumnType {
    column_name: String,
    column_type: String,
}

impl Store {
    /// Inserts rows by field name, in one statement. A column without a field is NULL.
    pub(crate) fn insert<T: Serialize>(&self, table: &str, rows: &[T]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.insert_json(table, serde_json::to_string(rows)?)
    }

    fn insert_json(&self, table: &str, rows: String) -> Result<()> {
        let columns: Vec<ColumnType> = self.rows(&format!("describe {table}"), &[])?;
        let shape: serde_json::Map<_, _> =
            columns.into_iter().map(|column| (column.column_name, column.column_type.into())).collect();
        let sql = format!(
            "insert into {table} select entry.* from (select unnest(json_transform(?, '[{}]')) as entry)",
            serde_json::Value::Object(shape)
        );
        self.execute(&sql, &[rows.into()]).map(drop).with_context(|| format!("cannot fill {table}"))
    }

    /// Replaces one project's rows in a table with a `project` column, which this fills in.
    ///
    /// `None` stands for the rows that belong to no project. Unchanged rows are not written again.
    pub(crate) fn replace<T: Serialize>(&self, table: &str, project: Option<&str>, rows: &[T]) -> Result<()> {
        #[derive(Serialize)]
        struct InProject<'a, T> {
            project: Option<&'a str>,
            #[serde(flatten)]
            row: &'a T,
        }
        let json = serde_json::to_string(&rows.iter().map(|row| InProject { project, row }).collect::<Vec<_>>())?;
        let digest = (!rows.is_empty()).then(|| xxh3_64(json.as_bytes()));
        let entry = [Param::from(table), project.into()];
        let this_entry = "from inspected.digests where table_name = ? and project is not distinct from ?";
        let key = (table.to_owned(), project.map(String::from));
        let stored = self.with_digests(|digests| digests.get(&key).copied().flatten())?;
        if stored == digest {
            return Ok(());
        }
        self.transaction(|| {
            if stored.is_some() {
                self.execute(&format!("delete {this_entry}"), &entry)?;
                self.execute(&format!("delete from {table} where project is not distinct from ?"), &[project.into()])?;
            }
            if digest.is_some() {
                self.execute(
                    "insert into inspected.digests values (?, ?, ?)",
                    &[table.into(), project.into(), digest.into()],
                )?;
                self.insert_json(table, json)?;
            }
            self.with_digests(|digests| digests.insert(key, digest)).map(drop)
        })
    }

    /// An audit asks for dozens of these, so all are read at once.
    fn with_digests<T>(&self, visit: impl FnOnce(&mut Digests) -> T) -> Result<T> {
        #[derive(Deserialize)]
        struct Stored {
            table_name: String,
            project: Option<String>,
            digest: Option<u64>,
        }
        Ok(match &mut *self.digests.borrow_mut() {
            Some(digests) => visit(digests),
            unread => {
                let rows = self.rows::<Stored>("from inspected.digests", &[])?.into_iter();
                visit(unread.insert(rows.map(|row| ((row.table_name, row.project), row.digest)).collect()))
            }
        })
    }
}
