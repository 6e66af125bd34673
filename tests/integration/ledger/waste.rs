//! The audit `waste`: each rule's hit, its stake, and a near miss.

use serde_json::{Value, json};

use super::Session;
use crate::logs::lines::codex::Rollout;
use crate::scratch::{Scratch, assert_has};

const WEEK: i64 = 7 * 86_400;

/// So many sessions, an hour apart.
fn sessions(scratch: &Scratch, count: i64, start_tokens: i64, work: impl Fn(&mut Session)) {
    sessions_from(scratch, 0, count, start_tokens, work);
}

fn sessions_from(scratch: &Scratch, second: i64, count: i64, start_tokens: i64, work: impl Fn(&mut Session)) {
    for number in 0..count {
        let id = format!("s{start_tokens}n{number}w{}", second.abs() / WEEK);
        let mut session = Session::new(scratch, &id, second + 3600 * number, start_tokens);
        work(&mut session);
        session.save(scratch);
    }
}

/// Whether the finding that a rule has for the week before last is resolved in the last, where it must be gone.
#[track_caller]
fn is_resolved(scratch: &Scratch, rule: &str) -> bool {
    let rule = format!("waste/{rule}");
    assert_eq!(scratch.audit(&["waste", "--week", "2026-W50"]).findings(&rule).len(), 1);
    let audit = scratch.audit(&["waste", "--week", "2026-W51"]);
    assert_eq!((audit.subjects(&rule), &audit.json["problems"]), (vec![], &json!([])));
    audit.json["resolved"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule)
}

