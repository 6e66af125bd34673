//! Finds the session that asks about itself.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Map, Value as Json};

use crate::base::queries;
use crate::ingest::controls::Caller;
use crate::ingest::transcripts::facts::key;
use crate::sources;
use crate::store::{Archive, Param};

/// The word for the caller's own session.
pub(crate) const CURRENT: &str = "current";

/// A client runs a tool before it has written that call to its transcript.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(150);

/// Opens the store until it has the caller's session, and gives that session's id. `None` if no client names one.
///
/// `meta` is that of a request over MCP. Where it tells nothing, the environment may.
pub(crate) fn callers_session(
    meta: &Map<String, Json>,
    open: impl Fn() -> Result<Archive>,
) -> Result<(Archive, Option<String>)> {
    let wirings = || sources::with_wiring().map(|(_, wiring)| wiring);
    let (named, began) = (wirings().find_map(|wiring| (wiring.caller)(meta)), Instant::now());
    let archive = loop {
        let archive = open()?;
        match named.as_ref().map(|caller| session_of(caller, &archive)).transpose()? {
            Some(Some(session_id)) => return Ok((archive, Some(session_id))),
            Some(None) if archive.settings.ingest && began.elapsed() < LONGEST_WAIT => drop(archive),
            _ => break archive,
        }
        thread::sleep(PAUSE);
    };
    let inherited =
        || wirings().find_map(|wiring| std::env::var(wiring.session_variable).ok().filter(|id| !id.is_empty()));
    let id = match named {
        Some(Caller::Session(id)) => Some(id),
        _ => inherited(),
    };
    // An id that the store lacks is passed on, so that no other session is shown in its place.
    let session_id = id.map(|id| anyhow::Ok(session_of(&Caller::Session(id.clone()), &archive)?.unwrap_or(id)));
    Ok((archive, session_id.transpose()?))
}

fn session_of(caller: &Caller, archive: &Archive) -> Result<Option<String>> {
    let params: [Param; 2] = match caller {
        Caller::ToolCall(id) => [key(&[id]).into(), "".into()],
        Caller::Session(id) => [0u64.into(), id.as_str().into()],
    };
    Ok(archive.store.column(queries::text("show/caller.sql"), &params)?.pop())
}
