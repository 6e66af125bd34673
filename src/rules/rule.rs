//! One rule file: its header and its query.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value as Json;

use super::{Audit, Severity};
use crate::queries;

/// A threshold or list that a rule declares, and that the config may change.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub(crate) name: String,
    pub(crate) default: Json,
    pub(crate) meaning: String,
}

/// A parsed rule file.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) id: String,
    pub(crate) audit: Audit,
    pub(crate) title: String,
    pub(crate) severity: Severity,
    /// Each names a query in `queries/needs`, or an input that the audit's inspector reports.
    pub(crate) needs: Vec<String>,
    pub(crate) fix: String,
    pub(crate) settings: Vec<Setting>,
    /// Why it matters, and its known false positives.
    pub(crate) prose: String,
    /// The whole file.
    pub(crate) sql: String,
}

impl Rule {
    pub(crate) fn parse(audit: Audit, name: &str, sql: &str) -> Result<Self> {
        let (mut title, mut severity, mut fix) = (None, None, None);
        let (mut needs, mut settings, mut prose) = (Vec::new(), Vec::new(), Vec::new());
        for line in queries::header(sql) {
            match line.split_once(':').map(|(key, value)| (key, value.trim())) {
                Some(("title", value)) => title = Some(value),
                Some(("severity", value)) => severity = Some(value),
                Some(("fix", value)) => fix = Some(value),
                Some(("needs", value)) => needs.extend(value.split([',', ' ']).filter(|need| !need.is_empty())),
                Some(("setting", value)) => settings.push(parse_setting(value)?),
                _ => prose.push(line),
            }
        }
        let missing = |key: &str| anyhow!("its header has no `-- {key}:` line");
        let severity = severity.ok_or_else(|| missing("severity"))?;
        Ok(Self {
            id: format!("{audit}/{name}"),
            audit,
            title: title.ok_or_else(|| missing("title"))?.to_owned(),
            severity: Severity::parse(severity)
                .with_context(|| format!("its severity is {severity}, but must be info, warn or err"))?,
            needs: needs.into_iter().map(String::from).collect(),
            fix: fix.ok_or_else(|| missing("fix"))?.to_owned(),
            settings,
            prose: prose.join("\n").trim().to_owned(),
            sql: sql.to_owned(),
        })
    }
}

/// Reads `name = value # meaning`, which is a line of TOML.
fn parse_setting(line: &str) -> Result<Setting> {
    let entry = toml::from_str::<toml::Table>(line).ok().and_then(|table| table.into_iter().next());
    let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    let Some((name, default)) = entry.filter(|(name, _)| is_plain(name)) else {
        bail!("`-- setting: {line}` must have the form `-- setting: lower_case_name = 3 # what it means`");
    };
    let meaning = line.rsplit_once(" # ").map_or("", |(_, meaning)| meaning.trim()).to_owned();
    Ok(Setting { name, default: serde_json::to_value(default)?, meaning })
}
