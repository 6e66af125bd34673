//! `retrolog forget`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Exit, print, tell_problems};
use crate::app;
use crate::app::forget::{self, Losses, Selection};
use crate::base::files;
use crate::base::text::{counted, grouped, printable};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Location, Places, Settings, window};
use crate::store::{Access, Archive, Store};

/// Remove a project, a time range or matching text from the store for good
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Give --project, --before or --match. Together, they narrow each other. Your logs are not changed, and
the lines that were removed are not read in again.

Examples:
  retrolog forget --project ~/code/client --dry-run   What would go
  retrolog forget --before 365d --yes                 Keep one year
  retrolog forget --match db.internal.example         Every row that holds this text")]
pub(super) struct Args {
    /// Rows from before this date, RFC 3339 time or age such as 365d
    #[arg(long, value_name = "WHEN")]
    before: Option<String>,
    /// Rows that hold this text, in upper or lower case
    #[arg(long = "match", value_name = "TEXT")]
    text: Option<String>,
    /// Count the rows that would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    check(args, flags)?;
    // What is removed for good must not depend on a file that came with a clone.
    let settings = Settings::resolve_for_user(flags, Defaults::Everything)?;
    super::warn(&settings.warnings);
    if settings.store == Location::Memory {
        bail!("--db :memory: keeps nothing, so there is nothing to forget");
    }
    let before = args.before.as_deref().map(|when| window::parse_bound("--before", when, false, settings.clock));
    let before = before.transpose()?;
    // A line can only be kept out once it has been read, so new lines are taken in first.
    let Archive { mut store, settings, problems, .. } = app::ingest::open(settings, Access::Sealed)?;
    let selection = Selection { project: project(&store, &settings)?, before, text: args.text.clone() };
    let delete = |store: &Store| forget::delete(store, &selection, &settings.places);
    let heading = describe(&selection, &settings);
    let summary = |losses: &Losses, leftovers: &[PathBuf], verb: &str| {
        summary(&heading, losses, leftovers, verb, &settings.places)
    };

    if args.dry_run || !args.yes {
        let losses = store.rehearse(|| delete(&store))?;
        print(&summary(&losses, &store.leftovers()?, "Would remove"))?;
        if args.dry_run {
            return Ok(tell_problems(&problems));
        }
        // Nobody else should have to wait for an answer.
        drop(store);
        super::flush()?;
        confirm()?;
        store = Store::open(&settings.store, Access::Sealed, settings.clock.tz)?;
    }
    let leftovers = store.leftovers()?;
    // Even when no row matches, the file may hold the bytes of rows that were replaced earlier.
    let losses = store.rewrite(delete)?;
    app::statusline::forget(&settings, problems.is_empty())
        .context("the rows are gone from the store, but the status line's notes remain")?;
    if !losses.rows.is_empty() {
        let removed = leftovers.iter().try_for_each(|path| files::remove(path));
        removed.context("the rows are gone from the store, but a copy of them remains")?;
    }
    print(&summary(&losses, &leftovers, "Removed"))?;
    Ok(tell_problems(&problems))
}

/// Refuses whatever might remove more than was meant.
fn check(args: &Args, flags: &GlobalFlags) -> Result<()> {
    if flags.since.is_some() || flags.until.is_some() || flags.week.is_some() {
        bail!("forget does not take --since, --until or --week; use --before");
    }
    if flags.project.is_none() && args.before.is_none() && args.text.is_none() {
        bail!("say what to forget with --project, --before or --match");
    }
    for (flag, value) in [("--project", &flags.project), ("--match", &args.text)] {
        if value.as_deref().is_some_and(|value| value.trim().is_empty()) {
            bail!("{flag} is empty");
        }
    }
    if !args.dry_run && !args.yes && !io::stdin().is_terminal() {
        bail!("there is no terminal to ask at; look with --dry-run, then add --yes");
    }
    Ok(())
}

/// Other commands widen a subfolder to its repository. Here that would remove more than was named.
fn project(store: &Store, settings: &Settings) -> Result<Option<String>> {
    let Some(project) = settings.scope.project() else { return Ok(None) };
    let named = &settings.project.root;
    if named == Path::new(project) || !named.starts_with(project) {
        return Ok(Some(project.to_owned()));
    }
    let named = files::path_text(named);
    let sql = "select exists (from raw.paths where project = ?)";
    if !store.holds(sql, &[named.as_str().into()])? {
        bail!("{named} is only a part of the project {project}; name the project, or use --match");
    }
    Ok(Some(named))
}

fn describe(selection: &Selection, settings: &Settings) -> String {
    let tz = settings.clock.tz;
    let parts = [
        Some(selection.project.as_deref().map_or("all projects".into(), |name| settings.places.abbreviate(name))),
        selection.before.map(|time| format!("before {} ({tz})", time.with_timezone(&tz).format("%-d %b %Y %H:%M"))),
        selection.text.as_ref().map(|text| format!("holding \"{text}\"")),
    ];
    printable(&parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).into_owned()
}

fn summary(heading: &str, losses: &Losses, leftovers: &[PathBuf], verb: &str, places: &Places) -> String {
    let listed = |words: &str| -> String {
        let line =
            |path: &PathBuf| format!("{words} {}, which may hold older rows.\n", printable(&files::path_text(path)));
        leftovers.iter().map(line).collect()
    };
    if losses.rows.is_empty() {
        return format!("No row matches: {heading}.\n{}", listed("Not searched:"));
    }
    let rows: Vec<_> = losses.rows.iter().map(|(table, rows)| vec![table.clone(), grouped(*rows)]).collect();
    let table = Terminal::stdout().table(&["table", "rows"], &rows, |at| at == 1);
    let paths: String =
        losses.paths.iter().map(|path| format!("  {}\n", printable(&places.abbreviate(path)))).collect();
    let paths = if paths.is_empty() { paths } else { format!("The rows are from these paths:\n{paths}\n") };
    format!(
        "{table}\n\n{paths}{verb} {}: {heading}.\n{}",
        counted(losses.rows.values().sum::<u64>(), "row"),
        listed(verb)
    )
}

fn confirm() -> Result<()> {
    write!(io::stderr(), "This cannot be undone. Go on? [y/N] ").ok();
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("nothing was removed");
    }
    Ok(())
}
