//! Turns paths as logged into projects, by what the disk and the logs have shown about them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::aliases::Alias;
use super::checkout::root_of;
use super::last_part;
use super::spelling::{Spellings, ancestors};
use super::worktrees::{Stray, repository_around};
use crate::base::files;
use crate::base::text::pattern;
use crate::settings::Places;

/// Folders that hold all kinds of projects, on whichever machine the log was written.
static COMMON_GROUND: LazyLock<Regex> =
    pattern!(r"^(?:/(?:Users|home)(?:/[^/]+)?|/root|/tmp|[a-z]:(?:/users(?:/[^/]+)?)?)$");

/// A path, and what is known about it.
#[derive(Clone, Debug, Default)]
pub(crate) struct LoggedPath<'a> {
    pub(crate) path: &'a str,
    /// Its repository's top, as the disk once showed it.
    pub(crate) root: Option<&'a str>,
    /// Its repository's remote, by the disk or by a log.
    pub(crate) remote: Option<&'a str>,
    /// Where a session that went into it had started, if none started in it.
    pub(crate) entered_from: Option<&'a str>,
    /// True when it is gone, but a log shows that it lay in a repository.
    pub(crate) was_in_checkout: bool,
}

/// Knows the user's aliases and folders.
pub(crate) struct Resolver {
    places: Places,
    aliases: BTreeMap<String, String>,
    /// From each yakOS control folder to its repository.
    control_folders: Vec<(PathBuf, PathBuf)>,
}

impl Resolver {
    pub(crate) fn new(places: &Places, aliases: &BTreeMap<String, String>) -> Self {
        let control_folders = places
            .yakos_projects()
            .into_iter()
            .map(|(name, repository)| (places.yakos_control_folder().join(name), repository))
            .collect();
        Self { places: places.clone(), aliases: aliases.clone(), control_folders }
    }

    /// What the disk says today, to be remembered for when the folder is gone.
    pub(crate) fn root_on_disk(&self, path: &str) -> Option<String> {
        let (path, home) = (files::normalize(Path::new(path)), &self.places.home);
        let root = match self.control_folders.iter().find(|(control, _)| path.starts_with(control)) {
            Some((_, repository)) => root_of(repository).unwrap_or_else(|| repository.clone()),
            // A home kept in git would otherwise swallow every folder that is no repository.
            None => root_of(&path).filter(|root| root != home || path == *home)?,
        };
        Some(files::path_text(&root))
    }

    /// The project of a folder by itself, without what other paths would show.
    pub(crate) fn project_of_folder(&self, folder: &Path) -> String {
        let path = files::path_text(folder);
        let root = self.root_on_disk(&path);
        self.projects(&[LoggedPath { path: &path, root: root.as_deref(), ..LoggedPath::default() }]).concat()
    }

    /// The project of each path, in their order.
    pub(crate) fn projects(&self, logged: &[LoggedPath]) -> Vec<String> {
        let survey = Survey::of(logged, &self.places);
        let aliases = Alias::all(&self.aliases, &self.places, &survey.spellings);
        let project = |(folder, checkout): (&Folder, String)| match folder
            .keys(&checkout)
            .find_map(|key| Alias::nearest(&aliases, key))
        {
            Some(alias) => alias.project.clone(),
            None => survey.spellings.written(&checkout).to_owned(),
        };
        survey.folders.iter().zip(survey.checkouts()).map(project).collect()
    }

    /// The left sides of the aliases that cover none of these paths.
    pub(crate) fn idle_aliases(&self, logged: &[LoggedPath]) -> Vec<String> {
        let survey = Survey::of(logged, &self.places);
        let checkouts = survey.checkouts();
        let keys = || survey.folders.iter().zip(&checkouts).flat_map(|(folder, checkout)| folder.keys(checkout));
        let aliases = Alias::all(&self.aliases, &self.places, &survey.spellings).into_iter();
        aliases.filter(|alias| !keys().any(|key| alias.covers(key))).map(|alias| alias.as_written).collect()
    }

    /// The paths without a root that lie in, or hold, another such path. Only the logs can relate them.
    pub(crate) fn nested<'a>(&self, logged: &[LoggedPath<'a>]) -> Vec<&'a str> {
        let survey = Survey::of(logged, &self.places);
        let loose = |folder: &&Folder| folder.root.is_none() && repository_around(&folder.key).is_none();
        let keys: HashSet<&str> = survey.folders.iter().filter(loose).map(|folder| folder.key.as_str()).collect();
        let pairs = keys.iter().flat_map(|&inner| survey.around(inner).skip(1).map(move |outer| [inner, outer]));
        let related: HashSet<&str> = pairs.filter(|[_, outer]| keys.contains(outer)).flatten().collect();
        let paths = logged.iter().zip(&survey.folders);
        paths.filter(|(_, folder)| related.contains(folder.key.as_str())).map(|(logged, _)| logged.path).collect()
    }
}

/// A [`LoggedPath`] with keys for its paths.
struct Folder<'a> {
    key: String,
    root: Option<String>,
    remote: Option<&'a str>,
    entered_from: Option<String>,
    was_in_checkout: bool,
}

