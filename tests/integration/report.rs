//! `report` and `demo`.

use std::path::Path;

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

const LOG: &str = "~/.yakos-state/dispatch-log.ndjson";

/// Appends `count` finished runs of ten seconds, a minute apart from `start`.
fn runs(scratch: &Scratch, agent: &str, start: &str, count: i64, more: Value) {
    let start: chrono::DateTime<chrono::Utc> = format!("{start}:00:00Z").parse().unwrap();
    for number in 0..count {
        let mut line = json!({
            "type": "dispatch_finished", "ts": start + chrono::TimeDelta::minutes(number), "agent": agent,
            "runtime": "claude", "project": scratch.project, "exit_code": 0, "duration_s": 10,
        });
        line.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        scratch.append(LOG, format!("{line}\n"));
    }
}

fn costing(usd: f64) -> Value {
    json!({"usage": {"input_tokens": 10, "total_cost_usd": usd}})
}

struct Written {
    json: Value,
    markdown: String,
    html: String,
    summary: String,
}

fn report(scratch: &Scratch, args: &[&str]) -> Written {
    let summary = scratch.ok(&[&["report", "--out", "out"], args].concat());
    let json = serde_json::from_str(&scratch.read("out/report.json")).unwrap();
    Written { json, markdown: scratch.read("out/report.md"), html: scratch.read("out/report.html"), summary }
}

impl Written {
    fn figure(&self, name: &str) -> &Value {
        let mut figures = self.json["headline"].as_array().unwrap().iter();
        figures.find(|figure| figure["name"] == name).unwrap_or(&Value::Null)
    }

    fn texts(&self) -> [String; 4] {
        [self.json.to_string(), self.markdown.clone(), self.html.clone(), self.summary.clone()]
    }
}

#[test]
fn the_headline_compares_with_the_period_before_and_explains_the_change() {
    let scratch = Scratch::new();
    runs(&scratch, "steady", "2026-12-07T09", 10, costing(0.5));
    runs(&scratch, "dearer", "2026-12-08T09", 10, costing(0.1));
    runs(&scratch, "steady", "2026-12-14T09", 10, costing(0.5));
    runs(&scratch, "dearer", "2026-12-15T09", 10, costing(1.1));
    runs(&scratch, "unpriced", "2026-12-16T09", 5, json!({"exit_code": 1, "duration_s": 100}));
    let written = report(&scratch, &["--week", "last"]);

    let dispatches = written.figure("dispatches");
    assert_eq!(
        (&dispatches["value"], &dispatches["before"], &dispatches["change"]),
        (&json!(25.0), &json!(20.0), &json!(25.0))
    );
    assert_eq!(dispatches["weeks"], json!([null, null, null, null, null, null, 20.0, 25.0]), "no records is a gap");
    assert_eq!(
        (&written.figure("success_pct")["change"], &written.figure("success_pct")["verdict"]),
        (&json!(-20.0), &json!("worse"))
    );
    assert_eq!((&written.figure("p50_s")["value"], &written.figure("p95_s")["value"]), (&json!(10.0), &json!(100.0)));
    assert_eq!(written.figure("equivalent_usd"), &Value::Null, "what does not apply is hidden");
    assert_has(&written.markdown, "20 of 25 runs priced");
    assert_has(
        &written.markdown,
        "Spend rose from $6.00 to $16.00, mostly from costlier runs: dearer +$10.00 ($0.10 to $1.10 a run).",
    );
    assert_has(&written.markdown, "Failures rose from 0 to 5: unpriced +5 (0 to 5).");
    assert_has(&written.summary, "unpriced failed 5 times in a row");
    let home = scratch.home.to_str().unwrap();
    assert!(written.texts().iter().all(|text| !text.contains(home)), "the home is written as ~");
}

#[test]
fn a_running_period_is_compared_with_the_same_part_and_small_samples_raise_no_alarm() {
    let scratch = Scratch::new();
    runs(&scratch, "backend", "2026-12-14T08", 2, costing(1.0));
    runs(&scratch, "backend", "2026-12-15T08", 30, costing(1.0));
    runs(&scratch, "backend", "2026-12-21T08", 2, json!({"exit_code": 1, "usage": {"total_cost_usd": 9.0}}));
    let written = report(&scratch, &["--week", "this"]);
    assert_eq!(written.figure("dispatches")["before"], 2.0);
    assert_eq!(written.figure("success_pct")["verdict"], "neutral");
    assert_eq!((&written.json["changes"], &written.json["outliers"]), (&json!([]), &json!([])));
    assert_has(&written.markdown, "against the same part of the week before");
    assert_eq!(
        report(&scratch, &["--week", "last"]).figure("dispatches")["before"],
        Value::Null,
        "before the first record"
    );
}

