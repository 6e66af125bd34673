//! How Claude Code is configured.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::{Value as Json, json};

use crate::base::edits::{Change, Edit};
use crate::ingest::controls::{Controls, InForce, Layer, Owner, Permit, Remedy, Setup, Site};
use crate::profile::lever::{Lever, Lifetime, Role};

/// It compacts this far below `autoCompactWindow`.
const RESERVE_TOKENS: i64 = 33_000;

/// It ignores a smaller `autoCompactWindow` without a word.
const WINDOWS: RangeInclusive<i64> = 100_000..=1_000_000;

const WINDOW_VARIABLE: &str = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const SUBAGENT_MODEL: [&str; 2] = ["env", "CLAUDE_CODE_SUBAGENT_MODEL"];
const MODE: [&str; 2] = ["permissions", "defaultMode"];
const TO_DO_TOOLS: [&str; 5] = ["TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"];
const INSTRUCTION_FILES: [&str; 2] = [".claude/CLAUDE.md", "CLAUDE.md"];

pub(super) const CONTROLS: Controls = Controls {
    files,
    in_force,
    remedy,
    known_since: |lever| match lever {
        Lever::Cache(..) => Some("2.1.243"),
        Lever::CompactAt(_) => Some("2.1.159"),
        Lever::Off(_) => Some("2.1.358"),
        _ => None,
    },
    command_rule,
    compacts_at: *WINDOWS.start() - RESERVE_TOKENS..=*WINDOWS.end() - RESERVE_TOKENS,
    compacts_anyway_at: 200_000 - RESERVE_TOKENS,
    summary_tokens: 11_000,
    compaction_s: 60.0,
    longest_wait_s: 600.0,
    own_models: Some("claude"),
    wiring: Some(&super::wiring::WIRING),
};

fn command_rule(words: &str) -> String {
    format!("Bash({words} *)")
}

fn files(site: &Site) -> Vec<(Owner, PathBuf)> {
    let policy = if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
    let policy = site.places.system_folder(policy).map(|folder| folder.join("managed-settings.json"));
    let own = [
        (Owner::User, site.places.claude_folder().join("settings.json")),
        (Owner::Project, site.root.join(".claude/settings.json")),
        (Owner::Local, site.root.join(".claude/settings.local.json")),
    ];
    own.into_iter().chain(policy.map(|file| (Owner::Administrator, file))).collect()
}

/// A lifetime's key, and the variable that overrides it.
fn lifetime_names(role: Role) -> (&'static str, &'static str) {
    match role {
        Role::Lead => ("promptCacheTtl", "CLAUDE_CODE_PROMPT_CACHE_TTL"),
        Role::Subagent => ("subagentPromptCacheTtl", "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL"),
    }
}

/// A variable's value is text, but people also write numbers there.
fn variable<'a>(setup: &'a Setup, name: &str) -> Option<(String, &'a Layer)> {
    let (value, layer) = setup.value(&["env", name])?;
    Some((value.as_str().map_or_else(|| value.to_string(), String::from), layer))
}

fn switched_on<'a>(setup: &'a Setup, name: &str) -> Option<&'a Layer> {
    variable(setup, name).filter(|(value, _)| ["1", "true"].contains(&value.as_str())).map(|(_, layer)| layer)
}

fn lifetime<'a>(setup: &'a Setup, role: Role) -> Option<(Lifetime, &'a Layer)> {
    let (key, overriding) = lifetime_names(role);
    let named = |(word, layer): (&str, &'a Layer)| Some((Lifetime::named(word)?, layer));
    (switched_on(setup, "FORCE_PROMPT_CACHING_5M").map(|layer| (Lifetime::FiveMinutes, layer)))
        .or_else(|| setup.word(&["env", overriding]).and_then(named))
        .or_else(|| setup.word(&[key]).and_then(named))
        .or_else(|| switched_on(setup, "ENABLE_PROMPT_CACHING_1H").map(|layer| (Lifetime::Hour, layer)))
}

/// A model's own window overrides the general one.
fn window_key(model: &str) -> [&str; 3] {
    ["modelSettings", model, "autoCompactWindow"]
}

fn models_with_windows<'a>(setup: &'a Setup) -> BTreeSet<&'a str> {
    let models = setup.layers.iter().filter_map(|layer| layer.get(&["modelSettings"])?.as_object()).flatten();
    models.map(|(model, _)| model.as_str()).filter(|model| setup.value(&window_key(model)).is_some()).collect()
}

