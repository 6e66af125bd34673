//! `retrolog demo`.

use std::path::PathBuf;

use anyhow::Result;

use super::audit::{FailOn, Gate};
use super::{Exit, print, report, tell};
use crate::archive::Archive;
use crate::demo;
use crate::inspect::{InspectFlags, tools};
use crate::report::Report;
use crate::rules::{self, Request};
use crate::settings::{GlobalFlags, Settings};
use crate::store::Access;
use crate::text::shell_word;

/// Write a report on an invented sample, to see what retrolog does
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The folder for the report and the unpacked sample
    #[arg(long, value_name = "DIR", default_value = "retrolog-demo")]
    out: PathBuf,
    /// Open the report in your browser
    #[arg(long)]
    open: bool,
}

/// The global flags play no part: the demo has its own home, store, clock and zone.
pub(super) fn run(args: &Args) -> Result<Exit> {
    tell("This is an invented sample. Nothing of yours is read.");
    let home = demo::unpack(&args.out)?;
    let request = Request { audits: Vec::new(), flags: InspectFlags { is_demo: true, ..InspectFlags::default() } };
    let for_week = |week: &str| {
        let flags = GlobalFlags {
            home: Some(home.clone()),
            project: Some(demo::PROJECT.into()),
            week: Some(week.into()),
            tz: Some("UTC".into()),
            now: Some(demo::TODAY.into()),
            ..GlobalFlags::default()
        };
        Settings::resolve(&flags, report::DEFAULTS)
    };
    let mut archive = Archive::open(for_week("last")?, Access::Sealed)?;
    tools::load_sample_probes(&archive.store, &archive.settings.project.name, demo::PROBES)?;
    // The sample's team has run the audits before, so that findings can be ongoing or resolved.
    for week in demo::EARLIER_WEEKS {
        archive.settings = for_week(week)?;
        rules::run(&archive, &request)?;
    }
    archive.settings = for_week("last")?;
    let retrospective = Report::gather(&archive, &request)?;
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
