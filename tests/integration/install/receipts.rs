//! `audit receipts`: which receipt is the last, which sprint it must name, and malformed lines.

use super::*;
use crate::scratch::assert_has;

fn table(scratch: &Scratch) -> String {
    scratch.ok(&["audit", "receipts", "--format", "markdown"])
}

#[test]
fn the_last_receipt_is_the_last_in_the_file_as_it_is_today() {
    let scratch = &healthy();
    let (current, old) = (receipt("start-sprint", 9, "Sprint 81 — Checkout"), receipt("start-sprint", 2, "S80"));
    let update = receipt("update-agent-os", 8, "unknown").replace("T10:00:00Z", " 15:30:00+05:30");
    scratch.write(RECEIPTS, format!("{current}{update}{old}"));
    let expected = "Skill            Last Timestamp             Sprint       Match?\n\
                    start-sprint     2026-12-02T10:00:00Z       S80          NO (stale)\n\
                    close-sprint     —                          —            NO (absent)\n\
                    update-agent-os  2026-12-08T10:00:00Z       unknown      NO (stale)\n\
                    check-agent-os   —                          —            NO (absent)\n";
    assert_has(table(scratch), expected);

    // The store keeps a line that the file has lost, but the audit is about the file.
    scratch.write(RECEIPTS, format!("{old}{current}"));
    let text = table(scratch);
    assert_has(&text, "start-sprint     2026-12-09T10:00:00Z       S81          YES");
    assert_has(&text, "update-agent-os  —");
    assert_eq!(scratch.query("select count(*) from receipts"), ["3"]);

    scratch.write(RECEIPTS, " \n");
    let emptied = scratch.audit(&["receipts"]);
    assert_eq!((emptied.status, &emptied.check("receipts/absent")["status"]), (2, &"n/a".into()));
    assert_has(report(scratch, &[]).expect(0).stdout, "Execution receipts: file absent");
}

#[test]
fn close_sprint_answers_for_the_latest_completed_sprint_and_is_never_to_be_rerun() {
    let scratch = &healthy();
    scratch.write(RECEIPTS, receipt("close-sprint", 4, "S78"));
    let text = table(scratch);
    assert_has(&text, "the last receipt of close-sprint is for S78, but the latest completed sprint is S80");
    assert!(!text.contains("Re-run /close-sprint"), "{text}");
    scratch.append("docs/context/plan.md", "## Completed Sprint: S77 ✓\n## Completed Sprint: S78 ✓\n");
    assert_has(table(scratch), "close-sprint     2026-12-04T10:00:00Z       S78          YES");
}

#[test]
fn an_unknown_sprint_matches_nothing() {
    let scratch = &healthy();
    scratch.write("docs/context/plan.md", "## Current Sprint: Initial Setup\n");
    scratch.write(RECEIPTS, receipt("check-agent-os", 4, "unknown"));
    assert_has(table(scratch), "check-agent-os   2026-12-04T10:00:00Z       unknown      unknown");
    assert_eq!(scratch.audit(&["receipts"]).check("receipts/stale")["status"], "n/a");
}

#[test]
fn bad_lines_are_skipped_and_reported_until_they_are_repaired() {
    let scratch = &healthy();
    let bad = [
        "{\"skill\":\"start-sprint\",\"sprint\":\"S1\"\n".to_owned(),
        "{\"sprint\":\"S81\"}\n".to_owned(),
        receipt("triage", 8, "S81").replace("2026-12-08T10:00:00Z", "<ISO-8601 timestamp>"),
        receipt("research", 8, "S81").replace("2026", "2027"),
        "{\"skill\":\"sync-guidance\",\"timestamp\":\"2026-12-08T10:00:00Z\",\"flags\":\"none\"}\n".to_owned(),
    ];
    scratch.write(RECEIPTS, current_receipts() + &bad.concat());
    let result = scratch.audit(&["receipts"]);
    let malformed = result.findings("receipts/malformed");
    let places = malformed.iter().map(|found| format!("{} {}", found["line"], found["subject"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(places), ["5 (unknown)", "6 (unknown)", "7 triage", "8 research", "9 sync-guidance"]);
    assert_has(&malformed[2]["message"], "a timestamp that is no time");
    assert_has(&malformed[3]["message"], "a timestamp in the future");
    assert_has(&malformed[4]["message"], "no sprint, no version, flags that are not a list");
    assert_eq!((result.status, findings(&result).len()), (0, 5));

    scratch.write(RECEIPTS, current_receipts() + &receipt("triage", 8, "S81"));
    assert!(findings(&scratch.audit(&["receipts"])).is_empty());
}
