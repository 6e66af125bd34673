//! Writes to standard output and standard error, but never while other processes wait for the store.
//!
//! A write lasts for as long as a pager leaves the pipe full. So while the store is open for writing, what a command
//! says is kept, and it comes out in order once the store is closed.

use std::io::{self, ErrorKind, Write};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use crate::base::text;
use crate::store;

enum Said {
    Result(String),
    Remark(String),
}

static KEPT: Mutex<Vec<Said>> = Mutex::new(Vec::new());

pub(super) fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe
}

/// Writes a result to standard output. A reader that has gone does not change the exit status.
pub(super) fn print(result: &str) -> Result<()> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(Said::Result(result.to_owned()));
    flush()
}

/// Writes a line of progress, a warning or an error to standard error.
pub(super) fn tell(line: &str) {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // Behind a result it waits for a call that can report a failure to write that result.
    let is_behind_result = kept.iter().any(|said| matches!(said, Said::Result(_)));
    kept.push(Said::Remark(line.to_owned()));
    drop(kept);
    if !is_behind_result {
        flush().ok();
    }
}

/// Writes what was kept, unless the store is still open for writing.
pub(super) fn flush() -> Result<()> {
    if store::keeps_others_waiting() {
        return Ok(());
    }
    let mut written = Ok(());
    for said in KEPT.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        match said {
            Said::Result(result) => written = written.and_then(|()| io::stdout().lock().write_all(result.as_bytes())),
            Said::Remark(line) => drop(writeln!(io::stderr(), "{}", text::printable_lines(&line))),
        }
    }
    match written {
        Err(error) if !is_closed_pipe(&error) => Err(anyhow::Error::new(error).context("cannot write the result")),
        _ => Ok(()),
    }
}
