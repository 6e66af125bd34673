//! OpenCode's tables and files.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::Edit;
use crate::logs::rows;
use crate::scratch::assert_has;

const DATABASE: &str = "~/.local/share/opencode/opencode-0000.db";

const SCHEMA: &str = "pragma journal_mode = wal;
create table session (id, parent_id, directory, version, title, time_created, time_updated);
create table message (id, session_id, time_created, time_updated, data);
create table part (id, message_id, session_id, time_updated, data);
create table session_message (id, session_id, type, seq, time_updated, data);
";

fn session(table: &str, id: &str, parent: &str, created: i64) -> String {
    format!("insert into {table} values ('{id}', {parent}, '/p/café', '1.18.0', '{PRIVATE}', {created}, 0);\n")
}

fn message(session: &str, data: &Value, parts: &[Value]) -> String {
    let (created, mut sql) = (&data["time"]["created"], String::new());
    for (at, part) in parts.iter().enumerate() {
        sql += &format!(
            "insert into part values ('{session}{created}{at}', '{session}{created}', '{session}', 0, '{part}');\n"
        );
    }
    sql + &format!("insert into message values ('{session}{created}', '{session}', {created}, 0, '{data}');\n")
}

fn prompt(tag: &str, session: &str, second: i64) -> String {
    message(
        session,
        &json!({"role": "user", "time": {"created": ms(tag, second)}}),
        &[json!({"type": "text", "text": PRIVATE})],
    )
}

fn tokens(output: i64) -> Value {
    json!({"input": 40, "output": output, "reasoning": 1, "cache": {"read": 60, "write": 5}})
}

fn answer(tag: &str, second: i64) -> Value {
    let time = json!({"created": ms(tag, second), "completed": ms(tag, second + 3)});
    json!({"role": "assistant", "modelID": "claude-sonnet-4-5", "agent": "scout", "cost": 0.5, "time": time, "tokens": tokens(second)})
}

fn tool(tag: &str, second: i64, name: &str, state: Value) -> Value {
    let state =
        json!({"status": "completed", "time": {"start": ms(tag, second), "end": ms(tag, second + 1)}}).with(state);
    json!({"type": "tool", "tool": name, "callID": "call_0", "state": state})
}

fn opening(tag: &str, id: &str) -> String {
    let output = format!("{PRIVATE}\nerror: bad token {SECRET}");
    let failed = tool(
        tag,
        3,
        "bash",
        json!({"input": {"command": format!("deploy {SECRET}")}, "output": output, "metadata": {"exit": 2}}),
    );
    prompt(tag, id, 1) + &message(id, &answer(tag, 2), &[failed])
}

pub fn example(tag: &str) -> Files {
    let id = format!("ses{tag}");
    let credential = format!("create table credential as select '{SECRET}' as value;\n");
    vec![(
        DATABASE.replace("0000", tag),
        [SCHEMA, &credential, &session("session", &id, "null", ms(tag, 0)), &opening(tag, &id)].concat(),
    )]
}

