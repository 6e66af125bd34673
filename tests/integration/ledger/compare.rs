//! `compare`.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::Session;
use crate::logs::lines::at;
use crate::logs::lines::codex::Rollout;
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
    assert_eq!((metrics.len(), &json["sessions_before"], &json["sessions_after"]), (9, &25.into(), &25.into()));
    clear(&json)
}

fn clear(comparison: &Value) -> Vec<String> {
    let clear = comparison["metrics"].as_array().unwrap().iter().filter(|metric| metric["verdict"] != "unclear");
    clear.map(|metric| format!("{} {}", metric["name"], metric["verdict"]).replace('"', "")).collect()
}

fn commit(scratch: &Scratch, second: i64, files: &[(&str, &str)]) {
    for (path, text) in files {
        scratch.write(path, text);
    }
    for args in ["init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm change"] {
        let mut git = std::process::Command::new(scratch.root.join("bin/git"));
        git.env_clear().env("HOME", &scratch.home).env("GIT_COMMITTER_DATE", at(second)).current_dir(&scratch.project);
        assert!(git.args(args.split(' ')).status().unwrap().success());
    }
}

/// When the tests that have one change make it.
const CHANGE: i64 = -8 * DAY_S;

/// The starts of so many sessions, an hour apart, from a day before or after the change.
fn hours(side: i64, count: i64) -> impl Iterator<Item = i64> {
    (0..count).map(move |number| CHANGE + side * DAY_S + number * 3600)
}

/// Short sessions whose starts differ by a few percent.
fn sessions(
    scratch: &Scratch,
    name: &str,
    seconds: impl Iterator<Item = i64>,
    start: i64,
    work: impl Fn(&mut Session),
) {
    for (number, second) in (0..).zip(seconds) {
        let mut session = Session::new(scratch, &format!("{name}{second}"), second, start + number % 4 * 300);
        work(&mut session);
        session.works(1).save(scratch);
    }
}

fn compared(scratch: &Scratch, at: &str, flags: &[&str]) -> Value {
    serde_json::from_str(&scratch.ok(&[&["compare", "--at", at, "--format", "json"], flags].concat())).unwrap()
}

fn in_words(scratch: &Scratch, at: &str, flags: &[&str]) -> String {
    scratch.ok(&[&["compare", "--at", at], flags].concat()).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn metric<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    comparison["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == name).unwrap()
}

fn figures(comparison: &Value, name: &str) -> [f64; 2] {
    ["before", "after"].map(|side| (metric(comparison, name)[side].as_f64().unwrap() * 1e3).round() / 1e3)
}

#[test]
fn a_cut_of_three_tenths_in_the_start_is_found_and_reaches_the_report() {
    let scratch = Scratch::new();
    let moment = -8 * DAY_S;
    weeks_around(&scratch, moment, 0.7, &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]));
    assert!(verdicts(&scratch, moment).contains(&"start_tokens better".into()));

    commit(&scratch, -60 * DAY_S, &[("CLAUDE.md", &"Be thorough. ".repeat(3000))]);
    commit(&scratch, moment, &[("CLAUDE.md", "Be brief.")]);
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

#[test]
fn new_people_with_smaller_starts_give_no_verdict() {
    let (ann, bob, reader) = (Scratch::new(), Scratch::new(), Scratch::new());
    sessions(&ann, "ann", hours(-1, 12).chain(hours(1, 8)), 40_000, |_| {});
    sessions(&bob, "bob", hours(1, 20), 15_000, |_| {});
    let team = reader.root.join("team").display().to_string();
    for (person, name) in [(&ann, "ann"), (&bob, "bob")] {
        person.ok(&["share", &team, "--as", name]);
    }
    let comparison = compared(&reader, &at(CHANGE), &["--team", &team]);
    assert_eq!((clear(&comparison), figures(&comparison, "start_tokens")), (vec![], [40_450.0; 2]));
    assert_eq!((&comparison["sessions_after"], &comparison["compared_after"]), (&json!(28), &json!(8)));
    assert_has(in_words(&reader, &at(CHANGE), &["--team", &team]), "only with those of the same person,");
}

#[test]
fn work_that_moves_to_another_project_gives_no_verdict() {
    let scratch = Scratch::new();
    let elsewhere = |session: &mut Session| session.transcript.envelope["cwd"] = json!("/code/small");
    sessions(&scratch, "shop", hours(-1, 16).chain(hours(1, 4)), 40_000, |_| {});
    sessions(&scratch, "small", hours(-1, 4).chain(hours(1, 16)), 15_000, elsewhere);
    let comparison = compared(&scratch, &at(CHANGE), &["--all-projects"]);
    assert_eq!((clear(&comparison), figures(&comparison, "start_tokens")), (vec![], [27_950.0; 2]));
    assert_eq!(comparison["held_fixed"], json!(["project"]));
}

