//! `retrolog demo`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::audit::{FailOn, Gate};
use super::{Exit, print, report, tell};
use crate::app::{self, demo};
use crate::base::text::shell_word;
use crate::settings::Places;

const DEFAULT_FOLDER: &str = "retrolog-demo";

/// Write a report on an invented sample, to see what retrolog does
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The folder for the report and the unpacked sample
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    /// Open the report in your browser
    #[arg(long)]
    open: bool,
}

/// The global flags play no part: the demo has its own home, store, clock and zone.
pub(super) fn run(args: &Args) -> Result<Exit> {
    tell("This is an invented sample. Nothing of yours is read.");
    if args.out == Path::new(DEFAULT_FOLDER) {
        // The demo reads nothing of the user's, so it does not ask where the home is.
        app::report::keep_in_project(&args.out, &Places::resolve(Some(Path::new("/")))?)?;
    }
    let (archive, retrospective) = demo::run(&args.out)?;
    let exit = Gate::new(FailOn::Never, None)?.judge(&retrospective.audit);
    report::publish(archive, &retrospective, &args.out, args.open)?;

    let program = shell_word(&std::env::args().next().unwrap_or_else(|| "retrolog".into()));
    let sample = format!(
        "--home {} --project {} --now {}",
        shell_word(&args.out.join("home").to_string_lossy()),
        demo::PROJECT,
        demo::TODAY
    );
    print(&format!(
        "\nTry next, on the sample:\n  {program} audit dispatch {sample}\n  {program} cost --by agent {sample}\n  \
         {program} sql --saved dearest-runs {sample}\n\nAnd on your own logs:\n  {program} report --open\n"
    ))?;
    Ok(exit)
}
