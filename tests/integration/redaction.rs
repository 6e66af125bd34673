//! A redacted report and a redacted export hide by one classification of columns.

use serde_json::Value;

use crate::scratch::Scratch;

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
    assert_eq!(notes["rows"][0].get("memory_file"), Some(&Value::Null));
    assert!(notes["rows"][0]["stale_anchors"].is_number());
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
