//! `retrolog setup`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::hook::{stored_sessions, wait_for_workers};
use super::{fed, input, long_session};
use crate::scratch::{Scratch, assert_has, on_path};

const CLAUDE: &str = "~/.claude/settings.json";
const CODEX: &str = "~/.codex/hooks.json";

fn with_clients() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("~/.codex/config.toml", "# Mine.\nmodel = \"gpt-5.4\"\n");
    scratch.write("~/.claude.json", "{\"numStartups\":3}");
    fs::create_dir(scratch.path("~/.claude")).unwrap();
    scratch
}

fn values(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(file)).unwrap()
}

fn clients_files(scratch: &Scratch) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    ["~/.claude", "~/.claude.json", "~/.codex"].into_iter().flat_map(|path| scratch.snapshot(path)).collect()
}

/// Runs a command of a settings file as a client does.
fn as_client(scratch: &Scratch, command: &Value, input: &str) -> String {
    let mut shell = Command::new(on_path("sh"));
    shell.env_clear().env("HOME", &scratch.home).env("PATH", scratch.root.join("bin")).env("TZ", "UTC");
    fed(shell.current_dir(&scratch.project).args(["-c", command.as_str().unwrap()]), input).expect(0).stdout
}

#[test]
fn it_shows_writes_once_and_takes_back_every_byte() {
    let scratch = with_clients();
    let theirs = json!({"hooks": [{"type": "command", "command": "say done"}]});
    let env = json!({"ANTHROPIC_API_KEY": "sk-ant-api03-Zq8vN3xKd72LmPw94RtYb61HsJc50FgUeAoV"});
    scratch.write(CLAUDE, format!("\u{feff}{{\"hooks\": {{\"Stop\": [{theirs}]}},\r\n\"env\": {env}}}\r\n"));
    let before = clients_files(&scratch);
    let shown = scratch.ok(&["setup"]);
    assert_has(&shown, "+++ b/.codex/hooks.json");
    assert_has(&shown, "This would add the status line and the hook to Claude Code, in ~/.claude/settings.json.");
    assert_has(&shown, "Codex runs a hook only once you trust it.");
    assert!(!shown.contains("Zq8vN3") && !shown.contains("mcp"));
    assert!(clients_files(&scratch) == before && !scratch.path("~/.local").exists());

    scratch.ok(&["setup", "--apply"]);
    let applied = clients_files(&scratch);
    assert_has(scratch.ok(&["setup", "--apply"]), "There is nothing to write.");
    assert!(clients_files(&scratch) == applied && !scratch.read("~/.codex/config.toml").contains("retrolog"));
    let claude: Value = serde_json::from_str(scratch.read(CLAUDE).trim_start_matches('\u{feff}')).unwrap();
    let ours = &values(&scratch, CODEX)["hooks"]["Stop"][0];
    assert_eq!(claude["hooks"], json!({"Stop": [theirs, ours], "SessionEnd": [ours]}));

    scratch.ok(&["setup", "--apply", "--mcp"]);
    assert_eq!(values(&scratch, "~/.claude.json")["mcpServers"]["retrolog"]["args"][0], "mcp");
    let codex: toml::Table = scratch.read("~/.codex/config.toml").parse().unwrap();
    assert_eq!(codex["mcp_servers"]["retrolog"]["command"].as_str(), Some(env!("CARGO_BIN_EXE_retrolog")));
    assert_has(scratch.ok(&["setup", "--undo"]), "Took the MCP server out of Codex.");
    assert!(clients_files(&scratch) == before);
    assert_has(scratch.ok(&["setup", "--undo"]), "nothing to undo");
}

