//! Cline's sessions, and its and Roo's tasks.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::Edit;
use crate::logs::rows;

const CLINE: &str = "~/.config/Code/User/globalStorage/saoudrizwan.claude-dev";
const ROO: &str = "~/Library/Application Support/Cursor/User/globalStorage/rooveterinaryinc.roo-cline";

fn says(tag: &str, second: i64, kind: &str, text: &str) -> Value {
    json!({"ts": ms(tag, second), "type": "say", "say": kind, "text": text})
}

fn counts(input: i64, output: i64) -> Value {
    json!({"tokensIn": input, "tokensOut": output, "cacheReads": 60, "cacheWrites": 5, "cost": 0.5})
}

fn request(tag: &str, second: i64, sent: &str) -> Value {
    let sent =
        format!("{sent}\n<environment_details>\n# Current Working Directory (/p/café) Files\n</environment_details>");
    let text = counts(100, second).with(json!({"request": sent})).to_string();
    says(tag, second, "api_req_started", &text).with(json!({"modelInfo": {"modelId": "claude-sonnet-4-5"}}))
}

fn task(tag: &str) -> Vec<Value> {
    let result = format!(
        "[execute_command for 'deploy'] Result:\nCommand failed with exit code 2.\nOutput:\n{PRIVATE}\nerror: bad token {SECRET}"
    );
    vec![
        says(tag, 0, "text", PRIVATE),
        request(tag, 1, PRIVATE),
        says(tag, 2, "command", &format!("deploy {SECRET}")),
        request(tag, 4, &result),
    ]
}

fn message(tag: &str, second: i64, role: &str, block: Value) -> Value {
    let metrics =
        json!({"inputTokens": 100, "outputTokens": second, "cacheReadTokens": 60, "cacheWriteTokens": 5, "cost": 0.5});
    let message = json!({"id": format!("{tag}-{second}"), "role": role, "ts": ms(tag, second), "content": [block]});
    if role == "user" {
        message
    } else {
        message.with(json!({"modelInfo": {"id": "claude-sonnet-4-5"}, "metrics": metrics}))
    }
}

fn session(tag: &str, id: &str, began: i64, messages: &[Value]) -> Files {
    let file = |end: &str, value: Value| (format!("~/.cline/data/sessions/{id}/{id}{end}"), value.to_string());
    vec![
        file(".json", json!({"session_id": id, "cwd": "/p/café", "started_at": time(tag, began)})),
        file(".messages.json", json!({"agent": "lead", "sessionId": id, "messages": messages})),
    ]
}

fn opening(tag: &str) -> Vec<Value> {
    vec![
        message(tag, 50, "user", json!({"type": "text", "text": PRIVATE})),
        message(
            tag,
            51,
            "assistant",
            json!({"type": "tool_use", "id": "a", "name": "run_commands", "input": {"commands": ["cd x", "make test"]}}),
        ),
        message(
            tag,
            52,
            "user",
            json!({"type": "tool_result", "tool_use_id": "a", "content": [
                {"result": PRIVATE, "success": true}, {"error": "Command exited with code 3", "result": "error: no rule", "success": false},
            ]}),
        ),
    ]
}

pub fn example(tag: &str) -> Files {
    let mut files = session(tag, &format!("s{tag}"), 50, &opening(tag));
    files.push((format!("{CLINE}/tasks/t{tag}/ui_messages.json"), json!(task(tag)).to_string()));
    files
}

