//! Parses Agent OS receipts. A model types each one, so SQL judges what is merely odd.

use std::borrow::Cow;
use std::path::Path;

use chrono::{DateTime, Utc};

use super::discover::RECEIPTS_FILE;
use super::json::{Entries, Extra, Reason};
use crate::files;
use crate::store::table_row;

const COLUMNS: [&str; 5] = ["skill", "timestamp", "sprint", "version", "flags"];

table_row! {
    #[derive(Debug)]
    pub(super) struct Receipt<'a> {
        key: u64,
        log_order: i64,
        source_id: u64,
        line: i64,
        ts: Option<DateTime<Utc>>,
        path: Option<&'a str>,
        skill: Cow<'a, str>,
        timestamp_text: Option<Cow<'a, str>>,
        sprint: Option<Cow<'a, str>>,
        version: Option<Cow<'a, str>>,
        flags: Option<Cow<'a, str>>,
        extra: Option<String>,
    }
}

/// The project folder that a receipts file lies in.
pub(super) fn project_folder(file: &Path) -> Option<String> {
    let folder = Path::new(RECEIPTS_FILE).parent()?;
    file.parent()
        .filter(|parent| parent.ends_with(folder))?
        .ancestors()
        .nth(folder.iter().count())
        .map(files::path_text)
}

pub(super) fn parse<'a>(line: &Entries<'a>, path: Option<&'a str>) -> Result<Receipt<'a>, Reason> {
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
        flags: line.get("flags").storable_json(),
        extra: extra.finish(),
    })
}