#[test]
fn three_generations_forks_and_children_count_once() {
    let (tag, mut files) = ("0000", example("0000"));
    let step = |output| json!({"type": "step-finish", "tokens": tokens(output)});
    let refused = tool(
        tag,
        11,
        "edit",
        json!({"status": "error", "input": {"filePath": "a.rs"}, "error": "The user rejected permission to use this"}),
    );
    let task = tool(
        tag,
        13,
        "task",
        json!({"input": {"subagent_type": "scout", "prompt": "x"}, "metadata": {"sessionId": "kid"}}),
    );
    let held_reasoning = answer(tag, 13).with(json!({"tokens": {"total": 40 + 13 + 65}}));
    let newest = answer(tag, 40).without("modelID").with(json!({"model": {"id": "claude-sonnet-4-5"}, "content": [{
        "type": "tool", "id": "call_0", "name": "shell", "time": {"ran": ms(tag, 41), "completed": ms(tag, 42)},
        "state": {"status": "error", "input": {"command": "make test"}, "error": {"message": "Tool execution aborted"}},
    }]}));
    files[0].1 += &[
        message("ses0000", &answer(tag, 10), &[refused, step(7), task.with(json!({"callID": "call_1"})), step(10)]),
        message("ses0000", &json!({"role": "user", "time": {"created": ms(tag, 19)}}), &[json!({"type": "compaction", "auto": false})]),
        message("ses0000", &answer(tag, 20).with(json!({"summary": true})), &[]),
        session("session", "kid", "'ses0000'", ms(tag, 13)) + &message("kid", &held_reasoning, &[]),
        session("session", "fork", "null", ms(tag, 30)) + &opening(tag, "fork") + &message("fork", &answer(tag, 31), &[]),
        "create table session_v2 as select * from session where false;\n".into(),
        session("session", "moved", "null", ms(tag, 39)) + &message("moved", &answer(tag, 45), &[]),
        session("session_v2", "moved", "null", ms(tag, 39)),
        format!("insert into session_message values ('m', 'moved', 'assistant', 1, 0, '{newest}'), ('bad', 'moved', 'user', 2, 0, '{{');\n"),
    ]
    .concat();
    let in_storage =
        |path: &str, value: Value| (format!("~/.local/share/opencode/storage/{path}.json"), format!("{value:#}"));
    files.extend([
        in_storage(
            "session/p/ses_old",
            json!({"id": "ses_old", "directory": "/p/café", "version": "1.0.9", "time": {"created": ms(tag, 50)}}),
        ),
        in_storage("message/ses_old/msg_1", answer(tag, 51)),
        in_storage(
            "part/msg_1/prt_1",
            tool(tag, 52, "invalid", json!({"output": "The arguments provided to the tool are invalid"})),
        ),
    ]);
    let scratch = home(&files);
    scratch.ok(&["ingest"]);
    let (path, text) =
        in_storage("message/ses_old/msg_2", answer(tag, 55).with(json!({"error": {"name": "MessageAbortedError"}})));
    scratch.write(path, text);
    assert_facts(
        &scratch,
        "
        call #1 ses0000 lead claude-sonnet-4-5 40/3/60/5 turn 1 1s
        call #2 ses0000 lead claude-sonnet-4-5 40/8/60/5 turn 1 after #1 1s
        call #3 ses0000 lead claude-sonnet-4-5 40/11/60/5 turn 1 after #2 1s
        call #4 ses0000 scout claude-sonnet-4-5 40/13/60/5 turn 1 3s
        call #5 ses0000 lead claude-sonnet-4-5 40/21/60/5 turn 1 3s alone
        call #6 fork lead claude-sonnet-4-5 40/32/60/5 turn 1 after #1 3s
        call #7 moved lead claude-sonnet-4-5 40/41/60/5 1s
        call #8 ses_old lead claude-sonnet-4-5 40/51/60/5 1s
        call #9 ses_old lead claude-sonnet-4-5 40/55/60/5 after #8 3s
        tool of #1 lead bash shell deploy failed 2 (error: bad token ***)
        tool of #2 lead edit edit a.rs refused waited 1
        tool of #3 lead task dispatch ok
        tool of #7 lead shell shell make test killed
        tool of #8 lead invalid other failed (The arguments provided to the tool are invalid)
        dispatch scout ok 1s 13
        event compaction manual
        event interruption
        session ses0000 /p/café 1 turns
        session fork /p/café
        session moved /p/café
        session ses_old /p/café
        reject the row bad: its data is not valid JSON: it is cut short at column 1
        ",
    );
}

#[test]
fn a_database_is_read_with_its_log_and_is_neither_changed_nor_blocked() {
    let (tag, scratch) = ("0000", home(&example("0000")));
    let outputs = || {
        let before = scratch.snapshot("~/.local/share/opencode");
        let found = rows(&scratch, "select output_tokens from model_calls order by ts");
        assert!(scratch.snapshot("~/.local/share/opencode") == before);
        found
    };
    assert_eq!(outputs(), ["3"]);

    // Reading the files in this process would drop the writer's locks, so another one compares them.
    let digest = || {
        std::process::Command::new("sh")
            .args(["-c", "cksum *"])
            .current_dir(scratch.path("~/.local/share/opencode"))
            .output()
            .unwrap()
            .stdout
    };
    let writer = Connection::open(scratch.path(DATABASE)).unwrap();
    writer.execute_batch(&message("ses0000", &answer(tag, 10).without("tokens"), &[])).unwrap();
    scratch.ok(&["ingest"]);
    writer
        .execute_batch(&format!("update message set data = '{}' where time_created = {}", answer(tag, 10), ms(tag, 10)))
        .unwrap();
    writer
        .execute_batch(&format!("delete from part; begin immediate; {}", message("ses0000", &answer(tag, 20), &[])))
        .unwrap();
    let before = digest();
    assert_eq!(
        rows(&scratch, "select output_tokens from model_calls union all select count(*) from tool_calls order by 1"),
        ["1", "3", "11"]
    );
    assert!(!before.is_empty() && digest() == before);
    writer.execute_batch("commit").unwrap();

    // A backup has the log but not its index. Beside it lies a file that is no database.
    for suffix in ["", "-wal"] {
        scratch.write(
            format!("~/backup/any.sqlite{suffix}"),
            std::fs::read(scratch.path(format!("{DATABASE}{suffix}"))).unwrap(),
        );
    }
    let before = scratch.snapshot("~/backup");
    assert_has(scratch.ok(&["ingest", scratch.path("~/backup/any.sqlite").to_str().unwrap()]), "3 model calls");
    assert!(scratch.snapshot("~/backup") == before);
    scratch.write("~/.local/share/kilo/kilo.db", [7; 5000]);
    assert_has(scratch.run(&["ingest"]).expect(0).stderr, "kilo.db:1: the database is damaged");
}
