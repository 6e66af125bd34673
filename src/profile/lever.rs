//! The settings under which calls can be replayed, and how people write them: `NAME=VALUE`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::base::text::{did_you_mean, listed, printable};

const NAMES: [&str; 10] =
    ["cache", "subagent-cache", "trim-start", "off", "instructions", "compact-at", "drop", "allow", "edits", "model"];

/// No model's context is larger.
const MOST_TOKENS: f64 = 1e7;

/// How long a provider keeps a context in its cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lifetime {
    FiveMinutes,
    Hour,
}

impl Lifetime {
    pub(crate) const ALL: [Self; 2] = [Self::Hour, Self::FiveMinutes];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::FiveMinutes => "5m",
            Self::Hour => "1h",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|lifetime| lifetime.name() == name)
    }

    pub(crate) fn of_seconds(seconds: i64) -> Self {
        if seconds as f64 >= Self::Hour.seconds() { Self::Hour } else { Self::FiveMinutes }
    }

    pub(crate) fn seconds(self) -> f64 {
        match self {
            Self::FiveMinutes => 300.0,
            Self::Hour => 3600.0,
        }
    }
}

/// Whose calls a setting is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Lead,
    Subagent,
}

/// One setting with its value.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Lever {
    Cache(Role, Lifetime),
    TrimStart(i64),
    /// The names of skills and MCP servers.
    Off(Vec<String>),
    /// The commit against which the working tree's instruction files are held.
    Instructions(String),
    CompactAt(i64),
    DropWaits,
    DropPlans,
    /// Permission rules, as the client writes them.
    Allow(Vec<String>),
    AcceptEdits,
    /// Without an agent, the lead's model.
    Model {
        agent: Option<String>,
        model: String,
    },
}

impl Lever {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Cache(Role::Lead, _) => "cache",
            Self::Cache(Role::Subagent, _) => "subagent-cache",
            Self::TrimStart(_) => "trim-start",
            Self::Off(_) => "off",
            Self::Instructions(_) => "instructions",
            Self::CompactAt(_) => "compact-at",
            Self::DropWaits | Self::DropPlans => "drop",
            Self::Allow(_) => "allow",
            Self::AcceptEdits => "edits",
            Self::Model { .. } => "model",
        }
    }

    /// Whether both give a value to one setting, so that only one of them can hold.
    pub(crate) fn competes_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Model { agent, .. }, Self::Model { agent: others, .. }) => agent == others,
            (Self::Off(_) | Self::Allow(_) | Self::DropWaits | Self::DropPlans, _) => self == other,
            _ => self.name() == other.name(),
        }
    }

    /// Whether the agent may do more without asking afterwards.
    pub(crate) fn widens_permissions(&self) -> bool {
        matches!(self, Self::Allow(_) | Self::AcceptEdits)
    }

    /// Whether the work may get worse.
    pub(crate) fn is_trade(&self) -> bool {
        matches!(self, Self::Model { .. } | Self::DropPlans)
    }

    fn parse(text: &str) -> Result<Self> {
        let (name, value) = text.split_once('=').map_or((text, ""), |(name, value)| (name, value.trim()));
        let (name, agent) = name.split_once(':').map_or((name, None), |(name, agent)| (name, Some(agent.trim())));
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        ensure!(
            NAMES.contains(&&*name) && (agent.is_none() || name == "model"),
            "there is no such lever{}; choose from {} or model:AGENT",
            did_you_mean(&name, NAMES.into_iter().filter(|known| *known != name)),
            NAMES.join(", ")
        );
        let word = value.to_ascii_lowercase();
        let lifetime = || Lifetime::named(&word).context("the lifetime must be 5m or 1h");
        let given = |what: &str| Some(value.to_owned()).filter(|_| !value.is_empty()).context(format!("name {what}"));
        Ok(match &*name {
            "cache" => Self::Cache(Role::Lead, lifetime()?),
            "subagent-cache" => Self::Cache(Role::Subagent, lifetime()?),
            "trim-start" => Self::TrimStart(tokens(&word)?),
            "compact-at" => Self::CompactAt(tokens(&word)?),
            "off" => Self::Off(list(&given("a skill or an MCP server, as in off=NAME")?)?),
            "allow" => Self::Allow(rules(&given("a rule, as in 'allow=Bash(cargo test *)'")?)?),
            "instructions" => Self::Instructions(given("a commit, as in instructions=origin/main")?),
            "drop" if word == "wait" => Self::DropWaits,
            "drop" if word == "plan" => Self::DropPlans,
            "drop" => bail!("the value must be {}", listed(&["wait", "plan"], "or")),
            "edits" if word == "accept" => Self::AcceptEdits,
            "edits" => bail!("the only value is accept"),
            _ => Self::Model {
                agent: agent.filter(|agent| *agent != "lead").map(String::from),
                model: given("a model, as in model=MODEL; `retrolog prices` lists them")?,
            },
        })
    }
}

