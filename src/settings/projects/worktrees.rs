//! Tells by its path alone that a folder was a worktree, for when the folder is gone.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::pattern;

/// Worktrees inside their repository, or beside it in `NAME.worktrees`.
static NEAR: LazyLock<Regex> = pattern!(r"^(.+?)(?:/\.(?:claude|gemini|qwen)/worktrees|/?\.worktrees)(?:/|$)");

/// The folders in a home where tools keep the worktrees of all repositories.
static CENTRAL: LazyLock<Regex> =
    pattern!(r"^(?:(.*/\.codex/worktrees)/[^/]+|(.*/(?:\.cursor/worktrees|conductor/workspaces|\.worktrees)))/([^/]+)");

/// The repository that a path in a worktree folder of its own belongs to.
pub(super) fn repository_around(key: &str) -> Option<&str> {
    let found = key.contains("worktrees").then(|| NEAR.captures(key))??;
    Some(found.get(1)?.as_str())
}

/// A worktree that was kept far from its repository, of which the path tells only the name.
#[derive(Debug, PartialEq)]
pub(super) struct Stray<'a> {
    /// The folder that holds the worktrees of all repositories.
    pub(super) store: &'a str,
    pub(super) name: &'a str,
}

impl<'a> Stray<'a> {
    /// `codex_store` is where Codex keeps its worktrees here, which a variable can move.
    pub(super) fn of(key: &'a str, codex_store: &str) -> Option<Self> {
        if let Some(rest) = key.strip_prefix(codex_store).and_then(|rest| rest.strip_prefix('/')) {
            return Some(Self { store: &key[..codex_store.len()], name: rest.split('/').nth(1)? });
        }
        let found = (key.contains("worktrees") || key.contains("workspaces")).then(|| CENTRAL.captures(key))??;
        Some(Self { store: found.get(1).or(found.get(2))?.as_str(), name: found.get(3)?.as_str() })
    }
}