impl Folder<'_> {
    /// What an alias may match, the most exact first.
    fn keys<'a>(&'a self, checkout: &'a str) -> impl Iterator<Item = &'a str> {
        [Some(self.key.as_str()), self.root.as_deref(), Some(checkout)].into_iter().flatten()
    }
}

/// All logged paths side by side.
struct Survey<'a> {
    folders: Vec<Folder<'a>>,
    spellings: Spellings,
    home: PathBuf,
    codex_store: String,
}

impl<'a> Survey<'a> {
    fn of(logged: &[LoggedPath<'a>], places: &Places) -> Self {
        let spellings = Spellings::of(logged.iter().filter_map(|one| one.root), logged.iter().map(|one| one.path));
        let folder = |one: &LoggedPath<'a>| Folder {
            key: spellings.key(one.path),
            root: one.root.map(|root| spellings.key(root)),
            remote: one.remote,
            entered_from: one.entered_from.map(|start| spellings.key(start)),
            was_in_checkout: one.was_in_checkout,
        };
        let codex_store = files::path_text(&places.codex_folder().join("worktrees"));
        Self { folders: logged.iter().map(folder).collect(), spellings, home: places.home.clone(), codex_store }
    }

    fn is_common_ground(&self, key: &str) -> bool {
        self.home.starts_with(key) || COMMON_GROUND.is_match(key)
    }

    /// A folder and those around it that could be a project's.
    fn around<'k>(&self, key: &'k str) -> impl Iterator<Item = &'k str> {
        ancestors(key).take_while(|folder| !self.is_common_ground(folder))
    }

    /// The checkout that the disk, or the name of a folder of worktrees, shows.
    fn shown_checkout<'k>(&self, folder: &'k Folder) -> Option<&'k str> {
        let root = folder.root.as_deref();
        repository_around(root.unwrap_or(&folder.key)).filter(|around| !self.is_common_ground(around)).or(root)
    }

    /// The key of each folder's checkout.
    fn checkouts(&self) -> Vec<String> {
        let tops: HashSet<&str> = self.folders.iter().filter_map(|folder| self.shown_checkout(folder)).collect();
        let by_key: HashMap<&str, &Folder> = self.folders.iter().map(|folder| (folder.key.as_str(), folder)).collect();
        let placed: Vec<Result<&str, Stray>> = (self.folders.iter())
            .map(|folder| match self.shown_checkout(folder) {
                Some(checkout) => Ok(checkout),
                None => Stray::of(&folder.key, &self.codex_store)
                    .map_or_else(|| Ok(self.enclosing(folder, &tops, &by_key)), Err),
            })
            .collect();

        let mut remotes: BTreeMap<&str, Option<&str>> = BTreeMap::new();
        for (folder, checkout) in
            self.folders.iter().zip(&placed).filter_map(|(folder, placed)| Some((folder, placed.as_ref().ok()?)))
        {
            let remote = remotes.entry(checkout).or_default();
            *remote = remote.or(folder.remote);
        }
        let checkout = |(folder, placed): (&Folder, &Result<&str, Stray>)| match placed {
            Ok(checkout) => checkout.to_string(),
            Err(stray) => self.home_of(stray, folder.remote, &remotes),
        };
        self.folders.iter().zip(&placed).map(checkout).collect()
    }

    /// The checkout around a folder that has no root, going by the other paths.
    fn enclosing<'k>(&self, folder: &'k Folder, tops: &HashSet<&str>, by_key: &HashMap<&str, &'k Folder>) -> &'k str {
        if let Some(top) = self.around(&folder.key).find(|around| tops.contains(around)) {
            return top;
        }
        // A folder with a remote of its own may be a repository inside another.
        let holds_it = |outer: &&&Folder| {
            (outer.was_in_checkout || folder.entered_from.as_ref() == Some(&outer.key))
                && folder.remote.is_none_or(|remote| outer.remote == Some(remote))
        };
        let outer = self.around(&folder.key).skip(1).filter_map(|around| by_key.get(around)).find(holds_it);
        outer.map_or(&folder.key, |outer| self.enclosing(outer, tops, by_key))
    }

    /// The one checkout that fits a stray worktree best. Without one, the strays of one name stay together.
    fn home_of(&self, stray: &Stray, remote: Option<&str>, checkouts: &BTreeMap<&str, Option<&str>>) -> String {
        let owners_home = ancestors(stray.store).find(|folder| self.is_common_ground(folder));
        let fit = |(checkout, its_remote): (&&'_ str, &Option<&str>)| {
            let has_same_remote = remote.zip(*its_remote).map(|(ours, its)| ours == its);
            let has_same_name = last_part(checkout).trim_end_matches(".git") == stray.name;
            let has_same_owner = owners_home.is_some_and(|home| ancestors(checkout).any(|around| around == home));
            has_same_remote
                .unwrap_or(has_same_name)
                .then(|| ((has_same_owner, has_same_remote, has_same_name), checkout.to_string()))
        };
        let mut fitting: Vec<_> = checkouts.iter().filter_map(fit).collect();
        fitting.sort();
        match &fitting[..] {
            [.., (second, _), (best, _)] if second == best => None,
            fitting => fitting.last(),
        }
        .map_or_else(|| format!("{}/{}", stray.store, stray.name), |(_, checkout)| checkout.clone())
    }
}

#[cfg(test)]
mod tests;
