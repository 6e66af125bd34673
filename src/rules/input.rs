//! What an inspector tells the rules about the things that they need.

use std::collections::BTreeMap;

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
    pub(crate) inputs: BTreeMap<&'static str, Input>,
    /// Stands for every input at once.
    pub(crate) whole: Option<Input>,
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
