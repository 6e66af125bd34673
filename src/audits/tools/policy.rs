//! Reads `allowed-tools.yaml`. It is lenient: a mistake costs one entry or one field, and is reported.

use std::path::{Path, PathBuf};

use super::document::{Format, Node};
use super::entry::{Address, Client, Entry, Launch, Scope, State, Transport};
use super::faults::Faults;
use super::redact::tidy;
use super::template::{Syntax, Template, is_variable_name};
use crate::base::{secrets, text};

pub(super) const FILE_NAME: &str = "allowed-tools.yaml";
const COMPANY_WIDE: &str = "company-wide";
/// The levels that map a name to a list of entries.
const NAMED_LEVELS: [&str; 3] = ["department", "agent", "skill"];
const FIELDS: [&str; 7] = ["name", "mcp", "scopes", "health_endpoint", "auth_method", "auth_header", "credential_env"];

/// One entry of the policy.
#[derive(Debug)]
pub(super) struct Grant {
    /// Its launch is the health endpoint, if there is one.
    pub(super) entry: Entry,
    pub(super) level: &'static str,
    pub(super) holder: Option<String>,
    pub(super) is_mcp: Option<bool>,
    pub(super) scopes: Vec<String>,
}

/// The policy's path, whether or not it exists.
pub(super) fn path(project: &Path) -> PathBuf {
    let usual = project.join(FILE_NAME);
    let short = usual.with_extension("yml");
    if !usual.exists() && short.exists() { short } else { usual }
}

/// `None` when there is no policy, or it cannot be read.
pub(super) fn read(file: &Path, faults: &mut Faults) -> Option<Vec<Grant>> {
    let root = faults.read(file, Format::Yaml)?;
    let grants = grants(&root, file, faults);
    if grants.is_empty() {
        let message = "the policy lists no tools, so nothing was compared with it";
        faults.note(file, 1, None, message, "List the tools that agents may use, or remove the file.");
    }
    Some(grants)
}

pub(super) fn grants(root: &Node, file: &Path, faults: &mut Faults) -> Vec<Grant> {
    let mut reader = Reader { file, faults, grants: Vec::new() };
    match root.get("schema_version") {
        None => reader.fault(root, None, "the policy has no schema_version", "Add `schema_version: 1` at the top."),
        Some(version) if version.text().and_then(|text| text.parse().ok()) != Some(1.0) => reader.fault(
            version,
            None,
            "schema_version is not 1, the only known version; the policy was read as version 1",
            "Set `schema_version: 1`.",
        ),
        Some(_) => {}
    }
    for (key, node) in root.entries().unwrap_or_default() {
        match NAMED_LEVELS.into_iter().find(|level| level == key) {
            Some(level) => reader.named_level(level, node),
            None if key == COMPANY_WIDE => reader.list(COMPANY_WIDE, None, node),
            None if key == "schema_version" => {}
            None => {
                let hint = text::did_you_mean(key, NAMED_LEVELS.into_iter().chain([COMPANY_WIDE]));
                let message = format!("{key} is not a level of the policy{hint}, so its entries grant nothing");
                reader.fault(node, None, &message, "Move the entries under company-wide, department, agent or skill.");
            }
        }
    }
    reader.grants
}

struct Reader<'a> {
    file: &'a Path,
    faults: &'a mut Faults,
    grants: Vec<Grant>,
}

