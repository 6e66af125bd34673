//! Refuses numbers and times that no log can give, since one of them would break every total.

use anyhow::{Result, bail};

use crate::store::{Store, StoredTable};

/// A few times the largest count that is read from a log, since some counts are sums.
const MOST: f64 = 1e13;

/// These only put rows in order.
const UNBOUNDED: [&str; 2] = ["log_order", "revision"];

/// Fails if a row that was loaded from a part has such a value.
pub(super) fn check(store: &Store) -> Result<()> {
    let tables = store.tables()?;
    let of_parts = tables.iter().filter(|table| table.has("source_id") || table.has("thread_key"));
    let queries: Vec<String> = of_parts.filter_map(first_bad_column).collect();
    match store.column::<Option<String>>(&queries.join(" union all "), &[])?.into_iter().flatten().next() {
        Some(column) => bail!("its column {column} has a value that no log can hold"),
        None => Ok(()),
    }
}

fn first_bad_column(table: &StoredTable) -> Option<String> {
    let outside = |name: &str, least: &str, most: &str| {
        format!("when min(\"{name}\") < {least} or max(\"{name}\") > {most} then '{name}'")
    };
    let numbers = table.columns_of(&["BIGINT", "DOUBLE"]).filter(|name| !UNBOUNDED.contains(name));
    let numbers = numbers.map(|name| outside(name, &format!("-{MOST}"), &MOST.to_string()));
    let times =
        table.columns_of(&["TIMESTAMP WITH TIME ZONE"]).map(|name| outside(name, "'1900-01-01'", "'2400-01-01'"));
    let cases: Vec<String> = numbers.chain(times).collect();
    (!cases.is_empty()).then(|| format!("select case {} end from {}", cases.join(" "), table.name))
}
