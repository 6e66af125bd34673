//! What Codex's builds log of a call: its place in the chain, its times, and what its tools really did.

use serde_json::{Value, json};

use super::lines::Edit;
use super::lines::codex::{Rollout, tokens};
use super::lines::jsonl;
use super::rows;
use crate::scratch::Scratch;

const PATCH: &str =
    "*** Begin Patch\n*** Update File: a.rs\n@@\n-PRIVATE\n+b\n+c\n*** Delete File: b.rs\n*** End Patch";

fn command(id: &str, script: &str, exit_code: i64, output: &str) -> Value {
    let status = if exit_code == 0 { "completed" } else { "failed" };
    json!({"type": "CommandExecution", "id": id, "command": ["/bin/sh", "-lc", script], "status": status,
           "exit_code": exit_code, "aggregated_output": output})
}

fn changes(id: &str) -> Value {
    let changes = json!({"/p/b.rs": {"type": "delete", "content": "PRIVATE\n2\n3\n"},
                         "/p/a.rs": {"type": "update", "unified_diff": "@@\n-PRIVATE\n+b\n+c\n"}});
    json!({"type": "FileChange", "id": id, "status": "completed", "changes": changes})
}

fn failed_post(id: &str) -> Value {
    let result = json!({"content": [{"type": "text", "text": "the till is closed"}], "isError": true});
    json!({"type": "McpToolCall", "id": id, "server": "till", "tool": "post", "status": "failed", "result": result})
}

/// A version 7 UUID of this millisecond.
fn uuid(millisecond: u32) -> String {
    format!("01a00000-{millisecond:04x}-7000-8000-000000000000")
}

/// A model that calls its tools from scripts, under a build that logs usage after the tools have run.
fn scripts(id: &str) -> Rollout {
    let done = "Script completed\nWall time 1 seconds\nOutput:\n";
    let mut lead = Rollout::new(id, "/p", 0, json!({}));
    lead.turn("t")
        .scripts("s1", "for (const step of steps) await tools.exec_command(step); tools.apply_patch(PRIVATE)");
    lead.reports(changes("i1")).reports(command("i2", "cargo test", 101, "error: could not compile `till`"));
    lead.reports(failed_post("i3")).gets("s1", format!("{done:<1000}")).spends([100, 0, 1]);

    // This command is reported while a later script waits for it.
    lead.scripts("s2", "tools.exec_command({cmd: 'make'})").gets("s2", done).spends([200, 0, 2]);
    lead.scripts("s3", "tools.write_stdin({session_id: 7})");
    lead.event(
        "item_completed",
        json!({"item": command("i4", "make", 2, ""), "started_at_ms": 0, "completed_at_ms": 3500}),
    );
    lead.gets("s3", done).spends([300, 0, 3]);

    lead.scripts("s4", "tools.exec_command({cmd: 'ls'}); tools.apply_patch(PRIVATE)")
        .reports(command("i5", "ls", 0, ""));
    lead.gets("s4", "Script failed\nOutput:\nScript error:\napply_patch verification failed: no such file");
    // Older builds report no commands, and only the printed result tells.
    let printed = json!({"wall_time_seconds": 1, "exit_code": 1, "output": "PRIVATE"}).to_string();
    lead.spends([400, 0, 4]).scripts("s5", "text(await tools.exec_command({cmd: `npm run lint`}))");
    let output = json!([{"type": "input_text", "text": done}, {"type": "input_text", "text": printed}]);
    lead.push("response_item", json!({"type": "custom_tool_call_output", "call_id": "s5", "output": output}));
    lead.spends([500, 0, 5]).completes();
    lead
}

