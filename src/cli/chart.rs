//! `retrolog chart`: a named chart, or the user's own query, as a picture.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::source_flag::SourceFlag;
use super::{Exit, print, tell, tell_problems};
use crate::analysis::activity::Activity;
use crate::analysis::chart::Chart;
use crate::analysis::chart::{ChartBuilder, Kind, Plot, Size, Spec};
use crate::app::chart::{of_query, reads_window};
use crate::app::explore::Explorer;
use crate::base::{files, text};
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Draw a chart as SVG or PNG
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("what").args(["name", "sql", "list"]).required(true), after_help = "\
Examples:
  retrolog chart --list
  retrolog chart outcomes-by-day --out week.svg
  retrolog chart spend-over-time --since 12w --size 1600x900 --out spend.png
  retrolog chart --kind bar --out tools.svg \\
      --sql 'select tool, count(*) as calls from window_tool_calls group by 1 order by 2 desc'")]
pub(super) struct Args {
    /// A named chart
    #[arg(requires = "out")]
    name: Option<String>,
    /// List the named charts
    #[arg(long)]
    list: bool,
    /// Chart this query: the first column is x, the last the value, a middle one the series
    #[arg(long, value_name = "QUERY", requires = "out", allow_hyphen_values = true)]
    sql: Option<String>,
    /// How to draw the query [default: bar]
    #[arg(long, value_enum, conflicts_with_all = ["name", "list"])]
    kind: Option<Kind>,
    /// The file to write, ending in .svg or .png
    #[arg(short, long, value_name = "FILE", conflicts_with = "list")]
    out: Option<PathBuf>,
    /// Replace the title
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The size in pixels [default: 720 wide, twice that as PNG, and as high as needed]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    #[command(flatten)]
    only: SourceFlag,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let Some(out) = &args.out else {
        let named = Spec::named();
        let width = named.iter().map(|spec| spec.name.len()).max().unwrap_or(0);
        let lines = named.iter().map(|spec| format!("{:<width$}  {}\n", spec.name, spec.about));
        return print(&lines.collect::<String>()).map(|()| Exit::Done);
    };
    is_png(out)?;
    let size = args.size.unwrap_or(Size::Wide);
    let named = args.name.as_deref().map(Spec::find).transpose()?;
    let archive = super::open(&args.only.added_to(flags), Defaults::Recent { days: 7 }, Access::ReadOnly)?;
    archive.store.location().refuse_overwrite(out)?;
    archive.store.narrow(&archive.settings, &[])?;
    archive.store.lock_configuration()?;
    let retitled = |spec: Spec| Spec { title: args.title.clone().unwrap_or(spec.title), ..spec };
    let chart = match named {
        Some(spec) => ChartBuilder::new(&archive).run(&retitled(spec), size)?,
        None => of_query(
            &mut Explorer::new(&archive),
            args.sql.as_deref().unwrap_or(""),
            args.kind.unwrap_or(Kind::Bar),
            retitled,
            size,
        )?,
    };

    write(&chart, size, out)?;
    if args.sql.as_deref().is_none_or(reads_window) {
        Activity::measure(&archive)?.remarks(&archive).iter().for_each(|remark| tell(remark));
    }
    Ok(tell_problems(&archive.problems))
}

/// Writes the picture, and says what it shows.
pub(super) fn write(chart: &Chart, size: Size, out: &Path) -> Result<()> {
    if is_png(out)? {
        let (png, stand_ins) = chart.png(size)?;
        files::write_atomically(out, &png)?;
        if !stand_ins.is_empty() {
            let some: String = stand_ins.into_iter().take(12).collect();
            tell(&format!("warning: PNG cannot show some characters as they are written ({some}); SVG can"));
        }
    } else {
        files::write_atomically(out, chart.svg(size)?.as_bytes())?;
    }
    if let Plot::Empty(words) = &chart.plot {
        tell(&format!("warning: the chart is empty. {words}."));
    }
    print(&format!("Wrote {}\n{}\n", text::printable(&files::path_text(out)), chart.description))
}

fn is_png(out: &Path) -> Result<bool> {
    match out.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "png" || extension == "svg" => Ok(extension == "png"),
        _ => bail!("--out {}: the name must end in .svg or .png, which chooses the format", out.display()),
    }
}
