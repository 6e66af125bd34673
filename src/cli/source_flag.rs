//! The flag `--source`, for the commands that can be narrowed to one client's logs.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::settings::{GlobalFlags, OnlySource};
use crate::sources;

#[derive(Debug, clap::Args)]
pub(super) struct SourceFlag {
    /// Count one source only
    #[arg(long, value_parser = source())]
    pub(super) source: Option<OnlySource>,
}

fn source() -> impl TypedValueParser<Value = OnlySource> {
    PossibleValuesParser::new(sources::of_work().map(|source| source.name)).try_map(|name| {
        let source = sources::of_work().find(|source| source.name == name).ok_or("no such source")?;
        Ok::<_, &str>(OnlySource { name: source.name, title: source.title })
    })
}

impl SourceFlag {
    pub(super) fn added_to(&self, flags: &GlobalFlags) -> GlobalFlags {
        GlobalFlags { source: self.source, ..flags.clone() }
    }
}
