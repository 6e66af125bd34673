//! Looks at an Agent OS installation: the project's part of it, and the part in the home.

mod manifest;
mod options;
pub(crate) mod page;
mod project_files;
mod record;
mod roster;
mod skills;
mod source;
mod sweep;
mod tracks;
mod verdict;
mod version;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::options::InstallFlags;
pub(crate) use self::verdict::Verdict;
use super::{Context, Definition, receipts};
use crate::base::files;
use crate::rules::{Audit, Input, Inspection};

pub(crate) const AUDIT: Audit = Audit::of_files("install");

pub(super) const DEFINITION: Definition = Definition {
    inspect,
    includes: Some(receipts::AUDIT),
    given_flag: |flags| flags.install.first_given(),
    finish: |archive, flags, result| record::record(archive, &flags.install, result),
    page: Some(page::gather),
    ..Definition::new(AUDIT, "The Agent OS installation")
};

const MANIFEST: &str = "skills-manifest.json";
const ORCHESTRATOR: &str = "claude/skills/orchestrator/SKILL.md";
const STAMP: &str = ".agent-os-checked";

const TABLES: [&str; 6] = [
    "inspected.installations",
    "inspected.install_skills",
    "inspected.install_agents",
    "inspected.install_files",
    "inspected.install_tracks",
    "inspected.install_mentions",
];

/// Why both Agent OS audits pass over a project, if they do.
pub(super) fn why_unused(root: &Path) -> Option<&'static str> {
    let has_sign = [MANIFEST, ORCHESTRATOR, receipts::FILE].iter().any(|sign| root.join(sign).exists());
    (!has_sign).then_some("no sign of Agent OS (no manifest, orchestrator skill or receipts)")
}

/// What opens a note, so that the report can print it under its phase.
pub(crate) fn note_prefix(phase: &str) -> String {
    format!("Phase {phase}: ")
}

#[derive(Serialize)]
struct Installation {
    manifest_source: Option<source::Kind>,
    manifest_origin: Option<String>,
    manifest_release: Option<String>,
    is_strict: bool,
    claude_version: Option<String>,
    stamped_on: Option<chrono::NaiveDate>,
}

fn inspect(context: &Context) -> Result<Inspection> {
    let root = &context.project.root;
    if let Some(reason) = why_unused(root).filter(|_| !context.is_named) {
        TABLES.iter().try_for_each(|table| context.replace::<Installation>(table, &[]))?;
        return Ok(Inspection::not_applicable(reason));
    }
    let bounds = context.bounds();
    let mut seen = Inspection::default();
    let sources = source::resolve(context, &mut seen)?;
    let chosen = sources.chosen.as_ref();
    let manifest = chosen.map(|chosen| &chosen.manifest);
    let skills = skills::observe(context, &sources, &mut seen);
    let has_drift = skills.iter().any(skills::Skill::has_drift);
    let installation = Installation {
        manifest_source: chosen.map(|chosen| chosen.kind),
        manifest_origin: chosen.map(|chosen| chosen.origin.clone()),
        manifest_release: manifest.and_then(|manifest| manifest.release.clone()),
        is_strict: context.flags.install.strict || context.config.install.strict,
        claude_version: version::observe(context, &mut seen),
        stamped_on: bounds.read_text(&root.join(STAMP)).ok().flatten().and_then(|day| day.trim().parse().ok()),
    };

    let [installations, skill_table, agent_table, file_table, track_table, mention_table] = TABLES;
    context.store.transaction(|| {
        context.replace(installations, &[installation])?;
        context.replace(skill_table, &skills)?;
        context.replace(agent_table, &roster::observe(context, manifest, &mut seen))?;
        context.replace(file_table, &project_files::observe(root, &bounds, &mut seen))?;
        context.replace(track_table, &tracks::observe(root, &bounds, &mut seen))?;
        context.replace(mention_table, &sweep::observe(context, manifest, has_drift, &mut seen))
    })?;
    Ok(seen)
}

impl Inspection {
    fn note_phase(&mut self, phase: &str, text: impl AsRef<str>) {
        self.notes.push(note_prefix(phase) + text.as_ref());
    }

    fn skip(&mut self, need: &'static str, reason: impl Into<String>) {
        self.set(need, Input::Absent(reason.into()));
    }

    /// An input that cannot be read fails the rules that need it, and leaves the other phases to run.
    fn ready_if<T>(&mut self, need: &'static str, observed: Result<T>) -> Option<T> {
        let input = observed.as_ref().map_or_else(|error| Input::Failed(format!("{error:#}")), |_| Input::Ready);
        self.set(need, input);
        observed.ok()
    }
}

/// Follows links. Unlike `Path::is_file`, it does not take a folder that cannot be entered for an empty one.
fn is_file(path: &Path) -> Result<bool> {
    match path.metadata() {
        Ok(metadata) => Ok(metadata.is_file()),
        Err(error) if files::is_absent(&error) => Ok(false),
        Err(error) => Err(anyhow::Error::new(error).context(format!("cannot read {}", path.display()))),
    }
}

/// Whether a heading is `title`, or `title` and further words, in any case.
fn opens_with(heading: &str, title: &str) -> bool {
    let split = heading.trim().split_at_checked(title.len());
    split.is_some_and(|(head, rest)| head.eq_ignore_ascii_case(title) && !rest.starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SAMPLES: [&str; 5] = [
        r#"{"skills": ["a", "b"], "agents": ["qa"], "renames": [{"from": "c", "to": "a"}, {"from": "a", "to": "c"}]}"#,
        "---\nname: qa\nmodel: opus\ntools: [Read]\n---\n## Sign-Off Protocol\n```\n**Track:** **Completed:**\n```\n",
        "## Current Sprint: S12 — fares\n## Track T1.2: é\n- **Owner:** null <!-- x -->\n- **Status:** DONE ✓\n",
        "Run /c, then read claude/skills/a/SKILL.md and claude/hooks/é.sh.\nmode: multi-user # why\n",
        "v2.1.172-beta (Claude Code)",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]
        #[test]
        fn no_parser_panics_on_mutated_input(
            sample in proptest::sample::select(&SAMPLES[..]),
            edits in proptest::collection::vec((any::<proptest::sample::Index>(), 0..4usize, "[-#*:`\"\\[{\n é—0-9]{0,3}"), 0..6),
        ) {
            let mut bytes = sample.as_bytes().to_vec();
            for (at, removed, inserted) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..(at + removed).min(bytes.len()), inserted.into_bytes());
            }
            let text = files::decode(&bytes);
            let manifest = manifest::Manifest::parse(&text, "m").or_else(|_| manifest::Manifest::parse(SAMPLES[0], "m"));
            let lines = text.lines().count();
            for mention in sweep::mentions(&text, Path::new("m.md"), Path::new("/absent"), &manifest.unwrap()) {
                prop_assert!((1..=lines).contains(&mention.line));
            }
            for track in tracks::parse(&text, "tracks.md") {
                prop_assert!((1..=lines).contains(&track.line));
            }
            tracks::is_multi_user(&text);
            roster::Definition::parse(&text);
            receipts::Sprints::of_plan(&text);
            version::parse(&text);
        }
    }
}