/// A model that calls its tools directly, under a provider that gives every call the same id.
fn direct(id: &str) -> Rollout {
    let running = |process: i64| format!("Wall time: 1 seconds\nProcess running with session ID {process}\nOutput:\n");
    let mut lead = Rollout::new(id, "/p", 0, json!({}));
    lead.turn("t").calls("call_0", "apply_patch", json!({"input": PATCH})).spends([110, 0, 1]);
    lead.reports(changes("call_0")).gets("call_0", "Done");
    lead.push(
        "response_item",
        json!({"type": "function_call", "call_id": "call_0", "namespace": "mcp__till", "name": "post"}),
    );
    lead.spends([120, 0, 2]).reports(failed_post("call_0")).gets("call_0", "Wall time: 1 seconds\nOutput:\nPRIVATE");
    lead.calls("call_0", "exec_command", json!({"cmd": "gh pr create"})).spends([130, 0, 3]).gets("call_0", running(7));
    lead.reports(command("call_0", "gh pr create", 0, "https://example.com/o/r/pull/12"));
    lead.calls("call_0", "exec_command", json!({"cmd": "go test"})).spends([140, 0, 4]).gets("call_0", running(8));
    lead.calls("call_1", "write_stdin", json!({"session_id": 8})).spends([150, 0, 5]);
    lead.gets("call_1", "Process exited with code 2\nOutput:\n--- FAIL: TestTill (0.01s)");
    lead.calls("call_0", "exec_command", json!({"cmd": "npm start"})).spends([160, 0, 6]).gets("call_0", running(9));
    lead.completes().reports(command("call_0", "npm start", 0, ""));
    lead
}

/// Three prompts, with a skill, a compaction, an interruption and an error.
fn conversation(id: &str) -> Rollout {
    let git = json!({"branch": "pears", "repository_url": "https://me:PRIVATE@example.com/o/r.git"});
    let mut lead = Rollout::new(id, "/p", 0, json!({"cli_version": "0.150.0", "git": git}));
    let limits = |used: f64, end: i64| json!({"rate_limits": {"plan_type": "plus", "primary": {"used_percent": used, "window_minutes": 300, "resets_at": end}}});
    lead.says("developer", "### Available skills\n- prune: PRIVATE\n### How\n- Never: PRIVATE");
    lead.says("user", "PRIVATE prompt").turn("t1").says("user", "<skill>\n<name>prune</name>PRIVATE</skill>");
    lead.event("token_count", limits(1.0, 1_800_000_000)).calls("c", "exec_command", json!({"cmd": "ls"}));
    lead.event("token_count", limits(1.0, 1_800_000_001))
        .gets("c", "PRIVATE")
        .says("developer", "12345")
        .spends([100, 0, 1]);
    lead.says("assistant", "PRIVATE").spends([200, 0, 2]).event("token_count", limits(2.0, 1_800_000_000)).completes();

    lead.event("task_started", json!({"turn_id": "t2"})).says("assistant", "PRIVATE summary").spends([300, 0, 3]);
    lead.push("compacted", json!({"message": "In short: PRIVATE summary"}));
    lead.event(
        "item_completed",
        json!({"item": {"type": "ContextCompaction"}, "started_at_ms": 0, "completed_at_ms": 2500}),
    );
    lead.event("thread_settings_applied", json!({"thread_settings": {"service_tier": "priority"}}));
    // The oldest builds log the usage first.
    lead.turn("t2").spends([50, 0, 4]).calls("d", "update_plan", json!({})).gets("d", "Plan updated");
    lead.push("turn_context", json!({"turn_id": "t2"}))
        .says("assistant", "PRIV")
        .event("turn_aborted", json!({"reason": "interrupted"}));
    lead.turn("t3").event("task_complete", json!({"error": {"message": "PRIVATE"}}));
    lead
}

const TOOLS: &str = "
    select output_tokens, tool, coalesce(task, file_path), outcome, exit_code, tools.duration_s, lines_added, lines_removed, error_signature
    from tool_calls as tools left join model_calls on model_calls.call_id = model_call_id
    order by tools.session_id, output_tokens, tools.line, file_path";

