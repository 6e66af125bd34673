//! How a source's client is set or told, for the fixes that no lever of the plan makes.

use serde::Serialize;

/// A rule reads each field as `advice(source, 'FIELD')`, and has general words for a client that gives none.
#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    /// The name of the file that it loads into every session.
    pub(crate) instruction_file: Option<&'static str>,
    /// What to check when no call uses the cache.
    pub(crate) turn_on_caching: Option<&'static str>,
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
        turn_on_caching: None,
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
