//! Tells when a tool call takes up a skill. A model can do that with no tool for it, by reading the skill's file.

use std::sync::LazyLock;

use regex::Regex;

use super::facts::{ToolKind, ToolUse};
use crate::base::text::pattern;

const SKILL_FILE: &str = "SKILL.md";

static PRINTED_FILE: LazyLock<Regex> =
    pattern!(r#"(?:^|[;&|\n]\s*)(?:cat|sed -n|head|nl|Get-Content)\s(?:[^\n;|&<>]*\s)?["']?([^\s;|&<>"']+SKILL\.md)"#);
static IN_SKILLS_FOLDER: LazyLock<Regex> = pattern!(r"(?:^|/)skills?/(?:.*/)?([\w.-]{1,128})/SKILL\.md$");
static LEAVES_SOURCES: LazyLock<Regex> = pattern!(r"^(?:[/~$]|[A-Za-z]:|\.\./)|(?:^|/)\.[\w-]+/");

/// The installed skill whose file the call reads or prints.
pub(super) fn read_by(tool_use: &ToolUse) -> Option<String> {
    let printed = || PRINTED_FILE.captures(tool_use.command.as_deref().filter(|text| text.contains(SKILL_FILE))?);
    match &tool_use.file_path {
        Some(file) if tool_use.kind == ToolKind::Read.name() => installed_at(file, tool_use.path.as_deref()),
        _ => installed_at(&printed()?[1], tool_use.path.as_deref()),
    }
}

/// The installed skill whose file the call changes. Whoever does that has read the file to work on it, not to follow it.
pub(super) fn edited_by(tool_use: &ToolUse) -> Option<String> {
    let file = tool_use.file_path.as_deref().filter(|_| tool_use.kind == ToolKind::Edit.name())?;
    installed_at(file, tool_use.path.as_deref())
}

/// A skill among a project's own sources is being written. An installed one is in a hidden folder or outside the project.
fn installed_at(file: &str, cwd: Option<&str>) -> Option<String> {
    let file = file.ends_with(SKILL_FILE).then(|| file.replace('\\', "/"))?;
    let in_project = cwd.and_then(|cwd| file.strip_prefix(&cwd.replace('\\', "/"))?.strip_prefix('/'));
    let file = in_project.unwrap_or(&file);
    Some(IN_SKILLS_FOLDER.captures(file).filter(|_| LEAVES_SOURCES.is_match(file))?[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const CWD: &str = "/home/ann/.codex/worktrees/1/shop";

    #[test]
    fn only_a_skill_that_is_installed_counts() {
        let name = |file: &str| installed_at(file, Some(CWD));
        for file in ["/home/ann/.pi/agent/skills/prune", ".claude/skills/prune", "~/.codex/skills/.system/prune"] {
            assert_eq!(name(&format!("{file}/SKILL.md")).as_deref(), Some("prune"), "{file}");
        }
        assert_eq!(name(r"C:\Users\ann\.config\opencode\skill\prune\SKILL.md").as_deref(), Some("prune"));
        for file in ["skills/prune", "./skills/prune", &format!("{CWD}/skills/prune"), "/opt/src/prune"] {
            assert_eq!(name(&format!("{file}/SKILL.md")), None, "{file}");
        }
    }

    #[test]
    fn only_a_command_that_prints_the_file_takes_it_up() {
        let read = |script: &str| {
            let mut tool_use = ToolUse { path: Some(CWD.into()), ..ToolUse::default() };
            tool_use.run(Some(script));
            read_by(&tool_use)
        };
        for script in ["pwd && sed -n '1,99p' ~/.codex/skills/prune/SKILL.md", "cat \"$HOME/.a/skills/prune/SKILL.md\""]
        {
            assert_eq!(read(script).as_deref(), Some("prune"), "{script}");
        }
        assert_eq!(["cat > .a/skills/a/SKILL.md", "git add .a/skills/a/SKILL.md"].map(read), [None, None]);
    }
}
