//! The Markdown report as a whole, and which projects get one.

use super::*;
use crate::scratch::assert_has;

#[test]
fn a_passing_report_has_every_phase_in_order() {
    let scratch = &healthy();
    scratch.write(RECEIPTS, current_receipts());
    fs::create_dir(scratch.path("src")).unwrap();
    // From a subfolder, the root is the top of the repository.
    let mut command = scratch.command(&["audit", "install", "--format", "markdown", "--record"]);
    let ran = Ran::from(command.current_dir(scratch.path("src")).output().unwrap()).expect(0);
    insta::assert_snapshot!("passing", ran.stdout);
}

#[test]
fn overall_stays_last_beside_other_audits_and_ignored_findings_do_not_count() {
    let scratch = &healthy();
    edit(scratch, "~/.claude/agents/qa.md", "opus", "<b>`fable`</b>");
    scratch.write("~/.claude/agents/`<i>.md", QA.replace("opus", "gpt"));
    scratch.write(".retrolog.toml", "[[ignore]]\nrule = 'install/*'\nsubject = 'qa'\nwhy = 'on trial'\n");
    let ran = report(scratch, &["receipts", "tools", "dispatch"]);
    assert_eq!(overall(&ran), "OVERALL: FAIL (1 issues)");
    assert_eq!(ran.stdout.matches("Phase 8b").count(), 1);
    assert_has(&ran.stdout, "– ignored  qa ");
    assert_has(&ran.stdout, "> Ignored by the config, and not counted: on trial");
    let is_html = |event| matches!(event, pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_));
    assert!(!pulldown_cmark::Parser::new(&ran.stdout).any(is_html), "{}", ran.stdout);
}

#[test]
fn a_project_without_agent_os_is_checked_only_by_name() {
    let scratch = &Scratch::new();
    let text = scratch.ok(&["audit", "--record"]);
    assert_has(&text, "n/a: nothing to examine for dispatch, waste, receipts, install, ");
    assert!(!text.contains("install/") && !scratch.path("docs").exists(), "{text}");

    // Fourteen agents, the orchestrator, CLAUDE.md and two context files.
    let ran = report(scratch, &[]).expect(2);
    assert_eq!(overall(&ran), "OVERALL: FAIL (18 issues)");
    assert_has(
        &ran.stdout,
        "[check-agent-os] Execution receipts: file absent — no lifecycle skills have run with receipt logging",
    );
}

#[test]
fn a_file_that_cannot_be_read_is_never_a_pass() {
    let scratch = &healthy();
    remove(scratch, "CLAUDE.md");
    fs::create_dir(scratch.path("CLAUDE.md")).unwrap();
    let ran = report(scratch, &["--record"]).expect(2);
    assert_has(&ran.stderr, "CLAUDE.md: not a regular file");
    assert_eq!(overall(&ran), "OVERALL: INCOMPLETE");
    assert!(!scratch.path(".agent-os-checked").exists());
}

#[test]
fn each_of_several_projects_has_its_own_verdict() {
    let scratch = &healthy();
    let other = scratch.path("~/code/blog");
    scratch.write(other.join("skills-manifest.json"), "{");
    scratch.write(other.join(RECEIPTS), current_receipts());
    scratch.ok(&["sql", "--project", other.to_str().unwrap(), "select 1"]);
    let ran = report(scratch, &["--all-projects", "--record"]).expect(2);
    assert_has(
        &ran.stdout,
        "This project: FAIL (15 issues)\n\n## install: ~/code/shop\n\n### Phase 1: Skill Install Check — PASSED",
    );
    assert!(ran.stdout.ends_with("This project: PASS\n\nOVERALL: FAIL (15 issues)\n"), "{}", ran.stdout);
    assert!(scratch.path(".agent-os-checked").exists() && !other.join(".agent-os-checked").exists());
}

#[test]
fn the_weekly_report_tables_sum_up_the_installation_and_its_sprints() {
    let scratch = &healthy();
    remove(scratch, "~/.claude/skills/triage");
    let others = receipt("check-agent-os", 8, "Sprint 81") + &receipt("sync-guidance", 9, "unknown");
    scratch.write(RECEIPTS, current_receipts() + &others);
    assert_eq!(audit(scratch, &[]).status, 1);
    let installation =
        scratch.query(&format!("\n{}", include_str!("../../../queries/report/tables/60_installation.sql")));
    assert_eq!(installation, ["shop,v3.1.0,local,2 of 3,0 of 1,3 of 3,2.1.200,"]);
    let grid = format!(
        "select * exclude (first_receipt_at) from (\n{})",
        include_str!("../../../queries/report/tables/61_receipts.sql")
    );
    assert_eq!(scratch.query(&grid), ["shop,S81,1,0,1,2,0", "shop,S80,0,1,0,0,0", "shop,unknown,0,0,0,0,1"]);
}
