//! `retrolog cost`.

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::{Exit, print, tell, tell_problems};
use crate::activity::Activity;
use crate::cost::Cost;
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;
use crate::text::{counted, printable};

/// Sum up dispatches, tokens and money; a drop-in for `yakos cost`
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog cost --by agent --since 30d
  retrolog cost --by day --source claude --json")]
pub(super) struct Args {
    /// What to group by
    #[arg(long, default_value = "runtime", value_parser = PossibleValuesParser::new(["runtime", "agent", "day", "project", "model"]))]
    by: String,
    /// Count one source only
    #[arg(long, value_parser = PossibleValuesParser::new(["yakos", "claude", "codex"]))]
    source: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let archive = super::open(flags, Defaults::Everything, Access::Sealed)?;
    let settings = &archive.settings;
    archive.store.narrow(settings, &[])?;
    let cost = Cost::measure(&archive.store, &args.by, args.source.as_deref())?;
    let title = format!("{} by {}: {}", counted(cost.events, "finished dispatch"), args.by, settings.describe());
    let mut remarks = render::cost::caveats(&cost);
    remarks.extend(Activity::measure(&archive)?.remarks(&archive));

    if args.json {
        print(&(serde_json::to_string(&cost)? + "\n"))?;
        [title].iter().chain(&remarks).for_each(|line| tell(line));
    } else {
        let terminal = Terminal::stdout();
        let table = (!cost.rows.is_empty()).then(|| render::cost::table(&cost, &settings.places, terminal));
        let remarks: Vec<_> = remarks.iter().map(|remark| terminal.wrap(&printable(remark), 0)).collect();
        let parts = [Some(terminal.bold(&title)), table, (!remarks.is_empty()).then(|| remarks.join("\n"))];
        print(&(parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n") + "\n"))?;
    }
    Ok(tell_problems(&archive.problems))
}
