//! Each client's files, read as that client reads them.

use super::*;

const SERVERS: &str = "select concat_ws(' ', client, tool, scope, state) from tool_servers order by all";

#[test]
fn claude_code_rejects_a_whole_file_for_one_comment_and_loads_those_of_parent_folders() {
    let scratch = Scratch::new();
    let run = json!({"command": "run"});
    scratch.write(".mcp.json", "{\"mcpServers\": {\n// ours\n\"db\": {\"command\": \"run\"}}}");
    declare(&scratch, "~/code/.mcp.json", json!({"db": run, "near": run}));
    declare(&scratch, "~/.mcp.json", json!({"near": run, "far": run}));
    let audit = scratch.audit(&["tools"]);
    let [rejected] = audit.findings("tools/bad-config")[..] else { panic!("{audit:?}") };
    assert_has(&rejected["message"], "Claude Code rejects the whole file");
    assert_eq!((&rejected["line"], audit.status), (&json!(2), 0));
    let expected = [
        "claude db project enabled",
        "claude db project invalid",
        "claude far project enabled",
        "claude near project enabled",
        "claude near project shadowed",
    ];
    assert_eq!(scratch.query(SERVERS), expected);
}

#[test]
fn a_probe_does_what_claude_code_would() {
    let scratch = Scratch::new();
    scratch.write("allowed-tools.yaml", inventory::POLICY);
    let with = |name: &str, key: &str, value: Value| {
        let mut entry = stand_in_as(&scratch, "fine", name);
        entry[key] = value;
        entry
    };
    scratch.write("server/run.sh", include_str!("server.sh"));
    let relative = json!({"command": "/bin/sh", "args": ["run.sh", "fine", "cwd"], "cwd": "server"});
    let servers = json!({
        "cwd": relative,
        "off": with("off", "disabled", json!(true)),
        "number": with("number", "env", json!({"LOGS": scratch.root, "PORT": 80})),
        "local": with("local", "type", json!("local")),
        "old": stand_in(&scratch, "empty-cursor"),
        "new": stand_in(&scratch, "modern-empty-cursor"),
    });
    declare(&scratch, ".mcp.json", servers);
    let probed = Probed::trusting(&scratch, &[]);
    probed.expect("cwd", "unreachable not-checked", "run.sh");
    probed.expect("off", "healthy not-checked", "3 tools");
    probed.expect("number", "unknown not-checked", "not valid");
    probed.expect("local", "unknown not-checked", "not valid");
    probed.expect("old", "healthy not-checked", "1 tool;");
    probed.expect("new", "healthy not-checked", "2 tools");
    assert_eq!(probed.audit.subjects("tools/bad-config"), ["cwd", "local", "number", "off"]);
    assert!(probed.audit.subjects("tools/unlisted").contains(&"off"));
}

#[test]
fn codex_merges_a_projects_table_and_only_a_changed_launch_needs_consent() {
    let scratch = Scratch::new();
    let table = |name: &str, more: &str| {
        let Value::Object(entry) = stand_in_as(&scratch, "fine", name) else { unreachable!() };
        let (command, args, logs) = (&entry["command"], &entry["args"], &entry["env"]["LOGS"]);
        format!("[mcp_servers.{name}]\ncommand = {command}\nargs = {args}\nenv = {{ LOGS = {logs} }}\n{more}\n")
    };
    scratch.write(
        "~/.codex/config.toml",
        table("narrowed", "") + &table("changed", "") + &table("woken", "enabled = false"),
    );
    let projects = "[mcp_servers.narrowed]\nenabled_tools = ['a']\n[mcp_servers.changed.env]\nMODE = 'x'\n\
                    [mcp_servers.woken]\nenabled = true";
    scratch.write(".codex/config.toml", projects);
    let probed = Probed::by(&scratch, &mut scratch.command(&["audit", "tools", "--probe", "--format", "json"]));
    assert_eq!(probed.audit.subjects("tools/bad-config"), [""; 0]);
    probed.expect("narrowed", "healthy not-checked", "3 tools");
    probed.expect("changed", "unknown not-checked", "is not approved");
    probed.expect("woken", "unknown not-checked", "is not approved");
    Probed::trusting(&scratch, &[]).expect("changed", "healthy not-checked", "3 tools");
    assert_has(log(&scratch, "changed", "env"), "MODE=x");
}

