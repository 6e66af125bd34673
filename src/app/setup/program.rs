//! The command by which a client is to run this retrolog.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::text::shell_word;
use crate::settings::GlobalFlags;

const NAME: &str = "retrolog";

/// The folders in which npx and uvx keep a program until they clean up.
const CACHES: [&str; 2] = ["_npx", "archive-v0"];

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Program {
    /// Absolute, since a client that is started from a desktop or an editor has another PATH.
    pub(super) path: String,
    /// Those that choose the home, the store and the config.
    flags: Vec<String>,
}

impl Program {
    pub(crate) fn of(flags: &GlobalFlags) -> Result<Self> {
        let running = std::env::current_exe().context("cannot tell where this program is")?;
        ensure!(
            !running.iter().any(|part| CACHES.iter().any(|cache| part == *cache)),
            "{} lies in a cache that is cleaned up, so a client would lose it; install retrolog first",
            running.display()
        );
        // A link on the PATH outlasts an upgrade that moves the program.
        let path = which::which(NAME).ok().filter(|found| files::is_same(found, &running)).unwrap_or(running);
        ensure!(
            flags.db.as_deref() != Some(Path::new(":memory:")),
            "--db :memory: keeps nothing, so a hook is of no use"
        );
        let mut words = Vec::new();
        for (flag, path) in [("--home", &flags.home), ("--db", &flags.db), ("--config", &flags.config)] {
            words.extend(path.clone().map(absolute).transpose()?.into_iter().flat_map(|path| [flag.into(), path]));
        }
        Ok(Self { path: absolute(path)?, flags: words })
    }

    pub(super) fn arguments(&self, subcommand: &str) -> Vec<String> {
        [subcommand.to_owned()].into_iter().chain(self.flags.clone()).collect()
    }

    /// A line for a shell.
    pub(super) fn command(&self, subcommand: &str) -> String {
        let words = [self.path.clone()].into_iter().chain(self.arguments(subcommand));
        Vec::from_iter(words.map(|word| shell_word(&word))).join(" ")
    }

    /// Whether a line for a shell runs this subcommand of any retrolog, as one that a person has typed may.
    pub(super) fn is_run_by(&self, line: &str, subcommand: &str) -> bool {
        let words = Vec::from_iter(line.split_whitespace().map(|word| word.trim_matches(['\'', '"', ';', '(', ')'])));
        let is_ours = |word: &str| word.rsplit('/').next().is_some_and(|name| name.split('@').next() == Some(NAME));
        line.contains(&self.command(subcommand))
            || words.windows(2).any(|pair| is_ours(pair[0]) && pair[1] == subcommand)
    }
}

fn absolute(path: PathBuf) -> Result<String> {
    let path = std::path::absolute(path)?;
    path.to_str()
        .map(String::from)
        .with_context(|| format!("{} is not UTF-8, so no settings file can name it", path.display()))
}
