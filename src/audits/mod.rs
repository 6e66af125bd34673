//! The audits: a folder for each, and the list of them.
//!
//! An audit's rules are in `queries/rules/<name>`. An audit of files also has an inspector, which
//! looks at files and tools as they are now and fills tables for those rules to judge.

mod anchors;
pub(crate) mod brain;
pub(crate) mod dispatch;
mod documents;
mod inspection;
pub(crate) mod install;
pub(crate) mod instructions;
pub(crate) mod memory;
mod page;
pub(crate) mod receipts;
mod run;
pub(crate) mod tools;
mod waste;

use anyhow::{Result, anyhow};
use serde::Serialize;

pub(crate) use self::page::{Page, pages};
pub(crate) use self::run::{Request, run};
use crate::base::bounds::Bounds;
use crate::rules::{Audit, AuditResult, Catalog, Inspection};
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::settings::projects::Project;
use crate::store::{Archive, Store};

/// Every audit, in the order of the output.
pub(crate) static ALL: &[Definition] = &[
    dispatch::DEFINITION,
    waste::DEFINITION,
    receipts::DEFINITION,
    install::DEFINITION,
    instructions::DEFINITION,
    memory::DEFINITION,
    brain::DEFINITION,
    tools::DEFINITION,
    Definition::new(Audit::CUSTOM, "Your own rules in .retrolog/rules"),
];

/// All that other code needs to know about an audit.
pub(crate) struct Definition {
    pub(crate) audit: Audit,
    /// One line for the help text.
    pub(crate) about: &'static str,
    inspect: fn(&Context) -> Result<Inspection>,
    /// For an audit of logs: fills the tables about a project's files that its rules also read.
    prepare: Option<fn(&Context) -> Result<()>>,
    /// Another audit that is one of its phases: it runs with it, and shares its page.
    includes: Option<Audit>,
    /// True when its inspector may fix files, which the others should see as it leaves them.
    fixes_files: bool,
    /// One of its own flags that was given, and that would do nothing unless it runs.
    given_flag: fn(&InspectFlags) -> Option<&'static str>,
    /// Does what its flags ask for once the rules have run.
    finish: fn(&Archive, &InspectFlags, &mut AuditResult) -> Result<()>,
    /// Gathers its page, if it has a layout of its own.
    page: Option<fn(&Archive, &AuditResult) -> Result<Page>>,
}

impl Definition {
    /// An audit that is nothing but rules.
    const fn new(audit: Audit, about: &'static str) -> Self {
        Self {
            audit,
            about,
            inspect: |_| Ok(Inspection::default()),
            prepare: None,
            includes: None,
            fixes_files: false,
            given_flag: |_| None,
            finish: |_, _, _| Ok(()),
            page: None,
        }
    }
}

pub(crate) fn named(name: &str) -> Result<Audit> {
    let found = ALL.iter().map(|known| known.audit).find(|audit| audit.name == name);
    let known = || ALL.iter().map(|known| known.audit.name).collect::<Vec<_>>().join(", ");
    found.ok_or_else(|| anyhow!("{name} is not one of: {}", known()))
}

/// The rules of every audit, with the user's and the project's own.
pub(crate) fn catalog(settings: &Settings) -> Result<Catalog> {
    Catalog::load(settings, ALL.iter().map(|known| known.audit))
}

/// The flags that inspectors take. Only `audit` has them, so a report changes and contacts nothing.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct InspectFlags {
    /// True for the demo, which starts no program of the user's and reads nothing but the sample.
    #[arg(skip)]
    pub(crate) is_demo: bool,
    /// True when an agent asks. No config can then turn on a fix, and the run is not recorded.
    #[arg(skip)]
    pub(crate) only_looks: bool,
    #[command(flatten)]
    pub(crate) install: install::InstallFlags,
    #[command(flatten)]
    pub(crate) tools: tools::ToolsFlags,
    #[command(flatten)]
    pub(crate) memory: memory::MemoryFlags,
    #[command(flatten)]
    pub(crate) brain: brain::BrainFlags,
}

/// What an inspector works with.
pub(crate) struct Context<'a> {
    pub(crate) store: &'a Store,
    pub(crate) settings: &'a Settings,
    pub(crate) project: &'a Project,
    /// The config as it stands for `project`.
    pub(crate) config: &'a Config,
    pub(crate) flags: &'a InspectFlags,
    /// True when the user named this audit, rather than asking for all that apply.
    pub(crate) is_named: bool,
}

impl Context<'_> {
    /// Every file that the project supplies is read through these, so that no link leads out of it.
    pub(crate) fn bounds(&self) -> Bounds {
        self.settings.places.bounds(&self.project.root)
    }

    /// Replaces this project's rows in a table.
    pub(crate) fn replace<T: Serialize>(&self, table: &str, rows: &[T]) -> Result<()> {
        self.store.replace(table, Some(&self.project.name), rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::queries;

    #[test]
    fn every_built_in_rule_is_documented() {
        for rule in Catalog::built_in(ALL.iter().map(|known| known.audit)).unwrap() {
            assert!(rule.prose.contains("False positives:"), "{} names no false positives", rule.id);
            assert!(!rule.needs.is_empty(), "{} could pass with nothing to examine", rule.id);
            assert!(rule.settings.iter().all(|setting| !setting.meaning.is_empty()), "{} has a bare setting", rule.id);
            assert!(
                queries::header(&rule.sql).any(|line| line.starts_with("private: ")),
                "{} has no private line",
                rule.id
            );
        }
    }
}