#[test]
fn more_runs_and_a_day_far_off_its_median_are_named() {
    let scratch = Scratch::new();
    for day in 1..=18 {
        runs(&scratch, "backend", &format!("2026-12-{day:02}T09"), if day == 16 { 20 } else { 2 }, costing(0.5));
    }
    let written = report(&scratch, &["--week", "last"]);
    assert_has(&written.markdown, "mostly from more runs: backend +$7.00 (14 to 28 runs).");
    assert_has(&written.markdown, "On Wednesday 16 Dec, backend spent $10.00, against a median day of $1.00.");
    assert_eq!(written.json["outliers"].as_array().unwrap().len(), 1);
}

#[test]
fn text_from_logs_stays_text_in_every_format() {
    let scratch = Scratch::new();
    for agent in ["<script>alert(1)</script>", "=1+1", "a|b", "\u{1b}[31mred"] {
        let failing =
            json!({"exit_code": 1, "stderr_tail": "` <img src=x onerror=alert(1)> `", "usage": {"total_cost_usd": 1}});
        runs(&scratch, agent, "2026-12-15T09", 3, failing);
    }
    let written = report(&scratch, &[]);
    let charts = scratch.snapshot("out/charts").into_iter().map(|(_, svg)| String::from_utf8(svg).unwrap());
    let audit_markdown = scratch.run(&["audit", "--format", "markdown"]).stdout;
    for text in [written.html.clone(), written.markdown.clone(), audit_markdown].into_iter().chain(charts) {
        assert!(!text.contains("<script>alert") && !text.contains("<img") && !text.contains('\u{1b}'), "{text}");
    }
    assert_has(&written.html, "&lt;script&gt;alert(1)&lt;/script&gt;");
    assert_has(&written.markdown, "| a\\|b |");
    for text in [written.summary, scratch.run(&["audit"]).stdout, scratch.ok(&["cost", "--by", "agent"])] {
        assert!(!text.contains('\u{1b}'), "{text}");
    }
    assert_has(scratch.query("select agent from dispatches").join("\n"), "'=1+1");
}

#[test]
fn redaction_leaves_out_commands_errors_and_paths() {
    let scratch = Scratch::new();
    let failing = json!({"exit_code": 3, "stderr_tail": "ERROR-`TEXT`-MARK", "task_preview": "TASK-TEXT"});
    runs(&scratch, "backend", "2026-12-15T09", 3, failing);
    let call = json!({"ts": "2026-12-15T10:00:00Z", "agent": "lead", "tool": "Bash", "input": {"command_preview": "git push COMMAND-TEXT"}});
    scratch.write("work/current/supervisor-buffer.ndjson", format!("{call}\n"));
    let quoting = "-- title: Quotes\n-- severity: info\n-- fix: None.\nselect error as subject, error as message, error from window_dispatches limit 1";
    scratch.write(".retrolog/rules/quotes.sql", quoting);

    let private = ["ERROR-", "-MARK", "COMMAND-TEXT", "dispatch-log.ndjson"];
    let open = report(&scratch, &[]);
    private.iter().for_each(|text| assert_has(&open.html, text));
    assert!(open.texts().iter().all(|text| !text.contains("TASK-TEXT")));
    let redacted = report(&scratch, &["--redact"]);
    for (text, private) in redacted.texts().iter().flat_map(|text| private.map(|private| (text, private))) {
        assert!(!text.contains(private), "{private} is in:\n{text}");
    }
    assert_has(&redacted.markdown, "backend failed 3 times in a row on 15 Dec (exit 3)");
}

#[test]
fn five_hundred_findings_in_five_projects_are_folded() {
    let scratch = Scratch::new();
    for number in 0..500 {
        let failing = json!({"exit_code": 1, "project": format!("/code/app{}", number % 5)});
        runs(&scratch, &format!("agent{number}"), "2026-12-15T09", 3, failing);
    }
    let written = report(&scratch, &["--all-projects"]);
    assert_eq!(written.json["findings"].as_array().unwrap().len(), 500);
    assert_has(&written.markdown, "<summary>495 more</summary>");
    assert_has(&written.markdown, "| /code/app4 | 300 |");
    assert_has(scratch.ok(&["report"]), "The logs hold nothing for this project");
    assert!(scratch.path("retrolog-report/shop-2026-12-15_2026-12-21/report.html").exists());
}