#[test]
fn another_model_gives_no_verdict_unless_it_is_the_change() {
    let scratch = Scratch::new();
    sessions(&scratch, "s", hours(-1, 12), 40_000, |_| {});
    sessions(&scratch, "s", hours(1, 12), 40_000, |session| session.transcript.model = "claude-haiku-4-5");
    commit(&scratch, CHANGE, &[("CLAUDE.md", "Be brief.")]);
    let of_commit = compared(&scratch, "HEAD", &[]);
    let (cost, [before, after]) = (metric(&of_commit, "usd_per_turn"), figures(&of_commit, "usd_per_turn"));
    assert_eq!(
        (clear(&of_commit), &cost["low"], &cost["withheld"]["reason"]),
        (vec![], &json!(null), &json!("different_work"))
    );
    assert!(after < before / 2.0, "each side shows its own figure: {cost}");
    assert_has(in_words(&scratch, "HEAD", &[]), "too few sessions before and after have the same model");

    let of_model = compared(&scratch, of_commit["also_changed"][0]["at"].as_str().unwrap(), &[]);
    assert_eq!(clear(&of_model), ["usd_per_turn better"]);
    let report = report(&scratch);
    assert!(report.contains("- After the usual model") && !report.contains("- After commit"), "{report}");
}

fn report(scratch: &Scratch) -> String {
    scratch.ok(&["report", "--week", "2026-W50", "--out", "out"]);
    scratch.read("out/report.md")
}

#[test]
fn a_side_that_logs_few_outcomes_gives_no_verdict_on_failures() {
    let scratch = Scratch::new();
    for second in hours(-1, 12).chain(hours(1, 12)) {
        let mut lead = Rollout::new(&format!("r{second}"), scratch.project.to_str().unwrap(), second, json!({}));
        lead.turn(&format!("t{second}"));
        // One command in four fails, and the later scripts print how a command ended only if it failed.
        for (number, exit_code) in (1..).zip([0, 0, 0, 2]) {
            let id = format!("c{second}-{number}");
            lead.scripts(&id, "text(await tools.exec_command({cmd: 'make'}))").spends([1000 * number, 0, 10]);
            let result = json!({"wall_time_seconds": 1, "exit_code": exit_code, "output": ""}).to_string();
            let printed = if second < CHANGE || exit_code != 0 { &result } else { "done" };
            lead.gets(&id, format!("Script completed\nOutput:\n{printed}"));
        }
        lead.completes().save(&scratch);
    }
    let comparison = compared(&scratch, &at(CHANGE), &[]);
    assert_eq!((clear(&comparison), figures(&comparison, "tool_error_rate")), (vec![], [0.25, 1.0]));
    assert_has(
        in_words(&scratch, &at(CHANGE), &[]),
        "no verdict on failed tool calls, because the logs give the outcome of 100% of tool calls before, and of 25% after.",
    );
}

#[test]
fn a_side_that_logs_few_prompts_gives_no_verdict_per_prompt() {
    let scratch = Scratch::new();
    sessions(&scratch, "s", hours(-1, 12), 40_000, |session| _ = session.works(6).rests(10));
    sessions(&scratch, "s", hours(1, 12), 40_000, |session| {
        session.transcript.lines.clear();
        session.works(6).rests(10);
    });
    let comparison = compared(&scratch, &at(CHANGE), &[]);
    for name in ["usd_per_turn", "seconds_per_turn", "approval_seconds_per_turn", "interruption_rate", "calls_per_turn"]
    {
        assert_eq!(metric(&comparison, name)["withheld"]["reason"], "logged_unevenly", "{name}");
    }
    assert_eq!(clear(&comparison), [""; 0]);
}

