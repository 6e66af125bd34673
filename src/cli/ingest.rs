//! `retrolog ingest`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::{Exit, print, tell, tell_problems};
use crate::archive::Archive;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;
use crate::text::{counted, grouped, printable};
use crate::{activity, queries};

/// How many rejected lines are shown; the rest are a query away.
const MAX_REJECTS_SHOWN: usize = 5;

/// Take in new log lines; every other command does this first
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog ingest                    The usual places of yakOS, Claude Code and Codex
  retrolog ingest ~/backup/old-logs  A folder; each file's format is told by its content")]
pub(super) struct Args {
    /// Files and folders to read instead of the usual places
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Holdings {
    dispatches: i64,
    model_calls: i64,
    tool_calls: i64,
    projects: i64,
    unplaced: i64,
}

#[derive(Deserialize)]
struct Reject {
    file: Option<String>,
    line: u64,
    reason: String,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let mut archive = Archive::open_untouched(super::settings(flags, Defaults::Everything)?, Access::Sealed)?;
    archive.ingest(&args.paths)?;
    let Archive { store, settings, intake, problems } = &archive;
    intake.skipped.iter().for_each(|why| tell(&format!("skipped {why}")));
    if intake.files_found == 0 && args.paths.is_empty() {
        tell(&activity::no_logs(&settings.places));
    }
    if intake.lines_rejected > 0 {
        let shown = (intake.lines_rejected.min(MAX_REJECTS_SHOWN) as u64).into();
        for Reject { file, line, reason } in store.rows(queries::text("ingest/latest_rejects.sql"), &[shown])? {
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
    let held: Holdings = store.row(queries::text("ingest/holdings.sql"), &[])?;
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
    Ok(tell_problems(problems))
}
