//! `retrolog share`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::{Exit, print, tell_problems};
use crate::app;
use crate::app::share::withdraw::{self, OtherPart, Withdrawn};
use crate::app::share::{self, Shared, SharedTable, Target, check_name};
use crate::base::files;
use crate::base::text::{counted, grouped, listed, printable, shell_word};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Scope, Settings};
use crate::store::Access;

/// More projects than this are only counted.
const MOST_NAMED: usize = 5;

/// Put your figures into a folder that the team syncs, for a report on everyone
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It shares counts, times and names, and no prompt, command line, error text, home path or host name.
What the folder already holds stays, until --withdraw or a forget removes it.

Examples:
  retrolog share ~/team --as ann --dry-run  What would leave this machine
  retrolog share ~/team --as ann            This repository, and those that you named there before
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
    /// Share the line that names each error, and not only its hash and class; --dry-run prints every one
    #[arg(long, conflicts_with = "withdraw")]
    with_errors: bool,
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
    let project_name = settings.unresolved_project.take_if(|_| args.withdraw);
    let mut archive = app::ingest::open(settings, Access::Unsealed)?;
    super::warn(&archive.settings.warnings);
    let (machine, is_dry_run) = (args.machine.as_deref(), args.dry_run);
    let target = Target { folder: &args.folder, machine, is_dry_run, adds_earlier_projects: true };
    let summary = match args.person.as_deref() {
        Some(person) if !args.withdraw => of_share(&share::run(&archive, &target, person, args.with_errors)?, args)?,
        person => of_withdrawal(&withdraw::run(&mut archive, &target, person, project_name.as_deref())?, args, flags)?,
    };
    print(&summary)?;
    let Settings { config, places, .. } = &archive.settings;
    let by_hook = config.share.as_ref().and_then(|share| share.folder.as_deref()).map(|folder| places.expand(folder));
    if args.withdraw && by_hook.is_some_and(|folder| files::is_same(&folder, &args.folder)) {
        let config = archive.settings.users_config_path().display();
        super::warn(&[format!(
            "the hook shares the projects under [share] in {config} again, until you take them out"
        )]);
    }
    Ok(tell_problems(&archive.problems))
}

fn names(names: &[String]) -> String {
    printable(&listed(names, "and")).into_owned()
}

fn of_share(shared: &Shared, args: &Args) -> Result<String> {
    let [shares, keeps, removes, moves] = match args.dry_run {
        true => ["Would share", "Would keep", "Would remove", "Would move"],
        false => ["Shared", "Kept", "Removed", "Moved"],
    };
    let row = |(name, table): (&String, &SharedTable)| {
        let counts = [table.rows, table.months as u64, table.changed_months as u64].map(grouped);
        let text = args.dry_run.then(|| table.columns_of_text.join(", "));
        [name.clone()].into_iter().chain(counts).chain(text).collect()
    };
    let header = &["table", "rows", "months", "changed", "columns of text"][..4 + usize::from(args.dry_run)];
    let rows: Vec<Vec<String>> = shared.tables.iter().map(row).collect();
    let mut out = format!("{}\n\n", Terminal::stdout().table(header, &rows, |at| (1..4).contains(&at)));
    if args.dry_run && args.with_errors {
        writeln!(out, "Would share the text of {}:", counted(shared.errors.len(), "error"))?;
        shared.errors.iter().try_for_each(|error| writeln!(out, "  {}", printable(error)))?;
        writeln!(out)?;
    }
    let projects = if shared.projects.is_empty() { "no project".into() } else { names(&shared.projects) };
    writeln!(out, "{shares} {projects} in {}.", printable(&shared.part.to_string_lossy()))?;
    if !shared.kept.is_empty() {
        writeln!(out, "{keeps} what the part has of {}, without anything newer.", names(&shared.kept))?;
    }
    match &shared.nested[..] {
        [] => {}
        few if few.len() <= MOST_NAMED => writeln!(out, "This does not cover {}; share each by itself.", names(few))?,
        many => {
            writeln!(out, "This does not cover the {} below it; share each by itself.", counted(many.len(), "project"))?
        }
    }
    if shared.forgotten_rows > 0 {
        writeln!(out, "{removes} {} that you have forgotten.", counted(shared.forgotten_rows, "row"))?;
    }
    for part in &shared.moved_parts {
        writeln!(out, "{moves} the rows of {} there.", printable(&part.to_string_lossy()))?;
    }
    out += &of_namesakes(&shared.namesakes);
    if args.dry_run {
        writeln!(out, "All other columns are numbers and times. Nothing was written to the folder.")?;
    } else {
        writeln!(out, "`retrolog report --team {}` reports on everyone.", shell_word(&args.folder.to_string_lossy()))?;
    }
    Ok(out)
}

fn of_withdrawal(withdrawn: &Withdrawn, args: &Args, flags: &GlobalFlags) -> Result<String> {
    let (takes_back, mut out) = (if args.dry_run { "Would take back" } else { "Took back" }, String::new());
    if !withdrawn.projects.is_empty() {
        writeln!(out, "{takes_back} {}.", names(&withdrawn.projects))?;
    }
    for part in &withdrawn.removed_parts {
        writeln!(out, "{takes_back} {}.", printable(&part.to_string_lossy()))?;
    }
    if !withdrawn.kept.is_empty() {
        writeln!(out, "This machine still shares {}.", names(&withdrawn.kept))?;
    }
    if !withdrawn.other_parts.is_empty() {
        let parts = counted(withdrawn.other_parts.len(), "other part");
        writeln!(out, "You still have rows in {parts}, from other machines. To take them back, run:")?;
    }
    let project =
        flags.project.as_deref().map(|project| format!(" --project {}", shell_word(project))).unwrap_or_default();
    for OtherPart { person, machine } in &withdrawn.other_parts {
        let [folder, person, machine] = [&*args.folder.to_string_lossy(), person, machine].map(shell_word);
        let command = format!("retrolog share {folder} --withdraw --as {person} --machine {machine}{project}");
        writeln!(out, "  {}", printable(&command))?;
    }
    Ok(out + &of_namesakes(&withdrawn.namesakes))
}

fn of_namesakes(people: &[String]) -> String {
    let line = |person: &String| {
        let words = format!(
            "{person} has a part with this machine's id. If it is yours, --withdraw --as {} removes it.",
            shell_word(person)
        );
        format!("{}\n", printable(&words))
    };
    people.iter().map(line).collect()
}
