//! Reads the messages of a session of Cline 4 or its CLI. A fork holds its parent's messages under their ids.

mod tools;

use chrono::{DateTime, Utc};

use super::wire::{Manifest, Record};
use super::{COMPACTION_ENDING, SOURCE};
use crate::ingest::discover::file_name;
use crate::ingest::json::Reason;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, NameKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::start::PartKind;
use crate::ingest::transcripts::{Compaction, Place, Sink, ThreadState, Tokens};

/// How the messages open that the client writes in the person's name, and does not mark as its own.
const NOTICES: &[&str] = &[
    "[SYSTEM] ",
    "[TASK RESUMPTION]",
    "System-delivered teammate async run updates:",
    "The user approved switching to act mode.",
    "mistake_limit_reached: ",
];
/// The same for those that it opens with a count.
const COUNTED_NOTICES: &[(&str, &str)] =
    &[("Detected ", " consecutive identical calls to `"), ("Stopped after ", " consecutive mistakes (")];

pub(super) fn read(document: &Document, line: u64, session: &Record, sink: &mut Sink) {
    let stem = file_name(&document.path).split('.').next().unwrap_or_default();
    let id = session.session_id.text().unwrap_or(stem.into());
    let (thread, messages) = (thread_of(session, &id, stem), &session.messages);
    let beside =
        |name: String| (!name.contains('/')).then(|| document.companion(&document.path.with_file_name(name)))?;
    // A child's file lies in the lead's folder.
    let manifest = beside(format!("{}.json", thread.session_id));
    let manifest: Manifest = manifest.as_ref().map(Document::first).unwrap_or_default();
    let started_at = manifest.started_at.time("started_at").ok();
    // A teammate's further task may open with a copy of its earlier ones, whose own files are to be credited.
    let continued_at = || messages.iter().skip(1).rfind(|message| is_prompt(message))?.time();
    let began_at = session.agent.is("teammate").then(continued_at).flatten().or(started_at);
    if !sink.begin(manifest.cwd.text().as_deref(), began_at) {
        return;
    }
    sink.on_branch(manifest.metadata.git.branch.text().as_deref());
    sink.written_by(session.origin.version.text().as_deref());
    let thread =
        Thread { headless: thread.child_id.is_none() && manifest.interactive.json() == Some("false"), ..thread };

    let compacted = beside(format!("{stem}{COMPACTION_ENDING}"));
    let mut compaction = compacted.and_then(|file| LatestCompaction::of(&file.first(), messages, started_at));
    let (mut state, mut last) = (ThreadState::default(), None);
    for (at, message) in messages.iter().enumerate() {
        let taken = time_of(session, at).and_then(|ts| {
            if let Some(compaction) = compaction.take_if(|compaction| compaction.ended_at < ts) {
                compaction.note(&mut state, &thread, line, sink);
            }
            let place = sink.visit(&thread, ts, line);
            if let (0, false, Some(title)) = (at, place.in_child, manifest.metadata.title.text()) {
                sink.name(&id, NameKind::Title, &title, place);
            }
            if let Some(mut start) = state.conversation.start(place, sink).filter(|_| at == 0) {
                start.add(PartKind::System, None, session.system_prompt.size());
                start.add(PartKind::Prompt, None, message.size());
            }
            last = Some((message, place));
            let id = format!("cline {}", message.id.text().unwrap_or_else(|| format!("{id} {at}").into()));
            take(message, &id, &mut state, place, sink)
        });
        document.check(line, taken.map_err(|reason| format!("message {}: {reason}", at + 1)));
    }
    if let Some(compaction) = compaction {
        compaction.note(&mut state, &thread, line, sink);
    }
    if let Some((message, place)) = last.filter(|(_, place)| place.in_child)
        && let Some(outcome) = last_word(message)
    {
        sink.end_child(place.thread_key, outcome, true, place.ts);
    }
}

/// A child has its lead's id or, since 3.0, the id `LEAD__CHILD`.
fn thread_of(session: &Record, id: &str, stem: &str) -> Thread {
    // A teammate works in the background, and only its own file is sure to say how that ended.
    let trusts_last_word = true;
    let Some(role) = session.agent.text().filter(|role| role != "lead") else {
        return Thread { trusts_last_word, ..Thread::lead(SOURCE.name, id) };
    };
    let named_lead = session.origin.parent_thread_id.text();
    let lead = Thread::lead(SOURCE.name, named_lead.as_deref().or(id.split("__").next()).unwrap_or(id));
    let is_teammate = role == "teammate";
    Thread {
        agent: Some(session.origin.subagent.text().filter(|_| is_teammate).unwrap_or(role).into_owned()),
        kind: is_teammate.then_some(ChildKind::Spawned.name()),
        parent_key: Some(lead.key),
        session_id: lead.session_id,
        trusts_last_word,
        ..Thread::child(SOURCE.name, id, stem)
    }
}

