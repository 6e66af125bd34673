//! The memory audit: checks what an agent's notes say against the tree and its history. It changes nothing.

pub(crate) mod index;
pub(crate) mod sets;
pub(super) mod survey;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::Serialize;

use self::index::{Comparer, Entry};
use self::sets::MemorySet;
use self::survey::Row;
use super::anchors::{self, Ignores};
use super::{Context, Definition, Page};
use crate::base::files;
use crate::base::text::counted;
use crate::rules::{Audit, Input, Inspection};

pub(crate) const AUDIT: Audit = Audit::of_files("memory");

pub(super) const DEFINITION: Definition = Definition {
    inspect,
    page: Some(|_, _| Ok(Page::Memory)),
    ..Definition::new(AUDIT, "Stale claims in agent memory")
};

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

#[derive(Serialize)]
struct SetRow {
    folder: String,
    index_file: Option<String>,
    topic_files: usize,
    /// The length of the index up to the end of each line, in UTF-16 units.
    line_ends: Vec<usize>,
}

fn inspect(context: &Context) -> Result<Inspection> {
    let root = &context.project.root;
    let mut inspection = Inspection::default();
    let (ignores, bounds) = (Ignores::new(root), context.bounds());
    let folders = sets::find(context, root, &ignores, &context.flags.memory.folders(context)?);
    let sets = folders.iter().map(|folder| MemorySet::read(folder, &ignores, &bounds, &mut inspection.problems));
    let sets: Vec<MemorySet> = sets.filter(|set| !set.notes.is_empty()).collect();

    let comparer = Comparer { root, ignores: &ignores };
    let entries = comparer.entries_of_all(&sets);
    let (home, config) = (&context.settings.places.home, &context.config.memory);
    let (anchors, gap) = survey::rows(root, home, config, &ignores, &sets, &entries)?;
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

fn summary(sets: &[MemorySet], anchors: &[Row], entries: &[Entry]) -> String {
    // A dangling entry is counted once, as a mismatch.
    let anchors: Vec<&Row> = anchors.iter().filter(|anchor| !anchor.is_dangling).collect();
    let mismatches = entries.iter().filter(|entry| entry.file.is_none() || entry.line.is_none()).count();
    format!(
        "{} in {}: {}; {}.",
        counted(anchors.len(), "anchor"),
        counted(sets.iter().map(|set| set.notes.len()).sum::<usize>(), "memory file"),
        anchors::tally(anchors.iter().map(|row| &row.anchor)),
        counted(mismatches, "index mismatch"),
    )
}
