//! `retrolog statusline`.

use std::fs;

use serde_json::{Value, json};

use super::{LIVE, fed, input, line, long_session, status};
use crate::ledger::Session;
use crate::logs::lines::{Edit, ORIGIN, at, jsonl};
use crate::scratch::{Scratch, assert_has};

#[test]
fn the_line_gives_the_cost_the_cause_the_next_call_and_the_advice() {
    let scratch = Scratch::new();
    let limits = json!({"rate_limits": {"five_hour": {"used_percentage": 62, "resets_at": ORIGIN + 3600}}});
    let given = input(&scratch, &long_session(&scratch, "s"), limits);
    assert_eq!(
        line(&scratch, &given, 60),
        "$0.72 · 180k, explain.go 50% · next call $0.05, $0.68 after 10:05 · compacting pays after 7 calls · 5h 62%\n"
    );
    // The window has been reset meanwhile, so its reading is no news.
    assert_eq!(
        line(&scratch, &given, 36_000),
        "$0.72 · 180k, explain.go 50% · next call $0.68, cache cold · compacting pays after 7 calls\n"
    );
    let json = status(&scratch, &given, 60);
    let number = |name: &str| (json[name].as_f64().unwrap() * 1e6).round() / 1e6;
    let names = ["session_usd", "context_tokens", "next_call_usd", "next_call_cold_usd", "compact_pays_after_calls"];
    assert_eq!(names.map(number), [0.7185, 180_000.0, 0.054, 0.675, 7.0]);
    assert_eq!([&json["cache_expires_at"], &json["largest"]["name"]], [&at(305), "explain.go"]);
    assert!(!scratch.store().exists());
}

#[test]
fn a_small_context_gets_no_advice_and_a_compacted_one_no_stale_price() {
    let scratch = Scratch::new();
    let mut small = Session::new(&scratch, "small", 0, 20_000);
    small.reads("a.rs", 60_000).save(&scratch);
    assert_eq!(line(&scratch, &input(&scratch, &small, json!({})), 60), "$0.31 · 80k, a.rs 75% · next call $0.02\n");

    let mut long = long_session(&scratch, "long");
    long.transcript.push(json!({"type": "system", "subtype": "compact_boundary"})).save(&scratch);
    assert_eq!(line(&scratch, &input(&scratch, &long, json!({})), 60), "$0.72 · compacted\n");
    long.context = 30_000;
    long.save(&scratch);
    assert_has(line(&scratch, &input(&scratch, &long, json!({})), 60), " · 30k · next call $0.01\n");
}

#[test]
fn the_cache_is_the_clients_and_the_cost_is_ours() {
    let scratch = Scratch::new();
    let session = long_session(&scratch, "s");
    let of = |cache| input(&scratch, &session, json!({"prompt_cache": cache, "cost": {"total_cost_usd": 99.0}}));
    let for_an_hour = of(json!({"warm": true, "ttl": "1h", "expires_at": ORIGIN + 1800}));
    assert_has(line(&scratch, &for_an_hour, 900), "$0.72 · 180k, explain.go 50% · next call $0.05, $1.08 after 10:30");
    assert_has(line(&scratch, &of(json!({"warm": false, "expires_at": "soon"})), 10), "next call $0.68, cache cold");
}

#[test]
fn a_narrow_line_keeps_what_matters_most() {
    let scratch = Scratch::new();
    let limits = json!({"five_hour": {"used_percentage": 99.6}, "seven_day": {"used_percentage": 30}});
    let given = input(&scratch, &long_session(&scratch, "s"), json!({"rate_limits": limits}));
    let at_width = |columns: usize| {
        let mut command = scratch.command(&["statusline", "--now", &at(60)]);
        fed(command.env("COLUMNS", columns.to_string()), &given).expect(0).stdout
    };
    assert_has(at_width(200), " · 5h 99% · 7d 30%\n");
    assert_eq!(at_width(80), "$0.72 · 180k · next call $0.05, $0.68 after 10:05 · 5h 99%\n");
    for columns in [1, 5, 12, 30, 60, 100] {
        assert!(at_width(columns).trim_end().chars().count() <= columns, "{columns}");
    }
}

