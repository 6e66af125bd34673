//! How Gemini CLI is configured, by its documentation.

use crate::ingest::controls::{Controls, InForce, Owner, Remedy, Setup};
use crate::profile::lever::Lever;

/// Its threshold is a share of the model's window, which is taken to have this size.
const WINDOW_TOKENS: i64 = 1 << 20;

const THRESHOLD: [&str; 2] = ["model", "compressionThreshold"];
const MODEL: [&str; 2] = ["model", "name"];
const MODE: [&str; 2] = ["general", "defaultApprovalMode"];

pub(super) const CONTROLS: Controls = Controls {
    files: |site| {
        let file = ".gemini/settings.json";
        vec![(Owner::User, site.places.home.join(file)), (Owner::Project, site.root.join(file))]
    },
    in_force,
    remedy,
    compacts_at: 1000..=WINDOW_TOKENS,
    compacts_anyway_at: WINDOW_TOKENS / 2,
    own_models: Some("gemini"),
    ..Controls::NONE
};

fn in_force(setup: &Setup) -> Vec<InForce> {
    let threshold = setup.value(&THRESHOLD).and_then(|(share, layer)| {
        Some(layer.pulls(Lever::CompactAt((share.as_f64()? * WINDOW_TOKENS as f64 / 1e3).round() as i64 * 1000)))
    });
    let model = setup.word(&MODEL).map(|(model, layer)| layer.pulls(Lever::Model { agent: None, model: model.into() }));
    let mode = setup.word(&MODE).filter(|(mode, _)| *mode == "auto_edit").map(|(_, it)| it.pulls(Lever::AcceptEdits));
    [threshold, model, mode].into_iter().flatten().collect()
}

fn remedy(lever: &Lever, setup: &Setup) -> Result<Remedy, String> {
    Ok(Remedy::of(match lever {
        Lever::CompactAt(tokens) => {
            Some(setup.set(&THRESHOLD, (*tokens as f64 / WINDOW_TOKENS as f64 * 1e4).round() / 1e4)?)
        }
        Lever::Model { agent: None, model } => Some(setup.set(&MODEL, model.as_str())?),
        Lever::AcceptEdits => Some(setup.set(&MODE, "auto_edit")?),
        _ => None,
    })
    .noting(matches!(lever, Lever::CompactAt(_)).then_some("That is a share of a window of a million tokens.")))
}
