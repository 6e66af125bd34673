//! Says what became of each path that is gone: it was moved, it was removed, or a run makes it now.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::history::History;
use super::scanner::{Needle, Scanner, Strength};
use super::successor::{self, Lead};
use super::tree::Tree;
use super::verdict::{Departure, Outcome, Suspicion};
use super::{Anchor, framing, sources};
use crate::base::text::pattern;

/// A file that keeps this share of another's lines is that file, moved; one that keeps this share is related to it.
const MOVED_SHARE: f64 = 0.5;
const RELATED_SHARE: f64 = 0.25;

/// Shorter files are alike by chance, in their imports and their licence.
const MIN_COMPARED_LINES: usize = 10;

static MAKES_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)mkdir|makedirs|create_?dir|ensure_?dir").expect("the pattern is valid"));

static RUNNING_RECORD: LazyLock<regex::Regex> = pattern!(r"(?i)(?:^|[-_])(?:log|progress|scratchpad|handoff)\.md$");

/// A pattern such as `deploy/preview-*/`, where each branch or customer gets a folder.
static FOLDER_FAMILY: LazyLock<regex::Regex> = pattern!(r"[-_]\*/");

const STAGES: &str = "inbox outbox incoming queue backlog todo open pending ready active current doing wip in-progress \
    in_progress in-review blocked parked drafts proposed changes done completed closed";

pub(super) fn explain(anchors: &mut [Anchor], tree: &Tree, history: &History) -> Result<()> {
    let departures = anchors.iter().filter_map(|anchor| anchor.outcome.departure.as_ref());
    let held: BTreeSet<String> = departures.map(|departure| what_went(departure, tree).to_owned()).collect();
    let successors = successors(&held, tree, history);
    let lost = held.iter().filter(|old| !successors.contains_key(old.as_str()));
    let folders: Vec<_> = lost.filter(|old| history.paths.is_folder(old)).collect();
    let files = held.iter().filter(|old| !history.paths.is_folder(old));
    let (still_made, still_named) = (still_made(&folders, tree, history), still_named(files, tree)?);
    let pasts = history.pasts(&held.iter().map(String::as_str).filter(|old| sources::extension(old) == "md").collect());
    let is_of_documents = |folder: &str| history.removed_with(folder).all(|file| sources::extension(file) == "md");
    let refilled =
        folders.iter().map(|old| old.as_str()).filter(|old| is_of_documents(old) && history.was_emptied_again(old));
    let remade: HashSet<&str> =
        pasts.iter().filter(|(_, past)| past.was_remade()).map(|(old, _)| *old).chain(refilled).collect();
    for outcome in anchors.iter_mut().map(|anchor| &mut anchor.outcome) {
        let Some(departure) = outcome.departure.take() else { continue };
        let (held, named) = (what_went(&departure, tree), departure.named.as_str());
        let which = match held {
            _ if held == named => String::new(),
            _ if held == departure.held && named.contains('*') => format!("its last match, {held}, was "),
            _ => format!("{held} was "),
        };
        let gone = |verb: &str| Outcome::stale(format!("{which}{verb}")).dated(history, history.removal(held));
        let doubt = |why: &str| Outcome::unverified(Suspicion::Low, why);
        *outcome = match successors.get(held) {
            _ if held != named
                && let Some(place) = history.left_out_by(history.removal(held)) =>
            {
                Outcome::perhaps_moved(&which, place)
            }
            _ if is_stage(held, tree, history) => {
                doubt("it is named like a stage that documents pass through, and git does not keep an empty folder")
            }
            _ if held == departure.held && FOLDER_FAMILY.is_match(named) => {
                doubt("it stands for any number of like folders, and there is none at present")
            }
            _ if still_named.contains(sources::file_name(held)) => {
                doubt("it is no longer committed, but the code still names it, so a run may make or read it")
            }
            Some((new, Lead::Move)) => gone("moved").succeeded_by("it is now", Some(new.clone())),
            Some((new, _)) => gone("removed").succeeded_by("likely now", Some(new.clone())),
            None if still_made.contains(held) => {
                doubt("it is no longer committed, but code that makes folders still names it, so a run may make it")
            }
            None if remade.contains(held) => {
                doubt("it has been written and deleted more than once, so each piece of work may make its own")
            }
            None if is_for_reports(held, named, history) => {
                doubt("it held only dated reports, so the next report may make it again")
            }
            None if RUNNING_RECORD.is_match(sources::file_name(held)) => doubt(
                "it is no longer committed, but it is named like a record that agents keep, so they may start it anew",
            ),
            None => gone("removed"),
        };
        outcome.departure = Some(departure);
    }
    Ok(())
}

/// The path that a text names, or the folder of its pattern if all of that went.
fn what_went<'a>(departure: &'a Departure, tree: &Tree) -> &'a str {
    departure.searched_folder().filter(|folder| !tree.paths.contains(folder)).unwrap_or(&departure.held)
}

/// Whether it is a folder such as `tickets/open`, which is still in use when its last document has moved on.
fn is_stage(held: &str, tree: &Tree, history: &History) -> bool {
    let board = sources::parent(held);
    sources::is_among(&sources::file_name(held).to_lowercase(), STAGES)
        && history.paths.is_folder(held)
        && (board.is_empty() || tree.paths.is_folder(board))
        && !history.removed_with(held).any(sources::is_program)
}

