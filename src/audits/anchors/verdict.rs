//! What is known about one anchor, and why.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::history::{History, Removal};

/// From the best to the worst, so that an anchor of several parts takes the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Live,
    Skipped,
    Unverified,
    Stale,
}

/// How likely it is that an unverified anchor is a real fault.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Suspicion {
    Low = 1,
    Some = 2,
    High = 3,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) verdict: Verdict,
    pub(super) reason: String,
    /// When the last of it went. `removed_in` may cite an earlier commit, which took a name's definition away.
    #[serde(skip)]
    pub(super) removal: Option<Removal>,
    pub(super) removed_in: Option<String>,
    removed_at: Option<DateTime<Utc>>,
    /// The likely new home or name, or the present value.
    pub(super) successor: Option<String>,
    suspicion: Option<u8>,
    /// Set for a path that is gone.
    #[serde(skip)]
    pub(super) departure: Option<Departure>,
}

/// A path that a commit held, and the words by which a text names it.
#[derive(Clone, Debug)]
pub(super) struct Departure {
    pub(super) held: String,
    pub(super) named: String,
}

impl Departure {
    /// The folder in which a pattern such as `jobs/*.go` looked.
    pub(super) fn searched_folder(&self) -> Option<&str> {
        let fixed = self.named[..self.named.find('*')?].rsplit_once('/')?.0;
        let at = format!("/{}", self.held).find(&format!("/{fixed}/"))?;
        Some(&self.held[..at + fixed.len()])
    }
}

impl Outcome {
    fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            removal: None,
            removed_in: None,
            removed_at: None,
            successor: None,
            suspicion: None,
            departure: None,
        }
    }

    pub(crate) fn live(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Live, reason)
    }

    pub(crate) fn skipped(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Skipped, reason)
    }

    pub(crate) fn unverified(suspicion: Suspicion, reason: impl Into<String>) -> Self {
        Self { suspicion: Some(suspicion as u8), ..Self::new(Verdict::Unverified, reason) }
    }

    /// For a thing whose removal also changed a place that is not checked out. `what` opens the reason.
    pub(super) fn perhaps_moved(what: &str, place: &str) -> Self {
        Self::unverified(Suspicion::Low, format!("{what}perhaps moved to {place}, which is not checked out"))
    }

    pub(crate) fn stale(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Stale, reason)
    }

    /// The path that a commit held, of which the text may give only the end.
    pub(super) fn held(&self) -> Option<&str> {
        self.departure.as_ref().map(|gone| gone.held.as_str())
    }

    /// Whether nothing in the project so much as resembles the anchor.
    pub(super) fn is_unfounded(&self) -> bool {
        self.verdict == Verdict::Skipped || self.suspicion == Some(Suspicion::Low as u8)
    }

    /// Ends the reason with the commit in which it happened.
    pub(super) fn dated(mut self, history: &History, removal: Removal) -> Self {
        let commit = history.commit(removal);
        self.reason += &match (commit, removal) {
            (Some(commit), _) => {
                let day = commit.at.map(|at| format!(" on {}", at.date_naive())).unwrap_or_default();
                format!(" in {}{day}", commit.id)
            }
            (None, Removal::Uncommitted) => " in changes that are not committed yet".into(),
            (None, _) => " in a merge".into(),
        };
        Self {
            removal: Some(removal),
            removed_in: commit.map(|commit| commit.id.clone()),
            removed_at: commit.and_then(|commit| commit.at),
            ..self
        }
    }

    pub(crate) fn succeeded_by(mut self, words: &str, successor: Option<String>) -> Self {
        if let Some(successor) = &successor {
            self.reason += &format!("; {words} {successor}");
        }
        Self { successor, ..self }
    }
}

/// What can be said of a thing that neither the tree nor the history has.
pub(super) fn never_seen(history: Option<&History>) -> &'static str {
    match history {
        None => "not found, and there is no history to ask",
        Some(history) if history.gap.is_some() => "not found, here or in the part of the history that could be read",
        Some(_) => "not found, here or in any commit",
    }
}
