//! What a person gets while a session runs: the status line, the hook, `setup`, and `show` on that session.

mod hook;
mod limits;
mod setup;
mod show;
mod statusline;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::ledger::Session;
use crate::logs::lines::{Edit, at};
use crate::scratch::{Ran, Scratch};

const LIVE: &str = "~/.local/share/retrolog/live";

/// Runs a program with these bytes on standard input, until it has ended and its output is closed.
fn fed(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program that refuses its arguments reads nothing.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
    child.wait_with_output().unwrap().into()
}

/// A session on Sonnet whose last call, at second 6, had 180,000 tokens, half of them from `explain.go`.
fn long_session(scratch: &Scratch, id: &str) -> Session {
    let mut session = Session::new(scratch, id, 0, 20_000);
    session.reads("src/explain.go", 90_000).runs("go test ./...", 1, Ok(70_000)).save(scratch);
    session
}

/// What Claude Code gives the status line of a session, with `more` added.
fn input(scratch: &Scratch, session: &Session, more: Value) -> String {
    let (id, path) = (&session.transcript.name, scratch.path(session.transcript.file()));
    json!({"session_id": id, "transcript_path": path, "cwd": scratch.project}).with(more).to_string()
}

fn line(scratch: &Scratch, input: &str, second: i64) -> String {
    fed(&mut scratch.command(&["statusline", "--now", &at(second)]), input).expect(0).stdout
}

fn status(scratch: &Scratch, input: &str, second: i64) -> Value {
    let ran = fed(&mut scratch.command(&["statusline", "--format", "json", "--now", &at(second)]), input);
    serde_json::from_str(&ran.expect(0).stdout).unwrap()
}
