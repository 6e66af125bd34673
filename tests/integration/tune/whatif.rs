//! What named levers would have saved.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{DAY, assert_near, each, json_of, long, polling, with_breaks, with_skills};
use crate::ledger::Session;
use crate::logs::lines::{Edit, jsonl, yakos};
use crate::memory::git;
use crate::scratch::{Scratch, assert_has};

#[test]
fn the_example_of_the_docs_holds_from_the_log_to_the_answer() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "example", 0, 20_000);
    session.reads("a.rs", 10_000).rests(1190).context += 100;
    session.save(&scratch);
    for (levers, usd) in [(&[][..], 0.235875), (&["cache=1h"], 0.2001), (&["trim-start=5000"], 0.196875)] {
        assert_near(&json_of(&scratch, &[&["whatif"], levers].concat())["replayed_usd"], usd, 0.0);
    }
    let both = json_of(&scratch, &["whatif", "cache=1h", "trim-start=5k"]);
    assert_near(&both["actual_usd"], 0.235875, 0.0);
    assert_near(&both["replayed_usd"], 0.1671, 0.0);
    assert_near(&both["levers"][1]["saving_usd"], 0.2001 - 0.1671, 0.0);
    assert_near(&both["levers"][1]["alone_usd"], 0.235875 - 0.196875, 0.0);
    assert_eq!((each(&both["levers"], "basis"), both.get("rejected")), (vec!["exact"; 2], None));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..ProptestConfig::with_cases(4) })]

    #[test]
    fn the_replay_starts_from_the_bill_and_savings_add_up_in_any_order(
        moves in prop::collection::vec((0..5usize, 1..30_000i64), 30..90),
        levers in Just(vec!["cache=1h", "trim-start=3000", "compact-at=70k", "drop=plan", "drop=wait", "model=claude-haiku-4-5"]).prop_shuffle(),
    ) {
        let scratch = Scratch::new();
        let mut session = Session::new(&scratch, "drawn", 0, 15_000);
        for (kind, size) in moves {
            match kind {
                0 => session.rests(size / 6),
                1 => session.uses("TodoWrite", json!({}), 1, Ok(30)),
                2 => session.uses("TaskOutput", json!({"task_id": "a"}), size / 100 + 1, Ok(30)),
                _ => session.reads("a.rs", size),
            };
        }
        session.save(&scratch);
        polling(&scratch, "codex", DAY, 20, 40);
        let [plan, reversed] = [levers.clone(), levers.into_iter().rev().collect()]
            .map(|levers| json_of(&scratch, &[&["whatif"], &levers[..]].concat()));
        let bill: f64 = scratch.query("select sum(api_equivalent_usd) from model_calls")[0].parse().unwrap();
        let saved: f64 = plan["levers"].as_array().unwrap().iter().map(|it| it["saving_usd"].as_f64().unwrap()).sum();
        assert_near(&plan["actual_usd"], bill, 0.0);
        assert_near(&plan["saving_usd"], saved, 0.0);
        assert_near(&reversed["replayed_usd"], bill - saved, 0.0);
        prop_assert!(plan["low_usd"].as_f64() <= Some(saved) && Some(saved) <= plan["high_usd"].as_f64());
    }
}

#[test]
fn a_projects_own_price_counts_and_a_call_without_one_is_left_out() {
    let scratch = Scratch::new();
    scratch.write(".retrolog.toml", "[prices.claude-sonnet-4-5]\ninput = 30.0\noutput = 150.0\n");
    with_breaks(&scratch, "priced", 0).save(&scratch);
    let mut unpriced = Session::new(&scratch, "unpriced", DAY, 1000);
    unpriced.transcript.model = "homemade";
    unpriced.works(2).save(&scratch);
    let bill =
        scratch.ok(&["sql", "--project", ".", "--format", "csv", "select sum(api_equivalent_usd) from model_calls"]);
    let plan = json_of(&scratch, &["whatif", "model=claude-haiku-4-5"]);
    assert_near(&plan["actual_usd"], bill.lines().nth(1).unwrap().parse().unwrap(), 0.0);
    assert_eq!((&plan["calls"], &plan["calls_left_out"]), (&json!(41), &json!(3)));
    assert_has(scratch.ok(&["whatif", "cache=1h"]), "Left out: 3 calls without a price");
}

