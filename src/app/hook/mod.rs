//! What a client's hook does: it has the logs taken in by another process, and may give the person advice.

mod queue;
mod work;

use std::path::Path;

use anyhow::Result;

pub(crate) use self::queue::Queue;
pub(crate) use self::work::work;
use crate::analysis::status::Status;
use crate::ingest::Source;
use crate::ingest::transcripts::live::LiveSession;
use crate::profile::outlook::CacheReading;
use crate::settings::Settings;
use crate::sources;

/// Advice is given again once the context has grown by this factor.
const GROWTH_TO_REPEAT: f64 = 1.25;

/// The session's status, if its client has no status line and there is advice that it has not just been given.
pub(crate) fn advice(transcript: &Path, settings: &Settings) -> Result<Option<Status>> {
    let lacks_line = |source: &&Source| source.controls.wiring.is_some_and(|wiring| !wiring.has_status_line);
    let Some(source) = Source::of_file(transcript, sources::ALL).filter(lacks_line) else { return Ok(None) };
    let mut session = LiveSession::read(source, transcript, None, settings)?;
    let status = Status::of_transcript(&session.state, None, CacheReading::default(), &source.controls, settings)?;

    let (told, tokens) = (&mut session.state.told, status.context_tokens.filter(|_| status.has_advice));
    let is_news =
        tokens.is_some_and(|now| told.advice_at_tokens.is_none_or(|then| now as f64 >= GROWTH_TO_REPEAT * then as f64));
    if is_news || tokens.is_none() {
        told.advice_at_tokens = tokens;
    }
    session.save();
    // A child has a transcript of its own, which is not found from here, so the session's cost is not known.
    Ok(is_news.then_some(Status { session_usd: None, ..status }))
}
