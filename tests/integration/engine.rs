//! The rule engine: custom rules and their sandbox, ignores, baselines and states.

use serde_json::json;

use crate::scratch::{Scratch, assert_has};

fn rule(scratch: &Scratch, name: &str, sql: &str) {
    let header = "-- title: A test rule\n-- severity: err\n-- fix: Fix it.\n";
    scratch.write(format!(".retrolog/rules/{name}.sql"), format!("{header}{sql}"));
}

const ONE_FINDING: &str = "select 'backend' as subject, 'is slow' as message, 7 as runs;";

#[test]
fn a_custom_rule_gives_findings_with_evidence() {
    let scratch = Scratch::new();
    rule(&scratch, "slow", ONE_FINDING);
    let audit = scratch.audit(&["custom"]);
    assert_eq!(audit.status, 1, "{}", audit.stderr);
    let finding = audit.findings("custom/slow")[0];
    assert_eq!((&finding["fix"], &finding["evidence"]["runs"]), (&"Fix it.".into(), &7.into()));
    assert_eq!(scratch.audit(&["custom", "--fail-on", "never"]).status, 0);
}

#[test]
fn a_rule_whose_condition_does_not_hold_passes_without_being_run() {
    let scratch = Scratch::new();
    rule(&scratch, "skipped", "-- only_if: exists (from window_dispatches)\nfrom no_such_table");
    rule(&scratch, "run", &format!("-- only_if: not exists (from window_dispatches)\n{ONE_FINDING}"));
    let audit = scratch.audit(&["custom"]);
    assert_eq!((audit.status, audit.findings("custom/run").len()), (1, 1), "{}", audit.stderr);

    rule(&scratch, "run", &format!("-- only_if: exists (from read_text('a.txt'))\n{ONE_FINDING}"));
    assert_has(scratch.run(&["audit", "custom"]).expect(2).stderr, "its only_if failed");
}

#[test]
fn no_setting_of_a_rule_narrows_the_window_to_one_session() {
    let scratch = Scratch::new();
    crate::ledger::Session::new(&scratch, "s", 0, 1000).save(&scratch);
    let sql = "-- setting: only_session = \"other\"\nselect session_id as subject, 'ran' as message from window_usage";
    rule(&scratch, "narrow", sql);
    assert_eq!(scratch.audit(&["custom"]).findings("custom/narrow").len(), 1);
}

#[test]
fn a_hostile_or_broken_rule_fails_alone() {
    let scratch = Scratch::new();
    scratch.write("~/.config/retrolog/config.toml", "rule_time_limit_s = 1");
    let secret = scratch.write("~/secret.txt", "hunter2");
    let leak = scratch.root.join("leak.csv");
    let hostile = [
        (
            "reads",
            format!("select content as subject, 'x' as message from read_text('{}')", secret.display()),
            "disabled",
        ),
        ("writes", format!("copy (select 1) to '{}'", leak.display()), "single SELECT"),
        (
            "deletes",
            "with gone as (delete from raw.meta returning *) select name as subject, 'x' as message from gone".into(),
            "SELECT",
        ),
        ("commits", "select 1); commit; delete from raw.meta; select (1".into(), "exactly one"),
        (
            "endless",
            "select 'a' as subject, sum(hash(range))::text as message from range(100000000000000)".into(),
            "time limit",
        ),
        (
            "misspelt",
            "select 'a' as subject, 'b' as message where getvariable('nope') > 1".into(),
            "unknown setting nope",
        ),
        ("shapeless", "select 1".into(), "column named subject"),
    ];
    hostile.iter().for_each(|(name, sql, _)| rule(&scratch, name, sql));
    rule(&scratch, "works", ONE_FINDING);
    scratch.write(".retrolog/rules/bare.sql", "select 1");

    let audit = scratch.audit(&["custom"]);
    assert_eq!(audit.status, 2);
    for (name, _, cause) in hostile {
        assert_has(&audit.check(&format!("custom/{name}"))["reason"], cause);
    }
    assert_has(&audit.check("custom/bare")["reason"], "bare.sql");
    assert_eq!(audit.subjects("custom/works"), ["backend"]);
    assert!(!leak.exists());
    assert_eq!(scratch.audit(&["custom"]).subjects("custom/works"), ["backend"], "the store is still whole");
}

#[test]
fn settings_come_from_the_header_and_the_config() {
    let scratch = Scratch::new();
    let sql = "-- setting: names = [\"a\"] # Who.\nselect unnest(getvariable('names')) as subject, 'x' as message";
    rule(&scratch, "listed", sql);
    assert_eq!(scratch.audit(&["custom"]).subjects("custom/listed"), ["a"]);
    scratch.write(".retrolog.toml", "[settings]\nnames = ['b', 'c']");
    assert_eq!(scratch.audit(&["custom"]).subjects("custom/listed"), ["b", "c"]);
    scratch.write(".retrolog.toml", "[settings]\nnamez = 3");
    assert_has(scratch.run(&["audit"]).expect(2).stderr, "no rule has the setting namez (did you mean names?)");
}

