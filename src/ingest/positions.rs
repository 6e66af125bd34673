//! Remembers how far each file has been read, and works out what is left to read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::changes::{Changes, Held};
use super::discover::{LogFile, is_document};
use super::reader::{Database, Fault, LineReader, MARK_BYTES, Position};
use super::source::{self, Claim, Source, Sources};
use super::{Context, Intake, Reader};
use crate::base::{files, queries};
use crate::store::{Store, table_row};

/// A file with something to read.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) file: LogFile,
    pub(super) source: &'static Source,
    pub(super) reader: Reader,
    /// As it was before the read, so that a change during the read is noticed.
    stamp: u64,
    pub(super) source_id: u64,
    pub(super) from: Position,
    /// What the parser knew at `from`.
    pub(super) state: Option<String>,
    pub(super) health: Health,
}

/// How well a file was understood, which is how a change of its format is noticed.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Health {
    pub(super) passed_over: i64,
    pub(super) without_usage: Option<i64>,
    pub(super) client_version: Option<String>,
    pub(super) last_at: Option<DateTime<Utc>>,
}

/// What reading a file left behind.
#[derive(Debug, Default)]
pub(super) struct Progress {
    pub(super) position: Position,
    pub(super) state: Option<String>,
    /// Of the lines just read.
    pub(super) health: Health,
    /// True when all of it belongs to an excluded project, whose name is not to be stored.
    pub(super) is_nameless: bool,
    /// True when it must be read again even if it does not change.
    pub(super) is_unsettled: bool,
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
        client_version: Option<String>,
        without_usage: Option<i64>,
        last_at: Option<DateTime<Utc>>,
    }
}

#[derive(Debug, Deserialize)]
struct Known {
    source_id: u64,
    file: Option<PathBuf>,
    file_hash: u64,
    format: String,
    parser_version: i64,
    size_bytes: u64,
    read_bytes: u64,
    read_lines: u64,
    head_hash: u64,
    tail_hash: u64,
    parser_state: Option<String>,
    #[serde(flatten)]
    health: Health,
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

pub(super) fn file_hash(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_bytes())
}

/// Equal only while the file, those that it depends on and its parser are as they were.
fn read_stamp(file: &LogFile, source: &Source) -> u64 {
    let others = match source.reader_for(&file.path) {
        Reader::Document(format) => (format.depends_on)(&file.path),
        Reader::Database(_) => vec![Database::log_of(&file.path)],
        _ => Vec::new(),
    };
    let mut marks = vec![file.stamp, source.parser_version as u64];
    for other in others.iter().filter_map(|path| path.metadata().ok()) {
        marks.extend([other.ino(), other.size(), other.mtime() as u64, other.mtime_nsec() as u64]);
    }
    xxh3_64_with_seed(&marks.iter().flat_map(|mark| mark.to_le_bytes()).collect::<Vec<_>>(), file_hash(&file.path))
}

/// Stands for the stamp of a file whose last line is awaited. It holds only until the file is closed.
fn waiting_stamp(read_stamp: u64) -> u64 {
    !read_stamp
}

/// The files that changed since they were last read.
pub(super) fn changed(store: &Store, sources: Sources, files: Vec<LogFile>) -> Result<Vec<LogFile>> {
    if files.is_empty() {
        return Ok(files);
    }
    let mut stamps = HashSet::with_capacity(files.len());
    store.each_key("select stamp from raw.sources where current", &[], |stamp| stamps.extend([stamp]))?;
    let has_changed = |file: &LogFile| {
        let candidates = file.source.as_ref().map_or(sources, std::slice::from_ref);
        let is_waiting = |source| !file.is_closed && stamps.contains(&waiting_stamp(read_stamp(file, source)));
        !candidates.iter().any(|source| stamps.contains(&read_stamp(file, source)) || is_waiting(source))
    };
    Ok(files.into_iter().filter(has_changed).collect())
}

fn continues(known: &Known, file: &LogFile) -> bool {
    known.read_bytes > 0 && files::open_regular(&file.path).is_ok_and(|opened| known.position().holds_for(&opened))
}

/// The logs that may turn up under another name, by the length and then the hash of their first bytes.
#[derive(Default)]
struct Displaced<'a>(BTreeMap<u64, HashMap<u64, Vec<&'a Known>>>);

impl<'a> Displaced<'a> {
    fn add(&mut self, known: &'a Known) {
        self.0.entry(known.read_bytes.min(MARK_BYTES)).or_default().entry(known.head_hash).or_default().push(known);
    }

    /// Removes the log that a file continues; of several, the one that was read furthest.
    fn take(&mut self, file: &LogFile) -> Option<&'a Known> {
        if self.0.is_empty() {
            return None;
        }
        let mut head = Vec::new();
        files::open_regular(&file.path).ok()?.take(MARK_BYTES).read_to_end(&mut head).ok()?;
        self.0.range_mut(..=head.len() as u64).rev().find_map(|(length, by_hash)| {
            let alike = by_hash.get_mut(&xxh3_64(&head[..*length as usize]))?;
            Some(alike.remove(alike.iter().position(|known| continues(known, file))?))
        })
    }
}

