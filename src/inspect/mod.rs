//! Inspectors look at files and tools as they are now, and fill tables for the rules to judge.

pub(crate) mod agents;
pub(crate) mod brain;
pub(crate) mod claude_project;
pub(crate) mod frontmatter;
pub(crate) mod install;
pub(crate) mod markdown;
pub(crate) mod memory;
mod passages;
pub(crate) mod receipts;
pub(crate) mod tools;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::projects::Project;
use crate::rules::Audit;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::store::Store;

/// The flags that inspectors take. Only `audit` has them, so a report changes and contacts nothing.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct InspectFlags {
    /// True for the demo, which starts no program of the user's and reads nothing but the sample.
    #[arg(skip)]
    pub(crate) is_demo: bool,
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
    /// Replaces this project's rows in a table.
    pub(crate) fn replace<T: Serialize>(&self, table: &str, rows: &[T]) -> Result<()> {
        self.store.replace(table, Some(&self.project.name), rows)
    }
}

/// Whether something that a rule `needs` is there to examine.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Input {
    Ready,
    /// There is nothing to examine, for this reason. The rule is n/a.
    Absent(String),
    /// It is there but could not be read. The rule is an error, and the run ends with status 2.
    Failed(String),
}

/// What an inspector found to examine in one project.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inspection {
    /// By the names that rules give under `needs`.
    inputs: BTreeMap<&'static str, Input>,
    /// Stands for every input at once.
    whole: Option<Input>,
    /// True when there is something to examine, but the user asked to leave it for now.
    pub(crate) is_postponed: bool,
    /// Remarks for the reader of the audit, such as a fallback that was used.
    pub(crate) notes: Vec<String>,
    /// Inputs that could not be read although the rules could still run. They end the run with status 2.
    pub(crate) problems: Vec<String>,
}

impl Inspection {
    /// The audit does not apply to this project at all.
    pub(crate) fn not_applicable(reason: impl Into<String>) -> Self {
        Self { whole: Some(Input::Absent(reason.into())), ..Self::default() }
    }

    pub(crate) fn set(&mut self, need: &'static str, input: Input) {
        self.inputs.insert(need, input);
    }

    /// The state of the whole audit, if one stands for all inputs, else that of one input.
    pub(crate) fn input(&self, need: &str) -> Option<&Input> {
        self.whole.as_ref().or_else(|| self.inputs.get(need))
    }
}

/// Runs an audit's inspector. If it fails, the failure stands for all of that audit's inputs.
pub(crate) fn inspect(audit: Audit, context: &Context) -> Inspection {
    let inspect = || -> Result<Inspection> {
        if !context.project.root.is_dir() {
            return Ok(Inspection::not_applicable(format!("{} is not on disk", context.project.root.display())));
        }
        match audit {
            Audit::Dispatch | Audit::Custom => Ok(Inspection::default()),
            Audit::Receipts => receipts::inspect(context),
            Audit::Install => install::inspect(context),
            Audit::Memory => memory::inspect(context),
            Audit::Brain => brain::inspect(context),
            Audit::Tools => tools::inspect(context),
        }
    };
    inspect().unwrap_or_else(|error| Inspection {
        whole: Some(Input::Failed(format!("{error:#}"))),
        ..Inspection::default()
    })
}