/// Twenty sessions with the fault are followed by as many without it, or else by a week that is too quiet to tell.
#[track_caller]
fn assert_only_a_cure_resolves(rule: &str, start_tokens: i64, work: impl Fn(&mut Session, bool)) {
    for (count, expected) in [(20, true), (2, false)] {
        let scratch = Scratch::new();
        sessions_from(&scratch, -WEEK, 20, start_tokens, |session| work(session, true));
        sessions(&scratch, count, start_tokens, |session| work(session, false));
        assert_eq!(is_resolved(&scratch, rule), expected, "{count} sessions");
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

/// A finding is a warning with this edit, and names the lever whose saving it gives.
#[track_caller]
fn assert_is_answered(scratch: &Scratch, found: &Value, lever: &str, edit: &str) {
    assert_eq!(found["severity"], "warn", "{found}");
    assert_has(found["fix"].as_str().unwrap(), edit);
    let levers = found["evidence"]["levers"].as_array().unwrap();
    assert!(levers.len() == 1 && levers[0].as_str().unwrap().starts_with(lever), "{found}");
    let sql = format!("select saving_usd, saving_s from savings where lever = '{}'", levers[0].as_str().unwrap());
    let rows: Value = serde_json::from_str(&scratch.ok(&["sql", "--week", "last", "--format", "json", &sql])).unwrap();
    for column in ["saving_usd", "saving_s"] {
        assert_eq!(found[column].as_f64().unwrap_or(0.0), rows[0][column].as_f64().unwrap(), "{found}");
    }
}

#[track_caller]
fn assert_is_a_note(found: &Value, reason: &str) {
    assert_eq!(
        [&found["severity"], &found["saving_usd"], &found["saving_s"]],
        [&json!("info"), &json!(null), &json!(null)]
    );
    assert_has(&found["fix"], reason);
}

fn takes_breaks(session: &mut Session, gap_s: i64) {
    (0..10).fold(session, |session, _| session.rests(gap_s));
}

#[test]
fn the_longer_lifetime_is_advised_only_when_the_replay_is_cheaper() {
    let [short, long] = [900, 7200].map(|gap_s| {
        let scratch = Scratch::new();
        sessions(&scratch, 2, 90_000, |session| takes_breaks(session, gap_s));
        let found = only(&scratch, "idle-rebuilds");
        assert_near(&found["at_stake_usd"], 20.0 * 90_000.0 * 3.45e-6);
        (scratch, found)
    });
    assert_is_answered(&short.0, &short.1, "cache=1h", "promptCacheTtl");
    // All rebuilds would go, and the two first writes would cost $6 a million in place of $3.75.
    assert_near(&short.1["saving_usd"], 5.81);
    assert_is_a_note(&long.1, "No change is proposed. `cache=1h` was replayed. It would have cost");
}

#[test]
fn advice_that_was_taken_is_not_given_again_and_resolves_its_finding() {
    let scratch = Scratch::new();
    for second in [-WEEK, 0] {
        sessions_from(&scratch, second, 4, 90_000, |session| {
            takes_breaks(session, 900);
            session.edits(500);
        });
    }
    let rules = ["waste/idle-rebuilds", "waste/approval-waits"];
    let before = scratch.audit(&["waste", "--week", "2026-W50"]);
    assert_eq!(rules.map(|rule| before.findings(rule)[0]["severity"].clone()), ["warn", "warn"]);
    let settings = json!({"promptCacheTtl": "1h", "permissions": {"defaultMode": "acceptEdits"}});
    scratch.write(".claude/settings.json", settings.to_string());
    let after = scratch.audit(&["waste", "--week", "2026-W51"]);
    for rule in rules {
        assert_eq!(after.subjects(rule), [""; 0]);
        assert!(after.json["resolved"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule), "{rule}");
    }
}

fn polls(session: &mut Session, calls: usize) {
    for _ in 0..calls {
        session.uses("TaskOutput", json!({"task_id": "b1"}), 5, Ok(10));
    }
}

#[test]
fn polls_in_a_row_are_worth_longer_waits_and_single_waits_are_not() {
    let scratch = Scratch::new();
    sessions(&scratch, 10, 90_000, |session| polls(session, 40));
    let found = only(&scratch, "polling");
    assert_near(
        &found["at_stake_usd"],
        10.0 * (90_000.0 * 3.75e-6 + 39.0 * (90_200.0 * 0.3e-6 + 37.5e-6) + 40.0 * 15e-4),
    );
    assert_is_answered(&scratch, &found, "drop=wait", "CLAUDE.md");

    let scratch = Scratch::new();
    sessions(&scratch, 10, 90_000, |session| (0..20).for_each(|_| polls(session.works(1), 1)));
    assert_is_a_note(&only(&scratch, "polling"), "It would have saved nothing.");
}

#[test]
fn a_long_context_is_a_warning_only_if_compacting_would_pay() {
    let scratch = Scratch::new();
    sessions(&scratch, 4, 20_000, |session| _ = session.reads("a.rs", 150_000).works(200));
    assert_is_answered(&scratch, &only(&scratch, "long-context"), "compact-at=", "autoCompactWindow");

    // These sessions end soon after they have grown.
    let scratch = Scratch::new();
    sessions(&scratch, 30, 20_000, |session| _ = session.reads("a.rs", 150_000).works(1));
    assert_is_a_note(&only(&scratch, "long-context"), "No change is proposed. `compact-at=");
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
fn a_heavy_start_names_an_instruction_file_only_if_there_is_one() {
    let scratch = Scratch::new();
    sessions(&scratch, 20, 50_000, |session| _ = session.works(10));
    let found = only(&scratch, "heavy-start");
    assert_near(&found["at_stake_usd"], 20.0 * 50_000.0 * (3.75e-6 + 10.0 * 0.3e-6));
    assert_is_a_note(&found, "the logs show nothing in that start");
    assert!(!found.to_string().contains("CLAUDE.md"), "{found}");

    scratch.write("CLAUDE.md", "Be brief.\n".repeat(4000));
    let found = only(&scratch, "heavy-start");
    assert_has(&found["message"], "of which instruction files are about 10,000. Sending");
    assert_is_a_note(&found, "The largest instruction file is CLAUDE.md; `retrolog whatif trim-start=5000`");
}

#[test]
fn a_skill_that_nobody_uses_is_turned_off_and_not_removed() {
    let scratch = Scratch::new();
    sessions(&scratch, 40, 50_000, |session| {
        let content = format!("- dataviz: {}\n- prune: x", "x".repeat(100_000));
        session
            .transcript
            .push(json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": content}}));
        session.uses("Skill", json!({"skill": "prune"}), 1, Ok(10)).works(10);
    });
    assert_is_answered(&scratch, &only(&scratch, "heavy-start"), "off=dataviz", "skillOverrides");
}

#[test]
fn a_large_file_and_the_long_context_that_it_makes_each_have_their_stake() {
    let scratch = Scratch::new();
    sessions(&scratch, 4, 20_000, |session| _ = session.reads("small.rs", 500).reads("src/big.rs", 130_000).works(99));
    let file = only(&scratch, "heavy-results");
    assert_eq!((&file["subject"], &file["severity"]), (&json!("files"), &json!("info")));
    assert_has(&file["message"], "`src/big.rs` ($17.39 for 4 reads)");
    assert_has(&file["fix"], "Nothing to change");
    assert_near(&file["at_stake_usd"], 4.0 * 130_000.0 * (3.75e-6 + 99.0 * 0.3e-6));
    let long = only(&scratch, "long-context");
    assert_near(
        &long["at_stake_usd"],
        4.0 * (99.0 * 51_000.0 * 0.3e-6 + (130_000.0 * 3.75e-6 + 20_500.0 * 0.3e-6) * 0.3355),
    );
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
    assert_has(&found["fix"], "Start the service that `npm test` connects to");
    assert_has(&found["fix"], "in an instruction file for the project, such as CLAUDE.md.");
}

#[test]
fn an_error_is_a_warning_only_where_the_logs_show_a_way_past_it() {
    let scratch = Scratch::new();
    scratch.write(".claude/CLAUDE.md", "Be brief.\n");
    sessions(&scratch, 30, 190_000, |session| {
        let (misuse, fault) = ("Exit code 1\nerror: no library targets found", "Exit code 1\n--- FAIL: TestPears");
        session.runs("cargo test --lib", 1, Err(misuse)).works(3).runs("cargo test --bins", 1, Ok(10));
        session.runs("go test ./...", 1, Err(fault)).edits(1).works(2).runs("go test -v ./...", 1, Ok(10));
        session.uses("Edit", json!({}), 1, Err("<tool_use_error>File has not been read yet.</tool_use_error>"));
        session.works(3).edits(1);
        session.runs("rg pear tests", 1, Err("Exit code 2\nrg: tests: No such file or directory (os error 2)"));
        session.works(3).runs("rg plum e2e", 1, Ok(10));
    });
    let audit = scratch.audit(&["waste", "--week", "last"]);
    let found = audit.findings("waste/recurring-error");
    let of = |task: &str| *found.iter().find(|finding| finding["evidence"]["failing"] == task).unwrap();
    assert_eq!(["cargo test", "go test", "Edit"].map(|task| of(task)["severity"].clone()), ["warn", "info", "info"]);
    assert_has(&of("cargo test")["fix"], "as in `cargo test --bins`. Write the form that works in .claude/CLAUDE.md.");
    assert_has(&of("rg")["fix"], "Say in .claude/CLAUDE.md where to look instead.");
    assert_has(&of("go test")["fix"], "no one way past this error");
    assert_has(&of("Edit")["fix"], "one of the client's own tools");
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
    assert_is_answered(&scratch, &waits, "edits=accept", "acceptEdits");
    let slow = only(&scratch, "slow-task");
    assert_has(&slow["message"], "cargo test took 20 min in 20 runs");
    assert_has(&slow["message"], "Its median is 60 s, up from 19 s");
    assert_eq!(slow["severity"], "warn");
    assert_has(&slow["fix"], "At its earlier 19 s, these runs would have taken 6 min.");
}

#[test]
fn only_commands_that_a_rule_would_really_allow_are_advised() {
    let waiting = |commands: &[&str]| {
        let scratch = Scratch::new();
        sessions(&scratch, 6, 1000, |session| {
            // Progress lines show when a command began to run.
            session.transcript.push(json!({"type": "progress", "data": {"type": "bash_progress"}}));
            commands.iter().for_each(|command| _ = session.runs(command, 400, Ok(10)));
        });
        (only(&scratch, "approval-waits"), scratch)
    };
    let (found, scratch) = waiting(&["git push", "python3 x.py", "uv run pytest -q"]);
    assert_is_answered(&scratch, &found, "allow=Bash(uv run pytest *)", "Bash(uv run pytest *)");
    assert_is_a_note(&waiting(&["git push", "python3 x.py"]).0, "not safe to allow");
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

#[test]
fn a_task_that_was_always_slow_is_a_note() {
    let scratch = Scratch::new();
    sessions(&scratch, 20, 1000, |session| _ = session.runs("cargo test", 100, Ok(10)));
    assert_eq!(only(&scratch, "slow-task")["severity"], "info");
}

fn hook(session: &mut Session, event: &str, command: &str, seconds: i64) {
    session.transcript.second += seconds;
    let run = json!({"type": "hook_success", "hookEvent": event, "command": command, "durationMs": 1000 * seconds});
    session.transcript.push(json!({"type": "attachment", "attachment": run}));
}

#[test]
fn a_slow_hook_goes_to_the_background_unless_the_next_step_needs_its_answer() {
    let scratch = Scratch::new();
    sessions(&scratch, 20, 1000, |session| {
        hook(session, "PreToolUse", "npm run guard", 50);
        hook(session.works(1).answers(), "Stop", "npm run sync", 60);
        hook(session, "Stop", "notify", 40);
        session.transcript.says("PRIVATE next prompt");
    });
    let audit = scratch.audit(&["waste", "--week", "last"]);
    assert_eq!(audit.subjects("waste/slow-hook"), ["npm run guard", "npm run sync"]);
    let found = audit.findings("waste/slow-hook");
    assert_near(&found[0]["at_stake_s"], 1200.0);
    assert_has(&found[0]["fix"], "Run the Stop hook `npm run sync` in the background");
    assert_has(found[0]["fix"].as_str().unwrap(), "Add `\"async\": true`");
    assert_has(&found[1]["fix"], "the PreToolUse hook `npm run guard` quicker");
    assert!(!found[1]["fix"].to_string().contains("async"));

    sessions_from(&scratch, 86_400, 25, 2000, |session| _ = session.works(1));
    let mended = scratch.audit(&["waste", "--week", "last"]).findings("waste/slow-hook")[0].clone();
    assert_eq!(mended["severity"], "info");
    assert_has(&mended["fix"], "Nothing to change: no wait for the Stop hook");
}

/// A Codex session of ten calls of $0.50, after it has logged this level of a window that resets so many hours in.
pub fn at_level(scratch: &Scratch, hour: i64, level: Option<(&str, f64, i64)>) {
    let mut session = Rollout::new(&format!("h{hour}"), scratch.project.to_str().unwrap(), 3600 * hour, json!({}));
    session.turn(&format!("t{hour}"));
    if let Some((plan, used, resets_at_hour)) = level {
        let end = crate::logs::lines::at(3600 * resets_at_hour);
        let window = json!({"used_percent": used, "window_minutes": 10_080, "resets_at": end});
        session.event("token_count", json!({"rate_limits": {"plan_type": plan, "primary": window}}));
    }
    (0..10).fold(&mut session, |session, _| session.says("assistant", "PRIVATE").spends([200_000, 0, 0]));
    session.completes().save(scratch);
}

#[test]
fn work_counts_as_past_a_limit_only_while_the_limit_is_logged_as_used_up() {
    let scratch = Scratch::new();
    let footers = || {
        scratch.ok(&["report", "--week", "last", "--out", "out"]);
        [scratch.read("out/report.md"), scratch.ok(&["cost"]).replace('\n', " ")]
    };
    at_level(&scratch, 0, Some(("plus", 99.0, 10)));
    at_level(&scratch, 1, None);
    assert_eq!(scratch.audit(&["waste", "--week", "last"]).check("waste/past-limit")["status"], "pass");
    assert!(footers().iter().all(|footer| !footer.contains("probably billed")));

    // Of these, the first two count. The third is on another plan, and the fourth follows the reset.
    at_level(&scratch, 2, Some(("plus", 100.0, 10)));
    at_level(&scratch, 3, None);
    at_level(&scratch, 4, Some(("team", 5.0, 90)));
    at_level(&scratch, 11, None);
    // This one counts too, but its window is then reset early.
    at_level(&scratch, 12, Some(("plus", 100.0, 80)));
    at_level(&scratch, 13, Some(("plus", 1.0, 99)));
    at_level(&scratch, 14, None);
    let found = only(&scratch, "past-limit");
    assert_near(&found["at_stake_usd"], 15.0);
    assert_has(
        &found["message"],
        "30 Codex calls came while a limit of the plus plan was used up. They cost $15.00 of $45.00",
    );
    for footer in footers() {
        assert_has(footer.replace("\\$", "$"), "except that $15.00 of it came while a plan's limit was used up");
    }
}

#[test]
fn work_past_a_limit_is_resolved_only_by_a_week_in_which_the_limit_is_logged_with_room() {
    for (level, expected) in [(Some(("plus", 50.0, 90)), true), (None, false)] {
        let scratch = Scratch::new();
        at_level(&scratch, -168, Some(("plus", 100.0, -100)));
        at_level(&scratch, -167, None);
        at_level(&scratch, 0, level);
        assert_eq!(is_resolved(&scratch, "past-limit"), expected);
    }
}

#[test]
fn a_finding_is_resolved_when_its_cause_has_gone_and_not_by_a_quiet_week() {
    assert_only_a_cure_resolves("cache-breaks", 90_000, |session, is_faulty| {
        session.works(1).cached *= i64::from(!is_faulty);
    });
    assert_only_a_cure_resolves("idle-rebuilds", 90_000, |session, is_faulty| {
        session.rests(if is_faulty { 400 } else { 60 });
    });
    assert_only_a_cure_resolves("long-context", 1000, |session, is_faulty| {
        session.reads("big.rs", if is_faulty { 190_000 } else { 100 });
    });
    assert_only_a_cure_resolves("heavy-start", 20_000, |session, is_faulty| {
        session.context += if is_faulty { 70_000 } else { 0 };
    });
    assert_only_a_cure_resolves("polling", 90_000, |session, is_faulty| {
        polls(session.works(if is_faulty { 1 } else { 10 }), if is_faulty { 10 } else { 0 });
    });
    assert_only_a_cure_resolves("approval-waits", 1000, |session, is_faulty| {
        session.edits(if is_faulty { 120 } else { 1 });
    });
    assert_only_a_cure_resolves("heavy-results", 1000, |session, is_faulty| {
        session.reads("big.rs", if is_faulty { 90_000 } else { 100 });
    });
    assert_only_a_cure_resolves("recurring-error", 190_000, |session, is_faulty| {
        let result = if is_faulty { Err("Exit code 127\nsh: jest: command not found") } else { Ok(10) };
        session.runs("npm test", 1, result).works(4).runs("npm test", 1, Ok(10));
    });
    assert_only_a_cure_resolves("slow-task", 1000, |session, is_faulty| {
        session.runs("cargo test", if is_faulty { 100 } else { 20 }, Ok(10));
    });
    assert_only_a_cure_resolves("slow-hook", 1000, |session, is_faulty| {
        hook(session.works(1).answers(), "Stop", "npm run sync", if is_faulty { 60 } else { 1 });
        session.transcript.says("PRIVATE next prompt");
    });
}

#[test]
fn fewer_prompts_do_not_resolve_a_hook_that_is_as_slow_as_it_was() {
    let scratch = Scratch::new();
    for (second, count, calls) in [(-WEEK, 20, 1), (0, 2, 30)] {
        sessions_from(&scratch, second, count, 1000, |session| {
            hook(session.works(calls).answers(), "Stop", "npm run sync", 60);
            session.transcript.says("PRIVATE next prompt");
        });
    }
    assert!(!is_resolved(&scratch, "slow-hook"));
}

#[test]
fn a_week_with_another_client_resolves_nothing() {
    let scratch = Scratch::new();
    sessions_from(&scratch, -WEEK, 20, 90_000, |session| session.works(1).cached = 0);
    (0..8).for_each(|hour| at_level(&scratch, hour, None));
    let rule = "waste/cache-breaks";
    assert_eq!(scratch.audit(&["waste", "--week", "2026-W50"]).subjects(rule), ["unknown"]);
    assert_eq!(scratch.audit(&["waste", "--week", "2026-W51"]).json["resolved"], json!([]));
}
