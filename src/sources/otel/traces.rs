//! Turns the spans of traces into sessions. A span's meaning depends on those above and below it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta, Utc};
use regex::Regex;

use super::spans::{self, Role, Span};
use super::{SOURCE, TOOLS, enter, thread};
use crate::base::text::pattern;
use crate::ingest::agent_name;
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, Outcome, Response, Thread, ToolKind, ToolResult, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, ToolCall};

/// A span is sent when it ends, so a trace's root comes last. One without a root gets this long to finish.
const SETTLING_TIME: TimeDelta = TimeDelta::minutes(10);

/// Bounds the climb in a damaged trace, whose spans may be each other's parents.
const MAX_DEPTH: usize = 256;

/// Unless it records content, Copilot CLI names an MCP tool by the hashes of its server's name and its own.
static HASHED_MCP_TOOL: LazyLock<Regex> = pattern!("^[0-9a-f]{64}/[0-9a-f]{64}$");

/// The spans of one trace, in order of their start.
struct Trace<'a> {
    spans: Vec<Span<'a>>,
    parents: Vec<Option<usize>>,
}

/// Each thread's conversation and latest call, by its key. A session may go on over several traces.
type Threads = HashMap<u64, (ThreadState, Option<u64>)>;

/// `others` are the spans of the files that may hold the rest of these traces.
pub(super) fn read<'a>(own: Vec<Span<'a>>, others: impl Iterator<Item = Span<'a>>, sink: &mut Sink) {
    let (mut by_trace, mut seen) = (HashMap::<String, Vec<Span>>::new(), HashSet::new());
    // An exporter that tries again sends a span twice.
    for span in own.into_iter().filter(|span| seen.insert(span.key())) {
        by_trace.entry(span.trace_id.clone()).or_default().push(span);
    }
    for span in others.filter(|span| seen.insert(span.key())) {
        if let Some(spans) = by_trace.get_mut(&span.trace_id) {
            spans.push(Span { is_elsewhere: true, ..span });
        }
    }
    let mut traces: Vec<Trace> = by_trace.into_values().map(Trace::new).collect();
    traces.sort_by_key(|trace| (trace.spans[0].started_at, trace.spans[0].key()));
    let mut threads = Threads::new();
    for trace in traces {
        let is_recent = trace.spans.iter().any(|span| (sink.now() - span.ended_at).abs() < SETTLING_TIME);
        if is_recent && trace.spans.iter().all(|span| span.parent_id.is_some()) {
            sink.is_unsettled = true;
        } else if trace.spans.iter().any(|span| matches!(span.role, Role::Call | Role::Tool) || span.tokens.sum() > 0) {
            trace.emit(&mut threads, sink);
        }
    }
}

fn span_key(trace_id: &str, id: &str) -> u64 {
    key(&[SOURCE.name, trace_id, id])
}

impl Span<'_> {
    fn key(&self) -> u64 {
        span_key(&self.trace_id, &self.id)
    }

    fn has_counts(&self) -> bool {
        self.tokens.sum() > 0
    }

    /// A request that failed without counts is no call.
    fn is_call(&self) -> bool {
        self.role == Role::Call && (self.has_counts() || self.error().is_none())
    }

    fn agent(&self) -> String {
        agent_name(&self.sent.get(spans::AGENT).or(self.sent.item.name).text().unwrap_or("agent".into()))
    }
}

impl<'a> Trace<'a> {
    fn new(mut spans: Vec<Span<'a>>) -> Self {
        spans.sort_by_key(|span| (span.started_at, std::cmp::Reverse(span.ended_at)));
        let positions: HashMap<&str, usize> =
            spans.iter().enumerate().map(|(at, span)| (span.id.as_str(), at)).collect();
        let parents = spans.iter().map(|span| positions.get(span.parent_id.as_deref()?).copied()).collect();
        Self { spans, parents }
    }

    fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[at], |at| self.parents[*at]).take(MAX_DEPTH)
    }

    /// For an agent that is a dispatch, the tool or agent that started it.
    fn starter(&self, at: usize) -> Option<usize> {
        let is_starter = |above: &usize| matches!(self.spans[*above].role, Role::Tool | Role::Agent);
        (self.spans[at].role == Role::Agent).then(|| self.above(at).find(is_starter)).flatten()
    }

    /// The spans above one, each with whether it may be a part of the same call. Some frameworks run a tool inside the
    /// call that asked for it, and calls below that tool are other calls.
    fn enclosing(&self, at: usize) -> impl Iterator<Item = (usize, bool)> {
        self.above(at).scan(true, |is_same_call, above| {
            *is_same_call &= !matches!(self.spans[above].role, Role::Tool | Role::Agent);
            Some((above, *is_same_call))
        })
    }

    /// The spans above one that would only repeat what it says.
    fn repeating(&self, at: usize) -> impl Iterator<Item = usize> {
        let has_counts = self.spans[at].has_counts();
        self.enclosing(at).filter_map(move |(above, is_same_call)| {
            let outer = &self.spans[above];
            ((is_same_call || outer.role != Role::Call) && (has_counts || !outer.has_counts())).then_some(above)
        })
    }

    /// The spans whose counts, failure or call only repeat those of other spans.
    fn repeats(&self) -> HashSet<usize> {
        let mut repeats = HashSet::new();
        for (at, span) in self.spans.iter().enumerate() {
            let has_the_counts = |(above, is_same_call): (usize, bool)| is_same_call && self.spans[above].has_counts();
            let is_bare = span.role == Role::Call && !span.has_counts() && span.error().is_none();
            if is_bare && self.enclosing(at).any(has_the_counts) {
                repeats.insert(at);
            } else if span.has_counts() || span.role == Role::Call {
                repeats.extend(self.repeating(at));
            }
        }
        repeats
    }

    /// The span that would be counted in place of this one by whoever reads its file without this file.
    fn stand_in(&self, at: usize) -> Option<u64> {
        let mut known = self.repeating(at).map(|above| &self.spans[above]);
        let known = known.find(|outer| outer.is_elsewhere && (outer.has_counts() || outer.role == Role::Call));
        known.map(Span::key).or_else(|| {
            let (top, is_same_call) = self.enclosing(at).last().unwrap_or((at, true));
            let top = &self.spans[top];
            top.parent_id.as_ref().filter(|_| is_same_call).map(|missing| span_key(&top.trace_id, missing))
        })
    }

    /// When each tool that had to ask for permission was answered.
    fn decisions(&self) -> HashMap<usize, DateTime<Utc>> {
        let asked = self.spans.iter().zip(&self.parents).filter(|(span, _)| span.sent.get(spans::PERMISSION).exists());
        asked.filter_map(|(span, tool)| Some(((*tool)?, span.ended_at))).collect()
    }

    fn emit(&self, threads: &mut Threads, sink: &mut Sink) {
        let first = &self.spans[0];
        let session_id = self
            .spans
            .iter()
            .find_map(|span| span.sent.inherit(spans::SESSION))
            .unwrap_or(first.trace_id.as_str().into());
        let thread_of = |at: usize| match [at].into_iter().chain(self.above(at)).find(|at| self.starter(*at).is_some())
        {
            Some(agent) => Thread {
                kind: Some(ChildKind::Spawned.name()),
                agent: Some(self.spans[agent].agent()),
                ..thread(&session_id, Some(&self.spans[agent].id))
            },
            None => thread(&session_id, None),
        };
        let repeats = self.repeats();
        let started: HashMap<usize, usize> =
            (0..self.spans.len()).rev().filter_map(|at| Some((self.starter(at)?, at))).collect();
        let (decisions, mut has_prompt) = (self.decisions(), false);
        for (at, span) in self.spans.iter().enumerate().filter(|(_, span)| span.role != Role::Other) {
            if !enter(&span.sent, sink) {
                continue;
            }
            let own = thread_of(at);
            if span.is_elsewhere {
                // The file with the trace's first span has its prompt.
                has_prompt = true;
                if span.is_call() && !repeats.contains(&at) {
                    threads.entry(own.key).or_default().1 = Some(span.key());
                }
                continue;
            }
            let (start, end) =
                (sink.visit(&own, span.started_at, span.sent.line), sink.visit(&own, span.ended_at, span.sent.line));
            let (state, last_call) = threads.entry(own.key).or_default();
            // A trace is one request to the program.
            if !std::mem::replace(&mut has_prompt, true) {
                let asked = span.sent.get(&["input.value"]);
                let prompt = state.conversation.prompt(&span.trace_id, asked.size(), start, sink);
                prompt.bytes = prompt.bytes.filter(|_| asked.exists());
            }
            if !repeats.contains(&at) {
                *last_call = self.count(at, state, end, sink).or(*last_call);
            }
            if span.role == Role::Tool {
                let child = started.get(&at).map(|child| thread_of(*child));
                if let Some(result) = use_tool(span, child, state, *last_call, (start, end), sink) {
                    result.began_at = result.began_at.or(decisions.get(&at).copied());
                }
            } else if self.starter(at).is_some() {
                let outcome = if span.error().is_some() { Outcome::Failed } else { Outcome::Ok };
                sink.end_child(own.key, outcome, true, span.ended_at);
            }
        }
    }

    /// Adds a span's tokens, and returns its key if it is a call.
    fn count(&self, at: usize, state: &mut ThreadState, end: Place, sink: &mut Sink) -> Option<u64> {
        let span = &self.spans[at];
        if span.role == Role::Call && span.error().is_some() {
            state.conversation.note(EventKind::ApiError, &span.key().to_string(), end, sink);
        } else if span.role == Role::Call && span.tokens.sum() == 0 {
            sink.without_usage += 1;
        }
        if !span.has_counts() && !span.is_call() {
            return None;
        }
        let model = [at].into_iter().chain(self.above(at)).find_map(|at| self.spans[at].sent.get(spans::MODEL).text());
        let response = Response {
            started_at: Some(span.started_at),
            enclosing_key: span.has_counts().then(|| self.stand_in(at)).flatten(),
            request_key: span
                .sent
                .get(&["gen_ai.response.id"])
                .text()
                .filter(|id| id.len() >= 20)
                .map(|id| key(&[&id])),
            ..sink.response(span.key(), model.as_deref(), end).with(span.tokens)
        };
        if span.role != Role::Call {
            // The calls that it sums up may be in another file.
            state.conversation.respond_aside(Response { is_total: true, overlaps_calls: true, ..response }, sink);
            return None;
        }
        state
            .conversation
            .respond(Response { output_bytes: span.sent.get(spans::ANSWER).size() as i64, ..response }, sink);
        Some(span.key())
    }
}

