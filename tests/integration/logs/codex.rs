//! Codex's rollouts: cumulative counters, replayed history, spawned children and tool calls.

use std::fs;

use serde_json::json;

use super::lines::codex::{Rollout, tokens};
use super::lines::jsonl;
use super::rows;
use crate::scratch::Scratch;

#[test]
fn each_call_counts_once_through_repeats_records_archiving_and_zstd() {
    let scratch = Scratch::new();
    let sql = "select model, input_tokens, cache_read_tokens, output_tokens from model_calls order by ts";
    let mut lead = Rollout::new("lead", "/p", 0, json!({}));
    lead.turn("t1").event("token_count", json!({"info": null})).spends([100, 40, 1]);
    let repeated = lead.lines.last().unwrap()["payload"].clone();
    lead.push("event_msg", repeated).spends([100, 40, 1]).save(&scratch);
    assert_eq!(rows(&scratch, sql), ["gpt-5.4 60 40 1"; 2]);

    // Newer builds tell of a call twice, in either order, and the oldest give only the total.
    let record = |id: &str, counts| json!({"response_id": id, "usage": tokens(counts)});
    lead.push("turn_context", json!({"turn_id": "t2", "model": "gpt-5.5"}));
    lead.push("token_usage_record", record("r1", [200, 0, 2])).spends([200, 0, 2]);
    lead.spends([300, 0, 3]).push("token_usage_record", record("r2", [300, 0, 3]));
    lead.event("token_count", json!({"info": {"total_token_usage": tokens([1100, 80, 11])}}));
    fs::remove_file(scratch.path(lead.file())).unwrap();
    let packed = zstd::encode_all(jsonl(&lead.lines).as_bytes(), 0).unwrap();
    scratch.write("~/.codex/archived_sessions/rollout-lead.jsonl.zst", packed);
    // Beside its plain twin, a compressed file may be half written.
    let mut other = Rollout::new("other", "/p", 100, json!({}));
    other.turn("t3").spends([500, 0, 5]).save(&scratch);
    scratch.write(other.file() + ".zst", b"\x28\xb5\x2f\xfd");

    let expected = [
        "gpt-5.4 60 40 1",
        "gpt-5.4 60 40 1",
        "gpt-5.5 200 0 2",
        "gpt-5.5 300 0 3",
        "gpt-5.5 400 0 4",
        "gpt-5.4 500 0 5",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    assert_eq!(rows(&scratch, "select count(*) as n, (select count(*) from rejects) as bad from sessions"), ["2 0"]);
}

#[test]
fn replayed_history_is_dropped_and_a_fresh_childs_usage_is_kept() {
    let scratch = Scratch::new();
    let mut lead = Rollout::new("lead", "/p", 0, json!({}));
    lead.turn("t1").spends([100, 0, 1]).completes();
    let role = |name: &str| json!({"agent_role": name});
    lead.child("a", role("replaying")).replays(&lead).turn("ta").spends([100, 0, 20]).completes().save(&scratch);
    // Its first call has the very counts of the parent's.
    lead.child("b", role("fresh")).turn("tb").spends([100, 0, 1]).spends([100, 0, 30]).completes().save(&scratch);
    let mut fork = Rollout::new("fork", "/p", 100, json!({"forked_from_id": "lead"}));
    fork.replays(&lead).turn("tf").spends([100, 0, 400]).save(&scratch);

    // This parent's file is gone, so only the ordinal tells what was inherited.
    let mut gone = Rollout::new("gone", "/p", 0, json!({}));
    let mut orphan = gone.turn("tg").spends([100, 0, 9000]).completes().child("c", role("by-ordinal"));
    orphan.lines[0]["payload"]["subagent_history_start_ordinal"] = json!(gone.lines.len() + 1);
    orphan.replays(&gone).turn("tc").spends([100, 0, 50]).save(&scratch);

    // The children are read before their parent.
    scratch.ok(&["ingest"]);
    lead.save(&scratch);
    let sql = "select session_id, agent, sum(output_tokens) from model_calls group by all order by all";
    let expected = ["fork lead 400", "gone by-ordinal 50", "lead fresh 31", "lead lead 1", "lead replaying 20"];
    assert_eq!(rows(&scratch, sql), expected);
    let sql = "select agent, outcome, output_tokens from dispatches order by agent";
    assert_eq!(rows(&scratch, sql), ["by-ordinal unfinished 50", "fresh ok 31", "replaying ok 20"]);
}

#[test]
fn both_versions_of_spawn_agent_give_one_dispatch_per_child() {
    let scratch = Scratch::new();
    let spawn = |agent: &str| json!({"agent_type": agent, "task_name": agent, "message": "PRIVATE task"});
    let mut lead = Rollout::new("lead", "/p", 0, json!({}));
    lead.turn("t");

    lead.calls("c1", "spawn_agent", json!({"agent_type": "v1-waited"})).gets("c1", json!({"agent_id": "k1"}));
    lead.child("k1", json!({})).turn("t1").spends([10, 0, 1]).save(&scratch);
    lead.calls("w", "wait_agent", json!({})).gets("w", json!({"status": {"k1": {"completed": "PRIVATE answer"}}}));

    lead.calls("c2", "spawn_agent", json!({"agent_type": "v1-told"})).gets("c2", json!({"agent_id": "k2"}));
    let note = json!({"agent_id": "k2", "status": {"errored": "PRIVATE error"}});
    let content =
        json!([{"type": "input_text", "text": format!("<subagent_notification>{note}</subagent_notification>")}]);
    lead.push("response_item", json!({"type": "message", "role": "user", "content": content}));

    // A child with the parent's history finds a greeting where the parent gets the call's result.
    let mut forked = lead.calls("c3", "spawn_agent", json!({"agent_type": "v1-forked"})).child("k3", json!({}));
    forked
        .replays(&lead)
        .gets("c3", "You are the newly spawned agent.")
        .turn("t3")
        .spends([10, 0, 3])
        .completes()
        .save(&scratch);
    lead.gets("c3", json!({"agent_id": "k3"}));

    lead.calls("c4", "spawn_agent", spawn("v2-by-path")).gets("c4", json!({"task_name": "/root/v2-by-path"}));
    let mut outer = lead.child("k4", json!({"agent_path": "/root/v2-by-path"}));
    outer.turn("t4").calls("c5", "spawn_agent", spawn("v2-nested")).gets("c5", json!({"task_name": "x"}));
    outer.event("item_completed", json!({"item": {"type": "SubAgentActivity", "id": "c5", "agent_thread_id": "k5"}}));
    outer
        .child("k5", json!({}))
        .turn("t5")
        .spends([10, 0, 5])
        .event("turn_aborted", json!({"reason": "interrupted"}))
        .save(&scratch);
    outer.spends([10, 0, 4]).completes().save(&scratch);

    lead.calls("c6", "spawn_agent", spawn("v2-by-event"));
    lead.event("collab_agent_spawn_end", json!({"call_id": "c6", "new_thread_id": "k6"}))
        .gets("c6", json!({"task_name": "x"}));
    lead.child("k6", json!({})).turn("t6").spends([10, 0, 6]).save(&scratch);
    lead.calls("c7", "spawn_agent", spawn("nobody")).gets("c7", "unknown agent_type 'nobody'").save(&scratch);

    let expected = [
        "nobody lead failed -",
        "v1-forked lead ok 3",
        "v1-told lead failed -",
        "v1-waited lead ok 1",
        "v2-by-event lead unfinished 6",
        "v2-by-path lead ok 4",
        "v2-nested lead killed 5",
    ];
    assert_eq!(
        rows(&scratch, "select agent, session_id, outcome, output_tokens from dispatches order by agent"),
        expected
    );
}

#[test]
fn shell_patch_and_mcp_calls_have_outcomes() {
    let scratch = Scratch::new();
    let patch = "*** Begin Patch\n*** Update File: src/a.ts\n+PRIVATE\n*** End Patch";
    let custom = |id: &str, name: &str, input: &str| json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input});
    let mcp =
        |id: &str, result| json!({"call_id": id, "invocation": {"server": "my_db", "tool": "ask"}, "result": result});
    let mut lead = Rollout::new("lead", "/p", 0, json!({}));
    lead.turn("t");
    lead.calls("1", "exec_command", json!({"cmd": "ls"}))
        .gets("1", "Process exited with code 0\nOutput:\nExit code: 9");
    lead.calls("2", "exec_command", json!({"cmd": "false"})).gets("2", "Process exited with code 2\nOutput:\nPRIVATE");
    lead.calls("3", "shell", json!({"command": ["bash", "-lc", "git push"]}))
        .gets("3", "exec command rejected by user");
    lead.push("response_item", custom("4", "exec", "await tools.exec_command({cmd: \"npm ci\"})"));
    lead.push("response_item", custom("5", "apply_patch", patch)).gets("5", "Done");
    lead.calls("6", "shell", json!({"command": ["apply_patch", patch]}))
        .gets("6", json!({"output": "x", "metadata": {"exit_code": 1}}));
    lead.calls("7", "ask", json!({})).event("mcp_tool_call_end", mcp("7", json!({"Err": "timed out"}))).gets("7", "x");
    lead.event("mcp_tool_call_end", mcp("8", json!({"Ok": {"content": []}}))).save(&scratch);
    let expected = [
        "exec_command ls ok -",
        "exec_command false failed 2",
        "shell git push refused -",
        "exec npm ci unfinished -",
        "apply_patch /p/src/a.ts ok -",
        "apply_patch /p/src/a.ts failed 1",
        "mcp__my_db__ask - failed -",
        "mcp__my_db__ask - ok -",
    ];
    assert_eq!(
        rows(&scratch, "select tool, coalesce(command, file_path), outcome, exit_code from tool_calls order by line"),
        expected
    );
}
