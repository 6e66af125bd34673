//! The rule engine: loads rule files, runs them, and records checks and findings.

mod catalog;
mod checker;
mod history;
mod result;
mod rule;
mod run;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::catalog::Catalog;
pub(crate) use self::result::{AuditResult, Note, State};
pub use self::result::{Check, Finding, Severity, Status};
pub(crate) use self::rule::Rule;
pub(crate) use self::run::{Request, run};

/// A family of rules; the first part of each rule's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Audit {
    /// How work was handed to agents, from logs and transcripts
    Dispatch,
    /// Agent OS receipts
    Receipts,
    /// The Agent OS installation
    Install,
    /// Stale claims in agent memory
    Memory,
    /// Consistency of changelogs, plan and memory index
    Brain,
    /// Tool policy, MCP servers and their use
    Tools,
    /// Your own rules in .retrolog/rules
    Custom,
}

impl Audit {
    pub(crate) const ALL: [Self; 7] =
        [Self::Dispatch, Self::Receipts, Self::Install, Self::Memory, Self::Brain, Self::Tools, Self::Custom];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dispatch => "dispatch",
            Self::Receipts => "receipts",
            Self::Install => "install",
            Self::Memory => "memory",
            Self::Brain => "brain",
            Self::Tools => "tools",
            Self::Custom => "custom",
        }
    }

    /// Whether the audit looks at a project's files today, rather than at logs over the window.
    pub(crate) fn inspects_files(self) -> bool {
        !matches!(self, Self::Dispatch | Self::Custom)
    }

    pub(crate) fn owns(self, rule: &str) -> bool {
        rule.split('/').next() == Some(self.name())
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