#[test]
fn a_commit_is_not_credited_with_a_start_that_went_the_other_way() {
    let (short, long) = ("x".repeat(100), "x".repeat(2100));
    for (start_after, [earlier, later], words) in
        [(28_000, [&short, &long], "2,000 bytes longer"), (56_000, [&long, &short], "2,000 bytes shorter")]
    {
        let scratch = Scratch::new();
        sessions(&scratch, "s", hours(-1, 12), 40_000, |_| {});
        sessions(&scratch, "s", hours(1, 12), start_after, |_| {});
        commit(&scratch, -60 * DAY_S, &[("CLAUDE.md", earlier)]);
        commit(&scratch, CHANGE, &[("CLAUDE.md", later)]);
        assert_eq!(clear(&compared(&scratch, &at(CHANGE + 1), &[])).len(), 2, "the start and the cost did move");
        assert_eq!(clear(&compared(&scratch, "HEAD", &[])), [""; 0]);
        assert_has(in_words(&scratch, "HEAD", &[]), words);
        assert!(!report(&scratch).contains("After commit"));
        commit(&scratch, CHANGE + 1, &[("CLAUDE.md", earlier)]);
        assert_eq!(
            report(&scratch).matches("- After commit").count(),
            1,
            "the commit that takes it back fits the move"
        );
    }
}

#[test]
fn a_commits_own_effect_is_that_on_what_the_compared_client_always_loads() {
    let scratch = Scratch::new();
    sessions(&scratch, "s", hours(-1, 12), 40_000, |_| {});
    sessions(&scratch, "s", hours(1, 12), 28_000, |_| {});
    commit(&scratch, -60 * DAY_S, &[("CLAUDE.md", "See @docs/style.md."), ("docs/style.md", ""), (".mcp.json", "{ }")]);
    let (long, for_tests) = ("x".repeat(500), "---\npaths: [tests/**]\n---\nBe kind.");
    let cases: [(&[(&str, &str)], _); 4] = [
        (&[("docs/style.md", &long)], json!(500)),
        (&[(".claude/rules/all.md", "Be kind.")], json!(8)),
        (&[("AGENTS.md", &long), ("web/CLAUDE.md", &long), (".claude/rules/tests.md", for_tests)], json!(null)),
        (&[(".claude/CLAUDE.md", "Wait long."), (".mcp.json", "{}")], json!(null)),
    ];
    for (second, (files, bytes)) in (CHANGE..).zip(cases) {
        commit(&scratch, second, files);
        let comparison = compared(&scratch, "HEAD", &[]);
        let start = metric(&comparison, "start_tokens");
        assert_eq!((&start["withheld"]["bytes"], start["verdict"] == "better"), (&bytes, bytes.is_null()), "{files:?}");
    }
}

#[test]
fn waits_for_approval_interruptions_and_calls_are_counted_per_prompt() {
    let scratch = Scratch::new();
    let interrupt = |session: &mut Session| _ = session.transcript.says("[Request interrupted by user]");
    sessions(&scratch, "s", hours(-1, 12), 40_000, |session| _ = session.edits(121).rests(10));
    sessions(&scratch, "s", hours(1, 12), 40_000, |session| {
        session.edits(1).works(3).runs("make", 1, Err("The user doesn't want to proceed with this tool use."));
        interrupt(session);
        interrupt(session.rests(10).works(2));
    });
    let comparison = compared(&scratch, &at(CHANGE), &[]);
    assert_eq!(figures(&comparison, "calls_per_turn"), [2.0, 5.0]);
    assert_eq!(figures(&comparison, "interruption_rate"), [0.0, 1.0], "a refusal that ends its turn counts once");
    assert_eq!(figures(&comparison, "approval_seconds_per_turn"), [60.5, 0.5], "a refusal is waited for too");
    for verdict in ["calls_per_turn worse", "interruption_rate worse", "approval_seconds_per_turn better"] {
        assert!(clear(&comparison).contains(&verdict.into()), "{comparison}");
    }
}

#[test]
fn the_proof_of_a_new_model_does_not_hold_the_model_fixed() {
    let scratch = Scratch::new();
    sessions(&scratch, "s", hours(-1, 12), 40_000, |_| {});
    sessions(&scratch, "s", hours(1, 12), 40_000, |session| {
        session.transcript.model = "claude-haiku-4-5";
        session.works(5);
    });
    commit(&scratch, -60 * DAY_S, &[(".claude/settings.json", r#"{"model": "claude-sonnet-4-5"}"#)]);
    commit(&scratch, CHANGE, &[(".claude/settings.json", r#"{"model": "claude-haiku-4-5"}"#)]);
    let proof: Value = serde_json::from_str(&scratch.ok(&["tune", "--check", "--format", "json"])).unwrap();
    let change = proof["changes"].as_array().unwrap().iter().find(|change| change["lever"] == "model=claude-haiku-4-5");
    assert_eq!(change.map(|change| &change["guards"][0]["name"]), Some(&json!("calls_per_turn")), "{proof}");
}
