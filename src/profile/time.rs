//! Gives each second of a lead's turns to what it was waiting for.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::approval::{self, Delay};
use super::calls::{MINUTE, SECOND};
use super::clock::{Clock, Role, Share, Span};
use super::{Micros, ModelCall, Pause, Place, Session, ToolCall};

/// A model call or a compaction can take ten minutes, and a call beyond that a second for each ten tokens that it writes.
const LONGEST_SHORT_CALL: Micros = 10 * MINUTE;
const LONGEST_PER_TOKEN: Micros = SECOND / 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activity {
    Model,
    Tool,
    Subagent,
    Approval,
    Compaction,
    Hook,
}

impl Activity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Tool => "tool",
            Self::Subagent => "subagent",
            Self::Approval => "approval",
            Self::Compaction => "compaction",
            Self::Hook => "hook",
        }
    }
}

/// What time can go to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Work<'a> {
    pub(crate) place: &'a Place,
    /// The model call that was written, or that asked for the tool.
    pub(crate) call: Option<u64>,
    pub(crate) activity: Activity,
    /// The model, the tool or task, the agent, or the hook's event.
    pub(crate) item: Option<&'a str>,
}

/// The time that one piece of work began to take within one minute of the clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spent<'a> {
    pub(crate) work: Work<'a>,
    pub(crate) at: Micros,
    pub(crate) micros: Micros,
}

/// A lead's turn, whose time belongs to the place where it ended.
struct Turn<'a> {
    starts: Micros,
    ends: Micros,
    place: &'a Place,
}

#[derive(Default)]
struct Timeline<'a> {
    spans: Vec<Span>,
    /// What each span stands for, by its id.
    works: Vec<Work<'a>>,
    turns: BTreeMap<i64, Turn<'a>>,
    /// What went on beside the lead. It takes the gaps of the lead's turns.
    background: Vec<(Activity, Option<&'a str>, Micros, Micros)>,
}

impl Session {
    pub(crate) fn share_time(&self) -> Vec<Spent<'_>> {
        let Timeline { mut spans, works, .. } = self.timeline();
        spans.sort_by_key(|span| span.starts);
        let (mut spent, mut latest) = (Vec::<Spent>::new(), vec![None; works.len()]);
        let mut give = |Share { span, at, micros }| match latest[span].and_then(|row: usize| spent.get_mut(row)) {
            Some(row) if row.at.div_euclid(MINUTE) == at.div_euclid(MINUTE) => row.micros += micros,
            _ => {
                latest[span] = Some(spent.len());
                spent.push(Spent { work: works[span], at, micros });
            }
        };
        let mut clock = Clock::default();
        spans.into_iter().for_each(|span| clock.open(span, &mut give));
        clock.finish(&mut give);
        spent
    }

    fn timeline(&self) -> Timeline<'_> {
        let (mut timeline, mut written_at) = (Timeline::default(), HashMap::new());
        for call in self.calls.iter().filter(|call| !call.stands_alone) {
            let Some(ends) = call.finished_at else { continue };
            timeline.add_call(call, ends);
            written_at.insert(call.key, ends);
        }
        let (polled, mut returns) = (self.polled(), HashMap::<u64, Vec<Micros>>::new());
        self.tools.iter().for_each(|tool| returns.entry(tool.place.thread).or_default().extend(tool.returned_at));
        returns.values_mut().for_each(|of_thread| of_thread.sort_unstable());
        for tool in &self.tools {
            let written_at = tool.asked_by.and_then(|call| written_at.get(&call).copied());
            timeline.add_tool(tool, polled.get(&tool.key).unwrap_or(&tool), written_at, &returns[&tool.place.thread]);
        }
        self.pauses.iter().for_each(|pause| timeline.add_pause(pause));
        let idle = self.idle_children();
        for child in &self.dispatches {
            let (mut starts, agent) = (child.starts, child.agent.as_deref());
            for &(from, until) in child.thread.and_then(|thread| idle.get(&thread)).into_iter().flatten() {
                timeline.background.push((Activity::Subagent, agent, starts, from.min(child.ends)));
                starts = starts.max(until);
            }
            timeline.background.push((Activity::Subagent, agent, starts, child.ends));
        }
        let background = std::mem::take(&mut timeline.background);
        for Turn { starts, ends, place } in std::mem::take(&mut timeline.turns).into_values() {
            for &(activity, item, from, until) in &background {
                let work = Work { place, call: None, activity, item };
                timeline.add(work, Role::Background, starts.max(from), ends.min(until));
            }
            timeline.add(Work { place, call: None, activity: Activity::Tool, item: None }, Role::Turn, starts, ends);
        }
        timeline
    }

    /// By thread, the times from a child's answer to its next call, which a child has only if it is used again.
    fn idle_children(&self) -> HashMap<u64, Vec<(Micros, Micros)>> {
        let askers: HashSet<u64> = self.tools.iter().filter_map(|tool| tool.asked_by).collect();
        let mut idle = HashMap::<_, Vec<_>>::new();
        for (answer, next) in self.calls.iter().zip(self.calls.iter().skip(1)) {
            let is_reused = answer.place.in_child && answer.place.thread == next.place.thread && !next.stands_alone;
            if let Some(gap) =
                answer.finished_at.zip(next.started_at).filter(|_| is_reused && !askers.contains(&answer.key))
            {
                idle.entry(answer.place.thread).or_default().push(gap);
            }
        }
        idle
    }
}

