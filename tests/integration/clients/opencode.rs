//! OpenCode's tables and files.

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{Files, assert_facts, home, ms};
use crate::every_source::{PRIVATE, SECRET};
use crate::logs::lines::Edit;
use crate::logs::rows;
use crate::scratch::{Scratch, assert_has};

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

const SECOND_SCHEMA: &str = "
create table session_v2 (id, parent_id, directory, version, title, time_created, time_updated);
create table session_message (id, session_id, type, seq, time_updated, data);
create table session_part (message_id, session_id, ordinal, time_updated, data);
";

/// The id of a tool call, as random as the providers make them.
const CALL_ID: &str = "toolu_01Xq7vKd93LmPz84RtWc5yHb";

fn at(second: i64) -> i64 {
    ms("0000", second)
}

fn first_generation(statements: &[String]) -> Scratch {
    let opening = [SCHEMA, &session("session", "s", "null", at(0)), &prompt("0000", "s", 1)].concat();
    home(&vec![(DATABASE.into(), opening + &statements.concat())])
}

fn second_generation(statements: &[String]) -> Scratch {
    let prompt = row("s", "user", 1, json!({"text": PRIVATE}));
    let opening = [SECOND_SCHEMA, &session("session_v2", "s", "null", at(0)), &prompt].concat();
    home(&vec![(DATABASE.into(), opening + &statements.concat())])
}

fn change(scratch: &Scratch, statements: &str) {
    Connection::open(scratch.path(DATABASE)).unwrap().execute_batch(statements).unwrap();
}

/// A message of 2.x, whose row was last written two seconds after it was created.
fn row(session: &str, kind: &str, second: i64, data: Value) -> String {
    let (data, updated) = (json!({"time": {"created": at(second)}}).with(data), at(second + 2));
    format!(
        "insert into session_message values ('{session}{second}', '{session}', '{kind}', {second}, {updated}, '{data}');\n"
    )
}

fn step(second: i64, content: &[Value]) -> Value {
    let model = json!({"id": "claude-sonnet-4-5"});
    answer("0000", second).without("modelID").with(json!({"model": model, "content": content}))
}

/// A call of 2.x that takes two seconds.
fn used(second: i64, name: &str, state: Value) -> Value {
    let (time, state) =
        (json!({"ran": at(second), "completed": at(second + 2)}), json!({"status": "completed"}).with(state));
    json!({"type": "tool", "id": format!("call_{second}"), "name": name, "time": time, "state": state})
}

fn texts(texts: &[&str]) -> Value {
    texts.iter().map(|text| json!({"type": "text", "text": text})).collect()
}

fn failing(kind: &str, message: &str) -> Value {
    json!({"status": "error", "error": {"type": kind, "message": message}})
}

#[track_caller]
fn assert_nothing_private(scratch: &Scratch) {
    for table in ["raw.sources", "tool_calls", "dispatches", "rejects", "raw.start_parts", "raw.session_names"] {
        let stored = rows(scratch, &format!("select t::varchar from {table} as t")).concat();
        assert!(!stored.contains(PRIVATE) && !stored.contains(SECRET), "{stored}");
    }
}

