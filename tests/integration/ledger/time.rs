//! Where the time goes, and how commands end, when the logs say it only in passing.

use serde_json::json;

use crate::logs::lines::claude::Transcript;
use crate::logs::lines::codex::Rollout;
use crate::logs::pieces::assert_pieces_add_up;
use crate::logs::rows;
use crate::scratch::Scratch;

const NOT_MODEL: &str = "
    select activity, item, round(sum(seconds)) from time_ledger where activity <> 'model' group by all order by all";

const RUNS: &str = "select task, outcome, exit_code, run_s from tool_calls where task is not null order by ts";

fn lead() -> Transcript {
    let mut lead = Transcript::lead("s", "/p", 0);
    lead.says("PRIVATE");
    lead
}

fn after(lead: &mut Transcript, seconds: i64) -> &mut Transcript {
    lead.second += seconds - 1;
    lead
}

/// A current client, whose rules allow `make` and whose person allows `deploy` after two minutes.
pub fn approvals() -> Transcript {
    let mut lead = lead();
    lead.push(json!({"type": "api-request-route"})).push(json!({"type": "tools-used"}));
    lead.calls("a", "Bash", json!({"command": "deploy"}));
    after(&mut lead, 120).push(json!({"type": "call-started", "toolUseId": "a"}));
    after(&mut lead, 2).gets("a", json!({})).with(json!({"permissionDecision": {"source": "user_temporary"}}));
    // The client may log that a tool has begun before it logs the call.
    lead.push(json!({"type": "call-started", "toolUseId": "b"})).calls("b", "Bash", json!({"command": "ls"}));
    let by_rule = json!({"source": "user_permanent", "reasonType": "rule"});
    after(&mut lead, 40).gets("b", json!({})).with(json!({"permissionDecision": by_rule}));
    lead.answers("end", 1).push(json!({"type": "cost-state"}));
    lead
}

#[test]
fn a_logged_approval_is_taken_as_it_stands_and_a_rule_is_no_person() {
    let scratch = Scratch::new();
    approvals().save(&scratch);
    assert_eq!(rows(&scratch, NOT_MODEL), ["approval deploy 120", "tool deploy 2", "tool ls 40"]);
    assert_eq!(rows(&scratch, "select was_asked, run_s from tool_calls order by ts"), ["true 2", "false 40"]);
    assert_eq!(rows(&scratch, "select sum(passed_over) from sources"), ["0"]);
}

#[test]
fn a_command_that_outlasts_its_timeout_has_no_run_time_and_a_sleeping_model_takes_ten_minutes() {
    let (scratch, mut lead) = (Scratch::new(), lead());
    after(lead.calls("a", "Bash", json!({"command": "go test"})), 400).gets("a", json!({}));
    after(lead.calls("b", "Bash", json!({"command": "go vet", "timeout": 600_000})), 400).gets("b", json!({}));
    after(lead.calls("c", "Bash", json!({"command": "go build"})), 150).gets_error("c", "Command timed out after 2m");
    after(&mut lead, 86_400).answers("end", 1).save(&scratch);
    assert_eq!(
        rows(&scratch, NOT_MODEL),
        ["approval go build 30", "approval go test 400", "tool go build 120", "tool go vet 400"]
    );
    assert_eq!(rows(&scratch, RUNS), ["go test ok - -", "go vet ok - 400", "go build failed - 120"]);
    assert_eq!(rows(&scratch, "select sum(seconds) from time_ledger where activity = 'model'"), ["603"]);
}

