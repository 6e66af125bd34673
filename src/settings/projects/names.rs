//! Short names for projects, no two of them alike.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::base::text::pattern;
use crate::settings::Places;

/// A path up to the end of a home's name, on whichever machine the log was written.
static UP_TO_HOME: LazyLock<Regex> = pattern!(r"(?i)^(?:[a-z]:|/mnt/[a-z]|/var)?[/\\](?:users|home)[/\\][^/\\]+");

/// The last part of a project's path, which other projects may share.
pub(crate) fn last_part(project: &str) -> &str {
    project.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(project)
}

/// What reports call each of some projects: the shortest end of its path that no other has.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct ShortNames(BTreeMap<String, String>);

impl ShortNames {
    pub(crate) fn new<'a>(projects: impl IntoIterator<Item = &'a str>, places: &Places) -> Self {
        let projects: BTreeSet<&str> = projects.into_iter().collect();
        // A longer name must not give away what the home is called.
        let endings = |project: &str| {
            let path = places.abbreviate(project);
            let starts =
                path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1).filter(|at| *at < path.len()).chain([0]);
            starts.map(|at| path[at..].to_owned()).collect::<Vec<_>>()
        };
        let endings: Vec<Vec<String>> = projects.iter().map(|project| endings(project)).collect();
        let mut owners: HashMap<&str, usize> = HashMap::new();
        endings.iter().flatten().for_each(|ending| *owners.entry(ending).or_default() += 1);
        let named = projects.iter().zip(&endings).map(|(project, endings)| {
            let own = endings.iter().find(|ending| owners[ending.as_str()] == 1);
            (project.to_string(), own.map_or(*project, String::as_str).to_owned())
        });
        Self(named.collect())
    }

    /// A name that is already short stays as it is.
    pub(crate) fn of<'a>(&'a self, project: &'a str) -> &'a str {
        match self.0.get(project) {
            Some(name) => name,
            None if self.project_named(project).is_some() => project,
            None => last_part(project),
        }
    }

    /// Whether a project's name had to grow into the name of someone's home. The own home is `~` in any name.
    pub(crate) fn reaches_a_home(&self, project: &str) -> bool {
        let above = project.strip_suffix(self.of(project));
        above.zip(UP_TO_HOME.find(project)).is_some_and(|(above, home)| above.len() < home.end())
    }

    pub(crate) fn rename(&mut self, project: &str, name: String) {
        self.0.insert(project.to_owned(), name);
    }

    pub(crate) fn project_named(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(_, short)| *short == name).map(|(project, _)| project.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_grows_only_until_it_is_the_only_one() {
        let home = tempfile::tempdir().unwrap();
        let places = Places::resolve(Some(home.path())).unwrap();
        let in_home = format!("{}/cli", places.home.display());
        let cases = [
            ("/code/shop", "shop"),
            ("/ann/work/cli", "ann/work/cli"),
            ("/bob/work/cli", "bob/work/cli"),
            ("/bob/tmp/cli", "tmp/cli"),
            (r"C:\src\cli", r"src\cli"),
            (&in_home, "~/cli"),
            ("/cli", "/cli"),
            ("cli", "cli"),
            ("/", "/"),
        ];
        let names = ShortNames::new(cases.map(|(project, _)| project), &places);
        for (project, name) in cases {
            assert_eq!((names.of(project), names.of(name)), (name, name));
        }
    }
}