#[test]
fn the_configs_say_which_tools_are_from_mcp_servers() {
    let scratch = first_generation(&[]);
    let names = ["ledger_post", "ledger_eu_post", "day_book_add", "crates_count", "math_add", "apply_patch"];
    let calls = names.map(|name| tool("0000", 3, name, json!({})).with(json!({"callID": name})));
    let folder = scratch.path("~/orchard/src");
    change(&scratch, &message("s", &answer("0000", 2), &calls));
    change(&scratch, &format!("update session set directory = '{}'", folder.display()));
    let ledger = format!(r#""ledger": {{"headers": {{"key": "{SECRET}"}}, "timeout": {{env:WAIT}}}}"#);
    scratch
        .write("~/.config/opencode/opencode.jsonc", format!("// Mine.\n{{\"mcp\": {{{ledger}, \"apply\": {{}},}}}}"));
    scratch.write("~/orchard/.git/HEAD", "");
    scratch.write("~/orchard/opencode.json", r#"{"mcp": {"servers": {"ledger_eu": {}, "day.book": {}}}}"#);
    scratch.write("~/orchard/src/.opencode/opencode.json", format!("{{\"mcp\": {{\"crates\": {{\n\"key\": \"{SECRET}"));
    let tools = || rows(&scratch, "select tool || ' ' || kind from tool_calls order by 1");
    let mut expected = [
        "apply_patch edit",
        "crates_count other",
        "math_add other",
        "mcp__day_book__add mcp",
        "mcp__ledger__post mcp",
        "mcp__ledger_eu__post mcp",
    ];
    assert_eq!(tools(), expected);
    let rejected = rows(&scratch, "select reason from rejects").concat();
    assert_has(&rejected, "src/.opencode/opencode.json is not valid JSON");
    assert_has(&rejected, "line 2");
    assert_nothing_private(&scratch);

    // A mended config explains one more name, and a server that is gone keeps its calls.
    scratch.write("~/orchard/src/.opencode/opencode.json", r#"{"mcp": {"crates": {}}}"#);
    scratch.write("~/orchard/opencode.json", "");
    change(&scratch, &prompt("0000", "s", 9));
    expected[1] = "mcp__crates__count mcp";
    expected.sort_unstable();
    assert_eq!(tools(), expected);
}

#[test]
fn a_script_is_counted_as_the_calls_that_it_made() {
    let script = |second, output: &str, error: bool, calls: &[(&str, &str)]| {
        let calls: Vec<Value> = calls.iter().map(|(tool, status)| json!({"tool": tool, "status": status})).collect();
        let state = json!({"content": texts(&[output]), "metadata": {"toolCalls": calls, "error": error}});
        row("s", "assistant", second, step(second, &[used(second + 1, "execute", state)]))
    };
    let printed = format!("it is locked\n\nLogs:\nerror: {PRIVATE}");
    let scratch = second_generation(&[
        script(10, "12345", false, &[("ledger.get", "error"), ("fetch", "completed")]),
        script(20, &printed, true, &[("ledger.post", "error")]),
        script(30, "Error: no pears", true, &[("opencode.models", "completed")]),
        script(40, "Permission denied: safe_open", true, &[("safe.open", "error")]),
        script(50, "2", false, &[]),
    ]);
    assert_eq!(
        rows(&scratch, "select concat_ws(' ', tool, kind, outcome, error_signature) from tool_calls order by ts, tool"),
        [
            "fetch web ok",
            "mcp__ledger__get mcp failed",
            "mcp__ledger__post mcp failed it is locked",
            "execute other failed Error: no pears",
            "opencode.models other ok",
            "mcp__safe__open mcp blocked",
            "execute other ok",
        ]
    );
    assert_eq!(rows(&scratch, "select sum(result_bytes) from tool_calls group by ts order by ts limit 1"), ["5"]);
    assert_nothing_private(&scratch);
}

#[test]
fn a_call_whose_tool_still_runs_has_no_counts_until_it_ends() {
    let running = used(3, "execute", json!({"status": "running", "input": {"code": "x"}})).with(json!({"id": CALL_ID}));
    let open = step(2, &[]).without("tokens").with(json!({"time": {"created": at(2)}}));
    let scratch = second_generation(&[row("s", "assistant", 2, open)]);
    assert_facts(&scratch, "session s /p/café 1 turns");
    change(&scratch, &format!("insert into session_part values ('s2', 's', 0, 0, '{running}')"));
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-sonnet-4-5 ? turn 1 1s lower bound
        tool of #1 lead execute other unfinished
        session s /p/café 1 turns lower bound
        ",
    );
    let state = json!({"metadata": {"toolCalls": [{"tool": "ledger.post", "status": "completed"}]}});
    let ended = row("s", "assistant", 2, step(2, &[used(3, "execute", state).with(json!({"id": CALL_ID}))]));
    change(&scratch, &format!("delete from session_part; delete from session_message where seq = 2; {ended}"));
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-sonnet-4-5 40/3/60/5 turn 1 1s
        tool of #1 lead mcp__ledger__post mcp ok
        session s /p/café 1 turns
        ",
    );
}

#[test]
fn a_denial_in_the_second_generation_is_a_persons_only_if_one_was_asked() {
    let denied = |second, state| step(second, &[used(second + 1, "shell", state)]);
    let mut by_policy = denied(30, failing("permission.rejected", PRIVATE));
    by_policy["content"][0]["time"]["completed"] = json!(at(31) + 20);
    let interrupted = json!({"error": {"type": "aborted", "message": "Step interrupted"}});
    let steps = [
        denied(10, failing("permission.rejected", "Permission denied: shell")),
        denied(20, failing("permission.rejected", "This non-interactive run cannot ask the user for permission")),
        by_policy,
        denied(40, failing("permission.rejected", PRIVATE)),
        denied(50, failing("aborted", "The user declined this tool call")).with(interrupted),
        denied(60, failing("unknown", "Command cancelled")),
    ];
    let mut statements: Vec<String> = (1..).zip(steps).map(|(at, step)| row("s", "assistant", 10 * at, step)).collect();
    statements.push(row("s", "idle", 65, json!({"outcome": "interrupted"})));
    let scratch = second_generation(&statements);
    assert_eq!(
        rows(&scratch, "select outcome from tool_calls order by ts"),
        ["blocked", "blocked", "blocked", "refused", "refused", "killed"]
    );
    let interruptions = "select epoch_ms(ts) from session_events where kind = 'interruption'";
    assert_eq!(rows(&scratch, interruptions), [at(65).to_string()]);
    assert_nothing_private(&scratch);
}

#[test]
fn a_run_without_a_terminal_is_blocked_in_the_words_of_a_refusal() {
    let rejected = "The user rejected permission to use this specific tool call.";
    let instant = json!({"status": "error", "error": rejected, "time": {"start": at(3), "end": at(3) + 50}});
    let of_child = json!({"status": "error", "error": format!("Subagent failed (task_id: k): {rejected} {PRIVATE}")});
    let of_child = of_child.with(json!({"metadata": {"sessionId": "k"}}));
    let unasked = |session| message(session, &answer("0000", 2), &[tool("0000", 3, "bash", instant.clone())]);
    let scratch = first_generation(&[
        unasked("s"),
        message("s", &answer("0000", 10), &[tool("0000", 11, "bash", json!({"status": "error", "error": rejected}))]),
        message("s", &answer("0000", 20), &[tool("0000", 21, "task", of_child)]),
        session("session", "fork", "null", at(30)) + &unasked("fork"),
        r#"alter table session add permission;
        update session set permission = '[{"permission": "question", "action": "deny"},
            {"permission": "plan_enter", "action": "deny"}]' where id = 's';"#
            .into(),
    ]);
    assert_eq!(rows(&scratch, "select outcome from tool_calls order by ts"), ["blocked", "refused", "failed"]);
    assert_nothing_private(&scratch);
}

