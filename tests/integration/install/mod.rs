//! `audit install` and `audit receipts`, on an invented Agent OS installation.

mod manifests;
mod phases;
mod receipts;
mod record;
mod report;

use std::fs;

use crate::scratch::{Audit, Ran, Scratch};

const RECEIPTS: &str = "docs/context/skill-receipts.jsonl";
const MANIFEST: &str = r#"{
  "release-version": "v3.1.0",
  "skills": ["orchestrator", "start-sprint", "triage"],
  "agents": ["backend", "qa", "writer"],
  "hooks": ["guard.sh"],
  "renames": [{"from": "kickoff", "to": "open-sprint"}, {"from": "open-sprint", "to": "start-sprint"},
              {"from": "start-sprint", "to": "kickoff"}, {"from": "tester", "to": "qa"}]
}"#;
const FOURTEEN: &str =
    "backend critic database designer frontend marketing mobile ops pm qa strategist technical user-researcher writer";
const CLAUDE_MD: &str = "# Shop\n## Team Architecture\n## Orchestrator Behavior\n## Tech Stack\n";

/// Not valid YAML, with a long model id in a comment and the sign-off fields in a fence, as real files are.
const BACKEND: &str = "---\nname: backend\ndescription: Builds: routes and jobs\nmodel: sonnet\n\
    # model: claude-sonnet-4-5\ntools:\n  - Read\n  - WebFetch\n# why\nisolation: worktree\n---\n\
    ## Sign-Off Protocol\n```\n## Backend Sign-Off\n**Track:** id\n**Completed:** what\n```\n";
const QA: &str = "---\nname: qa\nmodel: opus\ntools: Read,Agent(a, b), WebFetch\n---\nChecks.\n";
/// It inherits every tool, and its heading does not make it a specialist.
const WRITER: &str = "---\nname: writer\nmodel: haiku\n---\n## Sign-off format\n**Track:** id\n**Completed:** what\n";

/// An installation that passes every check.
fn healthy() -> Scratch {
    let scratch = Scratch::new();
    for (path, text) in [
        ("skills-manifest.json", MANIFEST),
        ("CLAUDE.md", CLAUDE_MD),
        ("claude/skills/orchestrator/SKILL.md", "Route the work.\n"),
        ("docs/context/plan.md", "## Current Sprint: S81 — Checkout\n"),
        ("docs/context/tracks.md", "## Track T81.1: Cart\n- **Owner:** null\n- **Status:** DONE\n"),
        ("~/.claude/skills/orchestrator/SKILL.md", "Route the work.\n"),
        ("~/.claude/skills/start-sprint/SKILL.md", "Open it.\n"),
        ("~/.claude/skills/triage/SKILL.md", "Sort them.\n"),
        ("~/.claude/agents/backend.md", BACKEND),
        ("~/.claude/agents/qa.md", QA),
        ("~/.claude/agents/writer.md", WRITER),
    ] {
        scratch.write(path, text);
    }
    scratch.stand_in("claude", "echo '2.1.200 (Claude Code)'");
    scratch
}

fn report(scratch: &Scratch, flags: &[&str]) -> Ran {
    scratch.run(&[&["audit", "install", "--format", "markdown"], flags].concat())
}

fn audit(scratch: &Scratch, flags: &[&str]) -> Audit {
    scratch.audit(&[&["install"], flags].concat())
}

fn overall(ran: &Ran) -> &str {
    ran.stdout.lines().last().unwrap_or_default()
}

/// Each finding as "severity rule subject", sorted.
fn findings(audit: &Audit) -> Vec<String> {
    let words =
        |found: &serde_json::Value| ["severity", "rule", "subject"].map(|key| found[key].as_str().unwrap().to_owned());
    let mut all: Vec<_> =
        audit.json["findings"].as_array().unwrap().iter().map(|found| words(found).join(" ")).collect();
    all.sort();
    all
}

fn remove(scratch: &Scratch, path: &str) {
    let path = scratch.path(path);
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
}

fn edit(scratch: &Scratch, path: &str, old: &str, new: &str) {
    let text = scratch.read(path);
    assert!(text.contains(old), "{old:?} is not in {path}");
    scratch.write(path, text.replacen(old, new, 1));
}

fn receipt(skill: &str, day: u32, sprint: &str) -> String {
    let time = format!("2026-12-{day:02}T10:00:00Z");
    format!(r#"{{"skill":"{skill}","timestamp":"{time}","sprint":"{sprint}","version":"v3.1.0","flags":[]}}"#) + "\n"
}

/// A current receipt of each lifecycle skill.
fn current_receipts() -> String {
    let others = ["start-sprint", "update-agent-os", "check-agent-os"].map(|skill| receipt(skill, 7, "S81"));
    receipt("close-sprint", 4, "S80") + &others.concat()
}
