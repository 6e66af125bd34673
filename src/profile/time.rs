//! Gives each second of a lead's turns to what it was waiting for.

use std::collections::{BTreeMap, HashMap};

use super::clock::{Clock, Role, Share, Span};
use super::{Compaction, Micros, Place, Session, ToolCall};

const SECOND: Micros = 1_000_000;
const MINUTE: Micros = 60 * SECOND;

/// Commands that are over at once, unless someone has to allow them first.
const INSTANT_TASKS: [&str; 20] = [
    "cat",
    "ls",
    "grep",
    "rg",
    "head",
    "tail",
    "sed",
    "wc",
    "echo",
    "pwd",
    "which",
    "mkdir",
    "touch",
    "chmod",
    "git status",
    "git log",
    "git diff",
    "git show",
    "git branch",
    "git add",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Activity {
    Model,
    Tool,
    Subagent,
    Approval,
    Compaction,
}

impl Activity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Tool => "tool",
            Self::Subagent => "subagent",
            Self::Approval => "approval",
            Self::Compaction => "compaction",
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
    /// The model, the tool or task, or the agent.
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
            let (place, item) = (&call.place, call.model.as_deref());
            let work = Work { place, call: Some(call.key), activity: Activity::Model, item };
            timeline.add_step(work, call.started_at.unwrap_or(ends), ends);
            written_at.insert(call.key, ends);
        }
        for tool in &self.tools {
            timeline.add_tool(tool, tool.asked_by.and_then(|call| written_at.get(&call).copied()));
        }
        for Compaction { place, starts, ends } in &self.compactions {
            timeline.add_step(Work { place, call: None, activity: Activity::Compaction, item: None }, *starts, *ends);
        }
        for Turn { starts, ends, place } in std::mem::take(&mut timeline.turns).into_values() {
            for child in &self.dispatches {
                let work = Work { place, call: None, activity: Activity::Subagent, item: child.agent.as_deref() };
                timeline.add(work, Role::Background, starts.max(child.starts), ends.min(child.ends));
            }
            timeline.add(Work { place, call: None, activity: Activity::Tool, item: None }, Role::Turn, starts, ends);
        }
        timeline
    }
}

impl<'a> Timeline<'a> {
    fn add_tool(&mut self, tool: &'a ToolCall, written_at: Option<Micros>) {
        let Some(returned) = tool.returned_at.map(|at| at.max(tool.at)) else { return };
        // A call is logged while the response is still being written, and runs once that is over.
        let mut starts = written_at.filter(|at| (tool.at..=returned).contains(at)).unwrap_or(tool.at);
        let item = tool.task.as_deref().or(tool.tool.as_deref());
        let mut work = Work { place: &tool.place, call: tool.asked_by, activity: Activity::Tool, item };
        if let Some(approved) = approved_at(tool, returned) {
            self.add_step(Work { activity: Activity::Approval, ..work }, starts, approved);
            starts = starts.max(approved);
        }
        if tool.child.is_some() || tool.kind.as_deref() == Some("dispatch") {
            (work.activity, work.item) = (Activity::Subagent, tool.child.as_deref().or(work.item));
        }
        self.add_step(work, starts, returned);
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

/// When a person allowed a call, if it seems to have waited for one. Most logs do not say, so this is an estimate.
fn approved_at(tool: &ToolCall, returned: Micros) -> Option<Micros> {
    if let Some(began_at) = tool.began_at {
        return (began_at.saturating_sub(tool.at) > 5 * SECOND).then_some(began_at);
    }
    let longest_run = match tool.kind.as_deref() {
        Some("edit" | "read" | "search" | "plan") => 5 * SECOND,
        _ if tool.task.as_deref().is_some_and(|task| INSTANT_TASKS.contains(&task)) => 30 * SECOND,
        Some("dispatch") | None => return None,
        Some(_) => 60 * MINUTE,
    };
    (returned.saturating_sub(tool.at) > longest_run).then_some(returned)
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
            (tool("dispatch", None, 0, 4000), vec!["0 subagent dispatch 4000"]),
            (ToolCall { began_at: Some(SECOND), ..tool("edit", None, 0, 9) }, vec!["0 tool edit 9"]),
            (
                ToolCall { began_at: Some(7 * SECOND), ..tool("edit", None, 0, 9) },
                vec!["0 approval edit 7", "7 tool edit 2"],
            ),
        ] {
            assert_eq!(shown(Session { tools: vec![tool], ..Session::default() }), rows);
        }
    }

    #[test]
    fn the_gaps_of_a_turn_go_to_a_background_child_or_to_no_item_with_one_row_a_minute() {
        let tools = [0, 10, 20, 70, 100].map(|second| tool("read", None, second, 2));
        let dispatches = [Dispatch { agent: Some("Explore".into()), starts: 80 * SECOND, ends: MINUTE * 9 }];
        let mut rows = shown(Session { tools: tools.into(), dispatches: dispatches.into(), ..Session::default() });
        rows.retain(|row| !row.contains("read"));
        assert_eq!(rows, ["2 tool - 64", "72 tool - 8", "80 subagent Explore 20"]);
    }
}
