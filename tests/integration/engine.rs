//! The rule engine: custom rules and their sandbox, ignores, baselines and states.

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
    assert_eq!(week("2026-W49")["findings"][0]["state"], "new");
    assert_eq!(week("2026-W49")["findings"][0]["state"], "new", "a rerun gives the same state");
    let ongoing = week("2026-W50");
    assert_eq!(ongoing["findings"][0]["state"], "ongoing");
    assert_eq!(ongoing["findings"][0]["first_seen"], "2026-12-06");

    rule(&scratch, "slow", "select nonsense");
    assert_eq!(week("2026-W51")["resolved"], serde_json::json!([]), "a check that did not run resolves nothing");
    rule(&scratch, "slow", "select 'x' as subject, 'y' as message where false");
    assert_eq!(week("2026-W40")["resolved"], serde_json::json!([]), "nor does a backdated run");
    assert_eq!(
        scratch.audit(&["custom", "--since", "2d"]).json["resolved"],
        serde_json::json!([]),
        "nor a narrower one"
    );
    assert_eq!(week("2026-W51")["resolved"][0]["subject"], "backend");
}

#[test]
fn a_project_cannot_move_the_store() {
    let scratch = Scratch::new();
    scratch.write(".retrolog.toml", "db = 'here.duckdb'");
    assert_has(scratch.run(&["audit"]).expect(0).stderr, "db counts only in your own config");
}
