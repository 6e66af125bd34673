//! The rows behind a page add up to the ledgers, whatever their number.

use serde_json::{Value, json};

use super::{Report, Rows, assert_near, delegate, sample};
use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

#[test]
fn calls_items_and_time_add_up_to_the_ledgers_in_every_session() {
    let scratch = Scratch::new();
    let flags = sample(&scratch);
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    let Report { rows, .. } = Report::of(&scratch, &flags);
    let query = |sql: &str| -> Vec<Value> {
        serde_json::from_str(&scratch.ok(&[&["sql", "--week", "last", "--format", "json", sql], &flags[..]].concat()))
            .unwrap()
    };
    let by_cause = query(
        "select session_id, cause, cause_in_words(cause) as words, sum(api_equivalent_usd) as usd from window_ledger group by all having usd > 0",
    );
    assert!(by_cause.len() > 30);
    for row in by_cause {
        let (usd, session) = (row["usd"].as_f64().unwrap(), &row["session_id"]);
        let column = format!("{}_usd", row["cause"].as_str().unwrap().replace('-', "_"));
        assert_near(rows.sum("calls", &column, json!({"session_id": session})), usd);
        if row["cause"] == "tool-result" || row["cause"] == "start" {
            assert_near(rows.sum("items", "all_usd", json!({"session_id": session, "cause": row["words"]})), usd);
        }
    }
    for row in
        query("select session_id, turn::double as turn, api_equivalent_usd as usd, working_s from window_prompts")
    {
        let prompt = json!({"session_id": row["session_id"], "turn": row["turn"].as_f64()});
        assert_near(rows.sum("calls", "all_usd", prompt.clone()), row["usd"].as_f64().unwrap());
        assert!((rows.sum("time", "time_s", prompt) - row["working_s"].as_f64().unwrap()).abs() < 0.1);
    }
    assert_eq!(rows.sum("dispatches", "dispatches", json!({})), 66.0);
    let failed = rows.matching("dispatches", &json!({"outcome": "failed"}));
    assert!(failed.len() == 10 && failed.iter().all(|row| row["file"].is_string() && row["line"].is_number()));
}

#[test]
fn a_jump_costs_what_the_ledger_gives_to_the_file_that_entered() {
    let scratch = Scratch::new();
    Session::new(&scratch, "s", 0, 10_000).reads("big.rs", 40_000).works(8).save(&scratch);
    scratch.ok(&["show", "last", "--out", "session.html"]);
    let rows = Rows::of(&scratch.read("session.html"));
    let [item] = rows.matching("items", &json!({"item": "Read: big.rs"}))[..] else { panic!("the file entered once") };
    let tokens = item["entered_tokens"].as_f64().unwrap();
    assert!((39_800.0..=40_000.0).contains(&tokens), "{tokens}");
    // It is written to the cache once, and read by eight later calls.
    let rate = (3.75 + 8.0 * 0.30) / 1e6;
    assert!((item["all_usd"].as_f64().unwrap() - tokens * rate).abs() < 1e-5);
    assert_near(rows.sum("calls", "entered_usd", json!({"call_id": item["call_id"]})), 40_000.0 * rate);
}

#[test]
fn a_session_has_all_its_subagents_though_one_ended_after_the_window() {
    let scratch = Scratch::new();
    // The week ends 482,400 seconds after the tests' origin.
    let mut session = Session::new(&scratch, "s", 482_300, 10_000);
    session.transcript.dispatches("lost", "reviewer").gets("lost", json!({"status": "completed", "agentId": "lost"}));
    delegate(&scratch, &mut session, "early", 3);
    delegate(&scratch, &mut session, "late", 100);
    session.save(&scratch);
    Session::new(&scratch, "other", 0, 1000).save(&scratch);

    let report = Report::of(&scratch, &[]);
    assert_eq!((report.figure("dispatches"), report.rows.sum("dispatches", "dispatches", json!({}))), (Some(2.0), 2.0));
    assert_eq!(report.rows.matching("dispatches", &json!({"session_id": "s"})).len(), 3);
    let row = &report.table("dearest_sessions")[0];
    assert_eq!((&row["subagents"], &row["is_lower_bound"]), (&json!(3), &json!(true)));
}