#[test]
fn a_rerun_replaces_only_what_retrolog_wrote_and_templates_can_be_overridden() {
    let scratch = Scratch::new();
    assert_has(scratch.ok(&["report", "--out", "empty"]), "No logs found. Looked in ~/.yakos-state");
    assert_has(scratch.read("empty/report.md"), "`retrolog demo`");

    runs(&scratch, "backend", "2026-12-15T09", 3, costing(1.0));
    scratch.write("taken/report.md", "mine");
    assert_has(
        scratch.run(&["report", "--out", "taken"]).expect(2).stderr,
        "taken/report.md exists and retrolog did not write it",
    );
    assert_eq!((scratch.read("taken/report.md").as_str(), scratch.snapshot("taken").len()), ("mine", 2));

    report(&scratch, &[]);
    assert!(scratch.path("out/charts/spend-by-agent.svg").exists());
    scratch.write("out/charts/mine.svg", "mine");
    scratch.write("~/.config/retrolog/templates/report.md", "{{ title }}: {{ tiles | length }}");
    let empty_week = report(&scratch, &["--week", "2026-W40"]);
    assert_eq!(empty_week.markdown, "shop, 2026-W40: 0");
    assert_has(&empty_week.summary, "The latest activity was on 2026-12-15; `--week 2026-W51` shows it.");
    assert!(!scratch.path("out/charts/spend-by-agent.svg").exists() && scratch.path("out/charts/mine.svg").exists());
}

#[test]
fn the_demo_hits_every_dispatch_rule_and_its_sql_can_be_pasted() {
    let scratch = Scratch::new();
    scratch.stand_in("claude", &format!("echo > {}/started", scratch.root.display()));
    let printed = scratch.ok(&["demo"]);
    assert!(!scratch.root.join("started").exists() && !scratch.store().exists());
    let report: Value = serde_json::from_str(&scratch.read("retrolog-demo/report.json")).unwrap();
    for check in report["checks"].as_array().unwrap() {
        // The sample's logs are all in formats that are understood.
        let is_dispatch =
            check["rule"].as_str().unwrap().starts_with("dispatch/") && check["rule"] != "dispatch/format-changed";
        assert!(check["status"] == "flagged" || !is_dispatch && check["status"] != "error", "{check}");
    }
    assert_eq!(scratch.snapshot("retrolog-demo/charts").len(), 1 + 14, "every named chart has data");

    // The example in the repository is the demo's report.
    let markdown = scratch.read("retrolog-demo/report.md");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("reports/example/report.md");
    assert!(markdown == std::fs::read_to_string(example).unwrap(), "run `make example`");

    let store = "retrolog-demo/home/.local/share/retrolog/retrolog.duckdb";
    assert!(!markdown.contains("```sql") && scratch.read("retrolog-demo/report.sql").matches(";\n").count() > 30);
    let script = scratch.path("retrolog-demo/report.sql");
    let sample = ["--home", "retrolog-demo/home", "--db", store, "--project", "tidepool", "--week", "last"];
    assert_has(
        scratch.ok(&[&["sql", "-f", script.to_str().unwrap()], &sample[..]].concat()),
        "backend failed 7 times in a row",
    );

    for suggestion in printed.lines().filter(|line| line.contains("--home")) {
        let args: Vec<&str> = suggestion.split_whitespace().skip(1).chain(["--db", store]).collect();
        let ran = scratch.run(&args);
        assert!(ran.status < 2 && ran.stdout.contains("architect"), "{suggestion}: {ran:?}");
    }
    scratch.write("other/home/notes.txt", "mine");
    assert_has(scratch.run(&["demo", "--out", "other"]).expect(2).stderr, "is not retrolog's sample");
}

#[test]
fn a_large_store_gives_the_same_report_as_a_small_one() {
    let scratch = Scratch::new();
    scratch.ok(&["demo"]);
    let report = |out: &str| {
        let flags = ["--home", "retrolog-demo/home", "--project", "tidepool", "--week", "last", "--out", out];
        scratch.ok(&[&["report"], &flags[..]].concat());
        let page = scratch.read(format!("{out}/report.md"));
        page.split_once("## Findings").unwrap().0.to_owned()
    };
    let small = report("small");
    assert_has(&small, "By cause: cache rebuilds");
    for (rows, out) in [(200_000, "medium"), (2_000_000, "large")] {
        let padding = format!(
            "insert into raw.hook_events (key, ts, type) select range + {rows}, '2020-01-01', 'other' from range({rows})"
        );
        duckdb::Connection::open(scratch.store()).unwrap().execute_batch(&padding).unwrap();
        assert_eq!(report(out), small, "{out}");
    }
}
