//! `retrolog mcp`, spoken to line by line. `make e2e` drives it with the official SDK's client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    pub fn start(scratch: &Scratch) -> Self {
        Self::of(&mut scratch.command(&["mcp"]))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()), server };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(answer["id"], 1, "{answer}");
        answer["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    pub fn stop(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn each_tool_answers_and_the_store_is_free_between_requests() {
    let scratch = Scratch::new();
    Session::new(&scratch, "first", 0, 150_000).works(200).save(&scratch);
    let mut client = Client::start(&scratch);
    let listed = client.ask("tools/list", json!({}));
    let mut names: Vec<&str> =
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["audit", "compare", "cost", "schema", "show", "sql", "tune", "whatif"]);

    assert_has(client.call("schema", json!({})).unwrap(), "\nledger: session_id dispatch_id");
    assert_has(client.call("schema", json!({"table": "ledger"})).unwrap(), "cause varchar: start, prompt");
    assert_has(client.call("audit", json!({"audits": ["waste"]})).unwrap(), "sessions start with about 150,000 tokens");
    assert_has(client.call("cost", json!({"by": "session"})).unwrap(), "first");
    assert_has(client.call("compare", json!({"at": "2026-12-16"})).unwrap(), "1 session began");
    assert_has(client.call("whatif", json!({"levers": ["trim-start=100k"]})).unwrap(), "would have saved $6.38");
    assert_has(client.call("whatif", json!({"levers": ["cache=2h"]})).unwrap_err(), "5m or 1h");
    assert_has(client.call("tune", json!({})).unwrap(), "Nothing worth changing");
    assert_has(client.call("tune", json!({"check": true})).unwrap(), "No change was made");

    Session::new(&scratch, "second", 9000, 1000).save(&scratch);
    assert_eq!(scratch.query("select count(*) from runs"), ["0"], "the audit was not recorded");
    assert_has(client.call("show", json!({})).unwrap(), "second");
    let rounded = client
        .call("sql", json!({"query": "select count(*) as n, 1 / 3 as third from window_sessions", "week": "last"}));
    assert_eq!(rounded.unwrap(), "n,third\n2,0.333");
    assert_has(client.call("cost", json!({"by": "colour"})).unwrap_err(), "by must be runtime");
    client.stop();
}

#[test]
fn its_sql_is_confined_and_no_config_makes_it_fix_a_file() {
    let scratch = Scratch::new();
    scratch.write("~/.config/retrolog/config.toml", "rule_time_limit_s = 1\n[brain]\nauto_fix_tier_1 = true");
    scratch.write("memory/MEMORY.md", "- [Goal](goal.md)\n");
    scratch.write("memory/goal.md", "Ship.");
    scratch.write("memory/orphan.md", "Lost.");
    let secret = scratch.write("secret.csv", "a\n1\n");
    let before = scratch.snapshot(".");
    let mut client = Client::start(&scratch);
    let mut refused = |query: &str| client.call("sql", json!({"query": query})).unwrap_err();
    assert_has(refused(&format!("from read_csv('{}')", secret.display())), "disabled");
    assert_has(refused("delete from raw.meta"), "changes nothing");
    refused("copy (select 1) to 'out.csv'");
    assert_has(refused("select 1; select 2"), "exactly one");
    assert_has(refused("select sum(hash(i)) from range(1000000000000) as numbers(i)"), "time limit");
    let many = client.call("sql", json!({"query": "from range(1000000)"})).unwrap();
    assert!(many.lines().count() == 52 && many.ends_with("only the first 50 rows. Group or filter them."), "{many}");
    let wide = client.call("sql", json!({"query": "select repeat('x', 9999) from range(500)", "limit": 500})).unwrap();
    assert!(wide.len() < 17_000 && wide.ends_with("Ask for less."));
    assert_has(client.call("audit", json!({"audits": ["brain"]})).unwrap(), "brain/index-parity");
    client.stop();
    assert!(before == scratch.snapshot("."));
    scratch.run(&["audit", "brain"]);
    assert!(before != scratch.snapshot("."), "the command does fix it");
}

#[test]
fn its_sql_cannot_read_the_stores_own_file() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch);
    for query in [
        "from read_blob('STORE')",
        "select (select count(*) from system.main.READ_TEXT('STORE.wal'))",
        "from 'STORE'",
        "describe 'STORE'",
        "from query('from read_blob(''STORE'')')",
        "from query_table('STORE')",
        "select json_serialize_plan('from read_csv(''STORE'')')",
    ] {
        let query = query.replace("STORE", scratch.store().to_str().unwrap());
        assert_has(client.call("sql", json!({"query": query})).unwrap_err(), "may read tables but no files");
    }
    let catalog = "select count(*) as n from duckdb_views(), raw.meta where view_name = 'usage' and name = 'format'";
    assert_eq!(client.call("sql", json!({"query": catalog})).unwrap(), "n\n1");
    client.stop();
}

#[test]
fn every_tool_names_an_argument_that_it_does_not_know() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch);
    for tool in ["audit", "compare", "cost", "schema", "show", "sql", "tune", "whatif"] {
        assert_has(client.call(tool, json!({"colour": "red"})).unwrap_err(), "there is no argument named colour");
    }
    let misspelt = client.call("sql", json!({"query": "select 1", "sinse": "7d"})).unwrap_err();
    assert_has(&misspelt, "sinse");
    assert_has(&misspelt, "did you mean since");
    client.stop();
}

#[test]
fn a_query_that_runs_on_holds_up_neither_the_server_nor_a_command() {
    let scratch = Scratch::new();
    scratch.write("~/.config/retrolog/config.toml", "rule_time_limit_s = 600");
    Session::new(&scratch, "first", 0, 1000).save(&scratch);
    let mut client = Client::start(&scratch);
    let count = json!({"query": "select count(*) as n from sessions"});
    assert_eq!(client.call("sql", count.clone()).unwrap(), "n\n1");
    let endless = json!({"query": "select sum(hash(i)) from range(1000000000000) as numbers(i)"});
    client.send(
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "sql", "arguments": endless}}),
    );
    // A reader has a shared `flock` on the store.
    while std::fs::File::open(scratch.store()).unwrap().try_lock().is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }

    // The end of this answer closes a descriptor of the file that the endless query still reads.
    assert_eq!(client.call("sql", count.clone()).unwrap(), "n\n1");
    Session::new(&scratch, "second", 9000, 1000).save(&scratch);
    assert_eq!(scratch.query("select count(*) from sessions"), ["2"]);
    Session::new(&scratch, "third", 18_000, 1000).save(&scratch);
    assert_eq!(client.call("sql", count).unwrap(), "n\n3");
    client.server.kill().unwrap();
    client.server.wait().unwrap();
}
