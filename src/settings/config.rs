//! The config files: the project's `.retrolog.toml` laid over the user's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use chrono::NaiveDate;
use serde::{Deserialize, Deserializer, de};
use toml::{Table, Value};

use super::Places;
use super::audits::{BrainConfig, InstallConfig, MemoryConfig, ToolsConfig};
use crate::base::files;

const DEFAULT_TIME_LIMIT_S: f64 = 20.0;

/// Keys that a cloned repository must not set: they move, grant or drop things.
const USER_ONLY_KEYS: &[&[&str]] = &[
    &["db"],
    &["out"],
    &["templates"],
    &["exclude_projects"],
    &["keep_titles"],
    &["share"],
    &["sources"],
    &["rule_time_limit_s"],
    &["install", "manifest"],
    &["brain", "auto_fix_tier_1"],
    &["tools", "pass_env"],
];

/// Everything that a config file can say.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) db: Option<String>,
    /// The folder under which reports go.
    pub(crate) out: Option<String>,
    /// A folder of templates that replace the built-in ones of the same name.
    pub(crate) templates: Option<String>,
    pub(crate) tz: Option<String>,
    pub(crate) exclude_projects: Vec<String>,
    /// Whether to store the titles that clients make from a conversation.
    pub(crate) keep_titles: bool,
    pub(crate) rule_time_limit_s: Option<f64>,
    /// By the source's name.
    pub(crate) sources: BTreeMap<String, SourceConfig>,
    /// The user's own: from a path as logged, or a glob of them, to the project's present folder.
    pub(crate) aliases: BTreeMap<String, String>,
    /// Values for the settings that rules declare.
    pub(crate) settings: BTreeMap<String, Value>,
    /// The user's own.
    pub(crate) prices: BTreeMap<String, Rates>,
    pub(crate) budget: Budget,
    pub(crate) share: Option<ShareConfig>,
    #[serde(skip)]
    pub(crate) own: OwnKeys,
    pub(crate) ignore: Vec<Ignore>,
    pub(crate) install: InstallConfig,
    pub(crate) tools: ToolsConfig,
    pub(crate) memory: MemoryConfig,
    pub(crate) brain: BrainConfig,
}

/// The most that a calendar week and a calendar month should cost, in US dollars.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budget {
    #[serde(alias = "week")]
    pub(crate) week_usd: Option<f64>,
    #[serde(alias = "month")]
    pub(crate) month_usd: Option<f64>,
}

/// What the hook shares. It shares nothing unless all three are given.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShareConfig {
    pub(crate) folder: Option<String>,
    #[serde(alias = "as")]
    pub(crate) name: Option<String>,
    /// Each as `--project` takes it.
    pub(crate) projects: Vec<String>,
}

/// The keys of a project's file that shape only its own view, and never reach the store.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct OwnKeys {
    pub(crate) aliases: BTreeMap<String, String>,
    pub(crate) prices: BTreeMap<String, Rates>,
}

/// Whether one source is read, and where else its files are.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceConfig {
    enabled: Option<bool>,
    #[serde(default)]
    folders: Vec<String>,
}

impl Config {
    pub(crate) fn rule_time_limit(&self) -> Duration {
        Duration::from_secs_f64(self.rule_time_limit_s.unwrap_or(DEFAULT_TIME_LIMIT_S))
    }

    pub(crate) fn reads(&self, source: &str) -> bool {
        self.sources.get(source).and_then(|config| config.enabled).unwrap_or(true)
    }

    pub(crate) fn added_folders(&self, source: &str, places: &Places) -> Vec<PathBuf> {
        self.sources.get(source).iter().flat_map(|config| &config.folders).map(|folder| places.expand(folder)).collect()
    }
}

/// One model's rates, in US dollars per million tokens. Those left out keep or derive their value.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rates {
    pub(crate) input: Option<f64>,
    pub(crate) output: Option<f64>,
    pub(crate) cache_read: Option<f64>,
    pub(crate) cache_write_5m: Option<f64>,
    pub(crate) cache_write_1h: Option<f64>,
}

/// Silences the findings of a rule, or some of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ignore {
    rule: Pattern,
    subject: Option<Pattern>,
    pub(crate) why: String,
    #[serde(default, deserialize_with = "date_or_text")]
    until: Option<NaiveDate>,
}

impl Ignore {
    /// The pattern for rules, as written.
    pub(crate) fn rule(&self) -> &str {
        self.rule.0.glob().glob()
    }

    pub(crate) fn covers(&self, rule: &str) -> bool {
        self.rule.0.is_match(rule)
    }

