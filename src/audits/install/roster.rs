//! Reads the user's agent files, and sets them beside the roster that Agent OS expects.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result};
use serde::Serialize;

use super::manifest::Manifest;
use super::{is_file, opens_with};
use crate::audits::Context;
use crate::audits::documents::markdown::Document;
use crate::base::files;
use crate::base::frontmatter::Frontmatter;
use crate::rules::Inspection;

/// The roster of the published procedure, for when no manifest gives one.
const USUAL_ROSTER: [&str; 14] = [
    "backend",
    "critic",
    "database",
    "designer",
    "frontend",
    "marketing",
    "mobile",
    "ops",
    "pm",
    "qa",
    "strategist",
    "technical",
    "user-researcher",
    "writer",
];

/// A row of `inspected.install_agents`.
#[derive(Debug, Serialize)]
pub(super) struct Agent {
    agent: String,
    file: String,
    in_roster: bool,
    is_present: bool,
    former_names: Vec<String>,
    is_examined: bool,
    #[serde(flatten)]
    definition: Option<Definition>,
}

/// What the checks need from an agent file.
#[derive(Debug, Serialize)]
pub(super) struct Definition {
    model: Option<String>,
    tools: Option<Vec<String>>,
    disallowed_tools: Option<Vec<String>>,
    isolation: Option<String>,
    is_specialist: bool,
}

impl Definition {
    /// `None` for a file without a `name`, which Claude Code takes for documentation.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let keys = Frontmatter::of(text).filter(|keys| keys.text("name").is_some())?;
        let is_specialist = Document::new(text).headings().into_iter().any(|heading| {
            let has_fields =
                ["**Track:**", "**Completed:**"].map(|field| text[heading.section.clone()].contains(field));
            heading.level == 2 && opens_with(&heading.text, "Sign-Off Protocol") && has_fields == [true; 2]
        });
        Some(Self {
            model: keys.text("model"),
            tools: keys.list("tools"),
            disallowed_tools: keys.list("disallowedTools"),
            isolation: keys.text("isolation"),
            is_specialist,
        })
    }
}

/// Reports the inputs `agent_folder`, `agent_files` and `specialists`.
pub(super) fn observe(context: &Context, manifest: Option<&Manifest>, seen: &mut Inspection) -> Vec<Agent> {
    let folder = context.settings.places.claude_folder().join("agents");
    let Some(present) = seen.ready_if("agent_folder", stems(&folder)) else {
        return Vec::new();
    };
    let roster: BTreeSet<&str> = match manifest.filter(|manifest| !manifest.agents.is_empty()) {
        Some(manifest) => manifest.agents.iter().map(|name| name.trim_end_matches(".md")).collect(),
        None => USUAL_ROSTER.into(),
    };
    let names: BTreeSet<&str> = present.iter().map(String::as_str).chain(roster.iter().copied()).collect();
    let mut agents = Vec::from_iter(names.into_iter().map(|name| {
        let former = manifest.map(|manifest| manifest.former_names(name)).unwrap_or_default();
        Agent {
            agent: name.to_owned(),
            file: files::path_text(&folder.join(format!("{name}.md"))),
            in_roster: roster.contains(name),
            is_present: present.contains(name),
            former_names: former.into_iter().filter(|name| present.contains(*name)).map(String::from).collect(),
            is_examined: false,
            definition: None,
        }
    }));

    let only_roster = context.config.install.only_manifest_agents;
    let mut in_scope = agents.iter_mut().filter(|agent| agent.is_present && (agent.in_roster || !only_roster));
    let read = in_scope.try_for_each(|agent| {
        agent.definition = Definition::parse(&files::read_named_text(Path::new(&agent.file))?);
        agent.is_examined = agent.definition.is_some();
        if !agent.is_examined {
            seen.note_phase("4", format!("{}.md was skipped: without a name it defines no agent.", agent.agent));
        }
        Ok(())
    });
    if seen.ready_if("agent_files", read).is_some() && !agents.iter().any(|agent| agent.is_examined) {
        seen.skip("agent_files", format!("no agent to examine in {}", folder.display()));
    }
    seen.ready_if("specialists", Ok(()));
    if !agents.iter().filter_map(|agent| agent.definition.as_ref()).any(|definition| definition.is_specialist) {
        seen.skip("specialists", "no agent is a specialist with a Sign-Off Protocol");
    }
    agents
}

/// The Markdown files directly in a folder, without their ending. As in a shell, dot files do not match.
fn stems(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = match folder.read_dir() {
        Err(error) if files::is_absent(&error) => return Ok(BTreeSet::new()),
        entries => entries.with_context(|| format!("cannot read the agents in {}", folder.display()))?,
    };
    let mut stems = BTreeSet::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".md"));
        if let Some(stem) = stem.filter(|stem| !stem.is_empty() && !stem.starts_with('.'))
            && is_file(&path)?
        {
            stems.insert(stem.to_owned());
        }
    }
    Ok(stems)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_specialist_has_both_fields_under_the_exact_heading() {
        let is_specialist =
            |body: &str| Definition::parse(&format!("---\nname: a\n---\n{body}")).unwrap().is_specialist;
        assert!(is_specialist("## Sign-Off Protocol\n```\n## Done\n**Track:** x\n**Completed:** y\n```\n"));
        assert!(!is_specialist("## Sign-off format\n**Track:** x\n**Completed:** y\n"));
        assert!(!is_specialist("## Sign-Off Protocol\n**Track:** x\n## Later\n**Completed:** y\n"));
        assert!(!is_specialist("```\n## Sign-Off Protocol\n**Track:** x\n**Completed:** y\n```\n"));
    }
}
