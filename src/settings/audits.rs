//! The audits' own tables in the config.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

use crate::base::version::Version;

const MAX_SECONDS: f64 = 600.0;

/// The `[install]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct InstallConfig {
    /// Stands in for `--manifest`, which `report` does not have.
    pub(crate) manifest: Option<String>,
    pub(crate) strict: bool,
    /// Leaves the user's own agents out of the checks on frontmatter.
    pub(crate) only_manifest_agents: bool,
}

/// The `[memory]` table of the config.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MemoryConfig {
    /// More words that mark the anchors in their clause as gone or wrong.
    pub(crate) negation_cues: Vec<String>,
    pub(crate) history_commits: NonZeroUsize,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self { negation_cues: Vec::new(), history_commits: const { NonZeroUsize::new(50_000).unwrap() } }
    }
}

/// The `[brain]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BrainConfig {
    /// From the project's folder. The other paths are from here.
    pub(crate) project_root: String,
    pub(crate) secondary_memory_path: String,
    pub(crate) auto_fix_tier_1: bool,
    pub(crate) brain_edit_cooldown_minutes: u32,
    pub(crate) strict_monotonicity: bool,
    pub(crate) plan_file: String,
    pub(crate) skipped_versions: Vec<SkippedVersion>,
    /// Words that an entry may declare to be all gone.
    pub(crate) markers: Vec<String>,
    /// From each retired name to its replacement.
    pub(crate) renames: BTreeMap<String, String>,
    pub(crate) sequence_nouns: Vec<String>,
    pub(crate) last_shipped: Option<u32>,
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
pub(crate) struct SkippedVersion(pub(crate) Version);

impl TryFrom<String> for SkippedVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Version::parse(&text).map(Self).ok_or_else(|| format!("{text} is not a version such as 1.4.2 or v4.1-9"))
    }
}

/// The `[tools]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ToolsConfig {
    pub(crate) timeout_s: Option<Seconds>,
    pub(crate) startup_timeout_s: Option<Seconds>,
    /// Variables that every started server gets, besides the base set and its own `env`.
    pub(crate) pass_env: Vec<String>,
}

/// A time limit that is neither zero nor endless.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Seconds(pub(crate) Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        if seconds > 0.0 && seconds <= MAX_SECONDS {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err(format!("expected seconds above 0 and at most {MAX_SECONDS}"))
        }
    }
}

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim_end_matches('s').parse().unwrap_or(f64::NAN).try_into()
    }
}
