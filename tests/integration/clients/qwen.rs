//! Qwen Code's sessions.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};
use crate::logs::rows;
use crate::scratch::Scratch;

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

const TAG: &str = "0000";
const SESSION: &str = "~/.qwen/projects/-p/chats/q0000.jsonl";

fn session(lines: &[Value]) -> Scratch {
    home(&vec![(SESSION.into(), jsonl(lines))])
}

/// An answer with calls, each an id, a tool and its arguments.
fn asks(second: i64, calls: &[(&str, &str, Value)]) -> Value {
    let parts = calls.iter().map(|(id, name, args)| json!({"functionCall": {"id": id, "name": name, "args": args}}));
    answer(TAG, second, "", json!({})).with(json!({"message": {"parts": parts.collect::<Vec<_>>()}}))
}

fn returns(second: i64, id: &str, response: Value, told: Value) -> Value {
    line(TAG, second, "tool_result", json!([{"functionResponse": {"id": id, "name": "x", "response": response}}]))
        .with(json!({"uuid": id, "toolCallResult": told}))
}

fn tool_event(second: i64, prompt_id: &str, id: &str, more: Value) -> Value {
    let call = json!({"event.name": "qwen-code.tool_call", "prompt_id": prompt_id, "call_id": id, "status": "success"});
    event(TAG, second, call.with(more))
}

const TOOL_CALLS: &str = "
    select concat_ws(' ', coalesce(command, tool), outcome, exit_code, error_signature, 'of ' || output_tokens)
    from tool_calls left join model_calls on model_calls.call_id = model_call_id
    order by 1";

#[test]
fn a_subagent_has_ended_as_its_notification_or_its_result_says() {
    let agent = |name| (name, "agent", json!({"subagent_type": name}));
    let shown =
        |status| json!({"status": "success", "resultDisplay": {"status": status, "terminateReason": "MAX_TURNS"}});
    let launched = |id| {
        let output = format!("Background agent launched successfully.\ntask_id: {id}-1 (internal)");
        returns(2, id, json!({"output": output}), shown("background"))
    };
    let notice = |id, status, more| {
        format!("<task-notification><task-id>{id}-1</task-id><status>{status}</status>{more}</task-notification>")
    };
    let notices =
        notice("good", "completed", "<usage><duration_ms>7000</duration_ms></usage>") + &notice("bad", "failed", "");
    let scratch = session(&[
        asks(1, &["good", "bad", "lost", "tired", "quick"].map(agent)),
        tool_event(4, "q########0", "quick", json!({})),
        launched("good"),
        launched("bad"),
        launched("lost"),
        returns(9, "tired", json!({"output": format!("error: {PRIVATE}")}), shown("failed")),
        returns(9, "quick", json!({"output": PRIVATE}), shown("completed")),
    ]);
    let dispatches =
        || rows(&scratch, "select concat_ws(' ', agent, outcome, duration_s::int) from dispatches order by 1");
    assert_eq!(dispatches(), ["bad unfinished", "good unfinished", "lost unfinished", "quick ok 3", "tired failed 8"]);
    let told = line(TAG, 31, "user", json!([{"text": notices}])).with(json!({"subtype": "notification"}));
    let reminder = line(TAG, 32, "user", json!([{"text": "<system-reminder>Go on.</system-reminder>"}]));
    scratch.append(SESSION, jsonl(&[told, reminder]));
    assert_eq!(dispatches(), ["bad failed 30", "good ok 7", "lost unfinished", "quick ok 3", "tired failed 8"]);
    assert_eq!(rows(&scratch, "select count(*)::varchar from session_events"), ["0"]);
    assert!(!rows(&scratch, "select t::varchar from tool_calls as t").concat().contains(PRIVATE));
}

