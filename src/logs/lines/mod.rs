//! Loads the logs whose lines have no id of their own: yakOS's and the receipts.
//!
//! One thread reads, parses and pairs; the calling thread, which owns the connection, loads.

mod parser;
mod producer;
mod seen;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::{Result, anyhow};
use chrono::{DateTime, Utc};
use serde::Deserialize;

use self::producer::Producer;
use super::sources::Job;
use super::yakos::pairing::Pairing;
use super::{Context, Harvest};
use crate::queries;
use crate::store::{Batch, Store};

/// Enough batches to keep parsing while DuckDB compresses a row group.
const QUEUE_LENGTH: usize = 32;

type Span = (DateTime<Utc>, DateTime<Utc>);

/// What the reading thread asks of the store.
enum Errand {
    Load {
        table: &'static str,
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

pub(super) fn load(store: &Store, jobs: &[Job], context: &Context, harvest: &mut Harvest) -> Result<()> {
    if jobs.is_empty() {
        return Ok(());
    }
    let stored: Stored = store.row(queries::text("ingest/stored_lines.sql"), &[])?;
    let mut timeless_keys = Vec::new();
    store.each_key("select key from raw.receipts union all from raw.forgotten", &[], |key| timeless_keys.push(key))?;
    let mut pairing = Pairing::load(store)?;

    let (errands, inbox) = mpsc::sync_channel(QUEUE_LENGTH);
    thread::scope(|scope| {
        let producer = Producer::new(context, &mut pairing, stored, timeless_keys, errands);
        let reading = scope.spawn(|| producer.read_all(jobs, harvest));
        // If loading fails, the inbox is dropped, and that ends the reading thread.
        let loaded = run_errands(store, inbox);
        let read = reading.join().map_err(|_| anyhow!("the reading thread panicked"))?;
        loaded.and(read)
    })?;
    pairing.save(store)
}

fn run_errands(store: &Store, inbox: Receiver<Errand>) -> Result<()> {
    let mut loaders = HashMap::new();
    for errand in inbox {
        match errand {
            Errand::Load { table, batch } => match loaders.entry(table) {
                Entry::Occupied(loader) => loader.into_mut(),
                Entry::Vacant(place) => place.insert(store.loader(table)?),
            }
            .add(batch)?,
            Errand::FetchKeys { span: (first, last), reply } => {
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
