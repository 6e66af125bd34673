//! Reads the calls of a span of time from the store, client by client, as the replay takes them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use crate::base::queries;
use crate::base::version::Version;
use crate::ingest::prices::{Billing, Speed, Tariffs};
use crate::profile::lever::{Lifetime, Role};
use crate::profile::purpose::Purpose;
use crate::profile::replay::{Call, Miss, Reset, Step};
use crate::profile::{Micros, Usage};
use crate::store::{Archive, Cells, Param, Store};

/// A span of time. A missing end is open.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) since: Option<DateTime<Utc>>,
    pub(super) until: Option<DateTime<Utc>>,
}

impl Span {
    /// Has the queries of `queries/plan` read this span.
    pub(super) fn choose(self, store: &Store) -> Result<()> {
        store.set_variable("replay.since", "timestamptz", self.since.map_or("-infinity".into(), Param::from))?;
        store.set_variable("replay.until", "timestamptz", self.until.map_or("infinity".into(), Param::from))
    }
}

/// A skill, server or instruction file in a thread's start.
#[derive(Debug)]
pub(super) struct StartItem {
    pub(super) kind: Arc<str>,
    pub(super) name: Arc<str>,
    pub(super) tokens: i64,
}

impl StartItem {
    pub(super) fn can_be_off(&self) -> bool {
        &*self.kind != "instructions"
    }
}

/// A lead's conversation, or one child's.
#[derive(Debug)]
pub(super) struct Thread {
    pub(super) agent: Arc<str>,
    pub(super) person: Option<Arc<str>>,
    pub(super) role: Role,
    /// True if its calls, such as those for summaries, borrow another thread's context.
    pub(super) stands_alone: bool,
    /// Known only if its first call is in the span.
    pub(super) start_tokens: Option<i64>,
    pub(super) items: Vec<StartItem>,
    pub(super) book: usize,
}

/// Whose a call is, and what it is charged: places in a history's `threads` and `billings`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) thread: usize,
    pub(super) billing: usize,
}

/// The calls that one project's settings govern, oldest first.
#[derive(Debug, Default)]
pub(super) struct Book {
    /// `None` where the scope is one project.
    pub(super) project: Option<Arc<str>>,
    pub(super) calls: Vec<Call>,
    pub(super) entries: Vec<Entry>,
}

/// One client's calls.
#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) books: Vec<Book>,
    pub(super) threads: Vec<Thread>,
    /// For each skill and server, the threads that started with it, and its tokens there.
    pub(super) offered: HashMap<Arc<str>, Vec<(usize, i64)>>,
    pub(super) billings: Vec<Billing>,
    /// For each billing, how many calls have it, and the fees that they paid.
    pub(super) billed: Vec<(u64, f64)>,
    pub(super) calls_without_counts: u64,
    /// True when the real cost of some is logged. They are replayed at API rates like the others.
    pub(super) has_billed_calls: bool,
    /// The highest that the calls name.
    pub(super) version: Option<(Version, Arc<str>)>,
}

impl History {
    /// The histories by source. The store must have been narrowed.
    pub(super) fn read_all(archive: &Archive, prices: &Tariffs, span: Span) -> Result<BTreeMap<Arc<str>, Self>> {
        let store = &archive.store;
        span.choose(store)?;
        let mut compactions: HashMap<u64, Vec<(Micros, bool)>> = HashMap::new();
        store.each_row(queries::text("plan/compactions.sql"), |row| {
            compactions.entry(row.take("thread_key")?).or_default().push((row.take("ts")?, row.take("is_manual")?));
            Ok(())
        })?;
        let splits_projects = archive.settings.scope.project().is_none();
        let mut readers: BTreeMap<Arc<str>, HistoryReader> = BTreeMap::new();
        store.each_row(queries::text("plan/calls.sql"), |row| {
            readers.entry(row.take("source")?).or_default().add(row, splits_projects, &compactions, prices)
        })?;
        if !readers.is_empty() {
            store.each_row(queries::text("plan/start_items.sql"), |row| {
                let key: u64 = row.take("thread_key")?;
                let item = StartItem { kind: row.take("kind")?, name: row.take("name")?, tokens: row.take("tokens")? };
                let owner =
                    readers.values_mut().find_map(|reader| Some((*reader.threads.get(&key)?, &mut reader.history)));
                if let Some((thread, history)) = owner {
                    if item.can_be_off() {
                        history.offered.entry(item.name.clone()).or_default().push((thread, item.tokens));
                    }
                    history.threads[thread].items.push(item);
                }
                Ok(())
            })?;
        }
        Ok(readers.into_iter().map(|(source, reader)| (source, reader.finish())).collect())
    }

