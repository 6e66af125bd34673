//! Reads one server's entry in a client's file, with the checks that need no probe.

use std::path::Path;

use super::document::Node;
use super::entry::{Address, Client, CommandLine, Entry, Launch, Scope, State, Transport};
use super::faults::Faults;
use super::options::Seconds;
use super::redact::tidy;
use super::template::{Part, Syntax, Template, is_variable_name};

/// A client's file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source<'a> {
    pub(super) client: Client,
    pub(super) scope: Scope,
    pub(super) file: &'a Path,
}

/// Why a client would skip an entry.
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
    let flag = |key| node.get(key).and_then(Node::boolean);
    let is_disabled = is_switched_off || flag("disabled") == Some(true) || flag("enabled") == Some(false);
    let launch = Fields { node, client: source.client }.launch();
    let state = match &launch {
        _ if is_disabled => State::Disabled,
        Err(Invalid { line, what, fix }) => {
            faults.add(source.file, *line, Some(&name), &format!("{name} {what}"), fix);
            State::Invalid
        }
        Ok(launch) => {
            if let Some(field) = padded_field(launch) {
                let message = format!("{name} has stray whitespace around {field}, which the client keeps");
                faults.add(source.file, node.line, Some(&name), &message, "Remove the whitespace.");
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
    fn launch(&self) -> Result<Launch, Invalid> {
        let (command, url) = (self.text("command")?, self.text("httpUrl")?.or(self.text("url")?));
        let transport = match self.text("type")?.map(str::to_ascii_lowercase).as_deref() {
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
        let args = self.typed("args", "a list of strings", Node::texts)?.unwrap_or_default();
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
            cwd: self.text("cwd")?.map(|path| self.template(path)),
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
            if !is_variable_name(variable) || crate::secrets::mask(variable) != variable {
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
        Ok(self.typed(key, "a string", Node::text)?.filter(|text| !text.trim().is_empty()))
    }

    fn pairs(&self, key: &str) -> Result<Vec<(&'a str, &'a str)>, Invalid> {
        let pairs = self.typed(key, "a mapping of names to strings", |map| {
            let given = map.entries()?.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Some((name.as_str(), value.text()?))).collect()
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
        assert_eq!(checked(Client::Claude, r#"{"args": 1, "disabled": true}"#), (State::Disabled, String::new()));
        for (json, state, part) in [
            (bare_url, State::Invalid, "url but no type"),
            (r#"{"type": "http", "url": ""}"#, State::Invalid, "has no url"),
            (r#"{"type": "http", "url": "localhost:80"}"#, State::Invalid, "not an address"),
            (r#"{"type": "grpc"}"#, State::Invalid, "unknown type"),
            (r#""npx server""#, State::Invalid, "has no command"),
            (r#"{"command": "x", "args": "-y z"}"#, State::Invalid, "args that is not a list"),
            (r#"{"command": "x", "env": {"KEY": "hunter2\n", "PORT": 80}}"#, State::Enabled, "whitespace around KEY"),
        ] {
            let (found, message) = checked(Client::Claude, json);
            assert!(found == state && message.contains(part), "{json}: {found:?} {message}");
        }
    }
}
