//! `retrolog ingest`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::analysis::activity;
use crate::app::ingest::{self, Reject};
use crate::base::text::{counted, grouped, listed, printable};
use crate::settings::{Defaults, GlobalFlags};
use crate::sources;
use crate::store::Access;

/// How many rejected lines are shown; the rest are a query away.
const MAX_REJECTS_SHOWN: usize = 5;

/// A folder may hold any number of JSON files that are no logs.
const MAX_OTHER_JSON_SHOWN: usize = 20;

/// Take in new log lines; every other command does this first
#[derive(Debug, clap::Args)]
#[command(after_help = format!("\
Examples:
  retrolog ingest                    The usual places of {}
  retrolog ingest ~/backup/old-logs  A folder; each file's format is told by its content",
    listed(&sources::of_work().map(|source| source.title).collect::<Vec<_>>(), "and")))]
pub(super) struct Args {
    /// Files and folders to read instead of the usual places
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    args.paths.iter().try_for_each(|path| ingest::refuse_tables(path))?;
    let settings = super::settings(flags, Defaults::Everything)?;
    let (archive, intake) = ingest::ingested(settings, Access::ReadOnly, &args.paths)?;
    super::warn(&crate::ingest::prices::warnings(&archive.settings)?);
    super::warn(&intake.warnings);
    intake.skipped.iter().for_each(|why| tell(&format!("skipped {why}")));
    for path in intake.other_json.iter().take(MAX_OTHER_JSON_SHOWN) {
        tell(&format!("skipped {}: no source recognises it", path.display()));
    }
    if let Some(more @ 1..) = intake.other_json.len().checked_sub(MAX_OTHER_JSON_SHOWN) {
        tell(&format!("skipped {} that no source recognises", counted(more, "more JSON file")));
    }
    if intake.files_found == 0 && args.paths.is_empty() {
        tell(&activity::no_logs(&archive.settings.places));
    }
    if intake.lines_rejected > 0 {
        let shown = intake.lines_rejected.min(MAX_REJECTS_SHOWN);
        for Reject { file, line, reason } in ingest::latest_rejects(&archive, shown)? {
            tell(&format!("rejected {}:{line}: {}", printable(&file.unwrap_or_default()), printable(&reason)));
        }
    }

    let new_lines = intake.lines_read.saturating_sub(intake.lines_known);
    let mut out = format!(
        "Read {} from {} of {}",
        counted(new_lines, "new line"),
        intake.files_read,
        counted(intake.files_found, "file")
    );
    for (count, words) in [
        (intake.lines_rejected as u64, "rejected (see the table rejects)"),
        (intake.lines_passed_over, "of an unknown type passed over"),
        (intake.lines_known, "more already known"),
    ] {
        if count > 0 {
            write!(out, "; {} {words}", grouped(count))?;
        }
    }
    let held = ingest::holdings(&archive)?;
    write!(
        out,
        ".\nThe store holds {}, {} and {} in {}",
        counted(held.dispatches, "dispatch"),
        counted(held.model_calls, "model call"),
        counted(held.tool_calls, "tool call"),
        counted(held.projects, "project")
    )?;
    if held.unplaced > 0 {
        write!(out, "; {} could not be placed in a project", counted(held.unplaced, "dispatch"))?;
    }
    print(&(out + ".\n"))?;
    Ok(tell_problems(&archive.problems))
}
