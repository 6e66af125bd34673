//! OpenCode's sessions in its three generations, and those of Kilo, which shares its tables.

mod session;
mod storage;
mod tables;
mod wire;

use std::path::{Path, PathBuf};

use crate::ingest::controls::Controls;
use crate::ingest::discover::{Search, file_name, is_document, log_stem};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "opencode",
    title: "OpenCode",
    noun: "database",
    parser_version: 4,
    logs_work: true,
    usual_places: |places| {
        CLIENTS
            .iter()
            .flat_map(|(name, variable)| [Some(data_folder(places, name)), named(places, name, variable)])
            .flatten()
            .collect()
    },
    find,
    find_in_project: None,
    variables: &["XDG_DATA_HOME", "OPENCODE_DB", "KILO_DB"],
    is_named_like: |path| is_database(path) || is_session_file(path),
    is_sidecar: |path| {
        [("message", "msg_"), ("part", "prt_")]
            .iter()
            .any(|(folder, start)| storage::is_in(path, folder) && file_name(path).starts_with(start))
    },
    lacks: &["the branch", "which tools are from MCP servers", "the calls for titles", "money spent"],
    advice: Advice { instruction_file: Some("AGENTS.md"), ..Advice::NONE },
    controls: Controls::NONE,
    resembles: None,
    recognises: |record| {
        record.get("id").text().is_some_and(|id| id.starts_with("ses")) && record.has("time") && record.has("directory")
    },
    reader: Reader::ByName(|path| {
        if is_document(path) || log_stem(path).is_some() {
            Reader::Document(storage::FORMAT)
        } else {
            Reader::Database(tables::FORMAT)
        }
    }),
};

/// Each client's name, and the variable that names another database.
const CLIENTS: [(&str, &str); 2] = [("opencode", "OPENCODE_DB"), ("kilo", "KILO_DB")];

/// It is the same on macOS.
fn data_folder(places: &Places, client: &str) -> PathBuf {
    places.moved_by("XDG_DATA_HOME", ".local/share").join(client)
}

/// A relative name is in the client's own folder.
fn named(places: &Places, client: &str, variable: &str) -> Option<PathBuf> {
    Some(data_folder(places, client).join(places.expand(&places.variable(variable)?)))
}

fn find(places: &Places, search: &mut Search) {
    for (client, variable) in CLIENTS {
        let folder = data_folder(places, client);
        search.folder(&folder, 1, is_database);
        search.folder(&folder.join("storage/session"), 2, is_session_file);
        named(places, client, variable).into_iter().for_each(|file| search.file(file));
    }
}

/// `opencode.db`, or `opencode-CHANNEL.db`.
fn is_database(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".db") && CLIENTS.iter().any(|(client, _)| name.starts_with(client))
}

fn is_session_file(path: &Path) -> bool {
    storage::is_in(path, "session")
}
