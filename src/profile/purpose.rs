//! Tells what each model call was for, by the tools that it asked for.

use std::collections::HashMap;

use super::{Session, ToolCall};

/// Of the tools of one call, the one that comes last here names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Answer,
    Wait,
    Plan,
    Other,
    Read,
    Shell,
    Dispatch,
    Edit,
}

impl Purpose {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Answer => "answer",
            Self::Wait => "wait",
            Self::Plan => "plan",
            Self::Other => "other",
            Self::Read => "read",
            Self::Shell => "shell",
            Self::Dispatch => "dispatch",
            Self::Edit => "edit",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let all =
            [Self::Answer, Self::Wait, Self::Plan, Self::Other, Self::Read, Self::Shell, Self::Dispatch, Self::Edit];
        all.into_iter().find(|purpose| purpose.name() == name)
    }

    fn of(tool: &ToolCall) -> Self {
        // Entering or leaving a plan mode has the kind of a to-do list, and is none.
        let switches_mode = || tool.tool.as_deref().is_some_and(|name| name.to_lowercase().ends_with("mode"));
        match tool.kind.as_deref() {
            _ if tool.is_wait => Self::Wait,
            Some("plan") if !switches_mode() => Self::Plan,
            Some("read" | "search" | "web") => Self::Read,
            Some("shell") => Self::Shell,
            Some("dispatch") => Self::Dispatch,
            Some("edit") => Self::Edit,
            _ => Self::Other,
        }
    }

    /// A call is a wait or a plan only if it did nothing else.
    fn and(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Wait, Self::Plan) => Self::Other,
            (_, greater) => greater,
        }
    }
}

impl Session {
    /// The purpose of each call, by its key. The session must be sorted.
    pub(crate) fn purposes(&self) -> HashMap<u64, Purpose> {
        let without_tools = |stands_alone| if stands_alone { Purpose::Other } else { Purpose::Answer };
        let mut purposes: HashMap<_, _> =
            self.calls.iter().map(|call| (call.key, without_tools(call.stands_alone))).collect();
        for tool in &self.tools {
            if let Some(purpose) =
                tool.asked_by.or_else(|| self.call_before(tool)).and_then(|key| purposes.get_mut(&key))
            {
                *purpose = purpose.and(Purpose::of(tool));
            }
        }
        purposes
    }

    /// Where a log does not say which call asked for a tool, it was the latest one of the same turn.
    fn call_before(&self, tool: &ToolCall) -> Option<u64> {
        let place = &tool.place;
        let later = self
            .calls
            .partition_point(|call| (call.place.thread, call.stands_alone, call.at) <= (place.thread, false, tool.at));
        let call = self.calls[..later].last()?;
        ((call.place.thread, call.place.turn) == (place.thread, place.turn)).then_some(call.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::ModelCall;

    #[test]
    fn a_call_is_named_for_the_weightiest_of_its_tools() {
        for (tools, expected) in [
            (&[][..], "answer"),
            (&["wait", "wait"], "wait"),
            (&["plan"], "plan"),
            (&["plan:ExitPlanMode"], "other"),
            (&["wait", "plan"], "other"),
            (&["wait", "search"], "read"),
            (&["plan", "shell", "read"], "shell"),
            (&["shell", "edit", "dispatch"], "edit"),
        ] {
            let tool = |written: &&str| {
                let (kind, name) = written.split_once(':').unwrap_or((written, ""));
                ToolCall {
                    kind: Some(kind.into()),
                    tool: Some(name.into()),
                    is_wait: kind == "wait",
                    ..ToolCall::default()
                }
            };
            let (calls, tools) = (vec![ModelCall::default()], tools.iter().map(tool).collect());
            assert_eq!(Session { calls, tools, ..Session::default() }.purposes()[&0].name(), expected);
        }
    }
}