/// The highest that any model has.
fn window<'a>(setup: &'a Setup) -> Option<(i64, &'a Layer)> {
    let by_variable = variable(setup, WINDOW_VARIABLE).and_then(|(value, layer)| Some((value.parse().ok()?, layer)));
    let by_key = || setup.value(&["autoCompactWindow"]).and_then(|(value, layer)| Some((value.as_i64()?, layer)));
    let of_models = models_with_windows(setup).into_iter().filter_map(|model| setup.value(&window_key(model)));
    let of_models = of_models.filter_map(|(value, layer)| Some((value.as_i64()?, layer)));
    let highest = || of_models.chain([by_key().filter(|(tokens, _)| tokens >= WINDOWS.start())?]).max_by_key(|it| it.0);
    let (tokens, layer) = by_variable.or_else(highest)?;
    Some((i64::clamp(tokens, *WINDOWS.start(), *WINDOWS.end()), layer))
}

/// How a server is spelt in the names of its tools.
fn as_in_tools(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn rules<'a>(layer: &'a Layer, list: &'a str) -> impl Iterator<Item = &'a str> {
    layer.get(&["permissions", list]).and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str)
}

fn in_force(setup: &Setup) -> Vec<InForce> {
    let mut found = Vec::new();
    for role in [Role::Lead, Role::Subagent] {
        found.extend(lifetime(setup, role).map(|(lifetime, layer)| layer.pulls(Lever::Cache(role, lifetime))));
    }
    found.extend(window(setup).map(|(tokens, layer)| layer.pulls(Lever::CompactAt(tokens - RESERVE_TOKENS))));
    let accepts_edits = |(mode, _): &(&str, _)| ["acceptEdits", "auto", "bypassPermissions"].contains(mode);
    found.extend(setup.word(&MODE).filter(accepts_edits).map(|(_, layer)| layer.pulls(Lever::AcceptEdits)));
    found.extend(setup.asks_for_long_waits(&INSTRUCTION_FILES));

    let model = |agent: Option<&str>, (model, layer): (&str, &Layer)| {
        layer.pulls(Lever::Model { agent: agent.map(String::from), model: model.into() })
    };
    found.extend(setup.word(&["model"]).map(|set| model(None, set)));
    found.extend(setup.word(&SUBAGENT_MODEL).map(|set| model(Some("general-purpose"), set)));
    found.extend(setup.site.agent_models());

    for layer in &setup.layers {
        let skills = layer.get(&["skillOverrides"]).and_then(Json::as_object).into_iter().flatten();
        let is_hidden = |name: &&String| {
            setup.word(&["skillOverrides", name]).is_some_and(|(how, _)| ["off", "user-invocable-only"].contains(&how))
        };
        let denied = layer.items(&["deniedMcpServers"]).filter_map(|entry| entry.get("serverName"));
        let servers = denied.chain(layer.items(&["disabledMcpjsonServers"])).filter_map(Json::as_str).map(as_in_tools);
        let off: Vec<String> = skills.map(|(name, _)| name).filter(is_hidden).cloned().chain(servers).collect();
        found.extend((!off.is_empty()).then(|| layer.pulls(Lever::Off(off))));

        // A rule without a wildcard admits one exact command, and the logs do not keep a command's arguments.
        let is_general = |rule: &&str| rule.ends_with("*)") || !rule.contains('(');
        let allowed: Vec<String> = rules(layer, "allow").filter(is_general).map(String::from).collect();
        found.extend((!allowed.is_empty()).then(|| layer.pulls(Lever::Allow(allowed))));
        found.extend(rules(layer, "deny").any(|rule| rule == TO_DO_TOOLS[0]).then(|| layer.pulls(Lever::DropPlans)));
    }
    found
}

fn remedy(lever: &Lever, setup: &Setup) -> Result<Remedy, String> {
    let project = setup.layer(Owner::Project)?;
    // A variable beats its key, so where a file sets it, the project has to set it too.
    let set = |key: &str, variable: &str, value: Json| match setup.value(&["env", variable]) {
        Some(_) => setup.set(&["env", variable], value.as_str().map_or_else(|| value.to_string(), String::from)),
        None => setup.set(&[key], value),
    };
    Ok(match lever {
        Lever::Cache(role, lifetime) => {
            if let (Some(layer), Lifetime::Hour) = (switched_on(setup, "FORCE_PROMPT_CACHING_5M"), lifetime) {
                return Err(format!("`FORCE_PROMPT_CACHING_5M` in {} overrides it.", layer.file.display()));
            }
            let (key, variable) = lifetime_names(*role);
            Remedy::of([set(key, variable, lifetime.name().into())?])
        }
        Lever::CompactAt(tokens) => {
            if let Some((_, layer)) = variable(setup, "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") {
                return Err(format!(
                    "`CLAUDE_AUTOCOMPACT_PCT_OVERRIDE` in {} sets it as a share.",
                    layer.file.display()
                ));
            }
            let window = tokens + RESERVE_TOKENS;
            let of_models = models_with_windows(setup).into_iter().map(|model| setup.set(&window_key(model), window));
            let edits = [set("autoCompactWindow", WINDOW_VARIABLE, window.into())].into_iter().chain(of_models);
            Remedy::of(edits.collect::<Result<Vec<_>, _>>()?)
                .noting(Some("Claude Code compacts 33,000 tokens below that setting."))
        }
        Lever::Off(names) => {
            let edits = names.iter().map(|name| switch_off(name, setup, project)).collect::<Result<Vec<_>, _>>()?;
            Remedy::of(edits.into_iter().flatten())
        }
        Lever::DropWaits => setup.ask_for_long_waits(
            &INSTRUCTION_FILES,
            "give the call the longest timeout, 600000 ms, or wait for the notice that it has ended.",
        ),
        Lever::DropPlans => Remedy::of(TO_DO_TOOLS.map(|tool| project.append(&["permissions", "deny"], tool))),
        Lever::Allow(given) => {
            Remedy::of(given.iter().map(|rule| allow(rule, setup, project)).collect::<Result<Vec<_>, _>>()?)
        }
        Lever::AcceptEdits => Remedy::of([setup.set(&MODE, "acceptEdits")?])
            .noting(Some("That mode also lets `mv` and `rm` run inside the project, and it replaces auto mode.")),
        Lever::Model { agent: None, model } => Remedy::of([setup.set(&["model"], model.as_str())?]),
        Lever::Model { agent: Some(agent), model } => agent_model(agent, model, setup)?,
        Lever::TrimStart(_) | Lever::Instructions(_) => Remedy::default(),
    })
}

