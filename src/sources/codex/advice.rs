//! How Codex is set or told.

use crate::ingest::Advice;

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("AGENTS.md"),
    grant_a_call: Some(
        "If it is safe, allow {} with a `prefix_rule` in ~/.codex/rules, or choose an `approval_policy` under which \
         Codex asks.",
    ),
    lift_a_denial: Some("If it is safe, take out the `prefix_rule` in ~/.codex/rules that forbids it."),
    add_a_folder: Some("Start Codex with `--add-dir` and that folder, or tell the agents to stay in the project."),
    ..Advice::NONE
};
