//! Where each source is looked for, what the config changes about that, and what `sources` says of it.

use rusqlite::Connection;
use serde_json::Value;

use super::{cline, copilot, gemini, home, opencode, otel, pi, qwen};
use crate::logs::lines::claude::Transcript;
use crate::logs::lines::jsonl;
use crate::scratch::{Ran, assert_has};

#[test]
fn each_variable_moves_its_source_and_cowork_is_found() {
    let moves = [
        ("GEMINI_CLI_HOME", gemini::example("0000"), "~"),
        ("QWEN_HOME", qwen::example("0000"), "~/.qwen"),
        ("OPENCODE_DB", opencode::example("0000"), "~/.local/share/opencode/opencode-0000.db"),
        ("COPILOT_HOME", copilot::example("0000"), "~/.copilot"),
        ("PI_CODING_AGENT_DIR", pi::example("0000"), "~/.pi/agent"),
        ("CLINE_DIR", cline::example("0000")[..2].to_vec(), "~/.cline"),
    ];
    let moved = moves.iter().flat_map(|(variable, files, usual)| {
        files.iter().map(move |(path, text)| (path.replacen(usual, &format!("~/moved/{variable}.db"), 1), text.clone()))
    });
    let scratch = home(&moved.collect());
    for (folder, id) in [("local_1/.claude/projects/-p", "cowork"), ("local_1/outputs", "not-a-session")] {
        let mut lead = Transcript::lead(id, "/p", 0);
        lead.answers(id, 9);
        scratch.write(
            format!("~/Library/Application Support/Claude/local-agent-mode-sessions/a/b/{folder}/{id}.jsonl"),
            jsonl(&lead.lines),
        );
    }
    let mut command =
        scratch.command(&["sql", "--format", "csv", "select source, count(*) from sessions group by all order by all"]);
    command.envs(moves.map(|(variable, ..)| (variable, scratch.path(format!("~/moved/{variable}.db")))));
    let found = Ran::from(command.output().unwrap()).expect(0).stdout;
    assert_eq!(
        Vec::from_iter(found.lines().skip(1)),
        ["claude,1", "cline,1", "copilot,1", "gemini,2", "opencode,1", "pi,1", "qwen,1"]
    );
}

#[test]
fn only_the_users_config_adds_folders_and_switches_sources_off() {
    let scratch = home(&[pi::example("0000"), copilot::example("0000"), otel::example("0000")].concat());
    scratch.write(
        otel::CONFIG.0,
        format!("{}[sources.pi]\nenabled = false\n[sources.qwen]\nfolders = [\"~/gone\"]\n", otel::CONFIG.1),
    );
    scratch.write(".retrolog.toml", "[sources.copilot]\nenabled = false\n");
    let ran = scratch.run(&["sources"]).expect(0);
    assert_has(&ran.stderr, "sources counts only in your own config");
    for part in [
        "Looked in    nowhere, since your config has `enabled = false` under [sources.pi]",
        "~/gone (from your config; not found)",
        "~/.copilot/session-state\n  Moved by     COPILOT_HOME\n  Found        1 file\n  Stored       1 session, 1 model call and 1 tool call\n  \
         Latest       2026-12-15 10:00 (2026-W51) in /p/café\n  Cannot give  the input of each call, in old versions;",
    ] {
        assert_has(&ran.stdout, part);
    }
    let listed: Vec<Value> = serde_json::from_str(&scratch.ok(&["sources", "--format", "json"])).unwrap();
    let with_calls =
        listed.iter().filter(|source| source["model_calls"] != 0).map(|source| source["name"].as_str().unwrap());
    assert_eq!(Vec::from_iter(with_calls), ["copilot", "otel"]);

    for (config, error) in [
        ("[sources.gemeni]", "[sources.gemeni] names no source"),
        ("[sources.pi]\nfolders = [\"logs\"]", "must start with / or ~/"),
    ] {
        scratch.write(otel::CONFIG.0, config);
        assert_has(scratch.run(&["ingest"]).expect(2).stderr, error);
    }
}

#[test]
fn in_a_folder_damaged_and_unknown_json_files_are_named_while_the_rest_load() {
    let (_, document) = gemini::example("0000").remove(1);
    let scratch = home(&vec![
        ("~/old/any.json".into(), format!("\u{feff}{}", document.replace('\n', "\r\n"))),
        ("~/old/torn.json".into(), document[..300].into()),
        (
            "~/old/like-a-log.json".into(),
            r#"{"ts": "2026-12-15T10:00:00Z", "type": "dispatch_started", "agent": "a"}"#.into(),
        ),
    ]);
    let ran = scratch.run(&["ingest", scratch.path("~/old").to_str().unwrap()]).expect(0);
    assert_has(&ran.stdout, "0 dispatches, 1 model call and 1 tool call");
    assert_has(&ran.stderr, "torn.json: it holds no whole JSON object");
    assert_has(&ran.stderr, "like-a-log.json: no source recognises it");
}

#[test]
fn a_database_that_gives_no_rows_says_so() {
    const DATABASE: &str = "~/.copilot/session-store.db";
    let scratch = home(&vec![(DATABASE.into(), String::new())]);
    let writer = Connection::open(scratch.path(DATABASE)).unwrap();
    writer
        .execute_batch("create table sessions (id, cwd); create table usage_v2 (id); insert into usage_v2 values (1)")
        .unwrap();
    let words = "session-store.db: the database gave no rows";
    let listed = || scratch.ok(&["sources", "--format", "json"]);
    assert_has(scratch.run(&["ingest"]).expect(0).stderr, words);
    assert_has(listed(), words);

    // The rows of an excluded project are there, though they are not stored.
    scratch.write("~/.config/retrolog/config.toml", "exclude_projects = ['/p/secret']");
    let rows = "create table assistant_usage_events (session_id); insert into assistant_usage_events values ('s');
        insert into sessions values ('s', '/p/secret')";
    writer.execute_batch(rows).unwrap();
    assert_eq!(scratch.run(&["ingest"]).expect(0).stderr, "");
    assert!(!listed().contains(words));
}
