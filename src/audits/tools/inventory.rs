//! Joins the policy to the clients' servers: what is stored about both, and which entries stand for each tool.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::clients::Declared;
use super::entry::{Client, Entry, Launch, Scope, State, Transport, key};
use super::expand::Surroundings;
use super::faults::Faults;
use super::health::{Cause, Obstacle};
use super::policy::Grant;
use crate::audits::Context;
use crate::base::files;

#[derive(Serialize)]
struct GrantRow<'a> {
    tool: &'a str,
    key: String,
    level: &'a str,
    holder: Option<&'a str>,
    is_mcp: Option<bool>,
    scopes: &'a [String],
    health_endpoint: Option<String>,
    credential_env: Option<&'a str>,
    file: String,
    line: u64,
}

#[derive(Serialize)]
struct ServerRow<'a> {
    tool: &'a str,
    key: String,
    client: Client,
    scope: Scope,
    state: State,
    transport: Option<Transport>,
    target: Option<String>,
    variables: BTreeSet<&'a str>,
    file: String,
    line: u64,
}

pub(super) fn store(context: &Context, grants: &[Grant], servers: &[Entry]) -> Result<()> {
    let grants = grants.iter().map(|Grant { entry, level, holder, is_mcp, scopes }| GrantRow {
        tool: &entry.name,
        key: key(&entry.name),
        level,
        holder: holder.as_deref(),
        is_mcp: *is_mcp,
        scopes,
        health_endpoint: entry.launch.as_ref().map(Launch::target),
        credential_env: entry.launch.as_ref().and_then(|launch| launch.variables().pop_first()),
        file: files::path_text(&entry.file),
        line: entry.line,
    });
    context.replace("inspected.tool_grants", &grants.collect::<Vec<_>>())?;
    let servers = servers.iter().map(|server| ServerRow {
        tool: &server.name,
        key: key(&server.name),
        client: server.client,
        scope: server.scope,
        state: server.state,
        transport: server.launch.as_ref().map(Launch::transport),
        target: server.launch.as_ref().map(Launch::target),
        variables: server.launch.as_ref().map(Launch::variables).unwrap_or_default(),
        file: files::path_text(&server.file),
        line: server.line,
    });
    context.replace("inspected.tool_servers", &servers.collect::<Vec<_>>())
}

/// A client that misses a variable starts the server all the same, with a useless value. But the client
/// may run in another shell than the audit, so this is only a note.
pub(super) fn note_unset_variables(declared: &Declared, surroundings: &Surroundings, faults: &mut Faults) {
    for server in declared.servers.iter().filter(|server| server.state == State::Enabled) {
        let mut unset = server.launch.as_ref().map(|launch| surroundings.unset(launch)).unwrap_or_default();
        unset.retain(|name| server.client != Client::Claude || !declared.claude_variables.contains(*name));
        if !unset.is_empty() {
            let names = Vec::from_iter(unset).join(", ");
            let message = format!("{} needs {names}, which is not set or is empty", server.name);
            let fix = format!("Export {names} in the shell that starts the agent client.");
            faults.note(&server.file, server.line, Some(&server.name), &message, &fix);
        }
    }
}

/// An entry that gets a row in the health report, with the way to reach it or the reason that there is none.
pub(super) type Candidate<'a> = (&'a Entry, Result<&'a Launch, Obstacle>);

/// Each tool's distinct ways of being reached, by name. A tool that has none appears once.
pub(super) fn candidates<'a>(grants: &'a [Grant], servers: &'a [Entry]) -> Vec<Candidate<'a>> {
    let mut tools: BTreeMap<String, (Vec<&Entry>, Vec<&Grant>)> = BTreeMap::new();
    for server in servers.iter().filter(|server| server.state != State::Shadowed) {
        tools.entry(key(&server.name)).or_default().0.push(server);
    }
    for grant in grants {
        tools.entry(key(&grant.entry.name)).or_default().1.push(grant);
    }
    tools.into_values().flat_map(|(servers, grants)| candidates_of_tool(servers, grants)).collect()
}

fn candidates_of_tool<'a>(servers: Vec<&'a Entry>, grants: Vec<&'a Grant>) -> Vec<Candidate<'a>> {
    let mut usable: Vec<&Entry> = servers.iter().copied().filter(|server| server.state == State::Enabled).collect();
    // A handshake says more than an endpoint does, unless the policy means another tool of the same name.
    let has_server = !usable.is_empty();
    usable.extend(grants.iter().filter(|grant| !has_server || grant.is_mcp == Some(false)).map(|grant| &grant.entry));
    let mut candidates: Vec<Candidate> = Vec::new();
    for entry in usable {
        // The user's entry starts in another folder and needs no consent, so it never stands for the project's.
        let is_twin = |other: &Entry| other.launch == entry.launch && other.decided_in == entry.decided_in;
        if let Some(launch) = entry.launch.as_ref().filter(|_| !candidates.iter().any(|(other, _)| is_twin(other))) {
            candidates.push((entry, Ok(launch)));
        }
    }
    if !candidates.is_empty() {
        return candidates;
    }
    let invalid = servers.iter().find(|server| server.state == State::Invalid);
    let (entry, cause, detail, remedy) = match (invalid, servers.first(), grants.first()) {
        (Some(server), ..) => {
            (*server, Cause::Invalid, "its entry is not valid", "Correct the entry; see tools/bad-config.")
        }
        (_, Some(server), _) => {
            (*server, Cause::Disabled, "it is disabled", "Enable it in the client if agents need it.")
        }
        (_, _, Some(grant)) if grants.iter().all(|grant| grant.is_mcp == Some(false)) => (
            &grant.entry,
            Cause::NoEndpoint,
            "the policy gives it no health_endpoint",
            "Add a health_endpoint to its entry in the policy.",
        ),
        (_, _, Some(grant)) => (
            &grant.entry,
            Cause::NoServer,
            "the policy allows it, but no client declares a server of that name",
            "Declare the server in .mcp.json or your client's config, or take it out of the policy.",
        ),
        (None, None, None) => return Vec::new(),
    };
    vec![(entry, Err(Obstacle::new(cause, detail, remedy)))]
}
