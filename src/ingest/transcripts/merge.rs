//! Merges new facts with those that the store holds under the same keys.
//!
//! Most facts are the only one with their key, and are stored as they come. The others wait as rivals, and one row is
//! made of each group of them and the stored row.

use std::collections::HashSet;

use anyhow::Result;

use super::copies::{self, StoredResponse, Telling};
use super::facts::{
    Ending, EventKind, Facts, Outcome, RateLimit, Response, SessionEvent, SessionName, StartPart, Thread, ToolResult,
    ToolUse,
};
use crate::base::queries;
use crate::ingest::changes::{Changes, Held};
use crate::ingest::forgotten;
use crate::store::{Row, Store};

/// How many rivals may wait; this bounds the memory.
const MAX_RIVALS: usize = 100_000;

/// A row that is read back takes ten times the memory of the fact that it becomes.
const ROWS_PER_READ: usize = 20_000;

/// Takes the facts of one ingest into the store.
pub(super) struct Merger<'a> {
    store: &'a Store,
    held: Held,
    changes: &'a mut Changes,
    tables: Tables,
    rival_count: usize,
    forgotten_threads: Vec<Thread>,
    may_approve: bool,
    has_totals: bool,
    has_unplaced_limits: bool,
}

#[derive(Default)]
struct Tables {
    threads: Table<Thread>,
    responses: Table<Response>,
    tool_uses: Table<ToolUse>,
    session_events: Table<SessionEvent>,
    tool_results: Table<ToolResult>,
    endings: Table<Ending>,
    session_names: Table<SessionName>,
    start_parts: Table<StartPart>,
    rate_limits: Table<RateLimit>,
}

impl<'a> Merger<'a> {
    pub(super) fn new(store: &'a Store, held: Held, changes: &'a mut Changes) -> Self {
        let (tables, rival_count, forgotten_threads, may_approve, has_totals, has_unplaced_limits) = Default::default();
        Self {
            store,
            held,
            changes,
            tables,
            rival_count,
            forgotten_threads,
            may_approve,
            has_totals,
            has_unplaced_limits,
        }
    }

    pub(super) fn add(&mut self, facts: Facts) -> Result<()> {
        let (store, held) = (self.store, self.held);
        if !facts.rekeyed.is_empty() && (held.has_old_calls || held.has_forgotten) {
            store.script("create or replace temp table rekeyed (key ubigint, former_key ubigint, ts timestamptz)")?;
            store.append("rekeyed", &facts.rekeyed)?;
            self.changes.relink(affected_by(store, "drop_rekeyed_rows")?);
        }
        if held.has_facts || held.has_forgotten {
            store.fill_keys("incoming", facts.keys())?;
        }
        let mut forgotten = HashSet::new();
        if held.has_forgotten {
            forgotten::follow_threads(store, &facts)?;
            forgotten.extend(store.keys("from raw.forgotten semi join incoming using (key)")?);
            self.forgotten_threads.extend(facts.threads.iter().filter(|it| forgotten.contains(&it.key)).cloned());
        }
        self.note(&facts);

        let (tables, target) = (&mut self.tables, Target { store, has_facts: held.has_facts, forgotten });
        let thread_keys: Vec<u64> = facts.threads.iter().map(|thread| thread.key).collect();
        self.rival_count += tables.threads.add(&target, facts.threads)?
            + tables.responses.add(&target, facts.responses)?
            + tables.tool_uses.add(&target, facts.tool_uses)?
            + tables.session_events.add(&target, facts.session_events)?
            + tables.tool_results.add(&target, facts.tool_results)?
            + tables.endings.add(&target, facts.endings)?
            + tables.session_names.add(&target, facts.session_names)?
            + tables.start_parts.add(&target, facts.start_parts)?
            + tables.rate_limits.add(&target, facts.rate_limits)?;
        // Whether a stored thread's rivals have news for the links shows once they are merged. Any other thread is new.
        let Table { stored, contested, .. } = &tables.threads;
        self.changes.relink(thread_keys.into_iter().filter(|key| !(stored.contains(key) && contested.contains(key))));
        if self.rival_count >= MAX_RIVALS { self.merge_rivals() } else { Ok(()) }
    }

