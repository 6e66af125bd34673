//! Pairs the files of the canonical memory with those of the secondary one, and lists both against their index.

use std::collections::HashSet;
use std::slice;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::layer::Layer;
use crate::audits::memory::index::{Comparer, Entry};
use crate::audits::memory::sets::{MemorySet, folded};
use crate::base::files;
use crate::rules::Input;

/// A file on one side.
#[derive(Serialize)]
pub(super) struct Copy {
    /// The name that pairs it with its twin.
    pair: String,
    name: String,
    file: String,
    is_canonical: bool,
    /// Of its text, whatever the encoding and line ends; `None` if it could not be read.
    digest: Option<String>,
}

fn is_same_folder(layer: &Layer) -> bool {
    layer.memory.folder.canonicalize().is_ok_and(|real| layer.mirror.folder.canonicalize().is_ok_and(|it| it == real))
}

fn shown(layer: &Layer, set: &MemorySet) -> String {
    files::path_text(set.folder.strip_prefix(&layer.root).unwrap_or(&set.folder))
}

pub(super) fn copies(layer: &Layer) -> Result<Vec<Copy>, Input> {
    if let Some(empty) = [&layer.memory, &layer.mirror].into_iter().find(|set| set.notes.is_empty()) {
        let state = if empty.folder.is_dir() { "holds no memory" } else { "is absent" };
        return Err(Input::Absent(format!("{}/ {state}", shown(layer, empty))));
    } else if is_same_folder(layer) {
        return Err(Input::Absent("both memory paths lead to the same folder".into()));
    }
    let sides = [(&layer.memory, true), (&layer.mirror, false)];
    let copies = sides.into_iter().flat_map(|(set, is_canonical)| {
        set.notes.iter().map(move |note| Copy {
            pair: folded(&note.name),
            name: note.name.clone(),
            file: files::path_text(&note.path),
            is_canonical,
            digest: note.is_readable.then(|| format!("{:x}", xxh3_64(note.text.trim_end_matches('\n').as_bytes()))),
        })
    });
    Ok(copies.collect())
}

/// A secondary folder without an index of its own answers to the canonical one.
pub(super) fn entries(layer: &Layer) -> Result<Vec<Entry>, Input> {
    if layer.memory.index().is_none() && layer.mirror.index().is_none() {
        return Err(Input::Absent(format!("{}/MEMORY.md is absent", shown(layer, &layer.memory))));
    }
    let comparer = Comparer { root: &layer.root, ignores: &layer.ignores };
    let mut entries = comparer.entries_of_all(slice::from_ref(&layer.memory));
    if is_same_folder(layer) {
        return Ok(entries);
    } else if layer.mirror.index().is_some() {
        entries.extend(comparer.entries_of_all(slice::from_ref(&layer.mirror)));
    } else {
        let twins: HashSet<String> = layer.memory.topics().map(|note| folded(&note.name)).collect();
        let mirrored = comparer.entries_of_mirror(&layer.mirror, &layer.memory).into_iter();
        entries.extend(mirrored.filter(|entry| !twins.contains(&folded(&entry.name))));
    }
    Ok(entries)
}
