//! Parses a Codex rollout.
//!
//! A fork or a child may copy its parent's history under new times, and Codex rewrites old rollouts in its newer
//! layout. Every fact is therefore keyed on what a copy repeats, and of two facts with one key the store keeps the earlier.

mod advice;
mod calls;
mod children;
mod controls;
mod header;
mod items;
mod limits;
mod messages;
mod output;
mod patch;
mod printed;
mod responses;
mod results;
mod scripts;
mod start;
mod tier;
mod tools;
mod turn;
mod usage;
mod wire;
mod wiring;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::calls::Calls;
use self::header::Header;
use self::limits::Levels;
use self::responses::Responses;
use self::turn::Turn;
use self::wire::{Line, Payload};
use crate::ingest::discover::log_stem;
use crate::ingest::json::{self, Reason};
use crate::ingest::transcripts::facts::{Disturbance, Ending, EventKind, NameKind, Outcome, key};
use crate::ingest::transcripts::{Parser, Place, Sink};
use crate::ingest::{Reader, Source};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "codex",
    title: "Codex",
    noun: "transcript",
    parser_version: 7,
    logs_work: true,
    usual_places,
    find: |places, search| {
        usual_places(places)
            .iter()
            .for_each(|folder| search.folder(folder, usize::MAX, |path| log_stem(path).is_some()))
    },
    find_in_project: None,
    variables: &["CODEX_HOME"],
    is_named_like: |path| log_stem(path).is_some_and(|stem| stem.starts_with("rollout-")),
    is_sidecar: |_| false,
    lacks: &["money spent"],
    advice: advice::ADVICE,
    controls: controls::CONTROLS,
    resembles: None,
    recognises: |line| line.has("payload") && line.has("type") && !line.has("ts") || line.has("record_type"),
    reader: Reader::Transcript(|path, state| Box::new(Rollout::new(path, state))),
};

fn usual_places(places: &Places) -> Vec<PathBuf> {
    ["sessions", "archived_sessions"].map(|name| places.codex_folder().join(name)).into()
}

/// Types of line that we know to hold nothing for us.
const IRRELEVANT_LINES: &[&str] =
    &["world_state", "inter_agent_communication_metadata", "retained_context", "security_risk_score", "realtime_item"];

/// Types of event, completed item and response item that hold nothing for us, or repeat another line.
#[rustfmt::skip]
const IRRELEVANT_PAYLOADS: &[&str] = &[
    "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "injected_message", "entered_review_mode",
    "exited_review_mode", "thread_rolled_back", "thread_goal_updated", "undo_completed", "web_search_end",
    "image_generation_end", "view_image_tool_call", "guardian_assessment", "dynamic_tool_call_request",
    "dynamic_tool_call_response", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end",
    "collab_resume_end",
    "AgentMessage", "Reasoning", "Plan", "HookPrompt", "WebSearch", "ImageView", "ImageGeneration", "Extension",
    "DynamicToolCall", "FunctionCallOutput", "EnteredReviewMode", "ExitedReviewMode",
    "configuration_update", "ghost_snapshot", "compaction", "compaction_summary",
    "context_compaction",
];

/// Everything that later lines depend on, and so what must outlast one read of the file. It holds ids, names,
/// hashes and counts, and nothing that was said or run.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Rollout {
    header: Header,
    cwd: Option<String>,
    /// True while the policy is that nobody is asked to allow a call.
    never_asks: bool,
    turn: Turn,
    responses: Responses,
    calls: Calls,
    levels: Levels,
}

impl Rollout {
    fn new(path: &Path, state: Option<&str>) -> Self {
        state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_else(|| {
            let stem = log_stem(path).unwrap_or_default();
            Self { header: Header::named(stem), turn: Turn::in_history(stem), ..Self::default() }
        })
    }

    /// Notes what later lines depend on. Copied lines count for this too.
    fn follow(&mut self, kind: &str, event: &str, payload: &Payload) {
        match (kind, event) {
            ("session_meta", _) => {
                if !self.header.is_read() {
                    self.cwd = payload.cwd.string();
                }
                self.turn.history_id = self.header.read(payload);
            }
            ("turn_context", _) | ("event_msg", "task_started" | "turn_started") => {
                self.cwd = payload.cwd.string().or(self.cwd.take());
                self.responses.model = payload.model.string().or(self.responses.model.take());
                if payload.approval_policy.exists() {
                    self.never_asks = payload.approval_policy.is("never");
                }
                if self.turn.begin(payload.turn_id.string()) {
                    self.header.copied.note_turn();
                }
            }
            ("event_msg", "thread_settings_applied") => self.responses.apply(&wire::entries(payload.thread_settings)),
            _ => self.header.copied.note_recipient(payload.recipient),
        }
    }

    /// Reads what the model wrote or was sent. Returns false for an unknown type.
    fn response_item(&mut self, kind: &str, item: &Payload, place: Place, sink: &mut Sink) -> bool {
        match kind {
            "message" if item.role.text().as_deref() == Some("assistant") => self.answer(item, place),
            "reasoning" => self.reasoning(item, place),
            "message" | "agent_message" => self.message(item, place, sink),
            "function_call"
            | "custom_tool_call"
            | "local_shell_call"
            | "tool_search_call"
            | "web_search_call"
            | "image_generation_call" => self.call(kind, item, place, sink),
            "function_call_output" | "custom_tool_call_output" => self.output(item, place, sink),
            "tool_search_output" => {
                self.responses.disturb(Disturbance::ToolSearch);
                self.output(item, place, sink);
            }
            "additional_tools" => self.start_with_tools(item, place, sink),
            _ => return IRRELEVANT_PAYLOADS.contains(&kind),
        }
        true
    }