#[test]
fn the_children_that_kilo_copies_into_a_fork_count_once() {
    let family = |parent: &str, child: &str, created| {
        let task = tool("0000", 3, "task", json!({"input": {"agent": "scout"}, "metadata": {"sessionId": child}}));
        message(parent, &answer("0000", 2), &[task])
            + &session("session", child, &format!("'{parent}'"), at(created))
            + &message(child, &answer("0000", 4), &[])
    };
    let scratch = first_generation(&[
        family("s", "kid", 3),
        session("session", "fork", "null", at(30)) + &family("fork", "copy", 31),
        session("session", "uncalled", "'s'", at(40)) + &message("uncalled", &answer("0000", 41), &[]),
    ]);
    let dispatches = "select concat_ws(' ', session_id, output_tokens) from dispatches order by started_at";
    assert_eq!(rows(&scratch, dispatches), ["s 5", "s 42"]);
}

#[test]
fn kilo_says_whether_a_person_allowed_a_call() {
    let allowed = |second, source| {
        let call = tool("0000", second + 1, "bash", json!({"metadata": {"approval": {"source": source}}}));
        message("s", &answer("0000", second), &[call])
    };
    let scratch = first_generation(&[allowed(10, "manual"), allowed(20, "global")]);
    assert_eq!(rows(&scratch, "select was_asked from raw.tool_results order by ts"), ["true", "false"]);
}

