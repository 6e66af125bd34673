//! Finds the folder in the home where Claude Code keeps a project's memory.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::files;
use crate::settings::Places;
use crate::settings::projects::Project;

/// Claude Code cuts a longer folder name here and appends a hash.
const MAX_NAME_CHARS: usize = 200;

/// The project's memory folders in the home that exist, each once, the likeliest first.
///
/// Memory is keyed on the repository, so a worktree also gets that of its main checkout.
pub(crate) fn memory_folders(places: &Places, project: &Project) -> Vec<PathBuf> {
    let mut candidates = Vec::from_iter(configured_folder(places, &project.root));
    for projects in places.claude_folders().into_iter().map(|claude| claude.join("projects")) {
        let chosen = places.variable("CLAUDE_CONFIG_DIR").and(places.variable("CLAUDE_CODE_PROJECT_DIR_NAME"));
        let derived = [Path::new(&project.name), &project.root].into_iter().flat_map(|root| names_in(&projects, root));
        candidates.extend(chosen.into_iter().chain(derived).map(|name| projects.join(name).join("memory")));
    }
    let mut seen = std::collections::HashSet::new();
    candidates.retain(|folder| folder.is_dir() && folder.canonicalize().is_ok_and(|real| seen.insert(real)));
    candidates
}

/// The name of a project's folder under `~/.claude/projects`, before any cut.
///
/// Claude Code replaces UTF-16 units, so a character outside the basic plane makes two hyphens.
pub(crate) fn folder_name(root: &Path) -> String {
    let ascii = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    root.to_string_lossy().encode_utf16().map(|unit| ascii(unit).map_or('-', char::from)).collect()
}

/// Today's name, that of releases which kept underscores, and the one in the Agent OS procedure.
fn names_in(projects: &Path, root: &Path) -> Vec<String> {
    let name = folder_name(root);
    let mut names = if name.len() > MAX_NAME_CHARS { cut_names(projects, &name) } else { vec![name] };
    let path = root.to_string_lossy();
    names.push(path.replace(['/', '.'], "-"));
    names.push(path.replace('/', "-").trim_start_matches('-').to_owned());
    names.retain(|name| !name.is_empty());
    names
}

/// The hash differs between builds of Claude Code, so a cut name is found by what precedes it.
fn cut_names(projects: &Path, name: &str) -> Vec<String> {
    let prefix = format!("{}-", &name[..MAX_NAME_CHARS]);
    let entries = projects.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|n| n.starts_with(&prefix)).collect();
    names.sort();
    names
}

/// The folder that the settings name. A project's own count only inside it, since they may come from a stranger.
fn configured_folder(places: &Places, root: &Path) -> Option<PathBuf> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct ClaudeSettings {
        auto_memory_directory: String,
    }
    let bounds = places.bounds(root);
    let setting = |file: PathBuf| {
        let settings: ClaudeSettings = serde_json::from_str(&bounds.read_text(&file).ok()??).ok()?;
        Some(places.expand(&settings.auto_memory_directory))
    };
    let projects = [".claude/settings.local.json", ".claude/settings.json"].map(|name| setting(root.join(name)));
    let mut projects = projects.into_iter().flatten().map(|folder| files::normalize(&root.join(folder)));
    let inside = projects.find(|folder| folder.starts_with(root) && folder != root && bounds.require(folder).is_ok());
    inside.or_else(|| setting(places.claude_folder().join("settings.json")).filter(|folder| folder.is_absolute()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_found_and_the_configured_folder_leads() {
        let home = tempfile::tempdir().unwrap();
        let places = Places::resolve(Some(home.path())).unwrap();
        let long = format!("/{}", "a".repeat(300));
        let cut = format!("-{}-1x2y", "a".repeat(199));
        let mut expected = vec![places.home.join("notes")];
        let names = ["-code-my-app-v2", "-code-my_app-v2", "code-my_app.v2", &cut];
        expected.extend(names.map(|name| places.home.join(".claude/projects").join(name).join("memory")));
        expected.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        std::fs::write(places.home.join(".claude/settings.json"), r#"{"autoMemoryDirectory": "~/notes"}"#).unwrap();

        let project = Project { name: "/code/my_app.v2".into(), root: long.into() };
        assert_eq!(memory_folders(&places, &project), expected);
        assert_eq!(folder_name(Path::new("/é/🚢")), "-----");
    }
}
