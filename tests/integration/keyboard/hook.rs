//! `retrolog hook`.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{LIVE, fed, long_session};
use crate::ledger::Session;
use crate::logs::lines::at;
use crate::logs::lines::codex::Rollout;
use crate::scratch::{NOW, Scratch, assert_has};

const CONFIG: &str = "~/.config/retrolog/config.toml";

/// Runs the hook, and gives what it printed.
fn fire(scratch: &Scratch, args: &[&str], input: &str) -> String {
    let ran = fed(&mut scratch.command(&[&["hook"], args].concat()), input).expect(0);
    assert_eq!(ran.stderr, "");
    ran.stdout
}

/// A worker lets go of its lock for a moment between two rounds, so it has to be free twice.
pub(super) fn wait_for_workers(scratch: &Scratch) {
    let locks =
        scratch.snapshot(LIVE).into_iter().filter(|(path, _)| path.extension().is_some_and(|end| end == "lock"));
    let (began, mut free_rounds) = (Instant::now(), 0);
    let locks = Vec::from_iter(locks.map(|(path, _)| path));
    while free_rounds < 2 {
        thread::sleep(Duration::from_millis(200));
        let is_free = locks.iter().all(|path| File::open(path).unwrap().try_lock().is_ok());
        free_rounds = if is_free { free_rounds + 1 } else { 0 };
        assert!(began.elapsed() < Duration::from_secs(120), "the hook's work did not end");
    }
}

