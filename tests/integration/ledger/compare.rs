//! `compare`.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use super::Session;
use crate::logs::lines::at;
use crate::scratch::{Scratch, assert_has};

const DAY_S: i64 = 86_400;

/// Four weeks of sessions around a moment. They differ widely in size, length, breaks and failures.
fn weeks_around(scratch: &Scratch, moment: i64, start_after: f64, rng: &mut TestRng) {
    let mut share = || f64::from(rng.next_u32()) / f64::from(u32::MAX);
    for number in 0..50 {
        let second = moment + (number - 25) * DAY_S / 2 + 60;
        let start = (30_000.0 + 20_000.0 * share()) * if second > moment { start_after } else { 1.0 };
        let mut session = Session::new(scratch, &format!("s{second}"), second, start as i64);
        let (failing, resting, slowness) = (0.5 * share().powi(3), share().powi(2), 1.0 + 100.0 * share().powi(4));
        for _ in 0..1 + (12.0 * share().powi(3)) as usize {
            for _ in 0..1 + (5.0 * share()) as usize {
                let result = if share() < failing { Err("Exit code 1") } else { Ok((300.0 * share()) as i64) };
                session.runs("make", slowness as i64, result);
            }
            session.rests(if share() < resting { 900 } else { 30 });
        }
        session.save(scratch);
    }
}

fn verdicts(scratch: &Scratch, moment: i64) -> Vec<String> {
    let json: Value = serde_json::from_str(&scratch.ok(&["compare", "--at", &at(moment), "--format", "json"])).unwrap();
    let metrics = json["metrics"].as_array().unwrap();
    assert_eq!((metrics.len(), &json["sessions_before"], &json["sessions_after"]), (6, &25.into(), &25.into()));
    let clear = metrics.iter().filter(|metric| metric["verdict"] != "unclear");
    clear.map(|metric| format!("{} {}", metric["name"], metric["verdict"]).replace('"', "")).collect()
}

#[test]
fn a_cut_of_three_tenths_in_the_start_is_found_and_reaches_the_report() {
    let scratch = Scratch::new();
    let moment = -8 * DAY_S;
    weeks_around(&scratch, moment, 0.7, &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]));
    assert!(verdicts(&scratch, moment).contains(&"start_tokens better".into()));

    scratch.write("CLAUDE.md", "Be brief.");
    for args in ["init -q", "add CLAUDE.md", "-c user.name=t -c user.email=t@example.com commit -qm shorten"] {
        let mut git = std::process::Command::new(scratch.root.join("bin/git"));
        git.env_clear().env("HOME", &scratch.home).env("GIT_COMMITTER_DATE", at(moment)).current_dir(&scratch.project);
        assert!(git.args(args.split(' ')).status().unwrap().success());
    }
    assert_has(scratch.ok(&["compare"]), "changed CLAUDE.md");
    assert_has(scratch.ok(&["compare", "--at", "HEAD"]), "better");
    scratch.ok(&["report", "--week", "last", "--out", "out"]);
    let report = scratch.read("out/report.md");
    assert!(
        report.contains("- After commit ") && report.contains("tokens at the start") && !report.contains("because of"),
        "{report}"
    );
    scratch.ok(&["report", "--week", "last", "--out", "safe", "--redact"]);
    assert_has(scratch.read("safe/report.md"), " changed `file 1`");
    assert_has(scratch.run(&["compare", "--at", "nonsense"]).expect(2).stderr, "nor a commit");
}

#[test]
fn unchanged_work_gets_a_verdict_at_most_once_in_twenty() {
    let (scratch, mut rng) = (Scratch::new(), TestRng::from_seed(RngAlgorithm::ChaCha, &[2; 32]));
    let moments: Vec<i64> = (1..=20).map(|round| -30 * DAY_S * round).collect();
    moments.iter().for_each(|moment| weeks_around(&scratch, *moment, 1.0, &mut rng));
    let alarms: Vec<_> =
        moments.iter().map(|moment| verdicts(&scratch, *moment)).filter(|found| !found.is_empty()).collect();
    assert!(alarms.len() <= 1, "{alarms:?}");
}

#[test]
fn another_clients_sessions_do_not_hide_a_change_in_the_start_and_dispatches_are_no_sessions() {
    let scratch = Scratch::new();
    scratch.ok(&["demo"]);
    let flags = ["--home", "retrolog-demo/home", "--project", "tidepool", "--now", "2026-12-21", "--format", "json"];
    let printed = scratch.ok(&[&["compare", "--at", "2026-12-07"], &flags[..]].concat());
    let json: Value = serde_json::from_str(&printed).unwrap();
    // Three of the later sessions are Codex's, which start at 11,000 tokens.
    assert_eq!((&json["sessions_before"], &json["sessions_after"]), (&11.into(), &25.into()));
    let start = &json["metrics"][0];
    assert!(start["verdict"] == "worse" && start["after"].as_f64() > Some(36_000.0), "{start}");
}
