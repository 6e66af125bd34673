//! OpenTelemetry's spans, and Claude Code's log events.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::claude::Transcript;
use crate::logs::lines::{Edit, at, jsonl};
use crate::logs::rows;
use crate::scratch::Scratch;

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

/// The spans of [`example`], in the order in which they end.
fn ended_spans(tag: &str) -> Vec<Value> {
    let spans_of = |line: &str| {
        let batch: Value = serde_json::from_str(line).unwrap();
        batch["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone()
    };
    example(tag)[0].1.lines().flat_map(spans_of).collect()
}

#[test]
fn a_trace_that_a_rotation_splits_anywhere_gives_the_rows_of_a_whole_one() {
    let (whole, split) = (Scratch::new(), Scratch::new());
    for cut in 1..ended_spans("0000").len() {
        let (tag, folder) = (format!("{cut:04}"), format!("~/traces/{cut}"));
        let spans = ended_spans(&tag);
        whole.write(format!("{folder}/agents.jsonl"), jsonl(&[batch(&spans)]));
        split.write(format!("{folder}/agents-2026-12-14.jsonl"), jsonl(&[batch(&spans[..cut])]));
        split.write(format!("{folder}/agents.jsonl"), jsonl(&[batch(&spans[cut..])]));
    }
    let sql = "
        select concat_ws(' ', session_id, agent, model, input_tokens, output_tokens, is_total) from usage
        union all select concat_ws(' ', session_id, agent, tool, kind, outcome, model_call_id) from tool_calls
        union all select concat_ws(' ', session_id, agent, outcome, duration_s, output_tokens) from dispatches
        union all select concat_ws(' ', session_id, turns) from sessions
        order by all";
    [&whole, &split].iter().for_each(|scratch| drop(scratch.write(CONFIG.0, CONFIG.1)));
    assert_eq!(rows(&whole, sql).len(), 6 * 6);
    assert_eq!(rows(&split, sql), rows(&whole, sql));
}

#[test]
fn the_parts_of_a_call_count_once_even_if_they_never_lie_side_by_side() {
    let chat = usage(2).with(json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5"}));
    let sums = usage(2).with(json!({"gen_ai.operation.name": "invoke_agent"}));
    let parts = [(["3", "2"], usage(2)), (["2", "1"], chat), (["1", ""], sums)];
    let scratch = Scratch::new();
    scratch.write(CONFIG.0, CONFIG.1);
    for round in 0..3 {
        // One trace arrives from the inside out, and the other from the outside in.
        let both = [("0001", &parts[round]), ("0002", &parts[2 - round])];
        let spans = both.map(|(tag, (ids, values))| span(tag, *ids, [-9000, -8999], values.clone()));
        scratch.write("~/traces/agents.jsonl", jsonl(&[batch(&spans)]));
        scratch.ok(&["ingest"]);
    }
    let sql = "select session_id, model, input_tokens, output_tokens, is_total from usage order by all";
    assert_eq!(rows(&scratch, sql), ["a0001 gpt-5 40 2 false", "a0002 gpt-5 40 2 false"]);
}

#[test]
fn a_child_in_the_spans_is_no_second_dispatch_beside_the_transcript() {
    let scratch = home(&example("0000"));
    scratch.write(CONFIG.0, CONFIG.1);
    assert_eq!(rows(&scratch, "select source, agent from dispatches"), ["otel scout"]);
    let mut lead = Transcript::lead("o0000", "/p/café", JUST_NOW);
    lead.says(PRIVATE).dispatches("toolu_1", "scout").save(&scratch);
    assert_eq!(rows(&scratch, "select source, agent from dispatches"), ["claude scout"]);
}

#[test]
fn events_with_ids_tell_parallel_children_apart_and_show_approvals() {
    let event = |second: i64, name: &str, more: Value| json!({"attributes": attributes(json!({"event.name": name, "session.id": "s", "event.timestamp": at(second)}).with(more))});
    let of = |request: i64| json!({"request_id": format!("req_{request:024}")});
    let request = |second: i64, more: Value| {
        let counts = json!({"input_tokens": 1, "output_tokens": second, "cache_creation_tokens": 50, "duration_ms": 1000, "model": "claude-haiku-4-5"});
        event(second, "api_request", counts.with(of(second)).with(more))
    };
    let tool = |second: i64, name: &str, request: i64, [id, tool]: [&str; 2], more: Value| {
        event(second, name, json!({"tool_use_id": id, "tool_name": tool}).with(of(request)).with(more))
    };
    let child = |id: &str| json!({"agent_id": id, "agent.name": "Explore"});
    let records = [
        event(0, "user_prompt", json!({})),
        tool(1, "tool_decision", 1, ["denied", "Edit"], json!({"decision": "reject", "source": "user_reject"})),
        request(1, json!({"cache_creation_1h_tokens": 30})),
        tool(8, "tool_decision", 1, ["approved", "Bash"], json!({"decision": "accept", "source": "user_temporary"})),
        tool(9, "tool_result", 1, ["approved", "Bash"], json!({"success": "true", "duration_ms": 1000})),
        request(10, json!({})),
        request(11, child("a")),
        request(12, child("b")),
        tool(13, "tool_result", 11, ["inner", "Read"], json!({"success": "true", "agent_id": "a"})),
        event(14, "api_error", child("b")),
        event(15, "compaction", json!({"trigger": "auto", "success": "true"})),
        tool(15, "tool_result", 10, ["second", "Agent"], json!({"success": "false", "duration_ms": 5000})),
        tool(16, "tool_result", 10, ["first", "Agent"], json!({"success": "true", "duration_ms": 6000})),
        tool(
            17,
            "tool_result",
            10,
            ["third", "Agent"],
            json!({"success": "true", "duration_ms": 0, "tool_parameters": r#"{"subagent_type": "Explore"}"#}),
        ),
        request(18, child("c")),
        event(19, "subagent_completed", json!({"agent_id": "c"})),
        tool(20, "tool_decision", 10, ["open", "Grep"], json!({"decision": "accept", "source": "config"})),
        event(21, "user_prompt", json!({"command_source": "builtin"})),
    ];
    let export = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
    let scratch = home(&vec![("~/traces/logs.jsonl".into(), jsonl(&[export])), (CONFIG.0.into(), CONFIG.1.into())]);
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-haiku-4-5 1/1/0/50 turn 1 1s
        call #2 s lead claude-haiku-4-5 1/10/0/50 turn 1 after #1 1s
        call #3 s Explore claude-haiku-4-5 1/11/0/50 turn 1 1s
        call #4 s Explore claude-haiku-4-5 1/12/0/50 turn 1 1s
        call #5 s Explore claude-haiku-4-5 1/18/0/50 turn 1 1s
        tool of #1 lead Bash shell ok waited 7
        tool of #1 lead Edit edit blocked
        tool of #2 lead Agent dispatch failed
        tool of #2 lead Agent dispatch ok
        tool of #3 Explore Read read ok
        tool of #2 lead Agent dispatch ok
        tool of #2 lead Grep search unfinished
        dispatch Explore failed 5s 12
        dispatch Explore ok 6s 11
        dispatch Explore ok 2s 18
        event api-error
        event compaction automatic
        session s 1 turns
        ",
    );
    assert_eq!(rows(&scratch, "select sum(cache_write_1h_tokens)::bigint from model_calls"), ["30"]);
}

#[test]
fn flat_spans_give_calls_and_the_outcomes_of_tools() {
    let flat = |[id, parent]: [&str; 2], [start, end]: [i64; 2], attributes: Value| {
        let [start, end] = [start, end].map(|second| [ms("0000", second) / 1000, 5_000_000]);
        let resource = json!({"attributes": {"process.working_directory": "/p"}});
        json!({"type": "span", "traceId": "a", "spanId": id, "parentSpanId": parent, "startTime": start, "endTime": end, "attributes": attributes, "resource": resource})
    };
    let tool =
        |name: &str, more: Value| json!({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}).with(more);
    let chat = json!({"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-5"});
    let hashed = format!("{0}/{0}", "f".repeat(64));
    let lines = [
        json!({"type": "metric", "name": "gen_ai.client.token.usage", "dataPoints": []}),
        flat(["2", "1"], [0, 1], chat.clone().with(usage(3))),
        flat(["4", "3"], [1, 7], json!({"github.copilot.permission.result": "approved"})),
        flat(["3", "1"], [1, 8], tool("bash", json!({"process.exit.code": 3}))),
        flat(["5", "1"], [8, 9], tool("create", json!({"error.type": "denied"}))),
        flat(["6", "1"], [9, 10], tool(&hashed, json!({}))),
        flat(["7", "1"], [10, 11], chat),
        flat(["1", ""], [0, 12], usage(3).with(json!({"gen_ai.operation.name": "invoke_agent"}))),
    ];
    let scratch = home(&vec![("~/traces/copilot.jsonl".into(), jsonl(&lines))]);
    scratch.ok(&["ingest", scratch.path("~/traces").to_str().unwrap()]);
    assert_facts(
        &scratch,
        &format!(
            "
            call #1 a lead gpt-5 40/3/60/0 turn 1 1s
            call #2 a lead gpt-5 ? turn 1 after #1 1s lower bound
            tool of #1 lead bash shell failed 3 waited 6
            tool of #1 lead create edit blocked
            tool of #1 lead {hashed} mcp ok
            session a /p 1 turns lower bound
            "
        ),
    );
}
