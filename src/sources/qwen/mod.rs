//! Parses a Qwen Code session. Its telemetry lines have every call, and are the only record of its children.

mod controls;
mod telemetry;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::wire::Line;
use super::gemini::parts::{self, Part};
use crate::ingest::discover::log_stem;
use crate::ingest::json::{self, Entries, Raw, Reason};
use crate::ingest::transcripts::facts::{NameKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::outcome::{self, tagged};
use crate::ingest::transcripts::{Compaction, Parser, Place, Returned, Sink, ThreadState, Tokens, ToolCall, Toolset};
use crate::ingest::{Advice, Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "qwen",
    title: "Qwen Code",
    noun: "session",
    parser_version: 4,
    logs_work: true,
    usual_places: |places| vec![projects_folder(places)],
    find: |places, search| search.folder(&projects_folder(places), 4, is_session),
    find_in_project: None,
    variables: &["QWEN_RUNTIME_DIR", "QWEN_HOME"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &["the exit codes of a subagent's commands", "money spent"],
    advice: Advice { instruction_file: Some("QWEN.md"), ..Advice::NONE },
    controls: controls::CONTROLS,
    resembles: Some("claude"),
    recognises: |line| {
        let has_parts = || Entries::of(line.get("message")).is_some_and(|message| message.has("parts"));
        line.has("sessionId") && line.has("uuid") && (line.has("systemPayload") || has_parts())
    },
    reader: Reader::Transcript(|path, state| {
        let state = state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
        Box::new(Session { path: path.to_owned(), state })
    }),
};

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Edit, &["edit", "replace", "write_file", "notebook_edit"]),
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Search, &["grep_search", "search_file_content", "glob", "list_directory", "lsp", "tool_search"]),
        (ToolKind::Web, &["web_fetch", "web_search"]),
        (ToolKind::Dispatch, &["agent", "task"]),
        (ToolKind::Skill, &["skill"]),
        (ToolKind::Plan, &["todo_write", "enter_plan_mode", "exit_plan_mode"]),
    ],
    stops: &[
        ("User denied execution", Outcome::Refused),
        ("User did not allow tool call", Outcome::Refused),
        ("denied by policy", Outcome::Blocked),
    ],
};

/// Other calls may be logged between the two lines of one call, but never many.
const MAX_UNPAIRED: usize = 8;

fn projects_folder(places: &Places) -> PathBuf {
    places.path_variable("QWEN_RUNTIME_DIR").unwrap_or_else(|| places.moved_by("QWEN_HOME", ".qwen")).join("projects")
}

fn is_session(path: &Path) -> bool {
    log_stem(path).is_some() && path.ancestors().skip(1).take(2).any(|folder| folder.ends_with("chats"))
}

struct Session {
    path: PathBuf,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    lead: ThreadState,
    /// By the hash of their id, each with its latest call.
    children: BTreeMap<u64, (ThreadState, Option<u64>)>,
    /// The lead's calls of which one line has been read.
    unpaired: Vec<Unpaired>,
    launches: Vec<Launch>,
    /// True once a call has named its prompt by number, as the conversation's own calls then do.
    numbers_prompts: bool,
}

#[derive(Serialize, Deserialize)]
struct Unpaired {
    key: u64,
    tokens: Tokens,
    is_telemetry: bool,
}

/// A dispatch that has not returned.
#[derive(Serialize, Deserialize)]
struct Launch {
    id_hash: u64,
    agent_hash: u64,
    has_child: bool,
    in_background: bool,
}

/// Providers differ in whether their output includes thoughts, but their total always does.
fn tokens(input: Raw, output: Raw, cached: Raw, total: Raw) -> Result<Tokens, Reason> {
    let logged = Tokens::read(input, output, cached, Raw::default())?;
    let [input, output, cache_read, cache_write] = logged.known();
    let rest = input.zip(total.count("a token count")?).map(|(input, total)| total - input).filter(|rest| *rest > 0);
    Ok(Tokens::of([input, output.max(rest), cache_read, cache_write]).without_cache_in_input())
}

fn blocked_if_denied<'a>(returned: Returned<'a>, error_type: Raw) -> Returned<'a> {
    let is_denied = error_type.is("execution_denied") && returned.outcome == Outcome::Failed;
    Returned { outcome: if is_denied { Outcome::Blocked } else { returned.outcome }, ..returned }
}

impl State {
    /// The key of a call of the lead, which its telemetry and its message share, and whether this line adds to what is
    /// known of it. The two have the same counts, unless one of them has none.
    fn pair(&mut self, own_key: u64, tokens: Tokens, is_telemetry: bool) -> (u64, bool) {
        let latest = |fits: &dyn Fn(Tokens) -> bool| {
            self.unpaired.iter().rposition(|call| call.is_telemetry != is_telemetry && fits(call.tokens))
        };
        if let Some(at) =
            latest(&|other| other == tokens).or_else(|| latest(&|other| other.sum().min(tokens.sum()) == 0))
        {
            let other = self.unpaired.remove(at);
            return (other.key, other.tokens.sum() < tokens.sum());
        }
        self.unpaired.drain(..self.unpaired.len().saturating_sub(MAX_UNPAIRED));
        self.unpaired.push(Unpaired { key: own_key, tokens, is_telemetry });
        (own_key, true)
    }

