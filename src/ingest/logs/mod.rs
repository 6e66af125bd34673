//! Loads the logs whose lines have no id of their own, such as yakOS's.
//!
//! One thread reads, parses and pairs; the calling thread, which owns the connection, loads.

mod pairing;
mod parser;
mod producer;
pub(crate) mod rows;
mod seen;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use serde::Deserialize;

use self::pairing::Pairing;
use self::producer::Producer;
use self::rows::Line;
use super::json::{Entries, Reason};
use super::positions::Job;
use super::{Context, ReadSoFar};
use crate::base::queries;
use crate::store::{Batch, Store};

/// Enough batches to keep parsing while DuckDB compresses a row group.
const QUEUE_LENGTH: usize = 192;

/// How a source's logs are parsed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogFormat {
    pub(crate) origin: fn(&Path) -> Origin,
    pub(crate) parse: for<'a> fn(&Entries<'a>, &'a Origin) -> Result<Line<'a>, Reason>,
    /// True when a line does not name its project, so that equal lines of two projects need different keys.
    pub(crate) is_keyed_by_project: bool,
}

/// What a file's place says about its lines.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    /// The project folder that the file lies in.
    pub(crate) folder: Option<String>,
    /// The type of all its lines, if its name gives one.
    pub(crate) line_type: Option<String>,
}

type Span = (DateTime<Utc>, DateTime<Utc>);

/// A stream of like rows. Starts are loaded apart from the other events, since most of their
/// columns are NULL.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowGroup {
    Starts,
    /// These wait for their dispatch, since updating fresh rows would make DuckDB write all of them twice.
    Violations,
    OtherEvents,
    Hooks,
    Receipts,
}

impl RowGroup {
    fn table(self) -> &'static str {
        match self {
            Self::Starts | Self::OtherEvents => "raw.yakos_events",
            Self::Violations => "new_violations",
            Self::Hooks => "raw.hook_events",
            Self::Receipts => "raw.receipts",
        }
    }
}

/// What the reading thread asks of the store.
enum StoreRequest {
    Load {
        group: RowGroup,
        batch: Batch,
    },
    /// Send back the keys of the stored lines from this span of time.
    FetchKeys {
        span: Span,
        reply: SyncSender<Vec<u64>>,
    },
}

/// What the store held before this ingest.
#[derive(Clone, Copy, Deserialize)]
struct Stored {
    first_ts: Option<DateTime<Utc>>,
    last_ts: Option<DateTime<Utc>>,
    last_order: i64,
}

pub(super) fn load(store: &Store, jobs: &[(Job, LogFormat)], context: &Context, so_far: &mut ReadSoFar) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let stored: Stored = store.row(queries::text("ingest/stored_lines.sql"), &[])?;
    let mut timeless_keys = Vec::new();
    store.each_key("select key from raw.receipts union all from raw.forgotten", &[], |key| timeless_keys.push(key))?;
    let mut pairing = Pairing::load(store)?;
    store.script("create or replace temp table new_violations as from raw.yakos_events limit 0")?;

    let parsers = rayon::ThreadPoolBuilder::new().start_handler(|_| give_way()).build()?;
    let (requests, inbox) = mpsc::sync_channel(QUEUE_LENGTH);
    thread::scope(|scope| {
        let producer = Producer::new(context, &mut pairing, stored, timeless_keys, requests);
        let reading = scope.spawn(|| parsers.install(|| producer.read_all(jobs, so_far)));
        // If loading fails, the inbox is dropped, and that ends the reading thread.
        let loaded = serve_requests(store, inbox);
        let read = reading.join().map_err(|_| anyhow!("the reading thread panicked"))?;
        loaded.and(read)
    })?;
    pairing.save(store)
}

/// Loading cannot be shared out, so parsing takes only the time that it leaves. Elsewhere than on
/// Linux, `nice` would apply to the whole process.
fn give_way() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(10).ok();
    }
}

fn serve_requests(store: &Store, inbox: Receiver<StoreRequest>) -> Result<()> {
    let mut loaders = BTreeMap::new();
    for request in inbox {
        match request {
            StoreRequest::Load { group, batch } => {
                loaders.entry(group).or_insert_with(|| store.loader(group.table())).add(batch)?
            }
            StoreRequest::FetchKeys { span: (first, last), reply } => {
                let mut keys = Vec::new();
                store.each_key(queries::text("ingest/stored_keys.sql"), &[first.into(), last.into()], |key| {
                    keys.push(key)
                })?;
                reply.send(keys).ok();
            }
        }
    }
    loaders.into_values().try_for_each(|loader| loader.finish())
}
