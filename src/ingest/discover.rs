//! Finds the files to read: in the usual places, or under the paths that the user named.

use std::cell::RefCell;
use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::source::{Source, Sources};
use super::walk::{self, Entry};
use crate::base::bounds::Outside;
use crate::base::files;
use crate::settings::{Places, Settings};

/// No writer pauses for longer than this in the middle of a line.
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// A file that may hold new lines.
#[derive(Clone, Debug)]
pub(super) struct LogFile {
    pub(super) path: PathBuf,
    /// `None` when its content has to tell.
    pub(super) source: Option<&'static Source>,
    /// True when the user named this very file, so that passing over it would be an error.
    pub(super) is_named: bool,
    pub(super) size: u64,
    /// Changes whenever the file does.
    pub(super) stamp: u64,
    changed_at: DateTime<Utc>,
    pub(super) born_at: DateTime<Utc>,
    /// True when nothing writes to it any more, so that a last line without an end will not get one.
    pub(super) is_closed: bool,
}

/// The files found, and the places that could not be searched.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    pub(super) files: Vec<LogFile>,
    pub(super) problems: Vec<String>,
    pub(super) outside: Vec<Outside>,
}

/// The files that can be found without the store, so that they are listed once however often it is opened.
pub(crate) struct Listing {
    pub(super) sources: Sources,
    pub(super) found: Found,
    /// False if the user has named the places. Only then are the projects' own folders left out.
    pub(super) is_usual: bool,
}

impl Listing {
    /// Lists these files and folders, or the usual places if there are none.
    pub(crate) fn of(settings: &Settings, sources: Sources, paths: &[PathBuf]) -> Self {
        let is_usual = paths.is_empty();
        let found = if is_usual { Found::in_usual_places(sources, settings) } else { Found::under(paths, sources) };
        Self { sources, found, is_usual }
    }

    pub(crate) fn has_changed_since(&self, time: DateTime<Utc>) -> bool {
        self.found.files.iter().any(|file| file.changed_at > time)
    }
}

/// The search for one source's files.
pub(crate) struct Search<'a> {
    found: &'a mut Found,
    source: &'static Source,
    places: &'a Places,
}

impl Search<'_> {
    /// Searches in a project's folder, and leaves out the files that are links to somewhere else.
    pub(crate) fn in_project(&mut self, project: &Path, find: impl FnOnce(&mut Self)) {
        let earlier = self.found.files.len();
        find(self);
        if self.found.files.len() > earlier {
            let bounds = self.places.bounds(project);
            let leaving = self.found.files.extract_if(earlier.., |file| bounds.check(&file.path).is_err());
            self.found.outside.extend(leaving.map(|file| Outside(file.path)));
        }
    }

    /// Takes the wanted files down to this depth. A folder that does not exist holds none.
    pub(crate) fn folder(&mut self, folder: &Path, depth: usize, is_wanted: impl Fn(&Path) -> bool + Sync) {
        self.found.search(folder, depth, Some(self.source), is_wanted);
    }

    /// Takes one file, if it exists.
    pub(crate) fn file(&mut self, path: PathBuf) {
        self.found.file(path, Some(self.source), false);
    }
}

/// `path-log.ndjson.2.gz` gives `path-log`, if the file is a log at all.
pub(crate) fn log_stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let (stem, suffix) = name.split_once(".ndjson").or_else(|| name.split_once(".jsonl"))?;
    let is_scratch = [".lock", ".tmp", ".swp"].iter().any(|scratch| suffix.contains(scratch));
    (!is_scratch).then_some(stem)
}

/// Whether a file's name ends in `.json`, compressed or not.
pub(crate) fn is_document(path: &Path) -> bool {
    file_name(path).trim_end_matches(".gz").trim_end_matches(".zst").ends_with(".json")
}

/// A file's name; empty if it is not UTF-8.
pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