#[test]
fn forks_restored_checkpoints_and_children_count_once() {
    let (tag, mut files) = ("0000", example("0000"));
    let spawns = [
        message(
            tag,
            61,
            "assistant",
            json!({"type": "tool_use", "id": "a", "name": "spawn_agent", "input": {"task": "look"}}),
        ),
        message(tag, 65, "user", json!({"type": "tool_result", "tool_use_id": "a", "content": "{\"text\":\"seen\"}"})),
    ];
    files.extend(session(tag, "fork", 60, &[opening(tag), spawns.to_vec()].concat()));
    let child = [
        message(tag, 62, "user", json!({"type": "text", "text": "look"})).without("ts"),
        message(tag, 63, "assistant", json!({})),
    ];
    files.push((
        "~/.cline/data/sessions/fork/kid.messages.json".into(),
        json!({"agent": "subagent", "sessionId": "fork", "messages": child}).to_string(),
    ));

    let roo_request = |second| says(tag, second, "api_req_started", &counts(100, second).to_string());
    let sent = |second, block: Value| json!({"role": "user", "ts": ms(tag, second), "content": [block, {"type": "text", "text": "<environment_details><model>gpt-5</model>"}]});
    let denied = json!({"type": "tool_result", "content": "{\"status\":\"denied\",\"message\":\"The user denied this operation.\"}"});
    let (edit, launch) =
        (r#"{"tool":"appliedDiff","path":"a.rs"}"#, r#"{"tool":"newTask","mode":"Debug","content":"fix"}"#);
    let in_roo = |path: &str, value: Value| (format!("{ROO}/tasks/{path}.json"), value.to_string());
    files.extend([
        in_roo(
            "r/ui_messages",
            json!([
                says(tag, 70, "text", PRIVATE),
                roo_request(71),
                says(tag, 72, "tool", edit),
                roo_request(73),
                says(tag, 74, "tool", launch),
                roo_request(79)
            ]),
        ),
        in_roo("r/api_conversation_history", json!([sent(71, json!({})), sent(73, denied), sent(79, json!({}))])),
        in_roo("r/history_item", json!({"workspace": "/p/roo"})),
        in_roo("sub/ui_messages", json!([says(tag, 75, "text", "fix"), roo_request(76)])),
        in_roo("sub/history_item", json!({"workspace": "/p/roo", "parentTaskId": "r"})),
    ]);
    let scratch = home(&files);
    scratch.ok(&["ingest"]);
    // The sum holds the stored call of second 4, and one that was never seen.
    let folded = json!({"tokensIn": 130, "tokensOut": 11, "cacheReads": 60, "cacheWrites": 5});
    let mut entries = [&task(tag)[..3], &[says(tag, 9, "deleted_api_reqs", &folded.to_string())]].concat();
    for more in [says(tag, 10, "use_subagents", "{}"), says(tag, 12, "subagent_usage", &counts(7, 8).to_string())] {
        entries.push(more);
        scratch.write(&files[2].0, json!(entries).to_string());
        scratch.ok(&["ingest"]);
    }
    assert_facts(
        &scratch,
        "
        call #1 t0000 lead claude-sonnet-4-5 100/1/60/5 turn 1 1s
        call #2 t0000 lead claude-sonnet-4-5 100/4/60/5 turn 1 after #1 0s
        call #3 s0000 lead claude-sonnet-4-5 35/51/60/5 turn 1 1s
        call #4 fork lead claude-sonnet-4-5 35/61/60/5 turn 1 after #3 9s
        call #5 fork spawn_agent claude-sonnet-4-5 35/63/60/5 turn 1 0s
        call #6 r lead gpt-5 35/71/60/5 turn 1 1s
        call #7 r lead gpt-5 35/73/60/5 turn 1 after #6 1s
        call #8 r Debug 35/76/60/5 turn 1 0s
        call #9 r lead gpt-5 35/79/60/5 turn 1 after #7 0s
        total lead claude-sonnet-4-5 30/7/0/0
        total use_subagents claude-sonnet-4-5 7/8/60/5
        tool of #1 lead command shell deploy failed 2 (error: bad token ***)
        tool of #1 lead use_subagents dispatch unfinished
        tool of #3 lead run_commands shell make test failed 3 (error: no rule)
        tool of #4 lead spawn_agent dispatch ok
        tool of #6 lead appliedDiff edit a.rs refused waited 1
        tool of #7 lead newTask dispatch ok
        dispatch use_subagents unfinished 8
        dispatch spawn_agent ok 4s 63
        dispatch Debug ok 5s 76
        session t0000 /p/café 1 turns
        session fork /p/café
        session s0000 /p/café 1 turns
        session r /p/roo 1 turns lower bound
        ",
    );
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A call at this second, and its result one second later.
fn used(second: i64, tool: &str, input: Value, result: Value) -> Vec<Value> {
    let id = format!("call{second}");
    let is_error = result.get("error").is_some();
    let content = if result.is_array() { result } else { json!(result.to_string()) };
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error});
    vec![
        message("0000", second, "assistant", json!({"type": "tool_use", "id": id, "name": tool, "input": input})),
        message("0000", second + 1, "user", result),
    ]
}

