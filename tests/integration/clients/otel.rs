//! OpenTelemetry's spans, and Claude Code's log events.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, at, jsonl};

/// It has no usual place, so the config names one.
pub const CONFIG: (&str, &str) = (
    if cfg!(target_os = "macos") {
        "~/Library/Application Support/retrolog/config.toml"
    } else {
        "~/.config/retrolog/config.toml"
    },
    "[sources.otel]\nfolders = [\"~/traces\"]\n",
);

/// From the origin to a minute before the tests' clock, when a trace may still be going on.
const JUST_NOW: i64 = 514_740;

fn attributes(values: Value) -> Value {
    let typed = |value: &Value| {
        if value.is_string() { json!({"stringValue": value}) } else { json!({"intValue": value.to_string()}) }
    };
    values.as_object().unwrap().iter().map(|(key, value)| json!({"key": key, "value": typed(value)})).collect()
}

fn span(tag: &str, [id, parent]: [&str; 2], [start, end]: [i64; 2], values: Value) -> Value {
    let nanos = |second| format!("{}000000", ms(tag, JUST_NOW + second));
    json!({"traceId": format!("a{tag}"), "spanId": id, "parentSpanId": parent, "startTimeUnixNano": nanos(start), "endTimeUnixNano": nanos(end), "attributes": attributes(values)})
}

fn batch(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"resource": {"attributes": attributes(json!({"process.working_directory": "/p/café"}))}, "scopeSpans": [{"spans": spans}]}]})
}

fn usage(output: i64) -> Value {
    json!({"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": output, "gen_ai.usage.cache_read.input_tokens": 60})
}

/// A call of two nested spans runs a tool, and that runs an agent. The root repeats the sums.
pub fn example(tag: &str) -> Files {
    let operation = |name: &str, more: Value| json!({"gen_ai.operation.name": name}).with(more);
    let arguments = json!({"command": format!("deploy {SECRET}")}).to_string();
    let command = operation(
        "execute_tool",
        json!({"gen_ai.tool.name": "bash", "gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": PRIVATE}),
    );
    let inner = [
        span(tag, ["3", "2"], [1, 2], usage(2)),
        span(
            tag,
            ["6", "5"],
            [4, 5],
            operation(
                "chat",
                usage(5).with(json!({"gen_ai.request.model": "gpt-5", "gen_ai.output.messages": PRIVATE})),
            ),
        ),
        span(tag, ["7", "5"], [5, 6], command).with(json!({"status": {"code": 2, "message": "error: no such target"}})),
    ];
    let outer = [
        span(tag, ["5", "4"], [3, 7], operation("invoke_agent", json!({"gen_ai.agent.name": "scout"}))),
        span(tag, ["4", "2"], [3, 8], operation("execute_tool", json!({"gen_ai.tool.name": "ask"}))),
        span(tag, ["2", "1"], [1, 8], operation("chat", usage(2).with(json!({"gen_ai.request.model": "gpt-5"})))),
        span(
            tag,
            ["1", ""],
            [0, 9],
            operation("invoke_agent", usage(7).with(json!({"gen_ai.conversation.id": format!("o{tag}")}))),
        ),
    ];
    vec![(format!("~/traces/{tag}.jsonl"), jsonl(&[batch(&inner), batch(&outer)]))]
}

