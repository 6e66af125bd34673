//! Runs the `git` program so that nothing which a repository configures can run or be fetched.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

/// A repository can make git wait for ever, for instance by including a FIFO in its config.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// With a bare name and a new environment, starting git would first copy this whole process.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| which::which("git").unwrap_or_else(|_| "git".into()));

/// One checkout.
pub(crate) struct Git {
    checkout: PathBuf,
    /// The home whose git config may vouch for a checkout that another user owns.
    home: Option<PathBuf>,
}

impl Git {
    pub(crate) fn new(checkout: &Path, home: Option<&Path>) -> Self {
        Self { checkout: checkout.to_owned(), home: home.map(Path::to_owned) }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&*PROGRAM);
        // A hook's environment names its own repository, so nothing but PATH is passed on.
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        match &self.home {
            Some(home) => command.env("HOME", home),
            None => command.env("GIT_CONFIG_NOSYSTEM", "1"),
        };
        // A `.git` that is no repository must not lead git on to one further up.
        command.envs(self.checkout.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        // Releases that do not know the first variable are stopped by the second, which allows no transport.
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
        command.args(["--no-pager", "--no-replace-objects", "--literal-pathspecs"]);
        command.args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "log.follow=false"]);
        command.arg("-C").arg(&self.checkout).args(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command to its end and returns what it printed.
    pub(crate) fn output(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(args, input, |output| Ok(output.read_to_end(&mut bytes).map(|_| Reading::Finished)?))?;
        Ok(bytes)
    }

    /// Runs a command and hands its output to `read` as it comes.
    pub(crate) fn stream(
        &self,
        args: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn BufRead) -> Result<Reading>,
    ) -> Result<()> {
        let mut child = self.command(args).spawn().context("git cannot be started")?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else { bail!("git has no pipes") };
        let (finished, wait) = mpsc::channel::<()>();
        let (reading, timed_out, complaint) = thread::scope(|scope| {
            // A git that has ended early says why on its standard error.
            scope.spawn(move || stdin.write_all(input).ok());
            let complaint = scope.spawn(|| {
                let lines = BufReader::new(stderr).lines().map_while(Result::ok);
                lines.filter_map(|line| line.strip_prefix("fatal: ").map(String::from)).last()
            });
            let child = &mut child;
            let timer = scope
                .spawn(move || wait.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) && child.kill().is_ok());
            let reading = read(&mut BufReader::with_capacity(1 << 16, stdout));
            drop(finished);
            (reading, timer.join().unwrap_or(true), complaint.join().ok().flatten())
        });
        let status = child.wait()?;
        match (reading, complaint) {
            _ if timed_out => bail!("git {} took over {} s", args[0], TIME_LIMIT.as_secs()),
            (Ok(Reading::Abandoned), _) => Ok(()),
            (reading, _) if status.success() => reading.map(drop),
            (_, Some(complaint)) => bail!("git says: {complaint}"),
            _ => bail!("git {} failed with {status}", args[0]),
        }
    }
}

/// How far a reader got.
pub(crate) enum Reading {
    Finished,
    /// It needed no more, so git may end on a closed pipe.
    Abandoned,
}
