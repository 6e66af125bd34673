//! What earlier changes gave.

use std::process::Command;

use serde_json::{Value, json};

use super::{
    DAY, SETTINGS, assert_near, each, json_of, polling, waiting_for, with_breaks, with_breaks_for_an_hour, with_skills,
};
use crate::ledger::Session;
use crate::logs::lines::at;
use crate::memory::git;
use crate::scratch::{Scratch, assert_has, on_path};

fn changes(scratch: &Scratch) -> Value {
    json_of(scratch, &["tune", "--check"])["changes"].take()
}

fn apply_at(scratch: &Scratch, second: i64, levers: &[&str]) {
    scratch.ok(&[&["tune", "--now", &at(second), "--apply"], levers].concat());
}

fn cost(scratch: &Scratch, session: &str) -> f64 {
    scratch.query(&format!("select api_equivalent_usd from sessions where session_id = '{session}'"))[0]
        .parse()
        .unwrap()
}

fn commit_at(scratch: &Scratch, second: i64) {
    git(scratch, &["add", "."]);
    let mut commit = Command::new(on_path("git"));
    commit
        .env_clear()
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_COMMITTER_DATE", at(second))
        .current_dir(&scratch.project);
    commit.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "--allow-empty",
        "-qm",
        "Change",
    ]);
    assert!(commit.status().unwrap().success());
}

#[test]
fn the_calls_since_a_change_are_replayed_so_more_work_is_no_effect() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "before", 0).save(&scratch);
    apply_at(&scratch, DAY / 2, &[]);
    assert_has(scratch.ok(&["tune", "--check"]), "There has been no call since then");

    (1..4).for_each(|day| with_breaks_for_an_hour(&scratch, &format!("after{day}"), day * DAY));
    let saved = 3.0 * (cost(&scratch, "before") - cost(&scratch, "after1"));
    let changes = changes(&scratch);
    assert_eq!(each(&changes, "lever"), ["cache=1h"]);
    assert_near(&changes[0]["realised_usd"], saved, 0.0);
    assert_near(&changes[0]["forecast_usd"], saved, 0.0);
    assert_eq!((&changes[0]["adopted_share"], &changes[0]["guards"]), (&json!(1.0), &json!([])));

    scratch.ok(&["report", "--week", "last", "--out", "report"]);
    assert_eq!(
        serde_json::from_str::<Value>(&scratch.read("report/report.json")).unwrap()["proof"]["changes"],
        changes
    );
    assert_has(
        scratch.read("report/report.md"),
        "for an hour (applied on 15 Dec). In 123 calls since then it saved $20.05",
    );
    assert_has(scratch.read("report/digest.md"), "(applied on 15 Dec). In 123 calls since then it saved $20.05");
}

#[test]
fn a_change_that_nobody_took_up_gave_nothing() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "before", 0).save(&scratch);
    apply_at(&scratch, DAY / 2, &[]);
    with_breaks(&scratch, "after", DAY).save(&scratch);
    let change = &changes(&scratch)[0];
    assert_eq!((&change["adopted_share"], &change["realised_usd"]), (&json!(0.0), &json!(0.0)));
}

#[test]
fn changes_of_one_moment_share_what_they_gave() {
    let scratch = Scratch::new();
    with_skills(&scratch, "before", 0, &["idle"]).works(50).save(&scratch);
    apply_at(&scratch, DAY / 2, &["off=idle", "model=claude-haiku-4-5"]);
    let mut after = Session::new(&scratch, "after", DAY, 20_000);
    after.transcript.model = "claude-haiku-4-5";
    after.works(50).save(&scratch);
    let changes = changes(&scratch);
    let sum =
        |field: &str| json!(changes.as_array().unwrap().iter().map(|it| it[field].as_f64().unwrap()).sum::<f64>());
    let saved = cost(&scratch, "before") - cost(&scratch, "after");
    assert_near(&sum("realised_usd"), saved, 0.001);
    assert_near(&sum("forecast_usd"), saved, 0.001);
}

#[test]
fn long_waits_are_held_against_the_polls_that_they_replace() {
    let scratch = Scratch::new();
    polling(&scratch, "before", 0, 300, 10);
    apply_at(&scratch, DAY / 2, &[]);
    polling(&scratch, "after", DAY, 10, 300);
    let change = &changes(&scratch)[0];
    assert_near(&change["realised_usd"], cost(&scratch, "before") - cost(&scratch, "after"), 0.1);
    assert_eq!((&change["lever"], &change["adopted_share"]), (&json!("drop=wait"), &json!(1.0)));
}