#[test]
fn a_childs_own_file_adds_to_the_telemetry_in_either_order() {
    let [child, found, hooked, open] =
        ["scout", "found", "hooked", "open"].map(|id| format!("{id}-a1b2c3d4e5f6a7b8c9d0e1"));
    let prompt_id = format!("q0000#{child}#0");
    let grep = json!({"command": "grep x"});
    let denial =
        json!({"function_name": "edit", "status": "error", "error": PRIVATE, "error_type": "execution_denied"});
    let parents = [
        response(TAG, 3, &prompt_id),
        tool_event(4, &prompt_id, &found, json!({"function_name": "run_shell_command", "function_args": grep})),
        tool_event(5, &prompt_id, &hooked, denial),
        response(TAG, 7, &prompt_id),
    ];
    let own = [
        asks(3, &[]).with(json!({"agentRound": 1})),
        asks(3, &[(&found, "run_shell_command", grep), (&hooked, "edit", json!({}))]).without("usageMetadata"),
        returns(
            5,
            &found,
            json!({"output": "Command: grep x\nOutput: (empty)\nError: (none)\nExit Code: 1"}),
            json!({}),
        ),
        returns(5, &hooked, json!({"error": PRIVATE}), json!({})),
        asks(7, &[(&open, "run_shell_command", json!({"command": "serve"}))]).with(json!({"agentRound": 2})),
    ]
    .map(|line| line.with(json!({"isSidechain": true, "agentId": child})));
    let own = (format!("~/.qwen/projects/-p/subagents/q0000/agent-{child}.jsonl"), jsonl(&own));
    let parents = (SESSION.to_owned(), jsonl(&parents));
    let draft = (format!("{}.stream", own.0), jsonl(&[json!({"text": PRIVATE})]));
    for (first, second) in [(&own, &parents), (&parents, &own)] {
        let scratch = home(&vec![first.clone(), draft.clone()]);
        scratch.ok(&["ingest"]);
        scratch.write(&second.0, &second.1);
        assert_eq!(rows(&scratch, TOOL_CALLS), ["edit blocked of 3", "grep x failed 1 of 3", "serve unfinished of 7"]);
        assert_eq!(rows(&scratch, "select count(*)::varchar from model_calls"), ["2"]);
        assert_eq!(rows(&scratch, "select count(*)::varchar from sources"), ["2"]);
    }
}

#[test]
fn calls_are_found_in_scripts_and_bridges_and_commands_end_in_the_background() {
    let background = |command| (command, "run_shell_command", json!({"command": command, "is_background": true}));
    let started =
        |id| returns(2, id, json!({"output": format!("Background shell started.\nid: bg_{id}\n")}), json!({}));
    let nested = |second, more: Value| {
        tool_event(second, "q########0", &format!("js:{second}"), more.with(json!({"parent_call_id": "js"})))
    };
    let status = "{\n  \"id\": \"bg_ripen\",\n  \"status\": \"failed\",\n  \"error\": \"exited with code 2\"\n}";
    let notice = "<task-notification><task-id>bg_dry</task-id><kind>shell</kind><status>failed</status><exit-code>4</exit-code>\
        <output-tail truncated=\"false\">error: wet &amp; cold</output-tail></task-notification>";
    let scratch = session(&[
        asks(1, &["ripen", "dry", "serve"].map(background)),
        started("ripen"),
        started("dry"),
        started("serve"),
        asks(
            3,
            &[("js", "exec", json!({})), ("post", "tool_call", json!({"name": "mcp__ledger__post", "arguments": {}}))],
        ),
        nested(4, json!({"function_name": "glob", "content_length": 900})),
        nested(5, json!({"function_name": "web_fetch", "status": "error", "error": "no such host"})),
        tool_event(6, "q########0", "post", json!({"decision": "accept"})),
        returns(6, "js", json!({"output": "twelve bytes"}), json!({})),
        returns(6, "post", json!({"output": ""}), json!({})),
        asks(7, &[("poll", "read_file", json!({"file_path": "/t/background-shells/q/shell-bg_ripen.status"}))]),
        returns(8, "poll", json!({"output": status}), json!({})),
        line(TAG, 9, "user", json!([{"text": notice}])).with(json!({"subtype": "notification"})),
    ]);
    assert_eq!(
        rows(&scratch, TOOL_CALLS),
        [
            "dry failed 4 error: wet & cold of 1",
            "glob ok of 3",
            "mcp__ledger__post ok of 3",
            "read_file ok of 7",
            "ripen failed 2 of 1",
            "serve of 1",
            "web_fetch failed no such host of 3",
        ]
    );
    assert_eq!(rows(&scratch, "select result_bytes::varchar from tool_calls where tool = 'glob'"), ["12"]);
    assert_eq!(rows(&scratch, "select tool from tool_calls where was_asked"), ["mcp__ledger__post"]);
    assert_eq!(rows(&scratch, "select purpose from model_calls where output_tokens = 7"), ["wait"]);
}

