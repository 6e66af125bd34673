//! Keeps a rule that came with a project to that project's rows.
//!
//! DuckDB's own parser says what the query reads, and each public table among that is hidden behind
//! a CTE of the same name.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde_json::Value as Json;

use crate::base::queries;
use crate::store::Store;
use crate::store::statements::{self, identifier};

/// The table functions that read nothing but their arguments.
const PLAIN_FUNCTIONS: [&str; 7] =
    ["generate_series", "json_each", "json_tree", "periods", "range", "repeat", "unnest"];

/// The query, reading only rows in scope. One that is no single SELECT is left for the store to refuse.
pub(super) fn narrowed(store: &Store, sql: &str) -> Result<String> {
    let [query] = statements::split(sql)[..] else { return Ok(sql.to_owned()) };
    if statements::writes(query) {
        return Ok(sql.to_owned());
    }
    let tree: Vec<String> = store.column("select json_serialize_sql(?::varchar)::varchar", &[query.into()])?;
    let tree: Json = serde_json::from_str(&tree.concat())?;
    if let Some(error) = tree["error_message"].as_str() {
        bail!("Parser Error: {error}");
    }
    let mut names = Names::default();
    names.collect(&tree)?;
    let mut covers = Vec::new();
    for name in names.read.iter().filter(|name| !Store::needs_window(&identifier(name))) {
        let rows = match columns(store, name) {
            None => continue,
            Some(columns) if is_public(name) => rows_in_scope(name, &columns),
            // The query's own CTE may not reach every place where the name stands.
            Some(_) if names.defined.contains(name) => "select null where false".into(),
            Some(_) => return Err(refusal(name)),
        };
        covers.push(format!("{} as ({rows})", identifier(name)));
    }
    Ok(if covers.is_empty() { sql.to_owned() } else { format!("with {} from ({query}\n)", covers.join(", ")) })
}

fn refusal(what: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "a project's rule may read only the public tables and the window_ views, so {what} is disabled for it"
    )
}

fn is_public(name: &str) -> bool {
    queries::folder("views").iter().any(|view| view.name.split_once('_').is_some_and(|(_, view)| view == name))
}

/// `None` when there is no such table.
fn columns(store: &Store, table: &str) -> Option<Vec<String>> {
    store.column(&format!("describe {}", identifier(table)), &[]).ok()
}

fn rows_in_scope(table: &str, columns: &[String]) -> String {
    let has = |name: &str| columns.iter().any(|column| column == name);
    let condition = if has("project") && has("ts") {
        "in_scope(project)".into()
    } else if has("project") {
        // The user's own agents and tools belong to every project.
        "project is null or in_scope(project)".into()
    } else if has("file") {
        format!("file in (select file from ({}\n))", queries::body(queries::text("export/sources.sql")))
    } else {
        "true".to_owned()
    };
    format!("from {} where {condition}", identifier(table))
}

/// The tables that a query names, and the CTEs that it defines, in lower case.
#[derive(Default)]
struct Names {
    read: BTreeSet<String>,
    defined: BTreeSet<String>,
}

impl Names {
    fn collect(&mut self, node: &Json) -> Result<()> {
        let name_of = |node: &Json| {
            let parts = node["qualified_name"]["path"].as_array().into_iter().flatten().filter_map(Json::as_str);
            parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".").to_ascii_lowercase()
        };
        match node["type"].as_str() {
            Some("BASE_TABLE") => match name_of(node) {
                name if name.is_empty() || name.contains('.') => return Err(refusal(&name)),
                name => drop(self.read.insert(name)),
            },
            Some("TABLE_FUNCTION") if !PLAIN_FUNCTIONS.contains(&name_of(&node["function"]).as_str()) => {
                return Err(refusal(&name_of(&node["function"])));
            }
            // A plan shows what it knows about the values in a table.
            Some("FUNCTION") if name_of(node).ends_with("json_serialize_plan") => return Err(refusal(&name_of(node))),
            Some("SHOW_REF") if node["query"].is_null() => return Err(refusal("SHOW")),
            _ => {}
        }
        let ctes = node["cte_map"]["map"].as_array().into_iter().flatten();
        self.defined.extend(ctes.filter_map(|cte| Some(cte["key"].as_str()?.to_ascii_lowercase())));
        match node {
            Json::Array(items) => items.iter().try_for_each(|item| self.collect(item)),
            Json::Object(fields) => fields.values().try_for_each(|field| self.collect(field)),
            _ => Ok(()),
        }
    }
}
