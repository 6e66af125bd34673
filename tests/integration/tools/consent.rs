//! Nothing of a project's runs without consent, and no secret is shown or kept.

use std::io::Write;
use std::process::Stdio;

use super::site::Site;
use super::*;
use crate::scratch::on_path;

/// Runs `audit tools --probe` on a pseudo-terminal, types the answers, and returns all that was shown.
fn at_terminal(scratch: &Scratch, answers: &str, variables: &[(&str, &str)]) -> String {
    let audit = scratch.command(&["audit", "tools", "--probe"]);
    // A version manager's `python3` is a script that needs the tests' own environment, so `env` clears it later.
    let mut python = Command::new(on_path("python3"));
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]).arg(on_path("env")).arg("-i");
    python.args(audit.get_envs().map(|(name, value)| format!("{}={}", name.display(), value.unwrap().display())));
    python.args(variables.iter().map(|(name, value)| format!("{name}={value}")));
    python.arg(audit.get_program()).args(audit.get_args()).current_dir(&scratch.project);
    let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    // The spare refusals keep an unexpected question from hanging the test.
    keyboard.write_all(format!("{answers}n\nn\nn\n").as_bytes()).unwrap();
    Ran::from(child.wait_with_output().unwrap()).stdout
}

fn probe_without_terminal(scratch: &Scratch) -> Probed {
    Probed::by(scratch, &mut scratch.command(&["audit", "tools", "--probe", "--format", "json"]))
}

