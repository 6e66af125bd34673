//! Parses `skills-manifest.json`, in its full shape or as a project's stub, and follows its renames.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;

use crate::base::bounds::Bounds;
use crate::base::files;

/// A manifest. A stub has no skills.
#[derive(Clone, Debug, Default)]
pub(super) struct Manifest {
    pub(super) registry: Option<String>,
    pub(super) release: Option<String>,
    pub(super) skills: Vec<String>,
    pub(super) agents: Vec<String>,
    pub(super) hooks: Vec<String>,
    /// From the old name to the new. Skills and agents share the list.
    renames: Vec<(String, String)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Written {
    canonical_registry: Option<String>,
    release_version: Option<String>,
    skills: Option<Vec<Name>>,
    agents: Option<Vec<Name>>,
    hooks: Option<Vec<Name>>,
    renames: Option<Vec<Rename>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with from and to")]
struct Rename {
    from: Name,
    to: Name,
}

/// A name becomes one part of a path, so it must not be able to leave its folder.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let name = written.trim();
        let is_unfit = |c: char| c == '/' || c.is_control();
        if matches!(name, "" | "." | "..") || name.len() > 200 || name.contains(is_unfit) {
            return Err(format!("{:?} cannot be the name of a file", crate::base::text::cap(name, 60)));
        }
        Ok(Self(name.to_owned()))
    }
}

fn distinct(names: Option<Vec<Name>>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.into_iter().flatten().map(|name| name.0).filter(|name| seen.insert(name.clone())).collect()
}

impl Manifest {
    /// `None` when there is no such file.
    pub(super) fn read(path: &Path, bounds: &Bounds) -> Result<Option<Self>> {
        bounds.read_text(path)?.map(|text| Self::parse(&text, &files::path_text(path))).transpose()
    }

    /// `origin` names the text in an error.
    pub(super) fn parse(text: &str, origin: &str) -> Result<Self> {
        // Serde would also fill a struct from an array.
        if !text.trim_start().starts_with('{') {
            bail!("{origin} is not a valid manifest: expected a JSON object at line 1 column 1");
        }
        let written: Written =
            serde_json::from_str(text).map_err(|error| anyhow!("{origin} is not a valid manifest: {error}"))?;
        let filled = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        Ok(Self {
            registry: filled(written.canonical_registry),
            release: filled(written.release_version),
            skills: distinct(written.skills),
            agents: distinct(written.agents),
            hooks: distinct(written.hooks),
            renames: written.renames.into_iter().flatten().map(|rename| (rename.from.0, rename.to.0)).collect(),
        })
    }

    pub(super) fn is_canonical(&self, name: &str) -> bool {
        self.skills.iter().chain(&self.agents).any(|canonical| canonical == name)
    }

    /// The names that were renamed away and are not canonical again.
    pub(super) fn retired_names(&self) -> BTreeSet<&str> {
        self.renames.iter().map(|(from, _)| from.as_str()).filter(|name| !self.is_canonical(name)).collect()
    }

    /// The retired names whose chain of renames leads to `name`.
    pub(super) fn former_names(&self, name: &str) -> Vec<&str> {
        let mut names = self.follow(name, |(from, to)| (to, from));
        names.retain(|name| !self.is_canonical(name));
        names
    }

    /// The names that a canonical name was renamed to, where the list of skills has not caught up.
    /// In a cycle a name is former as well as later, and then it counts as former.
    pub(super) fn later_names(&self, name: &str) -> Vec<&str> {
        let former = self.former_names(name);
        let mut names = self.follow(name, |(from, to)| (from, to));
        names.retain(|name| !self.is_canonical(name) && !former.contains(name));
        names
    }

    /// The canonical name that took over from a retired one, if any did.
    pub(super) fn successor(&self, name: &str) -> Option<&str> {
        self.follow(name, |(from, to)| (from, to)).into_iter().find(|name| self.is_canonical(name))
    }

    /// The names reached from `start`, nearest first. A canonical name ends its chain, and so does a repeat.
    fn follow<'a>(&'a self, start: &str, step: fn(&'a (String, String)) -> (&'a String, &'a String)) -> Vec<&'a str> {
        let mut reached: Vec<&str> = Vec::new();
        let mut visited = HashSet::from([start]);
        let mut frontier = HashSet::from([start]);
        while !frontier.is_empty() {
            let steps = self.renames.iter().map(step).filter(|(here, _)| frontier.contains(here.as_str()));
            let next: Vec<&str> = steps.map(|(_, there)| there.as_str()).filter(|name| visited.insert(name)).collect();
            frontier = next.iter().copied().filter(|name| !self.is_canonical(name)).collect();
            reached.extend(next);
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_renames(skills: &[&str], renames: &[(&str, &str)]) -> Manifest {
        let renames: Vec<_> = renames.iter().map(|(from, to)| serde_json::json!({"from": from, "to": to})).collect();
        Manifest::parse(&serde_json::json!({"skills": skills, "renames": renames}).to_string(), "m").unwrap()
    }

    #[test]
    fn renames_follow_chains_and_survive_cycles() {
        let manifest = with_renames(&["c", "x"], &[("a", "b"), ("b", "c"), ("x", "y"), ("y", "x"), ("gone", "lost")]);
        assert_eq!(manifest.former_names("c"), ["b", "a"]);
        assert_eq!(manifest.former_names("x"), ["y"]);
        assert!(manifest.later_names("x").is_empty());
        assert_eq!((manifest.successor("a"), manifest.successor("gone")), (Some("c"), None));
        assert_eq!(Vec::from_iter(manifest.retired_names()), ["a", "b", "gone", "y"]);
    }

    #[test]
    fn a_listed_name_stays_canonical_though_it_is_renamed() {
        let manifest = with_renames(&["a", "b", "c"], &[("old", "a"), ("a", "b"), ("c", "new")]);
        assert!(manifest.former_names("b").is_empty() && manifest.later_names("a").is_empty());
        assert_eq!(manifest.later_names("c"), ["new"]);
    }

    #[test]
    fn a_broken_manifest_names_its_origin_cause_and_position() {
        for (text, ending) in [
            ("{\n\"skills\": [\"a\",]}", "trailing comma at line 2 column 16"),
            (r#"{"skills": "a"}"#, "expected a sequence at line 1 column 14"),
            (r#"{"skills": ["../a"]}"#, "\"../a\" cannot be the name of a file at line 1 column 19"),
            (r#"{"renames": [{"from": "a"}]}"#, "missing field `to` at line 1 column 26"),
            ("[]", "expected a JSON object at line 1 column 1"),
        ] {
            let error = Manifest::parse(text, "m.json").unwrap_err().to_string();
            assert!(error.starts_with("m.json is not a valid manifest") && error.ends_with(ending), "{error}");
        }
    }
}