    /// Every call with its thread.
    pub(super) fn calls(&self) -> impl Iterator<Item = (&Call, Entry, &Thread)> + Clone {
        let all = self.books.iter().flat_map(|book| book.calls.iter().zip(&book.entries));
        all.map(|(call, entry)| (call, *entry, &self.threads[entry.thread]))
    }
}

/// Where a call was put, for the one that follows it.
#[derive(Clone)]
struct Placed {
    book: usize,
    at: usize,
    version: Option<Arc<str>>,
}

/// The fields of a [`Billing`], in forms that can be hashed.
type BillingKey = (Arc<str>, Speed, u64, NaiveDate, bool, bool);

#[derive(Default)]
struct HistoryReader {
    history: History,
    threads: HashMap<u64, usize>,
    billings: HashMap<BillingKey, usize>,
    placed: HashMap<u64, Placed>,
    /// For each thread, its latest call.
    latest: Vec<Option<Placed>>,
    latest_version: Option<Arc<str>>,
}

fn flag(row: &mut Cells, name: &str) -> Result<bool> {
    Ok(row.take::<Option<bool>>(name)? == Some(true))
}

impl HistoryReader {
    fn add(
        &mut self,
        row: &mut Cells,
        splits: bool,
        compactions: &HashMap<u64, Vec<(Micros, bool)>>,
        prices: &Tariffs,
    ) -> Result<()> {
        let project = row.take::<Option<Arc<str>>>("project")?.filter(|_| splits);
        let thread_key: u64 = row.take("thread_key")?;
        let (agent, person): (Option<Arc<str>>, _) = (row.take("agent")?, row.take("person")?);
        let (key, previous_key): (Option<u64>, Option<u64>) = (row.take("key")?, row.take("previous_key")?);
        let (stands_alone, at) = (flag(row, "stands_alone")?, row.take("ts")?);
        let role = if flag(row, "in_child")? { Role::Subagent } else { Role::Lead };
        let purpose = row.take::<Option<Arc<str>>>("purpose")?.and_then(|name| Purpose::named(&name));
        let duration_s = row.take::<Option<f64>>("duration_s")?.unwrap_or(0.0).clamp(0.0, 600.0);
        let version: Option<Arc<str>> = row.take("client_version")?;
        let (usage, has_counts) = usage(row)?;
        let billing = self.billing(row, at, &usage, prices)?;
        let calls = row.take::<i64>("calls")?.cast_unsigned();
        self.history.has_billed_calls |= flag(row, "is_billed")?;
        let fees_usd: Option<f64> = row.take("fees_usd")?;

        let History { books, threads, billed, calls_without_counts, .. } = &mut self.history;
        let thread = *self.threads.entry(thread_key).or_insert_with(|| {
            let book = books.iter().position(|book| book.project == project).unwrap_or_else(|| {
                books.push(Book { project, ..Book::default() });
                books.len() - 1
            });
            let agent = agent.unwrap_or_else(|| "(unknown)".into());
            threads.push(Thread { agent, person, role, stands_alone, start_tokens: None, items: Vec::new(), book });
            self.latest.push(None);
            threads.len() - 1
        });
        let book = threads[thread].book;
        let before = match previous_key {
            Some(key) => self.placed.get(&key),
            None => self.latest[thread].as_ref().filter(|_| !stands_alone),
        };
        let before = before.filter(|before| before.book == book);
        let is_upgraded = before.and_then(|it| it.version.as_ref()).zip(version.as_ref()).is_some_and(|(a, b)| a != b);
        // Nobody can ask for a compaction while the model is still working.
        let is_automatic = || {
            let logged = compactions.get(&thread_key).and_then(|all| all.iter().rfind(|(ended, _)| *ended <= at));
            let before = before.map(|before| &books[book].calls[before.at]);
            match logged.filter(|(ended, _)| before.is_none_or(|before| before.at <= *ended)) {
                Some((_, is_manual)) => !is_manual,
                None => before.is_some_and(|before| before.purpose != Purpose::Answer),
            }
        };
        let step = step(row, is_upgraded, is_automatic)?;
        let previous = before.map(|before| before.at).filter(|_| step.is_none_or(|step| step.kept_tokens > 0));
        if step.is_some_and(|step| step.kept_tokens == 0) && !stands_alone {
            threads[thread].start_tokens.get_or_insert(usage.context());
        }
        if has_counts {
            billed[billing] = (billed[billing].0 + calls, billed[billing].1 + fees_usd.unwrap_or(0.0));
        } else {
            *calls_without_counts += calls;
        }

        let placed = Placed { book, at: books[book].calls.len(), version: version.clone() };
        let purpose = purpose.unwrap_or(Purpose::Other);
        books[book].calls.push(Call { previous, at, duration_s, role, purpose, usage, step, lasting_tokens: 0 });
        books[book].entries.push(Entry { thread, billing });
        self.placed.extend(key.map(|key| (key, placed.clone())));
        if !stands_alone {
            self.latest[thread] = Some(placed);
        }
        self.note_version(version);
        Ok(())
    }

