//! Probes of commands: faults, both eras, and the end of every process.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::*;

/// The stand-in and its grandchild must both go. Where nothing reaps orphans, a zombie stays behind.
#[track_caller]
fn assert_both_end(scratch: &Scratch, name: &str) {
    let pids: Vec<i32> = log(scratch, name, "pids").lines().map(|pid| pid.parse().unwrap()).collect();
    assert_eq!(pids.len(), 2);
    let is_zombie = |pid| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    let has_ended = |pid: &i32| test_kill_process(Pid::from_raw(*pid).unwrap()).is_err() || is_zombie(*pid);
    wait_until("the group has ended", || pids.iter().all(has_ended));
}

#[test]
fn a_handshake_lists_tools_calls_none_and_says_that_the_backend_was_not_tested() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["fine", "no-tools"]);
    let probed = Probed::trusting(&scratch, &[]);
    let row = probed.expect(
        "fine",
        "healthy not-checked",
        "3 tools; none was called, so what lies behind them was not tested",
    );
    assert_eq!(json!([row["protocol"], row["server"], row["transport"]]), json!(["2025-06-18", "stand-in 1", "stdio"]));
    probed.expect("no-tools", "healthy not-checked", "0 tools");
    assert_eq!((probed.audit.status, &probed.audit.json["findings"]), (0, &json!([])));
    let sent = log(&scratch, "fine", "messages");
    let methods: Value =
        sent.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["method"].clone()).collect();
    // The null is our answer to the server's ping.
    assert_eq!(methods, json!(["initialize", "notifications/initialized", "tools/list", null, "tools/list"]));
}

#[test]
fn health_is_never_served_from_an_earlier_probe() {
    let scratch = Scratch::new();
    declare(&scratch, ".mcp.json", json!({"db": stand_in(&scratch, "crash")}));
    assert_eq!(Probed::trusting(&scratch, &[]).audit.status, 1);
    let unprobed = scratch.audit(&["tools"]);
    assert_eq!((unprobed.status, &unprobed.check("tools/unreachable")["status"]), (0, &json!("n/a")));
    assert_eq!(unprobed.subjects("tools/not-probed"), ["db"]);
    let again = Probed::trusting(&scratch, &[]);
    assert_eq!((again.rows.len(), log(&scratch, "crash", "pids").lines().count()), (2, 2));
}

#[test]
fn crashes_missing_commands_and_endless_output_are_unreachable() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["crash", "endless-lines", "endless-line"]);
    let marker = scratch.root.join("shell-ran");
    declare(&scratch, "~/.claude.json", json!({"missing": {"command": format!("echo >{}", marker.display())}}));
    let probed = Probed::trusting(&scratch, &[]);
    let crash = probed.expect("crash", "unreachable not-checked", "exited with status 3, saying: Error: no database");
    assert!(crash["latency_ms"].is_null());
    assert_has(&crash["remedy"], "only a few variables");
    probed.expect("endless-lines", "unreachable not-checked", "endless output");
    probed.expect("endless-line", "unreachable not-checked", "endless output");
    probed.expect("missing", "unreachable not-checked", "not found");
    assert!(!marker.exists());
    assert_eq!(probed.audit.subjects("tools/unreachable"), ["crash", "endless-line", "endless-lines", "missing"]);
    assert_eq!(probed.audit.status, 1);
}

#[test]
fn a_failed_list_is_degraded_though_the_handshake_worked() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["list-fails", "list-hangs", "endless-pages"]);
    let probed = Probed::trusting(&scratch, &["--probe-timeout", "4", "--startup-timeout", "60"]);
    probed.expect("list-fails", "degraded not-checked", "tools/list failed: it answered with error -32603");
    probed.expect("list-hangs", "degraded not-checked", "no answer within 4 s");
    probed.expect("endless-pages", "degraded not-checked", "more than 100 pages");
    assert_eq!((probed.audit.status, probed.audit.findings("tools/degraded").len()), (0, 3));
}

#[test]
fn a_protocol_version_that_no_client_speaks_is_a_fault() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["ancient"]);
    Probed::trusting(&scratch, &[]).expect("ancient", "unreachable not-checked", "1999-01-01, which no client speaks");
}

#[test]
fn a_banner_is_skipped_counted_and_degrades() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["banner"]);
    let probed = Probed::trusting(&scratch, &[]);
    let row = probed.expect(
        "banner",
        "degraded not-checked",
        "2 lines of other text to standard output, starting with: Welcome",
    );
    assert_eq!(row["tool_count"], 3);
}

#[test]
fn start_up_is_timed_apart_from_answers() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["slow-start", "slow"]);
    let probed = Probed::trusting(&scratch, &[]);
    assert!(probed.expect("slow-start", "healthy not-checked", "3 tools")["startup_ms"].as_f64().unwrap() > 2200.0);
    assert!(probed.expect("slow", "degraded not-checked", "over the 2 s")["latency_ms"].as_f64().unwrap() > 2200.0);
}

