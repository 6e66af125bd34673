//! Tells which part of a tool call's time went by before the tool ran, and whether a person was being waited for.

use super::calls::SECOND;
use super::clock::LONGEST_SILENCE;
use super::{Micros, ToolCall};

/// A client needs up to this long for itself around a call.
const OVERHEAD: Micros = 5 * SECOND;

/// A check that needs no person, such as a hook or a classifier, holds a call up for this long at most.
const LONGEST_UNASKED_DELAY: Micros = 60 * SECOND;

/// Results that are logged this close together came back as one batch.
const SAME_BATCH: Micros = SECOND;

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

/// What came before a tool ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Delay {
    None,
    /// A person allowed it at this moment.
    Approval(Micros),
    /// It stood in line behind other calls until this moment.
    Queue(Micros),
    /// Nobody can have been asked, so the machine stood still until this moment.
    Sleep(Micros),
}

/// The delay of a call that could start at `starts`. `other_returns` are the moments at which its thread got other results.
pub(super) fn delay(tool: &ToolCall, starts: Micros, returned: Micros, other_returns: &[Micros]) -> Delay {
    let may_ask = tool.was_asked != Some(false) && !tool.is_wait;
    match tool.began_at.map(|began_at| began_at.min(returned)) {
        Some(began_at) if tool.was_asked == Some(true) => return Delay::Approval(began_at),
        Some(began_at) if may_ask && began_at - tool.at > OVERHEAD => return Delay::Approval(began_at),
        Some(began_at) if began_at - starts > LONGEST_UNASKED_DELAY => return Delay::Sleep(began_at),
        _ => {}
    }
    let may_have_waited = may_ask && tool.began_at.is_none();
    let Some(longest) = longest_run(tool, may_have_waited) else { return Delay::None };
    // A user can raise the usual timeout unseen. If the call cannot have waited, only a far longer time is suspect.
    if returned - starts <= if may_have_waited { longest } else { longest.max(LONGEST_SILENCE) } {
        return Delay::None;
    }
    let earlier = &other_returns[..other_returns.partition_point(|&at| at < returned - SAME_BATCH)];
    match earlier.last() {
        Some(&at) if returned - at <= longest && tool.was_asked != Some(true) => Delay::Queue(at),
        _ if may_have_waited => Delay::Approval(returned),
        _ => Delay::Sleep(returned - longest),
    }
}

/// How long a call can take by itself. What is usual for its kind counts only if it `may_have_waited` unlogged.
fn longest_run(tool: &ToolCall, may_have_waited: bool) -> Option<Micros> {
    let is_instant = tool.task.as_deref().is_some_and(|task| INSTANT_TASKS.contains(&task));
    let usual = match tool.kind.as_deref() {
        Some("dispatch") | None => None,
        _ if tool.child.is_some() => None,
        Some("edit" | "read" | "search" | "plan") if may_have_waited => {
            Some(if tool.was_asked == Some(true) { 0 } else { OVERHEAD })
        }
        _ if is_instant && may_have_waited => Some(30 * SECOND),
        Some(_) => tool.timeout.is_none().then_some(LONGEST_SILENCE),
    };
    usual.into_iter().chain(tool.timeout.map(|timeout| timeout.saturating_add(OVERHEAD))).min()
}
