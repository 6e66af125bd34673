//! `retrolog cost`.

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::source_flag::SourceFlag;
use super::{Exit, print, tell, tell_problems};
use crate::analysis::activity::Activity;
use crate::analysis::cost::{Cost, Grouping};
use crate::base::text::json_line;
use crate::base::text::{counted, printable};
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Sum up dispatches, tokens and money; a drop-in for `yakos cost`
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog cost --by agent --since 30d
  retrolog cost --by branch --project .
  retrolog cost --by person --team ~/team
  retrolog cost --by day --source claude --json")]
pub(super) struct Args {
    /// What to group by
    #[arg(long, default_value = "runtime", value_parser = grouping())]
    by: Grouping,
    #[command(flatten)]
    only: SourceFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn grouping() -> impl TypedValueParser<Value = Grouping> {
    PossibleValuesParser::new(Grouping::ALL.map(Grouping::name))
        .try_map(|name| Grouping::ALL.into_iter().find(|by| by.name() == name).ok_or("no such grouping"))
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    if args.by == Grouping::Person && flags.team.is_none() {
        bail!("--by person needs a team folder; give it with --team DIR");
    }
    let archive = super::open(flags, Defaults::Everything, Access::ReadOnly)?;
    let settings = &archive.settings;
    archive.store.narrow(settings, &[])?;
    let cost = Cost::measure(&archive.store, args.by, args.only.source.map(|source| source.name))?;
    let subject = if cost.stands_in { counted(cost.events, "finished dispatch") } else { "Cost".into() };
    let title = format!("{subject} by {}: {}", args.by.name(), settings.describe());
    let mut remarks = render::cost::caveats(&cost);
    remarks.extend(Activity::measure(&archive)?.remarks(&archive));

    if args.json {
        print(&json_line(&cost)?)?;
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
