//! Adds the status line, the hook and the MCP server to the user's own settings of each client, and takes them back.

mod parts;
mod program;

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

pub(crate) use self::parts::Part;
pub(crate) use self::program::Program;
use crate::analysis::hook_record::HookRecord;
use crate::base::bounds::Bounds;
use crate::base::edits::{Draft, Receipt};
use crate::base::{files, secrets};
use crate::ingest::Source;
use crate::ingest::controls::Wiring;
use crate::settings::{Location, Places, Settings};
use crate::sources;
use crate::store::Archive;

/// The store notes under this name that a report has mentioned `setup`.
const MENTIONED: &str = "mentioned setup";

/// One part that was added to one client.
#[derive(Clone, Deserialize, Serialize)]
struct Added {
    source: String,
    part: Part,
    program: Program,
    receipt: Receipt,
}

/// The edits for all clients, worked out in memory.
pub(crate) struct Setup {
    pub(crate) clients: Vec<Client>,
    draft: Draft,
    earlier: Vec<Added>,
    added: Vec<Added>,
}

/// A client that was found.
pub(crate) struct Client {
    pub(crate) title: &'static str,
    /// The parts that it lacks.
    pub(crate) parts: Vec<Part>,
    pub(crate) files: Vec<PathBuf>,
    /// The parts that still name a retrolog in another place.
    pub(crate) left: Vec<Undone>,
    /// What a person has to do before they run.
    pub(crate) obstacle: Option<&'static str>,
}

/// What `--undo` did to one part.
pub(crate) struct Undone {
    pub(crate) source: String,
    pub(crate) part: Part,
    /// The file in which someone has changed that very setting since, and which was therefore left.
    pub(crate) left: Option<PathBuf>,
}

fn found_clients(settings: &Settings) -> impl Iterator<Item = (&'static Source, &'static Wiring)> {
    sources::with_wiring()
        .filter(|(source, wiring)| settings.config.reads(source.name) && (wiring.folder)(&settings.places).is_dir())
}

impl Added {
    fn take_back(&self, draft: &mut Draft, places: &Places) -> Result<Undone> {
        let Self { source, part, program, receipt } = self;
        let mut left = draft.undo(receipt)?.pop().map(|edit| edit.file);
        // An item of a list that has been changed is no longer found, and so is not among the edits that were left.
        let wiring = sources::with_wiring().find(|(known, _)| known.name == source).map(|(_, wiring)| wiring);
        if let Some((wiring, edit)) = wiring.zip(receipt.edits().first())
            && part.runs(program, &draft.values(&edit.file)?, wiring, places)
        {
            left = Some(edit.file.clone());
        }
        Ok(Undone { source: source.clone(), part: *part, left })
    }
}

impl Setup {
    pub(crate) fn of(program: &Program, with_server: bool, settings: &Settings) -> Result<Self> {
        let (places, earlier) = (&settings.places, read_record(&settings.places)?);
        let mut setup =
            Self { clients: Vec::new(), draft: Draft::new(Bounds::default()), added: earlier.clone(), earlier };
        for (source, wiring) in found_clients(settings) {
            setup
                .add_to(source, wiring, program, with_server, places)
                .map_err(|error| anyhow!("{error:#}; nothing was changed"))?;
        }
        Ok(setup)
    }

    fn add_to(
        &mut self,
        source: &Source,
        wiring: &Wiring,
        program: &Program,
        with_server: bool,
        places: &Places,
    ) -> Result<()> {
        // What names a retrolog in another place is made anew.
        let is_outdated = |added: &mut Added| added.source == source.name && added.program != *program;
        let outdated = Vec::from_iter(self.added.extract_if(.., is_outdated));
        let mut left = Vec::new();
        for added in outdated.iter().rev() {
            let undone = added.take_back(&mut self.draft, places)?;
            // It stays on record, so that each run names it until it is mended.
            if undone.left.is_some() {
                self.added.insert(0, added.clone());
                left.insert(0, undone);
            }
        }
        let with_server = with_server || outdated.iter().any(|added| added.part == Part::Server);

        let obstacle = (wiring.obstacle)(&self.draft.values(&Part::Hook.file(wiring, places))?);
        let mut client = Client { title: source.title, parts: Vec::new(), files: Vec::new(), left, obstacle };
        let wanted =
            [wiring.has_status_line.then_some(Part::StatusLine), Some(Part::Hook), with_server.then_some(Part::Server)];
        for part in wanted.into_iter().flatten() {
            let values = self.draft.values(&part.file(wiring, places))?;
            let receipt = self.draft.edit(&part.edits(&values, program, wiring, places))?;
            if !receipt.edits().is_empty() {
                client.parts.push(part);
                client.files.push(part.file(wiring, places));
                self.added.push(Added { source: source.name.into(), part, program: program.clone(), receipt });
            }
        }
        client.files.dedup();
        self.clients.push(client);
        Ok(())
    }

    /// To be read and not applied, since secrets in it are masked.
    pub(crate) fn diff(&self, places: &Places) -> String {
        secrets::mask(&self.draft.diff(&places.home, 1)).into_owned()
    }

    /// Writes every edit or none.
    pub(crate) fn apply(self, places: &Places) -> Result<()> {
        // The record comes first, so that no edit is ever made that could not be undone.
        write_record(places, &self.added)?;
        self.draft.write().or_else(|error| write_record(places, &self.earlier).and(Err(error)))
    }
}

/// Takes back all that `setup` has added.
pub(crate) fn undo(places: &Places) -> Result<Vec<Undone>> {
    let mut draft = Draft::new(Bounds::default());
    let record = read_record(places)?;
    let mut undone =
        record.iter().rev().map(|added| added.take_back(&mut draft, places)).collect::<Result<Vec<_>>>()?;
    draft.write()?;
    write_record(places, &[])?;
    undone.reverse();
    Ok(undone)
}

/// The clients that a report should offer `setup` for. It does so once for a store, and never after `setup` has run.
pub(crate) fn to_mention(Archive { store, settings, .. }: &Archive) -> Result<Vec<&'static str>> {
    let (places, clients) = (&settings.places, Vec::from_iter(found_clients(settings).map(|(source, _)| source.title)));
    let is_own_store = settings.team.is_none() && settings.store != Location::Memory && store.writes_file();
    let is_set_up = record_file(places).exists() || HookRecord::read(places).is_some();
    if clients.is_empty() || !is_own_store || is_set_up || store.meta(MENTIONED)?.is_some() {
        return Ok(Vec::new());
    }
    store.transaction(|| store.set_meta(MENTIONED, ""))?;
    Ok(clients)
}

fn record_file(places: &Places) -> PathBuf {
    places.data_folder().join("setup.json")
}

fn read_record(places: &Places) -> Result<Vec<Added>> {
    Ok(files::read_record(&record_file(places))?.unwrap_or_default())
}

fn write_record(places: &Places, added: &[Added]) -> Result<()> {
    if added.is_empty() {
        return files::remove(&record_file(places));
    }
    files::write_record(&record_file(places), added)
}
