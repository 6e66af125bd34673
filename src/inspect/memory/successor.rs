//! Guesses what became of a path or a name that is gone.

use std::collections::BTreeSet;

use super::history::History;
use super::shapes::is_distinctive;
use super::sources::{self, file_name, without_extension};
use super::tree::Tree;

/// How many renames in a row are followed.
const MAX_MOVES: usize = 8;

/// Where a removed file or folder probably is now. Folders end with a slash.
pub(super) fn of_path(old: &str, tree: &Tree, history: &History) -> Option<String> {
    let mut path = old;
    for _ in 0..MAX_MOVES {
        // A folder of its name may have nothing to do with a file that moved unchanged.
        let was_moved = history.added_with_removal(path).iter().any(|(_, is_same)| *is_same);
        let as_folder = Some(without_extension(path)).filter(|_| !was_moved);
        if let Some(new) = [path].into_iter().chain(as_folder).find(|new| tree.paths.contains(new)) {
            return Some(shown(new, tree));
        }
        match moved_to(path, history) {
            Some(new) => path = new,
            None => break,
        }
    }
    namesake(old, tree, history).map(|new| shown(new, tree))
}

fn shown(path: &str, tree: &Tree) -> String {
    if tree.paths.is_folder(path) { format!("{path}/") } else { path.to_owned() }
}

/// The one file that the removing commit added with the same content, else with the same name or stem.
fn moved_to<'a>(path: &str, history: &'a History) -> Option<&'a str> {
    let added = history.added_with_removal(path);
    // A file that became a folder did not also move to a namesake.
    let folder = format!("{}/", without_extension(path));
    let is_split = added.iter().any(|(new, _)| new.starts_with(&folder));
    let those = |is_it: &dyn Fn(&str, bool) -> bool| {
        only(added.iter().filter(|(new, is_same)| is_it(new, *is_same)).map(|(new, _)| *new))
    };
    those(&|_, is_same| is_same)
        .or_else(|| those(&|new, _| without_extension(new).eq_ignore_ascii_case(without_extension(path))))
        .or_else(|| those(&|new, _| file_name(new) == file_name(path) && !is_split))
}

/// The only path of today that shares the longest ending, where that ending once meant nothing else.
fn namesake<'a>(old: &str, tree: &'a Tree, history: &History) -> Option<&'a str> {
    let endings = [old].into_iter().chain(old.match_indices('/').map(|(at, _)| &old[at + 1..]));
    let (ending, found) = endings
        .flat_map(|ending| [ending, without_extension(ending)])
        .map(|ending| (ending, tree.paths.ending_with(ending)))
        .find(|(_, found)| !found.is_empty())?;
    let is_telling = ending.contains(['/', '_', '-']) || history.paths.ending_with(ending).len() <= 2;
    only(found.into_iter().filter(|new| is_telling && sources::is_test(new) == sources::is_test(old)))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// A like name that the file has today, and did not have while it held the old one.
pub(super) fn of_name(name: &str, old_source: &[u8], new_source: &[u8]) -> Option<String> {
    let (old, new) = (String::from_utf8_lossy(old_source), String::from_utf8_lossy(new_source));
    let words: BTreeSet<&str> = new.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let is_capital = |word: &str| word.starts_with(char::is_uppercase);
    let candidates = words.into_iter().filter(|word| is_distinctive(word) && is_capital(word) == is_capital(name));
    let alike =
        candidates.map(|word| (strsim::sorensen_dice(name, word), word)).filter(|(likeness, _)| *likeness >= 0.65);
    alike.filter(|(_, word)| !old.contains(word)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word.to_owned())
}
