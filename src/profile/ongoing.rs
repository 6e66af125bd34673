//! Follows a conversation that is still going, and says where it stands. It can be saved, and goes on from there.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::context::{Context, Rebuild};
use super::lever::Lifetime;
use super::{Micros, ModelCall, Usage};

/// A poll names one of the latest calls, so no more of them are remembered.
const MOST_RECENT_TOOLS: usize = 64;

/// The longest prefix that a client was seen to share among its sessions. A longer read is of a conversation's own.
const LONGEST_SHARED_PREFIX: i64 = 30_000;

/// What tool results are counted under.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) enum Item {
    File(Arc<str>),
    /// What a command does, or else the tool's name.
    Task(Arc<str>),
}

/// One use of a tool.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct UsedTool {
    pub(crate) key: u64,
    /// The key of the script that made it, if one did.
    pub(crate) script: u64,
    /// The model call that asked for it.
    pub(crate) asked_by: u64,
    /// The call or script that started what it waited for.
    pub(crate) awaited: Option<u64>,
    pub(crate) item: Item,
}

impl Item {
    pub(crate) fn of(file: Option<Arc<str>>, task: Option<Arc<str>>, tool: Arc<str>) -> Self {
        file.map_or_else(|| Self::Task(task.unwrap_or(tool)), Self::File)
    }
}

/// What a conversation's next call depends on.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Standing {
    /// The key of the latest call whose input is known.
    pub(crate) call: Option<u64>,
    pub(crate) at: Micros,
    pub(crate) usage: Usage,
    pub(crate) start_tokens: i64,
    /// What a call still read when it last found nothing of this conversation in the cache.
    pub(crate) lasting_tokens: i64,
    pub(crate) writes_to_cache: bool,
    context: Context,
    /// The tokens that tool results hold.
    held: BTreeMap<Item, f64>,
}

impl Standing {
    pub(crate) fn lifetime(&self) -> Lifetime {
        Lifetime::of_seconds(self.context.lifetime_s())
    }

    pub(crate) fn uses_cache(&self) -> bool {
        self.context.has_used_cache()
    }

    /// The item whose results hold most of the context, with its tokens.
    pub(crate) fn largest(&self) -> Option<(&Item, f64)> {
        self.held.iter().map(|(item, tokens)| (item, *tokens)).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn follow(&mut self, call: &ModelCall, results: &[(&Item, i64)]) {
        let bytes = results.iter().map(|(_, bytes)| *bytes).fold(0, i64::saturating_add);
        let Some(step) = self.context.follow(call, bytes) else { return };
        if step.surviving < 1.0 {
            self.held.values_mut().for_each(|tokens| *tokens *= step.surviving);
            self.held.retain(|_, tokens| *tokens >= 1.0);
        }
        for &(item, own_bytes) in results.iter().filter(|(_, own)| *own > 0 && step.entered.tool_result > 0.0) {
            *self.held.entry(item.clone()).or_default() += step.entered.tool_result * own_bytes as f64 / bytes as f64;
        }
        let has_missed = step.number == 1 || step.rebuild.is_some_and(|why| why != Rebuild::Granularity);
        if has_missed && call.usage.cache_read <= step.start_tokens.min(LONGEST_SHARED_PREFIX) {
            self.lasting_tokens = call.usage.cache_read;
        }
        self.writes_to_cache |= call.usage.cache_write() > 0;
        (self.call, self.at, self.usage, self.start_tokens) = (Some(call.key), call.at, call.usage, step.start_tokens);
    }
}

/// A conversation of which more may be logged.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Ongoing {
    /// As of the call before `latest`, since further parts of that one may come.
    earlier: Standing,
    latest: Option<ModelCall>,
    /// The tools whose results have not entered `earlier`, by the call that asked for them.
    asked: BTreeMap<u64, BTreeMap<u64, Item>>,
    /// For each of those tools, the size of its result.
    result_bytes: BTreeMap<u64, i64>,
    recent: VecDeque<UsedTool>,
}

