//! Reads append-only logs into the store, each line exactly once.

mod discover;
mod forgotten;
mod format;
mod json;
mod lines;
mod placement;
mod prices;
mod reader;
mod receipt_lines;
mod receipts;
mod rejects;
mod shell;
mod sources;
mod transcripts;
mod yakos;

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use chrono::{DateTime, Utc};
use indicatif::{ProgressBar, ProgressStyle};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::discover::usual_places;
use self::discover::{Found, LogFile};
use self::format::Format;
use self::placement::{Placement, SeenPaths};
pub(crate) use self::receipt_lines::receipt_lines;
use self::rejects::Reject;
use self::sources::{Job, Progress, SourceRow};
use crate::projects::Project;
use crate::queries;
use crate::settings::Settings;
use crate::store::{Location, Store};

/// A load smaller than this is over before a progress bar could be read.
const LARGE_LOAD_BYTES: u64 = 64 << 20;

/// What one ingest did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Intake {
    pub(crate) files_found: usize,
    /// The files that had changed.
    pub(crate) files_read: usize,
    /// The lines parsed, including those that another file had already brought.
    pub(crate) lines_read: u64,
    /// The lines of those that the store already held.
    pub(crate) lines_known: u64,
    pub(crate) lines_rejected: usize,
    /// The lines of a type that their parser does not know.
    pub(crate) lines_passed_over: u64,
    /// Files in a named folder that are no logs, each with why.
    pub(crate) skipped: Vec<String>,
    /// Files and folders that could not be read.
    pub(crate) problems: Vec<String>,
}

/// What the readers of all formats share.
struct Context {
    placement: Placement,
    progress: ProgressBar,
    host: String,
    now: DateTime<Utc>,
}

/// What is saved once all files have been read.
#[derive(Default)]
struct Harvest {
    sources: Vec<SourceRow>,
    rejects: Vec<Reject>,
    paths: SeenPaths,
    lines_read: u64,
    lines_known: u64,
    lines_passed_over: u64,
    problems: Vec<String>,
}

impl Harvest {
    /// Notes how reading a file ended. After a failure its position stays, so it is tried again.
    fn note(&mut self, job: &Job, ended: std::io::Result<Progress>, context: &Context) {
        match ended {
            Ok(progress) => {
                self.lines_passed_over += progress.passed_over as u64;
                self.sources.push(job.row(progress, &context.host, context.now));
            }
            // It was rotated or cleaned up since we listed it.
            Err(error) if crate::files::is_absent(&error) => {}
            Err(error) => self.problems.push(format!("cannot read {}: {error}", job.file.path.display())),
        }
    }
}

/// Takes in new lines from `paths`, or from the usual places and these projects' folders.
///
/// Rows and read positions are written in one transaction, so a kill loses and doubles nothing.
pub(crate) fn ingest(store: &Store, settings: &Settings, paths: &[PathBuf]) -> Result<Intake> {
    let mut intake = Intake::default();
    let placement = Placement::new(settings)?;
    prices::save(store, settings)?;
    let context = Context { placement, progress: ProgressBar::hidden(), host: host_name(), now: settings.clock.now };
    if !paths.is_empty() {
        take_in(store, Found::under(paths), &context, &mut intake)?;
        return Ok(intake);
    }
    let projects = project_folders(store, settings)?;
    take_in(store, Found::in_usual_places(&settings.places, &projects), &context, &mut intake)?;
    // The logs may have named projects for the first time, and those have logs of their own.
    if intake.files_read > 0 {
        let mut new_projects = project_folders(store, settings)?;
        new_projects.retain(|project| !projects.contains(project));
        if !new_projects.is_empty() {
            take_in(store, Found::in_projects(&new_projects), &context, &mut intake)?;
        }
    }
    Ok(intake)
}

