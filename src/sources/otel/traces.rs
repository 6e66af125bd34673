//! Turns the spans of traces into sessions. A span's meaning depends on those above and below it.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;

use super::spans::{self, Role, Span};
use super::wire::Sent;
use super::{SOURCE, TOOLS, enter, thread};
use crate::ingest::agent_name;
use crate::ingest::json::Raw;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{ChildKind, EventKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, ToolCall};

/// A span is sent when it ends, so a trace's root comes last. One without a root gets this long to finish.
const SETTLING_TIME: TimeDelta = TimeDelta::minutes(10);

/// Bounds the climb in a damaged trace, whose spans may be each other's parents.
const MAX_DEPTH: usize = 256;

/// The spans of one trace, in order of their start.
struct Trace<'a> {
    spans: Vec<Span<'a>>,
    parents: Vec<Option<usize>>,
}

/// Each thread's conversation and latest call, by its key. A session may go on over several traces.
type Threads = HashMap<u64, (ThreadState, Option<u64>)>;

pub(super) fn read(document: &Document, sent: &[Sent], sink: &mut Sink) {
    let (mut by_trace, mut seen) = (HashMap::<String, Vec<Span>>::new(), HashSet::new());
    for sent in sent {
        match Span::of(*sent) {
            // An exporter that tries again sends a span twice.
            Ok(span) if !seen.insert(span.key()) => {}
            Ok(span) => by_trace.entry(span.trace_id.clone()).or_default().push(span),
            Err(reason) => document.reject(sent.line, reason),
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

impl Span<'_> {
    fn key(&self) -> u64 {
        key(&[SOURCE.name, &self.trace_id, &self.id])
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

    /// The spans whose counts or failure only repeat those of spans below them.
    fn repeats(&self) -> HashSet<usize> {
        let mut repeats = HashSet::new();
        for (at, span) in self.spans.iter().enumerate() {
            if span.tokens.sum() == 0 && (span.role != Role::Call || span.error().is_none()) {
                continue;
            }
            // Some frameworks run a tool inside the call that asked for it. Calls below that tool are other calls.
            let mut is_same_call = true;
            for above in self.above(at) {
                is_same_call &= !matches!(self.spans[above].role, Role::Tool | Role::Agent);
                let is_call = self.spans[above].role == Role::Call;
                let has_counts = |span: &Span| span.tokens.sum() > 0;
                if (is_same_call || !is_call) && (has_counts(span) || !has_counts(&self.spans[above])) {
                    repeats.insert(above);
                }
            }
        }
        repeats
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
        let mut has_prompt = false;
        for (at, span) in self.spans.iter().enumerate().filter(|(_, span)| span.role != Role::Other) {
            if !enter(&span.sent, sink) {
                continue;
            }
            let own = thread_of(at);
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
                use_tool(span, child, state, *last_call, (start, end), sink);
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
        if span.tokens.sum() == 0 {
            return None;
        }
        let model = [at].into_iter().chain(self.above(at)).find_map(|at| self.spans[at].sent.get(spans::MODEL).text());
        let response = Response {
            started_at: Some(span.started_at),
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
fn use_tool(
    span: &Span,
    child: Option<Thread>,
    state: &mut ThreadState,
    response_key: Option<u64>,
    (start, end): (Place, Place),
    sink: &mut Sink,
) {
    let tool = span.sent.get(spans::TOOL).or(span.sent.item.name).text().unwrap_or_default();
    // Google's kit adds a span that only joins the results of parallel calls.
    if tool == "(merged tools)" {
        return;
    }
    let id = span.sent.get(spans::TOOL_ID).text().unwrap_or(span.id.as_str().into());
    let (input, output) =
        (span.sent.get(spans::TOOL_INPUT).text(), span.sent.get(spans::TOOL_OUTPUT).text().unwrap_or_default());
    let kind = if child.is_some() { ToolKind::Dispatch } else { TOOLS.kind_of(&tool) };
    let input = input.as_deref().map(Raw::of).unwrap_or_default();
    state.call(&ToolCall { id: &id, tool: &tool, kind, input, scope: span.key(), response_key }, start, sink);
    if let Some(added) = sink.facts.tool_uses.last_mut() {
        // Calls whose arguments were not recorded must not look like repeats of each other.
        added.input_hash = if input.exists() { added.input_hash } else { span.key() };
        if let Some(child) = child.as_ref().filter(|_| added.launched_agent.as_deref() == Some(&tool)) {
            added.launched_agent.clone_from(&child.agent);
        }
    }
    let error = span.error();
    let returned = Returned::new(error.is_some(), error.as_deref().unwrap_or(&output));
    let returned = Returned { bytes: returned.bytes.max(output.len()), ..returned };
    if let Some(result) = state.finish(&id, &returned, &TOOLS, end, sink) {
        result.child_key = child.map(|child| child.key);
    }
}
