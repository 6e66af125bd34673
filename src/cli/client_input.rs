//! What the commands that a client runs have in common: they take JSON from it, and must never fail or hold it up.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::base::files::path_text;
use crate::settings::projects::checkout_of;
use crate::settings::{Defaults, GlobalFlags, Settings};

/// A client writes its input at once.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// A hook's input holds the model's last answer.
const MOST_BYTES: u64 = 16 << 20;

type Fields = BTreeMap<String, Box<RawValue>>;

/// The JSON object on standard input. It does not wait for the input to be closed.
pub(super) fn read() -> Result<Json> {
    ensure!(
        !io::stdin().is_terminal(),
        "a client runs this with JSON on standard input; `retrolog setup` has it do so"
    );
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let text = encoding_rs_io::DecodeReaderBytes::new(io::stdin().lock().take(MOST_BYTES));
        sender.send(serde_json::Deserializer::from_reader(io::BufReader::new(text)).into_iter::<Fields>().next()).ok()
    });
    let value = receiver.recv_timeout(LONGEST_WAIT).ok().flatten().context("there is no JSON on standard input")?;
    // JavaScript can cut a text inside a character, which then costs only that field.
    let fields = value.ok().context("standard input is no JSON object")?.into_iter();
    Ok(fields.filter_map(|(name, value)| Some((name, serde_json::from_str::<Json>(value.get()).ok()?))).collect())
}

/// A project's config gives its own prices. One that is broken may have come with a clone, and must not stop the command.
pub(super) fn settings(flags: &GlobalFlags, folder: Option<&str>) -> Result<Settings> {
    let folder = folder.map(Path::new).filter(|folder| folder.is_absolute());
    let project = flags.project.clone().or(folder.map(|folder| path_text(checkout_of(folder).unwrap_or(folder))));
    let flags = GlobalFlags { team: None, project, ..flags.clone() };
    Settings::resolve(&flags, Defaults::Everything)
        .or_else(|_| Settings::resolve_for_user(&flags, Defaults::Everything))
}

/// Turns a panic into an error, and keeps its message from the client.
pub(super) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::set_hook(Box::new(|_| {}));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("retrolog crashed")))
}
