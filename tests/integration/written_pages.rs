//! The pages of the docs that the program writes itself.

use std::fmt::Write;
use std::path::Path;

use serde::Deserialize;

use crate::scratch::Scratch;

/// Compares a page with what it should be, or with `UPDATE_DOCS` set, rewrites it.
fn assert_current(page: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "{page} is out of date; run `make example`");
}

#[test]
fn the_rule_reference_is_what_the_headers_say() {
    assert_current("docs/rules.md", &Scratch::new().ok(&["rules", "--markdown"]));
}

#[derive(Deserialize)]
struct Column {
    table: String,
    about: Option<String>,
    name: String,
    kind: String,
    meaning: Option<String>,
}

const COLUMNS: &str = r#"
    select view_name as "table", views.comment as about, column_name as name, data_type as kind, columns.comment as meaning
    from duckdb_views() as views
    join duckdb_columns() as columns on columns.table_oid = views.view_oid
    where views.schema_name = 'main' and not views.internal and not views.temporary
    order by view_name, column_index"#;

const TABLES_INTRO: &str = "\
# Tables

These views are the SQL interface, in `retrolog sql`, in rules and in DuckDB's stock client. Their names and columns stay; the
schemas `raw` and `inspected` behind them may change. Unknown is NULL, never 0. Spend (`cost_usd`) and `api_equivalent_usd` are
different things, and are never added. For totals across sources use `usage`, since a dispatch's tokens are also in `model_calls`.

This page is written from the comments in the store's catalog, which `.schema TABLE` shows in the shell.
";

#[test]
fn every_public_column_is_commented_and_in_the_table_reference() {
    let columns: Vec<Column> = serde_json::from_str(&Scratch::new().ok(&["sql", "--format", "json", COLUMNS])).unwrap();
    let mut page = String::from(TABLES_INTRO);
    for table in columns.chunk_by(|one, other| one.table == other.table) {
        let about = table[0].about.as_deref().unwrap();
        writeln!(page, "\n## {}\n\n{about}\n\n| Column | Type | Meaning |\n|---|---|---|", table[0].table).unwrap();
        for Column { table, name, kind, meaning, .. } in table {
            let meaning = meaning.as_deref().unwrap_or_else(|| panic!("{table}.{name} has no comment"));
            assert_ne!(kind, "TIMESTAMP", "{table}.{name} has no zone");
            let kind = kind.replace("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ").to_lowercase();
            writeln!(page, "| `{name}` | {kind} | {} |", meaning.replace("__", "\\_\\_")).unwrap();
        }
    }
    assert_current("docs/tables.md", &page);
}
