//! The brain audit's flags, and the `[brain]` table of the config.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::version::Version;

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

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BrainConfig {
    /// From the project's folder. The other paths are from here.
    pub(super) project_root: String,
    pub(super) secondary_memory_path: String,
    pub(super) auto_fix_tier_1: bool,
    pub(super) brain_edit_cooldown_minutes: u32,
    pub(super) strict_monotonicity: bool,
    pub(super) plan_file: String,
    pub(super) skipped_versions: Vec<SkippedVersion>,
    /// Words that an entry may declare to be all gone.
    pub(super) markers: Vec<String>,
    /// From each retired name to its replacement.
    pub(super) renames: BTreeMap<String, String>,
    pub(super) sequence_nouns: Vec<String>,
    pub(super) last_shipped: Option<u32>,
}

impl Default for BrainConfig {
    fn default() -> Self {
        Self {
            project_root: ".".into(),
            secondary_memory_path: "memory-secondary".into(),
            auto_fix_tier_1: false,
            brain_edit_cooldown_minutes: 5,
            strict_monotonicity: false,
            plan_file: "PLAN.md".into(),
            skipped_versions: Vec::new(),
            markers: vec!["TENTATIVE".into()],
            renames: BTreeMap::new(),
            sequence_nouns: vec!["project slice".into()],
            last_shipped: None,
        }
    }
}

/// A version that has no entry on purpose.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct SkippedVersion(pub(super) Version);

impl TryFrom<String> for SkippedVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Version::parse(&text).map(Self).ok_or_else(|| format!("{text} is not a version such as 1.4.2 or v4.1-9"))
    }
}
