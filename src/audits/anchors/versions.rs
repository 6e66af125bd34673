//! Judges the versions that a text gives to the project's dependencies.

use regex::bytes::Regex;

use super::manifests::Dependency;
use super::tree::Tree;
use super::verdict::{Outcome, Suspicion};

const LOCK_FILES: [&str; 7] =
    ["Cargo.lock", "uv.lock", "poetry.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

/// What stands between a package and its version in those files.
const LOCKED_AT: &str = r#"(?:"\s+version = "|": \{\s+"version": "|@[\^~]?)"#;

/// `None` unless a manifest gives this package a version. A lock file may go higher, but never lower.
pub(super) fn judge(package: &str, claimed: &str, tree: &Tree) -> Option<Outcome> {
    let outcomes = versioned(tree).filter(|wanted| wanted.name == package).map(|wanted| {
        let asks = format!("{} asks for {package} {}", wanted.manifest, wanted.version);
        match first_difference(claimed, &wanted.version) {
            None => Outcome::live(asks),
            Some((ours, theirs)) if ours > theirs => Outcome::unverified(Suspicion::Low, asks),
            Some(_) if let Some(lock) = lock_with(package, claimed, tree) => {
                Outcome::unverified(Suspicion::Low, format!("{asks}, but {lock} has this version too"))
            }
            Some(_) if let Some(host) = host_with(package, claimed, tree) => {
                Outcome::unverified(Suspicion::Low, format!("{asks}, but this is the version of {host}"))
            }
            Some(_) => {
                let mut outcome = Outcome::stale(asks);
                outcome.successor = Some(wanted.version.clone());
                outcome
            }
        }
    });
    outcomes.min_by_key(|outcome| outcome.verdict)
}

fn versioned(tree: &Tree) -> impl Iterator<Item = &Dependency> {
    tree.dependencies.iter().filter(|wanted| !wanted.version.is_empty())
}

fn first_difference(one: &str, other: &str) -> Option<(u64, u64)> {
    let numbers = |version: &str| version.split('.').filter_map(|part| part.parse().ok()).collect::<Vec<u64>>();
    numbers(one).into_iter().zip(numbers(other)).find(|(one, other)| one != other)
}

/// The lock file that has this version, which another package may have brought in.
fn lock_with<'a>(package: &str, version: &str, tree: &'a Tree) -> Option<&'a str> {
    let entry = format!(r#"(?-u)["'/\s]{}{LOCKED_AT}{}\b"#, regex::escape(package), regex::escape(version));
    let entry = Regex::new(&entry).ok()?;
    let mut locks = LOCK_FILES.iter().flat_map(|name| tree.paths.ending_with(name));
    locks.find(|lock| tree.source(lock).is_some_and(|source| entry.is_match(&source)))
}

/// The package that this one is named after and plugs into, if that has this version.
fn host_with<'a>(package: &str, version: &str, tree: &'a Tree) -> Option<&'a str> {
    let is_host = |host: &str| package.strip_prefix(host).is_some_and(|rest| rest.starts_with(['-', '_']));
    let mut hosts = versioned(tree).filter(|wanted| is_host(&wanted.name));
    hosts.find(|host| first_difference(version, &host.version).is_none()).map(|host| host.name.as_str())
}
