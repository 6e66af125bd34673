//! Adds the next step to what DuckDB says of a damaged file, a full disk or a missing permission.

use anyhow::anyhow;

const WAY_BACK: &str = "restore a backup, or move the file away so that a new store is made from the logs that remain";
const MAKE_ROOM: &str = "free some space and run the command again";
const MAKE_WRITABLE: &str = "make the store and its folder writable, or read it with `sql --no-ingest`";

/// A block of the store does not hold what was written to it.
#[derive(Debug, thiserror::Error)]
#[error("{0}; the file is damaged, so {WAY_BACK}")]
pub(crate) struct Damaged(pub(super) String);

/// An error from a statement. Only a fault of the file or the disk is reworded.
pub(super) fn explain(message: String) -> anyhow::Error {
    let is_cut_short = message.contains("Could not read enough bytes") && !message.contains(".parquet\"");
    if is_cut_short || message.contains("Corrupt database file") {
        return Damaged(first_line(&message).to_owned()).into();
    }
    let is_about_a_file =
        ["IO Error", "Failed to ", "Could not write file"].iter().any(|words| message.contains(words));
    if is_about_a_file && is_full(&message) {
        anyhow!("{}; {MAKE_ROOM}", first_line(&message))
    } else if is_about_a_file && message.contains(".wal\"") && is_denied(&message) {
        anyhow!("{}; {MAKE_WRITABLE}", first_line(&message))
    } else {
        anyhow!(message)
    }
}

/// An error from opening the store.
pub(super) fn explain_opening(message: &str) -> anyhow::Error {
    let next_step = if is_denied(message) {
        MAKE_WRITABLE
    } else if message.contains("newer version") {
        "it was left untouched; upgrade retrolog"
    } else if is_full(message) {
        MAKE_ROOM
    } else {
        return anyhow!("{}; it is probably damaged and was left untouched; {WAY_BACK}", first_line(message));
    };
    anyhow!("{}; {next_step}", first_line(message))
}

fn is_full(message: &str) -> bool {
    ["No space left", "File too large", "quota exceeded"].iter().any(|words| message.contains(words))
}

fn is_denied(message: &str) -> bool {
    message.contains("Permission denied") || message.contains("Read-only")
}

fn first_line(message: &str) -> &str {
    message.lines().next().unwrap_or_default().trim_end_matches('.')
}
