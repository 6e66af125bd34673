//! Gives a connection its scope, its window and the rules' settings.
//!
//! Each view of `queries/window.sql` costs milliseconds to create, and most commands need few of
//! them, so a view is created when a query first names it.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use anyhow::Result;
use serde_json::Value as Json;

use super::statements::{self, Token};
use super::{Param, Store};
use crate::base::queries;
use crate::settings::Settings;
use crate::settings::projects::Project;

/// Views with few rows, or that cost far more to work out than to copy, so a run of many queries always copies them.
const ALWAYS_COPIED: [&str; 6] = [
    "window_dispatch_counts",
    "window_agents",
    "window_violations",
    "window_context_steps",
    "window_ledger_parts",
    "window_time_ledger",
];

/// Views that such a run copies while the store is small.
const BUSY_VIEWS: [&str; 3] = ["window_dispatches", "window_tool_calls", "window_usage"];

/// Above this many stored rows, copying a window costs more than planning each query through its view.
const MAX_ROWS_OF_SMALL_STORE: i64 = 100_000;

/// Above this many, two queries at once compete for memory, and each can use every core by itself.
const MAX_ROWS_OF_MEDIUM_STORE: i64 = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    /// Planning a query costs more than running it.
    Small,
    Medium,
    Large,
}

/// One view or macro of `window.sql`.
struct Definition {
    name: &'static str,
    sql: &'static str,
    /// Where in `sql` the name ends.
    name_end: usize,
    /// The words of its SQL, in lower case.
    words: HashSet<String>,
}

/// Each opens with `create or replace temp view NAME`, or the same for a macro.
static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let named = |sql| match statements::tokens(sql).get(5) {
        Some(&(at, Token::Word(name))) => Some(Definition { name, sql, name_end: at + name.len(), words: words(sql) }),
        _ => None,
    };
    statements::split(queries::text("window.sql")).into_iter().filter_map(named).collect()
});

fn words(sql: &str) -> HashSet<String> {
    let word = |(_, token)| match token {
        Token::Word(word) | Token::Quoted(word) => Some(word.to_lowercase()),
        _ => None,
    };
    statements::tokens(sql).into_iter().filter_map(word).collect()
}

/// The definitions that `sql` names, and those that they name in turn, in their order.
fn definitions_for(sql: &str) -> Vec<&'static Definition> {
    let named = words(sql);
    let mut needed: Vec<&Definition> = Vec::new();
    for definition in DEFINITIONS.iter().rev() {
        if named.contains(definition.name) || needed.iter().any(|user| user.words.contains(definition.name)) {
            needed.insert(0, definition);
        }
    }
    needed
}

/// What a narrowed connection has been given.
#[derive(Default)]
pub(super) struct Provided {
    created: HashSet<&'static str>,
    /// The views whose rows are copied once, rather than computed for each query.
    copied: Vec<&'static str>,
}

impl Store {
    /// The variables that [`Self::narrow`] sets, besides the rules' settings.
    pub(crate) const WINDOW_VARIABLES: [&str; 5] = ["since", "until", "now", "scope", "inspected_projects"];

    /// Lets the queries that follow use the `window_` views and their helpers.
    pub(crate) fn narrow(&self, settings: &Settings, inspected: &[Project]) -> Result<()> {
        let window = settings.window;
        self.set_variable("since", "timestamptz", window.since.map_or("-infinity".into(), Param::from))?;
        self.set_variable("until", "timestamptz", window.until.map_or("infinity".into(), Param::from))?;
        self.set_variable("now", "timestamptz", settings.clock.now.into())?;
        self.set_variable("scope", "varchar", settings.scope.project().into())?;
        let names: Vec<_> = inspected.iter().map(|project| &project.name).collect();
        self.set_variable("inspected_projects", "varchar", serde_json::to_string(&names)?.into())?;
        self.set_variable("view.names", "json::map(varchar, varchar)", serde_json::to_string(&settings.names)?.into())?;
        self.provided.replace(Some(Provided::default()));
        Ok(())
    }

