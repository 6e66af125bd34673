//! Compares the sessions around a moment, or lists the moments that are worth it.

use anyhow::{Result, bail};
use chrono::DateTime;

use crate::analysis::compare::Comparison;
use crate::analysis::compare::candidates::{self, Candidate};
use crate::base::{queries, text};
use crate::settings::window::{Window, WindowFlags};
use crate::store::Archive;

/// `at` is a time in any form that `--since` takes, or else a commit.
pub(crate) fn around(archive: &Archive, at: &str, days: u32, agent: Option<&str>) -> Result<Comparison> {
    let Archive { store, settings, .. } = archive;
    store.narrow(settings, &[])?;
    if let Some(agent) = agent {
        let known: Vec<String> = store.column(queries::text("charts/shared/agents.sql"), &[])?;
        if !known.iter().any(|known| known == agent) {
            bail!(
                "--agent {agent}: no log names this agent{}",
                text::did_you_mean(agent, known.iter().map(String::as_str))
            );
        }
    }
    let as_time =
        Window::resolve(&WindowFlags { since: Some(at.into()), until: None, week: None }, None, settings.clock);
    match as_time.ok().and_then(|window| window.since) {
        Some(time) => Comparison::around(archive, time, None, days, agent),
        None => Comparison::around_change(archive, candidates::of_commit(at, settings)?, days, agent),
    }
}

/// The changes in the window.
pub(crate) fn candidates(archive: &Archive) -> Result<Vec<Candidate>> {
    let Archive { store, settings, .. } = archive;
    store.narrow(settings, &[])?;
    candidates::between(
        archive,
        settings.window.since.unwrap_or(DateTime::UNIX_EPOCH),
        settings.window.until.unwrap_or(settings.clock.now),
    )
}
