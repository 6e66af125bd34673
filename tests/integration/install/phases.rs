//! Each check, broken in turn, and the rulings on what the procedure leaves open.

use super::*;
use crate::scratch::assert_has;

/// Asserts that these are the only findings, that OVERALL counts the errors, and that each has a hint.
#[track_caller]
fn assert_only(scratch: &Scratch, flags: &[&str], expected: &[&str]) -> String {
    assert_eq!(findings(&audit(scratch, flags)), expected);
    let issues = expected.iter().filter(|finding| finding.starts_with("err ")).count();
    let ran = report(scratch, flags).expect(i32::from(issues > 0));
    let verdict = if issues == 0 { "PASS".into() } else { format!("FAIL ({issues} issues)") };
    assert_eq!(overall(&ran), format!("OVERALL: {verdict}"));
    let lines: Vec<_> = ran.stdout.lines().collect();
    let hinted = lines.windows(2).filter(|pair| pair[0].starts_with("- **Fail:**") && pair[1].starts_with("  > "));
    assert_eq!(hinted.count(), issues, "{}", ran.stdout);
    ran.stdout
}

/// One test a line: how a passing installation is broken, the findings, and a line of the report.
macro_rules! breaks {
    ($($name:ident: |$scratch:ident| $change:expr => $expected:expr, $line:expr;)*) => {$(
        #[test]
        fn $name() {
            let $scratch = &healthy();
            $scratch.write(RECEIPTS, current_receipts());
            let _ = $change;
            assert_has(assert_only($scratch, &[], &$expected), $line);
        }
    )*};
}

breaks! {
    nothing: |s| s => [], "### Phase 1: Skill Install Check — PASSED";
    skill: |s| remove(s, "~/.claude/skills/triage/SKILL.md")
        => ["err install/skill-missing triage"], "> Run `/update-agent-os` to install missing or stale-named skills.";
    skill_under_a_stale_name: |s| fs::rename(s.path("~/.claude/skills/start-sprint"), s.path("~/.claude/skills/kickoff")).unwrap()
        => ["err install/skill-missing start-sprint"], "start-sprint is installed only under the stale name kickoff";
    skill_under_both_names: |s| s.write("~/.claude/skills/open-sprint/SKILL.md", "Old.\n")
        => [], "start-sprint is also still installed as open-sprint";
    drift: |s| s.append("~/.claude/skills/orchestrator/SKILL.md", "More.\nNo final newline")
        => ["warn install/skill-drift orchestrator"], "DRIFT  orchestrator  canonical: 1 lines  installed: 2 lines\n";
    orchestrator: |s| fs::rename(s.path("claude"), s.path(".claude")).unwrap()
        => ["err install/orchestrator claude/skills/orchestrator/SKILL.md"], "> Run `/install-agent-scaffold`";
    blank_orchestrator: |s| ["claude", "~/.claude"].map(|top| s.write(format!("{top}/skills/orchestrator/SKILL.md"), " \n"))
        => ["err install/orchestrator claude/skills/orchestrator/SKILL.md"], "SKILL.md is empty";
    no_claude_md: |s| remove(s, "CLAUDE.md") => ["err install/claude-md CLAUDE.md"], "CLAUDE.md is missing";
    legacy_claude_md: |s| s.append("CLAUDE.md", "## Initialization Loop\nRead AGENTIC.md. Sprint Coordinator constraints.\n")
        => ["err install/claude-md CLAUDE.md"], r###""## Initialization Loop", "AGENTIC.md", "Sprint Coordinator constraint""###;
    claude_md_headings: |s| s.write("CLAUDE.md", "## Teams\n## Orchestrator Behavior\n```\n## Tech Stack\n```\n")
        => ["err install/claude-md CLAUDE.md"], r###"CLAUDE.md lacks "## Team", "## Tech Stack""###;
    agent: |s| fs::rename(s.path("~/.claude/agents/qa.md"), s.path("~/.claude/agents/tester.md")).unwrap()
        => ["err install/agent-missing qa"], "✓ present   backend\n✗ missing   qa\n✓ present   writer\n```";
    model: |s| edit(s, "~/.claude/agents/qa.md", "opus", "claude-opus-4-1")
        => ["err install/model-format qa"], "✓ valid    backend      model: sonnet\n\
            ✗ invalid  qa           model: claude-opus-4-1 (use short form: opus)\n✓ valid    writer       model: haiku\n";
    no_model: |s| edit(s, "~/.claude/agents/qa.md", "model: opus\n", "")
        => ["warn install/model-format qa"], "⚠ warning  qa           model: (none)";
    webfetch: |s| edit(s, "~/.claude/agents/backend.md", "  - WebFetch\n", "")
        => ["err install/webfetch backend"], "✗ invalid  backend     WebFetch absent\n✓ valid    qa          WebFetch present\n";
    webfetch_disallowed: |s| edit(s, "~/.claude/agents/writer.md", "model:", "disallowedTools: WebFetch\nmodel:")
        => ["err install/webfetch writer"], "writer has WebFetch in its disallowedTools";
    isolation: |s| {
        s.write("~/.claude/agents/ops.md", BACKEND);
        edit(s, "~/.claude/agents/backend.md", "isolation: worktree\n", "");
    } => ["err install/isolation backend"],
        "```\n✗ invalid  backend     isolation: worktree absent\n✓ valid    ops         isolation: worktree present\n```";
    agentic_md: |s| s.write("AGENTIC.md", "")
        => ["err install/retired-file AGENTIC.md"], "5a: AGENTIC.md Does NOT Exist — FAILED";
    retired_skill: |s| fs::create_dir(s.path("claude/skills/report-track-status")).unwrap()
        => ["err install/retired-file claude/skills/report-track-status/"],
        "Exist — PASSED\n\n#### 5b: report-track-status Does NOT Exist — FAILED";
    context_files: |s| (s.write("docs/context/plan.md", "\u{feff} \t\r\n"), remove(s, "docs/context/tracks.md"))
        => ["err install/context-file docs/context/plan.md", "err install/context-file docs/context/tracks.md"],
        "Run `/start-sprint` to initialize them.";
    track_owner: |s| s.write("agent-setup.yml", "mode: multi-user # two of us\n")
        => ["warn install/track-owner T81.1"], "⚠ Track T81.1 is DONE but has no Owner (blank/null). Assign a GitHub handle \
            in docs/context/tracks.md, or leave it if intentional. (Non-blocking.)";
    owned_tracks: |s| (s.write("agent-setup.yml", "mode: multi-user\n"), edit(s, "docs/context/tracks.md", "null", "kai"))
        => [], "Phase 6b: Multi-User Owner Enforcement — PASS (all in-flight tracks owned)";
    old_claude: |s| s.stand_in("claude", "echo '2.1.99 (Claude Code)'")
        => ["info install/claude-version claude"], "Claude Code v2.1.172+ recommended for autonomous mode (detected: v2.1.99)";
    claude_at_the_threshold: |s| s.stand_in("claude", "echo 2.1.172") => [], "Claude Code version OK (v2.1.172)";
    no_claude: |s| fs::remove_file(s.root.join("bin/claude")).unwrap()
        => [], "Claude Code v2.1.172+ recommended for autonomous mode (could not detect installed version)";
    absent_receipt: |s| edit(s, RECEIPTS, "update-agent-os", "sync-guidance")
        => ["info receipts/absent update-agent-os"], "Re-run /update-agent-os to generate a current receipt";
    stale_receipt: |s| s.append(RECEIPTS, receipt("start-sprint", 1, "S80"))
        => ["info receipts/stale start-sprint"], "start-sprint     2026-12-01T10:00:00Z       S80          NO (stale)";
    malformed_receipt: |s| s.append(RECEIPTS, "{\"skill\":\"triage\",\"sprint\":\"S81\",\"version\":\"v1\",\"flags\":[]}\n")
        => ["info receipts/malformed triage"], "has no timestamp";
}

