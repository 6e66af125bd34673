//! `audit --format sarif`.

use serde_json::{Value, json};

use crate::scratch::{Scratch, assert_has};

#[test]
fn findings_carry_relative_places_fingerprints_and_their_rule() {
    let scratch = Scratch::new();
    let rule = format!(
        "-- title: Loose ends\n-- severity: warn\n-- fix: Tie them.\n--\n-- They fray.
        select *, subject || ' is loose' as message
        from (values ('a', '{project}/docs/é #1.md', 3), ('b', '{home}/notes.md', null), ('c', null, null)) t(subject, file, line)
        order by subject",
        project = scratch.project.display(),
        home = scratch.home.display()
    );
    scratch.write(".retrolog/rules/loose.sql", rule);
    scratch.write(".retrolog/rules/broken.sql", "select 1");
    scratch.write(".retrolog.toml", "[[ignore]]\nrule = 'custom/loose'\nsubject = 'c'\nwhy = 'Known'\n");
    let text = scratch.run(&["audit", "custom", "--format", "sarif"]).expect(2).stdout;
    assert!(!text.contains(scratch.home.to_str().unwrap()), "{text}");

    let log: Value = serde_json::from_str(&text).unwrap();
    let run = &log["runs"][0];
    let results = run["results"].as_array().unwrap();
    let places: Vec<_> = results.iter().map(|result| result["locations"][0]["physicalLocation"].clone()).collect();
    let expected = [
        json!({"artifactLocation": {"uri": "docs/%C3%A9%20%231.md", "uriBaseId": "%SRCROOT%"}, "region": {"startLine": 3}}),
        json!({"artifactLocation": {"uri": "notes.md", "uriBaseId": "HOME"}}),
        json!({"artifactLocation": {"uri": ".", "uriBaseId": "%SRCROOT%"}}),
    ];
    assert_eq!(places, expected);
    assert_eq!((&log["version"], &results[0]["level"]), (&json!("2.1.0"), &json!("warning")));
    assert_eq!(results[0]["message"]["text"], "a is loose\nFix: Tie them.");
    assert_eq!(results[2]["suppressions"][0]["justification"], "Known");
    let as_json = scratch.audit(&["custom"]);
    assert_eq!(results[0]["partialFingerprints"]["retrolog/v1"], as_json.findings("custom/loose")[0]["fingerprint"]);

    let rule = &run["tool"]["driver"]["rules"][results[0]["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&rule["id"], &rule["fullDescription"]["text"]), (&json!("custom/loose"), &json!("They fray.")));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_has(&run["invocations"][0]["toolExecutionNotifications"], "broken.sql");
}

#[test]
fn ignored_findings_can_be_left_out_and_no_control_character_is_printed_raw() {
    let scratch = Scratch::new();
    let rule =
        "-- title: T\n-- severity: warn\n-- fix: F\nselect unnest(['a' || chr(155), 'b']) as subject, 'm' as message";
    scratch.write(".retrolog/rules/r.sql", rule);
    scratch.write(".retrolog.toml", "[[ignore]]\nrule = 'custom/r'\nsubject = 'b'\nwhy = 'Known'\n");
    let sarif = scratch.ok(&["audit", "custom", "--format", "sarif", "--omit-ignored"]);
    let results = &serde_json::from_str::<Value>(&sarif).unwrap()["runs"][0]["results"];
    assert_eq!(results.as_array().unwrap().len(), 1);
    assert_eq!(results[0]["locations"][0]["logicalLocations"][0]["name"], "a\u{9b}");

    scratch.ok(&["report", "--out", "out"]);
    for json in [sarif, scratch.ok(&["audit", "custom", "--format", "json"]), scratch.read("out/report.json")] {
        assert!(json.contains(r"a\u009b") && !json.contains('\u{9b}'), "{json}");
    }
}