#[test]
fn a_script_is_the_calls_that_it_made_and_its_output_counts_once() {
    let scratch = Scratch::new();
    scripts("lead").save(&scratch);
    let expected = [
        "1 apply_patch /p/a.rs ok - 1 2 1 -",
        "1 apply_patch /p/b.rs ok - 1 0 3 -",
        "1 exec_command cargo test failed 101 1 - - error: could not compile `till`",
        "1 mcp__till__post - failed - 1 - - the till is closed",
        "2 exec_command make failed 2 3.5 - - -",
        "3 write_stdin - ok - 2 - - -",
        "4 exec_command ls ok - 1 - - -",
        "4 apply_patch - failed - 1 - - apply_patch verification failed: no such file",
        "5 exec npm run lint failed 1 1 - - -",
    ];
    assert_eq!(rows(&scratch, TOOLS), expected);
    let sql = "select sum(result_bytes), count(*) filter (result_bytes > 300) from tool_calls group by model_call_id order by min(ts) limit 2";
    assert_eq!(rows(&scratch, sql), ["1000 2", "45 0"]);
}

#[test]
fn recurring_ids_merge_nothing_and_a_fork_counts_once() {
    let scratch = Scratch::new();
    let lead = direct("a");
    lead.save(&scratch);
    Rollout::new("fork", "/p", 100, json!({"forked_from_id": "a"})).replays(&lead).save(&scratch);
    let mut other = Rollout::new("b", "/p", 0, json!({}));
    other.turn("t").calls("call_0", "apply_patch", json!({"input": PATCH}));
    for output in [7, 8] {
        other.push("token_usage_record", json!({"response_id": "resp_0", "usage": tokens([100, 0, output])}));
    }
    other.save(&scratch);
    let expected = [
        "1 apply_patch /p/a.rs ok - 2 2 1 -",
        "1 apply_patch /p/b.rs ok - 2 0 3 -",
        "2 mcp__till__post - failed - 2 - - the till is closed",
        "3 exec_command gh pr create ok - 3 - - -",
        "4 exec_command go test failed 2 5 - - --- FAIL: TestTill",
        "5 write_stdin - ok - 2 - - -",
        "6 exec_command npm start ok - 2 - - -",
        "7 apply_patch /p/a.rs unfinished - - - - -",
        "7 apply_patch /p/b.rs unfinished - - - - -",
    ];
    assert_eq!(rows(&scratch, TOOLS), expected);
    let sql =
        "select session_id, model_calls, turns, pull_requests[1] from sessions where session_id <> 'fork' order by all";
    assert_eq!(rows(&scratch, sql), ["a 6 1 12", "b 2 1 -"]);
}

#[test]
fn each_call_knows_what_came_before_it() {
    let scratch = Scratch::new();
    conversation("lead").save(&scratch);
    let sql = "
        select calls.output_tokens, before.output_tokens, calls.turn, calls.duration_s, calls.prompt_bytes, calls.output_bytes,
            calls.follows_compaction, calls.stands_alone, calls.skill, speed,
            (select max(kind) from tool_calls where model_call_id = calls.call_id)
        from model_calls as calls
        left join model_calls as before on before.call_id = calls.previous_call_id
        join raw.responses on hex(key) = calls.call_id
        order by calls.line";
    let expected = [
        "1 - 1 2 117 12 false false prune standard shell",
        "2 1 1 2 5 7 false false prune standard -",
        "3 - 1 1 - 15 false true prune standard -",
        "4 2 2 1 14 2 true false - fast plan",
    ];
    assert_eq!(rows(&scratch, sql), expected);
    let sql = "
        select words from (
            select concat_ws(' ', kind, turn, bytes, duration_s) as words, line from session_events
            union all select concat_ws(' ', plan, window_s, used_pct), 100 + used_pct from rate_limits
            union all select concat_ws(' ', kind, name), 200 from offered_tools
            union all select concat_ws(' ', branch, client_version, repository), 300 from sessions
            union all select concat_ws(' ', passed_over, without_usage), 400 from sources
        ) order by line";
    let events = ["prompt 1 14", "compaction 1 2.5", "prompt 2 14", "interruption 2", "prompt 3 14", "api-error 3"];
    let others = ["plus 18000 1.0", "plus 18000 2.0", "skill prune", "pears 0.150.0 example.com/o/r", "0 0"];
    assert_eq!(rows(&scratch, sql), [&events[..], &others].concat());
}

