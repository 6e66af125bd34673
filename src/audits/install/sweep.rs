//! Finds where a project's memory names a retired skill or agent, or a path under `claude/`.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::Serialize;
use walkdir::WalkDir;

use super::manifest::Manifest;
use crate::audits::Context;
use crate::audits::documents::claude_project;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::rules::Inspection;

/// A path under `claude/`, else a whole word. `.claude/` is taken first so that it opens no such path.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.claude\b|claude/(agents|skills|hooks)/([\w.-]*\w)([*<{$-]?)|\w+(?:-\w+)*").expect("valid")
});

/// A row of `inspected.install_mentions`.
#[derive(Debug, Serialize)]
pub(super) struct Mention {
    file: String,
    pub(super) line: usize,
    term: String,
    is_known: bool,
    successor: Option<String>,
}

/// Reports the input `sweep`, and offers the sweep where it was not asked for but skills have drifted.
pub(super) fn observe(
    context: &Context,
    manifest: Option<&Manifest>,
    has_drift: bool,
    seen: &mut Inspection,
) -> Vec<Mention> {
    if !context.flags.install.sweep {
        if has_drift {
            let offer = "Drift detected. Run stale content sweep? Memory may still name retired skills and agents; \
                         `retrolog audit install --sweep` lists them and edits nothing.";
            seen.note_phase("1c", offer);
        }
        seen.skip("sweep", "runs only with --sweep");
        return Vec::new();
    }
    let root = &context.project.root;
    let in_project = Some(root.join(".claude/memory")).filter(|folder| folder.is_dir());
    let mut folders = claude_project::memory_folders(&context.settings.places, context.project);
    // The folder in the home is often a link to the project's.
    let real = in_project.as_ref().and_then(|folder| folder.canonicalize().ok());
    folders.retain(|folder| folder.canonicalize().ok() != real);
    folders.extend(in_project);

    let why_skipped = match manifest {
        _ if folders.is_empty() => "No memory directory found — sweep skipped.",
        None => "No manifest tells current names from retired ones — sweep skipped.",
        Some(manifest) => {
            let found: Result<Vec<_>> =
                folders.iter().map(|folder| search(folder, root, &context.bounds(), manifest)).collect();
            return seen.ready_if("sweep", found).into_iter().flatten().flatten().collect();
        }
    };
    seen.note_phase("1c", why_skipped);
    seen.skip("sweep", why_skipped);
    Vec::new()
}

fn search(folder: &Path, root: &Path, bounds: &Bounds, manifest: &Manifest) -> Result<Vec<Mention>> {
    bounds.check(folder)?;
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|ending| ending == "md") && path.is_file() {
            found.extend(mentions(&bounds.read_named_text(&path)?, &path, root, manifest));
        }
    }
    Ok(found)
}

pub(super) fn mentions(text: &str, file: &Path, root: &Path, manifest: &Manifest) -> Vec<Mention> {
    let retired = manifest.retired_names();
    let mut mentions = Vec::new();
    for (words, line) in text.lines().zip(1..) {
        for found in TERM.captures_iter(words) {
            let term = &found[0];
            let (name, is_known) = match (found.get(1), found.get(2)) {
                // A pattern such as `block-*.sh` names no one file.
                (Some(_), _) if !found[3].is_empty() => continue,
                (Some(kind), Some(entry)) => {
                    let name = entry.as_str().trim_end_matches(".md");
                    let listed = match kind.as_str() {
                        "agents" => &manifest.agents,
                        "skills" => &manifest.skills,
                        _ => &manifest.hooks,
                    };
                    (name, listed.iter().any(|known| known == name) || root.join(term).exists())
                }
                _ if retired.contains(term) => (term, false),
                _ => continue,
            };
            let successor = manifest.successor(name).map(String::from);
            mentions.push(Mention { file: files::path_text(file), line, term: term.to_owned(), is_known, successor });
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_retired_names_and_unknown_paths_are_stale() {
        let manifest = r#"{"skills": ["start-sprint"], "agents": ["user-researcher"], "hooks": ["guard.sh"],
            "renames": [{"from": "open-sprint", "to": "start-sprint"}, {"from": "researcher", "to": "user-researcher"}]}"#;
        let text = "Run /open-sprint, /compact or /start-sprint. Ask user-researcher; reopen-sprint is ours.\n\
            See claude/agents/researcher.md, claude/hooks/guard.sh, claude/hooks/gone.sh. Also claude/hooks/block-*.sh,\n\
            claude/skills/start-sprint/SKILL.md, claude/skills/<name> and ~/.claude/skills/mine/SKILL.md.";
        let found = mentions(text, Path::new("m.md"), Path::new("/absent"), &Manifest::parse(manifest, "m").unwrap());
        let stale = found.iter().filter(|mention| !mention.is_known);
        let stale: Vec<_> = stale.map(|found| (found.line, found.term.as_str(), found.successor.as_deref())).collect();
        let expected = [
            (1, "open-sprint", Some("start-sprint")),
            (2, "claude/agents/researcher.md", Some("user-researcher")),
            (2, "claude/hooks/gone.sh", None),
        ];
        assert_eq!(stale, expected);
    }
}