    /// Notes what these facts change, and which later steps they call for.
    fn note(&mut self, facts: &Facts) {
        let changes = &mut *self.changes;
        changes.touch(facts.threads.iter().map(|thread| thread.key));
        changes.touch(facts.responses.iter().map(|response| response.thread_key));
        changes.touch(facts.session_events.iter().map(|event| event.thread_key));
        changes.touch(facts.start_parts.iter().map(|part| part.thread_key));
        changes.touch(facts.tool_uses.iter().map(|used| used.key));
        changes.touch(facts.tool_results.iter().map(|result| result.key));
        changes.relink(facts.threads.iter().filter(|thread| thread.child_id.is_some()).map(|child| child.key));
        changes.relink(facts.responses.iter().filter(|it| it.in_child).map(|response| response.thread_key));
        changes.relink(facts.endings.iter().flat_map(|ending| [ending.thread_key, ending.launch_key]).flatten());

        let bears_on_total = |it: &Response| it.is_total || it.is_output_only || it.enclosing_key.is_some();
        self.has_totals |= facts.responses.iter().any(bears_on_total);
        self.has_unplaced_limits |= facts.rate_limits.iter().any(|level| level.path.is_none());
        // The two halves of an approval may lie in different files, and come in either order.
        self.may_approve |=
            facts.session_events.iter().any(|event| event.starts_plan || event.kind == EventKind::Interruption.name())
                || facts.tool_results.iter().any(|result| result.outcome == Outcome::Refused.name());
    }

    /// Which of two results counts depends on the threads and responses, so those come first.
    fn merge_rivals(&mut self) -> Result<()> {
        let (store, tables, changes) = (self.store, &mut self.tables, &mut *self.changes);
        // The keys that a query finds in `replaced`, unless no row was replaced or no key is needed.
        let is_tracked = !changes.is_everything;
        let found = |has_replaced, query| if has_replaced && is_tracked { store.keys(query) } else { Ok(Vec::new()) };
        changes.relink(found(tables.threads.merge_in_sql(store)?, queries::text("ingest/altered_threads.sql"))?);
        tables.responses.merge(store, changes)?;
        changes.relink(found(tables.tool_uses.merge_in_sql(store)?, "select unnest([key, thread_key]) from replaced")?);
        changes.touch(found(tables.session_events.merge_in_sql(store)?, "select thread_key from replaced")?);
        changes.relink(found(tables.tool_results.merge_in_sql(store)?, "select child_key from replaced")?);
        changes.relink(found(
            tables.endings.merge_in_sql(store)?,
            "select unnest([launch_key, thread_key]) from replaced",
        )?);
        tables.session_names.merge_in_sql(store)?;
        tables.start_parts.merge_in_sql(store)?;
        tables.rate_limits.merge_in_sql(store)?;
        self.rival_count = 0;
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.merge_rivals()?;
        if std::mem::take(&mut self.changes.has_rows_aside) {
            self.store.script(queries::text("ingest/restore_unread_rows.sql"))?;
        }
        self.changes.relink(forgotten::resume_threads(self.store, &self.forgotten_threads)?);
        if self.may_approve {
            self.changes.touch(affected_by(self.store, "approve_plans")?);
        }
        if self.has_unplaced_limits {
            self.store.script(queries::text("ingest/place_limits.sql"))?;
        }
        self.changes.relink(settle(self.store, self.has_totals)?);
        Ok(())
    }
}

/// Removes what two different kinds of record both tell. They may come in any order, and in different runs.
///
/// Returns the keys of the threads whose rows this changed.
pub(in crate::ingest) fn settle(store: &Store, has_totals: bool) -> Result<Vec<u64>> {
    let mut affected = Vec::new();
    let has_secondhand = store.holds(queries::text("ingest/has_secondhand.sql"), &[])?;
    if has_totals || has_secondhand {
        affected.extend(affected_by(store, "complete_calls")?);
        affected.extend(affected_by(store, "settle_totals")?);
    }
    if has_secondhand {
        affected.extend(affected_by(store, "drop_secondhand_rows")?);
    }
    Ok(affected)
}

/// Runs a script that lists in the table `affected` the threads and calls whose rows it changes.
fn affected_by(store: &Store, script: &str) -> Result<Vec<u64>> {
    store.script(queries::text(&format!("ingest/{script}.sql")))?;
    store.keys("select key from affected")
}

/// A fact with a key, and with a table in the schema `raw`.
trait Fact: Row {
    const TABLE: &str;

    fn key(&self) -> u64;
}

macro_rules! facts {
    ($($table:ident: $fact:ty,)*) => {
        $(impl Fact for $fact {
            const TABLE: &str = stringify!($table);

            fn key(&self) -> u64 {
                self.key
            }
        })*

        impl Facts {
            fn keys(&self) -> impl Iterator<Item = u64> {
                std::iter::empty()$(.chain(self.$table.iter().map(Fact::key)))*
            }
        }
    };
}

