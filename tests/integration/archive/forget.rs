//! `retrolog forget`, and the config's `exclude_projects`.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::*;
use crate::scratch::assert_has;
use crate::shell::Shell;

const CLIENT: &str = "zqclientx";
const KEPT: &str = "jvkeptwordy";

/// Gives the scratch project and a client's a part in every kind of log. Returns the client's folder.
fn two_projects(scratch: &Scratch) -> PathBuf {
    let client = scratch.path(format!("~/code/{CLIENT}"));
    for (project, name, second) in [(&scratch.project, KEPT, 0), (&client, CLIENT, 1000)] {
        scratch.write(project.join(".git/HEAD"), "ref: refs/heads/main\n");
        scratch.write(project.join(".claude/agents/idle.md"), "---\nname: idle\n---\n");
        scratch.append(DISPATCH_LOG, dispatch(project, second, name));
        let slug = project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let bad_line = json!({"type": "user", "timestamp": name, "cwd": project});
        let transcript =
            turn(project, &format!("s{second}"), second, &format!("make {name}")) + &format!("{bad_line}\n");
        scratch.write(format!("~/.claude/projects/{slug}/s{second}.jsonl"), transcript);
        let header = json!({"type": "session_meta", "timestamp": at(second), "payload": {"id": format!("t{second}"), "cwd": project}});
        scratch.write(format!("~/.codex/sessions/rollout-{second}.jsonl"), format!("{header}\n"));
        let hook = json!({"ts": at(second), "hook": "path-log", "tool": "Edit", "file_path": name});
        scratch.write(project.join("work/current/logs/path-log.ndjson"), format!("{hook}\n"));
        let receipt = json!({"skill": name, "timestamp": at(second), "sprint": "1"});
        scratch.write(project.join("docs/context/skill-receipts.jsonl"), format!("{receipt}\n"));
    }
    client
}

/// A search of bytes proves nothing where DuckDB has compressed the text. So it must find the text
/// that was kept, and every table is searched by SQL too.
#[track_caller]
fn assert_gone(scratch: &Scratch, text: &str) {
    assert_eq!(tables_holding(&scratch.store(), text), [""; 0]);
    assert!(has_bytes(&scratch.store(), KEPT));
    for name in store_files(scratch) {
        assert!(!has_bytes(&scratch.root.join(&name), text), "{name} holds {text}");
    }
}

#[test]
fn a_project_leaves_every_table_and_every_byte_and_stays_out() {
    let scratch = Scratch::new();
    let client = two_projects(&scratch);
    scratch.ok(&["audit", "--all-projects", "--fail-on", "never"]);
    let holders = tables_holding(&scratch.store(), CLIENT).join(" ");
    for table in "agents digests checks findings hook_events paths receipts rejects sources tool_uses".split(' ') {
        assert_has(&holders, table);
    }
    assert!(has_bytes(&scratch.store(), CLIENT));
    fs::copy(scratch.store(), scratch.root.join("store.duckdb.format-1.bak")).unwrap();

    let before = contents(&scratch, &scratch.store());
    let preview = scratch.ok(&["forget", "--project", CLIENT, "--dry-run"]);
    assert_has(&preview, "raw.yakos_events");
    assert_has(&preview, "store.duckdb.format-1.bak");
    assert_eq!(contents(&scratch, &scratch.store()), before);

    let done = scratch.ok(&["forget", "--project", CLIENT, "--yes"]);
    assert_eq!(done, preview.replace("Would remove", "Removed"));
    assert_eq!((store_files(&scratch), mode(&scratch.store())), (vec!["store.duckdb".into()], 0o600));
    assert_gone(&scratch, CLIENT);
    let kept = contents(&scratch, &scratch.store());
    assert_has(&kept, "dispatches,1,");
    assert_has(&kept, "tool_calls,2,");
    let uncommented = "select view_name || '.' || column_name from duckdb_columns() as columns
        join duckdb_views() as views on view_oid = table_oid where view_name = 'dispatches' and columns.comment is null";
    assert_eq!(texts(&connect(&scratch.store()), uncommented), [""; 0]);

    // Every file is copied, the log rotates, and then a new parser reads them all again.
    for (path, bytes) in scratch.snapshot("~").into_iter().filter(|(path, _)| path.is_file()) {
        scratch.write(scratch.path("~/copy").join(path.strip_prefix(&scratch.home).unwrap()), bytes);
    }
    fs::rename(scratch.path(DISPATCH_LOG), scratch.path(format!("{DISPATCH_LOG}.1"))).unwrap();
    scratch.ok(&["ingest"]);
    scratch.ok(&[
        "ingest",
        scratch.path("~/copy").join("code").join(CLIENT).to_str().unwrap(),
        scratch.path("~/copy/.claude").to_str().unwrap(),
    ]);
    connect(&scratch.store()).execute_batch("update raw.sources set parser_version = 0, stamp = 0").unwrap();
    scratch.ok(&["ingest", scratch.home.join(".claude").to_str().unwrap(), client.to_str().unwrap()]);
    scratch.ok(&["ingest"]);
    assert_eq!(contents(&scratch, &scratch.store()), kept);
    assert_gone(&scratch, CLIENT);
}