#[test]
fn a_compaction_is_manual_only_as_a_turn_of_its_own() {
    let scratch = Scratch::new();
    let mut lead = direct("d");
    let took = |ms: i64| json!({"item": {"type": "ContextCompaction"}, "started_at_ms": 0, "completed_at_ms": ms});
    let compact = |lead: &mut Rollout, ms: i64| {
        lead.push("compacted", json!({"message": ""}));
        lead.event("item_completed", took(ms));
    };
    lead.event("task_started", json!({"turn_id": "alone"}));
    compact(&mut lead, 1000);
    lead.event("task_complete", json!({}));
    lead.event("task_started", json!({"turn_id": "first"}));
    compact(&mut lead, 2000);
    lead.says("assistant", "Done").spends([70, 0, 7]).event("task_complete", json!({}));
    lead.turn("last");
    compact(&mut lead, 3000);
    lead.event("task_complete", json!({}));
    scratch.write(lead.file(), jsonl(&lead.lines));
    let sql = "select duration_s, is_manual from session_events where kind = 'compaction' order by line";
    assert_eq!(rows(&scratch, sql), ["1 true", "2 false", "3 false"]);
}

/// Each copy of a rollout is cut at another line, read, and read again whole.
#[test]
fn any_line_may_be_the_last_of_a_read_and_no_text_is_kept_meanwhile() {
    let (whole, cut) = (Scratch::new(), Scratch::new());
    let mut files = Vec::new();
    for (name, make) in [("s", scripts as fn(&str) -> Rollout), ("d", direct), ("c", conversation)] {
        for at in 1..make(name).lines.len() {
            let rollout = make(&format!("{name}{at}"));
            // A call without an id of its own is known by its turn.
            let own = |lines: &[Value]| jsonl(lines).replace("\"turn_id\":\"", &format!("\"turn_id\":\"{name}{at}"));
            whole.write(rollout.file(), own(&rollout.lines));
            cut.write(rollout.file(), own(&rollout.lines[..at]));
            files.push((rollout.file(), own(&rollout.lines[at..])));
        }
    }
    let states = cut.ok(&["sql", "--format", "json", "select parser_state from raw.sources"]);
    assert!(states.contains("conversation") && !states.contains("PRIV") && !states.contains("npm"));
    files.iter().for_each(|(path, rest)| cut.append(path, rest));
    let tables = ["model_calls", "tool_calls", "session_events"]
        .map(|table| format!("from (select * exclude (file) from {table}) as one select to_json(one)::varchar"));
    let sql = format!("{} order by all", tables.join(" union all "));
    let (found, expected) = (rows(&cut, &sql), rows(&whole, &sql));
    assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None);
    assert!(found.len() == expected.len() && found.len() > 1000 && !found.concat().contains("PRIV"));
}

