//! `retrolog sources`.

use anyhow::Result;

use super::{Exit, print, tell_problems};
use crate::analysis::hook_record::HookRecord;
use crate::base::text::json_document;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Places};
use crate::store::Access;
use crate::{analysis, render};

/// Show where each agent's logs were looked for, and what was found
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog sources                Why is my report empty?
  retrolog sources --format json")]
pub(super) struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let archive = super::open(flags, Defaults::Everything, Access::ReadOnly).inspect_err(|_| {
        let record = Places::resolve(flags.home.as_deref()).ok().and_then(|places| HookRecord::read(&places));
        super::warn(&Vec::from_iter(record.iter().flat_map(HookRecord::failures)));
    })?;
    let statuses = analysis::sources::statuses(&archive)?;
    if args.json || args.format == Format::Json {
        print(&json_document(&statuses)?)?;
    } else {
        print(&render::sources::list(&statuses, &archive.settings, Terminal::stdout()))?;
    }
    Ok(tell_problems(&archive.problems))
}
