//! MCP over a command's standard input and output, one message a line.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::MAX_BYTES;
use super::mcp::{self, Channel, Session};
use super::process::Group;
use super::trace::{Failure, Trace};
use crate::audits::tools::expand::Program;
use crate::audits::tools::options::Limits;

/// More lines than this from one process are endless output.
const MAX_LINES: usize = 10_000;
const STDERR_BYTES: usize = 16 << 10;
const STDERR_LINES: usize = 3;
const POLL: Duration = Duration::from_millis(100);

/// Opens with `initialize`, because some older servers exit on `server/discover`. A server that has
/// seen one era may refuse the other, so the second attempt gets a process of its own.
pub(super) fn probe(program: &Program, limits: Limits, trace: &mut Trace) -> Result<(), Failure> {
    let attempt = |trace: &mut Trace, is_modern: bool| {
        trace.step(if is_modern { "start the command again" } else { "start the command" });
        let mut pipes = Pipes::open(program)?;
        let mut session = Session::new(&mut pipes, trace);
        if is_modern { session.discover(limits.startup) } else { session.initialize(limits.startup) }?;
        session.list_tools(limits.answer)
    };
    match attempt(trace, false) {
        Err(refusal @ Failure::Rpc(_)) if trace.protocol.is_none() => {
            (trace.noise_lines, trace.first_noise) = (0, None);
            match attempt(trace, true) {
                Err(failure) if trace.protocol.is_none() => Err(mcp::too_new(&failure).unwrap_or(refusal)),
                result => result,
            }
        }
        result => result,
    }
}

enum Output {
    Line(Vec<u8>),
    TooMuch,
}

/// The fields drop in order, so the server's input closes before its group is ended.
struct Pipes {
    input: Sender<String>,
    output: Receiver<Output>,
    stderr: Arc<Mutex<Tail>>,
    /// Disconnects when standard error has been read to its end.
    stderr_open: Receiver<()>,
    /// When the command was started, until it first answers.
    starting_since: Option<Instant>,
    group: Group,
}

impl Pipes {
    /// Each pipe gets a thread, so that a server that neither reads nor writes cannot block the probe.
    fn open(program: &Program) -> Result<Self, Failure> {
        let starting_since = Some(Instant::now());
        let mut group = Group::start(program).map_err(Failure::CannotStart)?;
        let (input, to_write) = mpsc::channel::<String>();
        let (lines, output) = mpsc::channel();
        let (reading_stderr, stderr_open) = mpsc::channel();
        let stderr = Arc::new(Mutex::new(Tail::default()));
        let child = &mut group.child;
        if let (Some(mut stdin), Some(stdout), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            let tail = Arc::clone(&stderr);
            thread::spawn(move || to_write.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
            thread::spawn(move || read_lines(stdout, &lines));
            thread::spawn(move || {
                keep_tail(errors, &tail);
                drop(reading_stderr);
            });
        }
        Ok(Self { input, output, stderr, stderr_open, starting_since, group })
    }

    /// A server that has stopped reading shows up as one that does not answer.
    fn send(&self, message: &Json) {
        self.input.send(format!("{message}\n")).ok();
    }

    fn last_words(&self) -> String {
        self.stderr.lock().unwrap_or_else(PoisonError::into_inner).last_words()
    }

    fn exited(&self) -> Failure {
        let how = self.group.how_it_ended();
        self.stderr_open.recv_timeout(POLL * 3).ok();
        Failure::Exited { how, stderr: self.last_words() }
    }
}

impl Channel for Pipes {
    fn exchange(&mut self, id: u64, request: &Json, limit: Duration, trace: &mut Trace) -> Result<Json, Failure> {
        let asked = Instant::now();
        self.send(request);
        while let Some(left) = limit.checked_sub(asked.elapsed()) {
            let line = match self.output.recv_timeout(left.min(POLL)) {
                Ok(Output::Line(line)) => line,
                Ok(Output::TooMuch) => return Err(Failure::EndlessOutput),
                // A grandchild can hold the pipe open long after the server has died.
                Err(RecvTimeoutError::Timeout) if !self.group.has_crashed() => continue,
                Err(_) => return Err(self.exited()),
            };
            let Some(message) = message_in(&String::from_utf8_lossy(&line), trace) else { continue };
            if mcp::answers(&message, id) {
                match self.starting_since.take() {
                    Some(started) => trace.startup = Some(started.elapsed()),
                    None => trace.answered(asked),
                }
                return Ok(message);
            }
            mcp::reply_to(&message).iter().for_each(|reply| self.send(reply));
        }
        let last_words = self.last_words();
        if !last_words.is_empty() {
            trace.remark(&format!("its standard error ends with: {last_words}"));
        }
        Err(Failure::Timeout(limit))
    }