#[test]
fn a_dispatch_goes_whole_and_conditions_narrow_each_other() {
    let scratch = Scratch::new();
    let other = scratch.path("~/code/other");
    let mut log = dispatch(&scratch.project, 0, KEPT) + &dispatch(&other, 100, "other");
    log += &dispatch(&scratch.project, 200, "x").replace("task x", "task Wqstartonly");
    log += &dispatch(&scratch.project, 300, "x").replace("\"exit_code\"", r#""note":"a\u003cwqstartonly","exit_code""#);
    // This one starts before the cut, and finishes after it.
    log += &dispatch(&other, 86_390, "straddles");
    scratch.write(DISPATCH_LOG, log);

    scratch.ok(&["forget", "--match", "a<WQSTARTONLY", "--yes"]);
    assert!(has_bytes(&scratch.store(), "Wqstartonly"));
    assert_has(scratch.ok(&["forget", "--match", "wqstartonly", "--yes"]), "Removed 2 rows");
    assert_gone(&scratch, "qstartonly");
    scratch.ok(&["forget", "--project", "other", "--before", "2026-12-02", "--yes"]);
    scratch.write(format!("{DISPATCH_LOG}.1"), scratch.read(DISPATCH_LOG));
    let left = scratch.query("select outcome, error, (select count(*) from events) from dispatches order by ts");
    assert_eq!(left, [format!("failed,error {KEPT},4"), "failed,error straddles,4".into()]);
}

#[test]
fn a_forgotten_session_that_goes_on_keeps_only_its_new_part() {
    let scratch = Scratch::new();
    let transcript = "~/.claude/projects/shop/s.jsonl";
    scratch.write(transcript, turn(&scratch.project, "s", 0, "make wqoldtarget"));
    scratch.ok(&["forget", "--before", "2026-12-02", "--yes"]);
    assert_eq!(tables_holding(&scratch.store(), "shop"), [""; 0]);

    scratch.append(transcript, turn(&scratch.project, "s", 90_000, &format!("make {KEPT}")));
    let sql = "select session_id, agent, parse_filename(file), day(started_at) from tool_calls join (select session_id, started_at from sessions) using (session_id)";
    assert_eq!(scratch.query(sql), ["s,lead,s.jsonl,2"]);
    assert_gone(&scratch, "wqoldtarget");
}

#[test]
fn no_cut_through_the_sample_leaves_a_dispatch_that_looks_unfinished() {
    let scratch = Scratch::new();
    let (store, home) = super::kept::demo_store(&scratch);
    fs::copy(store, scratch.store()).unwrap();
    let unfinished =
        || texts(&connect(&scratch.store()), "select dispatch_id from dispatches where outcome = 'unfinished'");
    let before = unfinished();
    let middle = "select strftime((started_at + interval 1 second) at time zone 'UTC', '%Y-%m-%dT%H:%M:%SZ')
        from dispatches where source = 'claude' and duration_s > 5 order by ts limit 1 offset 3";
    let middle = texts(&connect(&scratch.store()), middle).remove(0);
    for condition in [["--before", &middle], ["--match", "explore"], ["--match", "tests failed"]] {
        assert_has(
            scratch.ok(&[&["forget", "--yes", "--home", home.to_str().unwrap()], &condition[..]].concat()),
            "Removed",
        );
        assert!(unfinished().iter().all(|id| before.contains(id)), "{condition:?}");
    }
    scratch.ok(&["forget", "--yes", "--home", home.to_str().unwrap(), "--project", "tidepool"]);
    assert_eq!(tables_holding(&scratch.store(), "tidepool"), [""; 0]);
}

#[test]
fn it_refuses_whatever_might_remove_more_than_was_meant() {
    let scratch = Scratch::new();
    scratch.write("src/main.rs", "");
    for (args, words) in [
        (&["--yes"][..], "say what to forget"),
        (&["--yes", "--match", " "], "--match is empty"),
        (&["--yes", "--project", ".", "--until", "7d"], "use --before"),
        (&["--yes", "--before", "long ago"], "expected a date"),
        (&["--yes", "--project", "src"], "only a part of the project"),
        (&["--project", "."], "add --yes"),
    ] {
        assert_has(scratch.run(&[&["forget"], args].concat()).expect(2).stderr, words);
    }
}

#[test]
fn it_asks_at_a_terminal_and_holds_no_lock_meanwhile() {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, dispatches(&scratch, 0..2));
    for (answer, reply, left) in [("\r", "nothing was removed", "2"), ("y\r", "Removed 2 rows", "1")] {
        let mut terminal = Shell::start(&scratch, &["forget", "--match", "error 1"]);
        assert_has(terminal.type_until("", "[y/N]"), "Would remove 2 rows");
        assert_eq!(scratch.query("select count(*) from dispatches"), ["2"]);
        terminal.type_until(answer, reply);
        assert_eq!(scratch.query("select count(*) from dispatches"), [left]);
    }
}