impl Found {
    pub(super) fn in_usual_places(sources: &[&'static Source], settings: &Settings) -> Self {
        let mut found = Self::default();
        for &source in sources.iter().filter(|source| settings.config.reads(source.name)) {
            let mut search = Search { found: &mut found, source, places: &settings.places };
            (source.find)(&settings.places, &mut search);
            for folder in settings.config.added_folders(source.name, &settings.places) {
                if folder.is_file() {
                    search.file(folder);
                } else {
                    search.folder(&folder, usize::MAX, source.is_named_like);
                }
            }
        }
        found
    }

    /// Adds the logs that live inside projects' own folders, each after the other files of its source.
    pub(super) fn and_in(mut self, projects: &[PathBuf], sources: &[&'static Source], settings: &Settings) -> Self {
        let earlier = self.files.len();
        // A logged path may lead anywhere, and a folder that we may not enter is not our project.
        let projects: Vec<_> = projects.iter().filter(|project| project.read_dir().is_ok()).collect();
        for &source in sources.iter().filter(|source| settings.config.reads(source.name)) {
            let Some(find) = source.find_in_project else { continue };
            let mut search = Search { found: &mut self, source, places: &settings.places };
            projects.iter().for_each(|project| search.in_project(project, |search| find(project, search)));
        }
        if self.files.len() > earlier {
            let name = |file: &LogFile| file.source.map(|source| source.name);
            self.files.sort_by_key(|file| sources.iter().position(|source| Some(source.name) == name(file)));
        }
        self.without_twins()
    }

    fn under(paths: &[PathBuf], sources: Sources) -> Self {
        let may_be_log = |path: &Path| {
            if is_document(path) {
                let is_package = path.components().any(|part| part.as_os_str() == "node_modules");
                !is_package && !sources.iter().any(|source| (source.is_sidecar)(path))
            } else {
                log_stem(path).is_some() || sources.iter().any(|source| (source.is_named_like)(path))
            }
        };
        let mut found = Self::default();
        for path in paths {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone());
            if path.is_dir() {
                found.search(&path, usize::MAX, None, |path| may_be_log(path) && !is_spilled_output(path));
            } else {
                found.file(path, None, true);
            }
        }
        found
    }

    fn search(
        &mut self,
        folder: &Path,
        depth: usize,
        source: Option<&'static Source>,
        is_wanted: impl Fn(&Path) -> bool + Sync,
    ) {
        let mut entries = walk::files_under(folder, depth, &is_wanted);
        entries.par_sort_unstable_by(|(one, _), (other, _)| by_reading_order(one, other));
        self.add(entries, source, false);
    }

    fn file(&mut self, path: PathBuf, source: Option<&'static Source>, is_named: bool) {
        let metadata = fs::metadata(&path);
        self.add(vec![(path, metadata)], source, is_named);
    }

    fn add(&mut self, entries: Vec<Entry>, source: Option<&'static Source>, is_named: bool) {
        for (path, metadata) in entries {
            match metadata {
                Ok(metadata) if metadata.is_file() => self.files.push(LogFile::new(path, source, is_named, &metadata)),
                Ok(_) => self.problems.push(format!("cannot read {}: not a regular file", path.display())),
                Err(error) if files::is_absent(&error) && !is_named => {}
                Err(error) => self.problems.push(format!("cannot read {}: {error}", path.display())),
            }
        }
    }

    /// Drops files found twice, and a compressed transcript whose plain twin exists.
    fn without_twins(mut self) -> Self {
        let mut seen: HashSet<&OsStr> = HashSet::with_capacity(self.files.len());
        let is_first: Vec<bool> = self.files.iter().map(|file| seen.insert(file.path.as_os_str())).collect();
        let has_plain_twin = |file: &LogFile| {
            file.source.is_some_and(|source| !source.rotates())
                && file.path.extension().is_some_and(|end| end == "zst")
                && seen.contains(file.path.with_extension("").as_os_str())
        };
        let stays: Vec<bool> =
            self.files.iter().zip(is_first).map(|(it, first)| first && !has_plain_twin(it)).collect();
        // A link to a log that is read anyway costs nothing.
        self.outside.retain(|link| link.0.canonicalize().is_ok_and(|real| !seen.contains(real.as_os_str())));
        self.files = self.files.into_iter().zip(stays).filter_map(|(file, stays)| stays.then_some(file)).collect();
        self.problems.sort();
        self.problems.dedup();
        self
    }
}

/// The logs and documents in a file's folder, with itself, in the order in which a rotation would have written them.
pub(crate) fn neighbours(path: &Path) -> Rc<[PathBuf]> {
    /// A folder, and when it last changed.
    type State = (PathBuf, Option<SystemTime>);
    thread_local! {
        /// A folder's files are read one after another, and listing it for each would take quadratic time.
        static LAST: RefCell<(State, Rc<[PathBuf]>)> = RefCell::default();
    }
    let folder = path.parent().unwrap_or(path);
    let state = (folder.to_owned(), folder.metadata().and_then(|metadata| metadata.modified()).ok());
    LAST.with_borrow_mut(|last| {
        if last.0 != state {
            let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let mut paths: Vec<_> = entries.filter(|path| is_document(path) || log_stem(path).is_some()).collect();
            paths.sort_unstable_by(|one, other| by_reading_order(one, other));
            *last = (state, paths.into());
        }
        Rc::clone(&last.1)
    })
}

/// Claude Code keeps large tool output beside a transcript, and that can be any file.
pub(crate) fn is_spilled_output(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("tool-results"))
}

fn by_reading_order(one: &Path, other: &Path) -> Ordering {
    reading_order(one).cmp(&reading_order(other)).then_with(|| one.cmp(other))
}

/// Oldest first: `x.ndjson.5` down to `x.ndjson.1`, then `x.ndjson`.
fn reading_order(path: &Path) -> (&[u8], Reverse<u32>) {
    let name = path.as_os_str().as_bytes();
    let uncompressed = name.strip_suffix(b".gz").or_else(|| name.strip_suffix(b".zst")).unwrap_or(name);
    let digits = uncompressed.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (base, number) = uncompressed.split_at(uncompressed.len() - digits);
    let rotation = base.strip_suffix(b".").and_then(|base| Some((base, str::from_utf8(number).ok()?.parse().ok()?)));
    let (base, number) = rotation.unwrap_or((uncompressed, 0));
    (base, Reverse(number))
}

impl LogFile {
    fn new(path: PathBuf, source: Option<&'static Source>, is_named: bool, metadata: &Metadata) -> Self {
        let marks = [metadata.ino(), metadata.size(), metadata.ctime() as u64, metadata.ctime_nsec() as u64];
        let born = metadata.created().or_else(|_| metadata.modified());
        let is_idle = metadata.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > LONGEST_PAUSE));
        let is_archived =
            path.extension().is_some_and(|end| end == "gz" || end == "zst") || reading_order(&path).1.0 > 0;
        Self {
            is_closed: is_idle || is_archived,
            path,
            source,
            is_named,
            size: metadata.len(),
            stamp: xxh3_64(marks.map(u64::to_le_bytes).as_flattened()),
            changed_at: DateTime::from_timestamp(metadata.ctime(), metadata.ctime_nsec() as u32).unwrap_or_default(),
            born_at: born.map_or(DateTime::UNIX_EPOCH, DateTime::from),
        }
    }
}
