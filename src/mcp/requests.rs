//! The arguments of the tools. Their comments are what the agent reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::settings::GlobalFlags;

#[derive(Deserialize, JsonSchema)]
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
    /// runtime, agent, model, project, branch, session, skill, day, week or, in a team, person.
    pub(super) by: Option<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Show {
    /// The start of a session's id, or last, which is the default.
    pub(super) session: Option<String>,
    #[serde(flatten)]
    pub(super) scope: Scope,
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
