//! pi's sessions.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};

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
