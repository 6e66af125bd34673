//! `retrolog whatif`.

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::app::tune;
use crate::base::text::json_document;
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::GlobalFlags;
use crate::store::Access;

/// What would other settings have saved? Replay the real calls under them
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Levers:
  cache=5m|1h, subagent-cache=5m|1h  The cache's lifetime in main sessions, or in subagents
  compact-at=TOKENS                  Compact the context on reaching this size
  off=NAME[,NAME...]                 Take skills or MCP servers out of the start
  trim-start=TOKENS                  Start each main session with so many tokens fewer
  instructions=REV                   The working tree's instruction files, against a commit's
  drop=wait, drop=plan               Wait instead of polling; keep no to-do list
  allow=RULE, edits=accept           Run a command, or edit, without approval
  model=MODEL, model:AGENT=MODEL     Another model for main sessions, or for one agent

Examples:
  retrolog whatif compact-at=200k cache=1h                    Over the last 28 days
  retrolog whatif instructions=origin/main --format markdown  A comment for a pull request")]
pub(super) struct Args {
    /// The settings, each as NAME=VALUE
    #[arg(value_name = "LEVER")]
    levers: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Markdown,
    Json,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let levers = tune::parse_levers(&args.levers)?;
    let archive = super::open(flags, tune::DEFAULTS, Access::ReadOnly)?;
    let (plan, settings) = (tune::whatif(&archive, &levers)?, &archive.settings);
    print(&match args.format {
        Format::Table => render::plan::whatif(&plan, settings, Terminal::stdout()),
        Format::Markdown => render::plan::comment(&plan, settings),
        Format::Json => json_document(&plan)?,
    })?;
    // The figures do not need the settings files.
    plan.problems.iter().for_each(|problem| tell(&format!("warning: {problem}")));
    Ok(tell_problems(&archive.problems))
}
