//! The flags of the tools audit, and the time limits that follow from them.

use std::time::Duration;

use super::consent::{self, Answer};
use crate::settings::audits::{Seconds, ToolsConfig};

const DEFAULT_ANSWER_LIMIT: Duration = Duration::from_secs(10);
/// Start-up gets this many times the limit for an answer. The default is then Claude Code's own 30 s.
const STARTUP_FACTOR: u32 = 3;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Tools audit")]
pub(crate) struct ToolsFlags {
    /// Start each MCP server or contact it, shake hands and list its tools; no tool is called
    #[arg(long)]
    pub(crate) probe: bool,
    /// Probe the entries of the project's own files without asking, for this run only
    #[arg(long, requires = "probe")]
    pub(crate) trust_project: bool,
    /// How long to wait for each answer [default: 10]
    #[arg(long, value_name = "SECONDS", requires = "probe")]
    probe_timeout: Option<Seconds>,
    /// How long a server's command may take to start [default: 3 times --probe-timeout]
    #[arg(long, value_name = "SECONDS", requires = "probe")]
    startup_timeout: Option<Seconds>,
    /// What the user said about the entries that need consent.
    #[arg(skip)]
    pub(super) answers: Vec<Answer>,
}

impl ToolsFlags {
    pub(crate) fn may_ask(&self) -> bool {
        self.probe && !self.trust_project && consent::can_ask()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) answer: Duration,
    pub(super) startup: Duration,
}

impl Limits {
    /// `declared_startup` is what a server's own entry asks for. It can only lengthen the default.
    pub(super) fn resolve(flags: &ToolsFlags, config: &ToolsConfig, declared_startup: Option<Seconds>) -> Self {
        let answer = flags.probe_timeout.or(config.timeout_s).map_or(DEFAULT_ANSWER_LIMIT, |limit| limit.0);
        let usual = (answer * STARTUP_FACTOR).max(declared_startup.map_or(Duration::ZERO, |limit| limit.0));
        Self { answer, startup: flags.startup_timeout.or(config.startup_timeout_s).map_or(usual, |limit| limit.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_win_over_the_config_and_that_over_the_entry() {
        let seconds = |text: &str| text.parse::<Seconds>().ok();
        let limits = |flags: &ToolsFlags, config: &str| {
            let limits = Limits::resolve(flags, &toml::from_str(config).unwrap(), seconds("45"));
            (limits.answer.as_secs(), limits.startup.as_secs())
        };
        let default = Limits::resolve(&ToolsFlags::default(), &ToolsConfig::default(), None);
        assert_eq!((default.answer.as_secs(), default.startup.as_secs()), (10, 30));
        assert_eq!(limits(&ToolsFlags::default(), ""), (10, 45));
        let flags = ToolsFlags { probe_timeout: seconds("2s"), ..ToolsFlags::default() };
        assert_eq!(limits(&flags, "timeout_s = 5\nstartup_timeout_s = 7"), (2, 7));
        assert!(["0", "-1", "nan", "601", "soon"].into_iter().all(|text| seconds(text).is_none()));
    }
}
