//! The formats of logs, and how to tell them by content.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::json::{self, Entries};
use super::reader::{LineReader, Position};

/// How many records are looked at before a file counts as unknown.
const MAX_RECORDS_TO_SNIFF: usize = 200;

/// A kind of log file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    /// The dispatch log, the launch log and the hook logs.
    Yakos,
    Receipts,
    Claude,
    Codex,
}

impl Format {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Yakos => "yakos",
            Self::Receipts => "receipts",
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    /// Raise a format's version when its parser is corrected: the files that survive are read again.
    pub(super) fn parser_version(self) -> i64 {
        match self {
            Self::Yakos | Self::Receipts | Self::Claude | Self::Codex => 1,
        }
    }

    /// A transcript's facts have ids of their own. In the other formats a line is known by its text.
    pub(super) fn is_transcript(self) -> bool {
        matches!(self, Self::Claude | Self::Codex)
    }

    /// Tells the format from the first records.
    pub(super) fn sniff(path: &Path) -> io::Result<Sniffed> {
        let mut reader = LineReader::new(crate::files::open_regular(path)?, Position::default())?;
        let (mut looked_at, mut first_fault) = (0, None);
        while looked_at < MAX_RECORDS_TO_SNIFF
            && let Some(chunk) = reader.next_chunk()?
        {
            for record in chunk.records().take(MAX_RECORDS_TO_SNIFF) {
                looked_at += 1;
                let pieces = record.bytes.map_err(|fault| fault.to_string()).map(json::salvage);
                let parsed = pieces.and_then(|pieces| {
                    pieces
                        .iter()
                        .map(|piece| json::parse(piece).map(|line| Self::of_line(&line)))
                        .next_back()
                        .unwrap_or(Ok(None))
                });
                match parsed {
                    Ok(Some(format)) => return Ok(Sniffed::Known(format)),
                    Ok(None) => {}
                    Err(reason) => drop(first_fault.get_or_insert(format!("line {}: {reason}", record.line))),
                }
            }
        }
        Ok(if looked_at == 0 { Sniffed::Empty } else { Sniffed::Unknown(first_fault) })
    }

    fn of_line(line: &Entries) -> Option<Self> {
        let has = |key| line.get(key).json().is_some();
        if has("payload") && has("type") || has("record_type") {
            Some(Self::Codex)
        } else if has("sessionId") && has("type") || has("leafUuid") {
            Some(Self::Claude)
        } else if has("ts") && (has("type") || has("hook") || has("tool")) || has("type") && has("runtime") {
            Some(Self::Yakos)
        } else if has("skill") && (has("timestamp") || has("sprint")) {
            Some(Self::Receipts)
        } else {
            None
        }
    }
}

/// What a look at a file's first records showed.
pub(super) enum Sniffed {
    Known(Format),
    /// It has no whole record yet.
    Empty,
    /// With what was wrong with its first bad line, if it had one.
    Unknown(Option<String>),
}
