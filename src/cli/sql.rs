//! `retrolog sql`: the user's own queries.

use std::io::{self, BufWriter, Read};
use std::path::PathBuf;

use anyhow::Result;

use super::{Exit, tell, tell_problems};
use crate::files;
use crate::render::rows::{Format, RowWriter};
use crate::rules::Catalog;
use crate::settings::{Defaults, GlobalFlags};
use crate::store::{Access, statements};

/// Query the history with SQL
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The SQL to run [default: standard input]
    #[arg(allow_hyphen_values = true)]
    query: Option<String>,
    /// Read the SQL from a file
    #[arg(short, long, value_name = "FILE", conflicts_with = "query")]
    file: Option<PathBuf>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args, flags: &GlobalFlags) -> Result<Exit> {
    let sql = match (&args.query, &args.file) {
        (Some(query), _) => query.clone(),
        (_, Some(file)) => files::read_named_text(file)?,
        _ => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes)?;
            files::decode(&bytes)
        }
    };
    let archive = super::open(flags, Defaults::Everything, Access::ReadOnly)?;
    tell(&archive.settings.describe());
    if !statements::variables(&sql).is_empty() {
        let catalog = Catalog::load(&archive.settings)?;
        catalog.check_variables(&sql)?;
        archive.store.set_settings(&catalog.settings_in([sql.as_str()]))?;
    }
    let lower = sql.to_lowercase();
    if ["window", "inspected_projects", "getvariable", "in_scope", "counted", "dollars", "short_day"]
        .iter()
        .any(|name| lower.contains(name))
    {
        archive.store.narrow(&archive.settings, &archive.inspected_projects()?)?;
    }
    for statement in statements::split(&sql) {
        let mut writer = RowWriter::new(BufWriter::new(io::stdout().lock()), args.format);
        archive.store.stream(statement, &mut writer)?;
        writer.finish()?;
    }
    Ok(tell_problems(&archive.problems))
}
