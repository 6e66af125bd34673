//! Finds the transcripts of Cowork, for which Claude's desktop app gives each session a Claude Code folder of its own.

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::ingest::discover::file_name;
use crate::settings::Places;

/// Sessions lie under an account and an organisation, and some in a folder below those.
const MAX_DEPTH: usize = 4;

fn roots(places: &Places) -> [PathBuf; 2] {
    places.desktop_folders().map(|folder| folder.join("Claude/local-agent-mode-sessions"))
}

pub(super) fn usual_places(places: &Places) -> impl Iterator<Item = PathBuf> {
    let [own, other] = roots(places);
    [Some(own), other.exists().then_some(other)].into_iter().flatten()
}

/// The rest of a session's folder holds the user's own files, and a log that repeats the transcript.
pub(super) fn projects_folders(places: &Places) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for root in roots(places) {
        let mut entries = WalkDir::new(root).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            if let Ok(entry) = entry
                && entry.file_type().is_dir()
                && file_name(entry.path()).starts_with("local_")
            {
                found.push(entry.path().join(".claude/projects"));
                entries.skip_current_dir();
            }
        }
    }
    found
}
