//! How Claude Code is made to run retrolog.

use std::path::{Path, PathBuf};

use crate::ingest::controls::{Caller, Wiring};
use crate::settings::Places;

pub(super) const WIRING: Wiring = Wiring {
    folder: Places::claude_folder,
    file: "settings.json",
    has_status_line: true,
    servers: |places| {
        let folder = places.variable("CLAUDE_CONFIG_DIR").map_or(places.home.clone(), |_| places.claude_folder());
        (folder.join(".claude.json"), "mcpServers")
    },
    obstacle: |values| {
        let words = "Claude Code runs no hook and no status line until you remove `disableAllHooks` from its settings.";
        (values["disableAllHooks"] == true).then_some(words)
    },
    children_of,
    // A server outlives `/clear`, so its environment may name an earlier session.
    caller: |meta| Some(Caller::ToolCall(meta.get("claudecode/toolUseId")?.as_str()?.to_owned())),
    session_variable: "CLAUDE_CODE_SESSION_ID",
};

fn children_of(transcript: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(transcript.with_extension("").join("subagents")).sort_by_file_name();
    let files = entries.into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(walkdir::DirEntry::into_path).filter(|path| super::is_transcript(path)).collect()
}
