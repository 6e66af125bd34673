//! Reads logs into the store, each record exactly once.

mod advice;
mod changes;
pub(crate) mod controls;
pub(crate) mod discover;
mod empty_databases;
pub(crate) mod forgotten;
pub(crate) mod json;
mod link;
pub(crate) mod logs;
mod outdated;
pub(crate) mod placement;
mod positions;
pub(crate) mod prices;
pub(crate) mod profiles;
mod pull_requests;
pub(crate) mod reader;
mod rejects;
pub(crate) mod shell;
pub(crate) mod signature;
mod source;
pub(crate) mod team;
pub(crate) mod transcripts;
mod walk;

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use chrono::{DateTime, Utc};
use indicatif::{ProgressBar, ProgressStyle};

pub(crate) use self::advice::Advice;
use self::changes::{Changes, Held};
pub(crate) use self::discover::Listing;
use self::discover::{Found, LogFile};
use self::placement::{Placement, SeenPaths};
use self::positions::{Job, Progress, SourceRow};
use self::pull_requests::LoggedProject;
use self::rejects::Reject;
pub(crate) use self::source::{Reader, Source, Sources};
use crate::base::bounds::Outside;
use crate::base::{queries, text};
use crate::settings::projects::Project;
use crate::settings::{Location, Settings};
use crate::store::Store;

/// A load smaller than this is over before a progress bar could be read.
const LARGE_LOAD_BYTES: u64 = 64 << 20;

/// The tables whose rows follow from those of others.
pub(crate) const DERIVED: [&str; 8] = [
    "raw.model_names",
    "raw.session_dispatches",
    "raw.headless_runs",
    "raw.thread_owners",
    "raw.steps",
    "raw.carried_results",
    "raw.spent_time",
    "raw.start_items",
];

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
    /// JSON files in a named folder that no source recognises.
    pub(crate) other_json: Vec<PathBuf>,
    /// Files and folders that could not be read.
    pub(crate) problems: Vec<String>,
    /// Logs in a project that were not read, since they are links that leave it.
    pub(crate) outside: Vec<Outside>,
    pub(crate) warnings: Vec<String>,
}

/// What the readers of all sources share.
struct Context {
    sources: Sources,
    /// The names of the sources that the user's config switches off.
    switched_off: Vec<&'static str>,
    placement: Placement,
    progress: ProgressBar,
    keeps_titles: bool,
    host: String,
    now: DateTime<Utc>,
}

/// What is saved once all files have been read.
#[derive(Default)]
struct ReadSoFar {
    changes: Changes,
    sources: Vec<SourceRow>,
    rejects: Vec<Reject>,
    paths: SeenPaths,
    lines_read: u64,
    lines_known: u64,
    lines_passed_over: u64,
    problems: Vec<String>,
    skipped: Vec<String>,
}

impl ReadSoFar {
    /// Notes how reading a file ended. After a failure its position stays, so it is tried again.
    fn note(&mut self, job: &Job, ended: std::io::Result<Progress>, context: &Context) {
        match ended {
            Ok(progress) => {
                self.lines_passed_over += progress.health.passed_over as u64;
                self.sources.push(job.row(progress, &context.host, context.now));
            }
            // It was rotated or cleaned up since we listed it.
            Err(error) if crate::base::files::is_absent(&error) => {}
            Err(error) => self.problems.push(format!("cannot read {}: {error}", job.file.path.display())),
        }
    }
}

