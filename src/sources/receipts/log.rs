//! Parses a receipt into its row.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::FILE;
use crate::base::{files, secrets};
use crate::ingest::json::{Entries, Extra, Reason};
use crate::ingest::logs::{Batches, Log, Stamp};
use crate::store::{Batch, Store, table_row};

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

pub(super) struct ReceiptLog;

impl Log for ReceiptLog {
    /// The project folder that the file lies in.
    type Origin = Option<String>;
    type Line<'a> = Receipt<'a>;

    const TABLES: &[&str] = &["raw.receipts"];
    const IS_KEYED_BY_PROJECT: bool = true;
    const DROP_OUTDATED: &str = "delete from raw.receipts where source_id in (from outdated_sources)";

    fn origin(file: &Path) -> Option<String> {
        let folder = Path::new(FILE).parent()?;
        let parent = file.parent().filter(|parent| parent.ends_with(folder))?;
        parent.ancestors().nth(folder.iter().count()).map(files::path_text)
    }

    fn folder(origin: &Option<String>) -> Option<&str> {
        origin.as_deref()
    }

    fn parse<'a>(line: &Entries<'a>, origin: &'a Option<String>) -> Result<Receipt<'a>, Reason> {
        parse(line, origin.as_deref())
    }

    fn time(receipt: &Receipt) -> Option<DateTime<Utc>> {
        receipt.ts
    }

    fn begin(_: &Store) -> Result<Self> {
        Ok(Self)
    }

    fn take(&mut self, row: &mut Receipt, stamp: Stamp, admits: impl FnOnce(Option<&str>) -> bool) -> bool {
        Stamp { key: row.key, log_order: row.log_order, source_id: row.source_id, line: row.line } = stamp;
        admits(row.path)
    }

    fn batches(receipts: &[&Receipt]) -> Result<Batches> {
        Ok(vec![Batch::of(receipts.iter().copied())?])
    }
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
        flags: line.get("flags").storable_json().map(|json| secrets::mask_json_text(&json).into_owned().into()),
        extra: extra.finish(),
    })
}
