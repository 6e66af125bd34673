//! Asks Claude Code for its version, within a time limit.

use std::io::{self, ErrorKind, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::audits::Context;
use crate::rules::Inspection;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum Unknown {
    #[error("claude is not on PATH")]
    NotInstalled,
    #[error("claude could not be started: {0}")]
    CannotStart(String),
    #[error("claude --version did not answer in time")]
    TimedOut,
    #[error("claude --version printed no version")]
    Unreadable,
}

/// Asked once, however many projects are inspected.
static VERSION: LazyLock<Result<String, Unknown>> =
    LazyLock::new(|| ask(Command::new("claude").arg("--version"), TIME_LIMIT));

/// Reports the input `claude_version`.
pub(super) fn observe(context: &Context, seen: &mut Inspection) -> Option<String> {
    let why = match (!context.flags.is_demo).then(|| VERSION.clone()) {
        Some(Ok(version)) => return seen.ready_if("claude_version", Ok(version)),
        Some(Err(unknown)) => unknown.to_string(),
        None => "the demo starts no program".to_owned(),
    };
    seen.skip("claude_version", format!("could not detect installed version: {why}"));
    None
}

fn ask(command: &mut Command, time_limit: Duration) -> Result<String, Unknown> {
    let deadline = Instant::now() + time_limit;
    // Away from the project, a relative entry on PATH cannot find a program of the project's.
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Unknown::NotInstalled,
        _ => Unknown::CannotStart(error.to_string()),
    })?;
    let stdout = child.stdout.take().ok_or(Unknown::Unreadable)?;
    let (sender, receiver) = mpsc::channel();
    // Only the first line is awaited, since something that the program left running may hold the pipe open.
    thread::spawn(move || {
        let lines = io::BufRead::lines(io::BufReader::new(stdout.take(MAX_OUTPUT_BYTES)));
        sender.send(lines.map_while(Result::ok).find(|line| !line.trim().is_empty())).ok();
    });
    let answer = receiver.recv_timeout(time_limit);
    while matches!(child.try_wait(), Ok(None)) {
        if Instant::now() >= deadline {
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            child.wait().ok();
            break;
        }
        thread::sleep(Duration::from_millis(2));
    }
    answer.map_err(|_| Unknown::TimedOut)?.and_then(|line| parse(&line)).ok_or(Unknown::Unreadable)
}

/// The dotted numbers of the first word, without a leading `v` or a suffix such as `-beta`.
pub(super) fn parse(output: &str) -> Option<String> {
    let numbers = output.split_whitespace().next()?.trim_start_matches('v').split(['-', '+']).next()?;
    (numbers.contains('.') && numbers.split('.').all(|part| part.parse::<u32>().is_ok())).then(|| numbers.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer_of(script: &str, time_limit: Duration) -> Result<String, Unknown> {
        ask(Command::new("/bin/sh").args(["-c", script]), time_limit)
    }

    #[test]
    fn the_first_word_is_the_version() {
        assert_eq!(answer_of("printf '\nv2.1.9-beta (Claude Code)'", TIME_LIMIT).as_deref(), Ok("2.1.9"));
        for script in ["echo Claude 2.1.9", "echo 2", "echo 2..1", "exit 3", "exec cat /dev/zero"] {
            assert_eq!(answer_of(script, TIME_LIMIT), Err(Unknown::Unreadable), "{script}");
        }
    }

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let started = Instant::now();
        assert_eq!(answer_of("sleep 60; echo 2.1.9", Duration::from_millis(100)), Err(Unknown::TimedOut));
        assert!(started.elapsed() < Duration::from_secs(30));
    }
}