/// Drops the projects that the config keeps out of the store.
pub(crate) fn without_excluded(mut projects: Vec<Project>, settings: &Settings) -> Result<Vec<Project>> {
    if !settings.config.exclude_projects.is_empty() {
        let placement = Placement::new(settings)?;
        projects.retain(|project| !placement.excludes(&project.name));
    }
    Ok(projects)
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn project_folders(store: &Store, settings: &Settings) -> Result<Vec<PathBuf>> {
    let mut folders: Vec<PathBuf> = store.column("select distinct project from raw.paths order by project", &[])?;
    folders.retain(|folder| folder.is_absolute() && *folder != settings.project.root);
    folders.push(settings.project.root.clone());
    Ok(folders)
}

fn take_in(store: &Store, found: Found, context: &Context, intake: &mut Intake) -> Result<()> {
    intake.files_found += found.files.len();
    intake.problems.extend(found.problems);
    let changed = sources::changed(store, found.files)?;
    if changed.is_empty() {
        return context.placement.save(store, &SeenPaths::default());
    }
    let loaded = store.transaction(|| load(store, changed, context, intake));
    context.progress.finish_and_clear();
    loaded.with_context(|| match store.location() {
        Location::File(path) => format!("cannot write to the store {}, so it is as it was", path.display()),
        Location::Memory => "cannot load the logs".into(),
    })
}

fn load(store: &Store, changed: Vec<LogFile>, context: &Context, intake: &mut Intake) -> Result<()> {
    let jobs = sources::plan(store, changed, intake)?;
    let bytes: u64 = jobs.iter().map(|job| job.file.size.saturating_sub(job.from.bytes)).sum();
    let (transcripts, line_logs): (Vec<Job>, Vec<Job>) = jobs.into_iter().partition(|job| job.format.is_transcript());

    let mut harvest = Harvest::default();
    let mut read = || {
        lines::load(store, &line_logs, context, &mut harvest)?;
        transcripts::load(store, &transcripts, context, &mut harvest)
    };
    if bytes < LARGE_LOAD_BYTES {
        read()?;
    } else {
        show_progress(&context.progress, bytes);
        store.on_one_thread(read)?;
    }

    intake.files_read += harvest.sources.len();
    intake.lines_read += harvest.lines_read;
    intake.lines_known += harvest.lines_known;
    intake.lines_passed_over += harvest.lines_passed_over;
    // The reason for a reject may quote its line, so an excluded project's are not kept either.
    let excluded: HashSet<u64> =
        harvest.sources.iter().filter(|row| row.file.is_none()).map(|row| row.source_id).collect();
    harvest.rejects.retain(|reject| !excluded.contains(&reject.source_id));
    intake.lines_rejected += rejects::save(store, &harvest.rejects)?;
    intake.problems.append(&mut harvest.problems);
    forgotten::withhold_names(store, &mut harvest)?;
    sources::save(store, &harvest.sources)?;
    context.placement.save(store, &harvest.paths)?;
    link(store)
}

/// Derives dispatches from transcripts and hook logs, and joins them up with the dispatch log.
pub(crate) fn link(store: &Store) -> Result<()> {
    let has_sessions =
        "select exists (from raw.threads) or exists (from raw.hook_events) or exists (from raw.thread_owners)";
    if store.column::<bool>(has_sessions, &[])? == [false] {
        return store.script(
            "delete from raw.session_dispatches; delete from raw.headless_runs; delete from raw.meta where name = 'linked'",
        );
    }
    let inputs: Vec<String> = store.column(queries::text("ingest/link_inputs.sql"), &[])?;
    let script = queries::text("ingest/link.sql");
    let digest = format!("{:x}", xxh3_64(format!("{inputs:?}{script}").as_bytes()));
    if store.meta("linked")?.as_ref() == Some(&digest) {
        return Ok(());
    }
    store.script(script)?;
    store.set_meta("linked", &digest)
}

fn show_progress(bar: &ProgressBar, bytes: u64) {
    if std::io::stderr().is_terminal() {
        let style = ProgressStyle::with_template("Reading logs {wide_bar} {bytes}/{total_bytes}, {eta} left");
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_length(bytes);
        bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
    } else {
        writeln!(std::io::stderr(), "Reading {} of logs", indicatif::HumanBytes(bytes)).ok();
    }
}

/// The same cases on every run of a property test.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases: 2000, rng_seed, failure_persistence: None, ..Default::default() }
}
