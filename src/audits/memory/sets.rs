//! Finds a project's memory folders, and reads their files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::audits::Context;
use crate::audits::anchors::{Ignores, sources};
use crate::audits::documents::claude_project;
use crate::audits::documents::passages;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::base::frontmatter::Frontmatter;

pub(crate) const INDEX: &str = "MEMORY.md";

/// How many folders down a sub-project may lie. Every report pays for this walk.
const SUB_PROJECT_DEPTH: usize = 3;

/// How many notes a wiki link that leads nowhere is compared with.
const NEIGHBOURS: usize = 100;

/// One memory folder.
pub(crate) struct MemorySet {
    pub(crate) folder: PathBuf,
    /// Its Markdown files at any depth, the index included, by name.
    pub(crate) notes: Vec<Note>,
    /// The first note that goes by each name, since thousands of notes may each link to others.
    by_name: HashMap<(Naming, String), usize>,
}

/// A way to name a note.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Naming {
    /// Its whole path, or the last segments of it.
    Ending,
    /// The `name` in its frontmatter.
    Title,
    /// Its file's name or its title, [`folded`].
    Folded,
}

/// One memory file.
pub(crate) struct Note {
    pub(crate) path: PathBuf,
    /// Its path within the folder.
    pub(crate) name: String,
    /// Empty if the file could not be read.
    pub(crate) text: String,
    pub(crate) is_readable: bool,
    pub(crate) keys: Frontmatter,
}

impl Note {
    pub(crate) fn file_name(&self) -> &str {
        sources::file_name(&self.name)
    }

    pub(crate) fn is_index(&self) -> bool {
        self.file_name() == INDEX
    }

    /// Whether it has nothing to remember: no words but in its frontmatter, headings and comments.
    pub(super) fn is_empty(&self) -> bool {
        self.is_readable
            && self.keys.text("description").is_none()
            && passages::of(&self.text).iter().all(|passage| passage.is_heading)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// A name as people mean it: case, `.md` and the choice of separator do not count.
pub(crate) fn folded(name: &str) -> String {
    let name = name.trim().to_lowercase();
    name.strip_suffix(".md").unwrap_or(&name).replace(['_', ' '], "-")
}

impl MemorySet {
    pub(crate) fn empty(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), notes: Vec::new(), by_name: HashMap::new() }
    }

    pub(crate) fn read(folder: &Path, ignores: &Ignores, bounds: &Bounds, problems: &mut Vec<String>) -> Self {
        if let Err(outside) = bounds.check(folder) {
            problems.push(outside.to_string());
            return Self::empty(folder);
        }
        let mut notes = Vec::new();
        let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(|entry| {
            !entry.file_name().as_encoded_bytes().starts_with(b".")
                && !ignores.singles_out(entry.path(), entry.file_type().is_dir(), folder)
        });
        for entry in walk {
            let path = match entry {
                Ok(entry) if is_markdown(entry.path()) && !entry.path().is_dir() => entry.into_path(),
                Ok(_) => continue,
                Err(error) => {
                    problems.push(format!("cannot read the memory in {}: {error}", folder.display()));
                    continue;
                }
            };
            let text = bounds.read_named_text(&path).map_err(|error| problems.push(format!("{error:#}"))).ok();
            notes.push(Note {
                name: files::path_text(path.strip_prefix(folder).unwrap_or(&path)),
                path,
                keys: text.as_deref().and_then(Frontmatter::of).unwrap_or_default(),
                is_readable: text.is_some(),
                text: text.unwrap_or_default(),
            });
        }
        let mut by_name = HashMap::new();
        // A note's own path from the folder has the first word.
        by_name.extend(notes.iter().enumerate().map(|(at, note)| ((Naming::Ending, note.name.clone()), at)));
        for (at, note) in notes.iter().enumerate() {
            let (path, title) = (files::path_text(&note.path), note.keys.text("name"));
            let endings = path.match_indices('/').map(|(slash, _)| path[slash + 1..].to_owned()).chain([path.clone()]);
            let folded =
                [note.file_name()].into_iter().chain(title.as_deref()).map(|name| (Naming::Folded, folded(name)));
            let titles = title.iter().map(|title| (Naming::Title, title.clone()));
            for name in endings.map(|ending| (Naming::Ending, ending)).chain(titles).chain(folded) {
                by_name.entry(name).or_insert(at);
            }
        }
        Self { folder: folder.to_owned(), notes, by_name }
    }

