//! What today's Claude Code writes, and the facts that are kept of it.

use serde_json::{Value, json};

use super::lines::claude::{FOLDER, Transcript};
use super::lines::{Edit, at, jsonl};
use super::{define, findings, rows, shop};
use crate::scratch::Scratch;

fn usage(input: i64, output: i64) -> Value {
    json!({"message": {"usage": {"input_tokens": input, "output_tokens": output}}})
}

#[test]
fn the_default_models_web_searches_and_the_clients_own_compactions_are_paid_for() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    lead.model = "claude-sonnet-5-6";
    lead.answers("plain", 0).with(usage(1000, 100));
    lead.model = "claude-opus-5-6";
    lead.answers("searches", 0)
        .with(usage(1000, 100).with(json!({"message": {"usage": {"server_tool_use": {"web_search_requests": 2}}}})));
    lead.save(&scratch);
    // Two calls interleave, so only their parents tell which model each answer came from.
    let side = |uuid: &str, parent: Option<&str>, second, call: Value| {
        json!({"type": "attachment", "sessionId": "s", "cwd": shop(&scratch), "isSidechain": true, "agentId": "model-calls",
            "uuid": uuid, "parentUuid": parent, "timestamp": at(second), "attachment": call.with(json!({"type": "model_call", "source": "compact"}))})
    };
    let came = |input: i64| json!({"came": {"usage": {"input_tokens": input, "output_tokens": 0}}});
    let calls = [
        side("a", None, 10, json!({"sent": {"model": "claude-opus-5-6"}})),
        side("b", None, 11, json!({"sent": {"model": "claude-sonnet-5-6"}})),
        side("c", Some("a"), 12, came(100_000)),
        side("d", Some("b"), 13, came(50_000)),
    ];
    scratch.write(format!("{FOLDER}/s/subagents/model-calls/calls.jsonl.record"), jsonl(&calls));
    assert_eq!(
        rows(&scratch, "select api_equivalent_usd, fees_usd, stands_alone from model_calls order by ts"),
        ["0.003 - false", "0.026 0.02 false", "0.4 - true", "0.1 - true"]
    );
    assert_eq!(rows(&scratch, "from dispatches"), [""; 0]);
}

#[test]
fn ids_that_recur_lose_no_call_and_a_fork_still_counts_once() {
    let scratch = Scratch::new();
    for (number, session) in (0..).zip(["one", "two", "three"]) {
        let mut lead = Transcript::lead(session, shop(&scratch), 100 * number);
        for call in 1..=3 {
            lead.says("PRIVATE").calls("functions.Bash:0", "Bash", json!({"command": "make"}));
            lead.with(usage(1000 * call, 1).with(json!({"requestId": null, "message": {"id": "relay"}})));
            if session == "two" && call == 2 {
                lead.gets_error("functions.Bash:0", "Exit code 2")
            } else {
                lead.gets("functions.Bash:0", json!({}))
            };
        }
        lead.save(&scratch);
        if session == "three" {
            let copied: Vec<Value> =
                lead.lines.iter().map(|line| line.clone().with(json!({"sessionId": "zfork"}))).collect();
            scratch.write(format!("{FOLDER}/zfork.jsonl"), jsonl(&copied));
        }
    }
    assert_eq!(rows(&scratch, "select count(*), sum(input_tokens) from model_calls"), ["9 18000"]);
    assert_eq!(
        rows(
            &scratch,
            "select count(*), count(distinct call_id), list(session_id) filter (outcome = 'failed') from tool_calls"
        ),
        [r#"9 9 ["two"]"#]
    );
}

#[test]
fn a_teammate_a_forked_skill_and_a_workflows_agent_are_dispatches_with_their_tokens() {
    let scratch = Scratch::new();
    define(&scratch, "pruner", "name: pruner");
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    lead.calls("t1", "Agent", json!({"name": "cart", "subagent_type": "reviewer", "prompt": "Look at the cart."}));
    lead.gets("t1", json!({"status": "teammate_spawned", "name": "cart"}));
    let mut teammate =
        lead.child("acart-01", "<teammate-message teammate_id=\"team-lead\">\nLook at the cart.\n</teammate-message>");
    teammate.answers("k", 0).with(usage(9000, 9)).save(&scratch);
    lead.second += 10;
    lead.says("<teammate-message teammate_id=\"cart\">\n{\"type\":\"idle_notification\"}\n</teammate-message>");

    lead.calls("t2", "Skill", json!({"skill": "prune"}));
    lead.child("a2", "PRIVATE prune").answers("p", 0).with(usage(2000, 9)).save(&scratch);
    scratch.write(format!("{FOLDER}/s/subagents/agent-a2.meta.json"), r#"{"agentType": "pruner"}"#);
    lead.gets("t2", json!({"status": "forked", "agentId": "a2"}));

    let mut step = lead.child("a3", "PRIVATE count");
    step.name = "s/subagents/workflows/wf_1/agent-a3".into();
    step.calls("t3", "StructuredOutput", json!({"pears": 3})).gets("t3", json!({})).save(&scratch);
    let journal =
        [json!({"type": "started", "agentId": "a3"}), json!({"type": "result", "agentId": "a3", "result": {}})];
    scratch.write(format!("{FOLDER}/s/subagents/workflows/wf_1/journal.jsonl"), jsonl(&journal));
    lead.save(&scratch);

    assert_eq!(
        rows(&scratch, "select agent, outcome, input_tokens, lacks_transcript from dispatches order by agent"),
        ["pruner ok 2000 false", "reviewer ok 9000 false", "workflow-subagent ok 10 false"]
    );
    assert_eq!(findings(&scratch.audit(&["dispatch"]), "unused-agent", &["subject"]), [""; 0]);
}

#[test]
fn a_child_that_survives_only_in_progress_lines_counts_once_and_a_missing_one_marks_the_totals() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    lead.dispatches("t1", "Explore");
    let mut child = lead.child("a1", "PRIVATE t1");
    child.answers("msg_01RelayedInTheLeadsFile", 0).with(usage(5000, 50));
    for line in child.lines.clone() {
        lead.push(json!({"type": "progress", "parentToolUseID": "t1", "data": {"type": "agent_progress", "agentId": "a1", "message": line}}));
    }
    lead.gets("t1", json!({"status": "completed", "agentId": "a1"})).save(&scratch);
    let totals = || {
        rows(
            &scratch,
            "select input_tokens, (select list(input_tokens order by ts) from dispatches), is_lower_bound from sessions",
        )
    };
    assert_eq!(totals(), ["5010 [5000] false"]);
    child.save(&scratch);
    assert_eq!(totals(), ["5010 [5000] false"]);
    lead.dispatches("t2", "Explore").gets("t2", json!({"status": "completed", "agentId": "gone"})).save(&scratch);
    assert_eq!(totals(), ["5020 [5000,null] true"]);
}

#[test]
fn a_denial_by_the_settings_is_a_block_and_an_approved_plan_is_no_refusal() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    let by = |source: &str| json!({"toolDenialKind": "user-rejected", "permissionDecision": {"decision": "reject", "source": source}});
    lead.runs("npm install", Some("This command requires approval")).with(by("config"));
    lead.runs("npm install", Some("It needs approval")).with(by("config"));
    lead.runs("npm install", Some("It can't be checked before it runs")).with(by("config"));
    let rejected = "The user doesn't want to proceed with this tool use.";
    lead.runs("rm -r src", Some(rejected)).with(by("user_reject"));
    lead.uses("ExitPlanMode", json!({"plan": "PRIVATE"}), Some(rejected));
    lead.says("[Request interrupted by user for tool use]")
        .says("Implement the following plan:\n\nPRIVATE")
        .save(&scratch);
    assert_eq!(
        rows(&scratch, "select outcome from tool_calls order by ts"),
        ["blocked", "blocked", "blocked", "refused", "ok"]
    );
    assert_eq!(findings(&scratch.audit(&["dispatch"]), "permission-blocks", &["blocks"]), ["3"]);
}

