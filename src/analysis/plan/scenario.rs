//! The settings of one replay, with those that depend on a call's thread.

use std::collections::BTreeSet;

use super::history::{History, Thread};
use crate::profile::lever::Role;
use crate::profile::replay::Replay;

#[derive(Clone, Debug, Default)]
pub(super) struct Scenario {
    pub(super) replay: Replay,
    /// The tokens that leave each lead's start.
    pub(super) lead_trim: i64,
    /// The same for the leads of some people.
    pub(super) trims_by_person: Vec<(String, i64)>,
    /// The tokens that leave each start which has the instruction files.
    pub(super) instruction_trim: i64,
    pub(super) off: BTreeSet<String>,
    /// Skills and servers that join the starts which lack them, with their size in a lead's and in a child's.
    pub(super) back_on: Vec<(String, [i64; 2])>,
    /// A later one overrides an earlier one.
    pub(super) models: Vec<ModelSwap>,
}

/// An agent's calls on another model's card.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ModelSwap {
    pub(super) agent: String,
    /// With it, only the calls of this listed model move.
    pub(super) from: Option<String>,
    pub(super) to: String,
}

/// For each thread, the tokens that leave its start under its book's scenario.
pub(super) fn trimmed_tokens(scenarios: &[Scenario], history: &History) -> Vec<i64> {
    let threads = &history.threads;
    let mut trimmed = Vec::from_iter(threads.iter().map(|thread| scenarios[thread.book].trimmed_without_off(thread)));
    for name in BTreeSet::from_iter(scenarios.iter().flat_map(|scenario| &scenario.off)) {
        let is_off = Vec::from_iter(scenarios.iter().map(|scenario| scenario.off.contains(name)));
        for &(thread, tokens) in history.offered.get(name.as_str()).into_iter().flatten() {
            trimmed[thread] += i64::from(is_off[threads[thread].book]) * tokens;
        }
    }
    trimmed
}

impl Scenario {
    fn trimmed_without_off(&self, thread: &Thread) -> i64 {
        let is_lead = thread.role == Role::Lead;
        let lacks = |name: &str| !thread.stands_alone && !thread.items.iter().any(|item| *item.name == *name);
        let back_on =
            self.back_on.iter().filter(|(name, _)| lacks(name)).map(|(_, sizes)| sizes[usize::from(!is_lead)]);
        let has_instructions = || is_lead || thread.items.iter().any(|item| !item.can_be_off());
        let own = self.trims_by_person.iter().find(|(person, _)| thread.person.as_deref() == Some(person));
        i64::from(is_lead) * own.map_or(self.lead_trim, |(_, tokens)| *tokens)
            + i64::from(self.instruction_trim != 0 && has_instructions()) * self.instruction_trim
            - back_on.sum::<i64>()
    }
}