/// Decides for each changed file where to start. It must run inside the ingest's transaction.
pub(super) fn plan(
    store: &Store,
    context: &Context,
    changed: Vec<LogFile>,
    held: Held,
    changes: &mut Changes,
    intake: &mut Intake,
) -> Result<Vec<Job>> {
    let sources = context.sources;
    let hashes: HashSet<u64> = changed.iter().map(|file| file_hash(&file.path)).collect();
    let rotating: Vec<&str> = sources.iter().filter(|source| source.rotates()).map(|source| source.name).collect();
    let mut known: Vec<Known> = Vec::new();
    if held.has_sources {
        store.fill_keys("changed_files", hashes.iter().copied())?;
        known = store.rows(queries::text("ingest/known_sources.sql"), &[rotating.join(" ").into()])?;
    }
    let by_name: HashMap<u64, &Known> = known.iter().map(|source| (source.file_hash, source)).collect();
    let own: Vec<Option<&Known>> = (changed.iter())
        .map(|file| by_name.get(&file_hash(&file.path)).copied().filter(|source| continues(source, file)))
        .collect();
    let in_place: HashSet<u64> = own.iter().flatten().map(|own| own.source_id).collect();
    // A rotated or archived log turns up under another name, while its own name changes or goes.
    let mut displaced = Displaced::default();
    (known.iter())
        .filter(|log| rotating.contains(&log.format.as_str()) && log.read_bytes > 0)
        .filter(|log| !in_place.contains(&log.source_id))
        .filter(|log| hashes.contains(&log.file_hash) || log.file.as_ref().is_some_and(|file| !file.exists()))
        .for_each(|log| displaced.add(log));

    let (mut jobs, mut outdated, mut reparsed) = (Vec::new(), Vec::new(), Vec::new());
    for (file, own) in changed.into_iter().zip(own) {
        let earlier = own.or_else(|| file.source.is_none_or(Source::rotates).then(|| displaced.take(&file))?);
        let read_as = earlier.and_then(|earlier| sources.iter().copied().find(|source| source.name == earlier.format));
        // A corrected parser may no longer take the file for one of its own.
        let read_as = read_as.filter(|source| earlier.is_some_and(|read| read.parser_version == source.parser_version));
        let Some(source) = read_as.or(file.source).or_else(|| claimant(&file, sources, intake)) else { continue };
        if context.switched_off.contains(&source.name) {
            intake.skipped.push(format!("{}: your config switches {} off", file.path.display(), source.name));
            continue;
        }
        let (reader, stamp) = (source.reader_for(&file.path), read_stamp(&file, source));
        let mut job = Job {
            file,
            source,
            reader,
            stamp,
            source_id: stamp,
            from: Position::default(),
            state: None,
            health: Health::default(),
        };
        if let Reader::Document(_) | Reader::Database(_) = reader {
            // It may no longer hold all that it did, so a corrected parser replaces only the rows that it reads again.
            if let Some(before) = by_name.get(&file_hash(&job.file.path)).filter(|known| known.format == source.name) {
                job.source_id = before.source_id;
                reparsed.extend((before.parser_version != source.parser_version).then_some(before.source_id));
                job.state = before.parser_state.clone().filter(|_| before.parser_version == source.parser_version);
                job.health = Health { passed_over: 0, without_usage: None, ..before.health.clone() };
            }
        } else if let Some(earlier) = earlier {
            job.source_id = earlier.source_id;
            // A log that changed but did not grow was edited, perhaps between the two marks that we check.
            let may_be_edited = own.is_some_and(|own| own.size_bytes == job.file.size);
            if earlier.parser_version != source.parser_version {
                outdated.push(earlier.source_id);
            } else if !may_be_edited {
                (job.from, job.state) = (earlier.position(), earlier.parser_state.clone());
                job.health = earlier.health.clone();
            }
        }
        jobs.push(job);
    }
    if held.has_sources {
        // These have a new id, since no position leads to an earlier read of them.
        let is_unknown = |job: &&Job| job.source_id == job.stamp && job.is_read_by_line();
        outdated.extend(super::outdated::reads_of(store, &jobs.iter().filter(is_unknown).collect::<Vec<_>>())?);
    }
    if !outdated.is_empty() {
        changes.is_everything = true;
        store.fill_keys("outdated_sources", outdated)?;
        super::logs::drop_outdated(store, sources)?;
        store.script(queries::text("ingest/drop_outdated_rows.sql"))?;
    }
    if !reparsed.is_empty() {
        (changes.is_everything, changes.has_rows_aside) = (true, true);
        store.fill_keys("reparsed_sources", reparsed)?;
        store.script(queries::text("ingest/set_rows_aside.sql"))?;
    }
    if held.has_rejects {
        // A file that is read afresh shows its bad lines again, unless they have been mended.
        let resumed: HashSet<u64> = jobs.iter().filter(|job| job.from.bytes > 0).map(|job| job.source_id).collect();
        let afresh =
            known.iter().filter(|source| hashes.contains(&source.file_hash) && !resumed.contains(&source.source_id));
        store.fill_keys("sources_read_afresh", afresh.map(|source| source.source_id))?;
        store.script("delete from raw.rejects where source_id in (from sources_read_afresh)")?;
        // So does a last line that was cut short, unless its end has come after all.
        store.fill_keys("resumed_sources", resumed)?;
        let sql = "delete from raw.rejects where reason = ? and source_id in (from resumed_sources)";
        store.execute(sql, &[Fault::CutLine.to_string().into()])?;
    }
    Ok(jobs)
}