impl<'a> Timeline<'a> {
    fn add_call(&mut self, call: &'a ModelCall, ends: Micros) {
        let (place, item) = (&call.place, call.model.as_deref());
        let work = Work { place, call: Some(call.key), activity: Activity::Model, item };
        let longest = call.usage.output.saturating_mul(LONGEST_PER_TOKEN).max(LONGEST_SHORT_CALL);
        let (starts, woke_at) = (call.started_at.unwrap_or(ends), ends.saturating_sub(longest));
        self.add(work, Role::Asleep, starts, woke_at);
        self.add_step(work, starts.max(woke_at), ends);
    }

    /// Adds a tool call, whose time belongs to `owner`: itself, or what it polled.
    fn add_tool(&mut self, tool: &'a ToolCall, owner: &'a ToolCall, written_at: Option<Micros>, returns: &[Micros]) {
        let Some(returned) = tool.returned_at.map(|at| at.max(tool.at)) else { return };
        // A call is logged while the response is still being written, and runs once that is over.
        let starts = written_at.filter(|at| (tool.at..=returned).contains(at)).unwrap_or(tool.at);
        let item = owner.task.as_deref().or(owner.tool.as_deref());
        let mut work = Work { place: &tool.place, call: tool.asked_by, activity: Activity::Tool, item };
        let runs_from = match approval::delay(tool, starts, returned, returns) {
            Delay::None => starts,
            Delay::Queue(until) => until,
            Delay::Approval(until) => {
                self.add_step(Work { activity: Activity::Approval, ..work }, starts, until);
                until
            }
            Delay::Sleep(until) => {
                self.add(work, Role::Asleep, starts, until);
                until
            }
        };
        if owner.child.is_some() || owner.kind.as_deref() == Some("dispatch") {
            (work.activity, work.item) = (Activity::Subagent, owner.child.as_deref().or(work.item));
        }
        self.add_step(work, starts.max(runs_from), returned);
        if let Some(ends) = tool.ended_at.filter(|_| !tool.place.in_child) {
            self.background.push((Activity::Tool, item, returned, ends));
        }
    }

