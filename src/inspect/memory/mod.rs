//! The memory audit: checks what an agent's notes say against the tree and its history. It changes nothing.

mod anchors;
mod claims;
mod history;
pub(crate) mod ignores;
pub(crate) mod index;
mod literals;
mod manifests;
mod names;
mod negation;
mod paths;
mod place;
mod scanner;
pub(crate) mod sets;
mod shapes;
mod sources;
mod successor;
#[cfg(test)]
mod tests;
mod tree;
mod verdict;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use self::anchors::{Anchor, Survey};
use self::ignores::Ignores;
use self::index::{Comparer, Entry};
use self::sets::MemorySet;
use self::verdict::Verdict;
use super::{Context, Input, Inspection};
use crate::files;
use crate::text::{counted, grouped};

/// A pattern that is compiled when it is first used.
macro_rules! pattern {
    ($pattern:literal) => {
        std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"))
    };
}
pub(crate) use pattern;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Memory options")]
pub(crate) struct MemoryFlags {
    /// Also audit the memory in this folder; may be repeated
    #[arg(long = "memory", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl MemoryFlags {
    /// The folders that were named, which must exist. They belong to our own project alone.
    pub(crate) fn folders(&self, context: &Context) -> Result<Vec<PathBuf>> {
        let named = self.folders.iter().filter(|_| *context.project == context.settings.project);
        let resolve = |folder: &PathBuf| {
            let real = context.settings.places.expand(&files::path_text(folder)).canonicalize();
            real.ok()
                .filter(|real| real.is_dir())
                .ok_or_else(|| anyhow!("--memory {}: no such folder", folder.display()))
        };
        named.map(resolve).collect()
    }
}

/// The `[memory]` table of the config.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MemoryConfig {
    /// More words that mark the anchors in their clause as gone or wrong.
    negation_cues: Vec<String>,
    history_commits: NonZeroUsize,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self { negation_cues: Vec::new(), history_commits: const { NonZeroUsize::new(50_000).unwrap() } }
    }
}

#[derive(Serialize)]
struct SetRow {
    folder: String,
    index_file: Option<String>,
    topic_files: usize,
    /// The length of the index up to the end of each line, in UTF-16 units.
    line_ends: Vec<usize>,
}

pub(crate) fn inspect(context: &Context) -> Result<Inspection> {
    let root = &context.project.root;
    let mut inspection = Inspection::default();
    let ignores = Ignores::new(root);
    let folders = sets::find(context, root, &ignores, &context.flags.memory.folders(context)?);
    let sets = folders.iter().map(|folder| MemorySet::read(folder, &ignores, &mut inspection.problems));
    let sets: Vec<MemorySet> = sets.filter(|set| !set.notes.is_empty()).collect();

    let comparer = Comparer { root, ignores: &ignores };
    let entries: Vec<Entry> = sets.iter().flat_map(|set| comparer.entries(set)).collect();
    let (home, config) = (&context.settings.places.home, &context.config.memory);
    let (anchors, gap) = Survey { root, home, config, ignores: &ignores, sets: &sets, entries: &entries }.anchors()?;
    let rows = sets.iter().map(|set| SetRow {
        folder: files::path_text(&set.folder),
        index_file: set.index().map(|index| files::path_text(&index.path)),
        topic_files: set.topics().count(),
        line_ends: set.index().map(|index| index::line_ends(&index.text)).unwrap_or_default(),
    });
    context.replace("inspected.memory_sets", &rows.collect::<Vec<_>>())?;
    context.replace("inspected.memory_entries", &entries)?;
    context.replace("inspected.anchors", &anchors)?;
    if sets.is_empty() {
        let reason = "no memory in memory/, .claude/memory/, .claude/agent-memory/ or Claude Code's folder for this \
                      project; name another folder with --memory DIR";
        return Ok(Inspection { problems: inspection.problems, ..Inspection::not_applicable(reason) });
    }

    let has_index = sets.iter().any(|set| set.index().is_some());
    inspection
        .set("memory_index", if has_index { Input::Ready } else { Input::Absent("there is no MEMORY.md".into()) });
    let has_anchors = match anchors.is_empty() {
        true => Input::Absent("the memory names no path, symbol, flag, command or value".into()),
        false => Input::Ready,
    };
    inspection.set("anchors", has_anchors);
    // Without the whole history, finding nothing stale is no pass.
    let unproven = gap.clone().filter(|_| anchors.iter().all(|anchor| !anchor.is_reported_stale()));
    inspection.set("history", unproven.map_or(Input::Ready, Input::Absent));

    let unindexed = sets.iter().filter(|set| has_index && set.index().is_none());
    inspection.notes.extend(unindexed.map(|set| format!("{} has no MEMORY.md to check.", set.folder.display())));
    inspection.notes.extend(gap.map(|gap| format!("Unverified anchors may be stale, because {gap}.")));
    inspection.notes.push(summary(&sets, &anchors, &entries));
    inspection.notes.push("No memory was edited or deleted.".into());
    Ok(inspection)
}

fn summary(sets: &[MemorySet], anchors: &[Anchor], entries: &[Entry]) -> String {
    // A dangling entry is counted once, as a mismatch.
    let anchors: Vec<&Anchor> = anchors.iter().filter(|anchor| !anchor.is_dangling).collect();
    let count = |verdict| grouped(anchors.iter().filter(|anchor| anchor.outcome.verdict == verdict).count() as u64);
    let mismatches = entries.iter().filter(|entry| entry.file.is_none() || entry.line.is_none()).count();
    format!(
        "{} in {}: {} stale, {} unverified, {} live, {} skipped; {}.",
        counted(anchors.len(), "anchor"),
        counted(sets.iter().map(|set| set.notes.len()).sum::<usize>(), "memory file"),
        count(Verdict::Stale),
        count(Verdict::Unverified),
        count(Verdict::Live),
        count(Verdict::Skipped),
        counted(mismatches, "index mismatch"),
    )
}