fn child(role: &str, id: &str, name: &str, messages: &[Value]) -> (String, String) {
    let origin = json!({"parentThreadId": "s", "subagent": name});
    let file = json!({"agent": role, "system_prompt": "Work hard.", "sessionId": format!("s__{id}"), "origin": origin, "messages": messages});
    (format!("~/.cline/data/sessions/s/{id}.messages.json"), file.to_string())
}

#[test]
fn subagents_and_teammates_belong_to_their_lead_and_end_as_they_did() {
    let said = |second, role, words| message("0000", second, role, text(words));
    let ended = |reason| json!({"text": PRIVATE, "finishReason": reason});
    let hand_over =
        |second, task| used(second, "team_run_task", json!({"agentId": "bob", "task": task}), json!({"mode": "async"}));
    let lead = [
        vec![said(1, "user", PRIVATE)],
        used(2, "spawn_agent", json!({"task": "look"}), ended("max_iterations")),
        used(10, "subagent_picker", json!({"prompt": "pick"}), ended("aborted")),
        hand_over(20, "dig"),
        hand_over(30, "sow"),
        hand_over(40, "reap"),
        used(50, "team_await_runs", json!({}), json!([])),
    ];
    let outage =
        said(35, "assistant", "overloaded").without("metrics").with(json!({"metadata": {"displayRole": "error"}}));
    let dug = [said(22, "user", "dig"), said(25, "assistant", PRIVATE)];
    let mail = said(32, "user", "[MAILBOX] You have 1 unread message(s):\nhurry\n---\n\nsow");
    let mut files = session("0000", "s", 0, &lead.concat());
    files.extend([
        child("subagent", "kid", "kid", &[said(4, "user", "look"), said(5, "assistant", PRIVATE)]),
        child("teammate", "bob__z", "bob", &dug),
        child("teammate", "bob__a", "bob", &[&dug[..], &[mail, outage]].concat()),
        child("teammate", "bob__b", "bob", &[]),
    ]);
    let scratch = home(&files);
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-sonnet-4-5 35/2/60/5 turn 1 1s
        call #2 s spawn_agent claude-sonnet-4-5 35/5/60/5 turn 1 1s
        call #3 s lead claude-sonnet-4-5 35/10/60/5 turn 1 after #1 7s
        call #4 s lead claude-sonnet-4-5 35/20/60/5 turn 1 after #3 9s
        call #5 s bob claude-sonnet-4-5 35/25/60/5 turn 1 3s
        call #6 s lead claude-sonnet-4-5 35/30/60/5 turn 1 after #4 9s
        call #7 s lead claude-sonnet-4-5 35/40/60/5 turn 1 after #6 9s
        call #8 s lead claude-sonnet-4-5 35/50/60/5 turn 1 after #7 9s
        tool of #1 lead spawn_agent dispatch failed (the subagent ended with max_iterations)
        tool of #3 lead subagent_picker dispatch killed
        tool of #4 lead team_run_task dispatch ok
        tool of #6 lead team_run_task dispatch ok
        tool of #7 lead team_run_task dispatch ok
        tool of #8 lead team_await_runs other ok
        dispatch spawn_agent failed 1s 5
        dispatch picker killed 1s
        dispatch bob ok 5s 25
        dispatch bob failed 5s
        dispatch bob unfinished
        event api-error
        session s /p/café 1 turns lower bound
        ",
    );
    assert_eq!(rows(&scratch, "select purpose from model_calls where output_tokens = 50"), ["wait"]);
    let start = "select kind || ' ' || bytes from start_parts where agent = 'spawn_agent' and bytes > 0 order by kind";
    assert_eq!(rows(&scratch, start), ["client 10", "prompt 4"]);
}

