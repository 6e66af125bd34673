//! Reads instruction files, and follows their `@path` imports as Claude Code and Gemini CLI do.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::clients::{Client, Found, Role};
use crate::audits::anchors::{Import, quotations, sources};
use crate::audits::documents::passages;
use crate::base::bounds::Bounds;
use crate::base::files;
use crate::base::frontmatter::Frontmatter;
use crate::base::text::pattern;
use crate::rules::Inspection;
use crate::settings::Places;

/// Both clients stop following imports after this many.
const MAX_HOPS: usize = 5;

static IMPORT: LazyLock<Regex> = pattern!(r"(?:^|\s)@((?:[\w.~/])(?:\\ |[^\s\\#\x01])*)");

/// A file as one client loads it.
pub(super) struct Loaded {
    pub(super) found: Found,
    /// Where it is once links are followed, as when CLAUDE.md is a link to AGENTS.md.
    pub(super) real_path: PathBuf,
    pub(super) text: String,
    /// False for the user's own files and what they import.
    pub(super) is_projects: bool,
    pub(super) is_always_loaded: bool,
    pub(super) imported_by: Option<PathBuf>,
    pub(super) imports: Vec<Import>,
}

impl Loaded {
    /// Every path that it might import. Whether `@README` is an import depends on whether that file exists.
    pub(super) fn mentions(&self, places: &Places) -> Vec<PathBuf> {
        let mut targets = Vec::new();
        if follows_imports(&self.found) && self.text.contains('@') {
            for passage in passages::of(&self.text) {
                let words = IMPORT.captures_iter(&passage.masked);
                targets.extend(words.map(|word| Mention::new(&word[1], self.found.folder(), places).target));
            }
        }
        targets
    }

    /// Whether it describes the project as it is, unlike an imported manifest or changelog.
    pub(super) fn is_prose(&self) -> bool {
        let name = self.real_path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        self.imported_by.is_none()
            || (name.ends_with(".md") && !name.starts_with("change") && !name.contains("history"))
    }
}

/// What a file that is waiting to be read has from the one that imports it.
struct Importer {
    path: PathBuf,
    is_projects: bool,
    is_always_loaded: bool,
    hops: usize,
}

/// Every file and import, once for each client. Nothing that the project supplies is read outside `bounds`.
pub(super) fn load(found: Vec<Found>, places: &Places, bounds: &Bounds, inspection: &mut Inspection) -> Vec<Loaded> {
    let mut waiting: VecDeque<(Found, Option<Importer>)> = found.into_iter().map(|found| (found, None)).collect();
    let (mut loaded, mut seen, mut refused) = (Vec::<Loaded>::new(), HashSet::new(), HashSet::new());
    while let Some((found, importer)) = waiting.pop_front() {
        let text = match bounds.read_named_text(&found.path) {
            Ok(text) => text,
            Err(error) => {
                let remarks =
                    if bounds.check(&found.path).is_err() { &mut inspection.notes } else { &mut inspection.problems };
                remarks.extend(refused.insert(found.path).then(|| format!("{error:#}")));
                continue;
            }
        };
        let real_path = found.path.canonicalize().unwrap_or_else(|_| found.path.clone());
        let is_always_loaded =
            importer.as_ref().map_or_else(|| is_always_loaded(&found, &text), |by| by.is_always_loaded);
        // A file that is loaded on demand is loaded always once such a file imports it.
        if seen.contains(&(real_path.clone(), found.client, true))
            || !seen.insert((real_path.clone(), found.client, is_always_loaded))
        {
            continue;
        } else if is_always_loaded && seen.contains(&(real_path.clone(), found.client, false)) {
            loaded.retain(|file| (&file.real_path, file.found.client) != (&real_path, found.client));
        }
        // A file in the project is the project's, whoever imports it.
        let is_inside = bounds.require(&found.path).is_ok() && !found.path.starts_with(places.claude_folder());
        let is_projects = is_inside || importer.as_ref().is_some_and(|by| by.is_projects);
        let hops = importer.as_ref().map_or(0, |by| by.hops);
        let mut imports =
            if follows_imports(&found) && hops < MAX_HOPS { imports(&found, &text, places) } else { Vec::new() };
        for outside in imports.extract_if(.., |import| is_projects && bounds.require(&import.target).is_err()) {
            let (file, Import { line, written, .. }) = (found.path.display(), outside);
            let note = format!("{file}:{line} imports {written}, which lies outside the project and was not read.");
            inspection.notes.extend((!inspection.notes.contains(&note)).then_some(note));
        }
        for import in imports.iter().filter(|import| import.target.is_file()) {
            let by = Importer { path: found.path.clone(), is_projects, is_always_loaded, hops: hops + 1 };
            waiting.push_back((Found { path: import.target.clone(), role: Role::Import, ..found.clone() }, Some(by)));
        }
        let imported_by = importer.map(|by| by.path);
        loaded.push(Loaded { found, real_path, text, is_projects, is_always_loaded, imported_by, imports });
    }
    loaded
}

