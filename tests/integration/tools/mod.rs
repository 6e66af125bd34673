//! `audit tools`, against stand-ins that run on this machine only.

mod calls;
mod clients;
mod consent;
mod http;
mod inventory;
mod site;
mod stdio;

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::scratch::{Audit, Ran, Scratch, assert_has};

/// An entry that starts `server.sh` in a mode. It logs under `name`.
fn stand_in_as(scratch: &Scratch, mode: &str, name: &str) -> Value {
    let script = scratch.write(scratch.root.join("server.sh"), include_str!("server.sh"));
    json!({"command": "/bin/sh", "args": [script, mode, name], "env": {"LOGS": scratch.root}})
}

fn stand_in(scratch: &Scratch, mode: &str) -> Value {
    stand_in_as(scratch, mode, mode)
}

/// What a stand-in logged; `kind` is `pids`, `env` or `messages`.
fn log(scratch: &Scratch, name: &str, kind: &str) -> String {
    fs::read_to_string(scratch.root.join(format!("{name}.{kind}"))).unwrap_or_default()
}

fn declare(scratch: &Scratch, file: &str, servers: Value) {
    scratch.write(file, serde_json::to_string_pretty(&json!({"mcpServers": servers})).unwrap());
}

/// Declares a stand-in for each mode, under the mode's name.
fn declare_modes(scratch: &Scratch, modes: &[&str]) {
    declare(scratch, ".mcp.json", modes.iter().map(|mode| (*mode, stand_in(scratch, mode))).collect());
}

fn probe_command(scratch: &Scratch, more: &[&str]) -> Command {
    scratch.command(&[&["audit", "tools", "--probe", "--trust-project", "--format", "json"], more].concat())
}

/// The result of a run, and the probes that the store then holds.
struct Probed {
    audit: Audit,
    rows: Vec<Value>,
}

impl Probed {
    fn by(scratch: &Scratch, command: &mut Command) -> Self {
        let Ran { status, stdout, stderr } = command.output().unwrap().into();
        let json = serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("no JSON: {stderr}"));
        let rows =
            serde_json::from_str(&scratch.ok(&["sql", "--no-ingest", "--format", "json", "from probes"])).unwrap();
        Self { audit: Audit { json, status, stderr }, rows }
    }

    fn trusting(scratch: &Scratch, more: &[&str]) -> Self {
        Self::by(scratch, &mut probe_command(scratch, more))
    }

    /// Asserts a tool's latest `status auth` and a part of its detail, and returns the row.
    #[track_caller]
    fn expect(&self, tool: &str, state: &str, detail: &str) -> &Value {
        let row = self.rows.iter().rfind(|row| row["tool"] == tool).unwrap_or_else(|| panic!("no probe of {tool}"));
        assert_eq!(format!("{} {}", row["status"].as_str().unwrap(), row["auth"].as_str().unwrap()), state, "{row}");
        assert_has(row["detail"].as_str().unwrap(), detail);
        row
    }
}

#[track_caller]
fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(60), "still waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
