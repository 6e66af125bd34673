//! The rule engine: loads rule files, runs them, and records checks and findings.

mod affected;
mod catalog;
mod checker;
pub(crate) mod history;
mod input;
mod own_rows;
mod result;
mod rule;
mod wording;

use std::fmt;

use serde::{Serialize, Serializer};

pub(crate) use self::affected::Affected;
pub(crate) use self::catalog::Catalog;
pub(crate) use self::checker::Checker;
pub(crate) use self::input::{Input, Inspection};
pub(crate) use self::result::{AuditResult, Cause, Note, State};
pub use self::result::{Check, Finding, Severity, Status};
pub(crate) use self::rule::Rule;
pub(crate) use self::wording::{Private, Wording};

/// A family of rules; the first part of each rule's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Audit {
    pub(crate) name: &'static str,
    /// Whether it looks at a project's files today, rather than at logs over the window.
    pub(crate) inspects_files: bool,
}

impl Audit {
    /// The family of the user's and the project's own rules.
    pub(crate) const CUSTOM: Self = Self::of_logs("custom");

    pub(crate) const fn of_logs(name: &'static str) -> Self {
        Self { name, inspects_files: false }
    }

    pub(crate) const fn of_files(name: &'static str) -> Self {
        Self { name, inspects_files: true }
    }

    pub(crate) fn owns(self, rule: &str) -> bool {
        rule.split('/').next() == Some(self.name)
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name)
    }
}

impl Serialize for Audit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
