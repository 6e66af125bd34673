//! pi's sessions.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};
use crate::logs::rows;

fn header(tag: &str, id: &str, second: i64) -> Value {
    json!({"type": "session", "id": format!("{id}{tag}"), "timestamp": time(tag, second), "cwd": "/p/café"})
}

/// An entry's id is its second.
fn entry(tag: &str, [parent, second]: [i64; 2], message: Value) -> Value {
    let message =
        json!({"timestamp": ms(tag, second - 1), "content": [{"type": "text", "text": PRIVATE}]}).with(message);
    json!({"type": "message", "id": second.to_string(), "parentId": parent.to_string(), "timestamp": time(tag, second), "message": message})
}

fn answer(tag: &str, ids: [i64; 2], more: Value) -> Value {
    let usage = json!({"input": 70, "output": ids[1], "cacheRead": 60, "cacheWrite": 0, "cost": {"total": 0.5}});
    entry(tag, ids, json!({"role": "assistant", "model": "gpt-5.5", "usage": usage}).with(more))
}

fn calls(tool: &str, arguments: Value) -> Value {
    json!({"content": [{"type": "toolCall", "id": "call_0", "name": tool, "arguments": arguments}]})
}

fn result(tag: &str, ids: [i64; 2], is_error: bool, text: &str) -> Value {
    entry(
        tag,
        ids,
        json!({"role": "toolResult", "toolCallId": "call_0", "isError": is_error, "content": [{"type": "text", "text": text}]}),
    )
}

pub fn example(tag: &str) -> Files {
    let lines = [
        header(tag, "p", 0),
        entry(tag, [0, 1], json!({"role": "user"})),
        answer(tag, [1, 2], calls("bash", json!({"command": format!("deploy {SECRET}")}))),
        result(tag, [2, 3], true, &format!("{PRIVATE}\nerror: bad token {SECRET}\n\nCommand exited with code 2")),
    ];
    vec![(format!("~/.pi/agent/sessions/--p--/2026-12-15T10-00-00-000Z_p{tag}.jsonl"), jsonl(&lines))]
}

#[test]
fn branches_count_and_a_fork_pays_only_for_what_it_adds() {
    let (tag, files) = ("0000", example("0000"));
    let scratch = home(&files);
    let edits = json!({"path": "a.rs", "edits": [{"oldText": "a\nb", "newText": "a\nc\nd"}]});
    let more = [
        entry(tag, [3, 4], json!({"role": "user"})),
        answer(tag, [4, 5], calls("edit", edits)),
        result(tag, [5, 6], false, "done"),
        entry(tag, [3, 7], json!({"role": "user"})),
        answer(
            tag,
            [7, 8],
            calls("subagent", json!({"agent": "scout", "task": "look"})).with(json!({"usage": {"totalTokens": 78}})),
        ),
        result(tag, [8, 12], false, "seen"),
        answer(tag, [12, 13], json!({"stopReason": "aborted", "usage": {"input": 0, "output": 0, "cacheRead": 0}})),
        json!({"type": "compaction", "id": "14", "parentId": "13", "timestamp": time(tag, 14), "usage": {"input": 9, "output": 14}}),
        answer(tag, [14, 15], json!({})),
        answer(tag, [15, 16], json!({"content": [], "usage": {"input": 0, "output": 0, "cacheRead": 0}})),
    ];
    scratch.append(&files[0].0, jsonl(&more));
    let child = [
        header(tag, "kid", 9),
        entry(tag, [0, 10], json!({"role": "user", "content": "Task: look"})),
        answer(tag, [10, 11], json!({})),
    ];
    scratch.write(files[0].0.replace(".jsonl", "/run/session.jsonl"), jsonl(&child));
    let copied = files[0].1.split_once('\n').unwrap().1;
    let fork = jsonl(&[header(tag, "fork", 20)]) + copied + &jsonl(&[answer(tag, [3, 21], json!({}))]);
    scratch.write("~/.pi/agent/sessions/--p--/0_fork.jsonl", fork);
    assert_facts(
        &scratch,
        "
        call #1 p0000 lead gpt-5.5 70/2/60/0 turn 1 1s
        call #2 p0000 lead gpt-5.5 70/5/60/0 turn 2 after #1 1s
        call #3 p0000 lead gpt-5.5 10/8/60/0 turn 3 after #1 1s
        call #4 p0000 scout gpt-5.5 70/11/60/0 turn 3 1s
        call #5 p0000 lead gpt-5.5 ? turn 3 after #3 1s lower bound
        call #6 p0000 lead gpt-5.5 9/14/0/0 turn 3 alone
        call #7 p0000 lead gpt-5.5 70/15/60/0 turn 3 after #5 1s compacted
        call #8 fork0000 lead gpt-5.5 70/21/60/0 turn 1 after #1 1s
        tool of #1 lead bash shell deploy failed 2 (error: bad token ***)
        tool of #2 lead edit edit a.rs ok +2-1
        tool of #3 lead subagent dispatch ok
        dispatch scout ok 4s 11
        event interruption
        event compaction
        session p0000 /p/café 3 turns lower bound
        session fork0000 /p/café
        ",
    );
}

