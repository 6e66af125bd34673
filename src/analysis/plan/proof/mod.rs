//! Measures what earlier changes gave, by replaying the calls since each one under the old value.

mod commits;
mod logged;
mod measure;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde::Serialize;

use super::history::Span;
use super::journal::Applied;
use super::wording::Words;
use super::{Basis, journal, survey};
use crate::analysis::compare::candidates::Candidate;
use crate::analysis::compare::{Comparison, DEFAULT_DAYS, Metric, Verdict};
use crate::ingest::prices::Tariffs;
use crate::profile::lever::Lever;
use crate::store::Archive;

/// Git and the logs are searched for changes this far back from the window's end, or to its start if that is earlier.
const LOOKBACK: TimeDelta = TimeDelta::days(90);

/// A forecast is made from the calls of this long before a change.
const FORECAST_FROM: TimeDelta = TimeDelta::days(28);

/// A commit to the instruction files is listed if it has moved the bill by this much.
const LEAST_INSTRUCTION_USD: f64 = 1.0;

/// The metrics of `compare` that show worse work.
const GUARDS: [&str; 3] = ["tool_error_rate", "interruption_rate", "calls_per_turn"];

/// What tells of a change.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase", tag = "shown_by", content = "commit")]
pub(crate) enum Origin {
    Apply,
    Git(String),
    Logs,
}

/// A lever that was pulled.
#[derive(Clone, Debug)]
struct Change {
    source: String,
    /// `None` if it shows in the logs of the whole scope.
    project: Option<String>,
    lever: Lever,
    /// The value before, if a file or the logs give it.
    replaces: Option<Lever>,
    since: DateTime<Utc>,
    origin: Origin,
    forecast_share: Option<f64>,
    /// For instruction files, the tokens that they gained.
    growth_tokens: i64,
}

/// What one change gave.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Proved {
    pub(crate) lever: String,
    pub(crate) source: &'static str,
    pub(crate) basis: Basis,
    pub(crate) since: DateTime<Utc>,
    #[serde(flatten)]
    pub(crate) origin: Origin,
    /// What was done, as a heading.
    pub(crate) change: String,
    /// The calls since then that the setting is for.
    pub(crate) calls: u64,
    /// The share of them that show the setting. It is `None` if there are none, or if they cannot show it.
    pub(crate) adopted_share: Option<f64>,
    /// The people of a team most of whose calls do not.
    pub(crate) lacking: Vec<String>,
    /// The forecast, scaled to the work since then. It is `None` without calls before the change.
    pub(crate) forecast_usd: Option<f64>,
    pub(crate) realised_usd: f64,
    pub(crate) realised_s: f64,
    /// True if the files no longer have what `--apply` wrote.
    pub(crate) is_gone: bool,
    /// True if other changes were made with it, which `compare` cannot tell apart.
    #[serde(skip)]
    pub(crate) shares_its_moment: bool,
    /// `compare`'s figure, for a change whose replay rests on assumptions.
    pub(crate) compared: Option<Metric>,
    /// The signs that the work got worse.
    pub(crate) guards: Vec<Metric>,
    #[serde(skip)]
    pub(crate) setting: Lever,
}

/// Its JSON form is that of `tune --check`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Proof {
    /// The oldest first.
    pub(crate) changes: Vec<Proved>,
    /// Why the record of `--apply` could not be read.
    #[serde(skip)]
    pub(crate) problem: Option<String>,
}

impl Proof {
    /// The changes up to the window's end. The store must have been narrowed.
    pub(crate) fn gather(archive: &Archive) -> Result<Self> {
        let settings = &archive.settings;
        let until = settings.window.until;
        let earliest = until.unwrap_or(settings.clock.now).min(settings.clock.now) - LOOKBACK;
        let searched = Span { since: Some(settings.window.since.map_or(earliest, |since| since.min(earliest))), until };
        let applied = journal::read(&settings.places);
        let mut proof = Self { problem: applied.as_ref().err().map(|error| format!("{error:#}")), ..Self::default() };
        let changes = changes(archive, applied.unwrap_or_default(), searched)?;
        let Some(first) = changes.first() else { return Ok(proof) };

        let (prices, words) = (Tariffs::load(settings)?, Words::of(archive));
        for (mut client, sites) in
            survey::clients(archive, &prices, Span { since: Some(first.since - FORECAST_FROM), until })?
        {
            let own = Vec::from_iter(changes.iter().filter(|change| change.source == client.source.name));
            let setups = sites.read();
            for together in own.chunk_by(|a, b| (a.since, &a.project) == (b.since, &b.project)) {
                let ends = |change: &Change| {
                    let next = own.iter().find(|next| next.since > change.since && next.takes_over_from(change));
                    next.map(|next| next.since).or(until)
                };
                for (at, change) in together.iter().enumerate() {
                    let proved = measure::change(archive, &words, &mut client, together, at, ends(change))?;
                    let is_gone =
                        change.origin == Origin::Apply && settings.team.is_none() && setups.all_lack(&change.lever);
                    proof.changes.push(Proved { is_gone, ..proved });
                }
            }
        }
        // What git shows of a client that was not in use then is no change to anything.
        proof.changes.retain(|proved| {
            let is_slight =
                matches!(proved.setting, Lever::Instructions(_)) && proved.realised_usd.abs() < LEAST_INSTRUCTION_USD;
            proved.origin == Origin::Apply || proved.calls > 0 && proved.forecast_usd.is_some() && !is_slight
        });
        proof.changes.sort_by_key(|proved| proved.since);
        for together in proof.changes.chunk_by_mut(|a, b| a.since == b.since) {
            compare_around(archive, together)?;
        }
        Ok(proof)
    }
}

