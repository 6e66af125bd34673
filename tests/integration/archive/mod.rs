//! The store as an archive: forgetting, faults, and stores of other versions.
//!
//! Tests whose names start with `soak_` take minutes, and run in `make soak`.

mod damage;
mod excluded;
mod forget;
mod interruptions;
mod kept;
mod limits;
mod readers;
mod secrets;
mod sequences;
mod upgrades;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use chrono::{DateTime, TimeDelta};
use duckdb::Connection;
use serde_json::json;

use crate::scratch::{Ran, Scratch, on_path};
use crate::sql::DISPATCH_LOG;

/// The time this many seconds after midnight on 1 December 2026.
fn at(seconds: i64) -> String {
    (DateTime::parse_from_rfc3339("2026-12-01T00:00:00Z").unwrap() + TimeDelta::seconds(seconds)).to_rfc3339()
}

/// The start and the finish of a dispatch of one minute that fails. Each holds `text`.
fn dispatch(project: &Path, second: i64, text: &str) -> String {
    let start = json!({
        "type": "dispatch_started", "ts": at(second), "agent": "backend", "runtime": "claude", "project": project,
        "task_preview": format!("task {text}"),
    });
    let finish = json!({
        "type": "dispatch_finished", "ts": at(second + 60), "agent": "backend", "runtime": "claude", "exit_code": 1,
        "duration_s": 60, "stderr_tail": format!("error {text}"), "usage": {"output_tokens": 10, "total_cost_usd": 0.5},
    });
    format!("{start}\n{finish}\n")
}

/// Dispatches with these numbers, a hundred seconds apart.
fn dispatches(scratch: &Scratch, numbers: std::ops::Range<i64>) -> String {
    numbers.map(|number| dispatch(&scratch.project, number * 100, &number.to_string())).collect()
}

/// Two lines of a Claude Code transcript: a response that runs a command, and the result.
fn turn(project: &Path, session: &str, second: i64, command: &str) -> String {
    let id = format!("{session}-{second}");
    let call = json!({
        "type": "assistant", "timestamp": at(second), "sessionId": session, "cwd": project,
        "message": {
            "id": format!("msg-{id}"), "model": "claude-opus-4-8", "usage": {"input_tokens": 3, "output_tokens": 7},
            "content": [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}],
        },
    });
    let result = json!({
        "type": "user", "timestamp": at(second + 1), "sessionId": session, "cwd": project,
        "message": {"content": [{"type": "tool_result", "tool_use_id": id}]},
    });
    format!("{call}\n{result}\n")
}

/// A home with `count` dispatches and a tenth as many turns, in a few transcripts.
fn busy(count: i64) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(DISPATCH_LOG, dispatches(&scratch, 0..count) + "not a line of a log\n");
    for session in ["one", "two", "three", "four"] {
        let turns: String = (0..count / 40).map(|number| turn(&scratch.project, session, number * 10, "ls")).collect();
        scratch.write(format!("~/.claude/projects/shop/{session}.jsonl"), turns);
    }
    scratch
}

/// A count and a hash of the rows of each public table that logs fill. Where a line lay plays no part.
fn contents(scratch: &Scratch, store: &Path) -> String {
    let tables = ["dispatches", "events", "model_calls", "tool_calls", "sessions", "rejects"];
    let sql = tables.map(|table| {
        let columns = "columns(lambda name: name not in ('file', 'line', 'log_order'))";
        format!("select '{table}', count(*), sum(hash(row)) from (select {columns} from {table}) as row")
    });
    scratch.ok(&["sql", "--no-ingest", "--db", store.to_str().unwrap(), "--format", "csv", &sql.join(" union all ")])
}

/// What `forget` did in format 12 when it removed no thread.
const LOSE_DERIVED_TABLES: &str =
    "delete from raw.thread_owners; delete from raw.session_dispatches; delete from raw.headless_runs";

/// Takes from a store what later formats have added, and has older parsers read its files.
fn make_format_12(store: &Path) {
    let sql = "drop table raw.shared_errors; drop table raw.forgotten_spans;
        drop table raw.steps; drop table raw.carried_results; drop table raw.spent_time;
        drop table raw.start_parts; drop table raw.start_items; drop table raw.merged_branches;
        drop table inspected.instruction_cuts;
        delete from raw.meta where name in ('forgotten until', 'profiled');
        update raw.meta set value = '12' where name = 'format';
        update raw.meta set value = '1' where name = 'masked';
        update raw.sources set parser_version = parser_version - 1, stamp = 0";
    let connection = connect(store);
    connection.execute_batch(sql).unwrap();
    for (table, columns) in [
        ("responses", "disturbance is_restated borrowed_output_tokens enclosing_key"),
        ("tool_uses", "typed_programs timeout_s is_wait awaited_key"),
        ("tool_results", "was_asked left_at"),
        ("session_events", "hook task is_manual"),
        ("findings", "saving_usd saving_s"),
    ] {
        for column in columns.split(' ') {
            connection.execute_batch(&format!("alter table raw.{table} drop column {column}")).unwrap();
        }
    }
}

/// The store as the stock client sees it.
fn connect(store: &Path) -> Connection {
    Connection::open(store).unwrap()
}

fn texts(connection: &Connection, sql: &str) -> Vec<String> {
    connection.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn tables(connection: &Connection) -> Vec<String> {
    texts(connection, "select schema_name || '.' || table_name from duckdb_tables() order by all")
}

/// The tables that have this text in any column.
fn tables_holding(store: &Path, text: &str) -> Vec<String> {
    let connection = connect(store);
    let holds = |table: &String| {
        let sql = format!("select 'yes' from {table} as row where contains(row::varchar, '{text}') limit 1");
        !texts(&connection, &sql).is_empty()
    };
    tables(&connection).into_iter().filter(holds).collect()
}

fn has_bytes(file: &Path, text: &str) -> bool {
    memchr::memmem::find(&fs::read(file).unwrap(), text.as_bytes()).is_some()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// The names in the store's folder that are not the scratch folder's own.
fn store_files(scratch: &Scratch) -> Vec<String> {
    let names = scratch.root.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name != "home" && name != "bin").collect();
    names.sort();
    names
}

/// The program, started by another that first changes its circumstances.
fn wrapped(scratch: &Scratch, wrapper: &[&str], args: &[&str]) -> Command {
    let program = scratch.command(args);
    let mut command = Command::new(on_path(wrapper[0]));
    command.args(&wrapper[1..]).arg(program.get_program()).args(program.get_args());
    command.env_clear().envs(program.get_envs().map(|(name, value)| (name, value.unwrap())));
    command.current_dir(&scratch.project).stdin(Stdio::null());
    command
}

/// The program, after some shell commands such as `ulimit`.
fn after(scratch: &Scratch, setup: &str, args: &[&str]) -> Command {
    wrapped(scratch, &["sh", "-c", &format!("{setup}; exec \"$0\" \"$@\"")], args)
}

/// Runs as if the disk were full once a file has this size.
fn with_room(scratch: &Scratch, bytes: u64, args: &[&str]) -> Ran {
    after(scratch, &format!("trap '' XFSZ; ulimit -f {}", bytes / 512), args).output().unwrap().into()
}

fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}