#[test]
fn a_fork_pays_for_what_it_adds_and_a_summary_is_no_link_of_the_chain() {
    let summary = json!({"systemPayload": {"uiEvent": {"response_text": "<state_snapshot>a</state_snapshot>"}}});
    let lines = [
        line(TAG, 0, "user", json!([{"text": PRIVATE}])),
        response(TAG, 2, "q########0"),
        response(TAG, 4, "q########0").with(summary),
        line(TAG, 5, "system", json!([]))
            .with(json!({"subtype": "chat_compression", "systemPayload": {"info": {"triggerReason": "token_limit"}}})),
    ];
    let mut fork = lines.clone().map(|line| line.with(json!({"forkedFrom": {"sessionId": "q0000"}}))).to_vec();
    fork.extend([line(TAG, 10, "user", json!([{"text": PRIVATE}])), response(TAG, 12, "f########1")]);
    let fork: Vec<Value> = fork.into_iter().map(|line| line.with(json!({"sessionId": "fork"}))).collect();
    let scratch = home(&vec![(SESSION.replace("q0000", "fork"), jsonl(&fork)), (SESSION.into(), jsonl(&lines))]);
    assert_facts(
        &scratch,
        "
        call #1 q0000 lead qwen3-coder-plus 40/2/60/0 turn 1 1s fix
        call #2 q0000 lead qwen3-coder-plus 40/4/60/0 turn 1 1s fix alone
        call #3 fork lead qwen3-coder-plus 40/12/60/0 turn 2 after #1 1s fix compacted
        event compaction automatic
        session q0000 /p/café 1 turns
        session fork /p/café 1 turns
        ",
    );
    assert_eq!(rows(&scratch, "select duration_s::varchar from session_events where kind = 'compaction'"), ["1.0"]);
    assert!(scratch.ok(&["show", "q0000"]).contains("q0000.jsonl"));
}

#[test]
fn one_interruption_ends_all_the_calls_of_an_answer() {
    let error = json!({"error": "[Operation Cancelled] Reason: User intentionally cancelled. Stop."});
    let cancelled = |id| returns(2, id, error.clone(), json!({"status": "cancelled"}));
    let calls = ["a", "b"].map(|id| (id, "run_shell_command", json!({"command": "make", "timeout": 9000})));
    let scratch = session(&[asks(1, &calls), cancelled("a"), cancelled("b")]);
    assert_eq!(rows(&scratch, "select outcome from tool_calls"), ["killed", "killed"]);
    assert_eq!(rows(&scratch, "select distinct timeout_s::varchar from raw.tool_uses"), ["9.0"]);
    assert_eq!(rows(&scratch, "select kind from session_events"), ["interruption"]);
}

#[test]
fn a_childs_calls_with_the_same_counts_stay_apart_and_prose_is_no_skills_name() {
    let of_child = |second, like| {
        let mut call = response(TAG, like, "q0000#general-purpose-0123456789abcdef01234567#0");
        (call["uuid"], call["timestamp"]) = (json!(format!("u{second}")), json!(time(TAG, second)));
        call
    };
    let skill = asks(9, &[("s", "skill", json!({"skill": format!("{PRIVATE} words")}))]);
    let scratch = session(&[of_child(1, 1), of_child(2, 2), of_child(3, 1), skill]);
    assert_eq!(rows(&scratch, "select count(*) from model_calls where is_subagent"), ["3"]);
    assert_eq!(rows(&scratch, "select tool, skill from tool_calls"), ["skill -"]);
}

#[test]
fn telemetry_in_a_file_of_its_own_adds_the_calls_that_no_message_shows() {
    let output =
        "Directory: .\nOutput (stdout and stderr combined): error: no pears\nExecution Error: (none)\nExit Code: 3";
    let lead = |second| response(TAG, second, "q0000########0");
    let scratch = session(&[]);
    let calls = || rows(&scratch, "select output_tokens, is_subagent from model_calls order by ts");
    let telemetry = SESSION.replace(".jsonl", ".telemetry.json");
    scratch.write(SESSION, jsonl(&[line(TAG, 0, "user", json!([{"text": PRIVATE}]))]));
    let answer = answer(TAG, 2, "run_shell_command", json!({"command": "make"}));
    scratch.write(&telemetry, jsonl(&[lead(1), lead(2).with(json!({"uuid": "told"}))]));
    assert_eq!(calls(), ["1 false"]);

    scratch.append(SESSION, jsonl(&[answer, result(TAG, 3, output)]));
    assert_eq!(calls(), ["1 false", "2 false"]);
    assert_eq!(rows(&scratch, "select exit_code, error_signature from tool_calls"), ["3 error: no pears"]);
    scratch.append(&telemetry, jsonl(&[response(TAG, 4, "q0000#scout#0")]));
    assert_eq!(calls(), ["1 false", "2 false", "4 true"]);

    // A copy that lacks the telemetry has the same calls.
    scratch.write("~/.qwen/projects/-p/chats/archive/q0000.jsonl", scratch.read(SESSION));
    assert_eq!(calls(), ["1 false", "2 false", "4 true"]);
}
