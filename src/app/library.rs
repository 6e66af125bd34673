//! The crate's public face. It is small because whatever is here has to stay.

use std::fmt;
use std::path::{Path, PathBuf};

use polars::prelude::DataFrame;

use super::explore::Explorer;
use crate::analysis::plan;
use crate::audits::{self, Request};
use crate::ingest::Listing;
use crate::rules::{Check, Finding};
use crate::settings::{Defaults, GlobalFlags, Settings};
use crate::sources;
use crate::store::{Access, Archive};

/// Which store to open, and what to cover. Each method stands for the program's flag of that name.
///
/// The default is the program's own store and config, every project and all time.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options(GlobalFlags);

impl Options {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this folder as the home, and ignores the environment variables that move files.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self(GlobalFlags { home: Some(folder.into()), ..self.0 })
    }

    /// The store's file; `:memory:` keeps nothing.
    pub fn db(self, file: impl Into<PathBuf>) -> Self {
        Self(GlobalFlags { db: Some(file.into()), ..self.0 })
    }

    /// Reads this config instead of the project's and the user's.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        Self(GlobalFlags { config: Some(file.into()), ..self.0 })
    }

    /// Covers one project, given by its folder or its name.
    pub fn project(self, project: impl Into<String>) -> Self {
        Self(GlobalFlags { project: Some(project.into()), ..self.0 })
    }

    /// Starts the window at a date, an RFC 3339 time, or an age such as `7d`.
    pub fn since(self, when: impl Into<String>) -> Self {
        Self(GlobalFlags { since: Some(when.into()), ..self.0 })
    }

    /// Ends the window, in the forms of [`Self::since`]. A date includes that day.
    pub fn until(self, when: impl Into<String>) -> Self {
        Self(GlobalFlags { until: Some(when.into()), ..self.0 })
    }

    /// The zone for days and weeks, such as `Europe/Berlin`. The default is the system's.
    pub fn tz(self, zone: impl Into<String>) -> Self {
        Self(GlobalFlags { tz: Some(zone.into()), ..self.0 })
    }

    /// Fixes the clock at a date or an RFC 3339 time.
    pub fn now(self, time: impl Into<String>) -> Self {
        Self(GlobalFlags { now: Some(time.into()), ..self.0 })
    }
}

/// An open store. Other processes wait for it until it is dropped, so keep it no longer than needed,
/// and open one file only once at a time.
pub struct Store {
    archive: Archive,
    options: Options,
}

/// What an audit found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Audited {
    /// How each rule fared.
    pub checks: Vec<Check>,
    /// The worst first, without those that the config ignores.
    pub findings: Vec<Finding>,
    /// Inputs that could not be read, and named audits that had nothing to examine.
    pub problems: Vec<String>,
}

impl Store {
    /// Opens the store, creating or migrating it if need be. It takes in nothing by itself.
    ///
    /// # Errors
    ///
    /// An option or the config is invalid, the file is no store or is from a newer version, or
    /// another process has held it for 30 seconds.
    pub fn open(options: Options) -> Result<Self, Error> {
        let settings = Settings::resolve(&options.0, Defaults::Everything).map_err(Error)?;
        Ok(Self { archive: super::upgrade::open(settings, Access::Sealed).map_err(Error)?, options })
    }

    /// Takes in the new lines of the logs in the usual places.
    ///
    /// Returns a message for each file that could not be read; the others are still taken in.
    pub fn ingest(&mut self) -> Result<Vec<String>, Error> {
        self.take_in(&[])
    }

    /// Like [`Self::ingest`], for one file or folder. The format is told by the content.
    pub fn ingest_path(&mut self, path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        self.take_in(&[path.as_ref().to_owned()])
    }

    fn take_in(&mut self, paths: &[PathBuf]) -> Result<Vec<String>, Error> {
        let listing = Listing::of(&self.archive.settings, sources::ALL, paths);
        super::ingest::take_in(&mut self.archive, &listing).map_err(Error)?;
        Ok(self.archive.problems.clone())
    }

    /// Runs the named audits, such as `dispatch`, or with no name all that apply, and records the run unless
    /// the config excludes the project.
    ///
    /// Without [`Options::since`], it covers the 30 days up to the window's end. It never records a
    /// stamp, fixes a file, probes a tool or goes online.
    ///
    /// # Errors
    ///
    /// A name is no audit's. A rule that fails is a [`Check`] with [`Status::Error`](crate::Status::Error).
    pub fn audit(&mut self, audits: &[&str]) -> Result<Audited, Error> {
        let mut run = || {
            let request = Request {
                audits: audits.iter().map(|name| audits::named(name)).collect::<Result<_, _>>()?,
                ..Request::default()
            };
            super::ingest::focus(&mut self.archive)?;
            // Findings are compared with the period before, so an audit's window needs both ends.
            let bounded = Settings::resolve(&self.options.0, Defaults::Recent { days: 30 })?.window;
            let window = std::mem::replace(&mut self.archive.settings.window, bounded);
            let result = plan::audit(&self.archive, &request);
            self.archive.settings.window = window;
            self.archive.store.drop_aside().and(result)
        };
        let result = run().map_err(Error)?;
        Ok(Audited { checks: result.checks, findings: result.findings, problems: result.problems })
    }

    /// Runs one query over the public tables and the `window_` views.
    ///
    /// Whole numbers become `Int64` (UBIGINT stays `UInt64`), other numbers `Float64`, times
    /// `Datetime` in UTC, dates `Date` and lists `List`. Booleans stay, and the rest becomes text.
    ///
    /// # Errors
    ///
    /// The SQL has a mistake, is not a single query, would alter the store, or touches a file.
    pub fn sql(&mut self, query: &str) -> Result<DataFrame, Error> {
        super::ingest::focus(&mut self.archive).map_err(Error)?;
        Explorer::new(&self.archive).provide_for(query).map_err(Error)?;
        self.archive.store.refuse_files(query).map_err(Error)?;
        self.archive.store.users_frame(query).map_err(Error)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Store").field("location", self.archive.store.location()).finish_non_exhaustive()
    }
}

/// Why something could not be done. Its text names the cause, and its wording may change.
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

/// The same as the text, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
