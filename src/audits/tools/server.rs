//! Reads one server's entry in a client's file, with the checks that need no probe.

use std::path::Path;

use super::document::Node;
use super::entry::{Address, Client, CommandLine, Entry, Launch, Scope, State, Transport};
use super::faults::Faults;
use super::redact::tidy;
use super::template::{Part, Syntax, Template, is_variable_name};
use crate::settings::audits::Seconds;

/// Claude Code knows these spellings alone.
const CLAUDE_TYPES: [&str; 5] = ["stdio", "http", "streamable-http", "sse", "ws"];

/// A client's file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source<'a> {
    pub(super) client: Client,
    pub(super) scope: Scope,
    pub(super) file: &'a Path,
}

/// Why a client would skip an entry, or one of its fields.
struct Invalid {
    line: u64,
    /// Continues a sentence that opens with the server's name.
    what: String,
    fix: String,
}

fn invalid(node: &Node, what: &str, fix: &str) -> Invalid {
    Invalid { line: node.line, what: what.to_owned(), fix: fix.to_owned() }
}

/// `is_switched_off` is the verdict of the client's own lists. Mistakes in a disabled entry are not reported.
pub(super) fn read(source: Source, name: &str, node: &Node, is_switched_off: bool, faults: &mut Faults) -> Entry {
    let name = tidy(name);
    let fields = Fields { node, client: source.client };
    let launch = fields.launch();
    let state = match &launch {
        _ if is_switched_off || fields.switches().any(|(_, is_obeyed)| is_obeyed) => State::Disabled,
        Err(Invalid { line, what, fix }) => {
            faults.add(source.file, *line, Some(&name), &format!("{name} {what}"), fix);
            State::Invalid
        }
        Ok(_) if faults.rejected.iter().any(|file| file == source.file) => State::Invalid,
        Ok(launch) => {
            if let Some(field) = padded_field(launch) {
                let message = format!("{name} has stray whitespace around {field}, which the client keeps");
                faults.add(source.file, node.line, Some(&name), &message, "Remove the whitespace.");
            }
            for Invalid { line, what, fix } in fields.ignored(launch) {
                faults.add(source.file, line, Some(&name), &format!("{name} {what}"), &fix);
            }
            State::Enabled
        }
    };
    let number = |key| node.get(key)?.text()?.parse::<f64>().ok();
    let startup_s = number("startup_timeout_sec").or_else(|| Some(number("startup_timeout_ms")? / 1000.0));
    Entry {
        name,
        client: source.client,
        scope: source.scope,
        decided_in: source.scope,
        state,
        launch: launch.ok(),
        startup_limit: startup_s.and_then(|seconds| Seconds::try_from(seconds).ok()),
        file: source.file.to_owned(),
        line: node.line,
    }
}

/// A pasted token often brings a space or a line break with it.
fn padded_field(launch: &Launch) -> Option<&str> {
    let main = match launch {
        Launch::Command(command) => ("its command", &command.program),
        Launch::Address(address) => ("its url", &address.url),
    };
    let named = launch.named_values().iter().map(|(name, value)| (name.as_str(), value));
    let is_padded = |text: String| text.trim() != text;
    [main].into_iter().chain(named).find(|(_, value)| is_padded(value.to_string())).map(|(name, _)| name)
}

struct Fields<'a> {
    node: &'a Node,
    client: Client,
}

impl<'a> Fields<'a> {
    /// The keys with which the entry tries to switch itself off, and whether its client obeys each.
    fn switches(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let switches = [("disabled", true, Client::Cursor), ("enabled", false, Client::Codex)].into_iter();
        let used = switches.filter(|(key, off, _)| self.node.get(key).and_then(Node::boolean) == Some(*off));
        used.map(|(key, _, client)| (key, client == self.client))
    }

    /// The fields that were meant for another client, and do nothing in this one.
    fn ignored(&self, launch: &Launch) -> Vec<Invalid> {
        let client = self.client.title();
        let fix = match self.client {
            Client::Claude => "Remove the entry, or switch the server off with /mcp.",
            Client::Codex => "Set enabled = false.",
            Client::Cursor => r#"Set "disabled": true."#,
            Client::Gemini => "List the server under mcp.excluded.",
            Client::VsCode | Client::Policy => "Remove the entry, or switch the server off in the editor.",
        };
        let switches = self.switches().filter_map(|(key, _)| {
            let what = format!("is marked as off with the key {key}, which {client} ignores, so it still connects");
            Some(invalid(self.node.get(key)?, &what, fix))
        });
        let is_dropped = matches!(launch, Launch::Command(command) if command.cwd.is_none());
        let is_elsewhere = |cwd: &str| !["", ".", "./", "${CLAUDE_PROJECT_DIR}"].contains(&cwd);
        let cwd = self.node.get("cwd").filter(|cwd| is_dropped && cwd.text().is_some_and(is_elsewhere)).map(|cwd| {
            let what = format!("sets cwd, which {client} ignores, so it starts in the project's folder");
            invalid(cwd, &what, "Remove cwd, and write the paths in command and args from the project's folder.")
        });
        switches.chain(cwd).collect()
    }

