//! The saved queries in `queries/saved`.

use anyhow::{Result, anyhow};

use crate::base::{queries, text};

/// Each saved query's name, with the first line of its header.
pub(crate) fn list() -> Vec<(&'static str, &'static str)> {
    let about = |sql| queries::header(sql).next().unwrap_or_default();
    queries::folder("saved").into_iter().map(|query| (query.name, about(query.sql))).collect()
}

pub(crate) fn sql(name: &str) -> Result<&'static str> {
    queries::find(&format!("saved/{name}.sql")).ok_or_else(|| {
        let hint = text::did_you_mean(name, list().into_iter().map(|(name, _)| name));
        anyhow!("no saved query is named {name}{hint}; `retrolog sql --saved` lists them")
    })
}
