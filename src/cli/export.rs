//! `retrolog export`: the public tables as Parquet.

use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::analysis::activity::Activity;
use crate::app::export::{self, Detail};
use crate::base::text::{counted, grouped};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Write the public tables as Parquet, partitioned by month
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog export lake                                     Everything
  retrolog export share --project . --since 90d --redact   One project, for someone outside
  duckdb -c \"from 'lake/dispatches/*/*.parquet'\"           Read it back")]
pub(super) struct Args {
    /// The folder to write; an earlier export in it is replaced, and nothing else
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Include the text of yakOS tasks
    #[arg(long, conflicts_with = "redact")]
    task_text: bool,
    /// Also leave out commands and error text
    #[arg(long)]
    redact: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let detail = match (args.task_text, args.redact) {
        (_, true) => Detail::Redacted,
        (true, _) => Detail::Everything,
        _ => Detail::WithoutTasks,
    };
    let archive = super::open(flags, Defaults::Everything, Access::ReadOnly)?;
    tell(&archive.settings.describe());
    let written = export::write(&archive, &args.folder, detail)?;
    Activity::measure(&archive)?.remarks(&archive).iter().for_each(|remark| tell(remark));
    let rows: Vec<_> = written.iter().map(|(table, rows)| vec![table.clone(), grouped(*rows as u64)]).collect();
    let table = Terminal::stdout().table(&["table", "rows"], &rows, |at| at == 1);
    print(&format!("{table}\n\nWrote {} to {}\n", counted(written.len(), "table"), args.folder.display()))?;
    Ok(tell_problems(&archive.problems))
}