#[test]
fn an_ignored_finding_is_counted_until_the_entry_runs_out() {
    let scratch = Scratch::new();
    rule(&scratch, "slow", ONE_FINDING);
    scratch.write(
        ".retrolog.toml",
        "[[ignore]]\nrule = 'custom/slow'\nsubject = 'back*'\nwhy = 'known'\nuntil = 2026-12-21",
    );
    let audit = scratch.audit(&["custom"]);
    assert_eq!((audit.status, audit.findings("custom/slow").len()), (0, 0));
    assert_eq!(audit.json["ignored"][0]["ignored_because"], "known");
    assert_eq!(scratch.audit(&["custom", "--now", "2026-12-22"]).status, 1);
}

#[test]
fn a_baseline_accepts_old_findings_in_another_checkout() {
    let (first, second) = (Scratch::new(), Scratch::new());
    rule(&first, "slow", ONE_FINDING);
    let baseline = first.write("baseline.json", first.audit(&["custom"]).json.to_string());
    let gate = ["custom", "--baseline", baseline.to_str().unwrap()];
    rule(&second, "slow", "select 'backend' as subject, 'is slower still' as message");
    assert_eq!(second.audit(&gate).status, 0);
    rule(&second, "slow", "select 'frontend' as subject, 'is slow' as message");
    assert_eq!(second.audit(&gate).status, 1);
}

#[test]
fn findings_are_new_then_ongoing_then_resolved() {
    let scratch = Scratch::new();
    let week = |week| scratch.audit(&["custom", "--week", week]).json;
    rule(&scratch, "slow", ONE_FINDING);
    assert_eq!(week("2026-W49")["findings"][0]["state"], json!(null), "no earlier run can tell");
    assert_eq!(week("2026-W49")["findings"][0]["state"], json!(null), "a rerun gives the same state");
    let ongoing = week("2026-W50");
    assert_eq!(ongoing["findings"][0]["state"], "ongoing");
    assert_eq!(ongoing["findings"][0]["first_seen"], "2026-12-06");

    rule(&scratch, "slow", "select nonsense");
    assert_eq!(week("2026-W51")["resolved"], json!([]), "a check that did not run resolves nothing");
    rule(&scratch, "slow", "select 'x' as subject, 'y' as message where false");
    assert_eq!(week("2026-W40")["resolved"], json!([]), "nor does a backdated run");
    assert_eq!(scratch.audit(&["custom", "--since", "2d"]).json["resolved"], json!([]), "nor a narrower one");
    assert_eq!(week("2026-W51")["resolved"][0]["subject"], "backend");
    rule(&scratch, "slow", ONE_FINDING);
    assert_eq!(week("2026-W52")["findings"][0]["state"], "new");
}

