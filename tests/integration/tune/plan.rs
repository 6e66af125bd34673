//! Which levers `tune` proposes, and where else they show.

use serde_json::{Value, json};

use super::{
    DAY, SETTINGS, assert_near, each, entry, json_of, long, polling, waiting_for, with_breaks, with_breaks_for_an_hour,
    with_skills,
};
use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

fn plan(scratch: &Scratch) -> Value {
    json_of(scratch, &["tune"])
}

#[test]
fn a_month_of_short_healthy_sessions_gets_no_plan() {
    let scratch = Scratch::new();
    for day in -20..5 {
        let mut session = Session::new(&scratch, &format!("day{day}"), day * DAY, 18_000);
        session
            .reads("a.rs", 9000)
            .edits(1)
            .works(60)
            .rests(90)
            .runs("cargo test", 40, Ok(400))
            .works(30)
            .save(&scratch);
    }
    let plan = plan(&scratch);
    assert!(plan["actual_usd"].as_f64() > Some(20.0));
    assert_eq!((&plan["levers"], &plan["saving_usd"]), (&json!([]), &json!(0.0)));
    assert_has(&entry(&plan["rejected"], "cache=1h")["reason"], "It would have cost");
    assert_has(&entry(&plan["rejected"], "compact-at")["reason"], "No context grew beyond");
    assert_has(scratch.ok(&["tune"]), "Nothing worth changing");
}

#[test]
fn each_client_gets_its_own_levers_in_its_own_files() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "breaks", 0).save(&scratch);
    polling(&scratch, "codex", DAY, 250, 10);
    let plan = plan(&scratch);
    let (cache, waits) = (entry(&plan["levers"], "cache=1h"), entry(&plan["levers"], "drop=wait"));
    assert_eq!((&cache["source"], &cache["files"]), (&json!("claude"), &json!([SETTINGS])));
    assert_eq!((&waits["source"], &waits["files"]), (&json!("codex"), &json!(["AGENTS.md"])));
    assert_near(&waits["low_usd"], waits["saving_usd"].as_f64().unwrap() / 2.0, 0.0);
    assert_has(&cache["edit"], "known to work from version 2.1.243");
    assert_has(scratch.ok(&["tune"]), "+  \"promptCacheTtl\": \"1h\"");

    let rows = scratch.query("select source, lever from savings where status = 'plan' order by all");
    assert_eq!(rows, ["claude,cache=1h", "codex,drop=wait"]);
}

#[test]
fn the_gentlest_threshold_that_keeps_most_of_the_best_saving_is_proposed_once() {
    let scratch = Scratch::new();
    (0..3).for_each(|day| long(&scratch, &format!("long{day}"), day * DAY));
    let proposed = entry(&plan(&scratch)["levers"], "compact-at").clone();
    let tokens: i64 = proposed["lever"].as_str().unwrap().rsplit('=').next().unwrap().parse().unwrap();
    let sweep = scratch.query(&format!(
        "select min(threshold_tokens), max(saving_usd) filter (threshold_tokens >= {tokens}) > 0.79 * max(saving_usd),
            coalesce(max(saving_usd) filter (threshold_tokens > {tokens}) < 0.81 * max(saving_usd), true)
        from threshold_savings"
    ));
    assert_eq!(sweep, ["70000,true,true"]);
    assert_has(&proposed["edit"], &format!("autoCompactWindow\\\": {}", tokens + 33_000));
    assert_has(scratch.ok(&["chart", "savings-by-threshold", "--out", "sweep.svg"]), "Claude Code");

    scratch.ok(&["tune", "--apply"]);
    let again = plan(&scratch);
    assert_eq!(again["levers"], json!([]));
    assert_has(&entry(&again["rejected"], "compact-at")["reason"], "set already in .claude/settings.json");
}

#[test]
fn what_is_set_is_not_proposed_by_the_clients_own_precedence() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "breaks", 0).save(&scratch);
    scratch.write("~/.claude/settings.json", r#"{"promptCacheTtl": "1h"}"#);
    assert_has(&entry(&plan(&scratch)["rejected"], "cache=1h")["reason"], "set already in ~/.claude/settings.json");

    scratch.write(".claude/settings.local.json", r#"{"promptCacheTtl": "5m"}"#);
    assert_eq!(entry(&plan(&scratch)["levers"], "cache=1h")["files"], json!([".claude/settings.local.json"]));

    scratch.write(SETTINGS, r#"{"env": {"FORCE_PROMPT_CACHING_5M": "1"}}"#);
    assert_has(&entry(&plan(&scratch)["rejected"], "cache=1h")["reason"], "FORCE_PROMPT_CACHING_5M");
}

#[test]
fn what_the_latest_sessions_show_is_not_proposed_either() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "before", 0).save(&scratch);
    (1..4).for_each(|day| with_breaks_for_an_hour(&scratch, &format!("after{day}"), day * DAY));
    assert_has(&entry(&plan(&scratch)["rejected"], "cache=1h")["reason"], "The latest sessions have it already");
}

