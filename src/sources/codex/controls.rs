//! How Codex is configured.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value as Json, json};

use crate::base::edits::{Change, Edit};
use crate::base::files;
use crate::base::text::pattern;
use crate::ingest::controls::{Controls, InForce, Owner, Permit, Remedy, Setup, Site};
use crate::profile::lever::Lever;

/// It compacts on reaching this value, and keeps no reserve.
const LIMIT: [&str; 1] = ["model_auto_compact_token_limit"];
const PLAN_TOOL: [&str; 3] = ["tools", "update_plan", "enabled"];
const SUBAGENT_MODEL: [&str; 2] = ["agents", "default_subagent_model"];
const RULES: &str = "rules/default.rules";

static ALLOWED_PREFIX: LazyLock<Regex> =
    pattern!(r#"(?m)^prefix_rule\(\s*pattern\s*=\s*(\[[^\[\]]*\])\s*,\s*decision\s*=\s*"allow""#);

pub(super) const CONTROLS: Controls = Controls {
    files: |site| {
        let in_project = site.root.join(".codex/config.toml");
        vec![(Owner::User, site.places.codex_folder().join("config.toml")), (Owner::Project, in_project)]
    },
    in_force,
    remedy,
    known_since: |lever| matches!(lever, Lever::Off(_) | Lever::Allow(_) | Lever::DropPlans).then_some("0.177.4"),
    compacts_anyway_at: 244_800,
    summary_tokens: 2000,
    compaction_s: 40.0,
    longest_wait_s: 300.0,
    own_models: Some("gpt"),
    wiring: Some(&super::wiring::WIRING),
    ..Controls::NONE
};

/// It reads the first that exists, so a new AGENTS.md would hide a file that the config names in its place.
fn instruction_files<'a>(setup: &'a Setup) -> Vec<&'a str> {
    let others = setup.value(&["project_doc_fallback_filenames"]).and_then(|(names, _)| names.as_array());
    let others = others.into_iter().flatten().filter_map(Json::as_str).filter(|name| !name.contains('/'));
    ["AGENTS.override.md", "AGENTS.md"].into_iter().chain(others).chain(["AGENTS.md"]).collect()
}

fn in_force(setup: &Setup) -> Vec<InForce> {
    let mut found = Vec::from_iter(setup.asks_for_long_waits(&instruction_files(setup)));
    found.extend(setup.value(&LIMIT).and_then(|(limit, layer)| Some(layer.pulls(Lever::CompactAt(limit.as_i64()?)))));
    found.extend(
        setup.value(&PLAN_TOOL).filter(|(is_on, _)| **is_on == false).map(|(_, it)| it.pulls(Lever::DropPlans)),
    );
    for (agent, key) in [(None, &["model"][..]), (Some("default"), &SUBAGENT_MODEL)] {
        let lever = |model: &str| Lever::Model { agent: agent.map(String::from), model: model.into() };
        found.extend(setup.word(key).map(|(model, layer)| layer.pulls(lever(model))));
    }
    for layer in &setup.layers {
        let is_off = |entry: &Json| entry.get("enabled") == Some(&Json::Bool(false));
        let skills = layer.items(&["skills", "config"]).filter(|entry| layer.owner == Owner::User && is_off(entry));
        let servers = layer.get(&["mcp_servers"]).and_then(Json::as_object).into_iter().flatten();
        let servers = servers.filter(|(_, entry)| is_off(entry)).map(|(name, _)| name.as_str());
        let off: Vec<_> =
            skills.filter_map(|entry| entry.get("name")?.as_str()).chain(servers).map(String::from).collect();
        found.extend((!off.is_empty()).then(|| layer.pulls(Lever::Off(off))));

        let file = layer.file.with_file_name(RULES);
        let rules = setup.text(&file).unwrap_or_default();
        let prefixes = ALLOWED_PREFIX.captures_iter(&rules).filter_map(|found| serde_json::from_str(&found[1]).ok());
        let allowed: Vec<String> = prefixes.map(|words: Vec<String>| words.join(" ")).collect();
        found.extend((!allowed.is_empty()).then_some(InForce { lever: Lever::Allow(allowed), file }));
    }
    found
}

