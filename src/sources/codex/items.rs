//! Reads the client's reports of the commands, patches and MCP calls that it ran.

use chrono::{DateTime, Utc};

use super::Rollout;
use super::calls::{self, CallNotes, OpenFile, Role, call_id};
use super::output::Output;
use super::patch;
use super::results::{REPORTED, judged};
use super::scripts::Report;
use super::tools::{self, COMMAND, PATCH};
use super::wire::{Content, Payload, entries, whole};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Outcome, ToolKind, ToolResult, ToolUse, key};
use crate::ingest::transcripts::outcome::Failure;
use crate::ingest::transcripts::{OpenCall, Place, Sink, mcp_name};

/// One piece of work that has ended.
struct Ran<'a> {
    event: &'a Payload<'a>,
    id: &'a str,
    output: Output,
    /// The size of what it returned to its caller.
    bytes: usize,
    ended_at: DateTime<Utc>,
    /// When the agent went on, if this was then still running.
    left_at: Option<DateTime<Utc>>,
    /// Its time is the end, unless the agent had long stopped waiting.
    place: Place,
}

impl<'a> Ran<'a> {
    fn new(event: &'a Payload<'a>, id: &'a str, bytes: usize, output: Output, place: Place) -> Self {
        Self { event, id, output, bytes, ended_at: place.ts, left_at: None, place }
    }

    /// Its result, which leaves the size to the line that shows what the model was sent.
    fn result<Notes>(&self, call: &OpenCall<Notes>, sink: &Sink) -> ToolResult {
        let result = judged(call, self.output.state(), &self.output.body, 0, self.place, sink);
        let began_at = result.began_at.or(self.event.ran_for().map(|ran_for| self.ended_at - ran_for));
        ToolResult { revision: REPORTED, began_at, left_at: self.left_at, ..result }
    }

    fn file_result(&self, file: OpenFile, sink: &Sink) -> ToolResult {
        let mut call = OpenCall::new(file.key, false, ());
        call.lines = file.lines;
        self.result(&call, sink)
    }
}

fn failure_by_status(item: &Payload) -> Option<Failure> {
    match item.status.text().as_deref() {
        Some("declined") => Some(Failure::of(Outcome::Refused, None)),
        Some("failed") => Some(Failure::of(Outcome::Failed, None)),
        _ => (item.success.json() == Some("false")).then(|| Failure::of(Outcome::Failed, None)),
    }
}

impl Rollout {
    fn open_call(&self, ran: &Ran) -> Option<&OpenCall<CallNotes>> {
        self.calls.open.get(&key(&[ran.id]))
    }

    /// The row for some work: in place of the model's own call, else as a script's call, else by itself.
    fn row(&mut self, ran: &mut Ran, tool: String, kind: ToolKind, input: &str, sink: &mut Sink) -> ToolUse {
        let mut row = ToolUse { revision: REPORTED, ..sink.tool_use(ran.id, tool, kind, input, ran.place) };
        let began_at = ran.event.took().map(|took| ran.place.ts - took);
        let has_failed = ran.output.failure.is_some();
        let report = Report { id: ran.id, kind, began_at, ended_at: ran.place.ts, bytes: ran.bytes, has_failed };
        if let Some(open) = self.open_call(ran) {
            (row.key, row.ts, row.line, row.response_key) =
                (open.key, open.notes.ts, open.notes.line, open.notes.response);
        } else if let Some(found) = self.calls.scripts.adopt(&report) {
            if kind == ToolKind::Mcp {
                sink.rekey(row.id_hash, found.key, ran.place);
            }
            // Format 6 had one row for the whole script, and if that was forgotten, so is each of its calls.
            sink.rekey(found.script_key, found.key, ran.place);
            (row.id_hash, ran.left_at) = (found.script_key, found.left_at);
            (row.key, row.ts, row.response_key, ran.place.ts) =
                (found.key, found.began_at, found.response, found.awaited_until);
        } else {
            row.key = self.call_key(ran.id, row.input_hash, ran.place, sink);
            row.ts = began_at.unwrap_or(row.ts);
        }
        row
    }

