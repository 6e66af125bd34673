//! Says what a change of settings would have saved, searches the best ones, and measures what earlier ones gave.

mod amounts;
mod approvals;
mod client;
mod grounds;
mod habits;
mod history;
pub(crate) mod journal;
mod people;
pub(crate) mod proof;
mod safe_commands;
mod scenario;
mod search;
mod signs;
mod sites;
mod survey;
mod table;
mod trades;
mod tune;
mod whatif;
mod wording;

use std::path::PathBuf;

use serde::Serialize;

pub(crate) use self::amounts::duration;
pub(super) use self::habits::USUAL_REREAD_TOKENS;
pub(crate) use self::table::{audit, is_named_in, provide};
use crate::base::edits::Edit;
use crate::profile::lever::Lever;

/// How far a figure can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Basis {
    /// The same calls at other prices, or a wait that is logged.
    Exact,
    /// It assumes something, such as how the agent behaves.
    Modelled,
    /// The work may get worse, so the figure is a ceiling.
    Trade,
}

impl Basis {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Modelled => "modelled",
            Self::Trade => "trade",
        }
    }
}

/// What one lever saves with one client. In a run for a redacted report, its texts have their private parts marked.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Saving {
    pub(crate) lever: String,
    pub(crate) source: &'static str,
    pub(crate) basis: Basis,
    /// What it adds to the levers before it.
    pub(crate) saving_usd: f64,
    pub(crate) alone_usd: f64,
    pub(crate) low_usd: f64,
    pub(crate) high_usd: f64,
    /// Below 0 if it adds time.
    pub(crate) saving_s: f64,
    /// What to do, as a heading.
    pub(crate) change: String,
    pub(crate) assumes: String,
    pub(crate) gives_up: String,
    /// How to do it, in sentences.
    pub(crate) edit: String,
    pub(crate) files: Vec<String>,
    /// The people of a team who gain from it, in order of name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) people: Vec<String>,
    #[serde(skip)]
    pub(crate) setting: Lever,
    /// The value that the files have now.
    #[serde(skip)]
    pub(crate) replaces: Option<Lever>,
    /// Each with its project's folder.
    #[serde(skip)]
    pub(crate) edits: Vec<(PathBuf, Edit)>,
    /// Why the edits cannot be made, if so.
    #[serde(skip)]
    pub(crate) obstacle: Option<String>,
    /// What all of its client's calls cost.
    #[serde(skip)]
    pub(crate) client_usd: f64,
    /// The tokens that it takes out of a start, where it names no number itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) start_tokens_saved: Option<i64>,
}

/// A lever that was tried and is not proposed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rejected {
    pub(crate) lever: String,
    pub(crate) source: &'static str,
    pub(crate) reason: String,
    pub(crate) is_set: bool,
    #[serde(skip)]
    name: &'static str,
}

/// The share of the bill that was to be saved.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Goal {
    pub(crate) share: f64,
    pub(crate) is_reached: bool,
    /// What the settings that are in force already would have saved. It counts toward the goal.
    pub(crate) set_share: f64,
    /// What those, the plan and every trade save together.
    pub(crate) most_share: f64,
}

/// A point of the chart `savings-by-threshold`.
#[derive(Clone, Copy, Debug, Serialize)]
struct Threshold {
    source: &'static str,
    threshold_tokens: i64,
    saving_usd: f64,
    low_usd: f64,
    high_usd: f64,
}

/// Some levers and what they would have saved. Its JSON form is that of `whatif` and `tune`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Plan {
    pub(crate) actual_usd: f64,
    pub(crate) replayed_usd: f64,
    pub(crate) saving_usd: f64,
    pub(crate) low_usd: f64,
    pub(crate) high_usd: f64,
    pub(crate) saving_s: f64,
    pub(crate) levers: Vec<Saving>,
    /// These two are `None` where the levers were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) trades: Option<Vec<Saving>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rejected: Option<Vec<Rejected>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) goal: Option<Goal>,
    pub(crate) calls: u64,
    /// The calls without a price or without token counts.
    pub(crate) calls_left_out: u64,
    /// Whole sentences, such as whose setup differs from the others'.
    pub(crate) remarks: Vec<String>,
    /// True when `actual_usd` holds work that the logs give a real cost for, which no API equivalent elsewhere does.
    #[serde(skip)]
    has_billed_calls: bool,
    /// Names each settings file that could not be read.
    #[serde(skip)]
    pub(crate) problems: Vec<String>,
    /// From the window's start, or else the first call, to its end.
    #[serde(skip)]
    pub(crate) days: f64,
    #[serde(skip)]
    sweep: Vec<Threshold>,
}

impl Plan {
    fn sum_up(&mut self) {
        let sum = |figure: fn(&Saving) -> f64| self.levers.iter().map(figure).fold(0.0, |sum, one| sum + one);
        (self.saving_usd, self.saving_s) = (sum(|it| it.saving_usd), sum(|it| it.saving_s));
        (self.low_usd, self.high_usd) = (sum(|it| it.low_usd), sum(|it| it.high_usd));
        self.replayed_usd = self.actual_usd - self.saving_usd;
    }

    pub(crate) fn trades(&self) -> &[Saving] {
        self.trades.as_deref().unwrap_or_default()
    }

    /// The levers with their places, those first that save most. Half an hour counts as $5, as in the floors.
    pub(crate) fn ranked(&self) -> Vec<(usize, &Saving)> {
        let worth = |saving: &Saving| saving.saving_usd + saving.saving_s.max(0.0) * search::USD_PER_S;
        let mut ranked = Vec::from_iter(self.levers.iter().enumerate());
        ranked.sort_by(|(_, one), (_, other)| worth(other).total_cmp(&worth(one)));
        ranked
    }

    /// Changes each text that may hold a mark.
    pub(crate) fn reword(&mut self, mut reword: impl FnMut(&str) -> String) {
        let savings = self.levers.iter_mut().chain(self.trades.iter_mut().flatten());
        let of_savings = savings.flat_map(|Saving { lever, change, assumes, gives_up, edit, files, .. }| {
            [lever, change, assumes, gives_up, edit].into_iter().chain(files)
        });
        let of_rejected = self.rejected.iter_mut().flatten().flat_map(|Rejected { lever, reason, .. }| [lever, reason]);
        of_savings.chain(of_rejected).chain(&mut self.remarks).for_each(|text| *text = reword(text));
    }
}
