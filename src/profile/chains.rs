//! Follows calls along their links, through forks, and keeps track of each tool result that they carry.
//!
//! To pair each result with every later call would take a row for each pair. So calls are grouped into stretches, in
//! which nothing is dropped and all shrinks alike. A result has one size in its stretch, and each step one scale. At
//! any step from its entry on, the result holds its size times that step's scale in tokens.

use std::collections::HashMap;

use super::context::{Context, Step};
use super::{ModelCall, Session, ToolCall};

/// Below this, a new stretch begins, so that sizes stay far from the limits of a float.
const LEAST_SCALE: f64 = 1e-30;

/// A step, with its place in a stretch.
#[derive(Debug)]
pub(crate) struct Followed<'a> {
    pub(crate) call: &'a ModelCall,
    pub(crate) step: Step<'a>,
    /// The key of the stretch's first call.
    pub(crate) stretch: u64,
    pub(crate) scale: f64,
}

/// A tool result in one stretch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CarriedResult {
    /// The session of the call that brought it into the stretch.
    pub(crate) session: u64,
    pub(crate) stretch: u64,
    /// The step at which it entered the context. If a stretch takes it over, that is before the stretch's first.
    pub(crate) step: i64,
    pub(crate) tool_call: u64,
    pub(crate) size: f64,
}

/// What has become of the contexts of some calls.
#[derive(Debug, Default)]
pub(crate) struct Chains<'a> {
    pub(crate) steps: Vec<Followed<'a>>,
    pub(crate) results: Vec<CarriedResult>,
    /// For each of `results`, the one before it in its stretch.
    earlier_results: Vec<Option<usize>>,
    /// For each of `steps`, whether a later step goes on in its stretch.
    is_continued: Vec<bool>,
    /// For each poll, the call that it polled, to which its result belongs.
    polled: HashMap<u64, &'a ToolCall>,
}

/// Where a conversation stands after a call.
#[derive(Clone, Copy, Default)]
struct Position {
    context: Context,
    last_step: Option<usize>,
    last_result: Option<usize>,
}

impl<'a> Chains<'a> {
    /// The sessions must be sorted, and hold every call that one of theirs follows.
    pub(crate) fn follow(sessions: &'a [Session]) -> Self {
        let calls: Vec<_> = sessions.iter().flat_map(|session| &session.calls).collect();
        let tools = sessions.iter().flat_map(|session| &session.tools);
        let mut answers: Vec<_> = tools.filter(|tool| tool.result_bytes > 0).collect();
        answers.sort_unstable_by_key(|tool| (tool.asked_by, tool.key));
        let answers: HashMap<_, _> =
            answers.chunk_by(|a, b| a.asked_by == b.asked_by).map(|tools| (tools[0].asked_by, tools)).collect();

        let polled = sessions.iter().flat_map(Session::polled).collect();
        let (mut chains, predecessors) = (Self { polled, ..Self::default() }, predecessors(&calls));
        let mut positions = vec![Position::default(); calls.len()];
        for at in predecessors_first(&predecessors) {
            let from = predecessors[at].map(|earlier| positions[earlier]).unwrap_or_default();
            let (call, asker) = (calls[at], from.last_step.map(|last| chains.steps[last].call));
            let read = asker.and_then(|asker| answers.get(&Some(asker.key))).copied().unwrap_or_default();
            // A result that only a third session holds is not in this context.
            let sessions = [call.place.session, asker.unwrap_or(call).place.session];
            let read: Vec<_> = read.iter().copied().filter(|tool| sessions.contains(&tool.place.session)).collect();
            positions[at] = chains.step(from, call, &read);
        }
        chains
    }

    fn step(&mut self, from: Position, call: &'a ModelCall, read: &[&ToolCall]) -> Position {
        let (mut context, bytes) =
            (from.context, read.iter().map(|tool| tool.result_bytes).fold(0, i64::saturating_add));
        let Some(step) = context.follow(call, bytes) else { return from };
        let mut this = Followed { call, step, stretch: call.key, scale: 1.0 };
        let mut last_result = None;
        if let Some(last) = from.last_step.filter(|_| step.surviving > 0.0) {
            let scale = self.steps[last].scale * step.surviving;
            if !self.is_continued[last] && scale >= LEAST_SCALE {
                self.is_continued[last] = true;
                (this.stretch, this.scale, last_result) = (self.steps[last].stretch, scale, from.last_result);
            } else {
                // A fork leaves the stretch to the calls that went on first, and takes over what it holds.
                let mut inherited = from.last_result;
                while let Some(at) = inherited {
                    let CarriedResult { step, tool_call, size, .. } = self.results[at];
                    self.carry(&this, step, tool_call, size * scale, &mut last_result);
                    inherited = self.earlier_results[at];
                }
            }
        }
        for tool in read {
            let tokens = step.entered.tool_result * tool.result_bytes as f64 / bytes as f64;
            let owner = self.polled.get(&tool.key).unwrap_or(tool).key;
            self.carry(&this, step.number, owner, tokens / this.scale, &mut last_result);
        }
        self.steps.push(this);
        self.is_continued.push(false);
        Position { context, last_step: Some(self.steps.len() - 1), last_result }
    }

    fn carry(&mut self, by: &Followed, step: i64, tool_call: u64, size: f64, last_result: &mut Option<usize>) {
        if size > 0.0 {
            let (session, stretch) = (by.call.place.session, by.stretch);
            self.earlier_results.push(last_result.replace(self.results.len()));
            self.results.push(CarriedResult { session, stretch, step, tool_call, size });
        }
    }
}