    fn add_pause(&mut self, &Pause { ref place, ref hook, starts, ends }: &'a Pause) {
        let activity = if hook.is_some() { Activity::Hook } else { Activity::Compaction };
        let work = Work { place, call: None, activity, item: hook.as_deref() };
        let woke_at = if hook.is_some() { starts } else { starts.max(ends.saturating_sub(LONGEST_SHORT_CALL)) };
        self.add(work, Role::Asleep, starts, woke_at);
        // Either may come long after a turn's last answer, as when a session is resumed, so neither stretches a turn.
        match (place.in_child, activity) {
            (true, _) => self.add_step(work, woke_at, ends),
            (false, Activity::Hook) => self.add(work, Role::Hook, starts, ends),
            (false, _) => self.add(work, Role::Works, woke_at, ends),
        }
    }

    /// Adds something that a thread did. A lead's turn lasts from its first step to its last.
    fn add_step(&mut self, work: Work<'a>, starts: Micros, ends: Micros) {
        let place = work.place;
        if let (false, Some(number)) = (place.in_child, place.turn) {
            let turn = self.turns.entry(number).or_insert(Turn { starts, ends, place });
            turn.starts = turn.starts.min(starts);
            if ends > turn.ends {
                (turn.ends, turn.place) = (ends, place);
            }
        }
        let role = match (place.in_child, work.activity) {
            (true, Activity::Subagent) => return,
            (true, Activity::Approval) => Role::ChildAwaitsPerson,
            (true, _) => Role::ChildWorks,
            (false, Activity::Subagent) => Role::AwaitsChild,
            (false, Activity::Approval) => Role::AwaitsPerson,
            (false, _) => Role::Works,
        };
        self.add(work, role, starts, ends);
    }

