//! Parses OpenTelemetry's JSON files: spans in the GenAI and OpenInference conventions, and Claude Code's log events.

mod children;
mod events;
mod rotation;
mod spans;
mod traces;
mod wire;

use self::spans::Span;
use self::wire::{Export, Sent};
use crate::ingest::controls::Controls;
use crate::ingest::discover::{is_document, log_stem};
use crate::ingest::json::Entries;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{Thread, ToolKind};
use crate::ingest::transcripts::{DocumentFormat, Sink, Toolset};
use crate::ingest::{Advice, Reader, Source};

pub(super) static SOURCE: Source = Source {
    name: "otel",
    title: "OpenTelemetry",
    noun: "export",
    parser_version: 5,
    logs_work: true,
    usual_places: |_| Vec::new(),
    find: |_, _| {},
    find_in_project: None,
    variables: &[],
    is_named_like: |path| is_document(path) || log_stem(path).is_some(),
    is_sidecar: |_| false,
    lacks: &[
        "the project, unless the sender names its folder",
        "sizes and commands, unless it records content",
        "money spent",
    ],
    advice: Advice::NONE,
    controls: Controls::NONE,
    resembles: None,
    recognises: |record| {
        let is_export =
            |record: &Entries| ["resourceSpans", "resourceLogs", "resourceMetrics"].iter().any(|key| record.has(key));
        let is_tempos = record.get("batches").json().is_some_and(|json| json.contains("Spans\""));
        let kind = record.get("type");
        let is_flat = kind.is("span") && record.has("traceId") && record.has("spanId") && record.has("startTime")
            || kind.is("metric") && record.has("dataPoints");
        is_export(record)
            || is_tempos
            || is_flat
            || Entries::of(record.get("trace")).is_some_and(|trace| is_export(&trace))
    },
    reader: Reader::Document(DocumentFormat { read, depends_on: |_| Vec::new() }),
};

/// Any program may name its tools, so only the names that coding agents have made common are known.
static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["Read", "read", "read_file", "view"]),
        (
            ToolKind::Edit,
            &[
                "Edit",
                "MultiEdit",
                "Write",
                "NotebookEdit",
                "edit",
                "write",
                "edit_file",
                "write_file",
                "apply_patch",
                "create",
            ],
        ),
        (
            ToolKind::Shell,
            &["Bash", "PowerShell", "bash", "powershell", "read_bash", "shell", "run_shell_command", "execute_command"],
        ),
        (ToolKind::Search, &["Grep", "Glob", "LS", "ToolSearch", "grep", "glob", "ls", "file_search"]),
        (ToolKind::Web, &["WebFetch", "WebSearch", "web_fetch", "web_search"]),
        (ToolKind::Dispatch, &["Task", "Agent"]),
        (ToolKind::Skill, &["Skill", "skill"]),
        (ToolKind::Plan, &["TodoWrite", "EnterPlanMode", "ExitPlanMode", "TaskCreate", "TaskUpdate", "write_todos"]),
        (ToolKind::Mcp, &["mcp_tool"]),
    ],
    stops: &[],
};

/// What a file holds.
#[derive(Default)]
struct Contents<'a> {
    spans: Vec<Sent<'a>>,
    events: Vec<Sent<'a>>,
    unknown_records: i64,
}

impl<'a> Contents<'a> {
    fn of(exports: &'a [(u64, Export<'a>)]) -> Self {
        let mut contents = Self::default();
        for (line, export) in exports {
            let export = export.trace.first().unwrap_or(export);
            let groups = || {
                [&export.resource_spans, &export.batches, &export.resource_logs]
                    .into_iter()
                    .flat_map(|groups| groups.iter())
            };
            // Metrics only repeat what the spans and events say.
            let is_known = export.resource_metrics.exists() || export.kind.is("metric") || export.flat_span.is_some();
            contents.unknown_records += i64::from(groups().next().is_none() && !is_known);
            contents.spans.extend(export.flat_span.iter().map(|item| Sent {
                item,
                resource: &export.resource,
                line: *line,
            }));
            for group in groups() {
                let sent = |item| Sent { item, resource: &group.resource, line: *line };
                for scope in [&group.scope_spans, &group.instrumentation_library_spans, &group.scope_logs]
                    .into_iter()
                    .flat_map(|scopes| scopes.iter())
                {
                    contents.spans.extend(scope.spans.iter().map(sent));
                    contents.events.extend(scope.log_records.iter().map(sent));
                }
            }
        }
        contents
    }
}

fn exports_of(document: &Document) -> Vec<(u64, Export<'_>)> {
    document.records().into_iter().map(|(line, export)| (line, Export::unflattened(export))).collect()
}

fn read(document: &Document, sink: &mut Sink) {
    let exports = exports_of(document);
    let Contents { spans, events, unknown_records } = Contents::of(&exports);
    sink.passed_over += unknown_records;
    let own: Vec<Span> = spans
        .iter()
        .filter_map(|sent| Span::of(*sent).map_err(|reason| document.reject(sent.line, reason)).ok())
        .collect();
    let continuations = rotation::continuations(document, &own);
    let other_exports: Vec<_> = continuations.iter().flat_map(exports_of).collect();
    let others = Contents::of(&other_exports).spans.into_iter().filter_map(|sent| Span::of(sent).ok());
    traces::read(own, others, sink);
    events::read(document, &events, sink);
    // Telemetry is mostly about other things. Only where all of it is, may it be of a kind that we do not know.
    if sink.last_ts.is_none() && !sink.is_unsettled {
        sink.passed_over += (spans.len() + events.len()) as i64;
    }
}

/// Notes where a record was made, and tells whether its facts are wanted.
fn enter(sent: &Sent, sink: &mut Sink) -> bool {
    sink.on_branch(sent.inherit(&["vcs.ref.head.name"]).as_deref());
    sink.written_by(sent.inherit(&["app.version", "service.version"]).as_deref());
    sink.begin(sent.inherit(&["process.working_directory"]).as_deref(), None)
}

fn thread(session_id: &str, child_id: Option<&str>) -> Thread {
    let thread = child_id
        .map_or_else(|| Thread::lead(SOURCE.name, session_id), |child| Thread::child(SOURCE.name, session_id, child));
    Thread { is_secondhand: true, ..thread }
}
