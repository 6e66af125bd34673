//! A total that lacks token counts or prices says so wherever it is shown.

use serde_json::{Value, json};

use super::lines::claude::Transcript;
use super::lines::codex::Rollout;
use super::lines::yakos::{LOG, finish};
use super::lines::{Edit, jsonl};
use super::rows;
use crate::scratch::{Scratch, assert_has};

const DAY: [&str; 5] = ["--all-projects", "--since", "2026-12-15", "--until", "2026-12-15"];

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn json_of(scratch: &Scratch, args: &[&str]) -> Value {
    serde_json::from_str(&scratch.ok(args)).unwrap()
}

fn report(scratch: &Scratch, file: &str) -> String {
    scratch.run(&[&["report", "--out", scratch.path("~/out").to_str().unwrap()], &DAY[..]].concat());
    scratch.read(format!("~/out/{file}"))
}

/// A session with so many calls of $0.15, and so many on a model without a price.
fn partly_priced(priced: usize, unpriced: usize) -> Scratch {
    let (scratch, mut lead) = (Scratch::new(), Transcript::lead("s", "/p", 0));
    lead.says("go");
    for number in 0..priced + unpriced {
        lead.model = if number < priced { "claude-sonnet-4-5" } else { "house-model" };
        lead.answers(&format!("m{number}"), 10_000).with(json!({"message": {"usage": {"input_tokens": 1}}}));
    }
    lead.save(&scratch);
    scratch
}

#[test]
fn a_total_with_unpriced_calls_says_how_many_are_priced() {
    let (scratch, warning) = (partly_priced(2, 6), "The dollars are a lower bound: 2 of 8 responses priced.");
    let cost = words(&scratch.ok(&["cost"]));
    assert_has(&cost, "≥ $0.30 2 of 8 TOTAL");
    assert_has(&cost, warning);
    let row = &json_of(&scratch, &["cost", "--json"])["rows"][0];
    assert_eq!((&row["is_lower_bound"], &row["shortfall"]["unpriced_responses"]), (&json!(true), &json!(6)));

    let shown = words(&scratch.ok(&["show", "last"]));
    assert_has(&shown, "API equivalent ≥ $0.30");
    assert_has(&shown, warning);
    assert_has(scratch.run(&["sql", "--saved", "money-by-cause"]).stderr, warning);
    assert_has(
        scratch.ok(&["sql", "--saved", "weekly", "--format", "json"]).replace(' ', ""),
        r#""is_lower_bound":true"#,
    );
    let compared = words(&scratch.ok(&["compare", "--all-projects", "--at", "2026-12-14"]));
    assert_has(&compared, "≥ $0.30");
    assert_has(&compared, "The dollars after are a lower bound: 2 of 8 responses priced.");

    let markdown = report(&scratch, "report.md");
    assert_has(&markdown, "| API equivalent | **≥ $0.30** |");
    assert_has(&markdown, "| ≥ $0.30 | 75% |");
    assert_has(&markdown, warning);
}

#[test]
fn a_waste_check_that_could_price_few_calls_is_no_pass() {
    let check = |scratch: &Scratch| scratch.audit(&[&["waste"], &DAY[..]].concat()).check("waste/heavy-start").clone();
    let (few, reason) = (partly_priced(2, 6), "only 2 of 8 model calls in the window could be priced");
    assert_eq!((&check(&few)["status"], &check(&few)["reason"]), (&json!("n/a"), &json!(reason)));
    let markdown = report(&few, "report.md");
    assert!(markdown.lines().any(|line| line.contains("waste") && line.contains("| n/a |")), "{markdown}");
    assert_eq!(check(&partly_priced(7, 1))["status"], "pass");

    // What a rule finds in the calls that are priced still shows.
    let mut heavy = Transcript::lead("heavy", "/p", 0);
    let start = json!({"message": {"usage": {"input_tokens": 150_000}}});
    for session in 0..30 {
        heavy = Transcript::lead(&format!("heavy{session}"), "/p", session);
        heavy.says("go").answers(&format!("h{session}"), 1).with(start.clone()).save(&few);
    }
    heavy.model = "house-model";
    (0..40).for_each(|number| _ = heavy.answers(&format!("u{number}"), 1));
    heavy.save(&few);
    assert_eq!(check(&few)["status"], "flagged");
}

