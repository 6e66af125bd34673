//! Holds the move of the start against what the commit itself did to the instruction files.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::candidates::{Candidate, git, is_setup};
use super::metrics::{Metric, START_TOKENS, USD_PER_TURN, Verdict, Withheld};
use super::sides::Sides;
use crate::audits::instructions;
use crate::settings::Settings;

/// Takes back a verdict on the start that points against the commit. The start is part of every prompt's cost,
/// so the same verdict on that goes with it.
pub(super) fn withhold_opposed(metrics: &mut [Metric], change: &Candidate, sides: &Sides, settings: &Settings) {
    let start = metrics.iter().find(|metric| metric.name == START_TOKENS).map(|metric| metric.verdict);
    let Some(verdict) = start.filter(|verdict| *verdict != Verdict::Unclear) else { return };
    let Some((root, commit)) = change.root.as_deref().zip(change.commit.as_deref()) else { return };
    // A commit without a parent, as at the edge of a shallow clone, does not show what it changed.
    let Ok(Some(bytes)) = growth(root, commit, sides, settings) else { return };
    if (bytes > 0) == (verdict == Verdict::Better) {
        let is_opposed =
            |metric: &&mut Metric| [START_TOKENS, USD_PER_TURN].contains(&metric.name) && metric.verdict == verdict;
        for metric in metrics.iter_mut().filter(is_opposed) {
            (metric.verdict, metric.withheld) = (Verdict::Unclear, Some(Withheld::AgainstCommit { bytes }));
        }
    }
}

/// By how many bytes the commit changed what the compared clients always load, if that is its whole effect on the
/// start and has one direction.
fn growth(root: &Path, commit: &str, sides: &Sides, settings: &Settings) -> Result<Option<i64>> {
    let parent = format!("{commit}^");
    let compared: Vec<&str> = sides.shared_sources().collect();
    let mut by_source = BTreeMap::<&str, i64>::new();
    for file in instructions::growth(root, &settings.places, &parent, Some(commit))? {
        *by_source.entry(file.source).or_default() += if compared.contains(&file.source) { file.bytes } else { 0 };
    }
    let (least, most) = by_source.values().fold((0, 0), |(least, most), &bytes| (bytes.min(least), bytes.max(most)));
    let Some(git) = git(root, settings).filter(|_| (least == 0) != (most == 0)) else { return Ok(None) };
    let changed = git.output(&["diff-tree", "-r", "-z", "--no-renames", "--name-only", &parent, commit], &[])?;
    // One line of settings can switch a whole server on or off, which outweighs most changes to the instructions.
    let is_config = |file: &str| is_setup(file) && [".json", ".toml"].iter().any(|ending| file.ends_with(ending));
    Ok((!String::from_utf8_lossy(&changed).split('\0').any(is_config)).then_some(least + most))
}
