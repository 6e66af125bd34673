//! How Codex is set or told.

use crate::ingest::Advice;

/// One pair of settings covers every kind of tool.
const ALLOW_IN_PROJECT: &str = "Set `sandbox_mode = \"workspace-write\"` and `approval_policy = \"on-request\"` in \
    Codex's config.toml. Edits and commands inside the project then run unasked.";

pub(super) const ADVICE: Advice = Advice {
    start_afresh: Some("Run `/new`"),
    take_a_break: Some("Run `/compact` before a long break, or `/new` after it when the next task is a new one."),
    allow_edits: Some(ALLOW_IN_PROJECT),
    allow_commands: Some(ALLOW_IN_PROJECT),
    allow_other_tools: Some(ALLOW_IN_PROJECT),
    lift_a_block: Some(
        "Change `approval_policy` or `sandbox_mode` in Codex's config.toml, or tell the agents not to try it.",
    ),
    ..Advice::NONE
};
