//! How Claude Code is set or told.

use crate::ingest::Advice;

pub(super) const ADVICE: Advice = Advice {
    instruction_file: Some("CLAUDE.md"),
    start_afresh: Some("Run `/clear`"),
    shrink_the_start: Some(
        "Run `/context` in a new session to see what fills it. Shorten CLAUDE.md, and move what few tasks need into \
         skills.",
    ),
    take_a_break: Some("Run `/compact` before a long break, or `/clear` after it when the next task is a new one."),
    cache_for_an_hour: Some(
        "Set `\"promptCacheTtl\": \"1h\"` in .claude/settings.json (before Claude Code 2.1.243, set \
         `ENABLE_PROMPT_CACHING_1H=1`).",
    ),
    cache_subagents_for_an_hour: Some(
        "Set `\"subagentPromptCacheTtl\": \"1h\"` in .claude/settings.json (before Claude Code 2.1.243, set \
         `ENABLE_PROMPT_CACHING_1H=1`).",
    ),
    turn_on_caching: Some(
        "Check that `DISABLE_PROMPT_CACHING` is not set, and that your gateway passes `cache_control` on to the \
         provider.",
    ),
    allow_edits: Some(
        "Set `\"permissions\": {\"defaultMode\": \"acceptEdits\"}` in .claude/settings.json. Edits and commands such \
         as `mv` and `rm` inside the project then run unasked, so you review the diff afterwards and not each change \
         before it is made.",
    ),
    allow_these_commands: Some(
        "Add {} to `permissions.allow` in .claude/settings.json. These then run unasked with any arguments, so allow \
         only those that you trust.",
    ),
    allow_commands: Some(
        "Run `/sandbox` to let commands run unasked inside a sandbox. They can then change the project's files \
         without your approval.",
    ),
    allow_other_tools: Some(
        "Add these tools to `permissions.allow`, or the folders that they read to \
         `permissions.additionalDirectories`, in .claude/settings.json. The agent then uses them unasked.",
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
