//! Puts the few rows of an inspector or a run into a table, as one JSON value.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Store, mask_row};
use crate::base::rows::Record;

/// A hash of the rows that an inspector's table holds, by table and project.
pub(super) type Digests = HashMap<(String, Option<String>), Option<u64>>;

/// One project's new rows for a table.
pub(super) struct Replacement {
    key: (String, Option<String>),
    had_rows: bool,
    digest: Option<u64>,
    rows: Vec<Record>,
}

#[derive(Deserialize, Serialize)]
struct StoredDigest {
    table_name: String,
    project: Option<String>,
    digest: Option<u64>,
}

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
    /// `None` stands for the rows that belong to no project. Unchanged rows are not written again. Their
    /// text is masked here, because it may quote any file.
    pub(crate) fn replace<T: Serialize>(&self, table: &str, project: Option<&str>, rows: &[T]) -> Result<()> {
        #[derive(Serialize)]
        struct InProject<'a, T> {
            project: Option<&'a str>,
            #[serde(flatten)]
            row: &'a T,
        }
        let json = serde_json::to_string(&rows.iter().map(|row| InProject { project, row }).collect::<Vec<_>>())?;
        let digest = (!rows.is_empty()).then(|| xxh3_64(json.as_bytes()));
        let key = (table.to_owned(), project.map(String::from));
        let stored = self.with_digests(|digests| digests.get(&key).copied().flatten())?;
        let mut put_off = self.replacements.borrow_mut();
        put_off.iter_mut().for_each(|earlier| earlier.retain(|earlier| earlier.key != key));
        if stored == digest {
            return Ok(());
        }
        let mut rows: Vec<Record> = serde_json::from_str(&json)?;
        rows.iter_mut().for_each(mask_row);
        let replacement = Replacement { key, had_rows: stored.is_some(), digest, rows };
        match put_off.as_mut() {
            Some(put_off) => put_off.push(replacement),
            None => self.write_replacements(vec![replacement])?,
        }
        Ok(())
    }

    /// Puts off the writes of [`Self::replace`] until `work` is done, so that many projects cost a few statements.
    /// Until then, queries see the old rows.
    pub(crate) fn replacing_at_once<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        // Another connection may have replaced rows since.
        self.digests.take();
        self.replacements.replace(Some(Vec::new()));
        let value = work();
        self.write_replacements(self.replacements.take().unwrap_or_default()).map(|()| value)
    }

    fn write_replacements(&self, mut replacements: Vec<Replacement>) -> Result<()> {
        if replacements.is_empty() {
            return Ok(());
        }
        replacements.sort_by(|one, other| one.key.0.cmp(&other.key.0));
        self.transaction(|| {
            for of_table in replacements.chunk_by(|one, other| one.key.0 == other.key.0) {
                let table = of_table[0].key.0.as_str();
                let old: Vec<&str> =
                    of_table.iter().filter(|it| it.had_rows).map(|it| it.key.1.as_deref().unwrap_or("")).collect();
                if !old.is_empty() {
                    let (is_old, old) =
                        ("list_contains(?::json::varchar[], coalesce(project, ''))", serde_json::to_string(&old)?);
                    let sql = format!("delete from inspected.digests where table_name = ? and {is_old}");
                    self.execute(&sql, &[table.into(), old.as_str().into()])?;
                    self.execute(&format!("delete from {table} where {is_old}"), &[old.into()])?;
                }
                self.insert(table, &of_table.iter().flat_map(|it| &it.rows).collect::<Vec<_>>())?;
            }
            let stored = |it: &Replacement| StoredDigest {
                table_name: it.key.0.clone(),
                project: it.key.1.clone(),
                digest: it.digest,
            };
            self.insert(
                "inspected.digests",
                &replacements.iter().filter(|it| it.digest.is_some()).map(stored).collect::<Vec<_>>(),
            )?;
            self.with_digests(|digests| digests.extend(replacements.iter().map(|it| (it.key.clone(), it.digest))))
        })
    }

    /// An audit asks for dozens of these, so all are read at once.
    fn with_digests<T>(&self, visit: impl FnOnce(&mut Digests) -> T) -> Result<T> {
        Ok(match &mut *self.digests.borrow_mut() {
            Some(digests) => visit(digests),
            unread => {
                let rows = self.rows::<StoredDigest>("from inspected.digests", &[])?.into_iter();
                visit(unread.insert(rows.map(|row| ((row.table_name, row.project), row.digest)).collect()))
            }
        })
    }
}