/// Reads `150000`, `150,000`, `150k` or `1.5m`.
fn tokens(text: &str) -> Result<i64> {
    let (digits, factor) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(digits), _) => (digits, 1e3),
        (_, Some(digits)) => (digits, 1e6),
        _ => (text, 1.0),
    };
    // A point or a comma that does not fit the unit means a thousand in one country and a fraction in another.
    let is_grouped = digits.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let is_clear = is_grouped && (factor > 1.0 || !digits.contains('.'));
    let count = digits.replace([',', '_'], "").trim().parse::<f64>().ok().map(|number| (number * factor).round());
    let count = count.filter(|count| is_clear && (1.0..=MOST_TOKENS).contains(count));
    count.map(|count| count as i64).context("give a number of tokens from 1 to 10m, such as 150000 or 150k")
}

fn list(text: &str) -> Result<Vec<String>> {
    let mut items: Vec<String> = Vec::new();
    for item in text.split(',').map(str::trim) {
        ensure!(!item.is_empty(), "the list has an empty item");
        items.extend((!items.iter().any(|earlier| earlier == item)).then(|| item.to_owned()));
    }
    Ok(items)
}

/// A rule is a command's first words, a tool's name, or a tool's name with a pattern in brackets.
fn rules(text: &str) -> Result<Vec<String>> {
    let is_whole = |rule: &String| match rule.split_once('(') {
        Some((tool, pattern)) => tool.starts_with(char::is_uppercase) && !tool.contains(' ') && pattern.ends_with(')'),
        None => !rule.contains(')'),
    };
    Some(list(text)?)
        .filter(|rules| rules.iter().all(is_whole))
        .context("write a rule as 'Bash(cargo test *)' or 'cargo test'")
}

impl FromStr for Lever {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).with_context(|| printable(text).into_owned())
    }
}

impl TryFrom<String> for Lever {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Lever> for String {
    fn from(lever: Lever) -> Self {
        lever.to_string()
    }
}

impl fmt::Display for Lever {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        match self {
            Self::Cache(_, lifetime) => write!(out, "{name}={}", lifetime.name()),
            Self::TrimStart(tokens) | Self::CompactAt(tokens) => write!(out, "{name}={tokens}"),
            Self::Off(items) | Self::Allow(items) => write!(out, "{name}={}", items.join(",")),
            Self::Instructions(revision) => write!(out, "{name}={revision}"),
            Self::DropWaits => write!(out, "{name}=wait"),
            Self::DropPlans => write!(out, "{name}=plan"),
            Self::AcceptEdits => write!(out, "{name}=accept"),
            Self::Model { agent: Some(agent), model } => write!(out, "{name}:{agent}={model}"),
            Self::Model { agent: None, model } => write!(out, "{name}={model}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lever_is_read_as_people_type_it() {
        for (typed, written) in [
            ("compact-at=150k", "compact-at=150000"),
            ("Compact_At = 150,000", "compact-at=150000"),
            ("compact-at=0.2M", "compact-at=200000"),
            ("subagent-cache=1H", "subagent-cache=1h"),
            ("off=a, p:b,a", "off=a,p:b"),
            ("allow=Bash(make a=b *)", "allow=Bash(make a=b *)"),
            ("model:lead=x", "model=x"),
            ("model:kit:reviewer=x", "model:kit:reviewer=x"),
        ] {
            assert_eq!(typed.parse::<Lever>().unwrap().to_string(), written);
        }
    }

    #[test]
    fn a_mistake_is_told_with_the_choices() {
        for (typed, words) in [
            ("compact=1", "choose from cache, subagent-cache"),
            ("cache:lead=1h", "no such lever"),
            ("cache=2h", "5m or 1h"),
            ("cache", "5m or 1h"),
            ("drop=all", "wait or plan"),
            ("compact-at=150.000", "such as 150000"),
            ("compact-at=1,5k", "such as 150000"),
            ("trim-start=-5", "from 1 to 10m"),
            ("trim-start=nan", "from 1 to 10m"),
            ("allow=pytest(", "write a rule as"),
            ("off=a,,b", "empty item"),
        ] {
            let error = format!("{:#}", typed.parse::<Lever>().unwrap_err());
            assert!(error.starts_with(typed) && error.contains(words), "{error}");
        }
    }
}
