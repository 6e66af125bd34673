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

/// One view or macro of `window.sql`.
struct Definition {
    name: &'static str,
    sql: &'static str,
    /// The query of a view that is `as materialized`.
    materialized: Option<&'static str>,
    /// The words of its SQL, in lower case.
    words: HashSet<String>,
}

/// Each opens with `create or replace temp view NAME`, or the same for a macro.
static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let named = |sql: &'static str| {
        let tokens = statements::tokens(sql);
        let &(_, Token::Word(name)) = tokens.get(5)? else { return None };
        let materialized = match tokens[6..] {
            [(_, Token::Word("as")), (_, Token::Word("materialized")), (at, _), ..] => Some(&sql[at..]),
            _ => None,
        };
        Some(Definition { name, sql, materialized, words: words(sql) })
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
    /// True when the materialized views are worked out once, rather than for each query.
    runs_many_queries: bool,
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
        self.set_variable("view.only_source", "varchar", settings.source.map(|source| source.name).into())?;
        let names: Vec<_> = inspected.iter().map(|project| &project.name).collect();
        self.set_variable("inspected_projects", "varchar", serde_json::to_string(&names)?.into())?;
        self.set_variable("view.names", "json::map(varchar, varchar)", serde_json::to_string(&settings.names)?.into())?;
        self.provided.replace(Some(Provided::default()));
        Ok(())
    }

    /// Speeds up a run of many queries, until the next [`Self::narrow`]. Logs must not change meanwhile.
    pub(crate) fn expect_many_queries(&self) {
        if let Some(provided) = self.provided.borrow_mut().as_mut() {
            provided.runs_many_queries = true;
        }
    }

    pub(super) fn runs_many_queries(&self) -> bool {
        self.provided.borrow().as_ref().is_some_and(|provided| provided.runs_many_queries)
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
        let Some(Provided { created, runs_many_queries }) = provided.as_mut() else { return Ok(()) };
        for Definition { name, sql, materialized, .. } in definitions {
            if created.contains(name) {
                continue;
            }
            match materialized {
                Some(query) if *runs_many_queries => self.materialize(name, query)?,
                Some(query) => self.script(&format!("create or replace temp view {name} as {query}"))?,
                None => self.script(sql)?,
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
            names("from WINDOW_CONTEXTS"),
            ["in_scope", "in_window", "in_source", "in_session", "window_steps", "window_contexts"]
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
