//! Says whose work a team's figures may lack.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::base::queries;
use crate::base::text::listed;
use crate::settings::window::{Clock, day_of};
use crate::store::Archive;

/// More names than this are only counted.
const MOST_NAMED: usize = 8;

/// Everyone who has a part in the team's folder.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TeamStatus {
    people: Vec<Person>,
    pub(crate) is_incomplete: bool,
    #[serde(skip)]
    likely_same: Vec<LikelySame>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Person {
    person: String,
    shared_at: Option<DateTime<Utc>>,
    is_late: bool,
    /// True when one of their parts could not be read.
    is_left_out: bool,
}

#[derive(Clone, Debug, Deserialize)]
struct LikelySame {
    folder: String,
    repository: String,
}

impl TeamStatus {
    /// `None` without a team. The store must have been narrowed.
    pub(crate) fn of(Archive { store, settings, .. }: &Archive) -> Result<Option<Self>> {
        if settings.team.is_none() {
            return Ok(None);
        }
        let people: Vec<Person> = store.rows(queries::text("team/status.sql"), &[])?;
        let is_incomplete = people.iter().any(|person| person.is_late || person.is_left_out);
        Ok(Some(Self { people, is_incomplete, likely_same: store.rows(queries::text("team/likely_same.sql"), &[])? }))
    }

    /// Why the totals are incomplete, if they are.
    pub(crate) fn gap(&self, clock: Clock) -> Option<String> {
        let some = |mut names: Vec<String>| {
            if names.len() > MOST_NAMED {
                let more = names.drain(MOST_NAMED - 1..).count();
                names.push(format!("{more} more"));
            }
            (!names.is_empty()).then(|| listed(&names, "and"))
        };
        let since = |person: &Person| {
            Some(format!("{} ({})", person.person, clock.short_day(day_of(person.shared_at?, clock.tz))))
        };
        let late = some(self.people.iter().filter(|person| person.is_late).filter_map(since).collect());
        let left_out =
            some(self.people.iter().filter(|person| person.is_left_out).map(|person| person.person.clone()).collect());
        let late = late.map(|names| format!(" Not shared lately, with the day of the last share: {names}."));
        let left_out = left_out.map(|names| format!(" What {names} shared could not all be read."));
        self.is_incomplete
            .then(|| format!("The totals are incomplete.{}{}", late.unwrap_or_default(), left_out.unwrap_or_default()))
    }

    pub(super) fn remarks(&self, clock: Clock) -> impl Iterator<Item = String> {
        let hint = |LikelySame { folder, repository }: &LikelySame| {
            format!(
                "If the folder {folder} is {repository}, join them with `\"{folder}\" = \"{repository}\"` under [aliases] in your config."
            )
        };
        self.gap(clock).into_iter().chain(self.likely_same.iter().map(hint))
    }
}