#[test]
fn a_cold_npx_meets_an_adjustable_limit_and_is_named_in_the_advice() {
    let scratch = Scratch::new();
    scratch.stand_in("npx", "echo downloading >&2; read -r request; read -r never");
    declare(&scratch, ".mcp.json", json!({"cold": {"command": "npx", "args": ["-y", "server"]}}));
    scratch.write(".retrolog.toml", "[tools]\nstartup_timeout_s = 1.5");
    let probed = Probed::trusting(&scratch, &[]);
    let row = probed.expect("cold", "unreachable not-checked", "no answer within 1.5 s");
    assert_has(&row["remedy"], "npx may still have been downloading");
}

#[test]
fn each_era_gets_its_own_process_and_an_older_server_never_sees_discover() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["fine", "modern"]);
    let probed = Probed::trusting(&scratch, &[]);
    probed.expect("fine", "healthy not-checked", "3 tools");
    assert!(!log(&scratch, "fine", "messages").contains("discover"));
    assert_eq!(probed.expect("modern", "healthy not-checked", "3 tools")["protocol"], "2026-07-28");
    assert_eq!(log(&scratch, "modern", "pids").lines().count(), 2);
}

#[test]
fn the_whole_group_ends_on_success() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["grandchild"]);
    Probed::trusting(&scratch, &[]).expect("grandchild", "healthy not-checked", "3 tools");
    assert_both_end(&scratch, "grandchild");
}

#[test]
fn the_whole_group_ends_on_timeout() {
    let scratch = Scratch::new();
    declare_modes(&scratch, &["hang"]);
    Probed::trusting(&scratch, &["--probe-timeout", "1"]).expect(
        "hang",
        "unreachable not-checked",
        "no answer within 3 s",
    );
    assert_both_end(&scratch, "hang");
}

#[test]
fn probes_run_together_and_every_group_ends_on_ctrl_c() {
    let scratch = Scratch::new();
    let names = ["a", "b", "c", "d", "e"];
    declare(&scratch, ".mcp.json", names.into_iter().map(|name| (name, stand_in_as(&scratch, "hang", name))).collect());
    let mut audit = probe_command(&scratch, &["--startup-timeout", "300"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("all have started", || names.iter().all(|name| log(&scratch, name, "pids").lines().count() == 2));
    kill_process(Pid::from_child(&audit), Signal::INT).unwrap();
    assert_eq!(audit.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    names.iter().for_each(|name| assert_both_end(&scratch, name));
    assert_eq!(scratch.query("select count(*) from probes"), ["0"]);
}

#[test]
fn a_server_gets_a_small_environment_filled_in_by_its_clients_syntax() {
    let scratch = Scratch::new();
    let with = |name: &str, value: &str| {
        let mut entry = stand_in_as(&scratch, "fine", name);
        entry["env"]["VALUE"] = value.into();
        entry
    };
    let servers =
        json!({"claude": with("claude", "${GIVEN} ${ABSENT:-else} $GIVEN"), "unset": with("unset", "${ABSENT}")});
    declare(&scratch, ".mcp.json", servers);
    declare(&scratch, "~/.gemini/settings.json", json!({"gemini": with("gemini", "$GIVEN")}));
    let mut cursor = with("cursor", "${env:GIVEN} ${workspaceFolderBasename}");
    cursor["envFile"] = ".env".into();
    scratch.write(".env", "FROM_FILE='in a file'\n");
    declare(&scratch, ".cursor/mcp.json", json!({"cursor": cursor, "asks": with("asks", "${input:key}")}));
    let mut codex = with("codex", "${GIVEN}");
    codex["env_vars"] = json!(["GIVEN", "ABSENT"]);
    scratch.write(".codex/config.toml", toml::to_string(&json!({"mcp_servers": {"codex": codex}})).unwrap());
    scratch.write("~/.config/retrolog/config.toml", "[tools]\npass_env = ['PASSED']");
    scratch.write(".retrolog.toml", "[tools]\npass_env = ['PRIVATE']");

    let variables = [("GIVEN", "given"), ("PASSED", "passed"), ("PRIVATE", "private")];
    let probed = Probed::by(&scratch, probe_command(&scratch, &[]).envs(variables));
    for (name, line) in [
        ("claude", "VALUE=given else $GIVEN"),
        ("claude", "PASSED=passed"),
        ("gemini", "VALUE=given"),
        ("cursor", "VALUE=given shop"),
        ("cursor", "FROM_FILE=in a file"),
        ("codex", "VALUE=${GIVEN}"),
        ("codex", "GIVEN=given"),
    ] {
        let env = log(&scratch, name, "env");
        assert!(env.lines().any(|seen| seen == line) && !env.contains("PRIVATE"), "{name}: {env}");
    }
    let folder = |name| log(&scratch, name, "env").lines().next().map(std::path::PathBuf::from).unwrap();
    assert_eq!((folder("claude"), folder("gemini")), (scratch.project.clone(), scratch.home.clone()));
    probed.expect("unset", "unknown not-checked", "needs ABSENT, which is not set");
    probed.expect("asks", "unknown not-checked", "only the editor can fill in ${input:key}");
    assert_eq!(log(&scratch, "unset", "pids") + &log(&scratch, "asks", "pids"), "");
    assert_eq!(probed.audit.subjects("tools/bad-config"), ["unset"]);
}