    fn add(&mut self, work: Work<'a>, role: Role, starts: Micros, ends: Micros) {
        if starts < ends {
            self.spans.push(Span { id: self.works.len(), role, starts, ends });
            self.works.push(work);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Dispatch;

    fn tool(kind: &str, task: Option<&str>, second: i64, seconds: i64) -> ToolCall {
        ToolCall {
            place: Place { turn: Some(1), ..Place::default() },
            at: second * SECOND,
            returned_at: Some((second + seconds) * SECOND),
            tool: Some(kind.into()),
            kind: Some(kind.into()),
            task: task.map(Into::into),
            ..ToolCall::default()
        }
    }

    fn shown(session: Session) -> Vec<String> {
        let row = |Spent { work, at, micros }| {
            format!("{} {} {} {}", at / SECOND, work.activity.name(), work.item.unwrap_or("-"), micros / SECOND)
        };
        session.share_time().into_iter().map(row).collect()
    }

    #[test]
    fn a_call_that_takes_far_longer_than_its_kind_was_waiting_for_a_person() {
        for (tool, rows) in [
            (tool("edit", None, 0, 5), vec!["0 tool edit 5"]),
            (tool("edit", None, 0, 6), vec!["0 approval edit 6"]),
            (tool("shell", Some("git add"), 0, 31), vec!["0 approval git add 31"]),
            (tool("shell", Some("make"), 0, 3600), vec!["0 tool make 3600"]),
            (tool("shell", Some("make"), 0, 3601), vec!["0 approval make 600"]),
            (tool("dispatch", None, 0, 4000), vec!["0 subagent dispatch 3600"]),
            (ToolCall { began_at: Some(SECOND), ..tool("edit", None, 0, 9) }, vec!["0 tool edit 9"]),
            (
                ToolCall { began_at: Some(7 * SECOND), ..tool("edit", None, 0, 9) },
                vec!["0 approval edit 7", "7 tool edit 2"],
            ),
        ] {
            assert_eq!(shown(Session { tools: vec![tool], ..Session::default() }), rows);
        }
    }

    fn command(key: u64, second: i64, seconds: i64) -> ToolCall {
        ToolCall { key, timeout: Some(2 * MINUTE), ..tool("shell", Some("make"), second, seconds) }
    }

    fn of_tools(tools: impl Into<Vec<ToolCall>>) -> Vec<String> {
        shown(Session { tools: tools.into(), ..Session::default() })
    }

    #[test]
    fn a_command_that_outlasts_its_timeout_was_waiting_unless_it_stood_in_line() {
        assert_eq!(of_tools([command(1, 0, 124)]), ["0 tool make 124"]);
        assert_eq!(of_tools([command(1, 0, 400)]), ["0 approval make 400"]);
        assert_eq!(of_tools([command(1, 0, 100), command(2, 0, 200)]), ["0 tool make 100", "100 tool make 100"]);
        assert_eq!(of_tools([command(1, 0, 400), command(2, 0, 400)]), ["0 approval make 200"; 2]);
    }

    #[test]
    fn a_logged_decision_goes_before_any_estimate() {
        let decided = |was_asked, tool| ToolCall { was_asked: Some(was_asked), began_at: Some(2 * SECOND), ..tool };
        assert_eq!(of_tools([decided(true, command(1, 0, 9))]), ["0 approval make 2", "2 tool make 7"]);
        assert_eq!(of_tools([decided(false, tool("edit", None, 0, 40))]), ["0 tool edit 40"]);
        assert_eq!(of_tools([decided(false, command(1, 0, 9000))]), ["8875 tool make 125"]);
        assert_eq!(of_tools([decided(false, command(1, 0, 900))]), ["0 tool make 900"]);
        let slept = ToolCall { began_at: Some(600 * SECOND), is_wait: true, ..tool("other", None, 0, 630) };
        assert_eq!(of_tools([slept]), ["600 tool other 30"]);
    }

    #[test]
    fn polls_and_the_gaps_around_them_belong_to_the_command() {
        let started = ToolCall { ended_at: Some(50 * SECOND), ..command(1, 0, 1) };
        let poll = |awaited, second| ToolCall { key: 2, awaited, is_wait: true, ..tool("other", None, second, 30) };
        assert_eq!(of_tools([started, poll(Some(1), 20)]), ["0 tool make 1", "1 tool make 19", "20 tool make 30"]);
        assert_eq!(of_tools([poll(Some(7), 0)]), ["0 tool other 30"]);
    }

    fn call(place: Place, second: i64, seconds: i64) -> ModelCall {
        let (started_at, finished_at) = (Some(second * SECOND), Some((second + seconds) * SECOND));
        ModelCall { place, started_at, finished_at, ..ModelCall::default() }
    }

    #[test]
    fn a_model_call_takes_no_longer_than_its_output_allows() {
        let mut calls = vec![call(Place { turn: Some(1), ..Place::default() }, 0, 86_400)];
        assert_eq!(shown(Session { calls: calls.clone(), ..Session::default() }), ["85800 model - 600"]);
        calls[0].usage.output = 30_000;
        assert_eq!(shown(Session { calls, ..Session::default() }), ["83400 model - 3000"]);
    }

    #[test]
    fn a_child_that_is_used_again_takes_no_time_in_between() {
        let child = Place { thread: 5, in_child: true, ..Place::default() };
        let calls = vec![call(child.clone(), 0, 20), call(child, 400, 50)];
        let dispatches = vec![Dispatch { agent: Some("qa".into()), thread: Some(5), starts: 0, ends: 450 * SECOND }];
        let tools = vec![tool("read", None, 0, 0), tool("read", None, 500, 0)];
        let rows = shown(Session { calls, tools, dispatches, ..Session::default() });
        assert_eq!(rows, ["0 subagent qa 20", "20 tool - 380", "400 subagent qa 50", "450 tool - 50"]);
    }

    #[test]
    fn the_gaps_of_a_turn_go_to_a_background_child_or_to_no_item_with_one_row_a_minute() {
        let tools = [0, 10, 20, 70, 100].map(|second| tool("read", None, second, 2));
        let dispatches =
            [Dispatch { agent: Some("Explore".into()), starts: 80 * SECOND, ends: MINUTE * 9, thread: None }];
        let mut rows = shown(Session { tools: tools.into(), dispatches: dispatches.into(), ..Session::default() });
        rows.retain(|row| !row.contains("read"));
        assert_eq!(rows, ["2 tool - 64", "72 tool - 8", "80 subagent Explore 20"]);
    }
}
