//! Qwen Code's sessions.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};

fn line(tag: &str, second: i64, kind: &str, parts: Value) -> Value {
    json!({
        "uuid": format!("{tag}-{second}-{kind}"), "sessionId": format!("q{tag}"), "timestamp": time(tag, second), "type": kind,
        "cwd": "/p/café", "gitBranch": "fix", "message": {"parts": parts},
    })
}

fn event(tag: &str, second: i64, event: Value) -> Value {
    line(tag, second, "system", json!([]))
        .without("message")
        .with(json!({"subtype": "ui_telemetry", "systemPayload": {"uiEvent": event}}))
}

/// Its thoughts are outside its output, and inside its total.
fn response(tag: &str, second: i64, prompt_id: &str) -> Value {
    let counts = json!({"input_token_count": 100, "output_token_count": 1, "cached_content_token_count": 60, "total_token_count": 100 + second});
    event(tag, second, counts.with(json!({"event.name": "qwen-code.api_response", "model": "qwen3-coder-plus", "prompt_id": prompt_id, "duration_ms": 1000})))
}

fn answer(tag: &str, second: i64, tool: &str, args: Value) -> Value {
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 1, "cachedContentTokenCount": 60, "totalTokenCount": 100 + second});
    line(tag, second, "assistant", json!([{"functionCall": {"id": "call_0", "name": tool, "args": args}}]))
        .with(json!({"model": "qwen3-coder-plus", "usageMetadata": usage}))
}

fn result(tag: &str, second: i64, output: &str) -> Value {
    line(
        tag,
        second,
        "tool_result",
        json!([{"functionResponse": {"id": "call_0", "name": "x", "response": {"output": output}}}]),
    )
    .with(json!({"toolCallResult": {"callId": "call_0", "status": "success"}}))
}

pub fn example(tag: &str) -> Files {
    let lines = [
        line(tag, 0, "user", json!([{"text": PRIVATE}])),
        response(tag, 2, "q########0"),
        answer(tag, 2, "run_shell_command", json!({"command": format!("deploy {SECRET}")})),
        result(
            tag,
            3,
            &format!("Command: deploy\nOutput: {PRIVATE}\nerror: bad token {SECRET}\nError: (none)\nExit Code: 2"),
        ),
    ];
    vec![(format!("~/.qwen/projects/-p/chats/q{tag}.jsonl"), jsonl(&lines))]
}

#[test]
fn a_call_counts_once_and_children_come_from_telemetry() {
    let (tag, files) = ("0000", example("0000"));
    let scratch = home(&files);
    let tool = json!({
        "event.name": "qwen-code.tool_call", "prompt_id": "q#scout-1#0", "call_id": "call_0", "function_name": "edit",
        "function_args": {"file_path": "/p/a.rs"}, "status": "cancelled", "decision": "reject",
    });
    let more = [
        response(tag, 4, "side-query:title"),
        response(tag, 5, "q########0"),
        answer(tag, 5, "agent", json!({"subagent_type": "scout", "prompt": PRIVATE})),
        response(tag, 7, "q#scout-1#0").with(json!({"systemPayload": {"uiEvent": {"subagent_name": "scout"}}})),
        event(tag, 8, tool),
        result(tag, 9, PRIVATE),
        line(tag, 10, "system", json!([]))
            .with(json!({"subtype": "chat_compression", "systemPayload": {"info": {"triggerReason": "manual"}}})),
        answer(tag, 11, "mcp__docs__find", json!({})),
    ];
    scratch.append(&files[0].0, jsonl(&more));
    scratch
        .write("~/.qwen/projects/-p/subagents/q0000/agent-scout-1.jsonl", jsonl(&[answer(tag, 7, "edit", json!({}))]));
    scratch.write("~/.qwen/projects/-p/chats/archive/r.jsonl", files[0].1.replace("q0000", "r0000"));
    scratch.ok(&["ingest", scratch.home.to_str().unwrap()]);
    assert_facts(
        &scratch,
        "
        call #1 q0000 lead qwen3-coder-plus 40/2/60/0 turn 1 1s fix
        call #2 q0000 lead qwen3-coder-plus 40/4/60/0 turn 1 1s fix alone
        call #3 q0000 lead qwen3-coder-plus 40/5/60/0 turn 1 after #1 1s fix
        call #4 q0000 scout qwen3-coder-plus 40/7/60/0 turn 1 1s fix
        call #5 q0000 lead qwen3-coder-plus 40/11/60/0 turn 1 after #3 1s fix compacted
        tool of #1 lead run_shell_command shell deploy failed 2 (error: bad token ***)
        tool of #3 lead agent dispatch ok
        tool of #4 scout edit edit /p/a.rs refused waited 0
        tool of #5 lead mcp__docs__find mcp unfinished
        dispatch scout ok 4s 7
        event compaction manual
        session q0000 /p/café 1 turns
        session r0000 /p/café
        ",
    );
}