impl Ongoing {
    /// The result of a poll counts under what it polled.
    pub(crate) fn use_tool(&mut self, tool: UsedTool) {
        let is_polled = |other: &&UsedTool| tool.awaited.is_some_and(|key| [other.key, other.script].contains(&key));
        let item = self.recent.iter().rfind(is_polled).unwrap_or(&tool).item.clone();
        self.asked.entry(tool.asked_by).or_default().insert(tool.key, item);
        self.result_bytes.entry(tool.key).or_default();
        if tool.awaited.is_none() {
            self.recent.drain(..self.recent.len().saturating_sub(MOST_RECENT_TOOLS));
            self.recent.push_back(tool);
        }
    }

    /// Notes the size of a tool's result. That of another conversation's tool is passed over.
    pub(crate) fn hear_result(&mut self, tool: u64, bytes: i64) {
        self.result_bytes.entry(tool).and_modify(|known| *known = bytes.max(*known));
    }

    pub(crate) fn is_latest(&self, call: u64) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.key == call)
    }

    /// Takes in the next call, or a fuller telling of the latest one.
    pub(crate) fn follow(&mut self, call: ModelCall) {
        let key = call.key;
        let Some(finished) = self.latest.replace(call).filter(|latest| latest.key != key) else { return };
        let (asker, earlier) = (self.earlier.call, std::mem::take(&mut self.earlier));
        self.earlier = self.after(earlier, &finished);
        let read = asker.filter(|_| self.earlier.call != asker).and_then(|asker| self.asked.remove(&asker));
        for tool in read.unwrap_or_default().keys() {
            self.result_bytes.remove(tool);
        }
    }

    /// `None` before the first call whose input is known.
    pub(crate) fn standing(&self) -> Option<Standing> {
        Some(self.after(self.earlier.clone(), self.latest.as_ref()?)).filter(|standing| standing.call.is_some())
    }

    fn after(&self, mut standing: Standing, call: &ModelCall) -> Standing {
        let tools = standing.call.and_then(|asker| self.asked.get(&asker)).into_iter().flatten();
        let results = tools.filter_map(|(tool, item)| Some((item, *self.result_bytes.get(tool)?)));
        standing.follow(call, &Vec::from_iter(results));
        standing
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::profile::chains::Chains;
    use crate::profile::context::tests::call;
    use crate::profile::{Session, ToolCall};

    fn used(key: u64, asked_by: u64, name: &str) -> UsedTool {
        UsedTool { key, script: key, asked_by, awaited: None, item: Item::Task(name.into()) }
    }

    #[test]
    fn a_call_in_parts_counts_once_and_a_poll_counts_under_what_it_polled() {
        let mut ongoing = Ongoing::default();
        ongoing.follow(ModelCall { output_bytes: Some(1), ..call(0, 0, 1000) });
        ongoing.follow(call(0, 0, 1000));
        ongoing.use_tool(used(7, 0, "make"));
        ongoing.use_tool(UsedTool { awaited: Some(7), ..used(8, 0, "wait") });
        [(7, 100), (8, 200), (9, 5000)].into_iter().for_each(|(tool, bytes)| ongoing.hear_result(tool, bytes));
        ongoing.follow(call(1, 1000, 400));
        assert_eq!(ongoing.standing().unwrap().largest(), Some((&Item::Task("make".into()), 300.0)));
    }

    proptest! {
        #[test]
        fn the_largest_item_holds_what_the_ledger_gives_it(
            shapes in prop::collection::vec((0..5000i64, 1..900i64), 1..40),
        ) {
            let (mut session, mut ongoing) = (Session::default(), Ongoing::default());
            for (at, (context, result_bytes)) in (0..).zip(shapes) {
                session.calls.push(call(at as i64, 0, context));
                session.tools.push(ToolCall { key: at, asked_by: Some(at), result_bytes, ..ToolCall::default() });
                ongoing.follow(call(at as i64, 0, context));
                ongoing.use_tool(used(at, at, &at.to_string()));
                ongoing.hear_result(at, result_bytes);
            }
            let sessions = [session];
            let chains = Chains::follow(&sessions);
            let of_ledger = chains.steps.last().into_iter().flat_map(|last| {
                chains.results.iter().filter(|it| it.stretch == last.stretch).map(|it| it.size * last.scale)
            });
            let ours = ongoing.standing().and_then(|standing| Some(standing.largest()?.1));
            prop_assert!((ours.unwrap_or(0.0) - of_ledger.fold(0.0, f64::max)).abs() < 1.0);
        }
    }
}