#[test]
fn no_output_calls_a_finding_new_for_want_of_an_earlier_run() {
    let scratch = Scratch::new();
    finishes(&scratch, "", "backend", 15, &[0]);
    let outputs = |week| {
        scratch.ok(&["report", "--week", week, "--out", "out"]);
        let sarif = scratch.ok(&["audit", "custom", "--week", week, "--format", "sarif"]);
        [scratch.read("out/report.md"), scratch.read("out/report.html"), sarif]
    };
    let labels = ["(1 new, 1 ongoing)", r#"<span class="new">"#, r#""baselineState": "new""#];
    // This earlier run did not have the rule.
    scratch.ok(&["report", "--week", "2026-W49", "--out", "out"]);
    rule(&scratch, "slow", "select 'a' as subject, 'is slow' as message, 'warn' as severity");
    for (output, label) in outputs("2026-W50").iter().zip([" new,", r#"class="new""#, "baselineState"]) {
        assert!(output.contains("is slow") && !output.contains(label), "{output}");
    }
    assert_eq!(scratch.query("select count(*) > 0, count(state) from findings"), ["true,0"]);
    rule(&scratch, "slow", "select unnest(['a', 'b']) as subject, 'is slow' as message, 'warn' as severity");
    outputs("2026-W51").iter().zip(labels).for_each(|(output, label)| assert_has(output, label));
}

#[test]
fn a_saving_is_kept_and_shown_apart_from_the_cost() {
    let scratch = Scratch::new();
    let amounts = "112 as at_stake_usd, 20 as saving_usd, 120 as saving_s";
    rule(&scratch, "slow", &format!("select 'a' as subject, 'is slow' as message, 'warn' as severity, {amounts}"));
    let found = scratch.audit(&["custom"]).json["findings"][0].clone();
    assert_eq!([&found["at_stake_usd"], &found["saving_usd"], &found["saving_s"]], [112.0, 20.0, 120.0]);
    assert_eq!(scratch.query("select saving_usd::int, saving_s::int from findings"), ["20,120"]);
    for (format, words) in [
        ("table", "would have saved $20.00 and 2m"),
        ("markdown", "would have saved"),
        ("sarif", r#""saving_usd": 20.0"#),
    ] {
        assert_has(scratch.ok(&["audit", "custom", "--format", format]), words);
    }
    scratch.ok(&["report", "--redact", "--out", "out"]);
    let report: serde_json::Value = serde_json::from_str(&scratch.read("out/report.json")).unwrap();
    assert_eq!(report["findings"][0]["saving_usd"], 20.0);
}

#[test]
fn a_project_cannot_move_the_store() {
    let scratch = Scratch::new();
    scratch.write(".retrolog.toml", "db = 'here.duckdb'");
    assert_has(scratch.run(&["audit"]).expect(0).stderr, "db counts only in your own config");
}

#[test]
fn a_baseline_does_not_accept_a_finding_that_got_worse() {
    let scratch = Scratch::new();
    let with = |severity: &str| {
        rule(&scratch, "slow", &format!("select 'a' as subject, 'b' as message, '{severity}' as severity"))
    };
    with("warn");
    let baseline = scratch.write("baseline.json", scratch.audit(&["custom"]).json.to_string());
    let gate = ["custom", "--fail-on", "info", "--baseline", baseline.to_str().unwrap()];
    for (severity, status) in [("info", 0), ("warn", 0), ("err", 1)] {
        with(severity);
        assert_eq!(scratch.audit(&gate).status, status, "{severity}");
    }
}

fn finishes(scratch: &Scratch, project: &str, agent: &str, day: u32, exit_codes: &[i32]) {
    for (hour, exit_code) in exit_codes.iter().enumerate() {
        let (ts, project) = (format!("2026-12-{day:02}T{hour:02}:00:00Z"), scratch.path(project));
        let line =
            json!({"type": "dispatch_finished", "ts": ts, "agent": agent, "project": project, "exit_code": exit_code});
        scratch.append("~/.yakos-state/dispatch-log.ndjson", format!("{line}\n"));
    }
}

#[test]
fn only_a_success_resolves_a_streak() {
    let scratch = Scratch::new();
    for (agent, next_week) in [("mended", &[0][..]), ("still-failing", &[1, 1]), ("idle", &[])] {
        finishes(&scratch, "", agent, 8, &[1, 1, 1]);
        finishes(&scratch, "", agent, 15, next_week);
    }
    assert_eq!(scratch.audit(&["dispatch", "--week", "2026-W50"]).subjects("dispatch/repeated-failures").len(), 3);
    let resolved = scratch.audit(&["dispatch", "--week", "2026-W51"]).json["resolved"].clone();
    assert_eq!(resolved.as_array().unwrap().iter().map(|found| &found["subject"]).collect::<Vec<_>>(), ["mended"]);
}

#[test]
fn all_projects_runs_each_projects_rules_on_that_project() {
    let scratch = Scratch::new();
    let counting = "-- title: Counts\n-- severity: err\n-- fix: None.\n\
                    select count(*)::text as subject, 'runs' as message from window_dispatches";
    for (project, runs) in [("~/code/one", &[0][..]), ("~/code/two", &[0, 0])] {
        scratch.write(format!("{project}/.retrolog/rules/count.sql"), counting);
        finishes(&scratch, project, "backend", 15, runs);
    }
    let audit = scratch.audit(&["custom", "--all-projects"]);
    assert_eq!((audit.status, audit.subjects("custom/count")), (1, vec!["1", "2"]), "{}", audit.stderr);
    assert_eq!(audit.json["checks"].as_array().unwrap().len(), 1);
}

#[test]
fn slips_in_the_set_up_are_named() {
    let scratch = Scratch::new();
    finishes(&scratch, "", "backend", 15, &[0]);
    scratch.write(".retrolog.toml", "[[ignore]]\nrule = 'dispatch/repeated-failure'\nwhy = 'known'");
    scratch.write(".claude/agents/backend.md", "---\nname: backend\nmax-cost-per-task: 0,05\n---\n");
    let audit = scratch.audit(&["dispatch"]);
    assert_has(&audit.json["notes"], "which is no rule (did you mean dispatch/repeated-failures?)");
    assert_has(&audit.stderr, "backend.md: max-cost-per-task is 0,05, which is not a plain number");

    std::fs::remove_file(scratch.path(".claude/agents/backend.md")).unwrap();
    std::fs::write(scratch.store(), "").unwrap();
    let ran = scratch.run(&["report", "--no-ingest"]).expect(0);
    assert_has(ran.stderr, "is empty, so a new store is started");
    assert_has(ran.stdout, "--no-ingest kept the logs from being read");
}