#[test]
fn a_large_week_keeps_its_most_expensive_sessions_whole_and_says_so() {
    let scratch = Scratch::new();
    for (id, start_tokens) in [("dear", 90_000), ("middling", 50_000), ("cheap", 1_000)] {
        Session::new(&scratch, id, 0, start_tokens).works(7_000).save(&scratch);
    }
    let report = Report::of(&scratch, &[]);
    assert_has(&report.html, "this page has every call of only the 2 sessions that cost most");
    let rows_of = |id| report.rows.matching("calls", &json!({"session_id": id})).len();
    assert_eq!(["dear", "middling"].map(rows_of), [7_001, 7_001]);
    assert!(rows_of("cheap") < 10 && report.rows.matching("tools", &json!({"session_id": "cheap"})).is_empty());
    assert_eq!(report.rows.sum("calls", "calls", json!({})), 21_003.0);
    assert!((report.rows.sum("calls", "all_usd", json!({})) - report.figure("equivalent_usd").unwrap()).abs() < 0.005);
}

#[test]
fn a_large_fleet_lists_what_went_wrong_and_the_latest_and_sums_the_rest() {
    let scratch = Scratch::new();
    let line = |number: u32| {
        let finish = json!({
            "type": "dispatch_finished", "ts": "2026-12-16T09:10:00Z", "agent": "backend", "runtime": "claude",
            "project": scratch.project, "exit_code": u8::from(number < 3), "duration_s": number,
            "billing": "api", "usage": {"input_tokens": 9, "total_cost_usd": 0.25},
        });
        format!("{finish}\n")
    };
    scratch.write("~/.yakos-state/dispatch-log.ndjson", String::from_iter((0..10_050).map(line)));
    let rows = Report::of(&scratch, &[]).rows;
    assert_eq!(rows.0["dispatches"].len(), 10_001);
    assert_eq!(rows.sum("dispatches", "dispatches", json!({"dispatch_id": null, "outcome": "ok"})), 50.0);
    assert_eq!(rows.sum("dispatches", "line", json!({"outcome": "failed"})), 1.0 + 2.0 + 3.0);
    assert_eq!([53.0, 54.0].map(|line| rows.matching("dispatches", &json!({"line": line})).len()), [0, 1]);
    assert_near(rows.sum("dispatches", "spend_usd", json!({})), 0.25 * 10_050.0);
}

#[test]
fn a_redacted_page_numbers_what_its_rows_name_as_the_summary_does() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 10_000);
    session.transcript.envelope["gitBranch"] = json!("hush-cart");
    session.reads("hush.rs", 40_000).edits(1).runs("./hush.sh", 9, Err("Exit code 1\nError: hush is down")).works(3);
    session.save(&scratch);
    let (whole, safe) = (Report::of(&scratch, &[]), Report::of(&scratch, &["--redact"]));
    assert_eq!(whole.rows.0["prompts"][0]["work"], "edited a.rs, ran hush.sh");
    assert!(!(safe.html.clone() + &safe.digest).contains("hush") && !safe.html.contains("s.jsonl"));

    let [read] = safe.rows.matching("tools", &json!({"tool": "Read"}))[..] else { panic!("one file was read") };
    let item = format!("Read: {}", read["relative_path"].as_str().unwrap());
    assert_has(scratch.read("out/charts/money-by-cause.svg"), &item);
    let usd = whole.rows.sum("items", "all_usd", json!({"item": "Read: hush.rs", "branch": "hush-cart"}));
    assert_near(safe.rows.sum("items", "all_usd", json!({"item": item, "branch": "branch 1"})), usd);
}
