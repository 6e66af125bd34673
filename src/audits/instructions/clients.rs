//! Finds the instruction files that each client loads in a project.

use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use self::Client::{Claude, Codex, Copilot, Cursor, Gemini};
use super::codex::Chains;
use crate::audits::anchors::{Ignores, is_worktree, sources};
use crate::settings::{Places, projects};

/// How many folders down a skill's or a rule's file may lie.
const MAX_DEPTH: usize = 6;

/// Instruction files in these folders are about some other, imagined project.
const NOT_OURS: [&str; 8] =
    ["fixtures", "__fixtures__", "testdata", "templates", "template", "archived", "_archive", "_archived"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Client {
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    Instructions,
    Rule,
    Agent,
    Skill,
    Import,
}

/// A file, and one client that loads it.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub(super) path: PathBuf,
    pub(super) client: Client,
    pub(super) role: Role,
    /// The folder that it is for.
    pub(super) home: PathBuf,
    /// True in a subfolder of the project, where a client loads it only once it works there.
    pub(super) is_nested: bool,
}

impl Found {
    /// The folder from which its imports start.
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.home)
    }
}

/// The files that any folder may have. Of those in one list, a client loads the first that exists.
const FILES: [(&[&str], &[Client]); 8] = [
    (&["CLAUDE.md"], &[Claude]),
    (&[".claude/CLAUDE.md"], &[Claude]),
    (&["CLAUDE.local.md"], &[Claude]),
    (&["AGENTS.override.md", "AGENTS.md"], &[Codex]),
    (&["AGENTS.md"], &[Copilot, Cursor]),
    (&["GEMINI.md"], &[Gemini]),
    (&[".github/copilot-instructions.md"], &[Copilot]),
    (&[".cursorrules"], &[Cursor]),
];

/// The folders that any folder may have, and how their files' names end.
const FOLDERS: [(&str, &str, Role, Client); 13] = [
    (".claude/rules", ".md", Role::Rule, Claude),
    (".claude/agents", ".md", Role::Agent, Claude),
    (".claude/skills", "SKILL.md", Role::Skill, Claude),
    (".claude/commands", ".md", Role::Skill, Claude),
    (".agents/skills", "SKILL.md", Role::Skill, Codex),
    (".codex/skills", "SKILL.md", Role::Skill, Codex),
    (".gemini/skills", "SKILL.md", Role::Skill, Gemini),
    (".github/instructions", ".instructions.md", Role::Rule, Copilot),
    (".github/agents", ".md", Role::Agent, Copilot),
    (".github/skills", "SKILL.md", Role::Skill, Copilot),
    (".cursor/rules", ".mdc", Role::Rule, Cursor),
    (".cursor/rules", ".md", Role::Rule, Cursor),
    (".cursor/skills", "SKILL.md", Role::Skill, Cursor),
];

/// The user's files, those of the folders above the project if `looks_above`, and then the project's.
pub(super) fn find(places: &Places, root: &Path, ignores: &Ignores, looks_above: bool) -> Vec<Found> {
    let mut found = Vec::new();
    let mut add = |paths: Vec<PathBuf>, client, role, home: &Path| {
        let is_nested = home != root;
        found.extend(paths.into_iter().map(|path| Found { path, client, role, home: home.to_owned(), is_nested }));
    };
    let claude = places.claude_folder();
    add(first_of(&claude, &["CLAUDE.md"]), Claude, Role::Instructions, root);
    add(files_in(&claude.join("rules"), ".md"), Claude, Role::Rule, root);
    add(first_of(&places.codex_folder(), &["AGENTS.override.md", "AGENTS.md"]), Codex, Role::Instructions, root);
    add(first_of(&places.home, &[".gemini/GEMINI.md"]), Gemini, Role::Instructions, root);

    let codex_names = Chains::new(places, root, looks_above).names(root);
    let codex_names: Vec<&str> = codex_names.iter().map(String::as_str).collect();
    let files = FILES.map(|(names, clients)| (if clients == [Codex] { &codex_names[..] } else { names }, clients));

    let checkout = projects::checkout_of(root).unwrap_or(root);
    for folder in root.ancestors().skip(1).filter(|_| looks_above) {
        for (names, clients) in files {
            // Claude Code alone looks further up than the top of the repository.
            for &client in clients.iter().filter(|client| **client == Claude || folder.starts_with(checkout)) {
                add(first_of(folder, names), client, Role::Instructions, root);
            }
        }
    }
    let bounds = places.bounds(root);
    for folder in folders(places, root, ignores) {
        for (names, clients) in files {
            let paths = first_of(&folder, names);
            clients.iter().for_each(|client| add(paths.clone(), *client, Role::Instructions, &folder));
        }
        for (name, ending, role, client) in FOLDERS {
            let inner = folder.join(name);
            if inner.is_dir() && bounds.check(&inner).is_ok() {
                add(files_in(&inner, ending), client, role, &folder);
            }
        }
    }
    found
}

/// The files in a folder at which [`find`] looks.
pub(super) fn usual_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILES.iter().flat_map(|(names, _)| *names).map(|name| folder.join(name))
}

/// The folders in a folder into which [`find`] looks, and how their files' names end.
pub(super) fn usual_folders(folder: &Path) -> impl Iterator<Item = (PathBuf, &'static str)> {
    FOLDERS.iter().map(|(name, ending, ..)| (folder.join(name), *ending))
}

/// The project's own folders. A home is no project, and what lies under it belongs to others.
fn folders(places: &Places, root: &Path, ignores: &Ignores) -> Vec<PathBuf> {
    let depth = if places.home.starts_with(root) { 0 } else { usize::MAX };
    let walk = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter().filter_entry(|entry| {
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        entry.depth() == 0
            || (entry.file_type().is_dir()
                && (!name.starts_with('.') || name == ".github")
                && !sources::is_vendored(&name)
                && !NOT_OURS.contains(&&*name)
                && !ignores.names(path, true)
                && !path.join(".git").exists()
                && !is_worktree(path))
    });
    walk.flatten().map(walkdir::DirEntry::into_path).collect()
}

fn first_of(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    Vec::from_iter(names.iter().map(|name| folder.join(name)).find(|path| path.is_file()))
}

/// A skill is often a link to a folder elsewhere, which is looked into but not walked.
fn files_in(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(MAX_DEPTH).sort_by_file_name().into_iter().flatten();
    let paths = entries.map(|entry| match entry.path_is_symlink() && entry.path().is_dir() {
        true => entry.path().join(ending),
        false => entry.into_path(),
    });
    paths.filter(|path| path.to_string_lossy().ends_with(ending) && path.is_file()).collect()
}