    /// Speeds up a run of many queries, until the next [`Self::narrow`]. Logs must not change meanwhile.
    pub(crate) fn copy_window(&self) -> Result<()> {
        // With shared copies, the views beneath these are plain tables already.
        let is_small = self.copies.borrow().is_none() && self.size()? == Size::Small;
        if let Some(provided) = self.provided.borrow_mut().as_mut() {
            provided.copied = ALWAYS_COPIED.into_iter().chain(BUSY_VIEWS.into_iter().filter(|_| is_small)).collect();
        }
        Ok(())
    }

    /// Has the window's ledger take in the period before it too. Twins that are made later do the same.
    pub(crate) fn widen_ledger(&self) -> Result<()> {
        self.shape_view("view.widens_ledger", "boolean", "true".into())
    }

    pub(super) fn runs_many_queries(&self) -> bool {
        self.provided.borrow().as_ref().is_some_and(|provided| !provided.copied.is_empty())
    }

    pub(crate) fn size(&self) -> Result<Size> {
        let stored: Vec<i64> = self.column(queries::text("audit/stored_rows.sql"), &[])?;
        Ok(match stored.iter().sum::<i64>() {
            rows if rows <= MAX_ROWS_OF_SMALL_STORE => Size::Small,
            rows if rows <= MAX_ROWS_OF_MEDIUM_STORE => Size::Medium,
            _ => Size::Large,
        })
    }

    pub(crate) fn needs_window(sql: &str) -> bool {
        !definitions_for(sql).is_empty()
    }

    /// Creates the views and macros that `sql` names, if the connection is narrowed.
    ///
    /// Queries do this by themselves. Call it first only for one that runs in a transaction of its own.
    pub(crate) fn provide(&self, sql: &str) -> Result<()> {
        if self.provided.borrow().is_none() { Ok(()) } else { self.create(definitions_for(sql)) }
    }

    pub(crate) fn provide_all(&self) -> Result<()> {
        self.create(DEFINITIONS.iter().collect())
    }

    fn create(&self, definitions: Vec<&'static Definition>) -> Result<()> {
        let mut provided = self.provided.borrow_mut();
        let Some(Provided { created, copied }) = provided.as_mut() else { return Ok(()) };
        for Definition { name, sql, name_end, .. } in definitions {
            if created.contains(name) {
                continue;
            }
            if copied.contains(name) {
                self.copy(name, &sql[*name_end..])?;
            } else {
                self.script(sql)?;
            }
            created.insert(name);
        }
        Ok(())
    }

    /// Makes each setting available to `getvariable`. Names must be plain identifiers.
    pub(crate) fn set_settings(&self, settings: &BTreeMap<String, Json>) -> Result<()> {
        // Most are numbers, which need no parameter, and so can all go into one script.
        let mut numbers = String::new();
        for (name, value) in settings {
            match value {
                Json::Bool(value) => self.set_variable(name, "boolean", (*value).into())?,
                Json::Number(number) => {
                    let sql_type = if number.is_i64() { "bigint" } else { "double" };
                    numbers += &format!("set variable \"{name}\" = '{number}'::{sql_type};");
                }
                Json::Array(_) => self.set_variable(name, "json::varchar[]", value.to_string().into())?,
                other => self.set_variable(name, "varchar", other.as_str().into())?,
            }
        }
        if numbers.is_empty() { Ok(()) } else { self.script(&numbers) }
    }

    pub(crate) fn set_variable(&self, name: &str, sql_type: &str, value: Param) -> Result<()> {
        self.execute(&format!("set variable \"{name}\" = ?::{sql_type}"), &[value]).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_gets_what_it_names_and_what_that_needs() {
        let names = |sql| definitions_for(sql).iter().map(|definition| definition.name).collect::<Vec<_>>();
        assert_eq!(
            names("from WINDOW_DISPATCH_COUNTS"),
            ["in_scope", "in_window", "window_dispatches", "window_dispatch_counts"]
        );
        assert_eq!(names("from dispatches -- not window_dispatches"), [""; 0]);
    }

    #[test]
    fn every_statement_of_the_window_has_a_name() {
        let is_named = |known: &&Definition| {
            ["view", "macro"].iter().any(|kind| known.sql.contains(&format!("{kind} {}", known.name)))
        };
        assert_eq!(DEFINITIONS.iter().filter(is_named).count(), statements::split(queries::text("window.sql")).len());
    }
}
