//! Answers Claude Code's status line from the session's transcript. It never opens the store.

use anyhow::Result;

use crate::analysis::status::{Limit, Status};
use crate::base::files;
use crate::ingest::Source;
use crate::ingest::transcripts::live::{LiveSession, remove_saved_states};
use crate::settings::Settings;
use crate::sources;
use crate::sources::claude::{SOURCE, StatusInput, limits_file};

/// Removes what the status line has kept of sessions. The readings of limits go only once the store has taken them in.
pub(crate) fn forget(settings: &Settings, has_read_all: bool) -> Result<()> {
    if has_read_all && settings.ingest && settings.config.reads(SOURCE.name) {
        files::remove(&limits_file(&settings.places))?;
    }
    remove_saved_states(&settings.places)
}

/// Reads the new lines, and keeps the readings of the plan's limits for the next ingest.
pub(crate) fn status(mut input: StatusInput, settings: &Settings) -> Result<Status> {
    let (now, transcript) = (settings.clock.now, input.transcript.unwrap_or_default());
    let source = Source::of_file(&transcript, sources::ALL).unwrap_or(&SOURCE);
    let mut session = LiveSession::read(source, &transcript, input.folder.as_deref(), settings)?;

    let (readings, told) = (input.limits.hash(), &mut session.state.told);
    let is_wanted = !session.is_excluded && settings.config.reads(SOURCE.name);
    if let Some(session_id) = &input.session_id
        && is_wanted
        && !input.limits.0.is_empty()
        && told.limits != readings
        && input.limits.keep(session_id, now, &settings.places).is_ok()
    {
        told.limits = readings;
    }
    session.save();

    let session_id = input.session_id.as_deref();
    let status = Status::of_transcript(&session.state, session_id, input.cache, &source.controls, settings)?;
    // An idle client repeats its last reading, even after that window has ended.
    input.limits.0.retain(|reading| reading.resets_at.is_none_or(|at| at > now));
    let limits =
        input.limits.0.iter().map(|it| Limit { window_s: it.window_s, used_pct: it.used_pct, resets_at: it.resets_at });
    Ok(Status { limits: limits.collect(), ..status })
}
