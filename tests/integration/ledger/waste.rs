//! The audit `waste`: each rule's hit, its stake, and a near miss.

use serde_json::{Value, json};

use super::Session;
use crate::scratch::{Scratch, assert_has};

/// So many sessions, an hour apart.
fn sessions(scratch: &Scratch, count: i64, start_tokens: i64, work: impl Fn(&mut Session)) {
    for number in 0..count {
        let mut session = Session::new(scratch, &format!("s{start_tokens}n{number}"), 3600 * number, start_tokens);
        work(&mut session);
        session.save(scratch);
    }
}

/// The one finding of a rule.
#[track_caller]
fn only(scratch: &Scratch, rule: &str) -> Value {
    let audit = scratch.audit(&["waste", "--week", "last"]);
    let found = audit.findings(&format!("waste/{rule}"));
    assert_eq!(found.len(), 1, "{found:#?}");
    found[0].clone()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() / expected - 1.0).abs() < 0.01, "{value} is not near {expected}");
}

#[test]
fn a_week_of_short_healthy_sessions_gets_no_action() {
    let scratch = Scratch::new();
    sessions(&scratch, 80, 18_000, |session| {
        session.reads("a.rs", 900).edits(1).runs("cargo test", 8, Ok(200)).rests(60).works(6);
    });
    scratch.ok(&["report", "--week", "last", "--out", "out"]);
    let report: Value = serde_json::from_str(&scratch.read("out/report.json")).unwrap();
    assert_eq!(report["findings"], json!([]));
    assert!(
        report["headline"]
            .as_array()
            .unwrap()
            .iter()
            .any(|figure| figure["name"] == "equivalent_usd" && figure["value"].as_f64() > Some(10.0))
    );
    assert_has(scratch.read("out/report.md"), "Nothing. No check found anything");
}

#[test]
fn the_longer_lifetime_is_advised_only_when_the_replay_is_cheaper() {
    for (gap_s, advice) in [(900, "\"promptCacheTtl\": \"1h\""), (7200, "would not have paid for itself")] {
        let scratch = Scratch::new();
        sessions(&scratch, 2, 90_000, |session| _ = (0..10).fold(session, |session, _| session.rests(gap_s)));
        let found = only(&scratch, "idle-rebuilds");
        assert_near(&found["at_stake_usd"], 20.0 * 90_000.0 * 3.45e-6);
        assert_has(found["fix"].as_str().unwrap(), advice);
        // All rebuilds would go, and the two first writes would cost $6 a million in place of $3.75.
        let saving = (gap_s == 900).then_some(5.81);
        assert_eq!(
            found["evidence"]["replayed_saving_usd"].as_f64().map(|usd| (usd * 10.0).round()),
            saving.map(|usd: f64| (usd * 10.0).round())
        );
    }
}

#[test]
fn a_cache_that_is_lost_while_fresh_is_named_by_its_reason() {
    let scratch = Scratch::new();
    sessions(&scratch, 20, 90_000, |session| {
        session.works(1).cached = 0;
        session
            .answers()
            .transcript
            .with(json!({"message": {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}}));
    });
    let found = only(&scratch, "cache-breaks");
    assert_eq!((&found["subject"], &found["severity"]), (&json!("tools_changed"), &json!("warn")));
    assert_near(&found["at_stake_usd"], 20.0 * 90_000.0 * 3.45e-6);
    assert_eq!(scratch.audit(&["waste"]).subjects("waste/idle-rebuilds"), [""; 0]);
}

#[test]
fn a_heavy_start_names_the_instruction_file_and_what_nobody_uses() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Be brief.\n".repeat(4000));
    sessions(&scratch, 20, 50_000, |session| {
        let offered = json!({"type": "deferred_tools_delta", "addedNames": ["mcp__used__get", "mcp__idle__get"]});
        session.transcript.push(json!({"type": "attachment", "attachment": offered}));
        session.uses("mcp__used__get", json!({}), 1, Ok(10)).works(9);
    });
    let found = only(&scratch, "heavy-start");
    assert_near(&found["at_stake_usd"], 20.0 * 50_000.0 * (3.75e-6 + 10.0 * 0.3e-6));
    assert_has(&found["message"], "Instruction files are about 10,000 of those tokens, or $1.35");
    assert_has(&found["fix"], "Shorten CLAUDE.md");
    assert_has(&found["fix"], "nobody called in four weeks: idle.");
}

