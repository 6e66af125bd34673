//! Parses a line of a hook log, leaving out the prompts and previews that it may hold.

use std::borrow::Cow;
use std::path::Path;

use super::rows::HookEvent;
use crate::base::files;
use crate::ingest::agent_name;
use crate::ingest::json::{Entries, Extra, Raw, Reason};
use crate::ingest::shell::Command;

const COLUMNS: [&str; 8] = ["ts", "hook", "agent", "session_id", "tool", "tool_name", "file_path", "command"];

/// A key with one of these in its name may hold what a person or a model wrote.
const PRIVATE_KEY_PARTS: [&str; 11] =
    ["input", "preview", "prompt", "content", "description", "message", "output", "text", "string", "summary", "body"];

/// The control folder or repository whose `work` folder holds a hook log.
pub(super) fn owner_folder(file: &Path) -> Option<String> {
    let generation = file.ancestors().find(|folder| folder.ends_with("current") || folder.ends_with("archive"))?;
    generation.parent()?.parent().map(files::path_text)
}

pub(super) fn parse<'a>(
    line: &Entries<'a>,
    hook: Cow<'a, str>,
    path: Option<&'a str>,
) -> Result<HookEvent<'a>, Reason> {
    let inputs: Vec<Entries> = ["input", "tool_input"].iter().filter_map(|key| line.get(key).parse()).collect();
    let find = |keys: &[&str]| {
        [line]
            .into_iter()
            .chain(&inputs)
            .flat_map(|entries| keys.iter().map(|key| entries.get(key)))
            .find_map(Raw::text)
    };
    let command = Command::of(find(&["command", "command_preview"]).as_deref());
    let is_spawn = line.get("event").text().as_deref() == Some("agent_spawned");
    let named_tool = line.get("tool").text().or_else(|| line.get("tool_name").text());
    Ok(HookEvent {
        key: 0,
        log_order: 0,
        source_id: 0,
        line: 0,
        ts: line.get("ts").time("ts")?,
        r#type: hook,
        agent: ["agent", "agent_type", "caller"]
            .iter()
            .find_map(|key| line.get(key).text())
            .map(|name| agent_name(&name)),
        path,
        session_id: line.get("session_id").text(),
        tool: named_tool.or_else(|| command.text.as_ref().map(|_| "Bash".into())),
        file_path: find(&["file_path"]),
        command: command.text,
        programs: command.programs,
        spawned_agent: is_spawn.then(|| agent_name(&find(&["subagent_type"]).unwrap_or("general-purpose".into()))),
        extra: extra(line),
    })
}

/// Keeps the plain values of the other keys, masked and capped.
fn extra(line: &Entries) -> Option<String> {
    let mut extra = Extra::default();
    for (key, value) in &line.0 {
        if COLUMNS.contains(&key.as_ref()) || PRIVATE_KEY_PARTS.iter().any(|part| key.contains(part)) {
            continue;
        }
        if value.json().is_some_and(|json| !json.starts_with(['{', '['])) {
            extra.keep(key, *value);
        }
    }
    extra.finish()
}
