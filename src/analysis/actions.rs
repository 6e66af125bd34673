//! Chooses what a report puts under "Do these first".

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Deserialize;

use super::plan::{Plan, Saving};
use crate::base::redaction::Marked;
use crate::rules::{AuditResult, Finding, Severity, State};

/// There are at most this many errors and this many changes. Warnings only fill the list up to this length.
const MOST_OF_A_KIND: usize = 3;

/// Something to do, by its place among a report's findings or its plan's levers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Mend {
        finding: usize,
    },
    /// With the finding that the lever answers, if a rule has one.
    Change {
        lever: usize,
        finding: Option<usize>,
    },
}

/// All dollars and all seconds in the two ledgers, which is what a stake is a share of.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) struct Totals {
    usd: Option<f64>,
    seconds: Option<f64>,
}

fn levers_of(finding: &Finding) -> impl Iterator<Item = &str> {
    let levers = finding.evidence.get("levers").and_then(|levers| levers.as_array());
    levers.into_iter().flatten().filter_map(|lever| lever.as_str())
}

/// Errors, then changes by what they would save, then warnings. A note is never one of them.
pub(super) fn choose(audit: &AuditResult, plan: &Plan, totals: Totals) -> Vec<Action> {
    let mut ranked = Vec::from_iter(audit.findings.iter().enumerate());
    ranked.retain(|(_, finding)| finding.severity > Severity::Info && levers_of(finding).next().is_none());
    ranked.sort_by_key(|(_, finding)| {
        let urgency = audit.rule_of(finding).and_then(|rule| rule.urgency);
        // Of the warnings without a stake, those that stopped work come first.
        let is_plain_warning = urgency.is_none() && finding.severity == Severity::Warn;
        let share =
            |stake: Option<f64>, total: Option<f64>| stake.zip(total).map_or(0.0, |(stake, total)| stake / total);
        let stake = share(finding.at_stake_usd, totals.usd).max(share(finding.at_stake_s, totals.seconds));
        let is_known = finding.state != Some(State::New);
        (
            Reverse(finding.severity),
            Reverse((stake * 1e6) as u64),
            is_plain_warning,
            is_known,
            urgency.unwrap_or(u32::MAX),
        )
    });
    let mut rules = HashSet::new();
    ranked.retain(|(_, finding)| rules.insert(&finding.rule));
    let of_severity = |severity| {
        ranked
            .iter()
            .filter(move |(_, finding)| finding.severity == severity)
            .map(|&(finding, _)| Action::Mend { finding })
    };

    let answers = |saving: &Saving, finding: &Finding| {
        let lever = Marked::read(&saving.lever).plain();
        levers_of(finding).any(|named| named == lever)
    };
    let changes = plan.ranked().into_iter().filter_map(|(lever, saving)| {
        let finding = audit.findings.iter().position(|finding| answers(saving, finding));
        // Whoever has silenced a finding does not want its advice either.
        let is_silenced = finding.is_none() && audit.ignored.iter().any(|finding| answers(saving, finding));
        (!is_silenced).then_some(Action::Change { lever, finding })
    });
    let mut actions =
        Vec::from_iter(of_severity(Severity::Err).take(MOST_OF_A_KIND).chain(changes.take(MOST_OF_A_KIND)));
    actions.extend(of_severity(Severity::Warn).take(MOST_OF_A_KIND.saturating_sub(actions.len())));
    actions
}