/// The one source that recognises a file. If there is none, the intake says why.
fn claimant(file: &LogFile, sources: Sources, intake: &mut Intake) -> Option<&'static Source> {
    let name = file.path.display();
    match Claim::on(&file.path, file.is_named, sources) {
        Ok(Claim::One(source)) => return Some(source),
        Ok(Claim::Several(claimants)) => {
            intake.problems.push(format!("{name}: it could be {}, so it was not read", source::any_of(&claimants)));
        }
        Ok(Claim::Empty) if is_document(&file.path) && file.size > 4 => {
            let message = format!("{name}: it holds no whole JSON object, so it may be cut short");
            if file.is_named { intake.problems.push(message) } else { intake.skipped.push(message) }
        }
        Ok(Claim::Empty | Claim::None(None)) if is_document(&file.path) && !file.is_named => {
            intake.other_json.push(file.path.clone());
        }
        Ok(Claim::Empty) => intake.skipped.push(format!("{name}: it holds no whole line yet")),
        Ok(Claim::TooLarge) => {
            let message =
                format!("{name}: it is over the limit of 64 MiB for a document whose content has to tell its source");
            if file.is_named { intake.problems.push(message) } else { intake.skipped.push(message) }
        }
        Ok(Claim::None(fault)) => {
            let fault = fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
            let message = format!("{name}: not {}{fault}", source::any_of(sources));
            if file.is_named { intake.problems.push(message) } else { intake.skipped.push(message) }
        }
        Err(error) => intake.problems.push(format!("cannot read {name}: {error}")),
    }
    None
}

impl Job {
    fn is_read_by_line(&self) -> bool {
        !matches!(self.reader, Reader::Document(_) | Reader::Database(_))
    }

    /// Opens the file at `from`, or at its start if it was rotated since the job was planned.
    pub(super) fn open(&self) -> io::Result<(LineReader, Position)> {
        let file = files::open_regular(&self.file.path)?;
        let from = if self.from.holds_for(&file) { self.from } else { Position::default() };
        Ok((LineReader::new(file, from)?.closed(self.file.is_closed), from))
    }

    pub(super) fn row(&self, progress: Progress, host: &str, now: DateTime<Utc>) -> SourceRow {
        let Progress { position, state, health, is_nameless, is_unsettled } = progress;
        let is_waiting = self.is_read_by_line() && !self.file.is_closed && position.bytes < self.file.size;
        SourceRow {
            source_id: self.source_id,
            file: (!is_nameless).then(|| files::path_text(&self.file.path)),
            file_hash: file_hash(&self.file.path),
            host: host.to_owned(),
            format: self.source.name.to_owned(),
            parser_version: self.source.parser_version,
            current: true,
            size_bytes: self.file.size as i64,
            stamp: match (is_unsettled, is_waiting) {
                (true, _) => 0,
                (false, true) => waiting_stamp(self.stamp),
                (false, false) => self.stamp,
            },
            read_bytes: position.bytes as i64,
            read_lines: position.lines as i64,
            head_hash: position.head_hash,
            tail_hash: position.tail_hash,
            parser_state: state,
            passed_over: self.health.passed_over + health.passed_over,
            read_at: now,
            client_version: health.client_version.or_else(|| self.health.client_version.clone()),
            without_usage: health.without_usage.map(|lines| lines + self.health.without_usage.unwrap_or(0)),
            last_at: health.last_at.max(self.health.last_at),
        }
    }
}

/// Saves the new read positions.
pub(super) fn save(store: &Store, held: Held, rows: &[SourceRow]) -> Result<()> {
    if held.has_sources {
        store.fill_keys("read_sources", rows.iter().flat_map(|row| [row.source_id, row.file_hash]))?;
        store.script(queries::text("ingest/retire_sources.sql"))?;
    }
    store.append("raw.sources", rows)
}