    pub(super) fn command_ran(&mut self, event: &Payload, item: &Payload, place: Place, sink: &mut Sink) {
        // A person's own command is no call, and one that a later call writes to is reported again when it ends.
        let is_call = !matches!(item.source.text().as_deref(), Some("user_shell" | "unified_exec_interaction"));
        let Some(id) = call_id(item).filter(|_| is_call) else { return };
        let failure = match (failure_by_status(item), whole(item.exit_code)) {
            (Some(declined), _) if declined.outcome == Outcome::Refused => Some(declined),
            (_, Some(code)) if code != 0 => Some(Failure::exited(code)),
            (failure, _) => failure,
        };
        let body =
            [item.aggregated_output, item.stderr, item.stdout].into_iter().find_map(Raw::string).unwrap_or_default();
        let mut ran = Ran::new(event, &id, body.len(), Output { failure, body, ..Output::default() }, place);
        let call = if let Some(open) = self.calls.open.get_mut(&key(&[&id])) {
            (ran.place.ts, open.notes.has_ended) = (open.notes.awaited_until(place.ts), true);
            open.clone()
        } else {
            let mut row = self.row(&mut ran, COMMAND.into(), ToolKind::Shell, "", sink);
            let exit = row.run(tools::script(&item.command.parse().unwrap_or_default()).as_deref());
            let mut call = OpenCall::of(&row, true, CallNotes::default());
            call.exit = exit;
            self.add_tool_use(row, sink);
            call
        };
        call.note_pull_request(&ran.output.body, self.header.session_id(), place, sink);
        sink.facts.tool_results.push(ran.result(&call, sink));
    }

    pub(super) fn patch_ran(&mut self, event: &Payload, item: &Payload, place: Place, sink: &mut Sink) {
        let Some(id) = call_id(item) else { return };
        let output = Output {
            failure: failure_by_status(item),
            body: item.stderr.string().unwrap_or_default(),
            ..Output::default()
        };
        let (mut ran, changes) = (Ran::new(event, &id, 0, output, place), patch::applied(item.changes));
        if let Some(open) = self.open_call(&ran).filter(|open| !open.notes.files.is_empty()) {
            for file in &open.notes.files {
                let applied = changes.iter().find(|change| key(&[&change.path]) == file.path_hash);
                let lines = file.lines.or(applied.and_then(|change| change.lines));
                sink.facts.tool_results.push(ran.file_result(OpenFile { lines, ..*file }, sink));
            }
            return;
        }
        // The client lists the files in no fixed order. Stores hold the hash of this text, so its form must stay.
        let mut input: Vec<_> =
            entries(item.changes).0.iter().map(|(path, change)| format!("{path}Raw({:?})", change.json())).collect();
        input.sort();
        let row = self.row(&mut ran, PATCH.into(), ToolKind::Edit, &input.concat(), sink);
        for (row, file) in calls::per_file(row, &changes) {
            sink.rekey(row.id_hash, row.key, place);
            self.add_tool_use(row, sink);
            sink.facts.tool_results.push(ran.file_result(file, sink));
        }
    }

    pub(super) fn mcp_tool_ran(&mut self, event: &Payload, item: &Payload, place: Place, sink: &mut Sink) {
        let (invocation, result) = (entries(item.invocation), entries(item.result));
        let field = |own: Raw, name| own.string().or_else(|| invocation.get(name).string());
        let (Some(id), Some(server), Some(tool)) =
            (call_id(item), field(item.server, "server"), field(item.tool, "tool"))
        else {
            return;
        };
        let reply = entries(if result.has("Ok") { result.get("Ok") } else { item.result });
        let content = Content::of(reply.get("content"));
        let is_error =
            reply.get("isError").is_true() || reply.get("is_error").is_true() || failure_by_status(item).is_some();
        let error = (result.get("Err").string().or_else(|| entries(item.error).get("message").string()))
            .or_else(|| is_error.then(|| content.text().into_owned()));
        let failure = error.as_deref().map(|error| match error {
            _ if error.starts_with("user rejected") || error.starts_with("user cancelled") => {
                Failure::of(Outcome::Refused, None)
            }
            _ => Failure::read(error),
        });
        let output = Output { failure, body: error.unwrap_or_default(), ..Output::default() };
        let mut ran = Ran::new(event, &id, content.size(), output, place);
        let own_key = match self.open_call(&ran) {
            Some(open) if open.notes.role == Role::Mcp => open.key,
            _ => {
                let input = item.arguments.json().or(invocation.get("arguments").json()).unwrap_or_default();
                let row = self.row(&mut ran, mcp_name(&server, &tool), ToolKind::Mcp, input, sink);
                let own_key = row.key;
                self.add_tool_use(row, sink);
                own_key
            }
        };
        sink.facts.tool_results.push(ran.result(&OpenCall::new(own_key, false, ()), sink));
    }
}