/// One name may be both a skill's and a server's.
fn switch_off(name: &str, setup: &Setup, project: &Layer) -> Result<Vec<Edit>, String> {
    let Site { root, places, skills, servers, .. } = &setup.site;
    let mut edits = Vec::new();
    if skills.contains(name) {
        let command = format!("commands/{}.md", name.replace(':', "/"));
        let is_command = |folder: PathBuf| setup.text(&folder.join(&command)).is_some();
        if name.contains(':') && ![root.join(".claude"), places.claude_folder()].into_iter().any(is_command) {
            return Err(format!("{name} comes with a plugin, which can only be turned off as a whole."));
        }
        edits.push(setup.set(&["skillOverrides", name], "off")?);
    }
    if servers.contains(name) {
        let server =
            server_name(name, setup).ok_or_else(|| format!("The logs do not give the full name of {name}."))?;
        edits.push(project.append(&["deniedMcpServers"], json!({ "serverName": server })));
    }
    Ok(edits)
}

/// The setting takes a server's own name, in which the logs have replaced each dot, colon and space.
fn server_name(logged: &str, setup: &Setup) -> Option<String> {
    if !logged.contains('_') {
        return Some(logged.into());
    }
    let Site { root, places, .. } = &setup.site;
    let defined = [(Owner::Project, root.join(".mcp.json")), (Owner::User, places.home.join(".claude.json"))];
    let defined = defined.into_iter().filter_map(|(owner, file)| setup.other_file(owner, file)).find_map(|layer| {
        let servers = layer.get(&["mcpServers"])?.as_object()?;
        servers.keys().find(|name| as_in_tools(name) == logged).cloned()
    });
    defined.or_else(|| match logged.split('_').collect::<Vec<_>>()[..] {
        ["plugin", plugin, server] => Some(format!("plugin:{plugin}:{server}")),
        ["plugin", ..] | ["claude", "ai", ..] | ["", ..] => None,
        _ => Some(logged.into()),
    })
}

fn allow(rule: &str, setup: &Setup, project: &Layer) -> Result<Edit, String> {
    let permit = Permit::of(rule);
    let is_against = |other: &&str| match permit {
        Permit::Command(words) => Permit::of(other).admits_command(words),
        Permit::Tool(tool) => Permit::of(other).admits_tool(tool),
    };
    for (layer, list) in setup.layers.iter().flat_map(|layer| [(layer, "deny"), (layer, "ask")]) {
        if rules(layer, list).any(|other| is_against(&other)) {
            return Err(format!("A rule under `permissions.{list}` in {} overrides it.", layer.file.display()));
        }
    }
    let rule = if permit == Permit::Command(rule) { command_rule(rule) } else { rule.to_owned() };
    Ok(project.append(&["permissions", "allow"], rule))
}

fn agent_model(agent: &str, model: &str, setup: &Setup) -> Result<Remedy, String> {
    Ok(match setup.site.agent_file(agent) {
        Some(file) => {
            Remedy::of([Edit { file, change: Change::Set { key: vec!["model".into()], value: model.into() } }])
        }
        None if agent == "general-purpose" => Remedy::of([setup.set(&SUBAGENT_MODEL, model)?])
            .noting(Some("Agents whose file names no model then use it too.")),
        None => Remedy::by_hand(format!(
            "Define an agent named {agent} in .claude/agents, with `model: {model}`. It then replaces the one that \
             came with the client or a plugin, with its prompt."
        )),
    })
}