    fn billing(&mut self, row: &mut Cells, at: Micros, usage: &Usage, prices: &Tariffs) -> Result<usize> {
        let model = row.take::<Option<Arc<str>>>("model")?.unwrap_or_default();
        let speed = row.take::<Option<Arc<str>>>("speed")?.map_or(Speed::Standard, |name| Speed::named(&name));
        let price_factor = row.take::<Option<f64>>("price_factor")?.unwrap_or(1.0);
        let (is_total, is_projects) = (flag(row, "is_total")?, flag(row, "is_projects")?);
        let day = DateTime::from_timestamp_micros(at).unwrap_or_default().date_naive();
        let mut billing = Billing { model, speed, price_factor, day, is_total, is_projects };
        if let Some(logged_usd) = row.take::<Option<f64>>("logged_usd")?.filter(|_| !billing.model.contains('-')) {
            billing.model = prices.member_that_costs(&billing, usage, logged_usd).map_or(billing.model, Arc::from);
        }
        let key = (billing.model.clone(), speed, price_factor.to_bits(), day, is_total, is_projects);
        Ok(*self.billings.entry(key).or_insert_with(|| {
            self.history.billings.push(billing);
            self.history.billed.push((0, 0.0));
            self.history.billings.len() - 1
        }))
    }

    fn note_version(&mut self, written: Option<Arc<str>>) {
        if written.is_some() && written != self.latest_version {
            let parsed = written.clone().and_then(|written| Some((Version::parse(&written)?, written)));
            self.history.version = self.history.version.take().max(parsed);
            self.latest_version = written;
        }
    }

    /// A prefix that other sessions keep warm outlasts any break. A person's idle rebuilds show how long it is.
    fn finish(self) -> History {
        let mut history = self.history;
        let mut reads: HashMap<(Option<Arc<str>>, Role), Vec<i64>> = HashMap::new();
        for (call, _, thread) in history.calls() {
            if let Some(step) = call.step.filter(|step| step.miss == Some(Miss::Idle)) {
                let read = call.usage.cache_read.min(step.start_tokens);
                reads.entry((thread.person.clone(), thread.role)).or_default().push(read);
            }
        }
        reads.values_mut().for_each(|reads| reads.sort_unstable());
        let median =
            |thread: &Thread| reads.get(&(thread.person.clone(), thread.role)).map_or(0, |all| all[all.len() / 2]);
        let lasting: Vec<i64> = history.threads.iter().map(median).collect();
        for Book { calls, entries, .. } in &mut history.books {
            calls.iter_mut().zip(entries).for_each(|(call, entry)| call.lasting_tokens = lasting[entry.thread]);
        }
        history
    }
}

/// The counts that are known, and whether there are any.
fn usage(row: &mut Cells) -> Result<(Usage, bool)> {
    let names =
        ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens"];
    let mut counts: [Option<i64>; 5] = Default::default();
    for (count, name) in counts.iter_mut().zip(names) {
        *count = row.take(name)?;
    }
    let [input, output, cache_read, cache_write_5m, cache_write_1h] = counts.map(Option::unwrap_or_default);
    Ok((Usage { input, output, cache_read, cache_write_5m, cache_write_1h }, counts.iter().any(Option::is_some)))
}

fn step(row: &mut Cells, is_upgraded: bool, is_automatic: impl Fn() -> bool) -> Result<Option<Step>> {
    if row.take::<Option<i64>>("step")?.is_none() {
        return Ok(None);
    }
    let (start_tokens, kept_tokens) = (row.take("start_tokens")?, row.take("kept_tokens")?);
    let prompt_tokens = row.take::<f64>("entered_prompt")? as i64;
    let (reason, has_logged_change): (Option<Arc<str>>, _) =
        (row.take("rebuild_reason")?, flag(row, "has_logged_change")?);
    let (is_compacted, is_logged) = (flag(row, "is_compacted")?, flag(row, "follows_compaction")?);
    let miss = reason.map(|reason| match Miss::named(&reason) {
        // The ledger names the break first, but the cache would have been lost without it too.
        Miss::Idle if has_logged_change || is_upgraded || is_compacted => Miss::Caused,
        miss => miss,
    });
    let reset = is_compacted.then(|| if is_logged && is_automatic() { Reset::Automatic } else { Reset::Other });
    let gap_s = row.take::<Option<f64>>("gap_s")?.unwrap_or(0.0);
    let lifetime = Lifetime::of_seconds(row.take("lifetime_s")?);
    Ok(Some(Step { start_tokens, kept_tokens, prompt_tokens, miss, reset, gap_s, lifetime }))
}