#[test]
fn a_night_is_no_work_of_a_tool_without_a_timeout_or_of_a_compaction() {
    let (scratch, mut lead) = (Scratch::new(), lead());
    after(lead.calls("a", "WebFetch", json!({})), 30_000).gets("a", json!({}));
    let compacted = json!({"type": "system", "subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}});
    after(&mut lead, 30_000).push(compacted).runs("cargo test > log &", None).save(&scratch);
    assert_eq!(rows(&scratch, NOT_MODEL), ["approval WebFetch 600", "compaction - 600", "tool cargo test 1"]);
    assert_eq!(rows(&scratch, RUNS), ["cargo test - - -"]);
}

#[test]
fn a_script_is_named_for_its_chief_tool_and_its_output_is_no_exit_code() {
    let (scratch, mut lead) = (Scratch::new(), Rollout::new("lead", "/p", 0, json!({})));
    let done = |output: &str| format!("Script completed\nOutput:\n{output}");
    lead.turn("t").scripts("a", "tools.update_plan({}); tools.apply_patch(p)").spends([100, 0, 1]).gets("a", done(""));
    lead.scripts("b", "text((await tools.exec_command({cmd: 'tail log'})).output)").spends([200, 0, 2]);
    lead.gets("b", done("exit code: 2"));
    lead.scripts("c", "[tools.exec_command({cmd: 'gh pr view'}), tools.exec_command({cmd: 'gh pr checks'})]");
    lead.spends([300, 0, 3]).gets("c", done(r#"[{"wall_time_seconds":1,"exit_code":0},{"exit_code":8}]"#));
    lead.calls("d", "shell_command", json!({"command": "make", "timeout_ms": 60_000})).spends([400, 0, 4]);
    lead.waits(298).gets("d", "Exit code: 0\nOutput:\n").save(&scratch);
    let calls =
        "select purpose, outcome, run_s from tool_calls join model_calls m on m.call_id = model_call_id order by m.ts";
    assert_eq!(rows(&scratch, calls), ["edit ok 2", "shell - 2", "shell ok 2", "shell ok -"]);
    assert_eq!(rows(&scratch, "select item, seconds from time_ledger where activity = 'approval'"), ["make 300"]);
}

pub fn hooks() -> Transcript {
    let (mut lead, run) = (lead(), "0123456789-0123456789");
    let hook = |event, id, ms| {
        let command = "npm run lint -- PRIVATE words of text";
        json!({"type": "attachment", "attachment": {
            "type": "hook_success", "hookEvent": event, "toolUseID": id, "command": command, "durationMs": ms}})
    };
    after(lead.calls("a", "Bash", json!({"command": "make"})), 8).push(hook("PreToolUse", "a", 8000));
    after(&mut lead, 3).gets("a", json!({})).answers("end", 1);
    // The summary repeats the hook that has a line of its own, and the two hooks ran side by side.
    let stop = hook("Stop", run, 4000);
    let both = json!([stop["attachment"], {"command": "notify", "durationMs": 10_000}]);
    after(&mut lead, 4).push(stop);
    after(&mut lead, 6)
        .push(json!({"type": "system", "subtype": "stop_hook_summary", "toolUseID": run, "hookInfos": both}));
    lead
}

#[test]
fn a_hook_takes_its_logged_time_once() {
    let scratch = Scratch::new();
    hooks().save(&scratch);
    assert_eq!(rows(&scratch, NOT_MODEL), ["hook PreToolUse 8", "hook Stop 10", "tool make 3"]);
    assert_eq!(
        rows(&scratch, "select hook, task, duration_s from session_events where kind = 'hook' order by ts"),
        ["PreToolUse npm run lint 8", "Stop npm run lint 4", "Stop notify 10"]
    );
}

pub fn background_commands() -> Transcript {
    let mut lead = lead();
    for (id, command) in [("a", "cargo test"), ("b", "npm run dev"), ("c", "gh pr checks 7")] {
        lead.calls(id, "Bash", json!({"command": command, "run_in_background": true}));
        lead.gets(id, json!({"backgroundTaskId": format!("task-{id}")}));
    }
    let polled = "<status>failed</status><exit_code>101</exit_code><output><status>completed</status></output>";
    after(lead.calls("d", "TaskOutput", json!({"task_id": "task-a"})), 300).gets("d", json!({}));
    lead.with(json!({"message": {"content": [{"type": "tool_result", "tool_use_id": "d", "content": polled}]}}));
    lead.says(
        "<task-notification><task-id>task-c</task-id><status>failed</status>\
         <summary>Background command \"PRIVATE\" failed with exit code 8</summary></task-notification>",
    );
    lead.answers("end", 1);
    lead
}

#[test]
fn a_command_in_the_background_gets_its_polls_and_its_end_and_a_start_alone_is_no_run() {
    let scratch = Scratch::new();
    background_commands().save(&scratch);
    assert_eq!(rows(&scratch, RUNS), ["cargo test failed 101 305", "npm run dev - - -", "gh pr checks ok 8 302"]);
    assert_eq!(rows(&scratch, "select sum(seconds) from time_ledger where item = 'cargo test'"), ["301"]);
    let purposes = "select string_agg(purpose, ' ' order by ts) from model_calls";
    assert_eq!(rows(&scratch, purposes), ["shell shell shell wait answer"]);
    assert_pieces_add_up(&scratch, 4);
}

/// A build that reports nothing of what its scripts run.
pub fn polling_scripts() -> Rollout {
    let mut lead = Rollout::new("lead", "/p", 0, json!({}));
    let result = |field: &str, value: i64| {
        let printed = json!({"wall_time_seconds": 1, field: value, "output": "PRIVATE"});
        format!("Script completed\nOutput:\n{printed}")
    };
    lead.turn("t");
    lead.scripts("a", "text(await tools.exec_command({cmd: 'cargo test'}))").spends([100, 0, 1]);
    lead.gets("a", result("session_id", 7));
    lead.scripts("b", "text(await tools.write_stdin({session_id: 7, chars: ''}))").spends([200, 0, 2]);
    lead.waits(8).gets("b", "Script running with cell ID 3\nOutput:\n");
    lead.calls("c", "wait", json!({"cell_id": "3"})).spends([300, 0, 3]).waits(98).gets("c", result("exit_code", 101));
    lead.scripts("d", "text((await tools.exec_command({cmd: 'make'})).output)").spends([400, 0, 4]);
    lead.gets("d", "Script completed\nOutput:\nPRIVATE");
    lead.scripts("e", "text(await tools.exec_command({cmd: 'gh pr checks'}))").spends([500, 0, 5]);
    lead.gets("e", result("exit_code", 8));
    // Nothing shows which command this is, and the next call does more than wait.
    lead.calls("f", "write_stdin", json!({"session_id": 9})).spends([600, 0, 6]);
    lead.gets("f", "Process exited with code 1\nOutput:\n");
    lead.calls("g", "write_stdin", json!({"session_id": 9, "chars": "q"})).spends([700, 0, 7]).gets("g", "");
    lead
}

#[test]
fn a_script_has_the_outcome_that_its_polls_show_and_else_none() {
    let scratch = Scratch::new();
    polling_scripts().save(&scratch);
    assert_eq!(rows(&scratch, RUNS), ["cargo test failed 101 114", "make - - 2", "gh pr checks ok 8 2"]);
    assert_eq!(rows(&scratch, "select sum(seconds) from time_ledger where item = 'cargo test'"), ["112"]);
    assert_eq!(rows(&scratch, "select count(*) from tool_calls where outcome = 'failed'"), ["1"]);
    let purposes = "select string_agg(purpose, ' ' order by ts) from model_calls";
    assert_eq!(rows(&scratch, purposes), ["shell wait wait shell shell wait shell"]);
    assert_pieces_add_up(&scratch, 4);
}

#[test]
fn what_a_command_does_not_count_as_its_own_time_is_a_wait_or_else_sleep() {
    for (policy, expected) in [("on-request", &["approval make 290", "tool make 10"][..]), ("never", &["tool make 10"])]
    {
        let (scratch, mut lead) = (Scratch::new(), Rollout::new("lead", "/p", 0, json!({})));
        lead.turn("t").push("turn_context", json!({"turn_id": "t", "approval_policy": policy}));
        lead.calls("a", "exec_command", json!({"cmd": "make"})).spends([100, 0, 1]).waits(298);
        lead.gets(
            "a",
            "Command: sh -c make\nChunk ID: 1\nWall time: 10.0 seconds\nProcess exited with code 2\nOutput:\n",
        );
        lead.save(&scratch);
        assert_eq!(rows(&scratch, NOT_MODEL), expected);
        assert_eq!(rows(&scratch, RUNS), ["make failed 2 10"]);
    }
}

#[test]
fn a_wait_stays_with_its_command_in_whatever_order_the_ends_are_logged() {
    let (scratch, mut lead) = (Scratch::new(), Rollout::new("lead", "/p", 0, json!({})));
    let ended = |id, script| json!({"call_id": id, "command": ["sh", "-c", script], "exit_code": 0, "duration": {"secs": 2, "nanos": 0}});
    let (quick, slow) = ("call_quick_aaaaaaaaaaaaaaaaaaaa", "call_slow_aaaaaaaaaaaaaaaaaaaa");
    lead.turn("t").calls(slow, "exec_command", json!({"cmd": "deploy"})).calls(
        quick,
        "exec_command",
        json!({"cmd": "make"}),
    );
    lead.spends([100, 0, 1]).event("exec_command_end", ended(quick, "make")).waits(300);
    lead.gets(slow, "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n");
    lead.event("exec_command_end", ended(slow, "deploy"));
    lead.gets(quick, "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n").save(&scratch);
    assert_eq!(rows(&scratch, NOT_MODEL), ["approval deploy 300", "tool deploy 2", "tool make 2"]);
}

#[test]
fn a_child_that_is_used_again_did_not_work_in_between() {
    let (scratch, mut lead) = (Scratch::new(), Rollout::new("lead", "/p", 0, json!({})));
    lead.turn("t").calls("a", "spawn_agent", json!({})).spends([100, 0, 1]).gets("a", json!({"agent_id": "child"}));
    let mut child = lead.child("child", json!({}));
    child.turn("c1").says("assistant", "PRIVATE").spends([10, 0, 1]).completes().waits(86_400);
    child.turn("c2").says("assistant", "PRIVATE").spends([20, 0, 1]).completes().save(&scratch);
    lead.save(&scratch);
    assert_eq!(rows(&scratch, "select outcome, duration_s from dispatches"), ["ok 9"]);
}