    pub(crate) fn silences(&self, rule: &str, subject: &str, today: NaiveDate) -> bool {
        self.until.is_none_or(|until| today <= until)
            && self.covers(rule)
            && self.subject.as_ref().is_none_or(|pattern| pattern.0.is_match(subject))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(globset::GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(glob: String) -> Result<Self, Self::Error> {
        Ok(Self(globset::Glob::new(&glob)?.compile_matcher()))
    }
}

/// People write dates both bare and in quotes.
fn date_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NaiveDate>, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(|_| de::Error::custom(format!("{text} is not a date such as 2027-01-31")))
}

/// The file that the user answers for, and whether a project's file may be laid over it.
#[derive(Clone, Debug)]
pub(crate) struct ConfigFiles {
    users_path: PathBuf,
    users: Table,
    reads_projects: bool,
}

impl ConfigFiles {
    pub(crate) fn read(config_flag: Option<&Path>, config_folder: &Path) -> Result<Self> {
        let users_path = config_flag.map_or_else(|| config_folder.join("config.toml"), Path::to_owned);
        let users = match config_flag {
            Some(path) => parse(path, &files::read_named_text(path)?)?,
            None => read_table(&users_path)?,
        };
        Ok(Self { users_path, users, reads_projects: config_flag.is_none() })
    }

    /// Leaves every project's file unread.
    pub(super) fn users_only(self) -> Self {
        Self { reads_projects: false, ..self }
    }

    pub(super) fn users_path(&self) -> &Path {
        &self.users_path
    }

    /// Names the files that exist.
    pub(crate) fn describe(&self, project: &Path) -> String {
        let paths = [self.reads_projects.then(|| project_file(project)), Some(self.users_path.clone())];
        let existing = paths.into_iter().flatten().filter(|path| path.exists());
        existing.map(|path| files::path_text(&path)).collect::<Vec<_>>().join(" or ")
    }

    /// The config for a project's folder, or the user's alone, and warnings about keys left out.
    pub(crate) fn merged(&self, project: Option<&Path>, places: &Places) -> Result<(Config, Vec<String>)> {
        let (mut table, mut own) = (self.users.clone(), Table::new());
        let mut warnings = Vec::new();
        if let Some(folder) = project.filter(|_| self.reads_projects) {
            let path = project_file(folder);
            let mut projects = match places.bounds(folder).check(&path) {
                Ok(()) => read_table(&path)?,
                Err(outside) => {
                    warnings.push(outside.to_string());
                    Table::new()
                }
            };
            for key in USER_ONLY_KEYS.iter().filter(|key| remove(&mut projects, key)) {
                warnings.push(format!(
                    "{}: {} counts only in your own config, so it is ignored here",
                    path.display(),
                    key.join(".")
                ));
            }
            own.extend(["aliases", "prices"].iter().filter_map(|key| projects.remove_entry(*key)));
            lay_over(&mut table, projects);
        }
        let config =
            toml::from_str(&table.to_string()).and_then(|config| Ok(Config { own: own.try_into()?, ..config }));
        Ok((config.context("cannot combine the config files")?, warnings))
    }
}

pub(super) fn project_file(project: &Path) -> PathBuf {
    project.join(".retrolog.toml")
}

fn read_table(path: &Path) -> Result<Table> {
    files::read_text(path)?.map_or_else(|| Ok(Table::new()), |text| parse(path, &text))
}

/// Checks each file by itself first, so that an error has the right file and line.
fn parse(path: &Path, text: &str) -> Result<Table> {
    let invalid = |error: toml::de::Error| anyhow!("{} is not a valid config: {error}", path.display());
    let config: Config = toml::from_str(text).map_err(invalid)?;
    if config.rule_time_limit_s.is_some_and(|limit| !(limit > 0.0 && limit <= 86_400.0)) {
        bail!("{}: rule_time_limit_s must be above 0 and at most 86400", path.display());
    }
    let of_sources = config.sources.values().flat_map(|source| &source.folders).map(|folder| (folder, "sources"));
    let mut folders = of_sources.chain(config.share.iter().flat_map(|share| &share.folder).map(|it| (it, "share")));
    let is_relative = |folder: &str| !["/", "~"].iter().any(|root| Path::new(folder).starts_with(root));
    if let Some((folder, table)) = folders.find(|(folder, _)| is_relative(folder)) {
        bail!("{}: the folder {folder} in [{table}] must start with / or ~/", path.display());
    }
    if [config.budget.week_usd, config.budget.month_usd]
        .into_iter()
        .flatten()
        .any(|usd| !(usd > 0.0 && usd.is_finite()))
    {
        bail!("{}: a [budget] must be above 0; leave it out to have none", path.display());
    }
    toml::from_str(text).map_err(invalid)
}

fn remove(table: &mut Table, key: &[&str]) -> bool {
    match key {
        [] => false,
        [name] => table.remove(*name).is_some(),
        [name, rest @ ..] => {
            table.get_mut(*name).and_then(Value::as_table_mut).is_some_and(|inner| remove(inner, rest))
        }
    }
}

/// Tables merge and `[[ignore]]` entries add up; any other value of the upper file wins.
fn lay_over(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(lower)), Value::Table(upper)) => lay_over(lower, upper),
            (Some(Value::Array(lower)), Value::Array(upper)) if key == "ignore" => lower.extend(upper),
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}
