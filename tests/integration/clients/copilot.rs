//! Copilot CLI's events.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};

fn event(tag: &str, second: i64, kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "id": format!("{tag}-{second}"), "timestamp": time(tag, second)})
}

fn answer(tag: &str, second: i64, requests: Value) -> Value {
    let id = format!("{tag}{second:020}");
    let data = json!({"model": "gpt-5-mini", "content": PRIVATE, "apiCallId": id, "outputTokens": second, "toolRequests": requests});
    event(tag, second, "assistant.message", data)
}

fn shutdown(tag: &str, second: i64, [count, input, output]: [i64; 3]) -> Value {
    let usage = json!({"inputTokens": input, "outputTokens": output, "cacheReadTokens": 60, "cacheWriteTokens": 10});
    event(
        tag,
        second,
        "session.shutdown",
        json!({"modelMetrics": {"gpt-5-mini": {"requests": {"count": count}, "usage": usage}}}),
    )
}

pub fn example(tag: &str) -> Files {
    let context = json!({"cwd": "/p/café", "branch": "fix", "repository": "acme/shop", "repositoryHost": "github.com"});
    let output = format!("{PRIVATE}\nerror: bad token {SECRET}\n<shellId: 0 completed with exit code 2>");
    let lines = [
        event(tag, 0, "session.start", json!({"sessionId": format!("c{tag}"), "context": context})),
        event(tag, 1, "user.message", json!({"content": PRIVATE})),
        answer(
            tag,
            2,
            json!([{"toolCallId": "a", "name": "bash", "arguments": {"command": format!("deploy {SECRET}")}}]),
        ),
        event(
            tag,
            3,
            "tool.execution_complete",
            json!({"toolCallId": "a", "success": true, "result": {"content": output}}),
        ),
        shutdown(tag, 4, [1, 100, 2]),
    ];
    vec![(format!("~/.copilot/session-state/c{tag}/events.jsonl"), jsonl(&lines))]
}

#[test]
fn input_stays_a_total_and_a_rewind_loses_nothing() {
    let (tag, files) = ("0000", example("0000"));
    let scratch = home(&files);
    let in_child = |line: Value| line.with(json!({"agentId": "t"}));
    let task = json!({"toolCallId": "t", "name": "task", "arguments": {"agent_type": "explore", "mode": "background"}});
    let used =
        json!({"inputTokens": 50, "outputTokens": 19, "cacheReadTokens": 20, "model": "gpt-5-mini", "duration": 2000});
    let more = [
        event(tag, 10, "user.message", json!({"content": PRIVATE})),
        answer(tag, 11, json!([task, {"toolCallId": "m", "name": "docs-find", "arguments": {}}])),
        event(tag, 12, "tool.execution_complete", json!({"toolCallId": "t", "success": true})),
        in_child(event(tag, 12, "subagent.started", json!({"toolCallId": "t", "agentName": "explore"}))),
        event(
            tag,
            13,
            "tool.execution_start",
            json!({"toolCallId": "m", "toolName": "docs-find", "mcpServerName": "docs", "mcpToolName": "find"}),
        ),
        event(
            tag,
            14,
            "permission.completed",
            json!({"toolCallId": "m", "result": {"kind": "denied-interactively-by-user"}}),
        ),
        event(tag, 14, "tool.execution_complete", json!({"toolCallId": "m", "success": false})),
        in_child(answer(tag, 15, json!([]))),
        in_child(event(tag, 16, "subagent.failed", json!({"toolCallId": "t", "error": "no"}))),
        event(tag, 19, "session.compaction_complete", json!({"success": true, "compactionTokensUsed": used})),
        shutdown(tag, 20, [3, 400, 28]),
        answer(tag, 21, json!([])),
    ];
    scratch.append(&files[0].0, jsonl(&more));
    scratch.ok(&["ingest"]);
    let rewound = [
        event(tag, 30, "session.info", json!({"infoType": "rewind"})),
        answer(tag, 31, json!([])),
        shutdown(tag, 32, [1, 500, 31]),
    ];
    scratch.write(&files[0].0, files[0].1.clone() + &jsonl(&rewound));
    assert_facts(
        &scratch,
        "
        call #1 c0000 lead gpt-5-mini ?/2 turn 1 1s fix
        call #2 c0000 lead gpt-5-mini ?/11 turn 2 after #1 1s fix
        call #3 c0000 explore gpt-5-mini ?/15 turn 2 fix
        call #4 c0000 lead gpt-5-mini 30/19/20/0 turn 2 2s fix alone
        call #5 c0000 lead gpt-5-mini ?/21 turn 2 after #2 2s fix compacted lower bound
        call #6 c0000 lead gpt-5-mini ?/31 turn 1 after #1 28s fix
        total lead gpt-5-mini 30/0/60/10
        total lead gpt-5-mini 300/0/0/0
        total lead gpt-5-mini 430/0/60/10
        tool of #1 lead bash shell deploy failed 2 (error: bad token ***)
        tool of #2 lead mcp__docs__find mcp refused waited 3
        tool of #2 lead task dispatch ok
        dispatch explore failed 5s 15
        event compaction
        session c0000 /p/café github.com/acme/shop 2 turns lower bound
        ",
    );
    let cost: Value = serde_json::from_str(&scratch.ok(&["cost", "--source", "copilot", "--json"])).unwrap();
    assert_eq!(cost["rows"][0]["tokens"]["input"], 30 + 300 + 430 + 30);
}
