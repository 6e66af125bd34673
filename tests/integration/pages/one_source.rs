//! `--source` counts one source as if the others were absent.

use std::fs;

use serde_json::{Value, json};

use super::{Report, sample};
use crate::scratch::{Scratch, assert_has};

#[test]
fn a_report_on_one_source_is_that_of_a_home_without_the_others() {
    for (source, others) in [("yakos", [".claude/projects", ".codex"]), ("claude", [".yakos-state", ".codex"])] {
        let scratch = Scratch::new();
        let flags = sample(&scratch);
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        let narrowed = Report::of(&scratch, &[&flags[..], &["--source", source]].concat());
        assert_eq!(narrowed.json["source"], source);
        assert!(
            narrowed.rows.0["dispatches"].iter().chain(&narrowed.rows.0["calls"]).all(|row| row["source"] == source)
        );

        others.iter().for_each(|folder| fs::remove_dir_all(scratch.path("demo/home").join(folder)).unwrap());
        let alone = Report::of(&scratch, &[&flags[..], &["--db", ":memory:", "--source", source]].concat());
        for name in ["spend_usd", "equivalent_usd", "dispatches", "sessions", "turns"] {
            let cents = |report: &Report| report.figure(name).map(|value| (100.0 * value).round());
            assert_eq!(cents(&narrowed), cents(&alone), "{source}: {name}");
        }
        assert!(alone.figure("dispatches") > Some(0.0));
    }
}

#[test]
fn audit_chart_sql_and_cost_agree_on_one_source_and_its_run_is_not_recorded() {
    let scratch = Scratch::new();
    let flags = sample(&scratch);
    let run = |args: &[&str], source: &[&str]| {
        let flags = flags.iter().map(String::as_str).chain(["--week", "last"]);
        scratch.ok(&Vec::from_iter(args.iter().chain(source).copied().chain(flags)))
    };
    let json = |args: &[&str], source: &[&str]| -> Value { serde_json::from_str(&run(args, source)).unwrap() };
    let (yakos, claude) = (["--source", "yakos"], ["--source", "claude"]);

    let sql = "select list(distinct source) as sources, count(*) as runs, count(*) filter (outcome in ('ok', 'failed', 'killed')) as ended from window_dispatches";
    let counted = &json(&["sql", "--format", "json", sql], &yakos)[0];
    assert_eq!(counted["sources"], json!(["yakos"]));
    assert_eq!(counted["ended"], json(&["cost", "--json"], &yakos)["events"]);
    let chart = run(&["chart", "outcomes-by-day", "--out", "chart.svg"], &yakos);
    assert_has(&chart, &format!("{} in all", counted["runs"]));
    assert_has(scratch.read("chart.svg"), "yakOS");

    let rules = |source: &[&str]| {
        let audit = json(&["audit", "--format", "json", "--fail-on", "never"], source);
        assert_eq!(audit["resolved"], json!([]));
        Vec::from_iter(
            audit["findings"].as_array().unwrap().iter().map(|found| found["rule"].as_str().unwrap().to_owned()),
        )
    };
    let (failures, start) = ("dispatch/repeated-failures".to_owned(), "waste/heavy-start".to_owned());
    let has = |rules: Vec<String>| (rules.contains(&failures), rules.contains(&start));
    assert_eq!(
        [has(rules(&[])), has(rules(&yakos)), has(rules(&claude))],
        [(true, true), (true, false), (false, true)]
    );
    assert_eq!(json(&["sql", "--format", "json", "select count(*) as runs from runs"], &[])[0]["runs"], 1);
    assert_has(scratch.run(&["report", "--source", "cursor"]).expect(2).stderr, "possible values");
}
