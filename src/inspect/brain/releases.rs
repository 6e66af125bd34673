//! Reads the version headings of a changelog, and finds the versions that it skips.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::BrainConfig;
use super::layer::BrainFile;
use super::version::{Covered, Skipped, Version};
use crate::files;
use crate::inspect::markdown::{Document, Heading};
use crate::inspect::memory::pattern;
use crate::inspect::{Input, passages};

/// A heading that opens with such a word, or has it in brackets or after a dash as its last.
static NOT_YET: LazyLock<Regex> = pattern!(
    r"(?i)^\W*(?:planned|unreleased|upcoming|future|roadmap)|[(\[—–-] *(?:planned|unreleased|upcoming|in progress|tbd)\W*$"
);
static EXPLAINS_GAP: LazyLock<Regex> =
    pattern!(r"(?i)skipped|withdrawn|yanked|stub|never (?:released|shipped)|not released|no entry|folded into");

/// A heading that starts with a version.
pub(super) struct Release {
    pub(super) versions: Covered,
    pub(super) heading: Heading,
}

/// The version headings at the level that has most of them, without those of planned work.
pub(super) fn of(text: &str) -> Vec<Release> {
    let mut planned_level = None;
    let mut releases = Vec::new();
    for heading in Document::new(text).headings() {
        planned_level = planned_level.filter(|level| heading.level > *level);
        if NOT_YET.is_match(&heading.text) {
            planned_level = planned_level.or(Some(heading.level));
        } else if let Some(versions) = Covered::by_heading(&heading.text).filter(|_| planned_level.is_none()) {
            releases.push(Release { versions, heading });
        }
    }
    let count = |level: &usize| releases.iter().filter(|release| release.heading.level == *level).count();
    let level = (1..=6).max_by_key(count);
    releases.retain(|release| Some(release.heading.level) == level);
    releases
}

/// Two releases that are neighbours by version, and what is missing between them.
pub(super) struct Gap<'a> {
    pub(super) lower: &'a Release,
    pub(super) higher: &'a Release,
    pub(super) skipped: Vec<Skipped>,
}

/// Gaps are sought in version order, so that an entry in the wrong place is not also called missing.
pub(super) fn gaps<'a>(text: &str, releases: &'a [Release], config: &BrainConfig) -> Vec<Gap<'a>> {
    let mut excused: Vec<Version> = config.skipped_versions.iter().map(|allowed| allowed.0.clone()).collect();
    if !config.strict_monotonicity {
        for passage in passages::of(text) {
            let excuses = passage.text.split(". ").filter(|sentence| EXPLAINS_GAP.is_match(sentence));
            excused.extend(excuses.flat_map(Version::all_in).map(|(_, version)| version));
        }
    }
    // A stub may sit at another level than the releases.
    let headings = Document::new(text).headings();
    excused.extend(headings.iter().filter_map(|heading| Some(Covered::by_heading(&heading.text)?.high)));

    let mut rising: Vec<&Release> = releases.iter().collect();
    rising.sort_by(|a, b| a.versions.low.cmp(&b.versions.low));
    let mut gaps = Vec::new();
    let Some(mut lower) = rising.first().copied() else { return gaps };
    for &higher in &rising[1..] {
        let (low, high) = (&lower.versions.high, &higher.versions.low);
        let mut skipped = if low < high { low.skipped_up_to(high) } else { Vec::new() };
        skipped.retain(|it| !excused.iter().any(|version| low < version && version < high && it.is(version)));
        if !skipped.is_empty() {
            gaps.push(Gap { lower, higher, skipped });
        }
        if higher.versions.high >= lower.versions.high {
            lower = higher;
        }
    }
    gaps
}

#[derive(Serialize)]
pub(super) struct Row {
    file: String,
    line: usize,
    version: String,
    /// The places of its lowest and highest version among all of the file's, so that SQL can compare them.
    low_rank: usize,
    high_rank: usize,
    /// The versions that are missing just below it, and the release below those.
    skipped: Vec<String>,
    next_lower: Option<String>,
    is_strict: bool,
}

pub(super) fn observe(history: &BrainFile, config: &BrainConfig) -> Result<Vec<Row>, Input> {
    let releases = of(history.text()?);
    if releases.is_empty() {
        return Err(history.lacks("heading that starts with a version"));
    }
    let mut all: Vec<&Version> = releases.iter().flat_map(|it| [&it.versions.low, &it.versions.high]).collect();
    all.sort();
    let gaps = gaps(history.text()?, &releases, config);
    let row = |release: &Release| {
        let gap = gaps.iter().find(|gap| gap.higher.heading.line == release.heading.line);
        Row {
            file: files::path_text(&history.path),
            line: release.heading.line,
            version: release.versions.to_string(),
            low_rank: all.partition_point(|version| **version < release.versions.low),
            high_rank: all.partition_point(|version| **version < release.versions.high),
            skipped: gap.iter().flat_map(|gap| &gap.skipped).map(Skipped::to_string).collect(),
            next_lower: gap.map(|gap| gap.lower.versions.to_string()),
            is_strict: config.strict_monotonicity,
        }
    };
    Ok(releases.iter().map(row).collect())
}
