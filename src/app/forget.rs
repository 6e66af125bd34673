//! Removes a project, a time range or matching text from every table.
//!
//! Tables are found in the catalog and understood by their columns' names, so a new one is covered
//! from the day it is added. The choosing is done by the SQL in `queries/forget/`.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};

use crate::base::queries;
use crate::ingest::{self, DERIVED};
use crate::settings::Places;
use crate::store::{Store, StoredTable};

/// These hold nothing from the user's logs and files, or are tidied once the others have been searched.
const NOT_SEARCHED: [&str; 7] = [
    "raw.meta",
    "raw.prices",
    "raw.forgotten",
    "raw.forgotten_spans",
    "raw.sources",
    "raw.logged_paths",
    "inspected.digests",
];

/// The hashes that tie a row to others.
const LINKS: [&str; 6] = ["key", "source_id", "thread_key", "launch_key", "partner_key", "result_id"];

/// What to forget: the rows that meet every condition that is given.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub(crate) project: Option<String>,
    pub(crate) before: Option<DateTime<Utc>>,
    pub(crate) text: Option<String>,
}

/// What was removed.
pub(crate) struct Losses {
    /// How many rows each table lost. Tables that lost none are left out.
    pub(crate) rows: BTreeMap<String, u64>,
    /// The folders that those rows were about, as logged.
    pub(crate) paths: Vec<String>,
}

/// Deletes the selected rows. It must run inside a transaction, and leaves their bytes in the file.
pub(crate) fn delete(store: &Store, selection: &Selection, places: &Places) -> Result<Losses> {
    let tables = store.tables()?;
    let before = count_rows(store, &tables)?;
    let project = selection.project.as_deref();
    store.set_variable("scope", "varchar", project.into())?;
    store.set_variable("short_scope", "varchar", project.map(|project| places.abbreviate(project)).into())?;
    store.set_variable("before", "timestamptz", selection.before.into())?;
    store.set_variable("needle", "varchar", selection.text.as_deref().into())?;
    store.script(queries::text("forget/prepare.sql"))?;

    let is_searched = |table: &&StoredTable| !NOT_SEARCHED.contains(&&*table.name) && !DERIVED.contains(&&*table.name);
    for table in tables.iter().filter(is_searched) {
        store.script(&list_candidates(table))?;
    }
    store.script(queries::text("forget/choose.sql"))?;
    while store.execute(queries::text("forget/follow_children.sql"), &[])? > 0 {}
    store.script(queries::text("forget/remember.sql"))?;
    let paths = store.column(queries::text("forget/paths.sql"), &[])?;
    for table in store.column::<String>("select distinct table_name from doomed", &[])? {
        let sql = format!("delete from {table} where rowid in (select row_id from doomed where table_name = ?)");
        store.execute(&sql, &[table.into()])?;
    }
    store.script(queries::text("forget/tidy.sql"))?;
    ingest::derive_again(store)?;

    let after = count_rows(store, &tables)?;
    let lost = before.into_iter().map(|(table, rows)| (rows.saturating_sub(after[&table]), table));
    Ok(Losses { rows: lost.filter(|(rows, _)| *rows > 0).map(|(rows, table)| (table, rows)).collect(), paths })
}

fn count_rows(store: &Store, tables: &[StoredTable]) -> Result<BTreeMap<String, u64>> {
    let count = |table: &StoredTable| {
        // A source keeps its row, and loses its name.
        let counted = if table.name == "raw.sources" { "file" } else { "*" };
        let rows: Vec<u64> = store.column(&format!("select count({counted}) from {}", table.name), &[])?;
        Ok((table.name.clone(), rows.iter().sum()))
    };
    tables.iter().map(count).collect()
}

/// The statement that describes each row of a table in `candidates`.
fn list_candidates(table: &StoredTable) -> String {
    let texts = table.columns_of(&["VARCHAR", "JSON"]).map(|name| format!("searchable(\"{name}\"::varchar)"));
    // A check that covered several projects stays, and loses one of them from its list.
    let lists =
        table.columns_of(&["VARCHAR[]"]).filter(|name| (table.name.as_str(), *name) != ("raw.checks", "projects"));
    let texts: Vec<_> = texts.chain(lists.map(|name| format!("array_to_string(\"{name}\", chr(31))"))).collect();
    let text = format!("concat_ws(chr(31), '', {})", texts.join(", "));

    let mut columns: Vec<String> =
        table.columns_of(&["UBIGINT"]).filter(|name| LINKS.contains(name)).map(String::from).collect();
    columns.extend(["project", "path"].into_iter().find(|name| table.has(name)).map(String::from));
    // An inspection shows files as they are now, whatever times it mentions.
    let times: Vec<_> = (table.columns_of(&["TIMESTAMP WITH TIME ZONE"]))
        .filter(|name| table.name.starts_with("raw.") || *name == "ts")
        .map(|name| format!("\"{name}\""))
        .collect();
    columns.extend((!times.is_empty()).then(|| format!("coalesce({}) as ts", times.join(", "))));
    format!(
        "insert into candidates by name
         select '{name}' as table_name, rowid as row_id, holds_needle({text}) as has_needle,
             names_project({text}) as has_project_name, {columns}
         from {name}",
        name = table.name,
        columns = columns.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Location;
    use crate::store::Access;

    #[test]
    fn no_stored_column_has_a_type_that_could_hide_text() {
        let store = Store::open(&Location::Memory, Access::Sealed, chrono_tz::UTC).unwrap();
        let sql = "select distinct data_type from duckdb_columns() semi join duckdb_tables() using (table_oid)";
        let searched = ["VARCHAR", "VARCHAR[]", "JSON"];
        let textless =
            ["BOOLEAN", "INTEGER", "BIGINT", "BIGINT[]", "UBIGINT", "DOUBLE", "DATE", "TIMESTAMP WITH TIME ZONE"];
        for sql_type in store.column::<String>(sql, &[]).unwrap() {
            assert!(
                searched.contains(&&*sql_type) || textless.contains(&&*sql_type),
                "forget cannot search {sql_type}"
            );
        }
        let schemas: Vec<String> =
            store.column("select distinct schema_name from duckdb_tables() order by 1", &[]).unwrap();
        assert_eq!(schemas, ["inspected", "raw"], "forget searches only these schemas");
    }
}
