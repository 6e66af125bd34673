//! Reads scripts, targets and dependencies out of a project's manifests.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::sources::{self, is_among};
use crate::base::text::pattern;

static MAKE_RULE: LazyLock<Regex> = pattern!(r"(?m)^([A-Za-z0-9_./ -]+)::?(?:[^=]|$)");
static JUST_RECIPE: LazyLock<Regex> = pattern!(r"(?m)^(?:alias +|@)?([A-Za-z0-9_-]+)[^:\n]*:");
static REQUIREMENT: LazyLock<Regex> = pattern!(
    r#"(?m)^\s*(?:require |gem |dependencies = \[)?["']?([A-Za-z][\w./-]*)(?:\[[^\]]*\])?["']?,? *["']?(?:[=~>]=|~>| v|\^) *([0-9][0-9.]*)"#
);

/// What these package managers do by themselves, without a script of that name.
const BUILT_IN: &str = "install i ci add remove rm update up upgrade exec dlx x create init link publish pack audit \
    outdated why list ls info config cache store workspace workspaces dedupe prune rebuild version global set";

/// A program that runs named scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Runner {
    Package,
    Make,
    Just,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PackageJson {
    scripts: BTreeMap<String, IgnoredAny>,
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
}

impl PackageJson {
    fn parse(text: &str) -> Self {
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
    }
}

impl Runner {
    /// The script that a command line runs.
    pub(super) fn script<'a>(words: &[&'a str]) -> Option<(Self, &'a str)> {
        let (runner, name) = match *words {
            ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", name, ..] => (Self::Package, name),
            ["npm", name @ ("test" | "start"), ..] => (Self::Package, name),
            ["pnpm" | "yarn", name, ..] if !is_among(name, BUILT_IN) => (Self::Package, name),
            ["make", "-C", _, name, ..] | ["make", name, ..] => (Self::Make, name),
            ["just", name, ..] => (Self::Just, name),
            _ => return None,
        };
        let is_name = !name.starts_with('-') && name.chars().all(|c| c.is_ascii_alphanumeric() || "_:-".contains(c));
        is_name.then_some((runner, name))
    }

    pub(super) fn of_file(path: &str) -> Option<Self> {
        match sources::file_name(path) {
            "package.json" => Some(Self::Package),
            "Makefile" | "makefile" | "GNUmakefile" => Some(Self::Make),
            "justfile" | "Justfile" | ".justfile" => Some(Self::Just),
            _ if sources::extension(path) == "just" => Some(Self::Just),
            _ => (sources::extension(path) == "mk").then_some(Self::Make),
        }
    }

    /// The scripts that one of its files defines.
    pub(super) fn scripts(self, text: &str) -> Vec<String> {
        let named_by = |rule: &Regex| {
            let heads = rule.captures_iter(text).filter_map(|found| found.get(1));
            heads.flat_map(|head| head.as_str().split_whitespace()).map(String::from).collect()
        };
        match self {
            Self::Package => PackageJson::parse(text).scripts.into_keys().collect(),
            Self::Make => named_by(&MAKE_RULE),
            Self::Just => named_by(&JUST_RECIPE),
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Package => "package script",
            Self::Make => "make target",
            Self::Just => "just recipe",
        }
    }
}

/// A package that a manifest asks for.
pub(super) struct Dependency {
    pub(super) name: String,
    /// The lowest version that it accepts; empty if it names none.
    pub(super) version: String,
    pub(super) manifest: String,
}

pub(super) fn lists_dependencies(path: &str) -> bool {
    is_among(sources::file_name(path), "package.json Cargo.toml pyproject.toml requirements.txt go.mod Gemfile")
}

pub(super) fn dependencies(path: &str, text: &str) -> Vec<Dependency> {
    let wanted: Vec<(String, String)> = match sources::file_name(path) {
        "package.json" => {
            let package = PackageJson::parse(text);
            package.dependencies.into_iter().chain(package.dev_dependencies).collect()
        }
        "Cargo.toml" => crates(&text.parse().unwrap_or_default()),
        _ => REQUIREMENT.captures_iter(text).map(|found| (found[1].to_owned(), found[2].to_owned())).collect(),
    };
    let lowest = |range: &str| {
        let from = range.trim_start_matches(['^', '~', '=', '>', ' ']);
        from.split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()
            .unwrap_or_default()
            .trim_end_matches('.')
            .to_owned()
    };
    wanted
        .into_iter()
        .map(|(name, range)| Dependency { name, version: lowest(&range), manifest: path.to_owned() })
        .collect()
}

fn crates(manifest: &toml::Table) -> Vec<(String, String)> {
    let workspace = manifest.get("workspace").and_then(|workspace| workspace.get("dependencies"));
    let tables = [manifest.get("dependencies"), manifest.get("dev-dependencies"), workspace];
    let entries = tables.into_iter().flatten().filter_map(toml::Value::as_table).flatten();
    let version = |entry: &toml::Value| entry.get("version").unwrap_or(entry).as_str().unwrap_or_default().to_owned();
    entries.map(|(name, entry)| (name.clone(), version(entry))).collect()
}