    /// Reads what the client did. Newer builds log a completed item where older ones had an event of its own.
    fn event(&mut self, event: &Payload, place: Place, sink: &mut Sink) -> bool {
        let item = event.item.object().unwrap_or(event);
        match item.kind.text().unwrap_or_default().as_ref() {
            "task_started" | "turn_started" => {
                self.settle(true, sink);
                self.responses.begin_turn(place.ts);
            }
            "task_complete" | "turn_complete" => {
                if event.error.json().is_some() && !self.turn.has_failed {
                    self.mishap(EventKind::ApiError, place, sink);
                    self.turn.has_failed = true;
                }
                self.end_turn(event, if self.turn.has_failed { Outcome::Failed } else { Outcome::Ok }, place, sink);
                if !self.turn.has_failed {
                    self.end_compaction_turn(sink);
                }
            }
            "turn_aborted" => {
                if event.reason.text().is_none_or(|reason| reason == "interrupted") {
                    self.mishap(EventKind::Interruption, place, sink);
                }
                self.end_turn(event, Outcome::Killed, place, sink);
            }
            kind @ ("error" | "stream_error") => {
                self.turn.has_failed |= kind == "error";
                self.mishap(EventKind::ApiError, place, sink);
            }
            "user_message" | "UserMessage" => self.prompt(item, place, sink),
            "context_compacted" | "ContextCompaction" => self.end_compaction(event, place, sink),
            "exec_command_end" | "CommandExecution" => self.command_ran(event, item, place, sink),
            "patch_apply_end" | "FileChange" => self.patch_ran(event, item, place, sink),
            "mcp_tool_call_end" | "McpToolCall" => self.mcp_tool_ran(event, item, place, sink),
            "collab_agent_spawn_end" | "sub_agent_activity" | "SubAgentActivity" | "CollabAgentToolCall" => {
                self.child_activity(item, place, sink);
            }
            "thread_name_updated" if let Some(title) = event.thread_name.text() => {
                sink.name(self.header.session_id(), NameKind::Title, &title, place);
            }
            "thread_settings_applied" | "thread_name_updated" => {}
            kind => return IRRELEVANT_PAYLOADS.contains(&kind),
        }
        true
    }

    fn mishap(&mut self, kind: EventKind, place: Place, sink: &mut Sink) {
        self.turn.mishaps += 1;
        self.responses.conversation.event(kind, &self.turn.id_of(self.turn.mishaps), place, sink);
    }

    fn end_turn(&mut self, event: &Payload, outcome: Outcome, place: Place, sink: &mut Sink) {
        self.settle(outcome == Outcome::Ok, sink);
        self.calls.end_turn(place.ts);
        let turn = self.turn.named_by(event.turn_id.string());
        let turn = turn.unwrap_or_else(|| format!("{} {}", self.header.thread_id, place.line));
        sink.facts.endings.push(Ending {
            key: key(&["turn", &turn]),
            ts: Some(place.ts),
            thread_key: Some(place.thread_key),
            outcome: outcome.name(),
            is_own_word: true,
            source_id: sink.source_id,
            ..Ending::default()
        });
    }
}

impl Parser for Rollout {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let kind = line.kind.text().unwrap_or_default();
        let payload = match (kind.as_ref(), line.payload.object()) {
            (kind, _) if IRRELEVANT_LINES.contains(&kind) => return Ok(()),
            (
                "session_meta"
                | "turn_context"
                | "event_msg"
                | "response_item"
                | "token_usage_record"
                | "compacted"
                | "inter_agent_communication",
                Some(payload),
            ) => payload,
            // The oldest files have no envelope, and no times or token counts either.
            _ => {
                sink.passed_over += 1;
                return Ok(());
            }
        };
        let event = payload.kind.text().unwrap_or_default();
        self.follow(&kind, &event, payload);
        if kind == "session_meta" && line.timestamp.json().is_none() || !sink.enter(self.cwd.as_deref()) {
            return Ok(());
        }
        let place = self.header.place(line.timestamp.time("timestamp")?, number, sink);
        let is_copied = self.header.copied.covers(line.ordinal.count("ordinal")?, self.turn.id.as_deref(), place.ts);

        if kind == "token_usage_record" || matches!(event.as_ref(), "token_count" | "token_usage_record") {
            // A copied count still moves the counter.
            let is_inherited = self.header.continues_another_file && !self.responses.has_begun();
            let call = self.responses.counter.advance(payload, &self.turn, is_inherited)?;
            if !is_copied {
                call.into_iter().for_each(|call| self.count(call, place, sink));
                self.levels.read(payload.rate_limits, place, sink);
            }
        } else if !is_copied {
            let (mut is_known, earlier_results) = (true, sink.facts.tool_results.len());
            match kind.as_ref() {
                "response_item" => is_known = self.response_item(&event, payload, place, sink),
                "event_msg" => is_known = self.event(payload, place, sink),
                "inter_agent_communication" => self.message(payload, place, sink),
                "compacted" => self.compact(payload, place, sink),
                "session_meta" => self.start_with_header(payload, place, sink),
                "turn_context" => self.settle(true, sink),
                _ => {}
            }
            sink.passed_over += i64::from(!is_known);
            for result in sink.facts.tool_results[earlier_results..].iter_mut().filter(|_| self.never_asks) {
                result.was_asked.get_or_insert(false);
            }
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}