impl Reader<'_> {
    fn fault(&mut self, node: &Node, tool: Option<&str>, message: &str, fix: &str) {
        self.faults.add(self.file, node.line, tool, message, fix);
    }

    fn named_level(&mut self, level: &'static str, node: &Node) {
        match node.entries() {
            Some(holders) => holders.iter().for_each(|(holder, list)| self.list(level, Some(holder), list)),
            None if node.is_null() || node.items().is_some_and(<[Node]>::is_empty) => {}
            None => {
                let fix = format!("Under `{level}:`, write each {level}'s name, and its list of tools below that.");
                self.fault(node, None, &format!("{level} must map names to lists of tools"), &fix);
            }
        }
    }

    fn list(&mut self, level: &'static str, holder: Option<&str>, node: &Node) {
        let place = holder.map_or_else(|| level.to_owned(), |holder| format!("{level} {holder}"));
        let fix = "Write each tool as `- name: slack`, with `mcp:` and `scopes:` below it.";
        if node.items().is_none() && !node.is_null() {
            self.fault(node, None, &format!("{place} must be a list of tools"), fix);
        }
        for item in node.items().unwrap_or_default() {
            let name = item.get("name").and_then(Node::text).or_else(|| item.text()).map(tidy);
            let Some(name) = name.filter(|name| !name.is_empty()) else {
                self.fault(item, None, &format!("an entry of {place} has no name"), fix);
                continue;
            };
            if item.text().is_some() {
                self.fault(item, Some(&name), &format!("{name} is a bare name in {place}, not an entry"), fix);
            }
            let grant = self.grant(name, level, holder, item);
            self.grants.push(grant);
        }
    }

    fn grant(&mut self, name: String, level: &'static str, holder: Option<&str>, item: &Node) -> Grant {
        // Other keys are the owner's business, unless they look like a slip of the pen.
        for (key, node) in item.entries().unwrap_or_default() {
            let hint = text::did_you_mean(key, FIELDS);
            if !FIELDS.contains(&key.as_str()) && !hint.is_empty() {
                self.fault(node, Some(&name), &format!("{name} has the unknown key {key}{hint}"), "Correct the key.");
            }
        }
        let is_mcp = self.field(item, &name, "mcp", "true or false", Node::boolean);
        let scopes = self.field(item, &name, "scopes", "a list such as [read, write]", Node::texts);
        let url = self.field(item, &name, "health_endpoint", "an http or https address", |node| {
            let is_web = |url: url::Url| matches!(url.scheme(), "http" | "https");
            node.text().map(str::trim).filter(|text| text.parse().is_ok_and(is_web))
        });
        let headers = self.credential_header(item, &name).into_iter().collect();
        let launch = url.map(|url| {
            let (url, may_speak_mcp) = (Template::parse(url, Syntax::Literal), is_mcp == Some(true));
            Launch::Address(Address {
                transport: Transport::Endpoint,
                url,
                headers,
                has_header_helper: false,
                may_speak_mcp,
            })
        });
        let entry = Entry {
            name,
            client: Client::Policy,
            scope: Scope::Project,
            decided_in: Scope::Project,
            state: State::Enabled,
            launch,
            startup_limit: None,
            file: self.file.to_owned(),
            line: item.line,
        };
        let scopes = scopes.unwrap_or_default().into_iter().map(tidy).collect();
        Grant { entry, level, holder: holder.map(tidy), is_mcp, scopes }
    }

    fn credential_header(&mut self, item: &Node, name: &str) -> Option<(String, Template)> {
        let method = self.field(item, name, "auth_method", "api_key, bearer or oauth2", |node| {
            node.text().filter(|method| ["api_key", "bearer", "oauth2", "none"].contains(method))
        });
        let header = self.field(item, name, "auth_header", "a header's name", |node| {
            node.text().filter(|header| ureq::http::HeaderName::try_from(*header).is_ok())
        });
        let variable = self.field(item, name, "credential_env", "the name of an environment variable", |node| {
            let name = node.text()?.trim_start_matches('$').trim_matches(['{', '}']);
            // A pasted credential must not be stored as though it were a name.
            Some(name).filter(|name| is_variable_name(name) && secrets::mask(name) == *name)
        })?;
        let (usual_header, prefix) =
            if method == Some("api_key") { ("X-API-Key", "") } else { ("Authorization", "Bearer ") };
        Some((header.unwrap_or(usual_header).to_owned(), Template::variable(prefix, variable)))
    }

    /// An optional field. A value that `read` refuses is reported, without being quoted.
    fn field<'n, T>(
        &mut self,
        item: &'n Node,
        name: &str,
        key: &str,
        expected: &str,
        read: impl Fn(&'n Node) -> Option<T>,
    ) -> Option<T> {
        let node = item.get(key)?;
        let value = read(node);
        if value.is_none() {
            let message = format!("{key} of {name} is not {expected}, so it is left out");
            self.fault(node, Some(name), &message, &format!("Set {key} to {expected}."));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> (Vec<Grant>, Vec<(u64, String)>) {
        let (mut faults, file) = (Faults::default(), Path::new(FILE_NAME));
        let root = faults.parse(file, text, Format::Yaml).unwrap();
        let grants = grants(&root, file, &mut faults);
        (grants, faults.found.into_iter().map(|fault| (fault.line.unwrap(), fault.message)).collect())
    }

    #[test]
    fn a_mistake_costs_one_field_and_is_placed() {
        let (grants, faults) = read_text(
            "company_wide: []\n\
             department: [slack]\n\
             agent:\n  idle:\n  ops:\n    - mcp: true\n    - jira\n    - name: pager\n      scopes: read\n      \
             health_endpont: x\n      credential_env: ghp_abcdefghijklmnopqrstuvwxyz\n      owner: ops\n",
        );
        assert_eq!(grants.iter().map(|grant| grant.entry.name.as_str()).collect::<Vec<_>>(), ["jira", "pager"]);
        let expected = [
            (1, "no schema_version"),
            (1, "did you mean company-wide?"),
            (2, "department must map names"),
            (6, "agent ops has no name"),
            (7, "jira is a bare name"),
            (10, "did you mean health_endpoint?"),
            (9, "scopes of pager is not a list"),
            (11, "credential_env of pager is not the name"),
        ];
        assert_eq!(faults.len(), expected.len(), "{faults:?}");
        for ((line, message), (expected_line, part)) in faults.iter().zip(expected) {
            assert!(*line == expected_line && message.contains(part), "{line}: {message}");
        }
    }

    #[test]
    fn the_method_chooses_the_header() {
        let header = |fields: &str| {
            let entry = format!("{{name: a, health_endpoint: 'http://localhost/', credential_env: T, {fields}}}");
            let (grants, faults) = read_text(&format!("schema_version: '1'\ncompany-wide: [{entry}]"));
            assert_eq!(faults, []);
            let (name, value) = &grants[0].entry.launch.as_ref().unwrap().named_values()[0];
            format!("{name}: {value}")
        };
        assert_eq!(header(""), "Authorization: Bearer ${T}");
        assert_eq!(header("auth_method: api_key"), "X-API-Key: ${T}");
        assert_eq!(header("auth_method: api_key, auth_header: DD-API-KEY"), "DD-API-KEY: ${T}");
    }
}