/// Takes in new lines from the listed files and, unless the user named those, from the projects' folders.
///
/// Rows and read positions are written in one transaction, so a kill loses and doubles nothing.
pub(crate) fn ingest(store: &Store, settings: &Settings, listing: &Listing) -> Result<Intake> {
    let sources = listing.sources;
    let mut intake = Intake::default();
    check_config(settings, sources)?;
    // What is derived and stored must not depend on a project's own view.
    store.clear_view()?;
    let placement = Placement::new(settings)?;
    let new_prices = prices::NewPrices::unless_stored(store, settings)?;
    let context = Context {
        sources,
        switched_off: sources.iter().map(|source| source.name).filter(|name| !settings.config.reads(name)).collect(),
        placement,
        progress: ProgressBar::hidden(),
        keeps_titles: settings.config.keep_titles,
        host: host_name(),
        now: settings.clock.now,
    };
    let mut logged = LoggedProject::all(store)?;
    let projects = if listing.is_usual { project_folders(&logged, settings) } else { Vec::new() };
    let changed = changed_of(store, listing.found.clone().and_in(&projects, sources, settings), sources, &mut intake)?;
    if !changed.is_empty() || new_prices.is_some() || context.placement.is_outdated(store)? {
        take_in(store, changed, new_prices, &context, &mut intake)?;
        logged = LoggedProject::all(store)?;
    }
    // The logs may have named projects for the first time, and those have logs of their own.
    if listing.is_usual && intake.files_read > 0 {
        let mut new_projects = project_folders(&logged, settings);
        new_projects.retain(|project| !projects.contains(project));
        let changed =
            changed_of(store, Found::default().and_in(&new_projects, sources, settings), sources, &mut intake)?;
        if !changed.is_empty() {
            take_in(store, changed, None, &context, &mut intake)?;
            logged = LoggedProject::all(store)?;
        }
    }
    if listing.is_usual {
        intake.warnings = context.placement.idle_aliases(store, settings)?;
    }
    pull_requests::update(store, settings, &logged)?;
    Ok(intake)
}

/// Whether a migration has left projects and prices to be worked out again, or the threads have lost their owners.
pub(crate) fn is_unsettled(store: &Store) -> Result<bool> {
    store.holds(queries::text("ingest/is_unsettled.sql"), &[])
}

/// Works out projects, prices and the derived tables from the user's config alone, and reads no log.
pub(crate) fn settle(store: &Store, settings: &Settings) -> Result<()> {
    store.transaction(|| {
        prices::save(store, settings)?;
        Placement::new(settings)?.save_afresh(store)?;
        derive_again(store)?;
        store.script("delete from raw.meta where name = 'unsettled'")
    })
}

fn check_config(settings: &Settings, sources: Sources) -> Result<()> {
    let names: Vec<&str> = sources.iter().map(|source| source.name).collect();
    if let Some(name) = settings.config.sources.keys().find(|name| !names.contains(&name.as_str())) {
        let (origin, known) = (settings.config_origin(), text::listed(&names, "and"));
        bail!("{origin}: [sources.{name}] names no source; the sources are {known}");
    }
    Ok(())
}

/// How many files a source has in its places right now, and which of them could not be searched or gave nothing.
pub(crate) fn count_files(store: &Store, settings: &Settings, source: &'static Source) -> Result<(usize, Vec<String>)> {
    let projects = project_folders(&LoggedProject::all(store)?, settings);
    let found = Found::in_usual_places(&[source], settings).and_in(&projects, &[source], settings);
    Ok((found.files.len(), [found.problems, empty_databases::of_source(store, source)?].concat()))
}

/// Drops the projects that the config keeps out of the store.
pub(crate) fn without_excluded(mut projects: Vec<Project>, settings: &Settings) -> Result<Vec<Project>> {
    if !settings.config.exclude_projects.is_empty() {
        let placement = Placement::new(settings)?;
        // A team's project is named after its remote, and only its root is a folder of ours.
        let folder = |project: &Project| {
            settings.team.as_ref().map_or(project.name.clone(), |_| project.root.display().to_string())
        };
        projects.retain(|project| !placement.excludes(&folder(project)));
    }
    Ok(projects)
}

/// An agent's name without the prefix that it has as a yakOS plugin agent.
pub(crate) fn agent_name(name: &str) -> String {
    name.trim().trim_start_matches("yakos:").to_owned()
}

pub(crate) fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn project_folders(logged: &[LoggedProject], settings: &Settings) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = logged.iter().map(|logged| PathBuf::from(&logged.project)).collect();
    folders.dedup();
    folders.retain(|folder| folder.is_absolute() && *folder != settings.project.root);
    folders.push(settings.project.root.clone());
    folders
}

