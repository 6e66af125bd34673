//! Runs the queries whose rows are shown as they are, in a report or on a session's page.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::queries::{self, QueryFile};
use crate::base::rows::Record;
use crate::store::Store;

/// The rows of one query in `queries/report/tables` or `queries/show/tables`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ReportTable {
    pub(crate) name: &'static str,
    pub(crate) section: &'static str,
    pub(crate) title: &'static str,
    pub(crate) about: &'static str,
    pub(crate) sql: String,
    pub(crate) rows: Vec<Record>,
    /// The name of its file, which gives its place.
    #[serde(skip)]
    pub(crate) place: &'static str,
    /// The columns that people are not shown.
    #[serde(skip)]
    pub(crate) only_in_json: Vec<&'static str>,
    /// How many rows people are shown, if not all.
    #[serde(skip)]
    pub(crate) shown: Option<usize>,
    /// The view of the page that a row opens, and the one that has all such rows. See `render/address.rs`.
    #[serde(skip)]
    pub(crate) opens: Option<&'static str>,
    #[serde(skip)]
    pub(crate) all: Option<&'static str>,
    /// The column that matters most, where that is not the money.
    #[serde(skip)]
    pub(crate) figure: Option<&'static str>,
}

impl ReportTable {
    pub(super) fn of(store: &Store, file: QueryFile) -> Result<Self> {
        let field = |key| queries::field(file.sql, key);
        // Planning a query takes longer than finding that it would have no rows.
        let may_have_rows =
            field("only_if").map_or(Ok(true), |condition| store.holds(&format!("select {condition}"), &[]))?;
        let rows = if may_have_rows { store.records(file.sql, &[]) } else { Ok(Vec::new()) };
        Ok(Self {
            name: file.name.split_once('_').map_or(file.name, |(_, name)| name),
            section: field("section").unwrap_or_default(),
            title: field("title").unwrap_or_default(),
            about: field("about").unwrap_or_default(),
            sql: queries::body(file.sql),
            rows: rows.with_context(|| format!("cannot make the table {}", file.name))?,
            place: file.name,
            only_in_json: field("only in JSON").map(|list| list.split(", ").collect()).unwrap_or_default(),
            shown: field("shown").and_then(|rows| rows.parse().ok()),
            opens: field("opens"),
            all: field("all"),
            figure: field("figure"),
        })
    }

    /// Drops the columns that have no value; `None` for a table without rows.
    pub(super) fn trimmed(mut self) -> Option<Self> {
        let is_blank = |name: &&String| self.rows.iter().all(|row| row[*name].is_null());
        let blank: Vec<String> = self.rows.first()?.keys().filter(is_blank).cloned().collect();
        self.rows.iter_mut().for_each(|row| row.retain(|name, _| !blank.contains(name)));
        Some(self)
    }
}