/// Adds a tool's call and result. A tool that ran an agent is that agent's dispatch.
fn use_tool<'s>(
    span: &Span,
    child: Option<Thread>,
    state: &mut ThreadState,
    response_key: Option<u64>,
    (start, end): (Place, Place),
    sink: &'s mut Sink,
) -> Option<&'s mut ToolResult> {
    let tool = span.sent.get(spans::TOOL).or(span.sent.item.name).text().unwrap_or_default();
    // Google's kit adds a span that only joins the results of parallel calls.
    if tool == "(merged tools)" {
        return None;
    }
    let id = span.sent.get(spans::TOOL_ID).text().unwrap_or(span.id.as_str().into());
    let (input, output) =
        (span.sent.get(spans::TOOL_INPUT).text(), span.sent.get(spans::TOOL_OUTPUT).text().unwrap_or_default());
    let kind = match child {
        Some(_) => ToolKind::Dispatch,
        None if HASHED_MCP_TOOL.is_match(&tool) => ToolKind::Mcp,
        None => TOOLS.kind_of(&tool),
    };
    let input = input.as_deref().map(Raw::of).unwrap_or_default();
    let added =
        state.call(&ToolCall { id: &id, tool: &tool, kind, input, scope: span.key(), response_key }, start, sink);
    // Calls whose arguments were not recorded must not look like repeats of each other.
    added.input_hash = if input.exists() { added.input_hash } else { span.key() };
    added.skill = added.skill.take().or_else(|| span.sent.get(&["gen_ai.skill.name"]).string());
    if let Some(child) = child.as_ref().filter(|_| added.launched_agent.as_deref() == Some(&tool)) {
        added.launched_agent.clone_from(&child.agent);
    }
    let error = span.error();
    let returned = Returned::new(error.is_some(), error.as_deref().unwrap_or(&output));
    let outcome = match span.sent.get(&["error.type"]).text().as_deref() {
        Some("denied") => Outcome::Blocked,
        Some("rejected") => Outcome::Refused,
        _ => returned.outcome,
    };
    let exit_code = span.sent.get(&["process.exit.code"]).text().and_then(|code| code.parse().ok());
    let returned = Returned { outcome, exit_code, bytes: returned.bytes.max(output.len()), ..returned };
    let result = state.finish(&id, &returned, &TOOLS, end, sink)?;
    result.child_key = child.map(|child| child.key);
    Some(result)
}
