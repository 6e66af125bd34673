//! `retrolog share`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::{Exit, print, tell_problems};
use crate::app;
use crate::app::share::{self, Outcome, Request, SharedTable, check_name};
use crate::base::text::{grouped, listed, printable, shell_word};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Scope, Settings};
use crate::store::Access;

/// Put your figures into a folder that the team syncs, for a report on everyone
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It shares counts, times and names, and no prompt, command line, home path or host name.

Examples:
  retrolog share ~/team --as ann --dry-run  What would leave this machine
  retrolog share ~/team --as ann            This repository, and those that you shared there before
  retrolog share ~/team --withdraw          Take it all back
  retrolog report --team ~/team             The report on everyone")]
pub(super) struct Args {
    /// The team's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Your name, as the team's report shows it
    #[arg(long = "as", value_name = "NAME", value_parser = check_name, required_unless_present = "withdraw")]
    person: Option<String>,
    /// Show what would be shared or taken back, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take back this machine's part, or with --project only that project
    #[arg(long)]
    withdraw: bool,
    /// Use this id in place of the store's own, for a job whose stores do not last
    #[arg(long, value_name = "ID", value_parser = check_name)]
    machine: Option<String>,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let has_window = flags.since.is_some() || flags.until.is_some() || flags.week.is_some();
    ensure!(
        !has_window,
        "share takes no window, since the ledgers need whole sessions; `retrolog forget --before` removes old rows"
    );
    // No project's config has a say in what leaves the machine.
    let defaults = if args.withdraw { Defaults::Everything } else { Defaults::Recent { days: 1 } };
    let mut settings = Settings::resolve_for_user(flags, defaults)?;
    super::warn(&settings.warnings);
    if settings.scope == Scope::All && flags.project.is_none() && !flags.all_projects && !args.withdraw {
        bail!("this folder is in no repository; say what to share with --project PATH or --all-projects");
    }
    (settings.window.since, settings.window.until) = (None, None);
    let archive = app::ingest::open(settings, Access::Unsealed)?;
    super::warn(&archive.settings.warnings);
    let request = Request {
        folder: &args.folder,
        person: args.person.as_deref(),
        machine: args.machine.as_deref(),
        withdraws: args.withdraw,
        is_dry_run: args.dry_run,
    };
    print(&summary(&share::run(&archive, &request)?, args)?)?;
    Ok(tell_problems(&archive.problems))
}

fn summary(outcome: &Outcome, args: &Args) -> Result<String> {
    let [shares, takes_back] = if args.dry_run { ["Would share", "Would take back"] } else { ["Shared", "Took back"] };
    let mut out = String::new();
    if let Some(part) = &outcome.part {
        let row = |(name, table): (&String, &SharedTable)| {
            let counts = [table.rows, table.months as u64, table.changed_months as u64].map(grouped);
            let text = args.dry_run.then(|| table.columns_of_text.join(", "));
            [name.clone()].into_iter().chain(counts).chain(text).collect()
        };
        let header = &["table", "rows", "months", "changed", "columns of text"][..4 + usize::from(args.dry_run)];
        let rows: Vec<Vec<String>> = outcome.tables.iter().map(row).collect();
        writeln!(out, "{}\n", Terminal::stdout().table(header, &rows, |at| (1..4).contains(&at)))?;
        let projects = if outcome.projects.is_empty() { "no project".into() } else { listed(&outcome.projects, "and") };
        writeln!(out, "{shares} {} in {}.", printable(&projects), printable(&part.to_string_lossy()))?;
    }
    if !outcome.taken_back.is_empty() {
        writeln!(out, "{takes_back} {}.", printable(&listed(&outcome.taken_back, "and")))?;
    }
    for part in &outcome.removed_parts {
        writeln!(out, "{takes_back} {}.", printable(&part.to_string_lossy()))?;
    }
    if args.dry_run && outcome.part.is_some() {
        writeln!(out, "All other columns are numbers and times. Nothing was written to the folder.")?;
    } else if !args.withdraw {
        writeln!(out, "`retrolog report --team {}` reports on everyone.", shell_word(&args.folder.to_string_lossy()))?;
    }
    Ok(out)
}
