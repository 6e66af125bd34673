//! `retrolog export`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::scratch::{Scratch, assert_has};
use crate::sql::{DISPATCH_LOG, finished};

/// A run in the last hour of November by UTC, a failure in December, and a run in another project.
fn three_runs() -> Scratch {
    let scratch = Scratch::new();
    let started = json!({"type": "dispatch_started", "task_preview": "private task"});
    let lines = [
        finished(&scratch, "2026-11-30T23:29:00Z", "backend", started),
        finished(&scratch, "2026-11-30T23:30:00Z", "backend", json!({})),
        finished(&scratch, "2026-12-15T10:00:00Z", "tester", json!({"exit_code": 1, "stderr_tail": "private error"})),
        finished(&scratch, "2026-10-15T10:00:00Z", "writer", json!({"project": "/srv/other"})),
    ];
    scratch.write(DISPATCH_LOG, lines.concat());
    scratch
}

const BY_MONTH: &str = "select month, agent from 'lake/dispatches/*/*.parquet' order by all";

#[test]
fn a_rerun_replaces_its_own_files_and_nothing_else() {
    let scratch = three_runs();
    scratch.ok(&["export", "lake"]);
    assert_eq!(scratch.query(BY_MONTH), ["2026-10,writer", "2026-11,backend", "2026-12,tester"]);
    scratch.write("lake/dispatches/month=2026-11/notes.txt", "mine");

    let killed_draft = scratch.write("lake/.retrolog-export-a1b2c3/dispatches/data_0.parquet", "");
    scratch.ok(&["export", "lake", "--project", ".", "--until", "2026-12-10", "--tz", "Europe/Berlin"]);
    assert_eq!(scratch.query(BY_MONTH), ["2026-12,backend"]);
    assert!(!scratch.path("lake/dispatches/month=2026-10").exists() && !killed_draft.exists());
    assert_eq!(scratch.read("lake/dispatches/month=2026-11/notes.txt"), "mine");

    scratch.write("lake/dispatches/month=2026-10/data_0.parquet", "mine too");
    let before = scratch.snapshot("lake");
    assert_has(scratch.run(&["export", "lake"]).expect(2).stderr, "month=2026-10/data_0.parquet is in the way");
    assert!(scratch.snapshot("lake") == before);

    scratch.write("lake/_retrolog.json", r#"{"files": ["../data_0.parquet"]}"#);
    let outside = scratch.write("data_0.parquet", "");
    assert_has(scratch.run(&["export", "lake"]).expect(2).stderr, "_retrolog.json is not a list of exported files");
    assert!(fs::exists(outside).unwrap());
}

#[test]
fn an_export_is_as_private_as_the_store() {
    let scratch = three_runs();
    let modes = || {
        let entries =
            walkdir::WalkDir::new(scratch.path("new")).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
        entries.map(|entry| (entry.is_dir(), entry.permissions().mode() & 0o777)).collect::<BTreeSet<_>>()
    };
    scratch.ok(&["export", "new/lake"]);
    assert_eq!(modes(), [(false, 0o600), (true, 0o700)].into());

    for file in ["new/lake/_retrolog.json", "new/lake/dispatches/month=2026-12/data_0.parquet"] {
        fs::set_permissions(scratch.path(file), fs::Permissions::from_mode(0o644)).unwrap();
    }
    scratch.ok(&["export", "new/lake"]);
    assert_eq!(modes(), [(false, 0o600), (true, 0o700)].into());
}

#[test]
fn private_text_is_left_out_as_asked() {
    let scratch = three_runs();
    let failure = json!({"exit_code": 1, "stderr_tail": "private error"});
    for day in ["16", "17"] {
        scratch
            .append(DISPATCH_LOG, finished(&scratch, &format!("2026-12-{day}T10:00:00Z"), "tester", failure.clone()));
    }
    scratch.ok(&["audit", "--fail-on", "never"]);
    let private_words = |flags: &[&str]| {
        scratch.ok(&[&["export", "lake"], flags].concat());
        scratch.query(
            "select distinct unnest(regexp_extract_all(whole::varchar, 'private \\w+')) as words
             from read_parquet('lake/**/*.parquet', union_by_name = true, hive_partitioning = false) as whole order by words",
        )
    };
    assert_eq!(private_words(&["--task-text"]), ["private error", "private task"]);
    assert_eq!(private_words(&[]), ["private error"]);
    assert_eq!(private_words(&["--redact"]), [""; 0]);
}
