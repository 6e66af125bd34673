//! The instructions audit: which files each client loads, and whether what they say still holds. It changes nothing.

mod clients;
mod codex;
mod growth;
mod imports;
mod snapshot;

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use self::clients::{Client, Found, Role};
use self::codex::Chains;
pub(crate) use self::growth::growth;
use self::imports::Loaded;
use super::anchors::shapes::{self, Kind, Subject};
use super::anchors::{self, Anchor, Genre, Ignores, Outcome, Survey, Text, Verdict};
use super::{Context, Definition};
use crate::base::files;
use crate::base::text::counted;
use crate::rules::{Audit, Input, Inspection};

const AUDIT: Audit = Audit::of_files("instructions");

pub(super) const DEFINITION: Definition = Definition {
    inspect,
    ..Definition::new(AUDIT, "Dead references in CLAUDE.md, AGENTS.md, rules, agents and skills")
};

/// A row of `instruction_files`.
#[derive(Serialize)]
struct FileRow {
    file: String,
    client: Client,
    kind: Role,
    is_always_loaded: bool,
    bytes: usize,
    lines: usize,
    imported_by: Option<String>,
}

/// A row of `instruction_anchors`.
#[derive(Serialize)]
struct AnchorRow {
    instruction_file: String,
    file: String,
    target: Option<String>,
    #[serde(flatten)]
    anchor: Anchor,
}

/// Fills `instruction_files`, and checks nothing.
pub(super) fn list_files(context: &Context) -> Result<()> {
    load_files(context, find_files(context, &Ignores::new(&context.project.root)), &mut Inspection::default()).map(drop)
}

fn find_files(context: &Context, ignores: &Ignores) -> Vec<Found> {
    clients::find(&context.settings.places, &context.project.root, ignores, !context.flags.is_demo)
}

fn load_files(context: &Context, found: Vec<Found>, inspection: &mut Inspection) -> Result<Vec<Loaded>> {
    let loaded = imports::load(found, &context.settings.places, &context.bounds(), inspection);
    let rows = loaded.iter().map(|file| FileRow {
        file: files::path_text(&file.found.path),
        client: file.found.client,
        kind: file.found.role,
        is_always_loaded: file.is_always_loaded,
        bytes: file.text.len(),
        lines: file.text.lines().count(),
        imported_by: file.imported_by.as_deref().map(files::path_text),
    });
    context.replace("inspected.instruction_files", &rows.collect::<Vec<_>>())?;
    Ok(loaded)
}

fn inspect(context: &Context) -> Result<Inspection> {
    let (root, places) = (&context.project.root, &context.settings.places);
    let mut inspection = Inspection::default();
    let ignores = Ignores::new(root);
    let found = find_files(context, &ignores);
    measure_chains(context, &found, &mut inspection)?;
    let loaded = load_files(context, found, &mut inspection)?;
    let texts = texts(&loaded, root);
    let (home, config) = (&places.home, &context.config.memory);
    let survey = Survey { root, home, config, ignores: &ignores, wiki_link: &|_, _| Outcome::skipped("it is no path") };
    let (anchors, gap) = survey.anchors(&texts)?;
    let (count, tally) = (counted(anchors.len(), "anchor"), anchors::tally(anchors.iter()));
    let has = |is_it: &dyn Fn(&Anchor) -> bool, reason: &str| match anchors.iter().any(is_it) {
        true => Input::Ready,
        false => Input::Absent(reason.into()),
    };
    let is_import = |anchor: &Anchor| anchor.kind == Kind::Import;
    inspection.set("imports", has(&is_import, "no instruction file imports another"));
    inspection
        .set("anchors", has(&|anchor| !is_import(anchor), "the instruction files name no path, symbol or command"));
    // Without the whole history, finding nothing stale is no pass.
    let is_stale = |anchor: &Anchor| anchor.outcome.verdict == Verdict::Stale && !is_import(anchor);
    inspection.set("history", gap.as_deref().map_or(Input::Ready, |gap| has(&is_stale, gap)));

    let row = |anchor: Anchor| {
        let path = texts[anchor.text].path;
        let instruction_file = files::path_text(path.strip_prefix(root).unwrap_or(path));
        AnchorRow { instruction_file, file: files::path_text(path), target: target(&anchor), anchor }
    };
    context.replace("inspected.instruction_anchors", &anchors.into_iter().map(row).collect::<Vec<_>>())?;
    if texts.is_empty() {
        let reason = "the project has no CLAUDE.md, AGENTS.md, GEMINI.md, rules, agents or skills";
        return Ok(Inspection { whole: Some(Input::Absent(reason.into())), ..inspection });
    }
    inspection.notes.extend(gap.map(|gap| format!("Unverified anchors may be stale, because {gap}.")));
    inspection.notes.push(format!("{count} in {}: {tally}.", counted(texts.len(), "instruction file")));
    Ok(inspection)
}

/// Looks at a session in each folder that has a file for Codex.
fn measure_chains(context: &Context, found: &[Found], inspection: &mut Inspection) -> Result<()> {
    let places = &context.settings.places;
    let is_link_of_chain = |file: &&Found| {
        (file.client, file.role) == (Client::Codex, Role::Instructions) && file.folder() != places.codex_folder()
    };
    let folders: Vec<&Path> = found.iter().filter(is_link_of_chain).map(|file| file.home.as_path()).collect();
    let input = if folders.is_empty() { Input::Absent("the project has no AGENTS.md".into()) } else { Input::Ready };
    inspection.set("codex_instructions", input);
    let chains = Chains::new(places, &context.project.root, !context.flags.is_demo);
    context.replace("inspected.instruction_cuts", &chains.cuts(&folders))
}

/// Each file once, however many clients load it and under whatever names.
fn texts<'a>(loaded: &'a [Loaded], root: &'a Path) -> Vec<Text<'a>> {
    let mut files: Vec<&Loaded> = loaded.iter().collect();
    // One client may follow a file's imports where another does not.
    files.sort_by_key(|file| (file.imports.is_empty(), file.imported_by.is_some()));
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(&file.real_path));
    files.sort_by_key(|file| &file.real_path);
    let text = |file: &'a Loaded| {
        // The user's files and those above the project speak of other projects too, so only their imports are checked.
        let is_about_project = file.is_projects && file.real_path.starts_with(root) && file.is_prose();
        let genre =
            if matches!(file.found.role, Role::Agent | Role::Skill) { Genre::Procedure } else { Genre::Instructions };
        (is_about_project || !file.imports.is_empty()).then(|| Text {
            path: &file.real_path,
            text: if is_about_project { &file.text } else { "" },
            genre,
            home: &file.found.home,
            imports: &file.imports,
        })
    };
    files.into_iter().filter_map(text).collect()
}

/// How an agent that follows the text would spell the path or begin the command.
fn target(anchor: &Anchor) -> Option<String> {
    let path = |path: &str| path.trim_start_matches("../").trim_start_matches("./").trim_end_matches('/').to_owned();
    match &anchor.subject {
        Subject::Program(words) => Some(words.clone()),
        _ if anchor.outcome.verdict == Verdict::Skipped => None,
        Subject::Path(written) => Some(path(written)),
        Subject::Link(written) => Some(path(shapes::without_position(written))),
        Subject::Import(_) => Some(path(anchor.anchor.trim_start_matches('@'))),
        Subject::Script(..) => Some(shapes::first_words(&anchor.anchor)),
        _ => None,
    }
}
