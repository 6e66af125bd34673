//! Reads a session from the oldest generation, which has a file for each session, message and part.

use std::path::{Path, PathBuf};

use super::session::{Entry, Header, Session};
use super::wire::{Message, Part, SessionFile, is_headless, time};
use crate::base::files;
use crate::ingest::discover::{file_name, is_document};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::{DocumentFormat, Sink};

pub(super) const FORMAT: DocumentFormat = DocumentFormat { read, depends_on };

/// Whether a file is `FOLDER/*/*.json`.
pub(super) fn is_in(path: &Path, folder: &str) -> bool {
    is_document(path) && path.ancestors().nth(2).is_some_and(|above| above.ends_with(folder))
}

/// `storage/FOLDER/ID`, for the session or message in the file `storage/*/*/ID.json`.
fn folder_of(file: &Path, folder: &str) -> PathBuf {
    let id = file_name(file).split('.').next().unwrap_or_default();
    file.ancestors().nth(3).unwrap_or(file).join(folder).join(id)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| is_document(path)).collect();
    files.sort();
    files
}

/// Ids rise with time, and only the latest message is still being written.
fn depends_on(session: &Path) -> Vec<PathBuf> {
    if !is_in(session, "session") {
        return Vec::new();
    }
    let messages = folder_of(session, "message");
    let latest = files_in(&messages).pop();
    [latest.as_deref().map(|message| folder_of(message, "part")), latest, Some(messages)]
        .into_iter()
        .flatten()
        .collect()
}

fn read(document: &Document, sink: &mut Sink) {
    let file: SessionFile = document.first();
    let Some(id) = file.id.string() else { return };
    let header = Header {
        id,
        parent_id: file.parent_id.string(),
        directory: file.directory.string(),
        version: file.version.string(),
        title: file.title.string(),
        created_at: time(file.time.created),
        is_headless: is_headless(file.permission),
    };
    let Some(mut session) = Session::begin(&header, sink) else { return };
    let reject = |path: &Path, reason: &str| document.reject(1, format!("its file {}: {reason}", file_name(path)));
    let open = |path: &PathBuf| match Document::read(path) {
        Err(error) if !files::is_absent(&error) => {
            reject(path, &error.to_string());
            None
        }
        opened => opened.ok(),
    };
    let mut messages: Vec<Document> = files_in(&folder_of(&document.path, "message")).iter().filter_map(open).collect();
    messages.sort_by_cached_key(|file| time(file.first::<Message>().time.created));
    for (at, file) in messages.iter().enumerate() {
        let part_files: Vec<Document> = files_in(&folder_of(&file.path, "part")).iter().filter_map(open).collect();
        let parts: Vec<Part> = part_files.iter().map(Document::first).collect();
        let message: Message = file.first();
        if let Some(role) = message.role.text() {
            let is_last = at + 1 == messages.len();
            let entry = Entry { kind: &role, message: &message, parts: &parts, updated_at: None, is_last };
            file.check(1, session.take(&entry, sink));
        }
        for file in part_files.iter().chain([file]) {
            file.take_faults().iter().take(1).for_each(|(_, reason)| reject(&file.path, reason));
        }
    }
    session.servers.faults.into_iter().for_each(|reason| document.reject(1, reason));
}
