//! What `--record` writes, and that nothing is written without it.

use std::os::unix::fs::symlink;

use super::*;
use crate::scratch::assert_has;

const STAMP: &str = ".agent-os-checked";
const OWN_RECEIPT: &str = "{\"skill\":\"check-agent-os\",\"timestamp\":\"2026-12-21T09:00:00Z\",\"sprint\":\"S81\",\
                           \"version\":\"v3.1.0\",\"flags\":[]}\n";

#[test]
fn without_record_the_project_and_the_home_stay_byte_identical() {
    let scratch = &healthy();
    scratch.write(RECEIPTS, current_receipts().trim_end());
    scratch.write(".claude/memory/notes.md", "Run /open-sprint.\n");
    for status in [0, 1] {
        // The project lies in the home.
        let before = scratch.snapshot("~");
        report(scratch, &["--sweep", "--strict"]).expect(status);
        scratch.run(&["audit"]).expect(status);
        assert!(scratch.snapshot("~") == before);
        scratch.append("claude/skills/orchestrator/SKILL.md", "Drifted.\n");
        scratch.write("AGENTIC.md", "");
    }
}

#[test]
fn a_pass_is_stamped_and_every_run_leaves_one_receipt() {
    let scratch = &healthy();
    let earlier = receipt("start-sprint", 7, "S81");
    scratch.write(RECEIPTS, earlier.trim_end());
    scratch.write(STAMP, "2026-01-01\n");
    let others = || {
        let mut files = scratch.snapshot("~");
        files.retain(|(path, _)| !path.ends_with(STAMP) && !path.ends_with(RECEIPTS));
        files
    };
    let before = others();

    let ran = report(scratch, &["--record", "--tz", "Pacific/Honolulu"]).expect(0);
    assert_has(&ran.stdout, "Wrote .agent-os-checked (next reminder in 30 days)");
    assert_has(&ran.stdout, "check-agent-os   —                          —            NO (absent)");
    assert_eq!(overall(&ran), "OVERALL: PASS");
    assert_eq!(scratch.read(STAMP), "2026-12-20\n");
    assert_eq!(scratch.read(RECEIPTS), format!("{earlier}{OWN_RECEIPT}"));
    assert!(others() == before);

    remove(scratch, "CLAUDE.md");
    let ran = report(scratch, &["--record"]).expect(1);
    assert_has(&ran.stdout, "check-agent-os   2026-12-21T09:00:00Z       S81          YES");
    assert!(!ran.stdout.contains("Wrote"));
    assert_eq!(scratch.read(STAMP), "2026-12-20\n");
    assert_eq!(scratch.read(RECEIPTS), format!("{earlier}{OWN_RECEIPT}{OWN_RECEIPT}"));
}

#[test]
fn a_failure_creates_the_receipts_file_and_no_stamp() {
    let scratch = &healthy();
    remove(scratch, "docs");
    report(scratch, &["--record"]).expect(1);
    assert_eq!(scratch.read(RECEIPTS), OWN_RECEIPT.replace("S81", "unknown"));
    assert!(!scratch.path(STAMP).exists());
    assert_has(
        scratch.run(&["audit", "receipts", "--record"]).expect(2).stderr,
        "--record belongs to the install audit",
    );
}

#[test]
fn links_do_not_lead_a_write_out_of_the_project() {
    let scratch = &healthy();
    let outside = scratch.write("~/outside/file", "mine\n");
    symlink(&outside, scratch.path(STAMP)).unwrap();
    symlink(&outside, scratch.path(RECEIPTS)).unwrap();
    assert_has(report(scratch, &["--record"]).expect(2).stderr, "it is a symbolic link");
    assert_eq!(scratch.read(STAMP), "2026-12-21\n");

    remove(scratch, "docs");
    symlink(scratch.path("~/outside"), scratch.path("docs")).unwrap();
    assert_has(report(scratch, &["--record"]).expect(2).stderr, "a symbolic link leads out of the project");
    assert_eq!(scratch.snapshot("~/outside")[1..], [(outside, b"mine\n".to_vec())]);
}

#[test]
fn the_named_project_is_the_root_and_its_stamp_is_renewed_on_the_same_day() {
    let scratch = &healthy();
    let stamp = scratch.write(STAMP, "2026-12-21\n");
    fs::File::open(&stamp).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut command = scratch.command(&["audit", "install", "--record", "--project", "code/shop"]);
    Ran::from(command.current_dir(&scratch.home).output().unwrap()).expect(0);
    assert!(stamp.metadata().unwrap().modified().unwrap() > std::time::UNIX_EPOCH);
    assert_eq!(scratch.read(RECEIPTS), OWN_RECEIPT);
}
