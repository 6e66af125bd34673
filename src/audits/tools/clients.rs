//! Finds the MCP servers that each client would load in a project, and which of them are switched off.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::document::{Format, Node, Value};
use super::entry::{Client, Entry, Scope, State};
use super::faults::Faults;
use super::plugins::{self, Wish};
use super::server::{self, Source};
use super::strays::Strays;
use crate::base::files;
use crate::settings::Places;
use crate::settings::projects::Project;

#[derive(Debug, Default)]
pub(super) struct Declared {
    /// Each client's entries, in its order of precedence.
    pub(super) servers: Vec<Entry>,
    /// Variables that Claude Code sets by itself, from the `env` of its settings.
    pub(super) claude_variables: HashSet<String>,
}

/// `looks_above` allows the files in the folders above the project to be read.
pub(super) fn read(places: &Places, project: &Project, looks_above: bool, faults: &mut Faults) -> Declared {
    let mut reader =
        Reader { places, root: &project.root, faults, declared: Declared::default(), strays: Strays::default() };
    reader.claude(&project.name, looks_above);
    let (home, config) = (&places.home, places.config_folder());
    let vscode_profile = config.parent().unwrap_or(home).join("Code/User/mcp.json");
    for (client, key, format, projects, users) in [
        (Client::Codex, "mcp_servers", Format::Toml, ".codex/config.toml", places.codex_folder().join("config.toml")),
        (Client::Cursor, "mcpServers", Format::Json, ".cursor/mcp.json", home.join(".cursor/mcp.json")),
        (Client::VsCode, "servers", Format::Json, ".vscode/mcp.json", vscode_profile),
        (Client::Gemini, "mcpServers", Format::Json, ".gemini/settings.json", home.join(".gemini/settings.json")),
    ] {
        let mut documents = reader.documents(&[projects], users, format);
        if let (Client::Codex, [(.., projects), (.., users)]) = (client, &mut documents[..]) {
            merge_servers(projects, users, key);
        }
        let mut switches = Switches::default();
        for lists in documents.iter().filter_map(|(.., root)| root.get("mcp")) {
            switches.off.extend(names(lists.get("excluded")));
            switches.only.extend(lists.get("allowed").map(|list| names(Some(list))));
        }
        for (scope, file, root) in &documents {
            reader.servers(Source { client, scope: *scope, file }, root, key, &switches);
        }
        if let (Client::Codex, [_, (_, file, users)]) = (client, &documents[..]) {
            reader.credit_user(Source { client, scope: Scope::User, file }, users.get(key));
        }
    }
    reader.strays.in_unread_files(places, &project.root);
    reader.strays.report(&reader.declared.servers, reader.faults);
    reader.declared
}

/// Codex lays a project's table for a server over the user's, so the project may set a single key.
fn merge_servers(projects: &mut Node, users: &Node, key: &str) {
    let Value::Map(tables) = &mut projects.value else { return };
    let Some((_, Node { value: Value::Map(servers), .. })) = tables.iter_mut().find(|(name, _)| name == key) else {
        return;
    };
    for (name, server) in servers {
        if let Some(base) = users.get(key).and_then(|table| table.get(name)) {
            *server = server.over(base);
        }
    }
}

/// A client's lists of servers to leave out.
#[derive(Default)]
struct Switches {
    off: Vec<String>,
    /// A server must be in each of these lists.
    only: Vec<Vec<String>>,
    /// Servers of `.mcp.json` that the user turned down. An entry of the same name elsewhere still counts.
    rejected: Vec<String>,
    /// What each settings file says of a plugin, in their order of precedence.
    plugins: Vec<Wish>,
}

impl Switches {
    fn turns_off(&self, name: &String) -> bool {
        self.off.contains(name) || self.only.iter().any(|allowed| !allowed.contains(name))
    }
}

/// A list of names, each either bare or as `{"serverName": ...}`.
fn names(list: Option<&Node>) -> Vec<String> {
    let items = list.and_then(Node::items).unwrap_or_default().iter();
    items.filter_map(|item| item.text().or_else(|| item.get("serverName")?.text())).map(String::from).collect()
}

struct Reader<'a> {
    places: &'a Places,
    root: &'a Path,
    faults: &'a mut Faults,
    declared: Declared,
    strays: Strays,
}

