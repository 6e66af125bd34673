//! Finds the levers that commits have pulled, by reading each client's settings before and after each one.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use rayon::prelude::*;

use super::{Change, Origin};
use crate::analysis::plan::history::Span;
use crate::audits::instructions;
use crate::base::git::{Git, Reading};
use crate::ingest::Source;
use crate::ingest::controls::{Setup, Site};
use crate::profile::lever::Lever;
use crate::profile::start::BYTES_PER_TOKEN;
use crate::settings::Places;
use crate::settings::projects::{Project, checkout_of};
use crate::sources;
use crate::store::Archive;

/// A commit that moves an instruction file by fewer bytes is no change of setup.
const LEAST_GROWTH_BYTES: usize = 2000;

/// The files that exist at one commit.
type Snapshot = HashMap<PathBuf, Vec<u8>>;

struct Commit {
    id: String,
    parent: String,
    at: DateTime<Utc>,
}

/// The changes to the projects on disk that still hold at the last commit.
pub(super) fn changes(archive: &Archive, in_use: &[Arc<str>], searched: Span) -> Result<Vec<Change>> {
    let clients =
        Vec::from_iter(sources::ALL.iter().copied().filter(|it| in_use.iter().any(|name| **name == *it.name)));
    let (projects, places) = (archive.inspected_projects()?, &archive.settings.places);
    // A folder that git cannot read has no commits to prove, and the audits of files say why.
    let of_project = |project| in_project(project, &clients, places, searched).unwrap_or_default();
    Ok(projects.par_iter().flat_map_iter(of_project).collect())
}

fn in_project(project: &Project, clients: &[&Source], places: &Places, searched: Span) -> Result<Vec<Change>> {
    let root = project.root.as_path();
    let Some(checkout) = checkout_of(root) else { return Ok(Vec::new()) };
    let git = Git::new(checkout, Some(&places.home));
    let files: BTreeSet<PathBuf> = clients.iter().flat_map(|source| files_read_by(source, root, places)).collect();
    let files = Vec::from_iter(files.into_iter().filter(|file| file.starts_with(root)));
    let commits = if files.is_empty() { Vec::new() } else { commits(&git, &files, searched)? };
    if commits.is_empty() {
        return Ok(Vec::new());
    }
    let revisions = Vec::from_iter(commits.iter().flat_map(|commit| [commit.parent.as_str(), &commit.id]));
    let snapshots = snapshots(&git, checkout, &revisions, &files)?;

    let mut changes: Vec<Change> = Vec::new();
    for (commit, pair) in commits.iter().zip(snapshots.chunks(2)) {
        let size = |snapshot: &Snapshot, file| snapshot.get(file).map_or(0, Vec::len);
        let mut texts = files.iter().filter(|file| file.extension().is_some_and(|it| it == "md"));
        let has_grown = texts.any(|file| size(&pair[0], file).abs_diff(size(&pair[1], file)) >= LEAST_GROWTH_BYTES);
        let growth =
            if has_grown { instructions::growth(root, places, &commit.parent, Some(&commit.id))? } else { Vec::new() };
        for source in clients {
            let [before, after] = [0, 1].map(|side| levers(source, root, places, |file| pair[side].get(file).cloned()));
            let is_gone = |change: &Change| {
                before.contains(&change.lever) && !after.iter().any(|it| it.competes_with(&change.lever))
            };
            changes.retain(|change| change.source != source.name || is_list(&change.lever) || !is_gone(change));
            let bytes: i64 = growth.iter().filter(|file| file.source == source.name).map(|file| file.bytes).sum();
            let grown = (bytes.unsigned_abs() as usize >= LEAST_GROWTH_BYTES)
                .then(|| Lever::Instructions(commit.parent.clone()));
            changes.extend(after.iter().filter_map(|lever| news_in(lever, &before)).chain(grown).map(|lever| Change {
                source: source.name.into(),
                project: Some(project.name.clone()),
                replaces: before.iter().find(|old| old.competes_with(&lever)).cloned(),
                growth_tokens: if matches!(lever, Lever::Instructions(_)) { bytes / BYTES_PER_TOKEN } else { 0 },
                lever,
                since: commit.at,
                origin: Origin::Git(commit.id.clone()),
                forecast_share: None,
            }));
        }
    }
    Ok(changes)
}

