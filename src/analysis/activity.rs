//! Says what a result leaves out: activity outside its scope, and where to look when it is empty.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Deserialize;

use super::team::TeamStatus;
use crate::base::queries;
use crate::base::text::counted;
use crate::settings::window::day_of;
use crate::settings::{Places, Scope};
use crate::sources;
use crate::store::Archive;

/// Dispatches and sessions, counted against the scope and the window.
#[derive(Debug, Deserialize)]
pub(crate) struct Activity {
    inside: i64,
    dispatches_elsewhere: i64,
    sessions_elsewhere: i64,
    other_projects: i64,
    unplaced: i64,
    latest_in_scope: Option<DateTime<Utc>>,
    latest_anywhere: Option<DateTime<Utc>>,
    #[serde(skip)]
    pub(super) team: Option<TeamStatus>,
}

/// Where logs were looked for, and what to try instead.
pub(crate) fn no_logs(places: &Places) -> String {
    format!(
        "No logs found. Looked in {}. `retrolog sources` tells more. Use `retrolog ingest PATH` for logs kept elsewhere, or `retrolog demo` to see a sample.",
        sources::usual_places(places).join(", ")
    )
}

impl Activity {
    /// The store must have been narrowed.
    pub(crate) fn measure(archive: &Archive) -> Result<Self> {
        Ok(Self { team: TeamStatus::of(archive)?, ..archive.store.row(queries::text("audit/activity.sql"), &[])? })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.inside == 0
    }

    /// Sentences for the reader; none when nothing is left out.
    pub(crate) fn remarks(&self, archive: &Archive) -> Vec<String> {
        let settings = &archive.settings;
        let mut remarks: Vec<String> = self.team.iter().flat_map(|team| team.remarks(settings.clock)).collect();
        if self.is_empty() {
            let day = |time| day_of(time, settings.clock.tz);
            let flags = |time| day(time).format("--week %G-W%V");
            remarks.push(match (self.latest_in_scope, self.latest_anywhere) {
                (Some(time), _) => format!("Nothing happened in this window. The latest activity was on {}; `{}` shows it.", day(time), flags(time)),
                (None, Some(time)) => format!(
                    "The logs hold nothing for this project. The latest activity elsewhere was on {}; `--all-projects {}` shows it.",
                    day(time),
                    flags(time)
                ),
                (None, None) if let Some(source) = settings.source => {
                    format!("The store holds no activity of {}; `retrolog sources` says what was read.", source.title)
                }
                (None, None) if self.team.is_some() => "The team folder holds no activity.".into(),
                (None, None) if !settings.ingest => "The store holds no activity, and --no-ingest kept the logs from being read.".into(),
                (None, None) => no_logs(&settings.places),
            });
        }
        let elsewhere = [(self.dispatches_elsewhere, "dispatch"), (self.sessions_elsewhere, "session")];
        let elsewhere: Vec<_> =
            elsewhere.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
        if !elsewhere.is_empty() {
            let projects = counted(self.other_projects, "other project");
            remarks.push(format!(
                "Outside this scope: {} in {projects}; `--all-projects` covers them.",
                elsewhere.join(" and ")
            ));
        }
        if self.unplaced > 0 {
            let fate = if settings.scope == Scope::All { "" } else { ", and only `--all-projects` counts them" };
            remarks.push(format!(
                "{} in this window could not be placed in a project{fate}.",
                counted(self.unplaced, "dispatch")
            ));
        }
        remarks
    }
}
