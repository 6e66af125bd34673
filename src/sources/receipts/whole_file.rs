//! Reads a whole receipts file as it stands, which the archive cannot tell once lines are moved or removed.

use std::borrow::Cow;
use std::io;

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::ingest::json::{self, Reason};
use crate::ingest::reader;

/// A receipt, or a line that is none and then has only a `fault`.
#[derive(Debug, Default, Serialize)]
pub(crate) struct ReceiptLine {
    /// Unlike `line`, it also orders receipts that were glued onto one line.
    position: usize,
    line: u64,
    fault: Option<Reason>,
    skill: Option<String>,
    ts: Option<DateTime<Utc>>,
    timestamp_text: Option<String>,
    sprint: Option<String>,
    version: Option<String>,
    flags: Option<String>,
}

/// The lines of a receipts file in order, framed and parsed as ingest does it.
pub(crate) fn receipt_lines(text: &str) -> io::Result<Vec<ReceiptLine>> {
    let mut lines = Vec::new();
    for chunk in reader::chunks_of(text)? {
        for record in chunk.records() {
            let parsed = match record.bytes.map(|bytes| (parse(bytes), bytes)) {
                Ok((Ok(receipt), _)) => vec![Ok(receipt)],
                Ok((Err(_), bytes)) => json::salvage(bytes).iter().map(|piece| parse(piece)).collect(),
                Err(fault) => vec![Err(fault.to_string())],
            };
            for parsed in parsed {
                let row = parsed.unwrap_or_else(|fault| ReceiptLine { fault: Some(fault), ..ReceiptLine::default() });
                lines.push(ReceiptLine { position: lines.len(), line: record.line, ..row });
            }
        }
    }
    Ok(lines)
}

fn parse(bytes: &[u8]) -> Result<ReceiptLine, Reason> {
    let receipt = super::log::parse(&json::parse(bytes)?, None)?;
    Ok(ReceiptLine {
        skill: Some(receipt.skill.into_owned()),
        ts: receipt.ts,
        timestamp_text: receipt.timestamp_text.map(Cow::into_owned),
        sprint: receipt.sprint.map(Cow::into_owned),
        version: receipt.version.map(Cow::into_owned),
        flags: receipt.flags.map(Cow::into_owned),
        ..ReceiptLine::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glued_receipts_keep_their_order_and_a_torn_last_line_is_a_fault() {
        let lines = receipt_lines("\n{\"skill\":\"a\"}{\"skill\":\"b\"}\n{\"skill\":\"c").unwrap();
        let found = lines.iter().map(|row| (row.position, row.line, row.skill.as_deref(), row.fault.is_some()));
        assert_eq!(Vec::from_iter(found), [(0, 2, Some("a"), false), (1, 2, Some("b"), false), (2, 3, None, true)]);
    }
}