fn is_list(lever: &Lever) -> bool {
    matches!(lever, Lever::Off(_) | Lever::Allow(_))
}

/// What of a lever the earlier settings lacked.
fn news_in(lever: &Lever, before: &[Lever]) -> Option<Lever> {
    let had = |item: &String| {
        before.iter().any(|old| matches!(old, Lever::Off(all) | Lever::Allow(all) if all.contains(item)))
    };
    let added = |items: &[String]| {
        Some(Vec::from_iter(items.iter().filter(|item| !had(item)).cloned())).filter(|new| !new.is_empty())
    };
    match lever {
        Lever::Off(names) => added(names).map(Lever::Off),
        Lever::Allow(rules) => added(rules).map(Lever::Allow),
        _ => (!before.contains(lever)).then(|| lever.clone()),
    }
}

fn levers(source: &Source, root: &Path, places: &Places, read: impl Fn(&Path) -> Option<Vec<u8>>) -> Vec<Lever> {
    let (read, none) = (Box::new(|file: &Path| Ok(read(file))), BTreeSet::new());
    let site = Site { root, places, is_personal: false, read, agents: &[], skills: &none, servers: &none };
    (source.controls.in_force)(&Setup::read(&source.controls, site)).into_iter().map(|set| set.lever).collect()
}

/// Where no file exists, a client's reader asks for every one that it knows.
fn files_read_by(source: &Source, root: &Path, places: &Places) -> Vec<PathBuf> {
    let asked = RefCell::new(Vec::new());
    levers(source, root, places, |file| {
        asked.borrow_mut().push(file.to_owned());
        None
    });
    asked.into_inner()
}

/// The oldest first. A merge counts with all that it brought, and a commit without a parent changes nothing.
fn commits(git: &Git, files: &[PathBuf], searched: Span) -> Result<Vec<Commit>> {
    let bound = |flag: &str, time: Option<DateTime<Utc>>| time.map(|time| format!("--{flag}={}", time.to_rfc3339()));
    let mut args = Vec::from(
        ["log", "--first-parent", "--reverse", "--no-show-signature", "--format=%ct %h %p"].map(String::from),
    );
    args.extend(
        [bound("since", searched.since), bound("until", searched.until), Some("--".into())].into_iter().flatten(),
    );
    args.extend(files.iter().map(|file| file.to_string_lossy().into_owned()));
    let log = git.output(&Vec::from_iter(args.iter().map(String::as_str)), &[])?;
    let commit = |line: &str| {
        let mut words = line.split_whitespace();
        let at = DateTime::from_timestamp(words.next()?.parse().ok()?, 0)?;
        Some(Commit { at, id: words.next()?.into(), parent: words.next()?.into() })
    };
    Ok(String::from_utf8_lossy(&log).lines().filter_map(commit).collect())
}

/// One for each revision, all from one run of git.
fn snapshots(git: &Git, checkout: &Path, revisions: &[&str], files: &[PathBuf]) -> Result<Vec<Snapshot>> {
    let name =
        |revision, file: &PathBuf| format!("{revision}:{}\n", file.strip_prefix(checkout).unwrap_or(file).display());
    let asked: String =
        revisions.iter().flat_map(|revision| files.iter().map(move |file| name(revision, file))).collect();
    let mut snapshots = vec![Snapshot::new(); revisions.len()];
    git.stream(&["cat-file", "--batch", "--follow-symlinks"], asked.as_bytes(), |answers| {
        for (at, file) in (0..revisions.len()).flat_map(|at| files.iter().map(move |file| (at, file))) {
            let mut header = String::new();
            answers.read_line(&mut header)?;
            // A size ends the header of every answer that has a body.
            if let Ok(size) = header.split_whitespace().last().context("git gave no answer")?.parse::<u64>() {
                let mut bytes = Vec::new();
                (&mut *answers).take(size + 1).read_to_end(&mut bytes)?;
                bytes.pop();
                snapshots[at].extend(header.contains(" blob ").then(|| (file.clone(), bytes)));
            }
        }
        Ok(Reading::Finished)
    })?;
    Ok(snapshots)
}
