//! Gemini CLI's documents and lines.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};

/// The SHA-256 of `/p/café`.
const HASH: &str = "86ce3feee8fb9122632963207fba01a02a965c9f3ec7c7cee13fd8347eaf9ff2";

fn message(tag: &str, second: i64, role: &str, text: &str) -> Value {
    json!({"id": format!("{tag}-{second}"), "timestamp": time(tag, second), "type": role, "content": [{"text": text}]})
}

fn answer(tag: &str, second: i64) -> Value {
    let tokens = json!({"input": 100, "output": second, "cached": 60, "thoughts": 100, "tool": 1});
    message(tag, second, "gemini", PRIVATE).with(json!({"model": "gemini-2.5-pro", "tokens": tokens}))
}

fn call(ended: String, name: &str, args: Value, status: &str, response: Value) -> Value {
    let result = json!([{"functionResponse": {"name": name, "response": response}}]);
    json!({"id": name, "name": name, "args": args, "status": status, "timestamp": ended, "result": result})
}

fn header(tag: &str, id: &str) -> Value {
    json!({"sessionId": format!("{id}{tag}"), "projectHash": HASH, "startTime": time(tag, 0)})
}

fn document(tag: &str, messages: &[Value]) -> (String, String) {
    let text = serde_json::to_string_pretty(&header(tag, "old").with(json!({"messages": messages}))).unwrap();
    (format!("~/.gemini/tmp/hash{tag}/chats/session-old.json"), text)
}

pub fn example(tag: &str) -> Files {
    let output =
        json!({"output": format!("Output: {PRIVATE}\nerror: bad token {SECRET}\nExit Code: 2\nProcess Group PGID: 7")});
    let failed =
        call(time(tag, 4), "run_shell_command", json!({"command": format!("deploy {SECRET}")}), "success", output);
    let context = message(tag, 0, "user", "<session_context>\n- **Workspace Directories:**\n  - /p/café\n");
    let lines = [
        header(tag, "new"),
        json!({"$set": {"messages": [context]}}),
        message(tag, 1, "user", PRIVATE),
        answer(tag, 2),
        answer(tag, 2).with(json!({"toolCalls": [failed]})),
    ];
    let read = call(
        time(tag, 93),
        "read_file",
        json!({"file_path": "/p/café/a.rs"}),
        "success",
        json!({"output": "Exit Code: 1"}),
    );
    vec![
        (format!("~/.gemini/tmp/café{tag}/chats/session-new.jsonl"), jsonl(&lines)),
        document(tag, &[message(tag, 90, "user", PRIVATE), answer(tag, 92).with(json!({"toolCalls": [read]}))]),
    ]
}

#[test]
fn rewinds_compactions_children_and_rewritten_documents_add_up() {
    let (tag, files) = ("0000", example("0000"));
    let scratch = home(&files);
    scratch.ok(&["ingest"]);
    let denied = json!({"error": "[Operation Cancelled] Reason: User denied execution."});
    let calls = [
        call(time(tag, 23), "mcp_git_hub_issues", json!({}), "cancelled", denied)
            .with(json!({"displayName": "issues (git_hub MCP Server)"})),
        call(
            time(tag, 30),
            "invoke_agent",
            json!({"agent_name": "scout", "prompt": "look"}),
            "success",
            json!({"output": "seen"}),
        )
        .with(json!({"agentId": "kid0000"})),
    ];
    let kept = [
        answer(tag, 2),
        message(tag, 40, "user", "<state_snapshot>"),
        message(tag, 41, "user", PRIVATE),
        message(tag, 42, "gemini", ""),
    ];
    let more = [
        message(tag, 10, "user", PRIVATE),
        answer(tag, 11),
        json!({"$rewindTo": "0000-10"}),
        message(tag, 20, "user", PRIVATE),
        answer(tag, 22).with(json!({"toolCalls": calls})),
        json!({"$set": {"messages": kept}}),
        answer(tag, 43),
        message(tag, 44, "info", "Request cancelled."),
    ];
    scratch.append(&files[0].0, jsonl(&more));
    let child =
        [header(tag, "kid").with(json!({"kind": "subagent"})), message(tag, 24, "user", "look"), answer(tag, 25)];
    scratch.write("~/.gemini/tmp/café0000/chats/new0000/kid0000.jsonl", jsonl(&child));
    scratch.write("~/.gemini/tmp/café0000/.project_root", "/p/café\n");
    // The document loses its first call, and a copy of it is cut short.
    let (path, text) = document(tag, &[message(tag, 90, "user", PRIVATE), answer(tag, 95)]);
    scratch.write(&path, &text);
    scratch.write(path.replace("-old", "-torn"), &text[..200]);
    assert_facts(
        &scratch,
        "
        call #1 new0000 lead gemini-2.5-pro 41/102/60/0 turn 1 1s
        call #2 new0000 lead gemini-2.5-pro 41/111/60/0 turn 2 after #1 1s
        call #3 new0000 lead gemini-2.5-pro 41/122/60/0 turn 3 after #1 2s
        call #4 new0000 scout gemini-2.5-pro 41/125/60/0 turn 3 1s
        call #5 new0000 lead gemini-2.5-pro 41/143/60/0 turn 3 after #3 3s compacted
        call #6 old0000 lead gemini-2.5-pro 41/192/60/0 turn 1 2s
        call #7 old0000 lead gemini-2.5-pro 41/195/60/0 turn 1 5s
        tool of #1 lead run_shell_command shell deploy failed 2 (error: bad token ***)
        tool of #3 lead invoke_agent dispatch ok
        tool of #3 lead mcp__git_hub__issues mcp refused waited 1
        tool of #6 lead read_file read /p/café/a.rs ok
        dispatch scout ok 8s 125
        event compaction
        event interruption
        session new0000 /p/café 3 turns
        session old0000 /p/café 1 turns
        reject the file is cut short, so the JSON that starts here does not end
        ",
    );
}
