//! The team folder that `--team` names, and what its projects and people are called in this run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::Glob;
use regex::Regex;
use xxhash_rust::xxh3::xxh3_64;

use super::projects::{GitFolder, last_part, without_home};
use super::{Location, Places};

/// A folder that several people share into.
#[derive(Clone, Debug)]
pub(crate) struct Team {
    pub(crate) folder: PathBuf,
    /// Everyone who has a folder there, in order of name.
    pub(crate) people: Vec<String>,
    /// Set when people's names are to be replaced. It matches one, between the characters around it.
    pub(crate) hidden_names: Option<Regex>,
    /// The reader's store of logs.
    pub(crate) own_store: Location,
    aliases: BTreeMap<String, String>,
    home: PathBuf,
}

/// The values of the folders named `key=VALUE` directly in a folder, in order.
pub(crate) fn values_of(key: &str, folder: &Path) -> std::io::Result<Vec<String>> {
    let mut values = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let value = entry.file_name().to_string_lossy().strip_prefix(&format!("{key}=")).map(String::from);
        values.extend(value.filter(|_| entry.file_type().is_ok_and(|kind| !kind.is_file())));
    }
    values.sort();
    Ok(values)
}

impl Team {
    pub(super) fn open(
        folder: &Path,
        hides_names: bool,
        aliases: &BTreeMap<String, String>,
        own_store: &Location,
        home: &Path,
    ) -> Result<Self> {
        let cannot_read = || format!("--team {}: cannot read that folder", folder.display());
        let folder = folder.canonicalize().with_context(cannot_read)?;
        let people = values_of("person", &folder).with_context(cannot_read)?;
        // Branches and files are often named after a first name alone.
        let parts = people.iter().flat_map(|name| name.split(|c: char| !c.is_alphanumeric()));
        let parts = parts.filter(|part| part.chars().count() >= 3);
        let names: Vec<String> = people.iter().map(String::as_str).chain(parts).map(regex::escape).collect();
        let pattern = format!(r"(?i)(^|[^\pL\pN])(?:{})($|[^\pL\pN])", names.join("|"));
        let hidden_names = (hides_names && !people.is_empty()).then(|| Regex::new(&pattern)).transpose()?;
        Ok(Self {
            folder,
            people,
            hidden_names,
            own_store: own_store.clone(),
            aliases: aliases.clone(),
            home: home.into(),
        })
    }

    /// The same folder with people's names hidden if this shows them, and the reverse. Each has a copy of its own.
    pub(crate) fn counterpart(&self) -> Result<Self> {
        Self::open(&self.folder, self.hidden_names.is_none(), &self.aliases, &self.own_store, &self.home)
    }

    /// The copy of the folder's rows lies beside the user's own store, which it leaves alone.
    pub(crate) fn copy(&self) -> Location {
        let Location::File(store) = &self.own_store else { return Location::Memory };
        let id = xxh3_64(format!("{} {}", self.folder.display(), self.hidden_names.is_some()).as_bytes());
        Location::File(store.with_extension(format!("team-{id:016x}.duckdb")))
    }

    /// The order of the numbers tells nothing about the names.
    pub(crate) fn person(&self, name: &str) -> String {
        if self.hidden_names.is_none() {
            return name.to_owned();
        }
        let place = |name: &str| xxh3_64(format!("{} {name}", self.folder.display()).as_bytes());
        format!("Person {}", 1 + self.people.iter().filter(|other| place(other) < place(name)).count())
    }

    /// The project behind a name that was shared.
    pub(crate) fn project(&self, shared: &str) -> String {
        let by_glob = || {
            let matches = |glob: &str| Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(shared));
            self.aliases.iter().filter(|(old, _)| matches(old)).max_by_key(|(old, _)| old.len()).map(|(_, new)| new)
        };
        let name = self.aliases.get(shared).or_else(by_glob).cloned();
        let name = &name.unwrap_or_else(|| without_home(shared, &self.home));
        match &self.hidden_names {
            // Two names may share the character between them.
            Some(names) => {
                names.replace_all(&names.replace_all(name, "${1}someone${2}"), "${1}someone${2}").into_owned()
            }
            None => name.to_owned(),
        }
    }

    /// The project that a folder on this machine belongs to.
    pub(super) fn project_of_folder(&self, folder: &str, places: &Places) -> String {
        let repository = GitFolder::of(Path::new(folder)).and_then(|git| git.repository(&places.home));
        self.project(repository.as_deref().unwrap_or_else(|| last_part(folder)))
    }
}