    fn notify(&mut self, notification: &Json, _limit: Duration, _trace: &mut Trace) -> Result<(), Failure> {
        self.send(notification);
        Ok(())
    }
}

/// Counts what is not a message as noise, a JSON log line included. A banner without a line break runs
/// into the message that follows it.
fn message_in(line: &str, trace: &mut Trace) -> Option<Json> {
    let line = line.trim();
    let (before, rest) = line.split_at(line.find('{').unwrap_or(line.len()));
    let message = serde_json::from_str::<Json>(rest).ok().filter(|message| message.get("jsonrpc").is_some());
    let noise = if message.is_some() { before } else { line };
    if !noise.is_empty() {
        trace.noise_lines += 1;
        trace.first_noise.get_or_insert_with(|| noise.to_owned());
    }
    message
}

fn read_lines(stdout: impl Read, lines: &Sender<Output>) {
    let mut reader = BufReader::new(stdout.take(MAX_BYTES));
    for _ in 0..MAX_LINES {
        let mut line = Vec::new();
        let is_read = reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0);
        if reader.get_ref().limit() == 0 {
            break;
        }
        if !is_read || lines.send(Output::Line(line)).is_err() {
            return;
        }
    }
    lines.send(Output::TooMuch).ok();
}

/// The end of what a command wrote to standard error.
#[derive(Default)]
struct Tail {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Tail {
    /// The last lines that name an error, else simply the last. A runtime's stack trace buries the cause.
    fn last_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        // A cut line may open with half a secret, which would not be recognised.
        let lines: Vec<&str> =
            text.lines().skip(self.is_cut.into()).map(str::trim).filter(|line| !line.is_empty()).collect();
        let is_error = |line: &&str| line.to_ascii_lowercase().contains("error") && !line.starts_with("at ");
        let errors: Vec<&str> = lines.iter().copied().filter(is_error).collect();
        let chosen = if errors.is_empty() { lines } else { errors };
        chosen[chosen.len().saturating_sub(STDERR_LINES)..].join(" / ")
    }
}

fn keep_tail(mut stderr: impl Read, tail: &Mutex<Tail>) {
    let mut chunk = [0; 8192];
    while let Ok(length @ 1..) = stderr.read(&mut chunk) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.bytes.extend_from_slice(&chunk[..length]);
        let excess = tail.bytes.len().saturating_sub(STDERR_BYTES);
        tail.bytes.drain(..excess);
        tail.is_cut |= excess > 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_protocol_messages_are_not_noise() {
        let mut trace = Trace::default();
        let lines =
            ["\r\n", "{\"level\": 30}", "ready", "{\"jsonrpc\": \"2.0\"}\r\n", "Starting...{\"jsonrpc\": \"2.0\"}"];
        assert_eq!(lines.map(|line| message_in(line, &mut trace).is_some()), [false, false, false, true, true]);
        assert_eq!((trace.noise_lines, trace.first_noise.as_deref()), (3, Some("{\"level\": 30}")));
    }

    #[test]
    fn last_words_name_the_error_and_leave_out_a_cut_line() {
        let words = |text: &str| {
            let tail = Mutex::default();
            keep_tail(text.as_bytes(), &tail);
            tail.into_inner().unwrap().last_words()
        };
        assert_eq!(words("Error: no module x\n    at load (errors.js)\n\nNode.js v20\n"), "Error: no module x");
        assert_eq!(words(&format!("{}\nbye", "s".repeat(STDERR_BYTES))), "bye");
    }
}
