//! The SQL shell, typed into through a pseudo-terminal.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::scratch::{Scratch, assert_has, on_path};

/// Opening a terminal from Rust would take unsafe code or another crate.
const IN_A_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/// The line editor turns bracketed paste on when it starts to read.
const READY: &str = "\x1b[?2004h";

pub struct Shell {
    child: Child,
    screen: Receiver<String>,
}

impl Shell {
    pub fn open(scratch: &Scratch) -> Self {
        let mut shell = Self::start(scratch, &["sql", "--format", "csv"]);
        shell.enter("");
        shell
    }

    /// Starts any command at a terminal.
    pub fn start(scratch: &Scratch, args: &[&str]) -> Self {
        let program = scratch.command(args);
        let mut python = Command::new(on_path("python3"));
        python.args(["-c", IN_A_TERMINAL, "/usr/bin/env", "-i", "TERM=xterm"]);
        python.args(program.get_envs().map(|(name, value)| format!("{}={}", name.display(), value.unwrap().display())));
        python.arg(program.get_program()).args(program.get_args()).current_dir(&scratch.project);
        let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, screen)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                sender.send(String::from_utf8_lossy(&bytes[..count]).into_owned()).ok();
            }
        });
        Self { child, screen }
    }

    pub fn type_until(&mut self, keys: &str, awaited: &str) -> String {
        self.child.stdin.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
        let mut shown = String::new();
        while !shown.contains(awaited) {
            shown += &self.screen.recv_timeout(Duration::from_secs(60)).unwrap_or_else(|_| panic!("stuck at: {shown}"));
        }
        shown.replace('\r', "")
    }

    /// Types, and returns what appears before the next prompt.
    pub fn enter(&mut self, keys: &str) -> String {
        self.type_until(keys, READY)
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn an_idle_shell_lets_a_writer_in_and_keeps_its_own_tables() {
    let scratch = Scratch::new();
    let mut shell = Shell::open(&scratch);
    assert_has(shell.enter("create temp table before as\rselect count(*) as n from runs;\r"), "Done in ");
    scratch.ok(&["audit", "--fail-on", "never"]);
    assert_has(shell.enter("select n, (select count(*) from runs) as now from befo\t;\r"), "n,now\n0,1\n1 row in ");
    assert_has(shell.enter("delete from raw.meta;\r"), "cannot alter the store");
    assert_has(shell.enter(".tables\r"), "\nwindow_dispatches,");
    assert_has(shell.enter(".schema window_dispatches\r"), "\nduration_s,DOUBLE,Seconds from start to finish.");
    shell.enter(".format json\r");
    assert_has(shell.enter(".saved usage-daily\r"), "[]\nNo log in the window has token counts.\n0 rows in ");
}

#[test]
fn ctrl_c_cancels_a_query_and_history_outlives_the_shell() {
    let scratch = Scratch::new();
    let mut shell = Shell::open(&scratch);
    shell.type_until("select 1; select sum(hash(range)) from range(1_000_000_000_000);\r", "1 row in ");
    assert_has(shell.enter("\x03"), "cancelled");
    assert_has(shell.enter("select 6 * 7 as answer;\r"), "answer\n42\n");
    shell.type_until(".quit\r", "\n");
    assert!(shell.child.wait().unwrap().success());

    let history = scratch.snapshot("~").into_iter().find(|(path, _)| path.ends_with("retrolog/sql-history")).unwrap().0;
    assert_eq!(history.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(Shell::open(&scratch).enter("\x10\r"), "answer\n42\n");
}
