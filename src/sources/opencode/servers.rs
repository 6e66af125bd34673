//! Finds the names of the MCP servers in the client's config, since a tool that is logged as `SERVER_TOOL` does not show
//! where its server's name ends, or that it has one. A config also holds keys, so nothing else is taken from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use regex::Regex;

use super::CLIENTS;
use crate::base::bounds::Bounds;
use crate::base::text::pattern;
use crate::ingest::json::Reason;
use crate::settings::Places;
use crate::settings::projects::checkout_of;

/// The client fills these in before it parses a config, so they may stand outside quotes.
static PLACEHOLDER: LazyLock<Regex> = pattern!(r#"\{(?:env|file):[^}"\n]+\}"#);

/// The servers of the folders that one session has worked in. A config is read only once a tool's name calls for it.
#[derive(Default)]
pub(super) struct Servers {
    by_folder: BTreeMap<Option<String>, Vec<String>>,
    /// Each names a config that could not be read.
    pub(super) faults: Vec<Reason>,
}

/// How the client spells a server in the names of its tools.
pub(super) fn spelt(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

impl Servers {
    /// The server that a tool belongs to, and the rest of its name. One server's name may begin with another's, so the longest wins.
    pub(super) fn split<'t>(
        &mut self,
        tool: &'t str,
        folder: Option<&str>,
        places: &Places,
    ) -> Option<(&'t str, &'t str)> {
        if !tool.contains('_') {
            return None;
        }
        let servers = self.by_folder.entry(folder.map(String::from)).or_insert_with(|| {
            let folder = folder.map(Path::new).filter(|folder| folder.is_absolute());
            let bounds = folder.map(|folder| places.bounds(folder)).unwrap_or_default();
            let mut servers = Vec::new();
            for file in configs(folder, places) {
                match servers_in(&file, &bounds) {
                    Ok(names) => servers.extend(names),
                    Err(error) => self.faults.push(format!("its MCP servers are not known: {error:#}")),
                }
            }
            servers
        });
        let mut splits = tool.rmatch_indices('_').map(|(at, _)| (&tool[..at], &tool[at + 1..]));
        splits.find(|(server, _)| servers.iter().any(|name| name == server))
    }
}

/// The user's configs, and those from a working folder up to the top of its checkout.
fn configs(folder: Option<&Path>, places: &Places) -> Vec<PathBuf> {
    let above = folder.and_then(checkout_of).and_then(Path::parent);
    let project = folder.into_iter().flat_map(Path::ancestors).take_while(|folder| Some(*folder) != above);
    let (mut files, mut folders) = (Vec::new(), Vec::from_iter(project.clone().map(PathBuf::from)));
    for client in CLIENTS {
        let global = places.moved_by("XDG_CONFIG_HOME", ".config").join(client.name);
        files.push(global.join("config.json"));
        files.extend(places.path_variable(client.config_variable));
        folders.push(global);
        folders.extend(places.path_variable(client.config_folder_variable));
        for folder in project.clone().chain([&*places.home]) {
            folders.extend(client.own_folders.iter().map(|name| folder.join(name)));
        }
    }
    let names = CLIENTS.iter().flat_map(|client| ["json", "jsonc"].map(|ending| format!("{}.{ending}", client.name)));
    files.extend(names.flat_map(|name| folders.iter().map(move |folder| folder.join(&name))));
    files.sort();
    files.dedup();
    files
}

/// 1.x lists the servers under `mcp`, and 2.x also under `mcp.servers`.
fn servers_in(file: &Path, bounds: &Bounds) -> Result<Vec<String>> {
    let text = bounds.read_text(file)?.unwrap_or_default();
    let text = PLACEHOLDER.replace_all(&text, "0");
    let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &ParseOptions::default())
        .with_context(|| format!("{} is not valid JSON", file.display()))?;
    let mcp = parsed.value.as_ref().and_then(ast::Value::as_object).and_then(|config| config.get_object("mcp"));
    let lists = [mcp, mcp.and_then(|mcp| mcp.get_object("servers"))];
    Ok(lists
        .into_iter()
        .flatten()
        .flat_map(|list| &list.properties)
        .map(|server| spelt(server.name.as_str()))
        .collect())
}