    /// Claude Code and Codex check every value's type, and take no number for a string.
    fn string(&self, node: &'a Node) -> Option<&'a str> {
        if matches!(self.client, Client::Claude | Client::Codex) { node.string() } else { node.text() }
    }

    fn launch(&self) -> Result<Launch, Invalid> {
        let (command, url) = (self.text("command")?, self.text("httpUrl")?.or(self.text("url")?));
        let kind = self.text("type")?;
        if self.client == Client::Claude && kind.is_some_and(|kind| !CLAUDE_TYPES.contains(&kind)) {
            let fix = "Set type to stdio, http or sse, in lower case.";
            return Err(invalid(self.node, "has an unknown type, so Claude Code skips it", fix));
        }
        let transport = match kind.map(str::to_ascii_lowercase).as_deref() {
            Some("stdio" | "local") => Transport::Stdio,
            Some("http" | "streamable-http" | "streamablehttp" | "streamable_http") => Transport::Http,
            Some("sse") => Transport::Sse,
            Some("ws") => Transport::Ws,
            Some(_) => return Err(invalid(self.node, "has an unknown type", "Set type to stdio, http or sse.")),
            None if command.is_some() || url.is_none() => Transport::Stdio,
            None if self.client == Client::Claude => {
                let what = "has a url but no type, so Claude Code skips it";
                return Err(invalid(self.node, what, r#"Add "type": "http", or "sse" for an older server."#));
            }
            // A bare `url` may also be SSE, which the HTTP probe falls back to.
            None => Transport::Http,
        };
        match (transport, command, url) {
            (Transport::Stdio, Some(command), _) => self.command(command).map(Launch::Command),
            (Transport::Stdio, None, _) => {
                Err(invalid(self.node, "has no command", "Give it a command, or a type and a url, or remove it."))
            }
            (_, _, Some(url)) => self.address(transport, url).map(Launch::Address),
            (_, _, None) => Err(invalid(self.node, "has no url", "Give it the server's address, or remove it.")),
        }
    }

    fn command(&self, program: &str) -> Result<CommandLine, Invalid> {
        let strings = |list: &'a Node| list.items()?.iter().map(|item| self.string(item)).collect();
        let args: Vec<&str> = self.typed("args", "a list of strings", strings)?.unwrap_or_default();
        let cwd = if self.client == Client::Claude { None } else { self.text("cwd")? };
        let forwarded = self.typed("env_vars", "a list of variables' names", |list| {
            let name = |item: &'a Node| item.text().or_else(|| item.get("name")?.text());
            list.items()?
                .iter()
                .map(|item| name(item).filter(|name| is_variable_name(name)).map(String::from))
                .collect()
        })?;
        Ok(CommandLine {
            program: self.template(program),
            args: args.into_iter().map(|arg| self.template(arg)).collect(),
            env: self.pairs("env")?.into_iter().map(|(name, value)| (name.into(), self.template(value))).collect(),
            forwarded: forwarded.unwrap_or_default(),
            env_file: self.text("envFile")?.map(|path| self.template(path)),
            cwd: cwd.map(|path| self.template(path)),
        })
    }

    fn address(&self, transport: Transport, url: &str) -> Result<Address, Invalid> {
        let url = self.template(url);
        let opens_with_variable = !matches!(url.0.first(), Some(Part::Text(_)));
        let is_plausible = url.literal().is_none_or(|text| url::Url::parse(text).is_ok());
        if !(opens_with_variable || is_plausible && url.to_string().contains("://")) {
            return Err(invalid(
                self.node,
                "has a url that is not an address",
                "Write it whole, as in http://localhost:8080/mcp.",
            ));
        }
        let written = self.pairs("headers")?.into_iter().chain(self.pairs("http_headers")?);
        let mut headers: Vec<_> = written.map(|(name, value)| (name.to_owned(), self.template(value))).collect();
        let bearer = self.text("bearer_token_env_var")?.map(|variable| ("Authorization", "Bearer ", variable));
        let by_name = self.pairs("env_http_headers")?.into_iter().map(|(header, variable)| (header, "", variable));
        for (header, prefix, variable) in by_name.chain(bearer) {
            if !is_variable_name(variable) || crate::base::secrets::mask(variable) != variable {
                let what = format!("gives a value for its {header} header where a variable's name belongs");
                return Err(invalid(self.node, &what, "Export the value, and write the variable's name here."));
            }
            headers.push((header.to_owned(), Template::variable(prefix, variable)));
        }
        let has_header_helper = ["headersHelper", "http_headers_helper"].iter().any(|key| self.node.get(key).is_some());
        Ok(Address { transport, url, headers, has_header_helper, may_speak_mcp: true })
    }

    fn template(&self, text: &str) -> Template {
        let syntax = match self.client {
            Client::Claude => Syntax::Claude,
            Client::Cursor | Client::VsCode => Syntax::Editor,
            Client::Gemini => Syntax::Gemini,
            Client::Codex | Client::Policy => Syntax::Literal,
        };
        Template::parse(text, syntax)
    }

    fn typed<T>(&self, key: &str, expected: &str, read: impl Fn(&'a Node) -> Option<T>) -> Result<Option<T>, Invalid> {
        let wrong = |node| {
            invalid(node, &format!("has a value for {key} that is not {expected}"), &format!("Make {key} {expected}."))
        };
        self.node.get(key).map(|node| read(node).ok_or_else(|| wrong(node))).transpose()
    }

    /// An empty string counts as absent.
    fn text(&self, key: &str) -> Result<Option<&'a str>, Invalid> {
        Ok(self.typed(key, "a string", |node| self.string(node))?.filter(|text| !text.trim().is_empty()))
    }

    fn pairs(&self, key: &str) -> Result<Vec<(&'a str, &'a str)>, Invalid> {
        let pairs = self.typed(key, "a mapping of names to strings", |map| {
            let given = map.entries()?.iter().filter(|(_, value)| self.client == Client::Claude || !value.is_null());
            given.map(|(name, value)| Some((name.as_str(), self.string(value)?))).collect()
        })?;
        Ok(pairs.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::super::document::{Format, parse};
    use super::*;

    fn checked(client: Client, json: &str) -> (State, String) {
        let (source, mut faults) = (Source { client, scope: Scope::User, file: Path::new("f") }, Faults::default());
        let entry = read(source, "s", &parse(json, Format::Json).unwrap(), false, &mut faults);
        (entry.state, faults.found.into_iter().map(|fault| fault.message).collect())
    }

    #[test]
    fn static_checks_follow_the_client() {
        let bare_url = r#"{"url": "http://localhost/mcp"}"#;
        assert_eq!(checked(Client::Cursor, bare_url), (State::Enabled, String::new()));
        assert_eq!(checked(Client::Cursor, r#"{"args": 1, "disabled": true}"#), (State::Disabled, String::new()));
        let lenient = r#"{"command": "x", "cwd": "server", "env": {"PORT": 80, "OFF": null}}"#;
        assert_eq!(checked(Client::VsCode, lenient), (State::Enabled, String::new()));
        assert_eq!(checked(Client::Claude, r#"{"command": "x", "cwd": "."}"#), (State::Enabled, String::new()));
        for (json, state, part) in [
            (bare_url, State::Invalid, "url but no type"),
            (r#"{"type": "http", "url": ""}"#, State::Invalid, "has no url"),
            (r#"{"type": "http", "url": "localhost:80"}"#, State::Invalid, "not an address"),
            (r#"{"type": "grpc"}"#, State::Invalid, "unknown type"),
            (r#""npx server""#, State::Invalid, "has no command"),
            (r#"{"command": "x", "args": "-y z"}"#, State::Invalid, "args that is not a list"),
            (r#"{"command": "x", "env": {"KEY": "hunter2\n"}}"#, State::Enabled, "whitespace around KEY"),
            (r#"{"command": "x", "env": {"PORT": 80}}"#, State::Invalid, "env that is not a mapping"),
            (r#"{"command": "x", "env": {"DEBUG": true}}"#, State::Invalid, "env that is not a mapping"),
            (r#"{"command": "x", "args": ["--port", 80]}"#, State::Invalid, "args that is not a list"),
            (r#"{"type": "local", "command": "x"}"#, State::Invalid, "unknown type"),
            (r#"{"type": "STDIO", "command": "x"}"#, State::Invalid, "unknown type"),
            (r#"{"type": "streamableHttp", "url": "http://localhost/"}"#, State::Invalid, "unknown type"),
            (r#"{"command": "x", "cwd": "server"}"#, State::Enabled, "cwd, which Claude Code ignores"),
            (r#"{"command": "x", "disabled": true}"#, State::Enabled, "disabled, which Claude Code ignores"),
            (r#"{"command": "x", "enabled": false}"#, State::Enabled, "enabled, which Claude Code ignores"),
        ] {
            let (found, message) = checked(Client::Claude, json);
            assert!(found == state && message.contains(part), "{json}: {found:?} {message}");
        }
    }
}
