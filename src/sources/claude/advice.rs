//! How Claude Code is set or told.

use crate::ingest::Advice;

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("CLAUDE.md"),
    turn_on_caching: Some(
        "Check that `DISABLE_PROMPT_CACHING` is not set, and that your gateway passes `cache_control` on to the \
         provider.",
    ),
    grant_a_call: Some("If it is safe, add {} to `permissions.allow` in .claude/settings.json."),
    command_permission: Some("Bash({}:*)"),
    lift_a_denial: Some("If it is safe, take out the rule that denies it, which `/permissions` shows."),
    add_a_folder: Some("Add the folder to `permissions.additionalDirectories` in .claude/settings.json."),
    find_a_hook: Some("`/hooks` shows which settings file holds it; a plugin's hook is its author's to change."),
    detach_a_hook: Some("Add `\"async\": true` to its entry, after which it can no longer stop the agent."),
    narrow_a_hook: Some("Give its entry a `matcher` that names only the tools that it must see."),
    agents_folder: Some(".claude/agents"),
    model_overrides: Some(
        "the call's `model`, a model policy, or CLAUDE_CODE_SUBAGENT_MODEL, which current versions put first only \
         with CLAUDE_CODE_SUBAGENT_MODEL_FORCE",
    ),
};
