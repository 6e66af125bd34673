//! Agent OS receipts. A model types each one, so SQL judges what is merely odd.

mod log;
mod whole_file;

use self::log::ReceiptLog;
pub(crate) use self::whole_file::receipt_lines;
use crate::ingest::controls::Controls;
use crate::ingest::discover::log_stem;
use crate::ingest::logs::LogFormat;
use crate::ingest::{Advice, Reader, Source};

pub(super) static SOURCE: Source = Source {
    name: "receipts",
    title: "skill receipts",
    noun: "file",
    parser_version: 1,
    logs_work: false,
    usual_places: |_| Vec::new(),
    find: |_, _| {},
    find_in_project: Some(|project, search| search.file(project.join(FILE))),
    variables: &[],
    is_named_like: |path| log_stem(path) == Some("skill-receipts"),
    is_sidecar: |_| false,
    lacks: &["tokens", "calls"],
    advice: Advice::NONE,
    controls: Controls::NONE,
    resembles: None,
    recognises: |line| line.has("skill") && (line.has("timestamp") || line.has("sprint")),
    reader: Reader::Log(LogFormat::of::<ReceiptLog>()),
};

/// Where a project keeps its receipts.
pub(crate) const FILE: &str = "docs/context/skill-receipts.jsonl";