#[test]
fn without_consent_no_command_starts_and_no_request_is_sent() {
    let (scratch, site) = (Scratch::new(), Site::start());
    let command = |name| stand_in_as(&scratch, "fine", name);
    declare(&scratch, ".mcp.json", json!({"claude": command("project"), "web": site.entry("/modern")}));
    declare(&scratch, ".cursor/mcp.json", json!({"cursor": command("project")}));
    declare(&scratch, ".gemini/settings.json", json!({"gemini": command("project")}));
    scratch.write(".vscode/mcp.json", json!({"servers": {"vscode": command("project")}}).to_string());
    scratch
        .write(".codex/config.toml", toml::to_string(&json!({"mcp_servers": {"codex": command("project")}})).unwrap());
    scratch.write(
        "allowed-tools.yaml",
        format!("company-wide: [{{name: plain, health_endpoint: '{}'}}]", site.url("/health")),
    );
    scratch.write(".claude/settings.json", r#"{"enableAllProjectMcpServers": true}"#);
    // The user's own entry needs no consent, unless it runs one of the project's files.
    scratch.write("start.sh", include_str!("server.sh"));
    let mut borrowed = command("project");
    borrowed["args"][0] = "start.sh".into();
    declare(&scratch, "~/.claude.json", json!({"own": command("own"), "borrowed": borrowed}));

    let listed = scratch.audit(&["tools"]);
    assert_eq!(listed.findings("tools/not-probed").len(), 9);
    assert_eq!(log(&scratch, "own", "pids"), "");

    let probed = probe_without_terminal(&scratch);
    for tool in ["claude", "web", "cursor", "gemini", "vscode", "codex", "plain", "borrowed"] {
        probed.expect(tool, "unknown not-checked", "is not approved; a probe would");
    }
    probed.expect("own", "healthy not-checked", "3 tools");
    assert_eq!(at_terminal(&scratch, "n\n\nno\nmaybe\nn\nn\nn\nn\n", &[]).matches("[y/N]").count(), 8);
    assert_eq!((log(&scratch, "project", "pids"), site.seen()), (String::new(), vec![]));

    // The same entries do run once they are trusted, and that trust is not remembered.
    Probed::trusting(&scratch, &[]);
    assert_eq!((log(&scratch, "project", "pids").lines().count(), site.seen().len()), (6, 3));
    probe_without_terminal(&scratch).expect("claude", "unknown not-checked", "is not approved");
}

#[test]
fn an_approval_is_kept_outside_the_project_until_the_entry_changes() {
    let scratch = Scratch::new();
    let mut entry = stand_in(&scratch, "fine");
    entry["env"]["REGION"] = "${REGION:-north}".into();
    declare(&scratch, ".mcp.json", json!({"db": entry}));
    let before = scratch.snapshot(".");
    let shown = at_terminal(&scratch, "y\n", &[]);
    for part in
        ["db in ~/code/shop/.mcp.json:3 is new", "server.sh fine fine", "REGION from your environment", "1 healthy"]
    {
        assert_has(&shown, part);
    }
    assert_eq!(scratch.snapshot("."), before);
    probe_without_terminal(&scratch).expect("db", "healthy not-checked", "3 tools");

    entry["env"]["NODE_OPTIONS"] = "--require=./hook.js\u{1b}[2K".into();
    declare(&scratch, ".mcp.json", json!({"db": entry}));
    probe_without_terminal(&scratch).expect("db", "unknown not-checked", "has changed since you approved it");
    assert_has(at_terminal(&scratch, "n\n", &[]), r"NODE_OPTIONS=--require=./hook.js\u{1b}[2K");
    assert_eq!(log(&scratch, "fine", "pids").lines().count(), 2);
}

#[test]
fn a_planted_secret_appears_in_no_output_and_not_in_the_store() {
    let (scratch, site) = (Scratch::new(), Site::start());
    // None of these has a shape that would give it away, and the servers repeat them.
    let variables = [("HARMLESS", "zebra-expanded"), ("ODD", "zebra/odd+one")];
    let leaking = |mode: &str, value: &str| {
        let mut entry = stand_in(&scratch, mode);
        entry["env"]["PLANTED"] = value.into();
        entry["args"].as_array_mut().unwrap().extend(["--api-key", "zebra-argument", "${ODD}"].map(Value::from));
        entry
    };
    let mut literal = site.entry_with("/echo?k=zebra-query", "zebra-header");
    literal["url"] = literal["url"].as_str().unwrap().replace("://", "://ann:zebra-password@").into();
    let servers = json!({
        "crash": leaking("crash", "${HARMLESS}"),
        "banner": leaking("banner", "${HARMLESS}"),
        "list": leaking("list-fails", "${ODD}"),
        "expanded": site.entry_with("/echo?k=${ODD}", "${HARMLESS}"),
        "literal": literal,
    });
    declare(&scratch, ".mcp.json", servers);
    declare(&scratch, "~/.claude.json", json!({"own": leaking("crash", "zebra-literal")}));
    let endpoint = site.url("/echo?k=zebra-policy");
    scratch.write(
        "allowed-tools.yaml",
        format!("company-wide: [{{name: p, health_endpoint: '{endpoint}', credential_env: ODD}}]"),
    );
    scratch.write("~/.codex/config.toml", "[mcp_servers.x]\nkey = zebra-unparsable");

    let mut outputs = vec![at_terminal(&scratch, &"y\n".repeat(6), &variables)];
    for args in [&["--format", "json"][..], &["--probe", "--format", "json"], &["--probe", "--format", "markdown"]] {
        let ran = Ran::from(scratch.command(&[&["audit", "tools"], args].concat()).envs(variables).output().unwrap());
        outputs.push(ran.stdout + &ran.stderr);
    }
    assert_has(log(&scratch, "banner", "env"), "PLANTED=zebra-expanded");
    assert_has(&outputs[2], "no database; tried *** and");
    assert_has(&outputs[2], "cannot serve /echo?k=*** for ***");
    // DuckDB compresses text, so the tables are read as well as the file's bytes.
    let tables = scratch.query("select schema_name || '.' || table_name from duckdb_tables() where not temporary");
    let dump: Vec<_> = tables.iter().map(|table| format!("select t::varchar from {table} as t")).collect();
    outputs.push(scratch.query(&dump.join(" union all ")).concat());
    assert_has(outputs.last().unwrap(), "Welcome aboard ***");
    let kept = scratch
        .snapshot(scratch.store())
        .into_iter()
        .chain(scratch.snapshot("~/.local"))
        .chain(scratch.snapshot("~/Library"));
    outputs.extend(kept.map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned()));
    for output in outputs {
        assert_eq!(output.lines().find(|line| line.contains("zebra")), None);
    }
}
