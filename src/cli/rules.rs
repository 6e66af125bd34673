//! `retrolog rules`.

use anyhow::{Result, bail};

use super::{Exit, print};
use crate::base::text::did_you_mean;
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags};
use crate::{audits, render};

/// List the rules, or explain one and show its SQL
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog rules
  retrolog rules dispatch/repeated-failures")]
pub(super) struct Args {
    /// A rule's id
    id: Option<String>,
    /// Print every rule's description as one Markdown page
    #[arg(long, conflicts_with = "id")]
    markdown: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let catalog = audits::catalog(&super::settings(flags, Defaults::Everything)?)?;
    let mut out = String::new();
    match &args.id {
        Some(id) => {
            if let Some(broken) = catalog.broken.iter().find(|broken| broken.id == *id) {
                bail!("{}", broken.reason);
            }
            let is_it = |full: &str| full == id || full.split_once('/').is_some_and(|(_, name)| name == id);
            let Some(rule) = catalog.rules.iter().find(|rule| is_it(&rule.id)) else {
                let hint = did_you_mean(id, catalog.rules.iter().map(|rule| rule.id.as_str()));
                bail!("there is no rule {id}{hint}; `retrolog rules` lists them");
            };
            render::rules::explain(&mut out, rule, &catalog, Terminal::stdout())?;
        }
        None if args.markdown => render::rules::reference(&mut out, &catalog.rules)?,
        None => out = render::rules::list(&catalog, Terminal::stdout()),
    }
    print(&out)?;
    Ok(Exit::Done)
}
