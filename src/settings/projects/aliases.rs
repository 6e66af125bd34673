//! The user's `[aliases]`, each from a folder or a glob of folders to the project that they belong to.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobMatcher};

use super::spelling::{Spellings, ancestors};
use crate::base::files;
use crate::settings::Places;

pub(super) struct Alias {
    /// The left side, as the config has it.
    pub(super) as_written: String,
    pub(super) project: String,
    /// A folder's name may hold `[` or `*`, so the left side is also compared as plain text.
    folder: String,
    glob: Option<GlobMatcher>,
}

pub(super) fn is_glob(text: &str) -> bool {
    text.trim_start_matches(r"\\?\").contains(['*', '?', '[', '{'])
}

impl Alias {
    /// Plain folders come before globs, and longer globs before shorter ones.
    pub(super) fn all(entries: &BTreeMap<String, String>, places: &Places, spellings: &Spellings) -> Vec<Self> {
        let expanded = |path: &str| files::path_text(&files::normalize(&places.expand(path)));
        let alias = |(old, new): (&String, &String)| {
            let folder = spellings.key(&expanded(old));
            let glob = is_glob(old).then(|| GlobBuilder::new(&folder).literal_separator(true).build().ok()).flatten();
            Self {
                as_written: old.clone(),
                project: expanded(new),
                folder,
                glob: glob.map(|glob| glob.compile_matcher()),
            }
        };
        let mut aliases: Vec<Self> = entries.iter().map(alias).collect();
        aliases.sort_by_key(|alias| (alias.glob.is_some(), std::cmp::Reverse(alias.folder.len())));
        aliases
    }

    fn names(&self, folder: &str) -> bool {
        self.folder == folder || self.glob.as_ref().is_some_and(|glob| glob.is_match(folder))
    }

    pub(super) fn covers(&self, key: &str) -> bool {
        ancestors(key).chain(key.starts_with('/').then_some("/")).any(|folder| self.names(folder))
    }

    /// The alias that names the nearest folder around a path.
    pub(super) fn nearest<'a>(aliases: &'a [Self], key: &str) -> Option<&'a Self> {
        let mut folders = ancestors(key).chain(key.starts_with('/').then_some("/"));
        folders.find_map(|folder| aliases.iter().find(|alias| alias.names(folder)))
    }
}
