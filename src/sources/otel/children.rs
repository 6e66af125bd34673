//! Matches the children in Claude Code's log events with their dispatches. No event names both.

use chrono::{DateTime, Utc};

use super::thread;
use crate::ingest::transcripts::facts::Thread;

#[derive(Default)]
pub(super) struct Children {
    all: Vec<Child>,
    /// The dispatches that returned before their child began, oldest first: the agent, and the hash of the call's id.
    waiting: Vec<(Option<String>, u64)>,
}

struct Child {
    thread: Thread,
    /// Older versions name only the agent.
    has_id: bool,
    first_at: DateTime<Utc>,
    last_at: DateTime<Utc>,
    has_dispatch: bool,
}

impl Children {
    /// The thread of an event with this `agent_id` and this agent's name.
    pub(super) fn thread_of(
        &mut self,
        session_id: &str,
        id: Option<String>,
        agent: Option<String>,
        ts: DateTime<Utc>,
    ) -> Thread {
        let (known, child_id) = match (&id, &agent) {
            (Some(id), _) => (self.all.iter().position(|child| child.thread.child_id.as_ref() == Some(id)), id.clone()),
            (None, Some(name)) => (
                self.all.iter().position(|child| !child.has_dispatch && child.thread.agent == agent),
                format!("{name} {}", ts.timestamp_millis()),
            ),
            (None, None) => return thread(session_id, None),
        };
        let child = match known {
            Some(at) => &mut self.all[at],
            None => {
                let thread = thread(session_id, Some(&child_id));
                self.all.push_mut(Child {
                    thread,
                    has_id: id.is_some(),
                    first_at: ts,
                    last_at: ts,
                    has_dispatch: false,
                })
            }
        };
        child.last_at = ts;
        if child.thread.agent.is_none() && agent.is_some() {
            if let Some(at) = self.waiting.iter().position(|(asked, _)| asked.is_none() || *asked == agent) {
                (child.thread.launch_key, child.has_dispatch) = (Some(self.waiting.remove(at).1), true);
            }
            child.thread.agent = agent;
        }
        child.thread.clone()
    }

    /// The child of a dispatch that has just returned, which is the one that was last active.
    pub(super) fn returned_to(
        &mut self,
        caller_key: u64,
        agent: Option<&str>,
        began_at: Option<DateTime<Utc>>,
    ) -> Option<Thread> {
        let may_be = |child: &&mut Child| {
            !child.has_dispatch
                && child.thread.key != caller_key
                && agent.is_none_or(|agent| child.thread.agent.as_deref() == Some(agent))
                && (!child.has_id || Some(child.first_at) >= began_at)
        };
        let child = self.all.iter_mut().filter(may_be).max_by_key(|child| child.last_at)?;
        child.has_dispatch = true;
        Some(child.thread.clone())
    }

    /// Notes a dispatch whose child runs in the background.
    pub(super) fn expect(&mut self, agent: Option<String>, launch_key: u64) {
        self.waiting.push((agent, launch_key));
    }
}
