//! `cost`, and the prices behind the API equivalent.

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::lines::yakos::{LOG, finish, refusal, start, violation};
use super::lines::{Edit, jsonl};
use super::{rows, rows_of};
use crate::scratch::{Scratch, assert_has};

fn cost(scratch: &Scratch, flags: &[&str]) -> Value {
    serde_json::from_str(&scratch.ok(&[&["cost", "--json"], flags].concat())).unwrap()
}

#[test]
fn the_layout_follows_the_log_and_spend_stays_apart_from_its_equivalent() {
    let scratch = Scratch::new();
    assert_eq!(scratch.ok(&["cost", "--json"]), "{\"events\":0,\"rows\":[]}\n");
    let run = |agent, exit_code, keys| {
        finish(agent, "/p", 10, exit_code).with(json!({"est_input_tokens": 1, "est_output_tokens": 2})).with(keys)
    };
    let usage =
        json!({"input_tokens": 1, "output_tokens": 2, "cache_read": 3, "cache_creation": 4, "total_cost_usd": 0.25});
    let legacy = [
        start("a", "/p", 0),
        violation("a", 10, 0.25),
        run("a", 0, json!({"usage": usage})),
        run("b", 1, json!({})),
        refusal("a", 20),
    ];
    scratch.write(LOG, jsonl(&legacy));
    let row = |key, ok: i64, fail: i64| {
        let count = ok + fail;
        json!({"key": key, "count": count, "ok": ok, "fail": fail, "total_duration_s": 10 * count,
               "total_in_tokens": count, "total_out_tokens": 2 * count})
    };
    // Ties go by key, descending.
    assert_eq!(cost(&scratch, &["--by", "agent"]), json!({"events": 2, "rows": [row("b", 0, 1), row("a", 1, 0)]}));

    scratch.append(
        LOG,
        jsonl(&[run("a", 0, json!({"billing": "subscription", "api_equivalent_usd": 0.5, "usage": usage}))]),
    );
    let tokens =
        |n: i64| json!({"input": n, "output": 2 * n, "cache_read": 3 * n, "cache_creation": 4 * n, "total": 10 * n});
    let ledger = [
        row("a", 2, 0).with(json!({"tokens": tokens(2), "usd": 0.25, "api_equivalent_usd": 0.5})),
        row("b", 0, 1).with(json!({"tokens": tokens(0)})),
    ];
    assert_eq!(cost(&scratch, &["--by", "agent"]), json!({"events": 3, "rows": ledger}));
    let table = scratch.ok(&["cost", "--by", "agent"]).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&table, "b 1 0 1 10 1 2 0 0 0 0 - -");
    assert_has(&table, "TOTAL 3 30 3 6 2 4 14 20 0.2500 0.5000");
    assert_has(&table, "The cost of 1 yakOS run is unknown");
}

