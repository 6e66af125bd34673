//! Cline's sessions, and its and Roo's tasks.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::Edit;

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
