//! What a policy entry and a client's server entry have in common: a name, a place, and a way to reach the tool.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::redact::Redactor;
use super::template::Template;
use crate::base::secrets::is_secret_name;
use crate::settings::audits::Seconds;

/// Commands whose first plain argument names the code to run.
const LAUNCHERS: [&str; 16] = [
    "npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "bun", "deno", "node", "uvx", "uv", "pipx", "python", "python3",
    "sh", "bash",
];

/// Whose file an entry is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Client {
    Claude,
    Codex,
    Cursor,
    VsCode,
    Gemini,
    Policy,
}

impl Client {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Gemini => "Gemini CLI",
            Self::Policy => "the policy",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scope {
    /// In the user's own file, for this project only.
    Local,
    /// In the project's files, which anyone may have written.
    Project,
    User,
    /// In a Claude Code plugin that is installed in the user's home.
    Plugin,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum State {
    Enabled,
    Disabled,
    Invalid,
    /// The same client has an entry of this name that takes precedence.
    Shadowed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Transport {
    Stdio,
    Http,
    Sse,
    Ws,
    /// A plain health endpoint.
    Endpoint,
}

/// Everything that decides what a probe runs or sends. An approval is a hash of this.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Launch {
    Command(CommandLine),
    Address(Address),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(super) struct CommandLine {
    pub(super) program: Template,
    pub(super) args: Vec<Template>,
    pub(super) env: Vec<(String, Template)>,
    /// Variables that are passed on if they are set.
    pub(super) forwarded: Vec<String>,
    pub(super) env_file: Option<Template>,
    pub(super) cwd: Option<Template>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Address {
    pub(super) transport: Transport,
    pub(super) url: Template,
    pub(super) headers: Vec<(String, Template)>,
    /// The entry names a command that makes headers. It is never run.
    pub(super) has_header_helper: bool,
    /// A health endpoint that refuses plain requests may be the MCP server itself.
    pub(super) may_speak_mcp: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) client: Client,
    pub(super) scope: Scope,
    /// Whose files have a say in what runs. It differs from `scope` where one file merges or enables another's entry.
    pub(super) decided_in: Scope,
    pub(super) state: State,
    pub(super) launch: Option<Launch>,
    pub(super) startup_limit: Option<Seconds>,
    pub(super) file: PathBuf,
    pub(super) line: u64,
}

/// Clients rewrite a server's name when they make tool names of it, so names are compared by this.
pub(super) fn key(name: &str) -> String {
    name.to_lowercase().chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect()
}

impl Launch {
    pub(super) fn transport(&self) -> Transport {
        match self {
            Self::Command(_) => Transport::Stdio,
            Self::Address(address) => address.transport,
        }
    }

    /// The declared environment, or the headers.
    pub(super) fn named_values(&self) -> &[(String, Template)] {
        match self {
            Self::Command(command) => &command.env,
            Self::Address(address) => &address.headers,
        }
    }

    pub(super) fn templates(&self) -> Vec<&Template> {
        let mut templates: Vec<_> = match self {
            Self::Command(CommandLine { program, args, env_file, cwd, .. }) => {
                [program].into_iter().chain(args).chain(env_file).chain(cwd).collect()
            }
            Self::Address(address) => vec![&address.url],
        };
        templates.extend(self.named_values().iter().map(|(_, value)| value));
        templates
    }

    /// The names of the environment variables that it reads.
    pub(super) fn variables(&self) -> BTreeSet<&str> {
        let mut names: BTreeSet<_> =
            self.templates().into_iter().flat_map(Template::variables).map(|(name, _)| name).collect();
        if let Self::Command(command) = self {
            names.extend(command.forwarded.iter().map(String::as_str));
        }
        names
    }

    /// The whole command or address, unexpanded and without literal secrets.
    pub(super) fn describe(&self, redactor: &mut Redactor) -> String {
        let command = match self {
            Self::Address(address) => return redactor.address(&address.url.to_string()),
            Self::Command(command) => command,
        };
        let program = command.program.to_string();
        let mut awaits_code =
            LAUNCHERS.iter().any(|name| Path::new(&program).file_stem().is_some_and(|stem| stem == *name));
        let mut words = vec![program];
        let mut flag = None;
        for arg in command.args.iter().map(Template::to_string) {
            let is_flag = arg.starts_with('-');
            let shown = redactor.word(flag.as_deref(), &arg);
            // In `npx --token x y`, x may be the package that runs, so it must stay in sight.
            words.push(if awaits_code && flag.is_some() { arg.clone() } else { shown });
            awaits_code &= is_flag || arg == "run";
            flag = Some(arg).filter(|arg| is_flag && !arg.contains('=') && is_secret_name(arg));
        }
        let quoted = |word: String| {
            if word.is_empty() || word.contains(char::is_whitespace) { format!("'{word}'") } else { word }
        };
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    /// A redactor that knows every literal value of the entry that may be a secret.
    pub(super) fn redactor(&self) -> Redactor {
        let mut redactor = Redactor::default();
        self.describe(&mut redactor);
        for (name, value) in self.named_values() {
            redactor.word(Some(name), &value.to_string());
            // Nothing says that a secret has a telling name. Paths and short settings are left readable.
            let may_be_secret =
                |text: &&str| is_secret_name(name) || (text.len() >= 8 && !text.starts_with(['/', '.', '~']));
            value.literal().filter(may_be_secret).into_iter().for_each(|text| redactor.learn(text));
        }
        redactor
    }

    /// The command or address as it may be stored.
    pub(super) fn target(&self) -> String {
        let mut redactor = self.redactor();
        let described = self.describe(&mut redactor);
        redactor.clean(&described)
    }
}

#[cfg(test)]
mod tests {
    use super::super::template::Syntax;
    use super::*;

    #[test]
    fn keys_ignore_case_and_punctuation_in_any_script() {
        assert_eq!(
            ["Issue Tracker", "issue-tracker", "Почта", "Карта"].map(key),
            ["issue_tracker", "issue_tracker", "почта", "карта"]
        );
    }

    #[test]
    fn a_prompt_shows_what_could_run_and_the_store_masks_it_all() {
        let both = |line: &str| {
            let mut words = line.split(' ').map(|word| Template::parse(word, Syntax::Claude));
            let command = CommandLine { program: words.next().unwrap(), args: words.collect(), ..Default::default() };
            let launch = Launch::Command(command);
            [launch.describe(&mut Redactor::default()), launch.target()]
        };
        assert_eq!(both("npx -y server --pat hunter2"), ["npx -y server --pat ***"; 2]);
        assert_eq!(both("server --pat ${PAT}"), ["server --pat ${PAT}"; 2]);
        assert_eq!(both("npx --auth other server"), ["npx --auth other server", "npx --auth *** server"]);
        assert_eq!(both("server --pat a;b&c"), ["server --pat a;b&c", "server --pat ***"]);
    }
}
