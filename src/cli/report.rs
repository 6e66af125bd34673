//! `retrolog report`.

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result};

use super::audit::{FailOn, Gate};
use super::{Exit, print};
use crate::archive::Archive;
use crate::projects::short_name;
use crate::render;
use crate::render::terminal::Terminal;
use crate::report::{self, Report};
use crate::rules::Request;
use crate::settings::{Defaults, GlobalFlags, Settings};
use crate::store::Access;
use crate::text::printable;

pub(super) const DEFAULTS: Defaults = Defaults::Recent { days: 7 };

/// Write the retrospective as HTML, Markdown and JSON, with charts
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog report --open                      The last seven days of this repository
  retrolog report --all-projects --week last  One report on everything, for Monday
  retrolog report --redact --out shared       Safe to send outside the team")]
pub(super) struct Args {
    /// The folder to write to [default: retrolog-report/<scope>-<window>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Open the report in your browser
    #[arg(long)]
    open: bool,
    /// Leave out commands, error text and the names of files
    #[arg(long)]
    redact: bool,
    /// End with status 1 on a finding this severe or worse
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Never)]
    fail_on: FailOn,
    /// Count only findings absent from this earlier JSON result toward --fail-on
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let gate = Gate::new(args.fail_on, args.baseline.as_deref())?;
    let archive = super::open(flags, DEFAULTS, Access::Sealed)?;
    let folder = args.out.clone().unwrap_or_else(|| default_folder(&archive.settings));
    let mut report = Report::gather(&archive, &Request::default())?;
    // Errors are told in full, before redaction takes their text out of the report.
    let exit = gate.judge(&report.audit);
    if args.redact {
        report.redact();
    }
    publish(archive, &report, &folder, args.open)?;
    Ok(exit)
}

/// Writes the report and prints its summary.
pub(super) fn publish(archive: Archive, report: &Report, folder: &Path, opens: bool) -> Result<()> {
    // A browser that we start must not keep the store locked.
    let Archive { store, settings, .. } = archive;
    let rendered = thread::scope(|scope| {
        scope.spawn(|| drop(store));
        render::report::render(report, &settings, Terminal::stdout())
    })?;
    report::write(folder, &rendered.files)?;
    let page = folder.join("report.html");
    print(&format!(
        "{}\nWrote {}, with report.md and report.json beside it.\n",
        rendered.summary,
        printable(&page.to_string_lossy())
    ))?;
    if opens {
        open::that_detached(std::path::absolute(&page)?)
            .with_context(|| format!("cannot open {} in a browser", page.display()))?;
    }
    Ok(())
}

fn default_folder(settings: &Settings) -> PathBuf {
    let window = settings.window;
    let days = || window.first_day().zip(window.last_day()).map(|(first, last)| format!("{first}_{last}"));
    let scope = settings
        .scope
        .project()
        .map_or("all", short_name)
        .replace(|c: char| !c.is_alphanumeric() && !"._".contains(c), "-");
    let parent = settings.config.out.as_deref().map_or("retrolog-report".into(), |out| settings.places.expand(out));
    parent.join(format!("{scope}-{}", window.iso_week().or_else(days).unwrap_or_default()))
}
