//! Asks DuckDB's parser what a query reads, and refuses one that could read a file.
//!
//! Sealing a store is not enough for that, since DuckDB always lets a query read the database's own file, its WAL
//! and its spill files. Those hold deleted text, and closing the store's file drops DuckDB's lock on it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value as Json;

use super::{Store, statements};

/// The table functions that read nothing but their arguments.
const PLAIN_FUNCTIONS: [&str; 7] =
    ["generate_series", "json_each", "json_tree", "periods", "range", "repeat", "unnest"];

/// The table functions that describe the database.
const CATALOG_FUNCTIONS: [&str; 9] = [
    "duckdb_columns",
    "duckdb_functions",
    "duckdb_keywords",
    "duckdb_schemas",
    "duckdb_tables",
    "duckdb_types",
    "duckdb_views",
    "pg_timezone_names",
    "pragma_table_info",
];

/// What one query names.
#[derive(Default)]
pub(crate) struct Reach {
    /// The parts of each table's name, as written.
    pub(crate) tables: BTreeSet<Vec<String>>,
    /// The names of its CTEs, in lower case.
    pub(crate) defined: BTreeSet<String>,
    /// The functions that may read more than their arguments, in lower case.
    pub(crate) functions: BTreeSet<String>,
    /// True when it lists the catalog with SHOW.
    pub(crate) has_show: bool,
}

impl Store {
    /// Fails for anything but one SELECT.
    pub(crate) fn reach(&self, sql: &str) -> Result<Reach> {
        let query = statements::only_query(sql)?;
        let tree: Vec<String> = self.column("select json_serialize_sql(?::varchar)::varchar", &[query.into()])?;
        let tree: Json = serde_json::from_str(&tree.concat())?;
        match tree["error_message"].as_str() {
            Some(error) if tree["error_type"] == "parser" => bail!("Parser Error: {error}"),
            Some(_) => {
                bail!("it must be a single SELECT that changes nothing, and a PIVOT must list its values with IN")
            }
            None => {}
        }
        let mut reach = Reach::default();
        reach.collect(&tree);
        Ok(reach)
    }

    /// Fails unless `sql` is one SELECT that reads only the database.
    pub(crate) fn refuse_files(&self, sql: &str) -> Result<()> {
        let Reach { tables, functions, .. } = self.reach(sql)?;
        let function = functions.into_iter().find(|name| !CATALOG_FUNCTIONS.contains(&name.as_str()));
        // DuckDB takes the name of an unknown table for a file's if it has an extension, so `a.csv` may be either.
        let may_be_file = |parts: &&Vec<String>| {
            parts.iter().any(|part| part.contains(['.', '/', '\\', '*', '?', '[', '~']))
                || parts.len() > 1 && Path::new(&parts.join(".")).exists()
        };
        match function.or_else(|| tables.iter().find(may_be_file).map(|parts| parts.join("."))) {
            Some(name) => bail!("this SQL may read tables but no files, so {name} is disabled for it"),
            None => Ok(()),
        }
    }
}

impl Reach {
    fn collect(&mut self, node: &Json) {
        let parts_of = |node: &Json| -> Vec<String> {
            let parts = node["qualified_name"]["path"].as_array().into_iter().flatten().filter_map(Json::as_str);
            parts.filter(|part| !part.is_empty()).map(String::from).collect()
        };
        let name_of = |node: &Json| parts_of(node).join(".").to_ascii_lowercase();
        match node["type"].as_str() {
            Some("BASE_TABLE") => drop(self.tables.insert(parts_of(node))),
            Some("TABLE_FUNCTION") if !PLAIN_FUNCTIONS.contains(&name_of(&node["function"]).as_str()) => {
                self.functions.insert(name_of(&node["function"]));
            }
            // It binds the query that it is given as text, and its plan shows what is known of a table's values.
            Some("FUNCTION") if name_of(node).ends_with("json_serialize_plan") => {
                self.functions.insert(name_of(node));
            }
            Some("SHOW_REF") if node["query"].is_null() => {
                self.has_show = true;
                self.tables.insert(parts_of(node));
            }
            _ => {}
        }
        let ctes = node["cte_map"]["map"].as_array().into_iter().flatten();
        self.defined.extend(ctes.filter_map(|cte| Some(cte["key"].as_str()?.to_ascii_lowercase())));
        match node {
            Json::Array(items) => items.iter().for_each(|item| self.collect(item)),
            Json::Object(fields) => fields.values().for_each(|field| self.collect(field)),
            _ => {}
        }
    }
}