#[test]
fn a_placeholder_is_estimated_beside_the_lower_bound_and_a_final_count_is_its_own_estimate() {
    let (scratch, mut lead) = (Scratch::new(), Transcript::lead("s", "/p", 0));
    let long = json!({"message": {"stop_reason": null, "content": [{"type": "text", "text": "x".repeat(28_000)}]}});
    lead.says("go").answers("final", 4).with(json!({"message": {"usage": {"input_tokens": 100_000}}}));
    lead.answers("placeholder", 2).with(long).save(&scratch);
    let sql = "select output_tokens, est_output_tokens, est_unlogged_usd from model_calls order by ts";
    assert_eq!(rows(&scratch, sql), ["4 4 0", "2 10000 0.14997"]);

    let estimate = "the API equivalent is about $0.45, and writing output is 33% of it, not 0%.";
    let cost = words(&scratch.ok(&["cost"]));
    assert_has(&cost, "≥ $0.30 ~ $0.45");
    assert_has(&cost, "An estimated 9,998 output tokens are missing.");
    assert_has(&cost, estimate);
    let markdown = report(&scratch, "report.md");
    assert_has(&markdown, "estimate: $0.45");
    assert_has(&markdown, estimate);
    assert_has(words(&scratch.ok(&["sources"])), "Lower bound 1 model call without final token counts");
}

#[test]
fn a_filler_is_no_call_and_a_copy_with_counts_wins_over_one_without() {
    let (scratch, mut lead) = (Scratch::new(), Transcript::lead("s", "/p", 0));
    let zeros = json!({"message": {"usage": {"input_tokens": 0, "output_tokens": 0}}});
    lead.answers("filler", 0).with(zeros.clone()).with(json!({"message": {"model": "<synthetic>"}}));
    lead.answers("error", 0).with(zeros.clone()).with(json!({"isApiErrorMessage": true}));
    lead.answers("m", 0).with(zeros).save(&scratch);
    let sql = "select session_id, input_tokens, output_tokens, is_lower_bound from model_calls";
    assert_eq!(rows(&scratch, sql), ["s - - true"]);
    Transcript::lead("fork", "/p", 100).answers("m", 7).save(&scratch);
    assert_eq!(rows(&scratch, sql), ["s 10 7 false"]);
}

#[test]
fn a_codex_response_that_no_total_follows_is_a_call_and_a_repeated_total_is_none() {
    let (scratch, mut rollout) = (Scratch::new(), Rollout::new("r", "/p", 0, json!({})));
    let command = json!({"cmd": "ls"});
    rollout.turn("t").calls("a", "exec_command", command.clone()).spends([100, 0, 5]).gets("a", "ok").spends([0; 3]);
    rollout.calls("b", "exec_command", command).spends([0; 3]).gets("b", "ok");
    rollout.says("assistant", "done").spends([300, 0, 7]).completes().save(&scratch);
    let sql = "select input_tokens, is_lower_bound from model_calls order by line, input_tokens nulls first";
    assert_eq!(rows(&scratch, sql), ["100 false", "- true", "300 false"]);
}

#[test]
fn a_run_whose_counts_are_all_zero_or_negative_keeps_its_dollars() {
    let scratch = Scratch::new();
    let run = |second, input, output| {
        let usage = json!({"input_tokens": input, "output_tokens": output, "total_cost_usd": 0.25});
        finish("a", "/p", second, 0).with(json!({"billing": "api", "usage": usage}))
    };
    scratch.write(LOG, jsonl(&[run(10, 0, 0), run(20, -1, 4), run(30, 3, 0)]));
    for table in ["usage", "dispatches"] {
        let sql = format!("select input_tokens, output_tokens, cost_usd, is_lower_bound from {table} order by ts");
        assert_eq!(rows(&scratch, &sql), ["- - 0.25 true", "- 4 0.25 true", "3 0 0.25 false"]);
    }
    assert_has(words(&scratch.ok(&["cost"])), "no final token counts for 2 yakOS runs, so the tokens are lower bounds");
}

#[test]
fn purposes_split_the_same_total_as_any_other_grouping() {
    let scratch = partly_priced(2, 1);
    let usage = json!({"input_tokens": 5, "output_tokens": 6, "total_cost_usd": 0.25});
    scratch.write(LOG, jsonl(&[finish("a", "/q", 10, 0).with(json!({"billing": "api", "usage": usage}))]));
    for source in [&[][..], &["--source", "claude"]] {
        let sums = |by| {
            let cost = json_of(&scratch, &[&["cost", "--json", "--by", by], source].concat());
            ["/tokens/total", "/usd", "/api_equivalent_usd"].map(|figure| {
                cost["rows"].as_array().unwrap().iter().filter_map(|row| row.pointer(figure)?.as_f64()).sum::<f64>()
            })
        };
        assert_eq!(sums("purpose"), sums("model"));
    }
    let cost = json_of(&scratch, &["cost", "--json", "--by", "purpose"]);
    let keys: Vec<_> = cost["rows"].as_array().unwrap().iter().map(|row| row["key"].as_str().unwrap()).collect();
    let purpose = rows(&scratch, "select distinct coalesce(purpose, '(unknown)') from model_calls");
    assert_eq!(keys, [&purpose[0], "(not split)"]);
}