fn run_through(scratch: &Scratch, args: &[&str]) {
    assert_eq!(fire(scratch, args, r#"{"hook_event_name": "SessionEnd"}"#), "");
    wait_for_workers(scratch);
}

pub(super) fn stored_sessions(scratch: &Scratch) -> String {
    let sql = "select string_agg(session_id, ' ' order by session_id) from sessions";
    scratch.ok(&["sql", "--no-ingest", "--format", "csv", sql]).lines().nth(1).unwrap().to_owned()
}

#[test]
fn it_returns_while_the_store_is_held_and_many_at_once_lose_nothing() {
    let scratch = Scratch::new();
    long_session(&scratch, "a");
    scratch.ok(&["ingest"]);
    // Whoever opens the store first locks its folder.
    let folder = File::open(&scratch.root).unwrap();
    folder.lock().unwrap();
    thread::scope(|scope| {
        for id in ["b", "c", "d", "e", "f", "g"] {
            let scratch = &scratch;
            scope.spawn(move || {
                Session::new(scratch, id, 0, 1000).save(scratch);
                assert_eq!(fire(scratch, &[], r#"{"hook_event_name": "Stop"}"#), "");
            });
        }
    });
    if cfg!(target_os = "linux") {
        let commands = fs::read_dir("/proc").unwrap().filter_map(|it| fs::read(it.ok()?.path().join("cmdline")).ok());
        let store = scratch.store().to_str().unwrap().to_owned();
        assert_eq!(commands.filter(|command| String::from_utf8_lossy(command).contains(&store)).count(), 1);
    }
    // By now that worker has listed the files, and waits for the store.
    thread::sleep(Duration::from_secs(3));
    Session::new(&scratch, "h", 0, 1000).save(&scratch);
    fire(&scratch, &[], "{}");
    drop(folder);
    wait_for_workers(&scratch);
    assert_eq!(stored_sessions(&scratch), "a b c d e f g h");
    assert_has(scratch.ok(&["sources"]), "The hook\n  Last ran     2026-12-21 09:00\n\n");
}

#[test]
fn the_work_outlives_the_folder_and_needs_no_input() {
    let scratch = Scratch::new();
    long_session(&scratch, "s");
    let worktree = scratch.write("~/worktree/.retrolog.toml", "nonsense").parent().unwrap().to_owned();
    let mut hook = scratch.command(&["hook"]).current_dir(&worktree).stdin(Stdio::piped()).spawn().unwrap();
    let _left_open = hook.stdin.take();
    fs::remove_dir_all(worktree).unwrap();
    assert!(hook.wait().unwrap().success());
    wait_for_workers(&scratch);
    assert_eq!(stored_sessions(&scratch), "s");
}

#[test]
fn hooks_of_clients_in_other_folders_are_served_too() {
    let scratch = Scratch::new();
    for id in ["a", "b"] {
        let session = long_session(&scratch, id);
        fs::rename(scratch.path(session.transcript.file()), scratch.write(format!("~/{id}/projects/p/s.jsonl"), ""))
            .unwrap();
        fed(scratch.command(&["hook"]).env("CLAUDE_CONFIG_DIR", scratch.home.join(id)), "{}").expect(0);
    }
    wait_for_workers(&scratch);
    assert_eq!(stored_sessions(&scratch), "a b");
}

#[test]
fn a_failure_reaches_sources_and_never_the_client() {
    let scratch = Scratch::new();
    long_session(&scratch, "s");
    assert_has(scratch.ok(&["sources"]), "never; `retrolog setup` adds it");
    assert_eq!(fire(&scratch, &["--typo"], "{}"), "");
    assert_has(scratch.ok(&["sources"]), "the hook's last ingest failed: unexpected argument '--typo'");

    scratch.write(scratch.store(), "no database ".repeat(2000));
    run_through(&scratch, &[]);
    assert_has(scratch.run(&["sources"]).expect(2).stderr, "the hook's last ingest failed");
    fs::remove_file(scratch.store()).unwrap();
    let sources: Value = serde_json::from_str(&scratch.ok(&["sources", "--json"])).unwrap();
    let claude = sources.as_array().unwrap().iter().find(|source| source["name"] == "claude").unwrap();
    assert_has(&claude["hook"]["ingest_failure"], "store.duckdb");

    run_through(&scratch, &[]);
    assert!(!scratch.ok(&["sources"]).contains("failed"));
}

#[test]
fn it_shares_once_a_day_and_only_what_the_users_own_config_names() {
    let scratch = Scratch::new();
    let in_project = |id: &str, project: &str| {
        let mut session = Session::new(&scratch, id, 0, 1000);
        session.transcript.lines.clear();
        session.transcript.envelope["cwd"] = format!("/work/{project}").into();
        session.save(&scratch);
    };
    let shared = || {
        let sql = "select string_agg(parse_filename(project) || ' ' || n, ' ' order by project) \
                   from (select project, count(*) as n from sessions group by 1)";
        scratch.ok(&["sql", "--team", "../../team", "--format", "csv", sql]).lines().nth(1).unwrap().to_owned()
    };
    let config = "[share]\nfolder = '~/team'\nname = 'ann'\nprojects = ['/work/open']\n";
    in_project("a", "open");
    in_project("b", "secret");
    scratch.write(CONFIG, config);
    run_through(&scratch, &[]);
    assert_has(scratch.ok(&["sources"]), "the hook's last share failed: the team's folder ~/team is not there");

    fs::create_dir(scratch.path("~/team")).unwrap();
    fs::remove_file(scratch.path(CONFIG)).unwrap();
    scratch.write(".retrolog.toml", config);
    run_through(&scratch, &[]);
    assert_eq!(scratch.snapshot("~/team").len(), 1);

    scratch.write(CONFIG, config);
    run_through(&scratch, &[]);
    assert_eq!(shared(), "open 1");
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode();
    assert_eq!(mode(&scratch.path("~/team/person=ann")), mode(&scratch.path("~/team")));
    assert_eq!(mode(&scratch.store()) & 0o077, 0);
    scratch.ok(&["share", "../../team", "--as", "ann", "--project", "/work/secret"]);
    in_project("c", "open");
    in_project("d", "secret");
    run_through(&scratch, &["--now", "2026-12-22T08:00:00Z"]);
    assert_eq!(shared(), "open 1 secret 1");
    run_through(&scratch, &["--now", &NOW.replace("-21T", "-22T")]);
    assert_eq!(shared(), "open 2 secret 1");
    assert_has(scratch.run(&["share", "../../team", "--withdraw"]).expect(0).stderr, "the hook shares");
}

#[test]
fn codex_gets_advice_after_a_turn_once_until_the_context_has_grown() {
    let scratch = Scratch::new();
    let mut rollout = Rollout::new("r1", "/work/shop", 0, json!({}));
    let after = |event: &str, file: String| {
        let input = json!({"hook_event_name": event, "transcript_path": scratch.path(file)});
        fire(&scratch, &["--now", &at(60)], &input.to_string())
    };
    rollout.turn("t").spends([10_000, 0, 10]).save(&scratch);
    assert_eq!(after("Stop", rollout.file()), "");
    rollout.spends([200_000, 10_000, 10]).save(&scratch);
    assert_eq!(after("PreCompact", rollout.file()), "");
    let words = "retrolog: context 200k · next call $0.05, $0.50 after a break · compacting pays after 3 calls";
    assert_eq!(after("Stop", rollout.file()), format!("{}\n", json!({"systemMessage": words})));
    rollout.spends([210_000, 200_000, 10]).save(&scratch);
    assert_eq!(after("Stop", rollout.file()), "");
    rollout.spends([260_000, 210_000, 10]).save(&scratch);
    assert_has(after("Stop", rollout.file()), "context 260k");
    scratch.write(CONFIG, "exclude_projects = ['/work/shop']");
    rollout.spends([400_000, 260_000, 10]).save(&scratch);
    assert_has(after("Stop", rollout.file()), "context 400k");
    assert_eq!(after("Stop", rollout.file()), "");
    assert_eq!(after("Stop", long_session(&scratch, "s").transcript.file()), "");
    wait_for_workers(&scratch);
}