/// For each session, whether one of its calls follows a call of another, or is followed by one.
pub(crate) fn are_forked(sessions: &[Session]) -> Vec<bool> {
    let mut followers: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, Session { calls, .. }) in sessions.iter().enumerate() {
        let neighbours = [None].into_iter().chain(calls.iter().map(|call| Some(call.key)));
        let links = calls.iter().zip(neighbours).filter(|(call, neighbour)| call.previous != *neighbour);
        links.filter_map(|(call, _)| call.previous).for_each(|key| followers.entry(key).or_default().push(at));
    }
    let mut are_forked = vec![false; sessions.len()];
    for (at, session) in sessions.iter().enumerate() {
        let others = session.calls.iter().filter_map(|call| followers.get(&call.key)).flatten();
        others.filter(|&&other| other != at).for_each(|&other| (are_forked[at], are_forked[other]) = (true, true));
    }
    are_forked
}

/// For each call, the one that it follows.
fn predecessors(calls: &[&ModelCall]) -> Vec<Option<usize>> {
    let by_key: HashMap<u64, usize> = calls.iter().enumerate().map(|(at, call)| (call.key, at)).collect();
    let predecessor = |(at, call): (usize, &&ModelCall)| match call.previous {
        Some(key) => by_key.get(&key).copied(),
        None if call.stands_alone => None,
        None => at.checked_sub(1).filter(|&earlier| calls[earlier].place.thread == call.place.thread),
    };
    calls.iter().enumerate().map(predecessor).collect()
}

/// Each call after the one that it follows. Links that go round in a circle are cut where it closes.
fn predecessors_first(predecessors: &[Option<usize>]) -> Vec<usize> {
    let (mut order, mut is_listed) = (Vec::with_capacity(predecessors.len()), vec![false; predecessors.len()]);
    for at in 0..predecessors.len() {
        let (first_new, mut next) = (order.len(), Some(at));
        while let Some(at) = next.filter(|&at| !is_listed[at]) {
            is_listed[at] = true;
            order.push(at);
            next = predecessors[at];
        }
        order[first_new..].reverse();
    }
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::profile::context::tests::call;

    fn result_of(call: u64, key: u64, result_bytes: i64) -> ToolCall {
        ToolCall { key, asked_by: Some(call), result_bytes, ..ToolCall::default() }
    }

    fn one(calls: impl Into<Vec<ModelCall>>, tools: impl Into<Vec<ToolCall>>) -> [Session; 1] {
        [Session { calls: calls.into(), tools: tools.into(), ..Session::default() }]
    }

    /// The tokens of each tool result at a step.
    fn held(chains: &Chains, at: &Followed) -> Vec<(u64, f64)> {
        let is_held = |result: &&CarriedResult| result.stretch == at.stretch && result.step <= at.step.number;
        chains.results.iter().filter(is_held).map(|result| (result.tool_call, result.size * at.scale)).collect()
    }

    #[test]
    fn a_fork_carries_what_it_copied_and_nothing_that_came_later() {
        let fork = ModelCall { previous: Some(1), ..call(4, 1200, 0) };
        let calls = [call(0, 0, 1000), call(1, 1000, 400), call(2, 1400, 200), fork];
        let sessions = one(calls, [result_of(0, 7, 300), result_of(1, 8, 100)]);
        let chains = Chains::follow(&sessions);
        assert_eq!(held(&chains, &chains.steps[2]), [(7, 300.0), (8, 100.0)]);
        assert_eq!((chains.steps[3].step.number, held(&chains, &chains.steps[3])), (3, vec![(7, 150.0)]));
    }

    #[test]
    fn a_call_without_input_is_passed_over_and_a_circle_is_cut() {
        let calls = [ModelCall { previous: Some(2), ..call(0, 0, 1000) }, call(1, 0, 0), call(2, 0, 900)];
        let sessions = one(calls, []);
        let steps = Chains::follow(&sessions).steps;
        assert_eq!(steps.iter().map(|it| (it.call.key, it.step.number)).collect::<Vec<_>>(), [(2, 1), (0, 2)]);
    }

    #[test]
    fn a_context_that_falls_again_and_again_keeps_its_results_countable() {
        let calls: Vec<_> = (0..2000).map(|at| call(at, 0, 100_000 + at.min(1) + at % 2 * 30_000)).collect();
        let tools: Vec<_> = (0..2000).map(|at| result_of(at, at, 900)).collect();
        let sessions = one(calls, tools);
        let chains = Chains::follow(&sessions);
        let tokens: f64 = held(&chains, &chains.steps[1999]).iter().map(|(_, tokens)| tokens).sum();
        assert!((tokens - 27_000.9).abs() < 1e-6, "{tokens}");
    }

    proptest! {
        #[test]
        fn the_results_that_a_step_holds_add_up_to_its_tokens_of_that_cause(
            shapes in prop::collection::vec((3000..5000i64, 0..300i64, prop::option::of(0..40u64)), 1..40),
        ) {
            let (mut calls, mut tools) = (Vec::new(), Vec::new());
            for (at, (context, result_bytes, previous)) in (0..).zip(shapes) {
                calls.push(ModelCall { previous, ..call(at as i64, 0, context) });
                tools.extend([result_of(at, 2 * at, result_bytes), result_of(at, 2 * at + 1, 50)]);
            }
            let sessions = one(calls, tools);
            let chains = Chains::follow(&sessions);
            prop_assert_eq!(chains.steps.len(), sessions[0].calls.len());
            for at in &chains.steps {
                let tokens: f64 = held(&chains, at).iter().map(|(_, tokens)| tokens).sum();
                prop_assert!((tokens - at.step.carried.tool_result - at.step.entered.tool_result).abs() < 1e-6);
            }
        }
    }
}
