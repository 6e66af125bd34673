//! The time that tool calls waited for approval, and how much of it some permissions would have spared.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::history::Span;
use super::safe_commands::{is_safe_to_allow, needs_no_rule};
use crate::base::queries;
use crate::ingest::controls::Permit;
use crate::profile::lever::Lever;
use crate::store::Store;

/// A rule is worth having only for a command that comes up again.
const LEAST_WAITS: i64 = 2;

/// Calls of one tool, or commands that begin alike.
#[derive(Debug)]
struct Asked {
    /// Both are `None` without a team.
    person: Option<Arc<str>>,
    project: Option<Arc<str>>,
    is_edit: bool,
    tool: Arc<str>,
    /// The parts of a command as they were typed.
    parts: Vec<String>,
    /// True if it has something else that the client asks about, whatever the rules say.
    defeats_rules: bool,
    was_ever_refused: bool,
    tally: Tally,
}

/// What some calls come to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) calls: i64,
    pub(super) waiting_calls: i64,
    pub(super) refused_calls: i64,
    pub(super) seconds: f64,
    /// The part of `seconds` for which the log says that a person was asked.
    pub(super) logged_s: f64,
}

impl Tally {
    /// These calls without some of them.
    pub(super) fn without(self, part: Self) -> Self {
        Self {
            calls: self.calls - part.calls,
            waiting_calls: self.waiting_calls - part.waiting_calls,
            refused_calls: self.refused_calls - part.refused_calls,
            seconds: self.seconds - part.seconds,
            logged_s: self.logged_s - part.logged_s,
        }
    }
}

/// One client's tool calls that waited or were refused, and its edits.
#[derive(Debug, Default)]
pub(super) struct Approvals(Vec<Asked>);

impl Approvals {
    /// By source. With `counts_calls`, the calls that did not wait are there too.
    pub(super) fn read_all(store: &Store, span: Span, counts_calls: bool) -> Result<BTreeMap<Arc<str>, Self>> {
        span.choose(store)?;
        store.set_variable("replay.counts_calls", "boolean", counts_calls.into())?;
        let mut all: BTreeMap<Arc<str>, Self> = BTreeMap::new();
        store.each_row(queries::text("plan/approvals.sql"), |row| {
            let source = row.take("source")?;
            let (person, project) = (row.take("person")?, row.take("project")?);
            let is_edit = &*row.take::<Arc<str>>("kind")? == "edit";
            let tool = row.take::<Option<Arc<str>>>("tool")?.unwrap_or_default();
            let typed = row.take::<Option<Arc<str>>>("typed_programs")?.unwrap_or_default();
            let defeats_rules = row.take("defeats_rules")?;
            let (calls, waiting_calls, refused_calls) =
                (row.take("calls")?, row.take("waiting_calls")?, row.take("refused_calls")?);
            let was_ever_refused = row.take("was_ever_refused")?;
            let tally = Tally {
                calls,
                waiting_calls,
                refused_calls,
                seconds: row.take("seconds")?,
                logged_s: row.take("logged_s")?,
            };
            let parts = typed.lines().map(String::from).collect();
            all.entry(source).or_default().0.push(Asked {
                person,
                project,
                is_edit,
                tool,
                parts,
                defeats_rules,
                was_ever_refused,
                tally,
            });
            Ok(())
        })?;
        Ok(all)
    }

    /// The calls that these levers let run unasked.
    pub(super) fn admitted<'a>(&self, levers: impl Iterator<Item = &'a Lever>) -> Tally {
        self.let_through(levers).into_iter().fold(Tally::default(), |sum, Asked { tally, .. }| Tally {
            calls: sum.calls + tally.calls,
            waiting_calls: sum.waiting_calls + tally.waiting_calls,
            refused_calls: sum.refused_calls + tally.refused_calls,
            seconds: sum.seconds + tally.seconds,
            logged_s: sum.logged_s + tally.logged_s,
        })
    }

    /// The waits that a lever spares, each with its person and project.
    pub(super) fn spared_by(&self, lever: &Lever) -> impl Iterator<Item = (Option<&str>, Option<&str>, f64)> {
        let spared = self.let_through([lever].into_iter()).into_iter();
        spared.map(|asked| (asked.person.as_deref(), asked.project.as_deref(), asked.tally.seconds))
    }

    /// A command runs unasked only if each of its parts may.
    fn let_through<'a>(&self, levers: impl Iterator<Item = &'a Lever>) -> Vec<&Asked> {
        let (mut permits, mut accepts_edits) = (Vec::new(), false);
        for lever in levers {
            match lever {
                Lever::Allow(rules) => permits.extend(rules.iter().map(|rule| Permit::of(rule))),
                other => accepts_edits |= *other == Lever::AcceptEdits,
            }
        }
        let has_rule = |part: &String| permits.iter().any(|permit| permit.admits_command(part));
        let is_admitted = |asked: &&Asked| {
            asked.is_edit && accepts_edits
                || permits.iter().any(|permit| permit.admits_tool(&asked.tool))
                || !asked.defeats_rules
                    && asked.parts.iter().any(has_rule)
                    && asked.parts.iter().all(|it| has_rule(it) || needs_no_rule(it))
        };
        self.0.iter().filter(is_admitted).collect()
    }

    pub(super) fn refused_parts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|asked| asked.was_ever_refused).flat_map(|asked| &asked.parts).map(String::as_str)
    }

    pub(super) fn has_waiting_commands(&self) -> bool {
        self.0.iter().any(|asked| !asked.parts.is_empty() && asked.tally.seconds > 0.0)
    }

    /// The first words of the commands that are safe to allow and that waited more than once, the longest first.
    pub(super) fn commands_to_allow(&self, refused: &BTreeSet<String>) -> Vec<&str> {
        let mut waited: BTreeMap<&str, (i64, f64)> = BTreeMap::new();
        for asked in self.0.iter().filter(|asked| asked.tally.seconds > 0.0 && !asked.defeats_rules) {
            if asked.parts.iter().all(|part| needs_no_rule(part) || is_safe_to_allow(part)) {
                for part in asked.parts.iter().filter(|part| !needs_no_rule(part)) {
                    let (waits, seconds) = waited.entry(part).or_default();
                    *waits += asked.tally.waiting_calls;
                    *seconds += asked.tally.seconds;
                }
            }
        }
        let was_refused = |words: &str| refused.iter().any(|part| Permit::Command(words).admits_command(part));
        let mut waited = Vec::from_iter(waited);
        waited.retain(|(words, (waits, _))| *waits >= LEAST_WAITS && !was_refused(words));
        waited.sort_by(|(_, (_, one)), (_, (_, other))| other.total_cmp(one));
        waited.into_iter().map(|(words, _)| words).collect()
    }
}