#[test]
fn a_commands_output_is_read_without_the_clients_words_on_it() {
    let results =
        "select concat_ws(' ', outcome, exit_code, result_bytes, error_signature) from tool_calls order by ts";
    let note = "<shell_metadata>\nshell tool terminated command after exceeding timeout 5000 ms.\n</shell_metadata>";
    let bash = |second, state| message("s", &answer("0000", second), &[tool("0000", second + 1, "bash", state)]);
    let scratch = first_generation(&[
        bash(10, json!({"input": {"command": "make", "timeout": 5000}, "output": format!("(no output)\n\n{note}")})),
        bash(20, json!({"input": {"command": "make"}, "output": "(no output)", "metadata": {"exit": 0}})),
    ]);
    assert_eq!(rows(&scratch, results), ["failed 0", "ok 0 0"]);
    assert_eq!(rows(&scratch, "select timeout_s::int from raw.tool_uses order by ts"), ["5", "120"]);

    let shell = |second, content: &[&str], metadata| {
        let state = json!({"input": {"command": "make"}, "content": texts(content), "metadata": metadata});
        row("s", "assistant", second, step(second, &[used(second + 1, "shell", state)]))
    };
    let left = |second, id| shell(second, &["Command moved"], json!({"status": "running", "shellID": id}));
    let notice = |second, id, state, exit: Option<i64>| {
        let text = format!("<shell id=\"{id}\" command=\"make\">\nerror: no plums\n\nExited with code 2\n</shell>");
        row("s", "synthetic", second, json!({"text": text, "metadata": {"shellID": id, "state": state, "exit": exit}}))
    };
    let scratch = second_generation(&[
        shell(10, &["error: no pears", "Exited with code 3"], json!({"exit": 3})),
        shell(20, &["1\n\nCommand exceeded timeout of 9 ms. Retry.", "Timed out"], json!({"timeout": true})),
        left(30, "a") + &left(40, "b") + &left(50, "c"),
        notice(60, "a", "completed", Some(2)) + &notice(61, "b", "cancelled", None),
    ]);
    assert_eq!(
        rows(&scratch, results),
        ["failed 3 15 error: no pears", "failed 1", "failed 2 0 error: no plums", "killed 0", "0"]
    );
}

#[test]
fn a_subagent_in_the_background_ends_with_its_notice_or_not_at_all() {
    let launch = |second, child: &str, status| {
        let input = json!({"agent": "scout", "prompt": child});
        let state = json!({"status": status, "input": input, "metadata": {"sessionID": child, "status": "running"}});
        let prompt = json!({"text": format!("You are a subagent spawned by another session.\n{child}")});
        row("s", "assistant", second, step(second, &[used(second + 1, "subagent", state)]))
            + &session("session_v2", child, "'s'", at(second + 1))
            + &row(child, "user", second + 2, prompt)
            + &row(child, "assistant", second + 4, step(second + 4, &[]))
    };
    let notice = |second, child, state| {
        row("s", "synthetic", second, json!({"text": PRIVATE, "metadata": {"childID": child, "state": state}}))
    };
    let scratch = second_generation(&[
        launch(10, "failing", "completed") + &notice(19, "failing", "error"),
        launch(20, "stopped", "completed") + &notice(29, "stopped", "cancelled"),
        launch(30, "silent", "completed"),
        launch(40, "awaited", "running"),
    ]);
    let dispatches =
        "select concat_ws(' ', outcome, duration_s::int, output_tokens) from dispatches order by started_at";
    assert_eq!(rows(&scratch, dispatches), ["failed 8 15", "killed 8 25", "unfinished 35", "unfinished 45"]);

    let state = json!({"input": {"subagent_type": "scout"}, "metadata": {"sessionId": "kid", "background": true}});
    let notice = json!({"type": "text", "synthetic": true, "text": "<task id=\"kid\" state=\"error\">\n</task>"});
    let scratch = first_generation(&[
        message("s", &answer("0000", 2), &[tool("0000", 3, "task", state)]),
        session("session", "kid", "'s'", at(3)) + &message("kid", &answer("0000", 4), &[]),
        message("s", &json!({"role": "user", "time": {"created": at(9)}}), &[notice]),
    ]);
    assert_eq!(rows(&scratch, dispatches), ["failed 6 5"]);
    assert_eq!(rows(&scratch, "select turns from sessions"), ["1"]);
}

#[test]
fn a_compaction_is_paid_for_even_if_it_fails() {
    let failed = failing("compaction.failed", "no template").with(json!({"status": "failed", "tokens": tokens(10)}));
    let done =
        json!({"status": "completed", "reason": "manual", "model": {"id": "claude-sonnet-4-5"}, "tokens": tokens(20)});
    let scratch = second_generation(&[
        row("s", "assistant", 2, step(2, &[])),
        row("s", "compaction", 10, failed),
        row("s", "compaction", 20, done),
    ]);
    assert_facts(
        &scratch,
        "
        call #1 s lead claude-sonnet-4-5 40/3/60/5 turn 1 3s
        call #2 s lead claude-sonnet-4-5 40/11/60/5 turn 1 2s alone
        call #3 s lead claude-sonnet-4-5 40/21/60/5 turn 1 2s alone
        event compaction manual
        session s /p/café 1 turns
        ",
    );
    assert_eq!(rows(&scratch, "select duration_s::int from session_events where kind = 'compaction'"), ["2"]);
}

