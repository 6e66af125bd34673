//! Fills in an entry's variables, which makes it something that can be run or sent.
//!
//! What comes out holds secrets, so none of it implements `Debug` or `Serialize`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use url::Url;

use super::entry::{Address, CommandLine, Entry, Launch, Scope, Transport};
use super::health::{Cause, Obstacle};
use super::redact::Redactor;
use super::template::{Part, Template};
use crate::base::files;
use crate::base::secrets::is_secret_name;

/// What every server gets of our environment. Their values are no secret.
const BASE_VARIABLES: [&str; 7] = ["PATH", "LOGNAME", "USER", "SHELL", "TERM", "LANG", "TMPDIR"];

/// Where an entry's variables come from.
pub(super) struct Surroundings<'a> {
    pub(super) project: &'a Path,
    pub(super) home: &'a Path,
    pub(super) pass_env: &'a [String],
    pub(super) variable: &'a dyn Fn(&str) -> Option<String>,
}

pub(super) enum Target {
    Program(Program),
    Site(Site),
}

pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(String, OsString)>,
    pub(super) folder: PathBuf,
}

#[derive(Clone)]
pub(super) struct Site {
    pub(super) transport: Transport,
    pub(super) url: Url,
    pub(super) headers: Vec<(String, String)>,
    pub(super) sends_credential: bool,
    pub(super) may_speak_mcp: bool,
}

impl Surroundings<'_> {
    /// The variables without a default that are unset. An empty one is as good as unset.
    pub(super) fn unset<'l>(&self, launch: &'l Launch) -> BTreeSet<&'l str> {
        let variables = launch.templates().into_iter().flat_map(Template::variables);
        variables
            .filter(|(name, has_default)| !has_default && self.value(name).is_none())
            .map(|(name, _)| name)
            .collect()
    }

    fn value(&self, name: &str) -> Option<String> {
        if name == "HOME" { Some(files::path_text(self.home)) } else { (self.variable)(name) }
            .filter(|value| !value.is_empty())
    }

    /// Whether the project's files decide what runs: the entry is in them, or is the user's but points into them.
    ///
    /// The user's other commands start in the home, where a project's `node_modules` or `.npmrc` has no say.
    pub(super) fn depends_on_project(&self, entry: &Entry) -> bool {
        let (Scope::User | Scope::Plugin, Some(launch @ Launch::Command(command))) = (entry.decided_in, &entry.launch)
        else {
            return entry.decided_in == Scope::Project;
        };
        let is_in_project = |word: &str| {
            let path = self.project.join(word);
            Path::new(word).is_relative() && (word.starts_with('.') && path.exists() || path.is_file())
        };
        let mut words = [&command.program].into_iter().chain(&command.args).chain(&command.env_file);
        self.project != self.home
            && (launch.templates().iter().any(|template| template.0.contains(&Part::ProjectFolder))
                || words.any(|word| word.literal().is_some_and(is_in_project))
                || command.cwd.iter().filter_map(Template::literal).any(|cwd| !cwd.starts_with(['/', '~'])))
    }

    /// Every value that is filled in is added to `redactor`.
    pub(super) fn expand(&self, entry: &Entry, launch: &Launch, redactor: &mut Redactor) -> Result<Target, Obstacle> {
        let unset = Vec::from_iter(self.unset(launch)).join(", ");
        if !unset.is_empty() {
            let remedy = format!("Export {unset} in the shell that runs the audit.");
            return Err(Obstacle::new(
                Cause::UnsetVariable,
                format!("it needs {unset}, which is not set or is empty"),
                remedy,
            ));
        }
        let mut filler = Filler { surroundings: self, redactor };
        match launch {
            Launch::Address(address) => filler.site(address).map(Target::Site),
            Launch::Command(command) => {
                let in_home =
                    matches!(entry.decided_in, Scope::User | Scope::Plugin) && !self.depends_on_project(entry);
                filler.program(command, if in_home { self.home } else { self.project }).map(Target::Program)
            }
        }
    }
}

struct Filler<'a> {
    surroundings: &'a Surroundings<'a>,
    redactor: &'a mut Redactor,
}

