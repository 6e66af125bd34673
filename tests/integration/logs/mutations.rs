//! Thousands of seeded mutations of good lines: each is loaded or rejected, and nothing else breaks.

use proptest::prelude::any;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::lines::yakos::{command, edit, spawn};
use super::lines::{at, jsonl};
use super::pieces::busy_home;
use super::properties::draw;
use super::rows;
use crate::scratch::assert_has;

const MUTANTS_PER_LINE: usize = 20;

/// JSON texts that take the place of a value.
const ODD_VALUES: &[&str] = &[
    "null",
    "true",
    "-1",
    "1e999",
    "0.5",
    "1099511627776",
    "9223372036854775807",
    "[]",
    "[[{}],1]",
    "{}",
    r#"{"a":{}}"#,
    r#""""#,
    r#""é""#,
    r#""\udc00""#,
    r#""\u0000""#,
    r#""NaN""#,
    r#""2199-12-31T23:59:60Z""#,
    r#""exec_command(cmdé""#,
];

fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(keys) => keys.iter().map(|(key, child)| (format!("{path}/{key}"), child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, child)| (format!("{path}/{at}"), child)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(path, child)| [pointers(child, &path), vec![path]].concat()).collect()
}

fn mutant(line: &Value, runner: &mut TestRunner) -> Vec<u8> {
    let (kind, place, value, byte) = draw((0..6u8, any::<Index>(), any::<Index>(), any::<u8>()), runner);
    let mut bytes = line.to_string().into_bytes();
    let at = place.index(bytes.len());
    match kind {
        0 => bytes.truncate(at),
        1 => bytes[at] = byte,
        _ => {
            let mut changed = line.clone();
            *changed.pointer_mut(place.get::<String>(&pointers(line, ""))).unwrap() = json!("HOLE");
            bytes = changed.to_string().replace("\"HOLE\"", value.get::<&str>(ODD_VALUES)).into_bytes();
        }
    }
    [bytes, vec![b'\n']].concat()
}

#[test]
fn no_mutated_line_stops_an_ingest_a_rule_or_a_table() {
    let scratch = busy_home();
    let hooks = [edit("lead", "h", 0, "a.ts"), spawn("a", "h", 0), command("lead", "h", 0, "git push")];
    scratch.write("work/current/logs/path-log.ndjson", jsonl(&hooks).repeat(5));
    let receipt = json!({"skill": "plan", "timestamp": at(0), "sprint": 1, "version": "1.0", "flags": ["a"]});
    scratch.write("docs/context/skill-receipts.jsonl", jsonl(&[receipt]).repeat(10));

    let mut runner = TestRunner::deterministic();
    for (path, bytes) in scratch.snapshot("~") {
        let lines = String::from_utf8(bytes).unwrap();
        for line in lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            scratch.append(&path, (0..MUTANTS_PER_LINE).flat_map(|_| mutant(&line, &mut runner)).collect::<Vec<u8>>());
        }
    }
    assert_has(scratch.ok(&["ingest"]), "rejected");
    let audit = scratch.audit(&["dispatch", "--all-projects", "--since", "2000-01-01", "--until", "2200-01-01"]);
    assert!(audit.status < 2, "{}\n{}", audit.json["checks"], audit.stderr);
    scratch.ok(&["cost", "--by", "day"]);
    let tables = ["dispatches", "events", "model_calls", "tool_calls", "sessions", "usage", "receipts", "rejects"];
    let selects = tables.map(|table| format!("select max(length(t::varchar)) > 0 from {table} as t"));
    assert_eq!(rows(&scratch, &selects.join(" union all ")), ["true"; 8]);
}