#[test]
fn a_session_has_only_the_persons_prompts_and_its_tools_own_output() {
    let said = |second, words: &str| message("0000", second, "user", text(words));
    let aside = |second, words| said(second, words).with(json!({"metadata": {"userRunSpan": 0}}));
    let run = |second, result| {
        used(second, "run_commands", json!({"commands": [{"command": "make", "args": ["test"]}]}), result)
    };
    let unapproved = |reason: &str| json!({"error": format!("{reason} -- NOT a tool or system failure. Clarify.")});
    let exited = "Command exited with code 2";
    let messages = [
        vec![said(1, PRIVATE)],
        run(2, json!([{"result": format!("[{exited}]\nerror: no rule"), "error": exited, "success": false}])),
        run(4, unapproved(&format!("{PRIVATE}\nnot now"))),
        run(6, unapproved("Tool \"run_commands\" requires approval in a TTY session")),
        run(8, json!([{"result": "", "error": "Command failed: Command was aborted", "success": false}])),
        run(10, json!([{"result": "[Command is still running. Output will continue in log]", "success": true}])),
        used(12, "books__post", json!({}), json!({"content": [text("the books are locked")], "isError": true})),
        vec![
            aside(14, "Keep it short."),
            said(15, "<user_input mode=\"act\">System-delivered teammate async run updates:\n- done</user_input>"),
            said(16, "Detected 3 consecutive identical calls to `run_commands`; consider trying a different approach."),
            aside(17, "<user_input mode=\"act\">Detected 3 bugs, so stop.</user_input>"),
        ],
        used(20, "submit_and_exit", json!({"summary": PRIVATE}), json!("Submitted")),
    ];
    let mut files = session("0000", "s", 0, &messages.concat());
    let manifest = json!({"cwd": "/p", "started_at": time("0000", 0), "metadata": {"git": {"branch": "pears"}}});
    files[0].1 = manifest.to_string();
    let scratch = home(&files);
    scratch.ok(&["ingest"]);
    // The compaction's file comes by itself, and a fork is given a copy.
    let summary = json!({"role": "user", "metadata": {"kind": "compaction_summary", "generatedAt": ms("0000", 19)}});
    let compacted = json!({"updated_at": time("0000", 29), "messages": [summary]}).to_string();
    for (path, text) in session("0000", "fork", 30, &messages.concat()) {
        scratch.write(&path, text);
    }
    for id in ["s", "fork"] {
        scratch.write(format!("~/.cline/data/sessions/{id}/{id}.compaction.json"), &compacted);
    }
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-sonnet-4-5 35/2/60/5 turn 1 1s pears
        call #2 s lead claude-sonnet-4-5 35/4/60/5 turn 1 after #1 1s pears
        call #3 s lead claude-sonnet-4-5 35/6/60/5 turn 1 after #2 1s pears
        call #4 s lead claude-sonnet-4-5 35/8/60/5 turn 1 after #3 1s pears
        call #5 s lead claude-sonnet-4-5 35/10/60/5 turn 1 after #4 1s pears
        call #6 s lead claude-sonnet-4-5 35/12/60/5 turn 1 after #5 1s pears
        call #7 s lead claude-sonnet-4-5 35/20/60/5 turn 2 after #6 1s pears compacted
        tool of #1 lead run_commands shell make test failed 2 (error: no rule)
        tool of #2 lead run_commands shell make test refused waited 1
        tool of #3 lead run_commands shell make test blocked
        tool of #4 lead run_commands shell make test killed
        tool of #5 lead run_commands shell make test
        tool of #6 lead mcp__books__post mcp failed (the books are locked)
        event interruption
        event compaction automatic
        session fork /p
        session s /p 2 turns
        ",
    );
    assert_eq!(rows(&scratch, "select result_bytes from tool_calls where exit_code = 2"), ["14"]);
}

