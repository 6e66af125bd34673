//! `retrolog setup`.

use std::fmt::Write;

use anyhow::{Result, bail};

use super::{Exit, print};
use crate::app::setup::{self, Client, Program, Setup, Undone};
use crate::base::files::path_text;
use crate::base::text::{listed, printable_lines};
use crate::render::plan::title_of;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Places, Settings};
use crate::sources;

/// Add the status line and the hook to Claude Code and Codex
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It edits only your own settings, and keeps a status line that is already there.

Examples:
  retrolog setup                Show the edits
  retrolog setup --apply        Write them
  retrolog setup --apply --mcp  Add the MCP server too
  retrolog setup --undo         Take all of it back")]
pub(super) struct Args {
    /// Write the edits
    #[arg(long)]
    apply: bool,
    /// Take back all that --apply has written
    #[arg(long, conflicts_with_all = ["apply", "mcp"])]
    undo: bool,
    /// Also add the MCP server, whose tools add to every session's start
    #[arg(long)]
    mcp: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let words = if args.undo { undo(&Places::resolve(flags.home.as_deref())?)? } else { add(args, flags)? };
    print(&(printable_lines(&words) + "\n"))?;
    Ok(Exit::Done)
}

fn add(args: &Args, flags: &GlobalFlags) -> Result<String> {
    let settings = Settings::resolve_for_user(flags, Defaults::Everything)?;
    let (places, setup) = (&settings.places, Setup::of(&Program::of(flags)?, args.mcp, &settings)?);
    if setup.clients.is_empty() {
        let folders = sources::with_wiring().map(|(_, wiring)| places.abbreviate(&path_text(&(wiring.folder)(places))));
        bail!("found no client in {}; start yours once, and try again", listed(&Vec::from_iter(folders), "or"));
    }
    let (terminal, diff) = (Terminal::stdout(), setup.diff(places));
    let mut out = if diff.is_empty() { String::new() } else { format!("{diff}\n") };
    for Client { title, parts, files, left, obstacle } in &setup.clients {
        let parts = listed(&Vec::from_iter(parts.iter().map(|part| part.in_words())), "and");
        let files = listed(&Vec::from_iter(files.iter().map(|file| places.abbreviate(&path_text(file)))), "and");
        match (parts.is_empty(), args.apply) {
            (true, _) if !left.is_empty() => {}
            (true, _) => writeln!(out, "{title} is set up already.")?,
            (false, true) => writeln!(out, "Added {parts} to {title}, in {files}.")?,
            (false, false) => writeln!(out, "This would add {parts} to {title}, in {files}.")?,
        }
        for (part, file) in left.iter().filter_map(|undone| Some((undone.part.in_words(), undone.left.as_ref()?))) {
            let file = places.abbreviate(&path_text(file));
            writeln!(
                out,
                "You have changed {part} in {file}, so it keeps its earlier command; correct or remove it there."
            )?;
        }
        obstacle.iter().try_for_each(|words| writeln!(out, "  {}", terminal.wrap(words, 2)))?;
    }
    if diff.is_empty() {
        return Ok(out + "There is nothing to write.");
    }
    if !args.apply {
        let mcp = if args.mcp { " --mcp" } else { "" };
        return Ok(out + &format!("Nothing was written. `retrolog setup --apply{mcp}` writes it."));
    }
    setup.apply(places)?;
    Ok(
        out + "New sessions use it. `retrolog sources` shows how the hook fares, and `retrolog setup --undo` takes it back."
    )
}

fn undo(places: &Places) -> Result<String> {
    let line = |Undone { source, part, left }: &Undone| match left {
        None => format!("Took {} out of {}.", part.in_words(), title_of(source)),
        Some(file) => format!(
            "Left {} in {}, since it has been changed there; take retrolog out of it by hand.",
            part.in_words(),
            places.abbreviate(&path_text(file))
        ),
    };
    let lines = Vec::from_iter(setup::undo(places)?.iter().map(line));
    Ok(if lines.is_empty() { "`retrolog setup --apply` has left nothing to undo.".into() } else { lines.join("\n") })
}