const LEAD: &str = "~/.pi/agent/sessions/--p--/2026-12-15T10-00-00-000Z_p0000";

/// A session with a prompt, and then these entries.
fn session(more: &[Value]) -> Files {
    let start = [header("0000", "p", 0), entry("0000", [0, 1], json!({"role": "user"}))];
    vec![(format!("{LEAD}.jsonl"), jsonl(&start) + &jsonl(more))]
}

fn told(second: i64, details: Value) -> Value {
    entry("0000", [second - 1, second], json!({"role": "toolResult", "toolCallId": "call_0"}).with(details))
}

#[test]
fn a_call_that_keeps_the_cache_warm_counts_and_is_no_step_of_the_conversation() {
    let usage = json!({"input": 0, "output": 1, "cacheRead": 900});
    let scratch = home(&session(&[
        answer("0000", [1, 2], json!({})),
        json!({"type": "usage", "kind": "cache_warm", "model": "gpt-5.4", "timestamp": time("0000", 3), "usage": usage}),
        json!({"type": "context_edit", "timestamp": time("0000", 4)}),
        answer("0000", [4, 5], json!({})),
    ]));
    assert_facts(
        &scratch,
        "
        call #1 p0000 lead gpt-5.5 70/2/60/0 turn 1 1s
        call #2 p0000 lead gpt-5.4 0/1/900/0 turn 1 alone
        call #3 p0000 lead gpt-5.5 70/5/60/0 turn 1 after #1 1s
        session p0000 /p/café 1 turns
        ",
    );
}

#[test]
fn a_childs_usage_counts_from_its_parent_until_its_own_file_is_read() {
    let file = format!("{LEAD}/r1/run-0/session.jsonl");
    let usage = json!({"input": 70, "output": 9, "cacheRead": 60});
    let child = json!({"agent": "scout", "success": true, "model": "gpt-5.5", "usage": usage, "sessionFile": file});
    let waited = json!({"usage": usage, "details": {"completions": [{"runId": "r1", "results": [child]}]}});
    let scratch = home(&session(&[
        answer("0000", [1, 2], calls("subagent", json!({"agent": "scout", "task": "look", "async": true}))),
        told(3, json!({"details": {"asyncId": "r1"}})),
        answer("0000", [3, 4], calls("subagent", json!({"agent": "scout", "task": "never", "async": true}))),
        told(5, json!({"details": {"asyncId": "r2"}})),
        answer("0000", [5, 6], calls("subagent", json!({"action": "status", "agent": "scout"}))),
        told(7, json!({})),
        answer("0000", [7, 8], calls("bg_wait", json!({}))),
        told(10, waited.clone()),
        answer("0000", [10, 11], calls("bg_wait", json!({}))),
        told(12, waited),
    ]));
    let dispatches = "select outcome, output_tokens from dispatches order by started_at";
    let childs = "select is_total, output_tokens from usage where agent = 'scout'";
    assert_eq!(rows(&scratch, dispatches), ["ok 9", "unfinished -"]);
    assert_eq!(rows(&scratch, childs), ["true 9"]);
    assert_eq!(
        rows(&scratch, "select purpose from model_calls order by ts"),
        ["dispatch", "dispatch", "wait", "wait", "wait"]
    );

    scratch.write(file, jsonl(&[header("0000", "kid", 3), answer("0000", [8, 9], json!({"stopReason": "stop"}))]));
    assert_eq!(rows(&scratch, dispatches), ["ok 9", "unfinished -"]);
    assert_eq!(rows(&scratch, childs), ["false 9"]);
    assert_eq!(rows(&scratch, "select sum(output_tokens)::int from usage"), ["40"]);
}

