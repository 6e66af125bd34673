//! `audit brain`: its six checks, its report, its fixes and its schedule.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::SystemTime;

use crate::scratch::{Audit, NOW, Scratch, assert_has};

const LOG: &str = "audits/brain_audit_autofixes_2026-12-21.md";
const INDEX: &str =
    "# Index\r\n\r\n- [Tests](feedback_tests.md) — run them\r\n  first\r\n- [Goal](project_goal.md) — ship\r\n";

fn with_memory() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("memory/MEMORY.md", INDEX);
    scratch.write("memory/feedback_tests.md", "Run them.\n");
    scratch.write("memory/project_goal.md", "Ship.\n");
    scratch
}

/// Each finding of a rule as "line severity subject", by line.
fn faults(audit: &Audit, rule: &str) -> Vec<String> {
    let mut findings = audit.findings(rule);
    findings.sort_by_key(|finding| (finding["line"].as_u64(), finding["subject"].to_string()));
    findings.iter().map(|it| format!("{} {} {}", it["line"], it["severity"], it["subject"]).replace('"', "")).collect()
}

#[test]
fn the_procedures_own_five_step_verification() {
    let scratch = with_memory();
    let orphan =
        scratch.write("memory/feedback_test_orphan.md", format!("---\ndescription: {}\n---\n", "Long. ".repeat(60)));
    let before = scratch.snapshot("~");
    let report = scratch.ok(&["audit", "brain", "--format", "markdown"]);
    assert_has(&report, "### Check 3 — MEMORY.md index parity: WARN\n\n- WARN: feedback_test_orphan.md is not listed");
    assert_has(&report, "**Auto-fixable (Tier 1):** `retrolog audit brain --fix` applies these.\n\n- Add to MEMORY.md");
    assert_has(&report, "### Check 1 — VERSION_HISTORY monotonicity: N/A\n\nVERSION_HISTORY.md is absent");
    assert_has(
        scratch.ok(&["audit", "brain", "--fix", "--dry-run"]),
        "\n+- [feedback_test_orphan](feedback_test_orphan.md)",
    );
    assert_eq!(scratch.snapshot("~"), before, "without --fix, the tree is byte-identical");

    scratch.write("~/.config/retrolog/config.toml", "[brain]\nauto_fix_tier_1 = true\n");
    let both = scratch.audit(&[]);
    assert_eq!((both.findings("memory/orphan").len(), both.findings("brain/index-parity").len()), (1, 0));
    assert_eq!(scratch.read("memory/MEMORY.md"), INDEX, "the knob counts only for `audit brain`");
    assert_eq!(scratch.audit(&["brain"]).check("brain/index-parity")["status"], "pass");
    let index = scratch.read("memory/MEMORY.md");
    let entry = index.split_inclusive('\n').nth(4).unwrap();
    assert!(entry.contains("(feedback_test_orphan.md) — Long.") && entry.ends_with("…\r\n"), "{index}");
    assert_eq!(entry.trim_end().chars().count(), 200);
    assert_has(scratch.read(LOG), "feedback_test_orphan.md");
    let fixed = scratch.snapshot("~");
    scratch.ok(&["audit", "brain", "--fix"]);
    assert_eq!(scratch.snapshot("~"), fixed, "a second run changes nothing");

    fs::remove_file(orphan).unwrap();
    scratch.write("memory/MEMORY.md", index.replace(entry, ""));
    assert_eq!(scratch.read("memory/MEMORY.md"), INDEX);
    assert_eq!(scratch.audit(&["brain"]).json["findings"].to_string(), "[]");
}