#[test]
fn the_servers_of_enabled_plugins_are_read() {
    let scratch = Scratch::new();
    let folder = |name: &str| scratch.path(format!("~/.claude/plugins/cache/market/{name}/1.0"));
    let names = ["bare", "inline", "off", "elsewhere"];
    let mut plugins: Value =
        names.iter().map(|name| (format!("{name}@market"), json!([{"installPath": folder(name)}]))).collect();
    plugins["elsewhere@market"][0]["projectPath"] = json!("/another/project");
    scratch.write("~/.claude/plugins/installed_plugins.json", json!({"version": 2, "plugins": plugins}).to_string());
    let enabled = json!({"bare@market": true, "off@market": true, "elsewhere@market": true});
    scratch.write("~/.claude/settings.json", json!({"enabledPlugins": enabled}).to_string());
    scratch.write(".claude/settings.json", r#"{"enabledPlugins": {"inline@market": true, "off@market": false}}"#);
    let entry = |name: &str| {
        let args = ["${CLAUDE_PLUGIN_ROOT}/server.sh", "fine", name];
        json!({name: {"command": "/bin/sh", "args": args, "env": {"LOGS": scratch.root}}})
    };
    for name in names {
        scratch.write(folder(name).join("server.sh"), include_str!("server.sh"));
        match name {
            "inline" => scratch
                .write(folder(name).join(".claude-plugin/plugin.json"), json!({"mcpServers": entry(name)}).to_string()),
            _ => scratch.write(folder(name).join(".mcp.json"), entry(name).to_string()),
        };
    }
    let probed = Probed::by(&scratch, &mut scratch.command(&["audit", "tools", "--probe", "--format", "json"]));
    probed.expect("bare", "healthy not-checked", "3 tools");
    // Only the project's settings switch this one on.
    probed.expect("inline", "unknown not-checked", "is not approved");
    assert_eq!(scratch.query(SERVERS), ["claude bare plugin enabled", "claude inline plugin enabled"]);
}

#[test]
fn servers_where_their_client_does_not_look_are_reported_and_not_listed() {
    let scratch = Scratch::new();
    let run = json!({"command": "run"});
    let mixed = json!({"mcpServers": {"read": run}, "servers": {"read": run}, "beside": run});
    scratch.write(".mcp.json", mixed.to_string());
    declare(&scratch, "~/.claude/mcp.json", json!({"home": run, "read": run}));
    declare(&scratch, "~/.claude/settings.json", json!({"settings": run}));
    scratch.write(".claude/.mcp.json", json!({"bare": run}).to_string());
    scratch.write(".claude/mcp.json", "{ not JSON");
    declare(&scratch, ".codex/mcp.json", json!({"json": run}));
    scratch.write("~/.codex/config.toml", "[mcp_servers.docs]\ncommand = 'run'\n[mcp.servers.dotted]\ncommand = 'run'");
    declare(&scratch, "~/.gemini/mcp.json", json!({"read": run}));
    let audit = scratch.audit(&["tools"]);
    let mut said: Vec<&str> =
        audit.findings("tools/bad-config").iter().map(|it| it["message"].as_str().unwrap()).collect();
    said.sort_unstable();
    let expected = [
        "bare is declared in .mcp.json, which Claude Code does not read in that folder",
        "beside is at the top level, but Claude Code reads servers under mcpServers",
        "home is declared in mcp.json, which Claude Code does not read in that folder",
        "json is declared in mcp.json, which Codex does not read in that folder",
        "read is declared in mcp.json, which Gemini CLI does not read in that folder",
        "settings is declared in a settings file, where Claude Code ignores servers",
        "the servers are under mcp.servers, but Codex reads mcp_servers",
    ];
    assert_eq!((said, audit.status), (expected.into(), 0));
    assert_eq!(scratch.query(SERVERS), ["claude read project enabled", "codex docs user enabled"]);
}
