//! Reads the version headings of a changelog, and finds the versions that it skips.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::layer::BrainFile;
use crate::audits::documents::markdown::{Document, Heading};
use crate::audits::documents::passages;
use crate::base::files;
use crate::base::text::pattern;
use crate::base::version::{Covered, Skipped, Version};
use crate::rules::Input;
use crate::settings::audits::BrainConfig;

/// A heading that opens with such a word, or has it in brackets or after a dash as its last.
static NOT_YET: LazyLock<Regex> = pattern!(
    r"(?i)^\W*(?:planned|unreleased|upcoming|future|roadmap)|[(\[—–-] *(?:planned|unreleased|upcoming|in progress|tbd)\W*$|[(（] *(?:planned|prévu|geplant|previst|planificad|планир|计划|計画|規劃|规划|预计|予定|예정)"
);
/// A heading such as "2025" or "The 3.x series" divides one list, and does not start another.
static PART_OF_LIST: LazyLock<Regex> = pattern!(r"(?i)(?-u:\b)(?:(?:19|20)[0-9]{2}|v?[0-9]+\.x)(?-u:\b)");
static EXPLAINS_GAP: LazyLock<Regex> =
    pattern!(r"(?i)skipped|withdrawn|yanked|stub|never (?:released|shipped)|not released|no entry|folded into");

/// A heading that starts with a version.
pub(super) struct Release {
    pub(super) versions: Covered,
    pub(super) heading: Heading,
    /// Which of the file's lists it is in. A summary and the details under it each list the same versions.
    pub(super) list: usize,
}

/// The version headings at the level that has most of them, without those of planned work.
pub(super) fn of(text: &str) -> Vec<Release> {
    let mut planned_level = None;
    let mut releases = Vec::new();
    // The line of the last heading that opened a section at or above each level.
    let mut lists = [0; 7];
    for heading in Document::new(text).headings() {
        planned_level = planned_level.filter(|level| heading.level > *level);
        if NOT_YET.is_match(&heading.text) {
            planned_level = planned_level.or(Some(heading.level));
        } else if let Some(versions) = Covered::by_heading(&heading.text) {
            releases.extend(planned_level.is_none().then(|| Release { versions, list: lists[heading.level], heading }));
        } else if !PART_OF_LIST.is_match(&heading.text) {
            lists[heading.level + 1..].fill(heading.line);
        }
    }
    let plans = plans(&releases);
    releases.retain(|release| !plans.contains(&(release.heading.level, release.list)));
    let count = |level: &usize| releases.iter().filter(|release| release.heading.level == *level).count();
    let level = (1..=6).max_by_key(count);
    releases.retain(|release| Some(release.heading.level) == level);
    releases
}

/// The levels and lists of future versions, whatever language their titles are in: all are higher than any
/// other, and they come after the history or count upwards.
fn plans(releases: &[Release]) -> Vec<(usize, usize)> {
    let key = |release: &Release| (release.heading.level, release.list);
    let mut lists: Vec<_> = releases.iter().map(key).collect();
    lists.sort_unstable();
    lists.dedup();
    lists.retain(|list| {
        let (own, others): (Vec<&Release>, Vec<&Release>) = releases.iter().partition(|release| key(release) == *list);
        let Some((first, other)) = own.first().zip(others.first()) else { return false };
        let highest = others.iter().map(|release| &release.versions.high).max();
        let is_above = own.iter().all(|release| Some(&release.versions.low) > highest);
        let rises = own.len() > 1 && own.is_sorted_by(|a, b| a.versions.high < b.versions.low);
        // The releases under a heading such as "v4" are that version's own.
        let is_inside = others.iter().any(|outer| outer.heading.section.contains(&first.heading.section.start));
        is_above && !is_inside && (rises || (own.len() == 1 && first.heading.line > other.heading.line))
    });
    lists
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
    list: usize,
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
            list: release.list,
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