#[test]
fn a_task_pairs_each_result_with_its_call_though_some_have_no_entry() {
    let says = |second, kind, text: &str| says("0000", second, kind, text);
    let error = |text: &str| format!("The tool execution failed with the following error:\n<error>\n{text}\n</error>");
    let read = json!({"tool": "readFile", "path": "a.rs"}).to_string();
    let reads = format!(
        "[read_file for 'gone.rs'] Result:\n{}\n\n[read_file for 'a.rs'] Result:\nfn a\n\n[read_file for 'key'] Result:\n{}",
        error("File not found"),
        error("Access to key is blocked by the .clineignore file settings."),
    );
    let ran = |result: &str| {
        format!(
            "[execute_command for 'make'] Result:\n{result}\n\nNew instructions for task continuation:\nerror: {PRIVATE}"
        )
    };
    let denied = ran(&error("Command execution blocked by CLINE_COMMAND_PERMISSIONS: make"));
    let hook = json!({"hookName": "PreToolUse", "status": "cancelled", "hasJsonResponse": true}).to_string();
    let entries = [
        says(0, "task", PRIVATE),
        request("0000", 1, PRIVATE),
        says(2, "tool", &read).with(json!({"partial": true})),
        says(3, "tool", &read),
        says(4, "clineignore_error", "key"),
        request("0000", 5, &reads),
        says(6, "command_permission_denied", "make"),
        // A request that failed is sent again with the same results.
        says(7, "api_req_started", &json!({"request": denied, "cancelReason": "streaming_failed"}).to_string()),
        says(8, "error_retry", r#"{"attempt":1}"#),
        says(9, "error_retry", r#"{"attempt":1,"failed":true}"#),
        says(10, "api_req_failed", "overloaded"),
        request("0000", 11, &denied),
        says(12, "use_mcp_server", r#"{"serverName":"books","toolName":"post"}"#),
        request(
            "0000",
            13,
            "[use_mcp_tool for 'books'] Result:\nError:\nthe books are locked\n\n# task_progress RECOMMENDED",
        ),
        says(14, "command", "make"),
        request(
            "0000",
            15,
            &ran("Command is still running in the user's terminal.\nHere's the output so far:\nexit code 1"),
        ),
        says(16, "command", "make"),
        request("0000", 17, &ran("Command failed with exit code 2.\nOutput:\nstopped")),
        says(19, "hook_status", &hook),
        says(18, "command", "make"),
    ];
    let chosen = |second, provider| json!({"ts": ms("0000", second), "model_provider_id": provider});
    let metadata = json!({"model_usage": [chosen(1, "anthropic"), chosen(17, "openai")]});
    let scratch = home(&vec![
        (format!("{CLINE}/tasks/t/ui_messages.json"), json!(entries).to_string()),
        (format!("{CLINE}/tasks/t/task_metadata.json"), metadata.to_string()),
    ]);
    assert_facts(
        &scratch,
        "
        call #1 t lead claude-sonnet-4-5 100/1/60/5 turn 1 2s
        call #2 t lead claude-sonnet-4-5 100/5/60/5 turn 1 after #1 0s
        call #3 t lead claude-sonnet-4-5 100/11/60/5 turn 1 after #2 1s
        call #4 t lead claude-sonnet-4-5 100/13/60/5 turn 1 after #3 1s
        call #5 t lead claude-sonnet-4-5 100/15/60/5 turn 1 after #4 1s
        call #6 t lead claude-sonnet-4-5 35/17/60/5 turn 1 after #5 1s
        tool of #1 lead readFile read a.rs ok
        tool of #1 lead readFile read gone.rs failed (File not found)
        tool of #1 lead readFile read key blocked
        tool of #2 lead command shell make blocked
        tool of #3 lead mcp__books__post mcp failed (the books are locked)
        tool of #4 lead command shell make
        tool of #5 lead command shell make failed 2
        tool of #6 lead command shell make blocked
        event api-error
        event api-error
        session t /p/café 1 turns
        ",
    );
    assert_eq!(rows(&scratch, "select result_bytes from tool_calls where exit_code = 2"), ["7"]);
}

#[test]
fn a_subtask_that_never_returns_is_unfinished_and_the_time_until_a_resume_is_no_tools() {
    let says = |second, kind, text: &str| says("0000", second, kind, text);
    let request = |second| says(second, "api_req_started", &counts(100, second).to_string());
    let launch = |second| says(second, "tool", r#"{"tool":"newTask","mode":"Code","content":"fix"}"#);
    let entries = [
        says(0, "text", PRIVATE),
        request(1),
        launch(2),
        says(8, "subtask_result", PRIVATE),
        request(9),
        launch(10),
        says(12, "subtask_result", "Task error: It was stopped and canceled by the user."),
        request(13),
        launch(14),
        says(900, "resume_task", ""),
        request(901),
        says(905, "condense_context", ""),
        says(906, "tool", r#"{"tool":"readFile","batchFiles":[{"path":"a.rs"}]}"#),
        request(908),
        says(909, "tool", r#"{"tool":"appliedDiff","path":"a.rs","diffStats":{"added":2,"removed":1}}"#),
        says(2000, "resume_task", ""),
        request(2001),
    ];
    let sent = |second, tool: &str, result: &str| {
        let call = json!({"type": "tool_use", "id": format!("call{second}"), "name": tool, "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": call["id"], "content": result});
        [
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "user", "ts": ms("0000", second), "content": [result]}),
        ]
    };
    let history = [
        sent(901, "new_task", "Task was interrupted before this tool call could be completed."),
        sent(908, "read_file", "File: a.rs\nStatus: Denied by user"),
        sent(2001, "apply_diff", r#"{"path":"a.rs","operation":"modified"}"#),
    ];
    let scratch = home(&vec![
        (format!("{ROO}/tasks/r/ui_messages.json"), json!(entries).to_string()),
        (format!("{ROO}/tasks/r/api_conversation_history.json"), json!(history.concat()).to_string()),
    ]);
    assert_facts(
        &scratch,
        "
        call #1 r lead 35/1/60/5 turn 1 1s
        call #2 r lead 35/9/60/5 turn 1 after #1 1s
        call #3 r lead 35/13/60/5 turn 1 after #2 1s
        call #4 r lead 35/901/60/5 turn 1 after #3 1s compacted
        call #5 r lead 35/908/60/5 turn 1 after #4 1s
        call #6 r lead 35/2001/60/5 turn 1 after #5 0s
        tool of #1 lead newTask dispatch ok
        tool of #2 lead newTask dispatch killed
        tool of #3 lead newTask dispatch unfinished
        tool of #4 lead readFile read a.rs refused waited 2
        tool of #5 lead appliedDiff edit a.rs ok +2-1
        dispatch Code ok 6s
        dispatch Code killed 2s
        dispatch Code unfinished
        event compaction automatic
        session r 1 turns lower bound
        ",
    );
    assert_eq!(rows(&scratch, "select duration_s::int from tool_calls where kind = 'edit'"), ["0"]);
}

#[test]
fn a_corrected_parser_replaces_what_it_reads_again_and_keeps_the_calls_that_are_gone() {
    let says = |second, kind, text: &str| says("0000", second, kind, text);
    let launch = says(6, "tool", r#"{"tool":"newTask","mode":"Code"}"#);
    let end = [request("0000", 5, ""), launch, says(8, "resume_task", ""), request("0000", 9, "")];
    let file = format!("{CLINE}/tasks/t/ui_messages.json");
    let scratch = home(&vec![(file.clone(), json!([task("0000"), end.to_vec()].concat()).to_string())]);
    scratch.ok(&["ingest"]);
    let misread = "
        insert into raw.session_events select * replace (key // 2 as key, 7 as turn) from raw.session_events;
        insert into raw.tool_results by name
        select key, ts, 'ok' as outcome, false as in_background, 0 as result_bytes, 0 as revision, source_id
        from raw.tool_uses where kind = 'dispatch';
        update raw.sources set parser_version = 0, stamp = 0";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(misread).unwrap();
    scratch.write(&file, json!([&task("0000")[..1], &end].concat()).to_string());
    assert_eq!(rows(&scratch, "select output_tokens from model_calls order by ts"), ["1", "4", "5", "9"]);
    assert_eq!(rows(&scratch, "select outcome from tool_calls order by ts"), ["failed", "unfinished"]);
    assert_eq!(rows(&scratch, "select turn from session_events"), ["1"]);
}
