//! The command line: one file per command.

mod audit;
mod chart;
mod client_input;
mod compare;
mod cost;
mod demo;
mod export;
mod forget;
mod hook;
mod ingest;
mod manual;
mod output;
mod prices;
mod report;
mod rules;
mod setup;
mod share;
mod shell;
mod show;
mod source_flag;
mod sources;
mod sql;
mod statusline;
mod tune;
mod whatif;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, Parser, Subcommand};

use self::output::{flush, is_closed_pipe, print, tell};
use crate::app;
use crate::base::files;
use crate::settings::{Defaults, GlobalFlags, Location, Settings};
use crate::store::{Access, Archive, Damaged};

/// Where your AI coding agents' money and time went, and what to change.
#[derive(Debug, Parser)]
#[command(name = "retrolog", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: GlobalFlags,
}

const EXAMPLES: &str = "\
Examples:
  retrolog demo                       Try it on an invented sample
  retrolog report --week last --open  Last week's retrospective for this repository
  retrolog show last                  Where one session's money and time went
  retrolog tune                       What to change, and what that would save
  retrolog setup                      A status line, and a hook that keeps every transcript
  retrolog cost --by agent            Where the tokens and the money went
  retrolog sql                        Explore the history

Exit status: 0 done; 1 a finding at or above --fail-on; 2 could not do what was asked.";

#[derive(Debug, Subcommand)]
enum Command {
    Report(report::Args),
    Tune(tune::Args),
    Whatif(whatif::Args),
    Show(show::Args),
    Compare(compare::Args),
    Demo(demo::Args),
    Audit(audit::Args),
    Chart(chart::Args),
    Export(export::Args),
    Share(share::Args),
    Setup(setup::Args),
    Statusline(statusline::Args),
    Hook(hook::Args),
    /// Serve the tables, audits and ledgers to an agent, over MCP on standard input and output
    #[command(after_help = "\
Register it:
  claude mcp add retrolog -- retrolog mcp
  codex mcp add retrolog -- retrolog mcp")]
    Mcp,
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man,
    Ingest(ingest::Args),
    Sources(sources::Args),
    Sql(sql::Args),
    Cost(cost::Args),
    Prices(prices::Args),
    Rules(rules::Args),
    Forget(forget::Args),
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Done = 0,
    Findings = 1,
    CouldNot = 2,
}

/// Runs the `retrolog` program.
pub fn main() -> ExitCode {
    files::create_private_by_default();
    let Some(Cli { command, flags }) = parse() else { return ExitCode::SUCCESS };
    let ended = match command {
        Command::Ingest(_) | Command::Sources(_) | Command::Forget(_) | Command::Share(_) | Command::Setup(_)
            if flags.team.is_some() =>
        {
            Err(anyhow::anyhow!("this command works on your own logs, so it takes no --team"))
        }
        Command::Share(args) => share::run(&args, &flags),
        Command::Setup(args) => setup::run(&args, &flags),
        Command::Statusline(args) => Ok(statusline::run(&args, &flags)),
        Command::Hook(args) => Ok(hook::run(&args, &flags)),
        Command::Mcp => crate::mcp::serve(flags.clone()).map(|()| Exit::Done),
        Command::Report(args) => report::run(&args, &flags),
        Command::Tune(args) => tune::run(&args, &flags),
        Command::Whatif(args) => whatif::run(&args, &flags),
        Command::Show(args) => show::run(&args, &flags),
        Command::Compare(args) => compare::run(&args, &flags),
        Command::Demo(args) => demo::run(&args),
        Command::Audit(args) => audit::run(&args, &flags),
        Command::Chart(args) => chart::run(&args, &flags),
        Command::Ingest(args) => ingest::run(&args, &flags),
        Command::Sources(args) => sources::run(&args, &flags),
        Command::Cost(args) => cost::run(&args, &flags),
        Command::Prices(args) => prices::run(&args, &flags),
        Command::Rules(args) => rules::run(&args, &flags),
        Command::Sql(args) => sql::run(&args, &flags),
        Command::Export(args) => export::run(&args, &flags),
        Command::Completions(args) => manual::completions(&args),
        Command::Forget(args) => forget::run(&args, &flags),
        Command::Man => manual::man(),
    };
    let flushed = flush();
    let exit = ended.and_then(|exit| flushed.map(|()| exit)).unwrap_or_else(|error| {
        if error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(is_closed_pipe) {
            return Exit::Done;
        }
        tell(&format!("error: {:#}", naming_the_store(error, &flags)));
        Exit::CouldNot
    });
    ExitCode::from(exit as u8)
}

/// A mistake ends the program, but `None` stands for one in a command that a client runs. Status 2 from a hook
/// would send the error to the model.
fn parse() -> Option<Cli> {
    let error = match Cli::try_parse() {
        Ok(cli) => return Some(cli),
        Err(error) => error,
    };
    let lenient = Cli::command().ignore_errors(true).try_get_matches().ok().filter(|_| error.use_stderr());
    let Some((name, matches)) = lenient.as_ref().and_then(ArgMatches::subcommand) else { error.exit() };
    let message = error.to_string();
    let cause = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
    match name {
        "hook" => hook::note_failure(cause, matches.get_one::<PathBuf>("home").map(PathBuf::as_path)),
        "statusline" => drop(print(&statusline::of_error(cause))),
        _ => error.exit(),
    }
    None
}

/// Damage shows in whichever query first reads the block, and a query does not know its file.
fn naming_the_store(error: anyhow::Error, flags: &GlobalFlags) -> anyhow::Error {
    let is_bare_damage = error.is::<Damaged>() && !error.to_string().contains("the store /");
    match is_bare_damage.then(|| Settings::resolve(flags, Defaults::Everything)) {
        Some(Ok(Settings { store: Location::File(path), .. })) => {
            error.context(format!("cannot read the store {}", path.display()))
        }
        _ => error,
    }
}

/// Resolves the flags, and passes on what was noticed on the way.
fn settings(flags: &GlobalFlags, defaults: Defaults) -> Result<Settings> {
    let settings = Settings::resolve(flags, defaults)?;
    warn(&settings.warnings);
    Ok(settings)
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| tell(&format!("warning: {warning}")));
}

/// Opens the store for a command, with new lines taken in.
fn open(flags: &GlobalFlags, defaults: Defaults, access: Access) -> Result<Archive> {
    let archive = app::ingest::open(settings(flags, defaults)?, access)?;
    warn(&archive.settings.warnings);
    Ok(archive)
}

/// Names each input that could not be read; any at all means that the result is incomplete.
fn tell_problems(problems: &[String]) -> Exit {
    problems.iter().for_each(|problem| tell(&format!("error: {problem}")));
    if problems.is_empty() { Exit::Done } else { Exit::CouldNot }
}