    fn named(&self, naming: Naming, name: String) -> Option<&Note> {
        self.by_name.get(&(naming, name)).map(|at| &self.notes[*at])
    }

    /// The note whose path is this one, or ends with it.
    pub(crate) fn ending_with(&self, path: &Path) -> Option<&Note> {
        self.named(Naming::Ending, files::path_text(path))
    }

    /// The topic file that a wiki link which leads nowhere most likely means.
    pub(super) fn nearest(&self, link: &str) -> Option<&Note> {
        let wanted = folded(link);
        let with_kind =
            super::index::KINDS.iter().find_map(|kind| self.named(Naming::Folded, format!("{kind}-{wanted}")));
        // A misspelt name sorts near the right one, unless the slip is in its first letters.
        let place = self.notes.partition_point(|note| folded(&note.name) < wanted).saturating_sub(NEIGHBOURS / 2);
        let likeness = |note: &Note| match folded(note.file_name()) {
            name if name.ends_with(&format!("-{wanted}")) => 1.0,
            name => strsim::normalized_levenshtein(&name, &wanted),
        };
        with_kind.or_else(|| {
            let near = self.notes[place.min(self.notes.len().saturating_sub(NEIGHBOURS))..].iter().take(NEIGHBOURS);
            let rated = near.filter(|note| !note.is_index()).map(|note| (likeness(note), note));
            rated.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, _)| *likeness > 0.7).map(|(_, note)| note)
        })
    }

    pub(crate) fn index(&self) -> Option<&Note> {
        self.notes.iter().find(|note| note.name == INDEX && note.is_readable)
    }

    pub(crate) fn topics(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| !note.is_index())
    }

    /// The note that a wiki link names: by its stem, else its frontmatter name, else either one folded.
    pub(crate) fn wiki_target(&self, link: &str) -> Option<&Note> {
        let link = link.split('#').next().unwrap_or(link).trim();
        let by_stem =
            [format!("{link}.md"), link.to_owned()].into_iter().find_map(|name| self.named(Naming::Ending, name));
        by_stem
            .or_else(|| self.named(Naming::Title, link.to_owned()))
            .or_else(|| self.named(Naming::Folded, folded(link)))
    }
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// Every memory folder of the project, each once: its own, its sub-projects', the home's, then `extra`.
pub(crate) fn find(context: &Context, root: &Path, ignores: &Ignores, extra: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    // A home is no project, and what lies under it belongs to others.
    let depth = if context.settings.places.home.starts_with(root) { 0 } else { SUB_PROJECT_DEPTH };
    let walk = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || (entry.file_type().is_dir()
                && !name.starts_with('.')
                && !sources::is_vendored(&name)
                && !sources::is_test(&name)
                && !ignores.names(entry.path(), true)
                && !entry.path().join(".git").exists())
    });
    for entry in walk.flatten() {
        let (plain, claude) = (entry.path().join("memory"), entry.path().join(".claude"));
        if has_index(&plain) || (entry.depth() == 0 && holds_only_notes(&plain)) {
            folders.push(plain);
        }
        if claude.is_dir() {
            folders.push(claude.join("memory"));
            folders.extend(["agent-memory", "agent-memory-local"].iter().flat_map(|name| children(&claude.join(name))));
        }
    }
    folders.extend(claude_project::memory_folders(&context.settings.places, context.project));
    folders.extend_from_slice(extra);
    // A link from the project to memory that the user has anyway gives way to that folder's own name.
    let bounds = context.bounds();
    folders.sort_by_cached_key(|folder| bounds.check(folder).is_err());
    let mut seen = HashSet::new();
    folders.retain(|folder| folder.is_dir() && folder.canonicalize().is_ok_and(|real| seen.insert(real)));
    folders
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Asks the listing, since a disk that ignores case would take a page named `memory.md` for the index.
fn has_index(folder: &Path) -> bool {
    children(folder).iter().any(|path| path.ends_with(INDEX))
}

/// Tells a memory folder, even one that lacks its index, from a source folder of the same name.
pub(crate) fn is_memory(folder: &Path) -> bool {
    has_index(folder) || holds_only_notes(folder)
}

fn holds_only_notes(folder: &Path) -> bool {
    let paths = children(folder);
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.iter().any(|path| is_markdown(path) && !path.ends_with("README.md"))
        && paths.iter().all(|path| is_markdown(path) || path.is_dir() || is_hidden(path))
}
