//! Finds the files to read: in the usual places, or under the paths that the user named.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rayon::prelude::*;
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use super::Format;
use crate::files;
use crate::settings::Places;

const HOOK_LOGS: [&str; 3] = ["path-log", "team-lifecycle", "supervisor-buffer"];
pub(super) const RECEIPTS_FILE: &str = "docs/context/skill-receipts.jsonl";

/// A file that may hold new lines.
#[derive(Clone, Debug)]
pub(super) struct LogFile {
    pub(super) path: PathBuf,
    /// `None` when its content has to tell.
    pub(super) format: Option<Format>,
    /// True when the user named this very file, so that passing over it would be an error.
    pub(super) is_named: bool,
    pub(super) size: u64,
    /// Changes whenever the file does.
    pub(super) stamp: u64,
    pub(super) born_at: DateTime<Utc>,
}

/// The files found, and the places that could not be searched.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub(super) files: Vec<LogFile>,
    pub(super) problems: Vec<String>,
}

/// Where logs are looked for, in words.
pub(crate) fn usual_places(places: &Places) -> Vec<String> {
    let mut looked = vec![format!("{}/dispatch-log*.ndjson*", places.yakos_state_folder().display())];
    looked.extend(places.path_variable("YAKOS_DISPATCH_LOG").map(|path| files::path_text(&path)));
    looked.push(format!("{}/*/work", places.yakos_control_folder().display()));
    looked.extend(transcript_folders(places).iter().map(|(folder, _)| files::path_text(folder)));
    looked.iter().map(|place| places.abbreviate(place)).collect()
}

fn transcript_folders(places: &Places) -> Vec<(PathBuf, Format)> {
    let claude = places.claude_folders().into_iter().map(|folder| (folder.join("projects"), Format::Claude));
    let codex = ["sessions", "archived_sessions"].map(|name| (places.codex_folder().join(name), Format::Codex));
    claude.chain(codex).collect()
}

/// `path-log.ndjson.2.gz` gives `path-log`, if the file is a log at all.
pub(super) fn log_stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let (stem, suffix) = name.split_once(".ndjson").or_else(|| name.split_once(".jsonl"))?;
    let is_scratch = [".lock", ".tmp", ".swp"].iter().any(|scratch| suffix.contains(scratch));
    (!is_scratch).then_some(stem)
}

pub(super) fn is_hook_log(path: &Path) -> bool {
    log_stem(path).is_some_and(|stem| HOOK_LOGS.contains(&stem))
}

impl Found {
    pub(super) fn in_usual_places(places: &Places, projects: &[PathBuf]) -> Self {
        let mut found = Self::default();
        let is_state_log =
            |path: &Path| log_stem(path).is_some_and(|stem| stem.starts_with("dispatch-log") || stem == "launch-log");
        found.search(&places.yakos_state_folder(), 1, Some(Format::Yakos), is_state_log);
        // To some of yakOS's writers the variable names a folder, and to others a file.
        match places.path_variable("YAKOS_DISPATCH_LOG") {
            Some(folder) if folder.is_dir() => found.search(&folder, 1, Some(Format::Yakos), is_state_log),
            Some(file) => {
                let is_rotation =
                    |path: &Path| path == file || files::path_text(path).starts_with(&format!("{}.", file.display()));
                let is_lock = |path: &Path| path.extension().is_some_and(|end| end == "lock");
                found.search(file.parent().unwrap_or(&file), 1, Some(Format::Yakos), |path| {
                    is_rotation(path) && !is_lock(path)
                });
            }
            None => {}
        }
        let yakos_projects = places.yakos_projects();
        let control_folders = yakos_projects.keys().map(|name| places.yakos_control_folder().join(name));
        let owners = control_folders.chain(yakos_projects.values().cloned());
        for work in owners.map(|owner| owner.join("work")).chain(places.path_variable("YAKOS_WORK_DIR")) {
            found.search_work_folder(&work);
        }
        found.search_projects(projects);
        for (folder, format) in transcript_folders(places) {
            let is_transcript =
                |path: &Path| log_stem(path).is_some_and(|stem| stem != "journal") && !is_spilled_output(path);
            found.search(&folder, usize::MAX, Some(format), is_transcript);
        }
        found.finish()
    }

    /// The logs that live inside projects' own folders.
    pub(super) fn in_projects(projects: &[PathBuf]) -> Self {
        let mut found = Self::default();
        found.search_projects(projects);
        found.finish()
    }

    fn search_projects(&mut self, projects: &[PathBuf]) {
        // A logged path may lead anywhere, and a folder that we may not enter is not our project.
        let projects = projects.iter().filter(|project| project.read_dir().is_ok());
        projects.clone().for_each(|project| self.search_work_folder(&project.join("work")));
        self.add(projects.map(|project| project.join(RECEIPTS_FILE)).collect(), Some(Format::Receipts), false);
    }

    fn search_work_folder(&mut self, work: &Path) {
        self.search(&work.join("archive"), 3, Some(Format::Yakos), is_hook_log);
        self.search(&work.join("current"), 2, Some(Format::Yakos), is_hook_log);
    }

    pub(super) fn under(paths: &[PathBuf]) -> Self {
        let mut found = Self::default();
        for path in paths {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.clone());
            if path.is_dir() {
                found.search(&path, usize::MAX, None, |path| log_stem(path).is_some() && !is_spilled_output(path));
            } else {
                found.add(vec![path], None, true);
            }
        }
        found.finish()
    }

    fn search(&mut self, folder: &Path, depth: usize, format: Option<Format>, is_wanted: impl Fn(&Path) -> bool) {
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
        self.add(paths, format, false);
    }

    fn add(&mut self, paths: Vec<PathBuf>, format: Option<Format>, is_named: bool) {
        let described: Vec<_> = paths.into_par_iter().map(|path| (fs::metadata(&path), path)).collect();
        for (metadata, path) in described {
            match metadata {
                Ok(metadata) if metadata.is_file() => self.files.push(LogFile::new(path, format, is_named, &metadata)),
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
            let is_compressed =
                file.format == Some(Format::Codex) && file.path.extension().is_some_and(|end| end == "zst");
            !is_compressed || !seen.contains(file.path.with_extension("").as_os_str())
        });
        self.problems.sort();
        self.problems.dedup();
        self
    }
}

/// Claude Code keeps large tool output beside a transcript, and that can be any file.
fn is_spilled_output(path: &Path) -> bool {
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
    fn new(path: PathBuf, format: Option<Format>, is_named: bool, metadata: &Metadata) -> Self {
        let marks = [metadata.ino(), metadata.size(), metadata.ctime() as u64, metadata.ctime_nsec() as u64];
        let born = metadata.created().or_else(|_| metadata.modified());
        Self {
            path,
            format,
            is_named,
            size: metadata.len(),
            stamp: xxh3_64(marks.map(u64::to_le_bytes).as_flattened()),
            born_at: born.map_or(DateTime::UNIX_EPOCH, DateTime::from),
        }
    }
}
