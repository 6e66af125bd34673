//! Shares out a session's seconds among the spans of time that cover them.

use serde::{Deserialize, Serialize};

use super::Micros;
use super::calls::MINUTE;

/// A wait for a person, or for something that the log does not name, counts for this long at most.
const LONGEST_WAIT: Micros = 10 * MINUTE;

/// Work that logs nothing for longer than this has stood still, as it does on a sleeping laptop.
pub(super) const LONGEST_SILENCE: Micros = 60 * MINUTE;

/// What a span means for the lead.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(super) enum Role {
    /// A hook of the lead's is running, and holds up whatever it belongs to.
    Hook,
    /// The lead's model, tool or compaction is running.
    Works,
    AwaitsChild,
    AwaitsPerson,
    ChildWorks,
    ChildAwaitsPerson,
    /// A child or a command is running while the lead's turn goes on.
    Background,
    /// A call is open for longer than it can have run.
    Asleep,
    /// A turn, from its first step to its last.
    Turn,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Span {
    pub(super) id: usize,
    pub(super) role: Role,
    pub(super) starts: Micros,
    pub(super) ends: Micros,
}

/// A span's part of the time from one start or end of any span to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Share {
    pub(super) span: usize,
    pub(super) at: Micros,
    pub(super) micros: Micros,
}

/// A session up to a moment. It holds only the spans that are open then, so it can be saved.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Clock {
    now: Micros,
    open: Vec<Span>,
}

impl Clock {
    /// Shares out the time before a span, and opens it. Spans come in the order of their starts.
    pub(super) fn open(&mut self, span: Span, give: &mut impl FnMut(Share)) {
        if span.starts < span.ends {
            self.run_until(span.starts, give);
            self.open.push(span);
        }
    }

    /// Shares out the time of the spans that are still open.
    pub(super) fn finish(mut self, give: &mut impl FnMut(Share)) {
        self.run_until(Micros::MAX, give);
    }

    fn run_until(&mut self, moment: Micros, give: &mut impl FnMut(Share)) {
        while self.now < moment
            && let Some(first_end) = self.open.iter().map(|span| span.ends).min()
        {
            let next = first_end.min(moment);
            let (roles, longest) = self.takers();
            let takers = || self.open.iter().filter(|span| roles.contains(&span.role));
            let micros = next.saturating_sub(self.now).min(longest).checked_div(takers().count() as i64).unwrap_or(0);
            takers().filter(|_| micros > 0).for_each(|span| give(Share { span: span.id, at: self.now, micros }));
            self.open.retain(|span| span.ends > next);
            self.now = next;
        }
        self.now = moment;
    }

    /// The roles whose spans share the time that is passing, and how much of it counts.
    fn takers(&self) -> (&'static [Role], Micros) {
        let has = |role| self.open.iter().any(|span| span.role == role);
        if has(Role::Hook) {
            (&[Role::Hook], LONGEST_SILENCE)
        } else if has(Role::Works) || has(Role::AwaitsChild) && has(Role::ChildWorks) {
            (&[Role::Works, Role::AwaitsChild], Micros::MAX)
        } else if has(Role::Asleep) && !has(Role::ChildWorks) {
            (&[], 0)
        } else if has(Role::AwaitsChild) && has(Role::ChildAwaitsPerson) {
            (&[Role::ChildAwaitsPerson], LONGEST_WAIT)
        } else if has(Role::AwaitsChild) {
            (&[Role::AwaitsChild], LONGEST_SILENCE)
        } else if has(Role::AwaitsPerson) {
            (&[Role::AwaitsPerson], LONGEST_WAIT)
        } else if has(Role::Background) {
            (&[Role::Background], LONGEST_SILENCE)
        } else {
            (&[Role::Turn], LONGEST_WAIT)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Role::*;
    use super::*;

    /// Each span's seconds. The clock is saved and restored before every span.
    fn seconds(spans: &[(Role, i64, i64)]) -> Vec<i64> {
        let (mut clock, mut micros) = (Clock::default(), vec![0; spans.len()]);
        let mut give = |share: Share| micros[share.span] += share.micros;
        for (id, &(role, starts, ends)) in spans.iter().enumerate() {
            clock = serde_json::from_str(&serde_json::to_string(&clock).unwrap()).unwrap();
            clock.open(Span { id, role, starts: starts * 1_000_000, ends: ends * 1_000_000 }, &mut give);
        }
        clock.finish(&mut give);
        micros.into_iter().map(|micros| micros / 1_000_000).collect()
    }

    #[test]
    fn work_goes_before_a_wait_and_a_wait_before_the_background_and_the_turn() {
        let spans = [(Turn, 0, 100), (Works, 0, 20), (Works, 0, 30), (AwaitsPerson, 10, 50), (Background, 40, 70)];
        assert_eq!(seconds(&spans), [30, 10, 20, 20, 20]);
    }

    #[test]
    fn a_hook_goes_before_the_call_that_it_holds_up() {
        assert_eq!(seconds(&[(Works, 0, 30), (Hook, 0, 10), (Hook, 6, 10), (AwaitsPerson, 20, 40)]), [20, 8, 2, 10]);
    }

    #[test]
    fn sleep_counts_for_nobody_and_a_silent_child_for_an_hour_at_most() {
        assert_eq!(seconds(&[(Turn, 0, 9000), (AwaitsChild, 0, 9000), (Asleep, 10, 8990)]), [0, 20, 0]);
        assert_eq!(seconds(&[(AwaitsChild, 0, 90_000)]), [3600]);
    }

    #[test]
    fn a_childs_wait_counts_only_while_nothing_else_runs_and_for_ten_minutes_at_most() {
        let spans = [(AwaitsChild, 0, 5000), (ChildAwaitsPerson, 10, 4000), (ChildWorks, 10, 50)];
        assert_eq!(seconds(&spans), [1050, 600, 0]);
        assert_eq!(seconds(&[(ChildAwaitsPerson, 0, 10), (ChildWorks, 5, 20), (Works, 30, 30)]), [0, 0, 0]);
    }
}