#[test]
fn a_threshold_and_a_model_that_only_the_logs_show_are_not_proposed() {
    let scratch = Scratch::new();
    (-3..0).for_each(|day| long(&scratch, &format!("long{day}"), day * DAY));
    assert_eq!(each(&plan(&scratch)["levers"], "basis"), ["modelled"]);
    for day in 0..3 {
        let mut session = Session::new(&scratch, &format!("held{day}"), day * DAY, 20_000);
        session.reads("a.rs", 55_000).works(3);
        session
            .transcript
            .push(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}}));
        session.context = 31_000;
        session.works(3).save(&scratch);
    }
    assert_has(
        &entry(&plan(&scratch)["rejected"], "compact-at=76000")["reason"],
        "The latest sessions have it already",
    );

    let scratch = Scratch::new();
    let mut before = Session::new(&scratch, "before", 0, 100_000);
    before.transcript.model = "claude-opus-4-5";
    before.works(400).save(&scratch);
    assert_eq!(each(&plan(&scratch)["trades"], "basis"), ["trade"]);
    (1..4).for_each(|day| Session::new(&scratch, &format!("after{day}"), day * DAY, 1000).save(&scratch));
    assert_eq!(plan(&scratch)["trades"], json!([]));
}

#[test]
fn only_a_skill_that_nobody_used_and_that_can_be_turned_off_is_proposed() {
    let scratch = Scratch::new();
    let skills = ["idle", "invoked", "read", "kit:bundled", "odd\\\"name"];
    for day in 0..4 {
        let mut session = with_skills(&scratch, &format!("day{day}"), day * DAY, &skills);
        if day == 0 {
            session.uses("Skill", json!({"skill": "invoked"}), 1, Ok(10)).reads(".claude/skills/read/SKILL.md", 10);
        }
        session.works(450).save(&scratch);
    }
    assert_eq!(each(&plan(&scratch)["levers"], "lever"), ["off=idle"]);
    scratch.ok(&["tune", "--apply"]);
    assert_eq!(
        serde_json::from_str::<Value>(&scratch.read(SETTINGS)).unwrap(),
        json!({"skillOverrides": {"idle": "off"}})
    );
}