#[test]
fn a_large_file_and_the_long_context_that_it_makes_each_have_their_stake() {
    let scratch = Scratch::new();
    sessions(&scratch, 4, 20_000, |session| _ = session.reads("small.rs", 500).reads("src/big.rs", 130_000).works(99));
    let file = only(&scratch, "heavy-results");
    assert_eq!(file["subject"], "src/big.rs");
    assert_near(&file["at_stake_usd"], 4.0 * 130_000.0 * (3.75e-6 + 99.0 * 0.3e-6));
    let long = only(&scratch, "long-context");
    assert_near(
        &long["at_stake_usd"],
        4.0 * (99.0 * 51_000.0 * 0.3e-6 + (130_000.0 * 3.75e-6 + 20_500.0 * 0.3e-6) * 0.3355),
    );
    assert_has(&long["fix"], "`retrolog show s20000n");
}

#[test]
fn an_error_in_several_sessions_costs_the_calls_that_followed_it() {
    let scratch = Scratch::new();
    let mend = |error: &'static str| {
        move |session: &mut Session| {
            _ = session.runs("npm test", 1, Err(error)).works(3).runs("npm test", 1, Ok(10)).works(3)
        }
    };
    sessions(&scratch, 30, 150_000, mend("Exit code 1\nError: connect ECONNREFUSED 127.0.0.1:5432"));
    sessions(&scratch, 2, 190_000, mend("Exit code 1\nError: no space left on device"));
    let found = only(&scratch, "recurring-error");
    assert_has(&found["message"], "`npm test` failed with the same error 30 times in 30 sessions");
    assert_near(&found["at_stake_usd"], 30.0 * 4.0 * (150_000.0 * 0.3e-6 + 100.0 * 15e-6));
}

#[test]
fn edits_that_wait_and_a_task_that_grew_slower_have_their_hours() {
    let scratch = Scratch::new();
    let mut earlier = Session::new(&scratch, "earlier", -14 * 86_400, 1000);
    (0..6)
        .fold(&mut earlier, |session, _| session.runs("cargo test", 19, Ok(10)).runs("make docs", 50, Ok(10)))
        .save(&scratch);
    sessions(&scratch, 20, 1000, |session| {
        _ = session.edits(120).edits(2).runs("cargo test", 60, Ok(10)).runs("make docs", 60, Ok(10))
    });
    let waits = only(&scratch, "approval-waits");
    assert_near(&waits["at_stake_s"], 20.0 * 120.0);
    assert_has(&waits["fix"], "acceptEdits");
    let slow = only(&scratch, "slow-task");
    assert_has(&slow["message"], "cargo test took 20 min in 20 runs");
    assert_has(&slow["message"], "Its median is 60 s, up from 19 s");
}

#[test]
fn only_commands_that_a_rule_would_really_allow_are_advised() {
    let scratch = Scratch::new();
    sessions(&scratch, 4, 1000, |session| {
        // Progress lines show when a command began to run.
        session.transcript.push(json!({"type": "progress", "data": {"type": "bash_progress"}}));
        for command in ["git -C ../other log", "python3 x.py", "git commit -m x"] {
            session.runs(command, 400, Ok(10));
        }
    });
    assert_has(&only(&scratch, "approval-waits")["fix"], "Add `Bash(git commit *)` to `permissions.allow`");
}

#[test]
fn a_budget_is_judged_once_passed_or_by_its_pace() {
    let scratch = Scratch::new();
    sessions(&scratch, 20, 100_000, |_| {});
    assert_eq!(scratch.audit(&["waste"]).check("waste/over-budget")["status"], "n/a");
    scratch.write(".retrolog.toml", "[budget]\nweek_usd = 6\nmonth_usd = 100");
    assert_near(&only(&scratch, "over-budget")["at_stake_usd"], 1.53);
    scratch.write(".retrolog.toml", "[budget]\nweek_usd = 10");
    let on_wednesday = scratch.audit(&["waste", "--week", "this", "--now", "2026-12-16T12:00:00Z"]);
    assert_has(&on_wednesday.findings("waste/over-budget")[0]["message"], "At this pace it will reach $21.08");
    assert_eq!(scratch.audit(&["waste", "--week", "last"]).subjects("waste/over-budget"), [""; 0]);
}