#[test]
fn a_compaction_has_a_range_and_is_measured_on_ones_own_from_ten_on() {
    let scratch = Scratch::new();
    long(&scratch, "long", 0);
    let lever = &json_of(&scratch, &["whatif", "compact-at=100k"])["levers"][0];
    assert!(
        lever["low_usd"].as_f64() < lever["saving_usd"].as_f64()
            && lever["saving_usd"].as_f64() < lever["high_usd"].as_f64()
    );
    assert_has(
        &lever["assumes"],
        "summary of 11,000 tokens and takes 1m, and the agent then reads 10,000 tokens again (4,000 to 22,000)",
    );

    let mut session = Session::new(&scratch, "compacted", DAY, 20_000);
    for _ in 0..10 {
        session.reads("a.rs", 40_000).works(25);
        let metadata = json!({"trigger": "manual", "durationMs": 30_000});
        session.transcript.push(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": metadata}));
        (session.context, session.cached) = (23_000, 20_000);
        session.works(25);
    }
    session.save(&scratch);
    let lever = &json_of(&scratch, &["whatif", "compact-at=100k"])["levers"][0];
    assert_has(&lever["assumes"], "summary of 3,000 tokens");
    assert_has(&lever["assumes"], "reads 0 tokens again (0 to 0). That is measured on your 10 compactions");
}

#[test]
fn a_skill_leaves_each_start_by_its_logged_size() {
    let scratch = Scratch::new();
    with_skills(&scratch, "skilled", 0, &["prune", "graft"]).works(9).save(&scratch);
    let saved = &json_of(&scratch, &["whatif", "off=prune"])["saving_usd"];
    assert_near(saved, 10_000.0 * (3.75 + 9.0 * 0.3) / 1e6, 0.001);
}

#[test]
fn a_yakos_run_moves_to_another_card_even_if_it_names_only_a_tier() {
    let scratch = Scratch::new();
    let usage = json!({"input_tokens": 1_000_000, "output_tokens": 100_000, "total_cost_usd": 7.5});
    let run = |second| {
        yakos::finish("architect", scratch.project.to_str().unwrap(), second, 0)
            .with(json!({"model": "opus", "usage": usage}))
    };
    scratch.write("~/.yakos-state/dispatch-log.ndjson", jsonl(&[run(0), run(60), run(DAY)]));
    scratch.write(".claude/agents/architect.md", "---\nid: architect\nmodel: opus\n---\nPlan.\n");
    let plan = json_of(&scratch, &["whatif", "model:architect=claude-sonnet-4-5"]);
    assert_eq!((&plan["calls"], &plan["levers"][0]["basis"]), (&json!(3), &json!("trade")));
    assert_near(&plan["saving_usd"], 3.0 * (7.5 - 4.5), 0.0);
    scratch.ok(&["tune", "--apply", "model:architect=claude-sonnet-4-5"]);
    assert_eq!(scratch.read(".claude/agents/architect.md"), "---\nid: architect\nmodel: sonnet\n---\nPlan.\n");
}

#[test]
fn a_pull_request_is_priced_by_what_it_adds_to_the_instructions() {
    let scratch = Scratch::new();
    git(&scratch, &["init", "-qb", "main"]);
    scratch.write("CLAUDE.md", "Be brief.\n");
    git(&scratch, &["add", "."]);
    git(&scratch, &["commit", "-qm", "Begin"]);
    scratch.append("CLAUDE.md", "x".repeat(8400));
    let comment = || scratch.ok(&["whatif", "instructions=main", "--format", "markdown"]);
    assert_has(comment(), "adds 2,100 tokens to every start.");

    with_breaks(&scratch, "breaks", 0).save(&scratch);
    // Twenty-one calls write the tokens, and twenty read them.
    let usd = 2100.0 * (21.0 * 3.75 + 20.0 * 0.3) / 1e6;
    assert_near(&json_of(&scratch, &["whatif", "instructions=main"])["saving_usd"], -usd, 0.0);
    assert_has(comment(), "adds 2,100 tokens to every start, about $0.20 a month");
    assert_has(scratch.run(&["whatif", "instructions=nowhere"]).expect(2).stderr, "nowhere");
}

#[test]
fn a_lever_that_nothing_fits_is_refused_with_the_choices() {
    let scratch = Scratch::new();
    with_skills(&scratch, "skilled", 0, &["prune", "graft"]).save(&scratch);
    for (levers, words) in [
        (&["speed=fast"][..], "choose from cache, subagent-cache, trim-start"),
        (&["cache=2h"], "5m or 1h"),
        (&["cache=1h", "cache=5m"], "set the same thing"),
        (&["compact-at=60k"], "Claude Code can be told to compact at 67,000 to 967,000 tokens"),
        (&["model=haiku"], "choose from claude-3-5-haiku, claude-3-haiku, claude-haiku-4-5"),
        (&["model=gpt-5.4"], "Claude Code does not run that model"),
        (&["model:tester=claude-haiku-4-5"], "choose from lead"),
        (&["off=prun"], "choose from graft or prune"),
    ] {
        assert_has(scratch.run(&[&["whatif"], levers].concat()).expect(2).stderr, words);
    }
}
