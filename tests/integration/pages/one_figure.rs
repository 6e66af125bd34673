//! One thing has one figure and one name, wherever a report has it.

use serde_json::json;

use super::{Report, assert_near, delegate};
use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

#[test]
fn the_start_is_one_figure_with_the_subagents_starts_in_it() {
    let scratch = Scratch::new();
    for number in 0..12 {
        let mut session = Session::new(&scratch, &format!("s{number}"), number * 3000, 130_000);
        delegate(&scratch, session.works(20), &format!("child{number}"), 10);
        session.save(&scratch);
    }
    let report = Report::of(&scratch, &[]);
    let usd = report.rows.sum("calls", "start_usd", json!({}));
    assert!(report.rows.sum("calls", "start_usd", json!({"agent": "reviewer"})) > 1.0);
    let finding = report.with("findings", "rule", "waste/heavy-start")[0];
    assert!((finding["at_stake_usd"].as_f64().unwrap() - usd).abs() < 0.005);
    assert_has(&finding["message"], &format!("subagents' included, cost ${usd:.2}"));
    assert_has(&report.html, &format!("session start</a> <b>${usd:.2}</b>"));
}

#[test]
fn files_and_tasks_of_one_name_in_two_repositories_are_told_apart() {
    let scratch = Scratch::new();
    for (name, sessions) in [("shop", 12), ("blog", 6)] {
        let folder = scratch.path(format!("~/code/{name}"));
        scratch.write(folder.join(".git/HEAD"), "ref: refs/heads/main");
        for number in 0..sessions {
            let mut session = Session::new(&scratch, &format!("{name}{number}"), number * 3000, 1_000);
            session.transcript.envelope["cwd"] = json!(folder);
            session.transcript.lines[0]["cwd"] = json!(folder);
            session.uses("Read", json!({"file_path": folder.join("main.rs")}), 1, Ok(90_000)).works(20);
            session.uses("Bash", json!({"command": "make check", "timeout": 900_000}), 600, Ok(10)).save(&scratch);
        }
    }
    let report = Report::of(&scratch, &["--all-projects"]);
    let findings = report.with("findings", "rule", "waste/heavy-results");
    assert_eq!(findings.len(), 2);
    for (finding, name) in findings.iter().zip(["shop", "blog"]) {
        let usd = report.rows.sum("items", "all_usd", json!({"item": format!("Read: main.rs in {name}")}));
        assert_has(&finding["project"], name);
        assert_has(&finding["message"], &format!("`main.rs` (${usd:.2} for"));
        assert_has(&report.html, &format!("Read: main.rs in {name}</a> <span>${usd:.2}</span>"));
    }
    assert_eq!(report.table("tasks")[0]["runs"], 18);
    assert_has(&report.with("findings", "rule", "waste/slow-task")[0]["message"], "in 12 runs in shop");
}

#[test]
fn a_task_has_as_many_runs_in_its_finding_as_in_the_table() {
    let scratch = Scratch::new();
    let mut session = Session::new(&scratch, "s", 0, 1_000);
    let check = json!({"command": "make check", "timeout": 900_000});
    for _ in 0..10 {
        session.uses("Bash", check.clone(), 600, Ok(10));
    }
    session.uses("Bash", check, 1, Err("The user doesn't want to proceed with this tool use.")).save(&scratch);
    let report = Report::of(&scratch, &[]);
    let (row, finding) = (&report.table("tasks")[0], report.with("findings", "rule", "waste/slow-task")[0]);
    assert_eq!((&row["runs"], &finding["evidence"]["runs"]), (&json!(10), &json!(10)));
    assert_near(row["total_s"].as_f64().unwrap(), finding["at_stake_s"].as_f64().unwrap());
    assert_near(report.rows.sum("time", "time_s", json!({"item": "make check", "activity": "tools"})), 6000.0);
}

#[test]
fn a_chart_in_words_counts_each_mark_once_and_tables_have_its_words() {
    let scratch = Scratch::new();
    Session::new(&scratch, "s", 0, 30_000).works(2).rests(900).works(2).rests(900).reads("a.rs", 900).save(&scratch);
    assert_has(scratch.ok(&["chart", "context-by-call", "--out", "context.svg"]), "s (8), cache rebuild (2).");

    let shown = scratch.ok(&["show", "last"]);
    for words in ["earlier output", "tool results", "session start", "after a break", "Prompts"] {
        assert_has(&shown, words);
    }
    assert!(!shown.contains("own-output") && !shown.contains("tool-result"), "{shown}");
    assert_has(scratch.ok(&["show", "last", "--format", "json"]), r#""own-output""#);
    assert_has(scratch.ok(&["cost", "--by", "purpose"]), "reading and searching");
}

#[test]
fn an_exported_split_has_its_total_and_names_its_items() {
    let scratch = Scratch::new();
    Session::new(&scratch, "s", 0, 100_000).reads("big.rs", 60_000).reads("small.rs", 20_000).works(30).save(&scratch);
    let report = Report::of(&scratch, &[]);
    scratch.ok(&["chart", "money-by-cause", "--out", "slide.svg"]);
    let svg = scratch.read("slide.svg");
    let drawn = svg.split_once("</desc>").unwrap().1;
    for words in [&format!("${:.2}", report.figure("equivalent_usd").unwrap()), "Read: big.rs", "Read: small.rs"] {
        assert_has(drawn, words);
    }
    assert!(!report.markdown.contains("Lead's share"), "a share of 100% tells nothing");
}