#[test]
fn each_check_tells_faults_from_near_misses() {
    let scratch = with_memory();
    scratch.write("PLAN.md", "## §1 Goals\n### 3.10 Fares\n| 4.2 | Refunds |\nDropped: §5.\n");
    let history = [
        "## Planned for v9.0",
        "### v9.0",
        "## Released",
        "### v2.1-10",
        "### v2.1-8",
        "### v2.0.4 (v2.0.3 was withdrawn)",
        "### v2.0.2",
        "### v1.7–v1.9",
        "### v1.8",
        "### v1.5",
        "### v1.6",
        "Plan §1, §3.1 and §4.2–4.3; §7; RFC 9110 §8.8; Plan §5",
    ];
    scratch.write("VERSION_HISTORY.md", history.join("\n"));
    let pending = [
        "## v2.1-10 — One-hundred-and-thirteenth project slice",
        "- Bumped from v2.1-8, with zod 1.2.3. Renamed `oldName` to `newName`.",
        "- The banner shows v2.1-8.",
        "- `VERSION = \"2.1-8\"`",
        "- Call `oldName()`; `oldName` was slow; ~~v2.1-8~~ `oldNamed`",
        "- TENTATIVE: the Gull icon",
        "- TENTATIVE resolved: colours",
        "- Zero TENTATIVE remain.",
        "> v2.1-8",
        "## v2.1-8 — 111th project slice",
        "After the twenty-first project slice came v2.0.2.",
        "## v2.0.4 — one hundred eleventh project slice",
        "## v2.0.2 — Hundred-and-twentieth project slice",
        "## v1.9 — fourty-first project slice",
    ];
    scratch.write("CHANGES_PENDING.md", pending.join("\r\n"));
    scratch.write(".retrolog.toml", "[brain]\nsecondary_memory_path = 'copy'\nrenames = { Gull = 'Tern' }\n");
    scratch.write("copy/feedback-tests.md", "\u{feff}Run them.");
    scratch.write("copy/project_goal.md", "Do not ship.\n");
    scratch.write("copy/extra.md", "Only here.\n");

    let audit = scratch.audit(&["brain", "--last-shipped", "114"]);
    assert_eq!(faults(&audit, "brain/version-order"), ["4 warn v2.1-9", "9 err v1.8", "11 err v1.6"]);
    let leftovers = ["3 warn v2.1-8", "4 err 2.1-8", "5 warn oldName", "6 warn Gull", "6 err TENTATIVE"];
    assert_eq!(faults(&audit, "brain/top-entry"), leftovers);
    assert_eq!(faults(&audit, "brain/index-parity"), ["null warn extra.md"]);
    assert_eq!(
        faults(&audit, "brain/mirror-drift"),
        ["null info MEMORY.md", "null info extra.md", "null warn project_goal.md"]
    );
    assert_eq!(faults(&audit, "brain/plan-reference"), ["12 err §3.1", "12 err §4.3", "12 warn §7"]);
    let sequence = [
        "1 err One-hundred-and-thirteenth",
        "10 warn 111th",
        "12 err one hundred eleventh",
        "13 err Hundred-and-twentieth",
        "14 warn fourty-first",
    ];
    assert_eq!(faults(&audit, "brain/sequence"), sequence);

    let before = scratch.snapshot("~");
    let report = scratch.run(&["audit", "brain", "--fix", "--format", "markdown"]).expect(1).stdout;
    assert_eq!(scratch.snapshot("~"), before, "nothing here is Tier 1, least of all the drift");
    assert_has(&report, "## BRAIN CONSISTENCY REPORT — 2026-12-21 09:00 UTC");
    assert_has(&report, "| AGENT_README.md | absent |");
    assert_has(&report, "**Overall verdict:** 0 PASS / 2 WARN / 4 FAIL out of 6 checks.");
    assert_has(&report, "(memory/project_goal.md). What should happen?\n   - (a) Keep the canonical copy.");
}

#[test]
fn a_stub_is_added_only_where_its_source_is_known() {
    let scratch = Scratch::new();
    scratch.write("brain/VERSION_HISTORY.md", "## [1.6]\n\n## [1.2]\nFirst.\n");
    scratch.write("brain/CHANGES_PENDING.md", "## v1.6 Refunds\n## v1.5 Fares\n");
    scratch.write(
        ".retrolog.toml",
        "[brain]\nproject_root = 'brain'\nstrict_monotonicity = true\nskipped_versions = ['1.3']\n",
    );
    let audit = scratch.audit(&["brain", "--fix"]);
    assert_eq!(faults(&audit, "brain/version-order"), ["3 err v1.4"]);
    let stub = "## v1.5 (stub)\n\nBackfilled from the entry \"v1.5 Fares\" in CHANGES_PENDING.md.\n\n";
    assert_eq!(scratch.read("brain/VERSION_HISTORY.md"), format!("## [1.6]\n\n{stub}## [1.2]\nFirst.\n"));
    assert_has(scratch.read(format!("brain/{LOG}")), "stub for v1.5");

    scratch.write("brain/VERSION_HISTORY.md", "## 1.1\n## 1.2\n## 1.3\n");
    scratch.write("brain/CHANGES_PENDING.md", "# To do\n- things\n");
    let audit = scratch.audit(&["brain"]);
    assert_eq!(faults(&audit, "brain/version-order"), ["1 warn VERSION_HISTORY.md"]);
    assert_has(&audit.check("brain/top-entry")["reason"], "has no heading with a version, date or ordinal");
    assert_eq!(audit.check("brain/sequence")["status"], "n/a");
}

