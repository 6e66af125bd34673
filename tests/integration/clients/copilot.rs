//! Copilot CLI's events, its database and its telemetry.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms, time};
use crate::every_source::{PRIVATE, SECRET, write};
use crate::logs::lines::{Edit, jsonl};
use crate::logs::rows;
use crate::scratch::Scratch;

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
        event(
            tag,
            19,
            "session.compaction_complete",
            json!({"success": true, "trigger": "threshold", "compactionTokensUsed": used}),
        ),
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
        event compaction automatic
        session c0000 /p/café github.com/acme/shop 2 turns lower bound
        ",
    );
    let cost: Value = serde_json::from_str(&scratch.ok(&["cost", "--source", "copilot", "--json"])).unwrap();
    assert_eq!(cost["rows"][0]["tokens"]["input"], 30 + 300 + 430 + 30);
}

/// How a build logs a call in its events.
#[derive(Clone, Copy, PartialEq)]
enum Build {
    OutputOnly,
    NoCounts,
    Records,
}

/// The second, the agent and the output of each call of [`told_four_ways`]. The first two have the same output.
const CALLS: [(i64, &str, i64); 4] = [(2, "", 7), (4, "", 7), (6, "kid", 9), (22, "", 11)];

/// One resumed session, as its events before and after the first shutdown, its rows in the database, and its spans.
fn told_four_ways(build: Build, tag: &str) -> [(String, String); 4] {
    let session = format!("c{tag}");
    let version = if build == Build::Records { "1.0.102" } else { "1.0.80" };
    let start = json!({"sessionId": session, "copilotVersion": version, "context": {"cwd": "/p/shop"}});
    let mut lines = vec![event(tag, 0, "session.start", start), event(tag, 1, "user.message", json!({}))];
    let mut sql = format!(
        "create table if not exists sessions (id text, cwd text, summary text);
         create table if not exists assistant_usage_events (id integer primary key, session_id text, agent_id text, model text,
             input_tokens integer, output_tokens integer, cache_read_tokens integer, cache_write_tokens integer, created_at text);
         insert into sessions values ('{session}', '/p/shop', '{PRIVATE}');\n"
    );
    let (mut spans, mut sums, mut first_part) = (Vec::new(), [0; 4], 0);
    for (second, agent, output) in CALLS {
        let (id, input, ts) = (format!("{tag}{second:020}"), 100 + second, time(tag, second));
        let in_thread = |line: Value| if agent.is_empty() { line } else { line.with(json!({"agentId": agent})) };
        let mut message = json!({"model": "gpt-5-mini", "content": PRIVATE, "apiCallId": id});
        let usage = json!({"model": "gpt-5-mini", "apiCallId": id, "inputTokens": input, "outputTokens": output, "cacheReadTokens": 60});
        match build {
            Build::OutputOnly => message["outputTokens"] = output.into(),
            Build::NoCounts => {}
            Build::Records => {
                lines.push(in_thread(event(tag, second, "session.usage_record", json!({"usage": usage}))))
            }
        }
        lines.push(in_thread(event(tag, second, "assistant.message", message)));
        sql += &format!(
            "insert into assistant_usage_events values (null, '{session}', nullif('{agent}', ''), 'gpt-5-mini', {input}, {output}, 60, 0, '{ts}');\n"
        );
        let mut attributes = json!({"gen_ai.operation.name": "chat", "gen_ai.conversation.id": session, "gen_ai.request.model": "gpt-5-mini",
            "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output, "gen_ai.usage.cache_read.input_tokens": 60});
        if second > 2 {
            attributes["gen_ai.response.id"] = id.into();
        }
        let end = ms(tag, second) / 1000;
        spans.push(json!({"type": "span", "traceId": format!("a{tag}"), "spanId": second.to_string(), "startTime": [end - 1, 0], "endTime": [end, 5], "attributes": attributes}));

        sums = [sums[0] + 1, sums[1] + input, sums[2] + output, sums[3] + 60];
        if second >= 6 {
            let usage = json!({"inputTokens": sums[1], "outputTokens": sums[2], "cacheReadTokens": sums[3]});
            let metrics = json!({"modelMetrics": {"gpt-5-mini": {"requests": {"count": sums[0]}, "usage": usage}}});
            lines.push(event(tag, second + 1, "session.shutdown", metrics));
            first_part = if first_part == 0 { lines.len() - 1 } else { first_part };
        }
    }
    spans.push(json!({"type": "metric", "name": "gen_ai.client.token.usage", "dataPoints": []}));
    let events = format!("~/.copilot/session-state/{session}/events.jsonl");
    [
        (events.clone(), jsonl(&lines[..first_part])),
        (events, jsonl(&lines[first_part..])),
        (format!("~/{tag}/session-store.db"), sql),
        (format!("~/traces/{tag}.jsonl"), jsonl(&spans)),
    ]
}

#[test]
fn a_call_counts_once_whichever_files_tell_of_it_and_whenever_they_come() {
    // The ingest in which each of the four files first appears. A 9 is never.
    let orders = [
        [0, 0, 0, 0],
        [0, 1, 2, 2],
        [0, 0, 1, 9],
        [0, 0, 9, 1],
        [0, 2, 1, 9],
        [1, 2, 0, 9],
        [2, 2, 1, 0],
        [1, 1, 2, 0],
        [0, 9, 0, 9],
        [9, 9, 0, 1],
        [9, 9, 1, 0],
        [9, 9, 0, 9],
        [9, 9, 9, 0],
    ];
    let cases = [Build::OutputOnly, Build::NoCounts, Build::Records].map(|build| orders.map(|order| (build, order)));
    let cases = cases.as_flattened();
    let files = |at: usize| told_four_ways(cases[at].0, &format!("{at:04}"));
    let scratch = Scratch::new();
    let ingest = || scratch.ok(&["ingest", scratch.home.to_str().unwrap()]);
    for round in 0..3 {
        for (at, (_, order)) in cases.iter().enumerate() {
            let due = files(at).into_iter().zip(order).filter(|(_, comes)| **comes == round);
            due.for_each(|((path, text), _)| write(&scratch, &path, text.as_bytes()));
        }
        ingest();
    }
    let sql = "select session_id, count(*) filter (not is_total), count(*) filter (is_total or is_lower_bound),
                   sum(input_tokens)::bigint, sum(output_tokens)::bigint, sum(cache_read_tokens)::bigint
               from usage group by all order by all";
    let expected: Vec<_> = (0..cases.len()).map(|at| format!("c{at:04} 4 0 194 34 240")).collect();
    assert_eq!(rows(&scratch, sql), expected);
    assert_eq!(rows(&scratch, "select sum(rejected + passed_over + without_usage)::bigint from sources"), ["0"]);

    // A file that is rewritten is read from its start, which brings back the shutdowns' whole figures.
    for (path, _) in (0..cases.len()).map(|at| files(at)[0].clone()).filter(|(path, _)| scratch.path(path).exists()) {
        scratch.write(&path, scratch.read(&path));
    }
    ingest();
    assert_eq!(rows(&scratch, sql), expected);
}

#[test]
fn a_total_keeps_only_the_calls_that_the_database_lacks() {
    for (build, rest) in [(Build::OutputOnly, "42 0 60"), (Build::NoCounts, "42 7 60")] {
        let [first, second, (_, sql), _] = told_four_ways(build, "0000");
        let scratch = home(&vec![first, second]);
        let sums =
            "select sum(input_tokens)::bigint, sum(output_tokens)::bigint, sum(cache_read_tokens)::bigint from usage";
        assert_eq!(rows(&scratch, &format!("{sums} having not bool_or(is_lower_bound)")), ["194 34 240"]);
        write(
            &scratch,
            "~/.copilot/session-store.db",
            (sql + "delete from assistant_usage_events where id = 1").as_bytes(),
        );
        assert_eq!(rows(&scratch, sums), ["194 34 240"]);
        assert_eq!(rows(&scratch, &format!("{sums} where is_total")), [rest]);
    }
}

#[test]
fn the_database_does_not_bring_back_a_forgotten_session() {
    let [first, second, (_, sql), _] = told_four_ways(Build::Records, "0000");
    let scratch = home(&vec![first, second]);
    scratch.ok(&["ingest"]);
    scratch.ok(&["forget", "--project", "/p/shop", "--yes"]);
    write(&scratch, "~/.copilot/session-store.db", sql.as_bytes());
    assert_eq!(rows(&scratch, "select count(*) from usage union all select count(*) from sessions"), ["0", "0"]);
}

#[test]
fn records_of_usage_give_whole_calls_to_the_lead_and_its_children() {
    let tag = "0000";
    let record = |second: i64, more: Value| {
        let usage = json!({"model": "gpt-5-mini", "apiCallId": "chatcmpl-1", "inputTokens": 100, "outputTokens": second, "cacheWriteTokens": 30, "duration": 1000});
        event(tag, second, "session.usage_record", json!({"usage": usage.with(more)}))
    };
    let message = |second: i64, requests: Value| {
        let data = json!({"model": "gpt-5-mini", "apiCallId": "chatcmpl-1", "toolRequests": requests});
        event(tag, second, "assistant.message", data).with(json!({"id": format!("m{second}")}))
    };
    let in_child = |line: Value| line.with(json!({"agentId": "kid"}));
    let asked = json!([
        {"toolCallId": "b", "name": "bash", "arguments": {"command": "make"}},
        {"toolCallId": "s", "name": "sql", "arguments": {"query": "insert into todos values (1)"}},
        {"toolCallId": "t", "name": "task", "arguments": {"agent_type": "explore"}},
    ]);
    let approval = json!({"toolCallId": "b", "result": {"kind": "approved"}, "decisionSource": "human_response"});
    let used = json!({"inputTokens": 100, "outputTokens": 15, "model": "gpt-5-mini"});
    let lines = [
        event(
            tag,
            0,
            "session.start",
            json!({"sessionId": "c", "copilotVersion": "1.0.102", "context": {"cwd": "/p"}}),
        ),
        event(tag, 1, "user.message", json!({"content": PRIVATE})),
        record(2, json!({"cacheTtlSeconds": 3600})),
        message(2, asked),
        event(tag, 7, "permission.completed", approval),
        event(
            tag,
            8,
            "tool.execution_complete",
            json!({"toolCallId": "b", "success": true, "shellExecution": {"exitCode": 3}}),
        ),
        in_child(event(tag, 9, "subagent.started", json!({"toolCallId": "t", "agentName": "explore"}))),
        record(10, json!({"parentToolCallId": "t"})),
        in_child(message(10, json!([]))),
        in_child(event(tag, 11, "subagent.failed", json!({"toolCallId": "t"}))),
        event(tag, 12, "tool.execution_complete", json!({"toolCallId": "t", "success": false})),
        event(tag, 14, "model.model_call_success", json!({})),
        record(15, json!({"interactionType": "conversation-compaction"})),
        event(tag, 16, "session.compaction_complete", json!({"success": true, "compactionTokensUsed": used})),
        record(17, json!({})),
        message(17, json!([])),
        // Its counters still hold a call that a rewind has removed.
        shutdown(tag, 18, [5, 900, 90]).with(json!({"data": {"usageAccountingWatermarks": {"c": 5}}})),
    ];
    let scratch = home(&vec![("~/.copilot/session-state/c/events.jsonl".into(), jsonl(&lines))]);
    assert_facts(
        &scratch,
        "
        call #1 c lead gpt-5-mini 70/2/0/30 turn 1 1s
        call #2 c explore gpt-5-mini 70/10/0/30 turn 1 1s
        call #3 c lead gpt-5-mini 70/15/0/30 turn 1 1s alone
        call #4 c lead gpt-5-mini 70/17/0/30 turn 1 after #1 1s compacted
        tool of #1 lead bash shell make failed 3 waited 5
        tool of #1 lead sql plan unfinished
        tool of #1 lead task dispatch failed
        dispatch explore failed 10s 10
        event compaction
        session c /p 1 turns
        ",
    );
    assert_eq!(rows(&scratch, "select cache_write_1h_tokens from model_calls order by ts"), ["30", "0", "0", "0"]);
}

#[test]
fn calls_to_which_a_relay_gives_one_id_stay_apart() {
    let call = |second: i64| {
        let usage = json!({"apiCallId": "chatcmpl-always-the-same-id", "inputTokens": 100, "outputTokens": second});
        [
            event("0000", second, "session.usage_record", json!({"usage": usage})),
            event("0000", second + 1, "assistant.message", json!({"apiCallId": usage["apiCallId"]})),
        ]
    };
    let lines = [2, 4, 6].map(call);
    let scratch = home(&vec![("~/.copilot/session-state/c/events.jsonl".into(), jsonl(lines.as_flattened()))]);
    assert_eq!(rows(&scratch, "select output_tokens from model_calls order by ts"), ["2", "4", "6"]);
}

#[test]
fn a_command_in_the_background_gets_its_polls_and_its_end_and_a_hook_its_time() {
    let tag = "0000";
    let used = |second, id, name, arguments: Value| {
        answer(tag, second, json!([{"toolCallId": id, "name": name, "arguments": arguments}]))
    };
    let returned = |second, id, content| {
        let data = json!({"toolCallId": id, "success": true, "result": {"content": content}});
        event(tag, second, "tool.execution_complete", data)
    };
    let hook = |second, kind| event(tag, second, kind, json!({"hookInvocationId": "h", "hookType": "agentStop"}));
    let ended = json!({"kind": {"type": "shell_completed", "shellId": "1", "exitCode": 0}});
    let lines = [
        event(tag, 0, "user.message", json!({"content": PRIVATE})),
        used(1, "a", "bash", json!({"command": "make"})),
        returned(2, "a", "<command started in background with shellId: 0>"),
        used(3, "b", "read_bash", json!({"shellId": "0"})),
        returned(13, "b", "PRIVATE\n<command with shellId: 0 is still running after 10 seconds. Wait for it.>"),
        used(14, "c", "read_bash", json!({"shellId": "0"})),
        returned(24, "c", "<shellId: 0 completed with exit code 2>"),
        used(25, "d", "bash", json!({"command": "pytest"})),
        returned(30, "d", "<command with shellId: 1 is still running after 5 seconds. Wait for it.>"),
        event(tag, 40, "system.notification", ended),
        answer(tag, 41, json!([])),
        hook(42, "hook.start"),
        hook(45, "hook.end"),
    ];
    let scratch = home(&vec![("~/.copilot/session-state/c/events.jsonl".into(), jsonl(&lines))]);
    assert_eq!(
        rows(&scratch, "select coalesce(task, tool), outcome, exit_code, duration_s from tool_calls order by ts"),
        ["make failed 2 23", "read_bash ok - 10", "read_bash ok - 10", "pytest ok - 15"]
    );
    assert_eq!(
        rows(
            &scratch,
            "select item, sum(seconds) from time_ledger where activity <> 'model' group by all order by all"
        ),
        ["agentStop 3", "make 21", "pytest 15"]
    );
}

#[test]
fn the_system_prompt_gives_the_parts_of_a_start_and_the_skills_on_offer() {
    let skill = format!("<skill>\n <name>prune</name>{PRIVATE}</skill>");
    let file = format!("<custom_instruction>\n{PRIVATE}\n</custom_instruction>");
    let content = format!("Help.<skill><available_skills>{skill}</available_skills></skill>{file}{file}");
    let usage = json!({"model": "gpt-5-mini", "inputTokens": 900, "outputTokens": 2});
    let lines = [
        event("0000", 0, "system.message", json!({"content": content})),
        event("0000", 1, "session.usage_record", json!({"usage": usage})),
    ];
    let scratch = home(&vec![("~/.copilot/session-state/c/events.jsonl".into(), jsonl(&lines))]);
    assert_eq!(
        rows(
            &scratch,
            "select kind, name, bytes from start_parts where kind in ('instructions', 'skill') order by kind"
        ),
        [format!("instructions - {}", 2 * PRIVATE.len()), format!("skill prune {}", skill.len())]
    );
    assert_eq!(rows(&scratch, "select name from offered_tools"), ["prune"]);
}

#[test]
fn the_clients_own_fetch_of_an_answer_is_no_call_and_ending_the_turn_at_a_question_refuses() {
    let tag = "0000";
    let fetch = json!({"toolCallId": "f", "name": "read_agent", "toolName": "read_agent"});
    let lines = [
        event(tag, 0, "user.message", json!({"content": PRIVATE})),
        event(tag, 1, "assistant.message", json!({"content": "", "toolRequests": [fetch]})),
        event(tag, 2, "tool.execution_start", fetch),
        event(tag, 3, "tool.execution_complete", json!({"toolCallId": "f", "result": {"content": "12345"}})),
        answer(tag, 4, json!([{"toolCallId": "a", "name": "bash", "arguments": {"command": "make"}}])),
        event(tag, 11, "permission.completed", json!({"toolCallId": "a", "result": {"kind": "cancelled"}})),
    ];
    let scratch = home(&vec![("~/.copilot/session-state/c/events.jsonl".into(), jsonl(&lines))]);
    assert_eq!(rows(&scratch, "select output_tokens from model_calls"), ["4"]);
    assert_eq!(rows(&scratch, "select tool, outcome, waited_s from tool_calls"), ["bash refused 7"]);
}