facts! {
    threads: Thread,
    responses: Response,
    tool_uses: ToolUse,
    session_events: SessionEvent,
    tool_results: ToolResult,
    endings: Ending,
    session_names: SessionName,
    start_parts: StartPart,
    rate_limits: RateLimit,
}

/// Where some facts go. If the store had facts before this ingest, their keys are in the table `incoming`.
struct Target<'a> {
    store: &'a Store,
    has_facts: bool,
    /// Those of their keys that are to stay out.
    forgotten: HashSet<u64>,
}

/// What one ingest knows of one table.
struct Table<F> {
    /// The keys of this ingest's facts that have a row.
    stored: HashSet<u64>,
    /// The keys of the rivals.
    contested: HashSet<u64>,
    rivals: Vec<F>,
}

impl<F> Default for Table<F> {
    fn default() -> Self {
        Self { stored: HashSet::new(), contested: HashSet::new(), rivals: Vec::new() }
    }
}

impl<F: Fact> Table<F> {
    /// Stores the facts that have no rival, and returns how many others there were.
    fn add(&mut self, target: &Target, mut facts: Vec<F>) -> Result<usize> {
        let (store, table) = (target.store, F::TABLE);
        facts.retain(|fact| !target.forgotten.contains(&fact.key()));
        if target.has_facts && !facts.is_empty() {
            self.stored.extend(store.keys(&format!("select key from raw.{table} semi join incoming using (key)"))?);
        }
        let mut seen = HashSet::with_capacity(facts.len());
        self.contested.extend(facts.iter().map(F::key).filter(|key| self.stored.contains(key) || !seen.insert(*key)));

        let waiting = self.rivals.len();
        self.rivals.extend(facts.extract_if(.., |fact| self.contested.contains(&fact.key())));
        self.stored.extend(facts.iter().map(F::key));
        store.append(&format!("raw.{table}"), &facts)?;
        Ok(self.rivals.len() - waiting)
    }

    /// Hands over the rivals, and the keys of the rows that they are to replace.
    fn take_rivals(&mut self) -> (Vec<F>, Vec<u64>) {
        let stored = self.contested.drain().filter(|key| !self.stored.insert(*key)).collect();
        (std::mem::take(&mut self.rivals), stored)
    }

    /// Has `queries/ingest/best_<table>.sql` make one row of each group of rivals.
    ///
    /// Tells whether stored rows were among them. Those are then left in the temporary table `replaced`.
    fn merge_in_sql(&mut self, store: &Store) -> Result<bool> {
        let (table, (rivals, stored)) = (F::TABLE, self.take_rivals());
        if rivals.is_empty() {
            return Ok(false);
        }
        store.script(&format!("create or replace temp table rivals as from raw.{table} limit 0"))?;
        store.append("rivals", &rivals)?;
        if !stored.is_empty() {
            store.script(&format!(
                "create or replace temp table replaced as from raw.{table} semi join rivals using (key);
                 delete from raw.{table} where key in (select key from replaced);
                 insert into rivals from replaced"
            ))?;
        }
        let best = queries::text(&format!("ingest/best_{table}.sql"));
        store.script(&format!("insert into raw.{table} by name {best}"))?;
        Ok(!stored.is_empty())
    }
}

impl Table<Response> {
    fn merge(&mut self, store: &Store, changes: &mut Changes) -> Result<()> {
        let (rivals, stored_keys) = self.take_rivals();
        let mut stored = Vec::new();
        for keys in stored_keys.chunks(ROWS_PER_READ) {
            store.fill_keys("contested", keys.iter().copied())?;
            for row in store.records("from raw.responses semi join contested using (key)", &[])? {
                stored.push(StoredResponse::of(row)?);
            }
            store.script("delete from raw.responses where key in (from contested)")?;
        }
        for StoredResponse { response, .. } in &stored {
            changes.touch([response.thread_key]);
            changes.relink(response.in_child.then_some(response.thread_key));
        }
        let mut all: Vec<Telling> = rivals.iter().map(Telling::from).collect();
        all.extend(stored.iter().map(StoredResponse::telling));
        all.sort_by_key(|copy| copy.response.key);
        let groups = all.chunk_by(|one, other| one.response.key == other.response.key);
        let mut merged: Vec<Response> = groups.filter_map(copies::merged).collect();
        // Rows of one time lie close together, which keeps them small.
        merged.sort_by_key(|response| response.ts);
        store.append("raw.responses", &merged)
    }
}
