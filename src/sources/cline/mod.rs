//! Cline's sessions, and the tasks of its older extension and of Roo and Kilo, which grew out of that.

mod sessions;
mod tasks;
mod wire;

use std::path::{Path, PathBuf};

use self::wire::Record;
use crate::ingest::controls::Controls;
use crate::ingest::discover::{Search, file_name};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::{DocumentFormat, Sink};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "cline",
    title: "Cline",
    noun: "session",
    parser_version: 4,
    logs_work: true,
    usual_places,
    find,
    find_in_project: None,
    variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR"],
    is_named_like: is_session,
    is_sidecar: |path| {
        let name = file_name(path);
        TASK_SIDECARS.contains(&name)
            || name.ends_with(COMPACTION_ENDING)
            || name.strip_suffix(".json") == path.parent().map(file_name)
                // A child that was killed gets a folder with nothing but this file in it.
                && (name.contains("__") || path.with_extension("messages.json").exists())
    },
    lacks: &[
        "money spent",
        "a compaction's call",
        "the time of approvals and hooks",
        "one-hour cache writes",
        "the tools, rules and skills in a start",
        "timeouts",
        "the branch in the extensions' tasks",
    ],
    advice: Advice::NONE,
    controls: Controls::NONE,
    resembles: Some("yakos"),
    recognises: |record| {
        let is_entry = record.has("ts") && (record.has("say") || record.has("ask"));
        is_entry
            || record.has("messages") && record.has("sessionId") && (record.has("agent") || record.has("updated_at"))
    },
    reader: Reader::Document(DocumentFormat { read, depends_on }),
};

const MESSAGES_ENDING: &str = ".messages.json";
const COMPACTION_ENDING: &str = ".compaction.json";
const TASK_FILE: &str = "ui_messages.json";
const TASK_HISTORY: &str = "api_conversation_history.json";
const TASK_ITEM: &str = "history_item.json";
const TASK_METADATA: &str = "task_metadata.json";
const TASK_SIDECARS: &[&str] = &[TASK_HISTORY, TASK_ITEM, TASK_METADATA, "context_history.json", "taskHistory.json"];

const EXTENSIONS: [&str; 3] = ["saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline", "kilocode.kilo-code"];
const EDITORS: [&str; 8] =
    ["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf", "Trae", "Antigravity"];
/// Where the editors keep the same data on a machine that they reach remotely.
const SERVERS: [&str; 3] = [".vscode-server/data", ".cursor-server/data", ".local/share/code-server"];

fn own_folders(places: &Places) -> [PathBuf; 2] {
    let data =
        places.path_variable("CLINE_DATA_DIR").unwrap_or_else(|| places.moved_by("CLINE_DIR", ".cline").join("data"));
    [places.path_variable("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data.join("sessions")), data.join("tasks")]
}

/// The extensions' folders that exist.
fn task_folders(places: &Places) -> impl Iterator<Item = PathBuf> {
    let desktops = places.desktop_folders().into_iter().filter(|folder| folder.exists());
    let editors = desktops.flat_map(|folder| EDITORS.map(|editor| folder.join(editor)));
    let editors = editors.chain(SERVERS.map(|server| places.home.join(server))).filter(|editor| editor.exists());
    let folders =
        editors.flat_map(|editor| EXTENSIONS.map(|name| editor.join("User/globalStorage").join(name).join("tasks")));
    folders.filter(|folder| folder.exists())
}

fn usual_places(places: &Places) -> Vec<PathBuf> {
    let ([sessions, own_tasks], [desktop, _]) = (own_folders(places), places.desktop_folders());
    let mut tasks: Vec<PathBuf> = task_folders(places).collect();
    if tasks.is_empty() {
        tasks.push(desktop.join("Code/User/globalStorage/*/tasks"));
    }
    [sessions].into_iter().chain(own_tasks.exists().then_some(own_tasks)).chain(tasks).collect()
}

fn find(places: &Places, search: &mut Search) {
    own_folders(places)
        .into_iter()
        .chain(task_folders(places))
        .for_each(|folder| search.folder(&folder, 2, is_session));
}

fn is_session(path: &Path) -> bool {
    file_name(path) == TASK_FILE || file_name(path).ends_with(MESSAGES_ENDING)
}

/// A task's history has the results of its tools, and a session's latest compaction has a file of its own. Either may be
/// written after the conversation.
fn depends_on(path: &Path) -> Vec<PathBuf> {
    match file_name(path).strip_suffix(MESSAGES_ENDING) {
        Some(stem) => vec![path.with_file_name(format!("{stem}{COMPACTION_ENDING}"))],
        None => vec![path.with_file_name(TASK_HISTORY)],
    }
}

fn read(document: &Document, sink: &mut Sink) {
    let records: Vec<(u64, Record)> = document.records();
    match records.first() {
        Some((line, session)) if session.session_id.exists() || !session.messages.is_empty() => {
            sessions::read(document, *line, session, sink);
        }
        Some(_) => tasks::read(document, records, sink),
        None => {}
    }
}