/// A session with every kind of copy, with children, and with calls that are priced apart.
fn files_with_copies(scratch: &Scratch) -> [(String, String); 2] {
    let mut earlier = Session::new(scratch, "earlier", 0, 9000);
    let mut lead = Session::new(scratch, "s", 100, 20_000);
    lead.transcript.lines = earlier.works(2).transcript.lines.clone();
    lead.reads("a.rs", 500).answers();
    let first_part = lead.transcript.lines.last().unwrap().clone();
    lead.transcript.push(first_part.clone()).with(json!({"message": {"usage": {"output_tokens": 900}}}));
    lead.transcript.dispatches("call", "scout");
    let mut child = lead.transcript.child("c1", "PRIVATE call");
    child.lines.push(first_part.clone());
    child.answers("msg_child_00000000000000000001", 3).with(json!({"message": {"stop_reason": null}}));
    let relayed = json!({"type": "agent_progress", "agentId": "c1", "message": child.lines.last().unwrap()});
    lead.transcript.push(json!({"type": "progress", "parentToolUseID": "call", "data": relayed}));
    child.answers("msg_child_00000000000000000001", 700);
    lead.transcript.gets("call", json!({"agentId": "c1"}));
    let searches = json!({"server_tool_use": {"web_search_requests": 2}, "inference_geo": "us"});
    lead.works(30).answers().transcript.with(json!({"message": {"usage": searches}})).push(first_part);
    lead.transcript.model = "some-new-model";
    lead.answers();
    [lead.transcript, child].map(|transcript| (transcript.file(), jsonl(&transcript.lines)))
}

#[test]
fn the_cost_is_the_stores_wherever_the_files_are_cut() {
    let scratch = Scratch::new();
    let files = files_with_copies(&scratch);
    let given = json!({"session_id": "s", "transcript_path": scratch.path(&files[0].0)}).to_string();
    for tenths in 2..=10 {
        for (file, text) in &files {
            scratch.write(file, &text.as_bytes()[..text.len() * tenths / 10]);
        }
        let ours = status(&scratch, &given, 200);
        let ours = format!("{:.9},{}", ours["session_usd"].as_f64().unwrap(), ours["is_lower_bound"]);
        let sql = "select printf('%.9f', api_equivalent_usd), is_lower_bound from sessions where session_id = 's'";
        assert_eq!(scratch.query(sql), [ours], "at {tenths} tenths");
    }
    let resumed = status(&scratch, &given, 200);
    fs::remove_dir_all(scratch.path(LIVE)).unwrap();
    assert_eq!(status(&scratch, &given, 200), resumed);
    assert_eq!((&resumed["next_call_usd"], &resumed["context_tokens"]), (&Value::Null, &json!(20_800)));
}

#[test]
fn a_fork_carries_what_it_copied_and_pays_only_for_its_own_calls() {
    for mark in [json!({"requestSessionId": "first"}), json!({"forkedFrom": {"sessionId": "first"}})] {
        let scratch = Scratch::new();
        let first = long_session(&scratch, "first");
        let mut fork = Session::new(&scratch, "fork", 10, first.context);
        let copy = |line: &Value| line.clone().with(json!({"sessionId": "fork"})).with(mark.clone());
        (fork.transcript.lines, fork.cached) = (first.transcript.lines.iter().map(copy).collect(), first.context);
        fork.save(&scratch);
        let ours = line(&scratch, &input(&scratch, &fork, json!({})), 60);
        assert!(ours.starts_with("$0.06 · 180k, explain.go 50%") && ours.contains("pays after 7 calls"), "{ours}");
        assert_has(scratch.ok(&["show", "fork", "--now", &at(60)]), "$0.06 · 180k");
    }
}

