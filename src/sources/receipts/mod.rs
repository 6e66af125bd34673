//! Parses Agent OS receipts. A model types each one, so SQL judges what is merely odd.

mod whole_file;

use std::path::Path;

pub(crate) use self::whole_file::receipt_lines;
use crate::base::{files, secrets};
use crate::ingest::discover::log_stem;
use crate::ingest::json::{Entries, Extra, Reason};
use crate::ingest::logs::rows::{Line, Receipt};
use crate::ingest::logs::{LogFormat, Origin};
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
    resembles: None,
    recognises: |line| line.has("skill") && (line.has("timestamp") || line.has("sprint")),
    reader: Reader::Log(LogFormat {
        origin: |path| Origin { folder: project_folder(path), line_type: None },
        parse: |line, origin| parse(line, origin.folder.as_deref()).map(Line::Receipt),
        is_keyed_by_project: true,
    }),
};

/// Where a project keeps its receipts.
pub(crate) const FILE: &str = "docs/context/skill-receipts.jsonl";

const COLUMNS: [&str; 5] = ["skill", "timestamp", "sprint", "version", "flags"];

/// The project folder that a receipts file lies in.
fn project_folder(file: &Path) -> Option<String> {
    let folder = Path::new(FILE).parent()?;
    file.parent()
        .filter(|parent| parent.ends_with(folder))?
        .ancestors()
        .nth(folder.iter().count())
        .map(files::path_text)
}

fn parse<'a>(line: &Entries<'a>, path: Option<&'a str>) -> Result<Receipt<'a>, Reason> {
    let mut extra = Extra::default();
    line.0.iter().filter(|(key, _)| !COLUMNS.contains(&key.as_ref())).for_each(|(key, value)| extra.keep(key, *value));
    Ok(Receipt {
        key: 0,
        log_order: 0,
        source_id: 0,
        line: 0,
        ts: line.get("timestamp").time("timestamp").ok(),
        path,
        skill: line.get("skill").text().ok_or("the receipt names no skill")?,
        timestamp_text: line.get("timestamp").text(),
        sprint: line.get("sprint").text(),
        version: line.get("version").text(),
        flags: line.get("flags").storable_json().map(|json| secrets::mask_json_text(&json).into_owned().into()),
        extra: extra.finish(),
    })
}
