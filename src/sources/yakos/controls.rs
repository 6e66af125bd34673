//! How yakOS is configured. Its runs log only totals, so an agent's model is the one lever.

use crate::base::edits::{Change, Edit};
use crate::ingest::controls::{Controls, Remedy, Setup};
use crate::profile::lever::Lever;

/// For Claude's models it takes these tiers, and no full name.
const TIERS: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];

pub(super) const CONTROLS: Controls =
    Controls { in_force: |setup| setup.site.agent_models().collect(), remedy, ..Controls::NONE };

fn remedy(lever: &Lever, setup: &Setup) -> Result<Remedy, String> {
    let Lever::Model { agent: Some(agent), model } = lever else { return Ok(Remedy::default()) };
    let model = model.split('-').find(|word| TIERS.contains(word)).unwrap_or(model);
    Ok(match setup.site.agent_file(agent) {
        Some(file) => {
            Remedy::of([Edit { file, change: Change::Set { key: vec!["model".into()], value: model.into() } }])
        }
        None => Remedy::by_hand(format!("Extend {agent} in the project's .claude/agents, with `model: {model}`.")),
    })
}