#[test]
fn a_session_keeps_its_branch_prompts_tasks_and_sizes_and_its_title_only_when_asked() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", shop(&scratch), 0);
    lead.envelope = lead.envelope.clone().with(json!({"gitBranch": "fix-cart", "version": "2.1.358"}));
    lead.says("PRIVATE one")
        .push(json!({"type": "attachment", "attachment": {"type": "skill_listing", "names": ["prune"]}}));
    lead.runs("cd web && npm run lint | tail -5", Some("Exit code 1\nsrc/cart.ts:12: error: 'x' is never used"));
    lead.uses("Edit", json!({"file_path": scratch.path("src/cart.ts"), "old_string": "a", "new_string": "b\nc"}), None);
    lead.says("PRIVATE two")
        .push(json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"durationMs": 30_000, "trigger": "manual"}}));
    // The client logged one token when this long answer began, and never corrected it.
    lead.answers("long", 1)
        .with(json!({"message": {"stop_reason": null, "content": [{"type": "text", "text": "x".repeat(4000)}]}}));
    lead.push(json!({"type": "pr-link", "prNumber": 12}))
        .push(json!({"type": "ai-title", "aiTitle": "Mend the cart"}))
        .save(&scratch);

    assert_eq!(
        rows(
            &scratch,
            "select kind, task, turn, relative_path, lines_added, lines_removed, duration_s, error_signature from tool_calls order by ts"
        ),
        ["shell npm run lint 1 - - - 1 src/cart.ts: error: 'x' is never used", "edit - 1 src/cart.ts 2 1 1 -"]
    );
    assert_eq!(
        rows(
            &scratch,
            "select turn, branch, is_lower_bound, previous_call_id = lag(call_id) over (order by ts) from model_calls order by ts"
        ),
        ["1 fix-cart false -", "1 fix-cart false true", "2 fix-cart true true"]
    );
    assert_eq!(
        rows(&scratch, "select kind, bytes, duration_s, is_manual from session_events order by ts"),
        ["prompt 11 - -", "prompt 11 - -", "compaction - 30 true"]
    );
    assert_eq!(rows(&scratch, "select kind, name from offered_tools"), ["skill prune"]);
    assert_eq!(
        rows(&scratch, "select turns, client_version, label from sessions"),
        ["2 2.1.358 fix-cart · #12 · 15 Dec 10:00 · cart.ts"]
    );

    scratch.write("~/.config/retrolog/config.toml", "keep_titles = true");
    let label = scratch.ok(&["sql", "--db", ":memory:", "select label from sessions"]);
    crate::scratch::assert_has(label, "Mend the cart · fix-cart");
}

#[test]
fn reading_an_installed_skill_uses_it_unless_it_is_then_edited() {
    let scratch = Scratch::new();
    let mut lead = Transcript::lead("s", "/p/shop", 0);
    let file = |folder: &str| json!({"file_path": format!("/p/shop/{folder}/SKILL.md")});
    lead.uses("Read", file("src/skills/draft"), None).uses("Read", file(".claude/skills/prune"), None);
    lead.uses("Grep", json!({}), None).uses("Edit", file(".claude/skills/prune"), None).uses("Glob", json!({}), None);
    lead.save(&scratch);
    assert_eq!(
        rows(&scratch, "select tool, skill from tool_calls order by line"),
        ["Read -", "Read prune", "Grep prune", "Edit -", "Glob -"]
    );
}