    fn answer(&mut self, line: &Line, own_key: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let usage = &line.usage_metadata;
        let (input, cached) = (usage.prompt_token_count, usage.cached_content_token_count);
        let tokens = tokens(input, usage.candidates_token_count, cached, usage.total_token_count)?;
        let output_bytes = line.message.parts.iter().map(Part::size).sum();
        let response_key = tokens.show_a_call(output_bytes).then(|| self.pair(own_key, tokens, false).0);
        if let Some(key) = response_key {
            let response = sink.response(key, line.model.text().as_deref(), place).with(tokens);
            self.lead.conversation.respond(Response { output_bytes: output_bytes as i64, ..response }, sink);
        }
        for call in line.message.parts.iter().map(|part| &part.function_call) {
            let Some(tool) = call.name.text() else { continue };
            let (id, kind) = (call.id.text().unwrap_or_else(|| tool.clone()), TOOLS.kind_of(&tool));
            self.lead.call(
                &ToolCall { id: &id, tool: &tool, kind, input: call.args, scope: own_key, response_key },
                place,
                sink,
            );
            if let Some(input) = Entries::of(call.args).filter(|_| kind == ToolKind::Dispatch) {
                self.launches.push(Launch {
                    id_hash: key(&[&id]),
                    agent_hash: key(&[&input.get("subagent_type").text().unwrap_or("general-purpose".into())]),
                    has_child: false,
                    in_background: input.get("run_in_background").is_true(),
                });
            }
        }
        Ok(())
    }

    fn result(&mut self, line: &Line, place: Place, sink: &mut Sink) {
        let (all, told) = (&*line.message.parts, &line.tool_call_result);
        // Old builds put the results of parallel calls into one line, and give it no status.
        for group in all.chunk_by(|_, next| !next.function_response.name.exists()) {
            let reply = &group[0].function_response;
            let Some(id) = reply.id.or(told.call_id).or(reply.name).text() else { continue };
            let status =
                told.status.text().unwrap_or(if reply.response.error.exists() { "error" } else { "success" }.into());
            let (text, bytes) = parts::reply(group);
            let Some(returned) = parts::returned(&status, &text, bytes) else { continue };
            let is_it = |launch: &Launch| launch.id_hash == key(&[&id]);
            let in_background = returned.outcome == Outcome::Ok
                && self.launches.iter().any(|launch| is_it(launch) && launch.in_background);
            self.launches.retain(|launch| !is_it(launch) || in_background && !launch.has_child);
            if let Some(result) =
                self.lead.finish(&id, &blocked_if_denied(returned, told.error_type), &TOOLS, place, sink)
            {
                result.in_background = in_background;
            }
        }
    }

    fn hear(&mut self, line: &Line, id: &str, session_id: &str, place: Place, sink: &mut Sink) {
        let bytes = line.message.parts.iter().map(Part::size).sum();
        let text = line.message.parts.iter().find_map(|part| part.text.text()).unwrap_or_default();
        if let (true, Some(child)) = (line.subtype.is("notification"), tagged(&text, "task-id")) {
            let status = tagged(&text, "status").unwrap_or_default();
            if let Some(outcome) = outcome::of_status(status).or((status == "cancelled").then_some(Outcome::Killed)) {
                sink.end_child(Thread::child(SOURCE.name, session_id, child).key, outcome, false, place.ts);
            }
        }
        if line.provenance.is("real_user") || !line.provenance.exists() && !line.subtype.exists() {
            self.lead.conversation.prompt(id, bytes, place, sink);
        } else {
            self.lead.conversation.hear(bytes, place.ts);
        }
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        // A child's own file repeats what its parent's telemetry has.
        let is_childs = line.is_sidechain.is_true()
            || self.path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("subagents"));
        if !sink.enter(line.cwd.text().as_deref()) || is_childs {
            return Ok(());
        }
        let kind = line.kind.text().unwrap_or_default();
        if !["user", "assistant", "tool_result", "system"].contains(&&*kind) {
            sink.passed_over += 1;
            return Ok(());
        }
        sink.written_by(line.version.text().as_deref());
        sink.on_branch(line.git_branch.text().as_deref());
        let session_id = line.session_id.text().unwrap_or(log_stem(&self.path).unwrap_or_default().into()).into_owned();
        let place = sink.visit(&Thread::lead(SOURCE.name, &session_id), line.timestamp.time("timestamp")?, number);
        // A branch copies its parent's lines with their ids.
        let id = line.uuid.string().unwrap_or_else(|| format!("{session_id} {number}"));
        let payload = &line.system_payload;
        match (&*kind, line.subtype.text().as_deref()) {
            ("user", _) => self.state.hear(&line, &id, &session_id, place, sink),
            ("assistant", _) => self.state.answer(&line, key(&[SOURCE.name, &id]), place, sink)?,
            ("tool_result", _) => self.state.result(&line, place, sink),
            (_, Some("ui_telemetry")) => self.event(&payload.ui_event, &id, &session_id, place, sink)?,
            (_, Some("chat_compression")) => {
                let compaction = Compaction::triggered_by(payload.info.trigger_reason, None);
                self.state.lead.conversation.compact(&id, compaction, place, sink);
            }
            (_, Some("custom_title")) if let Some(title) = payload.custom_title.text() => {
                sink.name(&session_id, NameKind::Title, &title, place);
            }
            _ => {}
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(&self.state).ok()
    }
}