#[test]
fn a_full_disk_leaves_the_store_whole_and_waiting_writers_reach_the_new_one() {
    let scratch = busy(40);
    scratch.ok(&["ingest"]);
    let before = fs::read(scratch.store()).unwrap();
    let forget = ["forget", "--match", "error 39", "--yes", "--no-ingest"];
    assert_has(with_room(&scratch, 100_000, &forget).expect(2).stderr, "so it is as it was");
    assert!(fs::read(scratch.store()).unwrap() == before);
    assert_eq!(store_files(&scratch), ["store.duckdb"]);

    let mut runs = vec![spawn(scratch.command(&forget))];
    while !scratch.root.join("store.duckdb.rewrite").exists() && runs[0].try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    for number in 50..53 {
        let log = scratch.write(format!("~/{number}.ndjson"), dispatches(&scratch, number..number + 1));
        runs.push(spawn(scratch.command(&["ingest", log.to_str().unwrap()])));
    }
    runs.into_iter().for_each(|run| drop(finish(run).expect(0)));
    assert_eq!(scratch.query("select count(*) from dispatches"), ["42"]);
}

#[test]
fn an_excluded_project_is_never_stored() {
    for pattern in [format!("~/code/{CLIENT}"), "~/code/zq*".into(), CLIENT.into()] {
        let scratch = Scratch::new();
        let client = two_projects(&scratch);
        let config = scratch.write("~/config.toml", format!("exclude_projects = [\"{pattern}\"]"));
        scratch.ok(&["ingest", "--config", config.to_str().unwrap()]);
        let inside = scratch.command(&["ingest", "--config", config.to_str().unwrap()]).current_dir(client).output();
        assert_has(
            Ran::from(inside.unwrap()).expect(0).stdout,
            "holds 1 dispatch, 1 model call and 1 tool call in 1 project",
        );
        assert_gone(&scratch, CLIENT);
    }
}
