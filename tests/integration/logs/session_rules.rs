//! The rules that only transcripts can feed, each with hits and near misses.

use serde_json::json;

use super::lines::claude::Transcript;
use super::lines::codex::Rollout;
use super::lines::{at, jsonl};
use super::{define, findings, shop};
use crate::scratch::{Scratch, assert_has};

const FAILS: Option<&str> = Some("Exit code 1\nPRIVATE output");

#[test]
fn a_loop_is_one_call_failing_with_nothing_changed_between() {
    let scratch = Scratch::new();
    for (project, steps) in [
        ("loop", "xxx"),
        ("loop-with-reads", "xrxrx"),
        ("twice", "xx"),
        ("edits-between", "xexex"),
        ("passes-between", "xxox"),
        ("other-commands", "xyxy"),
        ("refused", "nnn"),
    ] {
        let mut lead = Transcript::lead(project, &format!("/{project}"), 0);
        for step in steps.chars() {
            match step {
                'x' => lead.runs("npm test", FAILS),
                'y' => lead.runs("npm run lint", FAILS),
                'o' => lead.runs("npm test", None),
                'n' => lead.runs("npm test", Some("The user doesn't want to proceed")),
                'e' => lead.uses("Edit", json!({"file_path": "a"}), None),
                _ => lead.uses("Read", json!({"file_path": "a"}), None),
            };
        }
        lead.save(&scratch);
    }
    Transcript::lead("another-session", "/twice", 0).runs("npm test", FAILS).save(&scratch);
    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    assert_eq!(
        findings(&audit, "tool-loop", &["project", "subject", "failures"]),
        ["loop lead 3", "loop-with-reads lead 3"]
    );
}

#[test]
fn repeated_blocks_name_the_setting_that_would_end_them() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    for round in 0..3 {
        lead.runs(&format!("cd api && npm test -- case{round}"), Some("This command requires approval"))
            .uses("Write", json!({"file_path": "a"}), Some("PreToolUse:Write hook error: PRIVATE"))
            .runs("git push", Some("The user doesn't want to proceed"))
            .runs("ls", Some("Exit code 2\nThis command requires approval"));
    }
    lead.runs("curl a", Some("Permission to use Bash has been denied."))
        .runs("curl b", Some("Permission to use Bash has been denied."));
    lead.save(&scratch);
    let found = findings(&scratch.audit(&["dispatch"]), "permission-blocks", &["subject", "severity", "blocks", "fix"]);
    assert_eq!(found.len(), 2, "{found:?}");
    assert_has(&found[0], "Bash(npm test:*) info 3 If it is safe, add \"Bash(npm test:*)\" to `permissions.allow`");
    assert_has(&found[1], "Write info 3 Change the hook that blocks it");
}

#[test]
fn a_block_is_lifted_in_its_own_clients_settings_and_never_for_a_push() {
    let scratch = Scratch::new();
    let mut claude = Transcript::lead("s", shop(&scratch), 0);
    let mut codex = Rollout::new("c", shop(&scratch), 0, json!({}));
    let mut copilot =
        vec![json!({"type": "session.start", "data": {"sessionId": "p", "context": {"cwd": shop(&scratch)}}})];
    codex.turn("t");
    for id in ["a", "b", "c"] {
        claude.runs("git push origin", Some("This command requires approval"));
        codex.calls(id, "exec_command", json!({"cmd": "cargo test"}));
        codex.gets(id, "exec_command failed: CreateProcess { message: \"Rejected(no)\" }");
        let call = json!({"toolCallId": id, "toolName": "bash", "arguments": {"command": "npm test"}});
        copilot.push(json!({"type": "tool.execution_start", "data": call}));
        let result = json!({"toolCallId": id, "success": false, "error": {"code": "denied", "message": "Denied"}});
        copilot.push(json!({"type": "tool.execution_complete", "data": result}));
    }
    claude.save(&scratch);
    codex.save(&scratch);
    for (line, second) in copilot.iter_mut().zip(0..) {
        (line["id"], line["timestamp"]) = (json!(format!("e{second}")), json!(at(second)));
    }
    scratch.write("~/.copilot/session-state/p/events.jsonl", jsonl(&copilot));
    let found = findings(&scratch.audit(&["dispatch"]), "permission-blocks", &["subject", "fix"]);
    assert_eq!(found.len(), 3, "{found:?}");
    assert_has(&found[0], "Bash(git push:*) Tell the agents not to try it.");
    assert_has(&found[1], "cargo test If it is safe, allow \"cargo test\" with a `prefix_rule`");
    assert_has(&found[2], "npm test If the call is safe, allow it in the client's own settings.");
}