impl Change {
    /// Each commit to the instruction files stands for its own tokens, so none replaces another.
    fn takes_over_from(&self, earlier: &Self) -> bool {
        self.project == earlier.project
            && self.lever.competes_with(&earlier.lever)
            && !matches!(self.lever, Lever::Instructions(_))
    }
}

/// The oldest first. An edit is later committed and then shows in the logs, and counts once, from the first of these.
fn changes(archive: &Archive, applied: Vec<Applied>, searched: Span) -> Result<Vec<Change>> {
    let settings = &archive.settings;
    let applied = applied.into_iter().filter(|applied| {
        settings.covers(Path::new(&applied.project)) && searched.until.is_none_or(|until| applied.at < until)
    });
    let mut found = Vec::from_iter(applied.map(|applied| Change {
        source: applied.source,
        project: Some(applied.project),
        lever: applied.lever,
        replaces: applied.replaces,
        since: applied.at,
        origin: Origin::Apply,
        forecast_share: Some(applied.forecast_share),
        growth_tokens: 0,
    }));
    let (sources, logged) = logged::changes(archive, searched)?;
    for mut change in commits::changes(archive, &sources, searched)?.into_iter().chain(logged) {
        let is_there = |known: &&Change| change.project.is_none() || known.project == change.project;
        let known = || found.iter().filter(|known| known.source == change.source).filter(is_there);
        let is_news = match &mut change.lever {
            Lever::Off(items) | Lever::Allow(items) => {
                let has = |known: &Change, item| matches!(&known.lever, Lever::Off(all) | Lever::Allow(all) if all.contains(item));
                let new = Vec::from_iter(items.iter().filter(|item| !known().any(|known| has(known, item))).cloned());
                *items = new;
                !items.is_empty()
            }
            lever if change.origin == Origin::Logs => !known().any(|known| known.lever.competes_with(lever)),
            lever => !known().any(|known| known.lever == *lever),
        };
        found.extend(is_news.then_some(change));
    }
    found.sort_by_key(|change| change.since);
    Ok(found)
}

/// A lifetime changes nothing but prices, so there is nothing to compare for it.
fn compare_around(archive: &Archive, together: &mut [Proved]) -> Result<()> {
    let may_change_work = |proved: &Proved| {
        proved.calls > 0 && proved.adopted_share != Some(0.0) && !matches!(proved.setting, Lever::Cache(..))
    };
    let Some(since) = together.iter().find(|proved| may_change_work(proved)).map(|proved| proved.since) else {
        return Ok(());
    };
    let comparison = match together.iter().find(|proved| matches!(proved.setting, Lever::Model { agent: None, .. })) {
        Some(proved) => {
            let change = Candidate::new_model(since, proved.source, proved.change.clone());
            Comparison::around_change(archive, change, DEFAULT_DAYS, None)
        }
        None => Comparison::around(archive, since, None, DEFAULT_DAYS, None),
    };
    let metrics = comparison?.metrics;
    for proved in together.iter_mut().filter(|proved| may_change_work(proved)) {
        let name = if proved.setting.widens_permissions() { "approval_seconds_per_turn" } else { "usd_per_turn" };
        proved.compared = metrics.iter().find(|metric| metric.name == name && proved.basis != Basis::Exact).cloned();
        proved.guards =
            metrics.iter().filter(|it| GUARDS.contains(&it.name) && it.verdict == Verdict::Worse).cloned().collect();
    }
    Ok(())
}
