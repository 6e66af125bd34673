//! Finds servers that are declared in a file or under a key that their client does not read.

use std::path::{Path, PathBuf};

use super::document::{Format, Node};
use super::entry::{Client, Entry, Scope};
use super::faults::Faults;
use super::redact::tidy;
use super::server::Source;
use crate::settings::Places;

/// The keys under which one client or another has its servers, and the usual misspellings of those.
const KEYS: [&str; 5] = ["mcpServers", "mcp_servers", "mcp-servers", "servers", "mcp.servers"];

/// The files in a client's folder that people take for its list of servers.
const UNREAD_FILES: [(Client, &str, &[&str]); 3] = [
    (Client::Claude, ".claude", &["mcp.json", ".mcp.json"]),
    (Client::Codex, ".codex", &["mcp.json", ".mcp.json", "config.json"]),
    (Client::Gemini, ".gemini", &["mcp.json", ".mcp.json"]),
];

struct Stray {
    client: Client,
    file: PathBuf,
    line: u64,
    /// The server that the finding is about, unless it is about a whole table.
    tool: Option<String>,
    /// The servers that the client goes without, unless it has them from elsewhere.
    names: Vec<String>,
    message: String,
    fix: String,
}

#[derive(Default)]
pub(super) struct Strays(Vec<Stray>);

impl Strays {
    /// Snippets get pasted from one client's instructions into another's file, which reads only `key`.
    pub(super) fn under_other_keys(&mut self, Source { client, file, .. }: Source, root: &Node, key: &str) {
        let fix = format!("Put the servers under {key}.");
        let mut add = |node: &Node, names, message| {
            let (file, fix) = (file.to_owned(), fix.clone());
            self.0.push(Stray { client, file, line: node.line, tool: None, names, message, fix });
        };
        for (other, table) in tables(root).filter(|(other, _)| *other != key) {
            let names: Vec<String> = servers(table).map(|(name, _)| name).collect();
            if !names.is_empty() || root.get(key).is_none() {
                add(table, names, format!("the servers are under {other}, but {} reads {key}", client.title()));
            }
        }
        if file.to_string_lossy().ends_with("mcp.json") {
            for (name, node) in servers(root) {
                let message = format!("{name} is at the top level, but {} reads servers under {key}", client.title());
                add(node, vec![name], message);
            }
        }
    }

    pub(super) fn in_claude_settings(&mut self, source: Source, settings: &Node) {
        let found = tables(settings).flat_map(|(_, table)| servers(table));
        self.add_each(source, found, "a settings file, where Claude Code ignores servers");
    }

    /// No client stumbles over such a file, so one that cannot be parsed is passed over.
    pub(super) fn in_unread_files(&mut self, places: &Places, root: &Path) {
        let mut passed_over = Faults::within(places.bounds(root));
        for (client, folder, names) in UNREAD_FILES {
            let users = match client {
                Client::Claude => places.claude_folder(),
                Client::Codex => places.codex_folder(),
                _ => places.home.join(folder),
            };
            let projects = Some(root.join(folder)).filter(|projects| *projects != users);
            for (scope, folder) in projects.map(|it| (Scope::Project, it)).into_iter().chain([(Scope::User, users)]) {
                // A plugin's servers do lie in its own folder.
                for name in names.iter().filter(|_| !folder.join(".claude-plugin/plugin.json").exists()) {
                    let file = &folder.join(name);
                    let top = passed_over.read(file, Format::Json).unwrap_or_default();
                    let found = tables(&top).map(|(_, table)| table).chain([&top]).flat_map(servers);
                    let place = format!("{name}, which {} does not read in that folder", client.title());
                    self.add_each(Source { client, scope, file }, found, &place);
                }
            }
        }
    }

    fn add_each<'a>(&mut self, source: Source, servers: impl Iterator<Item = (String, &'a Node)>, place: &str) {
        let Source { client, scope, file } = source;
        let fix = match (client, scope) {
            (Client::Claude, Scope::User) => "Add it with `claude mcp add --scope user`, and remove it here.",
            (Client::Claude, _) => "Move it to .mcp.json in the project's top folder, or add it with `claude mcp add`.",
            (Client::Codex, _) => "Move it to config.toml in the same folder, under mcp_servers.",
            _ => "Move it to settings.json in the same folder, under mcpServers.",
        };
        self.0.extend(servers.map(|(name, node)| Stray {
            client,
            file: file.to_owned(),
            line: node.line,
            message: format!("{name} is declared in {place}"),
            tool: Some(name.clone()),
            names: vec![name],
            fix: fix.into(),
        }));
    }

    /// A copy of a server that the client has from a right place loses nothing, and is often there for another program.
    pub(super) fn report(self, declared: &[Entry], faults: &mut Faults) {
        for Stray { client, file, line, tool, names, message, fix } in self.0 {
            let is_declared =
                |name: &String| declared.iter().any(|entry| entry.client == client && entry.name == *name);
            if names.is_empty() || !names.iter().all(is_declared) {
                faults.add(&file, line, tool.as_deref(), &message, &fix);
            }
        }
    }
}

fn tables(root: &Node) -> impl Iterator<Item = (&'static str, &Node)> {
    KEYS.into_iter()
        .filter_map(move |key| Some((key, root.get(key).or_else(|| key.split('.').try_fold(root, Node::get))?)))
}

fn servers(table: &Node) -> impl Iterator<Item = (String, &Node)> {
    let is_server =
        |node: &Node| ["command", "url", "httpUrl"].iter().any(|field| node.get(field).and_then(Node::text).is_some());
    table
        .entries()
        .unwrap_or_default()
        .iter()
        .filter(move |(_, node)| is_server(node))
        .map(|(name, node)| (tidy(name), node))
}