#[test]
fn agents_are_not_held_against_a_client_that_does_not_offer_them() {
    let scratch = Scratch::new();
    define(&scratch, "idle", "name: idle");
    let mut lead = Rollout::new("c", shop(&scratch), 0, json!({}));
    lead.turn("t").calls("a", "exec_command", json!({"cmd": "git push"})).gets("a", "Process exited with code 0");
    lead.child("kid", json!({})).turn("u").spends([10, 0, 1]).completes().save(&scratch);
    lead.save(&scratch);
    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(audit.check("dispatch/lead-did-specialist-work")["status"], "n/a");
    assert_eq!(audit.check("dispatch/unused-agent")["status"], "n/a");
}

#[test]
fn a_permission_is_a_prefix_of_the_command_as_written() {
    let scratch = Scratch::new();
    let cases = [
        ("./scripts/deploy.sh prod", "Bash(./scripts/deploy.sh:*)"),
        ("CI=1 git -C sub push 2>&1 | tail", "Bash(git -C sub push:*)"),
        ("grep 'a|b' src", "Bash(grep:*)"),
        ("make build; curl x", "Bash(curl:*), Bash(make build:*)"),
        ("python -m pip install x", "Bash(python -m pip install:*)"),
        ("ls src && rm -rf build", "Bash(rm:*)"),
    ];
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    for (command, _) in cases.repeat(3) {
        lead.runs(command, Some("This command requires approval"));
    }
    lead.save(&scratch);
    let mut expected = cases.map(|(_, rule)| rule);
    expected.sort();
    assert_eq!(findings(&scratch.audit(&["dispatch"]), "permission-blocks", &["subject"]), expected);

    scratch.ok(&["report", "--redact", "--since", "30d", "--out", "safe"]);
    let redacted = scratch.read("safe/report.json");
    assert!(redacted.contains("keeps being blocked"));
    assert!(!redacted.contains("deploy.sh"));
}

#[test]
fn a_runaway_needs_history_and_a_real_sum() {
    let scratch = Scratch::new();
    // A thousand output tokens cost a cent and a half.
    for (project, usual_sessions, usual, last) in
        [("runaway", 8, 20, 200), ("young", 7, 20, 200), ("somewhat", 8, 20, 80), ("cheap", 8, 1, 50)]
    {
        for (index, thousands) in std::iter::repeat_n(usual, usual_sessions).chain([last]).enumerate() {
            let session = format!("{project}{index}");
            Transcript::lead(&session, &format!("/{project}"), 0).answers(&session, thousands * 1000).save(&scratch);
        }
    }
    let audit = scratch.audit(&["dispatch", "--all-projects"]);
    assert_eq!(
        findings(&audit, "runaway-session", &["subject", "api_equivalent_usd", "median_usd"]),
        ["runaway8 3 0.3"]
    );
    assert_has(&audit.findings("dispatch/runaway-session")[0]["fix"], "`retrolog show runaway8`");
}

#[test]
fn agents_in_transcripts_are_found_by_name_and_judged_like_any_other() {
    let scratch = Scratch::new();
    define(&scratch, "team/file", "name: scout\nmodel: haiku");
    define(&scratch, "idle", "name: idle");
    scratch.write("~/.claude/plugins/cache/market/kit/1.0/agents/x.md", "---\nname: critic\nmodel: opus\n---\n");
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    for (index, agent) in ["scout", "kit:critic"].repeat(3).into_iter().enumerate() {
        let id = format!("call{index}");
        lead.dispatches(&id, agent).child(&id, "go").answers(&id, 5).save(&scratch);
        lead.gets(&id, json!({"status": "completed", "agentId": id}));
    }
    for (index, error) in [
        "API Error: 529",
        "The user doesn't want to proceed",
        "API Error: 529",
        "Interrupted by user",
        "API Error: 500",
    ]
    .iter()
    .enumerate()
    {
        lead.dispatches(&format!("f{index}"), "flaky").gets_error(&format!("f{index}"), error);
    }
    lead.dispatches("typo", "scuot").gets_error("typo", "Agent type 'scuot' not found. Available agents: scout");
    lead.dispatches("other", "finder").gets_error("other", "File not found").launches("lost").save(&scratch);

    let audit = scratch.audit(&["dispatch"]);
    assert_eq!(audit.subjects("dispatch/unknown-agent"), ["scuot"]);
    assert_eq!(findings(&audit, "wrong-model", &["subject", "usual"]), ["kit:critic sonnet", "scout sonnet"]);
    assert_eq!(
        findings(&audit, "repeated-failures", &["subject", "failures", "last_error"]),
        ["flaky 3 API Error: 500"]
    );
    assert_eq!(audit.subjects("dispatch/unused-agent"), ["idle"]);
    assert_eq!(audit.subjects("dispatch/unfinished"), ["lost"]);
}
