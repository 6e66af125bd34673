//! Reads, replaces and removes the files of one part.
//!
//! New files get new names, the manifest is replaced last, and only then are the old files removed.
//! So a reader has one whole state or the other, whenever this is killed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use chrono::{DateTime, Utc};
use serde::Deserialize;
use walkdir::WalkDir;

use super::identity::random_id;
use super::record::Record;
use super::rows::{Month, NewRows};
use crate::base::{files, queries};
use crate::ingest::team::layout::{self, MANIFEST, Manifest, Newer, SharedFile, SharedProject, THREADS};
use crate::store::Store;

/// No reader or lake engine looks into a folder whose name starts with a dot.
const STAGING: &str = ".staging";

/// A part's folder, which need not exist.
pub(super) struct Part {
    pub(super) folder: PathBuf,
    /// Two stores may have one id, so they take turns.
    _turn: Option<File>,
}

/// What a part holds before it is changed.
pub(super) struct Contents {
    pub(super) folder: PathBuf,
    /// `None` if it is missing or damaged.
    pub(super) manifest: Option<Manifest>,
    pub(super) whole: Vec<SharedFile>,
    damaged: Vec<(SharedFile, anyhow::Error)>,
}

/// A logged path, and the name of its project in a part.
#[derive(Deserialize)]
pub(super) struct KnownAs {
    pub(super) path: Option<String>,
    pub(super) name: Option<String>,
}

impl Contents {
    pub(super) fn projects(&self) -> impl Iterator<Item = &SharedProject> {
        self.manifest.iter().flat_map(|manifest| &manifest.projects)
    }

    /// A table's whole files, for DuckDB.
    pub(super) fn globs(&self, table: &str) -> Vec<String> {
        self.whole.iter().filter(|file| file.table() == table).map(|file| file.glob(&self.folder)).collect()
    }

    pub(super) fn cannot_read(&self, table: &str) -> String {
        format!("cannot read {}; `--withdraw --as NAME` removes the part", self.folder.join(table).display())
    }

    /// Where the part and the store have threads in common, the most frequent first.
    pub(super) fn common_ground(&self, store: &Store) -> Result<Vec<KnownAs>> {
        let files = self.globs(THREADS);
        if files.is_empty() {
            return Ok(Vec::new());
        }
        store.set_variable("files", "json::varchar[]", serde_json::to_string(&files)?.into())?;
        store.rows(queries::text("team/known_threads.sql"), &[]).with_context(|| self.cannot_read(THREADS))
    }

    /// The files that already hold a month's rows.
    pub(super) fn files_of(&self, month: &Month) -> Vec<&SharedFile> {
        let is_months = |file: &&SharedFile| file.digest == month.digest;
        let is_damaged = self.damaged.iter().any(|(file, _)| is_months(&file));
        self.whole.iter().filter(|file| !is_damaged && is_months(file)).collect()
    }

    /// Fails if a file that cannot be read may hold rows that the new months lack.
    pub(super) fn check_mendable(&self, months: &[Month], record: &Record) -> Result<()> {
        let is_mended = |file: &SharedFile| {
            let mut of_file = months.iter().filter(|month| file.path.starts_with(&format!("{}/", month.folder())));
            of_file.any(|month| month.digest == file.digest || record.has_rows_of(file) && month.rows >= file.rows)
        };
        match self.damaged.iter().find(|(file, _)| !is_mended(file)) {
            None => Ok(()),
            Some((_, cause)) => Err(anyhow!(
                "cannot write to {}: {cause:#}, and this store may lack its rows; let the folder sync or restore the \
                 file, or give those rows up by removing its entry from {MANIFEST}",
                self.folder.display()
            )),
        }
    }
}

impl Part {
    pub(super) fn open(folder: PathBuf) -> Result<Self> {
        let turn = match File::open(&folder) {
            Err(error) if files::is_absent(&error) => None,
            opened => Some(opened.with_context(|| format!("cannot open {}", folder.display()))?),
        };
        // Where a file system has no such locks, the work goes on without.
        turn.as_ref().map(File::lock);
        Ok(Self { folder, _turn: turn })
    }

    fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.folder.display())
    }

    pub(super) fn contents(&self) -> Result<Contents> {
        let manifest = match Manifest::read(&self.folder) {
            Err(error) if error.is::<Newer>() => return Err(error.context(self.cannot_write())),
            read => read.ok().flatten(),
        };
        let listed = match &manifest {
            Some(manifest) => manifest.files.clone(),
            None if self.folder.exists() => SharedFile::found_in(&self.folder).with_context(|| {
                format!(
                    "{}, which lacks its {MANIFEST}; let the folder sync, or restore or delete this file",
                    self.cannot_write()
                )
            })?,
            None => Vec::new(),
        };
        let mut contents = Contents { folder: self.folder.clone(), manifest, whole: Vec::new(), damaged: Vec::new() };
        for file in listed {
            match file.check(&self.folder) {
                Ok(()) => contents.whole.push(file),
                Err(cause) => contents.damaged.push((file, cause)),
            }
        }
        Ok(contents)
    }

    /// Makes the part hold `rows`. It gets a new id unless one is given.
    pub(super) fn replace(
        &self,
        rows: &NewRows,
        earlier: &Contents,
        id: Option<String>,
        shared_at: DateTime<Utc>,
        record: Record,
    ) -> Result<()> {
        let manifest = Manifest {
            layout: layout::VERSION,
            id: id.or_else(|| Some(random_id())),
            shared_at,
            with_errors: rows.with_errors,
            projects: rows.projects.clone(),
            files: self.write_files(rows, earlier)?,
        };
        record.save(rows.store, &manifest, rows.months())?;
        self.publish(&manifest)
    }

    /// Writes the months that have changed, and returns the files of all. No reader sees them yet.
    fn write_files(&self, rows: &NewRows, earlier: &Contents) -> Result<Vec<SharedFile>> {
        let (changed, same): (Vec<&Month>, Vec<&Month>) =
            rows.months().iter().partition(|month| earlier.files_of(month).is_empty());
        let mut listed: Vec<SharedFile> = same.iter().flat_map(|month| earlier.files_of(month)).cloned().collect();
        let staging = self.folder.join(STAGING);
        files::remove_folder(&staging)?;
        files::create_folder(&staging)?;
        for of_table in changed.chunk_by(|one, other| one.table == other.table) {
            rows.write(of_table, &staging).with_context(|| self.cannot_write())?;
            for month in of_table {
                listed.extend(self.place(month, &staging).with_context(|| self.cannot_write())?);
            }
        }
        files::remove_folder(&staging)?;
        listed.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(listed)
    }

    /// Moves a month's files into the part. A file's name is its checksum, so none that is in use is replaced.
    fn place(&self, month: &Month, staging: &Path) -> Result<Vec<SharedFile>> {
        let mut placed = Vec::new();
        for draft in staging.join(month.folder()).read_dir()? {
            let draft = draft?.path();
            let (bytes, sha256) = layout::checksum(&draft)?;
            let path = format!("{}/{}.parquet", month.folder(), &sha256[..16]);
            let target = self.folder.join(&path);
            files::replace_with(&target, |new| {
                File::open(&draft).and_then(|file| file.sync_all())?;
                fs::rename(&draft, new).with_context(|| format!("cannot write {}", target.display()))
            })?;
            let rows = if placed.is_empty() { month.rows } else { 0 };
            placed.push(SharedFile { path, rows, bytes, sha256, digest: month.digest.clone() });
        }
        Ok(placed)
    }

    /// Replaces the manifest. Then it removes the files of earlier shares and of killed ones, and empty folders.
    fn publish(&self, manifest: &Manifest) -> Result<()> {
        let json = serde_json::to_string_pretty(manifest)? + "\n";
        files::write_atomically(&self.folder.join(MANIFEST), json.as_bytes())?;
        let listed: HashSet<PathBuf> = manifest.files.iter().map(|file| self.folder.join(&file.path)).collect();
        for entry in WalkDir::new(&self.folder).min_depth(1).contents_first(true) {
            let entry = entry.with_context(|| self.cannot_write())?;
            if entry.file_type().is_dir() {
                fs::remove_dir(entry.path()).ok();
            } else if entry.depth() > 1 && !listed.contains(entry.path()) {
                fs::remove_file(entry.path()).with_context(|| self.cannot_write())?;
            }
        }
        Ok(())
    }

    /// The part is emptied first, so that no later share takes in the files that a kill has left.
    pub(super) fn remove(self) -> Result<()> {
        self.publish(&Manifest {
            layout: layout::VERSION,
            id: None,
            shared_at: DateTime::UNIX_EPOCH,
            with_errors: false,
            projects: Vec::new(),
            files: Vec::new(),
        })?;
        files::remove_folder(&self.folder)?;
        // The person may have other machines.
        self.folder.parent().map(fs::remove_dir);
        Ok(())
    }
}
