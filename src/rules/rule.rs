//! One rule file: its header and its query.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value as Json;

use super::{Audit, Private, Severity};
use crate::base::queries;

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
    /// A SQL condition without which the rule can find nothing. It then passes, and its query need not be planned.
    pub(crate) only_if: Option<String>,
    pub(crate) fix: String,
    pub(crate) settings: Vec<Setting>,
    /// Set for a fault that stops work or costs money; 1 is the most urgent.
    pub(crate) urgency: Option<u32>,
    pub(crate) private: Private,
    /// A SQL condition on `earlier`, a finding that was not found again. It counts as resolved only if this holds.
    pub(crate) resolved_when: Option<String>,
    /// The part of its audit's page that shows it.
    pub(crate) section: Option<String>,
    /// The view of the report that has the sessions or dispatches behind a finding.
    pub(crate) opens: Option<String>,
    /// True when its audit cannot pass unless this rule ran.
    pub(crate) is_required: bool,
    /// True when it came with a project, and so may read and judge only that project.
    pub(crate) is_projects: bool,
    /// The rules of other audits that report some of the same faults, and then stand in for it.
    pub(crate) gives_way_to: Vec<String>,
    /// Why it matters, and its known false positives.
    pub(crate) prose: String,
    /// The whole file.
    pub(crate) sql: String,
}

impl Rule {
    pub(crate) fn parse(audit: Audit, name: &str, sql: &str) -> Result<Self> {
        let (mut title, mut severity, mut fix, mut only_if) = (None, None, None, None);
        let (mut needs, mut settings, mut prose) = (Vec::new(), Vec::new(), Vec::new());
        let (mut urgency, mut private, mut section, mut opens) = (None, Private::EVERYTHING, None, None);
        let (mut resolved_when, mut is_required, mut gives_way_to) = (Vec::new(), false, Vec::new());
        for line in queries::header(sql) {
            match line.split_once(':').map(|(key, value)| (key, value.trim())) {
                Some(("title", value)) => title = Some(value),
                Some(("severity", value)) => severity = Some(value),
                Some(("fix", value)) => fix = Some(value),
                Some(("needs", value)) => needs.extend(words(value)),
                Some(("only_if", value)) => only_if = Some(value.to_owned()),
                Some(("setting", value)) => settings.push(parse_setting(value)?),
                Some(("urgency", value)) if let Ok(rank) = value.parse() => urgency = Some(rank),
                Some(("private", value)) => private = Private::parse(value),
                Some(("resolved_when", value)) => resolved_when.push(value),
                Some(("section", value)) => section = Some(value.to_owned()),
                Some(("opens", value)) => opens = Some(value.to_owned()),
                Some(("required", "true")) => is_required = true,
                Some(("gives_way_to", value)) => gives_way_to.extend(words(value)),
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
            needs,
            only_if,
            fix: fix.ok_or_else(|| missing("fix"))?.to_owned(),
            settings,
            urgency,
            private,
            resolved_when: (!resolved_when.is_empty()).then(|| resolved_when.join("\n")),
            section,
            opens,
            is_required,
            is_projects: false,
            gives_way_to,
            prose: prose.join("\n").trim().to_owned(),
            sql: sql.to_owned(),
        })
    }
}

fn words(list: &str) -> impl Iterator<Item = String> {
    list.split([',', ' ']).filter(|word| !word.is_empty()).map(String::from)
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
