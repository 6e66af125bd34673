//! Pairs starts with finishes. The log has no dispatch id, so they are matched by agent and time.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::rows::{Event, FINISHED, STARTED, VIOLATION};
use crate::store::{Store, table_row};

/// Times are logged in whole seconds, at both ends.
const TOLERANCE_NS: i64 = 2_000_000_000;

/// How far back a finish without a duration looks for its start.
const LONGEST_RUN_NS: i64 = 24 * 3600 * 1_000_000_000;

/// Keeps a flood of starts in one second from making pairing quadratic.
const MAX_CANDIDATES: usize = 256;

table_row! {
    #[derive(Debug, Deserialize)]
    struct OpenStart {
        key: u64,
        log_order: i64,
        source_id: u64,
        line: i64,
        ts: DateTime<Utc>,
        agent: Option<String>,
        runtime: Option<String>,
        path: Option<String>,
        model: Option<String>,
        conversation_id: Option<String>,
    }
}

/// What a stored row learns from a partner that came later.
#[derive(Debug, Default, Serialize)]
struct Amendment {
    key: u64,
    path: Option<String>,
    model: Option<String>,
    started_at: Option<DateTime<Utc>>,
    partner_key: Option<u64>,
}

#[derive(Debug, Deserialize)]
struct LoneFinish {
    key: u64,
    ts: DateTime<Utc>,
    duration_s: Option<f64>,
    agent: Option<String>,
    runtime: Option<String>,
    path: Option<String>,
    conversation_id: Option<String>,
}

/// By the time in nanoseconds, which are quicker to reckon with than dates, and then by the order of the log.
type StartsByTime = BTreeMap<(i64, i64), Box<OpenStart>>;

/// The starts that are waiting for their finish.
#[derive(Debug, Default)]
pub(super) struct Pairing {
    /// By a hash of agent and runtime.
    open: HashMap<u64, StartsByTime>,
    stored: HashSet<u64>,
    excluded: HashSet<u64>,
    amendments: Vec<Amendment>,
    /// The time of the earliest new line that can change a pair.
    earliest: Option<DateTime<Utc>>,
}

fn agent_key(agent: Option<&str>, runtime: Option<&str>) -> u64 {
    xxh3_64_with_seed(agent.unwrap_or_default().as_bytes(), xxh3_64(runtime.unwrap_or_default().as_bytes()))
}

/// A line whose time is too far off for this has been rejected.
fn nanos(time: DateTime<Utc>) -> i64 {
    time.timestamp_nanos_opt().unwrap_or_default()
}

/// A value that only one side logged is no reason to doubt the match.
fn agree(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one.trim_end_matches('/') == other.trim_end_matches('/'))
}

impl Pairing {
    pub(super) fn load(store: &Store) -> Result<Self> {
        let mut pairing = Self::default();
        for start in store.rows::<OpenStart>("from raw.open_starts", &[])? {
            pairing.stored.insert(start.key);
            pairing.wait(start);
        }
        Ok(pairing)
    }

    fn wait(&mut self, start: OpenStart) {
        let starts = self.open.entry(agent_key(start.agent.as_deref(), start.runtime.as_deref())).or_default();
        starts.insert((nanos(start.ts), start.log_order), Box::new(start));
    }

    /// Takes the start nearest to where the finish says it was; of equals, the first logged.
    fn claim(
        &mut self,
        agent_key: u64,
        ended: DateTime<Utc>,
        duration_s: Option<f64>,
        [path, conversation]: [Option<&str>; 2],
    ) -> Option<OpenStart> {
        let starts = self.open.get_mut(&agent_key)?;
        let (began, before, after) = match duration_s {
            Some(seconds) => (nanos(ended) - (seconds * 1e6) as i64 * 1000, TOLERANCE_NS, TOLERANCE_NS),
            None => (nanos(ended), LONGEST_RUN_NS, 0),
        };
        let earlier = starts.range((began - before, i64::MIN)..(began, i64::MIN)).rev().take(MAX_CANDIDATES);
        let later = starts.range((began, i64::MIN)..=(began + after, i64::MAX)).take(MAX_CANDIDATES);
        let (&best, _) = (earlier.chain(later))
            .filter(|(_, start)| {
                agree(start.path.as_deref(), path) && agree(start.conversation_id.as_deref(), conversation)
            })
            .min_by_key(|((at, log_order), _)| ((at - began).abs(), *log_order))?;
        starts.remove(&best).map(|start| *start)
    }