#[test]
fn nested_spans_count_once_and_so_does_a_call_that_a_transcript_holds() {
    let mut files = example("0000");
    let inference = json!({"openinference.span.kind": "LLM", "llm.model_name": "gpt-5", "llm.token_count.prompt": 9, "llm.token_count.completion": 21});
    let sums =
        json!({"openinference.span.kind": "AGENT", "llm.token_count.prompt": 9, "llm.token_count.completion": 22});
    let spans = [
        span("0001", ["AAAAAAAAAAE=", ""], [20, 21], inference).with(json!({"traceId": "AAAAAAAAAAAAAAAAAAAA/w=="})),
        span("0002", ["1", ""], [22, 23], sums),
    ];
    files.push((
        "~/traces/tempo.json".into(),
        format!("{:#}", json!({"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]})),
    ));

    let event = |session: &str, second: i64, name: &str, more: Value| json!({"attributes": attributes(json!({"event.name": name, "session.id": session, "event.timestamp": at(second)}).with(more))});
    let request = |session: &str, second: i64, more: Value| {
        let counts = json!({"input_tokens": second, "output_tokens": second, "cache_read_tokens": 60, "cost_usd": "0.5", "duration_ms": 1000});
        event(
            session,
            second,
            "api_request",
            counts.with(json!({"model": "claude-haiku-4-5", "request_id": format!("req_{second:024}")})).with(more),
        )
    };
    let tool = |session: &str, second: i64, name: &str| {
        event(session, second, "tool_result", json!({"tool_name": name, "success": "true", "duration_ms": 3000}))
    };
    let records = [
        event("both", 0, "user_prompt", json!({"prompt": PRIVATE})),
        request("both", 1, json!({})),
        request("both", 2, json!({})),
        tool("both", 4, "Read"),
        event("alone", 100, "user_prompt", json!({"prompt_length": 7})),
        request("alone", 101, json!({})),
        request("alone", 103, json!({"agent.name": "Explore"})),
        tool("alone", 104, "Agent"),
        event(
            "alone",
            105,
            "tool_decision",
            json!({"tool_name": "Edit", "decision": "reject", "source": "user_reject"}),
        ),
        event("alone", 106, "tool_decision", json!({"tool_name": "Bash", "decision": "reject", "source": "hook"})),
    ];
    files.push((
        "~/traces/logs.json".into(),
        jsonl(&[json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})]),
    ));
    let scratch = home(&files);
    scratch.ok(&["ingest", scratch.path("~/traces").to_str().unwrap()]);
    let line = |kind: &str, second: i64, message: Value| json!({"type": kind, "sessionId": "both", "uuid": kind, "cwd": "/p/shop", "timestamp": at(second), "message": message});
    let content = json!([{"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {}}]);
    let answer = json!({"id": "msg_1", "model": "claude-haiku-4-5", "content": content, "usage": {"input_tokens": 8, "output_tokens": 1}});
    let lines = [
        line("user", 0, json!({"content": PRIVATE})),
        line("assistant", 1, answer).with(json!({"requestId": format!("req_{:024}", 1)})),
    ];
    scratch.write("~/.claude/projects/-p-shop/both.jsonl", jsonl(&lines));
    assert_facts(
        &scratch,
        "
        call #1 both lead claude-haiku-4-5 8/1/0/0 turn 1 1s
        call #2 both lead claude-haiku-4-5 2/2/60/0 turn 1 1s alone
        call #3 alone lead claude-haiku-4-5 101/101/60/0 turn 1 1s
        call #4 alone Explore claude-haiku-4-5 103/103/60/0 turn 1 1s
        call #5 o0000 lead gpt-5 40/2/60/0 turn 1 1s
        call #6 o0000 scout gpt-5 40/5/60/0 turn 1 1s
        call #7 000000000000000000000000000000ff lead gpt-5 9/21/0/0 turn 1 1s
        total lead 9/22/0/0
        tool of #1 lead Read read unfinished
        tool of #3 lead Agent dispatch ok
        tool of #3 lead Edit edit refused waited 0
        tool of #3 lead Bash shell blocked
        tool of #5 lead ask dispatch ok
        tool of #6 scout bash shell deploy failed (error: no such target)
        dispatch Explore ok 3s 103
        dispatch scout ok 5s 5
        session both /p/shop 1 turns
        session alone 1 turns
        session o0000 /p/café 1 turns
        session 000000000000000000000000000000ff 1 turns
        session a0002 1 turns
        ",
    );
}
