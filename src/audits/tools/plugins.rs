//! Finds the MCP servers of the Claude Code plugins that are installed and enabled for a project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::document::{Format, Node, Value};
use super::entry::{Client, Entry, Scope};
use super::faults::Faults;
use super::server::{self, Source};
use crate::base::files;
use crate::settings::Places;

/// An entry of `enabledPlugins` in a settings file.
pub(super) struct Wish {
    /// `name@marketplace`.
    pub(super) id: String,
    pub(super) is_on: bool,
    pub(super) scope: Scope,
}

/// `folders` are those that the project goes by. Of several wishes about one plugin, the first counts.
pub(super) fn servers(
    places: &Places,
    folders: &[&Path],
    wishes: &[Wish],
    is_off: &dyn Fn(&String) -> bool,
    faults: &mut Faults,
) -> Vec<Entry> {
    let mut seen = HashSet::new();
    let enabled: Vec<&Wish> = wishes.iter().filter(|wish| seen.insert(&wish.id) && wish.is_on).collect();
    if enabled.is_empty() {
        return Vec::new();
    }
    let plugins = places.claude_folder().join("plugins");
    let installed = faults.read(&plugins.join("installed_plugins.json"), Format::Json).unwrap_or_default();
    let mut servers = Vec::new();
    for Wish { id, .. } in enabled {
        let Some(root) = install_folder(&installed, id, folders) else { continue };
        let data = plugins.join("data").join(id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"));
        // A project may switch on a plugin that the user has not, and must then be asked about like its own entries.
        let is_users = wishes.iter().any(|wish| wish.id == *id && wish.is_on && wish.scope == Scope::User);
        let decided_in = if is_users { Scope::Plugin } else { Scope::Project };
        let plugin = id.split('@').next().unwrap_or(id);
        let mut names = HashSet::new();
        for (file, mut table) in tables(&root, faults) {
            fill_in(&mut table, &[("${CLAUDE_PLUGIN_ROOT}", &root), ("${CLAUDE_PLUGIN_DATA}", &data)]);
            let source = Source { client: Client::Claude, scope: Scope::Plugin, file: &file };
            let entries = table.entries().unwrap_or_default().iter().filter(|(_, node)| node.entries().is_some());
            for (name, node) in entries.filter(|(name, _)| names.insert(name.clone())) {
                let is_off = is_off(&format!("plugin:{plugin}:{name}"));
                servers.push(Entry { decided_in, ..server::read(source, name, node, is_off, faults) });
            }
        }
    }
    servers
}

/// A plugin has one record for each place that it was installed for. Older releases kept a single record.
fn install_folder(installed: &Node, id: &str, folders: &[&Path]) -> Option<PathBuf> {
    let records = installed.get("plugins")?.get(id)?;
    let records = records.items().unwrap_or(std::slice::from_ref(records));
    let project = |record: &Node| record.get("projectPath").and_then(Node::text).map(PathBuf::from);
    let here = records.iter().find(|record| project(record).is_some_and(|path| folders.contains(&path.as_path())));
    let record = here.or_else(|| records.iter().find(|record| project(record).is_none()))?;
    Some(PathBuf::from(record.get("installPath")?.text()?)).filter(|folder| folder.is_absolute())
}

/// Each table of servers with its file: those that the manifest holds or names, and then `.mcp.json`.
fn tables(root: &Path, faults: &mut Faults) -> Vec<(PathBuf, Node)> {
    let manifest_file = root.join(".claude-plugin/plugin.json");
    let manifest = faults.read(&manifest_file, Format::Json).unwrap_or_default();
    let listed = manifest.get("mcpServers").map(|node| node.items().unwrap_or(std::slice::from_ref(node)));
    let (mut tables, mut named) = (Vec::new(), Vec::new());
    for node in listed.unwrap_or_default() {
        match node.text() {
            Some(path) => named.push(files::normalize(&root.join(path))),
            None => tables.push((manifest_file.clone(), node.clone())),
        }
    }
    // A bundle, such as a `.mcpb` file, is an archive.
    named.retain(|file| file.extension().is_some_and(|end| end == "json") && *file != root.join(".mcp.json"));
    for file in named.into_iter().chain([root.join(".mcp.json")]) {
        // Unlike a project, a plugin may leave out the key `mcpServers`.
        let table = faults.read(&file, Format::StrictJson).map(|top| top.get("mcpServers").cloned().unwrap_or(top));
        tables.extend(table.map(|table| (file, table)));
    }
    tables
}

fn fill_in(node: &mut Node, folders: &[(&str, &Path)]) {
    match &mut node.value {
        Value::Text(text) => {
            folders.iter().for_each(|(name, folder)| *text = text.replace(name, &files::path_text(folder)));
        }
        Value::List(items) => items.iter_mut().for_each(|item| fill_in(item, folders)),
        Value::Map(entries) => entries.iter_mut().for_each(|(_, value)| fill_in(value, folders)),
        Value::Null | Value::Unquoted(_) => {}
    }
}
