//! The brain audit's flags.

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Brain options")]
pub(crate) struct BrainFlags {
    /// Apply the Tier 1 fixes (index entries and version stubs), and log them in audits/
    #[arg(long)]
    pub(super) fix: bool,
    /// Show the Tier 1 fixes as a diff, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// For hooks and cron: audit only if a brain file has changed and the cooldown has passed
    #[arg(long)]
    pub(super) scheduled: bool,
    /// The sequence number that the top entry of CHANGES_PENDING.md should have
    #[arg(long, value_name = "N")]
    pub(super) last_shipped: Option<u32>,
}

impl BrainFlags {
    /// A flag that was given, and that would do nothing unless the brain audit runs.
    pub(crate) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            (self.fix, "--fix"),
            (self.dry_run, "--dry-run"),
            (self.scheduled, "--scheduled"),
            (self.last_shipped.is_some(), "--last-shipped"),
        ];
        flags.into_iter().find(|(is_given, _)| *is_given).map(|(_, name)| name)
    }
}