impl Reader<'_> {
    /// The project's files and then the user's. In the home itself they can be one file, which is the user's.
    fn documents(&mut self, projects: &[&str], users: PathBuf, format: Format) -> Vec<(Scope, PathBuf, Node)> {
        let projects = projects.iter().map(|name| self.root.join(name)).filter(|file| *file != users);
        let mut files: Vec<_> = projects.map(|file| (Scope::Project, file)).collect();
        files.push((Scope::User, users));
        let read = |(scope, file): (Scope, PathBuf)| self.faults.read(&file, format).map(|root| (scope, file, root));
        files.into_iter().filter_map(read).collect()
    }

    fn claude(&mut self, project_name: &str, looks_above: bool) {
        let is_moved = self.places.variable("CLAUDE_CONFIG_DIR").is_some();
        let users_file =
            if is_moved { self.places.claude_folder() } else { self.places.home.clone() }.join(".claude.json");
        let users = self.faults.read(&users_file, Format::Json).unwrap_or_default();
        // Claude Code loads this file from every folder on the way up, and the nearest has the last word.
        let folders = self.root.ancestors().take(if looks_above { usize::MAX } else { 1 });
        let projects: Vec<(PathBuf, Node)> = (folders.map(|folder| folder.join(".mcp.json")))
            .filter_map(|file| self.faults.read(&file, Format::StrictJson).map(|root| (file, root)))
            .collect();
        let by_project = |path: &str| users.get("projects")?.get(path);
        let local = by_project(&files::path_text(self.root)).or_else(|| by_project(project_name));

        let mut switches = self.claude_settings();
        switches.off.extend(names(local.and_then(|local| local.get("disabledMcpServers"))));
        switches.rejected.extend(names(local.and_then(|local| local.get("disabledMcpjsonServers"))));
        let documents = (local.map(|local| (Scope::Local, &users_file, local)).into_iter())
            .chain(projects.iter().map(|(file, root)| (Scope::Project, file, root)))
            .chain([(Scope::User, &users_file, &users)]);
        for (scope, file, root) in documents {
            self.servers(Source { client: Client::Claude, scope, file }, root, "mcpServers", &switches);
        }
        let folders = [self.root, Path::new(project_name)];
        let is_off = |name: &String| switches.turns_off(name);
        self.declared.servers.extend(plugins::servers(self.places, &folders, &switches.plugins, &is_off, self.faults));
    }

    fn claude_settings(&mut self) -> Switches {
        let mut switches = Switches::default();
        let users = self.places.claude_folder().join("settings.json");
        let projects = [".claude/settings.local.json", ".claude/settings.json"];
        for (scope, file, settings) in self.documents(&projects, users, Format::Json) {
            switches.rejected.extend(names(settings.get("disabledMcpjsonServers")));
            switches.off.extend(names(settings.get("deniedMcpServers")));
            // A list that also admits servers by command or address cannot be judged by name.
            if let Some(allowed) = settings.get("allowedMcpServers") {
                let by_name = names(Some(allowed));
                switches.only.extend((allowed.items().map(<[Node]>::len) == Some(by_name.len())).then_some(by_name));
            }
            let entries = |key| settings.get(key).and_then(Node::entries).unwrap_or_default();
            let wish =
                |(id, node): &(String, Node)| Wish { id: id.clone(), is_on: node.boolean() != Some(false), scope };
            switches.plugins.extend(entries("enabledPlugins").iter().map(wish));
            self.declared.claude_variables.extend(entries("env").iter().map(|(name, _)| name.clone()));
            self.strays.in_claude_settings(Source { client: Client::Claude, scope, file: &file }, &settings);
        }
        switches
    }

    fn servers(&mut self, source: Source, root: &Node, key: &str, switches: &Switches) {
        self.strays.under_other_keys(source, root, key);
        let Some(table) = root.get(key) else { return };
        let Some(entries) = table.entries() else {
            let fix = "Write each server under its own name.";
            return self.faults.add(source.file, table.line, None, &format!("{key} must map names to servers"), fix);
        };
        let is_rejected = |name: &String, scope| scope == Scope::Project && switches.rejected.contains(name);
        let mut taken: HashSet<String> = (self.declared.servers.iter())
            .filter(|server| server.client == source.client && !is_rejected(&server.name, server.scope))
            // Claude Code skips an invalid entry before it looks at precedence.
            .filter(|server| server.client != Client::Claude || server.state != State::Invalid)
            .map(|server| server.name.clone())
            .collect();
        let first = self.declared.servers.len();
        // Of two entries with one name in one file, the later counts.
        for (name, node) in entries.iter().rev() {
            let is_off = is_rejected(name, source.scope) || switches.turns_off(name);
            let mut server = server::read(source, name, node, is_off, self.faults);
            if !taken.insert(server.name.clone()) {
                server.state = State::Shadowed;
            }
            self.declared.servers.push(server);
        }
        self.declared.servers[first..].sort_by_key(|server| server.line);
    }

    /// A merged entry that runs just what the user's own would have run needs no consent.
    fn credit_user(&mut self, users: Source, table: Option<&Node>) {
        for merged in self.declared.servers.iter_mut().filter(|server| server.client == users.client) {
            let own = table.and_then(|table| table.get(&merged.name));
            let own = own.map(|node| server::read(users, &merged.name, node, false, &mut Faults::default()));
            if own.is_some_and(|own| own.state == State::Enabled && own.launch == merged.launch) {
                merged.decided_in = Scope::User;
            }
        }
    }
}
