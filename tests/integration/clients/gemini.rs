//! Gemini CLI's documents and lines.

use serde_json::{Value, json};

use super::{Files, assert_facts, home, time};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::{Edit, jsonl};
use crate::logs::rows;
use crate::scratch::Scratch;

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

const SESSION: &str = "~/.gemini/tmp/café/chats/session-s.jsonl";

fn session(lines: &[Value]) -> Scratch {
    let lines = [&[header("0000", "s")], lines].concat();
    home(&vec![(SESSION.into(), jsonl(&lines)), ("~/.gemini/tmp/café/.project_root".into(), "/p/café".into())])
}

fn ran(second: i64, name: &str, args: Value, output: &str) -> Value {
    call(time("0000", second), name, args, "success", json!({"output": output})).with(json!({"id": second}))
}

#[test]
fn a_history_that_is_written_anew_has_no_prompts_and_each_summary_counts_once() {
    let tag = "0000";
    let user = |second, text| message(tag, second, "user", text);
    let copied = |second, text| message(tag, second, "gemini", text);
    let removal = |seconds: &[i64]| json!({"$patch": {"removeIds": seconds.iter().map(|second| format!("{tag}-{second}")).collect::<Vec<_>>()}});
    let reopened = json!({"$set": {"sessionId": "s0000"}});
    let scratch = session(&[
        user(1, "what is a <state_snapshot>?"),
        answer(tag, 2),
        reopened.clone(),
        user(10, "<scratchpad/><state_snapshot>one"),
        copied(11, "noted"),
        user(12, "what is a state snapshot?"),
        removal(&[1, 2]),
        user(13, PRIVATE),
        answer(tag, 14),
        // Shortening the outputs copies everything, the summary too.
        user(20, "<scratchpad/><state_snapshot>one"),
        copied(21, "noted"),
        user(22, PRIVATE),
        copied(23, PRIVATE),
        removal(&[10, 11, 12, 13, 14]),
        message(tag, 24, "info", PRIVATE),
        user(25, "killed before its answer"),
        reopened.clone(),
        removal(&[24]),
        user(30, PRIVATE),
        answer(tag, 31),
        reopened.clone(),
        user(40, "a summary without its tags"),
        copied(41, "Got it. Thanks for the additional context!"),
        removal(&[20, 21, 22, 23, 25, 30, 31]),
        message(tag, 39, "info", "Context compressed from 60% to 5%."),
        answer(tag, 42).without("model"),
        reopened,
        user(50, "a summary without its tags"),
        copied(51, "Got it. Thanks for the additional context!"),
        message(tag, 52, "info", ""),
    ]);
    assert_facts(
        &scratch,
        "
        call #1 s0000 lead gemini-2.5-pro 41/102/60/0 turn 1 1s
        call #2 s0000 lead gemini-2.5-pro 41/114/60/0 turn 2 after #1 1s compacted
        call #3 s0000 lead gemini-2.5-pro 41/131/60/0 turn 4 after #2 1s
        call #4 s0000 lead gemini-2.5-pro 41/142/60/0 turn 4 after #3 2s compacted
        event compaction
        event compaction automatic
        event compaction manual
        session s0000 /p/café 4 turns
        ",
    );
    assert_eq!(
        rows(&scratch, "select output_tokens || disturbance from raw.responses where disturbance <> ''"),
        ["131resume"]
    );
}

#[test]
fn the_clients_own_texts_are_no_prompts_and_the_start_is_itemised() {
    let tag = "0000";
    let user = |second, text| message(tag, second, "user", text);
    let rules = "--- Context from: /p/café/GEMINI.md ---\nrules\n--- End of Context from: /p/café/GEMINI.md ---";
    let scratch = session(&[
        user(0, &format!("<session_context>\n{rules}\n</session_context>")),
        user(1, "<hook_context>one</hook_context>"),
        user(2, "<hook_context>three</hook_context>\n\nprune"),
        answer(tag, 3),
        user(4, "Here is the user's editor context as a JSON object."),
        user(5, "[System: You returned an empty response.]"),
        user(6, "Please continue."),
        message(tag, 7, "warning", "Agent execution blocked: run the tests"),
        user(8, "run the tests"),
        user(9, "Please continue. Plums next."),
        user(10, "System: Debian. Why does it fail?"),
        user(11, "I ran the following shell command: make"),
        user(30, "Please continue."),
    ]);
    let prompts = rows(&scratch, "select second(ts)::varchar from session_events order by ts");
    assert_eq!(prompts, ["2", "9", "10", "11", "30"]);
    assert_eq!(
        rows(&scratch, "select concat_ws(' ', kind, name, bytes) from start_parts where bytes > 0 order by 1"),
        ["hook SessionStart 68", "instructions GEMINI.md 94"]
    );
}