#[test]
fn the_commands_that_it_writes_run_and_an_earlier_status_line_stays() {
    let scratch = with_clients();
    std::os::unix::fs::symlink(on_path("cat"), scratch.root.join("bin/cat")).unwrap();
    let earlier = r#"read -r line; case "$line" in *'"session_id":"s"'*) printf "it's %s" mine;; esac # no new line"#;
    scratch.write(CLAUDE, json!({"statusLine": {"type": "command", "command": earlier, "padding": 1}}).to_string());
    let store = scratch.root.join("it's a $(store).duckdb");
    scratch.ok(&["setup", "--apply", "--db", store.to_str().unwrap()]);
    let given = input(&scratch, &long_session(&scratch, "s"), json!({}));
    let claude = values(&scratch, CLAUDE);
    assert_eq!(claude["statusLine"]["padding"], 1);
    let shown = as_client(&scratch, &claude["statusLine"]["command"], &given);
    assert!(shown.starts_with("it's mine\n$0.72 · 180k") && shown.lines().count() == 2, "{shown}");
    assert_eq!(as_client(&scratch, &claude["hooks"]["Stop"][0]["hooks"][0]["command"], &given), "");
    wait_for_workers(&scratch);
    fs::rename(store, scratch.store()).unwrap();
    assert_eq!(stored_sessions(&scratch), "s");

    // Another store makes other commands, which take the place of the first.
    scratch.ok(&["setup", "--apply"]);
    let again = scratch.read(CLAUDE);
    assert!(!again.contains("$(store)") && again.matches("--db").count() == 3 && again.matches("mine").count() == 1);
    scratch.ok(&["setup", "--undo"]);
    assert_eq!(values(&scratch, CLAUDE), json!({"statusLine": {"type": "command", "command": earlier, "padding": 1}}));
}

#[test]
fn what_a_person_has_written_or_changed_is_left() {
    let scratch = with_clients();
    let by_hand = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "npx retrolog@latest hook"}]}]}});
    scratch.write(CODEX, by_hand.to_string());
    scratch.ok(&["setup", "--apply"]);
    assert_eq!(values(&scratch, CODEX)["hooks"]["Stop"], by_hand["hooks"]["Stop"]);

    let mut claude = values(&scratch, CLAUDE);
    (claude["model"], claude["statusLine"]["command"]) = ("opus".into(), "retrolog statusline | cut -c1-40".into());
    scratch.write(CLAUDE, format!("{claude:#}"));
    assert_has(scratch.ok(&["setup"]), "Claude Code is set up already.");
    assert_has(scratch.ok(&["setup", "--undo"]), "Left the status line in ~/.claude/settings.json");
    claude.as_object_mut().unwrap().remove("hooks");
    assert_eq!((values(&scratch, CLAUDE), values(&scratch, CODEX)), (claude, by_hand));
}

#[test]
fn an_entry_of_ours_that_was_changed_stays_whole_and_is_named() {
    let scratch = with_clients();
    scratch.append("~/.codex/config.toml", "\n[mcp_servers.docs]\ncommand = \"docs\"\n");
    scratch.ok(&["setup", "--apply", "--mcp", "--db", "earlier.duckdb"]);
    let (mut claude, mut state) = (values(&scratch, CLAUDE), values(&scratch, "~/.claude.json"));
    claude["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 5.into();
    state["mcpServers"]["retrolog"]["env"] = json!({});
    scratch.write(CLAUDE, claude.to_string());
    scratch.write("~/.claude.json", state.to_string());
    for _ in 0..2 {
        assert_has(scratch.ok(&["setup", "--apply"]), "You have changed the hook in ~/.claude/settings.json");
    }
    let undone = scratch.ok(&["setup", "--undo"]);
    assert_has(&undone, "Left the hook in ~/.claude/settings.json");
    assert_has(&undone, "Left the MCP server in ~/.claude.json");
    assert_eq!(values(&scratch, "~/.claude.json"), state);
    assert_eq!(values(&scratch, CLAUDE), json!({"hooks": {"Stop": claude["hooks"]["Stop"]}}));
    assert!(!scratch.read("~/.codex/config.toml").contains("retrolog"));
}

#[test]
fn a_broken_file_or_no_client_is_an_error_and_nothing_is_written() {
    assert_has(Scratch::new().run(&["setup", "--apply"]).expect(2).stderr, "found no client in ~/.claude or ~/.codex");
    let scratch = with_clients();
    for (text, cause) in [("{\"hooks\": ", "line 1 is not valid JSON"), ("{\"hooks\": []}", "`hooks` is a list")] {
        scratch.write(CODEX, text);
        let stderr = scratch.run(&["setup", "--apply"]).expect(2).stderr;
        [".codex/hooks.json", cause, "nothing was changed"].into_iter().for_each(|part| assert_has(&stderr, part));
        assert!(!scratch.path(CLAUDE).exists());
    }
}

#[test]
fn only_the_first_report_mentions_it_and_none_after_it_has_run() {
    let scratch = Scratch::new();
    long_session(&scratch, "s");
    let mentions = || scratch.ok(&["report", "--out", "out"]).matches("retrolog setup").count();
    assert_eq!([mentions(), mentions()], [1, 0]);
    fs::remove_file(scratch.store()).unwrap();
    scratch.ok(&["setup", "--apply"]);
    assert_eq!(mentions(), 0);
}
