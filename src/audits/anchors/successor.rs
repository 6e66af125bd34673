//! Guesses what became of a path or a name that is gone.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::history::History;
use super::shapes::is_distinctive;
use super::sources::{self, file_name, without_extension};
use super::tree::Tree;

/// How many renames in a row are followed.
const MAX_MOVES: usize = 8;

/// How many of a folder's files, taken evenly from all of it, are followed to learn where it went.
const MAX_FOLLOWED: usize = 20;

/// A folder that has held more paths than this is a large one.
const MAX_SMALL_FOLDER: usize = 20;

/// How many added files are compared with a removed one.
const MAX_CANDIDATES: usize = 6;

/// What speaks for a successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lead {
    /// It only has a like path, so its content must show that it is related.
    Namesake,
    /// The removing commit added it, under a name that is the old one's alone.
    Replacement,
    /// The removing commit added it with the same content.
    Move,
}

/// Where a removed file or folder may be now.
pub(super) fn of_path(old: &str, tree: &Tree, history: &History) -> Option<(String, Lead)> {
    let (mut path, mut lead) = (old.to_owned(), Lead::Move);
    for _ in 0..MAX_MOVES {
        let step = if history.paths.is_folder(&path) { folder_step(&path, history) } else { file_step(&path, history) };
        let Some((new, how)) = step else { break };
        (path, lead) = (new.to_owned(), lead.min(how));
        if tree.paths.contains(&path) {
            return Some((path, lead));
        }
    }
    namesake(old, tree).map(|new| (new.to_owned(), Lead::Namesake))
}

/// The one file that the removing commit added with the same content, else a folder or file of its name.
fn file_step<'a>(path: &str, history: &'a History) -> Option<(&'a str, Lead)> {
    let added = history.added_with_removal(path);
    let those = |is_it: &dyn Fn(&str, bool) -> bool| {
        only(added.iter().filter(|(new, is_same)| is_it(new, *is_same)).map(|(new, _)| *new))
    };
    let stem = without_extension(path);
    let is_inside = |new: &str| new.strip_prefix(stem).is_some_and(|rest| rest.starts_with('/'));
    let split = || added.iter().find(|(new, _)| is_inside(new)).map(|(new, _)| &new[..stem.len()]);
    let respelled = || those(&|new, _| without_extension(new).eq_ignore_ascii_case(stem));
    let is_telling = history.paths.ending_with(file_name(path)).len() <= 2;
    let by_name = || those(&|new, _| file_name(new) == file_name(path));
    let same =
        those(&|new, is_same| is_same && file_name(new) == file_name(path)).or_else(|| those(&|_, is_same| is_same));
    // Many files may be called `route.ts`, but few of them in a folder of the same name.
    let by_folder = || those(&|new, _| shared_ending(new, path) > 1);
    (same.map(|new| (new, Lead::Move)))
        .or_else(|| split().or_else(respelled).map(|new| (new, Lead::Replacement)))
        .or_else(|| by_name().map(|new| (new, if is_telling { Lead::Replacement } else { Lead::Namesake })))
        .or_else(|| by_folder().map(|new| (new, Lead::Replacement)))
}

/// How many of their last segments two paths have in common.
fn shared_ending(one: &str, other: &str) -> usize {
    one.rsplit('/').zip(other.rsplit('/')).take_while(|(one, other)| one == other).count()
}

/// The files of today that the removing commit added, and that may be this one with changes, the likeliest first.
pub(super) fn candidates<'a>(old: &str, tree: &Tree, history: &'a History) -> Vec<&'a str> {
    let is_like = |new: &&str| sources::extension(new) == sources::extension(old) && tree.paths.contains(new);
    let mut added: Vec<&str> =
        history.added_with_removal(old).into_iter().map(|(new, _)| new).filter(is_like).collect();
    // An archive puts a date before the name, and a skill has it as its folder's.
    let in_words = |path: &str| path.to_lowercase().replace('_', "-");
    let name = in_words(without_extension(file_name(old)));
    let shared_words = |new: &str| {
        let new = in_words(new);
        name.split('-').filter(|word| new.contains(word)).count()
    };
    added.sort_by_cached_key(|new| {
        Reverse((shared_ending(new, old), shared_words(new), sources::parent(new) == sources::parent(old)))
    });
    added.truncate(MAX_CANDIDATES);
    added
}

