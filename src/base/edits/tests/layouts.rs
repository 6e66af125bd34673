//! The exact text that an edit and its undoing give.

use std::path::Path;

use serde_json::json;

use super::{Project, append, set};
use crate::base::edits::{Change, values};

/// Checks the edited text, and that the edit is taken back byte for byte although the file has changed elsewhere.
#[track_caller]
fn check(name: &str, before: &str, change: Change, after: &str) {
    for ending in ["\n", "\r\n"].into_iter().filter(|ending| *ending == "\n" || before.contains('\n')) {
        let [before, after] = [before, after].map(|text| text.replace('\n', ending));
        let project = Project::with(name, &before);
        let receipt = project.apply(&[project.edit(name, change.clone())]).unwrap();
        assert_eq!(project.text(name), after);
        assert!(project.apply(&[project.edit(name, change.clone())]).unwrap().edits().is_empty());

        project.save(name, after.replace("old", "newer"));
        assert_eq!(project.undo(&receipt), []);
        assert_eq!(project.text(name), before.replace("old", "newer"));
    }
}

#[test]
fn json_is_edited_in_its_own_style() {
    let check = |before, change, after| check("a.json", before, change, after);
    check("{\n\t\"old\": 1 // why\n}", set("a.b", 2), "{\n\t\"old\": 1, // why\n\t\"a\": {\n\t\t\"b\": 2\n\t}\n}");
    check("{\n    \"old\": 1,\n\n}\n", set("a", "1h"), "{\n    \"old\": 1,\n    \"a\": \"1h\",\n\n}\n");
    check(r#"{ "old": 1 }"#, append("a.b", "x"), r#"{ "old": 1, "a": { "b": ["x"] } }"#);
    check(r#"{"old":[1]}"#, set("a.b", 2), r#"{"old":[1],"a":{"b":2}}"#);
    check("{\n  \"a\": [\"old\"]\n}\n", append("a", "x"), "{\n  \"a\": [\"old\", \"x\"]\n}\n");
    check("{\n  \"a\": [],\n  \"old\": 1\n}", append("a", 2), "{\n  \"a\": [\n    2\n  ],\n  \"old\": 1\n}");
    check("{\"a\" : 1e3 /* old */}", set("a", 5), "{\"a\" : 5 /* old */}");
    check("\u{feff}// old\n{}\n", set("a", 1), "\u{feff}// old\n{\n  \"a\": 1\n}\n");
    check("", set("a", 1), "{\n  \"a\": 1\n}\n");
}

#[test]
fn toml_keys_go_where_their_table_is_written() {
    let check = |before, change, after| check("a.toml", before, change, after);
    check("old = 1 # why\n\n[t]\nb = 1\n", set("a", 2), "old = 1 # why\na = 2\n\n[t]\nb = 1\n");
    check("# About old.\n[old]\n", set("a", 2), "a = 2\n\n# About old.\n[old]\n");
    check("t.a = 1\nold = 1\nt.b = 2\nz = 1", set("t.c.d", 3), "t.a = 1\nold = 1\nt.b = 2\nt.c.d = 3\nz = 1");
    check("t = { old = 1 }\n", set("t.a.b", false), "t = { old = 1, a.b = false }\n");
    check("[t]\n  old = 1\n\n[u]\n", set("t.a", "x"), "[t]\n  old = 1\n  a = \"x\"\n\n[u]\n");
    check("old = 1", set("t.my server.on", false), "old = 1\n\n[t.\"my server\"]\non = false");
    check("a = 150_000 # old\n", set("a", 5), "a = 5 # old\n");
    check("a = [\n  'old', # why\n]\n", append("a", "x"), "a = [\n  'old', # why\n  \"x\",\n]\n");
    check("old = 1\n", append("s.c", json!({"n": 1})), "old = 1\n\n[[s.c]]\nn = 1\n");
    check("[[s]]\n[s.x]\n\n[old]\n", append("s", json!({"n": 1})), "[[s]]\n[s.x]\n\n[[s]]\nn = 1\n\n[old]\n");
}

#[test]
fn markdown_gets_a_key_or_a_line() {
    let check = |before, change, after| check("a.md", before, change, after);
    check("---\nmodel: 'opus' # why\n---\nold", set("model", "haiku"), "---\nmodel: haiku # why\n---\nold");
    check("---\nmodel:\nz: 1\n---\nold", set("model", "no"), "---\nmodel: \"no\"\nz: 1\n---\nold");
    check("---\nmodel: >\n  a\n  b\n---\nold", set("model", "a: b"), "---\nmodel: \"a: b\"\n---\nold");
    check("---\nuse: When: old\n---\n", set("model", "haiku"), "---\nuse: When: old\nmodel: haiku\n---\n");
    check("# old\n", set("model", "haiku"), "---\nmodel: haiku\n---\n# old\n");
    check("# old\nText", Change::AddLine("Wait.".into()), "# old\nText\nWait.");
}

#[test]
fn a_file_that_cannot_take_the_edit_is_named_and_left() {
    let cases: [(&str, &[u8], Change, &str); 14] = [
        ("a.json", b"{\n\"a\": 1\n\"b\": 2}", set("a", 2), "is not valid JSON"),
        ("a.json", b"[]", set("a", 2), "it holds a list"),
        ("a.json", b"{\"a\": {}, \"a\": {}}", set("a.b", 2), "there twice"),
        ("a.json", b"{\"a\": \"x\"}", append("a", 2), "`a` is a string where a list is expected"),
        ("a.json", b"{\"a\": 1}", set("a.b", 2), "`a` is a number where an object is expected"),
        ("a.json", b"{\"a\": [1]}", set("a", "x"), "`a` is a list where a string is expected"),
        ("a.json", b"{\"a\": \"caf\xe9\"}", set("b", 2), "save it as UTF-8"),
        ("a.toml", b"a = 1\na = 2\n", set("a", 3), "line 2 is not valid TOML: duplicate key"),
        ("a.toml", b"", set("a", ()), "by hand"),
        ("a.md", b"---\na: 1\na: 2\n---\n", set("a", 3), "line 3 is not valid YAML"),
        ("a.md", b"---\na: 1\n", set("a", 3), "close with"),
        ("a.md", b"---\na: &x 1\nb: *x\n---\n", set("a", 3), "by hand"),
        ("a.md", b"a\0b\0", Change::AddLine("c".into()), "save it as UTF-8"),
        ("a.rules", b"", Change::AddLine("a\nb".into()), "not one line"),
    ];
    for (name, bytes, change, cause) in cases {
        let project = Project::with(name, bytes);
        let mut draft = project.draft();
        let edits = [project.edit("fine.json", set("a", 1)), project.edit(name, change)];
        let error = format!("{:#}", draft.edit(&edits).unwrap_err());
        assert!(error.contains(name) && error.contains(cause), "{error}");
        assert_eq!(draft.diff(std::path::Path::new("/"), 1), "");
    }
}

#[test]
fn undo_leaves_what_others_have_done() {
    let project = Project::with("a.json", r#"{"token": "s3cret", /* s3cret */ "ttl": "5m", "n": 1 /* s3cret */}"#);
    let changes = [set("ttl", "1h"), set("n", 2), append("p.allow", "x"), append("hooks.Stop", "y")];
    let edits = changes.map(|change| project.edit("a.json", change));
    let receipt = project.apply(&edits).unwrap();
    assert!(!serde_json::to_string(&receipt).unwrap().contains("s3cret"));

    let rewritten = json!({"hooks": {"Stop": ["y"]}, "n": 3, "p": {"allow": ["w", "x", "z"]}, "ttl": "1h"});
    project.save("a.json", format!("{rewritten:#}"));
    assert_eq!(project.undo(&receipt), [edits[1].clone()]);
    assert_eq!(project.text("a.json"), format!("{:#}", json!({"n": 3, "p": {"allow": ["w", "z"]}, "ttl": "5m"})));
    assert_eq!(project.undo(&receipt), [edits[1].clone()]);
}

#[test]
fn an_empty_file_has_no_values_and_a_broken_one_names_its_line() {
    for name in ["a.json", "a.toml", "a.md"] {
        assert_eq!(values(Path::new(name), b"\xef\xbb\xbf\r\n").unwrap(), json!({}));
    }
    let error = values(Path::new("a.json"), b"{\n\n'a': 1}").unwrap_err();
    assert!(format!("{error:#}").starts_with("cannot read a.json: line 3 is not valid JSON"), "{error:#}");
}

#[test]
fn a_change_is_worded_in_its_files_syntax() {
    for (name, change, words) in [
        ("a.json", set("promptCacheTtl", "1h"), r#"Set `"promptCacheTtl": "1h"`"#),
        ("a.json", set("skillOverrides.pdf", "off"), r#"Set `"pdf": "off"` in `skillOverrides`"#),
        ("a.toml", set("tools.update_plan.enabled", false), "Set `tools.update_plan.enabled = false`"),
        ("a.md", set("model", "haiku"), "Set `model: haiku`"),
        ("a.json", append("permissions.allow", "Bash(make *)"), "Add `Bash(make *)` to `permissions.allow`"),
        ("a.rules", Change::AddLine("Wait.".into()), "Add the line \"Wait.\""),
    ] {
        assert_eq!(change.in_words(Path::new(name)), words);
    }
}
