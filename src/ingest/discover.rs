//! Finds the files to read: in the usual places, or under the paths that the user named.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use super::source::{Source, Sources};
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
    pub(super) born_at: DateTime<Utc>,
    /// True when nothing writes to it any more, so that a last line without an end will not get one.
    pub(super) is_closed: bool,
}

/// The files found, and the places that could not be searched.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub(super) files: Vec<LogFile>,
    pub(super) problems: Vec<String>,
    pub(super) outside: Vec<Outside>,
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
    pub(crate) fn folder(&mut self, folder: &Path, depth: usize, is_wanted: impl Fn(&Path) -> bool) {
        self.found.search(folder, depth, Some(self.source), is_wanted);
    }

    /// Takes one file, if it exists.
    pub(crate) fn file(&mut self, path: PathBuf) {
        self.found.add(vec![path], Some(self.source), false);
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
    pub(super) fn in_usual_places(sources: &[&'static Source], settings: &Settings, projects: &[PathBuf]) -> Self {
        Self::of(sources, settings, true, projects)
    }

    /// The logs that live inside projects' own folders.
    pub(super) fn in_projects(sources: Sources, settings: &Settings, projects: &[PathBuf]) -> Self {
        Self::of(sources, settings, false, projects)
    }

    fn of(sources: &[&'static Source], settings: &Settings, is_everywhere: bool, projects: &[PathBuf]) -> Self {
        let mut found = Self::default();
        // A logged path may lead anywhere, and a folder that we may not enter is not our project.
        let projects: Vec<_> = projects.iter().filter(|project| project.read_dir().is_ok()).collect();
        for &source in sources.iter().filter(|source| settings.config.reads(source.name)) {
            let mut search = Search { found: &mut found, source, places: &settings.places };
            if is_everywhere {
                (source.find)(&settings.places, &mut search);
                for folder in settings.config.added_folders(source.name, &settings.places) {
                    if folder.is_file() {
                        search.file(folder);
                    } else {
                        search.folder(&folder, usize::MAX, source.is_named_like);
                    }
                }
            }
            if let Some(find) = source.find_in_project {
                projects.iter().for_each(|project| search.in_project(project, |search| find(project, search)));
            }
        }
        found.finish()
    }

    pub(super) fn under(paths: &[PathBuf], sources: Sources) -> Self {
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
                found.add(vec![path], None, true);
            }
        }
        found.finish()
    }

    fn search(
        &mut self,
        folder: &Path,
        depth: usize,
        source: Option<&'static Source>,
        is_wanted: impl Fn(&Path) -> bool,
    ) {
        let mut paths = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true) {
            match entry {
                Ok(entry) if !entry.file_type().is_dir() && is_wanted(entry.path()) => paths.push(entry.into_path()),
                // A link back to a folder above it leads to nothing new.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if !error.io_error().is_some_and(files::is_absent) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.problems.push(format!("cannot read {}: {cause}", error.path().unwrap_or(folder).display()));
                }
                _ => {}
            }
        }
        paths.sort_by_cached_key(|path| reading_order(path));
        self.add(paths, source, false);
    }

    fn add(&mut self, paths: Vec<PathBuf>, source: Option<&'static Source>, is_named: bool) {
        let described: Vec<_> = paths.into_par_iter().map(|path| (fs::metadata(&path), path)).collect();
        for (metadata, path) in described {
            match metadata {
                Ok(metadata) if metadata.is_file() => self.files.push(LogFile::new(path, source, is_named, &metadata)),
                Ok(_) => self.problems.push(format!("cannot read {}: not a regular file", path.display())),
                Err(error) if files::is_absent(&error) && !is_named => {}
                Err(error) => self.problems.push(format!("cannot read {}: {error}", path.display())),
            }
        }
    }

    /// Drops files found twice, and a compressed transcript whose plain twin exists.
    fn finish(mut self) -> Self {
        let mut seen = HashSet::new();
        self.files.retain(|file| seen.insert(file.path.clone().into_os_string()));
        self.files.retain(|file| {
            let is_compressed = file.source.is_some_and(|source| !source.rotates())
                && file.path.extension().is_some_and(|end| end == "zst");
            !is_compressed || !seen.contains(file.path.with_extension("").as_os_str())
        });
        // A link to a log that is read anyway costs nothing.
        self.outside.retain(|link| link.0.canonicalize().is_ok_and(|real| !seen.contains(real.as_os_str())));
        self.problems.sort();
        self.problems.dedup();
        self
    }
}

/// Claude Code keeps large tool output beside a transcript, and that can be any file.
pub(crate) fn is_spilled_output(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("tool-results"))
}

/// Oldest first: `x.ndjson.5` down to `x.ndjson.1`, then `x.ndjson`.
fn reading_order(path: &Path) -> (String, std::cmp::Reverse<u32>) {
    let text = path.to_string_lossy();
    let uncompressed = text.trim_end_matches(".gz").trim_end_matches(".zst");
    let rotation = uncompressed.rsplit_once('.').and_then(|(base, number)| Some((base, number.parse().ok()?)));
    let (base, number) = rotation.unwrap_or((uncompressed, 0));
    (base.to_owned(), std::cmp::Reverse(number))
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
            born_at: born.map_or(DateTime::UNIX_EPOCH, DateTime::from),
        }
    }
}
