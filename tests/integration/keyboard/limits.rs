//! The readings of a plan's limits, from the status line to the report.

use serde_json::{Value, json};

use super::{LIVE, input, line, long_session};
use crate::ledger::Session;
use crate::logs::lines::codex::Rollout;
use crate::logs::lines::{Edit, ORIGIN};
use crate::scratch::{Scratch, assert_has};

fn tell(scratch: &Scratch, session: &Session, second: i64, used_pct: f64, resets_after_s: i64) {
    let limits = json!({
        "five_hour": {"used_percentage": used_pct, "resets_at": ORIGIN + resets_after_s},
        "seven_day": {"used_percentage": 41, "resets_at": ORIGIN + 300_000},
    });
    line(scratch, &input(scratch, session, json!({"rate_limits": limits})), second);
}

/// Some columns of the report's table of plan windows.
fn windows(scratch: &Scratch, args: &[&str]) -> Vec<String> {
    scratch.ok(&[&["report", "--out", "out"], args].concat());
    let report: Value = serde_json::from_str(&scratch.read("out/report.json")).unwrap();
    let table = report["tables"].as_array().unwrap().iter().find(|table| table["name"] == "plan_windows");
    let row = |row: &Value| {
        let usd = row["api_equivalent_usd"].as_f64().unwrap();
        format!("{} {} {usd:.2} {} {}", row["window"], row["used_pct"], row["causes"], row["sessions"]).replace('"', "")
    };
    table.into_iter().flat_map(|table| table["rows"].as_array().unwrap()).map(row).collect()
}

#[test]
fn each_level_is_stored_once_and_no_reading_makes_a_session_longer() {
    let scratch = Scratch::new();
    let (one, other) = (long_session(&scratch, "one"), long_session(&scratch, "other"));
    tell(&scratch, &one, 10, 62.0, 3600);
    tell(&scratch, &one, 20, 62.0, 3600);
    tell(&scratch, &other, 30, 62.0, 3601);
    assert_eq!(scratch.read(format!("{LIVE}/claude-limits.jsonl")).lines().count(), 2);
    assert_eq!(scratch.query("select count(*) from rate_limits"), ["2"]);
    tell(&scratch, &other, 900, 64.5, 3600);
    let never_began = Session::new(&scratch, "never-began", 0, 1);
    tell(&scratch, &never_began, 950, 65.0, 3600);

    let sql =
        "select source, session_id, parse_filename(project), window_s, used_pct from rate_limits order by ts, window_s";
    let expected = ["one,shop,18000,62.0", "one,shop,604800,41.0", "other,shop,18000,64.5", "never-began,,18000,65.0"];
    assert_eq!(scratch.query(sql), expected.map(|row| format!("claude,{row}")));
    assert_eq!(scratch.query("select epoch(last_at - started_at)::int from sessions"), ["5", "5"]);
    assert_eq!(scratch.query("select sum(rejected) + sum(passed_over) from sources"), ["0"]);
    scratch.ok(&["share", "../team", "--as", "ann", "--all-projects"]);
    let of_team = ["sql", "--team", "../team", "--format", "csv", "select count(source) from rate_limits"];
    assert_eq!(scratch.ok(&of_team).lines().last(), Some("4"));
}

#[test]
fn the_report_shows_each_window_with_its_causes_and_sessions() {
    let scratch = Scratch::new();
    let first = long_session(&scratch, "first");
    assert_eq!(windows(&scratch, &[]), [""; 0]);
    tell(&scratch, &first, 10, 62.0, 3600);
    let mut later = Session::new(&scratch, "later", 7200, 100_000);
    later.save(&scratch);
    tell(&scratch, &later, 7210, 9.0, 7200 + 18_000);

    let mut rollout = Rollout::new("r1", scratch.project.to_str().unwrap(), 0, json!({}));
    rollout.turn("t").spends([100_000, 0, 0]);
    let level = json!({"primary": {"used_percent": 12, "window_minutes": 300, "resets_at": ORIGIN + 3600}});
    let last = rollout.lines.pop().unwrap().with(json!({"payload": {"rate_limits": level}}));
    rollout.lines.push(last);
    rollout.save(&scratch);

    let expected = [
        "Claude Code, week 41.0 1.10 tool results 57%, session start 42%, writing output 1% first 66%, later 34%",
        "Claude Code, five hours 62.0 0.72 tool results 87%, session start 12%, writing output 1% first 100%",
        "Claude Code, five hours 9.0 0.38 session start 100%, writing output 0% later 100%",
        "Codex, five hours 12.0 0.25 session start 100% r1 100%",
    ];
    assert_eq!(windows(&scratch, &["--redact"]), expected);
    assert_eq!(windows(&scratch, &["--source", "codex"]), expected[3..]);
    assert_has(scratch.read("out/report.md"), "| Codex, five hours | 15 Dec 11:00 | 12% | $0.25 |");
    assert_eq!(windows(&scratch, &["--project", "/elsewhere"]), [""; 0]);

    scratch.ok(&["share", "../team", "--as", "ann"]);
    assert_eq!(windows(&scratch, &["--team", "../team", "--all-projects"]).len(), 4);
}