#[test]
fn results_are_read_inside_their_wrappers() {
    let tag = "0000";
    let shell = |second, command: &str, output: &str| {
        let wrapped =
            format!("<untrusted_context>\n{output}\n</untrusted_context>\n\n<hook_context>a\nb\nc</hook_context>");
        ran(second, "run_shell_command", json!({"command": command}), &wrapped)
    };
    let error = |name, text: &str| call(time(tag, 2), name, json!({}), "error", json!({"error": text}));
    let quoted = json!([{"functionResponse": {"response": {"content": [{"text": "the ledger is locked"}]}}}]);
    let asked = json!({"args": {"note": PRIVATE}});
    let mcp_error = format!("MCP tool 'post' reported tool error for function call: {asked} with response: {quoted}");
    let calls = [
        error("mcp_ledger_post", &mcp_error),
        error("write_file", &format!("Tool execution blocked: {PRIVATE}")),
        shell(3, "make", "Output: error: no pears\nExit Code: 3\nProcess Group PGID: 7"),
        shell(4, "ls", "Output: a\nExit Code: 1\nb\nProcess Group PGID: 8"),
        shell(5, "yes", "Output: y\nSignal: 9\nProcess Group PGID: 9"),
        shell(6, "vim", "Command was automatically cancelled because it exceeded the timeout."),
        shell(7, "ripen", "Command moved to background (PID: 60). Output hidden."),
        shell(8, "serve", "Command is running in background. PID: 61. Initial output:\n"),
    ];
    let listed = "- [PID 60] EXITED: `ripen` (Exit Code: 2)\n- [PID 61] RUNNING: `serve`";
    let polls = [
        ran(12, "read_background_output", json!({"pid": 60}), "Log is empty."),
        ran(13, "list_background_processes", json!({}), listed),
    ];
    let scratch =
        session(&[answer(tag, 1).with(json!({"toolCalls": calls})), answer(tag, 10).with(json!({"toolCalls": polls}))]);
    assert_eq!(
        rows(
            &scratch,
            "select concat_ws(' ', coalesce(command, tool), outcome, exit_code, error, error_signature) from tool_calls order by 1"
        ),
        [
            "list_background_processes ok",
            "ls ok 0",
            "make failed 3 exit code 3 error: no pears",
            "mcp__ledger__post failed the ledger is locked the ledger is locked",
            "read_background_output ok",
            "ripen failed 2 exit code 2",
            "serve",
            "vim killed",
            "write_file blocked blocked by a hook",
            "yes killed",
        ]
    );
    assert_eq!(rows(&scratch, "select purpose from model_calls order by ts offset 1"), ["wait"]);
    assert_eq!(rows(&scratch, "select command from tool_calls where kept_running order by 1"), ["ripen", "serve"]);
}

#[test]
fn a_subagent_has_ended_as_its_result_says_or_not_at_all() {
    let tag = "0000";
    let invoke = |second: i64, name: &str, output: &str| {
        ran(second, "invoke_agent", json!({"agent_name": name, "prompt": name}), output).with(json!({"agentId": name}))
    };
    let finished = |reason| format!("Subagent 'x' finished.\nTermination Reason: {reason}\nResult:\nerror: {PRIVATE}");
    let calls = [
        invoke(3, "done", &finished("GOAL")),
        invoke(4, "tired", &finished("MAX_TURNS")),
        invoke(5, "stopped", &finished("ABORTED")),
        invoke(6, "cut", r#"Subagent 'cut' failed. Error: {"error":{"code":429}}"#),
        json!({"id": "open", "name": "invoke_agent", "args": {"agent_name": "lost", "prompt": "look"}, "status": "scheduled"}),
    ];
    let scratch = session(&[answer(tag, 1).with(json!({"toolCalls": calls}))]);
    for (second, id) in [(2, "cut"), (3, "other")] {
        let texts =
            json!({"content": [{"text": "\n<loaded_context>"}, {"text": if id == "cut" { id } else { "look" }}]});
        let lines = [
            header(tag, "").with(json!({"sessionId": id, "kind": "subagent"})),
            message(tag, second, "user", "").with(texts),
            answer(tag, second + 10),
        ];
        scratch.write(format!("~/.gemini/tmp/café/chats/s0000/{id}.jsonl"), jsonl(&lines));
    }
    assert_eq!(
        rows(&scratch, "select concat_ws(' ', agent, outcome, output_tokens) from dispatches order by 1"),
        ["cut failed 112", "done ok", "lost unfinished 113", "stopped killed", "tired failed"]
    );
    assert_eq!(rows(&scratch, "select agent || ' ' || kind from session_events"), ["cut api-error"]);
    assert!(!rows(&scratch, "select t::varchar from tool_calls as t").concat().contains(PRIVATE));
}

#[test]
fn any_of_the_clients_files_may_name_the_folder_behind_a_hash() {
    let (_, text) = document("0000", &[answer("0000", 1)]);
    let old = (format!("~/.gemini/tmp/{HASH}/chats/session-old.json"), text);
    let project = |scratch: &Scratch| rows(scratch, "select coalesce(project, 'none') from model_calls");
    for (file, text) in [
        ("projects.json", r#"{"projects": {"/p/caf\u00e9": "cafe"}}"#),
        ("trusted_hooks.json", r#"{"/p/café/": ["greet"]}"#),
        ("history/cafe/.project_root", "/p/café\n"),
        ("tmp/src/.project_root", "/p/café/src"),
    ] {
        assert_eq!(
            project(&home(&vec![old.clone(), (format!("~/.gemini/{file}"), text.into())])),
            ["/p/café"],
            "{file}"
        );
    }
    let scratch = home(&vec![old, ("~/.gemini/trustedFolders.json".into(), r#"{"/p/bar": "TRUST_FOLDER"}"#.into())]);
    assert_eq!(project(&scratch), ["none"]);
    scratch.write("~/.gemini/trustedFolders.json", "{\n// mine\n\"/p/café/src\": \"TRUST_PARENT\"}");
    assert_eq!(project(&scratch), ["/p/café"]);
}
