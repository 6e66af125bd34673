//! The programs whose files retrolog reads: a folder for each, and the list of them.

pub(crate) mod claude;
mod cline;
mod codex;
mod copilot;
mod gemini;
mod opencode;
mod otel;
mod pi;
mod qwen;
pub(crate) mod receipts;
mod yakos;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};

use crate::base::files;
use crate::ingest::controls::Wiring;
use crate::ingest::{Source, Sources};
use crate::settings::Places;
use crate::store::Store;

/// Every source, in the order of reading.
pub(crate) static ALL: Sources = &[
    &yakos::SOURCE,
    &receipts::SOURCE,
    &claude::SOURCE,
    &codex::SOURCE,
    &gemini::SOURCE,
    &qwen::SOURCE,
    &opencode::SOURCE,
    &copilot::SOURCE,
    &pi::SOURCE,
    &cline::SOURCE,
    &otel::SOURCE,
];

/// The sources that tell of dispatches or model calls.
pub(crate) fn of_work() -> impl Iterator<Item = &'static Source> {
    ALL.iter().copied().filter(|source| source.logs_work)
}

/// The sources whose client can be made to run retrolog.
pub(crate) fn with_wiring() -> impl Iterator<Item = (&'static Source, &'static Wiring)> {
    ALL.iter().filter_map(|source| Some((*source, source.controls.wiring?)))
}

/// Where logs are looked for, in words.
pub(crate) fn usual_places(places: &Places) -> Vec<String> {
    let looked = ALL.iter().flat_map(|source| (source.usual_places)(places));
    looked.map(|place| places.abbreviate(&files::path_text(&place))).collect()
}

/// Tells the macros of `queries/window.sql` what each source says of itself.
pub(crate) fn describe_to(store: &Store) -> Result<()> {
    let describe = |Source { name, title, logs_work, advice, .. }: &Source| {
        ((*name).to_owned(), json!({ "title": title, "logs_work": logs_work, "advice": advice }))
    };
    let described: Map<_, _> = ALL.iter().copied().map(describe).collect();
    store.shape_view("view.sources", "varchar", Json::Object(described).to_string())
}
