//! `retrolog show`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Map;

use super::compare::Format;
use super::{Exit, print, tell_problems};
use crate::analysis::session::Session;
use crate::app::show::{self, CURRENT};
use crate::base::{files, text};
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Explain one session: its money, its time, its context and its failures
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog show last                       The session that was active last
  retrolog show last --project .           The same, in this repository
  retrolog show 4f2a9c1e --out page.html   One from a report, as a page")]
pub(super) struct Args {
    /// The start of a session's id, last, or current for the agent that runs this
    #[arg(value_name = "SESSION", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: String,
    /// How to print it
    #[arg(long, value_enum, default_value_t, conflicts_with = "out")]
    format: Format,
    /// Write one page instead, to a file that ends in .html
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    if let Some(out) = &args.out {
        let is_html =
            out.extension().is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
        ensure!(is_html, "--out {}: the name must end in .html; for JSON, use --format json", out.display());
    }
    let open = || super::open(flags, Defaults::Everything, Access::ReadOnly);
    let (mut archive, wanted) = match args.session.as_str() {
        CURRENT => show::callers_session(&Map::new(), open)?,
        wanted => (open()?, Some(wanted.to_owned())),
    };
    let wanted = wanted
        .context("no client has named a current session, as it does to a command that its agent runs; try last")?;
    let session = Session::gather(&mut archive, &wanted, args.out.is_some())?;
    let settings = &archive.settings;
    print(&match (&args.out, args.format) {
        (Some(out), _) => {
            settings.store.refuse_overwrite(out)?;
            files::write_atomically(out, render::session::html(&session, settings)?.as_bytes())?;
            format!("Wrote {}\n", text::printable(&files::path_text(out)))
        }
        (None, Format::Json) => render::session::json(&session)?,
        (None, Format::Table) => render::session::text(&session, settings, Terminal::stdout())?,
    })?;
    Ok(tell_problems(&archive.problems))
}
