//! `retrolog mcp`, spoken to line by line. `make e2e` drives it with the official SDK's client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::scratch::{Scratch, assert_has};

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    fn start(scratch: &Scratch) -> Self {
        let mut server = scratch.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()), server };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn stop(mut self) {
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
    assert_eq!(names, ["audit", "compare", "cost", "schema", "show", "sql"]);

    assert_has(client.call("schema", json!({})).unwrap(), "\nledger: session_id dispatch_id");
    assert_has(client.call("schema", json!({"table": "ledger"})).unwrap(), "cause varchar: start, prompt");
    assert_has(client.call("audit", json!({"audits": ["waste"]})).unwrap(), "sessions start with about 150,000 tokens");
    assert_has(client.call("cost", json!({"by": "session"})).unwrap(), "first");
    assert_has(client.call("compare", json!({"at": "2026-12-16"})).unwrap(), "1 session began");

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
