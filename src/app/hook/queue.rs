//! Lets many hooks at once make one ingest, and lose nothing.
//!
//! Each hook writes a new mark into one file, and starts a worker only if it can lock that file. The worker inherits
//! the lock as its standard input. It unlocks before it looks for a newer mark, so every mark is either seen by it or
//! written by a hook that gets the lock.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use crate::base::files;
use crate::settings::{GlobalFlags, Places};
use crate::sources;

/// A client writes a turn's last lines a moment after it has run its hook.
const QUIET: Duration = Duration::from_secs(1);

/// Hooks that never pause hold the ingest back for no more than this many times as long.
const MOST_WAITS: usize = 10;

pub(crate) struct Queue(File);

impl Queue {
    /// Runs `worker` apart from the client, unless one for the same store and folders of logs will see this request.
    pub(crate) fn request(flags: &GlobalFlags, places: &Places, worker: &mut Command) -> io::Result<()> {
        let store =
            [&flags.db, &flags.config].map(|path| path.as_ref().and_then(|path| std::path::absolute(path).ok()));
        let name =
            format!("hook-{:016x}.lock", xxh3_64(format!("{store:?} {:?}", sources::usual_places(places)).as_bytes()));
        files::create_private_folder(&places.live_folder())?;
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(places.live_folder().join(name))?;
        let mark = xxh3_64(format!("{} {:?}", std::process::id(), SystemTime::now()).as_bytes());
        file.write_all_at(&mark.to_le_bytes(), 0)?;
        if Self::locks(&file) {
            // A client waits until its hook's output is closed, and may end the hook's whole group.
            worker.stdin(file).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
            files::with_users_umask(|| worker.spawn())?;
        }
        Ok(())
    }

    /// The queue that a worker was started with.
    pub(super) fn inherited() -> io::Result<Self> {
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    /// Does the work until every request has been followed by it.
    pub(super) fn serve(&self, mut work: impl FnMut()) -> io::Result<()> {
        loop {
            let served = self.wait_for_quiet()?;
            work();
            self.0.unlock().ok();
            if self.mark()? == served || !Self::locks(&self.0) {
                return Ok(());
            }
        }
    }

    /// Waits until no hook has run for a while, or for as long as it may. Gives the latest mark that it has waited after.
    fn wait_for_quiet(&self) -> io::Result<[u8; 8]> {
        let mut waits = 0;
        loop {
            let mark = self.mark()?;
            thread::sleep(QUIET);
            waits += 1;
            if waits == MOST_WAITS || self.mark()? == mark {
                return Ok(mark);
            }
        }
    }

    /// Where a file system has no locks, each hook has a worker, and those take turns at the store.
    fn locks(file: &File) -> bool {
        !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock))
    }

    fn mark(&self) -> io::Result<[u8; 8]> {
        let mut mark = [0; 8];
        self.0.read_exact_at(&mut mark, 0).map(|()| mark)
    }
}
