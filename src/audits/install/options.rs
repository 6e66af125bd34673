//! The flags of the install audit.

use std::path::PathBuf;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Options of the install audit")]
pub(crate) struct InstallFlags {
    /// Check against this skills-manifest.json
    #[arg(long, value_name = "FILE")]
    pub(super) manifest: Option<PathBuf>,
    /// Fetch the manifest from the registry that the project names
    #[arg(long)]
    pub(super) online: bool,
    /// Count a skill that differs from the repository's copy as a failure
    #[arg(long)]
    pub(super) strict: bool,
    /// Search the project's memory for retired skills and agents
    #[arg(long)]
    pub(super) sweep: bool,
    /// Append a receipt to the project, and on a pass write .agent-os-checked
    #[arg(long)]
    pub(super) record: bool,
}

impl InstallFlags {
    /// One of the flags that were given, if any was.
    pub(crate) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--manifest", self.manifest.is_some()),
            ("--online", self.online),
            ("--strict", self.strict),
            ("--sweep", self.sweep),
            ("--record", self.record),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}
