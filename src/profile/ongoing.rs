//! Follows a conversation that is still going, and says where it stands. It can be saved, and goes on from there.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::context::{Context, Rebuild};
use super::lever::Lifetime;
use super::{Micros, ModelCall, Usage};

/// So many of the latest tools outlast a compaction, since they may still run and be polled.
const MOST_RECENT_TOOLS: u64 = 64;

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
    /// The model call that asked for it, which a later telling may be the first to name.
    pub(crate) asked_by: Option<u64>,
    /// The call or script that started what it waited for.
    pub(crate) awaited: Option<u64>,
    pub(crate) item: Item,
    /// Of two tellings, the higher says what it was.
    pub(crate) revision: i64,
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
    /// The most that a call read when the cache held nothing of this conversation, which other sessions had put there.
    pub(crate) shared_tokens: i64,
    /// What the call after the latest break still read.
    pub(crate) lasting_tokens: i64,
    pub(crate) writes_to_cache: bool,
    context: Context,
    /// The tokens that each tool's result holds.
    held: BTreeMap<u64, f64>,
}

impl Standing {
    pub(crate) fn lifetime(&self) -> Lifetime {
        Lifetime::of_seconds(self.context.lifetime_s())
    }

    pub(crate) fn uses_cache(&self) -> bool {
        self.context.has_used_cache()
    }

    fn follow(&mut self, call: &ModelCall, results: &[(u64, i64)]) {
        let bytes = results.iter().map(|(_, bytes)| *bytes).fold(0, i64::saturating_add);
        let Some(step) = self.context.follow(call, bytes) else { return };
        if step.surviving < 1.0 {
            self.held.values_mut().for_each(|tokens| *tokens *= step.surviving);
            self.held.retain(|_, tokens| *tokens >= 1.0);
        }
        for &(tool, own_bytes) in results.iter().filter(|(_, own)| *own > 0 && step.entered.tool_result > 0.0) {
            *self.held.entry(tool).or_default() += step.entered.tool_result * own_bytes as f64 / bytes as f64;
        }
        let has_missed = step.number == 1 || step.rebuild.is_some_and(|why| why != Rebuild::Granularity);
        if has_missed && call.usage.cache_read <= step.start_tokens.min(LONGEST_SHARED_PREFIX) {
            self.shared_tokens = self.shared_tokens.max(call.usage.cache_read);
            if step.rebuild == Some(Rebuild::Idle) {
                self.lasting_tokens = call.usage.cache_read;
            }
        }
        self.writes_to_cache |= call.usage.cache_write() > 0;
        (self.call, self.at, self.usage, self.start_tokens) = (Some(call.key), call.at, call.usage, step.start_tokens);
    }
}

#[derive(Debug, Deserialize, Serialize)]
struct KnownTool {
    used: UsedTool,
    /// Counts the tools in the order of their use.
    number: u64,
    result_bytes: i64,
}

/// A conversation of which more may be logged.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Ongoing {
    /// As of the call before `latest`, since further parts of that one may come.
    earlier: Standing,
    latest: Option<ModelCall>,
    /// By key. A compaction drops those that it has taken out of the context.
    tools: BTreeMap<u64, KnownTool>,
    tool_count: u64,
    /// The tools whose results have not entered `earlier`, by the call that asked for them.
    asked: BTreeMap<u64, BTreeSet<u64>>,
}

impl Ongoing {
    /// Takes in a tool use, or another telling of one.
    pub(crate) fn use_tool(&mut self, used: UsedTool) {
        if let Some(asker) = used.asked_by {
            self.asked.entry(asker).or_default().insert(used.key);
        }
        match self.tools.entry(used.key) {
            Entry::Occupied(mut known) if known.get().used.revision < used.revision => known.get_mut().used = used,
            Entry::Occupied(_) => {}
            Entry::Vacant(place) => drop(place.insert(KnownTool { used, number: self.tool_count, result_bytes: 0 })),
        }
        self.tool_count += 1;
    }

    /// Notes the size of a tool's result. That of another conversation's tool is passed over.
    pub(crate) fn hear_result(&mut self, tool: u64, bytes: i64) {
        self.tools.entry(tool).and_modify(|known| known.result_bytes = bytes.max(known.result_bytes));
    }

