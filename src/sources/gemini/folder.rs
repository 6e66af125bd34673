//! Finds a session's working folder, which no record has as a field.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::history::{History, Step};
use super::parts;
use crate::base::files;
use crate::ingest::json::Entries;

/// How many of a session's paths are tried against its hash.
const MAX_PATHS: usize = 200;

#[derive(Deserialize)]
struct Registry {
    projects: BTreeMap<String, String>,
}

pub(super) fn of(file: &Path, history: &History) -> Option<String> {
    let project = file.ancestors().find(|folder| folder.ends_with("chats")).and_then(Path::parent);
    let read = |path: &Path| files::read_text(path).ok().flatten();
    let marked = project.and_then(|project| read(&project.join(".project_root")));
    let messages = || {
        history
            .steps
            .iter()
            .filter_map(|(_, step)| if let Step::Message(message) = step { Some(message) } else { None })
    };
    let in_context = || {
        let text = messages().next()?.text();
        let (_, listed) = text.strip_prefix("<session_context>")?.split_once("Workspace Directories:")?;
        Some(listed.lines().nth(1)?.trim().strip_prefix("- ")?.to_owned())
    };
    // Old sessions have only the folder's SHA-256, which still proves a guess right.
    let by_hash = || {
        let hash = history.header.project_hash.text()?;
        let registry = project.and_then(|project| read(&project.parent()?.with_file_name("projects.json")));
        let registry = registry.and_then(|text| serde_json::from_str::<Registry>(&text).ok());
        let mentioned = messages().flat_map(|message| message.tool_calls.iter()).flat_map(|call| {
            let arguments =
                Entries::of(call.args).unwrap_or_default().0.into_iter().filter_map(|(_, value)| value.string());
            let (reply, _) = parts::reply(&call.result);
            let words: Vec<_> = reply.lines().next().unwrap_or_default().split([' ', '"']).map(String::from).collect();
            arguments.chain(words).filter(|text| text.starts_with('/') && !text.contains('\n'))
        });
        let mut guesses =
            registry.into_iter().flat_map(|registry| registry.projects.into_keys()).chain(mentioned.take(MAX_PATHS));
        guesses
            .find_map(|guess| Path::new(&guess).ancestors().map(files::path_text).find(|folder| sha256(folder) == hash))
    };
    marked.map(|text| text.trim().to_owned()).filter(|root| !root.is_empty()).or_else(in_context).or_else(by_hash)
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