/// Notes what was found, and returns the files that have changed since they were read.
fn changed_of(store: &Store, found: Found, sources: Sources, intake: &mut Intake) -> Result<Vec<LogFile>> {
    intake.files_found += found.files.len();
    intake.problems.extend(found.problems);
    intake.outside.extend(found.outside);
    positions::changed(store, sources, found.files)
}

fn take_in(
    store: &Store,
    changed: Vec<LogFile>,
    new_prices: Option<prices::NewPrices>,
    context: &Context,
    intake: &mut Intake,
) -> Result<()> {
    let loaded = store.transaction(|| {
        new_prices.map_or(Ok(()), |prices| prices.save(store))?;
        pull_requests::expect_news(store)?;
        load(store, changed, context, intake)
    });
    context.progress.finish_and_clear();
    loaded.with_context(|| match store.location() {
        Location::File(path) => format!("cannot write to the store {}, so it is as it was", path.display()),
        Location::Memory => "cannot load the logs".into(),
    })
}

fn load(store: &Store, changed: Vec<LogFile>, context: &Context, intake: &mut Intake) -> Result<()> {
    let held = Held::by(store)?;
    let mut so_far = ReadSoFar { changes: Changes::since(held), ..ReadSoFar::default() };
    let jobs = positions::plan(store, context, changed, held, &mut so_far.changes, intake)?;
    let bytes: u64 = jobs.iter().map(|job| job.file.size.saturating_sub(job.from.bytes)).sum();
    let (mut line_logs, mut transcripts) = (Vec::new(), Vec::new());
    for job in jobs {
        match job.reader {
            Reader::Log(_) => line_logs.push(job),
            _ => transcripts.push(job),
        }
    }

    if bytes >= LARGE_LOAD_BYTES {
        show_progress(&context.progress, bytes);
    }
    store.on_one_thread(|| {
        logs::load(store, &line_logs, context, &mut so_far)?;
        transcripts::load(store, &transcripts, held, context, &mut so_far)
    })?;

    intake.files_read += so_far.sources.len();
    intake.lines_read += so_far.lines_read;
    intake.lines_known += so_far.lines_known;
    intake.lines_passed_over += so_far.lines_passed_over;
    // The reason for a reject may quote its line, so an excluded project's are not kept either.
    let excluded: HashSet<u64> =
        so_far.sources.iter().filter(|row| row.file.is_none()).map(|row| row.source_id).collect();
    so_far.rejects.retain(|reject| !excluded.contains(&reject.source_id));
    intake.lines_rejected += rejects::save(store, &so_far.rejects)?;
    intake.problems.append(&mut so_far.problems);
    intake.skipped.append(&mut so_far.skipped);
    if held.has_forgotten {
        forgotten::withhold_names(store, &mut so_far)?;
    }
    positions::save(store, held, &so_far.sources)?;
    let has_moved_paths = context.placement.save(store, &so_far.paths)?;
    so_far.changes.alters_runs = has_moved_paths || !line_logs.is_empty();
    if !transcripts.is_empty() {
        prices::look_up_models(store)?;
    }
    derive(store, &so_far.changes)
}

/// Empties the tables of [`DERIVED`], and fills them from the rows that are stored.
pub(crate) fn derive_again(store: &Store) -> Result<()> {
    DERIVED.iter().try_for_each(|table| store.script(&format!("delete from {table}")))?;
    prices::look_up_models(store)?;
    derive(store, &Changes::everything())?;
    store.note_profiled()
}

/// Brings what follows from the sessions' rows up to date, inside the transaction that changed them.
fn derive(store: &Store, changes: &Changes) -> Result<()> {
    if !store.holds(queries::text("ingest/has_sessions.sql"), &[])? {
        return Ok(());
    }
    link::update(store, changes)?;
    profiles::save(store)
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

#[cfg(test)]
use crate::base::seeded;
