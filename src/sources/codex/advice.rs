//! How Codex is set or told.

use crate::ingest::Advice;

/// One pair of settings covers every kind of tool.
const ALLOW_IN_PROJECT: &str = "Set `sandbox_mode = \"workspace-write\"` and `approval_policy = \"on-request\"` in \
    Codex's config.toml. Edits and commands inside the project then run unasked.";

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("AGENTS.md"),
    start_afresh: Some("Run `/new`"),
    take_a_break: Some("Run `/compact` before a long break, or `/new` after it when the next task is a new one."),
    allow_edits: Some(ALLOW_IN_PROJECT),
    allow_commands: Some(ALLOW_IN_PROJECT),
    allow_other_tools: Some(ALLOW_IN_PROJECT),
    grant_a_call: Some(
        "If it is safe, allow {} with a `prefix_rule` in ~/.codex/rules, or choose an `approval_policy` under which \
         Codex asks.",
    ),
    lift_a_denial: Some("If it is safe, take out the `prefix_rule` in ~/.codex/rules that forbids it."),
    add_a_folder: Some("Start Codex with `--add-dir` and that folder, or tell the agents to stay in the project."),
    ..Advice::NONE
};
