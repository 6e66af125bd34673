//! Reads the sizes of what the client sends before a thread's first call.

use super::wire::{self, Attachment, Block, Line, Shape};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::start::{PartKind, Start, entries};

pub(super) fn texts(list: Raw) -> Vec<String> {
    list.parse().unwrap_or_default()
}

/// The size of a text, or of a list of them.
fn size_of_texts(value: Raw) -> usize {
    value.parse::<Vec<Raw>>().map_or_else(|| value.size(), |list| list.into_iter().map(Raw::size).sum())
}

/// The skills on offer and their sizes. Older listings have only their text, without a list of names.
pub(super) fn skills(listing: &Attachment) -> Vec<(String, usize)> {
    let (text, names) = (listing.content.text().unwrap_or_default(), listing.names.parse::<Vec<String>>());
    let listed = entries(text.lines());
    let size = |name: &str| listed.iter().find(|(listed, _)| *listed == name).map_or(0, |(_, bytes)| *bytes);
    match names {
        Some(names) => names.into_iter().map(|name| (name.clone(), size(&name))).collect(),
        // A description may have a list of its own, whose entries can be paths.
        None => listed
            .iter()
            .filter(|(name, _)| !name.contains(['/', '\\']))
            .map(|&(name, bytes)| (name.to_owned(), bytes))
            .collect(),
    }
}

pub(super) fn read_attachment(line: &Line, attachment: &Attachment, start: &mut Start) {
    match attachment.kind.text().as_deref().unwrap_or_default() {
        "instructions" => {
            for file in attachment.files.items() {
                start.add_instructions(&file.path.text().unwrap_or_default(), file.content.size());
            }
        }
        "skill_listing" => {
            skills(attachment).iter().for_each(|(name, bytes)| start.add(PartKind::Skill, Some(name), *bytes));
        }
        "agent_listing_delta" => {
            let built_in = texts(attachment.built_in_types);
            let agents = texts(attachment.added_types).into_iter().zip(texts(attachment.added_lines));
            for (name, line) in agents.filter(|(name, _)| !built_in.contains(name)) {
                start.add(PartKind::Agent, Some(&name), line.len() + 1);
            }
        }
        "deferred_tools_delta" => {
            start.add_mcp_tools(texts(attachment.added_names).iter().map(|name| (name.as_str(), name.len() + 1)));
        }
        "mcp_instructions_delta" => {
            for (name, block) in texts(attachment.added_names).iter().zip(texts(attachment.added_blocks)) {
                // This is how the server is spelt in the names of its tools.
                let server = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
                start.add(PartKind::Mcp, Some(&server), block.len());
            }
        }
        "hook_success" | "hook_additional_context" => {
            start.add(PartKind::Hook, attachment.hook_event.text().as_deref(), size_of_texts(attachment.content));
        }
        "prompt_snapshot" => start.add(PartKind::System, None, size_of_texts(attachment.system_prompt)),
        _ => {}
    }
    start.add_rest(PartKind::Notes, None, line.rendered.items().map(|sent| sent.content.size()).sum());
}

pub(super) fn read_shape(shape: &Shape, start: &mut Start) {
    let schemas = shape.tools.parse::<Vec<Raw>>().unwrap_or_default();
    let named = |schema: &Raw| Some((schema.parse::<Block>()?.name.string()?, schema.json()?.len()));
    let tools: Vec<_> = schemas.iter().filter_map(named).collect();
    start.add_mcp_tools(tools.iter().map(|(name, bytes)| (name.as_str(), *bytes)));
    start.add_rest(PartKind::Tools, None, tools.iter().map(|(_, bytes)| bytes).sum());
    start.add(PartKind::System, None, wire::size_of(shape.system));
}