#[test]
fn only_new_bytes_are_read_unless_the_file_or_the_state_cannot_be_trusted() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 20_000);
    session.works(20).answers().transcript.with(json!({"message": {"usage": {"output_tokens": 111_111}}}));
    session.works(20).save(&scratch);
    let (given, file) = (input(&scratch, &session, json!({})), session.transcript.file());
    let cents = || (status(&scratch, &given, 99)["session_usd"].as_f64().unwrap() * 100.0).round();
    assert_eq!(cents(), 205.0);
    scratch.write(&file, scratch.read(&file).replace("111111", "211111"));
    assert_eq!(cents(), 205.0);

    scratch.write("~/.config/retrolog/config.toml", "[prices.claude-sonnet-4-5]\noutput = 30");
    assert_eq!(cents(), 378.0);
    let (state, mut bytes) = scratch.snapshot(format!("{LIVE}/sessions")).pop().unwrap();
    assert!(bytes.len() < scratch.read(&file).len() / 4 && !String::from_utf8_lossy(&bytes).contains("PRIVATE"));
    bytes[500] ^= 1;
    scratch.write(state, bytes);
    assert_eq!(cents(), 678.0);
    Session::new(&scratch, "s", 0, 20_000).save(&scratch);
    assert_eq!(cents(), 8.0);
}

#[test]
fn whatever_it_is_given_it_prints_one_harmless_line_and_succeeds() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 1000);
    session.reads("a\u{1b}]0;x\u{7}\n\u{9b}\u{202e}.rs", 9000).save(&scratch);
    let good = input(&scratch, &session, json!({}));
    let of_path = |path: &str| json!({"transcript_path": scratch.path(path)}).to_string();
    scratch.write("junk.jsonl", [0xff, 0, b'{', b'\n', 0x1b]);
    let odd = json!({"session_id": 7, "cwd": [], "rate_limits": {"five_hour": {"used_percentage": 1e300}}});
    let inputs = ["", "{", "[]", "\u{1b}[2J", "{}", &odd.to_string(), &good, &of_path("junk.jsonl"), &of_path("~")];
    let check = |args: &[&str], given: &str| {
        let ran = fed(&mut scratch.command(&[&["statusline"], args].concat()), given).expect(0);
        let words = ran.stdout.strip_suffix('\n').unwrap();
        assert!(!words.is_empty() && !words.contains(|c: char| c.is_control() || c == '\u{202e}'), "{words:?}");
        assert_eq!(ran.stderr, "");
        ran.stdout
    };
    for given in inputs {
        check(&[], given);
        let json: Value = serde_json::from_str(&check(&["--format", "json"], given)).unwrap();
        assert_eq!(json["session_usd"].is_null(), given != good, "{given}");
    }
    assert_has(check(&[], &format!("\u{feff}{good}\r\n")), "10k, a\\u{1b}]0;x");
    assert_has(check(&[], &good.replacen('{', r#"{"session_name": "cut \ud83d", "#, 1)), "10k");
    assert_has(check(&["--colour"], &good), "retrolog: unexpected argument '--colour'");
    scratch.write(".retrolog.toml", "nonsense");
    assert_has(check(&[], &good), "10k");
    fs::remove_dir_all(scratch.path("~/.local")).unwrap();
    scratch.write("~/.local", "no folder");
    assert_has(check(&[], &good), "10k");
    scratch.write("~/.config/retrolog/config.toml", "nonsense");
    assert_has(check(&[], &good), "config.toml is not a valid config");
}

#[test]
fn an_excluded_project_gets_its_line_and_leaves_nothing_and_forget_removes_the_states() {
    let scratch = Scratch::new();
    let limits = json!({"rate_limits": {"five_hour": {"used_percentage": 5}}, "cwd": null});
    let given = input(&scratch, &long_session(&scratch, "s"), limits);
    let config = scratch.write("~/.config/retrolog/config.toml", "exclude_projects = ['~/code/shop']");
    assert_has(line(&scratch, &given, 60), "$0.72 · 180k");
    assert!(!scratch.path(LIVE).exists());

    fs::remove_file(config).unwrap();
    line(&scratch, &given, 60);
    let holds = |word| scratch.snapshot(LIVE).iter().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(word));
    assert!(holds("explain.go"));
    scratch.ok(&["forget", "--project", ".", "--yes"]);
    assert!(!holds("explain.go") && !holds("shop") && !holds("sessionId"));
    assert_eq!(scratch.query("select count(*) from rate_limits"), ["0"]);
}
