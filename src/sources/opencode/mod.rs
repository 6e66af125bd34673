//! OpenCode's sessions in its three generations, and those of Kilo, which shares its tables.

mod answers;
mod notices;
mod results;
mod scripts;
mod servers;
mod session;
mod start;
mod storage;
mod tables;
mod tools;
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
    parser_version: 5,
    logs_work: true,
    usual_places: |places| {
        CLIENTS
            .iter()
            .flat_map(|client| [Some(client.data_folder(places)), client.named_database(places)])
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
    lacks: &[
        "the branch",
        "the calls for titles",
        "the wait for an approval",
        "the tokens of a call whose tools never returned",
        "which cache writes live an hour",
        "hooks",
        "in 1.x, the parts of a start and what was on offer",
        "in 2.x, whether a session was headless",
        "money spent",
    ],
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

/// A program that writes these tables, with the environment variables that name more of its files.
struct Client {
    name: &'static str,
    /// The folders in a project or in the home that may hold a config.
    own_folders: &'static [&'static str],
    database_variable: &'static str,
    config_variable: &'static str,
    config_folder_variable: &'static str,
}

const CLIENTS: [Client; 2] = [
    Client {
        name: "opencode",
        own_folders: &[".opencode"],
        database_variable: "OPENCODE_DB",
        config_variable: "OPENCODE_CONFIG",
        config_folder_variable: "OPENCODE_CONFIG_DIR",
    },
    Client {
        name: "kilo",
        own_folders: &[".kilo", ".kilocode"],
        database_variable: "KILO_DB",
        config_variable: "KILO_CONFIG",
        config_folder_variable: "KILO_CONFIG_DIR",
    },
];

impl Client {
    /// It is the same on macOS.
    fn data_folder(&self, places: &Places) -> PathBuf {
        places.moved_by("XDG_DATA_HOME", ".local/share").join(self.name)
    }

    /// A relative name is in the client's own folder.
    fn named_database(&self, places: &Places) -> Option<PathBuf> {
        Some(self.data_folder(places).join(places.expand(&places.variable(self.database_variable)?)))
    }
}

fn find(places: &Places, search: &mut Search) {
    for client in CLIENTS {
        let folder = client.data_folder(places);
        search.folder(&folder, 1, is_database);
        search.folder(&folder.join("storage/session"), 2, is_session_file);
        client.named_database(places).into_iter().for_each(|file| search.file(file));
    }
}

/// `opencode.db`, or `opencode-CHANNEL.db`.
fn is_database(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(".db") && CLIENTS.iter().any(|client| name.starts_with(client.name))
}

fn is_session_file(path: &Path) -> bool {
    storage::is_in(path, "session")
}