impl Filler<'_> {
    fn variable(&mut self, name: &str) -> Option<String> {
        let value = self.surroundings.value(name)?;
        if name != "HOME" && !BASE_VARIABLES.contains(&name) {
            self.redactor.learn(&value);
        }
        Some(value)
    }

    fn text(&mut self, template: &Template) -> Result<String, Obstacle> {
        let Surroundings { project, home, .. } = self.surroundings;
        let fill = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Variable { name, default } => {
                default.iter().filter(|_| is_secret_name(name)).for_each(|default| self.redactor.learn(default));
                Ok(self.variable(name).or_else(|| default.clone()).unwrap_or_default())
            }
            Part::ProjectFolder => Ok(files::path_text(project)),
            Part::ProjectName => Ok(project.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            Part::Home => Ok(files::path_text(home)),
            Part::EditorOnly(name) => Err(Obstacle::new(
                Cause::Unsupported,
                format!("only the editor can fill in ${{{name}}}"),
                "Check it in the editor, or take the value from an environment variable.",
            )),
        };
        template.0.iter().map(fill).collect()
    }

    fn path(&mut self, template: &Template, base: &Path) -> Result<PathBuf, Obstacle> {
        let text = self.text(template)?;
        Ok(Path::new(&text)
            .strip_prefix("~")
            .map_or_else(|_| base.join(&text), |rest| self.surroundings.home.join(rest)))
    }

    fn program(&mut self, command: &CommandLine, base: &Path) -> Result<Program, Obstacle> {
        let Surroundings { project, pass_env, .. } = self.surroundings;
        let mut env = vec![("CLAUDE_PROJECT_DIR".to_owned(), project.into())];
        let named = pass_env.iter().chain(&command.forwarded).map(String::as_str);
        for name in BASE_VARIABLES.into_iter().chain(["HOME"]).chain(named) {
            env.extend(self.variable(name).map(|value| (name.to_owned(), value.into())));
        }
        if let Some(file) = &command.env_file {
            let text = files::read_named_text(&self.path(file, base)?).map_err(|error| {
                Obstacle::new(
                    Cause::UnsetVariable,
                    format!("{error:#}"),
                    "Create the entry's envFile, or correct its path.",
                )
            })?;
            for (name, value) in env_file_pairs(&text) {
                self.redactor.learn(value);
                env.push((name.to_owned(), value.into()));
            }
        }
        for (name, value) in &command.env {
            env.push((name.clone(), self.text(value)?.into()));
        }
        let folder = command.cwd.as_ref().map_or_else(|| Ok(base.to_owned()), |cwd| self.path(cwd, base))?;
        let program = self.text(&command.program)?;
        let path = if program.contains('/') { self.path(&command.program, &folder)? } else { program.into() };
        let args = command.args.iter().map(|arg| self.text(arg)).collect::<Result<_, _>>()?;
        Ok(Program { path, args, env, folder })
    }

    fn site(&mut self, address: &Address) -> Result<Site, Obstacle> {
        let text = self.text(&address.url)?;
        let url = Url::parse(&text).map_err(|error| {
            Obstacle::new(
                Cause::Invalid,
                format!("its url is not an address ({error})"),
                "Correct the url or its variables.",
            )
        })?;
        // A server would repeat the address as it was sent, which is escaped.
        self.redactor.address(url.as_str());
        let mut headers = Vec::new();
        for (name, value) in &address.headers {
            headers.push((name.clone(), self.text(value)?));
        }
        let is_credential = |(name, value): &(String, Template)| {
            address.transport == Transport::Endpoint
                || is_secret_name(name)
                || value.variables().any(|(variable, _)| is_secret_name(variable))
        };
        // `Bearer ${TOKEN:-}` with no token sends nothing that a server could reject.
        let is_filled = |value: &str| !["", "bearer"].contains(&value.trim().to_ascii_lowercase().as_str());
        let sends_credential = !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, value)| is_secret_name(&name) && is_filled(&value))
            || address.url.variables().any(|(name, _)| is_secret_name(name) && self.surroundings.value(name).is_some())
            || address
                .headers
                .iter()
                .zip(&headers)
                .any(|(header, (_, value))| is_credential(header) && is_filled(value));
        Ok(Site { transport: address.transport, url, headers, sends_credential, may_speak_mcp: address.may_speak_mcp })
    }
}

/// The `NAME=value` lines of a `.env` file.
fn env_file_pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs =
        text.lines().map(str::trim).filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    pairs.map(|(name, value)| {
        let value = value.trim();
        let quoted = ['"', '\''].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
        let bare = value.split_once(" #").map_or(value, |(value, _)| value.trim_end());
        (name.trim_start_matches("export ").trim(), quoted.unwrap_or(bare))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn env_files_are_read_as_people_write_them() {
        let pairs: Vec<_> = env_file_pairs("# A=0\nexport A = \"a #b\" # note\n\nB=b=c # note\nC=''").collect();
        assert_eq!(pairs, [("A", "a #b"), ("B", "b=c"), ("C", "")]);
    }
}
