//! How a source's client is set or told, in the words of a finding's fix.

use serde::Serialize;

/// A rule reads each field as `advice(source, 'FIELD')`, and has general words for a client that gives none.
#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    /// The name of the file that it loads into every session.
    pub(crate) instruction_file: Option<&'static str>,
    /// How to drop the context. It opens a sentence, which goes on "when a task is done".
    pub(crate) start_afresh: Option<&'static str>,
    /// How to make the first call of a session smaller.
    pub(crate) shrink_the_start: Option<&'static str>,
    /// What to do before or after a break that outlasts the cache.
    pub(crate) take_a_break: Option<&'static str>,
    /// How to have the main session's prompts cached for an hour. Without it, a rule does not weigh that lifetime.
    pub(crate) cache_for_an_hour: Option<&'static str>,
    /// The same for its subagents.
    pub(crate) cache_subagents_for_an_hour: Option<&'static str>,
    /// What to check when no call uses the cache.
    pub(crate) turn_on_caching: Option<&'static str>,
    /// How to let edits run without approval, and what that gives up.
    pub(crate) allow_edits: Option<&'static str>,
    /// The same for some shell commands, whose permissions go in place of `{}`.
    pub(crate) allow_these_commands: Option<&'static str>,
    /// The same for shell commands in general.
    pub(crate) allow_commands: Option<&'static str>,
    /// The same for tools that neither edit nor run commands.
    pub(crate) allow_other_tools: Option<&'static str>,
    /// How to let through a call that needed an approval which nobody gave. Its permissions go in place of `{}`.
    pub(crate) grant_a_call: Option<&'static str>,
    /// How the client spells the permission for a command, which goes in place of `{}`.
    pub(crate) command_permission: Option<&'static str>,
    /// How to let through a call that a permission rule denies.
    pub(crate) lift_a_denial: Option<&'static str>,
    /// How to let the agent work in another folder.
    pub(crate) add_a_folder: Option<&'static str>,
    /// How to find where a hook is set.
    pub(crate) find_a_hook: Option<&'static str>,
    /// How to have a hook run without the agent waiting for it, and what that gives up.
    pub(crate) detach_a_hook: Option<&'static str>,
    /// How to have a hook run for fewer tool calls.
    pub(crate) narrow_a_hook: Option<&'static str>,
    /// The project's folder of agents, for a client that offers those of the table `agents`.
    pub(crate) agents_folder: Option<&'static str>,
    /// What takes the place of the `model:` in an agent's file. Without it, the client does not go by that line.
    pub(crate) model_overrides: Option<&'static str>,
}

impl Advice {
    pub(crate) const NONE: Self = Self {
        instruction_file: None,
        start_afresh: None,
        shrink_the_start: None,
        take_a_break: None,
        cache_for_an_hour: None,
        cache_subagents_for_an_hour: None,
        turn_on_caching: None,
        allow_edits: None,
        allow_these_commands: None,
        allow_commands: None,
        allow_other_tools: None,
        grant_a_call: None,
        command_permission: None,
        lift_a_denial: None,
        add_a_folder: None,
        find_a_hook: None,
        detach_a_hook: None,
        narrow_a_hook: None,
        agents_folder: None,
        model_overrides: None,
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::queries;

    /// SQL reads NULL for a topic that does not exist, so a field that is renamed here would silently lose its words.
    #[test]
    fn every_topic_is_asked_for_by_a_rule() {
        let rules = [queries::folder("rules/dispatch"), queries::folder("rules/waste")].concat();
        let topics = serde_json::to_value(Advice::NONE).unwrap();
        let texts: Vec<_> = rules.iter().map(|rule| rule.sql).chain([queries::text("window.sql")]).collect();
        for topic in topics.as_object().unwrap().keys() {
            assert!(texts.iter().any(|sql| sql.contains(&format!("'{topic}'"))), "{topic}");
        }
    }
}
