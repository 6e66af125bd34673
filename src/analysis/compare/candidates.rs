//! Finds the changes that are worth a comparison: commits to the agents' setup, and a new usual model or client.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::{DateTime, TimeDelta, Utc};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::git::Git;
use crate::base::queries;
use crate::base::redaction::{Thing, mark};
use crate::base::text::listed;
use crate::settings::Settings;
use crate::settings::projects::{Project, checkout_of};
use crate::store::Archive;

/// Files that tell agents what to do or what they have, by their name and by a folder that they lie in.
const SETUP_FILES: [&str; 8] = [
    "CLAUDE.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
    "QWEN.md",
    "copilot-instructions.md",
    ".mcp.json",
    "opencode.json",
];
const SETUP_FOLDERS: [&str; 8] = [
    ".claude/",
    ".codex/",
    ".agents/",
    ".gemini/",
    ".qwen/",
    ".cursor/rules/",
    ".github/instructions/",
    ".vscode/mcp.json",
];

/// Something that changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) at: DateTime<Utc>,
    /// commit, model or client version.
    pub(crate) kind: String,
    /// Words that can follow "After".
    pub(crate) change: String,
    pub(crate) commit: Option<String>,
    #[serde(skip)]
    pub(crate) project: Option<String>,
    /// The folder of the project that has the commit.
    #[serde(skip)]
    pub(super) root: Option<PathBuf>,
    /// The source whose usual model changed.
    #[serde(skip_serializing)]
    pub(crate) new_model_of: Option<String>,
}

impl Candidate {
    /// A source's lead was given another model.
    pub(crate) fn new_model(at: DateTime<Utc>, source: &str, change: String) -> Self {
        let new_model_of = Some(source.into());
        Self { at, kind: "model".into(), change, commit: None, project: None, root: None, new_model_of }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        (self.at, &self.commit, &self.new_model_of) == (other.at, &other.commit, &other.new_model_of)
    }
}

/// The changes within so many days of a moment.
pub(super) fn near(archive: &Archive, at: DateTime<Utc>, days: u32) -> Result<Vec<Candidate>> {
    let span = TimeDelta::days(days.into());
    between(archive, at - span, at + span)
}

/// The changes in a span of time, oldest first. The store must have been narrowed.
pub(crate) fn between(archive: &Archive, from: DateTime<Utc>, to: DateTime<Utc>) -> Result<Vec<Candidate>> {
    let mut found: Vec<Candidate> =
        archive.store.rows(queries::text("compare/changes.sql"), &[from.into(), to.into()])?;
    let projects = archive.inspected_projects()?;
    // A folder that git cannot read has no commits to compare, and the audits of files say why.
    let (settings, marks) = (&archive.settings, archive.store.is_marking());
    found.par_extend(
        projects.par_iter().flat_map_iter(|project| commits(project, settings, (from, to), marks).unwrap_or_default()),
    );
    found.sort_by_key(|candidate| candidate.at);
    Ok(found)
}

pub(super) fn git(root: &Path, settings: &Settings) -> Option<Git> {
    checkout_of(root).map(|checkout| Git::new(checkout, Some(&settings.places.home)))
}

pub(super) fn is_setup(file: &str) -> bool {
    let path = format!("/{file}");
    SETUP_FILES.contains(&file.rsplit('/').next().unwrap_or(file))
        || SETUP_FOLDERS.iter().any(|folder| path.contains(&format!("/{folder}")))
}

/// A merge counts with all that it brought, since that is when the rest of the team got it.
fn commits(
    project: &Project,
    settings: &Settings,
    (from, to): (DateTime<Utc>, DateTime<Utc>),
    marks_files: bool,
) -> Result<Vec<Candidate>> {
    let Some(git) = git(&project.root, settings) else { return Ok(Vec::new()) };
    let (since, until) = (format!("--since={}", from.to_rfc3339()), format!("--until={}", to.to_rfc3339()));
    let args = [
        "log",
        "--first-parent",
        "-m",
        "--no-renames",
        "--no-show-signature",
        "--name-only",
        "--format=%x00%h %ct",
        &since,
        &until,
    ];
    let log = String::from_utf8_lossy(&git.output(&args, &[])?).into_owned();
    let candidate = |entry: &str| {
        let mut lines = entry.lines();
        let (commit, seconds) = lines.next()?.split_once(' ')?;
        let named = |file: &str| if marks_files { mark(Thing::File, file) } else { file.to_owned() };
        let mut files: Vec<String> = lines.filter(|file| is_setup(file)).map(named).collect();
        if files.len() > 3 {
            let more = files.drain(2..).count();
            files.push(format!("{more} more"));
        }
        (!files.is_empty()).then_some(Candidate {
            at: DateTime::from_timestamp(seconds.parse().ok()?, 0)?,
            kind: "commit".into(),
            change: format!("commit {commit} changed `{}`", listed(&files, "and")),
            commit: Some(commit.into()),
            project: Some(project.name.clone()),
            root: Some(project.root.clone()),
            new_model_of: None,
        })
    };
    Ok(log.split('\0').filter_map(candidate).collect())
}

/// A commit of our own project, whatever it changed.
pub(crate) fn of_commit(name: &str, settings: &Settings) -> Result<Candidate> {
    let args = ["log", "-1", "--no-show-signature", "--format=%h %ct", "--end-of-options", name, "--"];
    let shown = git(&settings.project.root, settings).and_then(|git| git.output(&args, &[]).ok()).unwrap_or_default();
    let shown = String::from_utf8_lossy(&shown);
    match shown
        .trim()
        .split_once(' ')
        .and_then(|(commit, seconds)| Some((commit, DateTime::from_timestamp(seconds.parse().ok()?, 0)?)))
    {
        Some((commit, at)) => Ok(Candidate {
            at,
            kind: "commit".into(),
            change: format!("commit {commit}"),
            commit: Some(commit.into()),
            project: Some(settings.project.name.clone()),
            root: Some(settings.project.root.clone()),
            new_model_of: None,
        }),
        None => bail!(
            "--at {name} is neither a date, an RFC 3339 time or an age such as 7d, nor a commit in {}; `retrolog compare` lists the candidates",
            settings.project.root.display()
        ),
    }
}