/// Only the model's messages are sure to have a time. A result takes that of its call, and any other that of the next.
fn time_of(session: &Record, at: usize) -> Result<DateTime<Utc>, Reason> {
    let (earlier, later) = session.messages.split_at(at);
    if later[0].ts.exists() {
        return later[0].ts.time("ts");
    }
    let (before, after) = (earlier.iter().rev().find_map(Record::time), later.iter().find_map(Record::time));
    let near = if has_result(&later[0]) { before.or(after) } else { after.or(before) };
    near.map_or_else(|| session.updated_at.time("time"), Ok)
}

/// The messages stay whole when a session is compacted. The shorter ones are in another file, which each compaction replaces.
struct LatestCompaction {
    ended_at: DateTime<Utc>,
    is_manual: Option<bool>,
}

impl LatestCompaction {
    fn of(file: &Record, messages: &[Record], session_started_at: Option<DateTime<Utc>>) -> Option<Self> {
        let notes = &file.messages.iter().find(|message| is_summary(message)).unwrap_or(file).metadata;
        let ended_at = notes.generated_at.or(file.updated_at).time("time").ok()?;
        // The client compacts by itself only when it is about to call the model.
        let (before, after) = messages.split_at(messages.partition_point(|message| message.time() <= Some(ended_at)));
        let follows_answer = before.last().is_some_and(|last| last.role.is("assistant"));
        let by_place = after.first().map(|next| next.role.is("user")).or(follows_answer.then_some(true));
        let is_manual = notes.reason.text().map(|reason| reason == "manual_compaction").or(by_place);
        // A fork is given its parent's file just before it starts.
        (Some(ended_at) > session_started_at).then_some(Self { ended_at, is_manual })
    }

    fn note(self, state: &mut ThreadState, thread: &Thread, line: u64, sink: &mut Sink) {
        let (id, place) = (format!("cline {} {}", thread.key, self.ended_at), sink.visit(thread, self.ended_at, line));
        state.conversation.compact(&id, Compaction { is_manual: self.is_manual, duration_s: None }, place, sink);
    }
}

fn has_result(message: &Record) -> bool {
    message.blocks("tool_result").next().is_some()
}

fn is_summary(message: &Record) -> bool {
    message.metadata.kind.text().is_some_and(|kind| kind.starts_with("compaction"))
}

/// The client shows a failed request as a message of the model.
fn is_api_error(message: &Record) -> bool {
    message.metadata.display_role.is("error")
}

/// The text inside the tag that the client puts around what it is given.
fn typed(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix("<user_input")?.split_once('>')?.1.strip_suffix("</user_input>")?.trim())
}

/// Whether a person wrote it or, in a child, the parent.
fn is_prompt(message: &Record) -> bool {
    let (notes, whole) = (&message.metadata, message.first_text().unwrap_or_default());
    let text = typed(&whole).unwrap_or(&whole);
    // What a person types while the model works begins no run either, but has the tag.
    let is_marked = notes.kind.exists()
        || notes.display_role.is("system")
        || notes.user_run_span.json() == Some("0") && typed(&whole).is_none();
    let is_counted = |(opening, words): &(&str, &str)| {
        let rest = text.strip_prefix(opening).map(|rest| rest.trim_start_matches(|c: char| c.is_numeric() || c == '/'));
        rest.is_some_and(|rest| rest.starts_with(words))
    };
    let is_notice = NOTICES.iter().any(|opening| text.starts_with(opening)) || COUNTED_NOTICES.iter().any(is_counted);
    message.role.is("user") && !has_result(message) && !is_marked && !is_notice
}

/// How a child has ended, if its last message shows that it has.
fn last_word(message: &Record) -> Option<Outcome> {
    let is_final = message.role.is("assistant") && message.blocks("tool_use").next().is_none();
    is_final.then_some(if is_api_error(message) { Outcome::Failed } else { Outcome::Ok })
}

fn take(message: &Record, id: &str, state: &mut ThreadState, place: Place, sink: &mut Sink) -> Result<(), Reason> {
    message.blocks("tool_result").for_each(|block| tools::finish(block, id, state, place, sink));
    if is_api_error(message) {
        state.conversation.note(EventKind::ApiError, id, place, sink);
    } else if message.role.is("assistant") {
        answer(message, key(&[id, &place.ts.to_string()]), state, place, sink)?;
    } else if is_summary(message) {
        state.conversation.compact(id, Compaction::default(), place, sink);
    } else if !message.role.is("user") {
        sink.passed_over += 1;
    } else if !is_prompt(message) {
        state.conversation.hear(message.size(), place.ts);
    } else if place.in_child {
        let text = message.first_text().unwrap_or_default();
        let text = typed(&text).unwrap_or(&text);
        // A teammate gets its unread mail ahead of its task.
        let after_mail = text.strip_prefix("[MAILBOX] ").and_then(|mail| Some(mail.split_once("\n---\n\n")?.1));
        sink.thread_at(place).prompt_hash = Some(key(&[after_mail.unwrap_or(text).trim()]));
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
    message.blocks("tool_use").for_each(|block| tools::call(block, own_key, response_key, state, place, sink));
    Ok(())
}
