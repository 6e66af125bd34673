//! `retrolog report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::audit::{FailOn, Gate};
use super::source_flag::SourceFlag;
use super::{Exit, print};
use crate::analysis::report::Report;
use crate::app::report::{self, DEFAULTS, default_folder};
use crate::app::setup;
use crate::audits::Request;
use crate::base::text::{listed, printable};
use crate::render::terminal::Terminal;
use crate::settings::GlobalFlags;
use crate::store::{Access, Archive};

/// Write the retrospective as HTML, Markdown and JSON, with charts
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog report --open                      The last seven days of this repository
  retrolog report --all-projects --week last  One report on everything, for Monday
  retrolog report --team ~/team --week last   Everyone who shares into that folder
  retrolog report --redact --out shared       Safe to send outside the team")]
pub(super) struct Args {
    /// The folder to write to [default: retrolog-report/<scope>-<window>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Open the report in your browser
    #[arg(long)]
    open: bool,
    /// Show numbers in place of files, tasks, branches, commands, errors and people
    #[arg(long)]
    redact: bool,
    /// End with status 1 on a finding this severe or worse
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Never)]
    fail_on: FailOn,
    /// Count only findings absent from this earlier JSON result toward --fail-on
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    only: SourceFlag,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let gate = Gate::new(args.fail_on, args.baseline.as_deref())?;
    let flags = &GlobalFlags { hides_people: args.redact, ..args.only.added_to(flags) };
    let mut archive = super::open(flags, DEFAULTS, Access::Sealed)?;
    if args.redact {
        report::number_private_folders(&mut archive)?;
    }
    let folder = args.out.clone().map_or_else(|| default_folder(&archive.settings), Ok)?;
    let clients = setup::to_mention(&archive)?;
    let mut report = Report::gather(&archive, &Request::default(), args.redact)?;
    // Errors are told in full, before redaction takes their text out of the report.
    let exit = gate.judge(&report.audit);
    if args.redact {
        report.redact(&archive)?;
    }
    publish(archive, &report, &folder, args.open)?;
    if !clients.is_empty() {
        let words = format!(
            "`retrolog setup` shows how to have {} hand each session to retrolog, so that none is lost, \
             and tell you at the keyboard what the next call costs.",
            listed(&clients, "and")
        );
        print(&format!("{}\n", Terminal::stdout().wrap(&words, 0)))?;
    }
    Ok(exit)
}

/// Writes the report and prints its summary.
pub(super) fn publish(archive: Archive, report: &Report, folder: &Path, opens: bool) -> Result<()> {
    // A browser that we start must not keep the store locked.
    let summary = report::write(archive, report, folder)?;
    let page = folder.join("report.html");
    print(&format!(
        "{}\nWrote {}, with report.md, report.json and digest.md beside it.\n",
        summary,
        printable(&page.to_string_lossy())
    ))?;
    if opens {
        open::that_detached(std::path::absolute(&page)?)
            .with_context(|| format!("cannot open {} in a browser", page.display()))?;
    }
    Ok(())
}
