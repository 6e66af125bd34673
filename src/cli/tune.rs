//! `retrolog tune`.

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::analysis::plan::proof::Proof;
use crate::app::tune::{self, Undone};
use crate::base::files::path_text;
use crate::base::text::{json_document, printable, printable_lines};
use crate::render;
use crate::render::terminal::Terminal;
use crate::settings::{GlobalFlags, Settings};
use crate::store::{Access, Archive};

/// Find the settings that would have saved most, write them, and check what they gave
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog tune                       The best plan for the last 28 days, with each edit
  retrolog tune --goal 30%            Add trades until 30% is saved
  retrolog tune --apply               Write the plan's edits, but widen no permission
  retrolog tune --apply allow         Write the plan's permission rules
  retrolog tune --apply cache=1h      Write any lever; `retrolog whatif --help` lists them
  retrolog tune --patch | git apply   The same edits as a patch
  retrolog tune --undo                Take back the last --apply
  retrolog tune --check               What earlier changes really gave")]
#[command(group = clap::ArgGroup::new("action").args(["apply", "patch", "undo", "check"]))]
pub(super) struct Args {
    /// Add trades, such as a smaller model, until this share of the bill is saved
    #[arg(long, value_name = "PERCENT", value_parser = tune::parse_goal, conflicts_with_all = ["undo", "check"])]
    goal: Option<f64>,
    /// Write the edits of these levers [default: the plan's, without permissions]
    #[arg(long, value_name = "LEVER", num_args = 0..)]
    apply: Option<Vec<String>>,
    /// Print those edits as a patch for `git apply`, and write nothing
    #[arg(long, value_name = "LEVER", num_args = 0..)]
    patch: Option<Vec<String>>,
    /// Take back these levers' edits [default: those of the last --apply]
    #[arg(long, value_name = "LEVER", num_args = 0..)]
    undo: Option<Vec<String>>,
    /// Measure what earlier changes gave
    #[arg(long)]
    check: bool,
    /// How to print the plan or the check
    #[arg(long, value_enum, default_value_t, conflicts_with_all = ["patch", "undo"])]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let archive = super::open(flags, tune::DEFAULTS, Access::ReadOnly)?;
    let (settings, terminal) = (&archive.settings, Terminal::stdout());
    let mut problems = archive.problems.clone();
    if let Some(words) = &args.undo {
        print(&tune::undo(settings, words)?.iter().map(|undone| taken_back(undone, settings)).collect::<String>())?;
    } else if let Some(words) = args.apply.as_ref().or(args.patch.as_ref()) {
        write(args, words, &archive)?;
    } else if args.check {
        archive.store.narrow(settings, &[])?;
        let proof = Proof::gather(&archive)?;
        print(&match args.format {
            Format::Table => render::proof::text(&proof, settings, terminal),
            Format::Json => json_document(&proof)?,
        })?;
        problems.extend(proof.problem);
    } else {
        let plan = tune::search(&archive, args.goal)?;
        print(&match args.format {
            Format::Table => render::plan::tune(&plan, &tune::diffs(&plan, settings), settings, terminal),
            Format::Json => json_document(&plan)?,
        })?;
        problems.extend(plan.problems);
    }
    Ok(tell_problems(&problems))
}

/// Does what `--apply` or `--patch` asks for.
fn write(args: &Args, words: &[String], archive: &Archive) -> Result<()> {
    let settings = &archive.settings;
    let (chosen, left_out) = tune::choose(archive, args.goal, words)?;
    left_out.iter().for_each(|remark| tell(&format!("Left out: {remark}")));
    if args.patch.is_some() {
        let (patch, outside) = chosen.map(|chosen| chosen.patch(settings)).transpose()?.unwrap_or_default();
        for file in outside {
            tell(&format!("Left out: {} is outside the checkout, so only --apply edits it", file.display()));
        }
        if patch.is_empty() {
            tell("There is nothing to patch.");
        }
        return print(&patch);
    }
    let written = chosen.map(|chosen| chosen.apply(settings)).transpose()?.unwrap_or_default();
    if args.format == Format::Json {
        return print(&json_document(&serde_json::json!({ "applied": written }))?);
    }
    let lines = written.iter().map(|saving| format!("Applied {}. {}\n", saving.lever, saving.edit));
    let next = match written.is_empty() {
        true => "There is nothing to write.\n",
        false => "New sessions use it. `retrolog tune --check` will show what it gave, and `--undo` takes it back.\n",
    };
    print(&printable_lines(&(lines.collect::<String>() + next)))
}

fn taken_back(Undone { lever, source, left }: &Undone, settings: &Settings) -> String {
    let lever = format!("{lever} in {}", render::plan::title_of(source));
    let line = match left.first() {
        None => format!("Took back {lever}."),
        Some(file) => {
            let file = settings.places.abbreviate(&path_text(file));
            format!("Took back {lever}, but left what has been changed again since in {file}.")
        }
    };
    format!("{}\n", printable(&line))
}
