//! Gives a user's SQL the window views and the settings that rules have, as it comes to need them.

pub(crate) mod saved;
pub(crate) mod tables;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};

use crate::analysis::activity::Activity;
use crate::analysis::plan;
use crate::analysis::shortfall::Shortfall;
use crate::audits;
use crate::base::queries;
use crate::base::text;
use crate::rules::{Audit, Rule};
use crate::store::{Archive, Store, shift_lines, statements};

/// Remembers what one connection has been given.
pub(crate) struct Explorer<'a> {
    pub(super) archive: &'a Archive,
    /// The variables that have a value, in lower case.
    variables: HashSet<String>,
    has_savings: bool,
}

impl<'a> Explorer<'a> {
    pub(crate) fn new(archive: &'a Archive) -> Self {
        Self { archive, variables: HashSet::new(), has_savings: false }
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
        let lower_case = sql.to_lowercase();
        let reads_catalog = ["show", "duckdb_", "information_schema"].iter().any(|word| lower_case.contains(word));
        // DuckDB can only suggest the right spelling of a view that exists.
        if reads_catalog || lower_case.contains("window_") && !Store::needs_window(sql) {
            self.provide_all()?;
        } else if Store::needs_window(sql) || named.iter().any(|name| Store::WINDOW_VARIABLES.contains(&name.as_str()))
        {
            self.narrow()?;
            self.archive.store.provide(sql)?;
        }
        if !self.has_savings && plan::is_named_in(sql) {
            plan::provide(self.archive)?;
            self.has_savings = true;
        }
        let missing: Vec<String> = named.into_iter().filter(|name| !self.variables.contains(name)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut known = audits::catalog(&self.archive.settings)?.settings;
        // A rule that is still being written brings its own settings.
        for setting in Rule::parse(Audit::CUSTOM, "pasted", sql).map(|rule| rule.settings).unwrap_or_default() {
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
        if self.archive.settings.covers_everything() {
            return Ok(Vec::new());
        }
        if !Store::needs_window(script) && statements::variables(script).is_empty() {
            let remark = "warning: the scope and window narrow only the window_ views, such as window_dispatches, \
                          and this SQL reads none";
            return Ok(vec![remark.into()]);
        }
        self.narrow()?;
        Ok(Activity::measure(self.archive)?.remarks(self.archive))
    }

    /// What the window's dollars lack, for a script whose header says that it sums them.
    pub(crate) fn money_warning(&mut self, script: &str) -> Result<Option<String>> {
        if queries::field(script, "sums") != Some("dollars") {
            return Ok(None);
        }
        self.narrow()?;
        Ok(Shortfall::of_window(&self.archive.store)?.warning())
    }

    /// Why a script that returned no row may have done so.
    pub(crate) fn why_empty(&mut self, script: &str) -> Result<Vec<String>> {
        let mut reasons = Vec::from_iter(queries::field(script, "empty").map(String::from));
        // With a scope or a window, the remarks have been made already.
        if self.archive.settings.covers_everything() {
            self.narrow()?;
            let activity = Activity::measure(self.archive)?;
            reasons.extend(activity.is_empty().then(|| activity.remarks(self.archive)).into_iter().flatten());
        }
        Ok(reasons)
    }

    /// Creates every window view and macro.
    pub(crate) fn provide_all(&mut self) -> Result<()> {
        self.narrow()?;
        self.archive.store.provide_all()
    }

    fn narrow(&mut self) -> Result<()> {
        if Store::WINDOW_VARIABLES.iter().any(|name| !self.variables.contains(*name)) {
            self.archive.store.narrow(&self.archive.settings, &self.archive.inspected_projects()?)?;
            self.variables.extend(Store::WINDOW_VARIABLES.map(String::from));
        }
        Ok(())
    }
}
