//! How Qwen Code is configured, by its documentation.

use crate::ingest::controls::{Controls, InForce, Owner, Remedy, Setup};
use crate::profile::lever::Lever;

const MODEL: [&str; 2] = ["model", "name"];
const MODE: [&str; 2] = ["tools", "approvalMode"];

pub(super) const CONTROLS: Controls = Controls {
    files: |site| {
        let file = ".qwen/settings.json";
        vec![(Owner::User, site.places.home.join(file)), (Owner::Project, site.root.join(file))]
    },
    in_force,
    remedy,
    ..Controls::NONE
};

fn in_force(setup: &Setup) -> Vec<InForce> {
    let model = setup.word(&MODEL).map(|(model, layer)| layer.pulls(Lever::Model { agent: None, model: model.into() }));
    let mode = setup.word(&MODE).filter(|(mode, _)| ["auto-edit", "yolo"].contains(mode));
    model.into_iter().chain(mode.map(|(_, layer)| layer.pulls(Lever::AcceptEdits))).collect()
}

fn remedy(lever: &Lever, setup: &Setup) -> Result<Remedy, String> {
    Ok(match lever {
        Lever::Model { agent: None, model } => Remedy::of([setup.set(&MODEL, model.as_str())?]),
        Lever::AcceptEdits => Remedy::of([setup.set(&MODE, "auto-edit")?]),
        Lever::CompactAt(_) => Remedy::by_hand(
            "Set `context.autoCompactThreshold` in .qwen/settings.json to that size's share of your model's window."
                .into(),
        ),
        _ => Remedy::default(),
    })
}
