//! How Copilot CLI is configured, by its documentation. It has no setting for when it compacts.

use crate::ingest::controls::{Controls, Owner, Remedy};
use crate::profile::lever::Lever;

const INSTRUCTION_FILES: [&str; 2] = [".github/copilot-instructions.md", "AGENTS.md"];

pub(super) const CONTROLS: Controls = Controls {
    files: |site| vec![(Owner::Project, site.root.join(".github/copilot/settings.json"))],
    in_force: |setup| {
        let model =
            setup.word(&["model"]).map(|(model, it)| it.pulls(Lever::Model { agent: None, model: model.into() }));
        model.into_iter().chain(setup.asks_for_long_waits(&INSTRUCTION_FILES)).collect()
    },
    remedy: |lever, setup| {
        Ok(match lever {
            // It spells Claude's versions with a dot, where the price list has a dash.
            Lever::Model { agent: None, .. } => Remedy::by_hand(
                "Set `model` in .github/copilot/settings.json to the name that `/model` shows for it.".into(),
            ),
            Lever::DropWaits => {
                setup.ask_for_long_waits(&INSTRUCTION_FILES, "have `read_bash` and `read_agent` wait 300 seconds.")
            }
            Lever::CompactAt(_) => {
                Remedy::by_hand("Copilot CLI has no setting for that, so run `/compact` then.".into())
            }
            _ => Remedy::default(),
        })
    },
    ..Controls::NONE
};