fn remedy(lever: &Lever, setup: &Setup) -> Result<Remedy, String> {
    let edits = match lever {
        Lever::Cache(..) => return Err("Codex has no setting for the cache's lifetime.".into()),
        Lever::DropWaits => {
            let how = "call `write_stdin` and `wait` with `yield_time_ms: 300000`, and `wait_agent` with \
                       `timeout_ms: 300000`. They return as soon as the work is done.";
            return Ok(setup.ask_for_long_waits(&instruction_files(setup), how));
        }
        Lever::CompactAt(tokens) => vec![setup.set(&LIMIT, *tokens)?],
        Lever::Off(names) => names.iter().map(|name| switch_off(name, setup)).collect::<Result<Vec<_>, _>>()?.concat(),
        Lever::DropPlans => vec![setup.set(&PLAN_TOOL, false)?],
        Lever::Allow(rules) => rules.iter().map(|rule| allow(rule, setup)).collect::<Result<_, _>>()?,
        Lever::AcceptEdits => accept_edits(setup)?,
        Lever::Model { agent: None, model } => vec![setup.set(&["model"], model.as_str())?],
        Lever::Model { agent: Some(agent), model } => {
            let defined = setup.other_file(Owner::Project, setup.site.root.join(format!(".codex/agents/{agent}.toml")));
            let in_own_file = defined.map(|layer| Ok(layer.set(&["model"], model.as_str())));
            vec![in_own_file.unwrap_or_else(|| setup.set(&SUBAGENT_MODEL, model.as_str()))?]
        }
        Lever::TrimStart(_) | Lever::Instructions(_) => Vec::new(),
    };
    let is_for_all_agents =
        edits.iter().any(|edit| matches!(&edit.change, Change::Set { key, .. } if *key == SUBAGENT_MODEL));
    let reach = match lever {
        Lever::CompactAt(tokens) if *tokens > CONTROLS.compacts_anyway_at => {
            Some("Codex compacts at 90% of a model's window at the latest.")
        }
        Lever::Allow(_) => Some("What such a rule admits runs outside the sandbox."),
        _ => is_for_all_agents.then_some("Every subagent without a file of its own then uses it."),
    };
    let root = files::path_text(setup.site.root);
    let is_trusted = setup.word(&["projects", &root, "trust_level"]).is_some_and(|(level, _)| level == "trusted");
    let needs_trust = !is_trusted && edits.iter().any(|edit| edit.file.starts_with(setup.site.root));
    Ok(Remedy::of(edits)
        .noting(reach)
        .noting(needs_trust.then_some("Codex reads that file only in a project that you have trusted.")))
}

/// Codex ignores a project's list of skills, and refuses to start if a file turns off a server that none defines.
fn switch_off(name: &str, setup: &Setup) -> Result<Vec<Edit>, String> {
    let Site { skills, servers, .. } = &setup.site;
    let mut edits = Vec::new();
    if skills.contains(name) {
        edits.push(setup.layer(Owner::User)?.append(&["skills", "config"], json!({ "name": name, "enabled": false })));
    }
    if servers.contains(name) {
        let is_it =
            |defined: &&String| defined.replace(|c: char| !c.is_ascii_alphanumeric(), "_") == name.replace('-', "_");
        let defined = setup.layers.iter().rev().find_map(|layer| {
            let server = layer.get(&["mcp_servers"])?.as_object()?.keys().find(is_it)?;
            Some(layer.set(&["mcp_servers", server, "enabled"], false))
        });
        edits.push(defined.ok_or_else(|| format!("No config.toml here defines the server {name}."))?);
    }
    Ok(edits)
}

fn allow(rule: &str, setup: &Setup) -> Result<Edit, String> {
    let words = match Permit::of(rule) {
        Permit::Command(words) if !words.is_empty() => words.split_whitespace().map(|word| json!(word).to_string()),
        _ => return Err("Codex's rules admit only commands, by their first words.".into()),
    };
    let line = format!("prefix_rule(pattern=[{}], decision=\"allow\")", words.collect::<Vec<_>>().join(", "));
    let file: PathBuf = setup.layer(Owner::Project)?.file.with_file_name(RULES);
    Ok(Edit { file, change: Change::AddLine(line) })
}

/// In a trusted project, Codex edits unasked unless a setting says otherwise.
fn accept_edits(setup: &Setup) -> Result<Vec<Edit>, String> {
    let strict = [("sandbox_mode", "read-only", "workspace-write"), ("approval_policy", "untrusted", "on-request")];
    let strict = strict.into_iter().filter(|(key, value, _)| setup.word(&[key]).is_some_and(|(set, _)| set == *value));
    let edits = strict.map(|(key, _, usual)| setup.set(&[key], usual)).collect::<Result<Vec<_>, _>>()?;
    if edits.is_empty() { Err("Codex edits a trusted project unasked already.".into()) } else { Ok(edits) }
}