#[test]
fn what_the_client_says_for_the_person_or_the_model_is_no_prompt_and_no_call() {
    let user = |second, part| message("s", &json!({"role": "user", "time": {"created": at(second)}}), &[part]);
    let task = tool("0000", 21, "task", json!({"input": {"subagent_type": "scout"}})).with(json!({"callID": CALL_ID}));
    let scratch = first_generation(&[
        user(5, json!({"type": "compaction", "auto": true, "overflow": true})),
        message("s", &answer("0000", 6).with(json!({"summary": true})), &[]),
        prompt("0000", "s", 10),
        user(19, json!({"type": "subtask"})),
        message("s", &answer("0000", 20).without("tokens"), &[task]),
    ]);
    assert_eq!(rows(&scratch, "select concat_ws(' ', turns, model_calls, dispatches) from sessions"), ["2 1 1"]);
}

#[test]
fn the_second_generation_itemises_a_start_until_it_compacts() {
    let catalog =
        json!({"namespaces": [{"entries": [{"path": "ledger.post", "line": "1234"}, {"path": "opencode.models"}]}]});
    let sections = [
        ("core/instructions", json!([{"path": "/p/café/AGENTS.md", "content": format!("{PRIVATE:<50}")}])),
        ("core/skill-guidance", json!([{"id": "prune", "name": "prune", "description": format!("{PRIVATE:<40}")}])),
        ("core/mcp-guidance", json!([{"server": "ledger", "instructions": format!("{PRIVATE:<30}")}])),
        ("core/codemode", catalog),
    ];
    let hashes: Value = sections.iter().map(|(name, _)| (*name, *name)).collect();
    let scratch = second_generation(&[
        row("s", "assistant", 2, step(2, &[])),
        session("session_v2", "compacted", "null", at(10)) + &row("compacted", "assistant", 12, step(12, &[])),
        format!(
            "create table instruction_blob (hash, value);
             create table instruction_state (session_id, epoch_start, initial_values, current_values);
             insert into instruction_state values ('s', 1, '{hashes}', '{{}}'), ('compacted', 20, '{hashes}', '{{}}');"
        ),
        sections.map(|(name, value)| format!("insert into instruction_blob values ('{name}', '{value}');")).concat(),
    ]);
    let parts = "select concat_ws(' ', kind, name, sum(bytes)) from raw.start_parts group by kind, name order by 1";
    assert_eq!(rows(&scratch, parts), ["instructions AGENTS.md 50", "mcp ledger 34", "skill prune 50"]);
    let offers = "select concat_ws(' ', kind, name, count(*)) from raw.session_names group by kind, name order by 1";
    assert_eq!(rows(&scratch, offers), ["mcp mcp__ledger__post 2", "skill prune 2"]);
    assert_nothing_private(&scratch);
}

#[test]
fn the_error_of_a_script_that_could_have_waited_for_a_persons_words_is_not_kept() {
    let calls = json!([{"tool": "ledger.post", "status": "error"}]);
    let state = json!({"content": texts(&[PRIVATE]), "metadata": {"toolCalls": calls, "error": true}});
    let mut refused = step(10, &[used(11, "execute", state)]);
    refused["content"][0]["time"]["completed"] = json!(at(20));
    let scratch = second_generation(&[row("s", "assistant", 10, refused)]);
    assert_eq!(rows(&scratch, "select tool, outcome from tool_calls"), ["mcp__ledger__post failed"]);
    assert_nothing_private(&scratch);
}

#[test]
fn a_call_that_an_older_parser_knew_by_another_key_counts_once() {
    let scratch = second_generation(&[row("s", "assistant", 2, step(2, &[]))]);
    scratch.ok(&["ingest"]);
    let older = "update raw.responses set key = key // 2; update raw.sources set parser_version = 0, stamp = 0";
    duckdb::Connection::open(scratch.store()).unwrap().execute_batch(older).unwrap();
    assert_eq!(rows(&scratch, "select count(*) from model_calls"), ["1"]);
}