#[test]
fn drift_names_its_cause_and_strict_counts_each_fault_once() {
    let scratch = &healthy();
    // The SHA-256 of "a\n".
    let hash = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7";
    let entry = |key: &str| format!(r#""{key}/SKILL.md": {{"base-hash": "{hash}"}}"#);
    let entries = [entry("~/.claude/skills/orchestrator"), entry("skills/start-sprint")].join(",");
    scratch.write("~/.claude/agent-os-manifest.json", format!(r#"{{"files": {{{entries}}}}}"#));
    scratch.write("~/.claude/skills/orchestrator/SKILL.md", "a\n");
    scratch.write("claude/skills/start-sprint/SKILL.md", "a\n");
    scratch.write("claude/skills/triage/SKILL.md", "a\nb\n");
    remove(scratch, "~/.claude/skills/triage");

    let expected = [
        "err install/skill-drift orchestrator",
        "err install/skill-drift start-sprint",
        "err install/skill-missing triage",
        "warn install/skill-drift triage",
    ];
    let text = assert_only(scratch, &["--strict"], &expected);
    for line in [
        "orchestrator is behind (",
        "start-sprint is edited locally (",
        "DRIFT  triage  canonical: 2 lines  installed: MISSING\n",
        "[check-agent-os] Phase 1b: 3 of 3 skills have drift.",
        "[check-agent-os] Drift detected. Run stale content sweep?",
    ] {
        assert_has(&text, line);
    }

    scratch.write("~/.claude/agent-os-manifest.json", "{");
    let text = report(scratch, &[]).expect(1).stdout;
    assert_has(&text, "orchestrator differs from the canonical copy (");
    assert_has(&text, "The cause of drift is unknown: cannot read ~/.claude/agent-os-manifest.json: EOF");
}

#[test]
fn drift_is_skipped_with_a_note_when_there_is_nothing_to_compare() {
    let scratch = &healthy();
    let elsewhere = scratch.write("~/full.json", MANIFEST);
    let skipped = |note: &str| {
        let text = report(scratch, &["--manifest", elsewhere.to_str().unwrap()]).stdout;
        assert_has(&text, &format!("[check-agent-os] Phase 1b: {note} — drift check skipped."));
        assert!(!text.contains("Phase 1c") && !text.contains("skills match"), "{text}");
    };
    remove(scratch, "claude");
    skipped("claude/skills holds none of the manifest's skills");
    remove(scratch, "skills-manifest.json");
    skipped("skills-manifest.json not found at repo root");
    remove(scratch, ".git");
    skipped("not a git repository");
}

#[test]
fn the_sweep_searches_every_memory_folder_and_only_on_request() {
    let scratch = &healthy();
    let sweep = || report(scratch, &["--sweep"]).stdout;
    assert_has(sweep(), "[check-agent-os] No memory directory found — sweep skipped.");
    scratch.write(".claude/memory/fine.md", "Use /start-sprint, /compact and claude/hooks/guard.sh.\n");
    assert_has(sweep(), "[check-agent-os] Stale content sweep: no stale references found.");

    let path = scratch.project.to_str().unwrap();
    let (real, in_procedure) = (path.replace(|c: char| !c.is_ascii_alphanumeric(), "-"), path[1..].replace('/', "-"));
    scratch.write(format!("~/.claude/projects/{real}/memory/a.md"), "Run /open-sprint.\nThen open-sprint again.\n");
    scratch.write(format!("~/.claude/projects/{in_procedure}/memory/b.md"), "Ask the tester.\n");
    scratch.append(".claude/memory/fine.md", "See claude/skills/gone/SKILL.md\n");
    assert!(findings(&audit(scratch, &[])).is_empty());
    let expected =
        ["claude/skills/gone", "open-sprint", "tester"].map(|term| format!("info install/stale-term {term}"));
    let text = assert_only(scratch, &["--sweep"], &expected.each_ref().map(String::as_str));
    assert_has(
        &text,
        "\na.md: stale term \"open-sprint\" (not found in current claude/agents/, claude/skills/, or claude/hooks/)",
    );
    assert_has(&text, "It is now called start-sprint");
}

#[test]
fn the_users_own_agents_count_unless_the_config_says_otherwise() {
    let scratch = &healthy();
    scratch.write("~/.claude/agents/mine.md", "---\nname: mine\nmodel: inherit\ntools: []\n---\n");
    scratch.write("~/.claude/agents/README.md", "# My agents\n");
    scratch.write("~/.claude/agents/drafts/deep.md", "---\nname: deep\nmodel: gpt\n---\n");
    let text = assert_only(scratch, &[], &["err install/model-format mine", "err install/webfetch mine"]);
    assert_has(text, "README.md was skipped");

    scratch.write("agent-setup.yml", "mode: multi-user\n");
    scratch.write("docs/context/tracks.md", "## Track 1: A\n**Status:** OPEN\n## Track 2: B\n**Status:** DONE\n");
    let settings = "allowed_models = ['opus', 'sonnet', 'haiku', 'inherit']\nowned_track_statuses = ['open']";
    scratch.write(".retrolog.toml", format!("[settings]\n{settings}\n"));
    assert_eq!(findings(&audit(scratch, &[])), ["err install/webfetch mine", "warn install/track-owner 1"]);
    scratch.write(".retrolog.toml", "[install]\nonly_manifest_agents = true\n");
    assert_eq!(findings(&audit(scratch, &[])), ["warn install/track-owner 2"]);
}

#[test]
fn without_agents_the_roster_is_the_fourteen_and_frontmatter_is_not_applicable() {
    let scratch = &healthy();
    edit(scratch, "skills-manifest.json", r#""agents": ["backend", "qa", "writer"],"#, "");
    remove(scratch, "~/.claude/agents");
    let result = audit(scratch, &[]);
    assert_eq!(result.subjects("install/agent-missing").join(" "), FOURTEEN);
    for rule in ["install/model-format", "install/webfetch", "install/isolation"] {
        assert_eq!(result.check(rule)["status"], "n/a");
    }
    let ran = report(scratch, &[]);
    assert_eq!((ran.stdout.matches("\n✗ missing   ").count(), overall(&ran)), (14, "OVERALL: FAIL (14 issues)"));
}

#[test]
fn files_saved_by_windows_tools_give_the_same_result() {
    let scratch = &healthy();
    scratch.write("agent-setup.yml", "mode: multi-user\n");
    scratch.write(RECEIPTS, current_receipts());
    let paths =
        ["skills-manifest.json", "CLAUDE.md", "agent-setup.yml", "docs/context/plan.md", "docs/context/tracks.md"];
    let paths = [&paths[..], &[RECEIPTS, "~/.claude/agents/backend.md"]].concat();
    let expected = report(scratch, &[]).stdout;
    let texts =
        Vec::from_iter(paths.iter().map(|path| format!("\u{feff}{}", scratch.read(path).replace('\n', "\r\n"))));
    let as_utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [|text: &str| text.as_bytes().to_vec(), as_utf16] {
        paths.iter().zip(&texts).for_each(|(path, text)| drop(scratch.write(path, encode(text))));
        assert_eq!(report(scratch, &["--db", ":memory:"]).stdout, expected);
    }
}