#[test]
fn days_and_windows_follow_the_zone_in_every_command() {
    let scratch = Scratch::new();
    // 19:00 on the 15th and 01:00 on the 16th in Los Angeles; both are on the 16th in UTC.
    let (evening, night) = (17 * 3600, 23 * 3600);
    scratch.write(LOG, jsonl(&[finish("a", "/p", evening, 0), finish("a", "/p", night, 0)]));
    Transcript::lead("s", "/p", evening).answers("m", 5).save(&scratch);
    let day = ["--tz", "America/Los_Angeles", "--since", "2026-12-15", "--until", "2026-12-15"];
    let ran = scratch.run(&[&["cost", "--json", "--by", "day"], &day[..]].concat()).expect(0);
    assert_has(&ran.stderr, "America/Los_Angeles");
    assert_has(&ran.stdout, r#"{"events":1,"rows":[{"key":"2026-12-15","count":1,"#);
    assert_has(&ran.stdout, r#""total":15}"#);
    let daily =
        rows_of(&scratch, &scratch.ok(&[&["sql", "--format", "json", "--saved", "usage-daily"], &day[..]].concat()));
    assert!(daily.len() == 1 && daily[0].starts_with("2026-12-15 "), "{daily:?}");

    // A bound is an instant, however it is written, and one that is no time is refused.
    assert_eq!(cost(&scratch, &["--since", "2026-12-16T12:00:00+05:00"])["events"], 1);
    assert_eq!(cost(&scratch, &["--since", "30d"])["events"], 2);
    assert_has(scratch.run(&["cost", "--since", "16/12"]).expect(2).stderr, "--since");
}

#[test]
fn prices_tell_the_cache_lifetimes_apart_and_the_config_reaches_old_rows() {
    let scratch = Scratch::new();
    let usage = |keys: Value| json!({"message": {"usage": json!({"input_tokens": 0}).with(keys)}});
    let written = json!({"cache_creation_input_tokens": 100_000});
    let split = json!({"cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 100_000}});
    let advice = json!({"type": "advisor_message", "model": "claude-opus-4-5", "output_tokens": 100_000});
    let mut lead = Transcript::lead("s", "/p", 0);
    lead.answers("5m", 0).with(usage(written.clone()));
    lead.answers("1h", 0).with(usage(written.with(split)));
    lead.answers("read", 0).with(usage(json!({"cache_read_input_tokens": 100_000})));
    lead.answers("us", 100_000).with(usage(json!({"inference_geo": "us"})));
    lead.answers("long", 0).with(usage(json!({"input_tokens": 300_000})));
    lead.answers("advised", 1).with(usage(json!({"iterations": [{"type": "message", "output_tokens": 1}, advice]})));
    lead.model = "house-model";
    lead.answers("unknown", 100_000).with(usage(json!({}))).save(&scratch);
    let sql = "select api_equivalent_usd from model_calls order by line, output_tokens";
    assert_eq!(rows(&scratch, sql), ["0.375", "0.6", "0.03", "1.65", "1.8", "0.000015", "2.5", "-"]);
    assert_has(scratch.ok(&["cost", "--by", "model"]), "No price is known for house-model");

    std::fs::remove_file(scratch.path(lead.file())).unwrap();
    scratch.write(
        "~/.config/retrolog/config.toml",
        "[prices]\nhouse-model = { input = 1, output = 2 }\nclaude-opus-4-5 = { output = 10 }\n",
    );
    assert_eq!(rows(&scratch, sql)[6..], ["1", "0.2"]);
    scratch.write("~/.config/retrolog/config.toml", "[prices.house-model]\ninput = 1\n");
    assert_has(scratch.run(&["cost"]).expect(2).stderr, "needs both input and output");
}

#[test]
fn transcripts_get_a_table_for_people_by_branch_session_skill_and_week() {
    let scratch = Scratch::new();
    let usage = |input: i64| json!({"message": {"usage": {"input_tokens": input}}});
    let mut long = Transcript::lead("0a1b2c3d-long", "/p", 0);
    long.envelope["gitBranch"] = json!("pears");
    long.answers("m1", 0).with(usage(100_000).with(json!({"attributionSkill": "prune"})));
    long.dispatches("t", "critic")
        .gets("t", json!({"status": "completed", "agentId": "gone", "totalDurationMs": 5_400_000}));
    long.save(&scratch);
    let mut early = Transcript::lead("early", "/p", -7 * 86_400);
    early.envelope["gitBranch"] = json!("main");
    early
        .answers("m2", 1)
        .with(usage(10_000).with(json!({"message": {"content": [{"type": "text", "text": "x".repeat(9000)}]}})));
    early.save(&scratch);

    let table = |by: &str| scratch.ok(&["cost", "--by", by]).split_whitespace().collect::<Vec<_>>().join(" ");
    let by_branch = table("branch");
    assert_has(&by_branch, "branch dispatches their time input output tokens API equivalent");
    assert_has(&by_branch, "≥ $0.30 $0.30 main - - 10,000 1 10,001 ≥ $0.03 ~ $0.08 TOTAL 1 1.5 h 110k");
    assert_has(&by_branch, "no final token counts for 1 response,");
    assert_has(&by_branch, "The transcript is missing for 1 subagent run,");
    assert_has(table("session"), "0a1b2c3d pears · 15 Dec 10:00 1 1.5 h");
    assert_has(table("week"), "≥ $0.03 ~ $0.08 2026-W51 1");
    assert_has(table("skill"), "prune - - 100k - 100k $0.30 $0.30 (none) 1");

    let sessions = cost(&scratch, &["--by", "session", "--source", "claude"]);
    assert_eq!([&sessions["rows"][1]["key"], &sessions["rows"][1]["label"]], ["early", "main · 8 Dec 10:00"]);

    // A source may log what was charged, or only the sum of its calls.
    let other = "update raw.responses set cost_usd = 2 where input_tokens = 100000;
                 update raw.responses set is_total = true where input_tokens = 10000";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(other).unwrap();
    let alone = cost(&scratch, &["--source", "claude"]);
    assert_eq!(alone, cost(&scratch, &[]));
    assert!(alone["rows"][0]["usd"] == 2 && alone["rows"][0]["api_equivalent_usd"].as_f64().unwrap() < 0.04, "{alone}");
}