    /// Sees each new event in the order of the log, and completes a finish from its start.
    pub(super) fn see(&mut self, event: &mut Event) {
        let owned = |text: &Option<std::borrow::Cow<str>>| text.as_deref().map(String::from);
        match event.r#type.as_ref() {
            STARTED => self.wait(OpenStart {
                key: event.key,
                log_order: event.log_order,
                source_id: event.source_id,
                line: event.line,
                ts: event.ts,
                agent: owned(&event.agent),
                runtime: owned(&event.runtime),
                path: owned(&event.path),
                model: owned(&event.model),
                conversation_id: owned(&event.conversation_id),
            }),
            FINISHED => {
                let agent_key = agent_key(event.agent.as_deref(), event.runtime.as_deref());
                let ids = [event.path.as_deref(), event.conversation_id.as_deref()];
                if let Some(start) = self.claim(agent_key, event.ts, event.duration_s, ids) {
                    if start.path.is_none() && event.path.is_some() {
                        self.amendments.push(Amendment {
                            key: start.key,
                            path: owned(&event.path),
                            ..Amendment::default()
                        });
                    }
                    (event.started_at, event.partner_key) = (Some(start.ts), Some(start.key));
                    event.path = event.path.take().or(start.path.map(Into::into));
                    event.model = event.model.take().or(start.model.map(Into::into));
                }
            }
            VIOLATION => {}
            _ => return,
        }
        self.earliest = Some(self.earliest.map_or(event.ts, |earliest| earliest.min(event.ts)));
    }

    /// Marks the start of an excluded project: it still claims its finish, but is never saved.
    pub(super) fn exclude(&mut self, event: &Event) {
        if event.r#type == STARTED {
            self.excluded.insert(event.key);
        }
    }

    /// Saves what is still open. The new events must be in the store by now, or in `new_violations`.
    pub(super) fn save(mut self, store: &Store) -> Result<()> {
        let Some(earliest) = self.earliest else { return Ok(()) };
        self.open.values_mut().for_each(|starts| starts.retain(|_, start| !self.excluded.contains(&start.key)));
        self.pair_late_starts(store)?;
        if !self.amendments.is_empty() {
            store.script(include_str!("sql/amendments_table.sql"))?;
            store.insert("amendments", &self.amendments)?;
            store.script(include_str!("sql/amend_events.sql"))?;
        }

        let (kept, mut new): (Vec<_>, Vec<_>) =
            self.open.into_values().flat_map(BTreeMap::into_values).partition(|start| self.stored.contains(&start.key));
        for start in kept {
            self.stored.remove(&start.key);
        }
        if !self.stored.is_empty() {
            store.fill_keys("claimed_starts", self.stored)?;
            store.script("delete from raw.open_starts where key in (from claimed_starts)")?;
        }
        new.sort_by_key(|start| start.log_order);
        store.append("raw.open_starts", new.iter().map(Box::as_ref))?;

        let since = [(earliest - TimeDelta::nanoseconds(LONGEST_RUN_NS)).into()];
        let has_violations = "select exists (from new_violations) \
            or exists (from raw.yakos_events where type = 'budget_violation' and ts >= ?::timestamptz)";
        if store.holds(has_violations, &since)? {
            store.execute(include_str!("sql/place_violations.sql"), &since)?;
            store.script(include_str!("sql/save_violations.sql"))?;
        }
        Ok(())
    }

    /// A start may be read after its finish, as when an older rotation is restored.
    fn pair_late_starts(&mut self, store: &Store) -> Result<()> {
        let new_starts =
            self.open.values().flat_map(BTreeMap::values).filter(|start| !self.stored.contains(&start.key));
        let mut seconds: Vec<i64> = new_starts.map(|start| start.ts.timestamp()).collect();
        seconds.sort_unstable();
        let Some(first) = seconds.first().copied() else { return Ok(()) };
        let params = [serde_json::to_string(&seconds)?.into(), first.into()];
        for finish in store.rows::<LoneFinish>(include_str!("sql/lone_finishes.sql"), &params)? {
            let agent_key = agent_key(finish.agent.as_deref(), finish.runtime.as_deref());
            let ids = [finish.path.as_deref(), finish.conversation_id.as_deref()];
            if let Some(OpenStart { key, ts, path, model, .. }) =
                self.claim(agent_key, finish.ts, finish.duration_s, ids)
            {
                self.amendments.push(Amendment {
                    key: finish.key,
                    path,
                    model,
                    started_at: Some(ts),
                    partner_key: Some(key),
                });
                self.amendments.push(Amendment { key, path: finish.path, ..Amendment::default() });
            }
        }
        Ok(())
    }
}