/// What Codex makes of an old rollout: items for events, ids for turns, and a child's start at the file's end.
fn rewritten(rollout: &Rollout) -> String {
    let mut lines = Vec::new();
    for (at, line) in rollout.lines.iter().enumerate() {
        let with =
            |kind: &str, payload| line.clone().without("payload").with(json!({"type": kind, "payload": payload}));
        match (line["type"].as_str().unwrap(), line["payload"]["type"].as_str()) {
            ("session_meta", _) if at > 0 => {}
            ("session_meta", _) if line["payload"]["thread_source"] == "subagent" => {
                let header =
                    json!({"subagent_history_start_ordinal": rollout.lines.len(), "session_id": line["payload"]["id"]});
                lines.push(line.clone().with(json!({"payload": header})));
            }
            ("turn_context", _) if line["payload"]["turn_id"].is_null() => {
                lines.push(with("event_msg", json!({"type": "task_started", "turn_id": format!("rollout-{at}")})));
                lines.push(line.clone());
            }
            (_, Some("user_message")) => {
                let item =
                    json!({"type": "UserMessage", "id": "item-1", "content": [{"text": line["payload"]["message"]}]});
                lines.push(with("event_msg", json!({"type": "item_completed", "item": item})));
            }
            _ => lines.push(line.clone()),
        }
    }
    jsonl(&lines)
}

#[test]
fn a_rewritten_rollout_gives_the_same_rows_and_a_childs_own_work_is_found_in_it() {
    let mut old = Rollout::new("old", "/p", 0, json!({}));
    old.push("turn_context", json!({"model": "gpt-5.4"})).event("user_message", json!({"message": "PRIVATE"}));
    old.calls("call_0", "shell", json!({"command": ["ls"]})).spends([100, 0, 1]).gets("call_0", "").completes();

    // The parents' files are gone, so nothing but the child's own file tells what it copied.
    let mut timed = Rollout::new(&uuid(1), "/p", 0, json!({}));
    timed.turn(&uuid(2)).spends([100, 0, 9000]).completes();
    let child = |parent: &Rollout, id: &str, role: &str| {
        let mut child = parent.child(id, json!({"agent_role": role, "agent_path": "/root/kid"}));
        child.lines[0]["payload"]["forked_from_id"] = parent.lines[0]["payload"]["id"].clone();
        child.replays(parent);
        child
    };
    let mut by_id = child(&timed, &uuid(3), "by-id");
    by_id.turn(&uuid(4)).spends([100, 0, 20]).completes();
    let idle = child(&timed, &uuid(5), "idle");

    let mut untimed = Rollout::new("gone", "/p", 0, json!({}));
    untimed.turn("g").spends([100, 0, 9000]);
    let mut by_task = child(&untimed, "k1", "by-task");
    by_task.turn("k1").push("response_item", json!({"type": "agent_message", "recipient": "/root/kid"}));
    by_task.spends([100, 0, 30]).completes();
    let mut by_pause = child(&untimed, "k2", "by-pause");
    by_pause.turn("k2").waits(5).spends([100, 0, 40]).completes();

    let (scratch, fresh) = (Scratch::new(), Scratch::new());
    [&old, &by_id, &idle].iter().for_each(|rollout| rollout.save(&scratch));
    scratch.ok(&["ingest"]);
    for rollout in [&old, &by_id, &idle, &by_task, &by_pause] {
        [&scratch, &fresh].iter().for_each(|home| drop(home.write(rollout.file(), rewritten(rollout))));
    }
    let sql = "
        select agent, outcome, output_tokens from dispatches
        union all select 'lead', concat_ws(' ', turns, tool_calls), output_tokens from sessions where session_id = 'old'
        order by all";
    let expected = ["by-id ok 20", "by-pause ok 40", "by-task ok 30", "idle unfinished -", "lead 1 1 1"];
    assert_eq!([rows(&scratch, sql), rows(&fresh, sql)], [expected, expected]);
}

#[test]
fn a_fork_that_points_to_its_history_does_not_repeat_the_parents_last_call() {
    let scratch = Scratch::new();
    let mut fork =
        Rollout::new("fork", "/p", 0, json!({"forked_from_id": "gone", "history_base": {"thread_id": "gone"}}));
    fork.turn("t").spends([100, 0, 9000]).says("assistant", "PRIVATE").spends([100, 0, 1]).save(&scratch);
    assert_eq!(rows(&scratch, "select output_tokens from model_calls"), ["1"]);
}