#[test]
fn each_child_of_one_call_is_a_dispatch_even_if_it_saves_no_session() {
    let child = |agent, code, output| json!({"agent": agent, "exitCode": code, "model": "gpt-5.5", "usage": {"input": 5, "output": output}});
    let results = json!({"results": [child("scout", 0, 7), child("planner", 1, 8)]});
    let scratch = home(&session(&[
        answer("0000", [1, 2], calls("subagent", json!({"tasks": [{"agent": "scout"}, {"agent": "planner"}]}))),
        told(9, json!({"details": results, "durationMs": 6000})),
    ]));
    let copied = scratch.read(format!("{LEAD}.jsonl")).split_once('\n').unwrap().1.to_owned();
    let fork = header("0000", "fork", 20).with(json!({"parentSession": "p.jsonl"}));
    scratch.write("~/.pi/agent/sessions/--p--/0_fork.jsonl", jsonl(&[fork]) + &copied);
    let dispatches =
        rows(&scratch, "select agent, outcome, duration_s::int, output_tokens from dispatches order by agent");
    assert_eq!(dispatches, ["planner failed 6 8", "scout ok 6 7"]);
}

#[test]
fn a_script_gives_a_row_for_each_call_in_it_and_a_call_that_never_ran_was_stopped() {
    let nested = json!([
        {"id": "call_0/1", "name": "mcp__ledger__post", "status": "error", "error": "locked"},
        {"id": "call_0/2", "name": "bash", "status": "error", "arguments": {"command": "make"}, "error": "no rule\n\nCommand exited with code 2"},
    ]);
    let asks = |second, tool| {
        answer("0000", [second - 1, second], calls(tool, json!({"command": "rm x"})).with(json!({"durationMs": 9})))
    };
    let scratch = home(&session(&[asks(2, "codemode")]));
    assert_eq!(rows(&scratch, "select tool, outcome from tool_calls"), ["codemode unfinished"]);
    let more = [
        told(3, json!({"toolName": "codemode", "durationMs": 5, "nestedCalls": {"calls": nested}})),
        asks(4, "bash"),
        result("0000", [4, 5], true, "Not on a Friday"),
        asks(6, "bash"),
        result("0000", [6, 7], true, "Declined by the user"),
        asks(8, "shel"),
        result("0000", [8, 9], true, "Tool shel not found"),
        asks(10, "mcp__git__push"),
        told(11, json!({"isError": true, "durationMs": 5, "content": "Path \"main\" is protected"})),
    ];
    scratch.append(format!("{LEAD}.jsonl"), jsonl(&more));
    assert_eq!(
        rows(&scratch, "select tool, outcome, exit_code from tool_calls order by line, tool"),
        [
            "bash failed 2",
            "mcp__ledger__post failed -",
            "bash blocked -",
            "bash refused -",
            "shel failed -",
            "mcp__git__push failed -"
        ]
    );
}

#[test]
fn reading_an_installed_skill_uses_it_until_the_next_prompt() {
    let read = |second, path| answer("0000", [second - 1, second], calls("read", json!({"path": path})));
    let scratch = home(&session(&[
        read(2, "skills/draft/SKILL.md"),
        read(3, "/p/café/.pi/skills/absent/SKILL.md"),
        result("0000", [3, 4], true, "ENOENT"),
        read(5, "/home/ann/.pi/agent/skills/pruning/SKILL.md"),
        answer("0000", [5, 6], json!({})),
        entry("0000", [6, 7], json!({"role": "user"})),
        answer("0000", [7, 8], json!({})),
        entry(
            "0000",
            [8, 9],
            json!({"role": "user", "content": "<skill name=\"grafting\" location=\"x\">\nCut.\n</skill>"}),
        ),
        answer("0000", [9, 10], json!({})),
    ]));
    let used = rows(&scratch, "select output_tokens, skill from model_calls where skill is not null order by ts");
    assert_eq!(used, ["6 pruning", "10 grafting"]);
}