fn follows_imports(found: &Found) -> bool {
    let is_text = found.role != Role::Import || found.path.extension().is_none_or(|end| end == "md" || end == "txt");
    matches!(found.client, Client::Claude | Client::Gemini)
        && !matches!(found.role, Role::Agent | Role::Skill)
        && is_text
}

/// Whether every session starts with the whole file. Of an agent or a skill it has only the description.
fn is_always_loaded(found: &Found, text: &str) -> bool {
    let keys = || Frontmatter::of(text).unwrap_or_default();
    match (found.role, found.client) {
        _ if found.is_nested => false,
        (Role::Rule, Client::Cursor) => keys().text("alwaysApply").as_deref() == Some("true"),
        (Role::Rule, Client::Copilot) => matches!(keys().text("applyTo").as_deref(), Some("**" | "**/*")),
        (Role::Rule, _) => keys().list("paths").is_none_or(|paths| paths.is_empty()),
        (role, _) => role == Role::Instructions,
    }
}

/// What follows an `@`.
struct Mention<'a> {
    /// Without the punctuation of its sentence.
    written: &'a str,
    path: String,
    target: PathBuf,
}

impl<'a> Mention<'a> {
    fn new(word: &'a str, folder: &Path, places: &Places) -> Self {
        let written = word.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '"', '\'']);
        let path = written.replace("\\ ", " ");
        Self { written, target: files::normalize(&folder.join(places.expand(&path))), path }
    }
}

/// The imports outside code. `@word` is also how people write packages and names, so one that leads to no file
/// counts only if it looks like a file.
fn imports(file: &Found, text: &str, places: &Places) -> Vec<Import> {
    let mut imports = Vec::new();
    let folder = file.folder();
    for passage in passages::of(text).iter().filter(|passage| passage.masked.contains('@')) {
        let quotations = quotations(&passage.masked);
        for found in IMPORT.captures_iter(&passage.masked).filter_map(|found| found.get(1)) {
            let Mention { written, path, target } = Mention::new(found.as_str(), folder, places);
            // `@/lib/db.ts` is a bundler's alias.
            let is_alias = path.starts_with('/') && sources::extension(&path) != "md";
            let is_file_name =
                sources::is_known_extension(sources::extension(&path)) && !path.contains(['*', '<', '{', '$']);
            // Claude Code loads its rules anyway, so a pointer to one from the wrong folder loses nothing.
            let is_pointer = path.starts_with(".claude/rules/") && !target.exists() && file.home.join(&path).is_file();
            let at = found.start() - 1;
            let next = quotations.get(quotations.partition_point(|quotation| quotation.end <= at));
            let is_quoted =
                next.is_some_and(|quotation| quotation.contains(&at)) && passage.masked[..at].ends_with(' ');
            let is_example = is_quoted && !target.exists();
            if !is_alias
                && !is_pointer
                && !is_example
                && (is_file_name || (target.starts_with(folder) && target.is_file()))
            {
                imports.push(Import { line: passage.line_at(found.start()), written: format!("@{written}"), target });
            }
        }
    }
    imports
}
