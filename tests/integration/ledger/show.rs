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
