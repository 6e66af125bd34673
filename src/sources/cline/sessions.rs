//! Reads the messages of a session of Cline 4 or its CLI. A fork holds its parent's messages under their ids.

use chrono::{DateTime, Utc};

use super::wire::{Block, Item, Manifest, Record};
use super::{SOURCE, TOOLS, results};
use crate::ingest::discover::file_name;
use crate::ingest::json::{List, Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, NameKind, Response, Thread, key};
use crate::ingest::transcripts::{Compaction, Place, Returned, Sink, ThreadState, Tokens, ToolCall};

pub(super) fn read(document: &Document, line: u64, session: &Record, sink: &mut Sink) {
    let stem = file_name(&document.path).split('.').next().unwrap_or_default();
    // A child's file has the lead's id, and lies in the lead's folder.
    let id = session.session_id.text().unwrap_or(stem.into());
    let manifest =
        (!id.contains('/')).then(|| document.companion(&document.path.with_file_name(format!("{id}.json")))).flatten();
    let manifest: Manifest = manifest.as_ref().map(Document::first).unwrap_or_default();
    if !sink.begin(manifest.cwd.text().as_deref(), manifest.started_at.time("started_at").ok()) {
        return;
    }
    let thread = match session.agent.text().as_deref() {
        None | Some("lead") => Thread::lead(SOURCE.name, &id),
        Some(agent) => Thread {
            agent: Some(agent.to_owned()),
            kind: (agent == "teammate").then_some(ChildKind::Spawned.name()),
            ..Thread::child(SOURCE.name, &id, stem)
        },
    };
    // Only the model's messages are sure to have a time. Any other takes that of the next, or else of the last.
    let times: Vec<Option<DateTime<Utc>>> = session.messages.iter().map(|message| message.ts.time("ts").ok()).collect();
    let mut state = ThreadState::default();
    for (at, message) in session.messages.iter().enumerate() {
        let (before, after) = (times[..at].iter().rev().flatten().next(), times[at..].iter().flatten().next());
        let is_result = message.content.items().any(|block| block.kind.is("tool_result"));
        let near = if is_result && times[at].is_none() { before.or(after) } else { after.or(before) };
        let ts = if message.ts.exists() {
            message.ts.time("ts")
        } else {
            near.copied().map_or_else(|| session.updated_at.time("time"), Ok)
        };
        let taken = ts.and_then(|ts| {
            let place = sink.visit(&thread, ts, line);
            if let (0, false, Some(title)) = (at, place.in_child, manifest.metadata.title.text()) {
                sink.name(&id, NameKind::Title, &title, place);
            }
            let id = format!("cline {}", message.id.text().unwrap_or_else(|| format!("{id} {at}").into()));
            take(message, &id, &mut state, place, sink)
        });
        document.check(line, taken.map_err(|reason| format!("message {}: {reason}", at + 1)));
    }
}

fn take(message: &Record, id: &str, state: &mut ThreadState, place: Place, sink: &mut Sink) -> Result<(), Reason> {
    if message.role.is("assistant") {
        return answer(message, key(&[id, &place.ts.to_string()]), state, place, sink);
    }
    let mut has_result = false;
    for block in message.content.items().filter(|block| block.kind.is("tool_result")) {
        result(block, state, place, sink);
        has_result = true;
    }
    if message.metadata.kind.text().is_some_and(|kind| kind.starts_with("compaction")) {
        state.conversation.compact(id, Compaction::default(), place, sink);
    } else if !message.role.is("user") {
        sink.passed_over += 1;
    } else if has_result || message.metadata.kind.exists() {
        state.conversation.hear(message.size(), place.ts);
    } else if place.in_child {
        let text = message.first_text().unwrap_or_default();
        let inner = text
            .trim()
            .strip_prefix("<user_input")
            .and_then(|rest| rest.split_once('>')?.1.strip_suffix("</user_input>"));
        sink.thread_at(place).prompt_hash.get_or_insert(key(&[inner.unwrap_or(&text).trim()]));
        state.conversation.hear(message.size(), place.ts);
    } else {
        state.conversation.prompt(&format!("{id} {}", message.size()), message.size(), place, sink);
    }
    Ok(())
}

fn answer(
    message: &Record,
    own_key: u64,
    state: &mut ThreadState,
    place: Place,
    sink: &mut Sink,
) -> Result<(), Reason> {
    let used = &message.metrics;
    let tokens = Tokens::read(used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)?;
    // A message that the client wrote itself names no model.
    let written_bytes = if message.model_info.id.exists() { message.size() } else { 0 };
    let response_key = tokens.show_a_call(written_bytes).then_some(own_key);
    if response_key.is_some() {
        sink.without_usage += i64::from(tokens.sum() == 0);
        let response = sink
            .response(own_key, message.model_info.id.text().as_deref(), place)
            .with(tokens.without_cache_in_input());
        state.conversation.respond(Response { output_bytes: message.size() as i64, ..response }, sink);
    }
    for block in message.content.items().filter(|block| block.kind.is("tool_use")) {
        let (id, name) = (block.id.text().unwrap_or_default(), block.name.text().unwrap_or_default());
        // An MCP tool is named `SERVER__TOOL`.
        let tool = if name.contains("__") && !name.starts_with("mcp__") { format!("mcp__{name}").into() } else { name };
        let call = ToolCall {
            id: &id,
            tool: &tool,
            kind: TOOLS.kind_of(&tool),
            input: block.input,
            scope: own_key,
            response_key,
        };
        state.call(&call, place, sink);
    }
    Ok(())
}

/// A result has an item for each file or command, as a list, as one object, or as either inside a string.
fn result(block: &Block, state: &mut ThreadState, place: Place, sink: &mut Sink) {
    let quoted = block.content.text();
    let items: List<Item> = quoted.as_deref().map_or(block.content, Raw::of).parse().unwrap_or_default();
    let failed = items.iter().find(|item| item.success.json() == Some("false"));
    let texts = failed.or(items.last()).map(|item| [item.error, item.result.or(item.text)].map(Raw::text));
    let texts: Vec<_> = texts.into_iter().flatten().flatten().collect();
    let text = if items.is_empty() { quoted.as_deref().unwrap_or_default().to_owned() } else { texts.join("\n") };
    let has_failed = failed.is_some() || block.is_error.is_true();
    let exit_code = has_failed.then(|| results::exit_code(&text)).flatten();
    let returned = Returned { bytes: block.content.size(), exit_code, ..Returned::new(has_failed, &text) };
    state.finish(&block.tool_use_id.text().unwrap_or_default(), &returned, &TOOLS, place, sink);
}
