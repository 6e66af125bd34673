//! `retrolog prices`.

use anyhow::Result;

use super::{Exit, print, tell, tell_problems};
use crate::analysis::prices::Prices;
use crate::base::text::json_document;
use crate::ingest::prices::{self, updates_file};
use crate::render::terminal::Terminal;
use crate::settings::{Defaults, GlobalFlags, Settings};
use crate::store::Access;
use crate::{app, render};

/// List today's rates with their age, and the models in your logs that have none
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  retrolog prices opus
  retrolog prices --update https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json")]
pub(super) struct Args {
    /// Only the models whose name holds this text
    #[arg(value_name = "MODEL", conflicts_with = "update")]
    model: Option<String>,
    /// Take in LiteLLM's price list, and show what differs; a changed rate counts from today
    #[arg(long, value_name = "FILE|URL")]
    update: Option<String>,
    /// Show what the update would change, and keep nothing
    #[arg(long, requires = "update")]
    dry_run: bool,
    /// Print JSON
    #[arg(long, conflicts_with = "update")]
    json: bool,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    if let Some(source) = &args.update {
        let settings = Settings::resolve_for_user(flags, Defaults::Everything)?;
        super::warn(&settings.warnings);
        super::warn(&prices::warnings(&settings)?);
        print(&render::prices::update(&app::prices::update(source, &settings, args.dry_run)?, Terminal::stdout()))?;
        if !args.dry_run {
            tell(&format!("They are kept in {}; remove that file to go back.", updates_file(&settings).display()));
        }
        return Ok(Exit::Done);
    }
    let settings = super::settings(flags, Defaults::Everything)?;
    if !settings.ingest {
        // The store may have no rates yet, or those of an older release.
        app::ingest::updated(settings.clone(), Access::ReadOnly, |archive| {
            prices::save(&archive.store, &archive.settings)
        })?;
    }
    let archive = app::ingest::open(settings, Access::ReadOnly)?;
    super::warn(&archive.settings.warnings);
    archive.store.narrow(&archive.settings, &[])?;
    let prices = Prices::list(&archive.store, args.model.as_deref().unwrap_or_default())?;
    if args.json {
        print(&json_document(&prices)?)?;
    } else {
        print(&render::prices::list(&prices, Terminal::stdout()))?;
    }
    Ok(tell_problems(&archive.problems))
}
