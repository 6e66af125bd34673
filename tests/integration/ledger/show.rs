//! `show`.

use serde_json::Value;

use super::Session;
use crate::scratch::{Scratch, assert_has};

#[test]
fn one_session_is_explained_as_text_as_json_and_as_a_page() {
    let scratch = Scratch::new();
    assert_has(scratch.run(&["show", "last"]).expect(2).stderr, "there is no session");
    Session::new(&scratch, "abc-other", 0, 1000).works(3).save(&scratch);
    let mut session = Session::new(&scratch, "abd-wanted", 2, 20_000);
    session
        .reads("<b>big.rs", 10_000)
        .runs("make", 30, Err("Exit code 2\nmake: *** No rule to make target 'x'"))
        .rests(900)
        .save(&scratch);

    let json: Value = serde_json::from_str(&scratch.ok(&["show", "abd", "--format", "json"])).unwrap();
    let usd: f64 =
        json["ledger"].as_array().unwrap().iter().map(|row| row["api_equivalent_usd"].as_f64().unwrap()).sum();
    assert!((usd - json["api_equivalent_usd"].as_f64().unwrap()).abs() < 1e-9, "{json}");
    let rebuilds: Vec<&Value> = json["context"].as_array().unwrap().iter().map(|call| &call["rebuild"]).collect();
    assert_eq!(serde_json::to_string(&rebuilds).unwrap(), r#"[null,null,null,"idle"]"#);

    let text = scratch.ok(&["show", "last"]);
    for part in ["abd-wanted", "Read <b>big.rs", "40 KB", "No rule to make target"] {
        assert_has(&text, part);
    }
    assert!(!text.contains("Grep"), "the other session ran at the same time:\n{text}");
    scratch.ok(&["show", "abd", "--out", "page.html"]);
    let page = scratch.read("page.html");
    assert!(page.contains("&lt;b&gt;big.rs") && !page.contains("<b>big") && page.contains("<svg"));
    assert_has(scratch.run(&["show", "ab"]).expect(2).stderr, "ab could be abd-wanted");
    assert_has(scratch.run(&["show", "zz"]).expect(2).stderr, "no session's id starts with zz");
}

#[test]
fn no_output_holds_a_character_that_steers_a_terminal() {
    const MARKS: [char; 3] = ['\u{202e}', '\u{200f}', '\u{9b}'];
    let scratch = Scratch::new();
    let name = format!("a{}b", String::from_iter(MARKS));
    let mut session = Session::new(&scratch, &name, 0, 20_000);
    session.reads(&name, 10_000).uses(&name, Value::Null, 1, Err("it did not work")).save(&scratch);

    let json = scratch.ok(&["show", "last", "--format", "json"]);
    assert_has(&json, r"a\u202e\u200f\u009bb");
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["session_id"], name);

    scratch.ok(&["show", "last", "--out", "page.html"]);
    let mut outputs = vec![json, scratch.read("page.html"), scratch.ok(&["show", "last"])];
    outputs.push(scratch.ok(&["cost", "--by", "session", "--json"]));
    for format in ["table", "csv", "json", "ndjson", "markdown"] {
        outputs.push(scratch.ok(&["sql", "--format", format, "select session_id, tool, file_path from tool_calls"]));
    }
    for output in outputs {
        assert!(!output.contains(MARKS) && output.contains("202e"), "{output}");
    }
}
