//! Remembers how far each file has been read, and works out what is left to read.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::discover::LogFile;
use super::format::Sniffed;
use super::reader::{LineReader, Position};
use super::{Format, Intake};
use crate::store::{Store, table_row};
use crate::{files, queries};

/// A file with something to read.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) file: LogFile,
    pub(super) format: Format,
    pub(super) source_id: u64,
    pub(super) from: Position,
    /// What the parser knew at `from`.
    pub(super) state: Option<String>,
    pub(super) passed_over: i64,
}

/// What reading a file left behind.
#[derive(Debug, Default)]
pub(super) struct Progress {
    pub(super) position: Position,
    pub(super) state: Option<String>,
    pub(super) passed_over: i64,
    /// True when all of it belongs to an excluded project, whose name is not to be stored.
    pub(super) is_nameless: bool,
}

table_row! {
    pub(super) struct SourceRow {
        source_id: u64,
        file: Option<String>,
        file_hash: u64,
        host: String,
        format: String,
        parser_version: i64,
        current: bool,
        size_bytes: i64,
        stamp: u64,
        read_bytes: i64,
        read_lines: i64,
        head_hash: u64,
        tail_hash: u64,
        parser_state: Option<String>,
        passed_over: i64,
        read_at: DateTime<Utc>,
    }
}

#[derive(Debug, Deserialize)]
struct Known {
    source_id: u64,
    file: Option<PathBuf>,
    file_hash: u64,
    format: Format,
    parser_version: i64,
    size_bytes: u64,
    read_bytes: u64,
    read_lines: u64,
    head_hash: u64,
    tail_hash: u64,
    parser_state: Option<String>,
    passed_over: i64,
}

impl Known {
    fn position(&self) -> Position {
        Position {
            bytes: self.read_bytes,
            lines: self.read_lines,
            head_hash: self.head_hash,
            tail_hash: self.tail_hash,
        }
    }
}

fn file_hash(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_bytes())
}

/// Equal only while both the file and its parser are as they were.
fn read_stamp(file: &LogFile, format: Format) -> u64 {
    xxh3_64_with_seed(
        &[file.stamp, format.parser_version() as u64].map(u64::to_le_bytes).concat(),
        file_hash(&file.path),
    )
}

/// The files that changed since they were last read.
pub(super) fn changed(store: &Store, mut files: Vec<LogFile>) -> Result<Vec<LogFile>> {
    let mut stamps = HashSet::new();
    store.each_key("select stamp from raw.sources where current", &[], |stamp| stamps.extend([stamp]))?;
    let any_format = [Format::Yakos, Format::Receipts, Format::Claude, Format::Codex];
    files.retain(|file| {
        let formats = file.format.as_ref().map_or(&any_format[..], std::slice::from_ref);
        !formats.iter().any(|format| stamps.contains(&read_stamp(file, *format)))
    });
    Ok(files)
}