/// The folder that took most of a folder's files, each under the path that it had.
fn folder_step<'a>(folder: &str, history: &'a History) -> Option<(&'a str, Lead)> {
    let removed: Vec<&str> = history.removed_with(folder).collect();
    let files: Vec<&str> = removed.iter().copied().step_by(removed.len().div_ceil(MAX_FOLLOWED).max(1)).collect();
    // The last file to leave a large folder does not show where the others went.
    if files.len() == 1 && history.paths.ending_with(&format!("{folder}/**")).len() > MAX_SMALL_FOLDER {
        return None;
    }
    let home = |file: &&str| {
        let (new, lead) = file_step(file, history)?;
        Some((new.strip_suffix(&file[folder.len()..])?, lead))
    };
    let homes: Vec<(&str, Lead)> = files.iter().filter_map(home).collect();
    let count = |new: &str| homes.iter().filter(|(other, _)| *other == new).count();
    // One namesake may be chance, but several in one new folder are not.
    let is_home =
        |(new, lead): &(&str, Lead)| count(new) * 2 > files.len() && (*lead > Lead::Namesake || count(new) > 1);
    let (new, lead) = homes.iter().copied().filter(is_home).max_by_key(|(_, lead)| *lead)?;
    Some((new, lead.max(Lead::Replacement)))
}

/// The only path of today that shares the longest ending.
fn namesake<'a>(old: &str, tree: &'a Tree) -> Option<&'a str> {
    let endings = [old].into_iter().chain(old.match_indices('/').map(|(at, _)| &old[at + 1..]));
    let found = endings.map(|ending| tree.paths.ending_with(ending)).find(|found| !found.is_empty())?;
    only(found.into_iter().filter(|new| sources::is_test(new) == sources::is_test(old)))
}

/// The lines of a file, without those that are too short to tell anything.
pub(super) fn lines(source: &[u8]) -> HashSet<&[u8]> {
    source.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| line.len() > 8).collect()
}

/// The share of an old file's lines that a new one has.
pub(super) fn kept_share(old: &[u8], new: &[u8]) -> f64 {
    let (old, new) = (lines(old), lines(new));
    old.intersection(&new).count() as f64 / old.len().max(1) as f64
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// The names that are like a name, and that its file has today but did not have along with it, the likest first.
pub(super) fn like_names(name: &str, old_source: &[u8], new_source: &[u8]) -> Vec<String> {
    let (old, new) = (String::from_utf8_lossy(old_source), String::from_utf8_lossy(new_source));
    let style =
        |word: &str| (word.starts_with(char::is_uppercase), word.contains('_'), word.contains(char::is_lowercase));
    let is_candidate = |word: &&str| style(word) == style(name) && is_distinctive(word);
    let candidates: BTreeSet<&str> = words(&new).filter(is_candidate).collect();
    let new_words = candidates.into_iter().filter(|word| !old.contains(word));
    let mut alike: Vec<_> = new_words.map(|word| (strsim::sorensen_dice(name, word), word)).collect();
    alike.retain(|(likeness, _)| *likeness >= 0.7);
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    alike.into_iter().map(|(_, word)| word.to_owned()).collect()
}

pub(super) fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// How often a file has a name as a whole word. The script `test:all` is no part of `e2e:test:all`.
pub(super) fn count(source: &[u8], name: &str) -> usize {
    let is_joint = |byte: &u8| *byte == b'_' || (*byte == b':' && name.contains(':'));
    let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || is_joint(byte));
    let found = memchr::memmem::find_iter(source, name);
    found.filter(|at| !is_word(source[..*at].last()) && !is_word(source.get(at + name.len()))).count()
}
