//! Finds a session's working folder, which no record has as a field.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use super::history::{History, Step};
use super::reply::Reply;
use crate::base::files;
use crate::base::text::pattern;
use crate::ingest::discover::file_name;
use crate::ingest::json::{Entries, Raw};

/// How many of a session's paths are tried against its hash.
const MAX_PATHS: usize = 200;

/// The file in a project's folder of sessions that holds the project's path.
const MARKER: &str = ".project_root";

/// The client's files that name folders in which it has worked.
const REGISTRIES: &[&str] = &["projects.json", "trustedFolders.json", "trusted_hooks.json"];

/// A JSON string that is an absolute path. The registries may have comments, so they are not parsed.
static QUOTED_PATH: LazyLock<Regex> = pattern!(r#""(?:/|[A-Za-z]:)(?:[^"\\]|\\.)*""#);

/// The folder that holds the sessions of one project.
fn sessions_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| folder.ends_with("chats"))?.parent()
}

fn client_folder(file: &Path) -> Option<&Path> {
    sessions_of(file)?.parent()?.parent()
}

/// The files that may come to name the folder of a session that lies under its hash.
pub(super) fn registries(file: &Path) -> Vec<PathBuf> {
    let is_hash = |name: &str| name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let client = client_folder(file).filter(|_| sessions_of(file).map(file_name).is_some_and(is_hash));
    client.into_iter().flat_map(|client| REGISTRIES.iter().map(|name| client.join(name))).collect()
}

fn marked(folder: &Path) -> Option<String> {
    let text = files::read_text(&folder.join(MARKER)).ok()??;
    Some(text.trim().to_owned()).filter(|root| !root.is_empty())
}

/// Every folder that the client's own files name.
fn known_folders(client: &Path) -> impl Iterator<Item = String> {
    let registered = REGISTRIES.iter().filter_map(|name| files::read_text(&client.join(name)).ok()?).flat_map(|text| {
        QUOTED_PATH.find_iter(&text).filter_map(|quoted| Raw::of(quoted.as_str()).string()).collect::<Vec<_>>()
    });
    let projects = ["tmp", "history"].into_iter().flat_map(|name| fs::read_dir(client.join(name))).flatten().flatten();
    registered.chain(projects.filter_map(|project| marked(&project.path())))
}

pub(super) fn of(file: &Path, history: &History) -> Option<String> {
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
        let listed: Vec<String> = history.header.directories.parse().unwrap_or_default();
        let mentioned = messages().flat_map(|message| message.tool_calls.iter()).flat_map(|call| {
            let arguments =
                Entries::of(call.args).unwrap_or_default().0.into_iter().filter_map(|(_, value)| value.string());
            let (reply, _) = Reply::logged(&call.result);
            let words: Vec<_> = reply.lines().next().unwrap_or_default().split([' ', '"']).map(String::from).collect();
            arguments.chain(words).filter(|text| text.starts_with('/') && !text.contains('\n'))
        });
        let known = client_folder(file).into_iter().flat_map(known_folders);
        listed.into_iter().chain(mentioned.take(MAX_PATHS)).chain(known).find_map(|guess| {
            let without_last_slash = Path::new(&guess).components().as_path();
            without_last_slash.ancestors().map(files::path_text).find(|folder| sha256(folder) == hash)
        })
    };
    sessions_of(file).and_then(marked).or_else(in_context).or_else(by_hash)
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
