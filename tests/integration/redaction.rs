//! A redacted report and a redacted export hide by one classification of columns.

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::logs::lines::claude::Transcript;
use crate::scratch::{Scratch, assert_has};

/// The demo's home, with one ignored finding. Returns the flags that point at it.
fn sample(scratch: &Scratch) -> [String; 6] {
    scratch.ok(&["demo", "--out", "demo"]);
    scratch.write(
        "demo/home/.config/retrolog/config.toml",
        "[[ignore]]\nrule = 'dispatch/unused-agent'\nwhy = 'Ann said so'",
    );
    let home = scratch.path("demo/home").to_string_lossy().into_owned();
    ["--home", &home, "--project", "tidepool", "--week", "last"].map(String::from)
}

fn run(scratch: &Scratch, args: &[&str], flags: &[String]) {
    scratch.ok(&args.iter().copied().chain(flags.iter().map(String::as_str)).collect::<Vec<_>>());
}

#[test]
fn a_redacted_report_names_no_file_and_no_path() {
    let scratch = Scratch::new();
    let flags = sample(&scratch);
    run(&scratch, &["report", "--out", "whole"], &flags);
    run(&scratch, &["report", "--redact", "--out", "safe"], &flags);
    for private in ["project_fares.md", "dispatch-log.ndjson", "code/tidepool", "Ann said so", "npm run migrate"] {
        assert!(scratch.read("whole/report.json").contains(private), "{private}");
        for (file, bytes) in scratch.snapshot("safe") {
            assert!(!String::from_utf8_lossy(&bytes).contains(private), "{} holds {private}", file.display());
        }
    }
    let report: Value = serde_json::from_str(&scratch.read("safe/report.json")).unwrap();
    assert_eq!(report["project"], "tidepool");
    let notes = report["tables"].as_array().unwrap().iter().find(|table| table["name"] == "stalest_memories").unwrap();
    assert!(notes["rows"][0]["memory_file"].as_str().unwrap().starts_with("file "));
    assert!(notes["rows"][0]["stale_anchors"].is_number());
}

/// Every file of a report, as one text.
fn whole_report(scratch: &Scratch, folder: &str) -> String {
    scratch.snapshot(folder).into_iter().map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn tasks_branches_files_and_errors_get_one_number_each_and_findings_keep_their_figures() {
    let scratch = Scratch::new();
    for number in 0..24 {
        let mut session = Session::new(&scratch, &format!("s{number}"), number * 3000, 130_000);
        session.reads("src/hush-big.rs", 60_000).runs("./hush-check.sh", 1, Err("Exit code 1\nError: hush is down"));
        let patient = serde_json::json!({"command": "./hush-check.sh", "timeout": 300_000});
        session.works(3).uses("Bash", patient, 200, Ok(10)).runs("make hush-docs", 20, Ok(10)).answers();
        let branch = if number < 16 { "hush-cart" } else { "hush-login" };
        session.transcript.lines.iter_mut().for_each(|line| line["gitBranch"] = json!(branch));
        session.transcript.save(&scratch);
    }
    scratch.ok(&["report", "--week", "last", "--out", "whole"]);
    let summary = scratch.ok(&["report", "--week", "last", "--out", "safe", "--redact"]);
    let (whole, safe) = (whole_report(&scratch, "whole"), whole_report(&scratch, "safe") + &summary);
    for private in ["hush-big.rs", "hush-check.sh", "make hush-docs", "hush is down", "hush-cart", "hush-login"] {
        assert_has(&whole, private);
    }
    assert!(!safe.contains("hush") && !safe.contains(['\u{FDD0}', '\u{FDD1}', '\u{FDD2}']));

    let findings = |folder: &str| {
        let report: Value = serde_json::from_str(&scratch.read(format!("{folder}/report.json"))).unwrap();
        let words = |finding: &Value| format!("{} {} {}\n", finding["fingerprint"], finding["message"], finding["fix"]);
        report["findings"].as_array().unwrap().iter().map(words).collect::<String>()
    };
    let [signature] = &scratch.query("select distinct error_signature from tool_calls where outcome = 'failed'")[..]
    else {
        panic!("the failures are alike")
    };
    let [task] = &scratch.query("select distinct task from tool_calls where outcome = 'failed'")[..] else {
        panic!("one task fails")
    };
    let numbered =
        findings("whole").replace(signature, "error 1").replace(task, "task 1").replace("src/hush-big.rs", "file 1");
    assert_eq!(findings("safe"), numbered);
    let markdown = scratch.read("safe/report.md");
    for words in [
        "`task 1` failed with the same error 24 times",
        "task 1 took 1.3 h in 48 runs",
        "| task 1 | 48 | 24 |",
        "| task 2 | 24 |",
    ] {
        assert_has(&markdown, words);
    }
    for (chart, label) in
        [("money-by-cause", "Read: file 1"), ("time-by-activity", "task 1"), ("cost-by-branch", "branch 2")]
    {
        assert_has(scratch.read(format!("safe/charts/{chart}.svg")), label);
    }
    let stored =
        "select count(*) from findings where contains(findings::varchar, chr(64976)) or contains(message, 'task 1')";
    assert_eq!(scratch.query(stored), ["0"], "the run is recorded as any other");
}

#[test]
fn a_project_whose_name_reaches_into_another_home_is_numbered() {
    let scratch = Scratch::new();
    let folders = ["/Users/hush-ann/work/cli", "/home/hush-bob/work/cli", "/Users/hush-cy", "/Users/hush-ann/cart"];
    for (number, folder) in folders.iter().enumerate() {
        let mut transcript = Transcript::lead(&number.to_string(), folder, 0);
        transcript.says("Go.").answers(&format!("answer-{number}"), 100);
        transcript.save(&scratch);
    }
    scratch.ok(&["report", "--all-projects", "--week", "last", "--out", "safe", "--redact"]);
    assert!(!whole_report(&scratch, "safe").contains("hush"));
    ["| project 2 | 1 |", "| cart | 1 |"].iter().for_each(|row| assert_has(scratch.read("safe/report.md"), row));
}

#[test]
fn a_project_that_is_named_after_its_branch_is_numbered() {
    let scratch = Scratch::new();
    for (folder, branch) in [("/work/ann-hush", "ann/hush"), ("/work/cart", "main")] {
        let mut transcript = Transcript::lead(&branch.len().to_string(), folder, 0);
        transcript.says("Go.").answers(&format!("answer-{}", branch.len()), 100);
        transcript.lines.iter_mut().for_each(|line| line["gitBranch"] = json!(branch));
        transcript.save(&scratch);
    }
    scratch.ok(&["report", "--all-projects", "--week", "last", "--out", "safe", "--redact"]);
    assert!(!whole_report(&scratch, "safe").contains("hush"));
    ["| project 1 | 1 |", "| cart | 1 |"].iter().for_each(|row| assert_has(scratch.read("safe/report.md"), row));
}

#[test]
fn a_custom_rule_lets_out_only_what_it_declares() {
    let scratch = Scratch::new();
    let rules = [
        (
            "silent",
            "",
            "'hush' as subject, '7 of hush' as message, 'Mend hush.' as fix",
            "detail 1|Title|See `retrolog audit custom`.",
        ),
        ("open", "none", "'ann' as subject, '7 of ann' as message", "ann|7 of ann|Mend it."),
        ("path", "subject as path, message", "'hush.rs' as subject, 'hush' as message", "file 1|Title|Mend it."),
        (
            "quoted",
            "fix",
            "'ann' as subject, '7 ran `hush` or hush' as message",
            "ann|7 ran detail 2|See `retrolog audit custom`.",
        ),
        (
            "marked",
            "subject as task",
            "'hush' as subject, format('`{}` ran `make` 7 times', redactable('task', 'hush')) as message",
            "task 1|`task 1` ran `make` 7 times|Mend it.",
        ),
    ];
    for (number, (name, private, columns, _)) in rules.iter().enumerate() {
        let private = if private.is_empty() { String::new() } else { format!("-- private: {private}\n") };
        let rule =
            format!("-- title: Title\n-- severity: info\n-- fix: Mend it.\n{private}select {columns}, 7 as times");
        scratch.write(format!(".retrolog/rules/{number}-{name}.sql"), rule);
    }
    scratch.ok(&["report", "--out", "safe", "--redact"]);
    assert!(!whole_report(&scratch, "safe").contains("hush"));
    let report: Value = serde_json::from_str(&scratch.read("safe/report.json")).unwrap();
    let words = |finding: &Value| ["subject", "message", "fix"].map(|part| finding[part].as_str().unwrap()).join("|");
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.iter().map(words).collect::<Vec<_>>(), rules.map(|(.., expected)| expected));
    assert!(findings.iter().all(|finding| finding["evidence"]["times"] == 7));
    assert_eq!(scratch.audit(&["custom"]).findings("custom/4-marked")[0]["message"], "`hush` ran `make` 7 times");
}

