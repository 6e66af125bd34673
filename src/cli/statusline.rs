//! `retrolog statusline`.

use anyhow::Result;
use serde_json::json;

use super::{Exit, client_input, print};
use crate::analysis::status::Status;
use crate::app::statusline;
use crate::base::text::json_line;
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::GlobalFlags;
use crate::sources::claude::StatusInput;

/// Claude Code indents the line, and leaves as much room after it.
const MARGINS: usize = 4;

/// Print Claude Code's status line: what the session has cost, and what its next call will
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Claude Code runs it with JSON on standard input, once `retrolog setup --apply` has told it to.
It always prints one line and ends with status 0.")]
pub(super) struct Args {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Exit {
    let line = client_input::contained(|| line(args.format, flags)).or_else(|error| match args.format {
        Format::Text => Ok(of_error(&format!("{error:#}"))),
        Format::Json => {
            let mut fields = serde_json::to_value(Status::default())?;
            fields["error"] = json!(format!("{error:#}"));
            json_line(&fields)
        }
    });
    print(&line.unwrap_or_default()).ok();
    Exit::Done
}

pub(super) fn of_error(error: &str) -> String {
    render::status::fitted(&format!("retrolog: {error}"), Some(width().unwrap_or(300))) + "\n"
}

fn line(format: Format, flags: &GlobalFlags) -> Result<String> {
    let input = StatusInput::of(&client_input::read()?);
    let settings = client_input::settings(flags, input.folder.as_deref())?;
    let status = statusline::status(input, &settings)?;
    Ok(match (format, render::status::line(&status, settings.clock, width())) {
        (Format::Json, _) => json_line(&status)?,
        (Format::Text, line) if line.is_empty() => render::status::fitted("no calls yet", width()) + "\n",
        (Format::Text, line) => line + "\n",
    })
}

/// The client takes the output through a pipe, and says in `COLUMNS` how wide its terminal is.
fn width() -> Option<usize> {
    let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok());
    columns
        .filter(|columns| *columns > 0)
        .or(Terminal::stdout().width)
        .map(|columns: usize| columns.saturating_sub(MARGINS))
}
