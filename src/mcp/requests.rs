//! The arguments of the tools. Their comments are what the agent reads.

use std::borrow::Cow;

use rmcp::schemars::{self, JsonSchema, SchemaGenerator};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

use crate::base::text;
use crate::settings::GlobalFlags;

/// A request with no argument that its schema lacks. Serde cannot refuse one where a struct is flattened.
pub(super) struct Checked<R>(pub(super) R);

impl<'de, R: DeserializeOwned + JsonSchema> Deserialize<'de> for Checked<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (arguments, schema) = (Map::deserialize(deserializer)?, schemars::schema_for!(R));
        let properties = schema.get("properties").and_then(Json::as_object);
        let known: Vec<&str> = properties.into_iter().flat_map(Map::keys).map(String::as_str).collect();
        if let Some(name) = arguments.keys().find(|name| !known.contains(&name.as_str())) {
            let (hint, all) = (text::did_you_mean(name, known.iter().copied()), text::listed(&known, "and"));
            let name = text::printable(name);
            return Err(D::Error::custom(format!("there is no argument named {name}{hint}; this tool takes {all}")));
        }
        serde_json::from_value(Json::Object(arguments)).map(Self).map_err(D::Error::custom)
    }
}

impl<R: JsonSchema> JsonSchema for Checked<R> {
    fn schema_name() -> Cow<'static, str> {
        R::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        let mut schema = R::json_schema(generator);
        schema.insert("additionalProperties".into(), false.into());
        schema
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(super) struct Scope {
    /// A folder or a project's name.
    project: Option<String>,
    #[serde(default)]
    all_projects: bool,
    /// A date, a time or an age such as 7d.
    since: Option<String>,
    until: Option<String>,
    /// 2026-W51, last or this.
    week: Option<String>,
}

impl Scope {
    /// The project that the server runs in, unless this names others.
    pub(super) fn or_here(self) -> Self {
        Self { project: self.project.or((!self.all_projects).then(|| ".".into())), ..self }
    }

    /// What a request says replaces what the server was started with.
    pub(super) fn over(self, started: &GlobalFlags) -> anyhow::Result<GlobalFlags> {
        let Self { project, all_projects, since, until, week } = self;
        anyhow::ensure!(project.is_none() || !all_projects, "give project or all_projects, not both");
        anyhow::ensure!(week.is_none() || since.is_none() && until.is_none(), "give week, or since and until");
        let mut flags = started.clone();
        if project.is_some() || all_projects {
            (flags.project, flags.all_projects) = (project, all_projects);
        }
        if since.is_some() || until.is_some() || week.is_some() {
            (flags.since, flags.until, flags.week) = (since, until, week);
        }
        Ok(flags)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Schema {
    pub(super) table: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Sql {
    /// Only the window_ views honour the project and the window.
    pub(super) query: String,
    /// The most rows to return: 50 unless given, and at most 500.
    pub(super) limit: Option<usize>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Audit {
    /// Such as waste, dispatch, instructions, memory or tools. By default, all that apply.
    #[serde(default)]
    pub(super) audits: Vec<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Cost {
    /// runtime, agent, model, project, branch, pr, session, skill, purpose, day, week or, in a team, person.
    pub(super) by: Option<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// The start of a session's id, current for your own, or last, which is the default.
    pub(super) session: Option<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
    /// What the client has sent beside the arguments.
    #[serde(skip)]
    pub(super) meta: Map<String, Json>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Compare {
    /// A date, a time or a commit.
    pub(super) at: Option<String>,
    /// The days on each side: 14 unless given.
    pub(super) days: Option<u32>,
    pub(super) agent: Option<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Whatif {
    /// Such as cache=1h, compact-at=200k, off=NAME, drop=wait, model:AGENT=MODEL or instructions=REV.
    pub(super) levers: Vec<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Tune {
    /// Add trades until this much is saved, such as 30%.
    pub(super) goal: Option<String>,
    /// Instead, measure what earlier changes gave.
    #[serde(default)]
    pub(super) check: bool,
    #[serde(flatten)]
    pub(super) scope: Scope,
}
