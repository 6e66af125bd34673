//! The layout of a team folder, which docs/team.md describes. It is a stored format.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::base::files;
use crate::base::text::pattern;
use crate::settings::team::values_of;

pub(crate) const VERSION: u32 = 2;

/// Lake engines pass over a file whose name starts with an underscore.
pub(crate) const MANIFEST: &str = "_manifest.json";

/// The table that has the errors.
pub(crate) const TOOL_CALLS: &str = "tool_calls";

/// The table that tells which conversations a part has, and how much of each.
pub(crate) const THREADS: &str = "threads";

/// The month of rows that have no time.
pub(crate) const NO_MONTH: &str = "0000-00";

static FILE_NAME: LazyLock<Regex> = pattern!(r"^[a-z_]+/month=[0-9-]+/[0-9A-Za-z_][0-9A-Za-z_.-]*\.parquet$");

fn person_folder(team: &Path, person: &str) -> PathBuf {
    team.join(format!("person={person}"))
}

pub(crate) fn part_folder(team: &Path, person: &str, machine: &str) -> PathBuf {
    person_folder(team, person).join(format!("machine={machine}"))
}

/// The ids of a person's parts, in order.
pub(crate) fn machines_of(team: &Path, person: &str) -> io::Result<Vec<String>> {
    values_of("machine", &person_folder(team, person))
}

/// What one machine's part holds. A file counts only while this lists it.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Manifest {
    pub(crate) layout: u32,
    /// Random, and the same for as long as the part lasts, wherever the folder is moved. Layout 1 has none.
    pub(crate) id: Option<String>,
    pub(crate) shared_at: DateTime<Utc>,
    /// True when the last share was asked for the text of errors.
    #[serde(default)]
    pub(crate) with_errors: bool,
    pub(crate) projects: Vec<SharedProject>,
    pub(crate) files: Vec<SharedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct SharedProject {
    /// The value of the rows' `project`.
    pub(crate) name: String,
    /// False when the name is only a folder's.
    pub(crate) is_repository: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct SharedFile {
    /// `TABLE/month=YYYY-MM/NAME.parquet`.
    pub(crate) path: String,
    pub(crate) rows: u64,
    pub(crate) bytes: u64,
    pub(crate) sha256: String,
    /// By this its writer tells whether the month has changed. Readers do not need it.
    #[serde(default)]
    pub(crate) digest: String,
}

/// A part that this version must not read or replace.
#[derive(Debug, thiserror::Error)]
#[error("a newer version of retrolog wrote it (layout {0}; this version knows up to {VERSION}); upgrade retrolog")]
pub(crate) struct Newer(u32);

impl Manifest {
    /// `None` when the part has none.
    pub(crate) fn read(part: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            layout: u32,
        }
        let Some(text) = files::read_text(&part.join(MANIFEST))? else { return Ok(None) };
        let damaged = || format!("its {MANIFEST} is damaged or half synced");
        let Versioned { layout } = serde_json::from_str(&text).with_context(damaged)?;
        if layout > VERSION {
            bail!(Newer(layout));
        }
        let manifest: Self = serde_json::from_str(&text).with_context(damaged)?;
        if let Some(file) = manifest.files.iter().find(|file| !FILE_NAME.is_match(&file.path)) {
            bail!("its {MANIFEST} lists {}, which is no file of a part", file.path);
        }
        Ok(Some(manifest))
    }
}

impl SharedFile {
    pub(crate) fn table(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// Its whole path for DuckDB, which reads a file's name as a glob.
    pub(crate) fn glob(&self, part: &Path) -> String {
        let path = files::path_text(&part.join(&self.path));
        path.chars().map(|c| if "*?[".contains(c) { format!("[{c}]") } else { c.into() }).collect()
    }

    /// The files of a part that lacks a manifest, as far as their names tell. A name is the start of a checksum.
    pub(crate) fn found_in(part: &Path) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for entry in WalkDir::new(part).min_depth(3).max_depth(3).sort_by_file_name() {
            let whole = entry?.into_path();
            let path = files::path_text(whole.strip_prefix(part)?);
            if FILE_NAME.is_match(&path) {
                let (bytes, sha256) = checksum(&whole).with_context(|| format!("cannot read {path}"))?;
                ensure!(path.ends_with(&format!("/{}.parquet", &sha256[..16])), "{path} is damaged or half synced");
                found.push(Self { path, rows: 0, bytes, sha256, digest: String::new() });
            }
        }
        Ok(found)
    }

    /// Fails unless the file is the one that was shared.
    pub(crate) fn check(&self, part: &Path) -> Result<()> {
        let (path, name) = (part.join(&self.path), &self.path);
        let (bytes, sha256) = match checksum(&path) {
            Err(error) if files::is_absent(&error) => bail!("{name} is missing, or not synced yet"),
            read => read.with_context(|| format!("cannot read {name}"))?,
        };
        ensure!((bytes, &sha256) == (self.bytes, &self.sha256), "{name} is damaged or half synced");
        Ok(())
    }
}

/// A file's size and SHA-256.
pub(crate) fn checksum(path: &Path) -> io::Result<(u64, String)> {
    let (mut file, mut hash, mut buffer, mut bytes) = (files::open_regular(path)?, Sha256::new(), [0; 1 << 16], 0);
    while let read @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..read]);
        bytes += read as u64;
    }
    Ok((bytes, hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()))
}