    pub(crate) fn is_latest(&self, call: u64) -> bool {
        self.latest.as_ref().is_some_and(|latest| latest.key == call)
    }

    /// Takes in the next call, or a fuller telling of the latest one.
    pub(crate) fn follow(&mut self, call: ModelCall) {
        let key = call.key;
        let Some(finished) = self.latest.replace(call).filter(|latest| latest.key != key) else { return };
        let (asker, held_results) = (self.earlier.call, !self.earlier.held.is_empty());
        let results = self.results_after(&self.earlier);
        self.earlier.follow(&finished, &results);
        if let Some(asker) = asker.filter(|_| self.earlier.call != asker) {
            self.asked.remove(&asker);
        }
        if held_results && self.earlier.held.is_empty() {
            let unread = BTreeSet::from_iter(self.asked.values().flatten());
            self.tools.retain(|key, tool| unread.contains(key) || tool.number + MOST_RECENT_TOOLS > self.tool_count);
        }
    }

    /// `None` before the first call whose input is known.
    pub(crate) fn standing(&self) -> Option<Standing> {
        let mut standing = self.earlier.clone();
        standing.follow(self.latest.as_ref()?, &self.results_after(&self.earlier));
        standing.call.and(Some(standing))
    }

    /// The item whose results hold most of the context, with its tokens. A poll's count under what it polled.
    pub(crate) fn largest(&self, standing: &Standing) -> Option<(&Item, f64)> {
        let mut started = Vec::from_iter(self.tools.values().filter(|tool| tool.used.awaited.is_none()));
        started.sort_by_key(|tool| tool.number);
        let started = started.into_iter().flat_map(|KnownTool { used, .. }| [(used.key, used), (used.script, used)]);
        let (started, mut items) = (BTreeMap::from_iter(started), BTreeMap::<&Item, f64>::new());
        for (tool, tokens) in
            standing.held.iter().filter_map(|(key, tokens)| Some((&self.tools.get(key)?.used, tokens)))
        {
            let owner = tool.awaited.and_then(|key| started.get(&key).copied()).unwrap_or(tool);
            *items.entry(&owner.item).or_default() += tokens;
        }
        items.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The keys and sizes of the results that the call after a standing reads.
    fn results_after(&self, standing: &Standing) -> Vec<(u64, i64)> {
        let tools = standing.call.and_then(|asker| self.asked.get(&asker)).into_iter().flatten();
        tools.filter_map(|key| Some((*key, self.tools.get(key)?.result_bytes))).collect()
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
        UsedTool {
            key,
            script: key,
            asked_by: Some(asked_by),
            awaited: None,
            item: Item::Task(name.into()),
            revision: 0,
        }
    }

    #[test]
    fn what_is_told_in_parts_counts_once_and_a_poll_counts_under_what_it_polled() {
        let mut ongoing = Ongoing::default();
        ongoing.follow(ModelCall { output_bytes: Some(1), ..call(0, 0, 1000) });
        ongoing.follow(call(0, 0, 1000));
        ongoing.use_tool(UsedTool { asked_by: None, ..used(7, 0, "exec") });
        ongoing.use_tool(UsedTool { revision: -1, ..used(7, 0, "") });
        ongoing.use_tool(UsedTool { awaited: Some(7), ..used(8, 0, "wait") });
        [(7, 100), (8, 200), (9, 5000)].into_iter().for_each(|(tool, bytes)| ongoing.hear_result(tool, bytes));
        ongoing.follow(call(1, 1000, 400));
        ongoing.use_tool(UsedTool { revision: 1, ..used(7, 0, "make") });
        assert_eq!(ongoing.largest(&ongoing.standing().unwrap()), Some((&Item::Task("make".into()), 300.0)));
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
            let ours = ongoing.standing().and_then(|standing| Some(ongoing.largest(&standing)?.1));
            prop_assert!((ours.unwrap_or(0.0) - of_ledger.fold(0.0, f64::max)).abs() < 1.0);
        }
    }
}