#[test]
fn the_logs_show_a_change_and_a_commit_dates_it_once() {
    let scratch = Scratch::new();
    (-3..0).for_each(|day| with_breaks(&scratch, &format!("before{day}"), day * DAY).save(&scratch));
    (1..4).for_each(|day| with_breaks_for_an_hour(&scratch, &format!("after{day}"), day * DAY));
    assert_eq!(each(&changes(&scratch), "shown_by"), ["logs"]);

    git(&scratch, &["init", "-q"]);
    commit_at(&scratch, -9 * DAY);
    scratch.write(SETTINGS, r#"{"promptCacheTtl": "1h"}"#);
    commit_at(&scratch, 0);
    let changes = changes(&scratch);
    assert_eq!((each(&changes, "shown_by"), &changes[0]["since"]), (vec!["git"], &json!(at(0))));
    assert_near(&changes[0]["forecast_usd"], changes[0]["realised_usd"].as_f64().unwrap(), 0.0);
}

#[test]
fn a_commit_that_lengthens_the_instructions_shows_as_a_cost() {
    let scratch = Scratch::new();
    git(&scratch, &["init", "-q"]);
    commit_at(&scratch, -9 * DAY);
    scratch.write("CLAUDE.md", "x".repeat(60_000));
    commit_at(&scratch, DAY / 2);
    [("before", 0), ("after", DAY)]
        .into_iter()
        .for_each(|(id, second)| with_breaks(&scratch, id, second).save(&scratch));
    assert_near(&changes(&scratch)[0]["realised_usd"], -15_000.0 * (21.0 * 3.75 + 20.0 * 0.3) / 1e6, 0.0);
}

#[test]
fn a_damaged_record_is_named_and_stops_no_report() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "before", 0).save(&scratch);
    scratch.write("~/.local/share/retrolog/applied.json", "[{");
    for args in [&["tune", "--check"][..], &["tune", "--apply"], &["report", "--week", "last", "--out", "report"]] {
        assert_has(scratch.run(args).expect(2).stderr, "applied.json, so mend or remove that file");
    }
    assert!(scratch.path("report/report.html").exists() && !scratch.path(SETTINGS).exists());
}

#[test]
fn a_setting_that_was_in_force_anyway_gave_nothing() {
    let scratch = Scratch::new();
    with_breaks_for_an_hour(&scratch, "before", 0);
    Session::new(&scratch, "stray", 20_000, 1000).works(2).save(&scratch);
    apply_at(&scratch, DAY / 2, &["cache=1h"]);
    with_breaks_for_an_hour(&scratch, "after", DAY);
    assert_eq!(changes(&scratch)[0]["realised_usd"], 0.0);
}

#[test]
fn short_sessions_do_not_show_a_threshold_and_a_removed_edit_is_named() {
    let scratch = Scratch::new();
    Session::new(&scratch, "before", 0, 20_000).save(&scratch);
    apply_at(&scratch, DAY / 2, &["compact-at=200k"]);
    Session::new(&scratch, "after", DAY, 20_000).save(&scratch);
    assert_eq!(changes(&scratch)[0]["is_gone"], false);
    scratch.write(SETTINGS, "{}");
    let change = &changes(&scratch)[0];
    assert_eq!((&change["adopted_share"], &change["is_gone"]), (&Value::Null, &json!(true)));
}

#[test]
fn rules_that_admit_a_command_together_are_credited_with_its_waits() {
    let scratch = Scratch::new();
    waiting_for(&scratch, "npm test && npm run lint", 2);
    apply_at(&scratch, DAY / 2, &["allow=npm test", "allow=npm run lint"]);
    let mut after = Session::new(&scratch, "after", DAY, 1000);
    after.runs("npm test && npm run lint", 9, Ok(10)).runs("npm test && npm run lint", 9, Ok(10)).save(&scratch);
    let changes = changes(&scratch);
    assert_eq!((&changes[1]["realised_s"], &changes[1]["adopted_share"]), (&json!(1200.0), &json!(1.0)));
}