/// Whether a text names a folder, or a pattern in one, that held only documents and mostly dated ones.
fn is_for_reports(held: &str, named: &str, history: &History) -> bool {
    let folder = if named.contains('*') && !history.paths.is_folder(held) { sources::parent(held) } else { held };
    let files: Vec<&str> = history.removed_with(folder).map(sources::file_name).collect();
    let dated = files.iter().filter(|name| framing::DATE.is_match(name)).count();
    dated * 2 > files.len() && files.iter().all(|name| sources::extension(name) == "md")
}

/// Where each path is now, if something that is related to it can be found. Folders end with a slash.
fn successors<'a>(held: &'a BTreeSet<String>, tree: &Tree, history: &History) -> BTreeMap<&'a str, (String, Lead)> {
    let found = held.iter().filter_map(|old| Some((old.as_str(), successor::of_path(old, tree, history)?)));
    let mut found: BTreeMap<_, _> = found.collect();
    // Each old file is read first, and then the files that it may have become, as the removing commit added them.
    let (mut files, mut blobs): (Vec<(&str, Option<&str>)>, Vec<&str>) = Default::default();
    for old in held.iter().filter(|old| found.get(old.as_str()).is_none_or(|(_, lead)| *lead != Lead::Move)) {
        let Some(blob) = history.last_blob(old) else { continue };
        files.push((old, None));
        blobs.push(blob);
        for new in successor::candidates(old, tree, history) {
            if let Some(blob) = history.blob_after(new, history.removal(old)) {
                files.push((old, Some(new)));
                blobs.push(blob);
            }
        }
    }
    let (mut old_source, mut to_reach) = (Vec::new(), MOVED_SHARE);
    history.each_blob(&blobs, |at, source| match files[at] {
        (old, None) => {
            (old_source, to_reach) = (source.to_vec(), MOVED_SHARE);
            let Some((new, lead)) = found.get_mut(old) else { return };
            let share = successor::kept_share(source, &tree.source(new).unwrap_or_default());
            if share >= MOVED_SHARE && history.added_with_removal(old).iter().any(|(added, _)| added == new) {
                (*lead, to_reach) = (Lead::Move, f64::INFINITY);
            } else if share >= RELATED_SHARE {
                *lead = Lead::Replacement;
            }
        }
        // Without a like name the likeness must hold both ways, and a file that was split into a folder did not move.
        (old, Some(new)) => {
            let share = successor::kept_share(&old_source, source).min(successor::kept_share(source, &old_source));
            let is_split = found.get(old).is_some_and(|(home, _)| tree.paths.is_folder(home));
            if share >= to_reach && !is_split && successor::lines(&old_source).len() >= MIN_COMPARED_LINES {
                found.insert(old, (new.to_owned(), Lead::Move));
                to_reach = share.next_up();
            }
        }
    });
    found.retain(|_, (_, lead)| *lead > Lead::Namesake);
    found.values_mut().filter(|(new, _)| tree.paths.is_folder(new)).for_each(|(new, _)| new.push('/'));
    found
}

/// The names of those data files and documents that the code of today spells out, and so reads or writes.
fn still_named<'a>(files: impl Iterator<Item = &'a String>, tree: &Tree) -> Result<HashSet<String>> {
    let names = files.filter(|file| !sources::is_program(file)).map(|file| sources::file_name(file));
    // A name that other files have too says nothing about this one.
    let names = names.filter(|name| name.contains(['.', '-', '_']) && tree.paths.ending_with(name).is_empty());
    let needles = names.map(|name| Needle::Word(name.trim_start_matches('.').to_owned()));
    let mut scanner = Scanner::new(needles.collect(), Strength::Use)?;
    let mut named = HashSet::new();
    let is_run =
        |file: &&String| !sources::is_test(file) && (sources::is_program(file) || sources::runs_commands(file));
    for file in tree.code.iter().filter(is_run) {
        if scanner.is_done() {
            break;
        }
        for (needle, sighting) in scanner.scan(file, &tree.source(file).unwrap_or_default())? {
            if let (Needle::Word(name), Strength::Use) = (needle, sighting.strength) {
                named.extend([format!(".{name}"), name]);
            }
        }
    }
    Ok(named)
}

/// Those folders of data or documents whose first missing part is quoted by a program of today that makes folders.
fn still_made<'a>(folders: &[&'a String], tree: &Tree, history: &History) -> HashSet<&'a str> {
    let with_names = |folder: &&'a String| {
        let ends = folder.match_indices('/').map(|(at, _)| at).chain([folder.len()]);
        let missing = ends.map(|end| &folder[..end]).find(|part| !tree.paths.contains(part))?;
        // Below the top, the name of the folder above it must be there too.
        let names: Vec<String> = missing.rsplit('/').take(2).map(regex::escape).collect();
        let quoted = names.iter().map(|name| Regex::new(&format!(r#"["'](?:[\w./-]*/)?{name}["'/]"#)).ok());
        Some((folder.as_str(), quoted.collect::<Option<Vec<_>>>()?))
    };
    let of_data = folders.iter().filter(|folder| !history.removed_with(folder).any(sources::is_program));
    let mut open: Vec<_> = of_data.filter_map(with_names).collect();
    let mut made = HashSet::new();
    for file in tree.code.iter().filter(|file| sources::is_program(file) && !sources::is_test(file)) {
        if open.is_empty() {
            break;
        }
        let source = tree.source(file).unwrap_or_default();
        if MAKES_FOLDER.is_match(&source) {
            let named = open.extract_if(.., |(_, names)| names.iter().all(|name| name.is_match(&source)));
            made.extend(named.map(|(folder, _)| folder));
        }
    }
    made
}
