//! Tells what the entries of a task's panel stand for.

use super::super::wire::{Record, Status, ToolEntry};
use super::tools::TOOLS;
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::ToolKind;

/// The entries that the model's answer gives rise to as it arrives.
const ANSWERS: &[&str] =
    &["text", "reasoning", "tool", "command", "use_mcp_server", "completion_result", "followup", "plan_mode_respond"];
pub(super) const CALLS: &[&str] = &["tool", "command", "use_mcp_server", "use_subagents", "browser_action_launch"];
const COMPACTIONS: &[&str] = &["condense_context", "sliding_window_truncation"];
pub(super) const RESUMPTIONS: &[&str] = &["resume_task", "resume_completed_task"];

/// Cline moves a hook's entry ahead of its tool's, and may write an entry again in the place of a later one.
pub(super) fn put_in_order(entries: &mut Vec<(u64, Record)>) {
    entries.sort_by_cached_key(|(_, entry)| entry.time());
    entries.dedup_by(|(_, one), (_, other)| {
        [one.ts, one.say, one.ask, one.text].map(Raw::json)
            == [other.ts, other.say, other.ask, other.text].map(Raw::json)
    });
}

pub(super) fn is_answer(entry: &Record) -> bool {
    ANSWERS.contains(&&*entry.entry_kind()) && entry.text.size() > 0
}

/// The entries until the next request, or until the person has a say.
pub(super) fn of_same_answer<'e, 'a>(later: &'e [(u64, Record<'a>)]) -> impl Iterator<Item = &'e Record<'a>> + Clone {
    let is_next = |kind: &str| ["api_req_started", "user_feedback"].contains(&kind) || RESUMPTIONS.contains(&kind);
    later.iter().map(|(_, entry)| entry).take_while(move |entry| !is_next(&entry.entry_kind()))
}

/// An entry is shown while the model writes it. It may be left behind when the whole one is added.
pub(super) fn is_draft(entry: &Record, later: &[(u64, Record)]) -> bool {
    let call = |entry: &Record| {
        let text = entry.text.text().unwrap_or_default();
        let call: ToolEntry = Raw::of(&text).parse().unwrap_or_default();
        (entry.entry_kind().into_owned(), call.tool.string(), call.path.string())
    };
    entry.partial.is_true() && (later.is_empty() || of_same_answer(later).any(|other| call(other) == call(entry)))
}

pub(super) fn is_compaction(entry: &Record) -> bool {
    COMPACTIONS.contains(&&*entry.entry_kind()) && !entry.partial.is_true()
}

/// Each try that failed has one such entry. After the last, Cline both says that it gives up and asks what to do.
pub(super) fn is_api_error(entry: &Record) -> bool {
    let gives_up =
        || Raw::of(&entry.text.text().unwrap_or_default()).parse::<Status>().is_some_and(|it| it.failed.is_true());
    entry.entry_kind() == "api_req_failed" || entry.say.is("error_retry") && !gives_up()
}

/// The entry of a tool that reads or searches also holds what the tool found, which the model did not write.
pub(super) fn written_bytes(entry: &Record) -> usize {
    let text = entry.text.text().unwrap_or_default();
    match Raw::of(&text).parse::<ToolEntry>().and_then(|call| Some((call.tool.text()?, call.path.size()))) {
        Some((tool, path_bytes)) if TOOLS.kind_of(&tool) != ToolKind::Edit => path_bytes,
        _ => text.len(),
    }
}
