//! What a source of logs says about itself, and which source a file belongs to.

use std::io;
use std::path::{Path, PathBuf};

use super::Advice;
use super::controls::Controls;
use super::discover::{Search, is_document};
use super::json::{self, Entries};
use super::logs::LogFormat;
use super::reader::{Database, Fault, LineReader, Position};
use super::transcripts::{DatabaseFormat, DocumentFormat, OpenParser};
use crate::base::files;
use crate::settings::Places;

/// How many records are looked at before a file counts as unknown.
const MAX_RECORDS_TO_SNIFF: usize = 200;

/// A program whose files retrolog reads.
#[derive(Debug)]
pub(crate) struct Source {
    /// The value of the columns `source` and `format`, and of `--source`.
    pub(crate) name: &'static str,
    /// The program's name, as its makers write it.
    pub(crate) title: &'static str,
    /// What one of its files is called.
    pub(crate) noun: &'static str,
    /// Raise it when the parser is corrected: the files that survive are read again.
    pub(crate) parser_version: i64,
    /// False for a source that tells of no dispatch and no model call.
    pub(crate) logs_work: bool,
    /// Where its files usually are, as people are told.
    pub(crate) usual_places: fn(&Places) -> Vec<PathBuf>,
    /// Finds its files in those places.
    pub(crate) find: fn(&Places, &mut Search),
    /// Finds the files that it keeps inside a project's own folder.
    pub(crate) find_in_project: Option<fn(&Path, &mut Search)>,
    /// The environment variables that move or add a place.
    pub(crate) variables: &'static [&'static str],
    /// Whether a file in a folder that the user's config adds is one of its own.
    pub(crate) is_named_like: fn(&Path) -> bool,
    /// Whether a JSON file only goes with another of its files, and so is not read by itself.
    pub(crate) is_sidecar: fn(&Path) -> bool,
    /// The facts that its files cannot give, as people are told.
    pub(crate) lacks: &'static [&'static str],
    /// How its client is set or told.
    pub(crate) advice: Advice,
    /// Which settings its client has, and where.
    pub(crate) controls: Controls,
    /// A source that also recognises this one's records. A record that both recognise belongs to this one.
    pub(crate) resembles: Option<&'static str>,
    /// Whether a record could only be from one of its files.
    pub(crate) recognises: fn(&Entries) -> bool,
    pub(crate) reader: Reader,
}

/// How a source's files are read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reader {
    /// JSON lines without ids. A line is known by its text, and its file may be rotated.
    Log(LogFormat),
    /// JSON lines whose facts have ids of their own.
    Transcript(OpenParser),
    /// JSON that is read whole, since it is rewritten or its records depend on later ones.
    Document(DocumentFormat),
    /// An SQLite database, which its program may be writing.
    Database(DatabaseFormat),
    /// One of the others, by the file's name.
    ByName(fn(&Path) -> Reader),
}

/// The sources that a run knows.
pub(crate) type Sources = &'static [&'static Source];

impl Source {
    /// The one source that recognises a file.
    pub(crate) fn of_file(path: &Path, sources: Sources) -> Option<&'static Self> {
        if let Ok(Claim::One(source)) = Claim::on(path, true, sources) { Some(source) } else { None }
    }

    pub(super) fn rotates(&self) -> bool {
        matches!(self.reader, Reader::Log(_))
    }

    pub(super) fn reader_for(&self, path: &Path) -> Reader {
        if let Reader::ByName(choose) = self.reader { choose(path) } else { self.reader }
    }
}

/// What a look at a file's first records showed.
pub(super) enum Claim {
    One(&'static Source),
    Several(Vec<&'static Source>),
    /// It has no whole record yet.
    Empty,
    /// It is one JSON document, and too large to look into.
    TooLarge,
    /// With what was wrong with its first bad line, if it had one.
    None(Option<String>),
}

impl Claim {
    /// The first record that any source recognises decides.
    pub(super) fn on(path: &Path, is_named: bool, sources: Sources) -> io::Result<Self> {
        if Database::is_at(path) {
            return Ok(Self::on_database(path, sources));
        }
        // A folder holds all kinds of JSON files, and none of them is a log of lines.
        let takes = |source: &&Source| match source.reader_for(path) {
            Reader::Document(_) => true,
            Reader::Database(_) => false,
            _ => is_named || !is_document(path),
        };
        let mut reader = LineReader::new(files::open_regular(path)?, Position::default())?;
        let (mut looked_at, mut first_fault) = (0, None);
        let claimants = |piece: &Vec<u8>| {
            let line = json::parse(piece)?;
            let mut found: Vec<_> =
                sources.iter().copied().filter(takes).filter(|source| (source.recognises)(&line)).collect();
            let resembled: Vec<_> = found.iter().filter_map(|source| source.resembles).collect();
            found.retain(|source| !resembled.contains(&source.name));
            Ok(found)
        };
        while looked_at < MAX_RECORDS_TO_SNIFF
            && let Some(chunk) = reader.next_chunk()?
        {
            for record in chunk.records().take(MAX_RECORDS_TO_SNIFF) {
                if looked_at == 0 && record.bytes == Err(Fault::TooLong) && is_document(path) {
                    return Ok(Self::TooLarge);
                }
                looked_at += 1;
                let pieces = record.bytes.map_err(|fault| fault.to_string()).map(json::salvage);
                match pieces.and_then(|pieces| pieces.last().map_or(Ok(Vec::new()), claimants)) {
                    Ok(found) if found.is_empty() => {}
                    Ok(found) => return Ok(Self::among(found)),
                    Err(reason) => drop(first_fault.get_or_insert(format!("line {}: {reason}", record.line))),
                }
            }
        }
        Ok(if looked_at == 0 { Self::Empty } else { Self::None(first_fault) })
    }

    fn on_database(path: &Path, sources: Sources) -> Self {
        let database = match Database::open(path) {
            Ok(database) => database,
            Err(error) => return Self::None(Some(error.to_string())),
        };
        let recognises = |source: &&Source| matches!(source.reader_for(path), Reader::Database(format) if (format.recognises)(&database));
        Self::among(sources.iter().copied().filter(recognises).collect())
    }

    fn among(claimants: Vec<&'static Source>) -> Self {
        match claimants[..] {
            [] => Self::None(None),
            [one] => Self::One(one),
            _ => Self::Several(claimants),
        }
    }
}

/// "a yakOS log, a Claude Code transcript or a Codex session".
pub(super) fn any_of(sources: &[&Source]) -> String {
    let article = |title: &str| if title.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" };
    let file = |source: &&Source| format!("{} {} {}", article(source.title), source.title, source.noun);
    let files: Vec<String> = sources.iter().map(file).collect();
    crate::base::text::listed(&files, "or")
}
