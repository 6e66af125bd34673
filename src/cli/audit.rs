//! `retrolog audit`, and the gate that turns findings into an exit status.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Deserialize;

use super::source_flag::SourceFlag;
use super::{Exit, print, tell, tell_problems};
use crate::analysis::activity::Activity;
use crate::analysis::plan;
use crate::app;
use crate::audits::{self, InspectFlags, Request};
use crate::base::files;
use crate::base::text::counted;
use crate::base::text::json_document;
use crate::render;
use crate::render::terminal::Terminal;
use crate::rules::{Audit, AuditResult, Finding, Severity, Status};
use crate::settings::{Defaults, GlobalFlags};
use crate::store::Access;

/// Run the rules and print their findings
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog audit                                Every audit that applies, over 30 days
  retrolog audit dispatch --week last           One audit, one week
  retrolog audit --format json > baseline.json  Accept today's findings...
  retrolog audit --baseline baseline.json       ...and fail only on new ones")]
pub(super) struct Args {
    /// The audits to run [default: all that apply]
    #[arg(value_name = "AUDIT", value_parser = audit_names())]
    audits: Vec<Audit>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// End with status 1 on a finding this severe or worse
    #[arg(long, value_enum, value_name = "LEVEL", default_value_t = FailOn::Err)]
    fail_on: FailOn,
    /// Count only findings absent from this earlier JSON result toward --fail-on
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Leave out the findings that the config ignores; GitHub would open an alert for each
    #[arg(long)]
    omit_ignored: bool,
    #[command(flatten)]
    only: SourceFlag,
    #[command(flatten)]
    inspect: InspectFlags,
}

fn audit_names() -> impl TypedValueParser<Value = Audit> {
    let names = audits::ALL.iter().map(|known| PossibleValue::new(known.audit.name).help(known.about));
    PossibleValuesParser::new(names).try_map(|name| audits::named(&name))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Markdown,
    Json,
    Sarif,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum FailOn {
    Info,
    Warn,
    Err,
    Never,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let mut request = Request { audits: args.audits.clone(), flags: args.inspect.clone() };
    request.check_flags()?;
    let gate = Gate::new(args.fail_on, args.baseline.as_deref())?;
    let settings = super::settings(&args.only.added_to(flags), Defaults::Recent { days: 30 })?;
    if request.has_questions() {
        // Nobody else should have to wait for an answer.
        request.ask(&app::ingest::open(settings.clone(), Access::ReadOnly)?)?;
    }
    let archive = app::ingest::open(settings, Access::Sealed)?;
    super::warn(&archive.settings.warnings);
    let mut result = plan::audit(&archive, &request)?;
    if args.omit_ignored {
        result.ignored.clear();
    }

    let mut out = String::new();
    match args.format {
        Format::Table => render::audit::table::write(&mut out, &result, &archive.settings, Terminal::stdout())?,
        Format::Markdown => {
            render::audit::markdown::write(&mut out, &audits::pages(&archive, &result)?, &result, &archive.settings)?
        }
        Format::Sarif => out = render::audit::sarif::log(&result, &archive.settings)? + "\n",
        Format::Json => out = json_document(&result)?,
    }
    let diff = if args.inspect.brain.dry_run { audits::brain::page::diff(&result, &archive)? } else { String::new() };
    match args.format {
        _ if diff.is_empty() => {}
        Format::Table => out += &format!("\n{diff}\n"),
        Format::Markdown => out += &format!("\n    {}\n", diff.replace('\n', "\n    ")),
        Format::Json | Format::Sarif => tell(&diff),
    }
    print(&out)?;
    if args.format == Format::Json {
        tell(&archive.settings.describe());
    }
    if result.audits.iter().any(|audit| !audit.inspects_files && *audit != Audit::CUSTOM) {
        Activity::measure(&archive)?.remarks(&archive).iter().for_each(|remark| tell(remark));
    }
    Ok(gate.judge(&result))
}

/// Decides the exit status of a run.
pub(super) struct Gate {
    least: Option<Severity>,
    /// The fingerprints in the baseline, if one was given, and how severe each was.
    accepted: Option<HashMap<String, Severity>>,
}

impl Gate {
    /// Reads the baseline now, since the run may be about to overwrite it.
    pub(super) fn new(fail_on: FailOn, baseline: Option<&Path>) -> Result<Self> {
        let least = match fail_on {
            FailOn::Info => Some(Severity::Info),
            FailOn::Warn => Some(Severity::Warn),
            FailOn::Err => Some(Severity::Err),
            FailOn::Never => None,
        };
        Ok(Self { least, accepted: baseline.map(read_baseline).transpose()? })
    }

    pub(super) fn judge(&self, result: &AuditResult) -> Exit {
        tell_problems(&result.problems);
        let mut reasons_told = HashSet::new();
        for check in result.checks.iter().filter(|check| check.status == Status::Error) {
            let reason = check.reason.as_deref().unwrap_or_default();
            if reasons_told.insert(reason) {
                tell(&format!("error: {} could not run: {reason}", check.rule));
            }
        }
        let is_accepted = |finding: &Finding| {
            let accepted = self.accepted.as_ref().and_then(|accepted| accepted.get(&finding.fingerprint));
            accepted.is_some_and(|severity| finding.severity <= *severity)
        };
        let counting: Vec<_> = result.findings.iter().filter(|finding| !is_accepted(finding)).collect();
        if self.accepted.is_some() {
            tell(&format!("{} not in the baseline", counted(counting.len(), "finding")));
        }
        if result.is_incomplete() {
            Exit::CouldNot
        } else if self.least.is_some_and(|least| counting.iter().any(|finding| finding.severity >= least)) {
            Exit::Findings
        } else {
            Exit::Done
        }
    }
}

fn read_baseline(path: &Path) -> Result<HashMap<String, Severity>> {
    #[derive(Deserialize)]
    struct Baseline {
        findings: Vec<Accepted>,
    }
    #[derive(Deserialize)]
    struct Accepted {
        fingerprint: String,
        severity: Option<Severity>,
    }
    let baseline: Baseline = serde_json::from_str(&files::read_named_text(path)?).with_context(|| {
        format!("{} is not a baseline; give a report.json or the output of `audit --format json`", path.display())
    })?;
    Ok(baseline
        .findings
        .into_iter()
        .map(|finding| (finding.fingerprint, finding.severity.unwrap_or(Severity::Err)))
        .collect())
}
