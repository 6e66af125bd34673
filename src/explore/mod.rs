//! Gives a user's SQL the window views and the settings that rules have, as it comes to need them.

pub(crate) mod saved;
pub(crate) mod tables;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};

use crate::activity::Activity;
use crate::archive::Archive;
use crate::rules::{Audit, Catalog, Rule};
use crate::settings::Scope;
use crate::store::statements::{self, Token};
use crate::store::{Store, shift_lines};
use crate::{queries, text};

/// Remembers what one connection has been given. Each view costs milliseconds to create, and most
/// queries need one or none.
pub(crate) struct Explorer<'a> {
    archive: &'a Archive,
    /// The views and macros of `window.sql` that exist.
    created: HashSet<&'static str>,
    /// The variables that have a value, in lower case.
    variables: HashSet<String>,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(archive: &'a Archive) -> Self {
        Self { archive, created: HashSet::new(), variables: HashSet::new() }
    }

    /// Calls `run` with each statement of a script and whether it is the last, until one fails.
    pub(crate) fn each_statement(&mut self, script: &str, mut run: impl FnMut(&str, bool) -> Result<()>) -> Result<()> {
        let all = statements::split(script);
        if all.is_empty() {
            bail!("there is no SQL statement to run; `retrolog sql --help` has examples");
        }
        for (at, statement) in all.iter().enumerate() {
            self.provide_for(statement)?;
            let offset = statement.as_ptr().addr() - script.as_ptr().addr();
            let lines_before = script[..offset].matches('\n').count();
            run(statement, at + 1 == all.len()).map_err(|error| shift_lines(error, lines_before.cast_signed()))?;
            self.variables.extend(statements::assigned_variables(statement).into_iter().map(str::to_lowercase));
        }
        Ok(())
    }

    /// Creates what this SQL names. An unknown variable is an error, since DuckDB would read NULL.
    pub(crate) fn provide_for(&mut self, sql: &str) -> Result<()> {
        let named: Vec<String> = statements::variables(sql).into_iter().map(str::to_lowercase).collect();
        self.create(definitions_for(sql), named.iter().any(|name| Store::WINDOW_VARIABLES.contains(&name.as_str())))?;
        let missing: Vec<String> = named.into_iter().filter(|name| !self.variables.contains(name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut known = Catalog::load(&self.archive.settings)?.settings;
        // A rule that is still being written brings its own settings.
        for setting in Rule::parse(Audit::Custom, "pasted", sql).map(|rule| rule.settings).unwrap_or_default() {
            known.entry(setting.name).or_insert(setting.default);
        }
        let mut settings = BTreeMap::new();
        for name in missing {
            let Some(value) = known.get(&name) else {
                let names = known.keys().chain(&self.variables).map(String::as_str).chain(Store::WINDOW_VARIABLES);
                let hint = text::did_you_mean(&name, names);
                bail!("getvariable('{name}'): no such setting{hint}; make one with `set variable {name} = ...;`");
            };
            settings.insert(name, value.clone());
        }
        self.archive.store.set_settings(&settings)?;
        self.variables.extend(settings.into_keys());
        Ok(())
    }

    /// What a scope or a window that the user gave leaves out, or that the script ignores them.
    pub(crate) fn remarks(&mut self, script: &str) -> Result<Vec<String>> {
        let settings = &self.archive.settings;
        if settings.scope == Scope::All && settings.window.since.is_none() && settings.window.until.is_none() {
            return Ok(Vec::new());
        }
        if definitions_for(script).is_empty() && statements::variables(script).is_empty() {
            let remark = "warning: the scope and window narrow only the window_ views, such as window_dispatches, \
                          and this SQL reads none";
            return Ok(vec![remark.into()]);
        }
        self.provide_all()?;
        Ok(Activity::measure(self.archive)?.remarks(self.archive))
    }

    /// Creates every window view and macro.
    pub(crate) fn provide_all(&mut self) -> Result<()> {
        self.create(definitions(), true)
    }

    fn create(&mut self, definitions: Vec<Definition>, needs_variables: bool) -> Result<()> {
        let Archive { store, settings, .. } = self.archive;
        let lacks_variables = Store::WINDOW_VARIABLES.iter().any(|name| !self.variables.contains(*name));
        if lacks_variables && (needs_variables || !definitions.is_empty()) {
            store.set_window_variables(settings, &self.archive.inspected_projects()?)?;
            self.variables.extend(Store::WINDOW_VARIABLES.map(String::from));
        }
        for definition in definitions {
            if !self.created.contains(definition.name) {
                store.script(definition.sql)?;
                self.created.insert(definition.name);
            }
        }
        Ok(())
    }
}

/// One view or macro of `window.sql`.
struct Definition {
    name: &'static str,
    sql: &'static str,
}

/// Each opens with `create or replace temp view NAME`, or the same for a macro.
fn definitions() -> Vec<Definition> {
    let named = |sql| match statements::tokens(sql).get(5) {
        Some(&(_, Token::Word(name))) => Some(Definition { name, sql }),
        _ => None,
    };
    statements::split(queries::text("window.sql")).into_iter().filter_map(named).collect()
}

/// The definitions that `sql` may use, and those that they use in turn, in their order.
fn definitions_for(sql: &str) -> Vec<Definition> {
    let mut mentions = sql.to_lowercase();
    let mut all = definitions();
    let reads_catalog = ["show", "duckdb_", "information_schema"].iter().any(|word| mentions.contains(word));
    // DuckDB can only suggest the right spelling of a view that exists.
    let is_misspelt = mentions.contains("window_") && !all.iter().any(|known| mentions.contains(known.name));
    if reads_catalog || is_misspelt {
        return all;
    }
    all.reverse();
    all.retain(|definition| {
        let is_needed = mentions.contains(definition.name);
        if is_needed {
            mentions.push_str(&queries::body(definition.sql));
        }
        is_needed
    });
    all.reverse();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_gets_what_it_names_and_what_that_needs() {
        let names = |sql| definitions_for(sql).iter().map(|definition| definition.name).collect::<Vec<_>>();
        assert_eq!(names("from WINDOW_AGENTS"), ["in_scope", "in_window", "window_dispatches", "window_agents"]);
        assert_eq!(names("from dispatches"), [""; 0]);
    }

    #[test]
    fn every_statement_of_the_window_has_a_name() {
        let named = |known: &&Definition| {
            ["view", "macro"].iter().any(|kind| known.sql.contains(&format!("{kind} {}", known.name)))
        };
        assert_eq!(definitions().iter().filter(named).count(), statements::split(queries::text("window.sql")).len());
    }
}