/// Decides for each changed file where to start. It must run inside the ingest's transaction.
pub(super) fn plan(store: &Store, changed: Vec<LogFile>, intake: &mut Intake) -> Result<Vec<Job>> {
    let hashes: HashSet<u64> = changed.iter().map(|file| file_hash(&file.path)).collect();
    store.fill_keys("changed_files", hashes.iter().copied())?;
    let known: Vec<Known> = store.rows(queries::text("ingest/known_sources.sql"), &[])?;
    let by_name: HashMap<u64, &Known> = known.iter().map(|source| (source.file_hash, source)).collect();
    // A rotated or archived log turns up under another name, while its own name changes or goes.
    let mut displaced: Vec<&Known> = (known.iter())
        .filter(|source| !source.format.is_transcript())
        .filter(|source| hashes.contains(&source.file_hash) || source.file.as_ref().is_some_and(|file| !file.exists()))
        .collect();
    let continues = |source: &Known, file: &LogFile| {
        files::open_regular(&file.path).is_ok_and(|opened| source.position().holds_for(&opened))
    };
    let own: Vec<Option<&Known>> = (changed.iter())
        .map(|file| by_name.get(&file_hash(&file.path)).copied().filter(|source| continues(source, file)))
        .collect();
    displaced.retain(|source| !own.iter().flatten().any(|own| own.source_id == source.source_id));

    let (mut jobs, mut outdated) = (Vec::new(), Vec::new());
    for (file, own) in changed.into_iter().zip(own) {
        let moved = || {
            let may_have_moved = !file.format.is_some_and(Format::is_transcript);
            let at = displaced.iter().position(|source| may_have_moved && continues(source, &file))?;
            Some(displaced.swap_remove(at))
        };
        let source = own.or_else(moved);
        let Some(format) = source.map(|source| source.format).or_else(|| format_of(&file, intake)) else { continue };
        let source_id = source.map_or_else(|| read_stamp(&file, format), |source| source.source_id);
        outdated.extend(source.filter(|source| source.parser_version != format.parser_version()).map(|_| source_id));
        // A log that changed but did not grow was edited, perhaps between the two marks that we check.
        let may_be_edited = own.is_some_and(|own| own.size_bytes == file.size);
        let resumed = source.filter(|source| source.parser_version == format.parser_version() && !may_be_edited);
        jobs.push(Job {
            file,
            format,
            source_id,
            from: resumed.map(Known::position).unwrap_or_default(),
            state: resumed.and_then(|source| source.parser_state.clone()),
            passed_over: resumed.map_or(0, |source| source.passed_over),
        });
    }
    if !outdated.is_empty() {
        store.fill_keys("outdated_sources", outdated)?;
        store.script(queries::text("ingest/drop_outdated_rows.sql"))?;
    }
    if !known.is_empty() {
        // A file that is read afresh shows its bad lines again, unless they have been mended.
        let resumed: HashSet<u64> = jobs.iter().filter(|job| job.from.bytes > 0).map(|job| job.source_id).collect();
        let afresh =
            known.iter().filter(|source| hashes.contains(&source.file_hash) && !resumed.contains(&source.source_id));
        store.fill_keys("sources_read_afresh", afresh.map(|source| source.source_id))?;
        store.script("delete from raw.rejects where source_id in (from sources_read_afresh)")?;
    }
    Ok(jobs)
}

fn format_of(file: &LogFile, intake: &mut Intake) -> Option<Format> {
    let name = file.path.display();
    match file.format.map_or_else(|| Format::sniff(&file.path), |format| Ok(Sniffed::Known(format))) {
        Ok(Sniffed::Known(format)) => return Some(format),
        Ok(Sniffed::Empty) => intake.skipped.push(format!("{name}: it holds no whole line yet")),
        Ok(Sniffed::Unknown(fault)) => {
            let fault = fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
            let message =
                format!("{name}: not a yakOS log, a Claude Code or Codex transcript, or a receipts file{fault}");
            if file.is_named { intake.problems.push(message) } else { intake.skipped.push(message) }
        }
        Err(error) => intake.problems.push(format!("cannot read {name}: {error}")),
    }
    None
}

impl Job {
    /// Opens the file at `from`, or at its start if it was rotated since the job was planned.
    pub(super) fn open(&self) -> io::Result<(LineReader, Position)> {
        let file = files::open_regular(&self.file.path)?;
        let from = if self.from.holds_for(&file) { self.from } else { Position::default() };
        Ok((LineReader::new(file, from)?, from))
    }

    pub(super) fn row(&self, progress: Progress, host: &str, now: DateTime<Utc>) -> SourceRow {
        let Progress { position, state, passed_over, is_nameless } = progress;
        SourceRow {
            source_id: self.source_id,
            file: (!is_nameless).then(|| files::path_text(&self.file.path)),
            file_hash: file_hash(&self.file.path),
            host: host.to_owned(),
            format: self.format.name().to_owned(),
            parser_version: self.format.parser_version(),
            current: true,
            size_bytes: self.file.size as i64,
            stamp: read_stamp(&self.file, self.format),
            read_bytes: position.bytes as i64,
            read_lines: position.lines as i64,
            head_hash: position.head_hash,
            tail_hash: position.tail_hash,
            parser_state: state,
            passed_over: self.passed_over + passed_over,
            read_at: now,
        }
    }
}

/// Saves the new read positions.
pub(super) fn save(store: &Store, rows: &[SourceRow]) -> Result<()> {
    store.script("create or replace temp table read_sources as from raw.sources limit 0")?;
    store.append("read_sources", rows)?;
    store.script(queries::text("ingest/save_sources.sql"))
}
