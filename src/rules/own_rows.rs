//! Keeps a rule that came with a project to that project's rows.
//!
//! DuckDB's own parser says what the query reads, and each public table among that is hidden behind
//! a CTE of the same name.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::queries;
use crate::store::Store;
use crate::store::statements::{self, identifier};

/// The query, reading only rows in scope.
pub(super) fn narrowed(store: &Store, sql: &str) -> Result<String> {
    let (query, reach) = (statements::only_query(sql)?, store.reach(sql)?);
    if let Some(function) = reach.functions.first() {
        return Err(refusal(function));
    }
    if reach.has_show {
        return Err(refusal("SHOW"));
    }
    let names: BTreeSet<String> = reach.tables.iter().map(|parts| parts.join(".").to_ascii_lowercase()).collect();
    if let Some(name) = names.iter().find(|name| name.is_empty() || name.contains('.')) {
        return Err(refusal(name));
    }
    let mut covers = Vec::new();
    for name in names.iter().filter(|name| !Store::needs_window(&identifier(name))) {
        let rows = match columns(store, name) {
            None => continue,
            Some(columns) if is_public(name) => rows_in_scope(name, &columns),
            // The query's own CTE may not reach every place where the name stands.
            Some(_) if reach.defined.contains(name) => "select null where false".into(),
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