#[test]
fn a_rule_matches_the_command_as_typed_and_admits_nothing_risky() {
    let scratch = Scratch::new();
    for command in ["cd api && uv run pytest -q", "git push", "make deploy", "python3 tool.py", "cargo test", "go vet"]
    {
        waiting_for(&scratch, command, 2);
    }
    for command in ["ruff check > out.txt", "cd /usr && mypy", "cargo clippy; echo $?"] {
        waiting_for(&scratch, command, 1);
    }
    Session::new(&scratch, "once", DAY, 1000).runs("npm test", 700, Ok(10)).save(&scratch);
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected";
    Session::new(&scratch, "refused", -90 * DAY, 1000).runs("cargo test --all", 1, Err(refusal)).save(&scratch);
    scratch.write(SETTINGS, r#"{"permissions": {"ask": ["Bash(go *)"]}}"#);
    let plan = plan(&scratch);
    assert_eq!(each(&plan["levers"], "lever"), ["allow=Bash(uv run pytest *)"]);
    assert_near(&plan["saving_s"], 10.0 * 600.0, 0.0);
    assert_eq!(plan["levers"][0]["basis"], "modelled");
}

#[test]
fn a_goal_adds_only_the_trades_that_it_needs() {
    let scratch = Scratch::new();
    for day in 0..3 {
        let mut session = Session::new(&scratch, &format!("day{day}"), day * DAY, 50_000);
        session.transcript.model = "claude-opus-4-5";
        for _ in 0..100 {
            session.works(2).uses("TodoWrite", json!({}), 1, Ok(10));
        }
        session.save(&scratch);
    }
    let plain = plan(&scratch);
    assert_eq!((&plain["levers"], each(&plain["trades"], "basis")), (&json!([]), vec!["trade"; 2]));
    let with_goal = |goal| json_of(&scratch, &["tune", "--goal", goal]);
    assert_eq!(each(&with_goal("25%")["levers"], "lever"), ["drop=plan"]);
    assert_eq!(each(&with_goal("50")["levers"], "lever"), ["model=claude-sonnet-5-6"]);
    scratch.ok(&["tune", "--goal", "25%", "--apply"]);
    assert_eq!(with_goal("25%")["levers"], json!([]), "what is set counts toward the goal");
    assert_has(scratch.ok(&["tune", "--goal", "95%"]), "The goal of 95% cannot be reached");
    assert_has(scratch.run(&["tune", "--goal", "0.3"]).expect(2).stderr, "such as 30%");
}

#[test]
fn a_report_leads_with_the_plan_and_a_redacted_one_hides_its_commands() {
    let scratch = Scratch::new();
    with_breaks(&scratch, "breaks", DAY).save(&scratch);
    waiting_for(&scratch, "npm run test:e2e", 2);
    scratch.ok(&["report", "--week", "last", "--out", "open"]);
    let page = scratch.read("open/report.md");
    let first = &page[page.find("## Do these first").unwrap()..];
    assert_has(first.lines().nth(2).unwrap(), "The 2 changes that `retrolog tune` proposes would have saved $6.");
    assert_has(first, "1. **Saves 1h 40m** (modelled): Let Claude Code run `Bash(npm run test:e2e *)` unasked");
    assert_has(
        first,
        "(exact): Cache Claude Code's main sessions for an hour\n   - Edit: Set `\"promptCacheTtl\": \"1h\"` in .claude/settings.json.",
    );

    scratch.ok(&["report", "--week", "last", "--redact", "--out", "hidden"]);
    for (file, bytes) in scratch.snapshot("hidden") {
        let text = String::from_utf8(bytes).unwrap();
        assert!(!text.contains("test:e2e") && !text.contains('\u{FDD0}'), "{file:?}");
    }
    assert_has(scratch.read("hidden/report.md"), "Let Claude Code run `task ");
}

#[test]
fn a_team_hears_whose_setup_differs() {
    let team = tempfile::tempdir().unwrap();
    let team = team.path().to_str().unwrap();
    for (person, start_tokens) in [("ann", 20_000), ("bo", 21_000), ("cy", 37_000)] {
        let scratch = Scratch::new();
        for day in 0..3 {
            Session::new(&scratch, &format!("{person}{day}"), day * DAY, start_tokens).works(9).save(&scratch);
        }
        scratch.ok(&["share", team, "--as", person, "--all-projects"]);
    }
    let plan = json_of(&Scratch::new(), &["tune", "--team", team, "--all-projects"]);
    assert_has(&plan["remarks"][0], "sessions of cy start about 16,000 tokens above the others', which cost $0.31");
}

#[test]
fn a_teams_finding_names_its_repositories_and_whose_setup_must_change() {
    let team = tempfile::tempdir().unwrap();
    let team = team.path().to_str().unwrap();
    for (person, repository, takes_breaks) in [("zed", "cart", true), ("ann", "blog", true), ("bo", "docs", false)] {
        let scratch = Scratch::new();
        scratch.write(".git/HEAD", "ref: refs/heads/main");
        scratch.write(".git/config", format!("[remote \"origin\"]\nurl = git@example.com:tide/{repository}.git"));
        // The one who costs most comes last by name.
        for number in 0..if person == "zed" { 3 } else { 1 } {
            let id = format!("{repository}{number}");
            let mut session =
                if takes_breaks { with_breaks(&scratch, &id, 0) } else { Session::new(&scratch, &id, 0, 9_000) };
            session.save(&scratch);
        }
        scratch.ok(&["share", team, "--as", person]);
    }
    let (reader, flags) = (Scratch::new(), ["--team", team, "--all-projects", "--week", "last"]);
    let audit = reader.audit(&[&["waste"], &flags[..]].concat());
    let finding = audit.findings("waste/idle-rebuilds")[0];
    assert_has(&finding["message"], "It touched 2 people in blog and cart");
    assert_has(&finding["fix"], "It must reach the setups of ann and zed in blog and cart.");
    let plan = json_of(&reader, &[&["tune"], &flags[..]].concat());
    assert_eq!(entry(&plan["levers"], "cache=1h")["people"], json!(["ann", "zed"]));

    reader.ok(&[&["report", "--redact", "--out", "safe"], &flags[..]].concat());
    assert_has(reader.read("safe/report.md"), "It must reach the setups of Person ");
    let name = regex::bytes::Regex::new(r"\bzed\b").unwrap();
    assert!(reader.snapshot("safe").iter().all(|(_, bytes)| !name.is_match(bytes)));
}
