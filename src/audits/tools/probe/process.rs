//! Starts a command in a process group of its own, and sees to it that the whole group ends.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitIdStatus, kill_process, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::audits::tools::expand::Program;

/// How long a server has to leave after its input closes, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// The leaders of the running groups. None is reaped while it is listed, so no id here can have been reused.
static LEADERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn leaders() -> MutexGuard<'static, Vec<Pid>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The groups do not get the terminal's Ctrl-C, so we end them, and then die of the signal as usual.
pub(super) fn end_groups_on_interrupt() -> Result<()> {
    static WATCHING: OnceLock<io::Result<()>> = OnceLock::new();
    let watching = WATCHING.get_or_init(|| {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        let watch = move || {
            for signal in signals.forever() {
                // Holding the lock keeps new groups from starting, and cut-off probes from being recorded.
                let leaders = leaders();
                terminate(&leaders);
                signal_hook::low_level::emulate_default_handler(signal).ok();
            }
        };
        thread::Builder::new().spawn(watch).map(drop)
    });
    watching.as_ref().copied().map_err(|error| anyhow!("cannot watch for Ctrl-C, so no server was started: {error}"))
}

/// How a leader ended, without reaping it.
fn ending(leader: Pid) -> Option<WaitIdStatus> {
    waitid(WaitId::Pid(leader), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT).ok().flatten()
}

fn wait_for(leaders: &[Pid]) {
    let started = Instant::now();
    while started.elapsed() < GRACE && leaders.iter().any(|leader| ending(*leader).is_none()) {
        thread::sleep(POLL);
    }
}

fn terminate(leaders: &[Pid]) {
    // A group that is already gone is no error.
    for &leader in leaders {
        kill_process_group(leader, Signal::TERM).ok();
    }
    wait_for(leaders);
    for &leader in leaders {
        kill_process_group(leader, Signal::KILL).ok();
        // A leader that moved to another group would otherwise be waited for without end.
        kill_process(leader, Signal::KILL).ok();
    }
}

/// A running command. Dropping it ends the command and all that it started.
pub(super) struct Group {
    pub(super) child: Child,
}

impl Group {
    /// Starts the program directly, with no shell and only the environment that it was given.
    pub(super) fn start(program: &Program) -> io::Result<Self> {
        if !program.folder.is_dir() {
            return Err(io::Error::other("its cwd is not a folder"));
        }
        let mut command = Command::new(&program.path);
        command.args(&program.args).env_clear().envs(program.env.iter().cloned()).current_dir(&program.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut leaders = leaders();
        let child = command.spawn()?;
        leaders.push(Pid::from_child(&child));
        Ok(Self { child })
    }

    fn leader(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// A launcher that ends with status 0 may have left the server running, so that does not count.
    pub(super) fn has_crashed(&self) -> bool {
        ending(self.leader()).is_some_and(|status| status.exit_status() != Some(0))
    }

    /// Waits a moment for the command to end, and says how it did.
    pub(super) fn how_it_ended(&self) -> String {
        wait_for(&[self.leader()]);
        match ending(self.leader()).map(|status| (status.exit_status(), status.terminating_signal())) {
            Some((Some(code), _)) => format!("exited with status {code}"),
            Some((_, Some(signal))) => format!("was killed by signal {signal}"),
            _ => "closed its standard output".into(),
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let leader = self.leader();
        drop(self.child.stdin.take());
        wait_for(&[leader]);
        terminate(&[leader]);
        leaders().retain(|other| *other != leader);
        self.child.wait().ok();
    }
}
