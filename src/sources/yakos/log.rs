//! How the reader of logs takes yakOS's lines: which parser a line goes to, and which table.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::pairing::Pairing;
use super::rows::{Event, HookEvent, STARTED, VIOLATION};
use super::{events, hook_of, hooks};
use crate::ingest::json::{Entries, Reason};
use crate::ingest::logs::{Batches, Log, Stamp};
use crate::store::{Batch, Store};

pub(super) struct YakosLog {
    pairing: Pairing,
}

pub(super) struct Origin {
    /// The control folder or repository that a hook log lies in.
    folder: Option<String>,
    /// The hook that wrote all its lines, if its name gives one.
    hook: Option<String>,
}

/// The rows are large, and would otherwise be copied several times on their way from the parser.
pub(super) enum Line<'a> {
    Event(Box<Event<'a>>),
    Hook(Box<HookEvent<'a>>),
}

impl Log for YakosLog {
    type Origin = Origin;
    type Line<'a> = Line<'a>;

    const TABLES: &[&str] = &["raw.yakos_events", "raw.hook_events"];
    /// Starts go apart from the other events, since most of their columns are NULL. Violations wait for their
    /// dispatch, since updating fresh rows would make DuckDB write all of them twice.
    const DESTINATIONS: &[&str] = &["raw.yakos_events", "new_violations", "raw.yakos_events", "raw.hook_events"];
    const IS_KEYED_BY_PROJECT: bool = false;
    const DROP_OUTDATED: &str = include_str!("sql/drop_outdated.sql");

    fn origin(file: &Path) -> Origin {
        Origin { folder: hooks::owner_folder(file), hook: hook_of(file).map(String::from) }
    }

    fn folder(origin: &Origin) -> Option<&str> {
        origin.folder.as_deref()
    }

    fn parse<'a>(line: &Entries<'a>, origin: &'a Origin) -> Result<Line<'a>, Reason> {
        let named_hook = origin.hook.as_deref().map(Cow::Borrowed);
        if let Some(kind) = line.get("type").text().filter(|_| named_hook.is_none()) {
            return events::parse(line, kind).map(Line::Event);
        }
        let in_buffer = || line.has("input").then_some(Cow::Borrowed("supervisor-buffer"));
        let hook = named_hook.or_else(|| line.get("hook").text()).or_else(in_buffer);
        hooks::parse(line, hook.ok_or("the line has no type")?, origin.folder.as_deref()).map(Box::new).map(Line::Hook)
    }

    fn time(line: &Line) -> Option<DateTime<Utc>> {
        Some(match line {
            Line::Event(event) => event.ts,
            Line::Hook(event) => event.ts,
        })
    }

    fn begin(store: &Store) -> Result<Self> {
        store.script("create or replace temp table new_violations as from raw.yakos_events limit 0")?;
        Ok(Self { pairing: Pairing::load(store)? })
    }

    fn take(&mut self, line: &mut Line, stamp: Stamp, admits: impl FnOnce(Option<&str>) -> bool) -> bool {
        match line {
            Line::Event(event) => {
                Stamp { key: event.key, log_order: event.log_order, source_id: event.source_id, line: event.line } =
                    stamp;
                // A finish may learn its project only from its start.
                self.pairing.see(event);
                let is_admitted = admits(event.path.as_deref());
                if !is_admitted {
                    self.pairing.exclude(event);
                }
                is_admitted
            }
            Line::Hook(event) => {
                Stamp { key: event.key, log_order: event.log_order, source_id: event.source_id, line: event.line } =
                    stamp;
                admits(event.path)
            }
        }
    }

    fn batches(lines: &[&Line]) -> Result<Batches> {
        let (mut starts, mut violations, mut other_events, mut hooks) = (vec![], vec![], vec![], vec![]);
        for line in lines {
            match line {
                Line::Event(event) if event.r#type == STARTED => starts.push(&**event),
                Line::Event(event) if event.r#type == VIOLATION => violations.push(&**event),
                Line::Event(event) => other_events.push(&**event),
                Line::Hook(event) => hooks.push(&**event),
            }
        }
        let of_events = [starts, violations, other_events].map(|events| Batch::of(events.into_iter()));
        of_events.into_iter().chain([Batch::of(hooks.into_iter())]).collect()
    }

    fn finish(self, store: &Store) -> Result<()> {
        self.pairing.save(store)
    }
}