#[test]
fn a_project_can_neither_grant_a_fix_nor_lead_one_outside() {
    let scratch = with_memory();
    scratch.write("memory/orphan.md", "Lost.");
    scratch.write("~/other/memory/MEMORY.md", "");
    scratch.write("~/other/memory/orphan.md", "Lost.");
    let refused = |config: &str, args: &[&str], status: i32, words: &str| {
        scratch.write(".retrolog.toml", format!("[brain]\n{config}\n"));
        let before = scratch.snapshot("~");
        assert_has(scratch.run(&[&["audit"], args].concat()).expect(status).stderr, words);
        assert_eq!(scratch.snapshot("~"), before);
    };
    refused("auto_fix_tier_1 = true", &["brain"], 0, "counts only in your own config");
    refused("", &["memory", "--fix"], 2, "--fix belongs to the brain audit");
    refused("project_root = '../../other'", &["brain", "--fix"], 2, "outside the project");
    symlink(scratch.path("~/other"), scratch.path("audits")).unwrap();
    refused("", &["brain", "--fix"], 2, "outside the project");
    fs::remove_file(scratch.path("audits")).unwrap();
    fs::remove_file(scratch.path("memory/orphan.md")).unwrap();
    refused("secondary_memory_path = '~/other/memory'", &["brain", "--fix"], 2, "outside the project");
}

#[test]
fn a_scheduled_run_waits_for_a_change_and_for_the_cooldown() {
    let scratch = Scratch::new();
    let edit = |text: &str, minutes_ago: i64| {
        let at = NOW.parse::<chrono::DateTime<chrono::Utc>>().unwrap() - chrono::TimeDelta::minutes(minutes_ago);
        let file = fs::File::options().write(true).open(scratch.write("VERSION_HISTORY.md", text)).unwrap();
        file.set_modified(SystemTime::from(at)).unwrap();
    };
    let scheduled = |status| scratch.run(&["audit", "brain", "--scheduled"]).expect(status).stdout;
    edit("## v1\n## v1\n", 4);
    assert_has(scheduled(0), "within the cooldown of 5 minutes");
    edit("## v1\n## v1\n", 6);
    assert_has(scheduled(1), "second entry");
    assert_has(scheduled(0), "no brain file has changed");
    edit("## v2\n## v2\n", 0);
    scratch.run(&["audit", "brain"]).expect(1);
}

#[test]
fn a_fix_copies_no_secret_and_other_numbers_are_no_versions() {
    let scratch = with_memory();
    scratch.write("memory/project_keys.md", "---\ndescription: log in with password=hunter2hunter2\n---\n");
    let pending =
        "## v1.1\n\nVERSION = \"1.0\"\nThe cache was slow.\n\nRequires Node 1.0 and takes 1.0 s.\n\n## v1.0\n";
    scratch.write("CHANGES_PENDING.md", pending);
    let audit = scratch.audit(&["brain", "--fix"]);
    assert_eq!(faults(&audit, "brain/top-entry"), ["3 err 1.0"]);
    assert_has(scratch.read("memory/MEMORY.md"), "log in with password=***");
    assert!(!String::from_utf8_lossy(&fs::read(scratch.store()).unwrap()).contains("hunter2"));
}

#[test]
fn with_nothing_to_check_each_reason_is_given() {
    let scratch = Scratch::new();
    scratch.write("VERSION_HISTORY.md", "## 2026-12-01\n");
    let said = scratch.run(&["audit", "brain"]).expect(2).stderr;
    assert_has(&said, "CHANGES_PENDING.md is absent");
    assert_has(&said, "VERSION_HISTORY.md");
}

#[test]
fn each_section_of_a_history_is_its_own_list_and_a_double_sign_cites_several_sections() {
    let scratch = Scratch::new();
    let history = "# 版本历史\n## 1. 摘要\n### v1.2.0\n### v1.1.0\n## 2. 详情\n### v1.2.0\nPlan §7, Plan §§2, 9\n### v1.0.0\n\
                   ### v1.1.0\n## 3. 下一步\n### v1.2.5\n### v2.0.0\n## 2024\n";
    scratch.write("VERSION_HISTORY.md", history);
    scratch.write("PLAN.md", "# 1. Goal\nSee §§2, 7 of this plan.\n");
    let audit = scratch.audit(&["brain"]);
    assert_eq!(faults(&audit, "brain/version-order"), ["9 err v1.1.0"]);
    assert_eq!(faults(&audit, "brain/plan-reference"), ["7 err §9"]);

    // Years divide one list, so an entry under the wrong year is still found.
    scratch.write("VERSION_HISTORY.md", "## 2026\n### v1.3\n### v1.1\n## 2025\n### v1.2\n### v1.0\n");
    assert_eq!(faults(&scratch.audit(&["brain"]), "brain/version-order"), ["5 err v1.2"]);
}

#[test]
fn a_file_that_is_no_orphan_to_the_memory_audit_is_none_here() {
    let scratch = with_memory();
    for (name, text) in [("empty", "# Title\n"), ("INDEX", "- [Deep](deep.md)\n"), ("deep", "Text.")] {
        scratch.write(format!("memory/{name}.md"), text);
    }
    assert_eq!(scratch.audit(&["brain"]).subjects("brain/index-parity"), ["INDEX.md"]);
}
