//! `retrolog compare`.

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::analysis::compare::DEFAULT_DAYS;
use crate::app::compare;
use crate::base::text::json_document;
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Did a change help? Compare the sessions before and after it
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog compare                           List the changes of the last 90 days
  retrolog compare --at 4f2a9c1              Before and after a commit
  retrolog compare --at 2026-12-01 --days 7  A week on each side of a day")]
pub(super) struct Args {
    /// The change: a date, an RFC 3339 time, an age such as 7d, or a commit [default: list the candidates]
    #[arg(long, value_name = "WHEN|COMMIT")]
    at: Option<String>,
    /// How many days on each side to take the sessions from
    #[arg(long, default_value_t = DEFAULT_DAYS, value_parser = clap::value_parser!(u32).range(1..=3650), requires = "at")]
    days: u32,
    /// Count only this agent's work; the main agent is called lead
    #[arg(long, value_name = "NAME", requires = "at")]
    agent: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Table,
    Json,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let archive = super::open(flags, Defaults::Recent { days: 90 }, Access::ReadOnly)?;
    let (settings, terminal) = (&archive.settings, Terminal::stdout());
    match &args.at {
        Some(at) => {
            let comparison = compare::around(&archive, at, args.days, args.agent.as_deref())?;
            print(&match args.format {
                Format::Table => render::compare::table(&comparison, settings.clock, terminal),
                Format::Json => json_document(&comparison)?,
            })?;
            let is_empty = comparison.metrics.iter().all(|metric| metric.before.or(metric.after).is_none());
            if is_empty && settings.scope.project().is_some() {
                tell("This project has no session in those days; `--all-projects` compares all.");
            }
        }
        None => {
            let candidates = compare::candidates(&archive)?;
            let scope = settings.describe();
            print(&match args.format {
                Format::Json => json_document(&serde_json::json!({"candidates": candidates}))?,
                Format::Table if candidates.is_empty() => {
                    format!(
                        "No commit to the agents' setup, and no change of the usual model or client, in {scope}.\n--at compares around any other moment.\n"
                    )
                }
                Format::Table => {
                    let title = terminal.bold(&format!("Changes in {scope}"));
                    format!("{title}\n\n{}\n", render::compare::candidates(&candidates, settings.clock, terminal))
                }
            })?;
        }
    }
    Ok(tell_problems(&archive.problems))
}