#[test]
fn a_redacted_export_keeps_paths_and_names_and_no_other_text() {
    let scratch = Scratch::new();
    let flags = sample(&scratch);
    run(&scratch, &["report", "--out", "whole"], &flags);
    run(&scratch, &["export", "all"], &flags[..4]);
    run(&scratch, &["export", "safe", "--redact"], &flags[..4]);
    let count = |folder: &str, table: &str, value: &str| {
        let counted = scratch.query(&format!("select count({value}) from '{folder}/{table}/**/*.parquet'"));
        counted[0].parse::<u32>().unwrap()
    };
    let of_rule = |rule: &str| format!("if(rule = '{rule}', subject, null)");
    for (table, value) in [
        ("anchors", "anchor"),
        ("anchors", "reason"),
        ("findings", "ignored_because"),
        ("findings", &of_rule("memory/stale-anchor")),
        ("findings", &of_rule("dispatch/permission-blocks")),
        ("sources", "host"),
        ("tool_calls", "command"),
        ("tool_calls", "task"),
        ("model_calls", "branch"),
        ("ledger", "item"),
        ("time_ledger", "item"),
    ] {
        assert!(count("all", table, value) > 0 && count("safe", table, value) == 0, "{table}.{value}");
    }
    for (table, value) in
        [("anchors", "memory_file"), ("tool_calls", "file_path"), ("findings", &of_rule("dispatch/repeated-failures"))]
    {
        assert!(
            count("all", table, value) > 0 && count("safe", table, value) == count("all", table, value),
            "{table}.{value}"
        );
    }
}

#[test]
fn every_public_column_of_text_has_a_class() {
    let classes: toml::Table = toml::from_str(include_str!("../../queries/privacy.toml")).unwrap();
    let listed: Vec<&str> =
        classes.values().flat_map(|columns| columns.as_array().unwrap()).filter_map(toml::Value::as_str).collect();
    let columns = Scratch::new().query(
        "select table_name || '.' || column_name from duckdb_columns()
         where schema_name = 'main' and not internal and database_name <> 'temp' and regexp_matches(data_type, 'VARCHAR|JSON')",
    );
    let is_listed = |column: &str| listed.contains(&column) || listed.contains(&column.split_once('.').unwrap().1);
    assert!(columns.len() > 100);
    assert_eq!(columns.iter().filter(|column| !is_listed(column)).collect::<Vec<_>>(), [""; 0]);
}
