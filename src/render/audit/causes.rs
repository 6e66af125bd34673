//! Gathers the findings that have one cause, so that a reader meets the cause once.

use std::collections::{HashMap, HashSet};

use super::{place, sentence};
use crate::base::text::grouped;
use crate::rules::Finding;
use crate::settings::Settings;

/// How many findings and places a group names before it only counts the rest.
const MAX_NAMED: usize = 8;
const MAX_PLACES: usize = 3;

/// The findings of one rule, project, severity and fix that have the same cause, or a single finding.
pub(crate) struct Group<'a> {
    /// Never empty.
    pub(crate) findings: Vec<&'a Finding>,
}

/// Each group stands where its first finding stood.
pub(crate) fn by_cause<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Group<'a>> {
    let (mut groups, mut known) = (Vec::<Group>::new(), HashMap::new());
    for finding in findings {
        let Finding { rule, project, severity, fix, cause, .. } = finding;
        let at = cause
            .as_ref()
            .map(|cause| *known.entry((rule, project, severity, fix, &cause.words)).or_insert(groups.len()));
        match at.and_then(|at| groups.get_mut(at)) {
            Some(group) => group.findings.push(finding),
            None => groups.push(Group { findings: vec![finding] }),
        }
    }
    groups
}

impl<'a> Group<'a> {
    pub(crate) fn first(&self) -> &'a Finding {
        self.findings[0]
    }

    /// `None` for a single finding, whose own message says more.
    pub(crate) fn cause(&self) -> Option<&'a str> {
        self.first().cause.as_ref().filter(|_| self.findings.len() > 1).map(|cause| cause.words.as_str())
    }

    /// The cause and what it brought about, or the one finding's message.
    pub(crate) fn sentence(&self) -> String {
        let Some(cause) = self.cause() else { return sentence(self.first()) };
        let names = self.findings.iter().map(|finding| {
            finding.cause.as_ref().and_then(|cause| cause.in_short.clone()).unwrap_or_else(|| finding.subject.clone())
        });
        format!("{cause}: {}", first_few(names, MAX_NAMED))
    }

    /// Where to look; `None` if no finding says.
    pub(crate) fn places(&self, settings: &Settings) -> Option<String> {
        let places = self.findings.iter().filter_map(|finding| place(finding, settings));
        Some(first_few(places, MAX_PLACES)).filter(|places| !places.is_empty())
    }
}

/// "a, b and 5 more", without repeats.
fn first_few(items: impl Iterator<Item = String>, most: usize) -> String {
    let mut seen = HashSet::new();
    let items: Vec<String> = items.filter(|item| seen.insert(item.clone())).collect();
    match items.split_at_checked(most) {
        Some((named, rest)) if rest.len() > 1 => {
            format!("{} and {} more", named.join(", "), grouped(rest.len() as u64))
        }
        _ => items.join(", "),
    }
}
