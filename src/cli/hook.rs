//! `retrolog hook`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Exit, client_input, print};
use crate::analysis::hook_record::HookRecord;
use crate::app::hook::{self, Queue};
use crate::base::text::json_line;
use crate::render;
use crate::settings::{GlobalFlags, Places};

/// Have the logs taken in after a client's turn or session, and return at once
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Claude Code and Codex run it with JSON on standard input, once `retrolog setup --apply` has told them to.
It always ends with status 0, and `retrolog sources` shows a failure. With [share] in your own config,
it also shares once a day.")]
pub(super) struct Args {
    /// Be the process that does the work
    #[arg(long, hide = true)]
    work: bool,
}

/// Any other status or output could reach the model, so every failure ends here.
pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Exit {
    if let Err(error) = client_input::contained(|| if args.work { hook::work(flags) } else { start(flags) }) {
        note_failure(&format!("{error:#}"), flags.home.as_deref());
    }
    if !args.work {
        client_input::contained(|| advise(flags)).ok();
    }
    Exit::Done
}

pub(super) fn note_failure(failure: &str, home: Option<&Path>) {
    if let Ok(places) = Places::resolve(home) {
        let (ran_at, ingest_failure) = (Some(chrono::Utc::now()), Some(failure.to_owned()));
        HookRecord { ran_at, ingest_failure, ..HookRecord::read(&places).unwrap_or_default() }.write(&places).ok();
    }
}

fn start(flags: &GlobalFlags) -> Result<()> {
    let mut worker = Command::new(env::current_exe()?);
    worker.args(env::args_os().skip(1)).arg("--work");
    Queue::request(flags, &Places::resolve(flags.home.as_deref())?, &mut worker).context("cannot start it")
}

/// Only after a turn is a message known to reach the person alone.
fn advise(flags: &GlobalFlags) -> Result<()> {
    let input = client_input::read()?;
    let Some(transcript) = input["transcript_path"].as_str().filter(|_| input["hook_event_name"] == "Stop") else {
        return Ok(());
    };
    let settings = client_input::settings(flags, input["cwd"].as_str())?;
    let Some(status) = hook::advice(Path::new(transcript), &settings)? else { return Ok(()) };
    let line = render::status::line(&status, settings.clock, None);
    print(&json_line(&json!({ "systemMessage": format!("retrolog: context {line}") }))?)
}
