//! All the rules that apply here, built-in and custom, and the values of their settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::Value as Json;

use super::{Audit, Rule};
use crate::base::{files, queries, text};
use crate::settings::Settings;
use crate::settings::projects::Project;
use crate::store::{Store, statements};

const PROJECT_RULES: &str = ".retrolog/rules";

/// A custom rule whose file could not be used.
#[derive(Clone, Debug)]
pub(crate) struct BrokenRule {
    pub(crate) id: String,
    pub(crate) reason: String,
}

/// The rules, in the order that they run.
#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    pub(crate) rules: Vec<Arc<Rule>>,
    pub(crate) broken: Vec<BrokenRule>,
    /// Every declared setting, with the config's value where it has one.
    pub(crate) settings: BTreeMap<String, Json>,
}

impl Catalog {
    pub(crate) fn built_in(audits: impl Iterator<Item = Audit>) -> Result<Vec<Arc<Rule>>> {
        let files = audits
            .flat_map(|audit| queries::folder(&format!("rules/{audit}")).into_iter().map(move |file| (audit, file)));
        files.map(|(audit, file)| Rule::parse(audit, file.name, file.sql).map(Arc::new).context(file.name)).collect()
    }

    pub(crate) fn load(settings: &Settings, audits: impl Iterator<Item = Audit>) -> Result<Self> {
        let mut catalog = Self { rules: Self::built_in(audits)?, broken: Vec::new(), settings: BTreeMap::new() };
        let mut folders = vec![settings.places.config_folder().join("rules")];
        // In a run on all projects, each one's rules run apart, on that project alone.
        if !settings.all_projects || settings.scope.project().is_some() {
            folders.push(settings.project.root.join(PROJECT_RULES));
        }
        let bounds = settings.places.bounds(&settings.project.root);
        for (name, path) in custom_files(&folders)? {
            match bounds.read_named_text(&path).and_then(|sql| Rule::parse(Audit::CUSTOM, &name, &sql)) {
                Ok(rule) => catalog.rules.push(Arc::new(Rule { is_projects: !path.starts_with(&folders[0]), ..rule })),
                Err(error) => catalog.broken.push(BrokenRule {
                    id: format!("custom/{name}"),
                    reason: format!("{}: {error:#}", path.display()),
                }),
            }
        }
        // Built-in rules come first, so a custom rule cannot change their defaults or the window.
        for setting in catalog.rules.iter().flat_map(|rule| &rule.settings) {
            if !Store::WINDOW_VARIABLES.contains(&setting.name.as_str()) {
                catalog.settings.entry(setting.name.clone()).or_insert_with(|| setting.default.clone());
            }
        }
        let budget = settings.config.budget;
        for (name, usd) in [("budget_week_usd", budget.week_usd), ("budget_month_usd", budget.month_usd)] {
            catalog.settings.extend(usd.map(|usd| (name.to_owned(), usd.into())));
        }
        for (name, value) in &settings.config.settings {
            catalog.configure(name, serde_json::to_value(value)?, settings)?;
        }
        Ok(catalog)
    }

    /// The ids of the rules that a project keeps in its own folder.
    pub(crate) fn own_ids(project: &Project) -> Result<Vec<String>> {
        let files = custom_files(&[project.root.join(PROJECT_RULES)])?;
        Ok(files.into_keys().map(|name| format!("custom/{name}")).collect())
    }

    fn configure(&mut self, name: &str, value: Json, settings: &Settings) -> Result<()> {
        let kind = |value: &Json| match value {
            Json::Bool(_) => "true or false",
            Json::Number(_) => "a number",
            Json::Array(_) => "a list",
            Json::String(_) => "text",
            _ => "a table",
        };
        // A custom rule may read a setting that only the config declares.
        let is_used = self.rules.iter().any(|rule| statements::variables(&rule.sql).contains(&name));
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match self.settings.get(name) {
            Some(default) if kind(default) != kind(&value) => {
                bail!("{}: the setting {name} must be {}, not {value}", settings.config_origin(), kind(default))
            }
            None if !is_used || !is_plain || Store::WINDOW_VARIABLES.contains(&name) => bail!(
                "{}: no rule has the setting {name}{}; `retrolog rules ID` shows a rule's settings",
                settings.config_origin(),
                text::did_you_mean(name, self.settings.keys().map(String::as_str))
            ),
            _ => self.settings.insert(name.to_owned(), value),
        };
        Ok(())
    }

    /// Refuses SQL that names an unknown setting, which DuckDB would quietly read as NULL.
    pub(crate) fn check_variables(&self, sql: &str) -> Result<()> {
        let known = || self.settings.keys().map(String::as_str).chain(Store::WINDOW_VARIABLES);
        match statements::variables(sql).into_iter().find(|name| !known().any(|known| known.eq_ignore_ascii_case(name)))
        {
            Some(name) => bail!(
                "it names the unknown setting {name}{}; declare it in a rule's header: `-- setting: {name} = 3`",
                text::did_you_mean(name, known())
            ),
            None => Ok(()),
        }
    }

    /// The settings that any of these queries read.
    pub(crate) fn settings_in<'a>(&self, queries: impl IntoIterator<Item = &'a str>) -> BTreeMap<String, Json> {
        let names = queries.into_iter().flat_map(statements::variables);
        let used = names.filter_map(|name| self.settings.get_key_value(&name.to_ascii_lowercase()));
        used.map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

/// The `.sql` files of these folders by name; a later folder's file hides an earlier one's.
fn custom_files(folders: &[PathBuf]) -> Result<BTreeMap<String, PathBuf>> {
    let mut found = BTreeMap::new();
    for folder in folders {
        let entries = match folder.read_dir() {
            Err(error) if files::is_absent(&error) => continue,
            entries => entries.with_context(|| format!("cannot read the rules in {}", folder.display()))?,
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            let name = Path::file_name(&path).and_then(|name| name.to_str()?.strip_suffix(".sql"));
            if let Some(name) = name {
                found.insert(name.to_owned(), path.clone());
            }
        }
    }
    Ok(found)
}
