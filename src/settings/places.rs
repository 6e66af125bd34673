//! Where things live: the home, each tool's folder in it, and retrolog's own folders.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::base::bounds::Bounds;
use crate::base::files;

/// The folders of one user.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub(crate) home: PathBuf,
    /// False under `--home`, when no environment variable may move anything.
    follows_environment: bool,
}

impl Places {
    pub(crate) fn resolve(home_flag: Option<&Path>) -> Result<Self> {
        let home = match home_flag {
            Some(home) if !home.is_dir() => bail!("--home {}: no such folder", home.display()),
            Some(home) => home.to_owned(),
            None => dirs::home_dir().context("cannot tell where the home folder is; give --home DIR")?,
        };
        let home = home.canonicalize().unwrap_or(home);
        Ok(Self { home, follows_environment: home_flag.is_none() })
    }

    /// An environment variable that moves a file, unless `--home` was given.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|value| self.follows_environment && !value.is_empty())
    }

    /// Like [`Self::variable`], as an absolute path.
    pub(crate) fn path_variable(&self, name: &str) -> Option<PathBuf> {
        std::path::absolute(self.expand(&self.variable(name)?)).ok()
    }

    /// A folder of the whole machine, unless `--home` was given, since that home may be another machine's.
    pub(crate) fn system_folder(&self, folder: &str) -> Option<PathBuf> {
        self.follows_environment.then(|| folder.into())
    }

    /// Expands a leading `~`.
    pub(crate) fn expand(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => files::normalize(&self.home.join(rest)),
            Err(_) => PathBuf::from(path),
        }
    }

    /// Writes the home as `~` wherever it occurs in a text.
    pub(crate) fn abbreviate(&self, text: &str) -> String {
        let home = self.home.to_string_lossy();
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let mut short = String::with_capacity(text.len());
        let mut copied = 0;
        for (at, _) in text.match_indices(&*home).filter(|_| home != "/") {
            let end = at + home.len();
            if !text[..at].ends_with(is_in_name) && !text[end..].starts_with(is_in_name) {
                short.extend([&text[copied..at], "~"]);
                copied = end;
            }
        }
        short + &text[copied..]
    }

    /// What the files of the project in `folder` may reach: its checkout, or else the folder itself.
    ///
    /// The home holds the user's own files, which may link anywhere.
    pub(crate) fn bounds(&self, folder: &Path) -> Bounds {
        let is_users = |folder: &Path| self.home.starts_with(folder);
        match super::projects::checkout_of(folder).filter(|checkout| !is_users(checkout)) {
            None if is_users(folder) => Bounds::default(),
            checkout => Bounds::around(checkout.unwrap_or(folder)),
        }
    }

    fn platform_folder(&self, variable: &str, on_linux: &str) -> PathBuf {
        let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { on_linux };
        self.path_variable(variable).unwrap_or_else(|| self.home.join(usual))
    }

    /// Holds the store, and whatever else retrolog keeps for itself.
    pub(crate) fn data_folder(&self) -> PathBuf {
        self.platform_folder("XDG_DATA_HOME", ".local/share").join("retrolog")
    }

    /// Holds what the status line and the hook keep between their runs.
    pub(crate) fn live_folder(&self) -> PathBuf {
        self.data_folder().join("live")
    }

    /// Holds the user's config, rules and templates.
    pub(crate) fn config_folder(&self) -> PathBuf {
        self.platform_folder("XDG_CONFIG_HOME", ".config").join("retrolog")
    }

    /// The folder that a variable names, or else this one in the home.
    pub(crate) fn moved_by(&self, variable: &str, usual: &str) -> PathBuf {
        self.path_variable(variable).unwrap_or_else(|| self.home.join(usual))
    }

    /// Where desktop programs keep their data: this platform's folder, then the other's, for a home that was copied.
    pub(crate) fn desktop_folders(&self) -> [PathBuf; 2] {
        let (linux, mac) = (self.moved_by("XDG_CONFIG_HOME", ".config"), self.home.join("Library/Application Support"));
        if cfg!(target_os = "macos") { [mac, linux] } else { [linux, mac] }
    }

    /// Claude Code's folders, the one that it writes to first.
    pub(crate) fn claude_folders(&self) -> Vec<PathBuf> {
        match self.variable("CLAUDE_CONFIG_DIR") {
            Some(list) => {
                list.split(',').filter_map(|folder| std::path::absolute(self.expand(folder.trim())).ok()).collect()
            }
            None => vec![self.home.join(".claude"), self.home.join(".config/claude")],
        }
    }

    /// The folder that Claude Code writes to.
    pub(crate) fn claude_folder(&self) -> PathBuf {
        self.claude_folders().into_iter().next().unwrap_or_else(|| self.home.join(".claude"))
    }

    pub(crate) fn codex_folder(&self) -> PathBuf {
        self.path_variable("CODEX_HOME").unwrap_or_else(|| self.home.join(".codex"))
    }

    pub(crate) fn yakos_state_folder(&self) -> PathBuf {
        self.home.join(".yakos-state")
    }

    pub(crate) fn yakos_control_folder(&self) -> PathBuf {
        self.home.join("agent-control")
    }

    /// Each yakOS project's name and repository. One without a `.project-path` is its own folder.
    pub(crate) fn yakos_projects(&self) -> BTreeMap<String, PathBuf> {
        let folders = self.yakos_control_folder().read_dir().into_iter().flatten().flatten();
        folders
            .filter(|entry| entry.path().is_dir())
            .map(|entry| {
                let named = files::read_text(&entry.path().join(".project-path")).ok().flatten();
                let repository = named
                    .and_then(|text| text.lines().next().map(|line| self.expand(line.trim())))
                    .filter(|path| path.is_absolute())
                    .map_or_else(|| entry.path(), |path| files::normalize(&path));
                (entry.file_name().to_string_lossy().into_owned(), repository)
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_itself_is_abbreviated() {
        let places = Places { home: "/home/ann".into(), follows_environment: false };
        assert_eq!(
            places.abbreviate("/home/ann/x, /home/anna and /mnt/home/ann in /home/ann"),
            "~/x, /home/anna and /mnt/home/ann in ~"
        );
    }
}
